"""Learning laws that update a competitor's weights in one step when it fires."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from netsim.descriptions.checks import (
    NonNegative,
    Positive,
    UnitInterval,
    check_choice,
    check_finite_array,
    check_float,
)
from netsim.descriptions.laws import Law
from netsim.errors import InputError

SCHEDULES = ("linear", "constant", "harmonic")

# Which competitors fire: all, the first, the first two, or the first correct and first incorrect.
ALL_COMPETITORS, FIRST, FIRST_TWO, FIRST_CORRECT_AND_INCORRECT = range(4)
MIN_RELEVANCE = 1e-9  # a multiplicative update could not recover from 0


class Win:
    """The context that `CompetitiveLaw.gain` and `CompetitiveLaw.reweigh` receive.

    `gain` may assign `memory`. The rest is read-only.

    Attributes
    ----------
    rate : float
        The scheduled learning rate of this trial.
    correct : bool
        Whether the competitor's label equals the trial's. True without a teacher.
    distance : float
        The distance at which the competitor fired or, if it was inhibited, at which the winner did.
    partner_correct : bool
        `correct` of the other winner, under a law with two winners.
    partner_distance : float
        `distance` of the other winner, under a law with two winners.
    rank : int
        The number of this trial's spikes that the competitor has received.
    grid_distance : float
        The distance from its position to the winner's, or 0 if it fired itself.
    width : float
        The neighborhood width in this trial, under a `NeighbourhoodLaw`.
    fired_before : bool
        Whether it also fired in the previous trial.
    updates : int
        The number of its earlier updates.
    memory : float
        A state variable that persists between updates, starting at 0.
    """

    rate: float
    correct: bool
    distance: float
    partner_correct: bool
    partner_distance: float
    rank: int
    grid_distance: float
    width: float
    fired_before: bool
    updates: int
    memory: float


@dataclass(frozen=True, kw_only=True)
class CompetitiveLaw(Law):
    """Base class of laws that apply ``m += gain * (x - m)`` to a winner's weights m for a sample x.

    A subclass defines `gain`, and may override `jump`.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        The learning rate in trial k of N is ``rate * (N - k) / N`` ("linear"), ``rate``
        ("constant"), ``rate / (k + 1)`` ("harmonic"), or entry k of the sequence, in which case
        `rate` is ignored.
    """

    rate: NonNegative = 0.03
    schedule: str | Sequence[float] = "linear"

    supervised: ClassVar[bool] = False
    """Whether a winner waits for the trial's label."""
    winners: ClassVar[int] = FIRST
    """Which competitors fire. With two winners, each waits for the other's spike."""
    follows: ClassVar[bool] = False
    """Whether a competitor also learns when a winner's spike inhibits it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.schedule, str):
            check_choice("schedule", self.schedule, SCHEDULES)
        else:
            rates = check_finite_array("schedule", self.schedule, 1)
            check_float("each rate in schedule", rates.min(initial=0).item(), 0)
            self._set_field("schedule", tuple(rates.tolist()))

    def rates(self, trials: int) -> NDArray[np.float64]:
        """Return the learning rate of each of `trials` trials."""
        if not isinstance(self.schedule, str):
            if len(self.schedule) < trials:
                raise InputError(f"schedule has {len(self.schedule)} rates for {trials} trials")
            return np.array(self.schedule[:trials])
        if self.schedule == "linear":
            return self.rate * np.arange(trials, 0, -1) / trials
        if self.schedule == "harmonic":
            return self.rate / np.arange(1, trials + 1)
        return np.full(trials, self.rate)

    def gain(self, win: Win) -> float:
        """Return the signed step size for the context `win`. A gain of 0 skips the update."""
        raise NotImplementedError

    def jump(self, weight: float, pre: float, gain: float) -> float:
        """Return the new value of `weight`, given the held signal `pre` and the `gain`."""
        return weight + gain * (pre - weight)

    def reweigh(self, relevance: float, share: float, gain: float, win: Win) -> float:
        """Return a synapse's new relevance. The class must declare ``state = ("relevance",)``.

        It precedes `jump`. The competitor then rescales its relevances to preserve their sum.

        Parameters
        ----------
        relevance : float
            The present relevance.
        share : float
            The synapse's distance term, divided by the competitor's mean of relevance * term.
        gain : float
            The value that `gain` returned.
        win : Win
            The context of this update.
        """
        return relevance

    def _jump_all(
        self, weight: Any, held: Any, frozen: Any, start: int, stop: int, gain: float, out: Any
    ) -> None:
        # This loop is compiled together with `jump`, so that it can be vectorized.
        for index in range(start, stop):
            out[index - start] = (
                weight[index] if frozen[index] else self.jump(weight[index], held[index], gain)
            )


def has_relevances(law: object) -> bool:
    """Return whether `law` is a competitive law with a relevance on each synapse."""
    return isinstance(law, CompetitiveLaw) and law.state[:1] == ("relevance",)


@dataclass(frozen=True, kw_only=True)
class UCL(CompetitiveLaw):
    """Unsupervised competitive learning: the winner moves towards the sample.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    """

    def gain(self, win: Win) -> float:
        """Return the learning rate."""
        return win.rate


@dataclass(frozen=True, kw_only=True)
class DCL(CompetitiveLaw):
    """Differential competitive learning: the winner moves only if its win signal has risen.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    """

    def gain(self, win: Win) -> float:
        """Return the learning rate, or 0 if the competitor also fired in the previous trial."""
        return 0.0 if win.fired_before else win.rate


@dataclass(frozen=True, kw_only=True)
class LVQ1(CompetitiveLaw):
    """Kohonen's LVQ1: the winner moves towards a sample of its class, and away from any other.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    """

    supervised = True

    def gain(self, win: Win) -> float:
        """Return the learning rate, negated if the winner's label is incorrect."""
        return win.rate if win.correct else -win.rate


@dataclass(frozen=True, kw_only=True)
class OLVQ1(CompetitiveLaw):
    """Optimized LVQ1, in which each prototype has its own learning rate a.

    After an update with sign r, a becomes ``min(rate, a / (1 + r * a))``.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.3
        Initial and maximum value of a, per update. It must be below 1.
    schedule : str or sequence of float, default "linear"
        Ignored.
    """

    rate: float = 0.3
    supervised = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rate >= 1:
            raise InputError(f"OLVQ1 needs a learning rate below 1, not {self.rate!r}")

    def gain(self, win: Win) -> float:
        """Return the prototype's signed learning rate, and store the next rate in `win.memory`."""
        prototype_rate = win.memory if win.updates else self.rate
        gain = prototype_rate if win.correct else -prototype_rate
        win.memory = min(self.rate, prototype_rate / (1.0 + gain))
        return gain


@dataclass(frozen=True, kw_only=True)
class LVQ21(CompetitiveLaw):
    """LVQ2.1: if exactly one of two winners is correct, it is attracted and the other repelled.

    The sample must lie near their border: nearer / farther > (1 - window) / (1 + window), for the
    competitors' own distance. Squared distances give the rule of R's `class` package, and Euclidean
    ones give Kohonen's.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    window : float, default 0.3
        Relative width of the region around the border in which a sample causes an update.
    """

    window: UnitInterval = 0.3
    supervised = True
    winners = FIRST_TWO

    def gain(self, win: Win) -> float:
        """Return the gain of the LVQ2.1 rule."""
        return self.compute_border_gain(win)

    def compute_border_gain(self, win: Win) -> float:
        """Return the signed learning rate if the LVQ2.1 conditions hold, else 0."""
        nearer = min(win.distance, win.partner_distance)
        farther = max(win.distance, win.partner_distance)
        in_window = farther > 0 and nearer / farther > (1 - self.window) / (1 + self.window)
        if win.correct == win.partner_correct or not in_window:
            return 0.0
        return win.rate if win.correct else -win.rate


@dataclass(frozen=True, kw_only=True)
class LVQ3(LVQ21):
    """LVQ3: the LVQ2.1 rule, and if both winners are correct, both are attracted.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    window : float, default 0.3
        Relative width of the region around the border in which a sample causes an update.
    epsilon : float, default 0.1
        Factor on the learning rate when both winners are correct.
    """

    epsilon: NonNegative = 0.1

    def gain(self, win: Win) -> float:
        """Return ``epsilon * rate`` if both winners are correct, else the LVQ2.1 gain."""
        if win.correct and win.partner_correct:
            return self.epsilon * win.rate
        return self.compute_border_gain(win)


@dataclass(frozen=True, kw_only=True)
class GLVQ(CompetitiveLaw):
    """Generalized LVQ: gradient descent on logistic(steepness * mu).

        mu = (d+ - d-) / (d+ + d-)

    d+ and d- are the distances of the first correct and the first incorrect winner. The gradient is
    scaled by d+ + d-, so that the gain does not depend on the features' units and equals the
    learning rate on the border.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    steepness : float, default 2
        Slope of the logistic cost. Larger values confine learning to samples near the border.
    """

    steepness: NonNegative = 2.0
    supervised = True
    winners = FIRST_CORRECT_AND_INCORRECT

    def gain(self, win: Win) -> float:
        """Return the scaled gradient step, negated if the winner's label is incorrect."""
        total = win.distance + win.partner_distance
        if total <= 0:
            return 0.0
        tanh_term = math.tanh(self.steepness * (win.distance - win.partner_distance) / total / 2)
        gain = win.rate * (1 - tanh_term * tanh_term) * 2 * win.partner_distance / total
        return gain if win.correct else -gain


@dataclass(frozen=True, kw_only=True)
class GRLVQ(GLVQ):
    """GLVQ in which each synapse also learns its relevance r, a factor on its distance term.

        r *= exp(-relevance_rate * gain * inputs * term / (d+ + d-))

    One update changes r by at most a factor of e. A feature loses relevance if it adds to the
    correct winner's distance, and gains relevance if it adds to the incorrect winner's. The
    relevances of each competitor start at 1, and keep that mean.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.03
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    steepness : float, default 2
        Slope of the logistic cost. Larger values confine learning to samples near the border.
    relevance_rate : float, default 1
        Learning rate of the relevances, relative to that of the weights.
    """

    relevance_rate: NonNegative = 1.0
    state = ("relevance",)

    def reweigh(self, relevance: float, share: float, gain: float, win: Win) -> float:
        """Return the relevance after the multiplicative update."""
        normalized_term = share * win.distance / (win.distance + win.partner_distance)
        exponent = min(max(-self.relevance_rate * gain * normalized_term, -1.0), 1.0)
        return max(relevance * math.exp(exponent), MIN_RELEVANCE)


@dataclass(frozen=True, kw_only=True)
class FixedRelevances(CompetitiveLaw):
    """A law that never learns, for inference with previously learned relevances."""

    state = ("relevance",)

    def gain(self, win: Win) -> float:
        """Return 0, which skips every update."""
        return 0.0


@dataclass(frozen=True, kw_only=True)
class NeighbourhoodLaw(CompetitiveLaw):
    """Base class of laws under which the winner's neighbors learn too.

    Over the run, 1 / width is interpolated linearly from `width` to `final_width`.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.3
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    width : float or sequence of float, default 3
        Initial width of the neighborhood, in grid units or ranks, or the width in each trial.
    final_width : float, default 0.9
        Width in the last trial. It is ignored if `width` is a sequence.
    """

    rate: float = 0.3
    width: float | Sequence[float] = 3.0
    final_width: Positive = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.width):
            widths = check_finite_array("width", self.width, 1)
            check_float("each width", widths.min(initial=1).item(), 0, above=True)
            self._set_field("width", tuple(widths.tolist()))
        else:
            self._check_field("width", 0, above=True)

    def widths(self, trials: int) -> NDArray[np.float64]:
        """Return the neighborhood width in each of `trials` trials."""
        if not isinstance(self.width, Sequence):
            return 1 / np.linspace(1 / self.width, 1 / self.final_width, trials)
        if len(self.width) < trials:
            raise InputError(f"width has {len(self.width)} entries for {trials} trials")
        return np.array(self.width[:trials])


@dataclass(frozen=True, kw_only=True)
class Kohonen(NeighbourhoodLaw):
    """A self-organizing map: gain = rate * exp(-z**2 / 2), with z = grid distance / width.

    A competitor learns once in a trial: at the first spike that it receives, or as the winner if it
    fires before that. Each competitor requires a `position`.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.3
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    width : float or sequence of float, default 3
        Initial width of the neighborhood, in grid units, or the width in each trial.
    final_width : float, default 0.9
        Width in the last trial. It is ignored if `width` is a sequence.
    reach : float, default 2.5
        Cutoff, in widths: the gain is 0 for ``z >= reach``.
    """

    reach: Positive = 2.5
    follows = True

    def gain(self, win: Win) -> float:
        """Return the learning rate times the truncated Gaussian neighborhood function."""
        z = win.grid_distance / win.width
        return win.rate * math.exp(-z * z / 2) if z < self.reach else 0.0


@dataclass(frozen=True, kw_only=True)
class NeuralGas(NeighbourhoodLaw):
    """Neural gas: every competitor fires and learns, with gain = rate * exp(-rank / width).

    A competitor's rank is the number of spikes that it received before its own. A good initial
    `width` is about half the number of competitors.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 0.3
        Initial learning rate, per update.
    schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
        How the learning rate changes over the trials; see `CompetitiveLaw`.
    width : float or sequence of float, default 3
        Initial width of the neighborhood, in ranks, or the width in each trial.
    final_width : float, default 0.1
        Width in the last trial. It is ignored if `width` is a sequence.
    """

    final_width: float = 0.1
    winners = ALL_COMPETITORS

    def gain(self, win: Win) -> float:
        """Return the learning rate, decayed exponentially with the rank."""
        return win.rate * math.exp(-win.rank / win.width)
