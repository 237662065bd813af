"""Identification of the edge attributes that hold weights, delays and populations."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from netsim.errors import InputError, format_suggestion
from netsim.files.formatting import format_list
from netsim.files.graphs.edges import Edge
from netsim.files.node_names import join_name
from netsim.files.tables.edge_headers import find_endpoint_columns
from netsim.files.tables.notation import normalize_name
from netsim.files.tables.units import remove_unit

_WEIGHT = re.compile(r"(syn|synapse|synaptic)?weights?")
_DELAY = re.compile(r"(syn|synapse|synaptic|axonal|conduction|transmission)?(delays?|latency)")
_POSSIBLE_DELAY = re.compile(r".*(delay|latency).*|column\d+|d")
_POPULATION = re.compile(r"pop(ulation)?(name)?")


class AmbiguousDelayError(InputError):
    """A graph can be read, but the attribute that holds its delays has to be specified."""


def assign_weights(edges: list[Edge]) -> list[str]:
    """Copy an attribute such as "weight_nA" to "weight" if no edge has one. Return notes."""
    names = _get_attribute_names(edges)
    matches = _match_names(names, _WEIGHT)
    if "weight" in names or not matches:
        return []
    if len(matches) > 1:
        raise InputError(
            f"each of {format_list(map(repr, matches))} could be the weight. "
            "Rename one to 'weight'."
        )
    for edge in edges:
        if matches[0] in edge.attributes:
            edge.attributes["weight"] = edge.attributes[matches[0]]
    return [f"Read weights from {matches[0]!r}."]


def assign_delays(edges: list[Edge], name: str | Literal[False] | None) -> list[str]:
    """Copy the attribute `name` of every edge to "delay", which `equip` uses. Return notes.

    If `name` is None, identify the attribute by its name. If it is False, do nothing.
    """
    if name is None:
        name = _find_delay_attribute(edges)
    elif name is not False:
        name = _resolve_attribute_name(edges, name)
    if not name:
        return []
    for source, target, attributes, _ in edges:
        if attributes.get(name) is None:
            raise AmbiguousDelayError(
                f"edge {source!r} -> {target!r} has no value for {name!r}. "
                "Add its delay, or pass delay=False to read_graph to skip this check."
            )
        attributes["delay"] = parse_finite_number(attributes[name], name, source, target)
    return [] if name == "delay" else [f"Read delays from {name!r}."]


def qualify_node_names(edges: list[Edge]) -> tuple[list[Edge], list[str]]:
    """Prefix node IDs with their populations if an ID occurs in several. Return edges and notes."""
    names = [
        name for name in _get_attribute_names(edges) if _POPULATION.search(normalize_name(name))
    ]
    source_index, target_index = find_endpoint_columns(
        [_POPULATION.sub("", normalize_name(name)) for name in names]
    )
    if source_index is None or target_index is None:
        return edges, []
    populations: dict[str, set[Any]] = {}
    qualified_edges = []
    for source, target, attributes, is_directed in edges:
        endpoints = []
        for node, index in ((source, source_index), (target, target_index)):
            if (population := attributes.get(names[index])) is None:
                raise InputError(f"edge {source!r} -> {target!r} has no {names[index]!r}.")
            populations.setdefault(node, set()).add(population)
            endpoints.append(join_name([population, node]))
        qualified_edges.append(Edge(endpoints[0], endpoints[1], attributes, is_directed))
    if all(len(found) == 1 for found in populations.values()):
        return edges, []
    return qualified_edges, ["Named nodes population/ID, because populations share IDs."]


def remove_missing_values(edges: list[Edge]) -> None:
    """Delete the attributes that are None, which stands for an empty cell of an edge list."""
    for edge in edges:
        for name in [name for name, value in edge.attributes.items() if value is None]:
            del edge.attributes[name]


def parse_finite_number(value: Any, name: str, source: str, target: str) -> float:
    """Return the `value` of the attribute `name` of an edge as a float, or raise `InputError`."""
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise InputError(f"edge {source!r} -> {target!r}: {name} {value!r} is not a finite number.")


def _get_attribute_names(edges: list[Edge]) -> list[str]:
    names = dict.fromkeys(name for edge in edges for name in edge.attributes)
    return [name for name in names if isinstance(name, str)]


def _match_names(names: Iterable[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(normalize_name(remove_unit(name)))]


def _resolve_attribute_name(edges: list[Edge], name: str) -> str:
    """Return `name` as the edges spell it, since an edge list's header is read in lower case."""
    names = _get_attribute_names(edges)
    for spelling in (name, str(name).lower()):
        if spelling in names:
            return spelling
    raise InputError(
        f"delay={name!r} is not an edge attribute. The attributes are: "
        f"{format_list(map(repr, names)) or 'none'}.{format_suggestion(name, names)}"
    )


def _find_delay_attribute(edges: list[Edge]) -> str | None:
    names = _get_attribute_names(edges)
    if "delay" in names:
        return "delay"
    if len(matches := _match_names(names, _DELAY)) == 1:
        return matches[0]
    candidates = [
        name
        for name in _match_names(names, _POSSIBLE_DELAY)
        if any(isinstance(edge.attributes.get(name), int | float) for edge in edges)
    ]
    if candidates:
        raise AmbiguousDelayError(
            f"{format_list(map(repr, candidates))} may hold delays. "
            f"Pass delay={candidates[0]!r} or delay=False to read_graph, "
            "or name the column 'delay' in a header."
        )
    return None
