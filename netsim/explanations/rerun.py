"""Repeat a fit in order to inspect it. The seed determines every draw, so the race is the same."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from netsim.errors import InputError
from netsim.estimators.base import RaceEstimator
from netsim.simulation.simulation import Simulation


@dataclass(frozen=True, eq=False)
class FitArguments:
    """The arguments of `RaceEstimator.fit`."""

    X: ArrayLike
    y: ArrayLike | None
    order: ArrayLike | None
    sample_weight: ArrayLike | None

    def count_trials(self, model: RaceEstimator) -> int:
        """Return the number of trials in a fit of `model`, which has been started."""
        return model.planned_presentations_ if self.order is None else np.size(self.order)


def restart_fit(model: RaceEstimator, arguments: FitArguments) -> tuple[RaceEstimator, Simulation]:
    """Return a started copy of `model`, and its race before the first trial."""
    if not isinstance(model, RaceEstimator):
        raise InputError(
            f"model must be an LVQ, a Quantizer or a SOM, not a {type(model).__name__}"
        )
    replica = clone(model)
    is_started = hasattr(model, "training_state_")
    if is_started and not isinstance(model.random_state, Integral):
        replica.set_params(random_state=model.training_state_.seed)
    simulation = replica.start(
        arguments.X, arguments.y, order=arguments.order, sample_weight=arguments.sample_weight
    )
    if is_started and not (
        np.array_equal(model.initial_prototypes_, replica.initial_prototypes_)
        and model.presentations_ in (0, arguments.count_trials(replica))
    ):
        raise _create_mismatch_error()
    return replica, simulation


def check_same_race(model: RaceEstimator, simulation: Simulation, trial_count: int) -> None:
    """Raise `InputError` if the first `trial_count` trials differ from those of `model`'s fit.

    `simulation` is paused between two trials. An unfitted `model` always passes.
    """
    if not hasattr(model, "race_"):
        return
    original = model.race_
    repeated = simulation.race()
    start_times = np.append(repeated.start_times, simulation.now)[: original.trials]
    if not (
        np.array_equal(original.start_times[: len(start_times)], start_times)
        and np.array_equal(original.first[:trial_count], repeated.first[:trial_count])
    ):
        raise _create_mismatch_error()


def _create_mismatch_error() -> InputError:
    return InputError(
        "this is not the race that fitted the model. Pass the X, y, order and sample_weight of "
        "its fit, with the same scaling. After partial_fit or set_params, pass an unfitted clone"
    )
