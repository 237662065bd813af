"""The graphs of the version 2 checkpoints in data/. They must stay as they are.

As a script it saves the checkpoints in the working directory, with the results at the time of
saving and at the end.
"""

import json
import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
import stored

import netsim as ns

SEED = 7
SAVE_TIME = 6.1
END_TIME = 14.0
BUS = ns.Bus(0.02, capacity=4)
LINKS = [
    *stored.LINKS[1:],
    ns.Link(0.1 + ns.Exponential(0.2), loss=ns.Bursts(0.2, 3)),
    ns.Link(ns.Empirical([0.0513, 0.2571, 0.6143])),
    ns.Link(0.3, bus=BUS),
]
EXACT_DEVICES = [None, ns.Device(-0.3, 0.6), ns.Device(-1, 1, gain_spread=0.3, stuck=0.3)]
QUANTIZED_DEVICES = [ns.Device(-1, 1, bits=5), ns.Device(-1, 1, 8, "nearest")]
UNRELIABLE_DEVICES = [ns.Device(-1, 1, write_noise=0.02), ns.Device(-1, math.inf, drift=0.1)]
SPIKING_NEURONS = [
    ns.LIF(tau=1.0, bias=1.2, refractory=0.25),
    ns.LIF(tau=1.0, tau_synapse=0.3, bias=1.1),
    ns.PoissonSpikes(3.0),
    ns.SpikeTimes([0, 0.25, 1, 6, 6.25, 11]),
]
STDP_LAWS = [ns.STDP(tau_plus=1, pairing=pairing) for pairing in ("all", "nearest", "reduced")]


class CountingNeuron(ns.Neuron):
    spiking = True
    state = ("count",)

    def react(self, cell):
        cell.count += cell.spikes
        cell.next_tick = cell.time + 0.137
        return 0.0

    def tick(self, cell):
        return math.tanh(cell.count), math.inf


@dataclass(frozen=True, kw_only=True)
class Manhattan(ns.Distance):
    def term(self, weight, pre):
        return abs(pre - weight)


def build_network(neurons, laws, devices):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((index, {"neuron": neuron}) for index, neuron in enumerate(neurons))
    for index in range(4 * len(neurons)):
        source = index % len(neurons)
        target = (3 * index + index // len(neurons) + 1) % len(neurons)
        law = laws[index % len(laws)]
        if source != target and (law or not isinstance(neurons[target], ns.Source)):
            graph.add_edge(
                source,
                target,
                weight=0.1 * (index % 7) - 0.15,
                law=law,
                link=LINKS[index % len(LINKS)],
                device=devices[index // 2 % len(devices)],
            )
    return graph


def build_race(law, name, trials=None, device=None, **settings):
    trials = trials or ns.Trials(stored.X, stored.Y)
    return ns.race_graph(
        trials,
        stored.X[:6] / 2,
        labels=stored.Y[:6],
        law=law,
        competitor=ns.Competitor(**settings),
        input_link=ns.Link(ns.Exponential(0.02)),
        inhibition_link=ns.Link(0.0625),
        device=device,
        positions=np.transpose(np.divmod(np.arange(6), 3)),
        name=name,
    )


def build_live_race():
    graph = build_race(ns.UCL(), "live", ns.LiveTrials(30, 2, period=0.8125))
    for feature in range(2):
        graph.add_node(feature, neuron=ns.Telegraph())
        graph.add_edge(feature, ("live", "input", feature))
    return graph


def build_wide_network():
    sources = [ns.Telegraph(0.2, low=-0.1, high=0.1)] * 70
    return ns.hebbian_graph(sources, [ns.Relay(0.05)], law=ns.SignalHebbian(), weights=0.3)


def build_graphs():
    value_neurons = [*stored.SOURCES, ns.Relay(0.05), *stored.OTHER_NEURONS[1:]]
    noisy_neuron = ns.LIF(tau=2.0, bias=0.9, noise=0.4, tolerance=0.05)
    return {
        "sources": build_network(
            [*stored.SOURCES, *stored.OTHER_NEURONS[2:]], stored.LINEAR_LAWS, [None]
        ),
        "coupled": build_network(
            value_neurons, [*stored.LINEAR_LAWS, stored.Cubic(noise=0.1)], EXACT_DEVICES
        ),
        "wide": build_wide_network(),
        "spiking": build_network(
            [*SPIKING_NEURONS, CountingNeuron()],
            [None, *STDP_LAWS],
            EXACT_DEVICES + QUANTIZED_DEVICES,
        ),
        "noisy-spiking": build_network([noisy_neuron, *SPIKING_NEURONS], STDP_LAWS, [None]),
        "spiking-devices": build_network(SPIKING_NEURONS, [None, *STDP_LAWS], UNRELIABLE_DEVICES),
        "hebbian-devices": build_network(
            stored.SOURCES, stored.LINEAR_LAWS[1:], QUANTIZED_DEVICES + UNRELIABLE_DEVICES
        ),
        "races": stored.build_graphs()["races"],
        "diffusing": stored.build_graphs()["diffusing"],
        "maps": nx.compose_all(
            [
                build_race(ns.Kohonen(), "map", clock_mismatch=0.1),
                build_race(ns.NeuralGas(), "gas", distance=Manhattan()),
                build_race(ns.GRLVQ(), "grlvq", device=QUANTIZED_DEVICES[0]),
            ]
        ),
        "live": build_live_race(),
        "race-devices": build_race(ns.LVQ1(), "drift", device=UNRELIABLE_DEVICES[1]),
    }


def get_results(simulation, graph):
    """Omit activations and signals: reading them under a noisy weight selects another path."""
    results = {"counts": list(simulation.counts), "weights": simulation.weights().tolist()}
    if any(isinstance(neuron, ns.Competitor) for _, neuron in graph.nodes(data="neuron")):
        results["habits"] = simulation.habits().ravel().tolist()
    return results


if __name__ == "__main__":
    expected = {}
    for name, graph in build_graphs().items():
        simulation = ns.Simulation(graph, SEED).run(2)
        simulation.set_link(list(graph.edges)[:2], loss=0.1)
        saved = get_results(simulation.run(SAVE_TIME), graph)
        simulation.save(f"{name}.npz")
        with np.load(f"{name}.npz") as archive:
            np.savez_compressed(f"{name}.npz", **dict(archive))
        expected[name] = {"saved": saved, "end": get_results(simulation.run(END_TIME), graph)}
    with open("expected.json", "w") as file:
        json.dump(expected, file)
