"""Test `hebbian_graph`, `pattern_field`, `bam_graph` and `equip`."""

import copy
import itertools
import math

import networkx as nx
import numpy as np
import pytest

import netsim as ns

RELAY = ns.Relay()


def test_constant_signals_drive_the_weights_to_their_outer_product(engine):
    x = [1.0, -2.0, 3.0]
    y = [0.5, -1.0]
    initial_weights = np.arange(6.0).reshape(3, 2)
    graph = ns.hebbian_graph(map(ns.Constant, x), map(ns.Constant, y), weights=initial_weights)
    weights = ns.Simulation(graph, engine=engine).run(1).weights().reshape(3, 2)
    assert weights == pytest.approx(initial_weights / math.e + np.outer(x, y) * (1 - 1 / math.e))


def test_paired_fields_keep_numeric_order_with_over_ten_neurons():
    field = [ns.Constant(k) for k in range(12)]
    weights = ns.Simulation(ns.hebbian_graph(field, field, paired=True)).run(50).weights()
    assert weights == pytest.approx(np.arange(12) ** 2)


def test_pattern_fields_store_the_sum_of_outer_products_and_then_output_zero(engine):
    X, Y = np.random.default_rng(0).normal(size=(2, 4, 3))
    graph = ns.hebbian_graph(
        ns.pattern_field(X, hold=2),
        ns.pattern_field(Y, hold=2, start=0.5),
        law=ns.SignalHebbian(decay=0),
        link=ns.Link(delay=0.5),
    )
    weights = ns.Simulation(graph, engine=engine).run(100).weights()
    assert weights.reshape(3, 3) == pytest.approx(2 * X.T @ Y)


def test_each_change_in_an_associative_memory_lowers_its_energy(engine):
    rng = np.random.default_rng(0)
    M = rng.normal(size=(12, 7))
    x = rng.choice([-1, 1], 12)
    y = rng.choice([-1, 1], 7)
    sim = ns.Simulation(ns.bam_graph(M, x=x, y=y), engine=engine)
    states = [sim.run(time).signals() for time in np.arange(0.05, 30, 0.05)]
    energies = [-state[:12] @ M @ state[12:] for state in states]
    assert all(later <= earlier for earlier, later in itertools.pairwise(energies))
    assert energies[-1] < energies[0]
    x, y = np.split(states[-1], [12])
    assert np.array_equal(np.sign(x @ M), y) and np.array_equal(np.sign(M @ y), x)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ns.hebbian_graph(RELAY, [RELAY]), "x must be a list of neurons"),
        (lambda: ns.hebbian_graph([RELAY], [1.0]), "y must be a list of neurons"),
        (lambda: ns.hebbian_graph([], [RELAY]), "field x has no neurons"),
        (lambda: ns.hebbian_graph([RELAY], [RELAY] * 2, paired=True), "not 1 and 2"),
        (lambda: ns.hebbian_graph([RELAY], [RELAY] * 2, weights=[[1], [2]]), r"shape \(1, 2\)"),
        (lambda: ns.hebbian_graph([RELAY] * 5000, [RELAY] * 5000), "25,000,000 weights"),
        (lambda: ns.bam_graph(np.ones((3, 2)), x=[1, 1]), r"x must .* shape \(3,\)"),
        (lambda: ns.bam_graph([[math.nan]]), "weights must be finite"),
        (lambda: ns.pattern_field([[1.0]], hold=0), "hold must be"),
    ],
)
def test_invalid_fields_raise_input_error(build, message):
    with pytest.raises(ns.InputError, match=message):
        build()


@pytest.mark.parametrize(
    ("graph_type", "expected_edges"),
    [
        (nx.DiGraph, [(0, 1), (1, 1)]),
        (nx.Graph, [(0, 1), (1, 0), (1, 1)]),
        (nx.MultiDiGraph, [(0, 1), (0, 1), (1, 1)]),
        (nx.MultiGraph, [(0, 1), (0, 1), (1, 0), (1, 0), (1, 1)]),
    ],
)
def test_equip_converts_each_graph_type_without_modifying_its_input(graph_type, expected_edges):
    input_graph = graph_type([(0, 1), (0, 1), (1, 1)], name="custom")
    input_graph.add_node(2, colour="red")
    original = copy.deepcopy(input_graph)
    graph = ns.equip(
        input_graph,
        neuron=lambda node, data: ns.Constant(node + 2),
        law=ns.SignalHebbian(),
        weight=lambda source, target, data: source,
    )
    assert nx.utils.graphs_equal(input_graph, original)
    assert sorted(graph.edges()) == expected_edges
    assert graph.name == "custom" and graph.nodes[2]["colour"] == "red"
    expected = [u / math.e + (u + 2) * (v + 2) * (1 - 1 / math.e) for u, v in graph.edges()]
    assert ns.Simulation(graph).run(1).weights() == pytest.approx(expected)


def test_equip_keeps_existing_attributes_for_none():
    input_graph = nx.DiGraph()
    law = ns.SignalHebbian()
    input_graph.add_edge("a", "b", weight=3.0, law=law)
    input_graph.add_node("a", neuron=ns.Constant())
    graph = ns.equip(input_graph, neuron=lambda node, data: None if node == "a" else RELAY)
    assert dict(graph.nodes("neuron")) == {"a": ns.Constant(), "b": RELAY}
    assert graph.edges["a", "b"]["weight"] == 3 and graph.edges["a", "b"]["law"] is law


def build_pair(source_attributes=(), target_attributes=(), **edge_attributes):
    graph = nx.DiGraph()
    graph.add_nodes_from([("a", dict(source_attributes)), ("b", dict(target_attributes))])
    graph.add_edge("a", "b", **edge_attributes)
    return graph


@pytest.mark.parametrize(
    ("input_graph", "options", "expected_link"),
    [
        (
            build_pair(length=2),
            {"delay": "length", "link": ns.Link(9, loss=0.1)},
            ns.Link(2, loss=0.1),
        ),
        (build_pair(delay=2), {}, ns.Link(2)),
        (build_pair(delay=2), {"link": ns.Link(noise=0.1)}, ns.Link(2, noise=0.1)),
        (build_pair(delay=2), {"link": ns.Link(3)}, ns.Link(3)),
        (build_pair(d=4), {"delay": "d", "link": ns.Link(ns.Gamma(2, 1))}, ns.Link(ns.Gamma(4, 2))),
        (build_pair(d=0), {"delay": "d", "link": ns.Link(ns.Gamma(2, 1))}, ns.Link(0)),
        (build_pair({"pos": (0, 0)}, {"pos": np.array([3, 4])}), {"speed": 2}, ns.Link(2.5)),
        (build_pair({"x": 0, "y": 0, "z": 0}, {"x": 1, "y": 2, "z": 2}), {"speed": 1}, ns.Link(3)),
    ],
)
def test_equip_takes_delays_from_an_attribute_or_from_distance(input_graph, options, expected_link):
    assert ns.equip(input_graph, neuron=RELAY, **options).edges["a", "b"]["link"] == expected_link


def test_positions_round_trip_through_graphml(tmp_path):
    ns.write_graphml(
        build_pair({"pos": (0.0, 0.0)}, {"pos": (3.0, 4.0)}), tmp_path / "pair.graphml"
    )
    graph = ns.equip(ns.read_graph(tmp_path / "pair.graphml"), neuron=RELAY, speed=1)
    assert graph.edges["a", "b"]["link"].delay == 5


@pytest.mark.parametrize(
    ("input_graph", "options", "message"),
    [
        ("worm.gml", {}, "read_graph reads files"),
        (build_pair(), {"neuron": None}, "node 'a' has no neuron"),
        (build_pair(), {"neuron": ns.Relay}, r"neuron=Relay\(\)"),
        (build_pair(), {"law": "hebbian"}, "law must be a Law"),
        (build_pair(), {"delay": 0.5}, r"link=Link\(delay=0.5\)"),
        (build_pair(length=1), {"delay": "lenght"}, "edge 'a' -> 'b'.*Did you mean 'length'"),
        (build_pair(length=-1), {"delay": "length"}, "edge 'a' -> 'b'.*0 or more, not -1"),
        (build_pair(length=1), {"delay": "length", "speed": 1}, "not both"),
        (build_pair(), {"speed": 1}, "node 'a' has no pos"),
        (build_pair({"pos": (0, 0)}, {"pos": (0, 0, 0)}), {"speed": 1}, "the same length"),
        (build_pair(), {"speed": 0}, "speed must be"),
        (build_pair(), {"weight": math.nan}, "weight must be"),
    ],
)
def test_equip_raises_input_error_for_invalid_arguments(input_graph, options, message):
    with pytest.raises(ns.InputError, match=message):
        ns.equip(input_graph, **{"neuron": RELAY} | options)
