"""Deliver a trial's inputs and label to the competitors as one event.

Over links with delays, that applies to all signals within the lookahead, the time before any
competitor can fire or any process can observe. Until then an arrival only stores a value, and the
first starts the ramp. Later signals go into the queue.

A receiver is a group's leader, or a competitor that is in no group of several. Receivers that are
neighbours form a row, whose synapses are contiguous, so that loops over them vectorize.
"""

import math
from enum import IntEnum

from netsim.arrays import Array
from netsim.descriptions.distributions import EXPONENTIAL, FIXED
from netsim.descriptions.race import DOT, USER_DEFINED
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.competitor_groups import draw_normals, handle_group_arrivals
from netsim.engines.fused.fast_paths.direct_trial import can_run_directly, run_trial_directly
from netsim.engines.fused.jit.instructions import prefetch
from netsim.engines.fused.queue.heap import schedule_delivery
from netsim.engines.fused.queue.radix_queue import MAX_KEY, get_float_bits, get_float_from_bits
from netsim.model.errors import get_distance_function
from netsim.model.inlining import inline
from netsim.model.race.competitor import draw_ramp_offset
from netsim.model.race.distance import compute_distance
from netsim.model.race.trials import (
    begin_trial,
    count_trials,
    decrement_pending_count,
    get_sample_offset,
    get_sender_value,
    get_trial_timer,
    increment_pending_count,
)
from netsim.model.rng import (
    DELAY_STREAM,
    VALUE_NOISE_STREAM,
    convert_uniform_to_exponential,
    draw_uniform,
    scale_normal,
)
from netsim.model.schema import NONE
from netsim.model.synapses.integration import step_input_weights
from netsim.model.synapses.link import add_value_noise, draw_loss_variate, draw_transit_time
from netsim.model.timers import add_time_compensated, request_reaction
from netsim.model.topology import Signal, get_value_port

NO_ARRIVAL = math.inf
"""The `delay_key` of a synapse at which this batch stores nothing."""


class BatchMode(IntEnum):
    """How the delays and losses of a race's input links are drawn."""

    DISABLED = 0
    FIXED_DELAY = 1
    """All have the same fixed delay and no loss."""
    COMMON_DISTRIBUTION = 2
    """All have the same loss probability, and the same fixed or exponential delay."""
    PER_LINK = 3


def present_batched_trials(state: CompiledState, race: int, until: float) -> None:
    """Present the trial of `race` that has begun, and those that follow with no other event."""
    first_sender = state.senders[state.sender_indptr[race]]
    number = state.emission_count[first_sender]  # all senders have sent equally many signals
    while (
        _present_trial(state, race, number, until)
        and state.events_left > 0
        and begin_trial(state, first_sender)
    ):
        number += 1
    trial = state.next_trial[race] - 1
    sample_offset = get_sample_offset(state, race, trial)
    for index in range(state.sender_indptr[race], state.sender_indptr[race + 1]):
        sender = state.senders[index]
        value = get_sender_value(state, sender, sample_offset, trial)
        state.signal[sender] = state.output[sender] = value
        state.emission_count[sender] = number + 1


def _present_trial(state: CompiledState, race: int, number: int, until: float) -> bool:
    """Deliver the signals `number` of the latest trial, and return whether that trial has ended."""
    trial = state.next_trial[race] - 1
    first, stop = state.competitor_indptr[race], state.competitor_indptr[race + 1]
    next_offset = get_sample_offset(state, race, min(trial + 1, count_trials(state, race) - 1))
    for feature in range(0, state.feature_count[race] + 7, 8):  # rows come in random order
        prefetch(state.samples, next_offset + feature)
    min_delay = _get_min_delay(state, race, number)
    lookahead = 0.0
    if state.has_lookahead[race]:
        lookahead = _compute_lookahead(state, race, trial, number, min_delay, until)
    reaches_all = True
    index = first
    while index < stop:
        row = state.competitors[index]
        row_stop = row + (1 if state.group_size[row] > 1 else state.row_size[row])
        if state.batch_mode[race] == BatchMode.FIXED_DELAY and min_delay <= lookahead:
            _deliver_all(state, row, row_stop, trial, number)
        else:
            reaches_all &= _deliver_within_lookahead(state, row, row_stop, trial, number, lookahead)
        index += state.row_size[row]
    state.batched_input_count += 1
    runs_directly = reaches_all and can_run_directly(state, race, until)
    if runs_directly:
        run_trial_directly(state, state.competitors[first], trial)
    else:
        _run_reactions(state, first, stop)
    decrement_pending_count(state, race, 1)
    return runs_directly


def _get_min_delay(state: CompiledState, race: int, number: int) -> float:
    """Return a lower bound on the delays. In `PER_LINK` mode, draw them, in the model's order."""
    if state.batch_mode[race] != BatchMode.PER_LINK:
        synapse = state.in_indptr[state.competitors[state.competitor_indptr[race]]]
        return state.delay_a[synapse] if state.delay_family[synapse] == FIXED else 0.0
    min_delay = math.inf
    for index in range(state.sender_indptr[race], state.sender_indptr[race + 1]):
        port = get_value_port(state.senders[index])
        for position in range(state.out_indptr[port], state.out_indptr[port + 1]):
            synapse = state.out_indices[position]
            state.delay_key[synapse] = delay = draw_transit_time(state, synapse, number)
            min_delay = min(min_delay, delay)
    return min_delay


def _compute_lookahead(
    state: CompiledState, race: int, trial: int, number: int, min_delay: float, until: float
) -> float:
    """Return a delay that ends before any ramp does, before the next trial and before `until`."""
    min_duration = math.inf
    for index in range(state.competitor_indptr[race], state.competitor_indptr[race + 1]):
        competitor = state.competitors[index]
        min_distance = 0.0
        if state.distance_kind[competitor] in (DOT, USER_DEFINED):
            min_distance = _bound_mixed_distance(state, competitor, trial, number)
        level = draw_ramp_offset(state, competitor, trial) + min_distance
        min_duration = min(min_duration, state.clock_factor[competitor] * level)
    if state.pending_event_count[race] > 1 or min_duration < 0:
        return 0.0
    end = min(until, state.timer_time[get_trial_timer(state, race)])
    remaining = max((end - state.now) - 1e-15 * abs(end), 0.0) if end < math.inf else math.inf
    return min(remaining, max(min_delay, (min_delay + min_duration) * (1 - 1e-15)))


def _bound_mixed_distance(state: CompiledState, competitor: int, trial: int, number: int) -> float:
    """Bound the distance to any mixture of old and new inputs. Call it for a leader first."""
    first = state.in_indptr[competitor]
    leader_first = state.in_indptr[state.group_leader[competitor]]
    if first == leader_first:
        _copy_sample(state, state.arriving_values, competitor, competitor + 1, trial, number)
    for feature in range(state.value_stop[competitor] - first):
        old = state.held_value[leader_first + feature]
        new = state.arriving_values[leader_first + feature]
        weight = state.weight[first + feature]
        if state.distance_kind[competitor] == DOT:
            state.ideal_inputs[feature] = new if weight * new > weight * old else old
        elif state.held_trial[leader_first + feature] == NONE:
            return -math.inf  # `term` need not be defined at the initial 0
        else:
            function = get_distance_function(state, competitor)
            is_old_nearer = function.term(weight, old) <= function.term(weight, new)
            state.ideal_inputs[feature] = old if is_old_nearer else new
    distance = compute_distance(state, competitor, state.ideal_inputs, 0)
    if state.weight_noise[competitor] or math.isnan(distance):
        return -math.inf
    return min(distance, 0.0)


def _deliver_all(state: CompiledState, row: int, row_stop: int, trial: int, number: int) -> None:
    """Deliver every signal to the receivers from `row` to `row_stop`."""
    first = state.in_indptr[row]
    is_noisy = state.has_noisy_inputs[state.race[row]]
    signal_count = 0
    for receiver in range(row, row_stop):
        _prepare_receiver(state, receiver, trial, state.delay_a[first])
        state.held_sample_trial[receiver] = NONE if is_noisy else trial
        synapse_count = _get_label_stop(state, receiver) - state.in_indptr[receiver]
        signal_count += synapse_count * max(state.group_size[receiver], 1)
    state.sent_count += signal_count
    state.delivered_count += signal_count
    _copy_sample(state, state.held_value, row, row_stop, trial, number)
    _store_signal_numbers(
        state, first, state.in_indptr[row_stop], trial, number, state.base_delay_key
    )


def _deliver_within_lookahead(
    state: CompiledState, row: int, row_stop: int, trial: int, number: int, lookahead: float
) -> bool:
    """Deliver a row's early signals and queue the rest. Return whether each receiver got one."""
    race = state.race[row]
    first, stop = state.in_indptr[row], state.in_indptr[row_stop]
    mean = 0.0  # of a common exponential delay, whose keys are probabilities and not delays
    if state.batch_mode[race] != BatchMode.PER_LINK:
        if state.delay_family[first] == EXPONENTIAL:
            mean = state.delay_a[first]
        _draw_delay_keys(state, first, stop, number)
    max_early_key = 1 - 1e-15 - 1.001 * math.exp(-lookahead / mean) if mean else lookahead
    arrival_count = early_count = late_count = 0
    for synapse in range(first, stop):
        arrival_count += state.delay_key[synapse] < NO_ARRIVAL
        early_count += state.delay_key[synapse] <= max_early_key
    if early_count < arrival_count:
        late_count = _queue_late_signals(state, first, stop, trial, number, lookahead, mean)
    signal_count = _summarize_delay_keys(state, row, row_stop, trial)
    reached_count = 0
    for receiver in range(row, row_stop):
        if state.first_delay[receiver] < NO_ARRIVAL:
            delay = _convert_key_to_delay(state.first_delay[receiver], mean)
            _prepare_receiver(state, receiver, trial, delay)
            reached_count += 1
    multiplicity = max(state.group_size[row], 1)
    state.sent_count += (signal_count - late_count) * multiplicity + late_count
    state.delivered_count += (arrival_count - late_count) * multiplicity
    state.lost_count += signal_count - arrival_count
    _copy_sample(state, state.arriving_values, row, row_stop, trial, number)
    held_values, values = state.held_value, state.arriving_values  # hoisted, so that it vectorizes
    for synapse in range(first, stop):
        if state.delay_key[synapse] < NO_ARRIVAL:
            held_values[synapse] = values[synapse]
    _store_signal_numbers(state, first, stop, trial, number, state.delay_key)
    return reached_count == row_stop - row


@inline
def _summarize_delay_keys(state: CompiledState, row: int, row_stop: int, trial: int) -> int:
    """Store each receiver's least key and whether it gets the whole sample. Count the signals."""
    is_noisy = state.has_noisy_inputs[state.race[row]]
    signal_count = 0
    for receiver in range(row, row_stop):
        min_bits, max_bits = MAX_KEY, 0
        for synapse in range(state.in_indptr[receiver], _get_label_stop(state, receiver)):
            min_bits = min(min_bits, get_float_bits(state.delay_key[synapse]))
            max_bits = max(max_bits, get_float_bits(state.delay_key[synapse]))
        state.first_delay[receiver] = get_float_from_bits(min_bits)
        is_incomplete = is_noisy or get_float_from_bits(max_bits) == NO_ARRIVAL
        state.held_sample_trial[receiver] = NONE if is_incomplete else trial
        signal_count += _get_label_stop(state, receiver) - state.in_indptr[receiver]
    return signal_count


def _get_label_stop(state: CompiledState, receiver: int) -> int:
    """Return the end of a receiver's synapses for values and the label, which follows them."""
    return state.value_stop[receiver] + (state.label_synapse[receiver] != NONE)


def _copy_sample(
    state: CompiledState, values: Array, row: int, row_stop: int, trial: int, number: int
) -> None:
    """Fill `values` with what arrives at each synapse of a row, if anything does."""
    race = state.race[row]
    sample_offset = get_sample_offset(state, race, trial)
    feature_count = state.feature_count[race]
    for receiver in range(row, row_stop):
        start = state.in_indptr[receiver]
        for feature in range(feature_count):
            values[start + feature] = state.samples[sample_offset + feature]
        last = _get_label_stop(state, receiver) - 1
        values[last] = get_sender_value(state, state.source[last], sample_offset, trial)
    if state.has_noisy_inputs[race]:
        first, stop = state.in_indptr[row], state.in_indptr[row_stop]
        draw_normals(state, state.synapse_key, first, stop, VALUE_NOISE_STREAM, number)
        normals = state.normals
        for synapse in range(first, stop):
            sd = state.input_noise[synapse]
            if sd:
                values[synapse] = scale_normal(values[synapse], sd, normals[synapse - first])


def _store_signal_numbers(
    state: CompiledState, first: int, stop: int, trial: int, number: int, delay_keys: Array
) -> None:
    held_numbers, held_trials = state.held_number, state.held_trial
    for synapse in range(first, stop):
        if delay_keys[synapse] < NO_ARRIVAL:
            held_numbers[synapse] = number
            held_trials[synapse] = trial


@inline
def _prepare_receiver(state: CompiledState, receiver: int, trial: int, first_delay: float) -> None:
    """Record that `receiver` is about to store signals of `trial`."""
    state.first_delay[receiver] = first_delay
    state.newest_trial[receiver] = trial
    state.inputs_changed[receiver] = 1
    state.has_valid_bounds[receiver] = 0
    if state.has_continuous_weights[receiver]:
        step_input_weights(state, receiver)


def _draw_delay_keys(state: CompiledState, first: int, stop: int, number: int) -> None:
    """Draw losses and delays. An exponential delay's key, 1 - uniform, needs no logarithm."""
    loss, delay = state.loss[first], state.delay_a[first]
    is_random = state.delay_family[first] != FIXED and delay != 0
    for synapse in range(first, stop):
        base_key = state.base_delay_key[synapse]
        key = (
            1 - draw_uniform(state.synapse_key[synapse] ^ DELAY_STREAM, number)
            if is_random
            else delay
        )
        is_lost = draw_loss_variate(state, synapse, number) < loss
        state.delay_key[synapse] = NO_ARRIVAL if is_lost else key + base_key


def _convert_key_to_delay(delay_key: float, mean: float) -> float:
    return mean * convert_uniform_to_exponential(1 - delay_key) if mean else delay_key


def _queue_late_signals(
    state: CompiledState,
    first: int,
    stop: int,
    trial: int,
    number: int,
    lookahead: float,
    mean: float,
) -> int:
    """Schedule the signals that arrive after `lookahead`, and return their count."""
    race = state.race[state.target[first]]
    count = 0
    for synapse in range(first, stop):
        if state.delay_key[synapse] == NO_ARRIVAL:
            continue
        delay = _convert_key_to_delay(state.delay_key[synapse], mean)
        if delay > lookahead:
            state.delay_key[synapse] = NO_ARRIVAL
            count += 1
            sender = state.source[synapse]
            value = get_sender_value(state, sender, get_sample_offset(state, race, trial), trial)
            signal = Signal(number, add_value_noise(state, synapse, number, value), trial, sender)
            time, time_error = add_time_compensated(state.now, state.time_error, delay)
            schedule_delivery(state, time, time_error, synapse, signal)
    increment_pending_count(state, race, count)
    return count


def _run_reactions(state: CompiledState, first: int, stop: int) -> None:
    """Let each receiver among competitors[first:stop] react at the time of its first signal."""
    now = state.now
    index = first
    while index < stop:
        receiver = state.competitors[index]
        index += max(state.group_size[receiver], 1)
        if state.first_delay[receiver] == NO_ARRIVAL:
            continue
        if state.group_leader[receiver] == NONE:
            request_reaction(state, receiver)
        else:
            state.now, state.time_error = add_time_compensated(
                now, 0.0, state.first_delay[receiver]
            )
            handle_group_arrivals(state, receiver)
    state.now = now
    state.time_error = 0.0
