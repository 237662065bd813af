"""Lower bounds on a whole group's distances, from a single-precision copy of its weights.

A bound only shows which competitors cannot fire in time, so it may use any arithmetic. A group's
copy is a sequence of tables, each for LANE_COUNT competitors and with a row for each feature.
"""

import math
from typing import Any, override

import numpy as np

from netsim.arrays import Array, allocate_aligned, counts_to_offsets
from netsim.descriptions.race import EUCLIDEAN
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.interface import FastPath
from netsim.engines.fused.jit.instructions import LANE_COUNT, UNROLL_COUNT, sum_squared_differences
from netsim.engines.fused.jit.linking import allow_reassociation
from netsim.model.inlining import inline


class DistanceBounds(FastPath):
    """Allocate the copies, which `competitor_groups` fills and uses."""

    name = "bounds"
    requirement = "it needs a squared or Euclidean distance, without relevances or weight_noise"

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.bound_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        return None if (self.buffers.group_size > 1).any() else "it needs the fast path 'groups'"

    @override
    def enable(self, signals: Array) -> Array:
        state, buffers = self.state, self.buffers
        leaders = np.flatnonzero(buffers.group_size > 1)
        row_counts = _round_up(state.value_stop[leaders] - state.in_indptr[leaders], UNROLL_COUNT)
        widths = _round_up(buffers.group_size[leaders], LANE_COUNT)
        offsets = counts_to_offsets(row_counts * widths)
        buffers.single_weight_offset[leaders] = offsets[:-1]
        buffers.single_weights = allocate_aligned(offsets[-1], np.float32)
        buffers.single_weights.fill(0)
        buffers.single_inputs = np.zeros(row_counts.max())
        buffers.single_sums = allocate_aligned(widths.max(), np.float32)
        return signals

    @override
    def disable(self, signals: Array) -> Array:
        return signals


@inline
def _round_up(count: Any, power_of_two: int) -> Any:
    return (count + power_of_two - 1) & -power_of_two


def copy_weights(state: CompiledState, member: int) -> None:
    """Update the single-precision copy of the weights of `member`."""
    leader = state.group_leader[member]
    first = state.in_indptr[member]
    feature_count = state.value_stop[member] - first
    lane = (member - leader) & (LANE_COUNT - 1)
    table_offset = (member - leader - lane) * _round_up(feature_count, UNROLL_COUNT)
    offset = state.single_weight_offset[leader] + table_offset + lane
    for feature in range(feature_count):
        state.single_weights[offset + feature * LANE_COUNT] = state.weight[first + feature]


@allow_reassociation
def bound_distances(state: CompiledState, leader: int) -> None:
    """Set `distance_lower_bound` for each member of the group of `leader`.

    With u = 2**-24, rounding the input x and the weights m changes their difference by less than
    2u |x| + u |x - m|, and the sum of its squares has a relative error below (features + 3) u.
    """
    first = state.in_indptr[leader]
    member_count = state.group_size[leader]
    feature_count = state.value_stop[leader] - first
    row_count = _round_up(feature_count, UNROLL_COUNT)
    squared_norm = 0.0
    for feature in range(feature_count):
        state.single_inputs[feature] = state.held_value[first + feature]
        squared_norm += state.held_value[first + feature] * state.held_value[first + feature]
    for row in range(feature_count, row_count):
        state.single_inputs[row] = 0.0
    for step in range(0, member_count, LANE_COUNT):
        # Passes alternate in direction, so that each starts with what is in the cache.
        index = step if state.bound_count & 1 else ((member_count - 1) & -LANE_COUNT) - step
        offset = state.single_weight_offset[leader] + index * row_count
        sum_squared_differences(
            state.single_sums, index, state.single_weights, offset, state.single_inputs, row_count
        )
    factor = max(1 - 2e-4 - 1.2e-7 * feature_count, 0.0)
    margin = 2e-10 * squared_norm + 1e-30
    is_in_range = squared_norm < 1e70  # otherwise the inputs have overflowed
    for index in range(member_count):
        bound = float(state.single_sums[index]) * factor - margin
        is_valid = is_in_range & (bound > 0) & (bound < 1e38)
        state.distance_lower_bound[leader + index] = bound if is_valid else 0.0
    if state.distance_kind[leader] == EUCLIDEAN:
        for member in range(leader, leader + member_count):
            state.distance_lower_bound[member] = math.sqrt(state.distance_lower_bound[member])
    state.bound_count += 1
