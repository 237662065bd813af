"""Conversion of columns to the feature matrix, shared by `read_table` and `read_matching`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netsim.errors import InputError
from netsim.files.tables.columns import Column, RawTable
from netsim.files.tables.notation import normalize_text
from netsim.files.tables.text_columns import MAX_CELLS
from netsim.files.text import check_limit

# The features that one column yields, by name. NaN marks a missing value.
type FeatureGroup = dict[str, np.ndarray]

MAX_CATEGORIES = 1_000
MAX_LABEL_LENGTH = 250

_BLOCK_ROW_COUNT = 8192


@dataclass(frozen=True)
class Schema:
    """The information that `read_matching` needs to read a second file like the first.

    All of it can be serialized as JSON.

    Parameters
    ----------
    feature_names : sequence of str
        The features, in the order of the columns of `X`.
    label_name : str, optional
        The name of the label column.
    fill_values : sequence of float, optional
        The replacement for a missing value of each feature. By default, a missing value makes
        its row unusable.
    column_names : sequence of str, default ()
        All columns of the first file, for matching a file without a header.
    """

    feature_names: Sequence[str]
    label_name: str | None = None
    fill_values: Sequence[float] | None = None
    column_names: Sequence[str] = ()


def get_numbers(column: Column) -> np.ndarray:
    """Return the values of `column`, or raise `InputError` if its decimal mark is ambiguous."""
    if column.ambiguous_number:
        raise InputError(
            f"{column.ambiguous_number!r} in {column.name!r} is ambiguous. Give --decimal ',' if "
            "this file's decimal mark is the comma, or --decimal '.' if it is the point."
        )
    return column.values


def encode_one_hot(
    raw_table: RawTable, column: Column, categories: dict[str, str] | None = None
) -> FeatureGroup:
    """Return a 0/1 feature for each category of `column`.

    `categories` maps feature names to categories. By default it contains all categories of the
    column, named "column=category".
    """
    cells = np.array(raw_table.decode_categories(column), dtype=object)
    if categories is None:
        values = column.declared_categories + sorted(set(cells) - {""})
        categories = {f"{column.name}={value}": value for value in values}
    if not categories:
        raise InputError(f"{column.name!r} is empty. Exclude it with --drop.")
    check_limit(len(categories), MAX_CATEGORIES, f"categories in {column.name!r}")
    check_limit(len(categories) * len(cells), MAX_CELLS, f"cells after encoding {column.name!r}")
    nan_if_missing = np.where(cells == "", np.nan, 0.0)
    return {
        name: nan_if_missing + (cells == normalize_text(category))
        for name, category in categories.items()
    }


def extract_labels(raw_table: RawTable, column: Column) -> np.ndarray:
    """Return the cells of `column` as an array of strings, with "" for a missing label."""
    labels = raw_table.decode_categories(column)
    check_limit(max(map(len, labels)), MAX_LABEL_LENGTH, f"characters in a cell of {column.name!r}")
    return np.array(labels, dtype=str)


def count_missing_columns(groups: list[FeatureGroup]) -> np.ndarray:
    """Return the number of columns with a missing value in each row."""
    return np.asarray(sum(np.isnan(next(iter(group.values()))) for group in groups))


def stack_features(features: list[np.ndarray], row_indices: np.ndarray) -> np.ndarray:
    """Return the rows `row_indices` of `features` as a C-contiguous matrix."""
    X = np.empty((len(row_indices), len(features)))
    # Copying in blocks keeps the strided writes in the cache.
    for start in range(0, len(row_indices), _BLOCK_ROW_COUNT):
        block = slice(start, start + _BLOCK_ROW_COUNT)
        X[block] = np.array([values[row_indices[block]] for values in features]).T
    return X
