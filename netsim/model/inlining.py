"""Mark functions for inlining in the compiled engine."""

from collections.abc import Callable
from typing import Any

INLINED_FUNCTIONS: set[Callable[..., Any]] = set()


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Force the compiler to inline `function`, which is in a hot loop. Python is unaffected."""
    INLINED_FUNCTIONS.add(function)
    return function
