"""An interval in which a neuron's changing signal does not force its synapses to step.

A neuron that answers each arrival would step all its synapses each time, at quadratic cost. So one
in `InputMode.INCREMENTAL_SUM` opens a window between two full sums. While its signal stays in a
band, each synapse steps only at its own arrivals, under the signal's mean and variance since its
last step. That is accurate for laws that are at most quadratic in the signal.
"""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import InputMode
from netsim.model.inlining import inline
from netsim.model.schema import FLAG, record_field, state_array
from netsim.model.synapses.law_dynamics import PostSignals

if TYPE_CHECKING:
    from netsim.model.state import State


class InputWindowState:
    """The band, and the time integrals of the signal's offset from its center."""

    window_half_width: Array = record_field(float, saved="following.band")  # 0 while closed
    window_center: Array = state_array(float, "neuron", saved="following.centre")
    offset_integral: Array = state_array(float, "neuron", saved="following.area")
    squared_offset_integral: Array = state_array(float, "neuron", saved="following.square_area")
    integral_time: Array = state_array(float, "neuron", saved="following.area_time")
    needs_resum: Array = record_field(FLAG)  # its own signal has just stepped its synapses
    # The two integrals at each synapse's last step.
    synapse_offset_integral: Array = state_array(float, saved="synapses.area")
    synapse_squared_offset_integral: Array = state_array(float, saved="synapses.square_area")


def reset_synapse_integrals(state: State, synapse: int) -> None:
    """Prepare `synapse` for a window that starts now."""
    state.synapse_offset_integral[synapse] = 0.0
    state.synapse_squared_offset_integral[synapse] = 0.0


def open_window(state: State, neuron: int, half_width: float) -> None:
    """Open a window of `half_width` around the present signal of `neuron`."""
    state.window_half_width[neuron] = half_width
    state.window_center[neuron] = state.signal[neuron]
    state.integral_time[neuron] = state.now
    state.offset_integral[neuron] = 0.0
    state.squared_offset_integral[neuron] = 0.0


@inline
def close_window(state: State, neuron: int) -> None:
    """Close any window of `neuron`, whose synapses have all been stepped."""
    state.needs_resum[neuron] = state.input_mode[neuron] == InputMode.INCREMENTAL_SUM
    state.window_half_width[neuron] = 0.0


@inline
def clear_resum_request(state: State, neuron: int) -> None:
    """Record that `neuron` has reacted to `close_window`."""
    state.needs_resum[neuron] = 0


@inline
def is_inside_window(state: State, neuron: int, signal: float) -> bool:
    """Return whether `neuron` has a window whose band contains `signal`."""
    half_width = state.window_half_width[neuron]
    return half_width != 0 and not abs(signal - state.window_center[neuron]) > half_width


def advance_window_integrals(state: State, neuron: int) -> None:
    """Advance the integrals of `neuron` to the present."""
    integral, squared_integral = _compute_integrals(state, neuron, state.now)
    state.offset_integral[neuron] = integral
    state.squared_offset_integral[neuron] = squared_integral
    state.integral_time[neuron] = state.now


def mark_window_integrals(state: State, synapse: int, neuron: int, time: float) -> None:
    """Store the integrals of `neuron` at `time`, to which `synapse` has stepped."""
    integral, squared_integral = _compute_integrals(state, neuron, time)
    state.synapse_offset_integral[synapse] = integral
    state.synapse_squared_offset_integral[synapse] = squared_integral


def _compute_integrals(state: State, neuron: int, time: float) -> tuple[float, float]:
    offset = state.signal[neuron] - state.window_center[neuron]
    duration = time - state.integral_time[neuron]
    return (
        state.offset_integral[neuron] + offset * duration,
        state.squared_offset_integral[neuron] + offset * offset * duration,
    )


@inline
def get_post_signals(state: State, synapse: int, neuron: int, time: float) -> PostSignals:
    """Return the signals of `neuron` under which `synapse` steps to `time`."""
    start = state.weight_time[synapse]
    if not state.window_half_width[neuron] or start >= state.integral_time[neuron]:
        return state.signal[neuron], state.signal[neuron]
    integral, squared_integral = _compute_integrals(state, neuron, time)
    duration = time - start
    mean = (integral - state.synapse_offset_integral[synapse]) / duration
    mean_square = (squared_integral - state.synapse_squared_offset_integral[synapse]) / duration
    sd = math.sqrt(max(mean_square - mean * mean, 0.0))
    return state.window_center[neuron] + mean - sd, state.window_center[neuron] + mean + sd
