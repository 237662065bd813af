"""Extreme scales, outliers, duplicates and ties give the results of a reference loop."""

import numpy as np
import pytest

import netsim as ns

RULES = ["lvq1", "olvq1", "lvq2.1", "lvq3", "glvq"]


@pytest.fixture
def data():
    y = np.arange(80) % 2
    return np.random.default_rng(0).normal(size=(80, 3)) + y[:, None], y


def run_reference_ucl(initial, X, rate, delay=0.0):
    prototypes = np.array(initial, float)
    for x in X:
        distances = np.square(x - prototypes).sum(axis=1)
        fired = distances - distances.min() < delay if delay else distances.argmin()
        prototypes[fired] += rate * (x - prototypes[fired])
    return prototypes


def fit_quantizer(initial, X, rate, **parameters):
    model = ns.Quantizer(initial, learning_rate=rate, schedule="constant", **parameters)
    return model.fit(X, order=range(len(X)))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_results_are_invariant_to_feature_unit(data, rule, scale):
    def fit(unit):
        faults = {"jitter": 0.3 * unit**2, "inhibition_delay": 0.2 * unit**2}
        faults |= {"input_noise": 0.1 * unit, "input_delay": ns.Exponential(0.1 * unit**2)}
        return ns.LVQ(2, rule=rule, presentations=500, **faults).fit(unit * X, y)

    X, y = data
    reference = fit(1.0)
    scaled = fit(scale)
    assert scaled.prototypes_ / scale == pytest.approx(reference.prototypes_, abs=1e-9)
    assert np.array_equal(scaled.predict(scale * X), reference.predict(X))
    assert np.array_equal(scaled.predict_race(scale * X), reference.predict_race(X))


@pytest.mark.parametrize(
    ("scale", "shift", "input_delay"), [(1e-6, 0, 0), (1e6, 0, 0), (1, 1e9, 0), (1e-9, 0, 100)]
)
def test_nearest_prototype_wins_at_any_scale(data, scale, shift, input_delay, engine):
    X = data[0] * scale + shift
    model = fit_quantizer(X[:5], X, 0.1, input_delay=input_delay, engine=engine)
    assert model.prototypes_ == pytest.approx(
        run_reference_ucl(X[:5], X, 0.1), abs=1e-6 * scale, rel=0
    )
    nearest = np.square(X[:, None] - model.prototypes_).sum(axis=2).argmin(axis=1)
    assert np.array_equal(model.predict(X), nearest)
    assert np.array_equal(model.predict_race(X), nearest)


@pytest.mark.parametrize("delay", [0.0, 0.5])
@pytest.mark.parametrize("outlier", [1e6, 1e12])
def test_timing_stays_exact_after_extreme_outlier(data, outlier, delay, engine):
    X = data[0].copy()
    X[10, 0] = outlier
    with pytest.warns(ns.NetsimWarning, match=r"X\[10, 0\]"):
        model = fit_quantizer(X[:5], X, 0.1, inhibition_delay=delay, engine=engine)
    assert model.prototypes_ == pytest.approx(run_reference_ucl(X[:5], X, 0.1, delay))
    assert model.race_.wrong_winner_rate == model.race_.silent_rate == 0


def test_lowest_index_wins_exact_tie(engine):
    corners = np.vstack([5 * np.ones((2, 12)) * [[1], [-1]], np.eye(12)])
    model = fit_quantizer(corners, np.zeros((1, 12)), 0.0, engine=engine)
    assert model.race_.first.tolist() == [2]
    assert (model.race_.mean_winners, model.race_.wrong_winner_rate) == (1, 0)
    assert model.predict(np.zeros((1, 12))) == model.predict_race(np.zeros((1, 12))) == [2]


def test_ties_on_lattice_match_argmin(engine):
    X = np.random.default_rng(0).integers(5, size=(100, 2)).astype(float)
    initial = np.unique(X, axis=0)[::2]
    model = fit_quantizer(initial, X, 0.0, engine=engine)
    nearest = np.square(X[:, None] - initial).sum(axis=2).argmin(axis=1)
    for predictions in (model.race_.first, model.predict(X), model.predict_race(X)):
        assert np.array_equal(predictions, nearest)


def test_duplicate_prototypes_separate_without_inhibition_delay(data, engine):
    X = data[0]
    initial = np.zeros((3, 3))
    assert fit_quantizer(initial, X, 0.1, engine=engine).prototypes_ == pytest.approx(
        run_reference_ucl(initial, X, 0.1)
    )


def test_duplicate_prototypes_stay_merged_under_any_delay_and_are_reported(data, engine):
    X = data[0]
    initial = np.zeros((2, 3))
    with pytest.warns(ns.NetsimWarning, match="merged"):
        model = fit_quantizer(initial, X, 0.1, inhibition_delay=1e-20, engine=engine)
    assert model.prototypes_ == pytest.approx(
        np.tile(run_reference_ucl(initial[:1], X, 0.1), (2, 1))
    )
    assert model.race_.multi_winner_rate == 1


def test_prototypes_start_on_distinct_rows_of_repetitive_data():
    X = np.repeat([[0.0], [1.0], [2.0]], [1000, 1, 1], axis=0)
    model = ns.Quantizer(3, presentations=100, inhibition_delay=0.1).fit(X)
    assert sorted(model.prototypes_[:, 0]) == [0, 1, 2]


@pytest.mark.parametrize("rule", RULES)
def test_samples_equal_to_prototypes_cause_no_update(rule, engine):
    X = np.array([[0.0], [1.0]])
    model = ns.LVQ(1, rule=rule, presentations=20, engine=engine).fit(X, ["a", "b"])
    assert np.array_equal(model.prototypes_, X)
    assert model.predict_race(X).tolist() == ["a", "b"]
