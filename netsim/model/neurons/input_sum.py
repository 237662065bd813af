"""A neuron's input: the sum of weight * held value over its synapses, and its new spikes."""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import InputMode
from netsim.model.inlining import inline
from netsim.model.neurons.activation import add_to_activation
from netsim.model.schema import FLAG, INDEX, record_field, state_array
from netsim.model.synapses.integration import (
    has_contribution,
    step_all_synapses,
    step_input_weights,
    take_contribution,
)

if TYPE_CHECKING:
    from netsim.model.state import State

MAX_FULL_SUM_FAN_IN = 64
"""A neuron with `react` and more inputs than this uses `InputMode.INCREMENTAL_SUM`."""


class InputSumState:
    """Each neuron's running sum, which leaves out synapses with a contribution."""

    input_mode: Array = record_field(FLAG)  # an InputMode
    input_sum: Array = record_field(float, saved="neurons.input")
    input_term: Array = state_array(float, saved="synapses.term")  # each synapse's part of it
    fan_in: Array = record_field(INDEX)  # without inactive synapses
    reactions_since_sum: Array = record_field(int, saved="neurons.unsummed")
    pending_spike_sum: Array = record_field(float, saved="neurons.spikes")


@inline
def sum_inputs(state: State, neuron: int) -> float:
    """Return the full input of `neuron`, summed in the order of the senders' names.

    The contributions move into the activation, which must therefore be up to date.
    """
    if state.window_half_width[neuron]:
        step_all_synapses(state, neuron)
    step_input_weights(state, neuron)
    keeps_running_sum = state.input_mode[neuron] != InputMode.FULL_SUM
    total = running_sum = 0.0
    for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
        term = state.weight[synapse] * state.held_value[synapse]
        total += term
        if has_contribution(state, synapse, neuron):
            add_to_activation(state, neuron, take_contribution(state, synapse))
        elif keeps_running_sum:
            running_sum += term
            state.input_term[synapse] = term
    state.input_sum[neuron] = running_sum
    state.reactions_since_sum[neuron] = 0
    return total


@inline
def update_input_term(state: State, synapse: int, neuron: int) -> None:
    """Update the running sum of `neuron` for the new held value of `synapse`."""
    term = state.weight[synapse] * state.held_value[synapse]
    state.input_sum[neuron] += term - state.input_term[synapse]
    state.input_term[synapse] = term


@inline
def refresh_input_term(state: State, synapse: int) -> None:
    """Recompute the term of `synapse`, whose drift the running sum already includes."""
    state.input_term[synapse] = state.weight[synapse] * state.held_value[synapse]


@inline
def add_to_input_sum(state: State, neuron: int, change: float) -> None:
    """Add `change` to the running sum of `neuron`."""
    state.input_sum[neuron] += change


@inline
def count_reaction(state: State, neuron: int) -> None:
    """Count a reaction of `neuron` towards its next full sum."""
    state.reactions_since_sum[neuron] += 1


@inline
def add_spike_input(state: State, neuron: int, weighted_size: float) -> None:
    """Add a spike to those that `neuron` has not yet processed."""
    state.pending_spike_sum[neuron] += weighted_size


@inline
def clear_spike_input(state: State, neuron: int) -> None:
    """Mark the spikes of `neuron` as processed."""
    state.pending_spike_sum[neuron] = 0.0
