"""Send and receive the signals of a race, which waits until none of them is in flight."""

import math
from typing import TYPE_CHECKING

from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.inlining import inline
from netsim.model.neurons.output import set_signal, store_output
from netsim.model.race.held_trials import register_trial_signal
from netsim.model.race.inhibition import record_inhibitory_spike
from netsim.model.race.live_samples import register_arrival, store_sample
from netsim.model.race.trials import (
    decrement_pending_count,
    get_sample_offset,
    get_sender_value,
    increment_pending_count,
)
from netsim.model.schema import NONE
from netsim.model.synapses.arrival import is_inactive
from netsim.model.synapses.link import compute_arrival_time
from netsim.model.synapses.transmission import schedule_signal, start_transit, take_signal_number
from netsim.model.timers import add_time_compensated, request_reaction
from netsim.model.topology import Signal, get_spike_port, get_value_port

if TYPE_CHECKING:
    from netsim.model.state import State


def present_trial(state: State, race: int) -> None:
    """Let all inputs and teachers of `race` send, as one event."""
    if state.is_live[race] and not state.required_fresh_count[race]:
        store_sample(state, race, state.next_trial[race] - 1)
    for index in range(state.sender_indptr[race], state.sender_indptr[race + 1]):
        present_value(state, state.senders[index])
    decrement_pending_count(state, race, 1)


@inline
def present_value(state: State, sender: int) -> None:
    """Let an input or teacher send its value for the latest trial, unless it is silent."""
    race = state.race[sender]
    trial = state.next_trial[race] - 1
    value = get_sender_value(state, sender, get_sample_offset(state, race, trial), trial)
    store_output(state, sender, value)
    if not state.silent[sender]:
        number = set_signal(state, sender, value, trial)
        send_trial_signal(state, get_value_port(sender), Signal(number, value, trial, sender))


def send_trial_signal(state: State, port: int, signal: Signal) -> None:
    """Send `signal`, which belongs to a trial, to each synapse behind `port`."""
    for index in range(state.out_indptr[port], state.out_indptr[port + 1]):
        synapse = state.out_indices[index]
        transit_time = start_transit(state, synapse, signal)
        if transit_time == math.inf:
            continue
        # Outside its race, a competitor's spike is an ordinary spike of size 1.
        is_spike = state.edge_type[synapse] == EdgeType.SPIKE
        leaves_race = is_spike and not state.in_race[state.target[synapse]]
        if leaves_race or not _affects_trial(state, synapse):
            time, time_error = (
                compute_arrival_time(state, synapse, signal.number, transit_time),
                0.0,
            )
            outgoing = Signal(
                signal.number, 1.0 if leaves_race else signal.value, NONE, signal.origin
            )
        else:
            increment_pending_count(state, state.race[signal.origin], 1)
            time, time_error = add_time_compensated(state.now, state.time_error, transit_time)
            outgoing = signal
        schedule_signal(state, synapse, time, time_error, outgoing)


@inline
def _affects_trial(state: State, synapse: int) -> bool:
    """On a competitor's input, a weight of 0 is a coordinate like any other."""
    if not is_inactive(state, synapse):
        return True
    is_spike = state.edge_type[synapse] == EdgeType.SPIKE
    return not is_spike and state.kind[state.target[synapse]] == NeuronKind.COMPETITOR


def receive_inhibitory_spike(state: State, synapse: int, neuron: int, spike: Signal) -> None:
    """Let a competitor react to `spike`, or an interneuron relay it at once."""
    if is_inactive(state, synapse):
        return
    if state.kind[neuron] == NeuronKind.COMPETITOR:
        record_inhibitory_spike(state, neuron, spike)
        request_reaction(state, neuron)
    elif not state.silent[neuron]:
        relayed = Signal(take_signal_number(state, neuron), spike.value, spike.trial, spike.origin)
        send_trial_signal(state, get_spike_port(neuron), relayed)


@inline
def register_race_value(state: State, synapse: int, neuron: int, signal: Signal) -> None:
    """Tell a race's `neuron` of a value or label. Call it before `synapse` stores `signal`."""
    if state.kind[neuron] == NeuronKind.COMPETITOR:
        register_trial_signal(state, synapse, neuron, signal.trial)
        request_reaction(state, neuron)
    elif state.wakes_on_arrival[neuron] and not is_inactive(state, synapse):
        register_arrival(state, synapse, neuron, signal)
