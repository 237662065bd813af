"""Detection of the column names and the first data row of an edge list."""

import re
from typing import NamedTuple

from netsim.errors import InputError
from netsim.files.formatting import format_position
from netsim.files.tables.delimited import find_common_width
from netsim.files.tables.edge_headers import WEIGHT_KEY, find_endpoint_columns
from netsim.files.tables.notation import Row, is_number, normalize_name
from netsim.files.tables.units import is_unit

SAMPLE_ROW_COUNT = 200
PYNN_COLUMNS_COMMENT = re.compile(r"#\s*columns\s*=(.*)")

_UNIX_TIME = re.compile(r"[5-9]\d{8}|1\d{9}")


class EdgeListLayout(NamedTuple):
    """The structure of an edge list.

    Attributes
    ----------
    names
        The column names, which include "source" and "target". A column named "" is ignored.
    data_start
        The index of the first edge in the sample.
    may_start_with_header
        Whether that row could also be a header with unknown names.
    """

    names: list[str]
    data_start: int
    may_start_with_header: bool = False


def parse_pynn_columns(rows: list[Row]) -> list[str] | None:
    """Return the names in PyNN's comment `# columns = [...]`, in which "i" and "j" are optional."""
    for _, cells in rows:
        if match := PYNN_COLUMNS_COMMENT.match(" ".join(cells)):
            names = re.findall(r"\w+", match[1])
            if find_endpoint_columns(names) == (0, 1):
                names = names[2:]
            return ["source", "target", *(name.lower() for name in names if name not in ("i", "j"))]
    return None


def is_unit_row(cells: list[str], names: list[str]) -> bool:
    """Return whether a row has a unit such as "ms" below a weight or delay, and no number."""
    has_unit = any(
        is_unit(cell) and re.search("weight|delay|latency", name)
        for name, cell in zip(names, cells, strict=False)
    )
    return has_unit and not any(map(is_number, cells))


def detect_layout(rows: list[list[str]], header: bool | None) -> EdgeListLayout:
    """Return the layout of the sample `rows`. If `header` is None, detect whether there is one."""
    if header is not False and (layout := _find_standard_header(rows)):
        return layout
    start = next((index for index, row in enumerate(rows) if len(row) > 1), 0)
    first_row, *other_rows = rows[start:]
    if (header or first_row[:2] == ["V1", "V2"]) and _omits_index_name(first_row, other_rows):
        first_row = ["", *first_row]
    if _is_adjacency_matrix([first_row, *other_rows]):
        raise InputError("this looks like an adjacency matrix. Give one edge on each row.")

    has_unnamed_index = len(first_row) > 2 and not first_row[0] and _has_index_column(other_rows)
    if header is not False and has_unnamed_index:
        return EdgeListLayout(_build_names(first_row, source_index=1, target_index=2), start + 1)
    has_header = _has_text_above_numbers(first_row, other_rows) if header is None else header
    if has_header and len(first_row) > 1:
        return EdgeListLayout(_build_names(first_row, source_index=0, target_index=1), start + 1)
    is_first_row_shorter = all(len(row) > len(first_row) for row in other_rows)
    if header is None and len(other_rows) > 1 and is_first_row_shorter:
        raise InputError(
            f"the row {first_row} is shorter than those below. If it is a title or counts nodes "
            "and edges, prefix it with '# '. Otherwise give --header or --no-header."
        )

    has_pandas_names = first_row[:2] == ["0", "1"] and not any(
        is_number(row[0]) for row in other_rows
    )
    resembles_header = has_pandas_names or not any(map(is_number, first_row))
    return EdgeListLayout(
        _build_default_names(rows[start:], find_common_width(rows)),
        data_start=start,
        may_start_with_header=header is not False and resembles_header,
    )


def _find_standard_header(rows: list[list[str]]) -> EdgeListLayout | None:
    """Find a row with names such as "source" and "target", unless those are also node names."""
    for index, cells in enumerate(rows[:20]):
        nodes = {cell for row in rows if row != cells for cell in row[:2] if cell}
        if not nodes.isdisjoint(cells[:2]):
            continue
        source_index, target_index = find_endpoint_columns(cells)
        if source_index is not None and target_index is not None:
            names = _build_names(cells, source_index, target_index)
            if _omits_index_name(cells, rows[index + 1 :]):
                names.insert(0, "")
            return EdgeListLayout(names, data_start=index + 1)
        has_one_endpoint = source_index is not None or target_index is not None
        if has_one_endpoint and "weight" in map(normalize_name, cells[:2]):
            raise InputError(f"the header {cells} needs both a source and a target column.")
    return None


def _has_text_above_numbers(first_row: list[str], other_rows: list[list[str]]) -> bool:
    return bool(other_rows) and any(
        all(index < len(row) and is_number(row[index]) for row in other_rows)
        for index, cell in enumerate(first_row)
        if not is_number(cell)
    )


def _omits_index_name(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether `header` has no cell for the row numbers, as with R's `write.table`."""
    return _has_index_column(rows) and all(len(row) == len(header) + 1 for row in rows)


def _has_index_column(rows: list[list[str]]) -> bool:
    """Return whether the first column contains unique integers, as row numbers do."""
    return len({row[0] for row in rows if row[0].isdecimal()}) == len(rows) > 0


def _is_adjacency_matrix(rows: list[list[str]]) -> bool:
    if len(rows) < 3:
        return False
    first_row = rows[0]
    has_matching_names = first_row[1:3] == [rows[1][0], rows[2][0]]
    if has_matching_names and not (first_row[0] and is_number(first_row[-1])):
        if first_row[1:3] == ["0", "1"] and len(first_row) < min(len(rows), 6):
            return False  # These are the default column and row names of pandas.
        return not first_row[0] or all(is_number(row[-1]) for row in rows[1:])
    if not first_row[0]:  # Remove the row numbers that R writes.
        rows = [row[1:] for row in rows]
        first_row = rows[0]
    width = len(first_row)
    data_rows = rows if all(map(is_number, first_row)) else rows[1:]
    has_zero_diagonal = all(row[i : i + 1] == ["0"] for i, row in enumerate(data_rows))
    is_square = len(data_rows) == width or width >= len(rows) == SAMPLE_ROW_COUNT
    is_numeric = all(is_number(cell) for row in data_rows for cell in row)
    return is_square and is_numeric and (width > 3 or has_zero_diagonal)


def _build_names(header: list[str], source_index: int, target_index: int) -> list[str]:
    """Return `header` in lower case, with the standard names for source, target and weight."""
    names = [cell.lower() for cell in header]
    weight_indices = [
        index for index, cell in enumerate(header) if WEIGHT_KEY.fullmatch(normalize_name(cell))
    ]
    if weight_indices and "weight" not in names:
        names[weight_indices[0]] = "weight"
    names[source_index] = "source"
    names[target_index] = "target"
    return names


def _build_default_names(rows: list[list[str]], width: int) -> list[str]:
    """Return the column names of an edge list without a header."""
    names = ["source", "target", *map(format_position, range(2, max(3, width)))]
    third_column = [row[2] if len(row) > 2 else "" for row in rows]
    if all(map(_UNIX_TIME.fullmatch, third_column)):
        names[2] = "time"
    elif not all(third_column) or any(map(is_number, third_column)) or _has_index_column(rows):
        names[2] = "weight"
    if len(names) == 4 and all(_UNIX_TIME.fullmatch("".join(row[3:])) for row in rows):
        names[3] = "time"  # KONECT's fourth column.
    return names
