"""Assign neurons, laws, links and devices to any networkx graph."""

import dataclasses
import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import networkx as nx

from netsim.descriptions.checks import check_finite_array, check_float
from netsim.descriptions.device import Device
from netsim.descriptions.distributions import Distribution
from netsim.descriptions.laws import Law
from netsim.descriptions.link import Link
from netsim.descriptions.neurons import Neuron
from netsim.errors import InputError, format_suggestion

Attributes = dict[str, Any]
EdgeFunction = Callable[[Hashable, Hashable, Attributes], Any]
Positions = dict[Hashable, list[float]]


def equip(
    graph: nx.Graph,
    *,
    neuron: Neuron | Callable[[Hashable, Attributes], Neuron | None] | None = None,
    law: Law | EdgeFunction | None = None,
    link: Link | EdgeFunction | None = None,
    device: Device | EdgeFunction | None = None,
    weight: float | EdgeFunction | None = None,
    delay: str | None = None,
    speed: float | None = None,
) -> nx.DiGraph:
    """Return a directed copy of `graph` that a `Simulation` can run.

    An undirected edge becomes two synapses, one in each direction. Parallel edges stay separate
    synapses, in a MultiDiGraph. A self-loop is one synapse. All other attributes are copied.

    For `neuron`, `law`, `link`, `device` and `weight`, None keeps the graph's existing attribute,
    also when a function returns it. A delay from `delay` or `speed` replaces the link's delay; if
    that is a distribution, it is scaled to this mean.

    Parameters
    ----------
    graph : networkx.Graph
        Any networkx graph. It is not modified.
    neuron : Neuron or callable, optional
        The neuron of every node, or a function of (node, attributes) that returns it.
    law : Law or callable, optional
        The learning law of every edge, or a function of (source, target, attributes).
    link : Link or callable, optional
        The link of every edge, or a function of (source, target, attributes).
    device : Device or callable, optional
        The device of every edge, or a function of (source, target, attributes).
    weight : float or callable, optional
        The initial weight of every edge, or a function of (source, target, attributes).
    delay : str, optional
        Name of the edge attribute that holds each edge's delay, in simulated units. By default an
        attribute called "delay" is used, unless the link has a delay too.
    speed : float, optional
        Propagation speed, in units of position per unit of time. Each delay is then the distance
        between the edge's nodes divided by `speed`. Nodes need a `pos`, or else `x`, `y` and
        optionally `z`. It cannot be combined with `delay`.

    Returns
    -------
    networkx.DiGraph or networkx.MultiDiGraph
        The copy.
    """
    if delay is not None and speed is not None:
        raise InputError("pass delay or speed, not both")
    if delay is not None and not isinstance(delay, str):
        raise InputError(
            f"delay must be the name of an edge attribute. Did you mean link=Link(delay={delay!r})?"
        )
    equipped = _copy_as_directed(graph)
    for node, data in equipped.nodes(data=True):
        _set_attribute(data, "neuron", Neuron, neuron, node)
        if data.get("neuron") is None:
            raise InputError(f"node {node!r} has no neuron: pass one, such as neuron=Leaky()")
    positions = None
    if speed is not None:
        positions = _compute_scaled_positions(equipped, check_float("speed", speed, 0, above=True))
    for source, target, data in equipped.edges(data=True):
        try:
            _set_attribute(data, "law", Law, law, source, target)
            _set_attribute(data, "link", Link, link, source, target)
            _set_attribute(data, "device", Device, device, source, target)
            if positions is not None:
                _set_delay(data, math.dist(positions[source], positions[target]))
            elif name := delay or _find_delay_attribute(data):
                _set_delay(data, _read_delay(data, name))
            initial_weight = weight(source, target, data) if callable(weight) else weight
            if initial_weight is not None:
                data["weight"] = check_float("weight", initial_weight)
        except InputError as error:
            raise InputError(f"edge {source!r} -> {target!r}: {error}") from None
    return equipped


def _copy_as_directed(graph: nx.Graph) -> nx.DiGraph:
    """Return a directed copy that, unlike `to_directed`, does not copy the attribute values."""
    if not isinstance(graph, nx.Graph):
        raise InputError(
            f"graph must be a networkx graph, not {type(graph).__name__}. read_graph reads files."
        )
    copy = nx.MultiDiGraph() if graph.is_multigraph() else nx.DiGraph()
    copy.graph.update(graph.graph)
    copy.add_nodes_from(graph.nodes(data=True))
    keys = {"keys": True} if graph.is_multigraph() else {}
    copy.add_edges_from(graph.to_directed(as_view=True).edges(data=True, **keys))
    return copy


def _set_attribute(
    attributes: Attributes, name: str, expected_type: type, setting: Any, *nodes: Hashable
) -> None:
    """Set `attributes[name]` to `setting`, or to its result for a node or an edge's endpoints."""
    if isinstance(setting, type):
        raise InputError(f"{name} is a class. Did you mean {name}={setting.__name__}()?")
    value = setting
    if callable(setting) and not isinstance(setting, expected_type):
        value = setting(*nodes, attributes)
    if isinstance(value, expected_type):
        attributes[name] = value
    elif value is not None:
        raise InputError(f"{name} must be a {expected_type.__name__} or return one, not {value!r}")


def _compute_scaled_positions(graph: nx.DiGraph, speed: float) -> Positions:
    """Return each node's position divided by `speed`, so that distances are delays."""
    positions: Positions = {}
    for node, data in graph.nodes(data=True):
        if (position := get_node_position(data)) is None:
            raise InputError(f"speed needs positions, but node {node!r} has no pos, or x and y")
        positions[node] = (
            check_finite_array(f"the position of {node!r}", position, 1) / speed
        ).tolist()
    dimensions = sorted(set(map(len, positions.values())))
    if len(dimensions) > 1:
        raise InputError(
            f"positions must have the same length, not {dimensions[0]} and {dimensions[-1]}"
        )
    return positions


def get_node_position(data: Mapping[str, Any]) -> Any:
    """Return a node's `pos`, or else its `x`, `y` and optional `z`, or else None.

    Graph files store `pos` as text and the coordinates as `x` and `y`; GML nests them under
    `graphics`.

    Parameters
    ----------
    data : mapping
        The node's attributes.

    Returns
    -------
    array_like or None
        The coordinates, unvalidated.
    """
    if data.get("pos") is not None and not isinstance(data["pos"], str):
        return data["pos"]
    for container in (data, data.get("graphics")):
        if isinstance(container, Mapping) and "x" in container and "y" in container:
            return [container[axis] for axis in "xyz" if axis in container]
    return None


def _find_delay_attribute(data: Attributes) -> str | None:
    """Return "delay" if the edge has that attribute and its link has no delay, else None."""
    link_has_delay = isinstance(data.get("link"), Link) and data["link"].delay != 0
    return "delay" if "delay" in data and not link_has_delay else None


def _read_delay(data: Attributes, name: str) -> float:
    if name not in data:
        raise InputError(
            f"there is no attribute {name!r} for its delay.{format_suggestion(name, data)}"
        )
    return check_float(f"its delay, {name!r},", data[name], 0)


def _set_delay(data: Attributes, mean: float) -> None:
    link = data.get("link") or Link()
    if not isinstance(link, Link):
        raise InputError(f"its attribute 'link' is {link!r}. Pass link=Link() to replace it")
    delay: float | Distribution = mean
    if isinstance(link.delay, Distribution) and link.delay.mean > 0 and mean > 0:
        delay = link.delay.scaled(mean / link.delay.mean)
    data["link"] = dataclasses.replace(link, delay=delay)
