"""A table as parsed columns, before they are assigned the roles of feature, label or ID."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.errors import InputError, format_suggestion
from netsim.files.formatting import format_list
from netsim.files.tables.formats import Dialect, RowStream, as_list
from netsim.files.tables.notation import (
    MISSING_MARKS,
    NUMERIC_CELL_TAG,
    Row,
    detect_decimal_marks,
    normalize_decimals,
    normalize_name,
    normalize_text,
    strip_units,
)
from netsim.files.tables.numbers import parse_float, parse_numbers
from netsim.files.tables.text_columns import TextColumns

MAX_CLASSES = 10_000

# A number such as 1,250, whose separator could mark decimals or thousands.
_AMBIGUOUS_NUMBER = r"\0 *([-+]?[1-9]\d{{0,2}}[{separators}]\d{{3}}) *(\0|$)"


@dataclass(frozen=True, eq=False)
class Column:
    """One column as numbers and as text.

    Attributes
    ----------
    name, index
        The unique name and the 0-based position.
    values
        The numbers, with NaN where a cell is missing or is text.
    is_text
        For each row, whether the cell is neither a number nor a missing-value mark.
    buffer
        The cells in UTF-8, each preceded by NUL. None if the column has more distinct numbers
        than a label may have, which frees the memory.
    missing_marks
        The missing-value marks that occur in the column.
    declared_categories
        The categories, if the file declares them.
    ambiguous_number
        A cell whose decimal mark is ambiguous, or "".
    """

    name: str
    index: int
    values: np.ndarray
    is_text: np.ndarray
    buffer: bytearray | None
    missing_marks: frozenset[str]
    declared_categories: list[str]
    ambiguous_number: str

    def decode_cells(self) -> list[str]:
        """Return the normalized text of each cell."""
        cells = (self.buffer or b"").decode().split("\0")[1:]
        normalized = {cell: normalize_text(cell) for cell in set(cells)}
        return [normalized[cell] for cell in cells]

    @cached_property
    def number_count(self) -> int:
        """The number of numeric cells."""
        return int(np.count_nonzero(~np.isnan(self.values)))

    @cached_property
    def text_count(self) -> int:
        """The number of cells that are neither numeric nor missing."""
        return int(np.count_nonzero(self.is_text))

    @property
    def value_count(self) -> int:
        """The number of cells that are not missing."""
        return self.number_count + self.text_count

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column contains numbers, apart from a few malformed cells."""
        has_little_text = self.text_count <= max(1, self.number_count / 10)
        is_mostly_numbers = self.number_count > self.text_count and has_little_text
        return is_mostly_numbers and not self.declared_categories

    @cached_property
    def is_integer(self) -> bool:
        """Whether the column is numeric and all its numbers are integers."""
        return self.is_numeric and not np.any(np.floor(self.values) < self.values)

    @cached_property
    def distinct_count(self) -> int:
        """The number of distinct values."""
        if self.is_numeric and not self.text_count:
            return len(np.unique(self.values[~np.isnan(self.values)]))
        return len(set(self.decode_cells()) - {"", "?"})


@dataclass(frozen=True)
class RawTable:
    """All columns of a file.

    `user_missing_marks` is the option `missing_marks`. `lines`, `ragged_rows` and
    `skipped_first_rows` are as in `TextColumns`.
    """

    columns: list[Column]
    lines: np.ndarray
    has_header: bool
    ragged_rows: dict[int, str]
    skipped_first_rows: list[Row]
    notes: list[str]
    user_missing_marks: frozenset[str]

    @property
    def row_count(self) -> int:
        """The number of data rows."""
        return len(self.lines)

    @cached_property
    def _columns_by_key(self) -> dict[str, list[Column]]:
        groups: dict[str, list[Column]] = {}
        for column in self.columns:
            groups.setdefault(normalize_name(column.name), []).append(column)
        return groups

    def find_column(self, name: str) -> Column | None:
        """Return the column `name`, or the only match ignoring case and punctuation."""
        matches = self._columns_by_key.get(normalize_name(name), [])
        for column in matches:
            if column.name == normalize_text(name):
                return column
        return matches[0] if len(matches) == 1 else None

    def resolve_column(self, selector: str | int, option: str) -> Column:
        """Return the column with the name or 1-based number `selector`, the value of `option`."""
        by_name = self.find_column(selector) if isinstance(selector, str) else None
        match = re.fullmatch(r"(?:column )?(\d{1,9})", str(selector).strip())
        by_number = None
        if match and 1 <= int(match[1]) <= len(self.columns):
            by_number = self.columns[int(match[1]) - 1]
        if by_name and by_number and by_name is not by_number:
            raise InputError(
                f"{option} {selector} is ambiguous. Write 'column {by_name.index + 1}' for the "
                f"column of that name, or 'column {by_number.index + 1}' for that position."
            )
        if column := by_name or by_number:
            return column
        names = [column.name for column in self.columns]
        hint = format_suggestion(selector, names)
        raise InputError(
            f"{option} {selector!r} is not a column. Give a number from 1 to {len(names)} or one "
            f"of: {format_list(names, 30)}.{hint}"
        )

    def decode_categories(self, column: Column) -> list[str]:
        """Return the text of each cell of `column`, with "" for a missing value."""
        if column.buffer is None:
            raise InputError(f"{column.name!r} has over {MAX_CLASSES:,} distinct numbers.")
        cells = column.decode_cells()
        missing_marks = {"?", *self.user_missing_marks}
        if not column.declared_categories:
            # "NA" can be a category, unless this file uses it for missing numbers.
            is_zero_padded = any(re.match(r"0\d", cell) for cell in set(cells))  # As in 007.
            for other in self.columns:
                if other.is_numeric and not (is_zero_padded and other is column):
                    missing_marks |= other.missing_marks - {"-", "."}
        return ["" if cell in missing_marks else cell for cell in cells]

    def describe_first_text(self, column: Column) -> str:
        """Return the first text cell of `column` and its line number, for a message."""
        row = int(column.is_text.argmax())
        return f"{column.decode_cells()[row][:40]!r} on line {self.lines[row]}"


def read_columns(
    stream: RowStream, dialect: Dialect, header_keys: Set[str], *, allow_empty: bool = False
) -> RawTable:
    """Parse `stream` into columns.

    `header_keys` contains normalized names that identify a header. A table without data rows
    raises `InputError` unless `allow_empty` is set.
    """
    text_columns = TextColumns(stream, dialect.get("header"), header_keys)
    if not text_columns.lines and not allow_empty:
        raise InputError("there are no rows of data.")
    user_missing_marks = frozenset(map(str, as_list(dialect.get("missing_marks", ()))))
    return RawTable(
        columns=[
            _parse_column(text_columns, index, stream, user_missing_marks)
            for index in range(len(text_columns.names))
        ],
        lines=np.array(text_columns.lines),
        has_header=text_columns.has_header,
        ragged_rows=text_columns.ragged_rows,
        skipped_first_rows=text_columns.skipped_first_rows,
        notes=stream.notes,
        user_missing_marks=user_missing_marks,
    )


def _parse_column(
    text_columns: TextColumns, index: int, stream: RowStream, user_missing_marks: frozenset[str]
) -> Column:
    buffer = text_columns.buffers[index]
    text_columns.buffers[index] = bytearray()  # Only the returned column retains the text.
    text, ambiguous_number = _normalize_numbers(
        strip_units(buffer.decode()), stream, text_columns.decimal_marks
    )
    text = text.replace(NUMERIC_CELL_TAG, "")
    values, is_text, missing_marks = parse_numbers(
        text, len(text_columns.lines), MISSING_MARKS | user_missing_marks
    )
    # The mark -999 also matches -999.0 and -999,00.
    sentinels = np.array(
        [parse_float(mark.replace(",", ".")) for mark in user_missing_marks], float
    )
    values[np.isinf(values) | np.isin(values, sentinels)] = np.nan
    # Testing a prefix first usually avoids sorting the whole column.
    exceeds_class_limit = not is_text.any() and any(
        len(np.unique(subset)) > MAX_CLASSES for subset in (values[: 2 * MAX_CLASSES], values)
    )
    return Column(
        name=text_columns.names[index],
        index=index,
        values=values,
        is_text=is_text,
        buffer=None if exceeds_class_limit else buffer,
        missing_marks=missing_marks,
        declared_categories=stream.categories.get(index, []),
        ambiguous_number=ambiguous_number,
    )


def _normalize_numbers(text: str, stream: RowStream, file_marks: set[str]) -> tuple[str, str]:
    """Return a column's `text` in the syntax of `float`, and an ambiguous number or "".

    `file_marks` contains the decimal marks that the first rows of any column use.
    """
    if stream.decimal or ("," not in text and (file_marks == {"."} or "." not in text)):
        return normalize_decimals(text, stream.decimal or "."), ""
    marks = detect_decimal_marks(text) or file_marks
    if len(marks) == 1:
        return normalize_decimals(text, *marks), ""
    # Semicolons, or 987 next to 1.250, suggest a locale in which points separate thousands.
    is_point_ambiguous = not marks and (
        stream.delimiter == ";" or re.search(r"\0 *\d{3} *(\0|$)", text)
    )
    separators = ",." if is_point_ambiguous else ","
    match = re.search(_AMBIGUOUS_NUMBER.format(separators=separators), text)
    text = text.replace(",", ".") if "," in text else normalize_decimals(text, ".")
    return text, match[1] if match else ""
