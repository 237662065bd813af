"""Vector quantization by a race."""

from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.descriptions.checks import check_int
from netsim.descriptions.competitive import DCL, UCL, CompetitiveLaw, NeuralGas
from netsim.estimators.base import RaceEstimator
from netsim.estimators.batch import TrainingBatch
from netsim.estimators.initialization import choose_distinct_rows
from netsim.estimators.sampling import RowSampler
from netsim.measures import quantization_error


@dataclass(eq=False, repr=False)
class Quantizer(RaceEstimator):
    """Unlabelled prototypes, which race for each sample and learn when they fire.

    Print a fitted estimator for a summary of its race.

    Parameters
    ----------
    prototypes : int or array-like of shape (prototypes, features), default 3
        Their number, or their initial values. Data with fewer distinct rows gets one for each.
    rule : {"ucl", "dcl", "neural_gas"} or CompetitiveLaw, default "ucl"
        The learning rule.
    width, final_width : float or "auto", default "auto"
        Initial and final width of the neural gas's neighbourhood, in ranks: see `NeuralGas`.
        "auto" is half the number of prototypes, and 0.1.
    learning_rate : float or "auto", default "auto"
        The initial step, as a fraction of the distance to the sample. "auto" is 0.03, or 0.3 for
        the neural gas.
    {shared_parameters}

    Attributes
    ----------
    prototypes_, initial_prototypes_ : ndarray of shape (prototypes, features)
        The trained and the untrained codebook.
    presentations_ : int
        Number of trials in all training calls.
    race_ : RaceResult
        Statistics of the last training call.
    """

    _: KW_ONLY
    rule: str | CompetitiveLaw = "ucl"
    learning_rate: float | str = "auto"
    width: Any = "auto"
    final_width: float | str = "auto"

    RULES = MappingProxyType({"ucl": UCL, "dcl": DCL, "neural_gas": NeuralGas})

    def predict(self, X: ArrayLike) -> Array:
        """Return the index of each row's nearest prototype, without faults.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        """
        return self._find_nearest_prototypes(X)

    def fit_predict(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Call `fit`, and return the index of each row's nearest prototype.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The training rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (rows,), optional
            Rows are drawn in proportion to it.
        """
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict_race(self, X: ArrayLike) -> Array:
        """Return the index of the prototype that fires first, with faults and without learning.

        A trial without a spike, or without one by the `deadline`, gives -1.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        """
        return self.run_inference(self.build_inference_trials(X))

    def score(self, X: ArrayLike, y: None = None, sample_weight: Any = None) -> float:
        """Return minus the mean squared distance from a row to its nearest prototype.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (rows,), optional
            Weights of the mean.
        """
        samples = self._validate_inference_samples(X)
        return -quantization_error(self.prototypes_, samples, sample_weight)

    def _choose_initial_width(self) -> float:
        if self._has_given_prototypes():
            return len(self.prototypes) / 2
        return check_int("prototypes", self.prototypes, 1) / 2

    def _create_prototypes(
        self, batch: TrainingBatch, sampler: RowSampler, rng: np.random.Generator
    ) -> Array:
        if self._has_given_prototypes():
            return self._get_new_given_prototypes()
        count = check_int("prototypes", self.prototypes, 1) - len(self.prototypes_)
        (rows,) = choose_distinct_rows(
            batch.samples, [sampler.rows], [count], rng, self.prototypes_
        )
        return batch.samples[rows]
