"""Digests of all results on the generated graphs. As a script, it prints them as JSON.

Record them again only with a change that the changelog lists under changed results.
"""

import hashlib
import json

import numpy as np
from generated import (
    FIRST_LEARNER_SEED,
    generate_any_graph,
    get_results,
    intervene_at_random,
    set_weights_at_random,
)

import netsim as ns

SEEDS = [*range(75), *range(FIRST_LEARNER_SEED, FIRST_LEARNER_SEED + 15)]
END_TIME = 12.0


def compute_digest(seed, engine):
    """Return one digest of an unrecorded run, a recorded run and a run with interventions."""
    graph = generate_any_graph(seed)
    unrecorded, recorded, intervened = (ns.Simulation(graph, seed, engine) for _ in range(3))
    spikes, signals = recorded.record_spikes(), recorded.record_signals()
    traces = recorded.record(list(graph.edges)[::4], every=0.7), recorded.record_activations()
    readings = []
    for process in (intervene_at_random, set_weights_at_random):
        intervened.env.process(process(intervened, graph, np.random.default_rng(seed), readings))
    results = [
        (sorted(get_results(simulation.run(END_TIME), graph).items()), tuple(simulation.counts))
        for simulation in (unrecorded, recorded, intervened)
    ]
    nodes = list(graph)  # the repr of a set depends on the hash seed
    events = [(event.time, nodes.index(event.where), *event[3:6]) for event in (*spikes, *signals)]
    results += [events, [trace.values.tolist() for trace in traces], readings]
    return hashlib.sha256(repr(results).encode()).hexdigest()[:12]


if __name__ == "__main__":
    print(json.dumps({seed: compute_digest(seed, "fused") for seed in SEEDS}, indent=0))
