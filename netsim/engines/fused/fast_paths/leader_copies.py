"""Copy what a group's leader has received to a member, before the model's rules read it."""

from netsim.engines.fused.buffers import CompiledState
from netsim.model.inlining import inline
from netsim.model.race.inhibition import MAX_STORED_SPIKES
from netsim.model.schema import NONE


@inline
def copy_trial(state: CompiledState, member: int) -> None:
    """Copy the trial and its label to `member`."""
    leader = state.group_leader[member]
    state.ramp_trial[member] = state.ramp_trial[leader]
    synapse, leader_synapse = state.label_synapse[member], state.label_synapse[leader]
    if synapse != NONE:
        state.held_value[synapse] = state.held_value[leader_synapse]
        state.held_trial[synapse] = state.held_trial[leader_synapse]


def copy_inputs(state: CompiledState, member: int) -> None:
    """Copy the held values and the ramp's start to `member`."""
    leader = state.group_leader[member]
    if member == leader:
        return
    state.ramp_start_time[member] = state.ramp_start_time[leader]
    state.ramp_start_error[member] = state.ramp_start_error[leader]
    first, leader_first = state.in_indptr[member], state.in_indptr[leader]
    for feature in range(state.value_stop[member] - first):
        state.held_value[first + feature] = state.held_value[leader_first + feature]


@inline
def copy_spikes(state: CompiledState, member: int) -> None:
    """Copy the trial, its label and the inhibitory spikes to `member`."""
    receiver = state.spike_receiver[member]
    copy_trial(state, member)
    state.inhibition_trial[member] = state.inhibition_trial[receiver]
    state.stored_spike_count[member] = state.stored_spike_count[receiver]
    state.received_spike_count[member] = state.received_spike_count[receiver]
    first, source = member * MAX_STORED_SPIKES, receiver * MAX_STORED_SPIKES
    for index in range(state.stored_spike_count[member]):
        state.stored_spike_origin[first + index] = state.stored_spike_origin[source + index]
        state.stored_spike_distance[first + index] = state.stored_spike_distance[source + index]
