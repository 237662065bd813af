"""Node names, which are the same text in an edge list and in a spike file."""

import re
from collections.abc import Iterable
from decimal import Decimal

_FLOAT_NOTATION = re.compile(r"\d+\.0+|\d\.\d+[eE]\+\d\d")


def are_float_indices(names: Iterable[str]) -> bool:
    """Return whether all `names` are integers in float notation, as `numpy.savetxt` writes them."""
    return all(format_float_index(name) != name for name in names)


def format_float_index(name: str) -> str:
    """Return "12" for "12.0" or "1.200e+01", and any other name unchanged."""
    if _FLOAT_NOTATION.fullmatch(name) and (value := Decimal(name)) == int(value):
        return str(int(value))
    return name


def join_name(parts: Iterable[object]) -> str:
    """Return the name of a node that several columns identify, such as "input/0"."""
    return "/".join(map(str, parts))
