"""Correct the rounding errors in the times that a user gives to a `Replay`.

These are the array forms of `decimal_time`, because a graph can hold millions of spike times.
"""

import numpy as np

from netsim.arrays import Array
from netsim.model.numerics.decimal_time import (
    DECIMAL_TOLERANCE,
    GRID_SCALES,
    GUARD_SCALE,
    MAX_EXPONENT,
    ROUNDING_OFFSET,
)

MAX_DURATION_DIGITS = 8  # counted from the first digit of the longest duration
MAX_PATH_LENGTH = 64  # in longest durations; times that are farther apart are unrelated
MAX_CORRECTION = 2  # in steps of the decimal grid
PHASE_OFFSET = 1 / np.pi  # keeps the phases of short decimals away from the wrap-around at 0


def correct_times(times: Array, durations: Array) -> Array:
    """Return `times`, changed in their last digits so that intended coincidences are exact.

    A time that is a short decimal but for rounding error, such as `3 * 0.1`, becomes that decimal.
    A time that is another one plus some of the fixed `durations`, such as `pre + 0.5`, becomes
    the result of `add_duration`, which is when a signal that was sent at the other time arrives.
    """
    scales = _get_grid_scales(times)
    rounded = np.rint(times * scales / GUARD_SCALE) * GUARD_SCALE / scales
    is_short = abs(rounded - times) <= DECIMAL_TOLERANCE * times
    times = np.where(is_short, rounded, times)
    if is_short.all():
        return times
    durations = np.unique(durations[durations > 0])
    if not len(durations):
        return times

    resolution = _find_resolution(durations)
    indices, origins = _find_related_times(times, resolution, MAX_PATH_LENGTH * durations[-1])
    scales = scales[indices]
    offsets = np.rint((times[indices] - origins) / resolution) * resolution
    aligned = _add_on_grid(origins, offsets, scales)
    aligned = np.where(offsets == 0, origins, aligned)
    is_close = abs(aligned - times[indices]) * scales <= MAX_CORRECTION
    times[indices[is_close]] = aligned[is_close]
    return times


def _get_grid_scales(times: Array) -> Array:
    exponents = np.frexp(times)[1].clip(-MAX_EXPONENT, MAX_EXPONENT)
    return np.take(GRID_SCALES, exponents + MAX_EXPONENT)


def _add_on_grid(times: Array, durations: Array, scales: Array) -> Array:
    own_scales = _get_grid_scales(times)
    steps = np.floor(times * own_scales + ROUNDING_OFFSET)
    steps = np.floor(steps * (scales / own_scales) + ROUNDING_OFFSET)
    return (steps + np.floor(durations * scales + 0.5)) / scales


def _find_resolution(durations: Array) -> float:
    """Return the largest power of ten that divides all short decimals in the sorted `durations`."""
    resolutions = 10.0 ** (np.floor(np.log10(durations[-1])) - np.arange(MAX_DURATION_DIGITS))
    multiple_counts = []
    for resolution in resolutions:
        ratios = durations / resolution
        multiple_counts.append((abs(ratios - np.rint(ratios)) <= DECIMAL_TOLERANCE * ratios).sum())
    return float(resolutions[np.argmax(multiple_counts)])


def _find_related_times(times: Array, resolution: float, max_gap: float) -> tuple[Array, Array]:
    """Group the `times` that differ by multiples of `resolution`, with gaps up to `max_gap`.

    Return the indices of the times that may be in a group, and the earliest time of each's group.
    """
    ratios = times / resolution + PHASE_OFFSET
    phases = ratios - np.floor(ratios)
    order = phases.argsort()
    has_same_phase = np.diff(phases[order]) <= 2 * DECIMAL_TOLERANCE * ratios.max()
    matches_previous = np.append(False, has_same_phase)
    has_match = matches_previous | np.append(has_same_phase, False)
    indices = order[has_match]
    is_first = ~matches_previous[has_match]

    indices = indices[np.lexsort((times[indices], is_first.cumsum()))]
    related_times = times[indices]
    is_first[1:] |= np.diff(related_times) > max_gap
    return indices, related_times[is_first][is_first.cumsum() - 1]
