"""The metrics of many runs as arrays, and the tables and confidence intervals built from them."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from netsim.arrays import Array
from netsim.estimators.summary import COST_METRICS
from netsim.execution.runs import Metrics
from netsim.files.writing import write_csv

CONFIDENCE = 0.95
STATUSES = np.array(["ok", "missing", "failed", "diverged"], object)


class Results:
    """The outcome of each run, in arrays of shape (configurations, seeds).

    Attributes
    ----------
    ended : array of bool
        Whether the run has returned or raised.
    errors : array of str or None
        The message of a run that raised.
    not_finite : array of bool
        Whether any metric of the run is NaN or infinite.
    figures : dict of str to array
        Each metric. It is NaN where a run did not return it.
    float_metrics : set of str
        The metrics for which some run returned a float.
    """

    def __init__(self, configuration_count: int, seed_count: int) -> None:
        shape = (configuration_count, seed_count)
        self.ended = np.zeros(shape, bool)
        self.errors = np.full(shape, None, object)
        self.not_finite = np.zeros(shape, bool)
        self.figures: dict[str, Array] = {}
        self.float_metrics: set[str] = set()
        self._sort_keys: dict[str, tuple[tuple[int, int], int]] = {}

    def store_run(self, row: int, column: int, metrics: Metrics, error: str | None) -> None:
        """Store the `metrics` or the `error` of the run at `row` and `column`."""
        index = (row, column)
        self.ended[index] = True
        self.errors[index] = error
        for position, (name, value) in enumerate(metrics.items()):
            if name not in self.figures:
                self.figures[name] = np.full(self.ended.shape, np.nan)
            if name not in self._sort_keys or index < self._sort_keys[name][0]:
                self._sort_keys[name] = (index, position)
            self.figures[name][index] = value
            if not isinstance(value, int):
                self.float_metrics.add(name)
                if not math.isfinite(value):
                    self.not_finite[index] = True

    def describe_difference(self, row: int, column: int, metrics: Metrics) -> str:
        """Describe the first difference between `metrics` and a stored run, or return ""."""
        for name in {**self.figures, **metrics}:
            old = float(self.figures[name][row, column]) if name in self.figures else math.nan
            new = float(metrics.get(name, math.nan))
            is_optional = name in (*COST_METRICS, "idle")  # release 0.1.0 did not store these
            if old != new and not (math.isnan(old) and (math.isnan(new) or is_optional)):
                return f"had {name} {old} and now has {new}"
        return ""

    def pad_to_shape(self, configuration_count: int, seed_count: int) -> Self:
        """Return a copy that is extended to the given shape with runs that have not ended."""

        def pad(values: Array, fill_value: Any) -> Array:
            padded = np.full((configuration_count, seed_count), fill_value, values.dtype)
            padded[: values.shape[0], : values.shape[1]] = values
            return padded

        return self._map_arrays(pad)

    def select(self, rows: Sequence[int] | slice) -> Self:
        """Return the configurations at the indices `rows`."""
        return self._map_arrays(lambda values, _: values[rows])

    def limit_seeds(self, seed_counts: Sequence[int]) -> Self:
        """Return a copy in which each row has only its first `seed_counts[row]` runs."""
        mask = build_seed_mask(seed_counts, max(seed_counts))
        return self._map_arrays(
            lambda values, fill_value: np.where(mask, values[:, : mask.shape[1]], fill_value)
        )

    @property
    def failed(self) -> Array:
        """Whether each run raised."""
        return self.errors.astype(bool)

    def __getitem__(self, name: str) -> Array:
        return self.figures[name] if name in self.figures else np.full(self.ended.shape, np.nan)

    def _map_arrays(self, transform: Callable[[Array, Any], Array]) -> Self:
        """Return a copy with `transform(array, value_of_a_missing_run)` in place of each array.

        The order of its metrics does not depend on the order in which the runs ended.
        """
        result = copy.copy(self)
        result.ended = transform(self.ended, np.False_)
        result.errors = transform(self.errors, None)
        result.not_finite = transform(self.not_finite, np.False_)
        names = sorted(self.figures, key=self._sort_keys.__getitem__)
        result.figures = {name: transform(self.figures[name], np.nan) for name in names}
        return result


def build_seed_mask(seed_counts: Sequence[int] | Array, column_count: int) -> Array:
    """Return a mask with `column_count` columns that selects the first `seed_counts[row]`."""
    return np.arange(column_count) < np.asarray(seed_counts)[:, None]


def extend_seeds(seeds: Sequence[int], seed_count: int) -> list[int]:
    """Return `seed_count` seeds: those in `seeds`, and then the integers after their maximum."""
    first_extra = max(seeds) + 1
    return [*seeds[:seed_count], *range(first_extra, first_extra + seed_count - len(seeds))]


def build_run_table(
    labels: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    results: Results,
    metrics: Mapping[str, Array],
    diverged: Array,
    run_mask: Array | None = None,
) -> pd.DataFrame:
    """Build a table with a row for each run, ordered by configuration and then by seed.

    `labels` holds columns with one value for each configuration. `metrics`, `diverged` and
    `run_mask`, which selects the runs and defaults to all, have shape (configurations, seeds).
    """
    selected = slice(None) if run_mask is None else run_mask.ravel()
    table = repeat_rows(labels, len(seeds), len(diverged))
    table["seed"] = np.tile(seeds, len(diverged))
    table = table[selected].reset_index(drop=True)
    columns = {}
    for name, metric in metrics.items():
        values = metric.ravel()[selected]
        is_integer = name in results.figures and name not in results.float_metrics
        is_integer = is_integer and bool((np.abs(values) < 2**53).all())
        columns[get_metric_column_name(name, labels)] = values.astype(
            int if is_integer else float, copy=False
        )
    status_indices = np.select([~results.ended, results.failed, diverged], [1, 2, 3])
    columns["status"] = STATUSES[status_indices.ravel()[selected]]
    columns["error"] = np.where(results.failed, results.errors, "").ravel()[selected]
    return pd.concat([table, pd.DataFrame(columns, copy=False)], axis=1)


def get_metric_column_name(metric: str, labels: Iterable[str]) -> str:
    """Return a column name for `metric` that differs from `labels` and the fixed columns."""
    return f"measured_{metric}" if metric in (*labels, "seed", "status", "error") else metric


def repeat_rows(
    labels: Mapping[str, Sequence[Any]], repeat_count: int, row_count: int
) -> pd.DataFrame:
    """Build a table that has each of the `row_count` rows of `labels` `repeat_count` times."""
    frame = pd.DataFrame(dict(labels), index=range(row_count))
    return frame.loc[frame.index.repeat(repeat_count)].reset_index(drop=True)


def compute_mean_interval(
    samples: Array, confidence: float = CONFIDENCE
) -> tuple[Array, Array, Array]:
    """Return the mean of `samples` along the last axis, and both ends of Student's interval.

    The ends are mean +- t(n - 1) * sd / sqrt(n), or NaN for n < 2. NaN samples are ignored.
    """
    is_valid = ~np.isnan(samples)
    count = is_valid.sum(axis=-1)
    with np.errstate(all="ignore"):
        mean = np.where(is_valid, samples, 0).sum(axis=-1) / count
        squares = np.where(is_valid, samples - mean[..., None], 0) ** 2
        standard_error = np.sqrt(squares.sum(axis=-1) / (count - 1) / count)
        margin = stdtrit(count - 1, (1 + confidence) / 2) * standard_error
        return mean, mean - margin, mean + margin


def list_run_problems(table: pd.DataFrame, *, include_diverged: bool = True) -> list[str]:
    """Return a warning for each of the statuses missing, failed and diverged in `table`."""
    counts = table["status"].value_counts()
    total = len(table)
    messages = []
    if missing_count := counts.get("missing"):
        messages.append(f"{missing_count:,} of {total:,} runs are not done yet")
    if failed_count := counts.get("failed"):
        first_error = table["error"][table["status"] == "failed"].iloc[0]
        messages.append(f"{failed_count:,} of {total:,} runs failed. The first: {first_error}")
    if include_diverged and (diverged_count := counts.get("diverged")):
        messages.append(f"{diverged_count:,} of {total:,} runs diverged: see the status column")
    return messages


def save_tables(output_directory: Path | None, **tables: pd.DataFrame) -> None:
    """Write each table to `output_directory` as NAME.csv, at full precision and with NaN empty."""
    if output_directory is None:
        return
    for name, table in tables.items():
        write_csv(_iterate_rows(table), output_directory / f"{name}.csv")


def _iterate_rows(table: pd.DataFrame) -> Iterable[Iterable[Any]]:
    yield table.columns
    for row in table.itertuples(index=False, name=None):
        yield (None if value != value else value for value in row)
