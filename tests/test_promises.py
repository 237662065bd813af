"""The simulator's promises, on generated graphs."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import simpy
from generated import (
    FIRST_LEARNER_SEED,
    choose,
    generate_any_graph,
    generate_delay,
    generate_graph,
    get_results,
    intervene_at_random,
    set_weights_at_random,
    shuffle_graph,
)
from scipy.integrate import solve_ivp

import netsim as ns

END_TIME = 24.0
SEED_MULTIPLIER = int(os.environ.get("NETSIM_MORE_SEEDS", "1"))


def parametrize_seeds(count):
    learner_seeds = range(FIRST_LEARNER_SEED, FIRST_LEARNER_SEED + count * SEED_MULTIPLIER // 3)
    return pytest.mark.parametrize("seed", [*range(count * SEED_MULTIPLIER), *learner_seeds])


def run_fused(graph, seed, until=END_TIME):
    return ns.Simulation(graph, seed, "fused").run(until)


@parametrize_seeds(6)
def test_linear_laws_have_no_step_error(seed, engine):
    rng = np.random.default_rng(seed)
    graph = nx.DiGraph()
    decay = rng.uniform(-0.3, 2)
    graph.add_nodes_from("xy", neuron=ns.Telegraph(1.0, low=-0.5, high=2.0))
    link = ns.Link(generate_delay(rng), loss=0.2, noise=0.1)
    graph.add_edge("x", "y", weight=0.3, law=ns.SignalHebbian(decay=decay), link=link)
    logged = ns.Simulation(graph, seed)
    log = logged.log_events()
    logged.run(8)
    weight = 0.3
    time = 0.0
    held = {"delivered": 0.0, "signal": 0.0}
    changes = [event for event in log if event.kind == "delivered" or event.where == "y"]
    for event in [*changes, ns.Event(8.0, "signal", "y", 0.0, -1, 0)]:
        if event.time > time:
            drive = held["delivered"] * held["signal"]
            slope = lambda time, weight, drive=drive: drive - decay * weight  # noqa: E731
            weight = solve_ivp(slope, (time, event.time), [weight], rtol=1e-12, atol=1e-13).y[0, -1]
        time = event.time
        held[event.kind] = event.value
    assert ns.Simulation(graph, seed, engine).run(8).weights()[0] == pytest.approx(weight, abs=1e-9)


@parametrize_seeds(135)
def test_engines_give_bitwise_identical_results(seed):
    graph = generate_any_graph(seed)
    results = []
    for engine in ("agents", "fused"):
        simulation = ns.Simulation(graph, seed, engine)
        spikes, signals = simulation.record_spikes(), simulation.record_signals()
        simulation.run(END_TIME)
        results.append(
            (get_results(simulation, graph), simulation.counts, list(spikes), list(signals))
        )
    assert results[0] == results[1]


@pytest.mark.parametrize("competitor", [0, 1, 3])
@pytest.mark.parametrize("source", [("input", 1), "teacher", "interneuron"], ids=str)
@pytest.mark.parametrize(
    "change", [{"delay": 0.9}, {"delay": ns.Exponential(0.25)}, {"loss": 0.5}, None], ids=str
)
def test_one_different_link_affects_only_its_competitor(competitor, source, change):
    samples = np.random.default_rng(competitor).normal(size=(40, 2))
    edge = source, ("competitor", competitor)
    trials = ns.Trials(samples, np.arange(40) % 2, period=1.5)
    link = ns.Link(0.25)
    graph = ns.race_graph(
        trials,
        samples[:4],
        labels=[0, 1, 0, 1],
        law=ns.UCL(),
        input_link=link,
        inhibition_link=link,
    )
    if change is None:
        graph.remove_edge(*edge)
    else:
        graph.edges[edge]["link"] = ns.Link(**{"delay": 0.25} | change)
    agents, fused = (ns.Simulation(graph, 1, engine).run() for engine in ("agents", "fused"))
    assert (get_results(fused, graph), fused.counts) == (get_results(agents, graph), agents.counts)
    assert fused.first_spikes().tolist() == agents.race().first.tolist()


@parametrize_seeds(18)
def test_engines_give_identical_logs_and_traces(seed):
    graph = generate_any_graph(seed)
    results = []
    for engine in ("agents", "fused"):
        simulation = ns.Simulation(graph, seed, engine)
        log = simulation.log_events()
        traces = [simulation.record(every=0.3), simulation.record_activations(every=0.7)]
        simulation.run(END_TIME)
        results.append((list(log), [trace.values.tolist() for trace in traces]))
    assert results[0] == results[1]


def test_results_do_not_depend_on_the_thread_count():
    graph = nx.complete_graph(40, nx.DiGraph)
    rng = np.random.default_rng(0)
    nx.set_node_attributes(graph, ns.Telegraph(10.0), "neuron")
    for _, _, attributes in graph.edges(data=True):
        attributes.update(
            law=ns.SignalHebbian(noise=0.2), link=ns.Link(generate_delay(rng), loss=0.1)
        )
    undeferred = ns.Simulation(graph, 1, "fused")
    undeferred.record(every=100)  # recording disables deferred updates
    expected = undeferred.run(100).weights().tolist(), undeferred.counts
    for threads in (1, 2, 5):
        simulation = ns.Simulation(graph, 1, "fused", threads=threads).run(100)
        assert (simulation.weights().tolist(), simulation.counts) == expected


def test_engines_agree_with_many_overtaking_signals():
    graph = nx.DiGraph()
    graph.add_nodes_from("xyz", neuron=ns.Telegraph(100.0))
    graph.add_edge("x", "y", law=ns.SignalHebbian(noise=0.1), link=ns.Link(ns.Exponential(50.0)))
    graph.add_edge("x", "z", law=ns.SignalHebbian(noise=0.1), link=ns.Link(0.5))
    simulations = [ns.Simulation(graph, engine=engine) for engine in ("agents", "fused")]
    for time in (20, 21, 25):
        assert simulations[0].run(time).counts == simulations[1].run(time).counts
    assert simulations[0].counts.in_flight > 1000
    assert get_results(simulations[0], graph) == get_results(simulations[1], graph)


@parametrize_seeds(45)
def test_draws_do_not_depend_on_insertion_order_or_other_agents(seed):
    graph = generate_any_graph(seed)
    expected = get_results(run_fused(graph, seed), graph)
    modified = shuffle_graph(graph, seed)
    modified.add_nodes_from([-1, ("competitor", 0.5), "zz"], neuron=ns.Telegraph(3.0))
    modified.add_edge(-1, "zz", law=ns.SignalHebbian(noise=1.0), link=ns.Link(0.4))
    assert get_results(run_fused(modified, seed), graph) == expected
    for _, _, attributes in modified.edges(data=True):
        link = attributes.get("link") or ns.Link()
        attributes["link"] = dataclasses.replace(link, loss=link.loss or 1e-12)
    assert get_results(run_fused(modified, seed), graph) == expected


def test_results_do_not_depend_on_the_hash_seed():
    script = (
        "import netsim, generated;"
        "print(netsim.Simulation(generated.generate_graph(3), 3).run(9).weights().tolist())"
    )
    python_path = os.pathsep.join(map(str, (Path(__file__).parent, Path(ns.__file__).parents[1])))
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": python_path},
        )
        for hash_seed in "12"
    }
    assert len(outputs) == 1


@parametrize_seeds(45)
def test_recording_changes_nothing(seed):
    graph = generate_any_graph(seed)
    simulation = ns.Simulation(graph, seed, "fused")
    simulation.record(list(graph.edges)[::3], every=0.7)
    simulation.run(3.3)
    trace = simulation.record(every=0.1)
    simulation.record_activations(every=0.3)
    simulation.run(9)
    log = simulation.log_events()
    simulation.run(14)
    log.stop()
    assert get_results(simulation.run(END_TIME), graph) == get_results(
        run_fused(graph, seed), graph
    )
    assert trace.values.shape == (208, graph.number_of_edges())
    assert all(9 <= event.time < 14 for event in log)


@parametrize_seeds(24)
def test_trace_matches_the_values_read_at_pauses(seed):
    graph = generate_any_graph(seed, noisy=False)
    for node, neuron in graph.nodes(data="neuron"):
        if isinstance(neuron, ns.Leaky):
            graph.nodes[node]["neuron"] = dataclasses.replace(neuron, noise=0.0)
    recorded, paused = ns.Simulation(graph, seed, "fused"), ns.Simulation(graph, seed, "fused")
    weights, activations = recorded.record(every=0.75), recorded.record_activations(every=0.75)
    assert len(recorded.run(5).activations()) == activations.values.shape[1]  # a read in mid-run
    recorded.run(END_TIME)
    expected = [(paused.run(time).weights(), paused.activations()) for time in weights.times]
    expected_weights, expected_activations = map(np.array, zip(*expected, strict=True))
    # A pause truncates a sub-step, and shortens the input window of a neuron with many inputs.
    is_exact = [
        not (
            isinstance(attributes.get("law"), ns.NonlinearLaw)
            or attributes.get("device")
            or "relay" in graph
        )
        for *_, attributes in graph.edges(data=True)
    ]
    np.testing.assert_array_equal(weights.values[:, is_exact], expected_weights[:, is_exact])
    np.testing.assert_allclose(weights.values, expected_weights, atol=0.01)
    np.testing.assert_allclose(activations.values, expected_activations, atol=0.001)


@parametrize_seeds(24)
def test_traces_with_different_intervals_sample_the_same_path(seed):
    graph = generate_any_graph(seed)
    results = []
    for intervals in ([1.0], [0.2, 1.0], [0.5]):
        simulation = ns.Simulation(graph, seed, "fused")
        traces = [
            (simulation.record(every=interval), simulation.record_activations(every=interval))
            for interval in intervals
        ]
        simulation.run(END_TIME)
        for every, trace_pair in zip(intervals, traces, strict=True):
            results.append(np.hstack([trace.values[:: round(1 / every)] for trace in trace_pair]))
    for values in results[1:]:
        np.testing.assert_array_equal(values, results[0])


@parametrize_seeds(45)
def test_edge_of_weight_0_changes_nothing(seed):
    graph = generate_any_graph(seed)
    rng = np.random.default_rng(seed)
    modified = graph.copy()
    modified.add_node("extra", neuron=ns.Telegraph(3.0))
    for node, neuron in graph.nodes(data="neuron"):
        if not isinstance(neuron, ns.Competitor | ns.Interneuron):
            modified.add_edge("extra", node, weight=0.0, link=ns.Link(generate_delay(rng)))
        if not (isinstance(neuron, ns.Interneuron) or neuron.spiking):
            modified.add_edge(node, "extra", weight=0.0, link=ns.Link(9.0))
    actual, expected = (
        get_results(run_fused(variant, seed), graph) for variant in (modified, graph)
    )
    traffic = dict.fromkeys(["signals_per_trial", "uppersignals_per_trial"])  # counts the new edges
    assert actual | traffic == expected | traffic


@parametrize_seeds(66)
def test_pausing_saving_and_changing_engine_change_nothing(seed, tmp_path):
    graph = generate_any_graph(seed)
    rng = np.random.default_rng(seed)
    uninterrupted = run_fused(graph, seed)
    simulation = ns.Simulation(graph, seed, "fused")
    for time in sorted([0.0, 1.0, 1.25, *rng.uniform(0, END_TIME, 3)]):
        simulation.run(time).run(time)
        assert simulation.now == time
        if rng.random() < 0.7:
            simulation.save(tmp_path / "run.npz")
            engine = choose(rng, "agents", "fused", "fused")
            simulation = ns.Simulation(graph, seed, engine).restore(tmp_path / "run.npz")
    simulation.run(END_TIME)
    assert (get_results(simulation, graph), simulation.counts) == (
        get_results(uninterrupted, graph),
        uninterrupted.counts,
    )


@parametrize_seeds(15)
def test_pausing_between_trials_changes_nothing(seed, engine):
    graph = generate_graph(3 * seed + 1)
    simulation = ns.Simulation(graph, seed, engine)
    for trials in (0, 1, 1, 7, 25, 25):
        assert simulation.run(trials=trials).race().trials == trials
    assert get_results(simulation.run(simulation.now + 9), graph) == get_results(
        run_fused(graph, seed, until=simulation.now), graph
    )


@parametrize_seeds(15)
def test_reading_noiseless_weights_changes_nothing(seed):
    graph = generate_any_graph(seed, noisy=False)
    env = simpy.Environment()
    simulation = ns.Simulation(graph, seed, "fused", env)

    def poll_weights():
        while True:
            yield env.timeout(0.5)
            simulation.weights()

    env.process(poll_weights())
    env.run(until=END_TIME)
    assert get_results(simulation, graph) == get_results(run_fused(graph, seed), graph)


@parametrize_seeds(45)
def test_signal_counts_are_conserved(seed):
    graph = generate_any_graph(seed)
    unlogged, logged = ns.Simulation(graph, seed, "fused"), ns.Simulation(graph, seed, "fused")
    log = logged.log_events()
    for time in (0.3, 5.0, END_TIME):
        sent, *outcome_counts = unlogged.run(time).counts
        assert sent == sum(outcome_counts)
        logged.run(time)
        kinds = [event.kind for event in log]
        assert [sent, *outcome_counts[:3]] == [
            *map(kinds.count, ("sent", "delivered", "lost", "dropped"))
        ]


@parametrize_seeds(66)
def test_engines_agree_under_interventions(seed):
    graph = generate_any_graph(seed)
    results = []
    for engine in ("agents", "fused"):
        simulation, readings = ns.Simulation(graph, seed, engine), []
        for process in (intervene_at_random, set_weights_at_random):
            simulation.env.process(
                process(simulation, graph, np.random.default_rng(seed), readings)
            )
        simulation.run(END_TIME)
        results.append((get_results(simulation, graph), simulation.counts, readings))
    assert results[0] == results[1]
