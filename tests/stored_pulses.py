"""The graphs of the version 1 checkpoints in data/pulses-1. They must stay as they are.

As a script it saves the checkpoints in the working directory, with the weights at the end of each
uninterrupted run.
"""

import json

import networkx as nx
import numpy as np

import netsim as ns

SEED, END_TIME = 3, 20.0
# The time from the start of the first pulse, of width 1, to the checkpoint.
OFFSETS = {"early": 0.2, "late": 0.9, "ending": 1.2}
SENDERS = "poisson", "win"


def build_graph(sender):
    """Return a graph whose weights integrate a pulse over several links, and its sender's node."""
    if sender == "poisson":
        graph, node = nx.DiGraph(), "pulses"
        graph.add_node(node, neuron=ns.PoissonPulses(0.5, 1.0))
        delays = [0.0, 0.4]
    else:
        graph = ns.race_graph(ns.Trials([[1.5]]), [[0.0]], competitor=ns.Competitor(pulse=1.0))
        node = "competitor", 0
        delays = [0.0, 0.4, ns.Uniform(0.01, 0.15)]
    for index, delay in enumerate(delays):
        graph.add_node(index, neuron=ns.Constant())
        graph.add_edge(node, index, law=ns.SignalHebbian(decay=0.0), link=ns.Link(delay))
    return graph, node


if __name__ == "__main__":
    expected = {}
    for sender in SENDERS:
        graph, node = build_graph(sender)
        simulation = ns.Simulation(graph, SEED)
        signals = simulation.record_signals([node])
        expected[sender] = simulation.run(END_TIME).weights().tolist()
        pulse_time = signals.times[signals.values == 1][0]
        for name, offset in OFFSETS.items():
            path = f"{sender}-{name}.npz"
            ns.Simulation(graph, SEED).run(pulse_time + offset).save(path)
            with np.load(path) as archive:
                np.savez_compressed(path, **dict(archive))
    with open("expected.json", "w") as file:
        json.dump(expected, file)
