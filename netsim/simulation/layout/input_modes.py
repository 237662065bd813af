"""Choose each neuron's `InputMode`, and whether it tracks an input that changes between events."""

from typing import Any

import numpy as np

from netsim.arrays import Array, take_with_default
from netsim.descriptions.hooks import get_hook_usage, get_hooks
from netsim.descriptions.neurons import Leaky
from netsim.model.enums import EdgeType, InputMode, NeuronKind
from netsim.model.neurons.input_sum import MAX_FULL_SUM_FAN_IN
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.components import map_components, read_float_parameter

DEFAULT_TOLERANCE = 1e-3
MIN_TOLERANCE = 1e-12


def lay_out_input_modes(state: State) -> None:
    """Set `input_mode` and `tracks_input`, and allocate the arrays that those modes need."""
    has_law = state.law != NONE
    has_plastic_input = _count_value_synapses(state, has_law) > 0
    has_changing_input = has_plastic_input.copy()
    uses_contributions = has_plastic_input & map_components(
        state, state.component, _is_passive_integrator
    )
    if state.has_devices:
        has_drift = take_with_default(state.drift_exponent, state.device) > 0
        has_bounded_noise = (state.device != NONE) & (state.weight_noise_amplitude > 0)
        has_changing_input |= _count_value_synapses(state, has_drift) > 0
        # A contribution cannot integrate drift, nor noise that a bound reflects.
        uses_contributions &= _count_value_synapses(state, has_drift | has_bounded_noise) == 0
    decay_rates = map_components(state, state.component, _get_passive_decay_rate, default=0.0)
    state.contribution_decay_rate = np.where(uses_contributions, decay_rates, 0.0)

    reads_input = (state.kind == NeuronKind.ORDINARY) & (state.wakes_on_arrival != 0)
    state.tracks_input = reads_input & has_changing_input & ~uses_contributions
    state.fan_in = _count_value_synapses(state, has_law | (state.weight != 0))
    uses_incremental_sum = (
        reads_input & (state.has_react_hook != 0) & (state.fan_in > MAX_FULL_SUM_FAN_IN)
    )
    state.input_mode = np.select(
        [uses_contributions, uses_incremental_sum, state.has_activation_dynamics != 0],
        [InputMode.CONTRIBUTIONS, InputMode.INCREMENTAL_SUM, InputMode.RUNNING_SUM],
        InputMode.FULL_SUM,
    )
    _lay_out_tolerances(state)

    synapse_count = len(state.weight)
    if uses_contributions.any():
        state.activation_contribution = np.zeros(synapse_count)
    if (state.input_mode != InputMode.FULL_SUM).any():
        state.input_term = np.zeros(synapse_count)
    if (uses_incremental_sum & (state.tracks_input != 0)).any():
        state.synapse_offset_integral = np.zeros(synapse_count)
        state.synapse_squared_offset_integral = np.zeros(synapse_count)


def _count_value_synapses(state: State, synapse_mask: Array) -> Array:
    """Return, for each neuron, how many of its synapses for values are in `synapse_mask`."""
    targets = state.target[synapse_mask & (state.edge_type == EdgeType.VALUE)]
    return np.bincount(targets, minlength=len(state.kind))


def _is_passive_integrator(description: Any) -> bool:
    """Return whether a neuron is known to be linear in its input and to act only when it ticks."""
    is_linear = isinstance(description, Leaky) and type(description).flow is Leaky.flow
    may_reset = get_hook_usage(description).may_access("threshold", "rest_until")
    return is_linear and not may_reset and "react" not in get_hooks(description)


def _get_passive_decay_rate(description: Any) -> float:
    return description.decay if _is_passive_integrator(description) else 0.0


def _lay_out_tolerances(state: State) -> None:
    has_noisy_activation = (state.has_activation_dynamics != 0) & (state.activation_noise > 0)
    needs_tolerance = (state.tracks_input != 0) | has_noisy_activation
    for index in np.unique(state.component[needs_tolerance]).tolist():
        state.tolerance[index] = read_float_parameter(
            state.components[index], "tolerance", default=DEFAULT_TOLERANCE, minimum=MIN_TOLERANCE
        )
