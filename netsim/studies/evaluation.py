"""The metrics of one fit: its test scores, those of its baseline, and its race's statistics."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from netsim.arrays import Array
from netsim.descriptions.distributions import Uniform
from netsim.errors import suppress_warnings
from netsim.estimators.base import NO_SPIKE, RaceEstimator
from netsim.estimators.faults import IDEAL_PARAMETERS
from netsim.estimators.labels import get_class_indices, to_label_array
from netsim.estimators.lvq import LVQ
from netsim.estimators.som import SOM
from netsim.estimators.state import EVALUATION_BATCH
from netsim.estimators.summary import get_race_metrics
from netsim.execution.runs import Arguments
from netsim.studies.holdout import Split

DURATION_TOLERANCE = 0.02
"""Relative tolerance on the duration of a baseline whose weights diffuse."""
MAX_DURATION_ITERATIONS = 8
CIRCUIT_PARAMETERS = IDEAL_PARAMETERS.keys() - {"bits", "period"}
"""The fault parameters on which the result of `RaceEstimator.prepare_fit` does not depend."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A fitted model and its metrics.

    Attributes
    ----------
    model : RaceEstimator
        The fitted model.
    figures : dict
        The metrics by name. A classifier has `accuracy`, `race_accuracy`, `lockstep_accuracy` and
        `untrained_accuracy`. A quantizer has `quantization_error`, the mean squared distance,
        with the same prefixes. A map also has `topographic_error`.
    """

    model: RaceEstimator
    figures: dict[str, float]


def evaluate(model: RaceEstimator, split: Split) -> Evaluation:
    """Fit a copy of `model`, whose `random_state` must be an integer, and test it on `split`."""
    prepared = PreparedFit(model, split)
    with suppress_warnings():
        model = prepared.fit({}, resumable=True)
    return Evaluation(model, prepared.compute_metrics(model, include_baseline=True))


def get_active_faults(model: RaceEstimator) -> dict[str, Any]:
    """Return the parameters in which `model` differs from its fault-free baseline."""
    return {
        name: getattr(model, name)
        for name, ideal in IDEAL_PARAMETERS.items()
        if np.any(getattr(model, name) != ideal)
    }


def create_baseline_model(model: RaceEstimator) -> RaceEstimator:
    """Return an unfitted copy of `model` without faults, which draws the same start and rows."""
    return clone(model).set_params(**IDEAL_PARAMETERS)


def fit_without_warnings(model: RaceEstimator, split: Split) -> RaceEstimator:
    """Fit `model` on the training rows without warnings, for callers that report `race_`."""
    with suppress_warnings():
        return model.fit(split.X_train, split.y_train)


def has_brownian_noise(model: RaceEstimator) -> bool:
    """Return whether the weights diffuse, which makes results depend on the trials' duration."""
    return bool(getattr(model.rule, "noise", 0))


class PreparedFit:
    """A prepared fit on a split, shared by runs that differ only in `CIRCUIT_PARAMETERS`.

    Parameters
    ----------
    model : RaceEstimator
        The estimator. It is not modified.
    split : Split
        The training and test rows.
    """

    def __init__(self, model: RaceEstimator, split: Split) -> None:
        self.split = split
        self._prepared = copy.copy(model)  # training replaces attributes, and mutates none
        self._prepared.prepare_fit(split.X_train, split.y_train)
        self._test_trials = self._prepared.build_inference_trials(split.X_test, EVALUATION_BATCH)
        self._untrained_score = _compute_test_score(self._prepared, split)
        self._test_classes = None
        if isinstance(self._prepared, LVQ):
            self._test_classes = get_class_indices(
                to_label_array(split.y_test), self._prepared.classes_
            )

    def fit(self, parameters: Arguments, *, resumable: bool = False) -> RaceEstimator:
        """Return a fitted copy with these `parameters`. See `RaceEstimator.run_prepared_fit`."""
        model = copy.copy(self._prepared)
        model.__dict__.update(parameters)
        return model.run_prepared_fit(resumable=resumable)

    def compute_metrics(self, model: RaceEstimator, *, include_baseline: bool) -> dict[str, float]:
        """Return the metrics of a `model` from `fit`.

        In the race's score, a trial without a spike is an error, or predicts the training mean.
        """
        split = self.split
        winners = model.run_inference(self._test_trials)
        if isinstance(model, LVQ):
            name = "accuracy"
            nearest = model.get_codebook().find_nearest(self._test_trials.samples)
            score = self._compute_accuracy(model, nearest)
            race_score = self._compute_accuracy(model, winners)
        else:
            name = "quantization_error"
            score = _compute_test_score(model, split)
            # As an index, NO_SPIKE selects the appended mean.
            centres = np.vstack([model.prototypes_, split.X_train.mean(axis=0)])
            race_score = float(np.square(split.X_test - centres[winners]).sum(axis=1).mean())
        metrics = {name: score, f"race_{name}": race_score}
        if include_baseline:
            baseline = _fit_baseline(model, split) if get_active_faults(model) else None
            metrics[f"lockstep_{name}"] = (
                score if baseline is None else _compute_test_score(baseline, split)
            )
        metrics[f"untrained_{name}"] = self._untrained_score
        metrics |= get_race_metrics(model.race_)
        if isinstance(model, SOM):
            metrics["topographic_error"] = model.topographic_error(split.X_test)
        return metrics

    def _compute_accuracy(self, model: LVQ, winners: Array) -> float:
        is_correct = (model.prototype_classes_[winners] == self._test_classes) & (
            winners != NO_SPIKE
        )
        return int(np.count_nonzero(is_correct)) / len(winners)


def _compute_test_score(model: RaceEstimator, split: Split) -> float:
    """Return the accuracy or the quantization error of `model` on the test rows."""
    return abs(float(model.score(split.X_test, split.y_test)))


def _fit_baseline(model: RaceEstimator, split: Split) -> RaceEstimator:
    """Fit the fault-free baseline of a fitted `model`.

    If the weights diffuse, all ramps of the baseline are delayed until it lasts as long as `model`.
    Diffusion itself lengthens the ramps, so the delay is found by iteration.
    """
    baseline = fit_without_warnings(create_baseline_model(model), split)
    if not has_brownian_noise(model):
        return baseline
    undelayed_duration = _get_duration(baseline)
    target_duration = _get_duration(model)
    delay = (target_duration - undelayed_duration) / baseline.race_.trials
    for _ in range(MAX_DURATION_ITERATIONS):
        duration = _get_duration(baseline)
        if delay <= 0 or math.isclose(duration, target_duration, rel_tol=DURATION_TOLERANCE):
            break
        baseline = fit_without_warnings(baseline.set_params(jitter=Uniform(delay, delay)), split)
        added_duration = _get_duration(baseline) - undelayed_duration
        delay *= (target_duration - undelayed_duration) / added_duration
    return baseline


def _get_duration(model: RaceEstimator) -> float:
    return float(np.ptp(model.race_.start_times))
