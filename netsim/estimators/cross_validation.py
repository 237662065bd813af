"""Margins of training rows under models that were trained without them."""

import copy
import functools
import math
from typing import cast

import numpy as np

from netsim.arrays import Array
from netsim.errors import suppress_warnings
from netsim.estimators.base import RaceEstimator
from netsim.estimators.batch import TrainingBatch
from netsim.estimators.calibration import CALIBRATION_ROWS
from netsim.estimators.sampling import RowSampler, get_row_keys

FOLD_COUNT = 4


class CrossValidation:
    """A copy of a first training call, which can be repeated with some observations held out.

    An integer `sample_weight` counts as that many observations, as a repeated row does. With any
    other weights, or with an `order`, each row is one observation.

    Parameters
    ----------
    model : LVQ
        The estimator that is about to train. Later changes to it have no effect.
    batch : TrainingBatch
        The arguments of the call. Their arrays are copied.
    """

    def __init__(self, model: RaceEstimator, batch: TrainingBatch) -> None:
        self._model = copy.copy(model)
        self._model.random_state = model.training_state_.seed
        del self._model.prototypes_  # so that `partial_fit` finds it unfitted
        self._method_name = batch.method_name
        self._samples = batch.samples.copy()
        self._class_indices = cast(Array, batch.class_indices)
        self._order = None if batch.order is None else batch.order.copy()
        ones = np.ones(len(batch.samples))
        self._sample_weight = ones if batch.sample_weight is None else batch.sample_weight.copy()
        self._class_factors = ones
        if batch.weights is not None:
            self._class_factors = batch.weights / np.where(batch.weights, self._sample_weight, 1)

    def compute_margins(self) -> Array:
        """Return the margins of up to `CALIBRATION_ROWS` observations, one fold at a time."""
        rng = np.random.default_rng([self._model.random_state, FOLD_COUNT])
        class_indices = self._class_indices
        counts, observation_weights = self._count_observations()
        held_out = self._draw_observations(counts, rng)
        fold_size = math.ceil(counts.sum() / FOLD_COUNT)
        fold_count = math.ceil(len(held_out) / fold_size)
        # Taking every n-th of the sorted classes gives each fold the same class proportions.
        held_out = held_out[np.argsort(class_indices[held_out], kind="stable")]
        margins = []
        weights = []
        for fold in range(fold_count):
            rows = held_out[fold::fold_count]
            remaining = counts - np.bincount(rows, minlength=len(counts))
            # Every class stays in training, so that all folds have the same margin columns.
            is_class_kept = np.bincount(class_indices, remaining)[class_indices] > 0
            remaining = np.where(is_class_kept, remaining, counts)
            model = self._train(remaining * observation_weights)
            if model is None:
                continue
            rows = rows[
                is_class_kept[rows] & np.isin(class_indices[rows], model.prototype_classes_)
            ]
            if len(rows):
                margins.append(model.compute_margins(self._samples[rows], class_indices[rows]))
                weights.append(observation_weights[rows] * self._class_factors[rows])
        if not margins:
            return np.empty((0, 0))
        return _resample(np.vstack(margins), np.concatenate(weights), rng)

    def _count_observations(self) -> tuple[Array, Array]:
        """Return each row's number of observations, and the weight of each of these."""
        weights = np.where(self._class_factors > 0, self._sample_weight, 0.0)
        if (weights % 1).any() or weights.sum() > 2**53:
            return (weights > 0).astype(np.int64), weights
        return weights.astype(np.int64), np.ones(len(weights))

    def _draw_observations(self, counts: Array, rng: np.random.Generator) -> Array:
        """Return the rows of random observations, of classes that have more than one."""
        class_counts = np.bincount(self._class_indices, counts)
        rows = np.flatnonzero((counts > 0) & (class_counts[self._class_indices] > 1))
        if not len(rows):
            return rows
        # Sorting by content makes the draw independent of the order of the rows.
        rows = rows[get_row_keys(self._samples, self._class_indices)[rows].argsort()]
        cumulative_counts = np.cumsum(counts[rows])
        total_count = cumulative_counts[-1]
        drawn = rng.choice(total_count, min(total_count, CALIBRATION_ROWS), replace=False)
        return rows[cumulative_counts.searchsorted(drawn, "right")]

    def _train(self, weights: Array) -> RaceEstimator | None:
        """Repeat the call with these row weights. Return None if no trial would remain."""
        model = copy.copy(self._model)
        labels = model.classes_[self._class_indices]
        train = model.fit
        if self._method_name == "partial_fit":
            train = functools.partial(model.partial_fit, classes=model.classes_)
        with suppress_warnings():
            if self._order is None:
                return train(self._samples, labels, sample_weight=weights)
            is_kept = weights > 0
            order = (np.cumsum(is_kept) - 1)[self._order[is_kept[self._order]]]
            if not len(order):
                return None
            return train(self._samples[is_kept], labels[is_kept], order=order)


def _resample(margins: Array, weights: Array, rng: np.random.Generator) -> Array:
    """Return as many rows of `margins`, in random order and in proportion to `weights`."""
    normalized_weights = weights / weights.mean() if np.ptp(weights) else None
    return margins[RowSampler(np.arange(len(margins)), normalized_weights).draw_epoch(rng)]
