"""Lay out sources and ordinary neurons: their hooks, parameters and first events."""

from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.hooks import get_hooks, reads_spikes
from netsim.descriptions.neurons import PoissonPulses
from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import get_main_timer
from netsim.simulation.layout.components import map_components, read_float_parameter
from netsim.simulation.layout.ignored_edges import check_spike_handling, warn_of_edges_into_sources
from netsim.simulation.layout.input_modes import lay_out_input_modes
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.replays import lay_out_replays
from netsim.simulation.timer_order import compute_depths


def lay_out_neurons(state: State, network: Network) -> None:
    """Fill in the neurons' flags and parameters.

    `state.component` must be set for sources and ordinary neurons, and not yet for competitors.
    """
    is_scripted = state.kind == NeuronKind.SCRIPTED
    state.wakes_on_arrival = is_scripted | (state.kind == NeuronKind.COMPETITOR)
    state.spiking = network.spiking
    warn_of_edges_into_sources(state, network)
    lay_out_replays(state, network)
    if network.spiking.any():
        depths = compute_depths(state)
        state.timer_depth = depths
        state.timer_rank[get_main_timer(np.arange(len(depths)))] = depths
    if (state.component == NONE).all():
        return
    _lay_out_hooks(state, network)
    _lay_out_parameters(state, network)
    ignores_spikes = state.kind == NeuronKind.ORDINARY
    ignores_spikes &= (state.has_activation_dynamics == 0) & (state.reads_spikes == 0)
    network.check_edges(
        (state.edge_type == EdgeType.SPIKE) & ignores_spikes[state.target],
        "it carries spikes, which its target ignores. Use a LIF, a Leaky or a neuron that reads "
        "cell.spikes",
    )
    lay_out_input_modes(state)


def _map_neurons(state: State, get_value: Callable[[Any], Any], default: Any = False) -> Array:
    return map_components(state, state.component, get_value, default)


def _lay_out_hooks(state: State, network: Network) -> None:
    is_ordinary = state.kind == NeuronKind.ORDINARY
    has_tick = _map_neurons(state, lambda description: "tick" in get_hooks(description))
    has_react = _map_neurons(state, lambda description: "react" in get_hooks(description))
    has_flow = _map_neurons(state, lambda description: "flow" in get_hooks(description))
    state.has_tick_hook[state.component[has_tick]] = 1
    state.has_react_hook = has_react
    state.has_activation_dynamics = has_flow
    state.wakes_on_arrival |= is_ordinary & (has_react | has_flow)
    check_spike_handling(state, network)
    reads_any_spikes = _map_neurons(state, lambda description: bool(reads_spikes(description)))
    state.reads_spikes = is_ordinary & reads_any_spikes
    state.timer_time[get_main_timer(np.flatnonzero(has_tick))] = 0.0
    # Without a first tick, a first reaction starts the activation's dynamics.
    state.reaction_due = has_flow & ~has_tick


def _lay_out_parameters(state: State, network: Network) -> None:
    for neuron in np.flatnonzero(state.component != NONE).tolist():
        state.activation[neuron] = float(getattr(network.neurons[neuron], "activation", 0.0))
    state.activation_noise = _map_neurons(state, _get_activation_noise, default=0.0)
    state.current_decay_rate = _map_neurons(state, _get_current_decay_rate, default=0.0)
    state.pulse_width = _map_neurons(state, _get_pulse_width, default=0.0)


def _get_activation_noise(description: Any) -> float:
    return read_float_parameter(description, "noise") if "flow" in get_hooks(description) else 0.0


def _get_current_decay_rate(description: Any) -> float:
    """Return 1 / `tau_synapse`, or 0 if the neuron has no synaptic current."""
    if "flow" not in get_hooks(description):
        return 0.0
    tau_synapse = read_float_parameter(description, "tau_synapse")
    return 1 / tau_synapse if tau_synapse else 0.0


def _get_pulse_width(description: Any) -> float:
    return description.width if isinstance(description, PoissonPulses) else 0.0
