"""The steps of a tolerance study, and how far each metric drops from the baseline in each run."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.studies import baselines
from netsim.studies.brackets import DropCurve
from netsim.studies.results import Results

RELATIVE_ROUNDING = 1e-14
"""Differences below this fraction of a metric's magnitude are rounding errors."""
ALL_FAULTS = "all"


class Step(NamedTuple):
    """One configuration of a tolerance study, as it is stored in steps.json.

    Attributes
    ----------
    role : str
        "reference" for the baseline, "alone" for one fault, "together" for all faults, "border" for
        a ray of a pair, and "only" or "without" for the budget with one fault present or absent.
    fault : str
        The name of the fault or of the ray, or "all".
    level : float
        The level of a fault alone. For the other roles, a fraction of the limits.
    levels : dict of str to float
        The level of each fault that the step sets.
    cell : dict
        The key under which its runs are stored.
    seed_count : int or None
        None before release 0.3.0, when every step had the seeds of the study's settings.
    """

    role: str
    fault: str
    level: float
    levels: dict[str, float]
    cell: dict[str, Any]
    seed_count: int | None = None


class DropStatistics(NamedTuple):
    """Statistics over seeds, in arrays of shape (steps, metrics). See `DropCurve`."""

    mean: Array
    standard_deviation: Array
    skewness: Array
    seed_count: Array


class Drops:
    """The drop of each constrained metric, for each step and seed.

    Parameters
    ----------
    settings : dict
        The settings of the study.
    steps : sequence of Step
        The first is the baseline, and each series starts with its origin.
    results : Results
        A row for each step.

    Attributes
    ----------
    metrics, references : dict of str to array of shape (steps, seeds)
        Every metric, and the value of the baseline that it is compared with.
    values : dict of str to array of shape (steps, seeds)
        The drops. They are NaN for a missing run, and infinite if a metric is not finite.
    diverged : array of shape (steps, seeds)
        Whether the run diverged.
    """

    def __init__(self, settings: dict[str, Any], steps: Sequence[Step], results: Results) -> None:
        self.settings = settings
        self.steps = steps
        self.allowed_drop: float = settings["drop"]
        self.seed_counts = [step.seed_count or len(settings["seeds"]) for step in steps]
        self.results = results.limit_seeds(self.seed_counts)
        baseline = results.select([0] * len(steps)).limit_seeds(self.seed_counts)
        if baselines.has_baseline(settings):
            self.metrics, self.references = baselines.get_metrics_and_references(
                self.results, baseline
            )
            names = settings.get("figure") or list(self.metrics)[:2]
            self.diverged = self.results["diverging"] > 0
        else:
            names = settings["figure"]
            self.metrics = {name: self.results[name] for name in (*self.results.figures, *names)}
            self.references = {name: baseline[name] for name in self.metrics}
            self.diverged = np.zeros_like(self.results.ended)
        self.failed = self.results.failed
        self.values: dict[str, Array] = {}
        self._magnitudes: list[Array] = []
        for name in names:
            self._add_drop(name)
            self.diverged |= self.results.ended & ~self.failed & ~np.isfinite(self.metrics[name])
        for name, bound in settings.get("at_most", {}).items():
            self.metrics[name] = self.results[name]
            self.references[name] = baseline[name]
            self._add_bound(name, bound)
        has_ended = self.results.ended & baseline.ended
        for name, drop in self.values.items():
            finite_or_infinite = np.where(np.isfinite(drop), drop, np.inf)
            self.values[name] = np.where(has_ended, finite_or_infinite, np.nan)

    def _add_drop(self, name: str) -> None:
        values, reference = self.metrics[name], self.references[name]
        magnitude = np.fmax(np.abs(values), np.abs(reference))
        with np.errstate(all="ignore"):
            if is_relative_metric(name, self.settings):
                self.values[name] = np.where(values == reference, 0, values / reference - 1)
                magnitude = np.ones_like(values)
            elif self.settings.get("lower_is_better"):
                self.values[name] = values - reference
            else:
                self.values[name] = reference - values
        self._magnitudes.append(np.fmax.reduce(magnitude, axis=1))

    def _add_bound(self, name: str, bound: float) -> None:
        """Express a bounded metric as a drop that equals the allowed drop at `bound`."""
        scale = self.allowed_drop or 1
        self.values[name] = self.allowed_drop + (self.metrics[name] / bound - 1) * scale
        self._magnitudes.append(np.full(len(self.steps), scale))

    @cached_property
    def median_gap(self) -> float:
        """The baseline's winner margin: the median over the seeds of the settings, or NaN."""
        gaps = self.results["median_gap"][0, : len(self.settings["seeds"])]
        gaps = gaps[~np.isnan(gaps)]
        return (
            float(np.median(gaps))
            if baselines.has_baseline(self.settings) and len(gaps)
            else math.nan
        )

    @cached_property
    def statistics(self) -> DropStatistics:
        """The statistics of each step. Its mean is infinite if any run diverged or raised."""
        drops = np.stack(list(self.values.values()), axis=1)
        is_valid = ~np.isnan(drops)
        count = is_valid.sum(axis=2)
        with np.errstate(all="ignore"):
            mean = np.where(is_valid, drops, 0).sum(axis=2) / count
            residuals = np.where(is_valid, drops - mean[..., None], 0)
            deviation = np.sqrt(np.square(residuals).sum(axis=2) / (count - 1))
            skewness = ((residuals / deviation[..., None]) ** 3).sum(axis=2) / count
        rounding = RELATIVE_ROUNDING * np.column_stack(self._magnitudes)
        is_finite = np.isfinite(mean)
        for exact_value in (0, self.allowed_drop):
            mean[is_finite & (np.abs(mean - exact_value) <= rounding)] = exact_value
        deviation[deviation <= rounding] = 0
        mean[(self.diverged | self.failed).any(axis=1)[:, None] & (count > 0)] = np.inf
        return DropStatistics(mean, deviation, skewness, np.where(count > 0, count, np.nan))

    def find_series(self, role: str, fault: str) -> list[int]:
        """Return the indices of a series' steps that have runs, by distance from its origin."""
        indices = self._series.get((role, fault), [])
        return [index for index in indices if self._has_runs[index]]

    def find_step(self, role: str, fault: str, level: float) -> int | None:
        """Return the index of a step, or None if it has no runs."""
        indices = self.find_series(role, fault)
        return next((index for index in indices if self.steps[index].level == level), None)

    def sort_steps(self) -> list[int]:
        """Return the indices of all steps, by series and then by distance from its origin."""
        return [index for indices in self._series.values() for index in indices]

    def list_series(self, role: str) -> list[str]:
        """Return the names of the faults or rays that have steps with `role`."""
        return [fault for series_role, fault in self._series if series_role == role]

    def build_curve(self, role: str, fault: str, metric: str | None = None) -> DropCurve:
        """Build the curve of a series for `metric`, or by default for all metrics at once."""
        return self._build_curve([[index] for index in self.find_series(role, fault)], metric)

    def build_budget_curve(self, *, is_provisional: bool = False) -> DropCurve:
        """Build the curve of all faults together, which must also hold without a compensating one.

        Unless `is_provisional`, a fraction cannot hold until all faults have been run together.
        """
        groups: dict[float, list[int]] = {}
        series = [("without", fault) for fault in self.compensating_faults]
        for role, fault in [("together", ALL_FAULTS), *series]:
            for index in self.find_series(role, fault):
                groups.setdefault(self.steps[index].level, []).append(index)
        ordered_groups = [groups[fraction] for fraction in sorted(groups)]
        curve = self._build_curve(ordered_groups)
        for position, group in enumerate(ordered_groups):
            is_incomplete = not is_provisional and self.steps[group[0]].role != "together"
            if is_incomplete and curve.worst_mean[position] <= self.allowed_drop:
                curve.standard_deviation[position] = np.nan
        return curve

    @cached_property
    def compensating_faults(self) -> list[str]:
        """The faults whose absence makes a fraction of the limits cost more."""
        return [
            fault
            for fault in self.list_series("without")
            if any(map(self._is_worse_than_all_faults, self.find_series("without", fault)))
        ]

    def _is_worse_than_all_faults(self, index: int) -> bool:
        together_index = self.find_step("together", ALL_FAULTS, self.steps[index].level)
        if together_index is None:
            return False
        curve = self._build_curve([[index]])
        together_mean = self.statistics.mean[together_index].max()
        is_screened = self.seed_counts[index] < len(self.settings["seeds"])
        is_excess = together_mean <= self.allowed_drop < curve.worst_mean[0] and not is_screened
        return bool(is_excess or curve.compute_lower_bound()[0] > together_mean)

    @cached_property
    def _has_runs(self) -> Array:
        return self.statistics.seed_count[:, 0] > 0

    @cached_property
    def _series(self) -> dict[tuple[str, str], list[int]]:
        series: dict[tuple[str, str], list[int]] = {}
        for index, step in enumerate(self.steps):
            series.setdefault((step.role, step.fault), []).append(index)
        for indices in series.values():
            origin = self.steps[indices[0]].level
            indices.sort(key=lambda index: abs(self.steps[index].level - origin))
        return series

    def _build_curve(self, groups: list[list[int]], metric: str | None = None) -> DropCurve:
        """Build a curve with one level for each group of steps. The first step gives the level."""
        columns = [list(self.values).index(metric)] if metric else list(range(len(self.values)))
        group_size = max(map(len, groups), default=1)
        # Repeating a condition changes no verdict, and gives all groups one size.
        rows = [group + group[:1] * (group_size - len(group)) for group in groups]
        indices = np.array(rows, int).reshape(len(groups), group_size)
        shape = (len(groups), group_size * len(columns))
        statistics = {
            name: values[indices][..., columns].reshape(shape)
            for name, values in self.statistics._asdict().items()
        }
        is_broken = (self.diverged | self.failed)[indices]
        is_intact = self.results.ended[indices] & ~is_broken
        return DropCurve(
            levels=np.array([self.steps[group[0]].level for group in groups]),
            **statistics,
            is_intermittent=(is_broken.any(axis=2) & is_intact.any(axis=2)).any(axis=1),
            allowed_drop=self.allowed_drop,
        )


def is_relative_metric(metric: str, settings: dict[str, Any]) -> bool:
    """Return whether the drop of `metric` is the fraction by which it grows."""
    return baselines.has_baseline(settings) and metric.endswith("quantization_error")
