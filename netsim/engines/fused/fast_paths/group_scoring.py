"""Score a group member's spike, skipping the competitors that their distance bounds rule out."""

import math

from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.leader_copies import copy_inputs, copy_trial
from netsim.model.race.distance import compute_distance
from netsim.model.race.statistics import (
    compute_true_distance,
    count_spike,
    get_margin_index,
    has_stale_input,
    load_ideal_inputs,
    score_first_spike,
    update_two_smallest,
)
from netsim.model.race.trials import get_sample_offset
from netsim.model.schema import NONE
from netsim.model.synapses.integration import step_input_weights


def score_member_spike(state: CompiledState, member: int) -> None:
    """Do what `statistics.score_spike` does for `member`."""
    copy_trial(state, member)
    copy_inputs(state, member)
    trial = state.ramp_trial[member]
    own_leader = state.group_leader[member]
    holds_sample = state.held_sample_trial[own_leader] == trial
    is_stale = not holds_sample and has_stale_input(state, own_leader, trial)
    if not count_spike(state, member, is_stale):
        return
    own = state.distance[member] if holds_sample else compute_true_distance(state, member, trial)
    nearest = own
    second = own if get_margin_index(state, member) == NONE else math.inf
    bounds = state.distance_lower_bound
    race = state.race[member]
    index = state.pool_indptr[state.pool[member]]
    while index < state.pool_indptr[state.pool[member] + 1]:
        leader = state.competitors[index]
        stop = leader + max(state.group_size[leader], 1)
        index += stop - leader
        has_bounds = state.has_valid_bounds[leader] and _holds_sample(state, leader, trial)
        counts_itself = leader == own_leader and bounds[member] < second
        if has_bounds and _count_bounds_below(state, leader, second) <= counts_itself:
            continue
        if state.has_continuous_weights[leader] and not state.silent[leader]:  # it is in no group
            step_input_weights(state, leader)
        vector, start = state.samples, get_sample_offset(state, race, trial)
        if not state.batch_mode[race]:  # its synapses may be in any order
            load_ideal_inputs(state, leader, trial)
            vector, start = state.ideal_inputs, 0
        for other in range(leader, stop):
            if (
                (bounds[other] < second or not has_bounds)
                and other != member
                and not state.silent[other]
            ):
                distance = compute_distance(state, other, vector, start)
                nearest, second = update_two_smallest(nearest, second, distance)
    score_first_spike(state, member, own, nearest, second)


def _holds_sample(state: CompiledState, leader: int, trial: int) -> bool:
    if state.held_sample_trial[leader] == trial:
        return True
    load_ideal_inputs(state, leader, trial)
    first = state.in_indptr[leader]
    difference_count = 0
    for feature in range(state.value_stop[leader] - first):
        difference_count += state.held_value[first + feature] != state.ideal_inputs[feature]
    return difference_count == 0


def _count_bounds_below(state: CompiledState, leader: int, distance: float) -> int:
    count = 0
    for member in range(leader, leader + state.group_size[leader]):
        count += state.distance_lower_bound[member] < distance
    return count
