"""Report edges whose signals would have no effect, or an undetermined one, on their target."""

import numpy as np

from netsim.descriptions.hooks import reads_spikes
from netsim.errors import emit_warnings
from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network


def warn_of_edges_into_sources(state: State, network: Network) -> None:
    """Warn of edges with a nonzero weight and no law whose target is a `Source`.

    This is not an error, because such an edge still carries signals that can be counted or logged.
    """
    is_source = (state.kind == NeuronKind.SOURCE) | (state.kind == NeuronKind.REPLAY)
    if not is_source.any():
        return
    synapses = np.flatnonzero(is_source[state.target] & (state.law == NONE) & (state.weight != 0))
    if not len(synapses):
        return
    synapse = int(synapses[0])
    others = f" (and {len(synapses) - 1:,} more)" if len(synapses) > 1 else ""
    class_name = type(network.neurons[state.target[synapse]]).__name__
    message = (
        f"{network.format_edge(synapse)}{others} has no effect: it has no law, and its target is a "
        f"{class_name}, which ignores its inputs. Use a target such as Relay or LIF, add a law, "
        "or set weight=0"
    )
    emit_warnings([message])


def check_spike_handling(state: State, network: Network) -> None:
    """Raise `InputError` if spikes reach a neuron that may or may not read `cell.spikes`."""
    is_undetermined = np.zeros(len(state.components) + 1, bool)
    for index in np.unique(state.component[state.kind == NeuronKind.ORDINARY]).tolist():
        is_undetermined[index] = reads_spikes(state.components[index]) is None
    if is_undetermined.any():
        network.check_edges(
            (state.edge_type == EdgeType.SPIKE) & is_undetermined[state.component][state.target],
            "it carries spikes, and its target passes `cell` to code that cannot be analyzed. "
            "Declare reads_spikes = True on the target's class if it reads cell.spikes, or "
            "reads_spikes = False to add the spikes to its activation",
        )
