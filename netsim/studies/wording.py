"""The sentences and tables that present a tolerance study, on a terminal and in its report."""

import math
from typing import Any

import pandas as pd

from netsim.studies.drops import is_relative_metric
from netsim.studies.formatting import format_level, format_name, format_number
from netsim.studies.glossary import INTERVAL_COLUMN, format_metric, get_fault_unit
from netsim.studies.limits import Tolerance

DAMAGE_ROUNDING = 1e-9
"""A damage below this fraction of the allowed drop is a rounding error."""


def get_drop_unit(result: Tolerance, metric: str) -> tuple[float, str]:
    """Return the factor by which a drop of `metric` is displayed, and the suffix of its unit."""
    if is_relative_metric(metric, result.settings):
        return 100, "%"
    if result.has_twin and metric.endswith("accuracy"):
        return 100, " points"
    return 1, ""


def format_drop_label(result: Tolerance, metric: str) -> str:
    """Return the label of an axis or column that shows drops of `metric`."""
    unit = get_drop_unit(result, metric)[1].strip()
    name = format_name(metric.removeprefix("race_") if unit else metric)
    return f"{_get_direction(result, metric)} in {name}" + (f" ({unit})" if unit else "")


def _get_direction(result: Tolerance, metric: str) -> str:
    is_rise = result.settings.get("lower_is_better") or is_relative_metric(metric, result.settings)
    return "rise" if is_rise else "drop"


def _format_drop(result: Tolerance, metric: str, drop: float) -> str:
    factor, unit = get_drop_unit(result, metric)
    return format_number(factor * drop) + unit


def format_lead(result: Tolerance) -> str:
    """Return the opening sentence, which names the subject and the requirement."""
    if math.isnan(result.reference[result.score]):
        return f"No run without faults has returned {format_name(result.score)} yet."
    metrics_by_change: dict[str, list[str]] = {}
    for metric in result.figures:
        if metric not in result.bounds:
            change = (
                f"at most {_format_drop(result, metric, result.drop)} "
                f"{'above' if _get_direction(result, metric) == 'rise' else 'below'} "
                f"the fault-free {format_number(result.reference[metric])}"
            )
            metrics_by_change.setdefault(change, []).append(format_metric(result, metric))
    requirements = [
        f"the {' and the '.join(names)} {'stay' if len(names) > 1 else 'stays'} {change}"
        for change, names in metrics_by_change.items()
    ]
    requirements += [
        f"the {format_name(metric)} stays at most {format_number(bound)}"
        for metric, bound in result.bounds.items()
    ]
    return (
        f"For {result.subject}, {', and '.join(requirements)} on average, with one fault at a time "
        "up to its limit:"
    )


def _format_limit(row: Any) -> str:
    """Return a phrase such as "bits down to 4" for a `row` of `Tolerance.limits`."""
    name = format_name(row.fault)
    if math.isnan(row.limit) or (not row.decided and row.limit == row.origin):
        return f"{name}: {'no level holds' if row.decided else 'undecided'}"
    direction = "down" if row.low < row.origin else "up"
    return f"{name} {direction} to {format_level(row.limit, row.origin)}"


def _format_cause(result: Tolerance, row: Any) -> str:
    """Return what sets the limit in a `row` of `Tolerance.limits`."""
    if not row.decided:
        return "undecided"
    if not row.reached:
        return "last level tried"
    if row.ended_by != "drop":
        return f"runs {row.ended_by}"
    metric = format_metric(result, row.figure)
    return f"bound on {metric}" if row.figure in result.bounds else metric


def _format_interval(row: Any) -> str:
    if math.isnan(row.limit):
        return ""
    low, high = (format_level(end, row.origin) for end in (row.low, row.high))
    if math.isinf(row.high):
        return f"{low} or more"
    return f"{high} or less" if math.isinf(row.low) else f"{low} to {high}"


def build_limit_table(result: Tolerance) -> pd.DataFrame:
    """Build the table of each fault's tightest limit as text, without empty columns."""
    rows = [
        {
            "fault": format_name(row.fault),
            "limit": format_level(row.limit, row.origin) or "none",
            "unit": get_fault_unit(result, row.fault),
            INTERVAL_COLUMN: _format_interval(row),
            "in gaps": format_level(row.relative_limit),
            "set by": _format_cause(result, row),
            "latency": format_number(getattr(row, "median_latency", math.nan)),
            "spikes": format_number(getattr(row, "mean_winners", math.nan)),
        }
        for row in _iterate_rows(result.tightest_limits())
    ]
    return _drop_empty_columns(pd.DataFrame(rows))


def build_metric_table(result: Tolerance) -> pd.DataFrame:
    """Build the table of the limit for each fault and metric as text, without empty columns."""
    rows = [
        {
            "fault": format_name(row.fault),
            "metric": format_metric(result, row.figure),
            "limit": format_level(row.limit, row.origin) or "none",
            INTERVAL_COLUMN: _format_interval(row),
            "seeds": format_number(row.seeds),
            "set by": "drop" if row.ended_by == "drop" else _format_cause(result, row),
            "holds again at": format_level(row.recovers_at, row.origin),
        }
        for row in _iterate_rows(result.limits)
    ]
    return _drop_empty_columns(pd.DataFrame(rows))


def build_budget_table(result: Tolerance) -> pd.DataFrame:
    """Build the table of each fault's level and damage in `Tolerance.ranking` as text."""
    origins = result.limits.groupby("fault")["origin"].first()
    rows = [
        {
            "fault": format_name(row.fault),
            "level": format_level(row.level, origins[row.fault]),
            "unit": get_fault_unit(result, row.fault),
            "damage": _format_damage(result, row.figure, row.damage),
            INTERVAL_COLUMN: " to ".join(
                _format_damage(result, row.figure, end) for end in (row.low, row.high)
            ),
        }
        for row in _iterate_rows(result.ranking)
    ]
    return _drop_empty_columns(pd.DataFrame(rows))


def format_damage_definition(result: Tolerance) -> str:
    """Return the sentence that defines the damage in `build_budget_table`, with its unit."""
    metric = result.ranking["figure"].iloc[0]
    unit = get_drop_unit(result, metric)[1].strip()
    return (
        f"Damage is what a fault at this level costs the {format_metric(result, metric)}"
        + (f", in {unit}" if unit else "")
        + ": the mean of its cost alone and of what it adds to all the others."
    )


def _format_damage(result: Tolerance, metric: str, damage: float) -> str:
    """Format a difference between two drops in the displayed unit of `metric`."""
    if abs(damage) < DAMAGE_ROUNDING * result.drop:
        damage = 0
    if metric in result.bounds:
        return format_number(damage * result.bounds[metric] / (result.drop or 1))
    return format_number(damage * get_drop_unit(result, metric)[0])


def _iterate_rows(table: pd.DataFrame) -> Any:
    return table.itertuples(index=False)


def _drop_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table != "").any()]


def list_limit_notes(result: Tolerance) -> list[str]:
    """Return the sentences that qualify the table of limits."""
    notes = []
    if result.is_legacy:
        notes.append(
            "A release before 0.3.0 ran this study. The limits here are the levels that its runs "
            "show to hold. The interpolated ones in its limits.csv, of which its budget is a "
            "fraction, were not run. Repeat the study to refine them."
        )
    if result.has_twin and (cost := _format_cost(result.reference)):
        notes.append(f"Without faults, {cost}.")
    if result.is_finished:
        undecided = result.tightest_limits().loc[lambda limits: ~limits["decided"]]
        notes += [_format_undecided(result, row) for row in _iterate_rows(undecided)]
    statuses = result.runs()["status"]
    diverged_count = (statuses == "diverged").sum()
    if diverged_count and not result.has_divergence_within_limits():
        notes.append(
            f"{diverged_count:,} of {len(statuses):,} runs diverged, all of them at levels beyond "
            "these limits."
        )
    return notes


def _format_undecided(result: Tolerance, row: Any) -> str:
    seed_count = result.curves["seeds"][result.curves["fault"] == row.fault].max()
    return (
        f"Undecided: {seed_count:,} seeds cannot tell whether {format_name(row.fault)} costs the "
        f"{format_metric(result, row.figure)} too much"
        + ("" if math.isnan(row.limit) else f" beyond {format_level(row.limit, row.origin)}")
        + f". {_format_seed_advice(row.seeds_needed)}"
    )


def _format_seed_advice(seed_count: float) -> str:
    return f"That would take about {seed_count:,.0f} seeds: raise max_seeds (--max-seeds)."


def _format_cost(means: Any) -> str:
    """Return the latency and spikes in `means`, or "" if the runs were stored without them."""
    if math.isnan(means.get("median_latency", math.nan)):
        return ""
    return (
        f"the latency is {format_number(means['median_latency'])} and spikes per trial are "
        f"{format_number(means['mean_winners'])}"
    )


def format_budget(result: Tolerance) -> str:
    """Return the paragraph about all faults at once, or "" if they were not run together."""
    if result.joint_curves.empty or not result.is_finished:
        return ""
    sentences = []
    if result.budget > 0:
        sentences += _list_budget_sentences(result)
    else:
        sentences.append("With all faults at once, no fraction of these limits was shown to hold.")
    if not math.isnan(result.budget_seeds_needed):
        advice = _format_seed_advice(result.budget_seeds_needed)
        sentences.append(f"The largest fraction that holds is undecided. {advice}")
    return " ".join(sentences).replace("\n ", "\n")


def _list_budget_sentences(result: Tolerance) -> list[str]:
    curves = result.joint_curves[result.joint_curves["role"].isin(["together", "without"])]
    steps = curves[curves["level"] == result.budget]
    together = steps[steps["role"] == "together"].iloc[0]
    runs = result.joint_table
    runs = runs[(runs["role"] == "together") & (runs["level"] == result.budget)]
    origins = result.limits.groupby("fault", sort=False)["origin"].first()
    levels = ", ".join(
        f"{format_name(str(fault))} {format_level(runs[f'level_of_{fault}'].iloc[0], origin)}"
        for fault, origin in origins.items()
    )
    failure = ""
    if math.isfinite(result.budget_high):
        failed_steps = curves[curves["level"] == result.budget_high]
        worst = failed_steps.sort_values(["failed", "diverged", "drop"]).iloc[-1]
        subset = f" without {format_name(worst['fault'])}" if worst["role"] == "without" else ""
        failure = f" ({format_level(100 * result.budget_high)}% fails{subset})"
    sentences = [
        f"All faults at once hold at {format_level(100 * result.budget)}% of these limits"
        f"{failure}: {levels}.\n",
        f"There, {_format_step_drop(result, together)}.",
    ]
    if result.has_twin and (cost := _format_cost(runs.mean(numeric_only=True))):
        sentences.append(f"{cost.capitalize()}.")
    if (steps["role"] == "without").sum() == len(origins):
        sentences.append("The mean also stays within the requirement with any one fault absent.")
    significant = result.ranking[result.ranking["low"] > 0]
    if len(significant):
        metric = format_metric(result, significant["figure"].iloc[0])
        shares = ", ".join(
            f"{format_name(row.fault)} {row.share:.0%}" for row in _iterate_rows(significant)
        )
        sentences.append(f"Shares of the damage to the {metric}: {shares}.")
        if len(significant) < len(result.ranking):
            sentences.append("The other shares are not significant.")
    elif result.ranking["share"].notna().any():
        sentences.append("No single fault's share of the damage is significant.")
    return sentences


def _format_step_drop(result: Tolerance, step: pd.Series) -> str:
    """Describe the worst metric of a row of `Tolerance.joint_curves`, with its interval."""
    metric = step["figure"]
    name = format_metric(result, metric)
    if metric in result.bounds:
        return f"the {name} is {format_number(step['mean'])}"
    text = f"the {_get_direction(result, metric)} in the {name} is "
    text += _format_drop(result, metric, step["drop"])
    low, high = (_format_damage(result, metric, step[end]) for end in ("drop_low", "drop_high"))
    return text if low == high else f"{text} ({low} to {high})"


def list_observations(result: Tolerance) -> list[str]:
    """Return sentences on faults that help, and on how much an estimator gains by learning."""
    sentences = []
    for fault, rows in result.curves[result.curves["helps"]].groupby("fault", sort=False):
        best = rows.loc[rows["drop"].idxmin()]
        origin = result.limits["origin"][result.limits["fault"] == fault].iloc[0]
        others = " No other constrained metric is worse there." if len(result.figures) > 1 else ""
        sentences.append(
            f"Some {format_name(str(fault))} helps: at {format_level(best['level'], origin)}, the "
            f"{format_metric(result, best['figure'])} is {format_number(best['mean'])}, against "
            f"{format_number(best['reference'])} without faults.{others}"
        )
    untrained = result.reference.get(f"untrained_{result.score}", math.nan)
    if result.has_twin and not math.isnan(untrained):
        trained = result.reference[result.score]
        is_ratio = is_relative_metric(result.score, result.settings) and trained > 0
        gain = untrained / trained - 1 if is_ratio else trained - untrained
        has_gain = gain > 0 and not math.isclose(trained, untrained)
        cost = _format_drop(result, result.score, gain) if has_gain else "nothing"
        sentences.append(
            f"Before learning, the {format_metric(result, result.score)} is "
            f"{format_number(untrained)}, so a fault that only stops learning costs {cost}."
        )
    return sentences


def list_paragraphs(result: Tolerance) -> list[str]:
    """Return the whole result as paragraphs of sentences, without a table."""
    lines = [format_lead(result)]
    for row in _iterate_rows(result.tightest_limits()):
        sentence = f"- {_format_limit(row)}."
        if row.decided:
            sentence += f" Set by: {_format_cause(result, row)}."
        if interval_text := _format_interval(row):
            unit = get_fault_unit(result, row.fault)
            sentence += f" The true limit is {interval_text}" + (f" ({unit})." if unit else ".")
        if cost := _format_cost(row._asdict()):
            sentence += f" There, {cost}."
        lines.append(sentence)
    return ["\n".join(lines), *list_remarks(result)]


def list_remarks(result: Tolerance) -> list[str]:
    """Return the paragraphs that follow the limits."""
    paragraphs = [
        "\n".join(list_limit_notes(result)),
        format_budget(result),
        "\n".join(list_observations(result)),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]
