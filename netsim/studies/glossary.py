"""The names, units and definitions of the terms in the output of a tolerance study."""

from typing import NamedTuple

from netsim.studies.formatting import format_name, format_number
from netsim.studies.limits import Tolerance
from netsim.studies.results import CONFIDENCE

INTERVAL_COLUMN = f"{CONFIDENCE:.0%} interval"
FEATURE_SD = "feature SDs"


class FaultTerm(NamedTuple):
    """The unit of a fault's levels, and what a level means."""

    unit: str
    definition: str


FAULT_TERMS = {
    "jitter": FaultTerm("time", "The SD of an error in each firing time."),
    "mismatch": FaultTerm("time", "The SD of a fixed error in each competitor's firing times."),
    "inhibition_delay": FaultTerm("time", "The mean time that a spike takes to stop the others."),
    "inhibition_loss": FaultTerm("probability", "That a competitor misses another's spike."),
    "input_delay": FaultTerm("time", "The mean delay of each feature to each competitor."),
    "input_loss": FaultTerm("probability", "That a competitor misses a feature or the label."),
    "input_noise": FaultTerm(FEATURE_SD, "The SD of the noise on each feature."),
    "weight_noise": FaultTerm(FEATURE_SD, "The SD of a change to each weight in each trial."),
    "clock_mismatch": FaultTerm("relative SD", "The SD of the log of each competitor's speed."),
    "bits": FaultTerm("bits", "The precision of each weight."),
    "gain_spread": FaultTerm("relative SD", "The SD of a fixed factor on each weight's updates."),
    "write_noise": FaultTerm(FEATURE_SD, "The SD of the noise on each write of a weight."),
    "stuck": FaultTerm("probability", "That a weight keeps its initial value."),
    "drift": FaultTerm("exponent", "A weight decays as (1 + its age) to minus this power."),
    "burst_length": FaultTerm("signals", "The mean number of consecutive signals in a loss."),
    "bus_service": FaultTerm("time", "For which each signal occupies a bus that all links share."),
}


def format_metric(result: Tolerance, metric: str) -> str:
    """Return the name of `metric`, which for an estimator's score says whose it is."""
    score = metric.removeprefix("race_")
    if result.has_twin and score in ("accuracy", "quantization_error"):
        owner = "weights'" if metric == score else "circuit's"
        return f"{owner} {score.removeprefix('quantization_')}"
    return format_name(metric)


def get_fault_unit(result: Tolerance, fault: str) -> str:
    """Return the unit of the levels of `fault`, which is empty for a function's parameter."""
    if not result.has_twin:
        return ""
    unit = FAULT_TERMS[fault].unit
    return "feature units" if unit == FEATURE_SD and not result.settings["standardize"] else unit


def build_glossary(result: Tolerance) -> dict[str, str]:
    """Return the definition of each term in the table of limits."""
    seed_count = len(result.settings["seeds"])
    max_count = max([seed_count, *result.curves["seeds"], *result.joint_curves["seeds"]])
    seeds = f"{seed_count:,} to {max_count:,}" if max_count > seed_count else f"{seed_count:,}"
    terms = {
        "limit": f"A level that was run, with {seeds} seeds, and held: the {CONFIDENCE:.0%} "
        "interval of the mean over seeds meets the requirement, and no run diverged or failed.",
        INTERVAL_COLUMN: "From the limit to the first level that clearly failed. The true limit "
        "lies between them.",
    }
    if not result.has_twin:
        return terms
    score = result.score.removeprefix("race_")
    if score in ("accuracy", "quantization_error"):
        meaning = "The mean squared distance of a test row from"
        unit = ""
        if score == "accuracy":
            meaning = "The fraction of test rows that have the class of"
            unit = " A point is 0.01."
        terms[format_metric(result, score)] = (
            f"{meaning} the nearest prototype, learned with faults and read without.{unit}"
        )
        terms[format_metric(result, f"race_{score}")] = (
            "The same for the prototype that fires first, with the faults still on."
        )
    terms["latency, spikes"] = (
        "The median time to the first spike of a training trial, and the mean number of "
        "competitors that fire in it, at the limit."
    )
    units = {get_fault_unit(result, fault) for fault in result.settings["order"]}
    if "time" in units:
        terms["time, gaps"] = (
            "A competitor fires one unit of time later for each unit of distance from the sample. "
            f"A gap is {format_number(result.median_gap)} units: the median lead of the first "
            "competitor over the second without faults."
        )
    if FEATURE_SD in units:
        terms[FEATURE_SD] = "Multiples of the standard deviation (SD) of a feature in the data."
    return terms


def build_full_glossary(result: Tolerance) -> dict[str, str]:
    """Return `build_glossary` with the definitions of the model's terms and of the faults."""
    terms = build_glossary(result)
    terms["set by"] = "The metric that first misses the requirement, or what else ended the search."
    if not result.has_twin:
        terms["diverged, failed"] = (
            "A run returned a metric that is not finite, or raised an error."
        )
        return terms
    terms["diverged"] = "A run's prototypes moved far outside the data."
    terms["competitor"] = (
        "A neuron that holds one prototype. In each trial, the first to fire wins the sample."
    )
    terms["seed"] = (
        "Determines the test rows and all random draws. Each run is compared with the fault-free "
        "run of the same seed."
    )
    for fault in result.settings["order"]:
        terms[format_name(fault)] = FAULT_TERMS[fault].definition
    return terms
