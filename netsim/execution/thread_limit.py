"""Limit BLAS and OpenMP to one thread, because a parallel sum can round differently."""

import functools
import sys
import threading

from threadpoolctl import ThreadpoolController


class SingleThreadLimit:
    """A reference-counted context manager that limits native thread pools to one thread.

    The limit is process-wide. If runs overlap on several threads, the first to enter saves the
    previous limits and the last to exit restores them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reference_count = 0

    def __enter__(self) -> None:
        with self._lock:
            controller = _get_controller(len(sys.modules))
            limiter = controller.limit(limits=1)  # on every entry: OpenMP's limit is per thread
            # threadpoolctl ignores other threads until the one that set a limit exits a block.
            with controller.limit():
                pass
            if self._reference_count == 0:
                self._first_limiter = limiter
            self._reference_count += 1

    def __exit__(self, *exc_info: object) -> None:
        with self._lock:
            self._reference_count -= 1
            if self._reference_count == 0:
                with self._first_limiter:  # exiting it restores the previous limits
                    pass


@functools.lru_cache(1)
def _get_controller(module_count: int) -> ThreadpoolController:
    """Return a controller, cached until an import changes `module_count`. A scan takes 10 ms."""
    return ThreadpoolController()
