"""With many pending events, `fused` keeps most in its radix queue, which preserves order."""

import networkx as nx
import numpy as np
import pytest
import simpy
from generated import DebouncingNeuron, choose, generate_delay, get_results, intervene_at_random

import netsim as ns
from netsim.engines.fused import engine


def generate_large_network(seed, time_scale=1.0):
    """Return a network with ties, rescheduled timers, and times of very different magnitudes."""
    rng = np.random.default_rng(seed)
    graph = nx.DiGraph()
    for node in range(150):
        neuron = choose(
            rng,
            ns.PoissonSpikes(choose(rng, 1.0, 1e-6) / time_scale),
            ns.SpikeTimes(time_scale * (rng.integers(1, 12, size=4) / 4)),
            ns.LIF(tau=time_scale, tau_synapse=0.3 * time_scale, bias=1.5, potential=rng.uniform()),
            ns.Leaky(rate=1 / time_scale, noise=0.3, activation=rng.normal()),
            ns.Telegraph(1 / time_scale),
            *[DebouncingNeuron()] * (time_scale == 1),
        )
        graph.add_node(node, neuron=neuron)
    shared_link = ns.Link(time_scale / 2, loss=choose(rng, 0.0, 0.1))
    for source, target in rng.integers(150, size=(1500, 2)).tolist():
        link = (
            choose(rng, shared_link, ns.Link(generate_delay(rng, allow_zero=False)))
            if seed % 2
            else shared_link
        )
        graph.add_edge(source, target, weight=rng.normal(0, 0.2), link=link)
    return graph


@pytest.mark.parametrize(
    ("seed", "time_scale"), [*((seed, 1.0) for seed in range(6)), (6, 1e-9), (7, 1e9)]
)
def test_engines_agree_on_a_large_network(seed, time_scale, monkeypatch, tmp_path):
    monkeypatch.setattr(engine, "LARGE_SYNAPSE_COUNT", 1000)
    graph = generate_large_network(seed, time_scale)
    results = []
    for engine_name in ("agents", "fused"):
        simulation = ns.Simulation(graph, seed, engine_name).run(1.25 * time_scale)
        simulation.save(tmp_path / "run.npz")
        spikes = simulation.restore(tmp_path / "run.npz").record_spikes()
        if time_scale == 1:
            simulation.env.process(
                intervene_at_random(simulation, graph, np.random.default_rng(seed), [])
            )
        simulation.run(4 * time_scale)
        results.append((get_results(simulation, graph), simulation.counts, list(spikes)))
    assert results[0] == results[1]
    assert simulation.counts.sent > 2000


def test_engines_agree_when_the_clock_passes_zero():
    graph = generate_large_network(1)
    agents, fused = (
        ns.Simulation(graph, 1, engine_name, simpy.Environment(-1.5)).run(1.5)
        for engine_name in ("agents", "fused")
    )
    assert (get_results(agents, graph), agents.counts) == (get_results(fused, graph), fused.counts)


@pytest.mark.parametrize("spread", [1e-14, 1.0, 300.0])
def test_burst_among_sparse_events_keeps_its_order(spread):
    """The burst is within one batch. At the smallest `spread`, times differ by a few ulps."""
    rng = np.random.default_rng(0)
    graph = nx.DiGraph()
    graph.add_node("sum", neuron=ns.LIF(tau=50.0, threshold=3.0))
    for node in range(200):
        graph.add_node(node, neuron=ns.SpikeTimes(np.sort(rng.uniform(0, 1000, 2))))
        graph.add_edge(node, "sum", weight=0.3)
    graph.add_node("burst", neuron=ns.SpikeTimes([1.0, 200.0, 200.5]))
    graph = nx.MultiDiGraph(graph)
    for weight in rng.normal(0, 1, 1500):
        graph.add_edge("burst", "sum", weight=weight, link=ns.Link(1 + ns.Uniform(0, spread)))
    logs = []
    for engine_name in ("agents", "fused"):
        simulation = ns.Simulation(graph, 0, engine_name)
        events = simulation.log_events()
        simulation.run(1000)
        logs.append(list(events))
    assert logs[0] == logs[1]
    assert len(logs[0]) > 9000


def test_set_link_takes_effect_in_a_large_network(monkeypatch):
    monkeypatch.setattr(engine, "LARGE_SYNAPSE_COUNT", 0)
    graph = nx.DiGraph([(0, 1), (0, 2)])
    nx.set_node_attributes(graph, ns.ThresholdNeuron(rate=10.0, initial=1.0), "neuron")
    simulation = ns.Simulation(graph, engine="fused").run(5)
    sent_before = simulation.counts.sent
    simulation.set_link([(0, 2)], loss=1.0)
    assert simulation.run(10).counts.lost == (simulation.counts.sent - sent_before) / 2 > 0
