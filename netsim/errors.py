"""Exception and warning classes, and helpers for their messages."""

import difflib
import itertools
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_warnings_suppressed = ContextVar("warnings_suppressed", default=False)


class NetsimError(Exception):
    """Base class of every exception that netsim raises deliberately."""


class InputError(NetsimError, ValueError):
    """An invalid parameter, graph or file. The message names the cause."""


class SimulationError(NetsimError, RuntimeError):
    """An unrecoverable error during a run. The message names the node or edge."""


class NetsimWarning(UserWarning):
    """A model or a result that is valid, but probably not what was intended."""


def emit_warnings(messages: Iterable[str]) -> None:
    """Issue a `NetsimWarning` for each of `messages`, attributed to the caller of netsim."""
    if _warnings_suppressed.get():
        return
    package_directory = Path(__file__).parent
    for message in messages:
        frames = traceback.walk_stack(sys._getframe())
        paths = (Path(frame.f_code.co_filename) for frame, _ in frames)
        internal_paths = itertools.takewhile(lambda path: package_directory in path.parents, paths)
        warnings.warn(message, NetsimWarning, stacklevel=len(list(internal_paths)) + 1)


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Suppress `emit_warnings`, for callers that report the problems themselves.

    Unlike a `warnings` filter, this does not affect other threads.
    """
    token = _warnings_suppressed.set(True)
    try:
        yield
    finally:
        _warnings_suppressed.reset(token)


def format_suggestion(word: object, choices: Iterable[object]) -> str:
    """Return " Did you mean ...?" with the closest match for `word` in `choices`, or ""."""
    choices_by_text = {str(choice): choice for choice in choices}
    matches = difflib.get_close_matches(str(word), choices_by_text)
    matches.sort(key=lambda match: sorted(match) != sorted(str(word)))  # transpositions first
    return f" Did you mean {choices_by_text[matches[0]]!r}?" if matches else ""
