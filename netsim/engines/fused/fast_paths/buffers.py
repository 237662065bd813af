"""The variables of the fast paths."""

import numpy as np

from netsim.arrays import Array
from netsim.model.schema import FLAG, INDEX, NONE, scalar, state_array


class GroupBuffers:
    """Groups of competitors. A group's variables are at the index of its leader."""

    has_race_fast_paths: int = scalar(int)
    group_start_count: int = scalar(int)
    group_leader: Array = state_array(INDEX, "neuron", NONE)
    group_size: Array = state_array(INDEX, "neuron")  # 0 except for a leader
    spike_receiver: Array = state_array(INDEX, "neuron")  # its leader, or itself
    multiplicity: Array = state_array(INDEX)  # how many synapses this one represents
    running_count: Array = state_array(int, "neuron")
    pending_update_count: Array = state_array(int, "neuron")
    inputs_changed: Array = state_array(FLAG, "neuron")
    held_sample_trial: Array = state_array(int, "neuron", NONE)  # known to hold its whole sample
    has_valid_bounds: Array = state_array(FLAG, "neuron")  # for the present inputs and weights
    next_member: Array = state_array(INDEX, "neuron")  # the group's timer is set for it
    second_duration_bound: Array = state_array(float, "neuron")  # the least of the other members'
    distance_lower_bound: Array = state_array(float, "neuron")
    duration_lower_bound: Array = state_array(float, "neuron")  # of its ramp, or NO_RAMP
    is_duration_exact: Array = state_array(FLAG, "neuron")
    has_probed_competitor: Array = state_array(FLAG, "race")
    normals: Array = state_array(float)  # scratch space
    normal_bits: Array = state_array(int)


class DistanceBoundBuffers:
    """For each group of several, a single-precision copy of its weights."""

    bound_count: int = scalar(int)
    single_weights: Array = state_array(np.float32)
    single_weight_offset: Array = state_array(int, "neuron")
    single_inputs: Array = state_array(np.float32)
    single_sums: Array = state_array(np.float32)


class BatchedInputBuffers:
    """How each race's samples are delivered."""

    batched_input_count: int = scalar(int)
    batch_mode: Array = state_array(FLAG, "race")  # a BatchMode
    has_lookahead: Array = state_array(FLAG, "race")  # delayed signals can be delivered early
    has_noisy_inputs: Array = state_array(FLAG, "race")
    row_size: Array = state_array(INDEX, "neuron")  # the competitors in the row that starts here
    # By synapse. A delay key rises with the signal's delay, and is NO_ARRIVAL without a signal.
    delay_key: Array = state_array(float)
    base_delay_key: Array = state_array(float)  # 0 for a value or a label
    input_noise: Array = state_array(float)
    arriving_values: Array = state_array(float)
    first_delay: Array = state_array(float, "neuron")  # of the signals that a receiver has stored


class DirectTrialBuffers:
    """The times within a trial that is run without the queue."""

    direct_trial_count: int = scalar(int)
    allows_direct_trial: Array = state_array(FLAG, "race")
    has_common_inhibition: Array = state_array(FLAG, "race")  # a spike reaches all at one time
    ramp_end_bound: Array = state_array(float, "neuron")  # from `duration_lower_bound`
    inhibition_time: Array = state_array(float, "neuron", np.inf)  # of a receiver's first spike
    inhibition_time_error: Array = state_array(float, "neuron")


class DeferredUpdateBuffers:
    """The signals that deferred synapses have not yet processed."""

    has_deferred_synapses: int = scalar(int)
    deferred_update_count: int = scalar(int)
    is_deferred: Array = state_array(FLAG, "neuron")  # all its synapses are
    deferred_degree: Array = state_array(int, "neuron")  # how many need this neuron's signals
    deferred_step_count: int = scalar(int)
    # Signals sent since the last update: in order of time, and then sorted by neuron.
    # Each neuron's rows then end with one at an infinite time.
    history_row_count: int = scalar(int)
    history_capacity: int = scalar(int)
    history_neuron: Array = state_array(INDEX)
    history_time: Array = state_array(float)
    history_number: Array = state_array(int)
    history_value: Array = state_array(float)
    history_previous: Array = state_array(float)
    history_indptr: Array = state_array(int)
    # Signals that were in flight at the last update, by synapse and time.
    backlog_row_count: int = scalar(int)
    backlog_next: int = scalar(int)
    backlog_synapse: Array = state_array(int)
    backlog_time: Array = state_array(float)
    backlog_number: Array = state_array(int)
    backlog_value: Array = state_array(float)
    # Each thread's own: the next backlog, one synapse's arrivals, and the steps between them.
    leftover_row_count: int = scalar(int)
    leftover_capacity: int = scalar(int)
    leftover_synapse: Array = state_array(int)
    leftover_time: Array = state_array(float)
    leftover_number: Array = state_array(int)
    leftover_value: Array = state_array(float)
    arrival_time: Array = state_array(float)
    arrival_number: Array = state_array(int)
    arrival_value: Array = state_array(float)
    arrival_previous: Array = state_array(float)  # the value held until then
    step_duration: Array = state_array(float)
    step_pre: Array = state_array(float)
    step_post: Array = state_array(float)
    step_decay: Array = state_array(float)
    step_drive: Array = state_array(float)


class FastPathBuffers(
    GroupBuffers,
    DistanceBoundBuffers,
    BatchedInputBuffers,
    DirectTrialBuffers,
    DeferredUpdateBuffers,
):
    """The variables of all fast paths."""

    event_chain_count: int = scalar(int)
    shares_drift_factors: int = scalar(int)
    shared_drift_count: int = scalar(int)
