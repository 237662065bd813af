"""The weighted input sums of neurons on a grid of times."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from netsim.arrays import Array, concatenate_ranges
from netsim.engines.base import Engine
from netsim.model.enums import AgentType
from netsim.simulation.layout.network import Edge, Network
from netsim.simulation.traces import Trace


class InputTrace(Trace):
    """A `Trace` with a column for each neuron: the sum of weight * held signal over its edges."""

    def __init__(self, engine: Engine, network: Network, neurons: Array, every: float) -> None:
        first_synapses = engine.state.in_indptr[neurons]
        synapse_counts = engine.state.value_stop[neurons] - first_synapses
        synapses = concatenate_ranges(first_synapses, synapse_counts)
        super().__init__(engine, network, AgentType.SYNAPSE, synapses, every)
        self._nodes = [network.nodes[neuron] for neuron in neurons.tolist()]
        self._column_of_synapse = np.repeat(np.arange(len(neurons)), synapse_counts)
        with engine.deoptimized_state():
            engine.trace_buffers.multiply_by_held_value(self._sampling, self._agents)

    @property
    def edges(self) -> list[Edge]:
        """An empty list: the columns are nodes."""
        return []

    @property
    def nodes(self) -> list[Hashable]:
        """The node of each column."""
        return self._get_column_names()

    def _get_column_names(self) -> list[Any]:
        return self._detached_data["names"] if self._detached_data else list(self._nodes)

    @property
    def values(self) -> Array:
        """The samples, of shape (samples, nodes). Reading them is a step for a noisy weight."""
        if self._detached_data:
            return self._detached_data["values"]
        terms = super().values
        sums = np.zeros((len(terms), len(self._nodes)))
        np.add.at(sums.T, self._column_of_synapse, terms.T)
        return sums
