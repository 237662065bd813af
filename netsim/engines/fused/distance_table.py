"""Evaluate a user's `Distance` on a table, as fast as a race does and bitwise identically."""

import functools
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from netsim.arrays import Array
from netsim.descriptions.distances import Distance
from netsim.engines.fused.jit.cache import compile_cached
from netsim.engines.fused.jit.components import ComponentBlocks
from netsim.engines.fused.jit.hooks import COMPONENT
from netsim.engines.fused.jit.structs import Pointer, get_address, make_caster

cast_to_component = make_caster(COMPONENT)
cast_to_floats = make_caster(Pointer(numba.float64))


def compute_distance_table(
    distance: Distance, prototypes: Array, relevances: Array, samples: Array
) -> Array:
    """Return the distance of each sample to each prototype, of shape (samples, prototypes)."""
    with global_compiler_lock:
        blocks = ComponentBlocks([distance])
        fill_table = _compile_fill_table()
    table = np.empty((len(samples), len(prototypes)))
    arrays = [np.ascontiguousarray(array, float) for array in (prototypes, samples, relevances)]
    addresses = int(blocks.addresses[0]), *map(get_address, arrays), get_address(table)
    fill_table(addresses, table.size, *prototypes.shape)
    return table


def _fill_table(
    addresses: tuple[int, ...], size: int, prototype_count: int, feature_count: int
) -> None:
    distance = cast_to_component(addresses[0])
    prototypes = cast_to_floats(addresses[1])
    samples = cast_to_floats(addresses[2])
    relevances = cast_to_floats(addresses[3])
    table = cast_to_floats(addresses[4])
    for index in range(size):
        first = index % prototype_count * feature_count
        shift = index // prototype_count * feature_count - first
        stop = first + feature_count
        total = distance._sum_all(prototypes, samples, relevances, first, stop, shift, 1)
        table[index] = distance.finish(total)


@functools.cache
def _compile_fill_table() -> Any:
    return compile_cached(_fill_table, "none(UniTuple(int64, 5), int64, int64, int64)")
