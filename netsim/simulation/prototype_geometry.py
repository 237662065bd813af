"""Measure the extent of a race's samples, and find prototypes that coincide."""

from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array

MAX_MEDIAN_ROWS = 128
SCREENING_FEATURE_COUNT = 6
BLOCK_SIZE = 2**15  # the elements of a temporary array


class SampleExtent(NamedTuple):
    """The center of some samples, and their squared distances from it."""

    center: Array
    median_squared_distance: float
    max_squared_distance: float


def compute_sample_extent(samples: Array) -> SampleExtent:
    """Return the extent of the rows of `samples`. The medians are those of a subsample."""
    subsample = slice(None, None, len(samples) // MAX_MEDIAN_ROWS + 1)
    center = compute_median(samples[subsample])
    with np.errstate(over="ignore", invalid="ignore"):
        blocks = _split_rows(*samples.shape)
        squared_distances = np.concatenate(
            [compute_squared_norms(samples[rows] - center) for rows in blocks]
        )
        median = compute_median(squared_distances[subsample])
        return SampleExtent(center, float(median), float(squared_distances.max()))


def find_merged_points(points: Array, max_squared_distance: float) -> tuple[int, ...]:
    """Return the indices of the rows of `points` within `max_squared_distance` of another row."""
    features = points.T
    if len(points) * points.size > BLOCK_SIZE:
        # The few features with the largest variance rule out nearly every pair.
        features = features[np.argsort(points.var(axis=0))[-SCREENING_FEATURE_COUNT:]]
    merged_indices = []
    for rows in _split_rows(len(points), len(points)):
        differences = features[:, rows, None] - features[:, None]
        is_candidate = np.einsum("kij,kij->ij", differences, differences) <= max_squared_distance
        # Each point is also near itself.
        for row in np.flatnonzero(is_candidate.sum(axis=1) > 1).tolist():
            index = rows.start + row
            squared_distances = compute_squared_norms(points[is_candidate[row]] - points[index])
            if np.count_nonzero(squared_distances <= max_squared_distance) > 1:
                merged_indices.append(index)
    return tuple(merged_indices)


def compute_median(rows: Array) -> Any:
    """Return ``np.median(rows, axis=0)``, in a fifth of its time on few rows."""
    sorted_rows = np.sort(rows, axis=0)
    middle = len(rows) // 2
    if len(rows) % 2:
        return sorted_rows[middle]
    return (sorted_rows[middle - 1] + sorted_rows[middle]) / 2


def compute_squared_norms(rows: Array) -> Array:
    """Return the squared Euclidean norm of each of `rows`."""
    return np.einsum("ij,ij->i", rows, rows)


def _split_rows(row_count: int, column_count: int) -> list[slice]:
    """Return slices of consecutive rows, each with about `BLOCK_SIZE` elements."""
    step = max(1, BLOCK_SIZE // column_count)
    return [slice(start, start + step) for start in range(0, row_count, step)]
