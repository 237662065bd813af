"""Classify and validate the edges of races."""

import numpy as np

from netsim.arrays import Array
from netsim.model.enums import RACE_KINDS, EdgeType, NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network


def is_inhibitory(state: State) -> Array:
    """Return a mask of the synapses that carry spikes to a race's neurons."""
    return (state.edge_type == EdgeType.SPIKE) & (state.in_race[state.target] != 0)


def carries_win_signal(state: State) -> Array:
    """Return a mask of the synapses on which a competitor's win signal has an effect."""
    has_effect = (state.weight != 0) | (state.law != NONE)
    is_from_competitor = state.kind[state.source] == NeuronKind.COMPETITOR
    return is_from_competitor & (state.edge_type == EdgeType.VALUE) & has_effect


def check_endpoints(network: Network, is_competitive: Array) -> None:
    """Raise `InputError` for an edge between kinds of neuron that a race does not allow.

    `is_competitive` is a mask of the synapses with a competitive law.
    """
    source_kinds = network.kind[network.source]
    target_kinds = network.kind[network.target]
    network.check_edges(
        (target_kinds == NeuronKind.INTERNEURON) & (source_kinds != NeuronKind.COMPETITOR),
        "an interneuron receives only from competitors",
    )
    network.check_edges(
        (source_kinds == NeuronKind.INTERNEURON) & (target_kinds != NeuronKind.COMPETITOR),
        "an interneuron sends only to competitors",
    )
    network.check_edges(
        network.spiking[network.source] & np.isin(target_kinds, RACE_KINDS),
        "a race's neurons receive only the spikes of competitors",
    )
    network.check_edges(
        is_competitive & (target_kinds != NeuronKind.COMPETITOR),
        "a competitive law needs a Competitor as its target",
    )


def check_edge_parameters(state: State, network: Network) -> None:
    """Raise `InputError` for noise or a weight that a label or an inhibitory edge would ignore."""
    is_label = state.edge_type == EdgeType.LABEL
    network.check_edges(is_label & (state.value_noise > 0), "a label cannot take noise")
    network.check_edges(is_label & (state.weight != 1), "the weight of a label must be 1")
    network.check_edges(
        is_inhibitory(state) & (state.weight != 1) & (state.weight != 0),
        "inhibition is all or none, so its weight must be 1, or 0 to disable it. To weaken it, "
        "set its link's loss",
    )


def check_no_feedback(state: State, network: Network) -> None:
    """Raise `InputError` if an ordinary neuron returns a pool's win signals to it as a feature."""
    is_win_signal = carries_win_signal(state)
    if not is_win_signal.any():
        return
    upstream_pools = np.full(len(state.kind), NONE)
    upstream_pools[state.target[is_win_signal]] = state.pool[state.source[is_win_signal]]
    source_pools = upstream_pools[state.source]
    is_feedback = (source_pools != NONE) & (source_pools == state.pool[state.target])
    network.check_edges(
        is_feedback & (state.edge_type == EdgeType.VALUE),
        "it feeds the competitors' own win signals back as a value, which adds to the distance "
        "and inhibits nobody. To relay spikes, use neuron=Interneuron()",
    )
