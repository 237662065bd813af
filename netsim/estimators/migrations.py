"""Upgrade the attributes of estimators that earlier releases pickled.

Format 1 is that of release 0.1.0, and format 2 that of release 0.2.0. Neither stored its number.
"""

import dataclasses
import math
from typing import Any

import numpy as np

from netsim.errors import InputError
from netsim.estimators.calibration import Calibration, restore_calibration
from netsim.estimators.continuation import get_law_identity
from netsim.estimators.devices import DeviceParameters
from netsim.estimators.state import TrainingState
from netsim.simulation.race_result import RaceResult

PICKLE_VERSION = 3
VERSION_KEY = "_pickle_version"


def migrate_estimator(estimator: Any) -> None:
    """Upgrade, in place, an estimator whose attributes have just been unpickled."""
    attributes = vars(estimator)
    version = attributes.pop(VERSION_KEY, 2 if "bits" in attributes else 1)
    if version > PICKLE_VERSION:
        raise InputError(
            f"the pickled {type(estimator).__name__} has format version {version}, and this "
            f"netsim reads 1 to {PICKLE_VERSION}. Upgrade netsim"
        )
    for migrate in (_migrate_from_version_1, _migrate_from_version_2)[version - 1 :]:
        migrate(estimator)


def _migrate_from_version_1(estimator: Any) -> None:
    """Add the parameters and attributes that release 0.2.0 introduced."""
    attributes = vars(estimator)
    is_classifier = "prototype_labels" in attributes
    if is_classifier:
        attributes.setdefault("start_pull", 0.0)  # prototypes started on rows
    for field in dataclasses.fields(estimator):
        attributes.setdefault(field.name, field.default)
    if "prototypes_" not in attributes:
        return
    attributes["_first_rows"] = 0  # unused, since `presentations` was always a number
    attributes["_habits_law"] = get_law_identity(estimator.build_law())
    if is_classifier:
        attributes["_margins"] = np.empty(0)
    if "race_" in attributes:
        attributes["race_"] = _complete_race_result(attributes["race_"])


def _complete_race_result(race: RaceResult) -> RaceResult:
    """Add the statistics that release 0.1.0 did not measure, as NaN."""
    unmeasured: dict[str, Any] = {
        "signals_per_trial": math.nan,
        "writes_per_trial": math.nan,
        "latencies": np.full(race.trials, math.nan),
        "slowness": np.ones(len(race.competitors)),
    }
    return RaceResult(**unmeasured | vars(race))


def _migrate_from_version_2(estimator: Any) -> None:
    """Collect the private attributes in a `TrainingState`."""
    attributes = vars(estimator)
    if "prototypes_" not in attributes:
        return
    prototype_classes = attributes.pop("_prototype_classes")
    calibration = Calibration()
    if prototype_classes is not None:
        calibration = restore_calibration(attributes.pop("_margins"), prototype_classes)
    attributes["training_state_"] = TrainingState(
        seed=attributes.pop("_seed"),
        law_identity=attributes.pop("_habits_law"),
        batch=attributes.pop("_batch"),
        first_row_count=attributes.pop("_first_rows"),
        prototype_classes=prototype_classes,
        relevances=attributes.pop("_relevances", None),
        habits=attributes.pop("_habits"),
        data_range=attributes.pop("_extent", ()),
        trained_device=DeviceParameters.from_estimator(estimator),
        calibration=calibration,
    )
    attributes["_data_warnings"] = attributes.pop("_data_problems", [])
    if "_lesson" in attributes:  # pickled between `start` and `finish`
        attributes["_training_trials"] = attributes.pop("_lesson")
