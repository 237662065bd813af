"""The two plots that every live model has: its graph and its raster."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from netsim.plots.style import COLOURS, escape_text
from netsim.watch.activity import format_node
from netsim.watch.live_model import LiveModel

BLUE, RED, GREEN, _, ORANGE, SKY_BLUE, _ = COLOURS
STATE_COLORS = {
    "ramp": SKY_BLUE,
    "spike": "#F0E442",
    "inhibited": RED,
    "high": ORANGE,
    "low": "white",
}
RASTER_STYLES: dict[str, dict[str, Any]] = {
    "spike": {"marker": "|", "color": "black", "markersize": 17, "markeredgewidth": 3},
    "inhibited": {"marker": "v", "color": RED, "markersize": 5},
    "high": {"marker": "^", "color": ORANGE},
    "low": {"marker": "v", "color": "0.3"},
    "lost": {"marker": "x", "color": BLUE, "markersize": 6},
}
SIGNAL_STYLE: dict[str, Any] = {"marker": "o", "color": GREEN, "markersize": 9, "linestyle": ""}
STATE_HANDLE_STYLE: dict[str, Any] = {
    "marker": "o",
    "markersize": 9,
    "markeredgecolor": "black",
    "linestyle": "",
}
LEGEND_OPTIONS: dict[str, Any] = {
    "loc": "lower right",
    "bbox_to_anchor": (1, 1),
    "ncols": 4,
    "frameon": False,
    "fontsize": 10,
    "handletextpad": 0,
    "columnspacing": 0.4,
    "borderpad": 0,
    "borderaxespad": 0.3,
}
MAX_FULL_SIZE_SIGNALS = 30
"""With more signals in flight, their markers shrink so that the graph stays visible."""
MAX_DETAILED_RASTER_ROWS = 20
"""A raster with more rows shows only spikes."""
MAX_RASTER_LABELS = 9


class GraphPanel:
    """The graph of `model` in `ax`: neurons colored by state, and a marker for each signal."""

    def __init__(self, ax: Axes, model: LiveModel) -> None:
        self._model = model
        positions = model.positions
        self._segments = {
            edge: np.array([positions[edge[0]], positions[edge[1]]]) for edge in model.edges
        }
        self._edges = LineCollection(list(self._segments.values()), colors="0.75", linewidths=1)
        ax.add_collection(self._edges)
        node_size = 380 if len(positions) <= 12 else 170
        x, y = np.transpose(list(positions.values()))
        self._nodes = ax.scatter(x, y, s=node_size, c="white", edgecolors="black")
        (self._signals,) = ax.plot([], [], **SIGNAL_STYLE)
        self.artists: list[Artist] = [self._edges, self._nodes, self._signals]
        self._add_node_labels(ax)
        handles = [
            Line2D([], [], color=STATE_COLORS[state], label=label, **STATE_HANDLE_STYLE)
            for state, label in model.state_labels.items()
        ]
        handles.append(Line2D([], [], label="signal", **SIGNAL_STYLE))
        ax.legend(handles=handles, **LEGEND_OPTIONS)
        title = "Graph (a part)" if model.is_truncated else "Graph"
        ax.set(xlim=(-0.3, 1.35), ylim=(-0.02, 1.02), title=title)
        ax.axis("off")

    def _add_node_labels(self, ax: Axes) -> None:
        for node, (x, y) in self._model.positions.items():
            label = escape_text(format_node(node)[:20])
            suffix = label.rpartition(" ")[2]
            if 0.2 < x < 0.8 and len(suffix) <= 3:
                # Edges would cross a label beside an inner node, so its index goes inside it.
                self.artists.append(ax.text(x, y, suffix, ha="center", va="center", size=9))
                continue
            is_left = x < 0.5
            ax.annotate(
                label,
                (x, y),
                (-14 if is_left else 14, 0),
                textcoords="offset points",
                ha="right" if is_left else "left",
                va="center",
                size=11,
            )

    def update(self) -> None:
        """Update the neuron colors, the signal positions and the edge widths."""
        model = self._model
        states = [model.activity.neuron_states.get(node, "") for node in model.positions]
        colors = [STATE_COLORS[state] if state in model.state_labels else "0.9" for state in states]
        self._nodes.set_facecolor(colors)
        points = []
        for signal in model.activity.in_flight_signals.values():
            if signal.edge in self._segments:
                start, end = self._segments[signal.edge]
                progress = signal.compute_progress(model.simulation.now)
                points.append(start + (0.1 + 0.8 * progress) * (end - start))
        self._signals.set_data(np.reshape(points, (-1, 2)).T)
        shrink_factor = np.sqrt(max(len(points) / MAX_FULL_SIZE_SIGNALS, 1))
        self._signals.set_markersize(SIGNAL_STYLE["markersize"] / shrink_factor)
        weights = model.get_normalized_weights()
        if weights is not None:
            self._edges.set_linewidth([0.5 + 6 * abs(weight) for weight in weights])
            self._edges.set_color([BLUE if weight > 0 else RED for weight in weights])


class RasterPanel:
    """The recent events of `model` in `ax`: a row for each neuron, and time 0 at the right."""

    def __init__(self, ax: Axes, model: LiveModel) -> None:
        self._model = model
        self._row_indices = {node: index for index, node in enumerate(model.raster_nodes)}
        row_count = len(self._row_indices)
        labels = {**model.state_labels, "lost": "signal lost"}
        if row_count > MAX_DETAILED_RASTER_ROWS:
            labels = {"spike": labels["spike"]}
        self._lines = {
            kind: ax.plot([], [], linestyle="", label=labels[kind], **style)[0]
            for kind, style in RASTER_STYLES.items()
            if kind in labels
        }
        (self._trial_lines,) = ax.plot([], [], color="0.85", linewidth=1)
        self.artists: list[Artist] = [self._trial_lines, *reversed(self._lines.values())]
        labelled_nodes = model.raster_nodes[:: (row_count - 1) // MAX_RASTER_LABELS + 1]
        ax.set_yticks(
            [self._row_indices[node] for node in labelled_nodes],
            [escape_text(format_node(node)[:14]) for node in labelled_nodes],
            size=10,
        )
        duration = model.raster_duration
        ax.set(xlim=(-duration, 0.01 * duration), ylim=(row_count - 0.4, -0.6))
        ax.set(xlabel=f"time before now ({model.time_unit})", title="Raster")
        ax.legend(markerscale=0.8, **LEGEND_OPTIONS)

    def update(self) -> None:
        """Update the event markers and the vertical line at the start of each trial."""
        activity = self._model.activity
        now = self._model.simulation.now
        points: dict[str, list[tuple[float, int]]] = {kind: [] for kind in self._lines}
        for time, kind, node in reversed(activity.raster_events):
            if time < now - self._model.raster_duration:
                break
            if kind in points and node in self._row_indices:
                points[kind].append((time - now, self._row_indices[node]))
        for kind, line in self._lines.items():
            line.set_data(np.reshape(points[kind], (-1, 2)).T)
        # Each trial has three vertices: top, bottom, and a NaN that breaks the line.
        x = np.repeat([event.time - now for event in activity.trial_events], 3)
        self._trial_lines.set_data(x, np.resize([-1, len(self._row_indices), np.nan], len(x)))
