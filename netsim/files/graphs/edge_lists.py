"""Reader for edge lists, which have a source, a target and optional attributes on each row."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from netsim.errors import InputError
from netsim.files.graphs.edge_list_layout import (
    PYNN_COLUMNS_COMMENT,
    SAMPLE_ROW_COUNT,
    EdgeListLayout,
    detect_layout,
    is_unit_row,
    parse_pynn_columns,
)
from netsim.files.graphs.edges import MAX_EDGES, Attributes, Edge
from netsim.files.node_names import are_float_indices, format_float_index
from netsim.files.tables.delimited import find_common_width
from netsim.files.tables.edge_headers import DIRECTION_COMMENT, find_endpoint_columns
from netsim.files.tables.formats import Dialect, open_rows
from netsim.files.tables.notation import (
    MISSING_MARKS,
    NUMERIC_CELL_TAG,
    Row,
    detect_decimal_marks,
    find_total_keyword,
    is_number,
    normalize_decimals,
    normalize_text,
    strip_units,
)
from netsim.files.tables.numbers import parse_float
from netsim.files.text import check_limit


def read_edge_list(file: Path, dialect: Dialect, notes: list[str]) -> list[Edge]:
    """Return the edges of `file`, and append messages to `notes`. An empty cell gives None."""
    with open_rows(file, dialect) as stream:
        check_limit(stream.line_count, MAX_EDGES, "edges")
        notes += stream.notes
        first_rows = list(islice(stream.rows, SAMPLE_ROW_COUNT))
        is_directed = _parse_direction(" ".join(first_rows[0][1]) if first_rows else "")
        pynn_names = parse_pynn_columns(first_rows)
        width = find_common_width([cells for _, cells in _filter_rows(first_rows, 0, notes=[])])
        rows = _filter_rows(chain(first_rows, stream.rows), width, notes)
        sample = list(islice(rows, SAMPLE_ROW_COUNT))
        if not sample:
            return []

        sample_cells = [list(map(normalize_text, cells)) for _, cells in sample]
        if pynn_names and not dialect.get("header"):
            layout = EdgeListLayout(pynn_names, data_start=0)
        else:
            layout = detect_layout(sample_cells, dialect.get("header"))
        start = layout.data_start
        if 0 < start < len(sample) and is_unit_row(sample_cells[start], layout.names):
            notes.append(f"Skipped as units: line {sample[start][0]}.")
            start += 1
        float_columns = [
            index
            for index in (layout.names.index("source"), layout.names.index("target"))
            if are_float_indices(row[index] for row in sample_cells[start:] if index < len(row))
        ]
        marks = detect_decimal_marks("\0".join(cell for _, cells in sample for cell in cells))
        decimal = stream.decimal or (marks.pop() if len(marks) == 1 else None)

        edges = []
        for line, cells in chain(sample[start:], rows):
            for index in float_columns:
                if index < len(cells):
                    cells[index] = format_float_index(normalize_text(cells[index]))
            edges.append(_parse_edge(line, cells, layout.names, decimal, is_directed=is_directed))
    if layout.may_start_with_header and len(edges) > 1:
        _check_first_edge(edges, line=sample[start][0])
    return edges


def _check_first_edge(edges: list[Edge], line: int) -> None:
    """Raise `InputError` if neither node of the first edge recurs, so that it may be a header."""
    first = edges[0]
    nodes = {first.source, first.target}
    if not any(edge.source in nodes or edge.target in nodes for edge in islice(edges, 1, None)):
        raise InputError(
            f"{first.source!r} and {first.target!r} on line {line} are on no other line. Give "
            "--header if they name the columns, or --no-header if they are nodes."
        )


def _parse_direction(first_line: str) -> bool:
    """Return False if `first_line` is a SNAP or KONECT comment for an undirected graph."""
    if re.match(r"%+\s*(bip\b|MatrixMarket)", first_line):
        raise InputError(
            f"{first_line[:40]!r} starts a matrix or a bipartite list, whose numbers are not "
            "unique node names. Give one edge on each row, and a unique name to each node."
        )
    match = DIRECTION_COMMENT.match(first_line)
    return match is None or match.lastindex is None


def _filter_rows(rows: Iterable[Row], width: int, notes: list[str]) -> Iterator[Row]:
    """Skip empty rows, comments and totals, and remove trailing empty cells.

    Before the first edge, a row that starts with "#" and has more than `width` cells is a
    comment. A `width` of 0 disables that rule.
    """
    for line, cells in rows:
        while cells and not cells[-1].strip():
            cells.pop()
        if _is_total_row(cells):
            notes.append(f"Skipped as a total: line {line}.")
        elif cells and not _is_comment(cells, width):
            yield line, cells
            width = 0  # From here on, a long row is an edge from a node such as "#tag".


def _is_total_row(cells: list[str]) -> bool:
    # Next to a second node name, a keyword such as "sum" or "Max" is a node.
    lacks_endpoint = len(cells) < 2 or not cells[0] or not cells[1].strip()
    if lacks_endpoint or ("total" in cells[0].lower() and is_number(cells[1])):
        return find_total_keyword(cells) is not None
    return False


def _is_comment(cells: list[str], width: int) -> bool:
    """Distinguish a comment from a node named "#12" and from the header "#source,target"."""
    first_cell = cells[0].strip()
    if not first_cell.startswith(("#", "%")):
        return False
    if PYNN_COLUMNS_COMMENT.match(" ".join(cells)):
        return True
    source_index, _ = find_endpoint_columns(cells)
    if len(cells) > 1 and source_index == 0:
        return False
    is_prose = len(cells) == 1 or len(cells) > width > 0 or first_cell.endswith(":")
    return is_prose or first_cell[0] == "%" or not first_cell[1:2].isalnum()


def _parse_edge(
    line: int, cells: list[str], names: list[str], decimal: str | None, *, is_directed: bool
) -> Edge:
    literal_attributes = {}
    if len(cells) > 2 and cells[2].startswith("{") and cells[-1].rstrip().endswith("}"):
        literal_attributes = _parse_dict_literal(line, " ".join(cells[2:]))
        cells = cells[:2]
    record = dict(zip(names, cells, strict=False))
    source = normalize_text(record.get("source", ""))
    target = normalize_text(record.get("target", ""))
    if not source or not target:
        raise InputError(f"line {line} needs a source and a target, but has {cells[:4]}.")
    if len(cells) > len(names):
        raise InputError(f"line {line} has {len(cells)} cells, not {len(names)}.")
    attributes = {
        name: _parse_value(record.get(name, ""), decimal)
        for name in names
        if name not in ("", "source", "target")
    }
    if isinstance(weight := attributes.get("weight"), str):
        raise InputError(
            f"line {line}: the weight {weight!r} is not a number. If it has a comma, give "
            "--decimal. If it is not a weight, name the columns in a header: source,target,..."
        )
    if record.get("type", "").strip().lower() == "undirected":  # Gephi's convention.
        is_directed = False
    return Edge(source, target, attributes | literal_attributes, is_directed)


def _parse_dict_literal(line: int, text: str) -> Attributes:
    """Parse the attributes that `networkx.write_edgelist` writes. Only literals are accepted."""
    try:
        return dict(ast.literal_eval(re.sub(r"\bnp\.(float|int)\d+\(", "(", text)))
    except ValueError, SyntaxError, TypeError:
        raise InputError(f"line {line}: cannot parse the attributes {text[:60]!r}.") from None


def _parse_value(cell: str, decimal: str | None) -> float | str | None:
    """Return `cell` as a number if possible, as None if it is missing, and otherwise as text."""
    if cell.strip() in MISSING_MARKS:
        return None
    text = normalize_text(cell)
    if text.isdecimal() and len(text) < 19:
        return int(text)
    is_numeric_cell = NUMERIC_CELL_TAG in cell
    number = strip_units(cell) if is_numeric_cell else text
    if not is_number(number):
        return text
    if decimal and not is_numeric_cell:
        number = normalize_decimals(number, decimal)
    value = parse_float(number)
    return text if value is None else value
