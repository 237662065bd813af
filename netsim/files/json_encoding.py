"""Encoding of parameters and labels as strict JSON.

A value of a type that JSON lacks becomes {"type": name, "value": ...}.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from netsim.descriptions import competitive, distributions
from netsim.errors import InputError

_DESCRIPTION_CLASSES = {
    cls.__name__: cls
    for cls in (
        distributions.Uniform,
        distributions.Exponential,
        distributions.Gamma,
        distributions.LogNormal,
        distributions.Normal,
        distributions.Gumbel,
        distributions.Shifted,
        distributions.Empirical,
        competitive.UCL,
        competitive.DCL,
        competitive.LVQ1,
        competitive.OLVQ1,
        competitive.LVQ21,
        competitive.LVQ3,
        competitive.GLVQ,
        competitive.GRLVQ,
        competitive.Kohonen,
        competitive.NeuralGas,
    )
}
_BUILTIN_TYPES: dict[str, Any] = {"float": float, "tuple": tuple, "dict": dict}


def encode_json_value(value: Any) -> Any:
    """Return `value` in JSON types, with arrays as lists. Raise `InputError` for other types."""
    if hasattr(value, "items"):
        items = dict(value.items())
        if all(type(key) is str for key in items) and "type" not in items:
            return {key: encode_json_value(item) for key, item in items.items()}
        return _encode_with_tag("dict", [list(pair) for pair in items.items()])
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        raise InputError("dates and durations cannot be saved as labels: convert them to strings")
    value = value.tolist() if hasattr(value, "tolist") else value
    if type(value) is float:
        return value if math.isfinite(value) else _encode_with_tag("float", str(value))
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, list | range):
        return list(map(encode_json_value, value))
    if isinstance(value, tuple):
        return _encode_with_tag("tuple", list(value))
    if type(value) in _DESCRIPTION_CLASSES.values():
        return _encode_with_tag(type(value).__name__, vars(value))
    raise InputError(
        f"{value!r} cannot be saved. A model file supports strings, numbers, tuples of these, and "
        "netsim's built-in laws and distributions"
    )


def decode_json_value(value: Any) -> Any:
    """Decode the result of `encode_json_value`, instantiating only the types in this module."""
    if isinstance(value, list):
        return list(map(decode_json_value, value))
    if not isinstance(value, Mapping):
        return value
    if "type" not in value:
        return {key: decode_json_value(item) for key, item in value.items()}
    type_name = value["type"]
    content = decode_json_value(value["value"])
    if type_name in _BUILTIN_TYPES:
        return _BUILTIN_TYPES[type_name](content)
    return _DESCRIPTION_CLASSES[type_name](**content)


def _encode_with_tag(name: str, value: Any) -> dict[str, Any]:
    return {"type": name, "value": encode_json_value(value)}
