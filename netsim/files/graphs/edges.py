"""The representation of an edge that all graph readers produce."""

from typing import Any, NamedTuple

MAX_EDGES = 5_000_000

type Attributes = dict[str, Any]


class Edge(NamedTuple):
    """An edge as a file lists it, before undirected and repeated edges are resolved."""

    source: str
    target: str
    attributes: Attributes
    is_directed: bool
