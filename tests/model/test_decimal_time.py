"""Times that are equal in decimal notation are one instant."""

import math
from decimal import Decimal

import networkx as nx
import numpy as np
import pytest

import netsim as ns
from netsim.model.numerics.decimal_time import add_duration, round_decimal
from netsim.simulation.layout.given_times import correct_times


@pytest.mark.parametrize("exponent", [-12, -3, 0, 4])
def test_sum_of_decimals_is_the_decimal_sum(exponent):
    rng = np.random.default_rng(0)
    for digits in rng.integers(1, 10**5, (2000, 2)).tolist():
        time, duration = (Decimal(value).scaleb(exponent - 2) for value in digits)
        expected = float(time + duration)
        assert add_duration(float(time), float(duration)) == round_decimal(expected)
        # Powers of ten above 1e22 are not floats, which can cost small times one ulp.
        assert abs(round_decimal(expected) - expected) <= math.ulp(expected) * (expected < 1e-7)


def test_addition_to_any_time_is_associative_and_accurate():
    for time in np.exp(np.random.default_rng(0).uniform(-1, 12, 20_000)).tolist():
        assert add_duration(add_duration(time, 0.1), 0.2) == add_duration(time, 0.3)
        assert add_duration(time, 0.3) == pytest.approx(time + 0.3, rel=2e-14)


@pytest.mark.parametrize("duration", [0.0, math.pi, 1e-30, math.inf])
def test_other_durations_are_added_as_floats(duration):
    assert add_duration(math.e, duration) == math.e + duration


@pytest.mark.parametrize("link", [ns.Link(0.1), ns.Link(0.07, bus=ns.Bus(0.03))])
def test_coincident_stdp_pairs_potentiate(link, engine):
    steps = np.arange(1, 301)
    pre, post = ([ns.SpikeTimes([step * 0.1]) for step in steps + lag] for lag in (0, 1))
    graph = ns.hebbian_graph(pre, post, law=ns.STDP(), link=link, paired=True)
    assert ns.Simulation(graph, engine=engine).run().weights() == pytest.approx(0.01)


@pytest.mark.parametrize("delay", [0.5, 0.1, 1.37, 2e-4, 20.0])
@pytest.mark.parametrize("shifted_side", ["pre", "post"])
def test_pairs_at_arbitrary_times_potentiate_if_offset_by_the_delay(delay, shifted_side, engine):
    times = delay * np.random.default_rng(0).uniform(1, 300, 300)
    trains = (times, times + delay) if shifted_side == "post" else (times - delay, times)
    pre, post = ([ns.SpikeTimes([time]) for time in train] for train in trains)
    graph = ns.hebbian_graph(pre, post, law=ns.STDP(), link=ns.Link(delay), paired=True)
    assert ns.Simulation(graph, engine=engine).run().weights() == pytest.approx(0.01)


@pytest.mark.parametrize("unit", [1e-3, 1.0, 1e3])
def test_offset_times_coincide_with_arrivals_over_any_path(unit):
    first, second = 0.1 * unit, 0.25 * unit
    times = unit * np.exp(np.random.default_rng(0).uniform(-3, 9, 20_000))
    given = np.concatenate([times, times + first, times + first + second])
    corrected = correct_times(given, np.array([first, second]))
    assert corrected == pytest.approx(given, rel=2e-14, abs=0)
    for start, middle, end in corrected.reshape(3, -1).T.tolist():
        assert add_duration(start, first) == middle
        assert add_duration(middle, second) == end
        assert add_duration(start, first + second) == end


@pytest.mark.parametrize("delay", [0.0, 0.1])
def test_pairs_at_arbitrary_times_potentiate_if_offset_by_a_bus(delay, engine):
    times = np.random.default_rng(0).uniform(1, 2, 300) + np.arange(0, 600, 2)
    pre, post = ([ns.SpikeTimes([time + lag]) for time in times] for lag in (0, delay + 0.03))
    link = ns.Link(delay, bus=ns.Bus(0.03))
    graph = ns.hebbian_graph(pre, post, law=ns.STDP(), link=link, paired=True)
    assert ns.Simulation(graph, engine=engine).run().weights() == pytest.approx(0.01)


def test_given_spike_at_the_refractory_end_counts(engine):
    times = np.random.default_rng(0).uniform(1, 2, 300) + np.arange(0, 3000, 10)
    graph = nx.DiGraph()
    graph.add_node("source", neuron=ns.SpikeTimes(np.sort([*times, *(times + 2.0)])))
    graph.add_node("target", neuron=ns.LIF(refractory=2.0))
    graph.add_edge("source", "target", weight=2.0)
    simulation = ns.Simulation(graph, engine=engine)
    spikes = simulation.record_spikes(["target"])
    simulation.run(3000)
    assert len(spikes.times) == 600


def test_unrelated_times_stay_as_given():
    times = np.random.default_rng(0).uniform(0, 1000, 20_000)
    expected = [round_decimal(time) for time in times.tolist()]
    assert correct_times(times, np.array([0.5, 1.2, math.pi])).tolist() == expected


def test_spike_that_returns_at_the_refractory_end_counts(engine):
    graph = nx.DiGraph()
    graph.add_node("source", neuron=ns.SpikeTimes([math.pi]))
    graph.add_nodes_from("ab", neuron=ns.LIF(refractory=0.3))
    graph.add_edge("source", "a", weight=2.0)
    graph.add_edge("a", "b", weight=2.0, link=ns.Link(0.1))
    graph.add_edge("b", "a", weight=2.0, link=ns.Link(0.2))
    simulation = ns.Simulation(graph, engine=engine)
    spikes = simulation.record_spikes(["a"])
    simulation.run(math.pi + 149.9)
    assert spikes.times == pytest.approx(math.pi + 0.3 * np.arange(500))


@pytest.mark.parametrize("restores", [False, True])
def test_arrival_comes_first_after_the_delay_is_set_to_zero(restores, engine, tmp_path):
    graph = nx.DiGraph()
    graph.add_nodes_from(["post", "pre"], neuron=ns.SpikeTimes([10]))
    graph.add_edge("pre", "post", law=ns.STDP(), link=ns.Link(1))
    simulation = ns.Simulation(graph, engine=engine).run(1)
    simulation.set_link(delay=0)
    if restores:
        simulation.save(tmp_path / "run.npz")
        simulation = ns.Simulation(graph, engine=engine).restore(tmp_path / "run.npz")
    assert simulation.run(20).weights()[0] == pytest.approx(0.01)


@pytest.mark.parametrize("service", [1e-3, 1e-3 / 3])
def test_bus_capacity_is_exact_at_large_times(service):
    graph = nx.DiGraph()
    graph.add_node("source", neuron=ns.SpikeTimes(1e8 + math.sqrt(2) * np.arange(50)))
    graph.add_nodes_from(range(12), neuron=ns.LIF())
    link = ns.Link(bus=ns.Bus(service, capacity=9))
    graph.add_edges_from((("source", target) for target in range(12)), weight=0.01, link=link)
    assert ns.Simulation(graph).run().counts.lost == 2 * 50  # one is served and nine wait
