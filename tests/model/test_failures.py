"""A failed run raises an error that names the cause."""

from dataclasses import dataclass

import pytest
from generated import build_pair

import netsim as ns


def test_zero_delay_loop_error_names_the_node(engine):
    graph = build_pair(ns.Constant(), ns.Relay())
    graph.add_edge("y", "y", weight=-1.0)
    simulation = ns.Simulation(graph, engine=engine)
    with pytest.raises(ns.SimulationError, match=r"node 'y'.*zero-delay loop"):
        simulation.run(1)
    with pytest.raises(ns.SimulationError, match="cannot continue"):
        simulation.run(2)


def test_converging_zero_delay_loop_runs(engine):
    graph = build_pair(ns.Constant(), ns.Relay())
    graph.add_edge("y", "y", weight=0.5)
    assert ns.Simulation(graph, engine=engine).run(1).signals(["y"]) == pytest.approx([2.0])


@pytest.mark.parametrize("target", [ns.Relay(), ns.Constant()])
def test_queue_overflow_error_names_the_edge(engine, target):
    graph = build_pair(ns.Telegraph(1000.0), target, link=ns.Link(50.0))
    with pytest.raises(ns.SimulationError, match=r"edge 'x' -> 'y'.*500 signals are in flight"):
        ns.Simulation(graph, engine=engine, max_in_flight=500).run(10).weights()


def test_divergence_error_names_the_edge(engine):
    graph = build_pair(law=ns.SignalHebbian(decay=-5.0, noise=0.1))
    with pytest.raises(ns.SimulationError, match=r"edge 'x' -> 'y'.*diverged"):
        ns.Simulation(graph, engine=engine).run(500).weights()


@dataclass(frozen=True, kw_only=True)
class DivisionByZero(ns.Law):
    def flow(self, pre, post):
        return 1 / (post - 1), pre


def test_exception_in_a_law_raises_simulation_error(engine):
    with pytest.raises(ns.SimulationError, match=r"edge 'x' -> 'y'.*ZeroDivisionError"):
        ns.Simulation(build_pair(law=DivisionByZero()), engine=engine).run(5).weights()


def test_zero_tick_interval_of_a_silenced_neuron_raises(engine):
    class ZeroIntervalSource(ns.Source):
        def tick(self, cell):
            return 1.0, 0.0

    simulation = ns.Simulation(build_pair(ZeroIntervalSource()), engine=engine)
    simulation.silence("x")
    with pytest.raises(ns.SimulationError, match=r"node 'x'.*one simulation time"):
        simulation.run(1)
