"""Parsing of one column's text as numbers."""

import csv
import io
from contextlib import suppress

import numpy as np

# From this number of cells, the speed of pandas outweighs the time to import it.
MIN_PANDAS_CELL_COUNT = 20_000

_BOOLEAN_VALUES = dict.fromkeys(("true", "wahr", "vrai", "vero", "verdadero", "waar"), 1.0)
_BOOLEAN_VALUES |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), 0.0)
_RECORD_SEPARATOR = "\x1e"


def parse_numbers(
    text: str, cell_count: int, missing_marks: frozenset[str]
) -> tuple[np.ndarray, np.ndarray, frozenset[str]]:
    """Parse the cells of `text`, which are each preceded by NUL and use decimal points.

    Returns
    -------
    values : ndarray
        The numbers, with NaN for missing values and text.
    is_text : ndarray
        Whether each cell is neither a number nor one of `missing_marks`.
    found_marks : frozenset of str
        The `missing_marks` that occur.
    """
    parse = _parse_with_pandas if cell_count >= MIN_PANDAS_CELL_COUNT else _parse_with_float
    with suppress(ValueError):  # The fast parsers accept only numbers and missing values.
        values, found_marks = parse(text, missing_marks)
        return values, np.zeros(len(values), bool), found_marks
    return _parse_mixed_cells(text.split("\0")[1:], missing_marks)


def parse_float(cell: str) -> float | None:
    """Return the value of `cell`, or None if it is not a number."""
    try:
        return None if "_" in cell else float(cell)  # `float` would parse the code 1_2 as 12.
    except ValueError:
        return None


def _parse_with_float(
    text: str, missing_marks: frozenset[str]
) -> tuple[np.ndarray, frozenset[str]]:
    if "_" in text:
        raise ValueError("`float` would ignore the underscores")
    cells = text.split("\0")[1:]
    if found_marks := missing_marks.intersection(cells):
        cells = ["nan" if cell in found_marks else cell for cell in cells]
    return np.fromiter(map(float, cells), np.float64, len(cells)), found_marks


def _parse_with_pandas(
    text: str, missing_marks: frozenset[str]
) -> tuple[np.ndarray, frozenset[str]]:
    import pandas as pd

    if "," in text or _RECORD_SEPARATOR in text:
        raise ValueError("`read_csv` would split the cells")
    content = f"name{text}\0".replace("\0", _RECORD_SEPARATOR).encode()
    frame = pd.read_csv(
        io.BytesIO(content),
        lineterminator=_RECORD_SEPARATOR,
        quoting=csv.QUOTE_NONE,
        skip_blank_lines=False,
        dtype=np.float64,
        na_values=list(missing_marks),
        keep_default_na=False,
    )
    separator_offsets = np.flatnonzero(np.frombuffer(content, np.uint8) == ord(_RECORD_SEPARATOR))
    values = frame["name"].to_numpy(copy=True)
    missing_rows = np.flatnonzero(np.isnan(values))
    starts = separator_offsets[missing_rows] + 1
    stops = separator_offsets[missing_rows + 1]
    missing_cells = {content[start:stop] for start, stop in zip(starts, stops, strict=True)}
    return values, missing_marks.intersection(map(bytes.decode, missing_cells))


def _parse_mixed_cells(
    cells: list[str], missing_marks: frozenset[str]
) -> tuple[np.ndarray, np.ndarray, frozenset[str]]:
    distinct_cells = set(cells)
    found_marks = missing_marks.intersection(map(str.strip, distinct_cells))
    numbers = {
        cell: np.nan if cell.strip() in found_marks else parse_float(cell)
        for cell in distinct_cells
    }
    text_cells = {cell for cell, number in numbers.items() if number is None}
    if {cell.strip().lower() for cell in text_cells} <= _BOOLEAN_VALUES.keys():
        numbers |= {cell: _BOOLEAN_VALUES[cell.strip().lower()] for cell in text_cells}
        text_cells = set()
    values = np.array([numbers[cell] for cell in cells], np.float64)
    is_text = np.fromiter(map(text_cells.__contains__, cells), bool, len(cells))
    return values, is_text, found_marks
