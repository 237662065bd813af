"""Decide which levels of a fault hold and which fail, and bracket the limit between them.

A level *holds* if the 95% interval of its mean drop is at most the allowed drop. It *fails* if that
interval is above the allowed drop, or if any run diverged or raised. Otherwise it is undecided.
The intervals are Student's, over the differences from the baseline with the same seed. They need
independent seeds only, so they stay valid if a fault redraws all the noise of a run.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from netsim.arrays import Array
from netsim.studies.results import CONFIDENCE

STRICT_CONFIDENCE = 0.999
"""For claims that any of many levels could trigger, each of which is tested several times."""
POWER = 0.9
"""The probability that the estimated number of seeds decides a level."""


@dataclass(frozen=True)
class Bracket:
    """Indices into the levels of a `DropCurve`. Each is None if there is no such level.

    Attributes
    ----------
    held : int or None
        The limit: the last level that holds before `excess`.
    excess : int or None
        The first level whose mean drop exceeds the allowed drop, significantly or not.
    failed : int or None
        The first level that fails.
    """

    held: int | None
    excess: int | None
    failed: int | None


@dataclass(frozen=True, eq=False)
class DropCurve:
    """The drop at each level of one series, in order of distance from the first level.

    Attributes
    ----------
    levels : array of shape (levels,)
        The first is the origin, at which the fault is absent.
    mean, standard_deviation, skewness, seed_count : arrays of shape (levels, conditions)
        Statistics of the drop over seeds. A level holds if all its conditions do, such as several
        metrics. `mean` is infinite if a run diverged or raised, and NaN for an absent condition.
    is_intermittent : array of shape (levels,)
        Whether some runs diverged or raised, but not all.
    allowed_drop : float
        The largest mean drop that is tolerated.
    """

    levels: Array
    mean: Array
    standard_deviation: Array
    skewness: Array
    seed_count: Array
    is_intermittent: Array
    allowed_drop: float

    @cached_property
    def distances(self) -> Array:
        """The distance of each level from the origin."""
        return np.abs(self.levels - self.levels[:1])

    @cached_property
    def worst_mean(self) -> Array:
        """The largest mean drop of each level's conditions."""
        return np.fmax.reduce(self.mean, axis=1)

    @cached_property
    def min_seed_count(self) -> Array:
        """The smallest seed count of each level's conditions."""
        return np.fmin.reduce(self.seed_count, axis=1)

    @cached_property
    def bracket(self) -> Bracket:
        """The levels that enclose the first crossing of the allowed drop.

        One of many harmless levels would fail by chance, so a failure counts only at
        `STRICT_CONFIDENCE`. The levels before it are then tested in a fixed order, which needs no
        correction for multiple tests.
        """
        excess = _find_first(self.worst_mean > self.allowed_drop)
        held_indices = np.flatnonzero(self.compute_upper_bound()[:excess] <= self.allowed_drop)
        held = int(held_indices[-1]) if len(held_indices) else None
        strict_bound = self.compute_lower_bound(confidence=STRICT_CONFIDENCE)
        failed = _find_first(strict_bound > self.allowed_drop)
        lower_bound = self.compute_lower_bound()
        while failed and lower_bound[failed - 1] > self.allowed_drop:
            failed -= 1
        return Bracket(held, excess, failed)

    @property
    def is_decided(self) -> bool:
        """Whether the runs either locate a limit, or show that the last level holds."""
        held, failed = self.bracket.held, self.bracket.failed
        if failed is None:
            return held == len(self.levels) - 1
        return failed == 0 or (held is not None and (held > 0 or failed == 1))

    @property
    def is_reached(self) -> bool:
        """Whether the runs locate a limit."""
        return self.is_decided and self.bracket.failed is not None

    def compute_upper_bound(self, seed_count: int = 0) -> Array:
        """Return each level's upper confidence bound, as if it had `seed_count` seeds or more.

        In noise far above the allowed drop, one of many levels would hold by an apparent gain. A
        negative mean is therefore credited only at `STRICT_CONFIDENCE`.
        """
        margin = self._compute_margin(seed_count, CONFIDENCE, self.skewness)
        strict_margin = self._compute_margin(seed_count, STRICT_CONFIDENCE, self.skewness)
        bounds = np.minimum(np.maximum(self.mean, 0) + margin, self.mean + strict_margin)
        return np.fmax.reduce(bounds, axis=1)

    def compute_lower_bound(self, seed_count: int = 0, confidence: float = CONFIDENCE) -> Array:
        """Return each level's lower confidence bound, as if it had `seed_count` seeds or more."""
        margin = self._compute_margin(seed_count, confidence, -self.skewness)
        return np.fmax.reduce(self.mean - margin, axis=1)

    def find_deciding_index(self) -> int:
        """Return the index of the level at which more seeds would best decide the curve."""
        excess, failed = self.bracket.excess, self.bracket.failed
        if self.bracket.held is None:
            return 0
        if excess is None:
            return len(self.levels) - 1
        if failed is None:
            return excess + int(self.worst_mean[excess:].argmax())
        return 1 + int(self.worst_mean[1 : max(excess, 2)].argmin())

    def estimate_required_seeds(self) -> float:
        """Return about how many seeds would decide the curve, or NaN if it is decided.

        This is the sample size of a z test, n = ((z_confidence + z_power) * sd / effect)**2. The
        effect is the distance of the mean drop from the allowed drop. It is taken to be at least
        the standard error, and at most the allowed drop, which a harmless level would show.
        """
        if not len(self.levels) or self.is_decided:
            return math.nan
        index = self.find_deciding_index()
        seed_count = self.min_seed_count[index]
        deviation = np.fmax.reduce(self.standard_deviation[index])
        distance = abs(self.worst_mean[index] - self.allowed_drop)
        effect = min(
            max(distance, deviation / math.sqrt(seed_count)), self.allowed_drop or math.inf
        )
        required = 2 * seed_count
        if deviation > 0:
            quantiles = ndtri((1 + CONFIDENCE) / 2) + ndtri(POWER)
            required = max(required, (quantiles * deviation / effect) ** 2)
        return float(f"{required:.2g}")

    def _compute_margin(self, seed_count: int, confidence: float, skewness: Array) -> Array:
        """Return the distance from each mean to its bound, which is infinite for a single seed.

        Student's quantile is too small on the side of a long tail, such as that of a rare collapse.
        For a positive `skewness` it gets the Cornish-Fisher term skewness (2 z**2 + 1) / (6 n**.5).
        """
        counts = np.maximum(self.seed_count, seed_count)
        probability = (1 + confidence) / 2
        correction = np.fmax(skewness, 0) * (2 * ndtri(probability) ** 2 + 1) / 6 / np.sqrt(counts)
        quantile = stdtrit(counts - 1, probability) + correction
        margin = quantile * self.standard_deviation / np.sqrt(counts)
        return np.where(np.isinf(self.mean), 0, np.where(np.isnan(margin), np.inf, margin))


def _find_first(mask: Array) -> int | None:
    return int(mask.argmax()) if mask.any() else None
