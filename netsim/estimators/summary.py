"""Summarize a race as metrics, as text and as warnings."""

import math
from collections.abc import Mapping

from netsim.simulation.race_result import RaceResult

RATE_METRICS = "mean_winners", "multi_winner_rate", "wrong_winner_rate", "silent_rate"
TIMING_METRICS = "median_gap", "late_spikes", "stale_spikes"
COST_METRICS = "median_latency", "p99_latency", "signals_per_trial", "writes_per_trial"
"""The cost metrics of a trial."""
PROTOTYPE_CONDITIONS = "idle", "dead", "merged", "diverging"
MAX_SILENT_RATE = 0.01


def get_race_metrics(race: RaceResult) -> dict[str, float]:
    """Return the rate, timing and cost metrics, and the number of prototypes in each condition."""
    metrics = {
        name: getattr(race, name) for name in (*RATE_METRICS, *TIMING_METRICS, *COST_METRICS)
    }
    return metrics | {name: len(getattr(race, name)) for name in PROTOTYPE_CONDITIONS}


def format_race_summary(metrics: Mapping[str, float]) -> list[str]:
    """Return indented lines that describe the result of `get_race_metrics`, or means of it."""
    return format_aligned_rows(format_race_rows(metrics))


def format_aligned_rows(rows: Mapping[str, str]) -> list[str]:
    """Return an indented line for each entry of `rows`, with the values aligned."""
    return [f"  {name:<22} {text}".rstrip() for name, text in rows.items()]


def format_race_rows(metrics: Mapping[str, float]) -> dict[str, str]:
    """Return the text that describes `metrics`, by heading."""
    median_gap = metrics["median_gap"]
    rows = {
        "several winners": f"{metrics['multi_winner_rate']:.1%} of trials; "
        f"{metrics['mean_winners']:.2f} spikes per trial",
        "wrong winner": f"{metrics['wrong_winner_rate']:.1%}",
        "no winner": f"{metrics['silent_rate']:.1%}",
        "first to second place": "not measured"
        if math.isnan(median_gap)
        else f"{median_gap:.3g} in the median; compare delays and jitter with this time",
        "latency": "{median_latency:.3g} to the first spike in the median; 99% within "
        "{p99_latency:.3g}".format_map(metrics),
        "each trial takes": "{signals_per_trial:,.0f} signals and {writes_per_trial:,.0f} weight "
        "writes".format_map(metrics),
        "prototypes": "{idle:g} idle ({dead:g} of them dead), {merged:g} merged, "
        "{diverging:g} diverging".format_map(metrics),
    }
    if math.isnan(metrics["signals_per_trial"]):  # release 0.1.0 trained this model
        rows["latency"] = rows["each trial takes"] = "not measured"
    if metrics["late_spikes"] or metrics["stale_spikes"]:
        rows["spikes"] = (
            f"{metrics['late_spikes']:,.0f} late, {metrics['stale_spikes']:,.0f} on stale inputs"
        )
    return rows


def find_race_problems(metrics: Mapping[str, float]) -> list[str]:
    """Return a warning message for each sign in `metrics` that training has failed."""
    problems = []
    if metrics["diverging"]:
        problems.append(
            f"prototypes are diverging ({metrics['diverging']:g} of them): lower the learning rate "
            "or the faults, or present fewer samples"
        )
    if metrics["merged"]:
        problems.append(
            f"prototypes have merged ({metrics['merged']:g} of them), and now act as one"
        )
    if metrics["silent_rate"] >= MAX_SILENT_RATE:
        problems.append(f"{metrics['silent_rate']:.0%} of the trials had no winner")
    return problems
