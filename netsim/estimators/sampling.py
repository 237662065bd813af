"""Choose the number of training trials, and the row that each one presents."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_finite_array, check_int
from netsim.descriptions.race import MAX_TRIALS
from netsim.errors import InputError

AUTO_PRESENTATIONS_PER_ROW = 30
MIN_AUTO_PRESENTATIONS = 3_000
MAX_AUTO_PRESENTATIONS = 300_000
BLOCK_SIZE = 4096
"""Number of rows that are compared at a time, which avoids a copy of the whole table."""


def is_auto(value: Any) -> bool:
    """Return whether a parameter, which may be an array, is the string "auto"."""
    return isinstance(value, str) and value == "auto"


def get_presentation_count(presentations: Any, row_count: int) -> int:
    """Return the parameter `presentations` as an integer, for `row_count` distinct rows."""
    if is_auto(presentations):
        count = AUTO_PRESENTATIONS_PER_ROW * row_count
        return min(max(count, MIN_AUTO_PRESENTATIONS), MAX_AUTO_PRESENTATIONS)
    return check_int("presentations", presentations, 1, MAX_TRIALS)


def check_sample_weight(sample_weight: Any, row_count: int) -> Array:
    """Return `sample_weight` as an array of `row_count` non-negative floats, not all zero."""
    weights = check_finite_array("sample_weight", sample_weight, 1)
    if len(weights) != row_count or weights.min() < 0 or not weights.any():
        raise InputError(
            f"sample_weight must have a value of 0 or more for each of the {row_count:,} rows, "
            "not all zero"
        )
    return weights


def get_row_keys(samples: Array, class_indices: Array | None) -> Array:
    """Return a sortable key for each row, which is equal for equal rows of the same class."""
    # Big-endian, because keys are compared byte by byte.
    content = np.zeros((len(samples), 1 + samples.shape[1]), ">f8")
    content[:, 0] = 0 if class_indices is None else class_indices
    content[:, 1:] = samples
    return content.view(f"V{content[0].nbytes}").ravel()


def reject_ambiguous_order[Method: Callable[..., Any]](method: Method) -> Method:
    """Decorate a training method whose `order` is where scikit-learn has `sample_weight`."""
    order_index = list(inspect.signature(method).parameters).index("order")

    @functools.wraps(method)
    def checked_method(*arguments: Any, **options: Any) -> Any:
        if len(arguments) == order_index + 1 and "sample_weight" not in options:
            order = np.asarray(arguments[order_index])
            has_one_per_row = order.ndim == 1 and order.shape == np.shape(arguments[1])[:1]
            if has_one_per_row and len(set(order.tolist())) <= len(order) / 2:
                raise InputError(
                    f"the last argument of {method.__name__} is `order`, but with a few distinct "
                    "values, one for each row of X, it looks like weights: pass it as "
                    "sample_weight= or as order="
                )
        return method(*arguments, **options)

    return cast(Method, checked_method)


class RowSampler(NamedTuple):
    """The rows of a table that can be presented.

    Attributes
    ----------
    rows : ndarray
        Their indices.
    weights : ndarray or None
        Their positive weights, or None if all are 1.
    """

    rows: Array
    weights: Array | None

    @classmethod
    def from_weights(cls, row_count: int, weights: Array | None) -> RowSampler:
        """Return the sampler of those of `row_count` rows whose weight is not 0."""
        if weights is None:
            return cls(np.arange(row_count), None)
        return cls(np.flatnonzero(weights), weights[weights > 0])

    def has_multiplicities(self, samples: Array) -> bool:
        """Return whether a row has a weight other than 1, or equals the row before it."""
        if self.weights is not None and (self.weights != 1).any():
            return True
        first_feature = samples[self.rows, 0]
        candidates = np.flatnonzero(first_feature[1:] == first_feature[:-1])
        return any(
            (samples[self.rows[block]] == samples[self.rows[block + 1]]).all(axis=1).any()
            for block in _iterate_blocks(candidates)
        )

    def merge_duplicates(self, samples: Array, class_indices: Array | None) -> RowSampler:
        """Return a sampler of the distinct rows, sorted by content, with summed weights.

        Its draws are the same for a weighted and for a repeated row, in any order of the rows.
        """
        keys = get_row_keys(samples, class_indices)
        weights = np.bincount(self.rows, self.weights, len(samples)).astype(float)
        sorted_rows = keys.argsort(kind="stable")
        sorted_rows = sorted_rows[weights[sorted_rows] > 0]
        blocks = (keys[block] for block in _iterate_blocks(sorted_rows, overlap=1))
        is_new_row = np.concatenate([[True], *(block[1:] != block[:-1] for block in blocks)])
        run_starts = np.flatnonzero(is_new_row)
        return RowSampler(
            sorted_rows[run_starts], np.add.reduceat(weights[sorted_rows], run_starts)
        )

    def draw_rows(self, count: int, rng: np.random.Generator) -> Array:
        """Return `count` row indices, drawn independently in proportion to their weights."""
        if self.weights is None or not np.ptp(self.weights):
            return self.rows[rng.integers(len(self.rows), size=count)]
        return rng.choice(self.rows, count, p=self.weights / self.weights.sum())

    def draw_epoch(self, rng: np.random.Generator) -> Array:
        """Return the row indices in random order, each repeated by its weight."""
        if self.weights is None:
            return rng.permutation(self.rows)
        cumulative_weights = np.cumsum(self.weights)
        total_weight = cumulative_weights[-1]
        count = check_int("the sum of the weights", max(1, round(total_weight)), 1, MAX_TRIALS)
        # Systematic sampling rounds each fractional weight up or down.
        positions = (rng.permutation(count) + rng.random()) * total_weight / count
        return self.rows[cumulative_weights[:-1].searchsorted(positions, "right")]

    def split_by_class(self, class_indices: Array, class_count: int) -> list[RowSampler]:
        """Return a sampler for each class, given the class index of every row of the table."""
        row_classes = class_indices[self.rows]
        class_ends = np.cumsum(np.bincount(row_classes, minlength=class_count))
        return [
            RowSampler(self.rows[members], None if self.weights is None else self.weights[members])
            for members in np.split(np.argsort(row_classes, kind="stable"), class_ends[:-1])
        ]


def _iterate_blocks(values: Array, overlap: int = 0) -> Iterator[Array]:
    for start in range(0, len(values), BLOCK_SIZE):
        yield values[start : start + BLOCK_SIZE + overlap]
