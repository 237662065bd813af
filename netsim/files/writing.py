"""CSV output in which a spreadsheet cannot interpret text as a formula."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from netsim.atomic import atomic_write
from netsim.files.text import FilePath

_FORMULA_PREFIX = re.compile(r"[\t\r\n]|\s*[-=+@]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def write_csv(rows: Iterable[Iterable[object]], path: FilePath) -> None:
    """Write a CSV file in UTF-8, atomically.

    Parameters
    ----------
    rows : iterable of iterables
        The rows, including any header. None becomes an empty cell, and text that a spreadsheet
        would evaluate as a formula gets a leading apostrophe.
    path : str or path-like
        The output file.
    """
    with atomic_write(path) as file, open(file, "w", encoding="utf-8", newline="") as stream:
        print_csv(rows, stream)


def print_csv(
    rows: Iterable[Iterable[object]], stream: TextIO, line_terminator: str = "\r\n"
) -> None:
    """Write `rows` to an open `stream`, with the same escaping as `write_csv`."""
    writer = csv.writer(stream, lineterminator=line_terminator)
    writer.writerows(map(_escape_formula, row) for row in rows)


def _escape_formula(cell: object) -> object:
    if not isinstance(cell, str) or cell in ("+", "-") or _SIGNED_NUMBER.fullmatch(cell):
        return cell
    return "'" + cell if _FORMULA_PREFIX.match(cell) else cell
