"""The experiment of `netsim fit`: hold out rows, train an estimator, and evaluate it."""

import contextlib
import copy
import time
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from netsim.errors import InputError, SimulationError
from netsim.estimators.base import RaceEstimator
from netsim.estimators.faults import DEFAULT_FAULTS, IDEAL_PARAMETERS
from netsim.estimators.imputation import check_array_allowing_nan
from netsim.estimators.labels import to_label_array
from netsim.estimators.sampling import get_presentation_count
from netsim.execution.runs import Arguments, Metrics
from netsim.files.tables import Table
from netsim.simulation.simulation import Simulation
from netsim.studies.encoding import describe_value
from netsim.studies.evaluation import (
    CIRCUIT_PARAMETERS,
    PreparedFit,
    get_active_faults,
    has_brownian_noise,
)
from netsim.studies.experiments import Experiment, check_parameter_names
from netsim.studies.holdout import Split, get_features_with_nan, hold_out

PILOT_TRIALS = 20
SETUP_SECONDS = 0.001
MAX_CACHED_VALUES = 4_000_000
"""Limit on the total size of the prepared fits that are cached."""
MAX_CACHED_SEEDS = 256
DISTANCE_TERMS_PER_CONFIGURATION = 200_000_000
"""The work, in terms of distances, that amortizes the setup of one configuration's races."""

_VERSION_1_FAULTS = {*DEFAULT_FAULTS, "period"} - {"clock_mismatch"}
LATER_PARAMETERS = {
    "start_pull": 0,
    "relevance_rate": 1,
    "width": "auto",
    "final_width": "auto",
    **{name: ideal for name, ideal in IDEAL_PARAMETERS.items() if name not in _VERSION_1_FAULTS},
}
"""The parameters that studies of release 0.1.0 lack, with the values that they implied."""


class FitExperiment(Experiment):
    """Fit and evaluate an estimator for each configuration and seed.

    The seed determines both the split and the fit. The fault-free baseline is a configuration of
    its own, except under Brownian noise, where each run fits a baseline of the same duration.

    Parameters
    ----------
    model : LVQ, Quantizer or SOM
        The estimator, whose parameters a configuration overrides.
    X : array-like of shape (rows, features), or Table
        The rows. NaN marks a missing value.
    y : array-like of shape (rows,), or None
        Their labels. By default, those of a `Table`.
    test_size : float
        The fraction of each class that is held out.
    standardize : bool
        Whether features are scaled by the training rows.
    """

    def __init__(
        self,
        model: RaceEstimator,
        X: ArrayLike | Table | None,
        y: ArrayLike | None,
        test_size: float,
        standardize: bool,
    ) -> None:
        if not isinstance(model, RaceEstimator):
            raise InputError(f"the model must be an LVQ, a Quantizer or a SOM, not {model!r}")
        self.name = type(model).__name__
        if isinstance(X, Table):
            y = X.y if y is None else y
            X = get_features_with_nan(X)
        if X is None or (y is None and is_classifier(model)):
            required = "X and y" if is_classifier(model) else "X"
            raise InputError(f"{self.name} needs data: give {required}")
        self.X = check_array_allowing_nan(X)
        self.y = None if y is None else to_label_array(y)
        if self.y is not None and self.y.shape != (len(self.X),):
            raise InputError(f"X has {len(self.X)} rows, but y has shape {self.y.shape}")
        self.model = clone(model)
        self.model.progress = False
        self.test_size = test_size
        self.standardize = standardize
        self.score = "accuracy" if is_classifier(model) else "quantization_error"
        self.first_seed = int(model.random_state) if isinstance(model.random_state, Integral) else 0
        parameters = self.model.get_params(deep=False)
        del parameters["random_state"], parameters["progress"]
        self._parameters = describe_value(parameters)
        self._implied_names = [
            name
            for name, value in self._parameters.items()
            if (name, value) in LATER_PARAMETERS.items()
        ]
        self._prepared_fits: dict[int, tuple[Any, PreparedFit]] = {}  # by seed, oldest first

    def __call__(self, configuration: Arguments, seed: int) -> Metrics:
        """Return the metrics of one fit with the parameters in `configuration`."""
        prepared = self._get_prepared_fit(configuration, seed)
        model = prepared.fit(configuration)
        needs_own_baseline = has_brownian_noise(model) and bool(get_active_faults(model))
        return prepared.compute_metrics(model, include_baseline=needs_own_baseline)

    def describe_settings(self) -> dict[str, Any]:
        """Return what the metrics depend on, other than the configuration and the seed."""
        parameters = {
            name: value
            for name, value in self._parameters.items()
            if name not in self._implied_names
        }
        return {
            "model": self.name,
            "parameters": parameters,
            "data": describe_value({"X": self.X, "y": self.y}),
            "test_size": self.test_size,
            "standardize": bool(self.standardize),
        }

    def check(self, vary: Mapping[str, list[Any]]) -> None:
        """Build a race with each value in `vary`, and estimate the time of a run.

        This also compiles the engine, before any worker process would.
        """
        check_parameter_names(vary, self._parameters, self.name)
        # The baseline resets only the parameters that `settings` lists.
        self._implied_names = [name for name in self._implied_names if name not in vary]
        split = self._create_split(seed=0)
        first_values = {name: values[0] for name, values in vary.items()}
        changes = [{name: value} for name, values in vary.items() for value in values[1:]]
        with contextlib.suppress(SimulationError):  # the run itself will fail, and be reported
            model = self._create_model(first_values, seed=0)
            simulation = model.start(split.X_train, split.y_train)
            for change in changes:
                self._create_model(first_values | change, seed=0).start(
                    split.X_train, split.y_train
                )
            trial_count = model.planned_presentations_ + len(split.X_test)
            self.seconds = SETUP_SECONDS + trial_count * _estimate_seconds_per_trial(simulation)
            # Slow runs go seed by seed, so that an unfinished study covers every configuration.
            max_presentations = max(
                get_presentation_count(presentations, len(self.X))
                for presentations in vary.get("presentations", [model.presentations])
            )
            self.seed_batch_size = 1 + min(
                MAX_CACHED_VALUES // (self.X.size + max_presentations),
                DISTANCE_TERMS_PER_CONFIGURATION // (max_presentations * model.prototypes_.size),
                MAX_CACHED_SEEDS,
            )

    def _get_prepared_fit(self, configuration: Arguments, seed: int) -> PreparedFit:
        base_values = vars(self.model)
        changes = {
            name: value
            for name, value in configuration.items()
            if name not in CIRCUIT_PARAMETERS and value is not base_values[name]
        }
        # A worker receives numbers and strings with each run, and any other object only once.
        key = [
            (name, value if type(value) in (int, float, str) else id(value))
            for name, value in changes.items()
        ]
        cached_key, prepared = self._prepared_fits.get(seed, (None, None))
        if prepared is None or cached_key != key:
            split = self._create_split(seed) if prepared is None else prepared.split
            prepared = PreparedFit(self._create_model(changes, seed), split)
            self._prepared_fits[seed] = key, prepared
            for old_seed in list(self._prepared_fits)[: -self.seed_batch_size]:
                self._prepared_fits.pop(old_seed, None)
        return prepared

    def _create_model(self, configuration: Arguments, seed: int) -> RaceEstimator:
        model = copy.copy(self.model)  # ten times as fast as `clone` and `set_params`
        vars(model).update(configuration, random_state=seed)
        return model

    def _create_split(self, seed: int) -> Split:
        return hold_out(self.X, self.y, seed, self.test_size, standardize=self.standardize)


def _estimate_seconds_per_trial(simulation: Simulation) -> float:
    """Time `PILOT_TRIALS` trials, after one that absorbs the setup."""
    simulation.run(trials=1, progress=False)
    start_time = time.perf_counter()
    simulation.run(trials=1 + PILOT_TRIALS, progress=False)
    return (time.perf_counter() - start_time) / PILOT_TRIALS
