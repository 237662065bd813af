"""Collection of the data rows below any header into named columns of text."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice

from netsim.errors import InputError
from netsim.files.formatting import format_list, format_position
from netsim.files.tables.delimited import find_common_width, is_comment
from netsim.files.tables.formats import MAX_ROWS, RowStream
from netsim.files.tables.layout import Layout, detect_layout
from netsim.files.tables.notation import (
    MISSING_MARKS,
    Row,
    detect_decimal_marks,
    find_total_keyword,
    is_number,
    normalize_text,
)
from netsim.files.text import check_limit

MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000

_MAX_SAMPLE_ROWS = 400
_MAX_SAMPLE_CELLS = 100_000


class TextColumns:
    """The data rows of a table as unparsed text.

    Parameters
    ----------
    stream : RowStream
        The rows. A note on skipped lines is appended to its `notes`.
    header : bool or None
        Whether the table has a header. None detects it.
    header_keys : set of str
        Normalized names that identify a header.

    Attributes
    ----------
    names : list of str
        A unique name for each column.
    buffers : list of bytearray
        The cells of each column in UTF-8, each preceded by NUL. This takes far less memory than
        a string for each cell.
    lines : array of int
        The line number of each row.
    ragged_rows : dict
        An error message for each row of the wrong length, by row index. Its cells are empty.
    skipped_first_rows : list of Row
        Rows such as units, which have the shape of data but precede the first data row.
    """

    def __init__(self, stream: RowStream, header: bool | None, header_keys: Set[str]) -> None:
        sample = _read_sample(stream.rows)
        if stream.names is None:
            sample = _remove_trailing_delimiters(sample)
            layout = detect_layout(sample, header, header_keys)
        else:
            layout = Layout(len(stream.names), numeric_columns=frozenset(), names=stream.names)
        check_limit(stream.line_count * layout.width, MAX_CELLS, "cells")
        preamble = sample[: layout.data_start]
        data_sample = sample[layout.data_start :]
        header_end = 0 if layout.header_index is None else layout.header_index + 1

        self.has_header = layout.names is not None
        self.decimal_marks = detect_decimal_marks(
            "\0".join(cell for _, cells in data_sample for cell in cells)
        )
        self.buffers = [bytearray() for _ in range(layout.width)]
        self.lines = array("q")
        self.ragged_rows: dict[int, str] = {}
        self.skipped_first_rows = [
            (line, cells)
            for line, cells in preamble[header_end:]
            if len(cells) == layout.width and all(cells) and not is_comment(cells)
        ]
        self._skipped_lines = [
            line for index, (line, _) in enumerate(preamble) if index != layout.header_index
        ]

        self._append_rows(self._filter_rows(chain(data_sample, stream.rows), layout))
        while stream.names is None and self.lines and self._ends_with_total():
            self._skipped_lines.append(self.lines.pop())
            for buffer in self.buffers:
                del buffer[buffer.rfind(0) :]
        if skipped := format_list(sorted(self._skipped_lines)):
            stream.notes.append(f"Skipped as titles, notes or totals: line {skipped}.")

        names = layout.names or [""] * layout.width
        used_columns = _find_used_columns(names, self.buffers)
        self.names = _make_names_unique(names[used_columns])
        self.buffers = self.buffers[used_columns]

    def _filter_rows(self, rows: Iterable[Row], layout: Layout) -> Iterator[list[str]]:
        """Yield the data rows with `layout.width` cells each, and record their line numbers."""
        width = layout.width
        last_name = layout.names[-1] if layout.names else None
        for line, cells in rows:
            # Most rows pass this inexpensive test and need no further checks.
            if len(cells) != width or cells[-1].strip() in ("", last_name):
                nonempty_indices = [index for index, cell in enumerate(cells) if cell.strip()]
                if not nonempty_indices:
                    continue
                repeats_header = [cell.strip() for cell in cells] == layout.names
                if repeats_header or _is_note(cells, nonempty_indices, layout):
                    self._skipped_lines.append(line)
                    continue
                if len(cells) < width or nonempty_indices[-1] >= width:
                    message = f"line {line} has {len(cells)} cells, not {width}"
                    self.ragged_rows[len(self.lines)] = message
                    cells = [""] * width
                cells = cells[:width]
            self.lines.append(line)
            yield cells

    def _append_rows(self, rows: Iterator[list[str]]) -> None:
        width = len(self.buffers)
        while chunk := list(islice(rows, max(32, 5_000 // width))):
            check_limit(len(self.lines), MAX_ROWS, "rows")
            check_limit(len(self.lines) * width, MAX_CELLS, "cells")
            for buffer, cells in zip(self.buffers, zip(*chunk, strict=True), strict=True):
                buffer += ("\0" + "\0".join(cells)).encode()

    def _ends_with_total(self) -> bool:
        """Return whether the last row has a keyword such as "Total" that no other row has."""
        last_cells = [buffer[buffer.rfind(0) :] for buffer in self.buffers]
        index = find_total_keyword(cell[1:].decode() for cell in last_cells)
        if index is None or len(self.lines) == 1:
            return False
        return self.buffers[index].count(last_cells[index]) == 1


def _read_sample(rows: Iterator[Row]) -> list[Row]:
    """Consume the first rows, and return those that are not empty."""
    sample: list[Row] = []
    cell_count = 0
    for line, cells in rows:
        check_limit(len(cells), MAX_COLUMNS, "columns")
        if any(map(str.strip, cells)):
            sample.append((line, cells))
            cell_count += len(cells)
        if len(sample) >= _MAX_SAMPLE_ROWS or (cell_count > _MAX_SAMPLE_CELLS and len(sample) > 10):
            break
    if not sample:
        raise InputError("there are no rows of data.")
    return sample


def _remove_trailing_delimiters(sample: list[Row]) -> list[Row]:
    """Remove a last cell that is empty in every row, unless the header also has it."""
    width = find_common_width([cells for _, cells in sample])
    is_last_cell_empty = not any(cells[-1].strip() for _, cells in sample if len(cells) == width)
    if is_last_cell_empty and any(len(cells) == width - 1 > 1 for _, cells in sample):
        return [(line, cells[:-1] if len(cells) == width else cells) for line, cells in sample]
    return sample


def _is_note(cells: list[str], nonempty_indices: list[int], layout: Layout) -> bool:
    """Return whether a row is a comment, or a single text cell where numbers are expected."""
    text = cells[nonempty_indices[0]].strip()
    if is_number(text) or text in MISSING_MARKS:
        return False
    has_wrong_width = len(cells) != layout.width
    if len(nonempty_indices) == 1:
        return has_wrong_width or nonempty_indices[0] in layout.numeric_columns
    return has_wrong_width and text.startswith(("#", "%")) and len(text) > 1


def _find_used_columns(names: list[str], buffers: list[bytearray]) -> slice:
    """Return the range of columns that excludes unnamed empty ones at both ends."""
    used = [i for i, buffer in enumerate(buffers) if names[i] or buffer.lstrip(b"\0 ")] or [0]
    return slice(used[0], used[-1] + 1)


def _make_names_unique(names: list[str]) -> list[str]:
    """Normalize `names`, and add the column's position to each empty or duplicate one."""
    names = [" ".join(normalize_text(name).split()) for name in names]
    counts = Counter(names)
    for index, name in enumerate(names):
        if not name:
            names[index] = format_position(index)
        elif counts[name] > 1:
            names[index] = f"{name} ({format_position(index)})"
    return names
