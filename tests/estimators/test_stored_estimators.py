"""Estimators that earlier releases pickled or saved still load, predict and continue training."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import netsim as ns
from netsim.estimators import base, migrations
from netsim.estimators.state import EVALUATION_BATCH

pytestmark = pytest.mark.filterwarnings("ignore::netsim.NetsimWarning")

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
PICKLE_DIRECTORIES = ["estimator-pickles-1", "estimator-pickles-2"]
EXPECTED = {
    directory: json.loads((DATA_DIRECTORY / directory / "expected.json").read_text())
    for directory in [*PICKLE_DIRECTORIES, "models-2"]
}
X = np.array(EXPECTED["models-2"]["X"])
Y = np.array(EXPECTED["models-2"]["y"])
FITTED = [
    (directory, name)
    for directory, answers in EXPECTED.items()
    for name in answers
    if "partial_fit" in answers[name]
]
# Release 0.2.0 compounded drift and wrote arbitrarily small updates, so training differs now.
CHANGED_DEVICES = {"drift", "write-noise"}


def load_pickle(directory, name):
    return pickle.loads((DATA_DIRECTORY / directory / f"{name}.pickle").read_bytes())


def load_fixture(directory, name):
    """Return the object that predicts, its estimator, and the rows of the expected answers."""
    if directory in PICKLE_DIRECTORIES:
        estimator = load_pickle(directory, name)
        return estimator, estimator, X
    saved = ns.load_model(DATA_DIRECTORY / directory / f"{name}.json")
    return saved, saved.estimator, np.resize(X, (len(X), saved.estimator.n_features_in_))


@pytest.mark.parametrize(("directory", "name"), FITTED)
def test_stored_estimator_reproduces_results_of_its_release(directory, name, monkeypatch):
    # Both releases used the same random draws in every call of `predict_race`.
    monkeypatch.setattr(base, "hash_table", lambda *arguments: EVALUATION_BATCH)
    model, estimator, rows = load_fixture(directory, name)
    expected = EXPECTED[directory][name]
    parameters = {key: repr(value) for key, value in estimator.get_params().items()}
    for key in expected["settings"].keys() - {"random_state"}:  # its repr may hold an address
        assert parameters[key] == expected["settings"][key]
    assert estimator.prototypes_.tolist() == expected["prototypes"]
    assert model.predict(rows).tolist() == expected["predict"]
    assert model.predict_race(rows).tolist() == expected["predict_race"]
    if "predict_proba" in expected:
        probabilities = estimator.predict_proba(rows[:6])
        assert probabilities == pytest.approx(np.array(expected["predict_proba"]), abs=1e-6)
    prototypes = estimator.partial_fit(rows, Y).prototypes_
    tolerance = 0.1 if name in CHANGED_DEVICES else 1e-12
    assert prototypes == pytest.approx(np.array(expected["partial_fit"]), abs=tolerance)


@pytest.mark.parametrize(("directory", "name"), FITTED)
def test_stored_estimator_supports_current_methods(directory, name, tmp_path):
    _, estimator, rows = load_fixture(directory, name)
    assert "nan" not in str(estimator)
    assert set(vars(clone(estimator))) == set(estimator.get_params()) <= set(vars(estimator))
    ns.save_model(estimator, tmp_path / "model.json")
    copies = [ns.load_model(tmp_path).estimator, pickle.loads(pickle.dumps(estimator))]
    for each in (estimator, *copies):
        if isinstance(each, ns.LVQ):
            most_probable = each.classes_[each.predict_proba(rows).argmax(axis=1)]
            assert np.array_equal(most_probable, each.predict(rows))
        each.partial_fit(rows + 0.1, Y)
    for each in copies:
        assert np.array_equal(each.prototypes_, estimator.prototypes_)
        assert np.array_equal(each.predict_race(rows), estimator.predict_race(rows))


@pytest.mark.parametrize("directory", PICKLE_DIRECTORIES)
def test_unfitted_pickle_fits_as_in_its_release(directory):
    prototypes = load_pickle(directory, "unfitted").fit(X, Y).prototypes_
    assert prototypes == pytest.approx(np.array(EXPECTED[directory]["unfitted"]["fit"]), abs=1e-12)


@pytest.mark.parametrize("directory", PICKLE_DIRECTORIES)
@pytest.mark.parametrize("name", ["started", "pipeline", "saved-model"])
def test_pickled_container_or_untrained_model_predicts(directory, name):
    model = load_pickle(directory, name)
    rows = np.tile(X, 2) if name == "saved-model" else X
    assert model.predict(rows).tolist() == EXPECTED[directory][name]["predict"]
    assert repr(model)


@pytest.mark.parametrize("directory", PICKLE_DIRECTORIES)
def test_fit_of_stored_pickle_can_be_explained(directory):
    model = load_pickle(directory, "lvq3")
    assert ns.explain(model, X, Y, trial=7).winners[0] == model.race_.first[7]


def test_pickle_from_later_release_is_rejected(monkeypatch):
    content = pickle.dumps(ns.LVQ())
    monkeypatch.setattr(migrations, "PICKLE_VERSION", 2)
    with pytest.raises(ns.InputError, match="LVQ has format version 3"):
        pickle.loads(content)
