"""Learning vector quantization by a race."""

from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_consistent_length

from netsim.arrays import Array
from netsim.builders.race import MAX_SYNAPSES
from netsim.descriptions.checks import check_choice, check_float, check_int
from netsim.descriptions.competitive import GLVQ, GRLVQ, LVQ1, LVQ3, LVQ21, OLVQ1, CompetitiveLaw
from netsim.errors import InputError
from netsim.estimators.base import NO_SPIKE, RaceEstimator
from netsim.estimators.batch import TrainingBatch
from netsim.estimators.calibration import (
    CALIBRATION_ROWS,
    Calibration,
    compute_margins,
    compute_probabilities,
)
from netsim.estimators.cross_validation import CrossValidation
from netsim.estimators.initialization import (
    choose_distinct_rows,
    choose_prototype_counts,
    move_towards_mean,
)
from netsim.estimators.labels import check_labels, find_classes, get_class_indices, to_label_array
from netsim.estimators.sampling import RowSampler, check_sample_weight, is_auto


@dataclass(eq=False, repr=False)
class LVQ(ClassifierMixin, RaceEstimator):
    """A classifier whose labelled prototypes race for each sample, and learn when they fire.

    Print a fitted estimator for a summary of its race.

    Parameters
    ----------
    prototypes : "auto", int, mapping, sequence or array-like, default "auto"
        The number for every class, a mapping or sequence with a number for each class, or initial
        values of shape (prototypes, features). "auto" is ``1 + 2 * sqrt(rows of the class)``, and
        at most 50. A class with fewer distinct rows gets one prototype for each.
    prototype_labels : array-like of shape (prototypes,), optional
        The classes of such initial values.
    start_pull : float, default 0.5
        A prototype starts at this fraction of the distance from a random row to its class's mean.
    class_weight : mapping or "balanced", optional
        A factor on the weights of each class's rows. "balanced" presents all classes equally often.
    rule : str or CompetitiveLaw, default "lvq1"
        "lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", or "grlvq", which also learns `relevances_`.
    window : float, default 0.3
        Relative width of the region about the class boundary in which "lvq2.1" and "lvq3" learn:
        see `LVQ21`.
    epsilon : float, default 0.1
        Fraction of the learning rate at which "lvq3" attracts two correct winners.
    relevance_rate : float, default 1
        Rate at which "grlvq" learns relevances, as a multiple of the learning rate.
    learning_rate : float, default 0.03
        The initial step, as a fraction of the distance to the sample.
    {shared_parameters}

    Attributes
    ----------
    prototypes_, initial_prototypes_ : ndarray of shape (prototypes, features)
        The trained and the untrained codebook.
    classes_ : ndarray
        The sorted labels. `prototype_labels_` gives that of each prototype.
    presentations_ : int
        Number of trials in all training calls.
    race_ : RaceResult
        Statistics of the last training call.
    """

    prototypes: Any = "auto"
    _: KW_ONLY
    rule: str | CompetitiveLaw = "lvq1"
    prototype_labels: Any = None
    start_pull: float = 0.5
    class_weight: Any = None
    window: float = 0.3
    epsilon: float = 0.1
    relevance_rate: float = 1.0

    RULES = MappingProxyType(
        {"lvq1": LVQ1, "olvq1": OLVQ1, "lvq2.1": LVQ21, "lvq3": LVQ3, "glvq": GLVQ, "grlvq": GRLVQ}
    )

    @property
    def prototype_classes_(self) -> Array:
        """The index in `classes_` of each prototype's class."""
        return cast(Array, self.training_state_.prototype_classes)

    @property
    def prototype_labels_(self) -> Array:
        """The class of each prototype."""
        return self.classes_[self.prototype_classes_]

    @property
    def silent_label_(self) -> int | None:
        """The prediction for a trial without a spike: -1 among other numbers, else None."""
        is_numeric = self.classes_.dtype.kind in "iuf"
        return -1 if is_numeric and -1 not in self.classes_.tolist() else None

    def predict(self, X: ArrayLike) -> Array:
        """Return the class of each row's nearest prototype, without faults.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        """
        nearest = self._find_nearest_prototypes(X)
        return self.prototype_labels_[nearest]

    def decision_function(self, X: ArrayLike) -> Array:
        """Return minus the `distance` from each row to the nearest prototype of each class.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.

        Returns
        -------
        ndarray of shape (rows, classes), or (rows,) for two classes
            For two classes, the score of the second minus that of the first.
        """
        distances = self._compute_class_distances(self._validate_inference_samples(X))
        return distances[:, 0] - distances[:, 1] if distances.shape[1] == 2 else -distances

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class. The most probable class is that of `predict`.

        It is a softmax of minus the distances, calibrated by cross-validation on the training rows.
        The first call after `fit` therefore trains up to four more models.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        distances = self._compute_class_distances(self._validate_inference_samples(X))
        margins = self.training_state_.calibration.get_margins()
        if not len(margins):  # there were no rows to hold out, so prototypes serve as rows
            step = len(self.prototypes_) // CALIBRATION_ROWS + 1
            margins = self.compute_margins(
                self.prototypes_[::step], self.prototype_classes_[::step]
            )
        return compute_probabilities(distances, margins)

    def predict_race(self, X: ArrayLike) -> Array:
        """Return the class of the prototype that fires first, with faults and without learning.

        A trial without a spike, or without one by the `deadline`, gives `silent_label_`.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        """
        winners = self.run_inference(self.build_inference_trials(X))
        labels = self.prototype_labels_
        if (winners == NO_SPIKE).any():  # as an index, it selects the appended label
            labels = np.append(labels, [self.silent_label_])
        return labels[winners]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """Return the accuracy of `predict`.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        y : array-like of shape (rows,)
            Their labels. A label that is not in `classes_` counts as an error.
        sample_weight : array-like of shape (rows,), optional
            Weights of the mean.
        """
        nearest = self._find_nearest_prototypes(X)
        labels = to_label_array(y)
        check_consistent_length(nearest, labels, sample_weight)
        class_indices = get_class_indices(labels, self.classes_)
        (label,) = labels[:1].tolist()
        if (class_indices < 0).all() and type(label) not in map(type, self.classes_.tolist()):
            raise InputError(f"y has labels like {label!r}, but the classes are {self.classes_!r}")
        is_correct = self.prototype_classes_[nearest] == class_indices
        return float(np.average(is_correct, weights=sample_weight))

    def compute_margins(self, samples: Array, class_indices: Array) -> Array:
        """Return each row's distance to every other class, minus that to its own class."""
        return compute_margins(self._compute_class_distances(samples), class_indices)

    def _compute_class_distances(self, samples: Array) -> Array:
        """Return the distance from each row to the nearest prototype of each class."""
        distances = self.get_codebook().compute_distances(samples)
        columns = [
            distances[:, self.prototype_classes_ == class_index].min(axis=1, initial=np.inf)
            for class_index in range(len(self.classes_))
        ]
        return np.column_stack(columns)

    def _update_calibration(self, batch: TrainingBatch) -> None:
        """Calibrate by cross-validation at first, and later on new rows before training on them."""
        samples = batch.samples
        sampler = RowSampler.from_weights(len(samples), batch.weights)
        rows = sampler.rows if batch.order is None else batch.order
        if self.presentations_:
            if batch.weights is not None:
                rows = sampler.draw_epoch(np.random.default_rng(self.training_state_.seed))
            calibration = self.training_state_.calibration
            unseen = calibration.select_unseen_rows(samples, rows)
            if len(unseen):
                class_indices = cast(Array, batch.class_indices)[unseen]
                margins = self.compute_margins(samples[unseen], class_indices)
                calibration = calibration.append_margins(margins)
        else:
            calibration = Calibration(deferred_margins=CrossValidation(self, batch).compute_margins)
        self._update_state(calibration=calibration.mark_seen(samples, rows))

    def _apply_class_weight(
        self, sample_weight: Array | None, class_indices: Array
    ) -> Array | None:
        if self.class_weight is None:
            return sample_weight
        weights = np.ones(len(class_indices)) if sample_weight is None else sample_weight
        classes = self.classes_.tolist()
        if hasattr(self.class_weight, "keys"):
            given = dict(self.class_weight)
            if given.keys() - classes and classes - given.keys():
                raise InputError(
                    f"class_weight names {list(given)}, but the classes are {classes}. If some "
                    "classes occur only in later batches, give a weight for every class"
                )
            factors = np.array(
                [check_float("class_weight", given.get(label, 1), 0) for label in classes]
            )
        else:
            check_choice("class_weight", self.class_weight, ["balanced"])
            totals = np.bincount(class_indices, weights, len(classes))
            factors = totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
        return check_sample_weight(weights * factors[class_indices], len(weights))

    def _encode_labels(self, y: Any, classes: Any, row_count: int) -> Array:
        if y is None:
            raise InputError("LVQ requires y to be passed, but the target y is None")
        labels = to_label_array(y)
        if len(labels) != row_count:
            raise InputError(f"there are {len(labels):,} labels for {row_count:,} rows")
        check_labels(labels)
        if isinstance(classes, set):
            classes = list(classes)
        declared = [
            to_label_array(group) for group in (classes, self.prototype_labels) if group is not None
        ]
        if self.__sklearn_is_fitted__():  # a new class can shift the indices of the others
            prototype_labels = self.prototype_labels_
            self.classes_: Array = find_classes(self.classes_, labels, *declared)
            prototype_classes = get_class_indices(prototype_labels, self.classes_)
        else:
            self.classes_ = find_classes(labels, *declared)
            prototype_classes = np.empty(0, np.int64)
        self._update_state(prototype_classes=prototype_classes)
        return get_class_indices(labels, self.classes_)

    def _create_prototypes(
        self, batch: TrainingBatch, sampler: RowSampler, rng: np.random.Generator
    ) -> Array:
        samples = batch.samples
        class_indices = cast(Array, batch.class_indices)
        if self._has_given_prototypes():
            given = self._get_new_given_prototypes()
            self._update_state(prototype_classes=self._encode_prototype_labels(class_indices))
            return given
        if self.prototype_labels is not None:
            raise InputError("prototype_labels requires an array of prototypes, not counts")

        class_count = len(self.classes_)
        class_samplers = sampler.split_by_class(class_indices, class_count)
        class_weights = np.bincount(class_indices[sampler.rows], sampler.weights, class_count)
        class_sizes = class_weights * len(sampler.rows) / class_weights.sum()
        existing_counts = np.bincount(self.prototype_classes_, minlength=class_count)
        missing_counts = (self._get_prototype_counts(class_sizes) - existing_counts).tolist()
        row_groups = [class_sampler.rows for class_sampler in class_samplers]
        chosen = choose_distinct_rows(samples, row_groups, missing_counts, rng, self.prototypes_)

        start_pull = check_float("start_pull", self.start_pull, 0, 1)
        groups = []
        for class_index, (rows, weights) in enumerate(class_samplers):
            points = samples[chosen[class_index]]
            if not len(points) and not existing_counts[class_index]:
                points = samples[rows[:1]]  # a duplicate of another class's is better than none
            if start_pull and len(points):
                points = move_towards_mean(points, samples[rows], weights, start_pull)
            groups.append(points)
        new_classes = np.repeat(np.arange(class_count), list(map(len, groups)))
        self._update_state(prototype_classes=np.append(self.prototype_classes_, new_classes))
        return np.vstack(groups)

    def _get_prototype_counts(self, class_sizes: Array) -> Array:
        """Return the number of prototypes that the parameter `prototypes` gives each class."""
        if is_auto(self.prototypes):
            return choose_prototype_counts(class_sizes, self.n_features_in_)
        counts = self.prototypes
        classes = self.classes_.tolist()
        if hasattr(counts, "keys"):  # a mapping, or a pandas Series
            if missing := [label for label in classes if label not in counts]:
                raise InputError(f"prototypes has no count for the class {missing[0]!r}")
            counts = [counts[label] for label in classes]
        elif not isinstance(counts, list | tuple | range) and np.ndim(counts) == 0:
            counts = [counts] * len(classes)
        if len(counts) != len(classes):
            raise InputError(f"prototypes has {len(counts)} counts for {len(classes)} classes")
        return np.array([check_int("prototypes", count, 1, MAX_SYNAPSES) for count in counts])

    def _encode_prototype_labels(self, class_indices: Array) -> Array:
        """Return the class index of each given prototype, checked against those of the rows."""
        count = len(self.prototypes)
        if self.prototype_labels is None or len(to_label_array(self.prototype_labels)) != count:
            raise InputError(f"{count} given prototypes need as many prototype_labels")
        prototype_classes = get_class_indices(to_label_array(self.prototype_labels), self.classes_)
        without_prototypes = self.classes_[np.setdiff1d(class_indices, prototype_classes)].tolist()
        without_rows = self.classes_[np.setdiff1d(prototype_classes, class_indices)].tolist()
        if without_prototypes and without_rows:
            raise InputError(
                f"prototype_labels has {without_rows[0]!r} and lacks y's class "
                f"{without_prototypes[0]!r}"
            )
        for label in without_prototypes:
            self._data_warnings.append(
                f"the class {label!r} has no prototype, so is never predicted"
            )
        return prototype_classes
