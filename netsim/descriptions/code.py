"""Look up the methods, global variables and arguments that a function's bytecode refers to."""

import contextlib
import dis
import functools
import itertools
import types
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

# Python 3.15 binds a `lazy import` to a proxy until the name is first used.
LAZY_IMPORT_TYPE: Any = getattr(types, "LazyImportType", ())


def get_method(owner: Any, name: str) -> FunctionType | None:
    """Return the plain method `name` of a class or instance, or None if it has none."""
    function = getattr(owner if isinstance(owner, type) else type(owner), name, None)
    return function if isinstance(function, FunctionType) else None


def iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code` and the code of every function, lambda and generator nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iter_code_objects(constant)


def get_referenced_names(function: FunctionType) -> list[str]:
    """Return every attribute name and global name in `function`, including nested functions."""
    return [name for code in iter_code_objects(function.__code__) for name in code.co_names]


def find_reachable_methods(cls: type, hooks: tuple[str, ...]) -> dict[str, FunctionType]:
    """Return a superset of the methods of `cls` that the methods named in `hooks` call."""
    methods: dict[str, FunctionType] = {}
    names = list(hooks)
    for name in names:
        if name not in methods and (method := get_method(cls, name)):
            methods[name] = method
            names.extend(get_referenced_names(method))
    return methods


def resolve_lazy_import(value: Any) -> Any:
    """Return the object that a `lazy import` proxy stands for, or any other `value` unchanged."""
    if isinstance(value, LAZY_IMPORT_TYPE):
        with contextlib.suppress(ImportError):  # an error only if the hook executes that branch
            return value.resolve()
    return value


def get_closure_variables(function: FunctionType) -> dict[str, Any]:
    """Return the free variables of `function` that are bound, by name."""
    variables = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # the enclosing scope has not assigned it yet
            variables[name] = cell.cell_contents
    return variables


def get_outer_variables(function: FunctionType) -> dict[str, Any]:
    """Return the global and free variables that `function` reads, by name."""
    namespace = function.__globals__
    names = [name for name in _get_global_names(function.__code__) if name in namespace]
    global_variables = {name: resolve_lazy_import(namespace[name]) for name in names}
    return global_variables | get_closure_variables(function)


@functools.cache
def _get_global_names(code: CodeType) -> list[str]:
    return [
        instruction.argval
        for nested_code in iter_code_objects(code)
        for instruction in dis.get_instructions(nested_code)
        if instruction.opname == "LOAD_GLOBAL"
    ]


def uses_argument(function: Any, index: int) -> bool:
    """Return whether `function`, or a function nested in it, reads its parameter at `index`."""
    names = set(function.__code__.co_varnames[index : index + 1])
    for instruction in dis.get_instructions(function):
        if "LOAD_FAST" in instruction.opname:
            loaded = instruction.argval
            if names.intersection(loaded if isinstance(loaded, tuple) else [loaded]):
                return True
    return False


def returns_a_value(function: Any) -> bool:
    """Return whether `function` has a `return` statement with an expression other than None."""
    return any(
        instruction.opname == "RETURN_VALUE" and previous.argrepr != "None"
        for previous, instruction in itertools.pairwise(dis.get_instructions(function))
    )
