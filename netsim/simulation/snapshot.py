"""Convert the current state to a networkx graph."""

import copy
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import networkx as nx

from netsim.arrays import Array
from netsim.descriptions.distributions import Empirical, Shifted, decode_delay, encode_distribution
from netsim.descriptions.link import Bursts, Link, encode_loss
from netsim.model.enums import NeuronKind
from netsim.model.numerics.linear_sde import compute_decay_factor
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network
from netsim.simulation.named_state import NamedState

IDEAL_LINK = Link()


class _LinkParameters(NamedTuple):
    """A synapse's link as the state holds it, after any interventions."""

    link_index: int
    delay_family: int
    delay_a: float
    delay_b: float
    loss: float
    burst_length: float
    noise: float
    drop_overtaken: int


def build_snapshot(
    state: State, network: Network, weights: Array, activations: Array, now: float
) -> nx.DiGraph:
    """Return the graph of `network` with the attributes that `Simulation.graph` describes.

    `weights` is in the order of the graph's edges, which the new graph keeps. `activations` is
    indexed by neuron. Both are as of the time `now`.
    """
    graph = nx.MultiDiGraph() if network.is_multigraph else nx.DiGraph()
    graph.graph.update(network.graph_data)
    named_state = NamedState(state)
    for node, given_attributes in network.node_data.items():
        neuron = network.node_indices[node]
        graph.add_node(node)
        attributes = graph.nodes[node]
        attributes.update(given_attributes, neuron=network.neurons[neuron])
        attributes.update(_get_node_attributes(state, neuron, activations[neuron], now))
        attributes.update(named_state.get_node_attributes(neuron, now))
    graph.add_edges_from(_iter_edges(state, network, named_state, weights, now))
    return graph


def _get_node_attributes(
    state: State, neuron: int, activation: float, now: float
) -> dict[str, Any]:
    attributes: dict[str, Any] = {"signal": float(state.signal[neuron])}
    if state.has_activation_dynamics[neuron]:
        attributes["activation"] = float(activation)
        if decay_rate := state.current_decay_rate[neuron]:
            decay_factor = compute_decay_factor(decay_rate, now - state.activation_time[neuron])
            attributes["current"] = float(state.current[neuron] * decay_factor)
        if state.rest_until[neuron] > -math.inf:
            attributes["rest"] = max(float(state.rest_until[neuron]) - now, 0.0)
    if state.kind[neuron] == NeuronKind.COMPETITOR:
        attributes["wins"] = int(state.win_count[neuron])
        if state.covariance_rate[neuron]:
            start, stop = state.covariance_indptr[neuron : neuron + 2]
            input_count = state.value_stop[neuron] - state.in_indptr[neuron]
            attributes["covariance"] = state.covariance[start:stop].reshape(input_count, -1).copy()
    return attributes


def _iter_edges(
    state: State, network: Network, named_state: NamedState, weights: Array, now: float
) -> Iterator[tuple[Any, ...]]:
    """Yield the arguments of `add_edges_from`, in the order of the graph's edges."""
    build_changed_link = functools.cache(functools.partial(_build_changed_link, state))
    rows = zip(
        network.synapse_of_edge.tolist(),
        network.edge_data.iter_attributes(),
        weights.tolist(),
        _iter_link_parameters(state, network.synapse_of_edge),
        strict=True,
    )
    for synapse, given_attributes, weight, link_parameters in rows:
        attributes = given_attributes | {"weight": weight, "held": float(state.held_value[synapse])}
        # The user's graph may have changed since, so the law and the link come from the state.
        if state.law[synapse] != NONE or "law" in attributes:
            attributes["law"] = _get_current_law(state, synapse)
        original_link = state.links[link_parameters.link_index]
        if changed_link := build_changed_link(link_parameters):
            attributes["link"] = changed_link
        elif attributes.get("link") or original_link != IDEAL_LINK:
            attributes["link"] = original_link
        attributes.update(named_state.get_edge_attributes(synapse, now))
        yield *network.get_edge(synapse), attributes


def _get_current_law(state: State, synapse: int) -> Any:
    """Return the law of `synapse`, or a copy of it if `set_noise` has changed its noise."""
    if state.law[synapse] == NONE:
        return None
    law = state.components[state.law[synapse]]
    if state.weight_noise_amplitude[synapse] != law.noise:
        law = copy.copy(law)
        object.__setattr__(law, "noise", float(state.weight_noise_amplitude[synapse]))
    return law


def _iter_link_parameters(state: State, synapses: Array) -> Iterator[_LinkParameters]:
    columns = (
        state.link_index,
        state.delay_family,
        state.delay_a,
        state.delay_b,
        state.loss,
        state.burst_length,
        state.value_noise,
        state.drop_overtaken,
    )
    return map(_LinkParameters, *(column[synapses].tolist() for column in columns), strict=True)


def _build_changed_link(state: State, parameters: _LinkParameters) -> Link | None:
    """Return a link with these `parameters`, or None if the original link still has them."""
    original = state.links[parameters.link_index]
    encoded_delay = parameters.delay_family, parameters.delay_a, parameters.delay_b
    delay = decode_delay(*encoded_delay, state.delay_table)
    if isinstance(original.delay, Shifted | Empirical):  # its encoding is an offset in the table
        has_same_delay = delay == original.delay
    else:
        has_same_delay = encode_distribution(original.delay) == encoded_delay
    has_same_loss = encode_loss(original.loss) == (parameters.loss, parameters.burst_length)
    if has_same_delay and has_same_loss and original.noise == parameters.noise:
        return None
    loss: float | Bursts = parameters.loss
    if parameters.burst_length:
        loss = Bursts(parameters.loss, parameters.burst_length)
    return Link(
        delay=original.delay if has_same_delay else delay,
        loss=loss,
        noise=parameters.noise,
        drop_overtaken=bool(parameters.drop_overtaken),
        bus=original.bus,
    )
