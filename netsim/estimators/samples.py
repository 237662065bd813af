"""Validate the magnitude of samples, and detect outliers."""

import math
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError

# Squared distances must neither overflow nor underflow.
MAX_MAGNITUDE = 1e130
MIN_SPAN = 1e-130
OUTLIER_WIDTHS = 30
"""At the default learning rate, one step towards a row this far away crosses all other data."""


def check_magnitude(samples: Array) -> float:
    """Raise `InputError` if a value is too large to square. Return the range of all values."""
    low = samples.min()
    high = samples.max()
    if (magnitude := max(high, -low)) > MAX_MAGNITUDE:
        raise InputError(f"X has a magnitude of {magnitude:.3g}, too large to square. Rescale it")
    return high - low


def check_span(span: float) -> None:
    """Raise `InputError` if the range of the samples, `span`, is too small to square."""
    if 0 < span < MIN_SPAN:
        raise InputError(f"X spans only {span:.3g}, too little to square. Rescale it")


def is_finite_float_matrix(X: Any) -> bool:
    """Return whether `X` is a non-empty, C-contiguous, two-dimensional array of finite floats."""
    has_layout = type(X) is np.ndarray and X.dtype == np.float64 and X.flags.c_contiguous
    return has_layout and X.ndim == 2 and X.size > 0 and bool(np.isfinite(X).all())


def find_far_outlier(samples: Array, span: float = math.inf) -> tuple[int, int] | None:
    """Return the row and column of the farthest value, if it is `OUTLIER_WIDTHS` widths away.

    The width of the data is the diagonal of the box that holds the middle 80% of each feature.
    `span` is the maximum minus the minimum of all values, if it is known.
    """
    if len(samples) < 10:
        return None
    # A subsample rules out most tables quickly. It can miss a class that recurs periodically.
    for rows in (samples[:: len(samples) // 128 + 1], samples):
        sorted_rows = np.sort(rows, axis=0)
        low = sorted_rows[len(rows) // 10]
        high = sorted_rows[-1 - len(rows) // 10]
        threshold = OUTLIER_WIDTHS * np.linalg.norm(high - low)
        if not 0 < threshold < span:
            return None
    excess = np.maximum(samples.max(axis=0) - high, low - samples.min(axis=0))
    column = int(excess.argmax())
    if excess[column] <= threshold:
        return None
    return int(np.abs(samples[:, column] - low[column]).argmax()), column


def make_readonly_view(samples: Array) -> Array:
    """Return a read-only view of `samples`, which `Trials` does not copy."""
    # `Trials` would copy an ordinary view, because the array that owns its memory is writable.
    return np.asarray(memoryview(samples).toreadonly())
