"""Standardization of features that is robust to outliers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.descriptions.checks import check_finite_array

FENCE_WIDTHS = 3
"""Distance from either end of a range to its fence, in widths of that range."""
CLIPPING_RULES = (0.01, 2), (0.1, 10)
"""The fraction of values at each end that may be outliers, and the factor by which they must
increase the standard deviation to be clipped. The second rule detects codes such as -9999."""
MIN_ROWS_FOR_CLIPPING = 10
CONSTANT_TOLERANCE = 1e-14
"""A feature whose range is less than this fraction of its magnitude is constant."""
BLOCK_SIZE = 2**20
"""Number of values that are sorted at a time."""


@dataclass(frozen=True, eq=False)
class Scaling:
    """The transform ``(clip(x, low, high) - centre) / scale``, applied to each feature.

    Parameters
    ----------
    centre, scale : ndarray of shape (features,)
        Offset and divisor, in the units of the features.
    low, high : float or ndarray of shape (features,), default -inf and inf
        Bounds, in the units of the features.
    """

    centre: Array
    scale: Array
    low: Any = -np.inf
    high: Any = np.inf

    @classmethod
    def of(cls, X: ArrayLike, standardize: bool = True) -> Scaling:
        """Return the scaling that gives each feature of `X` zero mean and unit variance.

        One extreme value would compress the rest of its feature to a point. So a feature is first
        clipped, far outside its bulk, if that reduces its standard deviation enough. Otherwise
        `low` and `high` lie far outside all of `X`, and affect only later rows. A constant feature
        is only shifted.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The training rows.
        standardize : bool, default True
            If False, return the identity transform.
        """
        X = check_finite_array("X", X, 2)
        row_count, feature_count = X.shape
        if not standardize:
            return cls(np.zeros(feature_count), np.ones(feature_count))
        step = max(1, BLOCK_SIZE // row_count)
        blocks = (X[:, start : start + step].T.copy() for start in range(0, feature_count, step))
        return cls(*np.hstack([_fit_features(np.sort(block)) for block in blocks]))

    def apply(self, X: ArrayLike) -> Array:
        """Return the scaled copy of `X`, which has shape (rows, features)."""
        scaled = np.clip(np.asarray(X, float), self.low, self.high)
        scaled -= self.centre
        scaled /= self.scale
        return scaled

    def undo(self, X: Array) -> Array:
        """Return the scaled rows `X` in the original units. Clipping is not reversed."""
        return X * self.scale + self.centre

    def clipped(self, X: Array) -> Array:
        """Return the number of values of each feature of `X` that `apply` clips."""
        return np.sum(np.less(X, self.low) | np.greater(X, self.high), axis=0)


def _fit_features(sorted_features: Array) -> Array:
    """Return `centre`, `scale`, `low` and `high` for an array with one sorted feature per row."""
    value_count = sorted_features.shape[1]
    mean, deviation = _compute_moments(sorted_features)
    low, high = np.where(deviation > 0, _compute_fences(sorted_features, 0), [[-np.inf], [np.inf]])
    parameters = np.array([mean, np.where(deviation > 0, deviation, 1.0), low, high])
    if value_count < MIN_ROWS_FOR_CLIPPING:
        return parameters
    for tail_fraction, factor in CLIPPING_RULES:
        low, high = _compute_fences(sorted_features, max(1, int(tail_fraction * value_count)))
        mean, deviation = _compute_moments(sorted_features.clip(low[:, None], high[:, None]))
        current_scale = parameters[1]
        needs_clipping = (current_scale / factor > deviation) & (deviation > 0)
        parameters = np.where(needs_clipping, [mean, deviation, low, high], parameters)
    return parameters


def _compute_fences(sorted_features: Array, tail_count: int) -> tuple[Array, Array]:
    """Return the fences of each feature's range without `tail_count` values at each end."""
    low = sorted_features[:, tail_count]
    high = sorted_features[:, -1 - tail_count]
    return low - FENCE_WIDTHS * (high - low), high + FENCE_WIDTHS * (high - low)


def _compute_moments(features: Array) -> tuple[Array, Array]:
    """Return means and standard deviations, also where squares would overflow or underflow."""
    unit = np.ldexp(1.0, np.frexp(np.abs(features).max(axis=1))[1] - 1)
    normalized = features / unit[:, None]
    is_varying = np.ptp(normalized, axis=1) > CONSTANT_TOLERANCE
    return normalized.mean(axis=1) * unit, normalized.std(axis=1) * unit * is_varying
