"""A device's constraints apply on every code path that writes a weight."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from generated import build_pair
from scipy import stats

import netsim as ns

SYNAPSE_COUNT = 2000


@dataclass(frozen=True, kw_only=True)
class AdditiveLaw(ns.Law):
    def on_arrival(self, weight, pre, post):
        return weight + pre


def create_device_simulation(device, law, source=None, initial_weights=0.0):
    graph = ns.hebbian_graph(
        [source or ns.Constant()] * SYNAPSE_COUNT,
        [ns.Constant()] * SYNAPSE_COUNT,
        law=law,
        weights=initial_weights,
        paired=True,
    )
    for *_, attributes in graph.edges(data=True):
        attributes["device"] = device
    return ns.Simulation(graph, engine="fused")


def build_step_source(count, size):
    return ns.Replay(np.arange(count), np.full(count, size))


def test_bound_clips_a_continuous_law_without_windup(engine):
    graph = build_pair(ns.Replay([0, 9], [7, 0]), law=ns.SignalHebbian(), device=ns.Device(0, 1))
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record(every=0.1)
    simulation.run(11)
    expected = np.minimum(-7 * np.expm1(-trace.times), np.minimum(1, np.exp(9 - trace.times)))
    assert trace.values[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("decay", [0.0, 1.0])
def test_bounds_reflect_noise_into_the_boltzmann_distribution(decay):
    simulation = create_device_simulation(
        ns.Device(0, 1), ns.SignalHebbian(decay=decay, noise=0.8), ns.Constant(0.0)
    )
    trace = simulation.record(every=0.7)
    standard_deviation = 0.8 / math.sqrt(2 * decay) if decay else None
    expected = (
        stats.truncnorm(0, 1 / standard_deviation, scale=standard_deviation)
        if decay
        else stats.uniform()
    )
    assert stats.kstest(simulation.run(5).weights(), expected.cdf).pvalue > 1e-3
    assert stats.kstest(trace.values[-1], expected.cdf).pvalue > 1e-3


def test_small_updates_vanish_under_nearest_rounding_and_accumulate_under_stochastic():
    nearest, stochastic = (
        create_device_simulation(
            ns.Device(bits=4, rounding=rounding), AdditiveLaw(), build_step_source(20, 0.01)
        )
        .run()
        .weights()
        for rounding in ("nearest", "stochastic")
    )
    assert not nearest.any()
    assert 15 * stochastic == pytest.approx(np.round(15 * stochastic))
    assert stochastic.mean() == pytest.approx(
        0.2, abs=4 * math.sqrt(20 * 0.15 * 0.85 / SYNAPSE_COUNT) / 15
    )


@pytest.mark.parametrize("law", [AdditiveLaw(), ns.SignalHebbian(decay=0.0)])
def test_each_synapse_has_one_gain(law):
    simulation = create_device_simulation(
        ns.Device(-99, 99, gain_spread=0.2), law, build_step_source(5, 1.0)
    )
    early, late = simulation.run(2).weights() / 2, simulation.run(5).weights() / 5
    assert early == pytest.approx(late)
    assert stats.kstest(late, stats.norm(1, 0.2).cdf).pvalue > 1e-3


def test_write_noise_accumulates_over_writes():
    weights = (
        create_device_simulation(
            ns.Device(-99, 99, write_noise=0.1), AdditiveLaw(), build_step_source(8, 1.0)
        )
        .run()
        .weights()
    )
    assert stats.kstest(weights, stats.norm(8, 0.1 * math.sqrt(8)).cdf).pvalue > 1e-3


def test_stuck_synapses_ignore_every_write():
    simulation = create_device_simulation(
        ns.Device(0, 1, stuck=0.3), ns.SignalHebbian(noise=0.1), initial_weights=0.25
    ).run(2)
    is_stuck = simulation.weights() == 0.25
    assert is_stuck.mean() == pytest.approx(0.3, abs=4 * math.sqrt(0.21 / SYNAPSE_COUNT))
    simulation.set_weights(7.0)
    assert simulation.weights().tolist() == np.where(is_stuck, 0.25, 1).tolist()


def test_weight_drifts_by_a_power_law_from_each_write(engine):
    graph = build_pair(
        ns.Replay([10.25], [0.5]), law=AdditiveLaw(), weight=0.4, device=ns.Device(drift=0.1)
    )
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record(every=0.5)
    simulation.run(99)
    times = trace.times
    rewritten = (0.4 + 0.5) * (1 + abs(times - 10.25)) ** -0.1
    assert trace.values[:, 0] == pytest.approx(
        np.where(times < 10.25, 0.4 * (1 + times) ** -0.1, rewritten)
    )


@pytest.mark.parametrize("drift", [0.001, 0.5])
@pytest.mark.parametrize("period", [0.1, 2.5])
def test_continuous_law_writes_every_period(period, drift, engine):
    device = ns.Device(0, 5, drift=drift, min_update=0.0, write_period=period)
    graph = build_pair(
        ns.Constant(1.0), ns.Constant(1.0), law=ns.SignalHebbian(decay=0.3), device=device
    )
    simulation = ns.Simulation(graph, engine=engine)
    for write_count in (0, 1, 7):
        programmed = -math.expm1(-0.3 * write_count * period) / 0.3
        weights = simulation.run((write_count + 0.5) * period).weights()
        assert weights[0] == pytest.approx(programmed * (1 + period / 2) ** -drift)


def test_write_noise_on_a_continuous_law_has_the_autoregressive_variance():
    device = ns.Device(-9, 9, write_noise=0.1, min_update=0.0, write_period=0.5)
    weights = create_device_simulation(device, ns.SignalHebbian(noise=0.2)).run(10.1).weights()
    variance = 0.2**2 / 2 + 0.1**2 / (1 - math.exp(-2 * 0.5))
    assert stats.kstest(weights, stats.norm(1, math.sqrt(variance)).cdf).pvalue > 1e-3


def test_updates_accumulate_until_min_update(engine):
    graph = build_pair(
        build_step_source(25, 0.0003), law=AdditiveLaw(), weight=0.5, device=ns.Device(drift=0.1)
    )
    simulation = ns.Simulation(graph, engine=engine)
    assert simulation.run(2.5).weights()[0] == pytest.approx(0.5 * 3.5**-0.1)
    # Every fourth update is a write, and the last is at time 23.
    assert simulation.run(30).weights()[0] == pytest.approx((0.5 + 24 * 0.0003) * 8**-0.1)


@pytest.mark.parametrize("law", [None, AdditiveLaw()])
def test_freeze_pauses_drift(law, engine):
    graph = build_pair(
        ns.Replay([], []), ns.Relay(), law=law, weight=0.5, device=ns.Device(drift=0.1)
    )
    simulation = ns.Simulation(graph, engine=engine).run(3)
    simulation.freeze()
    assert simulation.run(100).weights()[0] == pytest.approx(0.5 * 4**-0.1)
    simulation.unfreeze()
    assert simulation.run(104).weights()[0] == pytest.approx(0.5 * 8**-0.1)


def test_set_weights_programs_a_drifted_device(engine):
    graph = build_pair(law=ns.Law(), weight=0.5, device=ns.Device(drift=0.1))
    simulation = ns.Simulation(graph, engine=engine).run(50)
    simulation.set_weights(0.5)
    assert simulation.run(53).weights()[0] == pytest.approx(0.5 * 4**-0.1)


def test_signed_device_matches_symmetric_integer_quantization():
    weights = np.random.default_rng(0).uniform(-3.3, 3.3, SYNAPSE_COUNT)
    device = ns.Device(high=3.0, bits=4, rounding="nearest", signed=True)
    quantized = create_device_simulation(device, ns.Law(), initial_weights=weights).weights()
    expected = np.clip(np.rint(weights / 3 * 7), -7, 7) * 3 / 7
    assert quantized == pytest.approx(expected, rel=1e-15, abs=0)


def test_only_explicit_bounds_clip_a_given_weight():
    with pytest.raises(ns.InputError, match="weight -3 is outside its device's default range"):
        ns.Simulation(build_pair(law=ns.Law(), weight=-3.0, device=ns.Device(bits=8)))
    simulation = ns.Simulation(
        build_pair(law=ns.Law(), weight=-3.0, device=ns.Device(low=0, bits=8))
    )
    assert simulation.weights()[0] == 0
    with pytest.raises(ns.InputError, match="weight 2 is outside"):
        simulation.set_weights(2.0)


def test_write_period_without_effect_is_rejected():
    with pytest.raises(ns.InputError, match="write_period has no effect"):
        ns.Simulation(build_pair(law=ns.SignalHebbian(), device=ns.Device(write_period=2.0)))


def test_race_weights_stay_on_the_quantization_levels(engine):
    samples = np.random.default_rng(0).uniform(size=(60, 2))
    competitor = ns.Competitor(weight_noise=0.1)
    graph = ns.race_graph(
        ns.Trials(samples), samples[:3], law=ns.UCL(rate=0.3), competitor=competitor
    )
    edges = [edge for edge in graph.edges if edge[0][0] == "input"]
    for edge in edges:
        graph.edges[edge]["device"] = ns.Device(bits=3)
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record(edges, every=0.05)
    simulation.run()
    assert set(np.round(7 * trace.values.ravel(), 9)) == set(range(8))


class ConstantGrowth(ns.Law):
    def flow(self, pre, post):
        return 0.0, 1.0


INTEGER_DEVICE = ns.Device(0, 15, bits=4, rounding="nearest")
"""Under `ConstantGrowth` its weight is floor(time)."""


def test_relay_sees_each_periodic_write(engine):
    graph = build_pair(ns.Constant(), ns.Relay(), law=ConstantGrowth(), device=INTEGER_DEVICE)
    simulation = ns.Simulation(graph, engine=engine)
    signals = simulation.record_signals(["y"])
    simulation.run(4.5)
    assert signals.times.tolist() == signals.values.tolist() == [1, 2, 3, 4]
    with pytest.raises(ns.InputError, match="never stops"):
        simulation.run()


@pytest.mark.parametrize("neuron", [ns.Leaky(), ns.LIF(tau=1.0, threshold=99.0)])
def test_activation_integrates_the_stored_weight(neuron, engine):
    graph = build_pair(ns.Constant(), neuron, law=ConstantGrowth(), device=INTEGER_DEVICE)
    expected = sum(-math.expm1(write_time - 4.5) for write_time in (1, 2, 3, 4))
    assert ns.Simulation(graph, engine=engine).run(4.5).activations() == pytest.approx([expected])


def test_ramp_sees_a_periodic_write(engine):
    competitor = ns.Competitor(distance="euclidean")
    graph = ns.race_graph(
        ns.Trials([[5.5]]),
        [[0.0]],
        law=ConstantGrowth(),
        competitor=competitor,
        device=INTEGER_DEVICE,
    )
    simulation = ns.Simulation(graph, engine=engine)
    spikes = simulation.record_spikes()
    simulation.run()
    assert spikes.times.tolist() == [3.0]  # the write at 3 takes the distance from 3.5 to 2.5


def test_leaky_activation_under_a_bounded_weight_is_exact(engine):
    neuron = ns.Leaky(decay=0.0, rate=1e-9, signal=ns.Threshold(-1.0))
    graph = build_pair(ns.Constant(2.0), neuron, law=ns.SignalHebbian(), device=ns.Device(0, 1))
    integral = (2 * math.log(2) - 1) + (5 - math.log(2))  # 2 (1 - exp(-t)) reaches 1 at log(2)
    assert ns.Simulation(graph, engine=engine).run(5).activations() == pytest.approx([2 * integral])
