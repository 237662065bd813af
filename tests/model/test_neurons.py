"""The values and times of each built-in neuron's signals."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

import netsim as ns


def build_network(edges=(), **neurons):
    """Return a graph of `neurons`. Each of `edges` is (source, target, weight, delay)."""
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"neuron": neuron}) for name, neuron in neurons.items())
    graph.add_edges_from(
        (source, target, {"weight": weight, "link": ns.Link(delay)})
        for source, target, weight, delay in edges
    )
    return graph


def record_sent_signals(node, graph, engine, until=None):
    simulation = ns.Simulation(graph, engine=engine)
    signals = simulation.record_signals([node])
    simulation.run(until)
    return signals.of(node)


def assert_drawn_from(values, reference):
    assert stats.kstest(values, reference.cdf).pvalue > 1e-4


SIGNAL_FUNCTIONS = [
    (ns.Logistic(2.0), lambda x: special.expit(2 * x)),
    (ns.Bipolar(2.0), lambda x: 2 * special.expit(4 * x) - 1),
    (ns.Threshold(0.25), lambda x: np.heaviside(x - 0.25, 0)),
    (ns.Linear(2.0), lambda x: 2 * x),
    (ns.ThresholdLinear(2.0), lambda x: np.clip(2 * x, 0, 1)),
]


@pytest.mark.parametrize(("signal", "reference"), SIGNAL_FUNCTIONS)
def test_signal_functions_match_their_formulas(signal, reference):
    x = np.array([-1e300, -1000, -1, 0, 0.25, 0.3, 1, 1000, 1e300])
    assert signal(x) == pytest.approx(reference(x))


@pytest.mark.parametrize(("signal", "reference"), SIGNAL_FUNCTIONS)
def test_leaky_neuron_sends_the_signal_of_its_exact_activation(signal, reference, engine):
    leaky = ns.Leaky(decay=2.0, bias=0.4, rate=20.0, signal=signal, activation=-1.0)
    graph = build_network([("x", "y", 0.5, 0.25)], x=ns.Replay([0.75], [4.0]), y=leaky)
    times, values = record_sent_signals("y", graph, engine, until=3)
    activation = 0.2 - 1.2 * np.exp(-2 * times) - np.expm1(-2 * np.maximum(times - 1, 0))
    assert len(times) > 30
    assert values == pytest.approx(reference(activation), abs=1e-12)


def test_noisy_activation_takes_exact_steps_between_poisson_ticks(engine):
    leaky = ns.Leaky(decay=1.5, bias=3.0, noise=0.6, rate=2.0, signal=ns.Linear())
    graph = build_network([("x", "y", 0.0, 0.1)], x=ns.Telegraph(), y=leaky)
    times, x = record_sent_signals("y", graph, engine, until=300 if engine == "agents" else 10_000)
    decay_factor = np.exp(-1.5 * np.diff(times))
    innovation = (x[1:] - 2 - decay_factor * (x[:-1] - 2)) / np.sqrt(
        0.6**2 * (1 - decay_factor**2) / 3
    )
    assert_drawn_from(innovation, stats.norm)
    assert_drawn_from(np.diff(times), stats.expon(scale=0.5))


def test_telegraph_alternates_at_poisson_times(engine):
    graph = build_network(x=ns.Telegraph(rate=4.0, low=0.0, high=3.0))
    times, values = record_sent_signals("x", graph, engine, until=300)
    assert times[0] == 0
    assert set(values) == {0, 3}
    assert np.diff(values).all()
    assert_drawn_from(np.diff(times), stats.expon(scale=0.25))


def test_telegraph_starts_high_or_low_with_equal_probability(engine):
    graph = build_network(**{f"x{index}": ns.Telegraph(rate=0.0) for index in range(500)})
    signals = ns.Simulation(graph, engine=engine).run(1).signals()
    assert stats.binomtest(int((signals == 1).sum()), 500).pvalue > 1e-4


def test_overlapping_poisson_pulses_end_one_width_after_the_last(engine):
    graph = build_network(x=ns.PoissonPulses(rate=2.0, width=0.3))
    times, values = record_sent_signals(
        "x", graph, engine, until=300 if engine == "agents" else 10_000
    )
    assert_drawn_from(np.diff(times[values == 1]), stats.expon(scale=0.5))
    intervals = np.diff(times)
    is_falling = np.diff(values) < 0
    assert intervals[is_falling] == pytest.approx(0.3)
    assert intervals[values[:-1] == 1].max() == pytest.approx(0.3)


def test_replay_sends_its_values_regardless_of_input(engine):
    replay = ns.Replay([0.5, 0.5, 2.0, 2.1], [1.0, 2.0, 2.0, -3.0])
    graph = build_network([("c", "x", 9.0, 1.0)], c=ns.Constant(5.0), x=replay)
    assert np.array_equal(record_sent_signals("x", graph, engine), [replay.times, replay.values])
    assert np.array_equal(record_sent_signals("c", graph, engine), [[0.0], [5.0]])


def test_relay_sends_once_per_instant_and_only_on_a_change(engine):
    graph = build_network(
        [("a", "y", 2.0, 0.5), ("b", "y", -1.0, 1.5)],
        a=ns.Replay([0, 1, 2, 3], [1.0, 4.0, 4.0, 0.0]),
        b=ns.Constant(3.0),
        y=ns.Relay(),
    )
    assert np.array_equal(
        record_sent_signals("y", graph, engine), [[0.5, 1.5, 3.5], [2.0, 5.0, -3.0]]
    )


def test_delayed_loop_sums_a_geometric_series(engine):
    graph = build_network(
        [("x", "y", 1.0, 0.0), ("y", "y", 0.5, 1.0)], x=ns.Constant(), y=ns.Relay()
    )
    times, values = record_sent_signals("y", graph, engine, until=10)
    assert np.array_equal([times, values], [np.arange(10), 2 - 0.5 ** np.arange(10)])


def test_relay_uses_the_weight_at_the_arrival_time(engine):
    graph = build_network(x=ns.Replay([0, 2], [1.0, 3.0]), y=ns.Relay())
    graph.add_edge("x", "y", weight=1.0, law=ns.SignalHebbian(decay=0.5))
    times, values = record_sent_signals("y", graph, engine, until=2.0001)  # until 2, m' = m / 2
    assert values[times == 2] == pytest.approx([3 * math.e], rel=1e-3)


def test_threshold_neuron_keeps_its_signal_at_the_threshold(engine):
    graph = build_network(
        [("x", "y", 1.0, 0.0)],
        x=ns.Replay([0, 10, 20, 30, 40], [0.5, 0.6, 0.5, 0.4, 0.5]),
        y=ns.ThresholdNeuron(rate=5.0, threshold=0.5, initial=-1.0),
    )
    times, values = record_sent_signals("y", graph, engine, until=50)
    assert np.array_equal(values, np.where((times > 10) & (times < 30), 1, -1))
    assert_drawn_from(np.diff(times), stats.expon(scale=0.2))


def test_scripted_neuron_is_a_simpy_process():
    def send_delayed_square(port):
        while True:
            yield port.arrival()
            total = port.input
            yield port.env.timeout(0.25)
            port.send(total**2)

    graph = build_network(
        [("x", "y", 2.0, 0.5), ("y", "z", -1.0, 1.0)],
        x=ns.Replay([0, 1], [1.0, 3.0]),
        y=ns.Scripted(send_delayed_square),
        z=ns.Relay(),
    )
    assert np.array_equal(record_sent_signals("z", graph, "agents"), [[1.75, 2.75], [-4.0, -36.0]])
