"""The objects that the pickles in data/recordings-*.pickle hold. They must stay as they are.

As a script it writes the pickle that is named on the command line, with the installed release.
Beside each object the pickle has what that release read from it, as built-in types.
"""

import pickle
import sys

import networkx as nx
import numpy as np

import netsim as ns

SEED = 3
END_TIME = 4.0
SAMPLES = np.column_stack([np.sin(np.arange(12.0)), np.cos(np.arange(12.0))]).round(2)


def build_graphs():
    hebbian = ns.hebbian_graph(
        [ns.Telegraph(2.0), ns.Replay([0.5, 2.0], [1.0, -1.0])],
        [ns.Leaky(rate=2.0), ns.ThresholdNeuron(initial=1.0)],
        law=ns.SignalHebbian(decay=0.5),
        link=ns.Link(ns.Exponential(0.2), loss=0.1),
    )
    hebbian.add_node("relay", neuron=ns.Relay())
    hebbian.add_edge(("x", 0), "relay", link=ns.Link(0.25))
    race = ns.race_graph(
        ns.Trials(SAMPLES, np.arange(12) % 2),
        SAMPLES[:2] / 2,
        labels=[0, 1],
        law=ns.LVQ1(),
        competitor=ns.Competitor(jitter=0.1),
        inhibition_link=ns.Link(0.05),
    )
    return {"hebbian": hebbian, "race": race}


def build_spiking_graph():
    graph = nx.DiGraph()
    graph.add_node("input", neuron=ns.SpikeTimes([0.5, 1.5, 3.0]))
    graph.add_node("output", neuron=ns.LIF())
    graph.add_node("silent", neuron=ns.LIF())
    link = ns.Link(0.25 + ns.Empirical([0.0, 0.5]), ns.Bursts(0.01), bus=ns.Bus(0.125))
    graph.add_edge("input", "output", weight=1.5, law=ns.STDP(), link=link, device=ns.Device(0, 2))
    return graph


def read_trace(trace):
    return trace.times.tolist(), trace.values.tolist(), trace.edges, trace.nodes


def read_events(events):
    trains = {node: times.tolist() for node, times in events.trains().items()}
    return [tuple(event) for event in events], events.where, events.times.tolist(), trains


def read_fields(result):
    return {name: np.asarray(value, object).tolist() for name, value in vars(result).items()}


def record_objects(has_recorders):
    """Return the graphs, the race result and, for a release that pickles them, the recorders."""
    graphs = build_graphs()
    hebbian = ns.Simulation(graphs["hebbian"], SEED)
    race = ns.Simulation(build_graphs()["race"], SEED)
    log = race.log_events()
    traces = {}
    events = {}
    if has_recorders:
        graphs["spiking"] = build_spiking_graph()
        spiking = ns.Simulation(graphs["spiking"], SEED)
        traces["weights"] = hebbian.record(every=0.5)
        traces["activations"] = hebbian.record_activations(every=0.5)
        events = {
            "signals": hebbian.record_signals(),
            "spikes": spiking.record_spikes(),
            "log": log,
        }
        spiking.run(END_TIME)
    hebbian.run(END_TIME)
    result = race.run().race()
    return {
        "graphs": graphs,
        "snapshot": (hebbian.graph, hebbian.weights().tolist()),
        "race_result": (result, read_fields(result)),
        "drained": (list(log)[:5], [tuple(event) for event in list(log)[:5]]),
        "traces": {name: (trace, read_trace(trace)) for name, trace in traces.items()},
        "events": {name: (each, read_events(each)) for name, each in events.items()},
    }


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as file:
        pickle.dump(record_objects(has_recorders=hasattr(ns, "LIF")), file)
