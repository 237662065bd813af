"""Median imputation of missing values, which are marked by NaN."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.descriptions.checks import check_finite_array


def check_array_allowing_nan(X: Any) -> Array:
    """Return `X` as a two-dimensional array of floats that are finite or NaN."""
    try:
        array = np.asarray(X, np.float64, order="C")
    except TypeError, ValueError, OverflowError:
        return check_finite_array("X", X, 2)  # raises an InputError that names the cause
    check_finite_array("X", fill_missing(array, 0.0), 2)
    return array


def compute_medians(X: Array) -> Array:
    """Return each feature's median, ignoring NaN, or 0 for a feature that has only NaN."""
    medians = np.median(X, axis=0)
    for feature in np.flatnonzero(np.isnan(medians)):
        observed = X[~np.isnan(X[:, feature]), feature]
        medians[feature] = np.median(observed) if len(observed) else 0.0
    return medians


def fill_missing(X: Array, fill_values: ArrayLike) -> Array:
    """Return `X` with each NaN replaced by its feature's entry of `fill_values`."""
    missing_mask = np.isnan(X)
    return np.where(missing_mask, fill_values, X) if missing_mask.any() else X
