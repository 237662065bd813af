"""Let a synapse whose weight affects no neuron process its two neurons' signals in one pass.

It takes the same steps with the same random numbers as it would event by event. Such synapses are
independent of each other, so any thread can process any of them.
"""

import math

from netsim.descriptions.distributions import FIXED
from netsim.engines.fused.buffers import CompiledState
from netsim.model.errors import get_law
from netsim.model.numerics.decimal_time import is_short_decimal
from netsim.model.numerics.linear_sde import (
    MAX_PADE_EXPONENT,
    compute_step_coefficients,
    integrate_decay_pade,
    step_unforced,
)
from netsim.model.rng import BROWNIAN_STREAM, draw_normal, try_draw_normal
from netsim.model.synapses.arrival import is_overtaken
from netsim.model.synapses.integration import set_weight
from netsim.model.synapses.link import add_delay, add_value_noise, draw_delay, draw_loss

MAX_DEFERRED_STEPS = 30_000_000  # it bounds the duration of one pass


def record_history(state: CompiledState, neuron: int, previous_signal: float) -> None:
    """Append the signal that `neuron` has just sent to the history."""
    row = state.history_row_count
    state.history_row_count += 1
    state.history_neuron[row] = neuron
    state.history_time[row] = state.now
    state.history_number[row] = state.emission_count[neuron] - 1
    state.history_value[row] = state.signal[neuron]
    state.history_previous[row] = previous_signal
    state.deferred_step_count += state.deferred_degree[neuron]


def apply_deferred_updates(state: CompiledState, first: int, stop: int, until: float) -> int:
    """Update the synapses from `first` to `until`. Return `stop`, or less if a buffer is full."""
    for synapse in range(first, stop):
        if state.is_deferred[state.target[synapse]]:
            if state.leftover_row_count >= state.leftover_capacity:
                return synapse
            arrival_count = _accept_arrivals(
                state, synapse, _collect_arrivals(state, synapse), until
            )
            if not state.frozen[synapse]:
                _take_steps(state, synapse, _list_steps(state, synapse, arrival_count))
            state.held_value[synapse] = state.arrival_previous[arrival_count]
    return stop


def _collect_arrivals(state: CompiledState, synapse: int) -> int:
    """List the backlog and the sender's new signals in order of arrival, and return their count."""
    times, numbers, values = state.arrival_time, state.arrival_number, state.arrival_value
    count = 0
    while (
        state.backlog_next < state.backlog_row_count
        and state.backlog_synapse[state.backlog_next] == synapse
    ):
        times[count] = state.backlog_time[state.backlog_next]
        numbers[count] = state.backlog_number[state.backlog_next]
        values[count] = state.backlog_value[state.backlog_next]
        count += 1
        state.backlog_next += 1
    sender = state.source[synapse]
    first, stop = state.history_indptr[sender], state.history_indptr[sender + 1] - 1
    state.sent_count += stop - first
    is_plain_sum = state.delay_family[synapse] == FIXED and not is_short_decimal(
        state.delay_a[synapse]
    )
    for row in range(first, stop):
        number = state.history_number[row]
        if draw_loss(state, synapse, number):
            state.lost_count += 1
            continue
        send_time = state.history_time[row]
        delay = draw_delay(state, synapse, number)
        time = send_time + delay if is_plain_sum else add_delay(state, synapse, send_time, delay)
        index = count
        while index and time < times[index - 1]:  # insertion sort
            times[index] = times[index - 1]
            numbers[index] = numbers[index - 1]
            values[index] = values[index - 1]
            index -= 1
        times[index] = time
        numbers[index] = number
        values[index] = add_value_noise(state, synapse, number, state.history_value[row])
        count += 1
    return count


def _accept_arrivals(state: CompiledState, synapse: int, count: int, until: float) -> int:
    """Keep and count the arrivals before `until` that are not overtaken. Leave later ones over."""
    accepted_count = dropped_count = 0
    state.arrival_previous[0] = state.held_value[synapse]
    for index in range(count):
        time = state.arrival_time[index]
        number = state.arrival_number[index]
        value = state.arrival_value[index]
        if time >= until:
            row = state.leftover_row_count
            state.leftover_row_count += 1
            state.leftover_synapse[row] = synapse
            state.leftover_time[row] = time
            state.leftover_number[row] = number
            state.leftover_value[row] = value
        elif is_overtaken(state, synapse, number):
            dropped_count += 1
        else:
            state.held_number[synapse] = number
            state.arrival_time[accepted_count] = time
            state.arrival_previous[accepted_count + 1] = value
            accepted_count += 1
    state.arrival_time[accepted_count] = math.inf
    state.delivered_count += accepted_count
    state.dropped_count += dropped_count
    return accepted_count


def _list_steps(state: CompiledState, synapse: int, arrival_count: int) -> int:
    """Merge the arrivals and the target's signals into steps with constant signals. Count them."""
    target = state.target[synapse]
    row, row_stop = state.history_indptr[target], state.history_indptr[target + 1] - 1
    previous_time = state.weight_time[synapse]
    arrival = step_count = 0
    for _ in range(arrival_count + row_stop - row):  # without branches, which are unpredictable
        pre_time, post_time = state.arrival_time[arrival], state.history_time[row]
        time = pre_time if pre_time < post_time else post_time
        state.step_duration[step_count] = time - previous_time
        state.step_pre[step_count] = state.arrival_previous[arrival]
        state.step_post[step_count] = state.history_previous[row]
        step_count += time > previous_time
        previous_time = time
        arrival += pre_time <= post_time
        row += 1 - (pre_time <= post_time)
    state.weight_time[synapse] = previous_time
    return step_count


def _take_steps(state: CompiledState, synapse: int, count: int) -> None:
    """Compute the coefficients of all steps in a loop that vectorizes, and then apply them."""
    durations, decays, drives = state.step_duration, state.step_decay, state.step_drive
    get_law(state, synapse)._flow_all(state.step_pre, state.step_post, decays, drives, count)
    factors, offsets = state.step_pre, state.step_post  # which are no longer needed
    noise = state.weight_noise_amplitude[synapse]
    key = state.synapse_key[synapse] ^ BROWNIAN_STREAM
    first_index = state.step_count[synapse]
    for step in range(count):  # a step that needs a branch gets NaN, and is redone below
        integral = integrate_decay_pade(decays[step], durations[step])
        normal = try_draw_normal(key, first_index + step)
        integral = integral if abs(decays[step] * durations[step]) < MAX_PADE_EXPONENT else math.nan
        factors[step], offsets[step] = compute_step_coefficients(
            decays[step], drives[step], noise, integral, normal
        )
    weight = state.weight[synapse]
    for step in range(count):
        if math.isnan(offsets[step]):
            normal = draw_normal(key, first_index + step)
            weight = step_unforced(
                weight, decays[step], drives[step], noise, durations[step], normal
            )
        else:
            weight = factors[step] * weight + offsets[step]
    set_weight(state, synapse, weight)
    state.step_count[synapse] = first_index + count
