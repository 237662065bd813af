"""Validate parameters. Each validator raises `InputError` with the parameter's name and value."""

import functools
import math
import reprlib
import sys
from collections.abc import Buffer, Collection
from dataclasses import fields, is_dataclass
from numbers import Integral, Real
from typing import Annotated, Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from netsim.errors import InputError, format_suggestion


class Range(NamedTuple):
    """The valid interval of a field, declared as `Annotated[float, Range(...)]`.

    Both bounds are inclusive, except that `above=True` excludes `low`.
    """

    low: float = -math.inf
    high: float = math.inf
    above: bool = False

    def __repr__(self) -> str:
        if self.high < math.inf:
            return f"a number from {self.low:g} to {self.high:g}"
        if self.low == -math.inf:
            return "a finite number"
        if self.above:
            return f"a finite number above {self.low:g}"
        return f"a finite number, {self.low:g} or more"


Positive = Annotated[float, Range(0, above=True)]
NonNegative = Annotated[float, Range(0)]
UnitInterval = Annotated[float, Range(0, 1)]


def check_float(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """Return `value` as a finite float in [low, high], or in (low, high] if `above` is true."""
    is_number = type(value) is float or isinstance(value, Real)
    is_finite = is_number and (
        abs(value) <= sys.float_info.max if type(value) is int else math.isfinite(value)
    )
    if is_finite and low <= value <= high and not (above and value == low):
        return float(value)
    raise InputError(f"{name} must be {Range(low, high, above)}, not {value!r}")


def check_int(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """Return `value` as an int in [low, high]. A float with an integer value is accepted."""
    is_integer = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    is_integer = is_integer or (isinstance(value, float | np.floating) and value.is_integer())
    if is_integer and low <= value <= high:
        return int(value)
    allowed = f" from {low} to {high:,}" if high < math.inf else f", {low} or more"
    raise InputError(f"{name} must be an integer{allowed}, not {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`. The error suggests the closest one."""
    if isinstance(value, str) and value in choices:
        return value
    allowed = ", ".join(map(repr, choices))
    raise InputError(
        f"{name} must be one of {allowed}, not {value!r}.{format_suggestion(value, choices)}"
    )


def check_finite_array(name: str, values: Any, dimensions: int) -> NDArray[np.float64]:
    """Return `values` as a C-contiguous array of finite floats with `dimensions` axes."""
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers only: {error}") from None
    if array.ndim != dimensions:
        raise InputError(f"{name} must have {dimensions} dimension(s), not shape {array.shape}")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name} must be finite, but {name}{index} is {array[tuple(index)]}")
    return array


def check_time_array(name: str, values: Any) -> NDArray[np.float64]:
    """Return the times in `values` as a 1-D array of finite floats.

    Simulation time has no unit, so dropping one would silently change the time scale. Only
    milliseconds are accepted, which is the default of `Events.to_neo`.
    """
    is_sequence = isinstance(values, list | tuple) and len(values) > 0
    example = values[0] if is_sequence else values
    unit = getattr(example, "units", getattr(example, "unit", None))  # Neo and Pint; Astropy
    dtype = getattr(example, "dtype", None)
    if getattr(dtype, "kind", None) in ("m", "M"):
        unit = dtype
    unit_name = str(unit).removeprefix("1.0 ")
    if unit is not None and unit_name not in ("ms", "millisecond", "timedelta64[ms]"):
        raise InputError(
            f"{name} has the unit {unit_name}, but simulation time has no unit. Pass plain numbers "
            'in the unit of your other parameters, such as train.rescale("ms").magnitude'
        )
    return check_finite_array(name, values, 1)


def check_indices(name: str, values: Any, below: float = math.inf) -> NDArray[np.int64]:
    """Return `values` as a non-empty 1-D array of integers in [0, below)."""
    array = np.asarray(values)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
        raise InputError(f"{name} must be a non-empty sequence of integers")
    for extreme in (array.min(), array.max()):
        check_int(f"each entry of {name}", int(extreme), 0, below - 1)
    return array.astype(np.int64, copy=False)


def copy_read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only copy of `array`, or `array` itself if its memory is read-only."""
    if _is_memory_read_only(array):
        return array
    array = array.copy()
    array.flags.writeable = False
    return array


def _is_memory_read_only(array: NDArray[Any]) -> bool:
    """Check the owner too: pandas returns read-only views that change with their data frame."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        if owner.flags.writeable:
            return False
        owner = owner.base
    return owner is None or (isinstance(owner, Buffer) and memoryview(owner).readonly)


def check_instance(name: str, value: Any, cls: type, example: str) -> None:
    """Check that `value` is an instance of `cls`. The error shows `example` as a valid value."""
    if not isinstance(value, cls):
        raise InputError(f"{name} must be like {example}, not {reprlib.repr(value)}")


def get_parameters(description: object) -> dict[str, Any]:
    """Return all attributes of `description` by name, including the slots that `vars` omits."""
    declared = fields(description) if is_dataclass(description) else ()
    return {field.name: getattr(description, field.name) for field in declared} | vars(description)


class Description:
    """Base class of the frozen dataclasses.

    A `float` field must be finite, and within its `Range` if it declares one.
    """

    def __post_init__(self) -> None:
        for name, bounds in _get_field_ranges(type(self)).items():  # type: ignore[arg-type]
            self._check_field(name, bounds.low, bounds.high, above=bounds.above)

    def _check_field(
        self, field: str, low: float = -math.inf, high: float = math.inf, *, above: bool = False
    ) -> None:
        """Validate `field` with `number`, and store it as a float."""
        name = f"{type(self).__name__}.{field}"
        self._set_field(field, check_float(name, getattr(self, field), low, high, above=above))

    def _set_field(self, field: str, value: object) -> None:
        """Assign `value` to `field`, although the dataclass is frozen."""
        object.__setattr__(self, field, value)


@functools.cache
def _get_field_ranges(cls: type) -> dict[str, Range]:
    """Return the range of each float field. A field that a subclass redeclares keeps its range."""
    ranges = {field.name: Range() for field in fields(cls) if field.type in (float, "float")}
    for base in filter(is_dataclass, reversed(cls.__mro__)):
        for field in fields(base):
            for annotation in get_args(field.type):
                if type(annotation) is Range:
                    ranges[field.name] = annotation
    return ranges
