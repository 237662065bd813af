"""Physical units in column names and in the row below a header."""

import re

from netsim.files.tables.notation import normalize_name

_PREFIX = "[munp\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]?"
_TIME_UNIT = rf"{_PREFIX}s(ecs?)?|(milli|micro)?seconds?|(time)?steps?|ticks?|samples?"
_UNIT = rf"{_TIME_UNIT}|{_PREFIX}[av]"  # Siemens has the symbol of the second in lower case.
_UNIT_SUFFIX = re.compile(
    rf"\s*(\(.*\)|\[.*\])$|([\W_]+(in[\W_])?|(?<=delay)|(?<=weight))({_UNIT})\W*$", re.IGNORECASE
)


def is_unit(cell: str) -> bool:
    """Return whether `cell` is a unit of time, current, voltage or conductance, such as "(ms)"."""
    return re.fullmatch(_UNIT, normalize_name(cell)) is not None


def remove_unit(name: str) -> str:
    """Return a column name without its unit: "delay" for "delay_ms" or "delay [ms]"."""
    return _UNIT_SUFFIX.sub("", name)
