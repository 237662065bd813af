"""The live model of an estimator's race, with its prototypes plotted over the data."""

import copy
import itertools
import math
from collections import deque
from collections.abc import Hashable
from types import MappingProxyType
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from sklearn.base import clone

from netsim.arrays import Array
from netsim.builders.equip import equip
from netsim.descriptions.distributions import Distribution
from netsim.descriptions.laws import RandomCompetitive
from netsim.estimators.base import RaceEstimator
from netsim.plots.plane import (
    Plane,
    build_class_styles,
    draw_samples,
    get_prototype_class_style,
    get_prototype_marker_style,
    subsample_rows,
)
from netsim.simulation.layout.network import Edge
from netsim.simulation.simulation import Simulation
from netsim.watch.live_model import (
    LiveModel,
    SliderParameter,
    get_mean,
    lay_out_column,
    rescale_fault,
)
from netsim.watch.offscreen import OffscreenMarkers

MAX_DISPLAYED_INPUTS = 8
MAX_DISPLAYED_COMPETITORS = 12
TRAIL_LENGTH = 40
STATUS_TRIAL_COUNT = 50
"""The number of recent trials that the rates in the status line cover."""
CONTINUOUS_LEARNING_PARAMETERS: dict[str, Any] = {
    "learning_rate": 0.1,
    "schedule": "constant",
    "presentations": 100_000,
}
DEMO_PARAMETERS: dict[str, Any] = CONTINUOUS_LEARNING_PARAMETERS | {
    "jitter": 0.05,
    "inhibition_delay": 0.3,
    "input_delay": 0.6,
}


def make_demo_data() -> tuple[Array, Array]:
    """Return 450 samples in three separated clusters, and an initial prototype near each."""
    angles = np.radians([90, 210, 330])
    centers = np.c_[np.cos(angles), np.sin(angles)]
    samples = centers.repeat(150, axis=0) + np.random.default_rng(0).normal(0, 0.2, (450, 2))
    return samples, 0.8 * centers + 0.25 * centers[:, ::-1] * [1, -1]


class RaceModel(LiveModel):
    """A live model of fitting `estimator` to `X` and `y`."""

    progress_unit = "trials"
    time_unit = "units of distance"
    state_labels = MappingProxyType({"ramp": "ramping", "spike": "fired", "inhibited": "inhibited"})
    ends_with_last_event = True

    def __init__(self, estimator: RaceEstimator, X: Any, y: Any = None) -> None:
        self._initial_estimator = clone(estimator)
        self._estimator = clone(estimator).set_params(engine="agents")
        self._estimator.start(X, y)  # Validates the parameters before the sliders read them.
        self._X = np.array(X, float)
        self._y = None if y is None else np.array(y)
        total_variance = float(self._X.var(axis=0).sum()) or 1.0
        feature_scale = math.sqrt(total_variance / self._X.shape[1])
        is_euclidean = estimator.distance == "euclidean"
        time_scale = math.sqrt(total_variance) if is_euclidean else total_variance
        self.parameters = {
            "inhibition_delay": self._create_parameter("inhibition_delay", 3 * time_scale),
            "inhibition_loss": SliderParameter(estimator.inhibition_loss, 1.0),
            "jitter": self._create_parameter("jitter", 0.3 * time_scale),
            "input_delay": self._create_parameter("input_delay", 3 * time_scale),
            "input_loss": SliderParameter(estimator.input_loss, 1.0),
            "input_noise": self._create_parameter("input_noise", feature_scale),
        }
        max_jitter = self.parameters["jitter"].maximum
        if estimator.period is None:
            # A ramp's base duration is fixed at the start, so it must cover the slider's range.
            self._estimator.set_params(jitter=max_jitter)
        delays = self.parameters["input_delay"].value + self.parameters["inhibition_delay"].value
        self_timed_period = 6 * max_jitter + time_scale + delays
        self._nominal_trial_duration = get_mean(estimator.period or self_timed_period)
        self.raster_duration = 10 * self._nominal_trial_duration
        self._lay_out_graph()
        self.restart()

    def _create_parameter(self, name: str, maximum: float) -> SliderParameter:
        value = _get_fault_size(name, getattr(self._initial_estimator, name))
        return SliderParameter(value, max(_round_to_one_digit(maximum), 2 * value))

    def _lay_out_graph(self) -> None:
        prototype_count, feature_count = self._estimator.prototypes_.shape
        self._prototype_labels = getattr(self._estimator, "prototype_labels_", None)
        self._inputs: list[Hashable] = [("input", index) for index in range(feature_count)]
        self._teachers: list[Hashable] = [] if self._prototype_labels is None else ["teacher"]
        self._competitors = [("competitor", index) for index in range(prototype_count)]
        self.raster_nodes = self._competitors
        sources = self._inputs[:MAX_DISPLAYED_INPUTS] + self._teachers
        competitors = self._competitors[:: math.ceil(prototype_count / MAX_DISPLAYED_COMPETITORS)]
        self.positions = (
            lay_out_column(sources, 0)
            | lay_out_column(competitors, 0.5)
            | lay_out_column(["interneuron"], 1)
        )
        self.is_truncated = (
            prototype_count > MAX_DISPLAYED_COMPETITORS or feature_count > MAX_DISPLAYED_INPUTS
        )
        self.edges = [
            *itertools.product(sources, competitors),
            *itertools.product(competitors, ["interneuron"]),
            *itertools.product(["interneuron"], competitors),
        ]

    def _build_simulation(self) -> Simulation:
        self._trail_points: deque[Array] = deque(maxlen=TRAIL_LENGTH)
        return self._estimator.start(self._X, self._y)

    def _apply_parameters(self) -> None:
        estimator = copy.copy(self._initial_estimator)
        for name in self.parameters.keys() & vars(estimator).keys():
            fault = getattr(estimator, name)
            size = self.parameters[name].value
            setattr(estimator, name, rescale_fault(fault, _get_fault_size(name, fault), size))
        for sources, link in (
            (["interneuron"], estimator.build_link("inhibition")),
            (self._inputs, estimator.build_link("input", estimator.input_noise)),
            (self._teachers, estimator.build_link("input")),
        ):
            if edges := list(itertools.product(sources, self._competitors)):
                self.simulation.set_link(edges, delay=link.delay, loss=link.loss, noise=link.noise)
        self.simulation.set_competitors(jitter=estimator.jitter)

    def _get_mean_delay(self, edge: Edge) -> float:
        if edge[1] == "interneuron":
            return 0.0
        name = "inhibition_delay" if edge[0] == "interneuron" else "input_delay"
        return self.parameters[name].value

    def _run_simulation(self, amount: float) -> None:
        """Run for about `amount` trials, converted to time by the recent median trial duration.

        A trial that has outlasted the median uses its elapsed time, so that it does not stall
        the view.
        """
        now = self.simulation.now
        recent_trials = list(self.activity.trial_events)[-6:]
        start_times = [event.time for event in recent_trials] or [now]
        typical_duration = self._nominal_trial_duration
        if len(start_times) > 1:
            typical_duration = np.median(np.diff(start_times))
        duration = max(typical_duration, now - start_times[-1]) or self._nominal_trial_duration
        started_count = recent_trials[-1].trial + 1 if recent_trials else 0
        max_count = started_count + math.ceil(amount)
        trial_limit = max_count if max_count < self._estimator.planned_presentations_ else None
        self.simulation.run(now + amount * duration, trials=trial_limit, progress=False)

    def format_status(self) -> str:
        """Return the trial number, the recent error rates, and any merging or divergence."""
        race = self.simulation.race()
        if race.trials < 2:
            return "The first trial"
        recent = slice(-STATUS_TRIAL_COUNT - 1, -1)  # The last trial may still be running.
        winner_counts = race.winners[recent]
        status = (
            f"Trial {race.trials - 1:,}. In the last {len(winner_counts)}: "
            f"{winner_counts.mean():.1f} winners a trial, "
            f"{race.wrong[recent].mean():.0%} with the wrong one first."
        )
        for condition, prototypes in {"merged": race.merged, "diverging": race.diverging}.items():
            if prototypes:
                status += f" {len(prototypes)} prototypes {condition}."
        return status

    def create_learning_plot(self, ax: Axes) -> list[Artist]:
        """Plot the data in `ax`, and return the artists of the prototypes and current sample."""
        prototype_count = len(self._competitors)
        samples, labels = subsample_rows(self._X, self._y, self._X.shape[1])
        self._plane = Plane.from_samples(samples)
        styles = build_class_styles(labels, self._prototype_labels)
        draw_samples(ax, self._plane.project(samples), labels, styles)
        self._plane.label_axes(ax)
        ax.set_title("Prototypes, and the present sample (+)")
        (self._trails,) = ax.plot([], [], color="0.15", linewidth=1.2)
        marker_style = get_prototype_marker_style(prototype_count)
        marker_style["markersize"] *= 1.4
        self._markers = [
            ax.plot(
                [],
                [],
                **get_prototype_class_style(index, self._prototype_labels, styles),
                **marker_style,
            )[0]
            for index in range(prototype_count)
        ]
        self._index_labels = []
        if prototype_count <= MAX_DISPLAYED_COMPETITORS:
            self._index_labels = [
                ax.text(0, 0, str(index), ha="center", va="center", size=10, clip_on=True)
                for index in range(prototype_count)
            ]
        (self._sample_marker,) = ax.plot([], [], "k+", markersize=16, markeredgewidth=2.5)
        self._offscreen_markers = OffscreenMarkers(ax, prototype_count)
        return [
            self._trails,
            self._sample_marker,
            *self._offscreen_markers.artists,
            *self._markers,
            *self._index_labels,
        ]

    def update_learning_plot(self) -> None:
        """Update the prototypes, their trails and the current sample."""
        points = self._plane.project(self._estimator.read_prototypes(self.simulation))
        if not self._trail_points or (points != self._trail_points[-1]).any():
            self._trail_points.append(points)
        line_breaks = np.full_like(points, np.nan)
        self._trails.set_data(np.stack([*self._trail_points, line_breaks], axis=1).reshape(-1, 2).T)
        points = self._offscreen_markers.clamp_points(points)
        for marker, point in zip(self._markers, points, strict=True):
            marker.set_data(point[:, None])
        for label, point in zip(self._index_labels, points, strict=False):
            label.set_position(point)
        row_indices = [int(event.value) for event in list(self.activity.trial_events)[-1:]]
        self._sample_marker.set_data(self._plane.project(self._X[row_indices]).T)


class RandomCompetitiveModel(RaceModel):
    """A quantizer's race under the random linear competitive law, at its `learning_rate`."""

    def _build_simulation(self) -> Simulation:
        race = super()._build_simulation()
        law = RandomCompetitive(rate=self._estimator.learning_rate)
        graph = equip(race.graph, law=lambda source, *_: law if source in self._inputs else None)
        return Simulation(graph, race.seed)

    def _apply_parameters(self) -> None:
        super()._apply_parameters()
        maximum = _round_to_one_digit(0.1 * self._X.std(axis=0).mean()) or 0.1
        noise = self.parameters.setdefault("brownian_noise", SliderParameter(maximum / 10, maximum))
        input_edges = list(itertools.product(self._inputs, self._competitors))
        self.simulation.set_noise(noise.value, input_edges)

    def create_learning_plot(self, ax: Axes) -> list[Artist]:
        """Create the plot of a race in `ax`, with the law as its title."""
        artists = super().create_learning_plot(ax)
        ax.set_title(r"$dm_j = c\,S_j\,(x - m_j)\,dt + \sigma\,dB$, with the sample $x$ at +")
        return artists


def _get_fault_size(name: str, fault: float | Distribution) -> float:
    """Return the standard deviation of a jitter, or the mean of any other fault."""
    return fault.sd if name == "jitter" and isinstance(fault, Distribution) else get_mean(fault)


def _round_to_one_digit(value: float) -> float:
    return float(f"{value:.1g}")
