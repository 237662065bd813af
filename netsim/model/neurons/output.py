"""What a neuron sends: a value, which becomes its signal, or a spike."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import ErrorCode, EventType
from netsim.model.errors import raise_neuron_error
from netsim.model.inlining import inline
from netsim.model.neurons.input_tracking import advance_window
from netsim.model.neurons.input_window import is_inside_window
from netsim.model.recording.event_log import log_event
from netsim.model.schema import FLAG, NONE, parameter_array, state_array
from netsim.model.synapses.integration import step_all_synapses
from netsim.model.synapses.plasticity import learn_on_spike
from netsim.model.synapses.transmission import send_signal, take_signal_number
from netsim.model.topology import Signal, get_spike_port, get_value_port

if TYPE_CHECKING:
    from netsim.model.state import State


class OutputState:
    """Each neuron's signal, and how it is sent."""

    spiking: Array = parameter_array(FLAG, "neuron")  # it sends spikes instead of values
    pulse_width: Array = parameter_array(float, "neuron")  # if not 0, the duration of its values
    silent: Array = state_array(FLAG, "neuron", saved="neurons.silent")
    output: Array = state_array(float, "neuron", saved="neurons.output")  # if it were not silent
    signal: Array = state_array(float, "neuron", saved="neurons.signal")
    last_emission_time: Array = state_array(float, "neuron", -math.inf, saved="neurons.last_sent")
    same_time_emission_count: Array = state_array(int, "neuron", saved="neurons.repeats")


def emit_output(state: State, neuron: int, value: float) -> None:
    """Send the `value` that a neuron outside a race has produced, unless the neuron is silent."""
    _check_emission(state, neuron, value)
    if state.spiking[neuron]:
        if value and not state.silent[neuron]:
            fire_spike(state, neuron, value)
    else:
        emit_value(state, neuron, value)


def _check_emission(state: State, neuron: int, value: float) -> None:
    if not math.isfinite(value):
        raise_neuron_error(state, ErrorCode.SIGNAL_DIVERGED, neuron)
    count = 0
    if state.last_emission_time[neuron] == state.now:
        count = state.same_time_emission_count[neuron] + 1
    state.same_time_emission_count[neuron] = count
    state.last_emission_time[neuron] = state.now
    if count >= state.max_same_time_emissions:
        raise_neuron_error(state, ErrorCode.ZERO_DELAY_LOOP, neuron)


def fire_spike(state: State, neuron: int, size: float) -> None:
    """Send a spike of `size`, and then let the synapses of `neuron` learn from it."""
    number = take_signal_number(state, neuron)
    if state.logs_all_events or state.is_logged[neuron]:
        log_event(state, EventType.SPIKE, neuron, size, NONE, number, NONE)
    send_signal(state, get_spike_port(neuron), Signal(number, size, NONE, neuron))
    learn_on_spike(state, neuron)


@inline
def emit_value(state: State, neuron: int, value: float) -> None:
    """Make `value` the output of `neuron`, and send it unless the neuron is silent."""
    store_output(state, neuron, value)
    if not state.silent[neuron]:
        broadcast_value(state, neuron, value)


@inline
def store_output(state: State, neuron: int, value: float) -> None:
    """Store the value that `neuron` sends whenever it is not silent."""
    state.output[neuron] = value


def broadcast_value(state: State, neuron: int, value: float) -> None:
    """Make `value` the signal of `neuron`, and send it."""
    number = set_signal(state, neuron, value, NONE)
    if value != 0 or not state.pulse_width[neuron]:  # a pulse's synapses end it themselves
        send_signal(state, get_value_port(neuron), Signal(number, value, NONE, neuron))


@inline
def set_signal(state: State, neuron: int, value: float, trial: int) -> int:
    """Make `value` the signal that the neuron's own synapses see, and return its signal number."""
    if state.has_continuous_weights[neuron] or state.is_probed[neuron]:
        if is_inside_window(state, neuron, value):
            advance_window(state, neuron)
        else:
            step_all_synapses(state, neuron)
    state.signal[neuron] = value
    number = take_signal_number(state, neuron)
    if state.logs_all_events or state.is_logged[neuron]:
        log_event(state, EventType.SIGNAL, neuron, value, trial, number, NONE)
    return number


def set_silent(state: State, neuron: int, silent: bool) -> None:
    """Set whether `neuron` withholds its output."""
    state.silent[neuron] = silent
