"""Saving and loading a model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import netsim as ns
from netsim.estimators import base
from netsim.estimators.state import EVALUATION_BATCH

X = np.random.default_rng(0).normal(size=(40, 2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    "names", [["007", "é"], [3, -1], [True, False], [("a", 1), "type"], [0.5, 1.5]]
)
def test_loaded_model_predicts_and_trains_bitwise_identically(path, names):
    y = [names[int(x > 0)] for x in X[:, 0]]
    model = ns.LVQ(
        dict(zip(names, [1, 2], strict=True)),
        rule=ns.OLVQ1(rate=0.2),
        jitter=ns.Gumbel(1.0),
        mismatch=0.5,
        presentations=50,
        random_state=None,
    ).fit(X, y)
    ns.save_model(model, path)
    loaded = ns.load_model(path)
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    assert loaded.predict_race(X).tolist() == model.predict_race(X).tolist()
    assert np.array_equal(loaded.estimator.predict_proba(X), model.predict_proba(X))
    resaved = loaded.estimator.partial_fit(X, y).prototypes_
    assert np.array_equal(resaved, model.partial_fit(X, y).prototypes_)
    json.loads(path.read_text(), parse_constant=pytest.fail)


def test_scaling_and_column_names_are_preserved(path):
    frame = pd.DataFrame(X * [1, 1000] + 5, columns=["a", "b"])
    scaling = ns.Scaling.of(frame)
    scaled = pd.DataFrame(scaling.apply(frame), columns=["a", "b"])
    model = ns.Quantizer(presentations=50).fit(scaled)
    ns.save_model(model, path, scaling=scaling)
    loaded = ns.load_model(path.parent)
    assert np.array_equal(loaded.predict(frame.assign(c=0)[["c", "b", "a"]]), model.predict(scaled))
    with pytest.raises(ns.InputError, match="no column 'b'"):
        loaded.predict(frame[["a"]])


def test_failed_save_preserves_existing_file(path):
    path.write_text("old")
    model = ns.LVQ(presentations=5).fit(X[:2], [frozenset("a"), frozenset("b")])
    with pytest.raises(ns.InputError, match=r"frozenset.*cannot be saved"):
        ns.save_model(model, path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "format version 4"),
        ({"format": "other"}, "not a netsim model"),
        ({"estimator": "SVC"}, "damaged"),
        ({"settings": {"jitter": {"type": "Path", "value": {}}}}, "damaged"),
        ({"prototypes": [[1.0, None]]}, "finite"),
        ({"prototype_classes": [0, 9]}, "prototype_classes"),
        ({"scaling": {"centre": [0, 0], "scale": [1, 0]}}, "positive scales"),
        ({"columns": {"feature_names": ["a"]}}, "2 features"),
    ],
)
def test_invalid_content_is_rejected_with_file_name(path, change, message):
    ns.save_model(ns.LVQ(1, presentations=5).fit(X, X[:, 0] > 0), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ns.InputError, match=f"model.json.*{message}"):
        ns.load_model(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "nets', "damaged"),
        (b"a,b\n1,2", "not a netsim"),
        (b"\x80\x04", "not a netsim"),
    ],
)
def test_truncated_or_foreign_file_is_rejected(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ns.InputError, match=message):
        ns.load_model(path)


DATA_DIRECTORY = Path(__file__).parents[1] / "data"
VERSION_1_DIRECTORY = DATA_DIRECTORY / "models-1"
VERSION_1_RESULTS = json.loads(VERSION_1_DIRECTORY.with_suffix(".expected.json").read_text())


@pytest.mark.filterwarnings("ignore::netsim.NetsimWarning")
@pytest.mark.parametrize("name", sorted(VERSION_1_RESULTS.keys() - {"X", "y"}))
def test_version_1_model_loads_completely_and_resumes_training(name, path, monkeypatch):
    # Release 0.1.0 used the same random draws in every call of `predict_race`.
    monkeypatch.setattr(base, "hash_table", lambda *arguments: EVALUATION_BATCH)
    stored = json.loads((VERSION_1_DIRECTORY / f"{name}.json").read_text())
    saved = ns.load_model(VERSION_1_DIRECTORY / f"{name}.json")
    model = saved.estimator
    expected = VERSION_1_RESULTS[name]
    ns.save_model(model, path, scaling=saved.scaling, schema=saved.schema, figures=saved.figures)
    resaved = json.loads(path.read_text())
    assert resaved.pop("settings").items() >= stored.pop("settings").items()
    assert resaved.items() >= (stored | {"version": 3}).items()

    rows = np.resize(VERSION_1_RESULTS["X"], (36, model.n_features_in_))
    assert saved.predict(rows).tolist() == expected["predict"]
    assert saved.predict_race(rows).tolist() == expected["predict_race"]
    if isinstance(model, ns.LVQ):
        assert (model.classes_[model.predict_proba(rows).argmax(1)] == model.predict(rows)).all()
    learned = model.partial_fit(rows, VERSION_1_RESULTS["y"]).prototypes_
    assert learned == pytest.approx(np.array(expected["learned_on"]), abs=1e-12)


@pytest.mark.parametrize("name", ["lvq1-defaults", "ucl-defaults"])
def test_version_1_model_keeps_defaults_of_its_release(name):
    saved = ns.load_model(VERSION_1_DIRECTORY / f"{name}.json")
    refitted = clone(saved.estimator).fit(
        saved.scaling.apply(VERSION_1_RESULTS["X"]), VERSION_1_RESULTS["y"]
    )
    assert refitted.prototypes_ == pytest.approx(saved.estimator.prototypes_, abs=1e-12)


def test_auto_sizes_and_calibration_are_preserved(path):
    rows = np.random.default_rng(0).normal(size=(200, 2))
    model = ns.LVQ(class_weight={True: 2}).fit(rows, rows[:, 0] > 0)
    ns.save_model(model, path)
    loaded = ns.load_model(path).estimator
    for each in (model, loaded):
        each.partial_fit(X, X[:, 0] > 0)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
