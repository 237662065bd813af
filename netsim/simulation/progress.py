"""A progress bar for long runs."""

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

from netsim.terminal import is_interactive

QUIET_SECONDS = 2.0
MIN_ABBREVIATED_TOTAL = 100_000


@functools.cache
def _print_once(message: str) -> None:
    print(message, file=sys.stderr)


@functools.cache
def _get_bar_class() -> Any:
    """Return tqdm without its monitor thread, which would prevent a later study from forking."""
    from tqdm import tqdm

    return type("Bar", (tqdm,), {"monitor_interval": 0})


class Progress:
    """A progress bar on stderr that appears only after `QUIET_SECONDS`.

    Parameters
    ----------
    get_position : callable
        Returns the amount of work done so far.
    total : float or None
        The final position, if it is known.
    unit : str
        The unit of the position.
    hint : str
        A message to print when the bar appears, at most once in a process. It may be empty.
    """

    def __init__(
        self, get_position: Callable[[], float], total: float | None, unit: str, hint: str
    ) -> None:
        self._get_position = get_position
        self._total = total
        self._unit = unit
        self._hint = hint
        self._start_time = time.monotonic()
        self._bar: Any = None

    def update(self) -> None:
        """Move the bar to the current position."""
        if self._bar is None:
            if time.monotonic() - self._start_time < QUIET_SECONDS:
                return
            if self._hint:
                _print_once(self._hint)
            self._bar = _get_bar_class()(
                total=self._total,
                initial=self._get_position(),
                unit=f" {self._unit}",
                unit_scale=self._unit == "time" or (self._total or 0) >= MIN_ABBREVIATED_TOTAL,
                leave=False,
                miniters=0,
                disable=not is_interactive(sys.stderr),
            )
        self._bar.update(self._get_position() - self._bar.n)

    def close(self) -> None:
        """Remove the bar, if it has appeared."""
        if self._bar is not None:
            self._bar.close()
