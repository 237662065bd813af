"""Convert class distances to probabilities, by a softmax that is calibrated on unseen rows.

A *margin* is a row's distance to another class minus the distance to its own class. Training rows
have larger margins than new rows wherever prototypes overfit, so only margins under a model that
was not trained on the row are used.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from netsim.arrays import Array
from netsim.estimators.row_hashes import hash_rows

CALIBRATION_ROWS = 512
"""Maximum number of rows whose margins are kept."""
SKETCH_SIZE = 2048
"""Maximum number of row hashes that are kept to recognize rows that are presented again."""


@dataclass(eq=False)
class Calibration:
    """The margins that determine the softmax temperature. Updates return a new object.

    Attributes
    ----------
    margins : ndarray of shape (rows, classes - 1)
        Those of the most recent unseen rows.
    seen_hashes : ndarray
        The `SKETCH_SIZE` smallest hashes of all training rows, sorted (a bottom-k sketch).
    deferred_margins : callable, optional
        Returns the margins that precede `margins`. It trains further models, so it is called only
        when probabilities are first needed, or when the calibration is serialized.
    """

    margins: Array = field(default_factory=lambda: np.empty((0, 0)))
    seen_hashes: Array = field(default_factory=lambda: np.empty(0, np.int64))
    deferred_margins: Callable[[], Array] | None = None

    def get_margins(self) -> Array:
        """Return `margins`, after computing any deferred ones."""
        later = self.margins
        deferred = self.deferred_margins
        if deferred is not None:
            self.margins = _concatenate_margins(deferred(), later)
            self.deferred_margins = None  # releases the training data
        return self.margins

    def select_unseen_rows(self, samples: Array, rows: Array) -> Array:
        """Return the last `CALIBRATION_ROWS` of `rows` that are known not to be training rows."""
        hashes = hash_rows(samples)[rows]
        is_unseen = ~np.isin(hashes, self.seen_hashes)
        if len(self.seen_hashes) == SKETCH_SIZE:  # the sketch says nothing about larger hashes
            is_unseen &= hashes < self.seen_hashes[-1]
        return rows[is_unseen][-CALIBRATION_ROWS:]

    def mark_seen(self, samples: Array, rows: Array) -> Self:
        """Return a calibration that counts ``samples[rows]`` as training rows."""
        is_seen = np.zeros(len(samples), bool)
        is_seen[rows] = True
        hashes = np.sort(np.concatenate([self.seen_hashes, hash_rows(samples)[is_seen]]))
        is_distinct = np.diff(hashes, prepend=-1) != 0
        return replace(self, seen_hashes=hashes[is_distinct][:SKETCH_SIZE].copy())

    def append_margins(self, margins: Array) -> Self:
        """Return a calibration whose most recent margins are `margins`."""
        recent = _concatenate_margins(self.margins, margins)
        deferred = self.deferred_margins if len(recent) < CALIBRATION_ROWS else None
        return replace(self, margins=recent, deferred_margins=deferred)

    def __getstate__(self) -> dict[str, Any]:
        """Compute deferred margins, so that a pickle holds no training data."""
        return {"margins": self.get_margins(), "seen_hashes": self.seen_hashes}


def _concatenate_margins(earlier: Array, later: Array) -> Array:
    """Keep the most recent rows. Margins from before a class was added are discarded."""
    if not len(later):
        return earlier
    if earlier.shape[1] != later.shape[1]:
        return later
    return np.vstack([earlier, later])[-CALIBRATION_ROWS:]


def restore_calibration(
    flat_margins: Array, prototype_classes: Array, seen_hashes: Any = ()
) -> Calibration:
    """Return the calibration whose margins were stored row after row in `flat_margins`."""
    column_count = max(len(np.unique(prototype_classes)) - 1, 1)
    margins = flat_margins[len(flat_margins) % column_count :].reshape(-1, column_count)
    return Calibration(margins, np.array(seen_hashes, np.int64))


def compute_margins(class_distances: Array, class_indices: Array) -> Array:
    """Return each row's margins over the other classes, in ascending order.

    A class without a prototype is infinitely far: its rows and its column are omitted.
    """
    has_prototype = np.asarray(np.isfinite(class_distances).all(axis=0))
    row_mask = has_prototype[class_indices]
    is_own_class = (class_indices[:, None] == np.flatnonzero(has_prototype))[row_mask]
    distances = class_distances[row_mask][:, has_prototype]
    margins = (distances - distances[is_own_class][:, None])[~is_own_class]
    return np.sort(margins.reshape(len(distances), max(has_prototype.sum() - 1, 0)))


def compute_probabilities(class_distances: Array, margins: Array) -> Array:
    """Return the softmax of ``-class_distances`` at the temperature that fits `margins`."""
    return softmax(-class_distances / _fit_temperature(margins), axis=1)


def _fit_temperature(margins: Array) -> float:
    """Return the temperature that minimizes the cross-entropy of the rows' own classes.

    As in Platt scaling, a small part of the target goes to the nearest other class, so that the
    temperature is positive even if all rows are classified correctly.
    """
    if not margins.any():
        return 1.0
    scale = np.abs(margins).mean()
    smoothing = 1 / (len(margins) + 2)
    logits = np.c_[np.zeros(len(margins)), -margins / scale]

    def compute_loss(log_temperature: float) -> float:
        log_probabilities = log_softmax(logits / math.exp(log_temperature), axis=1)
        own_class, nearest_other = log_probabilities[:, :2].sum(axis=0)
        return -(1 - smoothing) * own_class - smoothing * nearest_other

    return scale * math.exp(minimize_scalar(compute_loss, bounds=(-9, 7)).x)
