"""The trajectories of the prototypes during a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.descriptions.checks import check_int
from netsim.estimators.base import RaceEstimator
from netsim.estimators.codebook import Codebook
from netsim.explanations.rerun import FitArguments, check_same_race, restart_fit


@dataclass(frozen=True, eq=False, repr=False)
class Paths:
    """Snapshots of the prototypes, from before the first trial to the end of the fit.

    Attributes
    ----------
    presentations : ndarray of shape (snapshots,)
        The number of trials before each snapshot.
    prototypes : ndarray of shape (snapshots, prototypes, features)
        The prototypes in each snapshot.
    labels : ndarray of shape (prototypes,), or None
        The prototypes' classes.
    codebooks : sequence of Codebook
        The snapshots with their relevances and distance, which determine the nearest prototype.
    """

    presentations: Array
    prototypes: Array
    labels: Array | None = None
    codebooks: Sequence[Codebook] = ()

    def __repr__(self) -> str:
        snapshot_count, prototype_count, feature_count = self.prototypes.shape
        return (
            f"<paths of {prototype_count} prototypes in {feature_count} features: "
            f"{snapshot_count} snapshots of {self.presentations[-1]:,} trials>"
        )


def prototype_paths(
    model: RaceEstimator,
    X: ArrayLike,
    y: ArrayLike | None = None,
    order: ArrayLike | None = None,
    snapshots: int = 100,
    sample_weight: ArrayLike | None = None,
) -> Paths:
    """Repeat a fit on a copy of `model`, and take snapshots of its prototypes.

    Under a law with Brownian noise, a snapshot advances each weight's random path, so the result
    is another sample from the same distribution.

    Parameters
    ----------
    model : LVQ, Quantizer or SOM
        The estimator, fitted or not. It is not modified.
    X, y, order, sample_weight : array-like
        The arguments of `fit`. For a fitted `model` they must be those of its fit.
    snapshots : int, default 100
        Maximum number of snapshots. They are denser early on, where prototypes move most.
    """
    snapshots = check_int("snapshots", snapshots, 2)
    arguments = FitArguments(X, y, order, sample_weight)
    replica, simulation = restart_fit(model, arguments)
    trial_count = arguments.count_trials(replica)
    steps = np.arange(min(snapshots, trial_count + 1))
    presentations = steps + (trial_count - steps[-1]) * steps**2 // steps[-1] ** 2
    codebooks = [
        replica.get_codebook(simulation.run(trials=count, progress=False))
        for count in presentations[:-1].tolist()
    ]
    codebooks.append(replica.get_codebook(simulation.run(progress=False)))
    if not replica.build_law().noise:
        check_same_race(model, simulation, trial_count)
    prototypes = np.array([codebook.prototypes for codebook in codebooks])
    return Paths(presentations, prototypes, getattr(replica, "prototype_labels_", None), codebooks)
