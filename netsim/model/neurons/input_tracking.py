"""Track an input that drifts with its weights, where no closed form does.

A neuron sums its input again before that can have changed by its tolerance, relative to its scale.
Inside an input window and without noise, the rate of change of the sum is a quadratic polynomial in
the signal's offset from the window's center, and is integrated as such.
"""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.inlining import inline
from netsim.model.neurons.input_sum import add_to_input_sum, refresh_input_term
from netsim.model.neurons.input_window import (
    advance_window_integrals,
    open_window,
    reset_synapse_integrals,
)
from netsim.model.schema import FLAG, record_field, state_array
from netsim.model.synapses.device import has_discrete_device
from netsim.model.synapses.law_dynamics import (
    estimate_weight_speed,
    get_next_sde,
    get_next_write_time,
    is_weight_changing,
)

if TYPE_CHECKING:
    from netsim.model.state import State

MIN_INPUT_SCALE = 1e-6
NO_POLYNOMIAL = -math.inf  # the `window_end` of a neuron whose sum is not integrated


class InputTrackingState:
    """When each neuron sums again, and the polynomial for the drift of its sum."""

    tracks_input: Array = record_field(FLAG)
    resum_time: Array = record_field(float, math.inf, saved="following.time")
    resum_rate: Array = state_array(float, "neuron", saved="following.urgency")
    input_scale: Array = state_array(float, "neuron", MIN_INPUT_SCALE, saved="following.size")
    input_peak: Array = state_array(float, "neuron", saved="following.peak")
    window_end: Array = state_array(float, "neuron", NO_POLYNOMIAL, saved="following.window_end")
    constant_coefficient: Array = state_array(float, "neuron", saved="following.slope")
    linear_coefficient: Array = state_array(float, "neuron", saved="following.tilt")
    quadratic_coefficient: Array = state_array(float, "neuron", saved="following.bend")


@inline
def is_integrating_sum(state: State, neuron: int) -> bool:
    """Return whether the polynomial for the drift of the sum of `neuron` is valid now."""
    return state.window_half_width[neuron] != 0 and state.window_end[neuron] > state.now


def schedule_resum(state: State, neuron: int, may_open_window: bool) -> None:
    """Choose the time of the next sum of `neuron`, whose synapses are all up to date."""
    first, stop = state.in_indptr[neuron], state.value_stop[neuron]
    term_norm = _update_input_scale(state, neuron)
    state.window_end[neuron] = NO_POLYNOMIAL
    if may_open_window:
        _try_open_window(state, neuron, max(abs(state.signal[neuron]), term_norm))
    total_rate = max_decay_rate = remaining_change = 0.0
    is_smooth = state.window_half_width[neuron] != 0 and not state.has_devices
    for synapse in range(first, stop):
        rate, decay = _compute_resum_rate(state, synapse, neuron)
        is_noiseless = state.weight_noise_amplitude[synapse] == 0
        total_rate += rate
        is_smooth &= is_noiseless
        if rate:
            max_decay_rate = max(max_decay_rate, 2 * abs(decay))
            remaining_change += rate / decay if decay > 0 and is_noiseless else math.inf
    if remaining_change <= state.tolerance[state.component[neuron]]:
        state.resum_rate[neuron] = 0.0
        state.resum_time[neuron] = math.inf
    else:
        state.resum_rate[neuron] = max(total_rate, max_decay_rate)
        state.resum_time[neuron] = _get_time_after(state, 1 / state.resum_rate[neuron])
    if is_smooth:  # the polynomial's error is of second order
        rate = max(math.sqrt(total_rate * max_decay_rate), 10 * max_decay_rate)
        state.window_end[neuron] = _get_time_after(state, 1 / rate) if rate else math.inf
        state.constant_coefficient[neuron] = 0.0
        state.linear_coefficient[neuron] = 0.0
        state.quadratic_coefficient[neuron] = 0.0
        for synapse in range(first, stop):
            accumulate_sum_drift(state, synapse, neuron, 1.0)
        schedule_window_check(state, neuron)


def _update_input_scale(state: State, neuron: int) -> float:
    """Set the scale that the tolerance is relative to, and return the norm of the input's terms."""
    total = sum_of_squares = 0.0
    for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
        term = state.weight[synapse] * state.held_value[synapse]
        total += term
        sum_of_squares += term * term
    size = max(abs(total), math.sqrt(sum_of_squares))
    peak = max(state.input_peak[neuron], size)
    if peak <= MIN_INPUT_SCALE:
        peak = min(_estimate_input_change(state, neuron), 1.0)
    state.input_peak[neuron] = peak
    # Without a floor, an input that crosses 0 would need infinitely many sums.
    state.input_scale[neuron] = max(size, 0.1 * peak, MIN_INPUT_SCALE)
    return math.sqrt(sum_of_squares)


def _estimate_input_change(state: State, neuron: int) -> float:
    """Return a scale for an input that starts from 0."""
    change = 0.0
    for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
        speed, decay, _ = estimate_weight_speed(state, synapse, state.signal[neuron])
        change += speed * abs(state.held_value[synapse]) / max(decay, 1.0)
    return change


def schedule_window_check(state: State, neuron: int) -> None:
    """Choose the time at which `neuron` next reads its running sum, which is cheap."""
    speed = abs(_get_sum_drift(state, neuron))
    max_change = state.tolerance[state.component[neuron]] * state.input_scale[neuron]
    time = _get_time_after(state, max_change / speed) if speed else math.inf
    state.resum_time[neuron] = min(state.window_end[neuron], time)


def schedule_write_check(state: State, neuron: int) -> None:
    """Make `neuron` sum its input no later than the next periodic write to one of its weights."""
    state.resum_time[neuron] = min(state.resum_time[neuron], get_next_write_time(state, neuron))


def _get_sum_drift(state: State, neuron: int) -> float:
    offset = state.signal[neuron] - state.window_center[neuron]
    slope = state.linear_coefficient[neuron] + offset * state.quadratic_coefficient[neuron]
    return state.constant_coefficient[neuron] + offset * slope


def advance_window(state: State, neuron: int) -> None:
    """Advance the window's integrals, and the running sum of `neuron`, to the present."""
    if state.window_end[neuron] != NO_POLYNOMIAL:
        duration = state.now - state.integral_time[neuron]
        add_to_input_sum(state, neuron, _get_sum_drift(state, neuron) * duration)
    advance_window_integrals(state, neuron)


def accumulate_sum_drift(state: State, synapse: int, neuron: int, sign: float) -> None:
    """Add an up-to-date `synapse` to the polynomial if `sign` is 1, or remove it if it is -1."""
    advance_window(state, neuron)
    refresh_input_term(state, synapse)
    if is_weight_changing(state, synapse) and state.held_value[synapse]:
        center, half_width = state.window_center[neuron], state.window_half_width[neuron]
        factor = sign * state.held_value[synapse]
        low = _compute_weight_slope(state, synapse, center - half_width)
        middle = _compute_weight_slope(state, synapse, center)
        high = _compute_weight_slope(state, synapse, center + half_width)
        curvature = (high + low) / 2 - middle
        state.constant_coefficient[neuron] += factor * middle
        state.linear_coefficient[neuron] += factor * (high - low) / (2 * half_width)
        state.quadratic_coefficient[neuron] += factor * curvature / half_width / half_width


def _compute_weight_slope(state: State, synapse: int, post: float) -> float:
    """Return the weight's rate of change under `post`, or NaN if it is no function of `post`."""
    if has_discrete_device(state, synapse):
        return math.nan
    weight = state.weight[synapse]
    end = _get_time_after(state, 1e-6)
    sde, _ = get_next_sde(state, synapse, weight, state.now, end, (post, post))
    return math.nan if sde.forcing_decay else sde.drive - sde.decay * weight


def update_resum_time(state: State, synapse: int, neuron: int) -> None:
    """Account for a value that has arrived at `synapse`, and may have accelerated its weight."""
    rate, decay = _compute_resum_rate(state, synapse, neuron)
    if is_integrating_sum(state, neuron):
        accumulate_sum_drift(state, synapse, neuron, 1.0)
        end = _get_time_after(state, 0.05 / abs(decay)) if decay else math.inf
        state.window_end[neuron] = min(state.window_end[neuron], end)
    elif rate:
        old_rate = state.resum_rate[neuron]
        new_rate = max(old_rate + rate, 2 * abs(decay))
        unused_tolerance = (state.resum_time[neuron] - state.now) * old_rate if old_rate else 1.0
        state.resum_rate[neuron] = new_rate
        state.resum_time[neuron] = _get_time_after(state, unused_tolerance / new_rate)


def _get_time_after(state: State, duration: float) -> float:
    """Return `now + duration`, but at least a time that advances the clock."""
    return state.now + max(duration, 1e-13 * abs(state.now))


def _compute_resum_rate(state: State, synapse: int, neuron: int) -> tuple[float, float]:
    """Return how often `synapse` alone would use up the tolerance, and its weight's decay rate."""
    held_value = state.held_value[synapse]
    if not held_value:
        return 0.0, 0.0
    center, half_width = state.window_center[neuron], state.window_half_width[neuron]
    lowest_post = center - half_width if half_width else state.signal[neuron]
    speed, decay, noise = estimate_weight_speed(state, synapse, lowest_post)
    if half_width:
        for post in (center, center + half_width):
            other_speed, other_decay, _ = estimate_weight_speed(state, synapse, post)
            speed = max(speed, other_speed)
            if abs(other_decay) > abs(decay):
                decay = other_decay
    scale = state.input_scale[neuron]
    variance_rate = noise * held_value * noise * held_value
    # Noise has no speed, so the tolerance applies to its variance.
    variance_scale = scale * scale + 0.25 * variance_rate / max(decay, 1.0)
    relative_rate = speed * abs(held_value) / scale + variance_rate / variance_scale
    return relative_rate / state.tolerance[state.component[neuron]], decay


def _try_open_window(state: State, neuron: int, half_width: float) -> None:
    """Open a window, unless a third difference shows that some law is more than quadratic."""
    remainder = slope_scale = 0.0
    for synapse in range(state.in_indptr[neuron], state.in_indptr[neuron + 1]):
        reset_synapse_integrals(state, synapse)
        if is_weight_changing(state, synapse):
            third_difference = 0.0
            for point in range(4):
                post = state.signal[neuron] + half_width * (2 * point - 3) / 3
                slope = _compute_weight_slope(state, synapse, post)
                third_difference += slope * (-1, 3, -3, 1)[point]
                slope_scale += abs(slope) / 4
            remainder += abs(third_difference)
    if half_width and remainder <= state.tolerance[state.component[neuron]] * slope_scale:
        open_window(state, neuron, half_width)
