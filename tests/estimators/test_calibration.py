"""`predict_proba` matches the accuracy on new rows, also where the prototypes overfit."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

import netsim as ns
from netsim.estimators.calibration import CALIBRATION_ROWS


def generate_noisy_classes(row_count, seed):
    """Six weakly separated classes in 20 features, which the prototypes memorize."""
    labels = np.arange(row_count) % 6
    noise = np.random.default_rng(seed).normal(size=(row_count, 20))
    return noise + 1.2 * np.eye(20)[labels], labels


X_TRAIN, Y_TRAIN = generate_noisy_classes(540, seed=0)
X_TEST, Y_TEST = generate_noisy_classes(3000, seed=1)


def assert_calibrated(model):
    accuracy = model.score(X_TEST, Y_TEST)
    standard_error = np.sqrt(accuracy * (1 - accuracy) * (1 / CALIBRATION_ROWS + 1 / len(X_TEST)))
    assert model.score(X_TRAIN, Y_TRAIN) > accuracy + 0.15
    confidence = model.predict_proba(X_TEST).max(axis=1).mean()
    assert confidence == pytest.approx(accuracy, abs=3 * standard_error)


@pytest.mark.parametrize("rule", ["lvq1", "glvq", "grlvq"])
def test_confidence_matches_test_accuracy(rule):
    assert_calibrated(ns.LVQ(rule=rule).fit(X_TRAIN, Y_TRAIN))


@pytest.mark.parametrize(
    "arguments",
    [{"order": np.arange(16_200) % 540}, {"sample_weight": np.linspace(5, 6, 540)}],
    ids=["order", "fractional weights"],
)
def test_confidence_matches_test_accuracy_with_fit_arguments(arguments):
    assert_calibrated(ns.LVQ(rule="glvq").fit(X_TRAIN, Y_TRAIN, **arguments))


def test_repeated_epochs_of_partial_fit_do_not_inflate_confidence():
    model = ns.LVQ(rule="glvq")
    for _ in range(20):
        model.partial_fit(X_TRAIN, Y_TRAIN)
    assert_calibrated(model)


def test_repeated_rows_count_as_separate_observations():
    samples = np.tile([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], (50, 1))
    labels = samples.sum(axis=1) == 1
    assert ns.LVQ().fit(samples, labels).predict_proba(samples).max(axis=1).min() > 0.98


@pytest.mark.parametrize("labels", [[0], [0, 1], [0, 0, 1], [0, 0, 1, 1, 2]])
@pytest.mark.parametrize("method_name", ["fit", "partial_fit"])
@pytest.mark.parametrize("order", [None, [0]])
def test_tiny_tables_give_valid_probabilities(labels, method_name, order):
    samples = np.arange(len(labels), dtype=float)[:, None]
    model = getattr(ns.LVQ(presentations=20), method_name)(samples, labels, order=order)
    assert model.predict_proba(samples).sum(axis=1) == pytest.approx(1)


def test_deferred_calibration_ignores_later_changes_and_is_pickled_without_data():
    samples = X_TRAIN.copy()
    model = ns.LVQ(1, presentations=100, random_state=None).fit(samples, Y_TRAIN)
    reference = (
        clone(model).set_params(random_state=model.training_state_.seed).fit(X_TRAIN, Y_TRAIN)
    )
    samples[:] = 0
    content = pickle.dumps(model.set_params(learning_rate=0.5))
    assert X_TRAIN[17].tobytes() not in content
    probabilities = pickle.loads(content).predict_proba(X_TEST)
    assert np.array_equal(probabilities, reference.predict_proba(X_TEST))
