"""Sample the inputs of a race with `LiveTrials`.

Without a period, a sample is taken at the end of each instant at which enough inputs hold a new
nonzero value, even during a trial. It is stored in the next free row of `samples`, and these rows
are the FIFO queue of the race's next trials. On an input's synapse, `held_trial` is the row that
was free when its value arrived.
"""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import NeuronKind
from netsim.model.race.held_trials import store_held_trial
from netsim.model.race.trials import (
    count_queued_sample,
    count_trials,
    get_sample_offset,
    store_live_value,
)
from netsim.model.schema import FLAG, NONE, state_array
from netsim.model.synapses.integration import step_input_weights
from netsim.model.topology import Signal

if TYPE_CHECKING:
    from netsim.model.state import State


class LiveSampleState:
    """Which inputs hold a value that has not been sampled."""

    is_fresh: Array = state_array(FLAG, "race neuron", saved="inputs.fresh")


def register_arrival(state: State, synapse: int, sender: int, signal: Signal) -> None:
    """Mark the input `sender` as fresh. Call it before `synapse` stores `signal`."""
    race = state.race[sender]
    if state.held_value[synapse] and state.held_trial[synapse] == _get_free_row(state, race):
        enqueue_sample(state, race)  # a value of zero duration would be overwritten unsampled
    store_held_trial(state, synapse, _get_free_row(state, race))
    if signal.origin != NONE:  # the end of a pulse is not a new value
        state.is_fresh[sender] = 1


def enqueue_sample(state: State, race: int) -> None:
    """Queue a sample if enough inputs of `race` hold a new nonzero value and a trial is left."""
    row = _get_free_row(state, race)
    if row == count_trials(state, race):
        return
    fresh_count = 0
    for index in range(state.sender_indptr[race], state.sender_indptr[race + 1]):
        sender = state.senders[index]
        if state.is_fresh[sender] and _sum_input(state, sender) == 0:
            state.is_fresh[sender] = 0
        fresh_count += state.is_fresh[sender]
    if fresh_count >= state.required_fresh_count[race]:
        store_sample(state, race, row)
        count_queued_sample(state, race)


def store_sample(state: State, race: int, trial: int) -> None:
    """Store each input's present weighted sum as the sample of `trial`."""
    sample_offset = get_sample_offset(state, race, trial)
    for index in range(state.sender_indptr[race], state.sender_indptr[race + 1]):
        sender = state.senders[index]
        store_live_value(state, sender, sample_offset, _sum_input(state, sender))
        state.is_fresh[sender] = 0


def _get_free_row(state: State, race: int) -> int:
    return state.next_trial[race] + state.queued_sample_count[race]


def _sum_input(state: State, sender: int) -> float:
    """Return the weighted sum of held values, without win signals that were already sampled.

    Consecutive win signals can overlap, if only by a rounding error, and each win counts once.
    """
    step_input_weights(state, sender)
    row = _get_free_row(state, state.race[sender])
    total = 0.0
    for synapse in range(state.in_indptr[sender], state.value_stop[sender]):
        is_win_signal = state.kind[state.source[synapse]] == NeuronKind.COMPETITOR
        if not (is_win_signal and NONE < state.held_trial[synapse] < row):
            total += state.weight[synapse] * state.held_value[synapse]
    return total
