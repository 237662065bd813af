"""The trial that each value held in a race belongs to."""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.inlining import inline
from netsim.model.schema import INDEX, NONE, parameter_array, state_array

if TYPE_CHECKING:
    from netsim.model.state import State


class HeldTrialState:
    """The trial of each held value, and the latest of each competitor's."""

    held_trial: Array = state_array(INDEX, "race synapse", NONE, saved="synapses.held_trial")
    newest_trial: Array = state_array(int, "race neuron", NONE, saved="competitors.newest_trial")
    label_synapse: Array = parameter_array(INDEX, "race neuron", NONE)


@inline
def store_held_trial(state: State, synapse: int, trial: int) -> None:
    """Record that the value at `synapse` belongs to `trial`."""
    state.held_trial[synapse] = trial


@inline
def register_trial_signal(state: State, synapse: int, competitor: int, trial: int) -> None:
    """Record that a value or label of `trial` has reached `competitor` at `synapse`."""
    state.held_trial[synapse] = trial
    state.newest_trial[competitor] = max(state.newest_trial[competitor], trial)


@inline
def get_received_label(state: State, competitor: int) -> int:
    """Return the label of the competitor's present trial, or NONE until it has arrived."""
    synapse = state.label_synapse[competitor]
    if synapse == NONE or state.held_trial[synapse] != state.ramp_trial[competitor]:
        return NONE
    return int(state.held_value[synapse])
