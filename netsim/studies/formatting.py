"""The one format of names and numbers in the output of a tolerance study."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

SIGNIFICANT_DIGITS = 3
POSITIONAL_RANGE = (1e-5, 1e9)
"""Magnitudes outside this range are formatted with an exponent."""


def format_name(name: str) -> str:
    """Return the identifier `name` with spaces for underscores."""
    return name.replace("_", " ")


def format_number(value: float) -> str:
    """Format `value` with three significant digits, or all digits before the decimal point."""
    if math.isnan(value):
        return ""
    if not POSITIONAL_RANGE[0] <= abs(value) < POSITIONAL_RANGE[1]:
        return f"{value:z.{SIGNIFICANT_DIGITS}g}"
    if abs(value) >= 10 ** (SIGNIFICANT_DIGITS - 1):
        return f"{value:,.0f}"
    return f"{Decimal(f'{value:.{SIGNIFICANT_DIGITS}g}'):f}"


def format_level(level: float, origin: float = 0.0) -> str:
    """Format `level` like a number, but rounded towards `origin`, so that a limit still holds.

    A level close to a nonzero origin gets three significant digits of its distance from it.
    """
    if not math.isfinite(level) or level == 0:
        return format_number(level)
    magnitude = min(abs(level), abs(level - origin) or math.inf)
    exponent = Decimal(f"{magnitude:.12g}").adjusted() + 1 - SIGNIFICANT_DIGITS
    is_positional = POSITIONAL_RANGE[0] <= abs(level) < POSITIONAL_RANGE[1]
    quantum = Decimal(10) ** (min(exponent, 0) if is_positional else exponent)
    rounding = ROUND_FLOOR if level > origin else ROUND_CEILING
    rounded = (Decimal(f"{level:.14g}") / quantum).to_integral_value(rounding) * quantum
    return f"{rounded.normalize():,f}" if is_positional else f"{float(rounded):.14g}"
