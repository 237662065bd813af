"""Spikes, LIF neurons and STDP, against SciPy's solver, Siegert's rate and sums over pairs."""

import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from generated import DebouncingNeuron, build_pair
from scipy.integrate import quad, solve_ivp
from scipy.special import erfcx
from scipy.stats import invgauss, kstest

import netsim as ns


def build_driven_neuron(neuron, times, weights):
    """Return a graph in which `neuron`, node "y", receives one spike at each of `times`."""
    graph = nx.DiGraph()
    graph.add_node("y", neuron=neuron)
    for index, (time, weight) in enumerate(zip(times, weights, strict=True)):
        graph.add_node(index, neuron=ns.SpikeTimes([time]))
        graph.add_edge(index, "y", weight=weight)
    return graph


def record_spike_times(graph, until=None, engine="fused", seed=0):
    simulation = ns.Simulation(graph, seed, engine)
    spikes = simulation.record_spikes(["y"])
    simulation.run(until)
    return spikes.times


def solve_spike_times(lif, times, weights, until):
    """Return the spike times of `lif` from an ODE solver with event detection."""
    now = 0.0
    potential = lif.potential
    current = 0.0
    refractory_end = 0.0
    spikes = []

    def slope(_, state):
        potential_slope = (lif.bias + state[1] - state[0]) / lif.tau
        return potential_slope * (now >= refractory_end), -state[1] / (lif.tau_synapse or 1)

    def get_threshold_distance(_, state):
        return state[0] - lif.threshold

    get_threshold_distance.terminal = True
    for time, weight in [*zip(times, weights, strict=True), (until, 0.0)]:
        while now < time:
            interval = now, min(time, refractory_end) if now < refractory_end else time
            options = {
                "rtol": 1e-13,
                "atol": 1e-14,
                "max_step": 0.25,
                "events": get_threshold_distance,
            }
            solution = solve_ivp(slope, interval, [potential, current], "DOP853", **options)
            now = solution.t[-1]
            potential, current = solution.y[:, -1]
            if solution.status == 1:
                spikes.append(now)
                potential = lif.reset
                refractory_end = now + lif.refractory
        if lif.tau_synapse:
            current += weight
        elif now >= refractory_end and (potential := potential + weight) >= lif.threshold:
            spikes.append(now)
            potential = lif.reset
            refractory_end = now + lif.refractory
    return spikes


@pytest.mark.parametrize("tau_synapse", [0.0, 2.0, 10.0, 25.0])
@pytest.mark.parametrize("bias", [0.6, 1.3])
def test_spike_times_match_an_ode_solver(tau_synapse, bias, engine):
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(0, 90, 30))
    weights = rng.normal(0.8, 1.2, 30)
    lif = ns.LIF(tau_synapse=tau_synapse, bias=bias, refractory=1.5, reset=-0.2, potential=0.3)
    expected = solve_spike_times(lif, times, weights, 100)
    assert len(expected) > 1
    assert record_spike_times(
        build_driven_neuron(lif, times, weights), 100, engine
    ) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("excess", "count"), [(1e-2, 1), (1e-8, 1), (-1e-8, 0)])
def test_transient_threshold_crossing_between_arrivals_is_detected(excess, count, engine):
    peak_time = 10 / 3 * math.log(4)
    weight = 4 ** (4 / 3) * (1 + excess)
    spikes = (
        record_spike_times(
            build_driven_neuron(ns.LIF(tau_synapse=2.5), [1, 80], [weight, 0.1]), None, engine
        )
        - 1
    )
    assert len(spikes) == count
    potential = weight / 3 * (np.exp(-spikes / 10) - np.exp(-spikes / 2.5))
    assert (spikes < peak_time).all() and potential == pytest.approx([1] * count, abs=1e-12)


def test_constant_input_gives_regular_spikes_and_the_exact_potential_trace(engine):
    simulation = ns.Simulation(build_pair(ns.Constant(2.0), ns.LIF(refractory=2.0)), engine=engine)
    spikes = simulation.record_spikes()
    trace = simulation.record_activations(every=0.5)
    simulation.run(30)
    rise_time = 10 * math.log(2)
    assert spikes.times == pytest.approx(rise_time + (rise_time + 2) * np.arange(3), abs=1e-9)
    age = trace.times % (rise_time + 2)
    assert trace.values[:, 0] == pytest.approx(
        np.where(age < rise_time, -2 * np.expm1(-age / 10), 0)
    )


@pytest.mark.parametrize(("mean", "spread"), [(0.8, 0.3), (1.5, 0.6)])
def test_noisy_lif_fires_at_the_siegert_rate(mean, spread):
    lif = ns.LIF(bias=mean, noise=spread / math.sqrt(10), refractory=2.0)
    intervals = np.diff(record_spike_times(build_driven_neuron(lif, [], []), 400_000))
    integral = quad(lambda u: erfcx(-u), -mean / spread, (1 - mean) / spread)[0]
    standard_error = intervals.std() / math.sqrt(len(intervals))
    assert intervals.mean() == pytest.approx(
        2 + 10 * math.sqrt(math.pi) * integral, abs=4 * standard_error
    )


@pytest.mark.parametrize(
    ("tau", "drift", "noise", "reset"),
    [(1e3, 0.1, 0.1, 0), (1e6, 0.1, 0.1, 0), (1e6, 0.1, 0.6, 0), (10, 1, 0.1, 0.995)],
)
def test_noisy_lif_matches_siegert_for_intervals_far_below_tau(tau, drift, noise, reset):
    mean = drift * tau
    spread = noise * math.sqrt(tau)
    integral = quad(lambda u: erfcx(-u), (reset - mean) / spread, (1 - mean) / spread)[0]
    expected = tau * math.sqrt(math.pi) * integral
    lif = ns.LIF(tau=tau, bias=mean, noise=noise, reset=reset, potential=reset)
    intervals = np.diff(record_spike_times(build_driven_neuron(lif, [], []), 20_000 * expected))
    standard_error = intervals.std() / math.sqrt(len(intervals))
    assert intervals.mean() == pytest.approx(expected, abs=4 * standard_error)


@dataclass(frozen=True, kw_only=True)
class PerfectIntegrator(ns.LIF):
    def flow(self, total, signal):
        return 0.0, self.bias / self.tau


@pytest.mark.parametrize("neuron_class", [ns.LIF, PerfectIntegrator])
def test_noisy_spike_times_scale_with_the_unit_of_time(neuron_class):
    def get_spike_times(unit):
        neuron = neuron_class(tau=unit, bias=2.0, noise=0.5 / math.sqrt(unit))
        return record_spike_times(build_driven_neuron(neuron, [], []), 5 * unit, "agents") / unit

    expected = get_spike_times(1.0)
    assert len(expected) > 3
    for unit in (2.0**-20, 2.0**20):
        assert get_spike_times(unit) == pytest.approx(expected, rel=1e-6)


def test_noisy_integrator_without_decay_has_inverse_gaussian_intervals():
    drift = 1000.0
    noise = 10.0
    neuron = PerfectIntegrator(tau=1.0, bias=drift, noise=noise)
    intervals = np.diff(record_spike_times(build_driven_neuron(neuron, [], []), 5.0))
    expected = invgauss(noise**2 / drift, scale=1 / noise**2)
    assert kstest(intervals, expected.cdf).pvalue > 1e-3


def sum_stdp_pairs(pre, post, law):
    total = 0.0
    for pre_index, arrival in enumerate(pre):
        for post_index, spike in enumerate(post):
            is_causal = arrival <= spike
            is_latest_pre = pre_index + 1 == len(pre) or pre[pre_index + 1] > spike
            is_latest_post = post_index + 1 == len(post) or post[post_index + 1] >= arrival
            is_first_post = post_index == 0 or post[post_index - 1] < arrival
            is_first_pre = pre_index == 0 or pre[pre_index - 1] <= spike
            is_nearest = is_latest_pre if is_causal else is_latest_post
            is_reduced = is_nearest and (is_first_post if is_causal else is_first_pre)
            if {"all": True, "nearest": is_nearest, "reduced": is_reduced}[law.pairing]:
                amplitude, tau = (
                    (law.a_plus, law.tau_plus) if is_causal else (-law.a_minus, law.tau_minus)
                )
                total += amplitude * math.exp(-abs(spike - arrival) / tau)
    return total


@pytest.mark.parametrize("pairing", ["all", "nearest", "reduced"])
@pytest.mark.parametrize(
    ("pre", "post", "delay"),
    [
        ([0, 3, 4, 30], [5, 6, 31], 0.0),
        ([9, 12], [0, 2, 10], 0.0),
        ([0, 5, 5, 9], [0, 5, 9, 9], 0.0),
        ([0, 4, 8], [1, 5, 9], 1.0),
        (range(0, 60, 2), range(1, 90, 7), ns.Exponential(9.0)),
    ],
)
def test_stdp_matches_the_sum_over_spike_pairs(pairing, pre, post, delay, engine):
    law = ns.STDP(tau_minus=30.0, pairing=pairing)
    graph = build_pair(ns.SpikeTimes(pre), ns.SpikeTimes(post), law=law, link=ns.Link(delay))
    simulation = ns.Simulation(graph, engine=engine)
    log = simulation.log_events()
    actual = simulation.run().weights()[0]
    arrivals = [event.time for event in log if event.kind == "delivered"]
    assert len(arrivals) == len(pre)
    assert actual == pytest.approx(sum_stdp_pairs(arrivals, list(post), law), abs=1e-14)


def test_synapse_transmits_a_spike_before_it_learns(engine):
    class Doubling(ns.Law):
        def on_pre(self, synapse):
            synapse.weight *= 2

    graph = build_pair(ns.SpikeTimes([1, 2]), ns.Leaky(decay=0.0), law=Doubling(), weight=1.0)
    simulation = ns.Simulation(graph, engine=engine).run(3)
    assert (simulation.activations(), simulation.weights()) == ([3], [4])


def test_neuron_can_reschedule_its_tick(engine):
    assert record_spike_times(
        build_driven_neuron(DebouncingNeuron(), [1, 1.2, 5], [1, 2, 1]), None, engine
    ) == pytest.approx([1.7, 5.4])


def test_competitor_spike_reaches_a_lif(engine):
    graph = ns.race_graph(ns.Trials([[3.0]] * 2), [[1.0]])
    graph.add_node("y", neuron=ns.LIF())
    graph.add_edge(("competitor", 0), "y", weight=1.5, link=ns.Link(0.5))
    assert record_spike_times(graph, None, engine).tolist() == [4.5, 8.5]  # the race does not wait


@pytest.mark.parametrize("link", [ns.Link(loss=0.1), ns.Link(ns.Exponential(0.3), loss=0.1)])
def test_loss_removes_whole_pulses_and_delay_never_swaps_their_start_and_end(link):
    graph = build_pair(ns.PoissonPulses(15.0, 0.001), ns.Leaky(decay=0.0), link=link)
    charge = ns.Simulation(graph, engine="fused").run(2000).activations()[0]
    expected = 2000 * -math.expm1(-0.9 * 15 * 0.001)
    assert charge == pytest.approx(expected, rel=4 / math.sqrt(27_000))


def test_poisson_spikes_have_their_rate_and_none_at_the_start():
    times = record_spike_times(build_driven_neuron(ns.PoissonSpikes(4.0), [], []), 2500)
    assert times[0] > 0 and len(times) == pytest.approx(10_000, abs=400)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (build_pair(ns.PoissonSpikes(), ns.Relay()), "its target ignores"),
        (build_pair(ns.PoissonSpikes(), law=ns.SignalHebbian()), "never held"),
        (build_pair(target=ns.LIF(), law=ns.SignalHebbian()), "that sends spikes"),
        (build_pair(ns.PoissonSpikes(), law=ns.STDP()), "never sends"),
        (build_pair(ns.PoissonSpikes(), ns.Competitor()), "only the spikes of competitors"),
    ],
)
def test_spike_edges_without_effect_are_rejected(graph, message):
    with pytest.raises(ns.InputError, match=f"edge 'x' -> 'y'.*{message}"):
        ns.Simulation(graph)


@pytest.mark.parametrize("names", ["xy", "yx"])
def test_arrival_precedes_a_simultaneous_target_spike_for_any_node_names(names, engine):
    graph = nx.DiGraph()
    graph.add_nodes_from(names, neuron=ns.SpikeTimes([0, 500]))
    graph.add_edge(*names, law=ns.STDP(pairing="nearest", tau_minus=1.0))
    assert ns.Simulation(graph, engine=engine).run().weights() == pytest.approx([0.02])


def test_potential_that_converges_to_the_threshold_never_fires(engine):
    graph = build_pair(ns.Replay([0, 500, 600], [1, 1, 1]), ns.LIF())
    assert not len(record_spike_times(graph, 1000, engine))


def test_script_can_read_its_spikes():
    def record_input_spikes(port):
        while True:
            yield port.arrival()
            received.append(port.spikes())

    received = []
    ns.Simulation(
        build_pair(
            ns.SpikeTimes([1, 1, 2]), ns.Scripted(record_input_spikes), weight=3, link=ns.Link(0.5)
        )
    ).run()
    assert received == [6, 3]


def test_on_pre_return_value_and_signal_recording_of_spikes_are_rejected():
    class Returning(ns.Law):
        def on_pre(self, synapse):
            return synapse.weight + 1

    with pytest.raises(ns.InputError, match=r"on_pre must return nothing"):
        ns.Simulation(build_pair(law=Returning()))
    with pytest.raises(ns.InputError, match="record_spikes"):
        ns.Simulation(build_pair(ns.PoissonSpikes())).record_signals(["x"])


def test_initial_lif_potential_above_the_threshold_is_rejected():
    with pytest.raises(ns.InputError, match=r"LIF\.potential must be below the threshold, -54"):
        ns.LIF(bias=-74, threshold=-54, reset=-60)
