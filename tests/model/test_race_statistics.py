"""Win probabilities and prototype positions under timing noise, against closed forms."""

import math

import numpy as np
import pytest
from scipy import special, stats

import netsim as ns

LATENCIES = np.array([0.0, 0.3, 0.5, 1.0])


def create_fixed_race(
    latencies, trial_count=20_000, engine="fused", inhibition=None, inputs=None, **faults
):
    """Return a simulation that repeats one sample, with prototypes at distances `latencies`."""
    graph = ns.race_graph(
        ns.Trials([[0.0]], order=np.zeros(trial_count, int)),
        np.reshape(latencies, (-1, 1)),
        competitor=ns.Competitor(distance="euclidean", **faults),
        inhibition_link=inhibition,
        input_link=inputs,
    )
    return ns.Simulation(graph, engine=engine)


def assert_fraction(fraction, expected, trial_count):
    standard_error = np.sqrt(expected * (1 - expected) / trial_count)
    assert np.all(np.abs(fraction - expected) <= 4 * standard_error), (fraction, expected)


def assert_mean(values, expected):
    assert np.mean(values) == pytest.approx(expected, abs=4 * stats.sem(values))


@pytest.mark.parametrize(("shape", "jitter"), [("normal", 0.5), ("gumbel", ns.Gumbel(0.5))])
def test_first_spikes_and_double_winners_match_theory(shape, jitter, engine):
    trial_count = 300 if engine == "agents" else 40_000
    inhibition = ns.Link(0.15, 0.1)
    race = create_fixed_race(LATENCIES, trial_count, engine, inhibition, jitter=jitter).run().race()
    win_probabilities = ns.theory.win_probabilities(LATENCIES, jitter=0.5, shape=shape)
    multi_winner_probability = ns.theory.multi_winner_probability(
        LATENCIES, jitter=0.5, delay=0.15, loss=0.1, shape=shape
    )
    assert_fraction(np.bincount(race.first) / trial_count, win_probabilities, trial_count)
    assert_fraction(race.wrong_winner_rate, 1 - win_probabilities[0], trial_count)
    assert_fraction(race.multi_winner_rate, multi_winner_probability, trial_count)


def test_gumbel_jitter_gives_softmax_win_probabilities():
    race = create_fixed_race(LATENCIES, jitter=ns.Gumbel(0.3)).run().race()
    assert_fraction(race.wins / race.trials, special.softmax(-LATENCIES / 0.3), race.trials)


def test_exponential_jitter_or_input_delay_lets_the_farther_of_two_win():
    for faults in ({"jitter": ns.Exponential(0.5)}, {"inputs": ns.Link(ns.Exponential(0.5))}):
        race = create_fixed_race([0.0, 0.3], **faults).run().race()
        assert_fraction(race.wrong_winner_rate, math.exp(-0.3 / 0.5) / 2, race.trials)


def test_input_noise_is_drawn_for_each_link():
    race = create_fixed_race([10.0, 10.3], inputs=ns.Link(noise=0.5)).run().race()
    assert_fraction(race.wrong_winner_rate, special.ndtr(-0.3 / 0.5 / math.sqrt(2)), race.trials)


def test_equal_exponential_clocks_fire_until_inhibition_arrives():
    simulation = create_fixed_race(
        np.zeros(8), inhibition=ns.Link(0.15), jitter=ns.Exponential(1.0)
    )
    assert_mean(simulation.run().race().winners, 1 + 7 * (1 - math.exp(-0.15)))


def test_competitor_fires_only_if_every_earlier_spike_is_lost():
    probabilities = np.eye(9)[0]  # of each number of spikes so far
    for _ in range(8):
        firing_probabilities = probabilities * 0.3 ** np.arange(9)
        probabilities += np.roll(firing_probabilities, 1) - firing_probabilities
    race = create_fixed_race(np.arange(8.0), inhibition=ns.Link(loss=0.3)).run().race()
    assert_mean(race.winners, probabilities @ np.arange(9))


def measure_latencies(simulation):
    """Return the latencies, of shape (trials, competitors), of a race in which all fire."""
    spikes = simulation.record_spikes()
    race = simulation.run().race()
    times = np.empty((race.trials, len(race.competitors)))
    times[spikes.trials, [index for _, index in spikes.where]] = spikes.times
    return times - race.start_times[:, None]


def test_mismatch_is_drawn_once_and_jitter_in_each_trial():
    lossy_link = ns.Link(loss=1)
    fixed = measure_latencies(
        create_fixed_race(np.zeros(300), 3, inhibition=lossy_link, mismatch=0.5)
    )
    assert fixed[0] == pytest.approx(fixed[2])
    assert stats.kstest(fixed[0], stats.norm(6 * 0.5, 0.5).cdf).pvalue > 1e-4
    varying = measure_latencies(create_fixed_race([0.0], 2000, jitter=0.5))
    assert stats.kstest(varying[:, 0], stats.norm(6 * 0.5, 0.5).cdf).pvalue > 1e-4


def test_random_period_sets_the_trial_intervals(engine):
    trials = ns.Trials(np.zeros((300, 1)), period=ns.Uniform(1, 3))
    race = ns.Simulation(ns.race_graph(trials, [[0.0]]), engine=engine).run().race()
    assert stats.kstest(np.diff(race.start_times), stats.uniform(1, 2).cdf).pvalue > 1e-4


def measure_offsets(initial_offset, **settings):
    """Return half the distance between two prototypes on uniform samples, every 3000 trials."""
    X = np.random.default_rng(0).uniform(-0.5, 0.5, size=(60_000, 1))
    model = ns.Quantizer(
        [[-initial_offset], [initial_offset]], learning_rate=0.002, schedule="constant", **settings
    )
    simulation = model.start(X, order=np.arange(len(X)))
    return np.array(
        [
            np.ptp(simulation.run(trials=trial).weights()[:2]) / 2
            for trial in range(12_000, 60_001, 3000)
        ]
    )


@pytest.mark.parametrize(
    ("faults", "offset"),
    [
        ({}, 1 / 4),
        ({"inhibition_loss": 0.2}, 1 / 6),
        ({"inhibition_delay": 0.1, "distance": "euclidean"}, 0.9 / 4),
        ({"inhibition_delay": 0.31, "distance": "euclidean"}, 0.69 / 4),
        ({"inhibition_delay": 0.1}, (1 + math.sqrt(0.2)) / 8),
        ({"inhibition_delay": 0.1, "inhibition_loss": 0.2, "distance": "euclidean"}, 0.792 / 5.12),
        ({"jitter": 0.12}, ns.theory.prototype_offset("uniform", jitter=0.12)),
    ],
)
def test_faults_reduce_the_offset_of_two_prototypes(faults, offset):
    assert_mean(measure_offsets(0.25, **faults), offset)


@pytest.mark.parametrize(
    ("initial_offset", "delay", "distance"),
    [(0.25, 1 / 3 + 0.01, "euclidean"), (0.25, 0.13, "squared"), (0.02, 0.1, "euclidean")],
)
def test_prototypes_merge_past_the_critical_delay_or_from_a_close_start(
    initial_offset, delay, distance
):
    assert measure_offsets(initial_offset, inhibition_delay=delay, distance=distance)[-1] < 1e-9


def test_lvq1_converges_outside_the_class_means():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100_000)
    X = (2.0 * y - 1 + rng.normal(size=len(y)))[:, None]
    model = ns.LVQ([[-1], [1]], prototype_labels=[0, 1], learning_rate=0.004, schedule="constant")
    simulation = model.start(X, y, order=np.arange(len(y)))
    actual = [
        np.ptp(simulation.run(trials=trial).weights()[:2]) / 2
        for trial in range(10_000, len(y), 3000)
    ]
    assert_mean(actual, 1 / math.erf(math.sqrt(0.5)))
