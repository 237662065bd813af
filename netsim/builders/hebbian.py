"""Builders for two fields of neurons, X and Y, whose nodes are ("x", i) and ("y", j)."""

from collections.abc import Iterable

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from netsim.builders.race import MAX_SYNAPSES
from netsim.descriptions.checks import check_finite_array, check_float
from netsim.descriptions.laws import Law, SignalHebbian
from netsim.descriptions.link import Link
from netsim.descriptions.neurons import Neuron, Replay, ThresholdNeuron
from netsim.errors import InputError


def hebbian_graph(
    x: Iterable[Neuron],
    y: Iterable[Neuron],
    *,
    law: Law | None = None,
    link: Link | None = None,
    weights: ArrayLike = 0.0,
    paired: bool = False,
) -> nx.DiGraph:
    """Connect every neuron of field X to every neuron of field Y by a learning synapse.

    The weight matrix M of a simulation is `sim.weights().reshape(len(x), len(y))`.

    Parameters
    ----------
    x : iterable of Neuron
        The presynaptic neurons, which become the nodes ("x", i).
    y : iterable of Neuron
        The postsynaptic neurons, which become the nodes ("y", j).
    law : Law, optional
        The learning law of every synapse. By default `SignalHebbian()`.
    link : Link, optional
        The link of every synapse. By default it has no delay, loss or noise.
    weights : float or array_like, default 0.0
        Initial weights: a scalar, or an array with the shape of M.
    paired : bool, default False
        Connect only x[i] to y[i], so that M has shape (len(x),). The synapses then share no signal,
        and each is an independent run.

    Returns
    -------
    networkx.DiGraph
        A graph for `Simulation`.
    """
    graph, x_size, y_size = _build_fields(x, y)
    if paired and x_size != y_size:
        raise InputError(f"paired fields must have the same size, not {x_size} and {y_size}")
    shape = (x_size,) if paired else (x_size, y_size)
    initial_weights = _broadcast_to_shape("weights", weights, shape)
    edge_attributes = {"law": law or SignalHebbian(), "link": link}
    if paired:
        edges = ((("x", i), ("y", i), weight) for i, weight in enumerate(initial_weights.tolist()))
        graph.add_weighted_edges_from(edges, **edge_attributes)
    else:
        _connect_fields(graph, "x", "y", initial_weights, **edge_attributes)
    return graph


def bam_graph(
    weights: ArrayLike,
    *,
    x: ArrayLike = 0.0,
    y: ArrayLike = 0.0,
    x_rate: float = 1.0,
    y_rate: float = 1.0,
    law: Law | None = None,
    link: Link | None = None,
) -> nx.DiGraph:
    """Build a bidirectional associative memory: Y thresholds X M, and X thresholds Y M^T.

    Each neuron updates on its own Poisson clock. Over ideal links every change lowers the energy
    -X M Y^T, so recall ends in a stable pair. `sim.signals()` lists X and then Y.

    Parameters
    ----------
    weights : array_like of shape (len(x), len(y))
        The matrix M, such as the sum of the stored pairs' outer products.
    x : float or array_like, default 0.0
        The cue for field X: its initial signals, +1 or -1, and 0 where unknown.
    y : float or array_like, default 0.0
        The cue for field Y, in the same form.
    x_rate : float, default 1.0
        Updates per neuron of X and unit of time. Give the cued field the lower rate, or it starts
        to overwrite the cue before the other field has responded.
    y_rate : float, default 1.0
        Updates per neuron of Y and unit of time.
    law : Law, optional
        The learning law of the synapses in both directions. By default the weights are fixed.
    link : Link, optional
        The link of every synapse. By default it has no delay, loss or noise.

    Returns
    -------
    networkx.DiGraph
        A graph for `Simulation`.
    """
    matrix = check_finite_array("weights", weights, 2)
    x_rate = check_float("x_rate", x_rate, 0, above=True)
    y_rate = check_float("y_rate", y_rate, 0, above=True)
    x_cues = _broadcast_to_shape("x", x, matrix.shape[:1])
    y_cues = _broadcast_to_shape("y", y, matrix.shape[1:])
    graph, _, _ = _build_fields(
        (ThresholdNeuron(rate=x_rate, initial=cue) for cue in x_cues),
        (ThresholdNeuron(rate=y_rate, initial=cue) for cue in y_cues),
    )
    _connect_fields(graph, "x", "y", matrix, law=law, link=link)
    _connect_fields(graph, "y", "x", matrix.T, law=law, link=link)
    return graph


def pattern_field(patterns: ArrayLike, *, hold: float = 1.0, start: float = 0.0) -> list[Replay]:
    """Build a field of neurons that presents each row of `patterns` in turn, and then outputs 0.

    Parameters
    ----------
    patterns : array_like of shape (patterns, neurons)
        The signal values.
    hold : float, default 1.0
        Duration of each presentation, in simulated units.
    start : float, default 0.0
        Time of the first presentation, in simulated units. Start field Y later by the links' delay,
        so that both patterns of a pair reach the synapses at the same time.

    Returns
    -------
    list of Replay
        One neuron for each column, to pass to `hebbian_graph`.
    """
    rows = check_finite_array("patterns", patterns, 2)
    hold = check_float("hold", hold, 0, above=True)
    start = check_float("start", start, 0)
    times = start + hold * np.arange(len(rows) + 1)
    return [Replay(times, np.append(column, 0.0)) for column in rows.T]


def _build_fields(x: Iterable[Neuron], y: Iterable[Neuron]) -> tuple[nx.DiGraph, int, int]:
    """Return a graph with the nodes of both fields, the size of `x` and the size of `y`."""
    graph = nx.DiGraph()
    sizes = []
    for name, field in (("x", x), ("y", y)):
        neurons = list(field) if isinstance(field, Iterable) else [None]
        if not neurons:
            raise InputError(f"field {name} has no neurons")
        if not all(isinstance(neuron, Neuron) for neuron in neurons):
            raise InputError(
                f"{name} must be a list of neurons, like [Telegraph()] * 10 or pattern_field(rows)"
            )
        graph.add_nodes_from(((name, k), {"neuron": neuron}) for k, neuron in enumerate(neurons))
        sizes.append(len(neurons))
    return graph, sizes[0], sizes[1]


def _broadcast_to_shape(
    name: str, values: ArrayLike, shape: tuple[int, ...]
) -> NDArray[np.float64]:
    """Return `values` as an array of `shape`. Only a scalar is broadcast."""
    if np.isscalar(values):
        return np.broadcast_to(check_float(name, values), shape)
    array = check_finite_array(name, values, len(shape))
    if array.shape != shape:
        raise InputError(f"{name} must be a scalar or have shape {shape}, not {array.shape}")
    return array


def _connect_fields(
    graph: nx.DiGraph,
    source: str,
    target: str,
    weights: NDArray[np.float64],
    **edge_attributes: object,
) -> None:
    """Add an edge from each neuron of the field `source` to each neuron of the field `target`."""
    if weights.size > MAX_SYNAPSES:
        raise InputError(f"the fields have {weights.size:,} weights; the limit is {MAX_SYNAPSES:,}")
    targets = [(target, j) for j in range(weights.shape[1])]
    for i, row in enumerate(weights):
        sources = [(source, i)] * len(targets)
        edges = zip(sources, targets, row.tolist(), strict=True)
        graph.add_weighted_edges_from(edges, **edge_attributes)
