"""Delay, loss, noise and queueing of the signals on a link."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import netsim as ns


def run_link(link, engine, count, spacing=1000.0):
    """Send the value k at time k * `spacing`, and return the simulation and its arrival events."""
    graph = nx.DiGraph()
    graph.add_node("x", neuron=ns.Replay(spacing * np.arange(count), np.arange(count)))
    graph.add_node("y", neuron=ns.Relay())
    graph.add_edge("x", "y", link=link)
    simulation = ns.Simulation(graph, engine=engine)
    log = simulation.log_events()
    simulation.run()
    return simulation, [event for event in log if event.kind in ("delivered", "dropped")]


def get_signal_count(engine):
    return 300 if engine == "agents" else 5000


@pytest.mark.parametrize(
    ("delay", "reference"),
    [
        (ns.Uniform(0.5, 2.0), stats.uniform(0.5, 1.5)),
        (ns.Exponential(0.7), stats.expon(scale=0.7)),
        (ns.Gamma(mean=2.0, sd=1.0), stats.gamma(4, scale=0.5)),
        (ns.Gamma(mean=1.0, sd=1.0), stats.expon()),
        (ns.Gamma(mean=1.0, sd=1.25), stats.gamma(0.64, scale=1.5625)),
        (ns.LogNormal(mean=2.0, sd=2.0), stats.lognorm(math.sqrt(math.log(2)), scale=math.sqrt(2))),
    ],
)
def test_each_signal_draws_its_own_delay(delay, reference, engine):
    _, arrivals = run_link(ns.Link(delay), engine, get_signal_count(engine))
    delays = np.array([event.time - 1000 * event.value for event in arrivals])
    assert (delay.mean, delay.sd) == pytest.approx((reference.mean(), reference.std()))
    assert stats.kstest(delays, reference.cdf).pvalue > 1e-4
    assert stats.spearmanr(delays[1:], delays[:-1]).pvalue > 1e-4


def test_loss_noise_and_delay_are_independent(engine):
    count = get_signal_count(engine)
    link = ns.Link(ns.Exponential(1.0), loss=0.3, noise=0.2)
    simulation, arrivals = run_link(link, engine, count)
    errors = [event.value - event.number for event in arrivals]
    delays = [event.time - 1000 * event.number for event in arrivals]
    assert simulation.counts.lost == count - len(arrivals)
    assert stats.binomtest(simulation.counts.lost, count, 0.3).pvalue > 1e-4
    assert stats.kstest(errors, stats.norm(0, 0.2).cdf).pvalue > 1e-4
    assert stats.kstest(delays, "expon").pvalue > 1e-4
    assert stats.spearmanr(errors, delays).pvalue > 1e-4


@pytest.mark.parametrize("drop_overtaken", [True, False])
def test_overtaken_value_is_dropped_or_overwrites(drop_overtaken, engine):
    simulation, arrivals = run_link(
        ns.Link(ns.Exponential(5.0), drop_overtaken=drop_overtaken), engine, 200, 1.0
    )
    values = np.array([event.value for event in arrivals])
    is_overtaken = values < np.maximum.accumulate(values)
    assert is_overtaken.sum() > 50
    assert [event.kind == "dropped" for event in arrivals] == list(is_overtaken & drop_overtaken)
    assert simulation.signals(["y"]) == [values.max() if drop_overtaken else values[-1]]


def measure_delays(link, rate=1.0, until=20_000, sender_count=1):
    """Return each signal's delay over `link`, which all senders share, or NaN if it was lost."""
    graph = ns.hebbian_graph(
        [ns.Telegraph(rate / sender_count)] * sender_count, [ns.Constant()], link=link
    )
    simulation = ns.Simulation(graph, engine="fused")
    log = simulation.log_events()
    simulation.run(until)
    events = log.to_frame().query("kind in ['sent', 'delivered', 'dropped', 'lost']")
    events["time"] = events.time.where(events.kind != "lost")
    sent = events[events.kind == "sent"]
    ended = events[events.kind != "sent"]
    joined = sent.merge(ended, on=["where", "number"])
    return (joined.time_y - joined.time_x).to_numpy()


def test_constant_plus_distribution_shifts_the_delay():
    delays = measure_delays(ns.Link(0.2 + ns.Exponential(0.1)), until=4000)
    assert stats.kstest(delays, stats.expon(0.2, 0.1).cdf).pvalue > 1e-3


def test_empirical_delays_are_drawn_uniformly():
    delays = measure_delays(ns.Link(ns.Empirical([0.5, 0.1, 0.5, 2.0]) + 1), until=4000)
    values, counts = np.unique(delays.round(6), return_counts=True)
    assert values.tolist() == [1.1, 1.5, 3.0]
    assert stats.chisquare(counts, counts.sum() * np.array([0.25, 0.5, 0.25])).pvalue > 1e-3


def test_bursts_have_the_given_loss_fraction_and_mean_length():
    is_lost = np.isnan(measure_delays(ns.Link(loss=ns.Bursts(share=0.2, length=5))))
    burst_count = np.count_nonzero(np.diff(is_lost.astype(int)) == 1)
    autocorrelation = 1 - 1 / 5 - 0.2 / 0.8 / 5
    standard_error = np.sqrt(
        0.2 * 0.8 * (1 + autocorrelation) / (1 - autocorrelation) / len(is_lost)
    )
    assert is_lost.mean() == pytest.approx(0.2, abs=4 * standard_error)
    assert is_lost.sum() / burst_count == pytest.approx(5, abs=4 * np.sqrt(20 / burst_count))


def test_bus_waiting_time_matches_an_m_d_1_queue():
    waits = measure_delays(ns.Link(bus=ns.Bus(service=1.0)), 0.7, 80_000, sender_count=5) - 1
    batches = waits[: len(waits) // 40 * 40].reshape(40, -1).mean(axis=1)
    assert waits.mean() == pytest.approx(0.7 / (2 * 0.3), abs=4 * stats.sem(batches))


@pytest.mark.parametrize(
    ("capacity", "delivered_fraction"), [(0, 1 / 2), (1, 1 / (1 + np.exp(-1)))]
)
def test_bus_overflow_loss_matches_queueing_theory(capacity, delivered_fraction):
    delays = measure_delays(ns.Link(bus=ns.Bus(1.0, capacity)), sender_count=5)
    assert np.isfinite(delays).mean() == pytest.approx(
        delivered_fraction, abs=4 * 0.5 / np.sqrt(len(delays))
    )


def test_set_link_is_kept_in_checkpoints_and_graph_snapshots(tmp_path, engine):
    graph = ns.hebbian_graph([ns.Telegraph(9.0)], [ns.Constant()], link=ns.Link(ns.Empirical([1])))
    changed = ns.Link(0.5 + ns.Empirical([0.1, 0.3]), ns.Bursts(0.3, 4))
    simulation = ns.Simulation(graph, engine=engine).run(2)
    simulation.set_link(delay=changed.delay, loss=changed.loss)
    simulation.run(4).save(tmp_path / "run.npz")
    restored = ns.Simulation(graph).restore(tmp_path / "run.npz")
    assert restored.run(9).weights() == simulation.run(9).weights()
    assert [link for *_, link in restored.graph.edges(data="link")] == [changed]


def test_user_defined_distribution_is_rejected_by_name():
    class Pareto(ns.Distribution):
        mean = sd = 1.0

    with pytest.raises(ns.InputError, match=r"Pareto.*Empirical"):
        ns.Link(Pareto())
    with pytest.raises(ns.InputError, match="jitter cannot be Empirical"):
        ns.Competitor(jitter=ns.Empirical([1.0]))


def test_replaced_empirical_delays_are_freed_and_others_kept(engine):
    graph = ns.hebbian_graph([ns.SpikeTimes([1.0])] * 2, [ns.LIF()], law=ns.STDP())
    first, second = graph.edges
    simulation = ns.Simulation(graph, engine=engine)
    simulation.set_link([first], delay=0.5 + ns.Empirical([2.0]))
    for delay in range(200):
        simulation.set_link([second], delay=ns.Empirical([delay] * 10))
    assert len(simulation._engine.state.delay_table) < 100
    log = simulation.log_events()
    simulation.run()
    assert [event.time for event in log if event.kind == "delivered"] == [3.5, 200.0]
