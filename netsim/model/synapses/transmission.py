"""Send a signal over each link of a neuron's output port."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import ErrorCode, EventType
from netsim.model.errors import raise_synapse_error
from netsim.model.inlining import inline
from netsim.model.recording.event_log import log_signal
from netsim.model.schema import scalar, state_array
from netsim.model.synapses.link import add_value_noise, compute_arrival_time, draw_transit_time
from netsim.model.topology import Signal

if TYPE_CHECKING:
    from netsim.model.state import State


class TransmissionState:
    """Counts of signals: per neuron once each, and in total once for each edge."""

    emission_count: Array = state_array(int, "neuron", saved="neurons.sent")
    sent_count: int = scalar(int, saved="counts.sent")
    lost_count: int = scalar(int, saved="counts.lost")


@inline
def take_signal_number(state: State, neuron: int) -> int:
    """Return the number of the next signal of `neuron`, and count that signal."""
    number = state.emission_count[neuron]
    state.emission_count[neuron] = number + 1
    return number


def send_signal(state: State, port: int, signal: Signal) -> None:
    """Send `signal`, which belongs to no trial, to each synapse behind `port`."""
    for index in range(state.out_indptr[port], state.out_indptr[port + 1]):
        synapse = state.out_indices[index]
        transit_time = start_transit(state, synapse, signal)
        if transit_time < math.inf:
            time = compute_arrival_time(state, synapse, signal.number, transit_time)
            schedule_signal(state, synapse, time, 0.0, signal)


@inline
def start_transit(state: State, synapse: int, signal: Signal) -> float:
    """Count `signal` as sent to `synapse`, and return its transit time, infinite if it is lost."""
    state.sent_count += 1
    if state.logs_all_events:
        log_signal(state, EventType.SENT, synapse, signal)
    transit_time = draw_transit_time(state, synapse, signal.number)
    if transit_time == math.inf:
        state.lost_count += 1
        if state.logs_all_events:
            log_signal(state, EventType.LOST, synapse, signal)
    return transit_time


@inline
def schedule_signal(
    state: State, synapse: int, time: float, time_error: float, signal: Signal
) -> None:
    """Add the link's noise to `signal`, and schedule its delivery at `time + time_error`."""
    if state.value_noise[synapse]:
        value = add_value_noise(state, synapse, signal.number, signal.value)
        signal = Signal(signal.number, value, signal.trial, signal.origin)
    if state.schedule_delivery(time, time_error, synapse, signal) > state.max_in_flight:
        raise_synapse_error(state, ErrorCode.QUEUE_OVERFLOW, synapse)
