"""Writer for GraphML, a format that supports only scalar attributes."""

import re
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import networkx as nx
import numpy as np

from netsim.atomic import atomic_write
from netsim.files.graphs.edges import Attributes
from netsim.files.text import FilePath

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RESERVED_GRAPH_KEYS = ("node_default", "edge_default", "id")


def write_graphml(graph: nx.Graph, path: FilePath) -> None:
    """Write a graph as GraphML that Gephi and networkx can open.

    Parameters
    ----------
    graph : networkx.Graph
        Any graph; it is not modified. Node names become strings, and a node's `pos` or
        `position` is also written as `x`, `y` and optionally `z`. Numbers, booleans and strings
        keep their type, None is omitted, and any other value is written as its `repr`.
    path : str or path-like
        The output file, which is replaced atomically.
    """
    names = _assign_unique_names(graph)
    node_attributes = _convert_attributes(map(_add_coordinates, graph.nodes.values()))
    edge_attributes = _convert_attributes(data for *_, data in graph.edges(data=True))
    [graph_attributes] = _convert_attributes(
        [{key: value for key, value in graph.graph.items() if key not in _RESERVED_GRAPH_KEYS}]
    )
    output = nx.MultiDiGraph() if graph.is_directed() else nx.MultiGraph()
    output.graph.update(graph_attributes)
    output.add_nodes_from(zip(names.values(), node_attributes, strict=True))
    # The key becomes the edge's ID, which Gephi requires to be unique in the whole file.
    output.add_edges_from(
        (names[source], names[target], f"e{index}", edge_attributes[index])
        for index, (source, target) in enumerate(graph.edges())
    )
    with atomic_write(path) as file:
        nx.write_graphml(output, file)


def _assign_unique_names(graph: nx.Graph) -> dict[Hashable, str]:
    """Return a string for each node that distinguishes nodes such as 1 and "1"."""
    names: dict[Hashable, str] = {}
    used_names = set()
    for node in graph:
        name = str(_to_scalar(node))
        while name in used_names:
            name += "'"
        used_names.add(name)
        names[node] = name
    return names


def _add_coordinates(attributes: Attributes) -> Attributes:
    for key in ("pos", "position"):
        point = _to_builtin(attributes.get(key))
        is_point = isinstance(point, tuple | list) and all(isinstance(x, Real) for x in point)
        if is_point and len(point) in (2, 3):
            return dict(zip("xyz", map(float, point), strict=False)) | attributes
    return attributes


def _convert_attributes(records: Iterable[Mapping[Any, Any]]) -> list[Attributes]:
    """Convert attributes to scalars with one type for each name, as GraphML requires."""
    rows = [
        {
            str(_to_scalar(key)): _to_scalar(value)
            for key, value in record.items()
            if value is not None
        }
        for record in records
    ]
    types_by_key: dict[str, set[type]] = {}
    for row in rows:
        for key, value in row.items():
            types_by_key.setdefault(key, set()).add(type(value))
    common_types = {
        key: str if str in types else float for key, types in types_by_key.items() if len(types) > 1
    }
    for row in rows:
        row.update({key: cast(row[key]) for key, cast in common_types.items() if key in row})
    return rows


def _to_scalar(value: Any) -> bool | int | float | str:
    value = _to_builtin(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value)
    text = str(value) if isinstance(value, str) else repr(value)
    return _INVALID_XML_CHARACTER.sub("\ufffd", text)


def _to_builtin(value: Any) -> Any:
    """Replace NumPy types, whose `repr` includes the type name and truncates long arrays."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return type(value)(map(_to_builtin, value)) if type(value) in (tuple, list) else value
