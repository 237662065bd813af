"""The result of a tolerance study: each fault's limit, and the budget of all faults at once."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netsim.arrays import Array
from netsim.estimators.summary import COST_METRICS
from netsim.studies import baselines
from netsim.studies.brackets import STRICT_CONFIDENCE, DropCurve
from netsim.studies.drops import ALL_FAULTS, Drops, Step
from netsim.studies.levels import TIMING_FAULTS
from netsim.studies.results import (
    build_run_table,
    build_seed_mask,
    compute_mean_interval,
    extend_seeds,
    list_run_problems,
)

SINGLE_FAULT_ROLES = ("reference", "alone")


@dataclass(frozen=True, eq=False, repr=False)
class Tolerance:
    """The result of `tolerance`. Printing it gives the table of limits and the budget.

    A level *holds* if the 95% interval of its mean drop is at most `drop`, and *fails* if the
    interval is above `drop` or any run diverged or raised. Columns named ``relative_...`` are in
    units of `median_gap`.

    Attributes
    ----------
    limits : DataFrame
        A row for each `fault` and metric (`figure`). `limit` is a level that was run and held, with
        that many `seeds`. It is NaN if not even the `origin` holds. The true limit lies from `low`
        to `high`, which are `limit` and the first level that failed. If a limit is `reached`, it is
        `ended_by` the "drop", or by runs that "diverged" or "failed". Otherwise the last level
        held, or the search is not `decided` and would take about `seeds_needed`. `recovers_at` is
        the last level beyond a failure that holds again. An estimator's rows also have its
        latencies, spikes, signals and writes at the limit.
    budget : float
        The largest fraction of the limits that held with all faults at once. NaN if a fault has no
        limit.
    budget_high : float
        The first fraction that failed, or infinity.
    budget_seeds_needed : float
        About how many seeds would decide the budget. NaN if it is decided.
    ranking : DataFrame
        A row for each `fault`, the worst first: its `level` in the budget, its `damage` there from
        `low` to `high`, its `share` of the total damage, and the metric (`figure`) of these.
    border : DataFrame
        Levels of the chosen pair that were run together and held, with a column for each fault.
    curves : DataFrame
        A row for each `fault`, metric and `level`: the `mean` over that many `seeds`, its `drop`
        from the `reference` between `drop_low` and `drop_high`, how many runs `diverged` or
        `failed`, and whether the level `helps` this metric at no cost to any other.
    table : DataFrame
        A row for each run with one fault.
    joint_curves, joint_table : DataFrame
        The same for several faults at once, with the `role` of each step and its worst metric.
    drop : float
        The allowed drop.
    figures : tuple of str
        The metrics that must stay within `drop`, and then those in `bounds`, whose drops are scaled
        to equal `drop` at the bound.
    reference : dict of str to float
        The mean of each metric in the fault-free baseline.
    median_gap : float
        The baseline's time between the first and the second competitor: the median over seeds.
    subject : str
        The estimator and its data, or the function.
    settings, versions : dict
        What the study depends on, and the versions of the software that ran it.
    folder : Path or None
        The output directory.
    is_finished : bool
        Whether the search has ended.
    is_legacy : bool
        Whether a release before 0.3.0 chose the levels. It did not refine them by these rules.
    """

    limits: pd.DataFrame
    budget: float
    budget_high: float
    budget_seeds_needed: float
    ranking: pd.DataFrame
    border: pd.DataFrame
    curves: pd.DataFrame
    table: pd.DataFrame
    joint_curves: pd.DataFrame
    joint_table: pd.DataFrame
    drop: float
    figures: tuple[str, ...]
    reference: dict[str, float]
    median_gap: float
    subject: str
    settings: dict[str, Any]
    versions: dict[str, str]
    folder: Path | None
    is_finished: bool
    is_legacy: bool

    @property
    def score(self) -> str:
        """The name of the first metric."""
        return self.figures[0]

    @property
    def has_twin(self) -> bool:
        """Whether the subject is an estimator, whose baseline is its lockstep twin."""
        return baselines.has_baseline(self.settings)

    @property
    def bounds(self) -> dict[str, float]:
        """The upper bounds that were given as `at_most`, by metric."""
        return self.settings.get("at_most", {})

    def tightest_limits(self) -> pd.DataFrame:
        """Return, for each fault, the row of `limits` of the metric with the tightest limit."""
        distances = self.limits[["limit", "low", "high"]].sub(self.limits["origin"], axis=0).abs()
        keys = pd.DataFrame(
            {
                "held": distances["limit"].fillna(-1),
                "failed": distances[["low", "high"]].max(axis=1).fillna(-1),
                "decided": self.limits["decided"],
            }
        )
        order = keys.sort_values(list(keys), kind="stable").index
        tightest = self.limits.loc[order].drop_duplicates("fault")
        return tightest.sort_index()

    def runs(self) -> pd.DataFrame:
        """Return the `status` and `error` of every run."""
        return pd.concat([table[["status", "error"]] for table in (self.table, self.joint_table)])

    def has_divergence_within_limits(self) -> bool:
        """Return whether a run diverged at a level that is not beyond a limit or the budget."""
        alone = self.table[self.table["status"] == "diverged"]
        limits = self.tightest_limits().set_index("fault").loc[alone["fault"]]
        distances = np.abs(alone["level"].to_numpy() - limits["origin"].to_numpy())
        is_beyond = distances > (limits["limit"] - limits["origin"]).abs().to_numpy()
        joint = self.joint_table[self.joint_table["status"] == "diverged"]
        is_joint_beyond = (joint["role"] == "border") | (joint["level"] > self.budget)
        return not (is_beyond.all() and is_joint_beyond.all())

    def problems(self) -> list[str]:
        """Return warnings about the runs. Divergence beyond a limit is a result, and not one."""
        messages = list_run_problems(
            self.runs(), include_diverged=self.has_divergence_within_limits()
        )
        if not self.is_finished:
            messages.insert(0, "the study is not finished, so its limits may change")
        return messages


def build_tolerance(
    header: dict[str, Any], drops: Drops, output_directory: Path | None, *, is_finished: bool = True
) -> Tolerance:
    """Build the result of the study with `header` from its `drops`."""
    settings = header["settings"]
    labels = pd.DataFrame([step[:3] for step in drops.steps], columns=Step._fields[:3])
    time_units = {fault: _get_time_unit(drops, fault) for fault in settings["order"]}
    labels["relative_level"] = labels["level"] / labels["fault"].map(time_units).astype(float)
    levels = pd.DataFrame(
        [step.levels for step in drops.steps], columns=settings["order"], dtype=float
    )
    curves = _build_curves(drops, labels)
    table = _build_run_table(drops, labels.join(levels.add_prefix("level_of_")))
    limits = pd.DataFrame(
        _build_limit(drops, fault, metric) for fault in settings["order"] for metric in drops.values
    )
    budget_curve = drops.build_budget_curve()
    budget = _get_level(budget_curve, budget_curve.bracket.held, math.nan)
    if len(settings["order"]) == 1 and limits["limit"].notna().all():
        budget = 1.0
    base_seeds = slice(len(settings["seeds"]))
    return Tolerance(
        limits=limits,
        budget=budget,
        budget_high=_get_level(budget_curve, budget_curve.bracket.failed, math.inf),
        budget_seeds_needed=budget_curve.estimate_required_seeds(),
        ranking=_build_ranking(drops),
        border=levels.loc[_find_border(drops), settings.get("pair", [])].reset_index(drop=True),
        curves=_drop_columns(curves[curves["role"] == "alone"], "role", "step"),
        table=_drop_columns(
            table[table["role"] == "alone"], "role", *levels.add_prefix("level_of_")
        ),
        joint_curves=_build_joint_curves(curves),
        joint_table=_drop_columns(table[~table["role"].isin(SINGLE_FAULT_ROLES)], "relative_level"),
        drop=drops.allowed_drop,
        figures=tuple(drops.values),
        reference={
            name: float(compute_mean_interval(values[0, base_seeds])[0])
            for name, values in drops.references.items()
        },
        median_gap=drops.median_gap,
        subject=header.get("subject") or settings.get("model", "the function"),
        settings=settings,
        versions=header["versions"],
        folder=output_directory,
        is_finished=is_finished and not (table["status"] == "missing").any(),
        is_legacy=drops.steps[0].seed_count is None and len(drops.find_series("reference", "")) > 0,
    )


def _get_time_unit(drops: Drops, fault: str) -> float:
    return drops.median_gap if fault in TIMING_FAULTS and drops.median_gap > 0 else math.nan


def _get_level(curve: DropCurve, index: int | None, default: float) -> float:
    return default if index is None else float(curve.levels[index])


def _build_run_table(drops: Drops, labels: pd.DataFrame) -> pd.DataFrame:
    order = drops.sort_steps()
    column_count = max(drops.seed_counts)
    return build_run_table(
        labels.iloc[order].to_dict("list"),
        extend_seeds(drops.settings["seeds"], column_count),
        drops.results.select(order),
        {name: values[order] for name, values in drops.metrics.items()},
        drops.diverged[order],
        build_seed_mask(drops.seed_counts, column_count)[order],
    )


def _build_curves(drops: Drops, labels: pd.DataFrame) -> pd.DataFrame:
    """Build a row for each step and metric, ordered by series, metric and level."""
    order = drops.sort_steps()
    helps = _find_gains(drops)
    curves = []
    for column, (name, values) in enumerate(drops.values.items()):
        is_infinite = np.isinf(values).any(axis=1)
        drop, low, high = (
            np.where(is_infinite, np.inf, bound) for bound in compute_mean_interval(values)
        )
        curve = labels.assign(
            figure=name,
            mean=compute_mean_interval(drops.metrics[name])[0],
            drop=drop,
            drop_low=low,
            drop_high=high,
            step=labels.index,
            reference=compute_mean_interval(drops.references[name])[0],
            diverged=drops.diverged.sum(axis=1),
            failed=drops.failed.sum(axis=1),
            helps=helps[:, column],
            seeds=(~np.isnan(values)).sum(axis=1),
        )
        curves.append(curve.iloc[order])
    table = pd.concat(curves, ignore_index=True)
    series_indices = table.groupby(["role", "fault"], sort=False).ngroup()
    return table.iloc[np.argsort(series_indices.to_numpy(), kind="stable")]


def _find_gains(drops: Drops) -> Array:
    """Return a mask of shape (steps, metrics) of significant gains at which no metric suffers."""
    mean = drops.statistics.mean
    samples = np.stack(list(drops.values.values()), axis=1)
    is_bounded = np.array([name in drops.settings.get("at_most", ()) for name in drops.values])
    is_gain = (compute_mean_interval(samples, STRICT_CONFIDENCE)[2] < 0) & (mean < 0) & ~is_bounded
    is_harmless = (mean <= np.where(is_bounded, drops.allowed_drop, 0)) & (
        compute_mean_interval(samples)[2] <= drops.allowed_drop
    )
    has_enough_seeds = drops.statistics.seed_count >= len(drops.settings["seeds"])
    return is_gain & has_enough_seeds & is_harmless.all(axis=1, keepdims=True)


def _build_joint_curves(curves: pd.DataFrame) -> pd.DataFrame:
    joint = curves[~curves["role"].isin(SINGLE_FAULT_ROLES)]
    worst_rows = joint["drop"].fillna(-math.inf).groupby(joint["step"], sort=False).idxmax()
    return _drop_columns(joint.loc[worst_rows], "step", "relative_level")


def _build_limit(drops: Drops, fault: str, metric: str) -> dict[str, Any]:
    """Build the row of `Tolerance.limits` for `fault` and `metric`."""
    all_levels = [step.level for step in drops.steps if (step.role, step.fault) == ("alone", fault)]
    origin = all_levels[0]
    series = drops.find_series("alone", fault)
    curve = drops.build_curve("alone", fault, metric)
    held, failed = curve.bracket.held, curve.bracket.failed
    limit = _get_level(curve, held, math.nan)
    is_falling = min(all_levels) < origin
    far_end = _get_level(curve, failed, -math.inf if is_falling else math.inf)
    if held is None:
        far_end = math.nan
    low, high = (far_end, limit) if is_falling else (limit, far_end)
    ends = {"limit": limit, "low": low, "high": high}

    ended_by = ""
    recovers_at = math.nan
    if curve.is_reached and failed is not None:
        ended_by = _get_failure_cause(drops, series[failed])
        holds = curve.compute_upper_bound()[failed:] <= drops.allowed_drop
        if holds.any():
            recovers_at = curve.levels[failed:][holds][-1]
    row = {
        "fault": fault,
        "figure": metric,
        **ends,
        **{f"relative_{end}": level / _get_time_unit(drops, fault) for end, level in ends.items()},
        "reached": curve.is_reached,
        "recovers_at": recovers_at,
        "ended_by": ended_by,
        "origin": origin,
        "decided": curve.is_decided,
        "seeds": 0 if held is None else int(curve.min_seed_count[held]),
        "seeds_needed": curve.estimate_required_seeds(),
    }
    for name in ("mean_winners", *COST_METRICS):
        if baselines.has_baseline(drops.settings) and name in drops.metrics:
            values = drops.metrics[name]
            row[name] = (
                math.nan if held is None else float(compute_mean_interval(values[series[held]])[0])
            )
    return row


def _get_failure_cause(drops: Drops, step_index: int) -> str:
    if drops.failed[step_index].any():
        return "failed"
    return "diverged" if drops.diverged[step_index].any() else "drop"


def _find_border(drops: Drops) -> list[int]:
    """Return the index of the last step that holds on each ray, unless the ray shows nothing."""
    indices = []
    for ray in drops.list_series("border"):
        curve = drops.build_curve("border", ray)
        held = curve.bracket.held
        if held is not None and (held > 0 or curve.is_decided):
            indices.append(drops.find_series("border", ray)[held])
    return indices


def _build_ranking(drops: Drops) -> pd.DataFrame:
    """Rank the faults by their damage at the budget.

    A fault's damage is the mean of what it adds as the first fault and as the last. If faults
    interact only in pairs, that is its Shapley value, and the damages sum to the total drop.
    """
    rows = []
    for only_index, step in enumerate(drops.steps):
        if step.role != "only":
            continue
        none_index = drops.find_step("together", ALL_FAULTS, 0)
        all_index = drops.find_step("together", ALL_FAULTS, step.level)
        without_index = drops.find_step("without", step.fault, step.level)
        if none_index is None or all_index is None or without_index is None:
            continue
        metric = list(drops.values)[drops.statistics.mean[all_index].argmax()]
        values = drops.values[metric]
        with np.errstate(invalid="ignore"):
            as_first = values[only_index] - values[none_index]
            as_last = values[all_index] - values[without_index]
        damage = map(float, compute_mean_interval((as_first + as_last) / 2))
        rows.append((step.fault, step.levels[step.fault], *damage, metric))
    ranking = pd.DataFrame(rows, columns=["fault", "level", "damage", "low", "high", "figure"])
    positive_damage = ranking["damage"].clip(lower=0)
    ranking.insert(5, "share", positive_damage / (positive_damage.sum() or math.nan))
    return ranking.sort_values("damage", ascending=False, kind="stable", ignore_index=True)


def _drop_columns(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows.drop(columns=list(columns)).reset_index(drop=True)
