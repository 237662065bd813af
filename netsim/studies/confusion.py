"""The confusion matrix of a classifier."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netsim.estimators.labels import find_classes, to_label_array
from netsim.estimators.lvq import LVQ
from netsim.studies.holdout import Split


@dataclass(eq=False)
class Confusion:
    """The nearest-prototype predictions on the test rows of one split, or of several folds.

    Attributes
    ----------
    counts : Counter
        The number of rows for each pair of true and predicted class.
    tested : Counter
        The number of rows of each true class.
    majority_correct_count : int
        The number of rows whose class is the most frequent one in their training rows.
    """

    counts: Counter[tuple[Any, Any]] = field(default_factory=Counter)
    tested: Counter[Any] = field(default_factory=Counter)
    majority_correct_count: int = 0

    def add(self, model: LVQ, split: Split) -> None:
        """Count the predictions of the fitted `model` on the test rows of `split`."""
        true_labels = to_label_array(split.y_test).tolist()
        self.counts.update(zip(true_labels, model.predict(split.X_test).tolist(), strict=True))
        self.tested.update(true_labels)
        ((majority_class, _),) = Counter(to_label_array(split.y_train).tolist()).most_common(1)
        self.majority_correct_count += true_labels.count(majority_class)

    @property
    def classes(self) -> list[Any]:
        """The classes that were tested or predicted, sorted."""
        return find_classes(
            to_label_array([label for pair in self.counts for label in pair])
        ).tolist()

    @property
    def recall(self) -> dict[Any, float]:
        """For each tested class, the fraction of its rows that were predicted correctly."""
        return {
            label: self.counts[label, label] / self.tested[label]
            for label in self.classes
            if self.tested[label]
        }

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall."""
        return float(np.mean(list(self.recall.values())))

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always predicting the most frequent class of the training rows."""
        return self.majority_correct_count / self.tested.total()

    def build_table(self, max_classes: int) -> tuple[list[str], list[list[Any]]]:
        """Return a header, and a row for each tested class with its recall and its predictions.

        With more than `max_classes` classes, only that many with the lowest recall are listed,
        each with its most frequent wrong prediction.
        """
        classes = self.classes
        recall = self.recall
        table_cells: dict[Any, list[Any]]
        if len(classes) <= max_classes:
            header = list(map(str, classes))
            table_cells = {
                label: [self.counts[label, predicted] for predicted in classes] for label in recall
            }
        else:
            most_frequent_errors = {  # in ascending order, so the most frequent one is kept
                label: f"{predicted} ({count:,})"
                for (label, predicted), count in reversed(self.counts.most_common())
                if label != predicted
            }
            header = ["most taken for"]
            worst_classes = sorted(recall, key=recall.__getitem__)[:max_classes]
            table_cells = {label: [most_frequent_errors.get(label, "")] for label in worst_classes}
        rows = [
            [str(label), self.tested[label], f"{recall[label]:.3f}", *values]
            for label, values in table_cells.items()
        ]
        return ["class", "rows", "recall", *header], rows
