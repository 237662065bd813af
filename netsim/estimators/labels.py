"""Class labels of any hashable type, which predictions return unchanged."""

from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from netsim.arrays import Array
from netsim.errors import InputError


def to_label_array(y: Any) -> Array:
    """Return `y` as a one-dimensional array.

    `numpy.asarray` alone would unpack tuples, and would convert ``[1, "a"]`` to strings.
    """
    if isinstance(y, list | tuple):
        types = set(map(type, y))
        has_tuples = any(issubclass(label_type, tuple) for label_type in types)
        if list not in types and (len(types) > 1 or has_tuples):
            is_numeric = all(
                issubclass(label_type, float | np.number) or label_type is int
                for label_type in types
            )
            return np.asarray(y) if is_numeric else _to_object_array(y)
    labels = np.asarray(y)
    return labels if labels.ndim == 1 else column_or_1d(labels, warn=True)


def find_classes(*label_arrays: Array) -> Array:
    """Return the distinct labels, sorted; by type name and `repr` if they cannot be compared."""
    kinds = {labels.dtype.kind for labels in label_arrays}
    if "O" not in kinds and (len(kinds) == 1 or kinds <= set("iuf")):
        return np.unique(np.concatenate([np.unique(labels) for labels in label_arrays]))
    distinct = dict.fromkeys(label for labels in label_arrays for label in labels.tolist())
    if missing := list(filter(_is_missing, distinct)):
        raise InputError(f"the labels contain {missing[0]!r}: remove the rows that have no label")
    try:
        classes = sorted(distinct)
    except TypeError:
        classes = sorted(distinct, key=lambda label: (type(label).__name__, repr(label)))
    return _to_object_array(classes)


def get_class_indices(labels: Array, classes: Array) -> Array:
    """Return the index of each of `labels` in the sorted `classes`, or -1 if it is absent."""
    if labels.dtype.kind == classes.dtype.kind != "O":
        positions = classes[:-1].searchsorted(labels)
        return np.where(classes[positions] == labels, positions, -1)
    index_by_label = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([index_by_label.get(label, -1) for label in labels.tolist()], np.int64)


def check_labels(labels: Array) -> None:
    """Raise `InputError` if `labels` has missing values, or is a continuous target."""
    if labels.dtype.kind in "fmM" and not np.isfinite(labels).all():
        raise InputError("y contains NaN, NaT or infinity: remove the rows that have no label")
    if labels.dtype.kind == "f" and (labels % 1).any() and len(np.unique(labels)) > len(labels) / 2:
        raise InputError(
            "Unknown label type: continuous. y has non-integer values, and more distinct values "
            "than half its length"
        )


def _is_missing(label: Any) -> bool:
    equals_itself = label == label  # False for NaN, and NA for pandas' NA
    return label is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself)


def _to_object_array(labels: Any) -> Array:
    return np.fromiter(labels, object, len(labels))
