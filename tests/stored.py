"""The graphs of the version 1 checkpoints in data/. They must stay as they are.

As a script it saves the checkpoints in the working directory, with the results at the time of
saving and at the end.
"""

import json
from dataclasses import dataclass

import networkx as nx
import numpy as np

import netsim as ns

SEED = 7
SAVE_TIME = 6.1
END_TIME = 14.0
X = np.column_stack([np.sin(np.arange(24.0)).round(3), np.cos(3 * np.arange(24.0)).round(3)])
Y = np.arange(24) % 3
LINKS = [
    ns.Link(),
    ns.Link(0.7),
    ns.Link(ns.Uniform(0.1, 0.9), loss=0.2),
    ns.Link(ns.Exponential(0.5), noise=0.1),
    ns.Link(ns.Gamma(0.4, 0.6), drop_overtaken=False),
    ns.Link(ns.LogNormal(0.3, 0.3)),
]


@dataclass(frozen=True, kw_only=True)
class Cubic(ns.NonlinearLaw):
    def drift(self, weight, pre, post):
        return pre * post - weight * weight * weight


class Halving(ns.Law):
    def on_arrival(self, weight, pre, post):
        return (weight + pre) / 2


def build_network(neurons, laws):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((node, {"neuron": neuron}) for node, neuron in enumerate(neurons))
    for index in range(4 * len(neurons)):
        source = index % len(neurons)
        target = (3 * index + index // len(neurons) + 1) % len(neurons)
        if not isinstance(neurons[source], ns.Relay) or source != target:
            law = laws[index % len(laws)]
            link = LINKS[index % len(LINKS)]
            graph.add_edge(source, target, weight=0.1 * (index % 7) - 0.25, law=law, link=link)
    return graph


def build_race(law, name, link_indices=(0, 0), period=None, **settings):
    """Return a race whose input and inhibition links are `LINKS` at `link_indices`."""
    graph = ns.race_graph(
        ns.Trials(X, Y, period=period),
        X[:6] / 2,
        labels=Y[:6],
        law=law,
        competitor=ns.Competitor(**settings),
        input_link=LINKS[link_indices[0]],
        inhibition_link=LINKS[link_indices[1]],
    )
    return nx.relabel_nodes(graph, {node: (name, node) for node in graph})


SOURCES = [ns.Constant(0.5), ns.Telegraph(3.0), ns.Replay([0, 2, 6, 6.5, 9], [1, -1, 2, 0.5, 1])]
OTHER_NEURONS = [
    ns.Relay(),
    ns.Leaky(rate=3.0, noise=0.3, signal=ns.Bipolar(0.5)),
    ns.ThresholdNeuron(rate=2.0, initial=1.0),
    ns.PoissonPulses(2.0, 0.4),
]
LINEAR_LAWS = [None, ns.SignalHebbian(noise=0.2), ns.DifferentialHebbian(noise=0.1), Halving()]


def build_graphs():
    return {
        "sources": build_network([*SOURCES, ns.Telegraph(0.5), OTHER_NEURONS[2]], LINEAR_LAWS),
        "fixed": build_network([*SOURCES, OTHER_NEURONS[0], ns.Leaky(rate=2.0)], [None]),
        "coupled": build_network(SOURCES + OTHER_NEURONS, [*LINEAR_LAWS, Cubic(noise=0.1)]),
        "races": nx.union_all(
            [
                build_race(ns.UCL(), "ucl", jitter=0.1, conscience=1.0, covariance_rate=0.1),
                build_race(ns.DCL(), "dcl", (1, 1), mismatch=0.1, weight_noise=0.02, pulse=0.3),
                build_race(ns.LVQ1(), "lvq1", (2, 2), 0.8, distance="dot", jitter=ns.Gumbel(0.1)),
                build_race(ns.OLVQ1(), "olvq1", (3, 0), ns.Exponential(1.0), base=0.0),
                build_race(ns.LVQ21(), "lvq2.1", (0, 1), distance="euclidean"),
                build_race(ns.LVQ3(), "lvq3", (0, 4)),
                build_race(ns.GLVQ(), "glvq", (5, 1), base=0.1),
            ]
        ),
        "diffusing": build_race(ns.RandomCompetitive(noise=0.05), "random", (0, 1)),
    }


def get_results(simulation, graph):
    races = {
        node[0]: neuron.trials
        for node, neuron in graph.nodes(data="neuron")
        if isinstance(neuron, ns.Teacher)
    }
    return {
        "weights": simulation.weights().tolist(),
        "signals": simulation.signals().tolist(),
        "counts": list(simulation.counts),
        "habits": simulation.habits().ravel().tolist() if races else [],
        "first": [
            int(winner) for trials in races.values() for winner in simulation.race(trials).first
        ],
    }


if __name__ == "__main__":
    expected = {}
    for name, graph in build_graphs().items():
        simulation = ns.Simulation(graph, SEED).run(2)
        simulation.set_link(list(graph.edges)[:2], loss=0.1)
        simulation.freeze(list(graph.edges)[1:3])
        simulation.silence(list(graph)[2])
        saved = get_results(simulation.run(SAVE_TIME), graph)
        simulation.save(f"{name}.npz")
        with np.load(f"{name}.npz") as archive:
            np.savez_compressed(f"{name}.npz", **dict(archive))
        expected[name] = {"then": saved, "end": get_results(simulation.run(END_TIME), graph)}
    with open("seen.json", "w") as file:
        json.dump(expected, file)
