"""Operations on one agent from outside the network: reads and interventions."""

from typing import TYPE_CHECKING

from netsim.model.enums import Command, NeuronKind
from netsim.model.neurons.activation import integrate_activation, step_activation
from netsim.model.neurons.events import handle_input_change, refresh_dynamics, update_check_timer
from netsim.model.neurons.input_sum import sum_inputs
from netsim.model.neurons.output import broadcast_value, emit_output, set_silent
from netsim.model.race.competitor import stop_ramp
from netsim.model.race.signals import present_value
from netsim.model.race.trials import decrement_pending_count, increment_pending_count
from netsim.model.synapses.integration import has_contribution, read_weight, set_weight, step_weight
from netsim.model.timers import advance_clock, get_auxiliary_timer, get_main_timer, request_reaction

if TYPE_CHECKING:
    from netsim.model.state import State


def execute_command(state: State, command: int, agent: int, time: float, value: float) -> float:
    """Execute a `Command` for `agent` at `time`, after all earlier events. Return what it reads."""
    if command == Command.REGISTER_EVENTS:
        _register_events(state, agent)
        return 0.0
    if command == Command.READ_WEIGHT:
        return read_weight(state, agent, time)[0]
    advance_clock(state, time)
    if command == Command.READ_ACTIVATION:
        return read_activation(state, agent)
    if command == Command.SUM_INPUTS:
        return sum_inputs(state, agent)
    if command in (Command.STEP_WEIGHT, Command.WRITE_WEIGHT):
        step_weight(state, agent, time)
        if command == Command.WRITE_WEIGHT:
            set_weight(state, agent, value)
    elif command == Command.SEND:
        emit_output(state, agent, value)
        _notify_neuron(state, agent, has_input_changed=False)
    elif command == Command.NOTIFY_INPUT_CHANGE:
        _notify_neuron(state, agent, has_input_changed=True)
    elif command == Command.REFRESH_DYNAMICS:
        refresh_dynamics(state, agent)
    elif command == Command.PRESENT:
        increment_pending_count(state, state.race[agent], 1)
        present_value(state, agent)
        decrement_pending_count(state, state.race[agent], 1)
    else:
        _silence_or_revive(state, agent, command == Command.SILENCE)
        _notify_neuron(state, agent, has_input_changed=False)
    return 0.0


def read_activation(state: State, neuron: int) -> float:
    """Return the present activation of `neuron`. Only a noisy one takes an extra step."""
    if state.activation_noise[neuron] and state.now > state.activation_time[neuron]:
        step_activation(state, neuron)
        update_check_timer(state, neuron)
    total = integrate_activation(state, neuron, state.now, commits=False)
    for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
        if has_contribution(state, synapse, neuron):
            total += read_weight(state, synapse, state.now)[1]
    return total


def _notify_neuron(state: State, neuron: int, has_input_changed: bool) -> None:
    """Tell `neuron` that an intervention has changed its weights, or only their dynamics."""
    is_drifting = state.has_continuous_weights[neuron]
    if state.kind[neuron] == NeuronKind.COMPETITOR:
        if state.is_ramp_running[neuron] and (has_input_changed or is_drifting):
            request_reaction(state, neuron)
    elif has_input_changed and (
        state.has_react_hook[neuron] or state.has_activation_dynamics[neuron]
    ):
        handle_input_change(state, neuron, is_intervention=True)
    elif state.tracks_input[neuron] and is_drifting:
        refresh_dynamics(state, neuron)


def _register_events(state: State, neuron: int) -> None:
    """Schedule the reaction and the timers of `neuron` in an engine whose queue is empty."""
    if state.reaction_due[neuron]:
        state.schedule_reaction(neuron)
    state.reschedule_timer(get_main_timer(neuron))
    state.reschedule_timer(get_auxiliary_timer(neuron))


def _silence_or_revive(state: State, neuron: int, silent: bool) -> None:
    """Set the signal of `neuron` to 0 and withhold its output, or send its output again."""
    set_silent(state, neuron, silent)
    signal = 0.0 if silent else state.output[neuron]
    is_competitor = state.kind[neuron] == NeuronKind.COMPETITOR
    if is_competitor and silent and state.is_ramp_running[neuron]:
        stop_ramp(state, neuron)
    # The other neurons of a race send only within trials.
    if signal != state.signal[neuron] and (is_competitor or not state.in_race[neuron]):
        broadcast_value(state, neuron, signal)
