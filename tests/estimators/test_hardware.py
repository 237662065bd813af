"""Devices, bursts and a bus as parameters of the estimators, their files and their studies."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import netsim as ns
from netsim.cli import main
from netsim.cli.values import parse_value
from netsim.errors import suppress_warnings

X = np.random.default_rng(0).normal(size=(200, 3))
Y = np.arange(200) % 2
HARDWARE = {
    "bits": 3,
    "weight_range": (-0.1, 0.1),
    "gain_spread": 0.5,
    "write_noise": 0.1,
    "stuck": 0.5,
    "drift": 0.1,
    "bus_service": 1.0,
    "input_delay": 0.2 + ns.Empirical([0, 0, 90]),
}


@pytest.mark.parametrize("model", [ns.LVQ(2), ns.Quantizer(), ns.SOM((2, 3))], ids=repr)
def test_default_levels_span_data_without_outliers(model):
    samples = 50 + 10 * X
    samples[0, 0] = 500
    bounds = np.quantile(samples, [0.01, 0.99], axis=0)
    with suppress_warnings():
        weights = model.set_params(bits=3, presentations=300).fit(samples, Y).prototypes_
    levels = 7 * (weights - bounds.min()) / np.ptp(bounds)
    assert levels == pytest.approx(levels.round().clip(0, 7))
    assert len(np.unique(levels.round())) > 2


def test_stuck_fraction_of_weights_keeps_initial_values():
    samples = np.random.default_rng(0).normal(size=(20, 1000))
    model = ns.Quantizer(1, stuck=0.3, presentations=50).fit(samples)
    fraction = np.mean(model.prototypes_ == model.initial_prototypes_)
    assert fraction == pytest.approx(0.3, abs=4 * np.sqrt(0.3 * 0.7 / 1000))
    assert np.mean(model.partial_fit(samples).prototypes_ == model.initial_prototypes_) == fraction


def test_burst_length_is_mean_run_of_silent_trials():
    model = ns.Quantizer(1, input_loss=0.2, burst_length=6, presentations=20_000)
    with suppress_warnings():
        is_silent = model.fit(X[:, :1]).race_.winners == 0
    run_count = np.count_nonzero(np.diff(is_silent.astype(int)) == 1)
    assert is_silent.sum() / run_count == pytest.approx(6, abs=4 * np.sqrt(6 * 5 / run_count))


def test_bus_serves_components_sequentially():
    model = ns.Quantizer(X[:1], learning_rate=0, bus_service=0.5).fit(X, order=np.arange(200))
    # The ramp starts with the first component, and its base allows for three service times.
    expected = 0.5 + 1.5 + np.square(X - X[0]).sum(axis=1)
    assert model.race_.latencies == pytest.approx(expected)


@pytest.mark.parametrize("name", HARDWARE)
def test_hardware_fault_is_equal_on_both_engines_and_absent_from_baseline(name):
    model = ns.Quantizer(8, presentations=100)
    with suppress_warnings():
        vary = {name: [HARDWARE[name]], "engine": ["fused", "agents"]}
        faulty, reference = (ns.sweep(model, X, vary=v, seeds=1, jobs=1).table for v in (vary, {}))
    (error,) = set(faulty["quantization_error"])
    (baseline,) = reference["quantization_error"]
    assert error != baseline
    assert set(faulty["lockstep_quantization_error"]) == {baseline}


def test_saved_model_resumes_with_same_levels_and_delays(tmp_path):
    model = ns.LVQ(2, bits=5, input_delay=HARDWARE["input_delay"], presentations=100).fit(X, Y)
    ns.save_model(model, tmp_path / "model.json")
    loaded = ns.load_model(tmp_path / "model.json").estimator
    assert loaded.get_params() == model.get_params()
    expected, actual = (each.partial_fit(X / 2, Y).prototypes_ for each in (model, loaded))
    assert expected.tolist() == actual.tolist()


def test_bits_limit_matches_rounding_error():
    """A prototype at 0 is stored half a step away, which adds its square to an error of 1."""
    model = ns.Quantizer([[0.0]], learning_rate=0, presentations=5, rounding="nearest")
    options = {"standardize": False, "seeds": 2, "jobs": 1}
    samples = np.tile([[-1.0], [1.0]], (20, 1))
    classes = Y[:40]
    result = ns.tolerance(model, samples, classes, faults=["bits", "stuck"], drop=0.01, **options)
    curve = result.curves.query("fault == 'bits'")
    half_range = 2 ** (np.maximum(curve["level"] - 8, 0) / 2)  # two more bits double it
    half_step = half_range / (2 ** curve["level"] - 1)
    assert curve["drop"].tolist() == pytest.approx((half_step**2).tolist())
    assert "bits down to 4." in result.explanation()
    assert result.budget == 1


def test_command_line_accepts_hardware_parameters(tmp_path):
    command = "fit iris --presentations 100 --json --bits 4 --weight-range -2,2 --bus-service 0.01"
    result = CliRunner().invoke(main, [*command.split(), "--out", str(tmp_path)])
    assert json.loads(result.stdout)["settings"]["weight_range"] == [-2, 2]
    levels = (ns.load_model(tmp_path).estimator.prototypes_ + 2) * 15 / 4
    assert levels == pytest.approx(levels.round())
    for text in ("0.2+empirical([0,0,90])", "Empirical([0, 0, 90]) + 0.2"):
        assert parse_value(text) == HARDWARE["input_delay"]
    with pytest.raises(ns.InputError, match="no distribution 'exponentail'"):
        parse_value("1+exponentail(1)")


def test_equip_puts_a_device_on_every_edge():
    graph = ns.race_graph(ns.Trials(X), X[:1]).subgraph([("input", 0), ("competitor", 0)])
    device = ns.Device(bits=2)
    assert [d for *_, d in ns.equip(graph, device=device).edges(data="device")] == [device]
