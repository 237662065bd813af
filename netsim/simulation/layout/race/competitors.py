"""Lay out the parameters, distances and win signals of competitors."""

from typing import Any

import numpy as np

from netsim.arrays import Array, counts_to_offsets, take_with_default
from netsim.descriptions.competitive import has_relevances
from netsim.descriptions.distances import Distance, get_distance_object
from netsim.descriptions.distributions import encode_distribution
from netsim.descriptions.race import DISTANCES, USER_DEFINED
from netsim.model.enums import EdgeType
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.components import ComponentList
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.race.edges import carries_win_signal

DEFAULT_WIN_SIGNAL_WIDTH = 1.0


class Distances:
    """Add the distances that are computed through hooks to `components`.

    Those are the user-defined distances, and those that are weighted by relevances.

    Attributes
    ----------
    uses_relevances : ndarray
        For each neuron, whether the law of one of its synapses has relevances.
    component_indices : list of int
        For each competitor, the index of its distance in `components`, or NONE.
    """

    def __init__(self, network: Network, components: ComponentList, law_indices: Array) -> None:
        self.uses_relevances = np.zeros(len(network.nodes), bool)
        component_flags = [has_relevances(component) for component in components]
        if any(component_flags):
            synapse_mask = take_with_default(component_flags, law_indices, default=False)
            self.uses_relevances[network.target[synapse_mask]] = True
        self.component_indices = []
        for competitor in network.competitors.tolist():
            distance = network.neurons[competitor].distance
            needs_hooks = self.uses_relevances[competitor] or distance not in DISTANCES
            index = components.intern(get_distance_object(distance)) if needs_hooks else NONE
            self.component_indices.append(index)


def lay_out_competitors(state: State, network: Network, distances: Distances) -> None:
    """Fill in everything that a `Competitor` describes, except its base and its position."""
    competitors = network.competitors
    descriptions = [network.neurons[competitor] for competitor in competitors.tolist()]
    state.label[competitors] = [item.label for item in descriptions]
    state.conscience[competitors] = [item.conscience for item in descriptions]
    state.conscience_rate[competitors] = [item.conscience_rate for item in descriptions]
    state.covariance_rate[competitors] = [item.covariance_rate for item in descriptions]
    state.weight_noise[competitors] = [item.weight_noise for item in descriptions]
    families, a, b = np.reshape(
        [encode_distribution(item.jitter) for item in descriptions], (-1, 3)
    ).T
    state.jitter_family[competitors] = families
    state.jitter_a[competitors] = a
    state.jitter_b[competitors] = b
    input_counts = state.value_stop - state.in_indptr[:-1]
    state.covariance_indptr = counts_to_offsets(
        np.where(state.covariance_rate > 0, input_counts**2, 0)
    )
    state.covariance = np.zeros(state.covariance_indptr[-1])
    _lay_out_distances(state, network, descriptions, distances)
    _lay_out_win_signals(state, network, descriptions)
    _lay_out_label_synapses(state, network)


def _lay_out_distances(
    state: State, network: Network, descriptions: list[Any], distances: Distances
) -> None:
    competitors = network.competitors
    state.distance_kind[competitors] = [
        USER_DEFINED if isinstance(item.distance, Distance) else DISTANCES.index(item.distance)
        for item in descriptions
    ]
    state.distance_component[competitors] = distances.component_indices
    state.has_relevances = distances.uses_relevances
    if distances.uses_relevances.any():  # a relevance is its law's first state variable
        synapses = np.flatnonzero(distances.uses_relevances[state.target])
        state.law_state[synapses * state.law_slot_count] = 1
    is_user_defined = state.distance_kind[competitors] == USER_DEFINED
    network.check_nodes(
        is_user_defined & (state.has_continuous_weights[competitors] != 0),
        "has a user-defined distance, which cannot track weights that drift in continuous time. "
        "For noise on them, set its weight_noise",
        competitors,
    )


def _lay_out_win_signals(state: State, network: Network, descriptions: list[Any]) -> None:
    """Set the width of each win signal. By default it is 0 if nothing depends on the signal."""
    competitors = network.competitors
    is_win_signal = carries_win_signal(state)
    is_signal_used = state.has_continuous_weights != 0
    is_signal_used[state.source[is_win_signal]] = True
    default_widths = np.where(is_signal_used[competitors], DEFAULT_WIN_SIGNAL_WIDTH, 0.0)
    state.win_signal_width[competitors] = [
        default_width if description.pulse is None else description.pulse
        for description, default_width in zip(descriptions, default_widths.tolist(), strict=True)
    ]
    state.pulse_width += state.win_signal_width
    integrates_signal = take_with_default(state.has_continuous_dynamics, state.law) != 0
    integrates_signal |= state.has_activation_dynamics[state.target] != 0
    network.check_edges(
        is_win_signal & integrates_signal & (state.win_signal_width[state.source] == 0),
        "it integrates over time, but its competitor's win signal lasts no time. Set the "
        "competitor's pulse above 0",
    )


def _lay_out_label_synapses(state: State, network: Network) -> None:
    synapses = np.flatnonzero(state.edge_type == EdgeType.LABEL)
    targets = state.target[synapses]
    state.label_synapse[targets] = synapses
    teacher_counts = np.bincount(targets, minlength=len(state.kind))
    network.check_nodes(teacher_counts > 1, "has more than one edge from a Teacher")
