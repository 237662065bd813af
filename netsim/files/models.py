"""Save and load a fitted estimator as a JSON file. Loading executes no code."""

import dataclasses
import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from netsim.atomic import atomic_write
from netsim.descriptions.checks import check_finite_array, check_float, check_indices, check_int
from netsim.errors import InputError
from netsim.estimators.calibration import restore_calibration
from netsim.estimators.continuation import get_law_identity
from netsim.estimators.devices import DeviceParameters
from netsim.estimators.imputation import check_array_allowing_nan, fill_missing
from netsim.estimators.labels import to_label_array
from netsim.estimators.lvq import LVQ
from netsim.estimators.quantizer import Quantizer
from netsim.estimators.scaling import Scaling
from netsim.estimators.som import SOM
from netsim.estimators.state import TrainingState
from netsim.files.formatting import format_position
from netsim.files.json_encoding import decode_json_value, encode_json_value
from netsim.files.tables.features import Schema
from netsim.files.text import FilePath, wrap_read_errors
from netsim.simulation.interventions import HABIT_COLUMNS

FORMAT = "netsim model"
VERSION = 3
MODEL_FILE_NAME = "model.json"
"""The name of the model file in the output directory of `netsim fit`."""

NOT_A_MODEL_MESSAGE = "this is not a netsim model. `netsim fit --out` writes one."
ESTIMATOR_CLASSES = {"LVQ": LVQ, "Quantizer": Quantizer, "SOM": SOM}
DECODING_ERRORS = ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError

# A `SavedModel` that release 0.1.0 pickled refers to `Schema` by its module path of that release.
sys.modules["netsim.files.features"] = sys.modules[Schema.__module__]


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A fitted estimator, with the preprocessing of its training data.

    It predicts for rows in the original units. The columns of a data frame are matched by name,
    and NaN is replaced as in the training rows.

    Attributes
    ----------
    estimator : LVQ, Quantizer or SOM
        The estimator, which takes scaled rows. It has no `race_`.
    scaling : Scaling
        The transform from the original units.
    schema : Schema
        The columns of the training table, and the values that replace missing ones.
    figures : mapping
        The metrics that were saved with the model.
    """

    estimator: LVQ | Quantizer
    scaling: Scaling
    schema: Schema
    figures: Mapping[str, Any] = field(default_factory=dict)

    @property
    def prototypes(self) -> np.ndarray:
        """The prototypes in the original units, with shape (prototypes, features)."""
        return self.scaling.undo(self.estimator.prototypes_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class or index of each row's nearest prototype.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            Rows in the original units.
        """
        return self.estimator.predict(self._preprocess(X))

    def predict_race(self, X: ArrayLike) -> np.ndarray:
        """Return the class or index of the prototype that fires first, with faults.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            Rows in the original units.
        """
        return self.estimator.predict_race(self._preprocess(X))

    def _preprocess(self, X: Any) -> np.ndarray:
        names = list(self.schema.feature_names)
        if hasattr(X, "columns") and names != _get_positional_names(len(names)):
            if missing := [name for name in names if name not in X.columns]:
                raise InputError(f"X has no column {missing[0]!r}")
            X = X[names]
        fill_values = self.schema.fill_values
        samples = (
            check_finite_array("X", X, 2) if fill_values is None else check_array_allowing_nan(X)
        )
        if samples.shape[1] != len(names):
            raise InputError(f"X has {samples.shape[1]} features, and the model {len(names)}")
        if fill_values is not None:
            samples = fill_missing(samples, fill_values)
        return self.scaling.apply(samples)


def save_model(
    model: LVQ | Quantizer,
    path: FilePath,
    *,
    scaling: Scaling | None = None,
    schema: Schema | None = None,
    figures: Mapping[str, Any] | None = None,
) -> None:
    """Write a fitted estimator to a JSON file, atomically.

    Parameters
    ----------
    model : LVQ, Quantizer or SOM
        The estimator. Its `race_` is not saved.
    path : str or path-like
        The file to write.
    scaling : Scaling, optional
        The transform that was applied to X before the fit. By default the identity.
    schema : Schema, optional
        That of the training table. By default the columns have the names of the data frame that
        was fitted, or else are matched by position.
    figures : mapping, optional
        Metrics to store with the model, by name.
    """
    if type(model) not in ESTIMATOR_CLASSES.values():
        raise InputError(
            f"only an LVQ, Quantizer or SOM can be saved, not a {type(model).__name__}"
        )
    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", _get_positional_names(model.n_features_in_))
    content = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(model).__name__,
        "settings": model.get_params(deep=False) | {"random_state": model.training_state_.seed},
        "columns": dataclasses.asdict(schema or Schema(list(names))),
        "scaling": dataclasses.asdict(scaling or Scaling.of(model.prototypes_, standardize=False)),
        "figures": figures or {},
        **_encode_learned_state(model),
    }
    content = {key: encode_json_value(value) for key, value in content.items()}
    _decode_model(content)  # raises if the file would not load
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    with atomic_write(path) as temporary_path:
        temporary_path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def load_model(path: FilePath) -> SavedModel:
    """Read a model that `save_model` or `netsim fit --out` wrote, in this or an earlier release.

    Parameters
    ----------
    path : str or path-like
        The file, or a directory that contains ``model.json``.
    """
    with wrap_read_errors(resolve_model_path(path)) as file, open(file, "rb") as stream:
        prefix = stream.read(10)
        if b"{" not in prefix:
            raise InputError(NOT_A_MODEL_MESSAGE)
        try:
            return _decode_model(json.loads(prefix + stream.read()))
        except InputError:
            raise
        except DECODING_ERRORS as error:
            raise InputError(f"the model is damaged ({type(error).__name__}: {error}).") from None


def resolve_model_path(path: FilePath) -> Path:
    """Return the model file that `path`, a file or a directory, refers to."""
    expanded = Path(path).expanduser()
    return expanded / MODEL_FILE_NAME if os.path.isdir(expanded) else expanded


def _encode_learned_state(model: LVQ | Quantizer) -> dict[str, Any]:
    state = model.training_state_
    content = {
        "presentations": model.presentations_,
        "batch": state.batch,
        "first_rows": state.first_row_count,
        "prototypes": model.prototypes_,
        "initial_prototypes": model.initial_prototypes_,
        "habits": state.get_habits(model.build_law()),
        "trained_device": state.trained_device._asdict(),
    }
    if state.data_range:
        content["extent"] = list(state.data_range)
    if state.device_state is not None:
        content["device_state"] = state.device_state
    if state.relevances is not None:
        content["relevances"] = state.relevances
    if isinstance(model, LVQ):
        content["classes"] = model.classes_
        content["prototype_classes"] = state.prototype_classes
        content["margins"] = state.calibration.get_margins().ravel()
        content["seen_hashes"] = state.calibration.seen_hashes
    return content


def _decode_model(content: dict[str, Any]) -> SavedModel:
    if content.get("format") != FORMAT:
        raise InputError(NOT_A_MODEL_MESSAGE)
    if content["version"] not in range(1, VERSION + 1):
        raise InputError(
            f"the model has format version {content['version']!r}, and this netsim reads 1 to "
            f"{VERSION}."
        )
    content = {key: decode_json_value(value) for key, value in content.items()}
    if content["version"] == 1:
        content = _migrate_from_version_1(content)
    model = ESTIMATOR_CLASSES[content["estimator"]](**content["settings"])
    model.presentations_ = check_int("presentations", content["presentations"])
    model.prototypes_ = check_finite_array("prototypes", content["prototypes"], 2)
    model.initial_prototypes_ = np.reshape(content["initial_prototypes"], model.prototypes_.shape)
    model.n_features_in_ = feature_count = model.prototypes_.shape[1]
    model.get_grid_positions()  # raises if a map's grid does not fit its prototypes
    if isinstance(model, LVQ):
        model.classes_ = to_label_array(content["classes"])
    model.training_state_ = _decode_training_state(content, model)
    schema = _check_schema(Schema(**content["columns"]), feature_count)
    scaling = _decode_scaling(content["scaling"], feature_count)
    return SavedModel(model, scaling, schema, content["figures"])


def _decode_training_state(content: dict[str, Any], model: LVQ | Quantizer) -> TrainingState:
    shape = model.prototypes_.shape
    # Before version 3, a device that was set after training did not act.
    optional: dict[str, Any] = {"trained_device": DeviceParameters.from_estimator(model)}
    if "trained_device" in content:
        optional["trained_device"] = DeviceParameters(**content["trained_device"])
    if "relevances" in content:
        relevances = check_finite_array("relevances", content["relevances"], 2).reshape(shape)
        check_float("each relevance", relevances.min(), 0)
        optional["relevances"] = relevances
    if "device_state" in content:
        device_state = check_finite_array("device_state", content["device_state"], 3).reshape(
            3, *shape
        )
        check_float("each age in device_state", device_state[1].min(), 0)
        optional["device_state"] = device_state
    if isinstance(model, LVQ):
        classes = check_indices(
            "prototype_classes", content["prototype_classes"], len(model.classes_)
        )
        optional["prototype_classes"] = classes.reshape(shape[0])
        margins = check_finite_array("margins", content["margins"], 1)
        optional["calibration"] = restore_calibration(
            margins, classes, content.get("seen_hashes", [])
        )
    return TrainingState(
        seed=check_int("seed", model.random_state),
        law_identity=get_law_identity(model.build_law()),
        batch=check_int("batch", content["batch"]),
        first_row_count=check_int("first_rows", content["first_rows"]),
        habits=np.reshape(content["habits"], (-1, len(HABIT_COLUMNS)))[: shape[0]],
        data_range=tuple(check_finite_array("extent", content.get("extent", []), 1).tolist()),
        **optional,
    )


def _migrate_from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """In version 1, prototypes started on rows, and there were no "auto" sizes or probabilities."""
    added = {"start_pull": 0.0} if content["estimator"] == "LVQ" else {}
    return content | {"settings": content["settings"] | added, "first_rows": 0, "margins": []}


def _check_schema(schema: Schema, feature_count: int) -> Schema:
    names = [*schema.feature_names, *schema.column_names, schema.label_name or ""]
    if not all(isinstance(name, str) for name in names):
        raise InputError("the names of a model's columns must be strings.")
    for values in (schema.feature_names, schema.fill_values):
        if values is not None and len(values) != feature_count:
            raise InputError(
                f"the model has {feature_count} features, and its schema {len(values)}."
            )
    check_finite_array("fill_values", schema.fill_values or [], 1)
    return schema


def _decode_scaling(content: dict[str, Any], feature_count: int) -> Scaling:
    scaling = Scaling(**{name: np.asarray(values, float) for name, values in content.items()})
    if any(np.shape(values) not in ((), (feature_count,)) for values in vars(scaling).values()):
        raise InputError(f"the scaling does not fit the model's {feature_count} features.")
    is_finite = np.isfinite(scaling.centre) & np.isfinite(scaling.scale)
    if not np.all(is_finite & (scaling.scale > 0) & (scaling.low <= scaling.high)):
        raise InputError("the scaling needs finite centres, positive scales and low <= high.")
    return scaling


def _get_positional_names(feature_count: int) -> list[str]:
    return [format_position(index) for index in range(feature_count)]
