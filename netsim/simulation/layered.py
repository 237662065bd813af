"""A graph that creates its edges lazily.

Creating networkx's dict for each edge would dominate a short fit, so a simulation reads the
projections directly.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import networkx as nx

from netsim.arrays import Array


class Projection(NamedTuple):
    """An edge from each of `sources` to each of `targets`, all with the same `attributes`."""

    sources: Sequence[Hashable]
    targets: Sequence[Hashable]
    attributes: dict[str, Any]
    weights: Array | None = None
    """Shape (sources, targets), or None for the default weights."""

    def iterate_edges(self) -> Iterator[tuple[Any, ...]]:
        """Yield (source, target, attributes) for each edge, ordered by source."""
        pairs = product(self.sources, self.targets)
        if self.weights is None:
            return ((*pair, self.attributes) for pair in pairs)
        weighted_pairs = zip(pairs, self.weights.ravel().tolist(), strict=True)
        return ((*pair, {"weight": weight} | self.attributes) for pair, weight in weighted_pairs)


def _make_lazy_adjacency(name: str) -> Any:
    """Return a property for the adjacency dict `name` that first creates any pending edges."""

    def get_adjacency(graph: LayeredGraph) -> Any:
        if graph.projections:
            graph._materialize_edges()
        return vars(graph)[name]

    return property(get_adjacency, vars(nx.DiGraph)[name].__set__)


class LayeredGraph(nx.DiGraph):
    """A `DiGraph` whose edges are stored as `projections` until networkx reads its adjacency.

    `projections` represents either all edges or none. Their sources must be in the order of the
    nodes, each once, because that is the order of a graph's edges.
    """

    projections: Sequence[Projection] = ()
    _adj = _make_lazy_adjacency("_adj")
    _succ = _make_lazy_adjacency("_succ")
    _pred = _make_lazy_adjacency("_pred")

    def _materialize_edges(self) -> None:
        projections = self.projections
        self.projections = ()
        try:
            for projection in projections:
                # The base class's method works even if the graph is frozen.
                nx.DiGraph.add_edges_from(self, projection.iterate_edges())
        except BaseException:  # after Ctrl-C, the next access starts again
            self.projections = projections
            raise

    def __copy__(self) -> LayeredGraph:
        # A shallow copy shares the edges, so they must exist first.
        self._materialize_edges()
        result = type(self)()
        result.__dict__ = dict(vars(self))
        return result
