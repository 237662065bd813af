"""Choose the next level, and its number of seeds, that narrows the bracket around a limit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsim.studies.brackets import STRICT_CONFIDENCE, DropCurve

PRECISION = 1 / 32
"""The relative distance between two levels at which bisection stops."""
INTERMITTENT_PRECISION = 1 / 5
"""The same next to a level at which only some runs diverge, whose position depends on the seeds."""
MIN_RELATIVE_STEP = 1e-9
"""The smallest distance between two levels, as a fraction of the searched range."""
MIN_BRACKET_FRACTION = 1 / 3
"""An interval between two levels is not bisected if it is a smaller fraction of the bracket."""
MIN_HELD_RATIO = 0.6
MAX_FAILED_RATIO = 2.0
"""Seeds are added while an end of the bracket is outside these multiples of the mean's crossing."""
MIN_NOISY_SEEDS = 10
"""The fewest seeds for an end of the bracket if seeds differ, since fewer can agree by chance."""
MIN_SCREENING_SEEDS = 5
SCREENING_RATIO = 2.5
"""Screening bisects until the levels around the crossing are within this factor."""


class Request(NamedTuple):
    """A level, and the number of seeds that it should have."""

    level: float
    seed_count: int


@dataclass(frozen=True)
class SeedPolicy:
    """How many seeds a level gets.

    Attributes
    ----------
    base : int
        For the levels that the user lists and for both ends of a bracket.
    maximum : int
        The cap for any level.
    """

    base: int
    maximum: int

    @property
    def screening(self) -> int:
        """The seeds with which a level is first run, unless it is likely to end a bracket."""
        return min(self.base, max(MIN_SCREENING_SEEDS, self.base // 4))

    def without_extension(self) -> SeedPolicy:
        """Return the policy for a metric that does not set a limit, which gets no extra seeds."""
        return SeedPolicy(self.base, min(max(self.base, MIN_NOISY_SEEDS), self.maximum))

    def get_next_count(self, seed_count: int) -> int:
        """Return the seed count that follows `seed_count`."""
        return self.base if seed_count < self.base else min(2 * seed_count, self.maximum)

    def list_counts(self, *, is_extended: bool) -> Iterator[tuple[int, int]]:
        """Yield the seed counts for a new level and for an existing one that cost equal runs.

        Both are `base` unless `is_extended`. Then they double up to `maximum`.
        """
        if not is_extended:
            yield self.base, self.base
            return
        seed_count = self.base
        while seed_count < self.maximum:
            yield seed_count, self.get_next_count(seed_count)
            seed_count = self.get_next_count(seed_count)
        yield seed_count, seed_count


@dataclass(frozen=True)
class Refinement:
    """One step of the search for the first crossing of a curve.

    Each end of the bracket moves by the option that is predicted to decide a level with the fewest
    seeds: more seeds at an undecided level, or a new level next to that end.

    Attributes
    ----------
    curve : DropCurve
        The runs so far.
    seeds : SeedPolicy
        The seed counts that may be used.
    grid : tuple of float
        Levels that are preferred to a midpoint.
    is_integer : bool
        Whether levels must be integers.
    """

    curve: DropCurve
    seeds: SeedPolicy
    grid: tuple[float, ...] = ()
    is_integer: bool = False

    def choose_request(self) -> Request | None:
        """Return the runs to add next, or None if the search has ended."""
        return (
            self._screen_crossing()
            or self._confirm_weak_failure()
            or self._bisect_bracket()
            or self._lower_failed_end()
            or self._resolve_excess()
            or self._raise_held_end()
            or self._decide_curve()
            or self._confirm_ends()
        )

    def _screen_crossing(self) -> Request | None:
        """Locate the crossing of the mean roughly, before any level near it gets more seeds."""
        distances, excess = self.curve.distances, self.curve.bracket.excess
        if excess is None or excess < 2 or not self._has_effect(excess):
            return None
        if distances[excess] > SCREENING_RATIO * distances[excess - 1]:
            return self._bisect(excess - 1, self.seeds.screening)
        return None

    def _has_effect(self, index: int) -> bool:
        return bool(self.curve.compute_lower_bound()[index] > self.curve.worst_mean[0])

    def _confirm_weak_failure(self) -> Request | None:
        """Add seeds to a screened level that barely fails, before the search builds on it."""
        curve, failed = self.curve, self.curve.bracket.failed
        if failed is None or curve.min_seed_count[failed] >= self.seeds.base:
            return None
        if curve.compute_lower_bound(confidence=STRICT_CONFIDENCE)[failed] > curve.allowed_drop:
            return None
        return self._add_seeds(failed)

    def _bisect_bracket(self) -> Request | None:
        """Bisect where noise does not interfere, or where even the first level has an effect."""
        curve, bracket = self.curve, self.curve.bracket
        if bracket.held is None or bracket.held == len(curve.levels) - 1:
            return None
        if bracket.failed == bracket.held + 1:
            return self._bisect(bracket.held, self.seeds.screening)
        # Without this test, noise that any nonzero level redraws would lead the search towards 0.
        if bracket.held == 0 and self._has_effect(1):
            return self._bisect(0, self.seeds.screening)
        return None

    def _lower_failed_end(self) -> Request | None:
        curve, excess, failed = self.curve, self.curve.bracket.excess, self.curve.bracket.failed
        if excess is None or failed == 0:
            return None
        crossing = self._estimate_crossing()
        is_wide = failed is None or curve.distances[failed] > MAX_FAILED_RATIO * crossing
        for seed_count, next_count in self.seeds.list_counts(is_extended=is_wide):
            bounds = curve.compute_lower_bound(next_count)
            strict_bounds = curve.compute_lower_bound(next_count, STRICT_CONFIDENCE)
            # Until some level fails, the clearest excess is the cheapest to confirm.
            clearest = excess + int(strict_bounds[excess:].argmax())
            for index in range(excess, failed) if failed else [clearest]:
                bound = bounds[index] if index + 1 == failed else strict_bounds[index]
                if bound > curve.allowed_drop and curve.min_seed_count[index] < next_count:
                    return self._add_seeds(index)
            if failed:
                # A narrow bracket gets another level only if that will fail clearly.
                bounds = curve.compute_lower_bound(seed_count) if is_wide else strict_bounds
                is_promising = bounds[failed - 1 : failed + 1].mean() > curve.allowed_drop
                if is_promising and (request := self._bisect_end(failed - 1)):
                    return request
        return None

    def _resolve_excess(self) -> Request | None:
        """Add seeds to an insignificant excess that hides harmless levels far beyond it."""
        curve, bracket = self.curve, self.curve.bracket
        if bracket.excess is None or bracket.excess == bracket.failed:
            return None
        later = slice(bracket.excess, bracket.failed)
        harmless_distances = curve.distances[later][curve.worst_mean[later] <= curve.allowed_drop]
        is_hiding = (MIN_HELD_RATIO * harmless_distances > curve.distances[bracket.held or 0]).any()
        is_screened = curve.min_seed_count[bracket.excess] < self.seeds.base
        if is_hiding or is_screened or bracket.failed is None:
            return self._add_seeds(bracket.excess)
        return None

    def _decide_curve(self) -> Request | None:
        """Use up the seeds before a curve is reported as undecided."""
        if self.curve.is_decided:
            return None
        return self._add_seeds(self.curve.find_deciding_index())

    def _raise_held_end(self) -> Request | None:
        curve, held, excess = self.curve, self.curve.bracket.held, self.curve.bracket.excess
        if held is None or held == len(curve.levels) - 1:
            return None
        if excess is None and (request := self._add_seeds(len(curve.levels) - 1)):
            return request  # if the last level holds, the others need no more seeds
        crossing = self._estimate_crossing()
        is_wide = not curve.is_decided or curve.distances[held] < MIN_HELD_RATIO * crossing
        candidates = range(held + 1, excess or len(curve.levels))[::-1]
        for seed_count, next_count in self.seeds.list_counts(is_extended=is_wide):
            bounds = curve.compute_upper_bound(next_count)
            for index in candidates:
                is_screened = curve.min_seed_count[index] < self.seeds.base
                is_promising = bounds[index] <= curve.allowed_drop or is_screened
                if is_promising and curve.min_seed_count[index] < next_count:
                    return self._add_seeds(index)
            bounds = curve.compute_upper_bound(seed_count)
            is_promising = held > 0 and bounds[held : held + 2].mean() <= curve.allowed_drop
            if is_promising and (request := self._bisect_end(held)):
                return request
        return self._bisect_end(held) if is_wide and held > 0 else None

    def _confirm_ends(self) -> Request | None:
        """Add seeds to an end of the bracket whose verdict rests on too few."""
        curve, held, failed = self.curve, self.curve.bracket.held, self.curve.bracket.failed
        deviations = np.fmax.reduce(curve.standard_deviation, axis=1)
        min_count = max(self.seeds.base, MIN_NOISY_SEEDS if (deviations > 0).any() else 0)
        for index in (held, failed):
            if index is None or math.isinf(curve.worst_mean[index]):
                continue
            if curve.min_seed_count[index] < min_count and (request := self._add_seeds(index)):
                return request
        # All seeds of a pass/fail metric can pass by chance. The next level shows the true spread.
        if held and deviations[held] == 0 and held + 1 < len(curve.levels):
            standard_error = deviations[held + 1] / math.sqrt(curve.min_seed_count[held])
            if curve.worst_mean[held] + 2 * standard_error > curve.allowed_drop:
                return self._add_seeds(held)
        return None

    def _estimate_crossing(self) -> float:
        """Return the distance at which the interpolated mean drop first exceeds the allowed one."""
        curve, excess = self.curve, self.curve.bracket.excess
        if excess is None:
            return curve.distances[-1]
        if excess == 0 or math.isinf(curve.worst_mean[excess]):
            return curve.distances[excess]
        pair = slice(excess - 1, excess + 1)
        return float(np.interp(curve.allowed_drop, curve.worst_mean[pair], curve.distances[pair]))

    def _bisect_end(self, index: int) -> Request | None:
        """Bisect after `index`, if that interval is a large enough part of the bracket."""
        distances, bracket = self.curve.distances, self.curve.bracket
        width = distances[bracket.failed or -1] - distances[bracket.held or 0]
        if distances[index + 1] - distances[index] > MIN_BRACKET_FRACTION * width:
            return self._bisect(index, self.seeds.base)
        return None

    def _add_seeds(self, index: int) -> Request | None:
        seed_count = int(self.curve.min_seed_count[index])
        if seed_count >= self.seeds.maximum:
            return None
        return Request(float(self.curve.levels[index]), self.seeds.get_next_count(seed_count))

    def _bisect(self, index: int, seed_count: int) -> Request | None:
        """Request a level between `index` and the next, unless the two are close enough."""
        curve = self.curve
        near, far = curve.levels[index : index + 2].tolist()
        precision = INTERMITTENT_PRECISION if curve.is_intermittent[index + 1] else PRECISION
        # A level that falls towards 0, such as a count, is resolved relative to its own size.
        scale = min(curve.distances[index + 1], max(abs(near), abs(far)))
        min_step = 1 if self.is_integer else MIN_RELATIVE_STEP * curve.distances[-1]
        if abs(far - near) <= max(precision * scale, min_step):
            return None
        if between := [level for level in self.grid if min(near, far) < level < max(near, far)]:
            level = between[len(between) // 2]
        elif self.is_integer:
            level = (near + far) // 2
        else:
            # Next to the origin, the limit can have any order of magnitude.
            level = near + (far - near) / (4 if index == 0 else 2)
        return Request(level, seed_count) if level not in (near, far) else None
