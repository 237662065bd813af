"""Hashes of table rows, which identify a row by its content."""

import numpy as np

from netsim.arrays import Array
from netsim.model.rng import hash64

BLOCK_SIZE = 2**15
"""Number of values that are hashed at a time, so that the temporary arrays stay in cache."""
DISCARDED_BITS = 22


def hash_rows(samples: Array) -> Array:
    """Return a non-negative 63-bit hash of each row of `samples`, the same on every platform."""
    row_count, feature_count = samples.shape
    multipliers = hash64(0, np.arange(1, feature_count + 1)) | 1
    sums = np.empty(row_count, np.int64)
    step = max(1, BLOCK_SIZE // feature_count)
    for start in range(0, row_count, step):
        bits = (samples[start : start + step] + 0.0).view(np.int64)  # adding 0.0 turns -0.0 to 0.0
        # Round numbers differ only in their high bits, which multiplication would discard.
        sums[start : start + step] = (bits ^ (bits >> 32)) @ multipliers
    return hash64(sums, 0)


def hash_table(samples: Array, scale: float) -> int:
    """Return a non-negative 63-bit hash of all rows of `samples`, in their order.

    Values are divided by `scale` and rounded to about nine digits, so that the hash does not
    depend on the unit of the features.
    """
    bits = (samples / scale).view(np.int64)
    bits += 1 << (DISCARDED_BITS - 1)
    bits &= -1 << DISCARDED_BITS
    row_hashes = hash_rows(bits.view(np.float64))
    return int(np.bitwise_xor.reduce(hash64(row_hashes, np.arange(len(samples)))))
