"""A graph is run as it was given, or rejected with the name of the invalid node or edge."""

import collections
import math

import networkx as nx
import numpy as np
import pytest
from generated import build_pair

import netsim as ns


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        ({"dealy": 1}, r"unknown attribute 'dealy'\. Did you mean link=Link\(delay=\.\.\.\)\?"),
        ({"loss": 0.1}, r"link=Link\(loss"),
        ({"wieght": 1}, "weight="),
        ({"rule": ns.SignalHebbian()}, "law="),
        ({"law": ns.SignalHebbian}, "law must be like"),
        ({"link": 0.1}, "link must be like"),
        ({"weight": math.nan}, "weight must be a finite number"),
        ({"weight": "heavy"}, "weight must be a finite number"),
        ({"law": ns.LVQ1()}, "needs a Competitor"),
    ],
)
def test_the_error_names_an_invalid_edge(edge, message):
    with pytest.raises(ns.InputError, match=f"edge 'x' -> 'y'.*{message}"):
        ns.Simulation(build_pair(**edge))


def test_the_error_names_a_node_without_a_neuron():
    graph = build_pair()
    graph.add_edge("x", "z")
    with pytest.raises(ns.InputError, match="node 'z' needs a neuron"):
        ns.Simulation(graph)


def test_user_attributes_pass_through_and_the_graph_is_not_modified(engine):
    graph = build_pair(colour="red", length=2, delay=0.5, link=ns.Link(0.5), law=ns.SignalHebbian())
    graph.nodes["x"]["pos"] = (0, 1)
    original_attributes = dict(graph.edges["x", "y"])
    simulation = ns.Simulation(graph, engine=engine).run(3)
    assert graph.edges["x", "y"] == original_attributes
    assert simulation.graph.nodes["x"]["pos"] == (0, 1)
    assert (
        simulation.graph.edges["x", "y"].items()
        >= (original_attributes | {"weight": simulation.weights()[0]}).items()
    )


@pytest.mark.parametrize("graph", [nx.DiGraph(), nx.MultiDiGraph()])
def test_graphs_without_nodes_or_edges_run(graph, engine):
    assert ns.Simulation(graph, engine=engine).run(1).weights().shape == (0,)
    graph = graph.copy()
    graph.add_node(0, neuron=ns.Telegraph())
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record()
    assert simulation.run(2).counts.sent == 0
    assert trace.values.shape == (3, 0)


def test_run_rejects_a_past_invalid_or_missing_end_time(engine):
    simulation = ns.Simulation(build_pair(), engine=engine).run(2)
    for until, message in [(1, "until"), (math.nan, "until"), (None, "'x' never stops")]:
        with pytest.raises(ns.InputError, match=message):
            simulation.run(until)


class UserDictGraph(nx.DiGraph):
    node_attr_dict_factory = edge_attr_dict_factory = collections.UserDict
    adjlist_inner_dict_factory = collections.UserDict


@pytest.mark.parametrize(
    "view",
    [
        lambda graph: graph.subgraph("xy"),
        lambda graph: nx.MultiDiGraph(graph).edge_subgraph([("x", "y", 0)]),
        lambda graph: graph.reverse().reverse(copy=False),
        UserDictGraph,
        nx.freeze,
    ],
)
def test_a_view_of_a_graph_runs_as_the_graph(view):
    graph = build_pair(law=ns.SignalHebbian(), link=ns.Link(0.1))
    expected = ns.Simulation(graph).run(5).weights()[0]
    snapshot = ns.Simulation(view(graph)).run(5).graph
    assert [weight for *_, weight in snapshot.edges(data="weight")] == [expected]


def test_changing_arrays_or_the_graph_afterwards_changes_nothing(engine):
    samples = np.array([[0.0], [4.0]])
    order = np.array([0, 1])
    graph = ns.race_graph(ns.Trials(samples, order=order), [[1.0], [2.0]])
    order[:] = 10**9
    simulation = ns.Simulation(graph, engine=engine)
    samples[:] = 9
    nx.set_edge_attributes(graph, ns.UCL(), "law")
    assert simulation.run().race().first.tolist() == [0, 1]
    assert not any(law for *_, law in simulation.graph.edges(data="law"))


def test_edges_are_found_in_the_given_order():
    rng = np.random.default_rng(0)
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(rng.permutation(12).tolist(), neuron=ns.Relay())
    for weight, (source, target) in enumerate(rng.integers(0, 12, (100, 2)).tolist()):
        graph.add_edge(source, target, weight=weight, link=ns.Link(1.0))
    edges = [list(graph.edges)[index] for index in rng.permutation(100)]
    expected = [graph.edges[edge]["weight"] for edge in edges]
    shortest_names = (edge[:2] if graph.number_of_edges(*edge[:2]) == 1 else edge for edge in edges)
    simulation = ns.Simulation(graph)
    assert simulation.weights(edges).tolist() == expected
    assert simulation.weights(shortest_names).tolist() == expected
    assert simulation.weights([]).tolist() == []


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        (("a", "b"), "2 edges join"),
        (("b", "b"), "there is no edge"),
        (("a", "a"), "there is no edge"),
        (("b", "a", 1), "there is no edge"),
        (("a", "c"), "there is no node 'c'"),
        ("ab", "must be a list of"),
    ],
)
def test_unknown_or_ambiguous_edge_is_rejected(edge, message):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from("ab", neuron=ns.Relay())
    graph.add_edges_from(["ab", "ab", "ba"], link=ns.Link(1.0))
    with pytest.raises(ns.InputError, match=message):
        ns.Simulation(graph).weights([("b", "a"), edge])
