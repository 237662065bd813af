"""Conversion of a cell value to the text that a spreadsheet displays, without rounding."""

import datetime
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from netsim.files.tables.notation import NUMERIC_CELL_TAG

# A quoted literal, an escaped character, a color or padding directive, or one symbol.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|(.)')


class _NumberFormat(NamedTuple):
    """The parts of a format code: '"P"000.0%' has "P", "000", "0", "%" and the scale 100."""

    prefix: str
    integer_pattern: str
    fraction_pattern: str
    suffix: str
    scale: int


def format_cell(value: object, format_code: str = "") -> str:
    """Return `value` as displayed with `format_code`, including digits that the format hides."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    # Spreadsheets display 15 significant digits, but an integer ID may need all 16.
    text = str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.15g}"
    if number_format := _parse_format_code(format_code):
        text = _format_number(Decimal(text), number_format)
    return text + NUMERIC_CELL_TAG


def _format_number(number: Decimal, number_format: _NumberFormat) -> str:
    integer, _, fraction = f"{abs(number * number_format.scale):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(number_format.fraction_pattern.count("0"), "0")
    characters = list(integer.zfill(number_format.integer_pattern.count("0")))
    for offset, symbol in enumerate(reversed(number_format.integer_pattern)):
        if symbol in "- ":  # As in 00-000.
            characters.insert(-offset, symbol)
    prefix = number_format.prefix
    if number < 0:
        prefix = "-" + prefix.removeprefix("+")
    decimal_part = f".{fraction}" if fraction else ""
    return prefix + "".join(characters) + decimal_part + number_format.suffix


@lru_cache(256)
def _parse_format_code(format_code: str) -> _NumberFormat | None:
    """Parse the section for positive numbers. Return None if the stored value is to be used.

    Exponents, fractions and thousands separators are only notation, and a currency symbol is not
    part of the value.
    """
    texts = []
    placeholder_indices = []
    scale = 1
    for index, (quoted, escaped, symbol) in enumerate(_TOKEN.findall(format_code)):
        if symbol == ";":
            break
        texts.append(quoted + escaped + symbol)
        if symbol in ("0", "#", "?"):
            placeholder_indices.append(index)
        elif symbol == "%":  # A quoted percent sign is a literal, and does not scale.
            scale = 100
    if not placeholder_indices:
        return None

    start = placeholder_indices[0]
    stop = placeholder_indices[-1] + 1
    prefix = "".join(texts[:start])
    digits = "".join(texts[start:stop])
    suffix = "".join(texts[stop:])
    if not re.fullmatch(r"[-0#?, ]+(\.[0#?]+)?", digits) or "." in prefix or suffix[:1] == ",":
        return None
    integer_pattern, point, fraction_pattern = digits.partition(".")
    has_grouping = "," in integer_pattern
    if point or has_grouping:  # An amount, not a code such as P07.
        prefix = ""
    if has_grouping and "%" not in suffix:
        suffix = ""
    prefix = prefix.strip("$€£¥").lstrip()
    return _NumberFormat(prefix, integer_pattern, fraction_pattern, suffix.rstrip(), scale)
