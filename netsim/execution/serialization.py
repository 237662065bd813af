"""Serialize user-defined functions, including those with lazy imports or deferred annotations."""

import dis
import io
import operator
import sys
import types
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import cloudpickle

LAZY_IMPORT_TYPE: Any = getattr(types, "LazyImportType", ())  # new in Python 3.15


def serialize(value: Any) -> bytes:
    """Pickle `value` for a worker. Functions and classes of a script are pickled by value."""
    buffer = io.BytesIO()
    pickler = _WorkerPickler(buffer)
    pickler.dump(_ValueWithModules(value, pickler.referenced_modules))
    return buffer.getvalue()


def resolve_globals(function: FunctionType) -> dict[str, Any]:
    """Return the globals that `function` or a function nested in it reads, by name.

    Submodules that it reads as attributes are included under their qualified names. Lazy imports
    are resolved in place, as a call would resolve them. One that fails stays a proxy, because
    the function may never reach it.
    """
    namespace = function.__globals__
    references = {}
    module = None  # the result of the previous instruction, if that is a module
    for instruction in _iterate_instructions(function.__code__):
        name = instruction.argval
        value = None
        if instruction.opname == "EXTENDED_ARG":
            continue
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in namespace:
            with suppress(Exception):
                value = eval(name, namespace)  # unlike namespace[name], this replaces a proxy
            references[name] = namespace[name]
        elif instruction.opname == "LOAD_ATTR" and module is not None:
            with suppress(Exception):
                value = getattr(module, name)
            if isinstance(value, ModuleType):
                references[f"{module.__name__}.{name}"] = value
        module = value if isinstance(value, ModuleType) else None
    return {name: references[name] for name in sorted(references)}


def _iterate_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_instructions(constant)


class _FailedImport:
    """Replaces a lazy import that failed in the parent process, and raises on first use."""

    def __init__(self, description: str) -> None:
        self._description = description

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImportError(f"cannot resolve {self._description}")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self()


class _ValueWithModules:
    """Is unpickled as `value`, and imports `modules`, a list that grows while that is pickled."""

    def __init__(self, value: Any, modules: list[ModuleType]) -> None:
        self._contents = value, modules

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._contents, 0)


class _WorkerPickler(cloudpickle.Pickler):
    """Handles what cloudpickle does not.

    It rejects lazy import proxies, evaluates deferred annotations, and misses the submodules
    that only a nested function or a generator expression uses.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.referenced_modules: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, LAZY_IMPORT_TYPE):
            return _FailedImport, (repr(value),)
        if isinstance(value, ForwardRef):  # it refers to the namespace of its class
            return str, (value.__forward_arg__,)
        if isinstance(value, FunctionType):
            self.referenced_modules += [
                sys.modules[name]
                for name, reference in resolve_globals(value).items()
                if "." in name and sys.modules.get(name) is reference
            ]
            try:
                get_annotations(value)
            except NameError, ImportError:  # such as a name that only a type checker imports
                value.__annotations__ = get_annotations(value, format=Format.STRING)
        return super().reducer_override(value)
