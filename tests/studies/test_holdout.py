"""Standardization, and splitting rows into training and test sets."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import stored_studies
from sklearn.preprocessing import StandardScaler

import netsim as ns
from netsim.studies.holdout import Split, generate_folds, hold_out


@pytest.mark.parametrize("unit", [1e-200, 1e-6, 1, 1e6, 1e200])
def test_scaling_matches_standard_scaler_in_any_unit(unit):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=500), rng.exponential(size=500), np.arange(500) == 3]
    scaling = ns.Scaling.of(X * unit)
    assert scaling.apply(X * unit) == pytest.approx(StandardScaler().fit_transform(X))
    assert scaling.undo(scaling.apply(X * unit)) / unit == pytest.approx(X)


def test_rounding_error_in_constant_feature_is_not_amplified():
    X = np.array([[0.3, 0, 1e6 + 0.1], [0.1 + 0.2, 0, 1e6 + 0.1]] * 10)
    assert np.abs(ns.Scaling.of(X).apply(X)).max() < 1e-9


@pytest.mark.parametrize("outlier", [-1e300, 1e3, 1e12])
def test_outlier_does_not_compress_its_feature(outlier):
    X = np.linspace(0, 1, 100)[:, None].copy()
    X[50] = outlier
    scaling = ns.Scaling.of(X)
    scaled = scaling.apply(X)[:, 0]
    assert scaling.clipped(X).tolist() == [1]
    assert np.delete(scaled, 50).std() > 0.5
    assert 3 < scaled[50] * np.sign(outlier) < 10


def test_frequent_missing_value_code_does_not_compress_its_feature():
    X = np.linspace(0, 1, 100)[:, None].copy()
    X[::20] = -9999
    assert ns.Scaling.of(X).apply(X)[X > 0].std() > 0.25


def test_outlier_in_later_row_is_clipped_at_three_ranges():
    scaling = ns.Scaling.of([[0.0], [2.0]])
    assert scaling.apply([[1e200], [7.0], [-1e9]]).tolist() == [[7], [6], [-7]]


def test_hold_out_is_stratified_and_scales_by_training_rows():
    y = np.repeat(["a", "b", "c"], [40, 8, 1])
    split = hold_out(np.arange(49.0)[:, None], y, seed=0)
    assert sorted(split.y_test) == ["a"] * 10 + ["b"] * 2
    assert (split.X_train.mean(), split.X_train.std()) == pytest.approx((0, 1))


def test_folds_test_each_row_once_and_train_on_every_class():
    X = np.arange(43.0)[:, None]
    y = np.repeat(["a", "b", "c"], [40, 2, 1])
    folds = list(generate_folds(X, y, seed=0, folds=4, standardize=False))
    assert sorted(np.concatenate([fold.X_test[:, 0] for fold in folds])) == list(range(42))
    for fold in folds:
        assert (fold.y_test == "a").sum() == 10
        assert set(fold.y_train) == {"a", "b", "c"}
        assert len(fold.X_train) + len(fold.X_test) == 43


def test_missing_values_are_imputed_with_training_median():
    X = np.array([[1, np.nan], [2, np.nan], [9, np.nan], [np.nan, np.nan], [50, 7], [np.nan, 7]])
    split = Split.from_mask(X, None, np.arange(6) > 3, standardize=False)
    assert split.X_train.tolist() == [[1, 0], [2, 0], [9, 0], [2, 0]]
    assert split.X_test.tolist() == [[50, 7], [2, 7]]


def test_version_1_sweep_resumes_with_its_original_parameters(tmp_path, monkeypatch):
    stored = Path(__file__).parents[1] / "data" / "studies-1"
    original_model = stored_studies.model().set_params(start_pull=0)
    monkeypatch.setattr(stored_studies, "model", lambda: original_model)
    resumed = stored_studies.sweep(shutil.copytree(stored / "sweep-half", tmp_path / "sweep"))
    finished = ns.load_study(stored / "sweep")
    assert resumed.table["median_gap"].tolist() == finished.table["median_gap"].tolist()
