"""`LVQ` and `Quantizer` as scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import netsim as ns

CENTRES = np.array([[0.0, 0.0], [8.0, 0.0], [0.0, 8.0]])


def generate_blobs(rows=90, spread=1.0):
    y = np.arange(rows) % 3
    return CENTRES[y] + spread * np.random.default_rng(0).normal(size=(rows, 2)), y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [ns.LVQ(), ns.LVQ(presentations=600), ns.Quantizer()], ids=repr)
def test_passes_scikit_learn_checks(model):
    check_estimator(model)


def test_parallel_grid_search_matches_serial_scores():
    X, y = generate_blobs(spread=3)
    pipeline = make_pipeline(StandardScaler(), ns.LVQ(presentations=300))
    grid = {"lvq__jitter": [0.0, ns.Gumbel(2.0)]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(X, y)
    with parallel_config("threading"):
        threaded = cross_val_score(pipeline, X, y, cv=3, n_jobs=2)
    serial = [
        cross_val_score(clone(pipeline).set_params(lvq__jitter=jitter), X, y, cv=3).mean()
        for jitter in grid["lvq__jitter"]
    ]
    assert search.cv_results_["mean_test_score"].tolist() == serial
    assert threaded.mean() == serial[0]


@pytest.mark.parametrize("container", [list, pd.Series, lambda y: pd.Series(y, dtype="category")])
@pytest.mark.parametrize(
    "names",
    [
        [1, "1", 2.5],
        [("a", "b"), ("a", "c"), ("b",)],
        [("a", "b"), ("a", "c"), ("b", "c")],
        [True, False, True],
        ["007", "7", "=A1"],
        [0.5, 1.5, 2.5],
        [-1, 10**15, 3],
        [b"a", b"b", b"c"],
        [frozenset("a"), frozenset("b"), frozenset("c")],
    ],
)
def test_predictions_preserve_label_values_and_types(names, container):
    X, class_indices = generate_blobs(30)
    labels = [names[k] for k in class_indices]
    model = ns.LVQ(10, presentations=50).fit(X, container(labels))
    for predictions in (model.predict(X).tolist(), model.predict_race(X).tolist()):
        assert predictions == labels
        assert list(map(type, predictions)) == list(map(type, labels))
    assert model.score(X, container(labels)) == 1


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
@pytest.mark.parametrize("names", [["a", "b"], [1, 2]])
def test_missing_label_is_rejected(names, missing):
    with pytest.raises(ns.InputError, match="have no label"):
        ns.LVQ().fit(np.eye(3), [*names, missing])


def test_missing_date_label_is_rejected():
    with pytest.raises(ns.InputError, match="have no label"):
        ns.LVQ().fit(np.eye(2), np.array(["2020-01-01", "NaT"], "datetime64[D]"))


def test_score_rejects_other_label_type_but_accepts_unseen_class():
    X, y = generate_blobs()
    model = ns.LVQ().partial_fit(X, y, classes={0, 1, 2})
    assert model.score(X, y + 10) == 0
    with pytest.raises(ns.InputError, match="labels like '0'"):
        model.score(X, y.astype(str))


def test_data_frame_feature_names_are_preserved():
    X, y = generate_blobs()
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = ns.LVQ(1, presentations=100).set_output(transform="pandas").fit(frame, y)
    assert model.transform(frame).columns.tolist() == ["lvq0", "lvq1", "lvq2"]
    with pytest.raises(ValueError, match="same order"):
        model.predict_race(frame[["b", "a"]])


@pytest.mark.parametrize(
    ("distance", "expected"), [("squared", [25, 9]), ("euclidean", [5, 3]), ("dot", [0, -16])]
)
def test_transform_returns_configured_distance(distance, expected):
    initial = [[0.0, 0.0], [0.0, 4.0]]
    model = ns.Quantizer(initial, learning_rate=0, presentations=5, distance=distance).fit(initial)
    assert model.transform([[3, 4]]).tolist() == [expected]
    assert model.predict([[3, 4]]).tolist() == [1]


@pytest.mark.parametrize("counts", [[1, 4, 2], {2: 2, 0: 1, 1: 4}, pd.Series({2: 2, 0: 1, 1: 4})])
def test_prototype_counts_per_class(counts):
    model = ns.LVQ(counts, presentations=10).fit(*generate_blobs())
    assert np.bincount(model.prototype_labels_).tolist() == [1, 4, 2]


def test_class_without_given_prototype_is_reported():
    X, y = generate_blobs()
    with pytest.warns(ns.NetsimWarning, match="class 2 has no prototype"):
        ns.LVQ(CENTRES[:2], prototype_labels=[0, 1], presentations=10).fit(X, y)
    with pytest.raises(ns.InputError, match="has '0' and lacks y's class 0"):
        ns.LVQ(CENTRES, prototype_labels=["0", "1", "2"]).fit(X, y)


@pytest.mark.parametrize(
    "parameters",
    [
        {"rule": "lvq1"},
        {"rule": "lvq1", "schedule": "harmonic", "learning_rate": 0.5},
        {"rule": "glvq", "schedule": np.linspace(0.1, 0.01, 90)},
        {"rule": "olvq1", "learning_rate": 0.3},
        {"rule": "lvq1", "schedule": "constant", "mismatch": 20.0},
        {"rule": "dcl"},
        {"rule": "ucl", "conscience": 500.0},
    ],
)
def test_partial_fit_batches_equal_one_fit(parameters, engine):
    X, y = generate_blobs(spread=4)
    order = np.random.default_rng(1).integers(len(X), size=90)
    model = ns.Quantizer() if parameters["rule"] in ns.Quantizer.RULES else ns.LVQ()
    model.set_params(prototypes=CENTRES, presentations=90, engine=engine, **parameters)
    if isinstance(model, ns.LVQ):
        model.set_params(prototype_labels=[0, 1, 2])
    single_fit = clone(model).fit(X, y, order)
    for batch_order in np.split(order, 9):
        model.partial_fit(X, y, order=batch_order)
    assert np.array_equal(model.prototypes_, single_fit.prototypes_)
    assert model.presentations_ == 90


def test_each_partial_fit_draws_new_jitter():
    model = ns.Quantizer([[-1.0], [1.0]], learning_rate=0, jitter=1.0)
    first_spikes = [model.partial_fit(np.zeros((400, 1))).race_.first for _ in range(3)]
    first_spikes.append(model.predict_race(np.zeros((400, 1))))
    agreement = np.corrcoef(first_spikes) - np.eye(4)
    assert np.abs(agreement).max() < 4 / np.sqrt(400)


def test_partial_fit_restarts_exhausted_linear_schedule():
    model = ns.Quantizer([[0.0]], learning_rate=0.5, presentations=10).fit([[0.0]])
    assert model.partial_fit([[1.0]]).prototypes_.tolist() == [[0.5]]


def test_classes_and_prototypes_can_arrive_one_row_at_a_time():
    X, y = generate_blobs(15)
    names = np.array(["c", "bb", "aaa"], object)[y]
    model = ns.LVQ(2)
    for row in np.argsort(y, kind="stable"):
        model.partial_fit(X[[row]], [names[row]])
    assert model.classes_.tolist() == ["aaa", "bb", "c"]
    assert model.prototype_labels_.tolist() == ["c", "c", "bb", "bb", "aaa", "aaa"]
    assert model.score(X, names) == 1


def test_failed_fit_leaves_estimator_unchanged():
    X, y = generate_blobs()
    model = ns.LVQ(presentations=100).fit(X, y)
    before = model.predict(X)
    for train in (model.fit, model.partial_fit):
        with pytest.raises(ns.InputError, match="order"):
            train(X[::-1], y + 5, order=[1000])
        assert np.array_equal(model.predict(X), before)
    unfitted = ns.LVQ(jitter=-1)
    with pytest.raises(ns.InputError, match="jitter"):
        unfitted.fit(X, y)
    with pytest.raises(NotFittedError):
        unfitted.predict(X)


def test_outlier_warning_names_its_index():
    X, y = generate_blobs()
    X[17, 1] = 1e6
    with pytest.warns(ns.NetsimWarning, match=r"X\[17, 1\] is 1e\+06") as caught:
        ns.LVQ(presentations=10).fit(X, y)
    assert {warning.filename for warning in caught} == {__file__}


def test_pickle_round_trip_preserves_inference_and_training():
    X, y = generate_blobs(spread=3)
    model = ns.LVQ(rule="olvq1", jitter=ns.Gumbel(5.0), presentations=100).fit(X, y)
    restored = pickle.loads(pickle.dumps(model))
    assert np.array_equal(restored.predict_race(X), model.predict_race(X))
    assert np.array_equal(
        restored.partial_fit(X, y).prototypes_, model.partial_fit(X, y).prototypes_
    )


@pytest.mark.parametrize("class_name", ["LVQ", "Quantizer", "SOM"])
def test_docstring_describes_every_parameter(class_name):
    model = getattr(ns, class_name)()
    entries = [line.split(" : ")[0] for line in model.__doc__.splitlines() if " : " in line]
    assert set(model.get_params()) <= {name for entry in entries for name in entry.split(", ")}


def test_fitted_estimator_has_summary_and_unchanged_repr():
    model = ns.LVQ(presentations=100)
    assert str(model) == repr(model) == "LVQ(presentations=100)"
    model.fit(*generate_blobs())
    assert repr(model) == "LVQ(presentations=100)"
    for text in (str(model), *model._repr_mimebundle_().values()):
        assert "Prototypes: 33 in 3 classes" in text
        assert "wrong winner" in text


@pytest.mark.parametrize("distance", ["squared", "euclidean", "dot"])
def test_decision_function_is_negative_class_distance(distance):
    X, y = generate_blobs(spread=3)
    model = ns.LVQ(3, presentations=200, distance=distance).set_output(transform="pandas").fit(X, y)
    by_class = model.transform(X).to_numpy().reshape(len(X), 3, 3).min(axis=2)
    assert (model.decision_function(X) == -by_class).all()
    assert (model.decision_function(X).argmax(axis=1) == model.predict(X)).all()
    binary = clone(model).fit(X, y == 1)
    assert ((binary.decision_function(X) > 0) == binary.predict(X)).all()


@pytest.mark.parametrize(
    "wrapper", [OneVsRestClassifier, OneVsOneClassifier, CalibratedClassifierCV]
)
def test_meta_estimators_can_wrap_lvq(wrapper):
    X, y = generate_blobs()
    assert wrapper(ns.LVQ(presentations=200)).fit(X, y).score(X, y) == 1


def test_score_weight_equals_repeated_row():
    X, _ = generate_blobs()
    weights = np.arange(len(X)) % 4
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(ns.Quantizer(presentations=200)).fit(X)
        repeated = pipeline.score(X.repeat(weights, axis=0))
    assert pipeline[0].score(X, sample_weight=weights) == pytest.approx(repeated, rel=1e-12)
    for invalid in (weights[1:], -weights, 0 * weights):
        with pytest.raises(ns.InputError, match="rows each need a weight"):
            pipeline[0].score(X, sample_weight=invalid)


def test_random_state_accepts_generator():
    X, y = generate_blobs()
    first, repeated, other = (
        ns.LVQ(presentations=50, random_state=np.random.default_rng(seed)).fit(X, y).prototypes_
        for seed in (1, 1, 2)
    )
    assert first.tolist() == repeated.tolist() != other.tolist()


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.float32, np.ma.array, lambda X: X.astype(">f8"), lambda X: X.tolist()],
)
def test_predictions_do_not_depend_on_array_type(convert):
    X, y = generate_blobs()
    model = ns.LVQ(presentations=50).fit(X, y)
    assert (model.predict_race(convert(X)) == model.predict(X)).all()
