"""The base class of the estimators, which trains prototypes by running a race.

Studies, explanations, model files and the live view use an estimator through its scikit-learn
methods and these members only:

- `build_law`, `build_link` and `get_grid_positions` interpret its parameters;
- `prepare_fit` and `run_prepared_fit` are the steps of `fit`;
- `build_inference_trials` and `run_inference` are the steps of `predict_race`;
- `get_codebook` and `training_state_` give what it has learned.
"""

import dataclasses
import html
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from netsim.arrays import Array
from netsim.descriptions.checks import check_finite_array, check_indices, check_int
from netsim.descriptions.competitive import has_relevances
from netsim.descriptions.race import Trials
from netsim.errors import InputError, emit_warnings
from netsim.estimators.batch import TrainingBatch, TrainingMethod
from netsim.estimators.circuit import Circuit, get_competitor_nodes
from netsim.estimators.codebook import Codebook
from netsim.estimators.continuation import continue_law, get_law_identity
from netsim.estimators.devices import (
    DeviceParameters,
    compute_data_range,
    read_device_state,
    restore_device_state,
)
from netsim.estimators.merging import confirm_merged
from netsim.estimators.migrations import PICKLE_VERSION, VERSION_KEY, migrate_estimator
from netsim.estimators.parameters import RaceParameters
from netsim.estimators.row_hashes import hash_table
from netsim.estimators.samples import (
    check_magnitude,
    check_span,
    find_far_outlier,
    is_finite_float_matrix,
    make_readonly_view,
)
from netsim.estimators.sampling import (
    RowSampler,
    check_sample_weight,
    get_presentation_count,
    is_auto,
    reject_ambiguous_order,
)
from netsim.estimators.state import EVALUATION_BATCH, FIT_BATCH, TrainingState
from netsim.estimators.summary import find_race_problems, format_race_summary, get_race_metrics
from netsim.simulation.simulation import Simulation

NO_SPIKE = -1
"""The prototype index of a trial without a first spike."""


class RaceEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RaceParameters):
    """Prototypes that race for each sample. A subclass encodes labels and creates prototypes."""

    prototypes_: Array
    initial_prototypes_: Array
    presentations_: int
    training_state_: TrainingState
    _training_trials: Trials  # from the preparation of a training call until `finish`
    _data_warnings: list[str]  # about the data of that call

    @reject_ambiguous_order
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        order: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Initialize the prototypes and train them. After an error the estimator is unchanged.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The training rows.
        y : array-like of shape (rows,), optional
            Their labels, which only `LVQ` uses.
        order : array-like of int, optional
            The row index of each trial. By default, `presentations` rows are drawn at random.
        sample_weight : array-like of shape (rows,), optional
            Rows are drawn in proportion to it. It cannot be combined with `order`.
        """
        with self._rollback_on_error():
            self.prepare_fit(X, y, order=order, sample_weight=sample_weight)
            return self.run_prepared_fit()

    @reject_ambiguous_order
    def start(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        order: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Simulation:
        """Initialize the prototypes as `fit` does, and return its race, which has not yet run.

        Record it, run parts of it or intervene, and then pass it to `finish`. The parameters are
        those of `fit`. `X` is copied, so it may be modified in the meantime.
        """
        with self._rollback_on_error():
            self.prepare_fit(X, y, order=order, sample_weight=sample_weight, copy=True)
            return Circuit(self, self.build_law()).build_simulation(self._training_trials)

    def finish(self, simulation: Simulation) -> Self:
        """Run the race to its end, and store what it has learned.

        Parameters
        ----------
        simulation : Simulation
            The race that `start` returned.
        """
        self._train_prototypes(simulation)
        habits = simulation.habits(get_competitor_nodes(len(self.prototypes_)))
        device_state = None
        if self.drift or self.write_noise:
            device_state = read_device_state(simulation, self.prototypes_.shape)
        self._update_state(habits=habits, device_state=device_state)
        self.presentations_ += self.race_.trials
        self.__dict__.pop("_training_trials", None)
        emit_warnings([*self._data_warnings, *find_race_problems(get_race_metrics(self.race_))])
        return self

    @reject_ambiguous_order
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        order: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Continue training on a batch of rows. After an error the estimator is unchanged.

        The mismatch, the position in the schedule, the devices' state, and each competitor's rate
        and conscience carry over; other faults are drawn anew. A linear schedule restarts after
        every `presentations` trials. Prototypes that earlier rows could not supply, such as those
        of a new class, are initialized from these rows.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows of the batch.
        y : array-like of shape (rows,), optional
            Their labels, which only `LVQ` uses.
        classes : array-like, optional
            Labels to add to `classes_` before they occur. It is never required.
        order : array-like of int, optional
            The row index of each trial. By default each row is presented once, in random order.
        sample_weight : array-like of shape (rows,), optional
            The number of presentations of each row. It cannot be combined with `order`.
        """
        with self._rollback_on_error():
            law = self.build_law()
            if self.__sklearn_is_fitted__():
                self._update_state(batch=max(self.training_state_.batch, EVALUATION_BATCH) + 1)
            else:
                self._reset()
            batch = self._validate_batch("partial_fit", X, y, classes, order, sample_weight)
            self._training_trials = trials = self._prepare_training(batch)
            habits = self.training_state_.get_habits(law)
            self._update_state(law_identity=get_law_identity(law))
            law = continue_law(law, self.presentations_, len(trials), self.planned_presentations_)
            simulation = Circuit(self, law).build_simulation(trials)
            simulation.set_habits(habits, get_competitor_nodes(len(habits)))
            state = self.training_state_
            is_same_device = DeviceParameters.from_estimator(self) == state.trained_device
            if state.device_state is not None and is_same_device:
                restore_device_state(simulation, self.prototypes_, state.device_state)
            return self.finish(simulation)

    def transform(self, X: ArrayLike) -> Array:
        """Return the exact `distance` from each row to each prototype.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.

        Returns
        -------
        ndarray of shape (rows, prototypes)
        """
        samples = self._validate_inference_samples(X)
        return self.get_codebook().compute_distances(samples)

    @property
    def planned_presentations_(self) -> int:
        """The parameter `presentations`, as an integer."""
        return get_presentation_count(self.presentations, self.training_state_.first_row_count)

    @property
    def relevances_(self) -> Array:
        """The factor on each term of each prototype's distance, under a rule that learns them."""
        if not self.__sklearn_is_fitted__() or self.training_state_.relevances is None:
            raise AttributeError("relevances_ exists only after a fit with a rule such as 'grlvq'")
        return self.training_state_.relevances

    @property
    def feature_importances_(self) -> Array:
        """Each feature's fraction of the sum of `relevances_`."""
        return self.relevances_.sum(axis=0) / self.relevances_.sum()

    def read_prototypes(self, simulation: Simulation) -> Array:
        """Return the current prototypes of `simulation`, a race from `start`.

        Returns
        -------
        ndarray of shape (prototypes, features)
        """
        count, feature_count = self.prototypes_.shape
        return simulation.weights()[: count * feature_count].reshape(feature_count, count).T.copy()

    def get_codebook(self, simulation: Simulation | None = None) -> Codebook:
        """Return the estimator's codebook, or the current one of a `simulation` from `start`."""
        if simulation is None:
            relevances = self.training_state_.relevances
            return Codebook(self.prototypes_, relevances, self.distance, self.engine)
        relevances = simulation.relevances() if has_relevances(self.build_law()) else None
        return Codebook(self.read_prototypes(simulation), relevances, self.distance, self.engine)

    def prepare_fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        order: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        copy: bool = False,
    ) -> None:
        """Initialize the prototypes and draw the trials, for the arguments of `fit`.

        Of the fault parameters, the result depends only on `bits` and `period`. So shallow copies
        can change the others before `run_prepared_fit`. Without `copy`, `X` must not be modified
        until then.
        """
        self._reset()
        batch = self._validate_batch("fit", X, y, None, order, sample_weight)
        if copy:
            batch = dataclasses.replace(batch, samples=batch.samples.copy())
        self._training_trials = self._prepare_training(batch)

    def run_prepared_fit(self, *, resumable: bool = True) -> Self:
        """Run the race that `prepare_fit` prepared.

        If `resumable` is False, only the codebook and `race_` are updated, and no warning is
        issued. That is faster, but the estimator cannot then be saved or trained further.
        """
        with Circuit(self, self.build_law()).borrow_simulation(self._training_trials) as simulation:
            if resumable:
                return self.finish(simulation)
            self._train_prototypes(simulation)
            return self

    def build_inference_trials(self, X: ArrayLike, batch: int | None = None) -> Trials:
        """Return trials that present each row of `X` once, for `run_inference`.

        `batch` selects the random draws of the faults. By default it is a hash of `X`, so that
        calls on different rows are independent.
        """
        samples = self._validate_inference_samples(X)
        if batch is None:
            batch = hash_table(samples, float(np.abs(self.initial_prototypes_).max()) or 1.0)
        # In rows that are sorted by class, a stale input would be almost correct.
        order = np.random.default_rng(self.training_state_.seed).permutation(len(samples))
        # The teacher's signal also starts ramps, so it is still sent, with a dummy label.
        has_teacher = self.training_state_.prototype_classes is not None
        labels = np.zeros(len(samples), int) if has_teacher else None
        return Trials(make_readonly_view(samples), labels, order, self.period, batch=batch)

    def run_inference(self, trials: Trials) -> Array:
        """Return for each row of `trials` the prototype that fires first, or `NO_SPIKE`."""
        winners = np.empty(len(trials), np.int64)
        with Circuit(self, law=None).borrow_simulation(trials) as simulation:
            winners[trials.order] = simulation.run(progress=self.progress).first_spikes()
            if self.deadline is not None:
                winners[trials.order[simulation.race().latencies > self.deadline]] = NO_SPIKE
        return winners

    def __copy__(self) -> Self:
        # Studies copy an estimator for every run, and the pickle protocol is slower.
        duplicate = object.__new__(type(self))
        duplicate.__dict__ = vars(self).copy()
        return duplicate

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {VERSION_KEY: PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        migrate_estimator(self)

    def __str__(self) -> str:
        return "\n".join([repr(self), *self._format_summary()])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "prototypes_")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options) | {"text/plain": str(self)}
        if "text/html" in bundle and (lines := self._format_summary()):
            bundle["text/html"] += "<pre>{}</pre>".format(html.escape("\n".join(lines)))
        return bundle

    def _format_summary(self) -> list[str]:
        if not self.__sklearn_is_fitted__():
            return []
        count, feature_count = self.prototypes_.shape
        classes = f" in {len(self.classes_):,} classes" if hasattr(self, "classes_") else ""
        size = f"Prototypes: {count:,}{classes}. Features: {feature_count:,}."
        race_lines = (
            format_race_summary(get_race_metrics(self.race_)) if hasattr(self, "race_") else []
        )
        return [f"{size} Presentations: {self.presentations_:,}.", *race_lines]

    @property
    def _n_features_out(self) -> int:
        return len(self.prototypes_)

    @contextmanager
    def _rollback_on_error(self) -> Iterator[None]:
        """Restore all attributes after an exception, including `KeyboardInterrupt`."""
        original_attributes = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = original_attributes
            raise

    def _update_state(self, **changes: Any) -> None:
        self.training_state_ = dataclasses.replace(self.training_state_, **changes)

    def _reset(self) -> None:
        """Discard the results of earlier training, and draw the seed."""
        for name in ("prototypes_", "classes_", "race_"):
            self.__dict__.pop(name, None)
        if isinstance(self.random_state, Integral):
            seed = check_int("random_state", self.random_state)
        elif isinstance(self.random_state, np.random.Generator):
            seed = int(self.random_state.integers(2**31 - 1))
        else:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.presentations_ = 0
        law_identity = get_law_identity(self.build_law())
        self.training_state_ = TrainingState(seed=seed, law_identity=law_identity)

    def _validate_batch(
        self,
        method_name: TrainingMethod,
        X: Any,
        y: Any,
        classes: Any,
        order: Any,
        sample_weight: Any,
    ) -> TrainingBatch:
        """Validate the arguments of a training call, update `classes_`, and collect warnings."""
        samples = self._validate_samples(X, reset=not self.__sklearn_is_fitted__())
        span = check_magnitude(samples)
        check_span(span)
        class_indices = self._encode_labels(y, classes, len(samples))
        if sample_weight is not None:
            sample_weight = check_sample_weight(sample_weight, len(samples))
        weights = self._apply_class_weight(sample_weight, class_indices)
        if order is not None:
            if weights is not None:
                raise InputError(
                    "sample_weight and class_weight determine how often a row is presented: give "
                    "weights or an order, not both"
                )
            order = check_indices("order", order, len(samples))
        self._data_warnings = []
        outlier = find_far_outlier(samples, span)
        if outlier and (weights is None or weights[outlier[0]]):
            self._data_warnings.append(
                f"X{list(outlier)} is {samples[outlier]:.3g}, so far from the other rows that it "
                "can move prototypes outside the data: correct, clip or remove it"
            )
        return TrainingBatch(
            method_name=method_name,
            samples=samples,
            class_indices=class_indices,
            order=order,
            sample_weight=sample_weight,
            weights=weights,
        )

    def _prepare_training(self, batch: TrainingBatch) -> Trials:
        """Add any missing prototypes, and return the trials of `batch`."""
        sampler = self._build_sampler(batch)
        if not self.__sklearn_is_fitted__():
            self._update_state(first_row_count=len(sampler.rows))
            self.prototypes_ = self.initial_prototypes_ = np.empty((0, batch.samples.shape[1]))
        state = self.training_state_
        seed = state.seed if state.batch == FIT_BATCH else [state.seed, state.batch]
        initialization_rng, order_rng = np.random.default_rng(seed).spawn(2)

        new_prototypes = self._create_prototypes(batch, sampler, initialization_rng)
        if self.bits is not None:
            covered = new_prototypes if self._has_given_prototypes() else self.prototypes_
            self._update_state(data_range=compute_data_range(batch, covered, state.data_range))
        self.prototypes_ = np.vstack([self.prototypes_, new_prototypes])
        self.initial_prototypes_ = np.vstack([self.initial_prototypes_, new_prototypes])
        self._update_calibration(batch)

        if batch.order is not None:
            order = batch.order
        elif batch.method_name == "fit":
            order = sampler.draw_rows(self.planned_presentations_, order_rng)
        else:
            order = sampler.draw_epoch(order_rng)
        samples = make_readonly_view(batch.samples)
        return Trials(samples, batch.class_indices, order, self.period, batch=state.batch)

    def _build_sampler(self, batch: TrainingBatch) -> RowSampler:
        sampler = RowSampler.from_weights(len(batch.samples), batch.weights)
        if is_auto(self.presentations):
            needs_merging = batch.order is None or not self._has_given_prototypes()
        else:  # sorting a large table would take longer than a short fit
            draws_rows = batch.method_name == "fit" and batch.order is None
            needs_merging = draws_rows and sampler.has_multiplicities(batch.samples)
        if needs_merging:
            return sampler.merge_duplicates(batch.samples, batch.class_indices)
        return sampler

    def _train_prototypes(self, simulation: Simulation) -> None:
        """Run `simulation` to its end, and store its codebook and its statistics."""
        simulation.run(progress=self.progress)
        codebook = self.get_codebook(simulation)
        self.prototypes_ = codebook.prototypes
        self.race_ = simulation.race()
        if self.race_.merged and hasattr(self, "_training_trials"):
            self.race_ = confirm_merged(self.race_, self.prototypes_, self._training_trials.samples)
        self._update_state(
            relevances=codebook.relevances, trained_device=DeviceParameters.from_estimator(self)
        )

    def _encode_labels(self, y: Any, classes: Any, row_count: int) -> Array | None:
        """Return each row's class index, or None if the estimator is unsupervised."""
        return None

    def _apply_class_weight(self, sample_weight: Array | None, class_indices: Any) -> Array | None:
        """Return the weights by which rows are presented, or None if all are 1."""
        return sample_weight

    def _create_prototypes(
        self, batch: TrainingBatch, sampler: RowSampler, rng: np.random.Generator
    ) -> Array:
        """Return the prototypes to append to `prototypes_`."""
        raise NotImplementedError

    def _update_calibration(self, batch: TrainingBatch) -> None:
        """Let a classifier calibrate its probabilities on `batch`, before it trains on it."""

    def _has_given_prototypes(self) -> bool:
        """Return whether the parameter `prototypes` holds vectors, as opposed to counts."""
        is_sequence = isinstance(self.prototypes, list | tuple) and self.prototypes
        return np.ndim(self.prototypes[:1] if is_sequence else self.prototypes) > 1

    def _get_new_given_prototypes(self) -> Array:
        """Return the vectors in `prototypes` in the first training call, and none later."""
        given = check_finite_array("prototypes", self.prototypes, 2)
        if not len(given) or given.shape[1] != self.n_features_in_:
            raise InputError(
                f"prototypes has shape {given.shape}, but X has {self.n_features_in_} features"
            )
        return given[:0] if len(self.prototypes_) else given

    def _validate_samples(self, X: Any, *, reset: bool) -> Array:
        # scikit-learn's validation takes longer than a small prediction, so valid arrays skip it.
        is_plain_array = is_finite_float_matrix(X) and not hasattr(self, "feature_names_in_")
        if is_plain_array and (reset or X.shape[1] == self.n_features_in_):
            self.n_features_in_: int = X.shape[1]
            return X
        return validate_data(self, X, dtype=np.float64, order="C", reset=reset)

    def _validate_inference_samples(self, X: ArrayLike) -> Array:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        samples = self._validate_samples(X, reset=False)
        check_magnitude(samples)
        return samples

    def _find_nearest_prototypes(self, X: ArrayLike) -> Array:
        samples = self._validate_inference_samples(X)
        return self.get_codebook().find_nearest(samples)
