"""Run the ramps of a group of competitors together, with one timer for all.

Computing a distance is the costly part, so a ramp first gets a lower bound on its duration. Only
one that runs that long needs its exact duration. Before a member fires or learns by the model's
own rules, it gets a copy of what its leader holds.
"""

import math

from netsim.arrays import Array
from netsim.descriptions.competitive import FIRST_CORRECT_AND_INCORRECT
from netsim.descriptions.distributions import FIXED, NORMAL
from netsim.descriptions.race import DOT
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.distance_bounds import bound_distances, copy_weights
from netsim.engines.fused.fast_paths.group_scoring import score_member_spike
from netsim.engines.fused.fast_paths.leader_copies import copy_inputs, copy_spikes, copy_trial
from netsim.engines.fused.fast_paths.minimum import find_minimum
from netsim.model.inlining import inline
from netsim.model.race.competitor import (
    add_conscience,
    can_fire,
    draw_ramp_offset,
    fire_competitor,
    get_ramp_duration,
    measure_distance,
    perturb_weights,
    set_ramp_timer,
    stop_ramp,
)
from netsim.model.race.distance import compute_distance
from netsim.model.race.held_trials import get_received_label
from netsim.model.race.inhibition import find_inhibitor
from netsim.model.race.learning import apply_gain, compute_gain, will_learn_when_inhibited
from netsim.model.race.trials import decrement_pending_count, increment_pending_count
from netsim.model.rng import (
    JITTER_STREAM,
    PERTURBATION_STREAM,
    convert_bits_to_normal,
    hash64,
    scale_normal,
)
from netsim.model.schema import NONE
from netsim.model.timers import (
    add_time_compensated,
    begin_reaction,
    clear_timer,
    get_main_timer,
    set_timer,
)

NO_RAMP = math.inf
"""The `duration_lower_bound` of a member without a running ramp, so that it sorts last."""


def start_group(state: CompiledState, leader: int) -> None:
    """Replace the timers of the members of `leader` with the group's."""
    state.running_count[leader] = 0
    state.pending_update_count[leader] = 0
    state.has_valid_bounds[leader] = 0
    state.inputs_changed[leader] = 1
    state.held_sample_trial[leader] = NONE
    state.next_member[leader] = leader
    for member in range(leader, leader + state.group_size[leader]):
        is_running = state.is_ramp_running[member]
        state.duration_lower_bound[member] = (
            get_ramp_duration(state, member) if is_running else NO_RAMP
        )
        state.is_duration_exact[member] = 1
        state.distance_lower_bound[member] = 0.0
        state.running_count[leader] += is_running
        state.pending_update_count[leader] += state.has_pending_update[member]
        clear_timer(state, get_main_timer(member))
        if state.group_size[leader] > 1:
            copy_weights(state, member)
    _update_group_timer(state, leader)


def restore_member_timer(state: CompiledState, member: int) -> None:
    """Give the former `member` of a group its own timer."""
    clear_timer(state, get_main_timer(member))
    if state.is_ramp_running[member]:
        measure_distance(state, member)
        set_ramp_timer(state, member)


@inline
def handle_group_arrivals(state: CompiledState, receiver: int) -> None:
    """React to signals at `receiver`: a leader, or a member that receives its own spikes."""
    leader = state.group_leader[receiver]
    stop = receiver + max(state.group_size[receiver], 1)
    begin_reaction(state, receiver)
    is_new_trial = state.newest_trial[leader] > state.ramp_trial[leader]
    if is_new_trial:
        _start_ramps(state, leader)
    if state.running_count[leader]:
        _stop_inhibited_ramps(state, receiver, stop)
    durations_change = state.inputs_changed[leader] and state.running_count[leader]
    if durations_change:
        _bound_durations(state, leader)
    if state.pending_update_count[leader]:
        _apply_pending_updates(state, receiver, stop)
    has_next_stopped = state.duration_lower_bound[state.next_member[leader]] == NO_RAMP
    if is_new_trial or durations_change or has_next_stopped:
        _update_group_timer(state, leader)


def _apply_pending_updates(state: CompiledState, first: int, stop: int) -> None:
    """Most of a map is too far from the winner to move, and then needs no copy of the inputs."""
    leader = state.group_leader[first]
    member = first - 1
    for _ in range(state.pending_update_count[leader]):
        member += 1
        while member < stop and not state.has_pending_update[member]:
            member += 1
        if member == stop:
            return
        copy_spikes(state, member)
        gain = compute_gain(state, member)
        state.pending_update_count[leader] -= 1 - state.has_pending_update[member]
        if gain:
            copy_inputs(state, member)
            apply_gain(state, member, gain)
            invalidate_bounds(state, member)


def _start_ramps(state: CompiledState, leader: int) -> None:
    stop = leader + state.group_size[leader]
    trial = state.newest_trial[leader]
    prepare_ramps(state, leader, stop, trial)
    state.ramp_trial[leader] = trial
    state.ramp_start_time[leader] = state.now
    state.ramp_start_error[leader] = state.time_error
    reset_duration_bounds(state, leader)
    bounds = state.duration_lower_bound
    started_count = 0
    for member in range(leader, stop):
        bounds[member] = NO_RAMP if state.silent[member] else bounds[member]
        started_count += 1 - state.silent[member]
    increment_pending_count(state, state.race[leader], started_count - state.running_count[leader])
    state.running_count[leader] = started_count


def prepare_ramps(state: CompiledState, first: int, stop: int, trial: int) -> None:
    """Draw the ramp offsets and weight noise of `trial`, for neighbours with equal parameters."""
    family, a, b = state.jitter_family[first], state.jitter_a[first], state.jitter_b[first]
    if family == NORMAL:
        draw_normals(state, state.neuron_key, first, stop, JITTER_STREAM, trial)
    for member in range(first, stop):
        jitter = scale_normal(a, b, state.normals[member - first]) if family == NORMAL else a
        state.ramp_offset[member] = state.ramp_bias[member] + jitter
        state.has_pending_update[member] = 0
    if family not in (FIXED, NORMAL):
        for member in range(first, stop):
            state.ramp_offset[member] = draw_ramp_offset(state, member, trial)
    if state.conscience[first]:
        for member in range(first, stop):
            add_conscience(state, member, state.ramp_trial[state.group_leader[member]])
    if state.weight_noise[first]:
        _perturb_group_weights(state, first, stop, trial)
    state.group_start_count += state.group_size[first] > 1


def _perturb_group_weights(state: CompiledState, first: int, stop: int, trial: int) -> None:
    if state.has_devices or state.has_probed_competitor[state.race[first]]:
        for member in range(first, stop):
            perturb_weights(state, member, trial)
        return
    first_synapse, synapse_stop = state.in_indptr[first], state.in_indptr[stop]
    draw_normals(state, state.synapse_key, first_synapse, synapse_stop, PERTURBATION_STREAM, trial)
    sd = state.weight_noise[first]
    weights, normals = state.weight, state.normals  # outside the condition, so that it vectorizes
    for synapse in range(first_synapse, synapse_stop):
        if not state.frozen[synapse]:
            weights[synapse] = scale_normal(weights[synapse], sd, normals[synapse - first_synapse])


def draw_normals(
    state: CompiledState, keys: Array, first: int, stop: int, stream_id: int, index: int
) -> None:
    """Fill `normals` with a variate for each of keys[first:stop]. Hashing them vectorizes."""
    for position in range(stop - first):
        state.normal_bits[position] = hash64(keys[first + position] ^ stream_id, index)
    bits, normals = state.normal_bits, state.normals
    for position in range(stop - first):
        normals[position] = convert_bits_to_normal(bits[position])


@inline
def _stop_inhibited_ramps(state: CompiledState, first: int, stop: int) -> None:
    leader = state.group_leader[first]
    shares_spikes = stop - first > 1 and state.spike_receiver[stop - 1] == leader
    label = get_received_label(state, leader)
    if shares_spikes and state.winner_rule[leader] != FIRST_CORRECT_AND_INCORRECT:
        stopped_count = _stop_all_if_inhibited(state, leader, stop)
    elif shares_spikes and label != NONE and not state.learns_when_inhibited[leader]:
        stopped_count = _stop_inhibited_classes(state, leader, stop, label)
    else:
        stopped_count = _stop_inhibited_members(state, first, stop)
    if stopped_count:
        state.running_count[leader] -= stopped_count
        decrement_pending_count(state, state.race[leader], stopped_count)


@inline
def _stop_all_if_inhibited(state: CompiledState, leader: int, stop: int) -> int:
    """Stop the ramps of members whose class makes no difference, and return how many."""
    if find_inhibitor(state, leader, state.label[leader]) == NONE:
        return 0
    if state.learns_when_inhibited[leader]:
        for member in range(leader, stop):
            if state.duration_lower_bound[member] < NO_RAMP:
                _request_neighbour_update(state, member)
    for member in range(leader, stop):
        state.duration_lower_bound[member] = NO_RAMP
    return state.running_count[leader]


@inline
def _stop_inhibited_classes(state: CompiledState, leader: int, stop: int, label: int) -> int:
    """Stop the correct members, or all incorrect ones, or both, and return how many."""
    stops_correct = find_inhibitor(state, leader, label) != NONE
    stops_incorrect = find_inhibitor(state, leader, label + 1) != NONE
    bounds = state.duration_lower_bound
    stopped_count = 0
    if stops_correct or stops_incorrect:
        for member in range(leader, stop):
            is_inhibited = stops_correct if state.label[member] == label else stops_incorrect
            stops = (bounds[member] < NO_RAMP) & is_inhibited
            bounds[member] = NO_RAMP if stops else bounds[member]
            stopped_count += stops
    return stopped_count


@inline
def _stop_inhibited_members(state: CompiledState, first: int, stop: int) -> int:
    """Decide for each member, and return how many ramps have stopped."""
    leader = state.group_leader[first]
    stopped_count = 0
    for member in range(first, stop):
        receiver = state.spike_receiver[member]
        is_running = state.duration_lower_bound[member] < NO_RAMP
        if is_running and state.inhibition_trial[receiver] >= state.ramp_trial[leader]:
            if receiver != leader:
                copy_trial(state, member)
            if find_inhibitor(state, receiver, state.label[member]) != NONE:
                state.duration_lower_bound[member] = NO_RAMP
                stopped_count += 1
                if state.learns_when_inhibited[first]:
                    _request_neighbour_update(state, member)
    return stopped_count


def _request_neighbour_update(state: CompiledState, member: int) -> None:
    state.has_pending_update[member] = will_learn_when_inhibited(state, member)
    state.pending_update_count[state.group_leader[member]] += state.has_pending_update[member]


@inline
def reset_duration_bounds(state: CompiledState, leader: int) -> None:
    """Give every member of the group of `leader` a running ramp, with a bound on its duration."""
    state.pending_update_count[leader] = 0
    if state.group_size[leader] == 1:  # it has no bound, so it would need its distance anyway
        compute_exact_duration(state, leader)
        state.distance_lower_bound[leader] = state.distance[leader]
        state.inputs_changed[leader] = 0
        state.has_valid_bounds[leader] = state.held_sample_trial[leader] == state.ramp_trial[leader]
    else:
        for member in range(leader, leader + state.group_size[leader]):
            state.duration_lower_bound[member] = 0.0
        _bound_durations(state, leader)


@inline
def _bound_durations(state: CompiledState, leader: int) -> None:
    stop = leader + state.group_size[leader]
    bounds = state.duration_lower_bound
    state.inputs_changed[leader] = 0
    state.has_valid_bounds[leader] = stop - leader > 1
    if (
        state.distance_kind[leader] == DOT
        or state.distance_component[leader] != NONE
        or state.weight_noise[leader]
    ):  # there is no bound, or copying all weights would cost more than their distances
        for member in range(leader, stop):
            state.distance_lower_bound[member] = -math.inf
            if bounds[member] < NO_RAMP:
                compute_exact_duration(state, member)
                state.distance_lower_bound[member] = state.distance[member]
        return
    state.distance_lower_bound[leader] = 0.0
    if stop - leader > 1:
        bound_distances(state, leader)
    for member in range(leader, stop):
        level = state.ramp_offset[member] + state.distance_lower_bound[member]
        duration = state.clock_factor[member] * level
        bounds[member] = duration if bounds[member] < NO_RAMP else NO_RAMP
        state.is_duration_exact[member] = 0


@inline
def compute_exact_duration(state: CompiledState, member: int) -> None:
    """Replace the bound on the duration of the ramp of `member` with its exact value."""
    first = state.in_indptr[state.group_leader[member]]
    state.distance[member] = compute_distance(state, member, state.held_value, first)
    state.duration_lower_bound[member] = get_ramp_duration(state, member)
    state.is_duration_exact[member] = 1


@inline
def _update_group_timer(state: CompiledState, leader: int) -> None:
    """Set the group's timer for the member whose ramp may end first."""
    if not state.running_count[leader]:
        clear_timer(state, get_main_timer(leader))
        return
    stop = leader + state.group_size[leader]
    member, second = find_minimum(state.duration_lower_bound, leader, stop)
    state.next_member[leader] = member
    state.second_duration_bound[leader] = second
    _set_group_timer(state, leader, state.duration_lower_bound[member])


@inline
def _set_group_timer(state: CompiledState, leader: int, duration: float) -> None:
    time, time_error = add_time_compensated(
        state.ramp_start_time[leader], state.ramp_start_error[leader], duration
    )
    set_timer(state, get_main_timer(leader), time, time_error, duration)


def handle_group_timer(state: CompiledState, leader: int) -> None:
    """Make the next member's duration exact or, if it already is, end its ramp."""
    member = state.next_member[leader]
    if not state.is_duration_exact[member]:
        compute_exact_duration(state, member)
        if state.duration_lower_bound[member] < state.second_duration_bound[leader]:
            _set_group_timer(state, leader, state.duration_lower_bound[member])
            return
    else:
        state.duration_lower_bound[member] = NO_RAMP
        state.running_count[leader] -= 1
        if can_fire(state, member):
            copy_spikes(state, member)
            score_member_spike(state, member)
            fire_competitor(state, member)
            state.pending_update_count[leader] += state.has_pending_update[member]
            invalidate_bounds(state, member)
        else:
            stop_ramp(state, member)
    _update_group_timer(state, leader)


def invalidate_bounds(state: CompiledState, member: int) -> None:
    """Account for weights of `member` that may have changed."""
    leader = state.group_leader[member]
    state.has_valid_bounds[leader] = 0
    if state.group_size[leader] > 1 and not state.has_pending_update[member]:
        copy_weights(state, member)
