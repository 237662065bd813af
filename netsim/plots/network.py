"""A drawing of a graph with its weights."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from numpy.typing import ArrayLike

from netsim.builders.equip import get_node_position
from netsim.descriptions.checks import check_finite_array, check_int
from netsim.errors import InputError
from netsim.plots.style import COLOURS, escape_text, styled_plot

MAX_NODE_LABELS = 30
MAX_ARROWS = 150
MAX_SPRING_NODES = 2000  # a spring layout takes quadratic time
EDGE_CURVATURE = 0.12  # separates the two edges of a reciprocal pair
# Gray in the middle, so that an edge of weight 0 is visible.
EDGE_COLORMAP = LinearSegmentedColormap.from_list("edges", [COLOURS[1], "0.8", COLOURS[0]])


@styled_plot
def weighted_network(
    ax: Axes,
    graph: nx.Graph,
    *,
    positions: Mapping[Hashable, ArrayLike] | None = None,
    strongest: int = 3000,
) -> None:
    """Draw a graph, encoding its weights as edge colour and width.

    A node's marker points up if its `signal` is positive, and down if it is negative. Graphs of up
    to 30 nodes get node labels, and those of up to 150 edges get arrowheads.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    graph : networkx.Graph
        A graph with at least one node, such as `sim.graph`. A missing weight counts as 1.
    positions : mapping of node to array_like, optional
        Coordinates of each node. By default the nodes' own positions are used, or else a spring
        layout (a circle above 2,000 nodes).
    strongest : int, default 3000
        Maximum number of edges to draw, chosen by absolute weight. The x label says if any are
        omitted.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    if not isinstance(graph, nx.Graph) or not len(graph):
        raise InputError(f"graph must be a graph with nodes, such as sim.graph, not {graph}")
    edges = list(graph.edges(data="weight", default=1.0))
    weights = check_finite_array("the weights", [weight for _, _, weight in edges], 1)
    edge_indices = np.argsort(np.abs(weights), kind="stable")[
        -check_int("strongest", strongest, 1) :
    ]
    coordinates = _resolve_positions(graph, positions)
    endpoints = np.array([[coordinates[node] for node in edges[k][:2]] for k in edge_indices])
    extent = np.ptp(list(coordinates.values()), axis=0).max() or 1.0
    arcs = _compute_arcs(endpoints.reshape(-1, 2, 2), loop_radius=0.04 * extent)
    lines = _draw_edges(ax, arcs, weights[edge_indices], directed=graph.is_directed())
    _draw_nodes(ax, graph, coordinates)
    ax.figure.colorbar(lines, ax=ax, label="weight", shrink=0.8)
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_aspect("equal", adjustable="datalim")
    if len(edge_indices) < len(edges):
        ax.set_xlabel(f"the strongest {len(edge_indices):,} of {len(edges):,} edges")


def _resolve_positions(
    graph: nx.Graph, positions: Mapping[Hashable, ArrayLike] | None
) -> dict[Hashable, Any]:
    if positions is None:
        positions = {node: get_node_position(data) for node, data in graph.nodes(data=True)}
        if any(position is None for position in positions.values()):
            positions = _compute_layout(graph)
    coordinates = {}
    for node in graph:
        if node not in positions:
            raise InputError(f"positions has no entry for node {node!r}")
        position = check_finite_array(f"the position of {node!r}", positions[node], 1)
        coordinates[node] = np.append(position, [0.0, 0.0])[:2]
    return coordinates


def _compute_layout(graph: nx.Graph) -> dict[Hashable, Any]:
    if len(graph) > MAX_SPRING_NODES:
        return nx.circular_layout(graph)
    positions = nx.spring_layout(nx.Graph(graph), weight=None, seed=0)
    # A spring layout compresses a dense core. Spread the radii evenly, keeping each direction.
    points = np.array(list(positions.values()))
    points -= np.median(points, axis=0)
    radii = np.linalg.norm(points, axis=1)
    if len(graph) > MAX_NODE_LABELS:
        points *= (np.sqrt(radii.argsort().argsort()) / np.maximum(radii, 1e-12))[:, None]
    return dict(zip(positions, points, strict=True))


def _compute_arcs(endpoints: np.ndarray, loop_radius: float) -> np.ndarray:
    """Return points along each edge, with shape (edges, points, 2).

    `endpoints` has shape (edges, 2, 2). A self-loop is a circle of radius `loop_radius`.
    """
    t = np.linspace(0, 1, 17)[:, None]
    start = endpoints[:, :1]
    chord = endpoints[:, 1:] - endpoints[:, :1]
    bulge = 2 * EDGE_CURVATURE * t * (1 - t) * chord[..., ::-1] * [1, -1]
    arcs = start + t * chord + bulge
    circle = loop_radius * np.hstack([np.sin(2 * np.pi * t), 1 - np.cos(2 * np.pi * t)])
    return np.where(chord.any(axis=2, keepdims=True), arcs, start + circle)


def _draw_edges(
    ax: Axes, arcs: np.ndarray, weights: np.ndarray, *, directed: bool
) -> LineCollection:
    max_weight = np.abs(weights).max(initial=0) or 1.0
    max_width = np.clip(35 / np.sqrt(len(arcs) + 1), 0.6, 4)
    lines = LineCollection(
        list(arcs), array=weights, cmap=EDGE_COLORMAP, norm=CenteredNorm(halfrange=max_weight)
    )
    lines.set(linewidth=max_width * (0.25 + 0.75 * np.abs(weights) / max_weight), zorder=1)
    ax.add_collection(lines)
    if directed and len(arcs) <= MAX_ARROWS:
        for arc, color in zip(arcs, lines.to_rgba(weights), strict=True):
            arrow_style = {
                "arrowstyle": "-|>",
                "color": color,
                "mutation_scale": 22,
                "linewidth": 0,
            }
            ax.annotate("", arc[12], arc[10], arrowprops=arrow_style | {"shrinkA": 0, "shrinkB": 0})
    return lines


def _draw_nodes(ax: Axes, graph: nx.Graph, positions: dict[Hashable, Any]) -> None:
    points = np.array(list(positions.values()))
    signs = np.sign(
        check_finite_array("the signals", [s for _, s in graph.nodes("signal", 0.0)], 1)
    )
    style = {"s": np.clip(8000 / len(graph), 4, 160), "edgecolors": "black", "linewidths": 0.6}
    for sign, marker, color in ((1, "^", COLOURS[0]), (-1, "v", COLOURS[1]), (0, "o", "white")):
        ax.scatter(*points[signs == sign].T, marker=marker, color=color, zorder=2, **style)
    if len(graph) <= MAX_NODE_LABELS:
        ax.margins(0.12)
        for node, position in positions.items():
            ax.annotate(
                escape_text(node), position, (0, -20), textcoords="offset points", ha="center"
            )
