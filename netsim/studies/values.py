"""Validate and normalize the seeds and the parameter values of a study."""

import itertools
import math
from collections.abc import Iterable, Mapping, Set, Sized
from numbers import Real
from typing import Any

import numpy as np

from netsim.descriptions.checks import check_int
from netsim.descriptions.distributions import Distribution
from netsim.errors import InputError

MAX_RUNS = 5_000_000


def check_seeds(seeds: int | Iterable[int], first_seed: int) -> list[int]:
    """Return the distinct integers in `seeds`, or for a count that many from `first_seed`."""
    if not isinstance(seeds, Iterable):
        return list(range(first_seed, first_seed + check_int("seeds", seeds, 1, MAX_RUNS)))
    values = _round_integral_floats(check_value_list("seeds", seeds))
    seed_list = [check_int("each of seeds", seed) for seed in values]
    if len(set(seed_list)) < len(seed_list):
        raise InputError(f"seeds must be a count or distinct integers, not {seed_list!s:.80}")
    return seed_list


def check_value_list(name: str, values: Any) -> list[Any]:
    """Return the `values` of the parameter `name` as a list of 1 to `MAX_RUNS` items."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"the values of {name} must be a list, such as [{values!r}]")
    if isinstance(values, Set) and name != "seeds":
        raise InputError(f"the values of {name} must be a list, since a set has no order")
    if isinstance(values, range):
        is_too_long = bool(values[MAX_RUNS:])  # len() overflows on a very long range
    else:
        is_too_long = isinstance(values, Sized) and len(values) > MAX_RUNS
    value_list = [] if is_too_long else list(itertools.islice(values, MAX_RUNS + 1))
    if is_too_long or len(value_list) > MAX_RUNS:
        raise InputError(f"{name} has too many values: the limit is {MAX_RUNS:,} runs")
    if not value_list:
        raise InputError(f"{name} has no values")
    return value_list


def check_run_count(configuration_count: int, seed_count: int) -> None:
    """Raise `InputError` if the study has more than `MAX_RUNS` runs."""
    run_count = configuration_count * seed_count
    if run_count > MAX_RUNS:
        raise InputError(f"the study has {run_count:,} runs; the limit is {MAX_RUNS:,}")


def normalize_values(name: str, values: list[Any], is_count: bool) -> list[Any]:
    """Convert NumPy scalars in `values` to Python types, and raise `InputError` for a duplicate.

    If `is_count`, integral floats become integers.
    """
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    if is_count:
        values = _round_integral_floats(values)
    seen_keys = set()
    for value in values:
        if value is None or isinstance(value, Real | str | Distribution):
            key = isinstance(value, bool), repr(value) if isinstance(value, Distribution) else value
            if key in seen_keys:
                raise InputError(f"{name} has the value {value} twice")
            seen_keys.add(key)
    return values


def _round_integral_floats(values: list[Any]) -> list[Any]:
    """Round the floats if all are integers up to rounding error, as those of `np.logspace` are."""
    floats = [value for value in values if isinstance(value, float | np.floating)]
    if all(math.isfinite(x) and math.isclose(x, round(x), rel_tol=1e-12) for x in floats):
        return [round(x) if isinstance(x, float | np.floating) else x for x in values]
    return values
