"""Sort and hash node names in a way that does not depend on the process or its hash seed."""

import functools
import hashlib
from collections.abc import Hashable
from numbers import Integral, Real
from typing import Any

from netsim.model.rng import HASH_MASK

# The first element of a sort key. The repr of a key is hashed, so these are plain integers.
NUMBER_RANK = 0
STRING_RANK = 1
TUPLE_RANK = 2
SET_RANK = 3
OTHER_RANK = 4


def get_sort_key(name: Hashable) -> tuple[Any, ...]:
    """Return a key that sorts numbers, then strings, tuples, sets, and other objects by repr.

    Equal names, such as 1 and 1.0, get the same key. Objects of one class whose repr contains
    their address all get the same key, and so keep their insertion order.
    """
    if isinstance(name, str):
        return STRING_RANK, str(name)
    if isinstance(name, tuple):
        return TUPLE_RANK, tuple(map(get_sort_key, name))
    if type(name) is int or isinstance(name, Integral):
        return NUMBER_RANK, int(name)
    if isinstance(name, Real):
        value = float(name)
        return NUMBER_RANK, int(value) if value.is_integer() else value
    if isinstance(name, frozenset):
        return SET_RANK, tuple(sorted(map(get_sort_key, name)))
    text = repr(name)
    return OTHER_RANK, type(name).__qualname__, "" if " at 0x" in text else text


@functools.lru_cache(maxsize=4096)  # a sweep hashes the same few keys repeatedly
def hash_key(key: Hashable) -> int:
    """Return a hash for `model.rng` of `key`, which is a sort key or a seed."""
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest()) & HASH_MASK


def hash_sorted_keys(sorted_keys: list[tuple[Any, ...]]) -> list[int]:
    """Return a distinct hash for each of `sorted_keys`, even for those that are equal."""
    hashes = []
    previous_key = None
    occurrence = 0
    for key in sorted_keys:
        occurrence = occurrence + 1 if key == previous_key else 0
        hashes.append(hash_key((key, occurrence)))
        previous_key = key
    return hashes
