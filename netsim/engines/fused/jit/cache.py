"""Compile once for each install, and never run stale code."""

import functools
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError
from numba.core.runtime import rtsys

import netsim
from netsim.engines.fused.jit.structs import OPTIONS


@functools.cache
def _hash_sources() -> str:
    """Return a hash of all compiled sources. numba's cache itself checks only one file."""
    root = Path(netsim.__file__).parent
    digest = hashlib.sha256()
    for sources in (
        "descriptions/*.py",
        "model/**/*.py",
        "engines/fused/**/*.py",
        "engines/event_buffer.py",
    ):
        for path in sorted(root.glob(sources)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def copy_with_globals(function: Callable[..., Any], name: str, **names: Any) -> Callable[..., Any]:
    """Return a copy of `function` called `name`, with `names` added to its globals.

    The copy has no annotations: numba would evaluate them, and some exist only for type checkers.
    """
    copy = FunctionType(function.__code__, function.__globals__ | names, name)
    copy.__qualname__ = name
    return copy


def compile_cached(
    function: Callable[..., Any], signature: Any, notice: str = "", **options: Any
) -> Any:
    """Compile a function of this package, or load it. `notice` is shown if it is compiled."""
    # The name picks the cache's files, so no two functions or versions share one.
    function = copy_with_globals(function, f"{function.__qualname__}_{_hash_sources()}")
    compiled = numba.njit(function, **OPTIONS, **options)
    with event.install_listener("numba:compile", _CompileNotice(notice)):
        with _suppress_cache_errors():
            compiled._cache = _LoadOnlyCache(function)
            compiled.compile(signature)
        if not compiled.signatures:
            with _suppress_cache_errors():
                compiled.recompile()  # which empties a damaged cache
                compiled.compile(signature)
        if not compiled.signatures:
            compiled = numba.njit(signature, **OPTIONS, **options)(function)
    compiled.disable_compile()
    return compiled


@contextmanager
def _suppress_cache_errors() -> Iterator[None]:
    """Ignore the errors, of many types, from a cache that is unwritable, full or damaged."""
    try:
        yield
    except NumbaError:
        raise
    except Exception:
        pass


class _LoadOnlyCache(FunctionCache):
    """numba's own cache first initializes its whole compiler, which loading does not need."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _CompileNotice(event.Listener):
    def __init__(self, text: str) -> None:
        self._text = text

    def on_start(self, event: Any) -> None:
        if self._text:
            print(self._text, file=sys.stderr, flush=True)
            self._text = ""

    def on_end(self, event: Any) -> None:
        pass
