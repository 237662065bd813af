"""The error rates of the intervals and tests in a fit's verdict."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine

import netsim as ns
from netsim.cli.fit_statistics import (
    Comparison,
    RowLosses,
    compare_losses,
    compute_score_interval,
    is_better_than_chance,
)
from netsim.studies.holdout import hold_out

REPETITIONS = 400


def compute_rate_tolerance(rate):
    return 4 * np.sqrt(rate * (1 - rate) / REPETITIONS)


@pytest.mark.parametrize("class_counts", [(15, 18, 12), (95, 5), (19, 1), (20,) * 10], ids=str)
def test_shuffled_predictions_beat_chance_in_at_most_five_percent_of_tests(class_counts):
    rng = np.random.default_rng(0)
    labels = np.repeat(range(len(class_counts)), class_counts).tolist()
    outcomes = [
        is_better_than_chance(Counter(zip(labels, rng.permutation(labels).tolist(), strict=True)))
        for _ in range(REPETITIONS)
    ]
    assert np.mean(outcomes) <= 0.05 + compute_rate_tolerance(0.05)


@pytest.mark.parametrize("true_positive_count", range(11))
def test_comparison_with_chance_agrees_with_fishers_exact_test(true_positive_count):
    """Every one of these classifiers is less accurate than the majority baseline, at 0.9."""
    matrix = np.array([[true_positive_count, 10 - true_positive_count], [20, 70]])
    p_value = stats.fisher_exact(matrix, alternative="greater").pvalue
    counts = {index: int(count) for index, count in np.ndenumerate(matrix)}
    assert is_better_than_chance(counts) == (p_value < 0.025)


@pytest.mark.parametrize(
    ("worse_count", "better_count", "expected"),
    [
        (0, 0, Comparison.NOT_SIGNIFICANT),
        (5, 0, Comparison.NOT_SIGNIFICANT),  # p = 2 / 2**5
        (6, 0, Comparison.WORSE),  # p = 2 / 2**6
        (1, 7, Comparison.NOT_SIGNIFICANT),  # p = 2 * 9 / 2**8
        (1, 8, Comparison.BETTER),  # p = 2 * 10 / 2**9
    ],
)
def test_misclassifications_are_compared_by_mcnemars_test(worse_count, better_count, expected):
    row_counts = worse_count, better_count, 20, 20
    losses = np.repeat([True, False, True, False], row_counts)
    reference_losses = np.repeat([False, True, True, False], row_counts)
    assert compare_losses(losses, reference_losses) is expected


def test_squared_distances_have_the_nominal_coverage_and_error_rate():
    samples = np.random.default_rng(0).chisquare(13, (REPETITIONS, 2, 45))
    intervals = [compute_score_interval(losses) for losses, _ in samples]
    is_covered = [low < 13 < high for low, high in intervals]
    is_accepted = [compare_losses(*pair) is Comparison.NOT_SIGNIFICANT for pair in samples]
    for outcomes in (is_covered, is_accepted):
        assert np.mean(outcomes) == pytest.approx(0.95, abs=compute_rate_tolerance(0.95))


@pytest.mark.parametrize(
    "model", [ns.LVQ(2), ns.LVQ(2, rule="grlvq"), ns.LVQ(2, distance="dot"), ns.Quantizer(3)]
)
def test_row_losses_average_to_the_scores(model):
    split = hold_out(*load_wine(return_X_y=True), seed=0)
    model.set_params(presentations=100, random_state=0).start(split.X_train, split.y_train)
    untrained_score = model.score(split.X_test, split.y_test)
    learned_score = model.fit(split.X_train, split.y_train).score(split.X_test, split.y_test)
    losses = RowLosses.compute(model, split)
    perfect_score = 1 if isinstance(model, ns.LVQ) else 0
    assert perfect_score - losses.untrained.mean() == pytest.approx(untrained_score)
    assert perfect_score - losses.learned.mean() == pytest.approx(learned_score)
