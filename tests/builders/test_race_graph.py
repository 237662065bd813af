"""`race_graph` creates its edges lazily, and behaves like a graph that was built eagerly."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest

import netsim as ns
from netsim.simulation.layered import Projection

SAMPLES = np.random.default_rng(0).normal(size=(30, 12))
WEIGHTS = SAMPLES[:3]
TRIALS = ns.Trials(SAMPLES, np.arange(30) % 2)
LAW = ns.LVQ1()
COMPETITOR = ns.Competitor(jitter=2.0)
INPUT_LINK = ns.Link(ns.Exponential(0.1), 0.1, 0.2)
INHIBITION_LINK = ns.Link(0.5, 0.1)
EDGE = ("input", 1), ("competitor", 2)


def build_lazy_graph(weights=WEIGHTS, **overrides):
    defaults = {
        "law": LAW,
        "competitor": COMPETITOR,
        "input_link": INPUT_LINK,
        "inhibition_link": INHIBITION_LINK,
    }
    return ns.race_graph(TRIALS, weights, labels=[0, 1, 1], **defaults | overrides)


def build_eager_graph():
    graph = nx.DiGraph()
    competitors = [("competitor", j) for j in range(3)]
    graph.add_nodes_from(build_lazy_graph().nodes(data=True))
    for (i, j), weight in np.ndenumerate(WEIGHTS.T):
        graph.add_edge(("input", i), competitors[j], weight=weight, law=LAW, link=INPUT_LINK)
    for competitor in competitors:
        graph.add_edge(competitor, "interneuron")
        graph.add_edge("interneuron", competitor, link=INHIBITION_LINK)
        graph.add_edge("teacher", competitor, link=ns.Link(INPUT_LINK.delay, INPUT_LINK.loss))
    return graph


def list_edges(graph):
    return list(graph.edges(data=True))


ACCESSORS = {
    "edges": list_edges,
    "in_edges": lambda graph: list(graph.in_edges(data=True)),
    "pred": lambda graph: graph.pred[EDGE[1]][EDGE[0]],
    "getitem": lambda graph: graph[EDGE[0]][EDGE[1]],
    "degree": lambda graph: dict(graph.degree),
    "has_edge": lambda graph: graph.has_edge(*EDGE),
    "paths": lambda graph: nx.shortest_path_length(graph, "teacher"),
    "copy": lambda graph: list_edges(graph.copy()),
    "shallow copy": lambda graph: list_edges(copy.copy(graph)),
    "deep copy": lambda graph: list_edges(copy.deepcopy(graph)),
    "pickle": lambda graph: list_edges(pickle.loads(pickle.dumps(graph))),
    "frozen": lambda graph: list_edges(nx.freeze(graph)),
    "subgraph": lambda graph: list_edges(graph.subgraph(EDGE)),
    "reverse": lambda graph: list_edges(graph.reverse(copy=False)),
    "multigraph": lambda graph: list_edges(nx.MultiDiGraph(graph)),
    "relabel": lambda graph: list_edges(nx.relabel_nodes(graph, str)),
}


@pytest.mark.parametrize("access", ACCESSORS.values(), ids=ACCESSORS)
def test_first_access_matches_the_eager_graph(access):
    assert access(build_lazy_graph()) == access(build_eager_graph())


MUTATIONS = {
    "none": lambda graph: None,
    "weight": lambda graph: graph.edges[EDGE].update(weight=9.0),
    "one link": lambda graph: graph["interneuron"][EDGE[1]].update(link=ns.Link(9.0)),
    "neuron": lambda graph: graph.nodes[EDGE[1]].update(neuron=ns.Competitor(base=1.0)),
    "new edge": lambda graph: graph.add_edge(("competitor", 0), ("competitor", 1)),
    "removed edge": lambda graph: graph.remove_edge(*EDGE),
    "removed node": lambda graph: graph.remove_node(EDGE[1]),
    "through a shallow copy": lambda graph: copy.copy(graph).remove_edge(*EDGE),
}


@pytest.mark.parametrize("engine", ["agents", "fused"])
@pytest.mark.parametrize("mutate", MUTATIONS.values(), ids=MUTATIONS)
def test_lazy_and_eager_graphs_give_identical_runs(mutate, engine):
    results = []
    for graph in (build_lazy_graph(), build_eager_graph()):
        mutate(graph)
        sim = ns.Simulation(graph, 3, engine).run()
        results.append((sim.weights().tolist(), sim.counts, list_edges(sim.graph)))
    assert results[0] == results[1]


def test_a_lazy_graphs_checkpoint_restores_into_the_eager_graph(tmp_path):
    ns.Simulation(build_lazy_graph(), 3).run(trials=10).save(tmp_path / "run.npz")
    resumed = ns.Simulation(build_eager_graph(), 3).restore(tmp_path / "run.npz").run()
    assert (
        resumed.weights().tolist() == ns.Simulation(build_lazy_graph(), 3).run().weights().tolist()
    )


def test_initial_weights_are_copied():
    weights = np.asfortranarray(WEIGHTS)
    graph = build_lazy_graph(weights)
    weights[:] = 0
    assert list_edges(graph) == list_edges(build_eager_graph())


def test_interrupted_first_access_loses_no_edge(monkeypatch):
    def interrupt_iteration(projection):
        yield EDGE
        raise KeyboardInterrupt

    graph = build_lazy_graph()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Projection, "iterate_edges", interrupt_iteration)
        graph.number_of_edges()
    assert {edge: graph.edges[edge] for edge in graph.edges} == dict(build_eager_graph().edges)


def test_invalid_attribute_error_names_the_edge():
    with pytest.raises(ns.InputError, match=r"'interneuron' -> \('competitor', 0\): link must be"):
        ns.Simulation(build_lazy_graph(inhibition_link=0.5))
