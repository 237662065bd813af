"""The estimators under their default parameters."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn.neighbors import NearestCentroid

import netsim as ns


def generate_two_gaussians(rows, seed=0):
    """Unit Gaussians about -1 and 1, so that the probability of class 1 is logistic(2x)."""
    y = np.arange(rows) % 2
    return np.random.default_rng(seed).normal(2 * y - 1)[:, None], y


def test_every_class_is_predicted_in_high_dimensions():
    y = np.arange(3000) % 4
    X = np.random.default_rng(0).normal(size=(3000, 200)) + 4 * np.eye(200)[y]
    model = ns.LVQ().fit(X[:1000], y[:1000])
    is_correct = model.predict(X[1000:]) == y[1000:]
    assert np.bincount(y[1000:], is_correct).min() / 500 > 0.95
    centroids = NearestCentroid().fit(X[:1000], y[:1000])
    assert is_correct.mean() > centroids.score(X[1000:], y[1000:]) - 0.02


def test_auto_sizes_depend_on_row_counts():
    y = np.repeat([0, 1, 2], [2, 30, 968])
    X = np.random.default_rng(0).normal(size=(1000, 2))
    model = ns.LVQ().fit(X, y)
    assert np.bincount(model.prototype_labels_).tolist() == [2, 11, 50]
    assert model.presentations_ == ns.Quantizer().fit(X).presentations_ == 30_000
    assert ns.Quantizer().fit(X[:10]).presentations_ == 3_000


def test_prototypes_start_halfway_between_row_and_class_mean():
    model = ns.LVQ().fit([[0.0], [4.0], [10.0], [30.0]], [0, 0, 1, 1])
    assert sorted(model.initial_prototypes_.ravel()) == [1, 3, 15, 25]


def test_rarely_winning_prototype_is_idle():
    initial = [[0.0], [1.0], [2.0], [3.0]]
    order = np.repeat([0, 1, 2], [193, 5, 2])  # the average is 50 wins
    race = ns.Quantizer(initial, learning_rate=0).fit(initial, order=order).race_
    assert (race.idle, race.dead) == ((2, 3), (3,))


@pytest.mark.parametrize("unit", [1e-3, 1e3])
@pytest.mark.parametrize("batches", [1, 100])
def test_binary_probabilities_match_bayes_posterior(unit, batches):
    X, y = generate_two_gaussians(1000)
    model = ns.LVQ([[-unit], [unit]], prototype_labels=[0, 1], learning_rate=0)
    for rows in np.split(np.arange(1000), batches):
        model.partial_fit(X[rows] * unit, y[rows])
    # From 256 samples the slope of 2 has a standard error of 0.24, and p moves a tenth as much.
    x = np.array([-1.0, 0.0, 0.5])
    assert model.predict_proba(x[:, None] * unit)[:, 1] == pytest.approx(expit(2 * x), abs=0.1)


@pytest.mark.parametrize("distance", ["squared", "dot"])
def test_weight_noise_lasts_one_trial_in_inference(distance):
    X = np.ones((4000, 1))
    y = np.ones(4000, int)
    model = ns.LVQ([[-3.0], [3.0]], prototype_labels=[0, 1], learning_rate=0, distance=distance)
    predictions = model.partial_fit(X[:1], y[:1]).set_params(weight_noise=3.0).predict_race(X)
    # With perturbations k and l, class 1 wins by dot product if l - k > -6. By distance it wins
    # if the difference and the sum of 4 - k and 2 + l have the same sign.
    difference_probability, sum_probability = norm.cdf(np.array([6, 2]) / (3 * np.sqrt(2)))
    expected = (
        difference_probability
        if distance == "dot"
        else difference_probability * sum_probability
        + (1 - difference_probability) * (1 - sum_probability)
    )
    assert predictions.mean() == pytest.approx(expected, abs=4 * 0.5 / np.sqrt(4000))


def test_start_copies_training_data():
    X, y = generate_two_gaussians(50)
    expected = ns.LVQ().fit(X, y).prototypes_
    model = ns.LVQ()
    view = X.view()
    view.flags.writeable = False  # as a data frame exposes its values
    race = model.start(view, y)
    X[:] = 0
    y[:] = 0
    assert np.array_equal(model.finish(race).prototypes_, expected)


@pytest.mark.parametrize(("rule", "rate"), [("olvq1", 1e-9), ("olvq1", 0.5), ("lvq1", 0.03)])
@pytest.mark.parametrize("is_saved", [False, True])
def test_olvq1_rates_reset_after_change_of_rate_or_rule(rule, rate, is_saved, tmp_path):
    model = ns.LVQ([[0.0]], prototype_labels=[0], rule=rule, presentations=50).fit([[0.0]], [0])
    model.set_params(rule="olvq1", learning_rate=rate)
    if is_saved:
        ns.save_model(model, tmp_path / "model.json")
        model = ns.load_model(tmp_path).estimator
    assert model.partial_fit([[1.0]], [0]).prototypes_.tolist() == [[rate]]


@pytest.mark.parametrize("batches", [1, 4])
@pytest.mark.parametrize("spread", [0.6, 1.3])
def test_multiclass_probabilities_match_bayes_posterior(spread, batches):
    """About centres with unit variance, that is the softmax of minus half the squared distance."""
    rng = np.random.default_rng(0)
    centres = spread * rng.normal(size=(26, 10))
    y = rng.integers(26, size=4000)
    y[:1000] %= 5  # the other classes occur only in later batches
    X = centres[y] + rng.normal(size=(len(y), 10))
    model = ns.LVQ(1, start_pull=1, learning_rate=0)
    for rows in np.array_split(np.arange(len(y)), batches):
        model.partial_fit(X[rows], y[rows])
    bayes = softmax(-cdist(X, centres, "sqeuclidean") / 2, axis=1).max(axis=1).mean()
    standard_error = np.sqrt(bayes * (1 - bayes) / 256)
    confidence = model.predict_proba(X).max(axis=1).mean()
    assert confidence == pytest.approx(bayes, abs=3 * standard_error)


@pytest.mark.filterwarnings("error::netsim.NetsimWarning")
@pytest.mark.parametrize("seed", range(5))
def test_prototypes_within_tight_clusters_are_not_reported_as_merged(seed):
    y = np.arange(300) % 3
    X = np.random.default_rng(seed).normal(size=(300, 2)) + 100 * y[:, None]
    assert ns.LVQ().fit(X, y).race_.merged == ()


def test_predict_race_draws_independently_in_calls_on_different_rows():
    model = ns.Quantizer([[-1.0], [1.0]], learning_rate=0, jitter=1.0).partial_fit([[0.0]])
    rows = 0.25 + 1e-6 * np.arange(200)[:, None]
    fraction = np.mean([model.predict_race([row]) for row in rows])
    expected = norm.cdf(1 / np.sqrt(2))  # the squared distances differ by 1
    assert fraction == pytest.approx(expected, abs=4 * np.sqrt(expected * (1 - expected) / 200))
