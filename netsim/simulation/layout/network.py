"""Index a graph's nodes and edges, and map between those indices and their names."""

import functools
from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.descriptions.neurons import Neuron, Replay, Scripted, Source
from netsim.descriptions.race import Competitor, Input, Interneuron, Teacher
from netsim.errors import InputError, format_suggestion
from netsim.model.enums import AgentType, EdgeType, NeuronKind
from netsim.simulation.layout.attributes import EDGE_CORRECTIONS, NODE_CORRECTIONS, check_spelling
from netsim.simulation.layout.edges import read_edges
from netsim.simulation.layout.names import get_sort_key, hash_key, hash_sorted_keys

Edge = tuple[Any, ...]
"""(source, target), or (source, target, key) in a MultiDiGraph."""

MAX_SUGGESTION_CANDIDATES = 2000
KIND_BY_CLASS = {  # the first class that matches decides
    Input: NeuronKind.INPUT,
    Teacher: NeuronKind.TEACHER,
    Competitor: NeuronKind.COMPETITOR,
    Interneuron: NeuronKind.INTERNEURON,
    Replay: NeuronKind.REPLAY,
    Scripted: NeuronKind.SCRIPTED,
    Source: NeuronKind.SOURCE,
    Neuron: NeuronKind.ORDINARY,
}


def _build_edge_type_table() -> Array:
    """Return the `EdgeType` for each kind of source and target, if neither is a spiking neuron."""
    table = np.full((len(NeuronKind), len(NeuronKind)), EdgeType.VALUE, np.uint8)
    table[NeuronKind.TEACHER, NeuronKind.COMPETITOR] = EdgeType.LABEL
    inhibitory_kinds = [NeuronKind.COMPETITOR, NeuronKind.INTERNEURON]
    table[np.ix_(inhibitory_kinds, inhibitory_kinds)] = EdgeType.SPIKE
    return table


EDGE_TYPE_BY_KINDS = _build_edge_type_table()


class Network:
    """A validated graph, with an index for each neuron and synapse.

    Neurons are sorted by name, and synapses by target, edge type, source and key.

    Attributes
    ----------
    nodes, neurons, kind, spiking, node_hashes
        For each neuron: its name, description, `NeuronKind`, whether it spikes, and its hash.
    node_indices : dict
        The index of each name.
    competitors, endless_neurons
        The indices of the competitors, and of the neurons that never stop sending.
    source, target, edge_type : ndarray
        For each synapse: its two neurons and its `EdgeType`.
    in_indptr : ndarray
        The first synapse of each neuron, followed by the number of synapses.
    synapse_of_edge : ndarray
        The synapse of each edge, in the order of the graph's edges.
    graph_data, node_data, edge_data
        The attributes, in the graph's order.
    edge_attributes : set
        The names of all attributes that some edge has.
    """

    def __init__(self, graph: nx.DiGraph) -> None:
        if not isinstance(graph, nx.DiGraph):
            hint = " Call its to_directed()." if isinstance(graph, nx.Graph) else ""
            raise InputError(
                f"the graph must be a DiGraph or MultiDiGraph, not {type(graph).__name__}.{hint}"
            )
        self.is_multigraph = graph.is_multigraph()
        self.graph_data = dict(graph.graph)
        self._read_nodes(graph)
        self._read_edges(graph)

    def _read_nodes(self, graph: nx.DiGraph) -> None:
        self.node_data = {node: dict(attributes) for node, attributes in graph.nodes(data=True)}
        keyed_nodes = sorted(((get_sort_key(node), node) for node in graph), key=itemgetter(0))
        self.nodes = [node for _, node in keyed_nodes]
        self.node_hashes = np.array(hash_sorted_keys([key for key, _ in keyed_nodes]), np.int64)
        self.node_indices = {node: neuron for neuron, node in enumerate(self.nodes)}
        attribute_dicts = [self.node_data[node] for node in self.nodes]
        check_spelling(attribute_dicts, NODE_CORRECTIONS, self.format_node)
        self.neurons: list[Any] = [attributes.get("neuron") for attributes in attribute_dicts]
        self.kind = self._classify_neurons()
        self.competitors = np.flatnonzero(self.kind == NeuronKind.COMPETITOR)
        self.spiking = np.array([description.spiking is True for description in self.neurons], bool)
        self.endless_neurons = [
            neuron for neuron, description in enumerate(self.neurons) if description.endless
        ]

    def _classify_neurons(self) -> Array:
        """Return the `NeuronKind` of each neuron."""
        kinds: dict[type, NeuronKind] = {}
        for neuron, description in enumerate(self.neurons):
            if type(description) in kinds:
                continue
            if not isinstance(description, Neuron):
                raise InputError(
                    f"{self.format_node(neuron)} needs a neuron, like neuron=Relay(), "
                    f"not {description!r}"
                )
            kinds[type(description)] = next(
                kind for base, kind in KIND_BY_CLASS.items() if isinstance(description, base)
            )
        return np.array([kinds[type(description)] for description in self.neurons], np.uint8)

    def _read_edges(self, graph: nx.DiGraph) -> None:
        sources, targets, self.edge_data = read_edges(graph, self.node_indices.__getitem__)
        edge_types = self._classify_edges(sources, targets)
        order = self._sort_edges(sources, targets, edge_types)
        self.source = sources[order]
        self.target = targets[order]
        self.edge_type = edge_types[order]
        self.synapse_of_edge = np.empty(len(order), np.int32)
        self.synapse_of_edge[order] = np.arange(len(order))
        self.in_indptr = counts_to_offsets(np.bincount(self.target, minlength=len(self.nodes)))
        self.edge_attributes = check_spelling(
            self.edge_data.groups, EDGE_CORRECTIONS, self.format_edge_group
        )

    def _classify_edges(self, sources: Array, targets: Array) -> Array:
        """Return the `EdgeType` of each edge from `sources` to `targets`."""
        source_kinds = self.kind.take(sources)
        # A flat `take` is faster than indexing with two arrays.
        flat_indices = source_kinds * len(NeuronKind) + self.kind.take(targets)
        edge_types = EDGE_TYPE_BY_KINDS.take(flat_indices)
        if self.spiking.any():
            is_competitor_spike = (source_kinds == NeuronKind.COMPETITOR) & self.spiking[targets]
            edge_types[self.spiking[sources] | is_competitor_spike] = EdgeType.SPIKE
        return edge_types

    def _sort_edges(self, sources: Array, targets: Array, edge_types: Array) -> Array:
        """Return the permutation that sorts the edges by target, edge type, source and key."""
        # NumPy sorts integers of up to 16 bits in linear time.
        dtype = np.min_scalar_type(len(EdgeType) * len(self.nodes))
        columns = [sources.astype(dtype), targets.astype(dtype) * len(EdgeType) + edge_types]
        if keys := self.edge_data.keys:
            sorted_keys = sorted(dict.fromkeys(keys), key=get_sort_key)
            key_ranks = {key: rank for rank, key in enumerate(sorted_keys)}
            columns.insert(0, np.array([key_ranks[key] for key in keys]))
        return np.lexsort(columns)  # the last column is the primary one

    def to_synapse_order(self, edge_values: Array) -> Array:
        """Permute `edge_values` from the order of the graph's edges to that of the synapses."""
        synapse_values = np.empty_like(edge_values)
        synapse_values[self.synapse_of_edge] = edge_values
        return synapse_values

    def hash_edge_keys(self) -> Array | int:
        """Return the hash of each synapse's key. For a DiGraph, return the hash of the key 0."""
        keys = self.edge_data.keys
        hashes = {key: hash_key(get_sort_key(key)) for key in {0, *keys}}
        if not keys:
            return hashes[0]
        return self.to_synapse_order(np.array([hashes[key] for key in keys]))

    @functools.cached_property
    def _edge_of_synapse(self) -> Array:
        return np.argsort(self.synapse_of_edge)

    def get_edge(self, synapse: int) -> Edge:
        """Return the graph's edge for the index `synapse`."""
        endpoints = self.nodes[self.source[synapse]], self.nodes[self.target[synapse]]
        if not self.is_multigraph:
            return endpoints
        return *endpoints, self.edge_data.keys[self._edge_of_synapse[synapse]]

    def find_nodes(self, nodes: Iterable[Hashable]) -> Array:
        """Return the index of each of `nodes`."""
        try:
            return np.array([self._find_node(node) for node in nodes], np.int64)
        except InputError, TypeError:
            if isinstance(nodes, Hashable) and nodes in self.nodes:
                raise InputError(f"nodes must be a list, like [{nodes!r}]") from None
            raise

    def find_eligible_nodes(
        self, nodes: Iterable[Hashable] | None, is_eligible: Array, reason: str
    ) -> Array:
        """Return the indices of `nodes`, by default of all neurons in the mask `is_eligible`.

        Raise `InputError` with `reason` if one of `nodes` is not eligible.
        """
        if nodes is None:
            return np.flatnonzero(is_eligible)
        neurons = self.find_nodes(nodes)
        self.check_nodes(~is_eligible[neurons], reason, neurons)
        return neurons

    def find_competitors(self, nodes: Iterable[Hashable] | None) -> Array:
        """Return the indices of `nodes`, which must be competitors. By default, of all."""
        is_competitor = self.kind == NeuronKind.COMPETITOR
        return self.find_eligible_nodes(nodes, is_competitor, "is not a competitor")

    def find_spiking_neurons(self, nodes: Iterable[Hashable] | None) -> Array:
        """Return the indices of `nodes`, which must send spikes. By default, of all that do."""
        sends_spikes = self.spiking | (self.kind == NeuronKind.COMPETITOR)
        reason = "is not a competitor, and sends no spikes"
        return self.find_eligible_nodes(nodes, sends_spikes, reason)

    def _find_node(self, node: Hashable) -> int:
        try:
            return self.node_indices[node]
        except KeyError, TypeError:
            hint = format_suggestion(node, self.nodes[:MAX_SUGGESTION_CANDIDATES])
            raise InputError(f"there is no node {node!r}.{hint}") from None

    def find_edges(self, edges: Iterable[Edge] | None) -> Array:
        """Return the synapse of each of `edges`, by default of all in the graph's order."""
        if edges is None:
            return self.synapse_of_edge
        edges = list(edges)
        pair_ids = np.array([self._compute_pair_id(edge) for edge in edges], np.int64)
        sorted_pair_ids, order = self._pair_index
        starts = sorted_pair_ids.searchsorted(pair_ids, "left")
        stops = sorted_pair_ids.searchsorted(pair_ids, "right")
        is_unique = (stops - starts == 1) & np.array([len(edge) == 2 for edge in edges], bool)
        synapses = np.empty(len(edges), np.int64)
        synapses[is_unique] = order[starts[is_unique]]
        for index in np.flatnonzero(~is_unique).tolist():
            candidates = order[starts[index] : stops[index]].tolist()
            synapses[index] = self._select_parallel_edge(edges[index], candidates)
        return synapses

    @functools.cached_property
    def _pair_index(self) -> tuple[Array, Array]:
        """The `_compute_pair_id` of all synapses in ascending order, and the synapse of each."""
        pair_ids = self.target.astype(np.int64) * len(self.nodes) + self.source
        order = pair_ids.argsort(kind="stable")
        return pair_ids[order], order

    def _compute_pair_id(self, edge: Edge) -> int:
        """Return an integer that identifies the source and target of `edge`."""
        valid_lengths = (2, 3) if self.is_multigraph else (2,)
        if not isinstance(edge, (tuple, list)) or len(edge) not in valid_lengths:
            raise InputError(f"edges must be a list of (source, target) pairs, not of {edge!r}")
        return self._find_node(edge[0]) + self._find_node(edge[1]) * len(self.nodes)

    def _select_parallel_edge(self, edge: Edge, synapses: list[int]) -> int:
        """Return the one of `synapses`, which all join the nodes of `edge`, that has its key."""
        if len(edge) == 3:
            synapses = [synapse for synapse in synapses if self.get_edge(synapse)[2] == edge[2]]
        if len(synapses) > 1:
            raise InputError(f"{len(synapses)} edges join {edge!r}: give (source, target, key)")
        if not synapses:
            raise InputError(f"there is no edge {edge!r}")
        return synapses[0]

    def format_node(self, neuron: int) -> str:
        """Return the name of `neuron` for an error message."""
        return f"node {self.nodes[neuron]!r}"

    def format_edge(self, synapse: int) -> str:
        """Return the name of `synapse` for an error message."""
        source, target, *key = self.get_edge(synapse)
        return f"edge {source!r} -> {target!r}" + (f" (key {key[0]!r})" if key else "")

    def format_edge_group(self, group: int) -> str:
        """Return the name of the first edge of `group`, an index in `edge_data.groups`."""
        return self.format_edge(self.synapse_of_edge[self.edge_data.get_first_edge(group)])

    def format_agent(self, agent_type: int, agent: int) -> str:
        """Return the name of `agent`, a synapse or a neuron according to `agent_type`."""
        if agent_type == AgentType.SYNAPSE:
            return self.format_edge(agent)
        return self.format_node(agent)

    def check_nodes(self, is_invalid: Array, reason: str, neurons: Array | None = None) -> None:
        """Raise `InputError` with `reason` for the first neuron in the mask `is_invalid`.

        The mask has an entry for each of `neurons`, by default for each neuron.
        """
        if is_invalid.any():
            index = int(is_invalid.argmax())
            neuron = index if neurons is None else neurons[index]
            raise InputError(f"{self.format_node(neuron)} {reason}")

    def check_edges(self, is_invalid: Array, reason: str, synapses: Array | None = None) -> None:
        """Raise `InputError` with `reason` for the first synapse in the mask `is_invalid`.

        The mask has an entry for each of `synapses`, by default for each synapse.
        """
        if is_invalid.any():
            index = int(is_invalid.argmax())
            synapse = index if synapses is None else synapses[index]
            raise InputError(f"{self.format_edge(synapse)}: {reason}")
