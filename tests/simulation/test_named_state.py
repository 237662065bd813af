"""`Simulation.graph` keeps the state variables of neurons and laws, and a new run starts there."""

import math

import networkx as nx
import numpy as np
import pytest
import simpy
from generated import build_pair

import netsim as ns


class Counter(ns.Neuron):
    state = "count", "last_time", "interval"

    def react(self, cell):
        cell.count += 1
        cell.memory += cell.spikes
        cell.interval = cell.time - cell.last_time
        cell.last_time = cell.time
        return 0.0


@pytest.mark.parametrize("start_time", [0.0, 100.0])
def test_stdp_pairs_with_a_spike_from_before_the_snapshot(start_time, engine):
    graph = build_pair(ns.SpikeTimes([10]), ns.SpikeTimes([]), law=ns.STDP())
    snapshot = ns.Simulation(graph, engine=engine).run(15).graph
    assert snapshot.edges["x", "y"]["law_pre_time"] == -5
    snapshot.nodes["x"]["neuron"] = ns.SpikeTimes([])
    snapshot.nodes["y"]["neuron"] = ns.SpikeTimes([start_time + 3])
    resumed = ns.Simulation(snapshot, engine=engine, env=simpy.Environment(start_time)).run()
    assert resumed.weights() == pytest.approx([0.01 * math.exp(-8 / 20)], rel=1e-12)


def test_a_neuron_continues_from_its_state_and_memory():
    snapshot = ns.Simulation(build_pair(ns.SpikeTimes([1, 4]), Counter(), weight=0.5)).run(6).graph
    snapshot.nodes["x"]["neuron"] = ns.SpikeTimes([5])
    attributes = ns.Simulation(snapshot).run(6).graph.nodes["y"]
    expected = {"count": 3, "memory": 1.5, "interval": 7, "last_time": -1}
    assert {name: attributes[f"neuron_{name}"] for name in expected} == expected


def test_a_class_can_declare_which_variables_are_times():
    class Declared(Counter):
        time_state = ("count",)

    class Misspelt(Counter):
        time_state = ("last_tiem",)

    attributes = ns.Simulation(build_pair(ns.SpikeTimes([1]), Declared())).run(6).graph.nodes["y"]
    assert (attributes["neuron_count"], attributes["neuron_last_time"]) == (-5, 1)
    with pytest.raises(ns.InputError, match="Did you mean 'last_time'"):
        ns.Simulation(build_pair(target=Misspelt()))


def test_a_differential_law_does_not_learn_the_same_step_twice(engine):
    graph = build_pair(ns.Constant(), ns.Constant(), law=ns.DifferentialHebbian(decay=0))
    snapshot = ns.Simulation(graph, engine=engine).run(0.7).graph
    # Both velocities are exp(-t), and the integral of their product is 1/2.
    assert ns.Simulation(snapshot, engine=engine).run(50).weights() == pytest.approx([0.5])


@pytest.mark.parametrize("law", [ns.OLVQ1(), ns.GRLVQ(schedule="constant")])
def test_a_race_continued_from_its_graph_equals_one_of_twice_the_length(law):
    samples = np.random.default_rng(0).normal(size=(10, 3))

    def run_race(repeat_count):
        trials = ns.Trials(samples, np.arange(10) % 2, np.tile(np.arange(10), repeat_count))
        return ns.Simulation(ns.race_graph(trials, samples[:2] / 2, labels=[0, 1], law=law)).run()

    resumed = ns.Simulation(run_race(1).graph).run()
    assert resumed.weights() == pytest.approx(run_race(2).weights(), rel=1e-12)


def test_an_invalid_state_attribute_is_rejected_and_that_of_a_replaced_law_is_not():
    graph = build_pair(ns.SpikeTimes([1]), ns.SpikeTimes([2]), law=ns.STDP(), law_pre_trace="high")
    with pytest.raises(ns.InputError, match="edge 'x' -> 'y': law_pre_trace must be"):
        ns.Simulation(graph)
    nx.set_edge_attributes(graph, ns.Law(), "law")
    assert ns.Simulation(graph).run().weights() == [0]
