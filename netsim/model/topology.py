"""The graph's structure, and the signals that travel on its edges."""

from typing import Any, NamedTuple

from netsim.arrays import Array
from netsim.model.inlining import inline
from netsim.model.schema import FLAG, INDEX, parameter_array

PORTS_PER_NEURON = 2


class Signal(NamedTuple):
    """A value or a spike in flight."""

    number: int
    """How many signals its sender had sent before."""
    value: float
    """For a competitor's spike, the distance at which it fired."""
    trial: int
    """NONE outside a race."""
    origin: int
    """The sender, or the competitor whose spike it relays. NONE for the end of a pulse."""


class TopologyState:
    """The adjacency of neurons and synapses, in compressed sparse form."""

    kind: Array = parameter_array(FLAG, "neuron")  # a NeuronKind
    in_race: Array = parameter_array(FLAG, "neuron")
    source: Array = parameter_array(INDEX)
    target: Array = parameter_array(INDEX)
    edge_type: Array = parameter_array(FLAG, broadcastable=True)  # an EdgeType
    # A neuron's synapses start at in_indptr[neuron]. Those for values end at value_stop[neuron].
    in_indptr: Array = parameter_array(int)
    value_stop: Array = parameter_array(int)
    # The synapses behind an output port are out_indices[out_indptr[port] : out_indptr[port + 1]].
    out_indptr: Array = parameter_array(int)
    out_indices: Array = parameter_array(INDEX)
    # Keys for `rng`: hashes of the seed and the agent's name.
    neuron_key: Array = parameter_array(int)
    synapse_key: Array = parameter_array(int)


@inline
def get_value_port(neuron: Any) -> Any:
    """Return the output port for the values of a neuron, or of each in an array."""
    return PORTS_PER_NEURON * neuron


@inline
def get_spike_port(neuron: Any) -> Any:
    """Return the output port for the spikes of a neuron, or of each in an array."""
    return PORTS_PER_NEURON * neuron + 1
