"""SOM, neural gas, relevances and user-defined distances, against reference loops."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.utils.estimator_checks import check_estimator

import netsim as ns

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4))
Y = np.arange(60) % 3
ORDER = RNG.integers(60, size=150)
X[:, 0] += 2 * Y
LINEAR_SCHEDULE = np.arange(150, 0, -1) / 150
MODELS = {
    "som": ns.SOM((2, 3), grid="hexagonal"),
    "neural_gas": ns.Quantizer(5, rule="neural_gas"),
    "grlvq": ns.LVQ(2, rule="grlvq"),
}
parametrize_models = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@dataclass(frozen=True, kw_only=True)
class Minkowski(ns.Distance):
    power: float = 1.0

    def term(self, weight, pre):
        return math.exp(self.power * math.log(abs(pre - weight))) if pre != weight else 0.0

    def finish(self, total):
        return math.exp(math.log(total) / self.power) if total else 0.0


class MisspelledDistance(ns.Distance):
    def terms(self, weight, pre):
        return abs(pre - weight)


def compute_widths(first, last):
    return 1 / (1 / first + (1 / last - 1 / first) * np.arange(150) / 149)


@pytest.mark.parametrize(
    ("shape", "grid"), [((3, 4), "rectangular"), ((4, 3), "hexagonal"), ((1, 12), "rectangular")]
)
def test_som_with_ideal_links_matches_reference_loop(shape, grid, engine):
    shift = 0.5 if grid == "hexagonal" else 0
    step = math.sqrt(0.75) if grid == "hexagonal" else 1
    positions = np.array(
        [(column + shift * (row % 2), row * step) for row, column in np.ndindex(shape)]
    )
    weights = X[:12].copy()
    for x, rate, width in zip(
        X[ORDER], 0.3 * LINEAR_SCHEDULE, compute_widths(2.2, 0.45), strict=True
    ):
        grid_distances = np.linalg.norm(
            positions - positions[((x - weights) ** 2).sum(1).argmin()], axis=1
        )
        gains = (
            rate * np.exp(-(grid_distances**2) / (2 * width**2)) * (grid_distances < 2.5 * width)
        )
        weights += gains[:, None] * (x - weights)
    model = ns.SOM(shape, grid=grid, prototypes=X[:12], width=2.2, final_width=0.45, engine=engine)
    np.testing.assert_allclose(model.fit(X, order=ORDER).prototypes_, weights, rtol=0, atol=1e-9)
    assert model.race_.mean_winners == 1


def test_neural_gas_with_ideal_links_matches_reference_loop(engine):
    weights = X[:7].copy()
    wins = np.zeros(7)
    for x, rate, width in zip(
        X[ORDER], 0.3 * LINEAR_SCHEDULE, compute_widths(3.5, 0.1), strict=True
    ):
        ranks = ((x - weights) ** 2).sum(1).argsort().argsort()
        weights += rate * np.exp(-ranks / width)[:, None] * (x - weights)
        wins += ranks == 0
    model = ns.Quantizer(X[:7], rule="neural_gas", engine=engine).fit(X, order=ORDER)
    np.testing.assert_allclose(model.prototypes_, weights, rtol=0, atol=1e-9)
    assert (model.race_.mean_winners, model.race_.multi_winner_rate) == (7, 0)
    assert model.race_.wins.tolist() == wins.tolist()


@pytest.mark.parametrize(
    ("distance", "power", "root"), [("squared", 2, 1), ("euclidean", 2, 2), (Minkowski(), 1, 1)]
)
def test_grlvq_with_ideal_links_matches_reference_loop(distance, power, root, engine):
    weights = X[:6] + 0.1
    relevances = np.ones((6, 4))
    for x, label, rate in zip(X[ORDER], Y[ORDER], 0.2 * LINEAR_SCHEDULE, strict=True):
        terms = abs(x - weights) ** power
        sums = (relevances * terms).sum(1)
        distances = sums ** (1 / root)
        is_correct = Y[:6] == label
        correct, incorrect = (
            np.where(side, distances, np.inf).argmin() for side in (is_correct, ~is_correct)
        )
        total = distances[correct] + distances[incorrect]
        slope = 2 * rate / np.cosh((distances[correct] - distances[incorrect]) / total) ** 2 / total
        for index, gain in (
            (correct, slope * distances[incorrect]),
            (incorrect, -slope * distances[correct]),
        ):
            relevances[index] *= np.exp(
                np.clip(-gain * 4 * terms[index] / sums[index] * distances[index] / total, -1, 1)
            )
            relevances[index] /= relevances[index].mean()
            weights[index] += gain * (x - weights[index])
    model = ns.LVQ(X[:6] + 0.1, prototype_labels=Y[:6], rule="grlvq", learning_rate=0.2)
    model.set_params(distance=distance, engine=engine).fit(X, Y, ORDER)
    np.testing.assert_allclose(model.prototypes_, weights, rtol=0, atol=1e-9)
    np.testing.assert_allclose(model.relevances_, relevances, rtol=0, atol=1e-9)
    distances = (relevances * abs(X[:, None] - weights) ** power).sum(2) ** (1 / root)
    np.testing.assert_allclose(model.transform(X), distances)
    assert model.predict(X).tolist() == Y[distances.argmin(1)].tolist()
    assert model.predict_race(X).tolist() == model.predict(X).tolist()
    assert model.feature_importances_.argmax() == 0


def test_user_defined_distance_selects_winner(engine):
    weights = X[:5].copy()
    for x, rate in zip(X[ORDER], 0.03 * LINEAR_SCHEDULE, strict=True):
        index = (abs(x - weights) ** 3).sum(1).argmin()
        weights[index] += rate * (x - weights[index])
    model = ns.Quantizer(X[:5], distance=Minkowski(power=3), engine=engine).fit(X, order=ORDER)
    np.testing.assert_allclose(model.prototypes_, weights, rtol=0, atol=1e-9)
    assert model.race_.wrong_winner_rate == 0


def test_som_and_neural_gas_match_ucl_when_inhibition_loss_is_1(engine):
    shared = {"prototypes": X[:6], "inhibition_loss": 1.0, "engine": engine, "learning_rate": 0.01}
    expected = ns.Quantizer(**shared).fit(X, order=ORDER).prototypes_
    for model in (ns.SOM((2, 3), **shared), ns.Quantizer(rule="neural_gas", **shared)):
        assert model.fit(X, order=ORDER).prototypes_.tolist() == expected.tolist()


def test_u_matrix_and_topographic_error_of_unordered_chain():
    chain = ns.SOM((1, 3), prototypes=[[0.0], [4.0], [1.0]], learning_rate=0, presentations=1)
    assert chain.fit([[0.0]]).u_matrix_.tolist() == [[4, 3.5, 3]]
    assert chain.topographic_error([[0.2], [0.9], [3.0], [5.0]]) == 0.5


def test_som_on_digits_matches_minisom_quality():
    # MiniSom 10 by 10, sigma 3, rate 0.5, over four seeds: distance 1.40, topographic error 0.027.
    digits = load_digits().data / 16
    maps = [ns.SOM(presentations=20_000, random_state=seed).fit(digits) for seed in range(3)]
    assert max(np.sqrt(each.transform(digits).min(1)).mean() for each in maps) < 1.39
    assert np.mean([each.topographic_error(digits) for each in maps]) < 0.027


def test_neural_gas_from_poor_start_is_within_3_percent_of_k_means():
    wine = ns.Scaling.of(load_wine().data).apply(load_wine().data)
    best = KMeans(8, n_init=10, random_state=0).fit(wine).inertia_ / len(wine)
    distant_start = 5 + np.random.default_rng(0).random((8, 13))
    assert -ns.Quantizer(distant_start, rule="neural_gas").fit(wine).score(wine) < 1.03 * best


@pytest.mark.filterwarnings("ignore")
@parametrize_models
def test_passes_scikit_learn_checks(model):
    check_estimator(clone(model).set_params(presentations="auto"))


@parametrize_models
def test_batches_across_save_and_load_equal_one_fit(model, tmp_path):
    single_fit = clone(model).set_params(presentations=150).fit(X, Y, ORDER)
    ns.save_model(clone(single_fit).partial_fit(X, Y, order=ORDER[:70]), tmp_path / "model.json")
    batched = ns.load_model(tmp_path / "model.json").estimator.partial_fit(X, Y, order=ORDER[70:])
    assert batched.transform(X).tolist() == single_fit.transform(X).tolist()


@parametrize_models
def test_explanation_and_paths_match_fit(model):
    model = clone(model).set_params(presentations=150).fit(X, Y)
    explanation = ns.explain(model, X, Y, trial=100)
    paths = ns.prototype_paths(model, X, Y)
    assert explanation.nearest == explanation.winners[0] == model.race_.first[100]
    assert not explanation.several_winners and not explanation.mishaps
    # The winner is in a corner of the map, and the far corner is beyond the neighbourhood cutoff.
    assert len(explanation.learners) == {"som": 5, "neural_gas": 5, "grlvq": 2}[model.rule]
    assert str(explanation).count("learned:") == len(explanation.learners)
    winner = explanation.competitors[explanation.winners[0]]
    assert winner.distance == pytest.approx(winner.level)
    assert paths.codebooks[-1].compute_distances(X).tolist() == model.transform(X).tolist()


@pytest.mark.filterwarnings("ignore")
@parametrize_models
def test_sweep_accepts_estimator(model):
    model = clone(model).set_params(presentations=100)
    runs = ns.sweep(model, X, Y, vary={"inhibition_loss": [0, 0.5]}, seeds=2, jobs=1).table
    assert (runs["status"] == "ok").all()
    assert ("topographic_error" in runs) == (model.rule == "som")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ns.SOM(5), r"shape must be \(rows, columns\)"),
        (ns.SOM((0, 3)), "each side"),
        (ns.SOM((4000, 4000)), "number of weights"),
        (ns.SOM(grid="hexagonl"), "Did you mean 'hexagonal'"),
        (ns.SOM(prototypes=7), "size is its shape"),
        (ns.SOM((2, 2), prototypes=X[:5]), "do not fit shape"),
        (ns.SOM(final_width=0), "final_width"),
        (ns.Quantizer(rule=ns.Kohonen()), "position"),
        (ns.LVQ(distance=MisspelledDistance()), "Did you mean 'term'"),
        (ns.LVQ(distance=Minkowski), r"YourDistance\(\)"),
        (ns.LVQ(rule="grlvq", distance="dot"), "dot products"),
        (ns.LVQ(rule=ns.LVQ1(noise=0.1), distance=Minkowski()), "drift"),
    ],
)
def test_invalid_parameter_is_named_in_error(model, message):
    with pytest.raises(ns.InputError, match=message):
        model.fit(X, Y)
