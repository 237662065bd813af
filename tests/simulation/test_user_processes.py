"""A user's SimPy processes that run alongside the network: reading, waiting and intervening."""

import contextlib
import itertools
import math
import signal
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import simpy

import netsim as ns


def build_hebbian_pair(engine, env=None):
    """With both signals 1, the weight is 1 - exp(-(time - 1))."""
    graph = nx.DiGraph()
    graph.add_nodes_from("xy", neuron=ns.Constant(1.0))
    graph.add_edge("x", "y", law=ns.SignalHebbian(), link=ns.Link(1.0))
    return ns.Simulation(graph, engine=engine, env=env)


def schedule_action(simulation, time, action):
    def process():
        yield simulation.env.timeout(time - simulation.now)
        action()

    simulation.env.process(process())


def compute_rise(elapsed):
    """Return the weight of the Hebbian pair after it has learned for the time `elapsed`."""
    return 1 - math.exp(-elapsed)


def test_a_sent_signal_crosses_the_changed_link(engine):
    simulation = build_hebbian_pair(engine)
    schedule_action(simulation, 2, lambda: simulation.set_link([("x", "y")], delay=0.5))
    schedule_action(simulation, 3, lambda: simulation.send("x", 0.0))
    assert simulation.run(5).weights() == pytest.approx([compute_rise(2.5) * math.exp(-1.5)])


def test_a_silenced_neuron_sends_zero_until_it_is_revived(engine):
    simulation = build_hebbian_pair(engine)
    schedule_action(simulation, 2, lambda: simulation.silence("x"))
    schedule_action(simulation, 4, lambda: simulation.revive("x"))
    assert simulation.run(6).weights() == pytest.approx(
        [compute_rise(2) * math.exp(-3) + compute_rise(1)]
    )


def test_a_frozen_weight_is_constant(engine):
    simulation = build_hebbian_pair(engine)
    schedule_action(simulation, 2, simulation.freeze)
    schedule_action(simulation, 4, simulation.unfreeze)
    assert simulation.run(3).weights() == pytest.approx([compute_rise(1)])
    assert simulation.run(5).weights() == pytest.approx([compute_rise(2)])


def test_a_process_acts_before_the_network_at_the_same_time(engine):
    simulation = build_hebbian_pair(engine)
    in_flight_counts = []
    schedule_action(simulation, 1, lambda: in_flight_counts.append(simulation.counts.in_flight))
    assert simulation.run(1).counts.in_flight == 1
    assert simulation.run(1.5).counts.in_flight == 0
    assert in_flight_counts == [1]


def test_the_users_environment_can_drive_the_run_from_its_own_start(engine):
    env = simpy.Environment(initial_time=10)
    simulation = build_hebbian_pair(engine, env)
    trace = simulation.record(every=1)
    env.run()
    assert env.now == 11
    env.run(until=13)
    assert trace.times.tolist() == [10, 11, 12, 13]
    assert trace.values[:, 0] == pytest.approx([0, 0, compute_rise(1), compute_rise(2)])


def test_stepping_the_environment_never_shows_the_future(engine):
    graph = nx.DiGraph()
    env = simpy.Environment()
    graph.add_node("x", neuron=ns.Telegraph(5.0))
    signals = ns.Simulation(graph, engine=engine, env=env).record_signals()
    while env.now < 5:
        env.step()
        assert (signals.times <= env.now).all()
    assert len(signals) > 10


def test_two_simulations_share_an_environment(engine):
    env = simpy.Environment()
    simulations = [build_hebbian_pair(engine, env), build_hebbian_pair("fused", env)]
    simulations[0].run(3)
    assert [simulation.weights()[0] for simulation in simulations] == pytest.approx(
        [compute_rise(2)] * 2
    )


def build_race(engine):
    trials = ns.Trials([[0.0], [4.0], [0.0]])
    return ns.Simulation(ns.race_graph(trials, [[1.0], [2.0]]), engine=engine)


def test_a_process_can_wait_for_a_spike_and_silence_the_winner():
    simulation = build_race("agents")
    spikes = []

    def silence_after_each_spike():
        while True:
            winner = yield simulation.next_spike()
            spikes.append((simulation.now, winner))
            simulation.silence(("competitor", 0))

    simulation.env.process(silence_after_each_spike())
    simulation.run()
    assert spikes == [(1, ("competitor", 0)), (5, ("competitor", 1)), (9, ("competitor", 1))]


def test_waiting_for_a_spike_on_fused_suggests_agents():
    with pytest.raises(ns.InputError, match="agents"):
        build_race("fused").next_spike()


def test_a_silenced_input_leaves_a_stale_component(engine):
    simulation = build_race(engine).run(trials=1)
    simulation.silence(("input", 0))
    assert np.array_equal(simulation.run().race().first, [0, -1, -1])


@pytest.mark.parametrize("delay", [Fraction(1, 3), np.float32(0.1), np.int64(1)])
def test_a_timeout_of_another_number_type_changes_nothing(engine, delay):
    graph = nx.DiGraph()
    graph.add_node("x", neuron=ns.Replay([1 / 3, 1000.00001, 1000.00002], [1, 2, 3]))
    simulation = ns.Simulation(graph, engine=engine)
    schedule_action(
        simulation,
        0,
        lambda: simulation.env.timeout(delay).callbacks.append(lambda _: simulation.signals()),
    )
    assert simulation.run(1000.000015).signals() == [2]
    assert simulation.now == 1000.000015


def test_a_run_resumes_after_a_process_has_raised(engine):
    simulation = build_hebbian_pair(engine)
    schedule_action(simulation, 2, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        simulation.env.run(until=3)
    assert simulation.run(5).weights() == pytest.approx([compute_rise(4)])


def test_a_process_cannot_start_a_run(engine):
    simulation = build_hebbian_pair(engine)
    schedule_action(simulation, 2, lambda: simulation.run(20))
    with pytest.raises(ns.InputError, match="yield a timeout"):
        simulation.run(10)


def test_a_cancelled_timer_does_not_advance_the_clock(engine):
    simulation = ns.Simulation(ns.race_graph(ns.Trials([[0.0]]), [[100.0], [200.0]]), engine=engine)
    simulation.run(1).silence(("competitor", 0), ("competitor", 1))
    assert simulation.run().now == 1


@pytest.fixture
def send_sigint():
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous_handler)


def test_ctrl_c_at_any_line_of_a_call_leaves_the_state_consistent(engine, send_sigint):
    simulation = build_hebbian_pair(engine)
    line_count = 0
    completed_actions = []

    def interrupt_at_target_line(frame, event, argument):
        nonlocal line_count
        if "interrupts" not in frame.f_code.co_filename:
            return None
        line_count += 1
        if line_count == target_line:
            send_sigint()
        return interrupt_at_target_line

    previous_tracer = sys.gettrace()
    for target_line in itertools.count(1):
        line_count = 0
        with contextlib.suppress(KeyboardInterrupt):
            sys.settrace(interrupt_at_target_line)
            simulation.set_link(loss=0.0)
        sys.settrace(previous_tracer)
        if line_count < target_line:
            break
    schedule_action(simulation, 2, lambda: completed_actions.append(send_sigint()))
    with pytest.raises(KeyboardInterrupt):
        simulation.run(3)
    assert completed_actions  # Ctrl-C still waits for the end of the event
    assert simulation.run(3).weights() == pytest.approx([compute_rise(2)])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_ends_the_simulation(engine, send_sigint):
    simulation = build_hebbian_pair(engine)
    schedule_action(simulation, 2, lambda: [send_sigint(), send_sigint()])
    with pytest.raises(KeyboardInterrupt):
        simulation.run(3)
    with pytest.raises(ns.SimulationError, match="interrupted"):
        simulation.weights()


def test_ctrl_c_does_not_kill_a_process_that_is_reading(engine, send_sigint):
    simulation = build_hebbian_pair(engine)
    readings = []

    def read_weights():
        yield simulation.env.timeout(2)
        send_sigint()
        while True:
            readings.append(simulation.weights()[0])
            yield simulation.env.timeout(1)

    simulation.env.process(read_weights())
    with pytest.raises(KeyboardInterrupt):
        simulation.run(3.5)
    simulation.run(3.5)
    assert readings == pytest.approx([compute_rise(1), compute_rise(2)])


def test_a_race_resumed_from_habits_equals_an_uninterrupted_one(engine):
    def run_race(samples, prototypes, habits=None):
        graph = ns.race_graph(ns.Trials(samples), prototypes, law=ns.DCL(schedule="constant"))
        simulation = ns.Simulation(graph, engine=engine)
        if habits is not None:
            simulation.set_habits(habits)
        return simulation.run().weights()[:2, None], simulation.habits()

    samples = np.array([[0.0], [4.0], [3.0], [0.0]])  # the second wins on both sides of the split
    uninterrupted = run_race(samples, [[1.0], [2.0]])
    prototypes, habits = run_race(samples[:2], [[1.0], [2.0]])
    resumed = run_race(samples[2:], prototypes, habits)
    assert all(map(np.array_equal, uninterrupted, resumed, strict=True))
