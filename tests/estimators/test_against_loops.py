"""With ideal links, a race equals a reference loop that selects the winner by `argmin`."""

import numpy as np
import pytest
from scipy.special import expit

import netsim as ns

RATE = 0.1
TRIAL_COUNT = 150


@pytest.fixture
def dataset():
    """Samples and labels in the order of presentation, and six labelled prototypes."""
    rng = np.random.default_rng(3)
    y = rng.integers(3, size=TRIAL_COUNT)
    classes = np.arange(6) % 3
    centres = rng.normal(size=(3, 4))
    X, initial = (centres[c] + rng.normal(size=(len(c), 4)) for c in (y, classes))
    return X, y, initial, classes


def compute_squared_distances(prototypes, x):
    return np.square(x - prototypes).sum(axis=1)


def fit_quantizer(X, initial, **parameters):
    parameters = {"learning_rate": RATE, "schedule": "constant"} | parameters
    return ns.Quantizer(initial, **parameters).fit(X, order=range(len(X)))


def fit_classifier(dataset, **parameters):
    X, y, initial, classes = dataset
    model = ns.LVQ(initial, prototype_labels=classes, learning_rate=RATE, schedule="constant")
    return model.set_params(**parameters).fit(X, y, order=range(len(X)))


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("constant", np.full(TRIAL_COUNT, RATE)),
        ("linear", RATE * (1 - np.arange(TRIAL_COUNT) / TRIAL_COUNT)),
        ("harmonic", RATE / np.arange(1, TRIAL_COUNT + 1)),
        (np.linspace(0, 0.5, TRIAL_COUNT), np.linspace(0, 0.5, TRIAL_COUNT)),
    ],
)
def test_ucl_moves_the_nearest_prototype_at_the_scheduled_rate(dataset, schedule, rates, engine):
    X, _, initial, _ = dataset
    prototypes = initial.copy()
    winners = []
    for x, rate in zip(X, rates, strict=True):
        winner = compute_squared_distances(prototypes, x).argmin()
        winners.append(winner)
        prototypes[winner] += rate * (x - prototypes[winner])
    model = fit_quantizer(X, initial, schedule=schedule, engine=engine)
    assert model.prototypes_ == pytest.approx(prototypes, abs=1e-12)
    assert model.race_.first.tolist() == winners


def test_dcl_moves_a_winner_only_on_a_rising_signal(dataset, engine):
    X, _, initial, _ = dataset
    prototypes = initial.copy()
    previous_signals = np.zeros(len(initial))
    for x in X:
        winner = compute_squared_distances(prototypes, x).argmin()
        signals = np.eye(len(prototypes))[winner]
        prototypes[winner] += RATE * (signals - previous_signals)[winner] * (x - prototypes[winner])
        previous_signals = signals
    assert fit_quantizer(X, initial, rule="dcl", engine=engine).prototypes_ == pytest.approx(
        prototypes, abs=1e-12
    )


@pytest.mark.parametrize(("distance", "power"), [("squared", 1), ("euclidean", 0.5)])
def test_conscience_handicaps_frequent_winners(dataset, distance, power, engine):
    X, _, initial, _ = dataset
    prototypes = initial.copy()
    win_fractions = np.zeros(len(initial))
    for x in X:
        winner = (
            compute_squared_distances(prototypes, x) ** power
            - 20 * (1 / len(prototypes) - win_fractions)
        ).argmin()
        prototypes[winner] += RATE * (x - prototypes[winner])
        win_fractions += 0.01 * ((np.arange(len(prototypes)) == winner) - win_fractions)
    model = fit_quantizer(X, initial, conscience=20, distance=distance, engine=engine)
    assert model.prototypes_ == pytest.approx(prototypes, abs=1e-12)
    assert model.race_.wrong_winner_rate > 0.05


def test_largest_dot_product_wins(dataset, engine):
    X, _, initial, _ = dataset
    prototypes = initial.copy()
    for x in X:
        winner = (prototypes @ x).argmax()
        prototypes[winner] += RATE * (x - prototypes[winner])
    model = fit_quantizer(X, initial, distance="dot", engine=engine)
    assert model.prototypes_ == pytest.approx(prototypes, abs=1e-12)
    for rows in (X, 100 * X, X / 100):
        assert np.array_equal(model.predict_race(rows), (rows @ prototypes.T).argmax(axis=1))


def test_largest_dot_product_wins_when_weights_exceed_samples(engine):
    X = np.ones((30, 1))
    y = np.zeros(30, int)
    graph = ns.race_graph(
        ns.Trials(X * [-1.0], y),
        [[-1.2], [-1.5]],
        labels=[1, 1],
        law=ns.LVQ1(rate=0.1, schedule="constant"),
        competitor=ns.Competitor(distance="dot"),
    )
    simulation = ns.Simulation(graph, engine=engine).run()
    assert simulation.race().first.tolist() == [1] * 30
    assert simulation.weights()[:2] == pytest.approx([-1.2, -1 - 0.5 * 1.1**30])


def test_covariance_estimate_uses_error_before_update(dataset, engine):
    X, _, initial, _ = dataset
    prototypes = initial.copy()
    covariance = np.zeros((6, 4, 4))
    for x in X:
        winner = compute_squared_distances(prototypes, x).argmin()
        covariance[winner] += 0.2 * (
            np.outer(x - prototypes[winner], x - prototypes[winner]) - covariance[winner]
        )
        prototypes[winner] += RATE * (x - prototypes[winner])
    graph = ns.race_graph(
        ns.Trials(X),
        initial,
        law=ns.UCL(rate=RATE, schedule="constant"),
        competitor=ns.Competitor(covariance_rate=0.2),
    )
    nodes = ns.Simulation(graph, engine=engine).run().graph.nodes
    actual = np.array([nodes["competitor", index]["covariance"] for index in range(6)])
    assert actual == pytest.approx(covariance, abs=1e-12)


def test_covariance_estimate_preserves_order_of_12_features(engine):
    x = np.arange(1.0, 13)
    competitor = ns.Competitor(covariance_rate=1)
    graph = ns.race_graph(ns.Trials([x]), np.zeros((1, 12)), competitor=competitor)
    nodes = ns.Simulation(graph, engine=engine).run().graph.nodes
    assert nodes["competitor", 0]["covariance"] == pytest.approx(np.outer(x, x))


def test_glvq_descends_the_numerical_gradient_of_its_cost(dataset, engine):
    def compute_cost(pair, x):
        correct, incorrect = compute_squared_distances(pair, x)
        return expit(2 * (correct - incorrect) / (correct + incorrect))

    X, y, initial, classes = dataset
    prototypes = initial.copy()
    perturbations = 1e-6 * np.eye(8).reshape(8, 2, 4)
    for x, label in zip(X, y, strict=True):
        distances = compute_squared_distances(prototypes, x)
        pair = [
            np.where(side, distances, np.inf).argmin()
            for side in (classes == label, classes != label)
        ]
        gradient = [
            (compute_cost(prototypes[pair] + step, x) - compute_cost(prototypes[pair] - step, x))
            / 2e-6
            for step in perturbations
        ]
        prototypes[pair] -= RATE * distances[pair].sum() * np.reshape(gradient, (2, 4))
    assert fit_classifier(dataset, rule="glvq", engine=engine).prototypes_ == pytest.approx(
        prototypes, abs=1e-7
    )


def test_lvq21_with_euclidean_distances_has_kohonens_window(dataset, engine):
    X, y, initial, classes = dataset
    prototypes = initial.copy()
    for x, label in zip(X, y, strict=True):
        distances = np.sqrt(compute_squared_distances(prototypes, x))
        pair = distances.argsort()[:2]
        signs = np.where(classes[pair] == label, 1, -1)
        if signs.sum() == 0 and distances[pair[0]] / distances[pair[1]] > 0.8 / 1.2:
            prototypes[pair] += RATE * signs[:, None] * (x - prototypes[pair])
    model = fit_classifier(dataset, rule="lvq2.1", distance="euclidean", window=0.2, engine=engine)
    assert model.prototypes_ == pytest.approx(prototypes, abs=1e-12)


def test_competitors_within_inhibition_delay_of_nearest_all_learn(dataset, engine):
    X, y, initial, classes = dataset
    prototypes = initial.copy()
    winners = []
    for x, label in zip(X, y, strict=True):
        fired = (
            compute_squared_distances(prototypes, x)
            < compute_squared_distances(prototypes, x).min() + 0.7
        )
        prototypes += (RATE * fired * np.where(classes == label, 1, -1))[:, None] * (x - prototypes)
        winners.append(fired.sum())
    model = fit_classifier(dataset, inhibition_delay=0.7, input_delay=0.3, engine=engine)
    assert model.prototypes_ == pytest.approx(prototypes, abs=1e-12)
    assert model.race_.winners.tolist() == winners
    assert model.race_.multi_winner_rate == np.mean(np.array(winners) > 1) > 0


def test_median_gap_is_margin_between_two_nearest_prototypes(dataset, engine):
    X, _, initial, _ = dataset
    margins = [np.diff(np.sort(compute_squared_distances(initial, x))[:2]) for x in X]
    model = fit_quantizer(X, initial, learning_rate=0, jitter=2, input_noise=1, engine=engine)
    assert model.race_.median_gap == pytest.approx(np.median(margins))
    nearest = [compute_squared_distances(initial, x).argmin() for x in X]
    assert np.array_equal(model.race_.wrong, model.race_.first != nearest)
