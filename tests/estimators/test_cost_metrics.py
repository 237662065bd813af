"""Latency, signals and writes, deadlines, and clock mismatch."""

import numpy as np
import pytest
from scipy.stats import kstest

import netsim as ns

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
Y = np.arange(200) % 2
DISTANCES = np.square(X[:, None] - X[:8]).sum(axis=2)
FIXED_PROTOTYPES = {"prototypes": X[:8], "learning_rate": 0}


def test_latency_is_delay_plus_minimum_distance(engine):
    model = ns.Quantizer(**FIXED_PROTOTYPES, input_delay=0.5, engine=engine).fit(
        X, order=np.arange(200)
    )
    race = model.race_
    expected = 0.5 + DISTANCES.min(axis=1)
    np.testing.assert_allclose(race.latencies, expected, rtol=1e-12)
    assert [race.median_latency, race.p99_latency] == pytest.approx(np.sort(expected)[[99, 197]])
    assert race.miss_rate(1.5) == np.mean(expected > 1.5)
    predictions = model.set_params(deadline=1.5).predict_race(X)
    assert predictions.tolist() == np.where(expected > 1.5, -1, DISTANCES.argmin(axis=1)).tolist()


def test_silent_race_has_nan_latency_and_misses_every_deadline():
    with pytest.warns(ns.NetsimWarning):
        race = ns.Quantizer(input_loss=1.0, presentations=5).fit(X).race_
    assert np.isnan(race.median_latency) and race.miss_rate(1e9) == 1


@pytest.mark.parametrize("rule", ["lvq1", "lvq3", "glvq"])
def test_signal_and_write_counts_match_event_log(rule, engine):
    model = ns.LVQ(2, rule=rule, presentations=50, inhibition_loss=0.3, input_loss=0.1)
    logged = model.set_params(engine="agents").start(X, Y)
    log = logged.log_events()
    logged.run()
    race = model.set_params(engine=engine).fit(X, Y).race_
    assert race.signals_per_trial == sum(event.kind == "sent" for event in log) / 50
    assert (
        race.writes_per_trial
        == 3 * sum(event.kind == "learned" and event.value != 0 for event in log) / 50
    )


def test_clock_mismatch_is_fixed_for_each_competitor(engine):
    model = ns.Quantizer(**FIXED_PROTOTYPES, clock_mismatch=0.3, engine=engine).fit(
        X, order=np.arange(200)
    )
    times = DISTANCES * model.race_.slowness
    assert model.race_.first.tolist() == model.predict_race(X).tolist() == times.argmin(1).tolist()
    np.testing.assert_allclose(model.race_.latencies, times.min(axis=1), rtol=1e-12)
    assert model.race_.wrong_winner_rate == np.mean(times.argmin(1) != DISTANCES.argmin(1)) > 0
    assert model.race_.late_spikes == 0
    explanation = ns.explain(model, X, trial=20, order=np.arange(200))
    assert [competitor.due for competitor in explanation.competitors] == pytest.approx(times[20])


def test_ramp_speeds_are_log_normal():
    race = ns.Quantizer(200, clock_mismatch=0.2, presentations=1).fit(X).race_
    assert kstest(np.log(race.slowness) / 0.2, "norm").pvalue > 0.001


@pytest.mark.parametrize(("name", "value"), [("clock_mismatch", 2.0), ("deadline", 0.01)])
def test_study_baseline_has_no_clock_mismatch_or_deadline(name, value):
    model = ns.Quantizer(8, presentations=300)
    faulty, reference = (
        ns.sweep(model, X, vary=vary, seeds=2, jobs=1).table
        for vary in ({name: [value]}, {"jitter": [0]})
    )
    assert (
        faulty["lockstep_quantization_error"].tolist() == reference["quantization_error"].tolist()
    )
    assert (faulty["race_quantization_error"] > reference["race_quantization_error"]).all()
