"""Let compiled code call the plain functions of the model and of the engine."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from enum import EnumType
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from netsim.engines.fused.jit.cache import copy_with_globals
from netsim.engines.fused.jit.private_linking import register_function
from netsim.model import rng
from netsim.model.inlining import INLINED_FUNCTIONS
from netsim.model.numerics import decimal_time

REASSOCIATED_FUNCTIONS: set[Callable[..., Any]] = set()


def allow_reassociation[Function: Callable[..., Any]](function: Function) -> Function:
    """Let the compiler reorder the arithmetic of `function`, whose last bits do not matter."""
    REASSOCIATED_FUNCTIONS.add(function)
    return function


def import_submodules(package: ModuleType) -> Iterator[ModuleType]:
    """Import and yield all modules in `package`, recursively."""
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        yield importlib.import_module(module.name)


def register_functions(
    module: ModuleType,
    omitted: Mapping[Any, Mapping[Any, Any]],
    replacements: Mapping[Any, Any],
) -> None:
    """Make each function of `module` callable from compiled code.

    `omitted` has, for a type of first argument, the functions that need not be compiled for it.
    `replacements` maps a function to an equivalent one that is compiled instead.
    """
    for function in list(vars(module).values()):
        if isinstance(function, FunctionType) and function.__module__ == module.__name__:
            examples = {
                state_type: functions[function]
                for state_type, functions in omitted.items()
                if function in functions
            }
            options: dict[str, Any] = {"forceinline": function in INLINED_FUNCTIONS}
            if function in REASSOCIATED_FUNCTIONS:
                options["fastmath"] = {"reassoc"}
            body = _get_compilable_body(replacements.get(function, function))
            register_function(function, body, options, examples)


def _get_compilable_body(function: FunctionType) -> Callable[..., Any]:
    """Return the same code, with global constants of the types that the compiler needs."""
    if function is rng.hash64:
        return _build_unsigned_hash()
    if function is decimal_time.get_binary_exponent:
        return _get_exponent_from_bits
    constants: dict[str, Any] = {}
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, list):
            constants[name] = np.array(value)
        elif isinstance(value, EnumType):
            constants[name] = _convert_enum_to_module(value)
    return copy_with_globals(function, function.__name__, **constants)


@functools.cache
def _convert_enum_to_module(enum: Any) -> ModuleType:
    """Return the members of `enum` as plain integers, which compile faster than enum types."""
    module = ModuleType(enum.__name__)
    vars(module).update({member.name: member.value for member in enum})
    return module


def _get_exponent_from_bits(value: float) -> Any:
    """Return the exponent of a normal float without calling `frexp`, which cannot be inlined."""
    return ((np.float64(value).view(np.int64) >> 52) & 2047) - 1022


def _build_unsigned_hash() -> Callable[[int, int], Any]:
    """Return `hash64` on unsigned integers: LLVM assumes that signed ones never overflow."""
    unsigned_hash = copy_with_globals(
        rng.hash64,
        "unsigned_hash",
        HASH_MASK=np.uint64(rng.HASH_MASK),
        INDEX_MULTIPLIER=np.uint64(rng.INDEX_MULTIPLIER),
        FIRST_MULTIPLIER=np.uint64(rng.FIRST_MULTIPLIER),
        SECOND_MULTIPLIER=np.uint64(rng.SECOND_MULTIPLIER),
    )
    register_function(unsigned_hash, unsigned_hash, {}, {})
    return lambda key, index: np.int64(unsigned_hash(np.uint64(key), np.uint64(index)))
