"""Compile the hooks of laws, neurons and distances, and lay out their blocks for `hooks`."""

import functools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import Description
from netsim.descriptions.code import (
    find_reachable_methods,
    get_method,
    get_outer_variables,
    get_referenced_names,
)
from netsim.descriptions.hooks import (
    READ_ONLY_FIELDS,
    format_read_only_error,
    get_hooks,
    get_state_names,
)
from netsim.engines.fused.jit.cache import compile_cached, copy_with_globals
from netsim.engines.fused.jit.hooks import NUMBER_TYPES, SIGNATURES, WIN
from netsim.engines.fused.jit.math_errors import CheckedMathCompiler
from netsim.engines.fused.jit.structs import Struct, add_methods, make_caster, make_struct_type
from netsim.errors import InputError

# Division by zero, an index out of bounds, overflow and domain errors raise, as on `agents`.
PYTHON_SEMANTICS: dict[str, Any] = {
    "error_model": "python",
    "boundscheck": True,
    "pipeline_class": CheckedMathCompiler,
}
_jit_checked = functools.partial(numba.njit, **PYTHON_SEMANTICS)


@dataclass(frozen=True)
class CodeKey:
    """All that the compiled code of a description depends on."""

    cls: type
    hooks: tuple[str, ...]
    state: tuple[str, ...]
    fields: tuple[tuple[str, type | CodeKey], ...]
    constants: Hashable
    """numba freezes the globals that a method reads, so new values need new code."""

    @property
    def is_built_in(self) -> bool:
        """Whether all its code is netsim's own, and can therefore be cached on disk."""
        nested = (
            field_type.is_built_in
            for _, field_type in self.fields
            if isinstance(field_type, CodeKey)
        )
        return self.cls.__module__.startswith("netsim.") and all(nested)

    @property
    def name(self) -> str:
        """A name for its compiled types and functions."""
        nested = (
            field_type.name for _, field_type in self.fields if isinstance(field_type, CodeKey)
        )
        name = "_".join([self.cls.__name__, *nested])
        return name if self.is_built_in else f"{name}_{abs(hash(self)):x}"


class ComponentBlocks:
    """The blocks of a simulation's components. This object keeps their memory alive."""

    def __init__(self, components: list[Any]) -> None:
        self._blocks: list[Array] = []
        self._inspections: dict[tuple[type, tuple[str, ...]], tuple[list[str], Hashable]] = {}
        self.addresses = np.array(
            [self._add_block(item, get_hooks(item))[0] for item in components], np.int64
        )

    def _add_block(self, component: Any, hooks: tuple[str, ...]) -> tuple[int, CodeKey]:
        names, constants = self._inspect_class(type(component), hooks)
        fields: list[tuple[str, type | CodeKey]] = []
        words = []
        for name in names:
            value = getattr(component, name, None)
            if isinstance(value, Description):
                address, nested = self._add_block(
                    value, tuple(method for method in names if get_method(value, method))
                )
                fields.append((name, nested))
                words.append(address)
            elif isinstance(value, Integral | np.bool_):
                fields.append((name, int))
                words.append(int(value))
            elif isinstance(value, Real):
                fields.append((name, float))
                words.append(int(np.float64(value).view(np.int64)))
        key = CodeKey(type(component), hooks, get_state_names(component), tuple(fields), constants)
        self._blocks.append(np.array([*_compile_hooks(key)[0], *words], np.int64))
        return self._blocks[-1].ctypes.data, key

    def _inspect_class(self, cls: type, hooks: tuple[str, ...]) -> tuple[list[str], Hashable]:
        """Return the names that the `hooks` of `cls` use, and the values of their globals."""
        if (cls, hooks) not in self._inspections:
            methods = find_reachable_methods(cls, hooks).values()
            names = sorted({name for method in methods for name in get_referenced_names(method)})
            constants = tuple(
                constant for method in methods for constant in _iterate_constants(method, set())
            )
            self._inspections[cls, hooks] = names, constants
        return self._inspections[cls, hooks]


def _iterate_constants(function: FunctionType, seen: set[FunctionType]) -> Iterator[Hashable]:
    seen.add(function)
    yield function.__code__, repr(function.__defaults__)
    for value in get_outer_variables(function).values():
        if isinstance(value, FunctionType):
            yield from () if value in seen else _iterate_constants(value, seen)
        elif isinstance(value, ModuleType):
            yield repr([vars(value).get(name) for name in get_referenced_names(function)])
        else:
            yield value.tobytes() if isinstance(value, np.ndarray) else repr(value)


def _compile_helpers(function: FunctionType, callers: tuple[Any, ...] = ()) -> FunctionType:
    """Return a copy of `function` that calls compiled versions of its plain helper functions."""
    outer = {
        name: _jit_checked(_compile_helpers(value, (*callers, function)))
        if isinstance(value, FunctionType) and value not in (*callers, function)
        else value
        for name, value in get_outer_variables(function).items()
    }
    cells = tuple(CellType(outer[name]) for name in function.__code__.co_freevars)
    scope = function.__globals__ | outer
    return FunctionType(function.__code__, scope, None, function.__defaults__, cells)


@functools.cache
def _get_struct(key: CodeKey) -> Struct:
    fields = {
        name: _get_struct(field_type)
        if isinstance(field_type, CodeKey)
        else NUMBER_TYPES[field_type]
        for name, field_type in key.fields
    }
    methods = find_reachable_methods(key.cls, key.hooks)
    struct = make_struct_type(key.name, fields, header=len(SIGNATURES))
    add_methods(
        struct,
        {name: _compile_helpers(method) for name, method in methods.items()},
        **PYTHON_SEMANTICS,
    )
    return struct


def _placeholder(*arguments: Any) -> Any:
    raise NotImplementedError


# Each compiled copy of the two functions below gets its own values for these.
hook_method = cast_to_description = cast_to_context = _placeholder


def _call_hook(address: int, arguments: tuple[Any, ...]) -> Any:
    return hook_method(cast_to_description(address), *arguments)


def _call_hook_with_context(address: int, arguments: tuple[Any, ...]) -> Any:
    converted = arguments[:-1] + (cast_to_context(arguments[-1]),)  # noqa: RUF005 (numba cannot unpack)
    return hook_method(cast_to_description(address), *converted)


@functools.cache
def _make_context_caster(hook: str, state: tuple[str, ...]) -> Any:
    """Return a cast to the context of `hook`, with named state variables and read-only fields."""
    record = SIGNATURES[hook].args[1][-1]
    state = () if record == WIN else state
    fields = record.fields | dict.fromkeys(state, numba.float64)
    errors = {field: format_read_only_error(hook, field) for field in READ_ONLY_FIELDS[hook]}
    return make_caster(
        Struct(f"{record.name}({', '.join([hook, *state])})", fields, write_errors=errors)
    )


@functools.cache
def _compile_hooks(key: CodeKey) -> tuple[list[int], list[Any]]:
    """Return the address of each hook, or 0, and the functions that keep that code alive."""
    addresses = dict.fromkeys(SIGNATURES, 0)
    functions = []
    for name in key.hooks:
        if name in SIGNATURES:
            functions.append(_compile_hook(key, name))
            (result,) = functions[-1].overloads.values()
            addresses[name] = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    return list(addresses.values()), functions


def _compile_hook(key: CodeKey, name: str) -> Any:
    has_context = name in READ_ONLY_FIELDS
    entry = copy_with_globals(
        _call_hook_with_context if has_context else _call_hook,
        f"{key.name}_{name}",
        hook_method=_jit_checked(_compile_helpers(getattr(key.cls, name)), forceinline=True),
        cast_to_description=make_caster(_get_struct(key)),
        cast_to_context=has_context and _make_context_caster(name, key.state),
    )
    try:
        if key.is_built_in:
            return compile_cached(entry, SIGNATURES[name], no_cpython_wrapper=True)
        return numba.njit(SIGNATURES[name], no_cpython_wrapper=True)(entry)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
        raise InputError(
            f"{key.cls.__name__} cannot be compiled for the fused engine. Keep its methods to "
            rf'numbers, arithmetic and `math`, or use engine="agents". numba says:\method{error}'
        ) from None
