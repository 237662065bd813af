"""SimPy is the scheduler, and can drive either engine."""

import networkx as nx
import pytest
import simpy
from generated import build_pair, generate_graph, get_results

import netsim as ns


def test_agents_engine_keeps_every_signal_and_timer_in_the_simpy_queue():
    simulation = ns.Simulation(build_pair(ns.Telegraph(20.0), link=ns.Link(3.0))).run(5)
    pending = [event.value for *_, event in simulation.env._queue]
    assert sum(isinstance(value, tuple) for value in pending) == simulation.counts.in_flight > 30
    assert len(pending) == simulation.counts.in_flight + 1


@pytest.mark.parametrize("seed", range(12))
def test_peek_and_step_match_run(seed, engine):
    graph = generate_graph(seed)
    stepped = ns.Simulation(graph, seed, engine).run(1)
    stepped.env.timeout(100)  # a later event must not advance the network
    while stepped.env.peek() < 6:
        stepped.env.step()
    expected = ns.Simulation(graph, seed).run(6)
    assert stepped.now < 6
    assert stepped.counts == expected.counts
    assert get_results(stepped.run(6), graph) == get_results(expected, graph)


@pytest.mark.parametrize("target", [ns.Telegraph(), ns.ThresholdNeuron(initial=1.0)])
def test_env_run_propagates_a_simulation_error(engine, target):
    env = simpy.Environment()
    law = ns.SignalHebbian(decay=-5.0)
    simulation = ns.Simulation(build_pair(target=target, law=law), engine=engine, env=env)
    with pytest.raises(ns.SimulationError, match=r"edge 'x' -> 'y'.*diverged"):
        env.run(until=500)
    assert "stopped" in repr(simulation)


def test_cancelled_timers_do_not_accumulate():
    simulation = ns.Simulation(ns.race_graph(ns.Trials([[0.0]] * 500), [[1.0], [1e6]])).run(400)
    assert len(simulation.env._queue) < 10


def test_engines_agree_on_two_races_with_simultaneous_events():
    races = [ns.race_graph(ns.Trials([[0.1], [0.7]] * 20), [[0.0], [1.0]]) for _ in range(2)]
    graph = nx.union(*races, rename="ab")
    logs = []
    for engine in ("agents", "fused"):
        simulation = ns.Simulation(graph, engine=engine)
        log = simulation.log_events()
        simulation.run()
        logs.append(list(log))
    assert logs[0] == logs[1]
