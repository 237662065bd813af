"""Split data into training and test rows, imputed and standardized by the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_float, check_int
from netsim.errors import InputError
from netsim.estimators.imputation import compute_medians, fill_missing
from netsim.estimators.labels import find_classes, get_class_indices, to_label_array
from netsim.estimators.scaling import Scaling

if TYPE_CHECKING:
    from netsim.files.tables import Table

TEST_SIZE = 0.25


@dataclass(frozen=True, eq=False)
class Split:
    """Training and test rows.

    Attributes
    ----------
    X_train, X_test : ndarray of shape (rows, features)
        The rows, imputed and scaled.
    y_train, y_test : ndarray of shape (rows,), or None
        Their labels.
    scaling : Scaling
        The transform that was applied to the rows.
    fill_values : ndarray of shape (features,)
        The medians of the training rows before scaling, which replaced missing values.
    """

    X_train: Array
    y_train: Array | None
    X_test: Array
    y_test: Array | None
    scaling: Scaling
    fill_values: Array

    @classmethod
    def from_rows(
        cls,
        X_train: Array,
        y_train: Array | None,
        X_test: Array,
        y_test: Array | None,
        standardize: bool = True,
    ) -> Split:
        """Return the split of these raw rows, in which NaN marks a missing value."""
        fill_values = compute_medians(X_train)
        X_train = fill_missing(X_train, fill_values)
        X_test = fill_missing(X_test, fill_values)
        scaling = Scaling.of(X_train, standardize=standardize)
        return cls(
            scaling.apply(X_train), y_train, scaling.apply(X_test), y_test, scaling, fill_values
        )

    @classmethod
    def from_mask(
        cls, X: Array, y: Array | None, is_test: Array, standardize: bool = True
    ) -> Split:
        """Return the split whose test rows are those where `is_test` is True."""
        y_train = None if y is None else y[~is_test]
        y_test = None if y is None else y[is_test]
        return cls.from_rows(X[~is_test], y_train, X[is_test], y_test, standardize=standardize)


def get_features_with_nan(table: Table) -> Array:
    """Return the features of `table` with NaN for missing values, for a split to impute."""
    return np.where(table.gaps, np.nan, table.X) if table.gaps.any() else table.X


def hold_out(
    X: Array, y: Array | None, seed: int, test_size: float = TEST_SIZE, standardize: bool = True
) -> Split:
    """Hold out a random fraction `test_size` of each class, keeping at least one row to train."""
    if not 0 < check_float("test_size", test_size) < 1:
        raise InputError(f"test_size must be a fraction above 0 and below 1, not {test_size:g}")
    is_test = np.zeros(len(X), bool)
    for rows in _shuffle_rows_by_class(len(X), y, seed):
        test_count = min(int(test_size * len(rows) + 0.5), len(rows) - 1)
        is_test[rows[:test_count]] = True
    if not is_test.any():
        raise InputError(
            f"a test_size of {test_size:g} leaves none of the {len(X)} rows to test on, as every "
            "class keeps one for training"
        )
    return Split.from_mask(X, y, is_test, standardize=standardize)


def generate_folds(
    X: Array, y: Array | None, seed: int, folds: int, standardize: bool = True
) -> Iterator[Split]:
    """Return `folds` stratified splits that test each row once. A class of one row only trains."""
    groups = [rows for rows in _shuffle_rows_by_class(len(X), y, seed) if len(rows) > 1]
    test_rows = np.concatenate([np.empty(0, int), *groups])
    folds = check_int("folds", folds, 2)
    if folds > len(test_rows):
        raise InputError(f"{folds:,} folds need as many rows to test on, not {len(test_rows):,}")
    fold_indices = np.full(len(X), -1)
    fold_indices[test_rows] = np.arange(len(test_rows)) % folds
    return (
        Split.from_mask(X, y, fold_indices == fold, standardize=standardize)
        for fold in range(folds)
    )


def _shuffle_rows_by_class(row_count: int, y: Array | None, seed: int) -> list[Array]:
    """Return the row indices of each class, in random order."""
    shuffled = np.random.default_rng([check_int("seed", seed), 1]).permutation(row_count)
    if y is None:
        return [shuffled]
    labels = to_label_array(y)
    class_indices = get_class_indices(labels, find_classes(labels))
    sorted_by_class = shuffled[np.argsort(class_indices[shuffled], kind="stable")]
    return np.split(sorted_by_class, np.cumsum(np.bincount(class_indices))[:-1])
