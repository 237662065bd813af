"""Sample and class weights determine how often a row is presented."""

import numpy as np
import pytest

import netsim as ns

X = np.array([[0.0], [10.0], [20.0], [30.0]])
Y = np.array([0, 0, 0, 1])


def create_fixed_classifier(**parameters):
    """Return an LVQ with a fixed prototype on each row, whose wins count its presentations."""
    return ns.LVQ(X, prototype_labels=Y, learning_rate=0, **parameters)


@pytest.mark.parametrize("presentations", ["auto", 3000])
@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "fractions"),
    [
        (None, [0, 0.1, 0.2, 0.3], [0, 1, 2, 3]),
        ("balanced", None, [1, 1, 1, 3]),
        ("balanced", [0, 1, 2, 9], [0, 1, 2, 3]),
        ({1: 3}, None, [1, 1, 1, 3]),
    ],
)
def test_fit_draws_rows_by_weight(class_weight, sample_weight, fractions, presentations):
    model = create_fixed_classifier(class_weight=class_weight, presentations=presentations)
    wins = model.fit(X, Y, sample_weight=sample_weight).race_.wins
    assert wins / 3000 == pytest.approx(np.divide(fractions, 6), abs=4 * 0.5 / np.sqrt(3000))


def test_partial_fit_repeats_rows_by_weight():
    assert create_fixed_classifier().partial_fit(
        X, Y, sample_weight=[0, 1, 2, 3]
    ).race_.wins.tolist() == [0, 1, 2, 3]


def test_zero_weight_row_does_not_affect_initial_prototypes():
    model = ns.LVQ(presentations=10).fit(X, Y, sample_weight=[1, 3, 0, 1])
    assert sorted(model.initial_prototypes_.ravel()) == [3.75, 8.75, 30]


@pytest.mark.parametrize(
    ("class_weight", "arguments", "message"),
    [
        (None, {"sample_weight": [1, -1, 1, 1]}, "0 or more"),
        (None, {"sample_weight": [1, 1]}, "4 rows"),
        ("balanced", {"order": [0]}, "or an order"),
        ("balance", {}, "Did you mean"),
        ({"1": 2}, {}, r"names \['1'\]"),
    ],
)
def test_invalid_weights_are_rejected(class_weight, arguments, message):
    with pytest.raises(ns.InputError, match=message):
        create_fixed_classifier(class_weight=class_weight).fit(X, Y, **arguments)


def test_weights_equal_repeated_rows_with_fixed_presentation_count():
    weights = np.array([2, 0, 3, 1])
    repeated = ns.Quantizer(2, presentations=50).fit(X.repeat(weights, axis=0))
    weighted = ns.Quantizer(2, presentations=50)
    assignments = weighted.fit_predict(X[::-1], sample_weight=weights[::-1])
    assert np.array_equal(weighted.prototypes_, repeated.prototypes_)
    assert np.array_equal(assignments, repeated.predict(X[::-1]))


def test_weights_in_position_of_order_are_rejected():
    with pytest.raises(ns.InputError, match="sample_weight= or as order="):
        ns.LVQ().fit(X, Y, [1, 2, 2, 1])
    assert ns.LVQ().fit(X, Y, order=[1, 2, 2, 1]).presentations_ == 4
    assert ns.LVQ().fit(X, Y, [3, 2, 0, 1]).presentations_ == 4


def test_weighted_fit_can_be_explained():
    weights = [0.5, 0, 3, 1]
    model = ns.LVQ(1, presentations=30, jitter=50.0).fit(X, Y, sample_weight=weights)
    explanation = ns.explain(model, X, Y, trial=29, sample_weight=weights)
    assert explanation.winners[0] == model.race_.first[29]
    paths = ns.prototype_paths(model, X, Y, sample_weight=weights)
    assert np.array_equal(paths.prototypes[-1], model.prototypes_)
    with pytest.raises(ns.InputError, match="sample_weight"):
        ns.explain(model, X, Y)
