"""Add times so that sums which are equal in decimal notation are equal as floats.

In binary floating point 0.1 + 0.2 > 0.3, and the order of two coincident events would follow
from such rounding errors. So a duration with few decimal digits is added on a decimal grid of
14 to 15 significant digits, where addition is exact and associative.
"""

import math

from netsim.model.inlining import inline

MAX_EXPONENT = 400  # binary; it covers all times that a simulation accepts
GRID_SCALES = [
    float(f"1e{math.floor(15 - exponent * math.log10(2))}")
    for exponent in range(-MAX_EXPONENT, MAX_EXPONENT + 1)
]
"""For each binary exponent, the largest power of ten that scales its times to below 1e15."""

GUARD_SCALE = 1000.0  # a short decimal leaves the grid's last three digits at 0
DECIMAL_TOLERANCE = 6e-16  # relative; it covers a product such as 3 * 0.1
ROUNDING_OFFSET = 4 / 9  # with 0.444..., rounding digit by digit equals rounding at once


@inline
def get_binary_exponent(value: float) -> int:
    """Return the least integer k with `abs(value) < 2**k`."""
    return math.frexp(value)[1]


@inline
def get_grid_scale(time: float) -> float:
    """Return the number of grid steps in one unit of time, near `time`."""
    exponent = min(max(get_binary_exponent(time), -MAX_EXPONENT), MAX_EXPONENT)
    return GRID_SCALES[exponent + MAX_EXPONENT]


@inline
def _is_near_integer(value: float) -> bool:
    size = abs(value)
    return 0.5 < size < 2e15 and abs(size - int(size + 0.5)) <= DECIMAL_TOLERANCE * size


@inline
def is_short_decimal(time: float) -> bool:
    """Return whether `time` has about 12 significant digits or fewer, and is not 0."""
    return _is_near_integer(time * get_grid_scale(time) * (1 / GUARD_SCALE))


def round_decimal(time: float) -> float:
    """Return the short decimal that `time` differs from by rounding error only, or else `time`."""
    if not is_short_decimal(time):
        return time
    scale = get_grid_scale(time)
    return math.floor(time * scale / GUARD_SCALE + 0.5) * GUARD_SCALE / scale


@inline
def add_duration(time: float, duration: float) -> float:
    """Return `time + duration`, on the decimal grid if `duration` is a short decimal."""
    if not is_short_decimal(duration):
        return time + duration
    scale = get_grid_scale(max(abs(time), abs(time + duration)))
    if not _is_near_integer(duration * scale):  # the grid is too coarse for it
        return time + duration
    return _add_on_grid(time, duration, scale)


def align_time(now: float, time: float) -> float:
    """Return what `add_duration` gives, for a `time` that a neuron's own method has computed."""
    if is_short_decimal(time) or not now < time < math.inf:
        return round_decimal(time)
    scale = get_grid_scale(max(abs(now), abs(time)))
    return _add_on_grid(now, time - now, scale) if (time - now) * scale > 1e4 else time


@inline
def _add_on_grid(time: float, duration: float, scale: float) -> float:
    own_scale = get_grid_scale(time)
    steps = math.floor(time * own_scale + ROUNDING_OFFSET)
    if own_scale != scale:  # the sum lies on a coarser grid
        steps = math.floor(steps * (scale / own_scale) + ROUNDING_OFFSET)
    return (steps + math.floor(duration * scale + 0.5)) / scale
