"""Add delay distributions to a state's `delay_table` in mid-run, in amortized linear time."""

from typing import Any

import numpy as np

from netsim.arrays import Array, concatenate_ranges, counts_to_offsets
from netsim.descriptions.distributions import (
    EMPIRICAL,
    TABLED,
    Distribution,
    EncodedDistribution,
    encode_delay,
)
from netsim.model.state import State

# An entry holds the fixed part, the tail's family and its two parameters, then any measured values.
FAMILY_OFFSET = 1
FIRST_PARAMETER_OFFSET = 2
HEADER_SIZE = 4


def get_entry_sizes(table: Array, entry_offsets: Any) -> Array:
    """Return the lengths of the entries of the delay `table` that begin at `entry_offsets`."""
    is_empirical = table[entry_offsets + FAMILY_OFFSET] == EMPIRICAL
    value_counts = np.where(is_empirical, table[entry_offsets + FIRST_PARAMETER_OFFSET], 0)
    return HEADER_SIZE + value_counts.astype(int)


class DelayTable:
    """Allocate a state's `delay_table` with spare capacity, and append entries to it."""

    def __init__(self) -> None:
        self._table = np.zeros(0)
        self._used_size = 0

    def encode(self, state: State, delay: float | Distribution) -> EncodedDistribution:
        """Return `delay` as (family, a, b). This may replace `delay_table` and write `delay_a`."""
        entry: list[float] = []
        encoded_delay = encode_delay(delay, entry)
        if not entry:
            return encoded_delay
        is_full = self._used_size + len(entry) > len(self._table)
        if is_full or state.delay_table is not self._table:
            self._reallocate(state, len(entry))
        offset = self._used_size
        self._used_size += len(entry)
        self._table[offset : self._used_size] = entry
        return TABLED, offset, 0.0

    def _reallocate(self, state: State, extra_size: int) -> None:
        """Copy the entries that some link still uses into a table of twice the needed size."""
        old_table = state.delay_table
        synapses = np.flatnonzero(state.delay_family == TABLED)
        old_offsets, entry_indices = np.unique(
            state.delay_a[synapses].astype(int), return_inverse=True
        )
        sizes = get_entry_sizes(old_table, old_offsets)
        new_offsets = counts_to_offsets(sizes)
        self._used_size = int(new_offsets[-1])
        state.delay_table = np.zeros(2 * (self._used_size + extra_size))
        self._table = state.delay_table
        self._table[: self._used_size] = old_table[concatenate_ranges(old_offsets, sizes)]
        state.delay_a[synapses] = new_offsets[entry_indices]
