"""User-defined hooks behave identically when they are compiled."""

import math
from math import sqrt

import numpy as np
import pytest
import simpy
from generated import build_pair

import netsim as ns


def test_uncompilable_law_error_suggests_the_agents_engine():
    class Uncompilable(ns.Law):
        def flow(self, pre, post):
            return float(eval("1")), pre

    with pytest.raises(ns.InputError, match=r'Uncompilable cannot be compiled.*engine="agents"'):
        ns.Simulation(build_pair(law=Uncompilable()), engine="fused")


def test_compiled_law_reads_the_current_value_of_a_closure_variable():
    def get_level():
        return level

    class Relaxing(ns.Law):
        def flow(self, pre, post):
            return 1.0, get_level()

    for level in (1.0, 2.0):
        simulation = ns.Simulation(build_pair(law=Relaxing()), engine="fused").run(50)
        assert simulation.weights() == pytest.approx([level])


def test_out_of_bounds_index_in_a_law_raises(engine):
    table = np.zeros(2)

    def look_up(pre):
        return table[int(abs(pre) * 1e9)]

    class TableLookup(ns.Law):
        def flow(self, pre, post):
            return 1.0, look_up(pre)

    with pytest.raises(ns.SimulationError, match=r"edge 'x' -> 'y'.*IndexError"):
        ns.Simulation(build_pair(law=TableLookup()), engine=engine).run(5).weights()


def test_float32_hook_result_does_not_reduce_precision_elsewhere(engine):
    half = np.float32(0.5)

    class Clock(ns.Source):
        def tick(self, cell):
            return cell.time, half

    class Rising(ns.Law):
        def flow(self, pre, post):
            return half, half

    env = simpy.Environment(0.1)
    simulation = ns.Simulation(build_pair(Clock(), law=Rising()), engine=engine, env=env).run(1)
    assert simulation.signals(["x"]) == [0.6]
    assert simulation.weights() == pytest.approx([-math.expm1(-0.45)], abs=1e-15)


class MathOperation(ns.Law):
    """Apply the operation with index `post` to `pre`."""

    def on_arrival(self, weight, pre, post):
        if post == 0:
            result = math.exp(pre)
        elif post == 1:
            result = sqrt(pre)
        elif post == 2:
            result = math.log(pre)
        elif post == 3:
            result = pre**2
        elif post == 4:
            result = math.floor(pre * pre)
        else:
            result = math.exp(pre * pre)
        return 1 / (2 + result)


@pytest.mark.parametrize(
    ("operation", "operand", "error_name"),
    [
        (0, 1000.0, "OverflowError"),
        (1, -1.0, "ValueError"),
        (2, 0.0, "ValueError"),
        (3, 1e200, "OverflowError"),
        (4, 1e200, "OverflowError"),
    ],
)
def test_overflow_and_domain_errors_raise_on_both_engines(operation, operand, error_name, engine):
    graph = build_pair(ns.Replay([1], [operand]), ns.Constant(operation), law=MathOperation())
    with pytest.raises(ns.SimulationError, match=f"edge 'x' -> 'y'.*{error_name}"):
        ns.Simulation(graph, engine=engine).run(2).weights()


@pytest.mark.parametrize(("operation", "operand", "expected"), [(0, -1000, 0.5), (5, 1e200, 0)])
def test_underflow_and_an_infinite_operand_do_not_raise(operation, operand, expected, engine):
    graph = build_pair(ns.Replay([1], [operand]), ns.Constant(operation), law=MathOperation())
    assert ns.Simulation(graph, engine=engine).run(2).weights() == [expected]
