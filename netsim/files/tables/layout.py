"""Detection of the header and the first data row, below any titles and comments."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import pairwise

from netsim.errors import InputError
from netsim.files.tables.delimited import find_common_width
from netsim.files.tables.notation import (
    MISSING_MARKS,
    Row,
    is_number,
    normalize_name,
    normalize_text,
)


@dataclass(frozen=True)
class Layout:
    """The structure of a table, as detected from a sample of its first rows.

    Attributes
    ----------
    width
        The number of columns.
    numeric_columns
        The indices of the columns that contain mostly numbers.
    names, header_index
        The column names and the index of their row in the sample, or None without a header.
    data_start
        The index of the first data row in the sample.
    """

    width: int
    numeric_columns: frozenset[int]
    names: list[str] | None = None
    header_index: int | None = None
    data_start: int = 0


def detect_layout(sample: list[Row], header: bool | None, header_keys: Set[str]) -> Layout:
    """Locate the header and the first data row in `sample`, which has no empty rows.

    `header` says whether there is a header, and None detects it. `header_keys` contains
    normalized names that identify a header, even one that consists mostly of numbers.
    """
    rows = [list(map(normalize_text, cells)) for _, cells in sample]
    width = find_common_width(rows)
    regular_rows = [cells for cells in rows if len(cells) == width]
    # The second half of the sample is assumed to be data, and is the reference for the rest.
    reference_rows = regular_rows[len(regular_rows) // 2 :]
    numeric_columns = frozenset(
        index
        for index, column in enumerate(zip(*reference_rows, strict=True))
        if _is_mostly_numeric(column)
    )
    median_value_count = sorted(map(_count_nonempty, reference_rows))[len(reference_rows) // 2]

    def is_complete_data_row(cells: list[str]) -> bool:
        return (
            len(cells) >= width
            and _count_nonempty(cells) > median_value_count / 2
            and not cells[0].endswith(":")
            and (_is_data_row(cells, numeric_columns) or _has_known_values(cells, reference_rows))
        )

    first_data = next((i for i, cells in enumerate(rows) if is_complete_data_row(cells)), len(rows))

    if header is not False:
        preamble_end = first_data
        if first_data < len(rows) and _is_header(rows[first_data:], numeric_columns, header_keys):
            preamble_end += 1
        header_index = _select_header(
            sample[:preamble_end], rows[preamble_end:], width, median_value_count
        )
        if header_index is None and header:
            header_index = min(first_data, len(rows) - 1)
        if header_index is not None:
            data_start = header_index + 1
            while data_start < first_data and _is_unit_row(
                rows[data_start], numeric_columns, reference_rows
            ):
                data_start += 1
            names = (_align_header(rows[header_index], width) + [""] * width)[:width]
            return Layout(width, numeric_columns, names, header_index, data_start)

    # Without a header, the data may start with rows in which most values are missing.
    for index, cells in enumerate(rows[:first_data]):
        if len(cells) == width and _count_nonempty(cells) > 1 and is_number(cells[0]):
            return Layout(width, numeric_columns, data_start=index)
    return Layout(width, numeric_columns, data_start=first_data)


def _count_nonempty(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_mostly_numeric(cells: Iterable[str]) -> bool:
    values = [cell for cell in cells if cell not in MISSING_MARKS]
    return sum(map(is_number, values)) > len(values) / 2


def _is_data_row(cells: list[str], numeric_columns: frozenset[int]) -> bool:
    """Return whether a row has numbers or missing values in the numeric columns."""
    values = [cells[index] for index in numeric_columns if index < len(cells)]
    return MISSING_MARKS.issuperset(values) or _is_mostly_numeric(values)


def _has_known_values(cells: list[str], reference_rows: list[list[str]]) -> bool:
    """Return whether each text cell of a row occurs again in its column, as categories do."""
    other_rows = [row for row in reference_rows if row != cells]
    columns = zip(*other_rows, strict=True)
    return bool(other_rows) and all(
        is_number(cell) or cell in column for cell, column in zip(cells, columns, strict=False)
    )


def _is_unit_row(
    cells: list[str], numeric_columns: frozenset[int], reference_rows: list[list[str]]
) -> bool:
    """Distinguish a row of units from a first data row whose numbers are malformed."""
    if _is_data_row(cells, numeric_columns) or any(map(is_number, cells)):
        return False
    other_rows = [row for row in reference_rows if row is not cells]
    return not any(
        cell not in MISSING_MARKS and any(row[index] == cell for row in other_rows)
        for index, cell in enumerate(cells[: len(reference_rows[0])])
        if index not in numeric_columns
    )


def _is_header(
    rows: list[list[str]], numeric_columns: frozenset[int], header_keys: Set[str]
) -> bool:
    """Return whether the first of `rows` is a header, although it resembles data."""
    first_row, *other_rows = rows
    unique_words = [
        cell
        for index, cell in enumerate(first_row)
        if not is_number(cell) and all(cell not in row[index : index + 1] for row in other_rows)
    ]
    if any(normalize_name(word) in header_keys for word in unique_words):
        return True
    width = len(first_row)
    if not numeric_columns:
        return len(unique_words) == width or len(unique_words) > max(2, 0.75 * width)
    if not other_rows:
        return False

    # pandas numbers the columns from 0, and the label column may have a name.
    column_numbers = [cell for cell in first_row if cell and cell not in unique_words[-1:]]
    if column_numbers == list(map(str, range(max(2, width - 1, len(column_numbers))))):
        if width != 2:
            return first_row != other_rows[0]
        # "0,1" could also be data, unless one of the columns contains no other integer.
        columns = zip(*other_rows, strict=False)
        return len(other_rows) > 1 and any(not any(map(str.isdecimal, cells)) for cells in columns)
    return _is_arithmetic_sequence(first_row) and not _is_arithmetic_sequence(other_rows[0])


def _is_arithmetic_sequence(cells: list[str]) -> bool:
    """Return whether a row is a long sequence of evenly spaced integers, such as wavelengths."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = {after - before for before, after in pairwise(numbers)}
    return len(numbers) >= max(6, len(cells) - 2) and len(steps) == 1 and steps != {0}


def _select_header(
    preamble: list[Row], data_rows: list[list[str]], width: int, median_value_count: int
) -> int | None:
    """Return the index of the row of `preamble` with the most distinct names, or None.

    Titles, group names and units have fewer distinct cells than the header.
    """
    ranks = {}
    for index, (line, cells) in enumerate(preamble):
        names = _align_header(list(map(normalize_text, cells)), width)
        name_count = len(set(names) - {""})
        is_single_indexed_column = name_count == 1 and median_value_count == 2 and not names[0]
        has_enough_names = name_count > median_value_count / 2 or is_single_indexed_column
        if not has_enough_names or cells[0].strip().endswith(":") or len(cells) == 1 < width:
            continue
        is_shifted = len(cells) < len(names) == width and names[0] == "" != cells[0]
        rows_below = len(preamble) - 1 - index
        if len(names) == width and (not is_shifted or _has_row_names(data_rows)):
            last_line, _ = preamble[-1]
            is_contiguous = last_line - line == rows_below  # No empty line follows it.
            ranks[index] = (name_count + (not names[0]), is_contiguous)
        elif not ranks and rows_below == 0 and not cells[0].startswith(("#", "%")):
            raise InputError(
                f"line {line} looks like a header with {len(cells)} names, but the rows below "
                f"have {width} cells. Correct it, give --delimiter, or skip it with --no-header."
            )
    return max(ranks, key=ranks.__getitem__, default=None)


def _has_row_names(data_rows: list[list[str]]) -> bool:
    """Return whether the first column contains R's row names, which have no header cell.

    Some of them may be fractional, because R names the second copy of row 12 "12.1".
    """
    first_cells = [row[0] for row in data_rows]
    fractional_count = sum(is_number(cell) and not cell.isdecimal() for cell in first_cells)
    return len(set(first_cells)) == len(first_cells) and fractional_count <= 0.7 * len(first_cells)


def _align_header(cells: list[str], width: int) -> list[str]:
    """Remove a comment mark and trailing empty cells, and add a cell for R's row names."""
    if cells[0] in ("#", "%") and len(cells) > width:
        cells = cells[1:]
    names = [cells[0].removeprefix("# "), *cells[1:]]
    while len(names) > width and not names[-1]:
        names.pop()
    return ["", *names] if len(names) == width - 1 else names
