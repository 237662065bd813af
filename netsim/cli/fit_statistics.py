"""Confidence intervals and significance tests for the scores of a fit on its test rows."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
from scipy import stats

from netsim.arrays import Array
from netsim.estimators.base import RaceEstimator
from netsim.estimators.codebook import Codebook
from netsim.estimators.labels import get_class_indices, to_label_array
from netsim.estimators.lvq import LVQ
from netsim.measures import nearest_prototypes
from netsim.studies.holdout import Split

CONFIDENCE = 0.95
TAIL_PROBABILITY = (1 - CONFIDENCE) / 2


class Comparison(Enum):
    """The outcome of a two-sided test of a score against a reference."""

    BETTER = auto()
    WORSE = auto()
    NOT_SIGNIFICANT = auto()


@dataclass(frozen=True, eq=False)
class RowLosses:
    """The loss on each test row: True for a misclassification, or a quantizer's squared distance.

    Attributes
    ----------
    learned, untrained : ndarray
        The losses of the final and of the initial prototypes.
    majority : ndarray
        The losses of the majority baseline. Empty for a quantizer.
    """

    learned: Array
    untrained: Array
    majority: Array

    @classmethod
    def compute(cls, model: RaceEstimator, split: Split) -> RowLosses:
        """Compute the losses of the fitted `model` on the test rows of `split`."""
        X = split.X_test
        if not isinstance(model, LVQ):
            learned = _compute_squared_distances(model.prototypes_, X)
            untrained = _compute_squared_distances(model.initial_prototypes_, X)
            return cls(learned, untrained, np.empty(0))

        def encode_labels(labels: Any) -> Array:
            return get_class_indices(to_label_array(labels), model.classes_)

        true_classes = encode_labels(split.y_test)
        initial_codebook = Codebook(model.initial_prototypes_, None, model.distance, model.engine)
        untrained_classes = encode_labels(model.prototype_labels_)[initial_codebook.find_nearest(X)]
        ((majority_class, _),) = Counter(encode_labels(split.y_train).tolist()).most_common(1)
        return cls(
            learned=encode_labels(model.predict(X)) != true_classes,
            untrained=untrained_classes != true_classes,
            majority=true_classes != majority_class,
        )

    @classmethod
    def concatenate(cls, folds: Sequence[RowLosses]) -> RowLosses:
        """Pool the test rows of all `folds`."""
        return cls(
            learned=np.concatenate([fold.learned for fold in folds]),
            untrained=np.concatenate([fold.untrained for fold in folds]),
            majority=np.concatenate([fold.majority for fold in folds]),
        )


def _compute_squared_distances(prototypes: Array, X: Array) -> Array:
    return np.square(X - prototypes[nearest_prototypes(prototypes, X)]).sum(axis=1)


def compute_score_interval(losses: Array) -> tuple[float, float]:
    """Return the 95% interval of an accuracy (Wilson's) or of a mean error (Student's t).

    Boolean `losses` are misclassifications. One squared distance gives the interval (0, inf).
    """
    row_count = len(losses)
    if losses.dtype == bool:
        test = stats.binomtest(row_count - int(losses.sum()), row_count)
        low, high = test.proportion_ci(CONFIDENCE, method="wilson")
        return float(low), float(high)
    mean = float(losses.mean())
    margin = _compute_margin_of_error(losses)
    return max(mean - margin, 0.0), mean + margin


def compare_losses(losses: Array, reference_losses: Array) -> Comparison:
    """Test `losses` against `reference_losses` on the same rows, at the 5% level.

    Misclassifications take McNemar's exact test, and squared distances the paired t-test.
    """
    differences = losses.astype(float) - reference_losses
    if losses.dtype == bool:
        worse_count = int((differences > 0).sum())
        better_count = int((differences < 0).sum())
        tail = stats.binom.cdf(min(worse_count, better_count), worse_count + better_count, 0.5)
        is_significant = tail < TAIL_PROBABILITY
    else:
        is_significant = abs(differences.mean()) > _compute_margin_of_error(differences)
    if not is_significant:
        return Comparison.NOT_SIGNIFICANT
    return Comparison.WORSE if differences.mean() > 0 else Comparison.BETTER


def _compute_margin_of_error(values: Array) -> float:
    if len(values) < 2:
        return math.inf
    scale = float(np.abs(values).max()) or 1.0  # The squares of diverged errors would overflow.
    standard_error = scale * np.std(values / scale, ddof=1) / math.sqrt(len(values))
    return float(stats.t.isf(TAIL_PROBABILITY, len(values) - 1) * standard_error)


def is_better_than_chance(counts: Mapping[tuple[Any, Any], int]) -> bool:
    """Return whether significantly more predictions are correct than after shuffling them.

    `counts` is a confusion matrix, by true class and predicted class. The test uses the exact mean
    and variance of the correct count over all permutations, which is the null distribution of
    Cohen's kappa. Unlike the majority baseline, it does not penalize a classifier that trades
    accuracy for the recall of a rare class.
    """
    true_counts: Counter[Any] = Counter()
    predicted_counts: Counter[Any] = Counter()
    for (true_class, predicted_class), count in counts.items():
        true_counts[true_class] += count
        predicted_counts[predicted_class] += count
    row_count = true_counts.total()
    if row_count < 2:
        return False
    marginals = [(count, predicted_counts[label]) for label, count in true_counts.items()]
    product_sum = sum(true * predicted for true, predicted in marginals)
    cubic_sum = sum(true * predicted * (true + predicted) for true, predicted in marginals)
    mean = product_sum / row_count
    variance = (row_count**2 * product_sum + product_sum**2 - row_count * cubic_sum) / (
        row_count**2 * (row_count - 1)
    )
    correct_count = sum(counts.get((label, label), 0) for label in true_counts)
    # The continuity correction is 1, since with two classes the count changes in steps of 2.
    return bool(correct_count - 1 - mean > stats.norm.isf(TAIL_PROBABILITY) * math.sqrt(variance))
