"""The three kinds of event, which both engines pass to the model here."""

from typing import TYPE_CHECKING

from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.inlining import inline
from netsim.model.neurons.events import (
    handle_arrivals,
    handle_check_timer,
    handle_replay_timer,
    handle_tick,
)
from netsim.model.race.competitor import (
    end_win_signal,
    handle_competitor_arrivals,
    handle_ramp_timer,
)
from netsim.model.race.live_samples import enqueue_sample
from netsim.model.race.signals import present_trial, receive_inhibitory_spike, register_race_value
from netsim.model.race.trials import begin_trial, decrement_pending_count, schedule_trial
from netsim.model.schema import NONE
from netsim.model.synapses.arrival import accept_signal, apply_signal
from netsim.model.timers import begin_reaction, get_main_timer, get_timer_owner
from netsim.model.topology import Signal

if TYPE_CHECKING:
    from netsim.model.state import State


@inline
def deliver_signal(state: State, synapse: int, signal: Signal) -> None:
    """Handle the arrival of `signal` at `synapse`."""
    if accept_signal(state, synapse, signal):
        neuron = state.target[synapse]
        in_race = state.in_race[neuron]
        if in_race and state.edge_type[synapse] == EdgeType.SPIKE:
            receive_inhibitory_spike(state, synapse, neuron, signal)
        else:
            if in_race:
                register_race_value(state, synapse, neuron, signal)
            apply_signal(state, synapse, neuron, signal)
    if signal.trial != NONE:
        decrement_pending_count(state, state.race[signal.origin], 1)


@inline
def handle_reaction(state: State, neuron: int) -> None:
    """Let `neuron` react to all that it has received at this time."""
    begin_reaction(state, neuron)
    kind = state.kind[neuron]
    if kind == NeuronKind.COMPETITOR:
        handle_competitor_arrivals(state, neuron)
    elif kind == NeuronKind.INPUT:  # of a live race, which may now have a new sample
        schedule_trial(state, state.race[neuron])
    else:
        handle_arrivals(state, neuron)


@inline
def handle_timer(state: State, timer: int) -> None:
    """Handle the expiry of `timer`."""
    neuron = get_timer_owner(timer)
    is_main_timer = timer == get_main_timer(neuron)
    kind = state.kind[neuron]
    if kind == NeuronKind.COMPETITOR:
        if is_main_timer:
            handle_ramp_timer(state, neuron)
        else:
            end_win_signal(state, neuron)
    elif kind in (NeuronKind.INPUT, NeuronKind.TEACHER):
        race = state.race[neuron]
        if state.required_fresh_count[race]:
            enqueue_sample(state, race)
        if begin_trial(state, neuron):
            present_trial(state, race)
    elif kind == NeuronKind.REPLAY:
        handle_replay_timer(state, neuron)
    elif is_main_timer:
        handle_tick(state, neuron, at_threshold=False)
    else:
        handle_check_timer(state, neuron)
