"""Read a graph's edges into columns, in the graph's order."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from operator import methodcaller
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.simulation.layered import LayeredGraph, Projection

NodeIndexer = Callable[[Hashable], int]
MISSING_WEIGHT = math.nan


class EdgeData(NamedTuple):
    """The keys and attributes of all edges. Consecutive edges may share one attribute dict."""

    keys: list[Hashable]
    """The key of each edge in a MultiDiGraph. Otherwise empty."""
    groups: list[dict[str, Any]]
    """The attributes of each group of consecutive edges."""
    group_sizes: list[int] | None = None
    """The number of edges in each group. None: each edge is a group."""
    weights: Array | None = None
    """The weight of each edge, or `MISSING_WEIGHT`. None: they are among the attributes."""

    def get_group_values(self, name: str) -> list[Any]:
        """Return each group's value of the attribute `name`, or None if it has none."""
        return list(map(dict.get, self.groups, repeat(name)))

    def get_first_edge(self, group: int) -> int:
        """Return the index of the first edge of `group`."""
        return group if self.group_sizes is None else sum(self.group_sizes[:group])

    def expand_groups(self, group_values: Array) -> Array:
        """Return a value for each edge, given `group_values` with one for each group."""
        return group_values if self.group_sizes is None else group_values.repeat(self.group_sizes)

    def iter_attributes(self) -> Iterable[dict[str, Any]]:
        """Iterate over the attributes of each edge."""
        if self.group_sizes is None:
            return self.groups
        return chain.from_iterable(map(repeat, self.groups, self.group_sizes, strict=True))


def read_edges(graph: nx.DiGraph, get_node_index: NodeIndexer) -> tuple[Array, Array, EdgeData]:
    """Return the source index, the target index and the data of each edge of `graph`."""
    if isinstance(graph, LayeredGraph) and graph.projections:
        return _read_projections(graph.projections, get_node_index)
    adjacency = dict(graph.adjacency())
    sources = _index_nodes(adjacency, get_node_index).repeat(_get_lengths(adjacency.values()))
    targets = _index_nodes(chain.from_iterable(adjacency.values()), get_node_index)
    attributes = list(_chain_values(adjacency.values()))
    keys = []
    if graph.is_multigraph():  # each entry so far maps the keys of parallel edges to attributes
        parallel_counts = _get_lengths(attributes)
        sources = sources.repeat(parallel_counts)
        targets = targets.repeat(parallel_counts)
        keys = list(chain.from_iterable(attributes))
        attributes = list(_chain_values(attributes))
    if set(map(type, attributes)) - {dict}:  # a graph may store them in any mapping
        attributes = list(map(dict, attributes))
    return sources, targets, EdgeData(keys, attributes)


def _read_projections(
    projections: Sequence[Projection], get_node_index: NodeIndexer
) -> tuple[Array, Array, EdgeData]:
    sources = []
    targets = []
    weights = []
    for projection in projections:
        source_indices = _index_nodes(projection.sources, get_node_index)
        target_indices = _index_nodes(projection.targets, get_node_index)
        sources.append(source_indices.repeat(len(target_indices)))
        targets.append(np.tile(target_indices, len(source_indices)))
        if projection.weights is None:
            weights.append(np.full(len(source_indices) * len(target_indices), MISSING_WEIGHT))
        else:
            weights.append(projection.weights)
    edge_data = EdgeData(
        keys=[],
        groups=[projection.attributes for projection in projections],
        group_sizes=list(map(len, sources)),
        weights=np.concatenate(weights, axis=None),
    )
    return np.concatenate(sources), np.concatenate(targets), edge_data


def _index_nodes(nodes: Iterable[Hashable], get_node_index: NodeIndexer) -> Array:
    return np.fromiter(map(get_node_index, nodes), np.int32)


def _get_lengths(mappings: Iterable[Any]) -> Array:
    return np.fromiter(map(len, mappings), np.int64)


def _chain_values(mappings: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(map(methodcaller("values"), mappings))
