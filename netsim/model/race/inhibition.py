"""The inhibitory spikes that a competitor has received, and whether they stop its ramp."""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.competitive import (
    ALL_COMPETITORS,
    FIRST,
    FIRST_CORRECT_AND_INCORRECT,
    FIRST_TWO,
)
from netsim.model.inlining import inline
from netsim.model.race.held_trials import get_received_label
from netsim.model.race.trials import get_true_label
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, state_array
from netsim.model.topology import Signal

if TYPE_CHECKING:
    from netsim.model.state import State

MAX_STORED_SPIKES = 5


class InhibitionState:
    """For each competitor, the spikes of the latest trial from which it has received any."""

    winner_rule: Array = parameter_array(FLAG, "race neuron", FIRST)  # who may fire, by its law
    inhibition_trial: Array = state_array(int, "race neuron", NONE)
    received_spike_count: Array = state_array(int, "race neuron")
    # Only the spikes that can affect a decision are stored, in MAX_STORED_SPIKES slots each.
    stored_spike_count: Array = state_array(int, "race neuron")
    stored_spike_origin: Array = state_array(INDEX, "stored spike")
    stored_spike_distance: Array = state_array(float, "stored spike")


@inline
def get_required_spike_count(winner_rule: int) -> int:
    """Return how many inhibiting spikes stop a ramp under `winner_rule`."""
    return 2 if winner_rule == FIRST_TWO else 1


def is_inhibiting(winner_rule: int, own_label: int, other_label: int, trial_label: int) -> bool:
    """Return whether a spike from class `other_label` inhibits a competitor of class `own_label`.

    Under `FIRST_CORRECT_AND_INCORRECT`, both must be correct or both incorrect. If
    `trial_label` is NONE, that is certain only within one class.
    """
    if winner_rule != FIRST_CORRECT_AND_INCORRECT:
        return winner_rule != ALL_COMPETITORS
    if trial_label == NONE:
        return own_label == other_label
    return (own_label == trial_label) == (other_label == trial_label)


@inline
def record_inhibitory_spike(state: State, competitor: int, spike: Signal) -> None:
    """Count `spike`, and store it if it can affect a decision. Earlier trials are discarded."""
    if spike.trial < state.inhibition_trial[competitor]:
        return
    if spike.trial > state.inhibition_trial[competitor]:
        state.inhibition_trial[competitor] = spike.trial
        state.stored_spike_count[competitor] = 0
        state.received_spike_count[competitor] = 0
    state.received_spike_count[competitor] += 1
    if _can_affect_decision(state, competitor, spike):
        slot = competitor * MAX_STORED_SPIKES + state.stored_spike_count[competitor]
        state.stored_spike_origin[slot] = spike.origin
        state.stored_spike_distance[slot] = spike.value
        state.stored_spike_count[competitor] += 1


def _can_affect_decision(state: State, competitor: int, spike: Signal) -> bool:
    """Return whether `spike` can change the decision of `competitor`.

    The first two spikes always can. Under `FIRST_CORRECT_AND_INCORRECT`, so can the first spikes of
    a second class, of the competitor's class and of the trial's class. Storing the first of every
    class until the label arrives gives the same decisions.
    """
    first = competitor * MAX_STORED_SPIKES
    count = state.stored_spike_count[competitor]
    spike_label = state.label[spike.origin]
    is_one_class = True
    for slot in range(first, first + count):
        origin = state.stored_spike_origin[slot]
        if origin == spike.origin or (count >= 2 and state.label[origin] == spike_label):
            return False
        is_one_class &= state.label[origin] == state.label[state.stored_spike_origin[first]]
    if count < 2:
        return True
    if (
        state.winner_rule[competitor] != FIRST_CORRECT_AND_INCORRECT
        or state.label_synapse[competitor] == NONE
    ):
        return False
    if is_one_class or spike_label == state.label[competitor]:
        return True
    return spike_label == get_true_label(state, state.race[competitor], spike.trial)


@inline
def find_inhibitor(state: State, competitor: int, own_label: int) -> int:
    """Return whose spike, among those that `competitor` has, stops a ramp of class `own_label`.

    Return NONE if there is none.
    """
    first = competitor * MAX_STORED_SPIKES
    if state.inhibition_trial[competitor] < state.ramp_trial[competitor]:
        return NONE
    if state.inhibition_trial[competitor] > state.ramp_trial[competitor]:
        return state.stored_spike_origin[first]
    winner_rule = state.winner_rule[competitor]
    required_count = get_required_spike_count(winner_rule)
    trial_label = get_received_label(state, competitor)
    for slot in range(first, first + state.stored_spike_count[competitor]):
        origin = state.stored_spike_origin[slot]
        required_count -= is_inhibiting(winner_rule, own_label, state.label[origin], trial_label)
        if not required_count:
            return origin
    return NONE


def find_partner_slot(state: State, competitor: int) -> int:
    """Return the slot of the first stored spike that a winner can pair with, or NONE."""
    if state.inhibition_trial[competitor] != state.ramp_trial[competitor]:
        return NONE
    winner_rule = state.winner_rule[competitor]
    own_label = state.label[competitor]
    trial_label = get_received_label(state, competitor)
    first = competitor * MAX_STORED_SPIKES
    for slot in range(first, first + state.stored_spike_count[competitor]):
        origin = state.stored_spike_origin[slot]
        is_same_side = is_inhibiting(winner_rule, own_label, state.label[origin], trial_label)
        if origin != competitor and not (
            winner_rule == FIRST_CORRECT_AND_INCORRECT and is_same_side
        ):
            return slot
    return NONE
