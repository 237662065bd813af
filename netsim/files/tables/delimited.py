"""Splitting of CSV and other delimited text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from netsim.errors import InputError
from netsim.files.tables.notation import Row, is_number

WHITESPACE = " "  # Any run of spaces and tabs.
MULTIPLE_SPACES = "  "  # Two or more spaces, so that a cell can contain single ones.

_DELIMITER_ALIASES = {"\\t": "\t", "tab": "\t", "space": WHITESPACE}
_MAX_SAMPLE_LINES = 200
_MAX_SAMPLE_CHARACTERS = 200_000
_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*')
_NETWORKX_EDGE = re.compile(r"\S+ \S+ \{.*\}\s*")  # Its attributes contain commas.
_DECIMAL_COMMA_QUANTITY = re.compile(r"[-\s€]*\d[\d\s.]*,\d+\s?[^\d,;\t]{0,6}")  # As in "2,5 kg".
_ADJACENT_NUMBERS = re.compile(r"\d\s+[-+.]?\d")


class _DelimiterScore(NamedTuple):
    """How well a delimiter splits a sample, counted over the rows of the most common width."""

    number_count: int
    row_count: int
    has_unsplit_numbers: bool

    @property
    def rank(self) -> tuple[int, int]:
        return self.number_count, self.row_count


def read_delimited(lines: Iterator[str], delimiter: str | None) -> tuple[Iterator[Row], str]:
    """Return the rows and the delimiter. If `delimiter` is None, detect it from the first lines."""
    sample: list[str] = []
    character_count = 0
    for line in lines:
        sample.append(line)
        character_count += len(line)
        is_large = character_count > _MAX_SAMPLE_CHARACTERS and len(sample) > 8
        if is_large or len(sample) >= _MAX_SAMPLE_LINES:
            break
    if sample and (match := _EXCEL_DELIMITER_LINE.fullmatch(sample[0])):
        sample[0] = "\n"
        delimiter = delimiter or match[1]
    delimiter = _DELIMITER_ALIASES.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"--delimiter is {delimiter!r}; give one character, 'tab' or 'space'.")
    delimiter = delimiter or _detect_delimiter(sample)
    return _split_rows(chain(sample, lines), delimiter), delimiter


def is_comment(cells: list[str]) -> bool:
    """Return whether a row starts with "#" as a separate word."""
    return bool(cells) and cells[0].partition(" ")[0] == "#"


def find_common_width(rows: list[list[str]]) -> int:
    """Return the row length that accounts for the most cells.

    Comments and rows without a number are ignored if there are other rows.
    """
    rows = [cells for cells in rows if not is_comment(cells)] or rows
    rows = [cells for cells in rows if any(map(is_number, cells))] or rows
    row_counts = Counter(map(len, rows))
    return max(row_counts, key=lambda width: row_counts[width] * width, default=0)


def _detect_delimiter(sample: list[str]) -> str:
    """Return the delimiter that yields the most numbers in rows of equal length."""
    if sample and _NETWORKX_EDGE.fullmatch(sample[0]):
        return WHITESPACE
    scores = {
        delimiter: _score_delimiter(sample, delimiter)
        for delimiter in ("\t", ";", ",", "|", MULTIPLE_SPACES, WHITESPACE)
    }
    best = max("\t;,|", key=lambda delimiter: scores[delimiter].rank)
    if best == ",":  # Commas also split a cell that contains a list of numbers.
        best = max(",\t;", key=lambda delimiter: scores[delimiter].row_count)
    for delimiter in (MULTIPLE_SPACES, WHITESPACE):
        score = scores[delimiter]
        best_score = scores[best]
        # Spaces also split a label such as "Class 1", so a higher rank alone is not sufficient.
        if score.rank > best_score.rank and (
            score.row_count > best_score.row_count
            or best_score.has_unsplit_numbers
            or best_score.number_count == 0
        ):
            best = delimiter
    return best


def _score_delimiter(sample: list[str], delimiter: str) -> _DelimiterScore:
    rows = []
    with suppress(InputError):  # The sample can end inside quotes.
        for _, cells in _split_rows(sample, delimiter):
            if any(cells):
                rows.append(cells)
    width = find_common_width(rows)
    regular_rows = [cells for cells in rows if len(cells) == width]
    cells = list(chain.from_iterable(regular_rows))
    return _DelimiterScore(
        number_count=sum(
            is_number(cell) or bool(_DECIMAL_COMMA_QUANTITY.fullmatch(cell)) for cell in cells
        ),
        row_count=len(regular_rows) if width > 1 else 0,
        has_unsplit_numbers=any(_ADJACENT_NUMBERS.search(cell) for cell in cells),
    )


def _split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == WHITESPACE:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif delimiter == MULTIPLE_SPACES:
        lines = (re.sub(r"\s{2,}", "\t", line.strip()) + "\n" for line in lines)
        delimiter = "\t"
    row_lines: list[str] = []

    def record_lines() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    line_number = 1
    try:
        for cells in csv.reader(record_lines(), delimiter=delimiter, skipinitialspace=True):
            if len(row_lines) > 1:
                _check_quotes(row_lines, delimiter)
            yield line_number, cells
            line_number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise InputError(f"line {line_number} has a quote that is not closed ({error}).") from None


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """Raise `csv.Error` if the `lines` of one row are separate rows joined by stray quotes."""
    next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    first_number_mask = list(map(is_number, lines[0].split(delimiter)))
    last_number_mask = list(map(is_number, lines[-1].split(delimiter)))
    if first_number_mask == last_number_mask and any(first_number_mask):
        raise csv.Error("the cell extends into the next row")
