"""The validated arguments of one training call."""

from dataclasses import dataclass
from typing import Literal

from netsim.arrays import Array

type TrainingMethod = Literal["fit", "partial_fit"]


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingBatch:
    """The data that `fit` or `partial_fit` was given.

    Attributes
    ----------
    method_name : {"fit", "partial_fit"}
        The method that was called.
    samples : ndarray of shape (rows, features)
        The rows.
    class_indices : ndarray of shape (rows,), or None
        The index of each row's label in `classes_`.
    order : ndarray or None
        The row index of each trial, if it was given.
    sample_weight : ndarray of shape (rows,), or None
        The weights that were given.
    weights : ndarray of shape (rows,), or None
        Their product with the factors from `class_weight`. None if neither was given.
    """

    method_name: TrainingMethod
    samples: Array
    class_indices: Array | None
    order: Array | None
    sample_weight: Array | None
    weights: Array | None
