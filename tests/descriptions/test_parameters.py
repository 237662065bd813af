"""Invalid parameters raise `InputError` at construction, with the parameter's name."""

import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from generated import build_pair

import netsim as ns


@pytest.mark.parametrize("invalid_value", [math.nan, math.inf, -1.0, "1", None])
@pytest.mark.parametrize(
    ("cls", "name"),
    [
        *((ns.Link, name) for name in ("delay", "loss", "noise")),
        *((ns.Competitor, name) for name in ("jitter", "mismatch", "weight_noise")),
        (ns.Exponential, "mean"),
        (ns.Telegraph, "rate"),
        (ns.SignalHebbian, "noise"),
        (ns.LVQ1, "rate"),
    ],
)
def test_an_invalid_parameter_is_rejected_by_name(cls, name, invalid_value):
    with pytest.raises(ns.InputError, match=name):
        cls(**{name: invalid_value})


def test_a_redeclared_field_keeps_its_range():
    @dataclass(frozen=True, kw_only=True)
    class Slow(ns.UCL):
        rate: float = 0.001
        offset: float = -1.0

    assert Slow().rate == 0.001
    assert Slow(rate=0).rate == 0.0
    with pytest.raises(ns.InputError, match=r"Slow\.rate must be a finite number, 0 or more, not"):
        Slow(rate=-1)
    with pytest.raises(ns.InputError, match=r"Slow\.offset must be a finite number, not inf"):
        Slow(offset=math.inf)


@pytest.mark.parametrize("delay", [ns.Normal(mean=1, sd=0.1), ns.Uniform(-1, 1)])
def test_a_delay_that_can_be_negative_is_rejected(delay):
    with pytest.raises(ns.InputError, match="delay cannot be negative"):
        ns.Link(delay)


def test_a_misspelled_hook_is_rejected():
    class Typo(ns.Law):
        def flwo(self, pre, post):
            return 1.0, pre

    with pytest.raises(ns.InputError, match=r"Typo must define flow.*Did you mean 'flow'"):
        ns.Simulation(build_pair(law=Typo()))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ns.Link(10**400), "Link.delay"),
        (lambda: ns.Link(ns.Exponential(1e308)), "Link.delay"),
        (lambda: ns.Competitor(jitter=1e308), "jitter"),
        (lambda: ns.Competitor(weight_noise=1e308), "weight_noise"),
        (lambda: ns.Gamma(1e-200, 1), "Gamma.sd"),
        (lambda: ns.Competitor(label=2**32), "label"),
        (lambda: ns.Trials([[0.0]], labels=[2**32]), "labels"),
        (lambda: ns.Trials(np.zeros((2, 0))), "a feature"),
        (lambda: ns.Trials([[0.0]], signal=np.sum), "Trials.signal"),
        (lambda: ns.Input(np.zeros((2, 1)), 0), "Input.trials"),
        (lambda: ns.race_graph(np.zeros((2, 1)), [[0.0]]), "trials must be like"),
        (lambda: ns.Simulation(build_pair(), env=5), "env must be like"),
        (lambda: ns.Simulation(build_pair(ns.Scripted(lambda port: None))), "node 'x'.*yield"),
        (lambda: ns.Simulation(build_pair()).race(), "no race"),
        (lambda: ns.Simulation(build_pair()).record_spikes(["x"]), "'x' is not a competitor"),
        (lambda: ns.Simulation(nx.relabel_nodes(build_pair(), {"x": 7})).signals(7), r"like \[7\]"),
    ],
)
def test_a_value_that_overflows_or_has_the_wrong_type_is_rejected(build, message):
    with pytest.raises(ns.InputError, match=message):
        build()


def test_laws_with_slots_keep_distinct_parameters(engine):
    @dataclass(frozen=True, kw_only=True, slots=True)
    class Towards(ns.Law):
        level: float

        def flow(self, pre, post):
            return 1.0, self.level

    graph = build_pair(law=Towards(level=1.0))
    graph.add_edge("y", "x", law=Towards(level=2.0))
    assert ns.Simulation(graph, engine=engine).run(50).weights() == pytest.approx([1, 2])


def test_a_default_overridden_without_the_dataclass_decorator_is_rejected():
    class Quick(ns.SignalHebbian):
        decay = 5.0

    with pytest.raises(ns.InputError, match=r"Quick sets decay = 5\.0, which has no effect"):
        ns.Simulation(build_pair(law=Quick()))


def test_a_schedule_shorter_than_the_trials_is_rejected():
    class Short(ns.UCL):
        def rates(self, trials):
            return np.ones(1)

    with pytest.raises(ns.InputError, match=r"Short\.rates"):
        ns.Simulation(ns.race_graph(ns.Trials(np.zeros((9, 1))), [[1.0]], law=Short()))
