"""What a synapse does when a signal arrives: it holds a value, or transmits a spike."""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import EdgeType, EventType, InputMode, NeuronKind
from netsim.model.inlining import inline
from netsim.model.neurons.input_sum import add_spike_input, update_input_term
from netsim.model.neurons.input_tracking import (
    accumulate_sum_drift,
    is_integrating_sum,
    update_resum_time,
)
from netsim.model.numerics.decimal_time import add_duration
from netsim.model.recording.event_log import log_signal
from netsim.model.schema import NONE, scalar, state_array
from netsim.model.synapses.integration import has_contribution, step_weight
from netsim.model.synapses.plasticity import learn_on_arrival
from netsim.model.timers import request_reaction
from netsim.model.topology import Signal

if TYPE_CHECKING:
    from netsim.model.state import State


class ArrivalState:
    """The last value that each synapse has received, and the counts of arrivals."""

    held_value: Array = state_array(float, "synapse", saved="synapses.held")
    held_number: Array = state_array(int, "synapse", NONE, saved="synapses.held_number")
    active_pulse_count: int = scalar(int)  # their ends are in the queue, but are not signals
    delivered_count: int = scalar(int, saved="counts.delivered")
    dropped_count: int = scalar(int, saved="counts.dropped")


def is_overtaken(state: State, synapse: int, number: int) -> bool:
    """Return whether `synapse` drops value `number` because it holds a later one."""
    return number < state.held_number[synapse] and state.drop_overtaken[synapse] != 0


@inline
def is_inactive(state: State, synapse: int) -> bool:
    """Return whether `synapse` has weight 0 and no law, so that its signals wake no neuron."""
    return state.weight[synapse] == 0 and state.law[synapse] == NONE


@inline
def accept_signal(state: State, synapse: int, signal: Signal) -> bool:
    """Count `signal` as delivered or dropped, and return whether it takes effect."""
    if signal.origin == NONE:  # the end of a pulse, which a later pulse supersedes
        state.active_pulse_count -= 1
        return signal.number == state.held_number[synapse]
    if (
        state.edge_type[synapse] != EdgeType.SPIKE
        and is_overtaken(state, synapse, signal.number)
        and not state.pulse_width[signal.origin]
    ):
        state.dropped_count += 1
        if state.logs_all_events:
            log_signal(state, EventType.DROPPED, synapse, signal)
        return False
    state.delivered_count += 1
    if state.logs_all_events:
        log_signal(state, EventType.DELIVERED, synapse, signal)
    return True


@inline
def apply_signal(state: State, synapse: int, neuron: int, signal: Signal) -> None:
    """Apply an accepted `signal` to `synapse`, and wake its target `neuron`."""
    is_spike = state.edge_type[synapse] == EdgeType.SPIKE
    if not is_spike:
        store_value(state, synapse, neuron, signal)
    if is_inactive(state, synapse):
        return
    if is_spike:
        transmit_spike(state, synapse, neuron, signal.value)
    if state.wakes_on_arrival[neuron]:
        request_reaction(state, neuron)


@inline
def transmit_spike(state: State, synapse: int, neuron: int, size: float) -> None:
    """Pass a spike of `size` to `neuron` with the present weight, and then run the law."""
    if state.has_continuous_weights[neuron] or state.is_probed[neuron]:
        step_weight(state, synapse, state.now)
    if state.reads_spikes[neuron] or state.wakes_on_arrival[neuron]:
        add_spike_input(state, neuron, state.weight[synapse] * size)
    if state.law[synapse] != NONE and not state.frozen[synapse]:
        learn_on_arrival(state, synapse, size)


@inline
def store_value(state: State, synapse: int, neuron: int, signal: Signal) -> None:
    """Hold the value of `signal` at `synapse`, and update the input of its target `neuron`."""
    may_change = state.has_continuous_weights[neuron] != 0 and (
        state.law[synapse] != NONE or state.has_devices != 0
    )
    if may_change:
        step_weight(state, synapse, state.now)
        if is_integrating_sum(state, neuron):
            accumulate_sum_drift(state, synapse, neuron, -1.0)
        if not state.frozen[synapse] and signal.origin != NONE:
            learn_on_arrival(state, synapse, signal.value)
    elif state.is_probed[neuron] and state.kind[neuron] == NeuronKind.ORDINARY:
        step_weight(state, synapse, state.now)  # an input trace samples the old held value
    state.held_value[synapse] = signal.value
    state.held_number[synapse] = signal.number
    if state.input_mode[neuron] != InputMode.FULL_SUM and not has_contribution(
        state, synapse, neuron
    ):
        update_input_term(state, synapse, neuron)
        if may_change and state.tracks_input[neuron]:
            update_resum_time(state, synapse, neuron)
    if signal.origin != NONE and state.pulse_width[signal.origin]:
        state.active_pulse_count += 1
        end_time = add_duration(state.now, state.pulse_width[signal.origin])
        state.schedule_delivery(end_time, 0.0, synapse, Signal(signal.number, 0.0, NONE, NONE))
