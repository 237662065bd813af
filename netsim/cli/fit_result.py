"""The result of `netsim fit`, as text and as JSON."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from netsim.cli.fit_statistics import RowLosses, compute_score_interval
from netsim.cli.fit_verdict import (
    SCORES,
    find_score_problems,
    format_scores,
    format_verdict,
    get_primary_metric,
)
from netsim.cli.options import summarize_table
from netsim.estimators.base import RaceEstimator
from netsim.estimators.lvq import LVQ
from netsim.estimators.samples import find_far_outlier
from netsim.estimators.summary import find_race_problems, format_aligned_rows, format_race_summary
from netsim.explanations.explain import explain
from netsim.explanations.explanation import Explanation
from netsim.files.formatting import format_count, format_list, format_table
from netsim.files.tables import Table
from netsim.studies.confusion import Confusion
from netsim.studies.encoding import format_label
from netsim.studies.evaluation import evaluate, fit_without_warnings, get_active_faults
from netsim.studies.holdout import Split

MAX_PRINTED_ROWS = 12
"""The number of classes or features in a printed table."""


@dataclass(frozen=True, eq=False)
class FitResult:
    """A fitted model with its data and its evaluation.

    Attributes
    ----------
    split : Split
        The data of `model`. After cross-validation it has no test rows.
    fold_metrics : list of dict
        The metrics of each fold, or of the single test set.
    losses, confusion
        Pooled over the folds. `confusion` is None for a quantizer.
    explanation : Explanation or None
        The trial that --explain selected.
    """

    model: RaceEstimator
    table: Table
    split: Split
    split_description: str
    fold_metrics: list[dict[str, float]]
    losses: RowLosses
    confusion: Confusion | None
    explanation: Explanation | None

    @classmethod
    def compute(
        cls,
        model: RaceEstimator,
        table: Table,
        split: Split,
        folds: Iterable[Split] | None,
        split_description: str,
        trial: int | None,
    ) -> FitResult:
        """Fit a copy of `model` to `split`, and evaluate it on `folds`, or if None on `split`."""
        fold_metrics = []
        fold_losses = []
        confusion = Confusion()
        for fold in [split] if folds is None else folds:
            evaluation = evaluate(model, fold)
            fold_metrics.append(evaluation.figures)
            fold_losses.append(RowLosses.compute(evaluation.model, fold))
            if isinstance(evaluation.model, LVQ):
                confusion.add(evaluation.model, fold)
        fitted_model = (
            evaluation.model if folds is None else fit_without_warnings(clone(model), split)
        )
        explanation = None
        if trial is not None:
            explanation = explain(fitted_model, split.X_train, split.y_train, trial)
        return cls(
            model=fitted_model,
            table=table,
            split=split,
            split_description=split_description,
            fold_metrics=fold_metrics,
            losses=RowLosses.concatenate(fold_losses),
            confusion=confusion if confusion.tested else None,
            explanation=explanation,
        )

    @property
    def has_faults(self) -> bool:
        """Whether the model differs from its fault-free baseline."""
        return bool(get_active_faults(self.model))

    @property
    def is_cross_validated(self) -> bool:
        """Whether the metrics are means over folds."""
        return len(self.fold_metrics) > 1

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics by name, averaged over any folds."""
        metrics = (
            self._aggregate_folds(np.mean) if self.is_cross_validated else self.fold_metrics[0]
        )
        if self.confusion is None:
            return metrics
        return metrics | {
            "balanced_accuracy": self.confusion.balanced_accuracy,
            "majority_accuracy": self.confusion.majority_accuracy,
        }

    @property
    def verdict(self) -> str:
        """The score with its interval and baseline, then the effects of training and faults."""
        return format_verdict(self.metrics, self.losses, self.confusion, has_faults=self.has_faults)

    @property
    def score_table(self) -> tuple[str, dict[str, str]]:
        """The title and rows of the table of scores."""
        deviations = self._aggregate_folds(np.std, ddof=1) if self.is_cross_validated else {}
        return format_scores(self.metrics, deviations, has_faults=self.has_faults)

    def build_tables(
        self, max_rows: int, *, sparse: bool = False
    ) -> Iterator[tuple[str, list[str], list[list[Any]]]]:
        """Yield the title, header and up to `max_rows` rows of any confusion matrix and relevances.

        With `sparse`, zero counts are blank, and each column name reads as a label of its count.
        """
        if self.confusion is not None:
            is_matrix = len(self.confusion.classes) <= max_rows
            title = (
                "Each class, and the answers that it got" if is_matrix else "The hardest classes"
            )
            header, rows = self.confusion.build_table(max_rows)
            if is_matrix and sparse:
                first_count_index = len(header) - len(self.confusion.classes)
                header[first_count_index:] = [f"as {name}" for name in header[first_count_index:]]
                rows = [["" if value == 0 else value for value in row] for row in rows]
            yield title, header, rows
        if rows := [[name, f"{value:.3f}"] for name, value in self.relevances.items()]:
            title = "Features by relevance"
            if len(rows) > max_rows:
                title += f", the first {max_rows} of {len(rows):,}"
            yield f"{title}. All start at 1", ["feature", "relevance"], rows[:max_rows]

    @property
    def relevances(self) -> dict[str, float]:
        """The mean relevance of each feature, in descending order. Empty if none is learned."""
        if not hasattr(self.model, "relevances_"):
            return {}
        pairs = zip(self.table.feature_names, self.model.relevances_.mean(axis=0), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    @property
    def settings(self) -> dict[str, Any]:
        """The estimator's parameters, except `progress`."""
        return {key: value for key, value in self.model.get_params().items() if key != "progress"}

    @property
    def heading(self) -> str:
        """A description of the model, its faults and its test method."""
        model = self.model
        rule = str(model.rule).upper().replace("_", " ")
        faults = [
            f"{name.replace('_', ' ')} {format_label(value)}"
            for name, value in get_active_faults(model).items()
        ]
        return (
            f"{rule} with {format_count(len(model.prototypes_), 'prototype')} and "
            f"{format_count(model.presentations_, 'trial')}, seed {model.random_state}. "
            f"Faults: {', '.join(faults) or 'none'}.\n{self.split_description}"
        )

    @property
    def warnings(self) -> list[str]:
        """A sentence for each problem with the data, the race or the scores."""
        problems = [
            *self._find_outlier_problems(),
            *find_race_problems(self.metrics),
            *find_score_problems(self.metrics, self.losses, self.confusion),
        ]
        if len(getattr(self.model, "classes_", ())) == 1:
            problems.append("there is only one class, so the accuracy is uninformative")
        return [f"Warning: {problem}." for problem in problems]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that --json prints."""
        interval_key = f"{get_primary_metric(self.metrics)}_interval"
        content = {
            **summarize_table(self.table),
            **dict.fromkeys(f"{prefix}accuracy" for prefix in SCORES),
            **self.metrics,
            interval_key: compute_score_interval(self.losses.learned),
            "train_rows": len(self.split.X_train),
            "test_rows": len(self.split.X_test),
            "prototypes": len(self.model.prototypes_),
            "presentations": self.model.presentations_,
            "settings": self.settings,
            "verdict": self.verdict,
            "warnings": self.warnings,
        }
        if self.confusion is not None:
            counts: dict[str, dict[str, int]] = {}
            for (true_class, predicted_class), count in sorted(self.confusion.counts.items()):
                counts.setdefault(true_class, {})[predicted_class] = count
            content |= {"recall": self.confusion.recall, "confusion": counts}
        if self.relevances:
            content["relevances"] = self.relevances
        if self.is_cross_validated:
            content["folds"] = self.fold_metrics
        if self.explanation is not None:
            content["explanation"] = asdict(self.explanation)
        return content

    def __str__(self) -> str:
        title, scores = self.score_table
        sections = [[self.heading], [title, *format_aligned_rows(scores)]]
        for title, header, rows in self.build_tables(MAX_PRINTED_ROWS):
            sections.append(
                [title, *(f"  {line}".rstrip() for line in format_table([header, *rows]))]
            )
        sections += [
            ["The race in training", *format_race_summary(self.metrics)],
            [self.verdict, *self.warnings],
        ]
        if self.explanation is not None:
            sections.append([str(self.explanation)])
        return "\n\n".join(map("\n".join, sections))

    def _aggregate_folds(self, statistic: Any, **options: Any) -> dict[str, float]:
        return {
            name: float(statistic([metrics[name] for metrics in self.fold_metrics], **options))
            for name in self.fold_metrics[0]
        }

    def _find_outlier_problems(self) -> list[str]:
        names = self.table.feature_names
        split = self.split
        problems = []
        clipped_counts = zip(names, split.scaling.clipped(self.table.X).tolist(), strict=True)
        if clipped := [f"{count:,} in {name!r}" for name, count in clipped_counts if count]:
            problems.append(
                f"clipped extreme outliers, which would dominate their features: "
                f"{format_list(clipped)}. If they denote missing values, declare them with "
                "--missing-mark"
            )
        consequences = {
            "training": (split.X_train, "it can move prototypes out of the data"),
            "test": (split.X_test, "no prototype is near it"),
        }
        for subset, (X, consequence) in consequences.items():
            if index := find_far_outlier(X):
                row, column = index
                value = split.scaling.undo(X[row])[column]
                problems.append(
                    f"a {subset} row has the extreme outlier {value:.6g} in {names[column]!r}, and "
                    f"{consequence}: correct it, or declare it with --missing-mark"
                )
        return problems
