"""Declare state as named scalars and flat arrays, from which each engine builds its view."""

import functools
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from netsim.arrays import CACHE_LINE_BYTES, Array, allocate_aligned

INDEX = np.int32
FLAG = np.uint8
NONE = -1
"""The index that refers to nothing."""


@dataclass(frozen=True, kw_only=True)
class Variable:
    """The declaration of one state variable."""

    dtype: np.dtype[Any]
    dimension: str | None
    """What it has an element for, such as "neuron". None: a scalar. "": the layout allocates it."""
    fill: float
    checkpoint_name: str
    """Its "table.column" in a checkpoint, or "". That name never changes."""
    is_mutable: bool = True
    """Whether a run writes to it, so that runs cannot share it."""
    in_record: bool = False
    is_broadcastable: bool = False


def scalar(dtype: Any, fill: float = 0, *, saved: str = "") -> Any:
    """Declare a number that starts at `fill`. `saved` is its name in a checkpoint."""
    return Variable(dtype=np.dtype(dtype), dimension=None, fill=fill, checkpoint_name=saved)


def state_array(dtype: Any, dimension: str = "", fill: float = 0, *, saved: str = "") -> Any:
    """Declare an array that changes during a run."""
    return Variable(dtype=np.dtype(dtype), dimension=dimension, fill=fill, checkpoint_name=saved)


def parameter_array(
    dtype: Any,
    dimension: str = "",
    fill: float = 0,
    *,
    saved: str = "",
    broadcastable: bool = False,
) -> Any:
    """Declare an array that the graph fixes. An intervention copies it before it writes.

    With `broadcastable`, an engine may read the first element for all synapses if all are equal.
    """
    return Variable(
        dtype=np.dtype(dtype),
        dimension=dimension,
        fill=fill,
        checkpoint_name=saved,
        is_mutable=False,
        is_broadcastable=broadcastable,
    )


def record_field(dtype: Any, fill: float = 0, *, saved: str = "") -> Any:
    """Declare a neuron variable that most events need. A neuron's fields are adjacent in memory."""
    return Variable(
        dtype=np.dtype(dtype), dimension="neuron", fill=fill, checkpoint_name=saved, in_record=True
    )


@functools.cache
def get_variables(state_class: type) -> dict[str, Variable]:
    """Return the variables that `state_class` and its bases declare, by name."""
    members = (item for base in reversed(state_class.__mro__) for item in vars(base).items())
    declared = [(name, value) for name, value in members if isinstance(value, Variable)]
    assert len(dict(declared)) == len(declared), "two classes declare the same variable"
    return dict(declared)


@functools.cache
def get_record_dtype(state_class: type) -> np.dtype[np.void]:
    """Return the dtype of one neuron's record fields, padded to whole cache lines."""
    variables = get_variables(state_class).items()
    dtypes = {name: variable.dtype for name, variable in variables if variable.in_record}
    names = sorted(dtypes, key=lambda name: (-dtypes[name].itemsize, name))
    line_count = -(-sum(dtype.itemsize for dtype in dtypes.values()) // CACHE_LINE_BYTES)
    formats = [dtypes[name] for name in names]
    return np.dtype({"names": names, "formats": formats, "itemsize": line_count * CACHE_LINE_BYTES})


@functools.cache
def _get_annotated_names(state_class: type) -> frozenset[str]:
    return frozenset(inspect.get_annotations(state_class))


@functools.cache
def _get_initial_values(state_class: type) -> dict[str, Any]:
    """Return each scalar's initial value, and an empty array for each array."""
    return {
        name: variable.dtype.type(variable.fill).item()
        if variable.dimension is None
        else np.zeros(0, variable.dtype)
        for name, variable in get_variables(state_class).items()
    }


class StructOfArrays:
    """Hold the variables that the class declares. `sizes` gives the length of each dimension."""

    variables: dict[str, Variable]
    records: Array
    """The bytes of all record fields."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        attributes = vars(self)
        state_class = cast(type, type(self))
        attributes.update(_get_initial_values(state_class), variables=get_variables(state_class))
        self._allocate_records(sizes["neuron"] * get_record_dtype(state_class).itemsize)
        self.records.fill(0)
        for name, variable in self.variables.items():
            if variable.dimension and (size := sizes[variable.dimension]):
                if not variable.in_record:
                    attributes[name] = np.zeros(size, variable.dtype)
                if variable.fill:  # zeros that are never written take no memory
                    attributes[name].fill(variable.fill)

    def _allocate_records(self, byte_count: int) -> None:
        attributes = vars(self)
        record_dtype = get_record_dtype(cast(type, type(self)))
        attributes["records"] = allocate_aligned(byte_count, np.uint8)
        if record_dtype.names:
            records = self.records.view(record_dtype)
            attributes.update({name: records[name] for name in record_dtype.names})

    def __setattr__(self, name: str, value: Any) -> None:
        # Compiled code accesses an array by its address, so its layout must be as declared.
        variable = self.variables.get(name)
        if variable is None and name not in _get_annotated_names(cast(type, type(self))):
            raise AttributeError(f"{type(self).__name__} declares no variable {name!r}")
        if variable and variable.in_record:
            vars(self)[name][:] = value
        elif variable and variable.dimension is not None:
            vars(self)[name] = np.ascontiguousarray(value, variable.dtype)
        else:
            vars(self)[name] = value

    def copy(self) -> Self:
        """Return a copy that shares only the parameter arrays."""
        result = object.__new__(type(self))
        attributes = vars(self)
        vars(result).update(attributes)
        for name, variable in self.variables.items():
            if variable.is_mutable and variable.dimension is not None and not variable.in_record:
                vars(result)[name] = attributes[name].copy()
        result._allocate_records(len(self.records))
        result.records[:] = self.records
        return result

    def get_arrays(self) -> dict[str, Array]:
        """Return all arrays, by name."""
        attributes = vars(self)
        variables = self.variables.items()
        return {name: attributes[name] for name, item in variables if item.dimension is not None}

    def get_scalars(self) -> dict[str, Any]:
        """Return all scalars, by name."""
        attributes = vars(self)
        variables = self.variables.items()
        return {name: attributes[name] for name, item in variables if item.dimension is None}
