"""Describe a setting as JSON for a study's output directory, and as a short label for a table."""

import dataclasses
import dis
import functools
import hashlib
import inspect
import json
import os
import re
import sys
from annotationlib import Format
from collections.abc import Mapping
from numbers import Integral, Real
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from netsim.descriptions import distributions
from netsim.descriptions.distributions import Distribution
from netsim.execution.serialization import resolve_globals

MAX_LABEL_LENGTH = 60
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def describe_value(value: Any, enclosing_functions: tuple[FunctionType, ...] = ()) -> Any:
    """Return a JSON description of `value` that is equal in every process.

    Arrays and code become digests. An unsupported object becomes the name of its type, and a
    change to it is detected when saved runs are verified. `enclosing_functions` holds the
    functions that are being described already, and terminates recursion.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        is_integer = isinstance(value, Integral) or float(value).is_integer()
        return int(value) if is_integer else float(value)  # type: ignore[call-overload]
    if isinstance(value, np.ndarray):
        return f"array {value.shape} {_compute_array_digest(value)}"
    if isinstance(value, list | tuple):
        return [describe_value(item, enclosing_functions) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe_value(item, enclosing_functions) for key, item in value.items()}
    if isinstance(value, functools.partial):
        return describe_value([value.func, value.args, value.keywords], enclosing_functions)
    if isinstance(value, FunctionType) and value not in enclosing_functions:
        return _describe_function(value, (*enclosing_functions, value))
    if isinstance(value, CodeType):
        return compute_code_digest(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {type(value).__name__: describe_value(fields, enclosing_functions)}
    return type(value).__name__


def decode_distribution(description: Any) -> Any:
    """Return the distribution with this `description`, or any other description unchanged."""
    if isinstance(description, dict) and len(description) == 1:
        ((class_name, fields),) = description.items()
        cls = getattr(distributions, class_name, None)
        if isinstance(cls, type) and issubclass(cls, Distribution):
            return cls(**fields)
    return description


def to_canonical_json(description: Any) -> str:
    """Return `description` as JSON text with sorted keys."""
    return json.dumps(description, sort_keys=True)


def compute_digest(description: Any) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 hash of a JSON `description`."""
    return hashlib.sha256(to_canonical_json(description).encode()).hexdigest()[:16]


def compute_code_digest(code: CodeType) -> str:
    """Return a digest of bytecode and its constants that ignores comments and line numbers.

    It is comparable only between processes that run the same minor version of Python.
    """
    instructions = dis.get_instructions(code)
    return compute_digest([(each.opname, _format_operand(each.argval)) for each in instructions])


def format_label(value: Any) -> Any:
    """Return a number or a string unchanged, and any other `value` in command-line syntax.

    The name of its type replaces a text that is too long or that holds a memory address.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, Real):
        return float(value)
    if value is None:
        return "none"
    if isinstance(value, Distribution):  # an empirical distribution can have many values
        return re.sub(r"values=\(.{60,}\)\)", "...)", repr(value))
    is_small_array = isinstance(value, np.ndarray) and value.size < MAX_LABEL_LENGTH
    text = getattr(value, "__name__", None) or repr(value.tolist() if is_small_array else value)
    if len(text) > MAX_LABEL_LENGTH or " at 0x" in text or text == "<lambda>":
        return type(value).__name__
    return text


def _format_operand(operand: Any) -> str:
    if isinstance(operand, CodeType):
        return compute_code_digest(operand)
    if isinstance(operand, frozenset):  # its order depends on PYTHONHASHSEED
        return repr(sorted(map(repr, operand)))
    return repr(operand)


def _compute_array_digest(array: np.ndarray) -> str:
    if array.dtype == object:
        return compute_digest(describe_value(array.tolist()))
    if array.dtype.kind not in "biuf":
        return compute_digest(array.astype(str).tolist())
    array_hash = hashlib.sha256(array.dtype.str.encode())
    array_hash.update(np.ascontiguousarray(array).data)
    return array_hash.hexdigest()[:16]


def _describe_function(
    function: FunctionType, enclosing_functions: tuple[FunctionType, ...]
) -> dict[str, Any]:
    """Describe the code, the defaults, and the constants and same-module functions that it uses."""
    resolve_globals(function)  # otherwise a lazy import would change the description on first use
    variables = inspect.getclosurevars(function)
    assigned_names = {
        instruction.argval
        for instruction in dis.Bytecode(function)
        if instruction.opname.startswith("STORE")
    }
    constants = {
        name: value
        for name, value in sorted({**variables.globals, **variables.nonlocals}.items())
        if isinstance(value, Real | str | tuple | np.ndarray | FunctionType)
        and name not in assigned_names
        and getattr(value, "__globals__", function.__globals__) is function.__globals__
    }
    signature = inspect.signature(
        function, follow_wrapped=False, annotation_format=Format.FORWARDREF
    )
    defaults = {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if parameter.default is not parameter.empty
    }
    parts = {"code": function.__code__, "defaults": defaults, "uses": constants}
    return {"name": function.__name__, **describe_value(parts, enclosing_functions)}
