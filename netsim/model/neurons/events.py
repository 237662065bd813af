"""The events of a neuron outside a race: a tick, a reaction to arrivals, or a check.

Its main timer causes ticks. Its check timer expires when the input may have drifted by its
tolerance, or the activation may have reached its threshold.
"""

import math
from typing import TYPE_CHECKING, Any

from netsim.arrays import Array
from netsim.descriptions.neurons import Cell
from netsim.model.enums import CheckPurpose, ErrorCode, InputMode
from netsim.model.errors import get_component, raise_neuron_error
from netsim.model.inlining import inline
from netsim.model.neurons.activation import (
    bound_crossing_time,
    clear_reset_distance,
    find_crossing_time,
    step_activation,
    update_activation_dynamics,
)
from netsim.model.neurons.cell import (
    advance_neuron,
    compute_cell_digest,
    count_tick,
    load_cell,
    store_cell,
)
from netsim.model.neurons.input_sum import count_reaction, sum_inputs
from netsim.model.neurons.input_tracking import (
    is_integrating_sum,
    schedule_resum,
    schedule_window_check,
    schedule_write_check,
)
from netsim.model.neurons.input_window import clear_resum_request
from netsim.model.neurons.output import emit_output
from netsim.model.numerics.decimal_time import add_duration, align_time
from netsim.model.rng import (
    HOOK_EXPONENTIAL_STREAM,
    HOOK_UNIFORM_STREAM,
    draw_exponential,
    draw_uniform,
)
from netsim.model.schema import parameter_array, record_field
from netsim.model.timers import clear_timer, get_auxiliary_timer, get_main_timer, set_timer

if TYPE_CHECKING:
    from netsim.model.state import State


class NeuronEventState:
    """The order of each neuron's timers, and the signals of `Replay` neurons."""

    # The rank of its timers: after those of neurons that spike to it without delay.
    timer_depth: Array = record_field(float, saved="neurons.depth")
    replay_indptr: Array = parameter_array(int)
    replay_time: Array = parameter_array(float)
    replay_value: Array = parameter_array(float)


@inline
def get_check_rank(depth: Any, purpose: int) -> Any:
    """Return the rank of a check timer, which orders by `depth` and then by `CheckPurpose`."""
    return depth + 0.5 * purpose


@inline
def _is_threshold_check(state: State, neuron: int) -> bool:
    rank = get_check_rank(state.timer_depth[neuron], CheckPurpose.THRESHOLD)
    return state.timer_rank[get_auxiliary_timer(neuron)] == rank


@inline
def _set_check_timer(state: State, neuron: int, time: float, purpose: int) -> None:
    rank = get_check_rank(state.timer_depth[neuron], purpose)
    set_timer(state, get_auxiliary_timer(neuron), time, 0.0, rank)


@inline
def _set_tick_timer(state: State, neuron: int, time: float) -> None:
    set_timer(state, get_main_timer(neuron), time, 0.0, state.timer_depth[neuron])


def handle_tick(state: State, neuron: int, at_threshold: bool) -> None:
    """Run `tick`, because the main timer has expired or the activation is `at_threshold`."""
    cell = load_cell(state, neuron, resums=True)
    if at_threshold:
        cell.activation = max(cell.activation, cell.threshold)  # despite any rounding error
    key = state.neuron_key[neuron]
    cell.uniform = draw_uniform(key ^ HOOK_UNIFORM_STREAM, cell.ticks)
    cell.exponential = draw_exponential(key ^ HOOK_EXPONENTIAL_STREAM, cell.ticks)
    signal, interval = get_component(state, neuron).tick(cell)
    if not interval >= 0:
        raise_neuron_error(state, ErrorCode.INVALID_TICK_TIME, neuron)
    count_tick(state, neuron)
    if state.activation_noise[neuron]:
        clear_reset_distance(state, neuron)
    store_cell(state, neuron, cell)
    _set_tick_timer(state, neuron, add_duration(state.now, float(interval)))
    emit_output(state, neuron, float(signal))
    _update_dynamics_and_timer(state, neuron, has_resummed=True, may_open_window=False)


@inline
def handle_arrivals(state: State, neuron: int) -> None:
    """React to the values or spikes that `neuron` has received at this time."""
    is_incremental = state.input_mode[neuron] == InputMode.INCREMENTAL_SUM
    resums = False
    if state.has_react_hook[neuron]:
        count_reaction(state, neuron)
        resums = not is_incremental or state.reactions_since_sum[neuron] >= state.fan_in[neuron]
        cell = load_cell(state, neuron, resums)
        signal = float(get_component(state, neuron).react(cell))
        if (
            state.tracks_input[neuron]
            and not is_incremental
            and _is_drift_only(state, neuron, signal)
        ):
            signal = state.output[neuron]
        _apply_reaction(state, neuron, cell, signal)
    elif state.has_activation_dynamics[neuron]:
        advance_neuron(state, neuron)
    _update_dynamics_and_timer(state, neuron, resums, is_incremental)


@inline
def _is_drift_only(state: State, neuron: int, signal: float) -> bool:
    """Drift changes the signal a little at each arrival, which a cycle would echo without end."""
    max_change = 0.25 * state.tolerance[state.component[neuron]] * abs(signal)
    return state.resum_time[neuron] < math.inf and abs(signal - state.output[neuron]) < max_change


@inline
def _apply_reaction(state: State, neuron: int, cell: Cell, signal: float) -> None:
    store_cell(state, neuron, cell)
    if cell.next_tick != state.timer_time[get_main_timer(neuron)]:
        if not cell.next_tick >= state.now or not state.has_tick_hook[state.component[neuron]]:
            raise_neuron_error(state, ErrorCode.INVALID_TICK_TIME, neuron)
        _set_tick_timer(state, neuron, align_time(state.now, float(cell.next_tick)))
    if signal != state.output[neuron]:
        emit_output(state, neuron, signal)


def handle_check_timer(state: State, neuron: int) -> None:
    """Tick if the activation is at its threshold. Otherwise advance, and set the next check."""
    if _is_threshold_check(state, neuron):
        handle_tick(state, neuron, at_threshold=True)
        return
    if state.resum_time[neuron] <= state.now:
        handle_input_change(state, neuron, is_intervention=False)
    else:
        step_activation(state, neuron)
    if state.threshold[neuron] < math.inf and not state.activation_noise[neuron]:
        time, is_crossing = find_crossing_time(state, neuron)
        resum_time = state.resum_time[neuron]
        if is_crossing and time <= resum_time:
            _set_check_timer(state, neuron, time, CheckPurpose.THRESHOLD)
        else:
            _set_check_timer(state, neuron, min(time, resum_time), CheckPurpose.RECHECK)
    else:
        update_check_timer(state, neuron)


def handle_input_change(state: State, neuron: int, is_intervention: bool) -> None:
    """React to an input that has changed without an arrival.

    The reaction counts only if `react` is idempotent, so a neuron that counts arrivals is spared.
    """
    reaction_count = state.reactions_since_sum[neuron]
    has_used_window = state.window_half_width[neuron] != 0 and reaction_count > 0
    resums = (
        is_intervention
        or not is_integrating_sum(state, neuron)
        or reaction_count >= state.fan_in[neuron]
    )
    count_reaction(state, neuron)
    cell = load_cell(state, neuron, resums)
    if state.has_react_hook[neuron]:
        signal = cell.signal = float(get_component(state, neuron).react(cell))
        digest = compute_cell_digest(state, neuron, cell)
        repeated_signal = float(get_component(state, neuron).react(cell))
        if repeated_signal == signal and compute_cell_digest(state, neuron, cell) == digest:
            _apply_reaction(state, neuron, cell, signal)
    _update_dynamics_and_timer(state, neuron, resums, has_used_window or not resums)


def refresh_dynamics(state: State, neuron: int) -> None:
    """Sum the input and update the dynamics of `neuron`, without running `react`."""
    load_cell(state, neuron, resums=True)
    _update_dynamics_and_timer(state, neuron, has_resummed=True, may_open_window=False)


def handle_replay_timer(state: State, neuron: int) -> None:
    """Send the next value of a `Replay`."""
    index = state.replay_indptr[neuron] + state.tick_count[neuron]
    count_tick(state, neuron)
    if index + 1 < state.replay_indptr[neuron + 1]:
        _set_tick_timer(state, neuron, state.replay_time[index + 1])
    else:
        clear_timer(state, get_main_timer(neuron))
    emit_output(state, neuron, state.replay_value[index])


@inline
def _update_dynamics_and_timer(
    state: State, neuron: int, has_resummed: bool, may_open_window: bool
) -> None:
    """Set the activation's equation for the present input, and the time of the next check."""
    tracks_input = state.tracks_input[neuron]
    if tracks_input:
        _update_input_tracking(state, neuron, has_resummed, may_open_window)
    clear_resum_request(state, neuron)
    if state.has_activation_dynamics[neuron]:
        update_activation_dynamics(state, neuron)
    if (
        tracks_input
        or state.threshold[neuron] < math.inf
        or state.timer_time[get_auxiliary_timer(neuron)] < math.inf
    ):
        update_check_timer(state, neuron)


def _update_input_tracking(
    state: State, neuron: int, has_resummed: bool, may_open_window: bool
) -> None:
    is_drifting = state.has_continuous_weights[neuron]
    if is_drifting and (has_resummed or state.needs_resum[neuron]):
        if not has_resummed:
            sum_inputs(state, neuron)
        schedule_resum(state, neuron, may_open_window and not state.spiking[neuron])
    elif is_integrating_sum(state, neuron):
        schedule_window_check(state, neuron)
    if is_drifting and state.has_devices:
        schedule_write_check(state, neuron)


@inline
def update_check_timer(state: State, neuron: int) -> None:
    """Move the check timer of `neuron` if it is too late. An early check is harmless."""
    time = state.resum_time[neuron]
    purpose = CheckPurpose.RECHECK
    old_time = state.timer_time[get_auxiliary_timer(neuron)]
    if state.threshold[neuron] < math.inf:
        time = min(time, bound_crossing_time(state, neuron))
        if (
            state.activation[neuron] >= state.threshold[neuron]
            and state.rest_until[neuron] <= state.now
        ):
            purpose = CheckPurpose.THRESHOLD
    is_obsolete = old_time <= state.now or _is_threshold_check(state, neuron)
    if time < old_time or is_obsolete or old_time < time == math.inf:
        _set_check_timer(state, neuron, time, purpose)
