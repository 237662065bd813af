"""The rules of the race, on cases small enough to compute by hand."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import brentq

import netsim as ns

HALF_RATE = {"rate": 0.5, "schedule": "constant"}
A, B, C, D = (("competitor", competitor) for competitor in range(4))


def build_race(
    samples, prototypes, *, sample_labels=None, period=None, base=0.0, delay=0.0, **settings
):
    """Return a race, in one dimension unless rows are given. `delay` applies to inhibition."""
    samples, prototypes = (np.reshape(rows, (len(rows), -1)) for rows in (samples, prototypes))
    settings = {
        "competitor": ns.Competitor(base=base),
        "inhibition_link": ns.Link(delay),
    } | settings
    return ns.race_graph(ns.Trials(samples, sample_labels, period=period), prototypes, **settings)


def replace_link(graph, source, target, **link):
    graph.edges[source, target]["link"] = ns.Link(**link)


@pytest.fixture
def run_race(engine):
    def run_race(graph):
        """Return the simulation, its spikes as (time, competitor), and input 0's weights."""
        simulation = ns.Simulation(graph, engine=engine)
        spikes = simulation.record_spikes()
        simulation.run()
        weights = simulation.weights(graph.out_edges(("input", 0))).tolist()
        return simulation, [(spike.time, spike.where) for spike in spikes], weights

    return run_race


@pytest.mark.parametrize(("distance", "latency"), [("squared", 25), ("euclidean", 5), ("dot", -7)])
def test_spike_time_is_input_delay_plus_base_plus_distance(run_race, distance, latency):
    competitor = ns.Competitor(base=10, distance=distance)
    graph = build_race([[4, 5]], [[1, 1] if latency > 0 else [3, -1]], competitor=competitor)
    for feature in range(2):
        replace_link(graph, ("input", feature), A, delay=0.5)
    assert run_race(graph)[1] == [(10.5 + latency, A)]


def test_self_timed_trial_starts_once_the_last_spike_has_arrived(run_race):
    simulation, spikes, weights = run_race(
        build_race([1, 8], [0, 10], delay=0.5, law=ns.UCL(**HALF_RATE))
    )
    assert simulation.race().start_times.tolist() == [0, 1.5]
    assert spikes == [(1, A), (5.5, B)]
    assert weights == [0.5, 9]


@pytest.mark.parametrize(("delay", "winner_count"), [(2.9, 1), (3, 1), (3.1, 2), (8, 2), (8.1, 3)])
def test_competitors_due_before_inhibition_arrives_fire_and_learn(run_race, delay, winner_count):
    simulation, spikes, weights = run_race(
        build_race([0], [1, 2, 3], delay=delay, law=ns.UCL(**HALF_RATE))
    )
    assert spikes == [(1, A), (4, B), (9, C)][:winner_count]
    assert weights == [0.5, 1, 1.5][:winner_count] + [1, 2, 3][winner_count:]
    assert (simulation.race().mean_winners, simulation.race().multi_winner_rate) == (
        winner_count,
        winner_count > 1,
    )


def test_lost_inhibition_affects_only_its_target(run_race):
    graph = build_race([0], [1, 2, 3])
    replace_link(graph, "interneuron", C, loss=1)
    assert run_race(graph)[1] == [(1, A), (9, C)]


def test_lost_component_leaves_a_stale_value_in_distance_and_update(engine):
    graph = build_race([[2, 0], [6, 3]], [[0, 0]], period=100, law=ns.UCL(**HALF_RATE))
    simulation = ns.Simulation(graph, engine=engine)
    spikes = simulation.record_spikes()
    simulation.run(50).set_link([(("input", 0), A)], loss=1)
    simulation.run()
    assert spikes.times.tolist() == [4, 100 + 1 + 9]
    assert simulation.weights()[:2].tolist() == [1.5, 1.5]
    assert simulation.race().stale_spikes == 1


@pytest.mark.parametrize(
    ("delay", "time", "stale_count", "late_count"), [(0.5, 1, 0, 0), (3, 3, 0, 1), (20, 10, 1, 0)]
)
def test_late_component_changes_the_ramp_duration(run_race, delay, time, stale_count, late_count):
    graph = build_race([[1, 3]], [[0, 3]])  # the distance is 10 until the 3 arrives, then 1
    replace_link(graph, ("input", 1), A, delay=delay)
    simulation, spikes, _ = run_race(graph)
    assert spikes == [(time, A)]
    assert (simulation.race().stale_spikes, simulation.race().late_spikes) == (
        stale_count,
        late_count,
    )


def test_wrong_winner_is_defined_by_the_true_sample(run_race):
    graph = build_race([[1, 5]], [[0, 0], [0, 5]])
    for competitor in (A, B):
        replace_link(graph, ("input", 1), competitor, delay=2)
    simulation, spikes, _ = run_race(graph)
    assert spikes == [(1, A)]
    assert simulation.race().wrong_winner_rate == 1


def test_spike_received_before_the_ramp_starts_inhibits(run_race):
    graph = build_race([0], [1, 0])
    replace_link(graph, ("input", 0), B, delay=5)
    simulation, spikes, _ = run_race(graph)
    assert spikes == [(1, A)]
    assert simulation.race().wrong_winner_rate == 1


def test_trial_with_all_inputs_lost_has_no_spike(run_race):
    simulation, spikes, weights = run_race(
        build_race([1, 2], [0, 5], law=ns.UCL(), input_link=ns.Link(loss=1))
    )
    result = simulation.race()
    assert (spikes, weights, result.first.tolist(), result.dead) == ([], [0, 5], [-1, -1], (0, 1))
    assert (result.silent_rate, result.wrong_winner_rate, result.multi_winner_rate) == (1, 0, 0)


@pytest.mark.parametrize(
    ("link", "period", "weight"),
    [({"delay": 7}, None, -1.75), ({"loss": 1}, None, 0), ({"delay": 25}, 20, -1)],
)
def test_winner_waits_for_the_label_of_its_trial(run_race, link, period, weight):
    # The weight moves from 0 to -0.5 to -1.75. With the period, the first label is one trial late.
    graph = build_race(
        [1, 2], [0], sample_labels=[1, 1], labels=[0], period=period, law=ns.LVQ1(**HALF_RATE)
    )
    replace_link(graph, "teacher", A, **link)
    assert run_race(graph)[2] == [weight]


def test_label_alone_starts_a_ramp(run_race):
    graph = build_race([3], [1], sample_labels=[0], labels=[0], law=ns.LVQ1(**HALF_RATE))
    replace_link(graph, ("input", 0), A, loss=1)
    assert run_race(graph)[1:] == ([(1, A)], [0.5])


def test_lateral_edges_inhibit_only_neighbours(run_race):
    graph = build_race([0], [1, 2, 3, 4])
    graph.remove_node("interneuron")
    for source, target in ((A, B), (B, C), (C, D)):
        graph.add_edges_from([(source, target), (target, source)], link=ns.Link(0.5))
    assert run_race(graph)[1] == [(1, A), (9, C)]


def test_next_trial_cancels_a_running_ramp(run_race):
    simulation, spikes, weights = run_race(
        build_race([3, 1], [0], period=5, law=ns.UCL(**HALF_RATE))
    )
    assert (spikes, weights) == ([(6, A)], [0.5])
    assert simulation.race().winners.tolist() == [0, 1]


def test_spike_of_an_earlier_trial_does_not_inhibit(run_race):
    # The first spike arrives at 7, while the second trial's ramp runs from 5 to 9.
    assert run_race(build_race([1, 8], [0, 10], period=5, delay=6))[1] == [(1, A), (9, B)]


def test_trials_can_overlap_on_slow_input_links(run_race):
    graph = build_race([1, 9, 0], [0, 10], period=2, input_link=ns.Link(7), law=ns.UCL(**HALF_RATE))
    simulation, spikes, weights = run_race(graph)
    assert (spikes, weights) == ([(8, A), (10, B), (11.25, A)], [0.25, 9.5])
    assert simulation.race().wrong_winner_rate == simulation.race().stale_spikes == 0


def test_win_signal_lasts_for_the_pulse_duration(engine):
    graph = build_race([1, 2], [0], competitor=ns.Competitor(pulse=0.5))
    graph.add_node("listener", neuron=ns.Relay())
    graph.add_edge(A, "listener", weight=3.0, link=ns.Link(0.25))
    simulation = ns.Simulation(graph, engine=engine)
    signals = simulation.record_signals(["listener"])
    simulation.run()
    assert np.array_equal(signals.of("listener"), [[1.25, 1.75, 5.75, 6.25], [3, 0, 3, 0]])


def build_lvq21_race(**settings):
    law = ns.LVQ21(window=0.9, **HALF_RATE)
    return build_race([0], [1, 2, 3], sample_labels=[0], labels=[1, 0, 0], law=law, **settings)


def test_lvq21_has_two_winners(run_race):
    simulation, spikes, weights = run_race(build_lvq21_race(delay=1))
    assert (spikes, weights) == ([(1, A), (4, B)], [1.5, 1, 3])
    assert simulation.race().multi_winner_rate == 0


def test_third_winner_pairs_with_the_first_spike_received(run_race):
    simulation, _, weights = run_race(build_lvq21_race(delay=6))
    assert weights == [1.5, 1, 1.5]
    assert simulation.race().multi_winner_rate == 1


def test_winner_without_a_partner_spike_does_not_learn(run_race):
    graph = build_lvq21_race()
    replace_link(graph, "interneuron", A, loss=1)
    assert run_race(graph)[2] == [1, 1, 3]


@pytest.mark.parametrize(("label", "second"), [(0, (9, C)), (1, (4, B)), (2, (16, D))])
def test_glvq_winners_are_the_first_correct_and_first_incorrect(run_race, label, second):
    labels = [1, 2, 0, 2] if label != 2 else [1, 0, 0, 2]
    graph = build_race([0], [1, 2, 3, 4], sample_labels=[label], labels=labels, law=ns.GLVQ())
    assert run_race(graph)[1] == [(1, A), second]


def test_dcl_does_not_update_on_consecutive_wins(run_race):
    assert run_race(build_race([2, 2, 2, 12, 2], [0, 10], law=ns.DCL(**HALF_RATE)))[2] == [1.5, 11]


def test_inhibitory_weight_0_disables_the_edge_and_other_weights_are_rejected(run_race):
    graph = build_race([0], [1, 2, 3])
    graph.edges["interneuron", C].update(weight=0, link=ns.Link(50.0))
    assert run_race(graph)[1] == [(1, A), (9, C)]
    graph.edges["interneuron", C]["weight"] = -0.5
    with pytest.raises(ns.InputError, match=r"'interneuron' -> \('competitor', 2\).*all or none"):
        run_race(graph)


def test_relay_as_interneuron_is_rejected():
    graph = build_race([0], [1, 2])
    graph.nodes["interneuron"]["neuron"] = ns.Relay()
    with pytest.raises(ns.InputError, match=r"inhibits nobody.*Interneuron"):
        ns.Simulation(graph)


def test_hebbian_readout_learns_from_the_win_signal(engine):
    graph = build_race([1], [0])
    graph.add_node("readout", neuron=ns.Constant())
    graph.add_edge(A, "readout", law=ns.SignalHebbian(decay=0.0))
    assert ns.Simulation(graph, engine=engine).run(9).weights([(A, "readout")]) == [1]
    graph.nodes[A]["neuron"] = ns.Competitor(pulse=0)
    with pytest.raises(ns.InputError, match="lasts no time"):
        ns.Simulation(graph)


def test_two_pools_on_the_same_inputs_have_separate_statistics(engine):
    trials = ns.Trials([[0.1], [0.9]] * 5)
    first_pool, second_pool = (
        ns.race_graph(trials, [[0.0], [1.0]]),
        ns.race_graph(trials, [[2.0], [-1.0]]),
    )
    second_pool = nx.relabel_nodes(
        second_pool, {node: ("b", node) for node in second_pool if node[0] != "input"}
    )
    result = ns.Simulation(nx.compose(first_pool, second_pool), engine=engine).run().race()
    assert (result.mean_winners, result.multi_winner_rate, result.wrong_winner_rate) == (1, 0, 0)
    assert [pool.first.tolist() for pool in result.pools] == [[1, 0] * 5, [0, 1] * 5]
    assert [result.competitors[index] for index in result.first[:, 0]] == [("b", B), A]


def test_memory_for_received_spikes_does_not_grow_with_the_class_count():
    class_count = 3000
    graph = build_race(
        [0], np.arange(class_count), sample_labels=[7], labels=np.arange(class_count), law=ns.GLVQ()
    )
    tracemalloc.start()
    ns.Simulation(graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * class_count


class Relaxing(ns.Law):
    def flow(self, pre, post):
        return 1.0, pre


@pytest.mark.parametrize(("distance", "power"), [("squared", 2), ("euclidean", 1)])
def test_ramp_tracks_a_continuously_changing_weight(run_race, distance, power):
    graph = build_race([3], [0], law=Relaxing(), competitor=ns.Competitor(distance=distance))
    expected = brentq(lambda t: (3 * np.exp(-t)) ** power - t, 0, 9)
    assert run_race(graph)[1][0][0] == pytest.approx(expected, rel=1e-3)


def test_ramp_tracks_device_drift(run_race):
    graph = build_race([0], [3], device=ns.Device(-9, 9, drift=0.5))
    expected = brentq(lambda t: 9 / (1 + t) - t, 0, 9)
    assert run_race(graph)[1][0][0] == pytest.approx(expected, rel=1e-3)


def test_shared_drift_matches_individually_traced_weights(engine):
    samples = np.random.default_rng(0).normal(size=(30, 5))
    device = ns.Device(0.1, 2, drift=0.1, stuck=0.2)
    graph = build_race(samples, samples[:4].clip(0.1, 2), law=ns.UCL(), device=device)
    replace_link(graph, ("input", 1), A, delay=0.1)
    graph.edges[("input", 2), B]["device"] = ns.Device(-9, 9, drift=0.3)
    untraced, traced = (ns.Simulation(graph, engine=engine) for _ in range(2))
    traced.record(every=10)
    for simulation in (untraced, traced):
        simulation.run(trials=10).set_weights([0.5], [(("input", 3), C)])
    assert untraced.run().weights().tolist() == traced.run().weights().tolist()
    assert untraced.now == traced.now


def test_wrong_winner_under_noisy_weights_uses_the_weights_at_spike_time():
    samples = np.random.default_rng(0).normal(size=(400, 2))
    graph = ns.race_graph(
        ns.Trials(samples),
        samples[:6],
        law=ns.RandomCompetitive(noise=0.1),
        competitor=ns.Competitor(mismatch=0.05),
    )
    simulation = ns.Simulation(graph)
    is_wrong = []

    def check_winners():
        for sample in samples:
            winner = yield simulation.next_spike()
            distances = np.square(simulation.weights()[:12].reshape(2, 6).T - sample).sum(axis=1)
            is_wrong.append(winner[1] != distances.argmin())

    simulation.env.process(check_winners())
    assert simulation.run().race().wrong.tolist() == is_wrong
    assert 0 < np.mean(is_wrong) < 0.2
