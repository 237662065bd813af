"""Score each spike against the true sample. Nothing here affects the race."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import NeuronKind
from netsim.model.inlining import inline
from netsim.model.race.distance import compute_distance
from netsim.model.race.trials import count_trials, get_sample_offset
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, state_array
from netsim.model.synapses.integration import step_input_weights
from netsim.model.timers import add_time_compensated

if TYPE_CHECKING:
    from netsim.model.state import State

MARGIN_SAMPLE_COUNT = 1000
"""The winner's margin is measured in up to this many evenly spaced trials."""


class StatisticsState:
    """Scores for each trial of each pool, a set of competitors that are scored together."""

    pool: Array = parameter_array(INDEX, "race neuron", NONE)
    pool_indptr: Array = parameter_array(int)  # into `competitors`
    score_indptr: Array = parameter_array(int)
    first_spike: Array = state_array(INDEX, fill=NONE, saved="scores.first")
    spike_count: Array = state_array(INDEX, saved="scores.spikes")
    wrong_winner: Array = state_array(FLAG, saved="scores.wrong")
    latency: Array = state_array(float, saved="scores.latency")  # of the first spike
    winner_margin: Array = state_array(float, saved="gaps.time")
    win_count: Array = state_array(int, "race neuron", saved="competitors.wins")
    late_spike_count: Array = state_array(int, "race neuron", saved="competitors.late_spikes")
    stale_spike_count: Array = state_array(int, "race neuron", saved="competitors.stale_spikes")
    ideal_inputs: Array = state_array(float)  # scratch space for one competitor


def score_spike(state: State, competitor: int) -> None:
    """Score the spike of `competitor`, which is firing and has not yet learned."""
    trial = state.ramp_trial[competitor]
    if not count_spike(state, competitor, has_stale_input(state, competitor, trial)):
        return
    own = compute_true_distance(state, competitor, trial)
    nearest, second = own, math.inf
    pool = state.pool[competitor]
    for index in range(state.pool_indptr[pool], state.pool_indptr[pool + 1]):
        other = state.competitors[index]
        if other != competitor and not state.silent[other]:
            distance = compute_true_distance(state, other, trial)
            nearest, second = update_two_smallest(nearest, second, distance)
    score_first_spike(state, competitor, own, nearest, second)


def count_spike(state: State, competitor: int, is_stale: bool) -> bool:
    """Count a spike of `competitor`, and return whether it is the first of its trial."""
    index = state.score_indptr[state.pool[competitor]] + state.ramp_trial[competitor]
    duration = state.clock_factor[competitor] * (
        state.ramp_offset[competitor] + state.distance[competitor]
    )
    time, time_error = add_time_compensated(
        state.ramp_start_time[competitor], state.ramp_start_error[competitor], duration
    )
    is_late = time < state.now or (time == state.now and time_error < state.time_error)
    state.win_count[competitor] += 1
    state.late_spike_count[competitor] += is_late
    state.stale_spike_count[competitor] += is_stale
    state.spike_count[index] += 1
    return state.spike_count[index] == 1


def score_first_spike(
    state: State, competitor: int, own: float, nearest: float, second: float
) -> None:
    """Score a trial's first spike, given the competitor's true distance and the two smallest."""
    trial = state.ramp_trial[competitor]
    index = state.score_indptr[state.pool[competitor]] + trial
    trial_time = state.trial_time[state.trial_indptr[state.race[competitor]] + trial]
    state.first_spike[index] = competitor
    state.wrong_winner[index] = nearest < own
    state.latency[index] = (state.now - trial_time) + state.time_error
    margin_index = get_margin_index(state, competitor)
    if margin_index != NONE and second < math.inf:
        state.winner_margin[margin_index] = second - nearest


def get_margin_index(state: State, competitor: int) -> int:
    """Return the index in `winner_margin` for the competitor's trial, or NONE if it has none."""
    trial = state.ramp_trial[competitor]
    stride = (count_trials(state, state.race[competitor]) - 1) // MARGIN_SAMPLE_COUNT + 1
    if trial % stride:
        return NONE
    return state.pool[competitor] * MARGIN_SAMPLE_COUNT + trial // stride


@inline
def update_two_smallest(smallest: float, second: float, value: float) -> tuple[float, float]:
    """Return the two smallest of the three values, given that `smallest <= second`."""
    larger = smallest if value < smallest else value
    return min(smallest, value), min(second, larger)


def has_stale_input(state: State, competitor: int, trial: int) -> bool:
    """Return whether any synapse from an input holds a value of another trial than `trial`."""
    for synapse in range(state.in_indptr[competitor], state.value_stop[competitor]):
        if (
            state.held_trial[synapse] != trial
            and state.kind[state.source[synapse]] == NeuronKind.INPUT
        ):
            return True
    return False


def compute_true_distance(state: State, competitor: int, trial: int) -> float:
    """Return the distance from the present weights of `competitor` to the sample of `trial`."""
    if state.has_continuous_weights[competitor]:
        step_input_weights(state, competitor)
    load_ideal_inputs(state, competitor, trial)
    return compute_distance(state, competitor, state.ideal_inputs, 0)


def load_ideal_inputs(state: State, competitor: int, trial: int) -> None:
    """Fill `ideal_inputs` with what `competitor` would hold in `trial` over ideal input links."""
    sample_offset = get_sample_offset(state, state.race[competitor], trial)
    first = state.in_indptr[competitor]
    for synapse in range(first, state.value_stop[competitor]):
        source = state.source[synapse]
        if state.kind[source] == NeuronKind.INPUT:
            state.ideal_inputs[synapse - first] = state.samples[
                sample_offset + state.feature[source]
            ]
        else:
            state.ideal_inputs[synapse - first] = state.held_value[synapse]
