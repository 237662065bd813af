"""Find the two smallest of a range of floats, in loops that vectorize."""

import math

from netsim.arrays import Array
from netsim.engines.fused.jit.instructions import LANE_COUNT
from netsim.engines.fused.queue.radix_queue import MAX_KEY, get_float_bits, get_float_from_bits
from netsim.model.race.statistics import update_two_smallest


def find_minimum(values: Array, first: int, stop: int) -> tuple[int, float]:
    """Return the first index of the minimum of values[first:stop], and the least of the others."""
    if stop - first < 2 * LANE_COUNT:
        min_index = first
        smallest = second = math.inf
        for index in range(first, stop):
            min_index = index if values[index] < smallest else min_index
            smallest, second = update_two_smallest(smallest, second, values[index])
        return min_index, second
    min_key = MAX_KEY
    for index in range(first, stop):  # the minimum of integers vectorizes, unlike that of floats
        min_key = min(min_key, _flip_negative(get_float_bits(values[index])))
    min_index = stop
    tie_count = 0
    second_key = get_float_bits(math.inf)
    for index in range(first, stop):
        key = _flip_negative(get_float_bits(values[index]))
        min_index = min(min_index, index if key == min_key else stop)
        tie_count += key == min_key
        second_key = min(second_key, MAX_KEY if key == min_key else key)
    return min_index, get_float_from_bits(_flip_negative(min_key if tie_count > 1 else second_key))


def _flip_negative(bits: int) -> int:
    """Reverse the order of the bits of negative floats, so that all order as their values do."""
    return bits ^ ((bits >> 63) & MAX_KEY)
