"""Behaviour is inferred from accesses on a hook's own argument, and never from a name."""

import functools
import math
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from generated import build_pair

import netsim as ns


class Integrator(ns.Neuron):
    """Its activation is the sum of the spikes, unless a subclass reads `cell.spikes`."""

    spikes = 7.0

    def flow(self, total, signal):
        return 0.0, 0.0

    def react(self, cell):
        return cell.activation + 0 * self.spikes

    def read_second(self, first, second):
        return second.spikes

    @staticmethod
    def read_static(context):
        return context.spikes


class Reader(Integrator):
    def react(self, cell):
        return cell.spikes


def read_spikes(owner, scale=1.0):
    return scale * owner.spikes


def return_argument(value):
    return value


def forward_arguments(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords)

    return wrapper


def read_through_alias(self, cell):
    alias = cell
    return alias.spikes


def read_in_closure(self, cell):
    def read():
        return cell.spikes

    return read()


def read_in_exception_handler(self, cell):
    try:
        return 1 / 0
    except ZeroDivisionError:
        return cell.spikes


class InheritingReader(Reader):
    def react(self, cell):
        return super().react(cell)


def run_integrator(neuron):
    graph = build_pair(ns.SpikeTimes([1, 2, 3]), neuron, weight=1.0)
    return ns.Simulation(graph).run(5).activations().item()


def make_integrator(react, **class_attributes):
    return type("Custom", (Integrator,), {"react": react, **class_attributes})()


@pytest.mark.parametrize(
    "react",
    [
        Reader.react,
        read_through_alias,
        read_in_closure,
        read_in_exception_handler,
        forward_arguments(Reader.react),
        lambda self, cell: read_spikes(cell),
        lambda self, cell: read_spikes(scale=2.0 if cell.time else 1.0, owner=cell),
        lambda self, cell: self.read_second(self, cell),
        lambda self, cell: self.read_static(cell),
        lambda self, cell: Reader.react(self, cell),
        lambda self, cell: return_argument(cell).spikes,
        lambda self, cell: sum(cell.spikes for _ in range(2)),
        lambda self, cell: max([cell.spikes for _ in range(2)]),
    ],
)
def test_spikes_that_a_hook_reads_do_not_add_to_the_activation(react):
    assert run_integrator(make_integrator(react)) == 0.0


def test_an_access_is_followed_through_super():
    assert run_integrator(InheritingReader()) == 0.0


@pytest.mark.parametrize(
    "react",
    [
        Integrator.react,
        lambda self, cell: read_spikes(self),
        lambda self, cell: self.read_second(cell, self),
        lambda self, cell: (lambda cell: cell.spikes)(self),
        lambda self, cell: len(repr(cell)),
    ],
)
def test_an_attribute_of_another_object_does_not_change_spike_handling(react):
    assert run_integrator(make_integrator(react)) == 3.0


def test_a_class_must_declare_spike_handling_that_cannot_be_inferred():
    def react(self, cell):
        return getattr(cell, "time")  # noqa: B009

    with pytest.raises(ns.InputError, match=r"edge 'x' -> 'y'.*Declare reads_spikes"):
        run_integrator(make_integrator(react))
    assert run_integrator(make_integrator(react, reads_spikes=True)) == 0.0
    assert run_integrator(make_integrator(react, reads_spikes=False)) == 3.0
    with pytest.raises(ns.InputError, match=r"reads_spikes = False, but reads cell\.spikes"):
        run_integrator(make_integrator(Reader.react, reads_spikes=False))


def test_a_redefined_helper_function_is_analyzed_again(monkeypatch):
    neuron = make_integrator(lambda self, cell: read_spikes(cell))
    assert run_integrator(neuron) == 0.0
    monkeypatch.setitem(globals(), "read_spikes", lambda cell: cell.time)
    assert run_integrator(neuron) == 3.0


def test_an_unrelated_name_does_not_change_the_noise_of_a_law():
    class Plain(ns.Law):
        def on_pre(self, synapse):
            synapse.weight += 1.0

    class Renamed(ns.Law):
        normal = 1.0

        def on_pre(self, synapse):
            synapse.weight += self.normal

    plain, renamed = (
        ns.Simulation(build_pair(law=law(noise=0.5))).run(9).weights() for law in (Plain, Renamed)
    )
    assert plain == renamed


def draw_in_nested_function(self, pre, post):
    def draw():
        return np.random.random()

    return 1.0, draw()


def draw_after_local_import(self, pre, post):
    from random import random

    return 1.0, random()


@pytest.mark.parametrize(
    "flow",
    [
        draw_in_nested_function,
        draw_after_local_import,
        lambda self, pre, post: (1.0, sum(np.random.random() for _ in range(2))),
        lambda self, pre, post: (1.0, sum(self.generator.random() for _ in range(2))),
        lambda self, pre, post: (1.0, self.sample),
    ],
)
def test_an_unseeded_draw_is_rejected_wherever_it_is(flow):
    attributes = {
        "flow": flow,
        "generator": np.random.default_rng(0),
        "sample": property(lambda self: np.random.random()),
    }
    with pytest.raises(ns.InputError, match="the seed does not fix"):
        ns.Simulation(build_pair(law=type("Unseeded", (ns.Law,), attributes)()))


def test_an_unseeded_draw_in_a_function_valued_field_is_rejected():
    @dataclass(frozen=True, kw_only=True)
    class Configurable(ns.Law):
        get_drive: Callable[[], float]

        def flow(self, pre, post):
            return 1.0, self.get_drive()

    ns.Simulation(build_pair(law=Configurable(get_drive=lambda: 1.0)))
    with pytest.raises(ns.InputError, match="the seed does not fix"):
        ns.Simulation(build_pair(law=Configurable(get_drive=lambda: np.random.random())))


def test_a_field_named_random_is_not_a_draw():
    class Named(ns.Law):
        random = 2.0

        def flow(self, pre, post):
            return 1.0, np.abs(self.random)

    assert ns.Simulation(build_pair(law=Named())).run(50).weights() == pytest.approx([2.0])


def reset_time(context):
    context.time = 0.0


class WritesInput(ns.Neuron):
    def react(self, cell):
        cell.input *= 2
        return cell.input


class WritesTime(ns.Law):
    def on_pre(self, synapse):
        reset_time(synapse)


class WritesRate(ns.CompetitiveLaw):
    def gain(self, win):
        win.rate = 0.5
        return win.rate


class WritesMemoryTooLate(ns.GRLVQ):
    def reweigh(self, relevance, share, gain, win):
        win.memory += 1
        return relevance


def build_race(law):
    trials = ns.Trials([[0.0]], labels=[0])
    return ns.race_graph(trials, [[1.0], [2.0]], labels=[0, 1], law=law)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (build_pair(target=WritesInput()), "WritesInput.react assigns to 'input'"),
        (build_pair(law=WritesTime()), "WritesTime.on_pre assigns to 'time'"),
        (build_race(WritesRate()), "WritesRate.gain assigns to 'rate'"),
        (build_race(WritesMemoryTooLate()), "reweigh assigns to 'memory'"),
    ],
)
def test_assigning_a_read_only_field_is_rejected(graph, message, engine):
    with pytest.raises(ns.InputError, match=message):
        ns.Simulation(graph, engine=engine)


def test_an_assignment_that_the_analysis_cannot_see_raises_at_run_time(engine):
    class Indirect(ns.Law):
        def on_pre(self, synapse):
            contexts = (synapse, synapse)
            contexts[0].weight += 1.0
            if contexts[1].time > 1:
                contexts[1].pre = 0.0

    simulation = ns.Simulation(build_pair(ns.SpikeTimes([1, 2]), law=Indirect()), engine=engine)
    assert simulation.run(1.5).weights() == [1.0]
    with pytest.raises(ns.SimulationError, match="on_pre assigns to 'pre', which is read-only"):
        simulation.run(3)


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports are new in Python 3.15")
def test_lazy_imports_in_a_hook_are_resolved():
    source = """
lazy import math
lazy from math import tanh
lazy from random import random
class Decay(ns.Law):
    def flow(self, pre, post):
        return 1.0, math.exp(-pre) + tanh(post)
class Unseeded(ns.Law):
    def flow(self, pre, post):
        return 1.0, random()
"""
    namespace = {"ns": ns, "__name__": "script"}
    exec(source, namespace)
    simulation = ns.Simulation(build_pair(ns.Constant(), law=namespace["Decay"]()), engine="fused")
    assert simulation.run(50).weights() == pytest.approx([math.exp(-1) + math.tanh(1)])
    with pytest.raises(ns.InputError, match="the seed does not fix"):
        ns.Simulation(build_pair(law=namespace["Unseeded"]()))


@pytest.mark.parametrize("target", [ns.Constant(), ns.PoissonSpikes(), ns.SpikeTimes([1])])
def test_an_edge_into_a_source_warns_unless_it_learns_or_has_weight_zero(target):
    with pytest.warns(ns.NetsimWarning, match="edge 'x' -> 'y' has no effect"):
        ns.Simulation(build_pair(target=target))
    with warnings.catch_warnings(action="error"):
        ns.Simulation(build_pair(target=target, weight=0.0))
        ns.Simulation(build_pair(target=target, law=ns.Law(noise=0.1)))
        ns.Simulation(build_race(law=None))
