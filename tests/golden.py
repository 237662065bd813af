"""Digests of the results that release 0.1.0 also had. As a script, it prints them as JSON."""

import hashlib
import json

import numpy as np
from generated import generate_graph, get_results, intervene_at_random

import netsim as ns

SEED_COUNT = 120
END_TIME = 24.0


def compute_digest(seed, engine):
    graph = generate_graph(seed)
    unrecorded, recorded, intervened = (ns.Simulation(graph, seed, engine) for _ in range(3))
    spikes, signals = recorded.record_spikes(), recorded.record_signals()
    trace = recorded.record(list(graph.edges)[::4], every=0.7)
    readings = []
    intervened.env.process(
        intervene_at_random(intervened, graph, np.random.default_rng(seed), readings)
    )
    results = [
        (get_results(simulation.run(END_TIME), graph), simulation.counts)
        for simulation in (unrecorded, recorded, intervened)
    ]
    for metrics, _ in results:
        metrics.pop("diverging", None)  # unlike 0.1.0, it omits prototypes that never moved
        for name in ("signals_per_trial", "writes_per_trial", "latencies", "slowness"):
            metrics.pop(name, None)  # absent from 0.1.0
    nodes = list(graph)  # a set's repr depends on the hash seed
    events = [(event.time, nodes.index(event.where), *event[3:6]) for event in (*spikes, *signals)]
    results += [events, trace.values.tolist(), readings]
    return hashlib.sha256(repr(results).encode()).hexdigest()[:12]


if __name__ == "__main__":
    print(json.dumps([compute_digest(seed, "fused") for seed in range(SEED_COUNT)]))
