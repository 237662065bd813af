"""Each fast path is used where it is eligible, only there, and changes no result."""

import math
import os
from dataclasses import dataclass

import numpy as np
import pytest
from generated import CappedDistance, build_pair, choose, get_results

import netsim as ns

X = np.random.default_rng(0).normal(size=(50, 3))
SEED_MULTIPLIER = int(os.environ.get("NETSIM_MORE_SEEDS", "1"))


def count_fast_paths(graph, until=None):
    return ns.Simulation(graph, engine="fused").run(until).shortcuts


def build_race(**settings):
    return ns.race_graph(ns.Trials(X), X[:8], law=ns.UCL(), **settings)


@pytest.mark.parametrize("fast_path", ["groups", "bounds", "whole_samples", "whole_trials"])
def test_basic_race_uses_the_fast_path_in_every_trial(fast_path):
    assert count_fast_paths(build_race(competitor=ns.Competitor(jitter=0.1)))[fast_path] == len(X)


def test_shared_delay_keeps_competitor_groups():
    assert count_fast_paths(build_race(input_link=ns.Link(0.1)))["groups"] == len(X)


def test_lossy_inputs_use_batched_input():
    assert count_fast_paths(build_race(input_link=ns.Link(loss=0.1)))["whole_samples"] == len(X)


def test_fast_paths_resume_after_an_intervention():
    simulation = ns.Simulation(build_race(), engine="fused").run(trials=10)
    simulation.set_competitors(jitter=0.1)
    assert simulation.run().shortcuts["groups"] == len(X)


def test_synapse_onto_a_source_uses_deferred_updates():
    assert (
        count_fast_paths(build_pair(law=ns.SignalHebbian(), link=ns.Link(0.1)), 50)["catching_up"]
        > 30
    )


def test_simultaneous_signals_form_event_chains():
    graph = ns.hebbian_graph([ns.PoissonSpikes()], [ns.LIF()] * 3, law=ns.STDP())
    simulation = ns.Simulation(graph, engine="fused").run(50)
    assert simulation.shortcuts == {"convoys": simulation.counts.sent * 2 / 3}


def test_subclasses_of_competitor_and_link_disable_fast_paths():
    @dataclass(frozen=True, kw_only=True)
    class UserCompetitor(ns.Competitor):
        pass

    class UserLink(ns.Link):
        pass

    assert "groups" not in count_fast_paths(build_race(competitor=UserCompetitor()))
    assert "groups" not in count_fast_paths(build_race(input_link=UserLink()))
    assert count_fast_paths(build_pair(law=ns.SignalHebbian(), link=UserLink(0.1)), 50) == {}


@pytest.mark.parametrize("delay", [0.3, ns.Exponential(0.3), ns.Gamma(0.3, 0.3)])
@pytest.mark.parametrize("base", [None, 0.5, 0.0])
@pytest.mark.parametrize("period", [None, 4.0])
def test_batched_input_with_delays_is_bitwise_identical(delay, base, period):
    graph = ns.race_graph(
        ns.Trials(X, X[:, 0].astype(int) % 2, period=period),
        X[:6],
        labels=[0, 1] * 3,
        law=ns.GLVQ(),
        competitor=ns.Competitor(base=base, jitter=0.1, weight_noise=0.01, conscience=1.0),
        input_link=ns.Link(delay, loss=0.2 * (delay != 0.3)),
    )
    agents, fused = (ns.Simulation(graph, engine=engine) for engine in ("agents", "fused"))
    for time in np.arange(0.1, 150, 3.3):
        assert fused.run(time).counts == agents.run(time).counts
    assert get_results(fused.run(), graph) == get_results(agents.run(), graph)
    assert fused.shortcuts["whole_samples"] == len(X)


@pytest.mark.parametrize(
    "change", [lambda simulation: simulation.set_noise(0.1), lambda simulation: simulation.record()]
)
def test_engines_agree_after_a_race_loses_its_fast_paths(change):
    graph = build_race()
    results = []
    for engine in ("agents", "fused"):
        simulation = ns.Simulation(graph, engine=engine).run(trials=10)
        change(simulation)
        results.append(get_results(simulation.run(), graph))
    assert results[0] == results[1]


class SingularDistance(ns.Distance):
    """A distance that can be negative, and is undefined at a synapse's initial held value, 0."""

    def term(self, weight, pre):
        return 1e-9 / pre - weight * pre


class NonMonotonicDistance(ns.Distance):
    def finish(self, total):
        return 3 * math.cos(total)


@pytest.mark.parametrize(
    "distance", [CappedDistance(), SingularDistance(), NonMonotonicDistance()], ids=type
)
@pytest.mark.parametrize("base", [0.5, 4.0, 50.0])
@pytest.mark.parametrize("law", [ns.UCL(), ns.LVQ1()], ids=type)
def test_user_defined_distance_with_delayed_inputs_is_bitwise_identical(distance, base, law):
    graph = ns.race_graph(
        ns.Trials(X, np.arange(len(X)) % 2),
        X[:6],
        labels=np.arange(6) % 2,
        law=law,
        competitor=ns.Competitor(distance=distance, base=base),
        input_link=ns.Link(0.5),
    )
    agents, fused = (ns.Simulation(graph, engine=engine) for engine in ("agents", "fused"))
    inputs = [edge for edge in graph.edges if edge[0][0] == "input"]
    for simulation in (agents, fused):
        simulation.run(trials=5).set_link(inputs, delay=ns.Exponential(0.5), loss=0.1)
    assert get_results(fused.run(), graph) == get_results(agents.run(), graph)
    if base == 50 and not isinstance(distance, NonMonotonicDistance):
        assert fused.shortcuts["whole_trials"] >= len(X) - 6


def test_negative_relevance_raises(engine):
    class Overshooting(ns.GRLVQ):
        def reweigh(self, relevance, share, gain, win):
            return relevance - 100 * share

    trials = ns.Trials(X, np.arange(len(X)) % 2)
    graph = ns.race_graph(trials, X[:6], labels=np.arange(6) % 2, law=Overshooting())
    with pytest.raises(ns.SimulationError, match="`reweigh` must return"):
        ns.Simulation(graph, engine=engine).run()


@pytest.mark.parametrize("link", [ns.Link(5.0, loss=1e-9), ns.Link(5 + ns.Uniform(0, 0.1))])
@pytest.mark.parametrize("distance", ["squared", "dot"])
def test_long_shared_input_delay_uses_direct_trials(link, distance):
    graph = build_race(input_link=link, competitor=ns.Competitor(distance=distance, base=50))
    assert count_fast_paths(graph)["whole_trials"] == len(X)


def generate_isolated_race(seed):
    """Return a race in which integer samples give ties, and an outlier gives large times."""
    rng = np.random.default_rng([seed, 16])
    samples = X.round(choose(rng, 0, 9))
    competitor_count = choose(rng, 1, 4, 9, 35)
    law = choose(rng, ns.UCL(), ns.DCL(), ns.LVQ1(), ns.OLVQ1(), None, ns.RandomCompetitive())
    device = choose(rng, None, None, ns.Device(-2, 2, gain_spread=0.2), ns.Device(-9, 9, drift=0.1))
    if not (device or isinstance(law, ns.RandomCompetitive)):
        samples[3] *= choose(rng, 1, 1e11)

    def generate_link():
        delays = 0.0, 0.0, 1.0, ns.Exponential(0.5), ns.Gamma(0.3, 0.3), ns.Empirical([0, 1])
        delays += (2 + ns.Exponential(0.3),)
        return ns.Link(
            choose(rng, *delays),
            loss=choose(rng, 0.0, 0.0, 0.3, ns.Bursts(0.2, 2)),
            noise=choose(rng, 0.0, 0.0, 0.2),
            bus=choose(rng, *[None] * 5, ns.Bus(0.01), ns.Bus(0.05, capacity=9)),
        )

    return ns.race_graph(
        ns.Trials(samples, rng.integers(3, size=50), rng.integers(50, size=25)),
        samples[rng.integers(4, 50, size=competitor_count)],
        labels=np.arange(competitor_count) % 3,
        law=law,
        competitor=ns.Competitor(
            distance=choose(rng, "squared", "squared", "euclidean", "dot"),
            jitter=choose(rng, 0.0, 0.0, 0.5, ns.Gumbel(0.5)),
            clock_mismatch=choose(rng, 0.0, 0.0, 0.2),
            base=choose(rng, None, None, 0.0, 2.0),
            weight_noise=choose(rng, 0.0, 0.05),
            conscience=choose(rng, 0.0, 2.0),
            covariance_rate=choose(rng, 0.0, 0.1),
            pulse=choose(rng, None, 0.25),
        ),
        input_link=choose(rng, ns.Link(), generate_link(), generate_link()),
        inhibition_link=generate_link(),
        device=device,
    )


@pytest.mark.parametrize("seed", range(150 * SEED_MULTIPLIER))
def test_direct_trials_are_bitwise_identical(seed, tmp_path):
    graph = generate_isolated_race(seed)
    agents, fused = (ns.Simulation(graph, seed, engine) for engine in ("agents", "fused"))
    assert fused.run(trials=9).counts == agents.run(trials=9).counts
    assert get_results(fused, graph) == get_results(agents, graph)
    fused.save(tmp_path / "run.npz")
    resumed = ns.Simulation(graph, seed, "agents").restore(tmp_path / "run.npz")
    expected = get_results(agents.run(), graph), agents.counts
    for simulation in (fused, resumed):
        assert (get_results(simulation.run(), graph), simulation.counts) == expected


@pytest.mark.parametrize(
    ("name", "settings", "until", "reason"),
    [
        ("groups", {"input_link": ns.Link(loss=0.1)}, None, "no loss, noise or bus"),
        ("bounds", {"competitor": ns.Competitor(distance="dot")}, None, "squared or Euclidean"),
        ("whole_trials", {}, 50.0, "without `until`"),
        ("whole_trials", {"law": ns.NeuralGas()}, None, "more than one of them fires"),
        ("catching_up", {}, None, "every weight affects a neuron"),
        ("shared_drift", {}, None, "no device has drift"),
    ],
)
def test_explanation_names_why_a_fast_path_was_not_taken(name, settings, until, reason):
    samples = np.random.default_rng(0).normal(size=(20, 3))
    graph = ns.race_graph(ns.Trials(samples), samples[:4], **{"law": ns.UCL()} | settings)
    simulation = ns.Simulation(graph, engine="fused").run(until)
    explanations = simulation.explain_shortcuts()
    assert reason in explanations[name]
    all_names = ns.Simulation(graph, engine="agents").explain_shortcuts()
    assert sorted([*explanations, *simulation.shortcuts]) == sorted(all_names)


def test_explanation_names_the_synapse_property_that_prevents_deferral():
    graph = build_pair(law=ns.SignalHebbian(), device=ns.Device())
    explanations = ns.Simulation(graph, engine="fused").run(5).explain_shortcuts()
    assert explanations["catching_up"] == "a synapse has a device"
