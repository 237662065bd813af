"""Load the signals, activations and held values that `Simulation.graph` puts in a graph."""

from typing import Any

from netsim.descriptions.checks import check_finite_array, check_float
from netsim.errors import InputError
from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.state import State
from netsim.simulation.layout.network import Network


def load_snapshot_attributes(state: State, network: Network) -> None:
    """Write those attributes of `network` to `state`. Pulses are not restored."""
    for node, attributes in network.node_data.items():
        if len(attributes) > 1:  # more than `neuron`
            neuron = network.node_indices[node]
            _load_node_attributes(state, neuron, f"node {node!r}", attributes)
    if "held" in network.edge_attributes:
        group_values = [value or 0.0 for value in network.edge_data.get_group_values("held")]
        values = network.edge_data.expand_groups(
            check_finite_array("the edges' held", group_values, 1)
        )
        is_persistent = (state.edge_type == EdgeType.VALUE) & (state.pulse_width[state.source] == 0)
        state.held_value = network.to_synapse_order(values) * is_persistent


def _load_node_attributes(
    state: State, neuron: int, node_name: str, attributes: dict[str, Any]
) -> None:
    if "activation" in attributes and state.has_activation_dynamics[neuron]:
        state.activation[neuron] = check_float(f"{node_name}: activation", attributes["activation"])
        state.current[neuron] = check_float(f"{node_name}: current", attributes.get("current", 0.0))
        if "rest" in attributes:
            state.rest_until[neuron] = check_float(f"{node_name}: rest", attributes["rest"], 0)
    if "signal" in attributes and not state.in_race[neuron] and not state.pulse_width[neuron]:
        signal = check_float(f"{node_name}: signal", attributes["signal"])
        state.signal[neuron] = signal
        state.output[neuron] = signal
    if "covariance" in attributes and state.kind[neuron] == NeuronKind.COMPETITOR:
        start, stop = state.covariance_indptr[neuron : neuron + 2]
        covariance = check_finite_array(f"{node_name}: covariance", attributes["covariance"], 2)
        if covariance.size != stop - start:
            raise InputError(
                f"{node_name} cannot use a covariance of shape {covariance.shape}: it estimates "
                f"{stop - start} entries"
            )
        state.covariance[start:stop] = covariance.ravel()
