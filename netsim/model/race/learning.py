"""The weight update of a competitor that has fired or, on a map, has been inhibited."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.competitive import FIRST
from netsim.model.enums import ErrorCode, EventType
from netsim.model.errors import get_component, get_distance_function, raise_synapse_error
from netsim.model.inlining import inline
from netsim.model.neurons.cell import store_memory
from netsim.model.race.distance import RELEVANCE_SLOT, sum_distance_terms
from netsim.model.race.held_trials import get_received_label
from netsim.model.race.inhibition import MAX_STORED_SPIKES, find_partner_slot
from netsim.model.recording.event_log import log_event
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, state_array
from netsim.model.synapses.integration import learn_weights, step_input_weights
from netsim.model.synapses.law_dynamics import get_law_state, set_law_state

if TYPE_CHECKING:
    from netsim.model.state import State


class LearningState:
    """The schedules of competitive laws, and each competitor's progress."""

    supervised: Array = parameter_array(FLAG, "race neuron")
    learns_when_inhibited: Array = parameter_array(FLAG, "race neuron")
    grid_x: Array = parameter_array(float, "race neuron")
    grid_y: Array = parameter_array(float, "race neuron")
    # A value for each trial, from each competitor's offset.
    learning_rates: Array = parameter_array(float)
    learning_rate_offset: Array = parameter_array(int, "race neuron")
    neighbourhood_widths: Array = parameter_array(float)
    width_offset: Array = parameter_array(int, "race neuron", NONE)
    plastic_synapse_count: Array = state_array(INDEX, "race neuron")  # those that are not frozen
    has_pending_update: Array = state_array(FLAG, "race neuron", saved="competitors.waiting")
    update_count: Array = state_array(int, "race neuron", saved="competitors.updates")
    weight_write_count: Array = state_array(int, "race neuron", saved="competitors.writes")
    covariance_rate: Array = parameter_array(float, "race neuron")
    covariance_indptr: Array = parameter_array(int)
    covariance: Array = state_array(float, saved="covariances.entry")
    new_weights: Array = state_array(float)  # scratch space for one competitor


@inline
def set_pending_update(state: State, competitor: int, is_pending: bool) -> None:
    """Set whether `competitor` learns as soon as the signals that it needs have arrived."""
    state.has_pending_update[competitor] = is_pending


def will_learn_when_inhibited(state: State, competitor: int) -> bool:
    """Return whether `competitor` learns when a spike stops its ramp."""
    is_plastic = state.plastic_synapse_count[competitor] > 0
    return state.learns_when_inhibited[competitor] != 0 and is_plastic


@inline
def learn_if_ready(state: State, competitor: int) -> None:
    """Apply the pending update of `competitor`, if all that it needs has arrived."""
    gain = compute_gain(state, competitor)
    if gain:
        apply_gain(state, competitor, gain)


@inline
def compute_gain(state: State, competitor: int) -> float:
    """Return the law's gain and end the pending update. Return 0 while a signal is missing."""
    trial = state.ramp_trial[competitor]
    label = get_received_label(state, competitor)
    needs_partner = state.winner_rule[competitor] > FIRST
    partner_slot = find_partner_slot(state, competitor) if needs_partner else NONE
    has_partner = partner_slot != NONE
    if (state.supervised[competitor] and label == NONE) or (needs_partner and not has_partner):
        return 0.0
    win = state.win
    has_spikes = state.inhibition_trial[competitor] == trial
    if state.fired_trial[competitor] == trial:
        win.distance = state.distance[competitor]
        win.grid_distance = 0.0
    elif has_spikes:  # it learns as a neighbour of the first spike's origin
        first_slot = competitor * MAX_STORED_SPIKES
        winner = state.stored_spike_origin[first_slot]
        x = state.grid_x[winner] - state.grid_x[competitor]
        y = state.grid_y[winner] - state.grid_y[competitor]
        win.distance = state.stored_spike_distance[first_slot]
        win.grid_distance = math.sqrt(x * x + y * y)
    else:
        return 0.0
    state.has_pending_update[competitor] = 0
    width_offset = state.width_offset[competitor]
    win.rate = state.learning_rates[state.learning_rate_offset[competitor] + trial]
    win.width = (
        math.nan if width_offset == NONE else state.neighbourhood_widths[width_offset + trial]
    )
    win.rank = state.received_spike_count[competitor] if has_spikes else 0
    win.correct = label == NONE or label == state.label[competitor]
    win.partner_correct = (
        has_partner and label == state.label[state.stored_spike_origin[partner_slot]]
    )
    win.partner_distance = state.stored_spike_distance[partner_slot] if has_partner else math.nan
    win.fired_before = state.fired_before[competitor] != 0
    win.updates = state.update_count[competitor]
    win.memory = state.memory[competitor]
    gain = float(get_component(state, competitor).gain(win))
    state.update_count[competitor] += 1
    store_memory(state, competitor, win.memory)
    if state.logs_all_events:
        log_event(state, EventType.LEARNED, competitor, gain, trial, NONE, NONE)
    return gain


@inline
def apply_gain(state: State, competitor: int, gain: float) -> None:
    """Update the relevances and weights of `competitor` with a step of size `gain`."""
    first, stop = state.in_indptr[competitor], state.value_stop[competitor]
    state.weight_write_count[competitor] += state.plastic_synapse_count[competitor]
    step_input_weights(state, competitor)
    if state.has_relevances[competitor]:
        _update_relevances(state, competitor, gain)
    get_component(state, competitor)._jump_all(
        state.weight, state.held_value, state.frozen, first, stop, gain, state.new_weights
    )
    learn_weights(state, first, stop, state.new_weights)


def _update_relevances(state: State, competitor: int, gain: float) -> None:
    """Let the law change each relevance, and then restore their sum."""
    first, stop = state.in_indptr[competitor], state.value_stop[competitor]
    mean_term = sum_distance_terms(state, competitor, state.held_value, first) / (stop - first)
    old_sum = new_sum = 0.0
    for synapse in range(first, stop):
        if not state.frozen[synapse]:
            distance_function = get_distance_function(state, competitor)
            term = float(distance_function.term(state.weight[synapse], state.held_value[synapse]))
            relative_term = term / mean_term if mean_term else 0.0
            old = get_law_state(state, synapse, RELEVANCE_SLOT)
            new = float(
                get_component(state, competitor).reweigh(old, relative_term, gain, state.win)
            )
            set_law_state(state, synapse, RELEVANCE_SLOT, new)
            if not 0 <= new < math.inf:
                raise_synapse_error(state, ErrorCode.INVALID_RELEVANCE, synapse)
            old_sum += old
            new_sum += new
    if not new_sum:
        return
    for synapse in range(first, stop):
        if not state.frozen[synapse]:
            relevance = get_law_state(state, synapse, RELEVANCE_SLOT)
            set_law_state(state, synapse, RELEVANCE_SLOT, relevance * (old_sum / new_sum))


def update_covariance(state: State, competitor: int) -> None:
    """Move the competitor's covariance estimate towards the outer product of input - weights."""
    first, stop = state.in_indptr[competitor], state.value_stop[competitor]
    rate = state.covariance_rate[competitor]
    index = state.covariance_indptr[competitor]
    if state.has_continuous_weights[competitor]:
        step_input_weights(state, competitor)
    for row in range(first, stop):
        row_error = state.held_value[row] - state.weight[row]
        for column in range(first, stop):
            product = row_error * (state.held_value[column] - state.weight[column])
            state.covariance[index] += rate * (product - state.covariance[index])
            index += 1
