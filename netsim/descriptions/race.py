"""The neurons and trials of a race: winner-take-all by time to first spike."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from netsim.descriptions.checks import (
    Description,
    Range,
    UnitInterval,
    check_choice,
    check_finite_array,
    check_indices,
    check_instance,
    check_int,
    copy_read_only,
)
from netsim.descriptions.distances import Distance
from netsim.descriptions.distributions import (
    MAX_TIME,
    Distribution,
    check_duration,
    check_timing_error,
)
from netsim.descriptions.neurons import Neuron, Source
from netsim.descriptions.signal_functions import SignalFunction
from netsim.errors import InputError

DISTANCES = ("squared", "euclidean", "dot")
SQUARED, EUCLIDEAN, DOT, USER_DEFINED = range(4)
MAX_TRIALS = 100_000_000
MAX_CLASSES = 2**31
MAX_LIVE_VALUES = 500_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Trials(Description):
    """The samples and labels that a race presents, one in each trial.

    The `Input` and `Teacher` neurons that share one `Trials` object send simultaneously. The arrays
    are copied, unless they and the memory that they view are read-only.

    Parameters
    ----------
    samples : array_like of shape (rows, features)
        The data.
    labels : array_like of int of shape (rows,), optional
        The class index of each row, from 0. A `Teacher` requires them.
    order : array_like of int, optional
        The row index of each trial. By default each row is presented once, in order.
    period : float or Distribution, optional
        The time between trials. By default the next trial starts once none of this race's signals
        is in flight, and no ramp or win signal is active.
    signal : SignalFunction, optional
        A function S. The inputs then send S(x) instead of x.
    batch : int, default 0
        Selects the random streams. With one seed, all batches have the same mismatch, and
        independent draws for everything else.
    """

    samples: Any
    labels: Any = None
    order: Any = None
    period: float | Distribution | None = None
    signal: SignalFunction | None = None
    batch: int = 0

    def __post_init__(self) -> None:
        self._set_field("samples", copy_read_only(check_finite_array("samples", self.samples, 2)))
        if not self.samples.size:
            raise InputError(f"samples need a row and a feature, not shape {self.samples.shape}")
        row_count = len(self.samples)
        order = np.arange(row_count) if self.order is None else self.order
        self._set_field("order", copy_read_only(check_indices("order", order, row_count)))
        check_int("the number of trials", len(self), 1, MAX_TRIALS)
        self._set_field("batch", check_int("batch", self.batch, 0, 2**63 - 1))
        if self.labels is not None:
            self._set_field(
                "labels", copy_read_only(check_indices("labels", self.labels, MAX_CLASSES))
            )
            if len(self.labels) != row_count:
                raise InputError(f"there are {len(self.labels)} labels for {row_count} samples")
        if self.period is not None:
            self._set_field(
                "period", check_duration("period", self.period, positive=True, of_link=False)
            )
        if self.signal is not None:
            check_instance("Trials.signal", self.signal, SignalFunction, "Logistic()")

    def __len__(self) -> int:
        return len(self.order)

    def __repr__(self) -> str:
        return f"<{len(self)} trials on samples of shape {self.samples.shape}>"


class LiveTrials(Trials):
    """Trials whose samples are the signals that the network sends to the race's inputs.

    Each input sends the sum of weight * held signal over its incoming edges, which may come from
    ordinary neurons or from another race's competitors.

    Parameters
    ----------
    count : int
        Maximum number of trials.
    features : int
        Number of inputs.
    period : float or Distribution, optional
        The time between trials. By default a sample is taken whenever `needs` inputs hold a new
        nonzero value, and is queued until the race is idle. A win signal counts in one sample.
    needs : int, default 1
        Number of inputs that must hold a new nonzero value. It must be 1 if `period` is given.
    """

    needs: int

    def __init__(
        self, count: int, features: int, period: float | Distribution | None = None, needs: int = 1
    ) -> None:
        features = check_int("features", features, 1, MAX_LIVE_VALUES)
        count = check_int("count", count, 1, min(MAX_TRIALS, MAX_LIVE_VALUES // features))
        placeholder = np.zeros((count, features))  # each run fills its own copy
        placeholder.flags.writeable = False
        super().__init__(placeholder, period=period)
        self._set_field("needs", check_int("needs", needs, 1, features))
        if period is not None and needs > 1:
            raise InputError("`needs` has no effect with a period, which schedules the trials")

    def __repr__(self) -> str:
        return f"<{len(self)} live trials on {self.samples.shape[1]} inputs>"


@dataclass(frozen=True)
class Input(Source):
    """A source that sends one feature of each trial's sample, tagged with the trial's index.

    Parameters
    ----------
    trials : Trials
        The trials of its race.
    feature : int
        The column index in `trials.samples`.
    """

    trials: Trials
    feature: int

    def __post_init__(self) -> None:
        check_instance("Input.trials", self.trials, Trials, "Trials(samples)")
        max_feature = self.trials.samples.shape[1] - 1
        self._set_field("feature", check_int("Input.feature", self.feature, 0, max_feature))


@dataclass(frozen=True)
class Teacher(Source):
    """A source that sends each trial's label, tagged with the trial's index.

    Parameters
    ----------
    trials : Trials
        The trials of its race, which must have labels.
    """

    trials: Trials

    def __post_init__(self) -> None:
        check_instance("Teacher.trials", self.trials, Trials, "Trials(samples, labels)")
        if self.trials.labels is None:
            raise InputError("a Teacher needs Trials with labels")


@dataclass(frozen=True, kw_only=True)
class Competitor(Neuron):
    """A neuron whose time to first spike grows with the distance from its weights to the sample.

    It starts a timer, its ramp, at the first signal of a trial. Unless another competitor's spike
    inhibits it, it fires after

        base + distance + mismatch + jitter + conscience * fraction of recent wins

    Edges to competitors and interneurons carry its spikes. Its own synapses, and all other outgoing
    edges, receive its win signal.

    Parameters
    ----------
    label : int, default 0
        Its class index.
    distance : {"squared", "euclidean", "dot"} or Distance, default "squared"
        The distance between its weights and its held signals; "dot" is their negated dot product.
        One unit of distance is one unit of time.
    position : (float, float), optional
        Its coordinates on a map, in grid units, which its spikes carry.
    jitter : float or Distribution, default 0
        Timing error that is drawn for each trial, in units of time. A number is the standard
        deviation of a Gaussian.
    mismatch : float or Distribution, default 0
        Like `jitter`, but drawn once for each competitor.
    clock_mismatch : float, default 0
        Standard deviation of the logarithm of a factor on the ramp's whole duration, drawn once
        for each competitor: 0.05 is about 5%.
    base : float, optional
        Constant part of the ramp, in units of time. The default is six standard deviations of
        jitter and mismatch, plus ten times the mean of an input delay's random part, plus the time
        that the inputs occupy a bus, plus, for "dot", the largest expected product. All competitors
        of a race use the largest such default.
    weight_noise : float, default 0
        Standard deviation of a Gaussian perturbation of each learning weight as a ramp starts.
    pulse : float, optional
        How long the win signal stays 1, in units of time. The default is 1 if an outgoing edge
        carries it or a law on its own synapses acts in continuous time, else 0.
    conscience : float, default 0
        Delay, in units of time, of a competitor that has won all recent trials.
    conscience_rate : float, default 0.01
        In each trial, ``fraction += conscience_rate * (fired - fraction)``.
    covariance_rate : float, default 0
        On each win, before m is updated, ``K += covariance_rate * ((x - m)(x - m)^T - K)``.
    """

    label: int = 0
    distance: str | Distance = "squared"
    position: tuple[float, float] | None = None
    jitter: float | Distribution = 0.0
    mismatch: float | Distribution = 0.0
    clock_mismatch: Annotated[float, Range(0, 3)] = 0.0
    base: float | None = None
    weight_noise: Annotated[float, Range(0, MAX_TIME)] = 0.0
    pulse: float | None = None
    conscience: Annotated[float, Range(0, MAX_TIME)] = 0.0
    conscience_rate: UnitInterval = 0.01
    covariance_rate: UnitInterval = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_field("label", check_int("Competitor.label", self.label, 0, MAX_CLASSES - 1))
        if isinstance(self.distance, str):
            check_choice("distance", self.distance, DISTANCES)
        else:
            check_instance("distance", self.distance, Distance, '"squared", or YourDistance()')
        if self.position is not None:
            self._set_field(
                "position", tuple(check_finite_array("position", self.position, 1).tolist())
            )
            if len(self.position) != 2:
                raise InputError(f"position must be a pair (x, y), not {self.position}")
        self._set_field("jitter", check_timing_error("jitter", self.jitter))
        self._set_field("mismatch", check_timing_error("mismatch", self.mismatch))
        for name in ("base", "pulse"):
            if getattr(self, name) is not None:
                self._check_field(name, 0, MAX_TIME)


@dataclass(frozen=True)
class Interneuron(Neuron):
    """A neuron that immediately forwards every spike it receives to competitors."""
