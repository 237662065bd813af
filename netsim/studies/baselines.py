"""An estimator's fault-free baseline: the same split, initial prototypes and rows, no faults."""

from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.estimators.faults import IDEAL_PARAMETERS
from netsim.studies.encoding import describe_value
from netsim.studies.results import Results

HEADLINE_COST_METRICS = "median_latency", "mean_winners"
"""The cost metrics that a summary shows beside the score."""


def has_baseline(settings: dict[str, Any]) -> bool:
    """Return whether the study with these `settings` is of an estimator, and so has a baseline."""
    return "model" in settings


def get_baseline_parameters(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the baseline's values of the fault parameters that the study's `settings` list."""
    return {
        name: value for name, value in IDEAL_PARAMETERS.items() if name in settings["parameters"]
    }


def get_configuration_key(
    configuration: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    """Return the entries of `configuration` that differ from the estimator's own parameters.

    Configurations that describe the same fit, such as most baselines, then have the same key.
    """
    parameters = settings.get("parameters", {})
    return {
        name: value
        for name, value in describe_value(configuration).items()
        if name not in parameters or value != parameters[name]
    }


def get_score_name(results: Results) -> str:
    """Return the name of the primary metric in an estimator's `results`."""
    return "quantization_error" if "quantization_error" in results.figures else "accuracy"


def get_metrics_and_references(
    results: Results, baseline_results: Results
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return the metrics of `results` in the order of `netsim fit`, and a reference for each."""
    score_name = get_score_name(baseline_results)
    lockstep_name = f"lockstep_{score_name}"
    own_baseline = results[lockstep_name]  # NaN, except in runs with Brownian noise
    baseline_score = np.where(np.isnan(own_baseline), baseline_results[score_name], own_baseline)
    score_names = score_name, f"race_{score_name}", lockstep_name
    metrics = {name: results[name] for name in (*score_names, *results.figures)}
    references = {name: baseline_results[name] for name in metrics}
    references |= dict.fromkeys(score_names, baseline_score)
    return metrics | {lockstep_name: baseline_score}, references
