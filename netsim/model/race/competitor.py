"""A competitor's ramp starts with a trial, and runs until the competitor fires or is inhibited.

A competitor uses only the signals that have reached it.
"""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import ErrorCode, EventType
from netsim.model.errors import raise_neuron_error
from netsim.model.inlining import inline
from netsim.model.neurons.output import emit_value
from netsim.model.race.distance import compute_distance, get_remeasure_time
from netsim.model.race.inhibition import find_inhibitor
from netsim.model.race.learning import (
    learn_if_ready,
    set_pending_update,
    update_covariance,
    will_learn_when_inhibited,
)
from netsim.model.race.signals import send_trial_signal
from netsim.model.race.statistics import score_spike
from netsim.model.race.trials import decrement_pending_count, increment_pending_count
from netsim.model.recording.event_log import log_event
from netsim.model.rng import (
    JITTER_STREAM,
    PERTURBATION_STREAM,
    draw_normal,
    draw_sample,
    scale_normal,
)
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, state_array
from netsim.model.synapses.integration import step_input_weights, update_weight
from netsim.model.synapses.transmission import take_signal_number
from netsim.model.timers import (
    FIRST_RANK,
    LAST_RANK,
    add_time_compensated,
    clear_timer,
    get_auxiliary_timer,
    get_main_timer,
    request_reaction,
    set_timer,
)
from netsim.model.topology import Signal, get_spike_port

if TYPE_CHECKING:
    from netsim.model.state import State

MAX_RAMP_DURATION = 1e290  # a ramp that would overflow the clock ends at its offset, unfired


class CompetitorState:
    """Each competitor's parameters, and its ramp in the trial `ramp_trial`."""

    label: Array = parameter_array(INDEX, "race neuron")
    ramp_bias: Array = state_array(float, "race neuron")  # base + mismatch
    clock_factor: Array = state_array(float, "race neuron", 1.0)
    jitter_family: Array = state_array(FLAG, "race neuron", saved="competitors.jitter_family")
    jitter_a: Array = state_array(float, "race neuron", saved="competitors.jitter_a")
    jitter_b: Array = state_array(float, "race neuron", saved="competitors.jitter_b")
    weight_noise: Array = state_array(float, "race neuron", saved="competitors.weight_noise")
    win_signal_width: Array = parameter_array(float, "race neuron")
    conscience: Array = parameter_array(float, "race neuron")
    conscience_rate: Array = parameter_array(float, "race neuron")
    win_fraction: Array = state_array(float, "race neuron", saved="competitors.win_share")
    fired_trial: Array = state_array(int, "race neuron", -2, saved="competitors.fired_trial")
    fired_before: Array = state_array(FLAG, "race neuron", saved="competitors.fired_before")
    ramp_trial: Array = state_array(int, "race neuron", NONE, saved="ramps.trial")
    is_ramp_running: Array = state_array(FLAG, "race neuron", saved="ramps.running")
    ramp_start_time: Array = state_array(float, "race neuron", saved="ramps.time")
    ramp_start_error: Array = state_array(float, "race neuron", saved="ramps.residue")
    # A ramp lasts clock_factor * (ramp_offset + distance).
    ramp_offset: Array = state_array(float, "race neuron", saved="ramps.offset")
    distance: Array = state_array(float, "race neuron", saved="ramps.distance")


@inline
def handle_competitor_arrivals(state: State, competitor: int) -> None:
    """React to the values, label or spikes that `competitor` has received at this time."""
    if state.newest_trial[competitor] > state.ramp_trial[competitor]:
        _start_ramp(state, competitor)
    if state.is_ramp_running[competitor]:
        measure_distance(state, competitor)
        inhibitor = find_inhibitor(state, competitor, state.label[competitor])
        if inhibitor == NONE:
            set_ramp_timer(state, competitor)
        else:
            if state.logs_all_events:
                level = state.ramp_offset[competitor] + state.distance[competitor]
                duration = state.clock_factor[competitor] * level
                trial = state.ramp_trial[competitor]
                log_event(state, EventType.INHIBITED, competitor, duration, trial, NONE, inhibitor)
            stop_ramp(state, competitor)
            set_pending_update(state, competitor, will_learn_when_inhibited(state, competitor))
    if state.has_pending_update[competitor]:
        learn_if_ready(state, competitor)


def _start_ramp(state: State, competitor: int) -> None:
    """Start the ramp of a new trial, which cancels what was left of the previous one."""
    trial = state.newest_trial[competitor]
    state.ramp_offset[competitor] = draw_ramp_offset(state, competitor, trial)
    if state.conscience[competitor]:
        add_conscience(state, competitor, state.ramp_trial[competitor])
    if state.weight_noise[competitor]:
        perturb_weights(state, competitor, trial)
    state.ramp_trial[competitor] = trial
    state.ramp_start_time[competitor] = state.now
    state.ramp_start_error[competitor] = state.time_error
    set_pending_update(state, competitor, is_pending=False)
    if not state.silent[competitor]:
        if not state.is_ramp_running[competitor]:
            increment_pending_count(state, state.race[competitor], 1)
        state.is_ramp_running[competitor] = 1
        if state.logs_all_events:
            offset = state.ramp_offset[competitor]
            log_event(state, EventType.RAMP, competitor, offset, trial, NONE, NONE)


def draw_ramp_offset(state: State, competitor: int, trial: int) -> float:
    """Return base + mismatch + jitter for the ramp of `competitor` in `trial`."""
    family = state.jitter_family[competitor]
    a, b = state.jitter_a[competitor], state.jitter_b[competitor]
    key = state.neuron_key[competitor] ^ JITTER_STREAM
    return state.ramp_bias[competitor] + draw_sample(family, a, b, key, trial)


def add_conscience(state: State, competitor: int, previous_trial: int) -> None:
    """Update the competitor's fraction of recent wins, and lengthen its ramp in proportion."""
    fired = 1.0 if state.fired_trial[competitor] == previous_trial else 0.0
    error = fired - state.win_fraction[competitor]
    state.win_fraction[competitor] += state.conscience_rate[competitor] * error
    state.ramp_offset[competitor] += state.conscience[competitor] * state.win_fraction[competitor]


def perturb_weights(state: State, competitor: int, trial: int) -> None:
    """Add the Gaussian `weight_noise` of `trial` to each plastic weight of `competitor`."""
    step_input_weights(state, competitor)
    sd = state.weight_noise[competitor]
    for synapse in range(state.in_indptr[competitor], state.value_stop[competitor]):
        if not state.frozen[synapse]:
            normal = draw_normal(state.synapse_key[synapse] ^ PERTURBATION_STREAM, trial)
            update_weight(state, synapse, scale_normal(state.weight[synapse], sd, normal))


def measure_distance(state: State, competitor: int) -> None:
    """Set the distance between the present weights and the held values of `competitor`."""
    if state.has_continuous_weights[competitor]:
        step_input_weights(state, competitor)
    first = state.in_indptr[competitor]
    state.distance[competitor] = compute_distance(state, competitor, state.held_value, first)


@inline
def can_fire(state: State, competitor: int) -> bool:
    """Return whether the ramp of `competitor` is short enough for the clock."""
    return abs(state.ramp_offset[competitor] + state.distance[competitor]) < MAX_RAMP_DURATION


@inline
def get_ramp_duration(state: State, competitor: int) -> float:
    """Return the total time that the ramp of `competitor` runs, for its present distance."""
    offset = state.ramp_offset[competitor]
    level = offset + state.distance[competitor] if can_fire(state, competitor) else offset
    return state.clock_factor[competitor] * level


def set_ramp_timer(state: State, competitor: int) -> None:
    """Set the timer for the ramp's end, or for an earlier measurement of a drifting distance."""
    timer = get_main_timer(competitor)
    duration = get_ramp_duration(state, competitor)
    time, time_error = add_time_compensated(
        state.ramp_start_time[competitor], state.ramp_start_error[competitor], duration
    )
    if state.has_continuous_weights[competitor]:
        remeasure_time = get_remeasure_time(state, competitor, time)
        if remeasure_time < time:
            set_timer(state, timer, remeasure_time, 0.0, FIRST_RANK)
            return
    set_timer(state, timer, time, time_error, duration)


@inline
def _is_remeasure_timer(state: State, competitor: int) -> bool:
    """Return whether the main timer is set for a measurement. These precede every ramp's end."""
    return state.timer_rank[get_main_timer(competitor)] == FIRST_RANK


@inline
def stop_ramp(state: State, competitor: int) -> None:
    """End the running ramp of `competitor`."""
    state.is_ramp_running[competitor] = 0
    clear_timer(state, get_main_timer(competitor))
    decrement_pending_count(state, state.race[competitor], 1)


def handle_ramp_timer(state: State, competitor: int) -> None:
    """Fire at the ramp's end, or measure a drifting distance again."""
    if _is_remeasure_timer(state, competitor):
        handle_competitor_arrivals(state, competitor)
    elif can_fire(state, competitor):
        score_spike(state, competitor)
        fire_competitor(state, competitor)
    else:
        stop_ramp(state, competitor)


def fire_competitor(state: State, competitor: int) -> None:
    """Send the inhibitory spike of `competitor`, start its win signal, and let it learn."""
    trial = state.ramp_trial[competitor]
    distance = state.distance[competitor]
    number = take_signal_number(state, competitor)
    if state.logs_all_events or state.is_logged[competitor]:
        log_event(state, EventType.SPIKE, competitor, distance, trial, number, NONE)
    send_trial_signal(
        state, get_spike_port(competitor), Signal(number, distance, trial, competitor)
    )
    _start_win_signal(state, competitor)
    stop_ramp(state, competitor)
    apply_win(state, competitor)


def apply_win(state: State, competitor: int) -> None:
    """Update the state and the weights of `competitor`, which has fired."""
    trial = state.ramp_trial[competitor]
    state.fired_before[competitor] = state.fired_trial[competitor] == trial - 1
    state.fired_trial[competitor] = trial
    if state.covariance_rate[competitor]:
        update_covariance(state, competitor)
    if state.plastic_synapse_count[competitor]:
        set_pending_update(state, competitor, is_pending=True)
        learn_if_ready(state, competitor)


@inline
def get_win_signal_end(state: State, competitor: int) -> tuple[float, float]:
    """Return the time and time error at which a win signal that starts now ends."""
    return add_time_compensated(state.now, state.time_error, state.win_signal_width[competitor])


@inline
def _start_win_signal(state: State, competitor: int) -> None:
    width = state.win_signal_width[competitor]
    if state.has_continuous_weights[competitor] and width and state.now + width * 1e-4 == state.now:
        raise_neuron_error(state, ErrorCode.CLOCK_TOO_COARSE, competitor)
    timer = get_auxiliary_timer(competitor)
    if state.timer_time[timer] == math.inf:
        increment_pending_count(state, state.race[competitor], 1)
    time, time_error = get_win_signal_end(state, competitor)
    set_timer(state, timer, time, time_error, LAST_RANK)  # after every ramp that ends then
    emit_value(state, competitor, 1.0)


@inline
def end_win_signal(state: State, competitor: int) -> None:
    """Return the signal of `competitor` to 0."""
    clear_timer(state, get_auxiliary_timer(competitor))
    emit_value(state, competitor, 0.0)
    if state.has_continuous_weights[competitor] and state.is_ramp_running[competitor]:
        request_reaction(state, competitor)  # its weights now drift differently
    decrement_pending_count(state, state.race[competitor], 1)
