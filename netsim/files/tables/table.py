"""Reading of a table file into features and labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Literal, Unpack

import numpy as np

from netsim.errors import InputError
from netsim.files.formatting import format_count, format_list, format_name
from netsim.files.tables import features, roles
from netsim.files.tables.columns import MAX_CLASSES, Column, RawTable, read_columns
from netsim.files.tables.edge_headers import is_edge_list
from netsim.files.tables.features import FeatureGroup, Schema
from netsim.files.tables.formats import Dialect, NotATableError, as_list, open_table
from netsim.files.tables.notation import MISSING_MARKS, normalize_name
from netsim.files.text import FilePath, check_limit

ColumnSelection = str | int | Iterable[str | int]

# The most categories that a text column may have to be encoded without `keep`.
MAX_DEFAULT_CATEGORIES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Features and labels from `read_table`. `print(table)` summarizes how they were read.

    Attributes
    ----------
    source : str
        The path of the file, or the name of the data set.
    X : ndarray of shape (rows, features)
        The features: float64, finite and C-contiguous.
    gaps : ndarray of shape (rows, features)
        True where a value of `X` was missing and has been imputed.
    y : ndarray of shape (rows,) or None
        The labels as text, or None if there is no label column.
    schema : Schema
        The argument for `read_matching`.
    rows : ndarray of shape (rows,)
        The 0-based index of each row among the data rows of the file.
    left_out_columns : mapping
        The reason for excluding each unused column, by name.
    left_out_lines : mapping
        The line numbers of the excluded rows, by reason.
    notes : tuple of str
        Further messages of the summary.
    """

    source: str
    X: np.ndarray = field(repr=False)
    gaps: np.ndarray = field(repr=False)
    y: np.ndarray | None = field(repr=False)
    schema: Schema
    rows: np.ndarray = field(repr=False)
    left_out_columns: Mapping[str, str]
    left_out_lines: Mapping[str, np.ndarray]
    notes: tuple[str, ...]

    @property
    def feature_names(self) -> Sequence[str]:
        """The name of each column of `X`."""
        return self.schema.feature_names

    @property
    def label_name(self) -> str | None:
        """The name of the label column, or None."""
        return self.schema.label_name

    @property
    def class_counts(self) -> dict[str, int]:
        """The number of rows in each class, sorted by label."""
        return {} if self.y is None else dict(sorted(Counter(self.y.tolist()).items()))

    def __str__(self) -> str:
        row_count, feature_count = self.X.shape
        size = f"{format_count(row_count, 'row')} and {format_count(feature_count, 'feature')}"
        lines = [
            f"Read {size} from {self.source}.",
            f"Features: {format_list(map(format_name, self.feature_names), 20)}.",
        ]
        if self.label_name is None:
            lines.append("No label column.")
        else:
            counts = [f"{format_name(name)} ({n:,})" for name, n in self.class_counts.items()]
            classes = f"{format_count(len(counts), 'class')}: {format_list(counts)}"
            lines.append(f"Label: {format_name(self.label_name)}, with {classes}.")
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out_columns.items():
            names_by_reason.setdefault(reason, []).append(format_name(name))
        for reason, names in names_by_reason.items():
            hint = "" if reason in ("as asked", "empty") else " --keep NAME uses such a column."
            lines.append(f"Left out {format_list(names)}: {reason}.{hint}")
        for reason, line_numbers in self.left_out_lines.items():
            rows = format_count(len(line_numbers), "row")
            lines.append(f"Left out {rows} {reason}: line {format_list(line_numbers)}.")
        return "\n".join([*lines, *self.notes])


def read_table(
    path: FilePath,
    *,
    label: str | int | Literal[False] | None = None,
    drop: ColumnSelection = (),
    keep: ColumnSelection = (),
    missing: Literal["fill", "drop"] = "fill",
    **dialect: Unpack[Dialect],
) -> Table:
    """Read features and labels from delimited text, a workbook or ARFF.

    Columns are specified by name or by 1-based number.

    Parameters
    ----------
    path : str or path-like
        The file, or one of the data sets "iris", "wine" and "digits".
    label : str, int or False, optional
        The column of classes, or False if there is none. By default it is detected.
    drop : str, int or iterable of these, default ()
        Columns to exclude.
    keep : str, int or iterable of these, default ()
        Columns to use that would be excluded: IDs, mostly empty columns, and text, which becomes
        one 0/1 feature for each category.
    missing : {"fill", "drop"}, default "fill"
        "fill" excludes rows that lack most of their features, and replaces the other missing
        values with the column's median. "drop" excludes every row with a missing value.
    **dialect
        Overrides for the detected syntax of the file:

        encoding : str, optional
            By default UTF-8, or UTF-16 if the file has that byte-order mark.
        delimiter : str, optional
            One character, "tab" or "space".
        decimal : {".", ","}, optional
            The decimal mark.
        header : bool, optional
            Whether the table has a row of column names.
        sheet : str, optional
            The worksheet. By default, the only visible one that contains numbers.
        missing_marks : sequence of str, default ()
            Additional marks for a missing value, such as "-999".

    Returns
    -------
    Table
        The features and labels, and a summary of what was excluded.

    Raises
    ------
    InputError
        If the file is malformed, or ambiguous without one of the options.
    """
    if missing not in ("fill", "drop"):
        raise InputError(f"missing is {missing!r}; it must be 'fill' or 'drop'.")
    if label is True:
        raise InputError("label is True; give a column's name or number, or False for no label.")
    with open_table(path, dialect) as stream:
        first_rows = list(islice(stream.rows, 20))
        if label is None and is_edge_list(first_rows, roles.LABEL_KEYS - {"target"}):
            raise NotATableError(
                "this is a graph, according to its header, and a label is not evident. To read it "
                "as a table, give --label or --no-label."
            )
        stream.rows = chain(first_rows, stream.rows)
        raw_table = read_columns(stream, dialect, roles.HEADER_KEYS)
        return _build_table(str(path), raw_table, label, drop, keep, missing)


def _build_table(
    source: str,
    raw_table: RawTable,
    label: str | int | None,
    drop: ColumnSelection,
    keep: ColumnSelection,
    missing: str,
) -> Table:
    if raw_table.ragged_rows:
        raise InputError(
            f"{format_list(raw_table.ragged_rows.values(), 3)}. Every row needs a cell for each "
            "column, and a cell that contains the delimiter needs quotes."
        )
    dropped = {raw_table.resolve_column(name, "--drop") for name in as_list(drop)}
    kept = {raw_table.resolve_column(name, "--keep") for name in as_list(keep)}
    label_column = _resolve_label(raw_table, label, dropped, kept)
    y = None if label_column is None else features.extract_labels(raw_table, label_column)
    exclusions = _find_excluded_columns(raw_table, label_column, y, dropped, kept)
    feature_columns = [
        column
        for column in raw_table.columns
        if column is not label_column and column.name not in exclusions
    ]
    if not feature_columns:
        reasons = format_list(f"{name!r} ({reason})" for name, reason in exclusions.items())
        raise InputError(
            f"no column is left to be a feature. Left out: {reasons or 'nothing'}. --keep includes "
            "such a column, and encodes text as one 0/1 feature for each category."
        )

    groups = [_extract_features(raw_table, column) for column in feature_columns]
    values_by_name = {name: values for group in groups for name, values in group.items()}
    rows, row_masks = _select_rows(features.count_missing_columns(groups), len(groups), y, missing)
    medians = tuple(_compute_median(name, values[rows]) for name, values in values_by_name.items())
    X = features.stack_features(list(values_by_name.values()), rows)
    missing_mask = np.isnan(X)
    np.copyto(X, medians, where=missing_mask)
    missing_counts = dict(zip(values_by_name, missing_mask.sum(axis=0), strict=True))
    return Table(
        source=source,
        X=X,
        gaps=missing_mask,
        y=None if y is None else y[rows],
        schema=Schema(
            feature_names=tuple(values_by_name),
            label_name=label_column.name if label_column else None,
            fill_values=medians if missing == "fill" else None,
            column_names=tuple(column.name for column in raw_table.columns),
        ),
        rows=rows,
        left_out_columns=exclusions,
        left_out_lines={
            reason: raw_table.lines[mask] for reason, mask in row_masks.items() if mask.any()
        },
        notes=(
            *raw_table.notes,
            *_generate_feature_notes(feature_columns, missing_counts),
            *_generate_class_notes(y),
        ),
    )


def _resolve_label(
    raw_table: RawTable, label: str | int | None, dropped: set[Column], kept: set[Column]
) -> Column | None:
    """Return the label column, and check that no column is specified in two options."""
    specified = dropped | kept
    if label is None:
        unspecified = [column for column in raw_table.columns if column not in specified]
        label_column = roles.detect_label(raw_table, unspecified)
    elif label is False:
        label_column = None
    else:
        label_column = raw_table.resolve_column(label, "--label")
    if conflicts := (dropped & kept) | (specified & {label_column}):
        name = min(column.name for column in conflicts)
        raise InputError(f"{name!r} is given to two of --label, --drop and --keep.")
    return label_column


def _find_excluded_columns(
    raw_table: RawTable,
    label_column: Column | None,
    y: np.ndarray | None,
    dropped: set[Column],
    kept: set[Column],
) -> dict[str, str]:
    """Return the reason for each column that is neither the label nor a feature, by name."""
    reasons = {}
    for column in raw_table.columns:
        if column in dropped:
            reasons[column] = "as asked"
        elif column is not label_column and column not in kept:
            reasons[column] = _find_exclusion_reason(column, raw_table, label_column, y)
    if all(reasons.values()) and not kept:  # Without numbers, the categories are the features.
        max_categories = min(MAX_DEFAULT_CATEGORIES, raw_table.row_count / 2)
        reasons = {
            column: reason
            for column, reason in reasons.items()
            if "text" not in reason or column.distinct_count > max_categories
        }
    return {column.name: reason for column, reason in reasons.items() if reason}


def _find_exclusion_reason(
    column: Column, raw_table: RawTable, label_column: Column | None, y: np.ndarray | None
) -> str:
    """Return the reason why `column` is not a feature by default, or "" if it is one."""
    if (
        label_column
        and y is not None
        and roles.duplicates_label(column, raw_table, label_column, y)
    ):
        return "the label again, as a code"
    if not column.value_count:
        return "empty"
    if reason := roles.find_id_reason(column, raw_table):
        return reason
    if column.declared_categories:
        is_unique_name = column.distinct_count == raw_table.row_count > MAX_DEFAULT_CATEGORIES
        return "text" if is_unique_name else ""
    if not column.is_numeric:
        if column.number_count:
            return f"numbers mixed with text, as {raw_table.describe_first_text(column)}"
        return "text"
    return "missing in most rows" if column.value_count < raw_table.row_count / 2 else ""


def _extract_features(raw_table: RawTable, column: Column) -> FeatureGroup:
    if not column.is_numeric:
        return features.encode_one_hot(raw_table, column)
    if column.text_count:
        raise InputError(
            f"{column.name!r} is numeric, but has {raw_table.describe_first_text(column)}. Correct "
            "the cell, declare its text with --missing-mark, or exclude the column with --drop."
        )
    return {column.name: features.get_numbers(column)}


def _select_rows(
    missing_counts: np.ndarray, column_count: int, y: np.ndarray | None, missing: str
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the indices of the rows to use, and a mask of the excluded rows for each reason."""
    is_unlabelled = np.zeros(len(missing_counts), bool) if y is None else y == ""
    if missing == "drop":
        reason = "with a missing value"
        is_incomplete = missing_counts > 0
    else:
        if is_unlabelled.mean() > 0.5:
            raise InputError(
                f"{is_unlabelled.sum():,} of {len(missing_counts):,} rows have no label. Label "
                "each row, exclude those rows with --missing drop, or give --no-label."
            )
        reason = "with most features missing"
        is_incomplete = missing_counts > column_count / 2
        if is_incomplete.any():
            # A class that would lose half of its rows retains all that have any value.
            classes = np.unique_inverse(is_unlabelled if y is None else y).inverse_indices
            retains_majority = 2 * np.bincount(classes, is_incomplete) < np.bincount(classes)
            is_incomplete &= retains_majority[classes] | (missing_counts == column_count)
    rows = np.flatnonzero(~is_unlabelled & ~is_incomplete)
    if not len(rows):
        raise InputError(f"no row is left after excluding those with no label or {reason}.")
    return rows, {"with no label": is_unlabelled, reason: is_incomplete & ~is_unlabelled}


def _compute_median(name: str, values: np.ndarray) -> float:
    if np.isnan(values).all():
        raise InputError(f"{name!r} is empty in every usable row. Exclude it with --drop.")
    return float(np.median(values[~np.isnan(values)]))


def _generate_feature_notes(columns: list[Column], missing_counts: dict[str, int]) -> Iterator[str]:
    imputed = [f"{n:,} in {format_name(name)}" for name, n in missing_counts.items() if n]
    if imputed:
        yield f"Filled gaps with the column's median: {format_list(imputed)}."
    possible_ids = format_list(
        format_name(column.name)
        for column in columns
        if column.is_integer and column.distinct_count == column.number_count >= 20
    )
    if possible_ids:
        yield f"Integers that never repeat, so use --drop if they are IDs: {possible_ids}."


def _generate_class_notes(y: np.ndarray | None) -> Iterator[str]:
    classes = [] if y is None else sorted(set(y.tolist()) - {""})
    check_limit(len(classes), MAX_CLASSES, "classes")
    keys = {
        name: name.casefold().rstrip(".").removesuffix(".0")
        for name in classes
        if normalize_name(name)
    }
    key_counts = Counter(keys.values())
    if similar := format_list(repr(name) for name, key in keys.items() if key_counts[key] > 1):
        yield f"Kept as separate classes, despite similar spelling: {similar}."
    if marks := format_list(repr(name) for name in keys if name in MISSING_MARKS):
        yield f"Kept as a class, so use --missing-mark if it is a missing value: {marks}."
