"""Reading of a table with the schema of a training table, for testing or prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from netsim.errors import InputError, format_suggestion
from netsim.files.formatting import format_count, format_list, format_position
from netsim.files.tables import features
from netsim.files.tables.columns import Column, RawTable, read_columns
from netsim.files.tables.features import Schema
from netsim.files.tables.formats import Dialect, open_table
from netsim.files.tables.notation import is_number, normalize_name
from netsim.files.tables.roles import HEADER_KEYS, find_id_reason
from netsim.files.tables.workbooks import WORKBOOK_SUFFIXES
from netsim.files.text import FilePath, get_format_suffix


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedTable:
    """The features of a known schema for each data row of a file, in the file's order.

    Attributes
    ----------
    source : str
        The path of the file.
    X : ndarray of shape (rows, features)
        The features, with NaN in the rows that are not usable.
    y : ndarray of shape (rows,) or None
        The labels as text, with "" for a missing one. None if the file has no label column.
    usable : ndarray of shape (rows,)
        Whether each row is valid.
    problems : mapping
        The reason why a row is not usable, by 0-based row index.
    lines : ndarray of shape (rows,)
        The line number at which each row starts.
    notes : tuple of str
        Messages about skipped lines and imputed values.
    """

    source: str
    X: np.ndarray = field(repr=False)
    y: np.ndarray | None = field(repr=False)
    usable: np.ndarray = field(repr=False)
    problems: Mapping[int, str] = field(repr=False)
    lines: np.ndarray = field(repr=False)
    notes: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"Read {format_count(len(self.X), 'row')} from {self.source}.", *self.notes]
        if self.problems:
            reasons = format_list(self.problems.values(), 3)
            lines.append(f"Cannot use {format_count(len(self.problems), 'row')}: {reasons}.")
        return "\n".join(lines)


def read_matching(path: FilePath, schema: Schema, **dialect: Unpack[Dialect]) -> MatchedTable:
    """Read the features that `schema` names, in its order.

    Columns are matched by name, or by position if either file has no header. The label column
    may be absent.

    Parameters
    ----------
    path : str or path-like
        The file, in any format that `read_table` accepts.
    schema : Schema
        The schema of a `Table` or a saved model. Its `fill_values` replace missing values.
    **dialect
        The options of `read_table`: `encoding`, `delimiter`, `decimal`, `header`, `sheet` and
        `missing_marks`.

    Returns
    -------
    MatchedTable
        One row for each data row. A row is not usable if it has text in a numeric column, the
        wrong number of cells, or missing values in most of its features.
    """
    feature_keys = {normalize_name(name) for name in schema.feature_names if not is_number(name)}
    if get_format_suffix(Path(path)) not in WORKBOOK_SUFFIXES:
        dialect.pop("sheet", None)  # `netsim fit` passes the first file's options for the second.
    with open_table(path, dialect) as stream:
        raw_table = read_columns(stream, dialect, HEADER_KEYS | feature_keys)
        return _build_matched_table(str(path), raw_table, schema)


def _build_matched_table(source: str, raw_table: RawTable, schema: Schema) -> MatchedTable:
    schema_names = schema.column_names or schema.feature_names
    schema_has_header = any(name != format_position(i) for i, name in enumerate(schema_names))
    if not (raw_table.has_header and schema_has_header):
        raw_table = _name_columns_by_position(raw_table, schema)
    numeric_columns, categorical_columns = _match_columns(raw_table, schema)
    groups = [{name: features.get_numbers(column)} for column, name in numeric_columns.items()]
    groups += [
        features.encode_one_hot(raw_table, column, categories)
        for column, categories in categorical_columns.items()
    ]
    values_by_name = {name: values for group in groups for name, values in group.items()}
    missing_counts = features.count_missing_columns(groups)
    row_count = len(missing_counts)
    X = features.stack_features(
        [values_by_name[name] for name in schema.feature_names], np.arange(row_count)
    )

    max_missing = 0 if schema.fill_values is None else len(groups) / 2
    problems = {
        row: f"line {raw_table.lines[row]} lacks {missing_counts[row]} of {len(groups)} features"
        for row in np.flatnonzero(missing_counts > max_missing).tolist()
    }
    for column in numeric_columns:
        cells = column.decode_cells() if column.text_count else []
        for row in np.flatnonzero(column.is_text).tolist():
            problems[row] = (
                f"line {raw_table.lines[row]} has {cells[row][:40]!r} in {column.name!r}"
            )
    problems |= raw_table.ragged_rows

    usable = np.ones(row_count, bool)
    usable[list(problems)] = False
    if schema.fill_values is not None:
        np.copyto(X, schema.fill_values, where=np.isnan(X))
    X[~usable] = np.nan
    notes = list(raw_table.notes)
    if imputed_count := int(missing_counts[usable].sum()):
        notes.append(f"Filled {format_count(imputed_count, 'gap')} with the first table's medians.")
    label_column = raw_table.find_column(schema.label_name) if schema.label_name else None
    return MatchedTable(
        source=source,
        X=X,
        y=features.extract_labels(raw_table, label_column) if label_column else None,
        usable=usable,
        problems=dict(sorted(problems.items())),
        lines=raw_table.lines,
        notes=tuple(notes),
    )


def _name_columns_by_position(raw_table: RawTable, schema: Schema) -> RawTable:
    """Name the columns as all of the schema's or only its features, with or without the label."""
    feature_names = list(schema.feature_names)
    label_name = schema.label_name
    all_names = list(schema.column_names) or [*feature_names, *filter(None, [label_name])]
    used_names = [name for name in all_names if name in feature_names or name == label_name]
    layouts = [all_names, [name for name in all_names if name != label_name], feature_names]
    if set(feature_names).issubset(used_names):
        layouts.append(used_names)
    layouts = [names for names in layouts if len(names) == len(raw_table.columns)]

    # A file with one column fewer could lack its label or its ID. Text and IDs are not features.
    non_feature_indices = [
        column.index
        for column in raw_table.columns
        if column.text_count > column.number_count or find_id_reason(column, raw_table)
    ]
    candidates = [
        names
        for names in layouts
        if not any(names[index] in feature_names for index in non_feature_indices)
    ]
    first_column = raw_table.columns[0]
    if first_column.is_numeric and not first_column.is_integer:  # It cannot be an ID.
        without_id = [names for names in candidates if names[0] in (*feature_names, label_name)]
        candidates = without_id or candidates
    candidates = candidates or layouts

    feature_masks = {tuple(name in feature_names for name in names) for names in candidates}
    if len(feature_masks) != 1:
        expected = f"only its {format_count(len(feature_names), 'feature')}"
        if all_names != feature_names:
            expected = f"all {len(all_names)} columns of the first table, or {expected}"
        raise InputError(
            "without a header in both files, it is ambiguous which of the "
            f"{len(raw_table.columns)} columns are the features. Give {expected}."
        )
    columns = [
        replace(column, name=name)
        for column, name in zip(raw_table.columns, candidates[0], strict=True)
    ]
    notes = [*raw_table.notes, "Matched columns by position, because a header is missing."]
    return replace(raw_table, columns=columns, notes=notes)


def _match_columns(
    raw_table: RawTable, schema: Schema
) -> tuple[dict[Column, str], dict[Column, dict[str, str]]]:
    """Return the feature name of each numeric column, and the categories of each categorical one.

    The categories of a column are keyed by feature name, such as {"site=north": "north"}.
    """
    numeric_columns: dict[Column, str] = {}
    categorical_columns: dict[Column, dict[str, str]] = {}
    unmatched_names = []
    for name in schema.feature_names:
        # Both the column name and the category may contain "=".
        one_hot_matches = [
            (parent, name[index + 1 :])
            for index, character in enumerate(name)
            if character == "=" and (parent := raw_table.find_column(name[:index]))
        ]
        column = raw_table.find_column(name)
        if one_hot_matches and not (column and column.name == name):
            parent_column, category = one_hot_matches[0]
            categorical_columns.setdefault(parent_column, {})[name] = category
        elif column and column not in numeric_columns:
            numeric_columns[column] = name
        else:
            unmatched_names.append(name)
    if unmatched_names:
        unused = [column.name for column in raw_table.columns if column not in numeric_columns]
        hint = format_suggestion(unmatched_names[0], unused)
        raise InputError(f"no column for {format_list(map(repr, unmatched_names))}.{hint}")
    return numeric_columns, categorical_columns
