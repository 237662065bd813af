"""What a fitted estimator stores besides its prototypes and classes."""

from dataclasses import dataclass, field

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.competitive import CompetitiveLaw
from netsim.estimators.calibration import Calibration
from netsim.estimators.continuation import LawIdentity, clear_law_memory, get_law_identity
from netsim.estimators.devices import IDEAL_DEVICE, DeviceParameters
from netsim.simulation.interventions import HABIT_COLUMNS

FIT_BATCH = 0
"""The `Trials.batch` of `fit`, and of a first `partial_fit`."""
EVALUATION_BATCH = 1
"""That of inference in a study. Later calls of `partial_fit` count on from 2."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingState:
    """The state from which an estimator predicts and resumes training.

    It is immutable, so shallow copies of an estimator are independent. Pickles store its field
    names: a change needs a migration.

    Attributes
    ----------
    seed : int
        The seed that `random_state` gave.
    law_identity : tuple
        That of the law to which the memory in `habits` belongs.
    batch : int
        The `Trials.batch` of the last training call.
    first_row_count : int
        Number of rows in the first training call, which determines "auto" presentations.
    prototype_classes : ndarray of shape (prototypes,), or None
        The index in `classes_` of each prototype's class.
    relevances : ndarray of shape (prototypes, features), or None
        Those that the law has learned.
    habits : ndarray of shape (prototypes, 4)
        As `Simulation.habits` returns them.
    data_range : tuple of float
        The lowest and highest weight that the data requires. Empty until trained with `bits`.
    trained_device : DeviceParameters
        Those of the last training call.
    device_state : ndarray of shape (3, prototypes, features), or None
        As `read_device_state` returns it, if the devices have drift or write noise.
    calibration : Calibration
        That of `LVQ.predict_proba`. Other estimators leave it empty.
    """

    seed: int
    law_identity: LawIdentity
    batch: int = FIT_BATCH
    first_row_count: int = 0
    prototype_classes: Array | None = None
    relevances: Array | None = None
    habits: Array = field(default_factory=lambda: np.empty((0, len(HABIT_COLUMNS))))
    data_range: tuple[float, ...] = ()
    trained_device: DeviceParameters = IDEAL_DEVICE
    device_state: Array | None = None
    calibration: Calibration = field(default_factory=Calibration)

    def get_habits(self, law: CompetitiveLaw) -> Array:
        """Return the habits from which `law` resumes, without the memory of another law or rate."""
        is_same_law = self.law_identity == get_law_identity(law)
        return self.habits if is_same_law else clear_law_memory(self.habits)
