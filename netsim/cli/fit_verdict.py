"""The scores of a fit as text: the score table, the verdict and the warnings."""

import math
from collections.abc import Mapping

from netsim.cli.fit_statistics import (
    Comparison,
    RowLosses,
    compare_losses,
    compute_score_interval,
    is_better_than_chance,
)
from netsim.files.formatting import format_count, format_list
from netsim.studies.confusion import Confusion

Metrics = Mapping[str, float]

SCORES = {
    "": ("learned prototypes", "the nearest one answers, with no noise"),
    "race_": ("the circuit itself", "its first spike answers, with the faults on"),
    "lockstep_": ("lockstep twin", "the same start and samples, with no faults"),
    "untrained_": ("untrained start", ""),
    "majority_": ("majority baseline", "always the commonest class of the training rows"),
    "balanced_": ("balanced accuracy", "the mean recall of the classes, by the learned prototypes"),
}
"""The display name and definition of each score, by the prefix of its metric name."""
PRIMARY_METRICS = {
    "accuracy": ("Accuracy on the test rows", ".3f"),
    "quantization_error": ("Mean squared distance from the test rows to their prototypes", "#.4g"),
}
"""The table title and number format of a classifier's and a quantizer's primary metric."""
MIN_MISSED_CLASS_ROWS = 6
"""The fewest rows, all misclassified, that put a recall significantly below 0.5: 2**-6 < 0.025."""


def get_primary_metric(metrics: Metrics) -> str:
    """Return "accuracy" for the `metrics` of a classifier, and else "quantization_error"."""
    return next(name for name in PRIMARY_METRICS if name in metrics)


def format_scores(
    metrics: Metrics, standard_deviations: Metrics, *, has_faults: bool
) -> tuple[str, dict[str, str]]:
    """Return the title and rows of the score table, without scores that repeat the first."""
    metric = get_primary_metric(metrics)
    title, number_format = PRIMARY_METRICS[metric]
    redundant_prefixes = [] if has_faults else ["race_", "lockstep_"]
    if math.isclose(metrics.get("balanced_accuracy", math.nan), metrics[metric]):
        redundant_prefixes.append("balanced_")  # The classes have equal sizes.
    rows = {}
    for prefix, (name, definition) in SCORES.items():
        key = prefix + metric
        if key not in metrics or prefix in redundant_prefixes:
            continue
        rows[name] = f"{metrics[key]:{number_format}}"
        if key in standard_deviations:
            rows[name] += f" +- {standard_deviations[key]:{number_format}}"
        if definition:
            rows[name] += f"  ({definition})"
    if "topographic_error" in metrics:
        definition = "of the rows have two nearest prototypes that are not neighbours on the map"
        rows["topographic error"] = f"{metrics['topographic_error']:.1%} {definition}"
    if standard_deviations:
        title += ", +- the standard deviation over folds"
    return title, rows


def format_verdict(
    metrics: Metrics, losses: RowLosses, confusion: Confusion | None, *, has_faults: bool
) -> str:
    """Return the verdict, one sentence a line.

    The first line has the score, its interval and its baseline. The others give the effects of
    training and of any faults. `confusion` is None for a quantizer.
    """
    metric = get_primary_metric(metrics)
    number_format = PRIMARY_METRICS[metric][1]
    row_count = len(losses.learned)
    low, high = compute_score_interval(losses.learned)
    score = (
        f"{metrics[metric]:{number_format}} (95% interval {low:{number_format}} to "
        f"{high:{number_format}}) on {format_count(row_count, 'test row')}"
    )
    untrained = f"{metrics[f'untrained_{metric}']:{number_format}}"
    if confusion is None:
        lines = [f"Mean squared distance {score}, against {untrained} before training."]
    else:
        baseline = f"{confusion.majority_accuracy:.3f} for the majority baseline"
        conclusion = _format_conclusion(losses, confusion)
        lines = [f"Accuracy {score}, against {baseline}: {conclusion}."]

    def format_difference(prefix: str, reference_prefix: str) -> str:
        values = metrics[prefix + metric], metrics[reference_prefix + metric]
        if math.isclose(*values):
            return "as well as"
        if confusion is None:
            return _format_error_difference(*values)
        return _format_accuracy_difference(*values, row_count)

    if compare_losses(losses.learned, losses.untrained) is Comparison.NOT_SIGNIFICANT:
        effect = "not differ significantly from"
    else:
        effect = format_difference("", "untrained_")
    lines.append(f"The learned prototypes do {effect} their untrained start, at {untrained}.")
    if has_faults:
        lines += [
            f"They do {format_difference('', 'lockstep_')} without faults.",
            f"The circuit's own answers do {format_difference('race_', 'lockstep_')} without "
            "faults.",
        ]
    return "\n".join(lines)


def _format_conclusion(losses: RowLosses, confusion: Confusion) -> str:
    if not _can_detect_skill(confusion):
        return "too few test rows or classes to compare with chance"
    if not is_better_than_chance(confusion.counts):
        return "no better than chance"
    return {
        Comparison.BETTER: "significantly better",
        Comparison.WORSE: "significantly worse, though better than chance",
        Comparison.NOT_SIGNIFICANT: "no significant difference, though better than chance",
    }[compare_losses(losses.learned, losses.majority)]


def _can_detect_skill(confusion: Confusion) -> bool:
    """Return whether a perfect classifier would be significantly better than chance."""
    return is_better_than_chance({(label, label): n for label, n in confusion.tested.items()})


def _format_accuracy_difference(accuracy: float, reference: float, row_count: int) -> str:
    difference = abs(accuracy - reference)
    rows = format_count(round(difference * row_count), "test row")
    direction = "better" if accuracy > reference else "worse"
    return f"{100 * difference:.1f} points ({rows}) {direction} than"


def _format_error_difference(error: float, reference: float) -> str:
    difference = abs(error - reference)
    size = f"{difference / reference:.1%}" if reference else f"{difference:.3g}"
    return f"{size} {'better' if error < reference else 'worse'} than"


def find_score_problems(
    metrics: Metrics, losses: RowLosses, confusion: Confusion | None
) -> list[str]:
    """Return a clause for each way in which the model fails by more than sampling error."""
    is_worse_than_untrained = compare_losses(losses.learned, losses.untrained) is Comparison.WORSE
    if confusion is None:
        is_map = "topographic_error" in metrics  # A map trades quantization error for order.
        if is_worse_than_untrained and not is_map:
            return ["learning ended with a larger error than its start"]
        return []

    problems = []
    if _can_detect_skill(confusion) and not is_better_than_chance(confusion.counts):
        problems.append(
            "the classifier is no better than chance: check the label column, the features and "
            "any faults"
        )
    references = {}
    if is_worse_than_untrained:
        references["its untrained start"] = metrics["untrained_accuracy"]
    if compare_losses(losses.learned, losses.majority) is Comparison.WORSE:
        references["the majority baseline"] = confusion.majority_accuracy
    problems += [
        f"learning ended below {name}, at {metrics['accuracy']:.3f} against {accuracy:.3f}"
        for name, accuracy in references.items()
    ]
    missed_classes = [
        f"{label!r} ({format_count(confusion.tested[label], 'row')})"
        for label, recall in confusion.recall.items()
        if recall == 0 and confusion.tested[label] >= MIN_MISSED_CLASS_ROWS
    ]
    if missed_classes:
        problems.append(
            f"every test row was misclassified in the class {format_list(missed_classes)}"
        )
    return problems
