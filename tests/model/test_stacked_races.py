"""Races whose trials come from the network itself."""

import networkx as nx
import numpy as np
import pytest

import netsim as ns

RNG = np.random.default_rng(0)
SAMPLES = RNG.normal(size=(40, 2))
PROTOTYPES = RNG.uniform(size=(3, 4))


def build_upper_race(trials, prototypes=PROTOTYPES):
    return ns.race_graph(trials, prototypes, law=ns.UCL(rate=0.2), name="upper")


def get_upper_weights(simulation, feature_count=4):
    edges = [
        (("upper", "input", feature), ("upper", "competitor", index))
        for index, feature in np.ndindex(3, feature_count)
    ]
    return simulation.weights(edges).tolist()


def run_on_samples(rows, prototypes=PROTOTYPES):
    return ns.Simulation(build_upper_race(ns.Trials(rows), prototypes)).run()


def test_race_fed_by_winners_matches_a_race_on_their_one_hot_samples(engine):
    lower_trials = ns.Trials(SAMPLES)
    upper_trials = ns.LiveTrials(40, 4)
    lower = ns.race_graph(
        lower_trials, SAMPLES[:4], law=ns.UCL(), competitor=ns.Competitor(pulse=5)
    )
    graph = nx.compose(lower, build_upper_race(upper_trials))
    graph.add_edges_from((("competitor", index), ("upper", "input", index)) for index in range(4))
    simulation = ns.Simulation(graph, engine=engine).run()
    reference = run_on_samples(np.eye(4)[simulation.race(lower_trials).first])
    assert get_upper_weights(simulation) == get_upper_weights(reference)
    for metric in ("trials", "median_gap", "wrong_winner_rate", "dead", "merged", "diverging"):
        assert getattr(simulation.race(upper_trials), metric) == getattr(reference.race(), metric)


@pytest.mark.parametrize(("period", "needs"), [(None, 2), (100.0, 1)])
def test_race_fed_by_neurons_matches_a_race_on_their_signals(period, needs, engine):
    graph = build_upper_race(ns.LiveTrials(40, 2, period, needs), PROTOTYPES[:, :2])
    for feature in range(2):  # without a period, the trial waits for the later feature
        times = 100 * np.arange(40) + (feature if period is None else 0)
        graph.add_node(feature, neuron=ns.Replay(times, SAMPLES[:, feature]))
        graph.add_edge(feature, ("upper", "input", feature), weight=0.5)
    simulation = ns.Simulation(graph, engine=engine).run()
    assert get_upper_weights(simulation, 2) == get_upper_weights(
        run_on_samples(SAMPLES / 2, PROTOTYPES[:, :2]), 2
    )
    assert simulation.race().start_times.tolist() == times.tolist()


def test_busy_race_queues_every_nonzero_value(engine):
    trials = ns.LiveTrials(9, 1)
    graph = ns.race_graph(trials, [[0.0]], competitor=ns.Competitor(distance="euclidean"))
    graph.add_node("x", neuron=ns.Replay([1, 2, 3, 7, 7, 30], [4, 9, 5, 6, 0, 1]))
    graph.add_edge("x", ("input", 0))
    simulation = ns.Simulation(graph, engine=engine)
    sent = simulation.record_signals([("input", 0)])
    assert simulation.run().race().start_times.tolist() == [1, 5, 14, 19, 30]
    assert sent.values.tolist() == [4, 9, 5, 6, 1]


@pytest.mark.parametrize("names", ["ab", (0, 1), (("z", 0), ("z", 1))], ids=str)
def test_simultaneous_values_form_one_sample(names, engine):
    graph = build_upper_race(ns.LiveTrials(40, 2), PROTOTYPES[:, :2])
    for feature, name in enumerate(names):
        graph.add_node(name, neuron=ns.Replay(np.arange(40) / 64, SAMPLES[:, feature]))
        graph.add_edge(name, ("upper", "input", feature))
    simulation = ns.Simulation(graph, engine=engine).run()
    assert get_upper_weights(simulation, 2) == get_upper_weights(
        run_on_samples(SAMPLES, PROTOTYPES[:, :2]), 2
    )


def test_pulse_end_is_not_a_sample(engine):
    graph = ns.race_graph(ns.LiveTrials(99, 1), [[0.0]], competitor=ns.Competitor(base=3))
    graph.add_node("bias", neuron=ns.Constant(0.5))
    graph.add_node("pulses", neuron=ns.PoissonPulses(width=0.001))
    graph.add_edges_from([("bias", ("input", 0)), ("pulses", ("input", 0))])
    simulation = ns.Simulation(graph, engine=engine)
    sent = simulation.record_signals([("input", 0)])
    assert simulation.run(trials=10).race().trials == 10
    assert sent.values.tolist() == [0.5] + [1.5] * 9


def build_slow_stack(pulse=None, period=None, delay=0.0):
    """Most samples are prototypes, so a win follows the end of the previous pulse at once."""
    rows = SAMPLES[np.random.default_rng(1).integers(5, size=40)]
    lower_trials = ns.Trials(rows, period=period)
    upper_trials = ns.LiveTrials(40, 4)
    graph = nx.compose(
        ns.race_graph(lower_trials, SAMPLES[:4], competitor=ns.Competitor(pulse=pulse)),
        ns.race_graph(
            upper_trials,
            PROTOTYPES,
            law=ns.UCL(rate=0.2),
            competitor=ns.Competitor(base=9),
            name="upper",
        ),
    )
    edges = [(("competitor", index), ("upper", "input", index)) for index in range(4)]
    graph.add_edges_from(edges, link=ns.Link(delay))
    return graph, lower_trials, upper_trials


@pytest.mark.parametrize("delay", [0.0, np.pi])
@pytest.mark.parametrize(("pulse", "period"), [(None, None), (0, None), (0.01, None), (25, 10)])
def test_slow_upper_race_receives_each_win_once(pulse, period, delay, engine):
    graph, lower_trials, upper_trials = build_slow_stack(pulse, period, delay)
    simulation = ns.Simulation(graph, engine=engine)
    sent = simulation.record_signals([("upper", "input", index) for index in range(4)])
    assert simulation.run().race(upper_trials).trials == 40
    samples = sent.values.reshape(40, 4).tolist()
    expected = np.eye(4)[simulation.race(lower_trials).first].tolist()
    if pulse == 0 and delay:  # wins that arrive at one instant are delivered by sender
        samples.sort()
        expected.sort()
    assert samples == expected


def test_queued_samples_survive_a_checkpoint(engine, tmp_path):
    graph, lower_trials, upper_trials = build_slow_stack()
    simulation = ns.Simulation(graph).run(30)
    assert simulation.race(lower_trials).trials > simulation.race(upper_trials).trials + 5
    simulation.save(tmp_path / "checkpoint.npz")
    restored = ns.Simulation(graph, engine=engine).restore(tmp_path / "checkpoint.npz").run()
    expected = ns.Simulation(graph).run()
    assert get_upper_weights(restored) == get_upper_weights(expected)
    assert restored.now == expected.now


def test_live_trials_without_input_edges_are_rejected():
    with pytest.raises(ns.InputError, match=r"\('upper', 'input', 0\) .* no edge"):
        ns.Simulation(build_upper_race(ns.LiveTrials(5, 4)))
