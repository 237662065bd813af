"""Fingerprint everything in memory that a study's runs can depend on.

Two fingerprints can differ although the runs do not, for instance because a cache has grown.
A difference is therefore a reason to verify saved runs, never to reject them.
"""

import functools
import hashlib
import pickle
import secrets
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import CellType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from netsim.execution.serialization import resolve_globals
from netsim.studies.encoding import PYTHON_VERSION, compute_code_digest, compute_digest

# Each frozen SciPy distribution refers to it, and its state differs in every process.
GLOBAL_RANDOM_STATE = np.random.rand.__self__  # type: ignore[attr-defined]


class Fingerprint(NamedTuple):
    """Digests of the values and of the user-defined bytecode that are reachable from an object."""

    values: str
    code: str
    python: str
    """The minor version of Python. Digests of bytecode are comparable only within one."""

    def matches(self, recorded: Iterable[Fingerprint]) -> bool:
        """Return whether one of the `recorded` fingerprints shows no difference from this one."""
        recorded = list(recorded)
        if any(other.python == self.python for other in recorded):
            return self in recorded
        return any(other.values == self.values for other in recorded)


def compute_fingerprint(root: Any) -> Fingerprint:
    """Fingerprint `root` with its attributes, closures and globals, recursively.

    The functions, classes and modules of installed libraries contribute only their names.
    """
    values_hash = hashlib.sha256()
    pickler = _FingerprintPickler(SimpleNamespace(write=values_hash.update), protocol=5)
    try:
        pickler.dump(root)
    except Exception:  # such as a RecursionError. An unknown state must match no other.
        values_hash.update(secrets.token_bytes())
    return Fingerprint(
        values_hash.hexdigest()[:16], compute_digest(pickler.code_digests), PYTHON_VERSION
    )


class _FingerprintPickler(pickle.Pickler):
    """Traverses any object graph. Its output is only hashed, and cannot be unpickled."""

    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        self.code_digests: list[str] = []

    def persistent_id(self, value: Any) -> Any:
        # The order of a set depends on PYTHONHASHSEED, and sets bypass `reducer_override`.
        return sorted(value, key=repr) if type(value) in (set, frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        if value is str:
            return NotImplemented
        # Contents are passed as the state, which is pickled after memoization, so cycles end.
        if isinstance(value, FunctionType | type | ModuleType):
            return str, (value.__name__,), self._get_contents(value)
        if isinstance(value, MappingProxyType):
            return str, (), dict(value)
        if isinstance(value, property):
            return str, (), value.fget
        if isinstance(value, functools.cached_property):
            return str, (), value.func
        with suppress(Exception):
            if callable(value) or isinstance(value, classmethod):
                return str, (), value.__wrapped__  # of numba.njit, functools.cache and the like
        with suppress(Exception):
            if value is not GLOBAL_RANDOM_STATE:
                reduced = value.__reduce_ex__(5)
                return (str, (reduced,)) if isinstance(reduced, str) else reduced
        return str, (type(value).__name__,)  # such as a lock or an open file

    def _get_contents(self, value: FunctionType | type | ModuleType) -> Any:
        if isinstance(value, FunctionType):
            # A library's decorator keeps the user's function in its closure.
            closure = [_read_cell(cell) for cell in value.__closure__ or ()]
            if _is_library(value.__globals__.get("__name__")):
                return [item for item in closure if isinstance(item, FunctionType)]
            self.code_digests.append(compute_code_digest(value.__code__))
            defaults = value.__defaults__, value.__kwdefaults__
            return closure, defaults, vars(value), resolve_globals(value)
        if _is_library(value.__module__ if isinstance(value, type) else value.__name__):
            return None
        members = {
            name: member
            for name, member in list(vars(value).items())
            if not name.startswith("__")
            or (isinstance(member, FunctionType) and not name.startswith("__annotate"))
        }
        return members, getattr(value, "__bases__", ())


def _read_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # the variable is not assigned yet
        return None


def _is_library(module_name: str | None) -> bool:
    package_name = str(module_name).partition(".")[0]
    if package_name == "netsim" or package_name in sys.stdlib_module_names:
        return True
    if package_name == "__main__":
        return False
    package = sys.modules.get(package_name)
    locations = [getattr(package, "__file__", None) or "", *getattr(package, "__path__", ())]
    return any({"site-packages", "dist-packages"} & {*Path(path).parts} for path in locations)
