"""The live model of an arbitrary graph, with its weights plotted against time."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import fmean
from types import MappingProxyType

import networkx as nx
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from netsim.descriptions.link import Link
from netsim.descriptions.race import Teacher
from netsim.errors import InputError
from netsim.simulation.layout.network import Edge
from netsim.simulation.simulation import Simulation
from netsim.watch.live_model import (
    Fault,
    LiveModel,
    SliderParameter,
    get_mean,
    lay_out_column,
    rescale_fault,
)

MAX_EDGES = 10_000
MAX_DISPLAYED_NODES = 20
MAX_PLOTTED_WEIGHTS = 30
HISTORY_DURATION = 150.0
"""The length of the weight plot's time axis."""
WEIGHT_AXIS_MARGIN = 1.05
MAX_WEIGHT_AXIS_LIMIT = 1e300
"""Matplotlib overflows on a larger range."""
LINK_SLIDER_MAXIMA = {"delay": 5.0, "loss": 1.0, "link_noise": 3.0}
BROWNIAN_SLIDER_MAXIMUM = 2.0


class GraphModel(LiveModel):
    """A live model of `graph`, simulated with `seed`.

    Each slider starts at the mean over the edges. Once it is moved, all edges take its value.
    """

    progress_unit = "time units"
    time_unit = "time units"
    state_labels = MappingProxyType({"high": "above 0", "low": "0 or below", "spike": "fired"})
    ends_with_last_event = False
    raster_duration = 30.0
    min_weight_axis_limit = 1.0

    def __init__(self, graph: nx.DiGraph, seed: int = 0) -> None:
        edge_count = graph.number_of_edges()
        if not 0 < edge_count <= MAX_EDGES:
            raise InputError(f"a live view takes 1 to {MAX_EDGES:,} edges, not {edge_count:,}")
        self._graph = graph.copy()
        self._seed = seed
        self._build_simulation()  # Validates the graph before its attributes are read.
        self._links = {edge: data.get("link") or Link() for edge, data in graph.edges.items()}
        self._numeric_edges = [
            edge for edge in graph.edges if not isinstance(graph.nodes[edge[0]]["neuron"], Teacher)
        ]
        self._plastic_edges = [edge for edge, data in graph.edges.items() if data.get("law")]
        self._plotted_edges = list(self._plastic_edges or graph.edges)[:MAX_PLOTTED_WEIGHTS]
        self._create_parameters(graph)
        self._lay_out_graph(graph)
        self.restart()

    def _create_parameters(self, graph: nx.DiGraph) -> None:
        self._initial_faults: dict[str, Fault] = {}
        self.parameters = {}
        for name, maximum in LINK_SLIDER_MAXIMA.items():
            faults = [getattr(link, name.removeprefix("link_")) for link in self._links.values()]
            is_uniform = len(set(faults)) == 1
            self._initial_faults[name] = faults[0] if is_uniform else fmean(map(get_mean, faults))
            value = get_mean(self._initial_faults[name])
            if name != "loss":
                maximum = max(maximum, 2 * value)
            self.parameters[name] = SliderParameter(value, maximum)
        if self._plastic_edges:
            value = fmean(graph.edges[edge]["law"].noise for edge in self._plastic_edges)
            maximum = max(BROWNIAN_SLIDER_MAXIMUM, 2 * value)
            self.parameters["brownian_noise"] = SliderParameter(value, maximum)

    def _lay_out_graph(self, graph: nx.DiGraph) -> None:
        displayed_nodes = set(sorted(graph, key=graph.degree, reverse=True)[:MAX_DISPLAYED_NODES])
        self.raster_nodes = [node for node in graph if node in displayed_nodes]
        self.edges = [edge for edge in graph.edges if displayed_nodes.issuperset(edge[:2])]
        self.is_truncated = len(graph) > MAX_DISPLAYED_NODES
        left_count = (len(self.raster_nodes) + 1) // 2
        columns = lay_out_column(self.raster_nodes[:left_count], -0.9)
        columns |= lay_out_column(self.raster_nodes[left_count:], 0.9)
        # On an ellipse, but evenly spaced in height, so that the node labels do not overlap.
        self.positions = {
            node: (0.5 + x * np.sqrt(y - y * y), y) for node, (x, y) in columns.items()
        }

    def _build_simulation(self) -> Simulation:
        self._history: deque[list[float]] = deque()
        return Simulation(self._graph, self._seed)

    def _apply_parameters(self) -> None:
        for name, initial_fault in self._initial_faults.items():
            parameter = self.parameters[name]
            if parameter.is_modified:
                # A teacher's links carry class labels, which take no noise.
                edges = self._numeric_edges if name == "link_noise" else None
                fault = rescale_fault(initial_fault, get_mean(initial_fault), parameter.value)
                self.simulation.set_link(edges, **{name.removeprefix("link_"): fault})
        if self._plastic_edges and self.parameters["brownian_noise"].is_modified:
            self.simulation.set_noise(self.parameters["brownian_noise"].value, self._plastic_edges)

    def _get_mean_delay(self, edge: Edge) -> float:
        parameter = self.parameters["delay"]
        return parameter.value if parameter.is_modified else get_mean(self._links[edge].delay)

    def _run_simulation(self, amount: float) -> None:
        # A spike is instantaneous, so it is displayed for one frame.
        self.activity.neuron_states = {
            node: state for node, state in self.activity.neuron_states.items() if state != "spike"
        }
        self.simulation.run(self.simulation.now + amount, progress=False)

    def get_normalized_weights(self) -> Sequence[float]:
        """Return the weights of `edges` as fractions of the weight axis limit."""
        return np.clip(self.simulation.weights(self.edges) / self._ax.get_ylim()[1], -1, 1).tolist()

    def format_status(self) -> str:
        """Return the time and the signal counts."""
        counts = self.simulation.counts
        return (
            f"Time {self.simulation.now:,.1f}. Signals: {counts.sent:,} sent, {counts.lost:,} "
            f"lost, {counts.dropped:,} out of date, {counts.in_flight:,} in flight."
        )

    def create_learning_plot(self, ax: Axes) -> list[Artist]:
        """Create a line in `ax` for each plotted weight, and return the lines."""
        self._ax = ax
        self._lines = [ax.plot([], [], linewidth=1.3)[0] for _ in self._plotted_edges]
        title = f"Weights of {len(self._plotted_edges)} of the {len(self._graph.edges):,} edges"
        limit = self.min_weight_axis_limit
        ax.set(xlim=(-HISTORY_DURATION, 0), ylim=(-limit, limit), title=title)
        ax.set(xlabel="time before now (time units)", ylabel="weight")
        return list(self._lines)

    def _get_line_values(self) -> list[float]:
        """Return the current value of each line in the weight plot."""
        return self.simulation.weights(self._plotted_edges).tolist()

    def update_learning_plot(self) -> None:
        """Append the current weights to the lines, and rescale the weight axis."""
        now = self.simulation.now
        self._history.append([now, *self._get_line_values()])
        while self._history[0][0] < now - HISTORY_DURATION:
            self._history.popleft()
        times, *columns = np.transpose(self._history)
        for line, values in zip(self._lines, columns, strict=True):
            line.set_data(times - now, values)
        self._rescale_weight_axis(float(np.nanmax(np.abs(columns))))

    def _rescale_weight_axis(self, peak: float) -> None:
        """Fit the axis to the largest visible magnitude `peak`.

        The limit changes by factors of 2, since each change redraws the whole figure.
        """
        limit = self.min_weight_axis_limit
        if peak > limit:
            required_limit = min(WEIGHT_AXIS_MARGIN * peak, MAX_WEIGHT_AXIS_LIMIT)
            limit *= 2.0 ** math.ceil(math.log2(required_limit / limit))
        if limit != self._ax.get_ylim()[1]:
            self._ax.set_ylim(-limit, limit)
            self._ax.figure.canvas.draw_idle()
