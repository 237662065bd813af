"""Activations and weights that change together, against SciPy's solver and closed forms."""

import itertools
import math
import pickle
import random
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from generated import build_pair
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import netsim as ns
from netsim.model.numerics.linear_sde import compute_covariances


def solve_ode(slope, initial_state, end_time, start_time=0.0):
    return solve_ivp(
        slope, (start_time, end_time), initial_state, "LSODA", rtol=1e-11, atol=1e-13
    ).y[:, -1]


def build_pairs(count, source, target, **edge_attributes):
    return ns.hebbian_graph([source] * count, [target] * count, paired=True, **edge_attributes)


@dataclass(frozen=True, kw_only=True)
class Oja(ns.Law):
    rate: float = 1.0

    def flow(self, pre, post):
        return self.rate * post * post, self.rate * pre * post


@dataclass(frozen=True, kw_only=True)
class Saturating(ns.NonlinearLaw):
    def drift(self, weight, pre, post):
        return pre * post * (1 - weight * weight)


@pytest.mark.parametrize("decay", [0.0, 1e-7, 1.0, 1 + 1e-9, 2.5, 40.0, -0.7])
@pytest.mark.parametrize("activation_decay", [0.0, 1.0, 30.0])
@pytest.mark.parametrize("duration", [1e-4, 0.3, 2.0])
def test_joint_step_covariances_match_the_lyapunov_equation(decay, activation_decay, duration):
    rates = [
        [-2 * decay, 0, 0, 1],
        [1, -activation_decay - decay, 0, 0],
        [0, 2, -2 * activation_decay, 0],
        [0, 0, 0, 0],
    ]
    expected = expm(duration * np.array(rates))[:3, 3]
    np.testing.assert_allclose(
        compute_covariances(decay, activation_decay, duration), expected, rtol=1e-9
    )


@pytest.mark.parametrize("law", [ns.SignalHebbian(), ns.DifferentialHebbian(filter_rate=0.5)])
def test_leaky_activation_under_a_linear_law_is_exact(law, engine):
    graph = build_pair(target=ns.Leaky(bias=0.2), law=law, weight=0.4, link=ns.Link(0.3))
    simulation = ns.Simulation(graph, 2, engine)
    log = simulation.log_events()
    actual = simulation.run(9).weights()[0], simulation.activations()[0]
    is_differential = isinstance(law, ns.DifferentialLaw)
    held = {"delivered": 0.0, "signal": 0.0}

    def slope(t, state):
        m, x, filtered_pre, filtered_post = state
        pre, post = held.values()
        velocities = 0.5 * (pre - filtered_pre), 0.5 * (post - filtered_post)
        drive = math.prod(velocities) if is_differential else pre * post
        return drive - m, 0.2 + m * pre - x, *velocities

    state = [0.4, 0, 0, 0]
    time = 0.0
    changes = [event for event in log if event.kind == "delivered" or event.where == "y"]
    for event in [*changes, ns.Event(9.0, "signal", "y", 0.0, -1, 0)]:
        state = solve_ode(slope, state, event.time, time) if event.time > time else state
        time = event.time
        held[event.kind] = event.value
    assert actual == pytest.approx(state[:2], abs=1e-9)


def test_mean_activation_under_a_hebbian_weight():
    activations = (
        ns.Simulation(build_pairs(20_000, ns.Telegraph(), ns.Leaky()), 1, "fused")
        .run(15)
        .activations()
    )
    assert activations.mean() == pytest.approx(
        0.183, abs=4 * activations.std() / math.sqrt(len(activations)) + 5e-4
    )


@pytest.mark.parametrize("decay", [1.0, 10.0])
def test_activation_variance_under_a_noisy_weight_matches_theory(decay):
    neuron = ns.Leaky(signal=ns.Linear(0.0), rate=0.2)
    law = ns.SignalHebbian(decay=decay, noise=1)
    simulation = ns.Simulation(build_pairs(4000, ns.Constant(), neuron, law=law), 1, "fused").run(9)
    weights, activations = simulation.record(every=0.37), simulation.record_activations(every=0.37)
    simulation.run(12)
    variance = 1 / (2 * decay * (1 + decay))
    tolerance = 4 * math.sqrt(2 / 4000)
    for m, x in ((weights.values[index], activations.values[index]) for index in (3, -1)):
        assert x.var() == pytest.approx(variance, rel=tolerance)
        assert np.mean(m * x) == pytest.approx(variance, abs=tolerance * m.std() * x.std())
    increments = np.diff(weights.values[2:4], axis=0)
    assert increments.var() == pytest.approx(-math.expm1(-0.37 * decay) / decay, rel=tolerance)


@pytest.mark.parametrize("every", [0.001, math.pi / 100, 7.0])
def test_samples_within_one_step_are_a_brownian_path(every):
    graph = build_pair(ns.Constant(0.0), law=ns.SignalHebbian(decay=0.0, noise=1.0))
    simulation = ns.Simulation(graph, engine="fused")
    trace = simulation.record(every=every)
    simulation.run(5000 * every)
    increments = np.diff(trace.values[:, 0]) / math.sqrt(every)
    assert increments.var() == pytest.approx(1, abs=4 * math.sqrt(2 / 5000))
    for lag in (1, 2, 5, 10):
        assert np.mean(increments[lag:] * increments[:-lag]) == pytest.approx(
            0, abs=4 / math.sqrt(5000)
        )


@pytest.mark.parametrize(("initial_weight", "until"), [(0.1, 2.5), (0.1, 30.0), (1e-4, 9.0)])
def test_relay_tracks_a_continuously_changing_weight(initial_weight, until, engine):
    expected = solve_ode(lambda t, m: m * (1 - m * m), [initial_weight], until)[0]
    for tolerance in (1e-2, 1e-3):
        graph = build_pair(ns.Constant(), ns.Relay(tolerance), law=Oja(), weight=initial_weight)
        simulation = ns.Simulation(graph, engine=engine).run(until)
        # While the weight grows, the tracking errors of the steps accumulate.
        max_error = tolerance * max(1, math.log(expected / initial_weight))
        assert (simulation.weights()[0], simulation.signals()[1]) == pytest.approx(
            [expected] * 2, rel=max_error
        )


def test_run_ends_once_a_relay_has_converged(engine):
    simulation = ns.Simulation(
        build_pair(ns.Constant(), ns.Relay(), law=Oja(), weight=0.1), engine=engine
    )
    assert simulation.run().weights() == pytest.approx([1], rel=1e-3)
    assert simulation.now < 50


@dataclass(frozen=True)
class Shunting(ns.Neuron):
    tolerance: float = 1e-3

    def flow(self, total, signal):
        return 1 + total * total, total

    def tick(self, cell):
        return 1.0, math.inf


@pytest.mark.parametrize("tolerance", [1e-2, 1e-3, 1e-4])
def test_neuron_with_nonlinear_input_converges(tolerance):
    graph = build_pair(ns.Constant(2.0), Shunting(tolerance), law=ns.SignalHebbian())
    expected = solve_ode(
        lambda t, state: (2 - state[0], 2 * state[0] - (1 + 4 * state[0] ** 2) * state[1]),
        [0, 0],
        0.8,
    )
    actual = ns.Simulation(graph, engine="fused").run(0.8).activations()
    assert actual == pytest.approx(expected[1:], rel=tolerance)


def test_input_tracking_does_not_count_as_an_arrival(engine):
    class Counter(ns.Neuron):
        def react(self, cell):
            return cell.signal + 1

    graph = build_pair(ns.Replay([1, 2], [1, 2]), Counter(), law=ns.SignalHebbian(), weight=1.0)
    assert ns.Simulation(graph, engine=engine).run(3).signals(["y"]) == [2]


@pytest.mark.parametrize("level", [1.0, 9.0, 11.0, 13.0, 1000.0])
@pytest.mark.parametrize("scaled_time", [0.3, 1.5, 400.0])
def test_nonlinear_law_is_accurate_at_any_rate(level, scaled_time, engine):
    graph = build_pair(ns.Constant(level), ns.Constant(level), law=Saturating())
    actual = ns.Simulation(graph, engine=engine).run(scaled_time / level**2).weights()
    assert actual == pytest.approx([math.tanh(scaled_time)], rel=1e-4)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6, 1e-9])
def test_leaky_activation_under_a_nonlinear_law_converges(tolerance):
    neuron = ns.Leaky(signal=ns.Threshold(-1.0))
    graph = build_pair(ns.Constant(3.0), neuron, law=Saturating(step=9, tolerance=tolerance))
    simulation = ns.Simulation(graph, engine="fused").run(1)
    expected = solve_ode(
        lambda t, state: (3 * (1 - state[0] ** 2), 3 * state[0] - state[1]), [0, 0], 1
    )
    assert (*simulation.weights(), *simulation.activations()) == pytest.approx(
        expected, rel=tolerance
    )


def test_diverging_nonlinear_law_error_names_the_edge(engine):
    graph = build_pair(ns.Constant(-1.0), law=Saturating(), weight=2.0)
    with pytest.raises(ns.SimulationError, match="edge 'x' -> 'y'"):
        ns.Simulation(graph, engine=engine).run(1).weights()


@dataclass(frozen=True, kw_only=True)
class Gated(ns.Law):
    def flow(self, pre, post):
        return 0.0, 0.02 * pre * math.tanh(9 * post)


@pytest.mark.parametrize("law", [Oja(rate=0.02), Gated()])
def test_relay_with_incremental_sum_matches_the_ode(law):
    rng = np.random.default_rng(0)
    input_count = 100
    initial_weights = rng.normal(0, 0.1, input_count)
    graph = ns.hebbian_graph(
        [ns.Telegraph()] * input_count, [ns.Relay()], law=law, weights=initial_weights[:, None]
    )
    simulation = ns.Simulation(graph, engine="fused")
    flips = simulation.record_signals([("x", index) for index in range(input_count)])
    actual = simulation.run(3).weights()
    m = initial_weights
    x = np.zeros(input_count)

    def slope(t, m):
        decay, drive = law.flow(x, m @ x)
        return drive - decay * m

    for flip, next_flip in itertools.pairwise([*flips, ns.Event(3.0, "", None, 0, 0, 0)]):
        x[flip.where[1]] = flip.value
        if next_flip.time > flip.time:
            m = solve_ivp(slope, (flip.time, next_flip.time), m, rtol=1e-8).y[:, -1]
    assert np.linalg.norm(m - initial_weights) > 0.1 * np.linalg.norm(m)
    assert np.linalg.norm(actual - m) < 1e-3 * np.linalg.norm(m)


@pytest.mark.parametrize(("rate", "max_steps_per_signal"), [(1e-6, 25), (2e-4, 100)])
def test_relay_with_incremental_sum_steps_few_synapses_per_signal(rate, max_steps_per_signal):
    for input_count in (500, 5000):
        sources = [ns.Telegraph()] * input_count
        law = Oja(rate=rate)
        graph = ns.hebbian_graph(sources, [ns.Relay()], law=law, weights=input_count**-0.5)
        simulation = ns.Simulation(graph, engine="fused").run(2)
        assert (
            simulation._engine.state.step_count.sum()
            < max_steps_per_signal * simulation.counts.sent
        )


class Relaxing(ns.Law):
    def flow(self, pre, post):
        return 1.0, 1.0


def test_input_tracking_in_a_relay_loop_sends_a_bounded_signal_count():
    graph = build_pair(ns.Constant(), ns.Relay(), law=Relaxing())
    graph.add_edge("y", "y", weight=0.25, link=ns.Link(0.01))
    simulation = ns.Simulation(graph, engine="fused").run(9)
    assert simulation.signals(["y"]) == pytest.approx([-math.expm1(-9) / 0.75], rel=1e-3)
    assert simulation.counts.sent < 20_000


def test_set_weights_updates_the_target_neuron(engine):
    graph = build_pair(ns.Constant(), ns.Leaky(), weight=1.0)
    graph.add_node("z", neuron=ns.Relay())
    graph.add_edge("x", "z")
    simulation = ns.Simulation(graph, engine=engine).run(1)
    simulation.set_weights([3.0, -2.0])
    assert simulation.run(2).activations() == pytest.approx(
        [3 + (1 - math.exp(-1) - 3) * math.exp(-1)]
    )
    assert simulation.signals(["z"]) == [-2]
    with pytest.raises(ns.InputError, match="one number, or 2"):
        simulation.set_weights([1.0])


def test_set_noise_anneals_a_law(engine):
    graph = build_pairs(1000, ns.Constant(0.0), ns.Constant(), law=ns.SignalHebbian(decay=0.0))
    simulation = ns.Simulation(graph, engine=engine)
    for time, amplitude in ((1, 2.0), (2, 1.0), (3, 0.0)):
        simulation.run(time).set_noise(amplitude)
    assert simulation.run(9).weights().var() == pytest.approx(5, rel=4 * math.sqrt(2 / 1000))
    with pytest.raises(ns.InputError, match="no law"):
        ns.Simulation(build_pair()).set_noise(1.0, [("x", "y")])


def test_graph_snapshot_resumes_from_the_current_state(engine):
    neuron = ns.Leaky(signal=ns.Threshold(-9.0))
    graph = build_pair(ns.Constant(), neuron, law=ns.SignalHebbian(), link=ns.Link(0.5))
    simulation = ns.Simulation(graph, engine=engine).run(1)
    restarted = ns.Simulation(simulation.graph, engine=engine).run(1)
    assert restarted.activations() == pytest.approx(simulation.run(2).activations(), abs=1e-12)
    assert restarted.weights() == pytest.approx(simulation.weights(), abs=1e-12)


def test_graph_snapshot_keeps_current_refractory_period_and_signals_in_flight(engine):
    graph = build_pair(ns.SpikeTimes([3]), ns.LIF(tau_synapse=5.0, refractory=2.0), weight=9.0)
    graph.add_nodes_from("bc", neuron=ns.Relay())
    graph.add_node("a", neuron=ns.Constant())
    graph.add_edges_from(["ab", "bc"], link=ns.Link(2.9))
    simulation = ns.Simulation(graph, engine=engine).run(5)
    restarted = ns.Simulation(simulation.graph, engine=engine).run(2.95)
    assert restarted.activations() == pytest.approx(simulation.run(7.95).activations())
    assert restarted.signals("c") == [1]


def test_law_with_unseeded_random_draws_is_rejected():
    rng = np.random.default_rng()

    def draw_random():
        return random.random()

    class NumpyDraw(ns.Law):
        def flow(self, pre, post):
            return 1.0, np.random.normal()

    class HelperDraw(ns.Law):
        def flow(self, pre, post):
            return 1.0, draw_random()

    class GeneratorDraw(ns.Law):
        def on_arrival(self, weight, pre, post):
            return rng.random()

    for law in (NumpyDraw, HelperDraw, GeneratorDraw):
        with pytest.raises(ns.InputError, match=f"{law.__name__} draws random numbers"):
            ns.Simulation(build_pair(law=law()))


def test_script_that_is_not_a_generator_is_rejected():
    with pytest.raises(ns.InputError, match=r"node 'x'.*generator"):
        ns.Simulation(build_pair(ns.Scripted(lambda port: port.send(1.0))))


def test_recordings_convert_to_frames_and_can_be_pickled(engine):
    graph = nx.relabel_nodes(build_pair(target=ns.Leaky(), law=Oja(noise=0.1)), {"y": ("y", 0)})
    simulation = ns.Simulation(graph, engine=engine)
    records = (
        simulation.record(every=0.5),
        simulation.record_activations(every=0.5),
        simulation.log_events(),
    )
    simulation.run(3)
    for record, copy in zip(records, pickle.loads(pickle.dumps(records)), strict=True):
        assert copy.to_frame().equals(record.to_frame())
    weights, activations, log = (record.to_frame() for record in records)
    assert weights.loc[3.0].to_dict() == {("x", ("y", 0)): simulation.weights()[0]}
    assert activations.loc[3.0].to_dict() == {("y", 0): pytest.approx(simulation.activations()[0])}
    assert (log.kind == "sent").sum() == simulation.counts.sent


def test_relay_under_a_noisy_weight_requires_until_and_has_the_stationary_variance():
    graph = build_pairs(
        300, ns.Constant(), ns.Relay(0.01), law=ns.SignalHebbian(decay=3.0, noise=1.0)
    )
    simulation = ns.Simulation(graph, engine="fused")
    with pytest.raises(ns.InputError, match="never stops"):
        simulation.run()
    relayed = simulation.run(3).signals()[300:]  # dm = (m - 3 m) dt + dB
    assert np.mean(relayed**2) == pytest.approx(1 / 4, rel=4 * math.sqrt(2 / 300))


def test_relay_signal_under_noisy_weights_is_the_current_input_sum(engine):
    graph = ns.hebbian_graph(
        [ns.Constant(0.5), ns.Constant(-2.0)], [ns.Relay()], law=ns.SignalHebbian(noise=0.3)
    )
    graph.add_node("listener", neuron=ns.Constant())
    graph.add_edge(("y", 0), "listener", law=ns.SignalHebbian())
    simulation = ns.Simulation(graph, engine=engine)
    for time in (0.1, 0.25, 0.3):
        total = simulation.run(time).weights(graph.in_edges(("y", 0))) @ [0.5, -2.0]
        assert simulation.signals([("y", 0)])[0] == pytest.approx(total, rel=1e-12)
    assert simulation.counts.sent == sum(simulation.counts[1:])
    sent = simulation.graph.nodes["y", 0]["signal"]
    assert simulation.run(0.3 + 1e-9).graph.edges[("y", 0), "listener"]["held"] == sent


def build_noisy_relay():
    return build_pair(ns.Constant(2.0), ns.Relay(), law=Relaxing(noise=0.5), weight=1.0)


def test_recorded_relay_signal_is_the_input_sum_at_its_own_time():
    simulation = ns.Simulation(build_noisy_relay())
    signals = simulation.record_signals(["y"])
    simulation.run(0.5)
    replayed = ns.Simulation(build_noisy_relay())
    for time, value in zip(signals.times, signals.values, strict=True):
        while replayed.env.peek() <= time:
            replayed.env.step()
        assert value == 2 * replayed.weights()[0]  # at the time of a step, reading draws nothing
    assert len(signals) > 50


def test_input_trace_is_weight_times_held_signal_and_changes_nothing(engine):
    graph = build_noisy_relay()
    graph.add_node("steps", neuron=ns.Replay([0.105, 0.555], [3.0, -1.0]))
    graph.add_edge("steps", "y", weight=0.25)
    graph.add_node("isolated", neuron=ns.Relay())
    simulation = ns.Simulation(graph, engine=engine).run(0.05)
    weights = simulation.record([("x", "y")], every=0.01)
    inputs = simulation.record_inputs(["y", "isolated"], every=0.01)
    simulation.run(1)
    held = np.select([inputs.times > 0.555, inputs.times > 0.105], [-1.0, 3.0])
    expected = np.c_[2 * weights.values[:, 0] + 0.25 * held, 0 * held]
    assert inputs.values == pytest.approx(expected, rel=1e-12)
    assert pickle.loads(pickle.dumps(inputs)).to_frame().equals(inputs.to_frame())
    assert inputs.nodes == ["y", "isolated"]
    unrecorded = ns.Simulation(graph, engine=engine).run(1)
    assert simulation.weights().tolist() == unrecorded.weights().tolist()
    assert simulation.counts == unrecorded.counts
    with pytest.raises(ns.InputError, match=r"'steps' .* cannot be recorded"):
        simulation.record_inputs(["steps"])
