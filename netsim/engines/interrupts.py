"""Defer Ctrl-C and exclude other threads while the state is inconsistent."""

import signal
import threading
from types import FrameType

from netsim.errors import SimulationError

INTERRUPTED_MESSAGE = "It was interrupted in the middle of an event"


class InterruptGuard:
    """A reentrant context in which a first Ctrl-C only sets `is_pending`, and is raised on exit.

    A second one is raised at once, in case a user's code does not return, and ends the simulation.
    Another thread that tries to enter gets a `SimulationError`.
    """

    def __init__(self) -> None:
        self.is_pending = False
        self.was_forced = False
        self._lock = threading.RLock()
        self._handler_stack: list[bool] = []  # for each nesting level: did it install the handler?

    def __enter__(self) -> None:
        if self.was_forced:
            raise SimulationError(f"this simulation cannot continue. {INTERRUPTED_MESSAGE}")
        # The handler is installed first and removed last, so that Ctrl-C cannot corrupt the stack.
        has_installed = not self._handler_stack and self._install_handler()
        if not self._lock.acquire(blocking=False):
            if has_installed:
                self._remove_handler()
            raise SimulationError(
                "another thread is using this simulation. To act during a run, use a process in "
                "its `env`"
            )
        self._handler_stack.append(has_installed)

    def __exit__(self, *exception_info: object) -> None:
        has_installed = self._handler_stack.pop()
        self._lock.release()
        if has_installed:
            self._remove_handler()

    def raise_if_pending(self) -> None:
        """Raise a pending Ctrl-C, unless an outer call is still in progress.

        Within a run it would end the user's process that made the inner call.
        """
        if self.is_pending and len(self._handler_stack) == 1:
            self.is_pending = False
            raise KeyboardInterrupt

    def _install_handler(self) -> bool:
        is_main_thread = threading.current_thread() is threading.main_thread()
        if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            return False
        self.is_pending = False
        signal.signal(signal.SIGINT, self._defer_interrupt)
        return True

    def _remove_handler(self) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.is_pending:
            self.is_pending = False
            raise KeyboardInterrupt

    def _defer_interrupt(self, signal_number: int, frame: FrameType | None) -> None:
        if self.is_pending:
            self.is_pending = False
            self.was_forced = True
            raise KeyboardInterrupt
        self.is_pending = True
