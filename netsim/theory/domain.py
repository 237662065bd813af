"""Argument checks that raise `InputError` for values outside the domain of a formula."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import ArrayLike

from netsim.errors import InputError, format_suggestion

type Values = float | np.ndarray
"""A scalar, or an array to which a formula applies elementwise."""


def check_condition(
    requirement: str, predicate: Callable[[np.ndarray], np.ndarray], **arguments: ArrayLike
) -> None:
    """Raise `InputError` for the first element of `arguments` for which `predicate` is false.

    `requirement` describes the valid values, and completes the message "NAME must be ...".
    """
    for name, value in arguments.items():
        values = np.asarray(value)
        if values.dtype.kind not in "iuf":
            raise InputError(f"{name} must be {requirement}, not {value!r}.")
        invalid = values[~predicate(values)]
        if invalid.size:
            raise InputError(f"{name} must be {requirement}, not {invalid[0]}.")


def check_finite(**arguments: ArrayLike) -> None:
    """Require every element of `arguments` to be finite."""
    check_condition("a finite number", np.isfinite, **arguments)


def check_positive(**arguments: ArrayLike) -> None:
    """Require every element of `arguments` to be greater than 0."""
    check_condition("a number above 0", lambda x: x > 0, **arguments)


def check_non_negative(**arguments: ArrayLike) -> None:
    """Require every element of `arguments` to be at least 0."""
    check_condition("a number, 0 or more", lambda x: x >= 0, **arguments)


def check_probability(**arguments: ArrayLike) -> None:
    """Require every element of `arguments` to be in [0, 1]."""
    check_condition("a number from 0 to 1", lambda x: (x >= 0) & (x <= 1), **arguments)


def check_integer(minimum: int, **arguments: ArrayLike) -> None:
    """Require every element of `arguments` to be an integer of at least `minimum`."""
    check_condition(
        f"an integer, {minimum} or more", lambda x: (x >= minimum) & (x % 1 == 0), **arguments
    )


def check_choice(choices: Collection[str], **arguments: str) -> None:
    """Require each of `arguments` to be one of `choices`."""
    for name, value in arguments.items():
        if value not in choices:
            allowed = " or ".join(map(repr, choices))
            raise InputError(
                f"{name} must be {allowed}, not {value!r}.{format_suggestion(value, choices)}"
            )
