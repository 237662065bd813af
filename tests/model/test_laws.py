"""Weights under continuous laws, against closed forms and numerical integration."""

import math
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import solve_ivp

import netsim as ns


def build_parallel_synapses(law, count=1, pre=None, post=None, weight=0.0, link=None):
    """Return `count` parallel synapses between two sources, by default both a constant 1."""
    graph = nx.MultiDiGraph()
    graph.add_node("x", neuron=pre or ns.Constant(1.0))
    graph.add_node("y", neuron=post or ns.Constant(1.0))
    graph.add_edges_from([("x", "y")] * count, weight=weight, law=law, link=link or ns.Link())
    return graph


def build_self_loops(law, link, count, rate=0.5):
    """Return `count` telegraphs, each with a synapse that receives its own signal over `link`."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(count), neuron=ns.Telegraph(rate=rate))
    graph.add_edges_from(((node, node) for node in range(count)), law=law, link=link)
    return graph


def assert_mean(values, expected):
    assert np.mean(values) == pytest.approx(expected, abs=4 * stats.sem(values))


def assert_normal(values, mean, variance):
    assert_mean(values, mean)
    assert_mean(np.square(values - mean), variance)
    assert stats.kstest(values, stats.norm(mean, math.sqrt(variance)).cdf).pvalue > 1e-4


def compute_exact_moments(time, decay, initial_weight=0.3, drive=0.8, noise=0.5):
    if not decay:
        return initial_weight + drive * time, noise**2 * time
    decay_factor = math.exp(-decay * time)
    return initial_weight * decay_factor + drive / decay * (1 - decay_factor), noise**2 * (
        1 - decay_factor**2
    ) / (2 * decay)


@pytest.mark.parametrize("decay", [1.5, 1e-14, 0.0, -0.7, 1e4])
def test_noiseless_weight_matches_the_exact_solution(decay, engine):
    graph = build_parallel_synapses(ns.SignalHebbian(decay=decay), pre=ns.Constant(0.8), weight=0.3)
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record(every=0.25)
    simulation.run(2)
    expected = [compute_exact_moments(time, round(decay, 9))[0] for time in trace.times]
    assert trace.values[:, 0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("decay", [1.5, 0.0, -0.7])
def test_step_and_its_samples_have_the_exact_joint_distribution(decay, engine):
    law = ns.SignalHebbian(decay=decay, noise=0.5)
    count = 500 if engine == "agents" else 10_000
    simulation = ns.Simulation(
        build_parallel_synapses(law, count, ns.Constant(0.8), weight=0.3), engine=engine
    )
    trace = simulation.record(every=0.4)
    end = simulation.run(1).weights()
    path = {0.4: trace.values[1], 0.8: trace.values[2], 1.0: end}
    for time, weights in path.items():
        assert_normal(weights, *compute_exact_moments(time, decay))
    for early, late in ((0.4, 0.8), (0.4, 1.0), (0.8, 1.0)):
        mean, variance = compute_exact_moments(late - early, decay, initial_weight=path[early])
        innovation = path[late] - mean
        assert_normal(innovation, 0, variance)
        assert_mean(innovation * (path[early] - path[early].mean()), 0)


def test_stationary_variance_does_not_depend_on_the_step_count():
    constant_source = ns.Replay(np.linspace(0, 10, 37), np.full(37, 0.6))
    graph = build_parallel_synapses(ns.SignalHebbian(decay=1.3, noise=0.4), 5000, constant_source)
    weights = ns.Simulation(graph, engine="fused").run(12).weights()
    assert_normal(weights, 0.6 / 1.3, 0.4**2 / 2.6)


def test_each_synapse_has_its_own_brownian_amplitude(engine):
    amplitudes = np.linspace(0, 2, 41)
    graph = build_parallel_synapses(None, 0)
    graph.add_edges_from(("x", "y", {"law": ns.Law(noise=noise)}) for noise in amplitudes)
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record(every=0.5)
    simulation.run(100)
    increments = np.diff(trace.values, axis=0)
    assert not increments[:, 0].any()
    assert_normal((increments[:, 1:] / amplitudes[1:]).ravel(), 0, 0.5)


def test_independent_telegraphs_give_a_beta_distributed_weight():
    graph = nx.DiGraph()
    for node in range(2000):
        graph.add_node(("x", node), neuron=ns.Telegraph(rate=0.5))
        graph.add_node(("y", node), neuron=ns.Telegraph(rate=1.0))
        graph.add_edge(("x", node), ("y", node), law=ns.SignalHebbian(decay=2.0))
    weights = ns.Simulation(graph, engine="fused").run(10).weights()
    assert_mean(weights**2, ns.theory.telegraph_variance([0.5, 1.0], decay=2.0, noise=0))
    assert stats.kstest(0.5 + weights, stats.beta(0.75, 0.75).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("delay", "loss"), [(0.2, 0.0), (1.0, 0.0), (0.0, 0.3), (0.3, 0.2), (0.3, 1.0)]
)
def test_lag_and_loss_weaken_the_hebbian_mean(delay, loss):
    graph = build_self_loops(ns.SignalHebbian(decay=0.01), ns.Link(delay, loss, noise=0.1), 100)
    weights = ns.Simulation(graph, engine="fused").run(1500).weights()
    assert_mean(0.01 * weights, math.exp(-delay) * (1 - loss) / (1 + loss))


@pytest.mark.parametrize("loss", [0.0, 0.2])
def test_hebbian_mean_under_random_delay_with_overtaken_values_dropped(loss):
    graph = build_self_loops(ns.SignalHebbian(decay=0.01), ns.Link(ns.Exponential(1.0), loss), 100)
    weights = ns.Simulation(graph, engine="fused").run(1500).weights()
    expected = ns.theory.exponential_link_correlation(rate=0.5, mean_delay=1.0, loss=loss)
    assert_mean(0.01 * weights, expected)


def test_hebbian_mean_under_random_delay_with_overtaken_values_kept():
    rng = np.random.default_rng(0)
    flip_ages = rng.exponential(2.0, size=(100_000, 30)).cumsum(axis=1)  # newest first
    since_arrival = flip_ages - rng.exponential(1.0, size=flip_ages.shape)
    agreement = (-1.0) ** np.where(since_arrival > 0, since_arrival, np.inf).argmin(axis=1)
    link = ns.Link(ns.Exponential(1.0), drop_overtaken=False)
    simulation = ns.Simulation(
        build_self_loops(ns.SignalHebbian(decay=0.01), link, 100), engine="fused"
    )
    means = 0.01 * simulation.run(1500).weights()
    standard_error = math.hypot(stats.sem(means), stats.sem(agreement))
    assert means.mean() == pytest.approx(agreement.mean(), abs=4 * standard_error)
    assert simulation.counts.dropped == 0


PRE = ns.Replay([0.0, 0.7, 1.1, 2.5], [1.0, -0.5, 2.0, 0.0])
POST = ns.Replay([0.2, 1.0, 1.9], [0.5, 1.5, -1.0])


def integrate_reference(slopes, initial_state, times, delay):
    """Solve state' = slopes(state, pre, post) numerically, under PRE, delayed, and POST."""

    def get_held_value(source, time):
        return np.r_[0.0, source.values][np.searchsorted(source.times, time)]

    breakpoints = np.unique(np.r_[0.0, times, PRE.times + delay, POST.times])
    states = {0.0: np.array(initial_state, float)}
    for begin, end in pairwise(breakpoints):
        signals = (
            get_held_value(PRE, (begin + end) / 2 - delay),
            get_held_value(POST, (begin + end) / 2),
        )
        states[end] = solve_ivp(
            lambda _, state, *signals: slopes(state, *signals),
            (begin, end),
            states[begin],
            "DOP853",
            args=signals,
            rtol=1e-12,
            atol=1e-13,
        ).y[:, -1]
    return np.array([states[time][0] for time in times])


def record_weight_trace(law, engine):
    graph = build_parallel_synapses(law, pre=PRE, post=POST, weight=0.2, link=ns.Link(0.15))
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record(every=0.25)
    simulation.run(3)
    return trace.times, trace.values[:, 0]


@pytest.mark.parametrize(
    ("law", "slope"),
    [
        (ns.SignalHebbian(decay=0.7), lambda m, pre, post: pre * post - 0.7 * m),
        (ns.RandomCompetitive(rate=0.7), lambda m, pre, post: 0.7 * post * (pre - m)),
    ],
)
def test_linear_law_solves_its_equation_under_changing_signals(law, slope, engine):
    times, weights = record_weight_trace(law, engine)
    assert weights == pytest.approx(integrate_reference(slope, [0.2], times, 0.15), abs=1e-10)


@pytest.mark.parametrize("decay", [0.0, 0.7, 3.0, 8.0])
def test_differential_hebbian_learning_solves_its_equation(decay, engine):
    def slopes(state, pre, post):
        velocities = 1.5 * (np.array([pre, post]) - state[1:])
        return [2 * velocities.prod() - decay * state[0], *velocities]

    law = ns.DifferentialHebbian(decay=decay, coupling=2, filter_rate=1.5)
    times, weights = record_weight_trace(law, engine)
    assert weights == pytest.approx(
        integrate_reference(slopes, [0.2, 0, 0], times, 0.15), abs=1e-10
    )


@pytest.mark.parametrize("delay", [0.0, 0.2, 1.0])
def test_differential_hebbian_mean_turns_negative_with_lag(delay):
    graph = build_self_loops(
        ns.DifferentialHebbian(decay=0.03, noise=0.1), ns.Link(delay), 100, 1.5
    )
    weights = ns.Simulation(graph, engine="fused").run(400).weights()
    assert_mean(0.03 * weights, (9 * math.exp(-3 * delay) - 3 * math.exp(-delay)) / 8)


@dataclass(frozen=True, kw_only=True)
class Cubic(ns.NonlinearLaw):
    def drift(self, weight, pre, post):
        return pre * post - weight * weight * weight


def test_sub_steps_converge_at_third_order(engine):
    expected = integrate_reference(lambda m, pre, post: pre * post - m**3, [0.2], [3.0], 0.15)[0]
    errors = [
        abs(record_weight_trace(Cubic(step=step), engine)[1][-1] - expected)
        for step in (0.01, 0.005, 0.0025)
    ]
    assert -np.diff(np.log2(errors)) == pytest.approx([3, 3], abs=0.1)


def test_noisy_nonlinear_law_converges_to_its_boltzmann_distribution():
    graph = build_parallel_synapses(Cubic(noise=1.0, step=0.02), 4000, pre=ns.Constant(0.0))
    weights = ns.Simulation(graph, engine="fused").run(8).weights()
    boltzmann = stats.gennorm(4, scale=2**0.25)  # its density is proportional to exp(-m**4 / 2)
    assert_mean(weights**2, boltzmann.var())
    assert stats.kstest(weights, boltzmann.cdf).pvalue > 1e-4


@dataclass(frozen=True, kw_only=True)
class DecayWithJumps(ns.Law):
    def flow(self, pre, post):
        return 1.0, 0.0

    def on_arrival(self, weight, pre, post):
        return weight + pre * post


def test_law_can_combine_flow_and_jumps(engine):
    jumps = {0.0: 0.2, 0.85: -0.5 * 0.5, 1.25: 2.0 * 1.5}
    expected = sum(size * math.exp(time - 3) for time, size in jumps.items())
    assert record_weight_trace(DecayWithJumps(), engine)[1][-1] == pytest.approx(expected)


@pytest.mark.parametrize("signal", [None, ns.Logistic(2.0)])
def test_random_competitive_law_moves_the_winner_while_its_signal_is_on(signal, engine):
    X = np.random.default_rng(0).normal(size=(40, 2))
    prototypes = np.array([[0.2, 0.3], [0.8, 0.6], [0.1, 0.9]])
    law = ns.RandomCompetitive(rate=0.4)
    competitor = ns.Competitor(pulse=0.5)
    graph = ns.race_graph(ns.Trials(X, signal=signal), prototypes, law=law, competitor=competitor)
    weights = ns.Simulation(graph, engine=engine).run().weights()
    for sample in 1 / (1 + np.exp(-2 * X)) if signal else X:
        winner = np.square(sample - prototypes).sum(axis=1).argmin()
        prototypes[winner] += (1 - math.exp(-0.4 * 0.5)) * (sample - prototypes[winner])
    assert weights[:6] == pytest.approx(prototypes.T.ravel(), abs=1e-12)


def test_gated_winners_fluctuate_about_their_centroids_and_a_loser_diffuses():
    rng = np.random.default_rng(0)
    feature_count = 400
    trial_count = 400
    centers = np.outer([-3.0, 3.0, 100.0], np.ones(feature_count))
    X = centers[rng.integers(2, size=trial_count)] + 0.1 * rng.normal(
        size=(trial_count, feature_count)
    )
    # A base far longer than the distances puts each win signal at the end of its period.
    graph = ns.race_graph(
        ns.Trials(X, period=1000.0),
        centers,
        law=ns.RandomCompetitive(rate=1e-3, noise=1e-3),
        competitor=ns.Competitor(base=690, pulse=300),
    )
    simulation = ns.Simulation(graph, engine="fused")
    errors = np.array(
        [
            simulation.run(1000.0 * trial).weights()[: centers.size].reshape(-1, 3).T - centers
            for trial in range(40, trial_count + 1, 10)
        ]
    )
    expected = ns.theory.gated_variance(
        1e-3, hold=300, period=1000, cell_variance=0.01, win_probability=0.5, noise=1e-3
    )
    assert_mean(np.square(errors[:, :2]).mean(axis=(1, 2)), expected)
    assert_normal(errors[-1, 2], 0, 1e-6 * 1000 * trial_count)
    assert simulation.race().dead == (2,)


def test_weight_noise_perturbs_every_prototype_once_per_trial(engine):
    trials = ns.Trials(np.zeros((9, 150)))
    prototypes = np.zeros((2, 150))
    competitor = ns.Competitor(weight_noise=0.1)
    graph = ns.race_graph(trials, prototypes, law=ns.UCL(rate=0), competitor=competitor)
    assert_normal(ns.Simulation(graph, engine=engine).run().weights()[:300], 0, 9 * 0.1**2)


def test_differential_law_does_not_learn_a_step_from_while_it_was_frozen(engine):
    step = [ns.Replay([10], [1])]
    graph = ns.hebbian_graph(step, step, law=ns.DifferentialHebbian(decay=0))
    simulation = ns.Simulation(graph, engine=engine).run(5)
    simulation.freeze()
    simulation.run(12).unfreeze()
    expected = math.exp(-2 * 2) / 2  # the integral of exp(-2 t), from 2 after the step
    assert simulation.run(200).weights()[0] == pytest.approx(expected)
