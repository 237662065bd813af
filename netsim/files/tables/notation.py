"""Recognition and normalization of numbers, missing values and names in the text of cells."""

import re
import unicodedata
from collections.abc import Iterable

# The 1-based number of the line on which a row starts, and its cells.
Row = tuple[int, list[str]]

# Appended to the text of a workbook's numeric cell, in which a point is always the decimal mark.
# It is whitespace, so `str.strip` and `float` ignore it.
NUMERIC_CELL_TAG = "\f"

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "NA", "N/A", "NaN", "<NA>", "\\N"}
    | {"na", "n/a", "n.a.", "nan", "NAN", "-nan", "null", "Null", "NULL", "None", "none", "missing"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
    | {"#NV", "#N/D", "#N/B", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#VALORE!", "#¡VALOR!"}
    | {"#WAARDE!", "#DEEL/0!", "#¡DIV/0!"}
)
_TOTAL_KEYS = frozenset(
    {"total", "totals", "grandtotal", "sum", "count", "mean", "average", "median", "min", "max"}
    | {"sd", "std", "stdev", "se", "sem", "summe", "gesamt", "gesamtergebnis", "ergebnis", "somme"}
    | {"mittelwert", "durchschnitt", "moyenne", "totale", "totaal", "gemiddelde", "promedio"}
)
_INVISIBLE_CHARACTERS = str.maketrans(
    "\u00a0\u2007\u2009\u202f", "    ", "\u00ad\u200b\u200e\u200f\u2060\ufeff"
)
_THOUSANDS_SEPARATORS = " \u00a0\u202f'\N{RIGHT SINGLE QUOTATION MARK}"
_NUMBER = re.compile(
    rf"[-+\N{{MINUS SIGN}}]?(\d{{1,3}}([.,{_THOUSANDS_SEPARATORS}]\d{{3}})+|\d+|(?=[.,]\d))"
    r"([.,]\d*)?([eE][-+]?\d+)?(?<!,)"
)
_QUANTITY = re.compile(
    rf"\0 *-?([$€£¥]?)\s?-?(?:\d[{_THOUSANDS_SEPARATORS}]|[\d.,])*\d"
    r"(\s?[%€°]\w?|\s[^\W\d][^\s\0]{0,5}|[mck]?[mg]|) *\0"
)


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal mark."""
    return _NUMBER.fullmatch(cell.strip()) is not None


def strip_units(text: str) -> str:
    """Remove the currency or unit of the first number from all cells, each preceded by NUL."""
    if NUMERIC_CELL_TAG in text:  # Any suffix that a number format added is a unit.
        text = re.sub(rf"(?<=\d)[^\d\0]+{NUMERIC_CELL_TAG}", NUMERIC_CELL_TAG, text)
    if not (quantity := _QUANTITY.search(text[:200] + "\0")):
        return text
    currency, unit = quantity.groups()
    if currency:
        text = re.sub(rf"{re.escape(currency)}\s?", "", text)
    return re.sub(rf"{re.escape(unit)} *(?=\0|$)", "", text) if unit else text


def normalize_text(cell: str) -> str:
    """Strip `cell`, remove zero-width characters, unify spaces and apply Unicode NFC."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE_CHARACTERS))
    return cell.strip()


def find_total_keyword(cells: Iterable[str]) -> int | None:
    """Return the index of a row's first text cell if it is a keyword such as "Total" or "Mean"."""
    for index, cell in enumerate(cells):
        if cell.strip() and not is_number(cell):
            return index if normalize_name(cell) in _TOTAL_KEYS else None
    return None


def split_words(name: str) -> list[str]:
    """Split a column name into lower-case words: "PassengerId" gives ["passenger", "id"]."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|[#%]", spaced_name.casefold())


def normalize_name(name: str) -> str:
    """Return a key for comparing names: "petalwidth" for "Petal.Width" and "petal_width"."""
    return "".join(split_words(name))


def detect_decimal_marks(text: str) -> set[str]:
    """Return the marks that some number in `text` unambiguously uses as its decimal mark.

    Cells are separated by NUL. "1,5" and "0,125" are unambiguous, but "1,250" is not.
    """
    return {mark for mark in ".," if mark in text and re.search(_build_decimal_pattern(mark), text)}


def _build_decimal_pattern(mark: str) -> str:
    """Return a regular expression for a cell in which `mark` can only be the decimal mark."""
    ambiguous = rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}} *(\0|$)"
    integer_part = rf"[-+]?(\d*|\d{{1,3}}((?![{mark}])[.,{_THOUSANDS_SEPARATORS}]\d{{3}})+)"
    return rf"(^|\0) *(?!{ambiguous}){integer_part}[{mark}]\d+([eE][-+]?\d+)? *(\0|$)"


def normalize_decimals(text: str, mark: str) -> str:
    """Remove thousands separators from `text`, and replace the decimal `mark` with a point."""
    separators = "".join(
        separator
        for separator in _THOUSANDS_SEPARATORS + ".,"
        if separator != mark and separator in text
    )
    if separators:
        text = re.sub(rf"[{separators}](?<=\d.)(?=\d{{3}}(?![\d{NUMERIC_CELL_TAG}]))", "", text)
    return text.replace(mark, ".").replace("\N{MINUS SIGN}", "-")
