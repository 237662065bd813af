"""The compiled loop: pass each event to the model, or to the fast path that replaces it."""

from enum import IntEnum

from netsim.engines.event_buffer import EVENT_BATCH_SIZE
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.batched_input import present_batched_trials
from netsim.engines.fused.fast_paths.competitor_groups import (
    handle_group_arrivals,
    handle_group_timer,
    restore_member_timer,
    start_group,
)
from netsim.engines.fused.fast_paths.deferred_updates import (
    MAX_DEFERRED_STEPS,
    apply_deferred_updates,
    record_history,
)
from netsim.engines.fused.queue.heap import pop_signal
from netsim.engines.fused.queue.scheduler import peek_event, pop_reaction
from netsim.model.commands import execute_command
from netsim.model.dispatch import deliver_signal, handle_reaction, handle_timer
from netsim.model.enums import Command, NeuronKind, Phase
from netsim.model.inlining import inline
from netsim.model.race.trials import begin_trial
from netsim.model.schema import NONE
from netsim.model.timers import get_main_timer, get_timer_owner
from netsim.model.topology import Signal


class Job(IntEnum):
    """What a call to the kernel does, besides executing a `Command`."""

    RUN = -1
    APPLY_DEFERRED_UPDATES = -2
    START_GROUP = -3
    RESTORE_MEMBER_TIMER = -4


def run_job(state: CompiledState, job: int, first: int, stop: int, time: float) -> int:
    """Do a `Job` or `Command` for the indices from `first` to `stop`. Return the first not done."""
    if job == Job.APPLY_DEFERRED_UPDATES:
        return apply_deferred_updates(state, first, stop, time)
    if job == Job.RUN:
        state.until = time
        _run_events(state, time)
        return stop
    for index in range(first, stop):
        if _should_yield(state):
            return index
        state.events_left -= 1
        agent = state.command_agents[index]
        if job == Job.START_GROUP:
            start_group(state, agent)
        elif job == Job.RESTORE_MEMBER_TIMER:
            restore_member_timer(state, agent)
        else:
            value = state.command_values[index]
            state.command_values[index] = _execute_command(state, job, agent, time, value)
    return stop


@inline
def _execute_command(
    state: CompiledState, command: int, agent: int, time: float, value: float
) -> float:
    may_send = command in (
        Command.SEND,
        Command.SILENCE,
        Command.REVIVE,
        Command.NOTIFY_INPUT_CHANGE,
    )
    old_signal, old_count = _get_history_marker(state, agent) if may_send else (0.0, NONE)
    result = execute_command(state, command, agent, time, value)
    _update_history(state, agent, old_signal, old_count)
    return result


def _run_events(state: CompiledState, until: float) -> None:
    """Handle the events before `until`, while the buffers have capacity for their output."""
    while True:
        phase, time, time_error = peek_event(state)
        if time >= until or _should_yield(state):
            state.next_time = time
            return
        state.now = time
        state.time_error = time_error
        state.events_left -= 1
        if phase == Phase.DELIVERY:
            synapse, signal = pop_signal(state)
            _deliver_signal(state, synapse, signal)
        elif phase == Phase.REACTION:
            _handle_reaction(state, pop_reaction(state))
        else:
            _handle_timer(state, state.timer_heap[0])


@inline
def _should_yield(state: CompiledState) -> bool:
    """Return whether the kernel must return to Python, to pause or to empty or grow a buffer."""
    return (
        (state.events_left <= 0)
        | (state.paused != 0)
        | (state.queued_count + state.max_fan_out > state.queue_capacity)
        | (state.log_row_count >= EVENT_BATCH_SIZE)
        | (state.history_row_count >= state.history_capacity)
        | (state.deferred_step_count > MAX_DEFERRED_STEPS)
    )


@inline
def _deliver_signal(state: CompiledState, synapse: int, signal: Signal) -> None:
    old_dropped_count = state.dropped_count
    deliver_signal(state, synapse, signal)
    if state.has_race_fast_paths and signal.trial != NONE:
        if state.dropped_count > old_dropped_count:
            state.dropped_count += state.multiplicity[synapse] - 1
        else:
            state.delivered_count += state.multiplicity[synapse] - 1
            neuron = state.target[synapse]
            if synapse < state.value_stop[neuron]:
                state.inputs_changed[neuron] = 1
                state.has_valid_bounds[neuron] = 0
                state.held_sample_trial[neuron] = NONE


@inline
def _handle_reaction(state: CompiledState, neuron: int) -> None:
    if state.has_race_fast_paths and state.in_race[neuron] and state.group_leader[neuron] != NONE:
        handle_group_arrivals(state, neuron)
        return
    old_signal, old_count = _get_history_marker(state, neuron)
    handle_reaction(state, neuron)
    _update_history(state, neuron, old_signal, old_count)


@inline
def _handle_timer(state: CompiledState, timer: int) -> None:
    neuron = get_timer_owner(timer)
    if state.has_race_fast_paths and state.in_race[neuron]:
        if state.group_leader[neuron] != NONE and timer == get_main_timer(neuron):
            handle_group_timer(state, neuron)
            return
        is_sender = state.kind[neuron] in (NeuronKind.INPUT, NeuronKind.TEACHER)
        if is_sender and state.batch_mode[state.race[neuron]]:
            if begin_trial(state, neuron):
                present_batched_trials(state, state.race[neuron], state.until)
            return
    old_signal, old_count = _get_history_marker(state, neuron)
    handle_timer(state, timer)
    _update_history(state, neuron, old_signal, old_count)


@inline
def _get_history_marker(state: CompiledState, neuron: int) -> tuple[float, int]:
    """Return the neuron's signal and emission count, or NONE if no deferred synapse needs them."""
    if state.has_deferred_synapses and state.deferred_degree[neuron]:
        return state.signal[neuron], state.emission_count[neuron]
    return 0.0, NONE


@inline
def _update_history(state: CompiledState, neuron: int, old_signal: float, old_count: int) -> None:
    if old_count != NONE and state.emission_count[neuron] != old_count:
        record_history(state, neuron, old_signal)
