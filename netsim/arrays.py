"""Helpers for flat arrays, most of which hold several sequences end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CACHE_LINE_BYTES = 64  # bytes in a cache line


def counts_to_offsets(counts: Any) -> Array:
    """Return the offset of each of several consecutive segments, followed by their total length.

    `counts` holds the length of each segment.
    """
    offsets = np.zeros(len(counts) + 1, np.int64)
    offsets[1:] = counts
    return np.add.accumulate(offsets, out=offsets)


def concatenate_ranges(first_indices: Array, counts: Array) -> Array:
    """Concatenate ``range(first, first + count)`` for each pair of `first_indices` and `counts`."""
    offsets = counts_to_offsets(counts)
    return np.arange(offsets[-1]) + np.repeat(first_indices - offsets[:-1], counts)


def take_with_default(values: Any, indices: Any, default: Any = 0) -> Array:
    """Return ``values[indices]``, with `default` wherever an index is -1."""
    return np.append(values, default)[indices]


def allocate_aligned(size: int, dtype: Any) -> Array:
    """Return an uninitialized array of `size` elements that is aligned to a cache line."""
    byte_count = size * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + CACHE_LINE_BYTES, np.uint8)
    padding = -buffer.ctypes.data % CACHE_LINE_BYTES
    return buffer[padding : padding + byte_count].view(dtype)
