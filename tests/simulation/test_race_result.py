"""The statistics of a race."""

import math

import numpy as np
import pytest

import netsim as ns


def test_dead_merged_diverging_and_silent_are_reported(engine):
    samples = np.random.default_rng(0).normal(size=(50, 2))
    graph = ns.race_graph(
        ns.Trials(samples, period=1.0),
        [[0, 0], [0, 0], [90, 90]],
        law=ns.UCL(),
        inhibition_link=ns.Link(0.1),
    )
    race = ns.Simulation(graph, engine=engine).run().race()
    assert (race.merged, race.dead, race.diverging) == ((0, 1), (2,), ())
    assert race.silent_rate == pytest.approx(math.exp(-0.5), abs=4 * 0.07)  # P(|x|^2 > 1)


@pytest.mark.parametrize("start", [0.5, 20.0])
def test_only_a_prototype_that_moves_outwards_is_diverging(start):
    def find_diverging(label):
        trials = ns.Trials([[-1.0], [0.0], [1.0]], [0] * 3, order=[0] * 20)
        graph = ns.race_graph(trials, [[start]], labels=[label], law=ns.LVQ1(rate=0.15))
        return ns.Simulation(graph).run().race().diverging

    assert find_diverging(label=0) == ()
    assert find_diverging(label=1) == (0,)


def test_a_trial_that_is_still_open_is_not_silent(engine):
    simulation = ns.Simulation(ns.race_graph(ns.Trials(np.zeros((5, 1))), [[1.0]]), engine=engine)
    race = simulation.run(2.5).race()
    assert (race.trials, race.silent_rate) == (3, 0)
