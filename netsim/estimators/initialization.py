"""The number of prototypes of each class, and their initial values."""

import numpy as np

from netsim.arrays import Array

MAX_PROTOTYPES_PER_CLASS = 50
MAX_TOTAL_WEIGHTS = 1_000_000


def choose_prototype_counts(class_sizes: Array, feature_count: int) -> Array:
    """Return ``1 + 2 * sqrt(class_sizes)``, within limits that bound the time of a fit."""
    weight_limit = 1 + MAX_TOTAL_WEIGHTS // (len(class_sizes) * feature_count)
    max_count = min(MAX_PROTOTYPES_PER_CLASS, weight_limit)
    return np.minimum(1 + 2 * np.sqrt(class_sizes), max_count).astype(np.int64)


def move_towards_mean(points: Array, rows: Array, weights: Array | None, fraction: float) -> Array:
    """Return `points`, moved by `fraction` of their distance to the weighted mean of `rows`.

    With many features, a row is farther from the rest of its class than the mean of any class is.
    A class whose prototypes start on rows can then lose every trial to one that has begun to learn.
    """
    return points + fraction * (np.average(rows, axis=0, weights=weights) - points)


def choose_distinct_rows(
    samples: Array,
    row_groups: list[Array],
    counts: list[int],
    rng: np.random.Generator,
    existing_prototypes: Array,
) -> list[list[int]]:
    """Return up to ``counts[g]`` random indices from ``row_groups[g]``, of pairwise distinct rows.

    Equal prototypes would stay merged at any inhibition delay, so rows that equal one of
    `existing_prototypes` are skipped too.
    """
    used_keys = set(map(_get_row_key, existing_prototypes))
    chosen_groups: list[list[int]] = []
    for group, count in zip(row_groups, counts, strict=True):
        chosen: list[int] = []
        for row_index in rng.permutation(group):
            if len(chosen) >= count:
                break
            if (key := _get_row_key(samples[row_index])) not in used_keys:
                used_keys.add(key)
                chosen.append(row_index)
        chosen_groups.append(chosen)
    return chosen_groups


def _get_row_key(row: Array) -> bytes:
    return (row + 0.0).tobytes()  # adding 0.0 turns -0.0 into 0.0
