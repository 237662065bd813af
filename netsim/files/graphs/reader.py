"""Conversion of GraphML, GML or an edge list to a directed networkx graph."""

from collections import Counter
from typing import Literal, Unpack

import networkx as nx

from netsim.errors import InputError
from netsim.files.formatting import format_count
from netsim.files.graphs.attributes import (
    assign_delays,
    assign_weights,
    parse_finite_number,
    qualify_node_names,
    remove_missing_values,
)
from netsim.files.graphs.edge_lists import read_edge_list
from netsim.files.graphs.edges import Attributes, Edge
from netsim.files.graphs.markup import read_markup
from netsim.files.tables.formats import MARKUP_SUFFIXES, Dialect, check_dialect, reject_options
from netsim.files.text import FilePath, get_format_suffix, wrap_read_errors

type DirectedEdge = tuple[str, str, Attributes]


def read_graph(
    path: FilePath,
    *,
    directed: bool | None = None,
    repeated: Literal["keep", "sum"] = "keep",
    self_loops: bool = True,
    delay: str | Literal[False] | None = None,
    **dialect: Unpack[Dialect],
) -> nx.DiGraph:
    """Read GraphML, GML or an edge list as a directed graph whose nodes are strings.

    Parameters
    ----------
    path : str or path-like
        The file. ".graphml" and ".xml" are GraphML, ".gml" is GML, and others are edge lists.
    directed : bool, optional
        False converts each edge to two, one in each direction. By default the file decides; an
        edge list is directed unless its first line or Gephi's column "Type" says otherwise.
    repeated : {"keep", "sum"}, default "keep"
        The treatment of edges with the same source and target. "keep" returns a `MultiDiGraph`
        if there are any. "sum" merges them and adds their weights, with 1 for a missing weight.
    self_loops : bool, default True
        False excludes the edges from a node to itself.
    delay : str or False, optional
        The edge attribute that is copied to "delay", for `equip`. Its unit is not converted.
        By default, an attribute with a name such as "delay_ms". False copies and checks nothing.
    **dialect
        The options of `read_table`: `encoding`, and for edge lists `delimiter`, `decimal`,
        `header` and `sheet`.

    Returns
    -------
    networkx.DiGraph or networkx.MultiDiGraph
        The graph. ``graph.graph["summary"]`` describes how it was read.

    Raises
    ------
    InputError
        If the file is malformed, or ambiguous without one of the options.
    """
    if repeated not in ("sum", "keep"):
        raise InputError(f"repeated is {repeated!r}; it must be 'sum' or 'keep'.")
    check_dialect(dialect)
    if dialect.get("missing_marks"):
        raise InputError("--missing-mark is for tables. Leave an edge's missing values empty.")
    graph = nx.DiGraph()
    notes: list[str] = []
    with wrap_read_errors(path) as file:
        if get_format_suffix(file) in MARKUP_SUFFIXES:
            reject_options(dialect, ["sheet", "delimiter", "decimal", "header"], "GraphML or GML")
            file_edges = read_markup(file, dialect.get("encoding"), graph)
        else:
            file_edges, population_notes = qualify_node_names(read_edge_list(file, dialect, notes))
            notes += population_notes
        notes += assign_weights(file_edges)
        notes += assign_delays(file_edges, delay)
        remove_missing_values(file_edges)
        notes += _convert_weights(file_edges)
        edges, direction_notes = _direct_edges(
            graph, file_edges, directed=directed, self_loops=self_loops
        )
        notes += direction_notes
        if not graph and not edges:
            raise InputError("there are no nodes or edges.")

    if edges:  # This reveals a header or title that was mistaken for an edge.
        first_source, first_target, _ = edges[0]
        notes.insert(0, f"The first edge joins {first_source!r} and {first_target!r}.")
    if repeat_count := len(edges) - len({(source, target) for source, target, _ in edges}):
        repeats = format_count(repeat_count, "repeated edge")
        if repeated == "keep":
            graph = nx.MultiDiGraph(graph)
            notes.append(f"Kept {repeats} as parallel edges.")
        else:
            edges = _merge_repeated_edges(edges)
            notes.append(f"Merged {repeats}, adding up the weights.")
    graph.add_edges_from(edges)
    nodes = format_count(len(graph), "node")
    size = f"{nodes} and {format_count(graph.number_of_edges(), 'edge')}"
    graph.graph["summary"] = "\n".join([f"Read {size} from {path}.", *notes])
    return graph


def _convert_weights(edges: list[Edge]) -> list[str]:
    """Convert each weight to a finite float. Return a note on the edges that have none."""
    unweighted_count = 0
    for source, target, attributes, _ in edges:
        if "weight" in attributes:
            attributes["weight"] = parse_finite_number(
                attributes["weight"], "weight", source, target
            )
        else:
            unweighted_count += 1
    if not unweighted_count:
        return []
    return [f"Found no weight on {format_count(unweighted_count, 'edge')}."]


def _direct_edges(
    graph: nx.DiGraph, file_edges: list[Edge], *, directed: bool | None, self_loops: bool
) -> tuple[list[DirectedEdge], list[str]]:
    """Return directed edges and notes. The node of an excluded self-loop is added to `graph`."""
    edges = []
    undirected_edges = []
    loop_count = 0
    for source, target, attributes, is_directed in file_edges:
        if source == target:
            loop_count += 1
            if not self_loops:
                graph.add_node(source)
                continue
        elif not (is_directed if directed is None else directed):
            undirected_edges.append((source, target, attributes))
        edges.append((source, target, attributes))

    notes = []
    if undirected_edges:
        description = format_count(len(undirected_edges), "undirected edge")
        if _is_symmetric(undirected_edges):
            notes.append(f"The file lists {description} both ways.")
        else:
            edges += [(target, source, data) for source, target, data in undirected_edges]
            notes.append(f"Turned {description} into one edge each way.")
    if loop_count:
        action = "Kept" if self_loops else "Left out"
        notes.append(f"{action} {format_count(loop_count, 'self-loop')}.")
    return edges, notes


def _is_symmetric(edges: list[DirectedEdge]) -> bool:
    """Return whether each edge has a reverse edge with the same weight."""
    counts = Counter((source, target, data.get("weight")) for source, target, data in edges)
    return all(
        counts[target, source, weight] == count
        for (source, target, weight), count in counts.items()
    )


def _merge_repeated_edges(edges: list[DirectedEdge]) -> list[DirectedEdge]:
    """Add the weights of repeated edges, and take other attributes from the first of them."""
    merged: dict[tuple[str, str], Attributes] = {}
    for source, target, attributes in edges:
        if (previous := merged.get((source, target))) is not None:
            weight = previous.get("weight", 1.0) + attributes.get("weight", 1.0)
            attributes = attributes | previous | {"weight": weight}
        merged[source, target] = attributes
    return [(source, target, attributes) for (source, target), attributes in merged.items()]
