"""A pool of worker processes on this machine."""

import faulthandler
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from joblib.externals import loky
from joblib.externals.loky.backend.process import LokyProcess

from netsim.errors import InputError
from netsim.execution.runs import Batch, BatchResult, Payload, run_batch

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def can_fork() -> bool:
    """Return whether it is safe to fork workers, which then need no imports.

    With other threads it is not: a forked worker would deadlock on a lock that one of them holds.
    """
    if sys.platform != "linux" or threading.active_count() > 1 or _is_numba_using_openmp():
        return False
    if _count_other_native_threads():
        # A fork-safe library, such as OpenBLAS, stops its threads in a pre-fork handler.
        with _defer_sigint(), warnings.catch_warnings(action="ignore"):
            child_pid = os.fork()
            if child_pid == 0:
                os._exit(0)
            os.waitpid(child_pid, 0)
    deadline = time.monotonic() + 0.05  # a joined thread remains in /proc for a short time
    while (thread_count := _count_other_native_threads()) and time.monotonic() < deadline:
        time.sleep(0.001)
    return thread_count == 0


def _count_other_native_threads() -> int:
    """Count other threads, except those of jemalloc, which Arrow starts and which are fork-safe."""
    names = []
    for task_directory in Path("/proc/self/task").glob("*"):
        with suppress(OSError):  # the thread has just exited
            names.append((task_directory / "comm").read_bytes())
    return sum(not name.startswith(b"jemalloc") for name in names) - 1


@contextmanager
def _defer_sigint() -> Iterator[None]:
    """Deliver SIGINT only after the block.

    Python discards a `KeyboardInterrupt` in a fork handler, and an interrupted pool can hang.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    deferred_calls = []
    signal.signal(signal.SIGINT, lambda *arguments: deferred_calls.append(arguments))
    if sys.platform != "win32":  # a spawned worker inherits the signal mask, but not the handler
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
        signal.signal(signal.SIGINT, handler)
        if deferred_calls:
            handler(*deferred_calls[0])


def _is_numba_using_openmp() -> bool:
    """Return whether numba would terminate a forked process that calls a parallel function."""
    try:
        return "numba" in sys.modules and sys.modules["numba"].threading_layer() == "omp"
    except ValueError:  # no threading layer is initialized
        return False


def is_worker() -> bool:
    """Return whether this process is a worker of Dask, joblib or a study.

    Its parent has then allocated the cores already.
    """
    process = multiprocessing.current_process()
    return process.daemon or isinstance(process, LokyProcess) or hasattr(process, "payload")


class ProcessPool:
    """A `WorkerPool` on joblib's process executor, which is restarted after a worker crashes."""

    def __init__(self, payload: Payload, worker_count: int) -> None:
        self._worker_count = worker_count
        self._fork_context = multiprocessing.get_context("fork") if can_fork() else None
        self._payload = payload if self._fork_context else payload.to_bytes()
        self._executor: Any = None

    def get_worker_count(self) -> int:
        """Return the number of worker processes."""
        return self._worker_count

    @_defer_sigint()
    def submit(self, batch: Batch) -> Future[BatchResult]:
        """Schedule `batch`, and start the workers if they are not running."""
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self._worker_count,
                context=self._fork_context,
                initializer=_initialize_worker,
                initargs=(self._payload, os.getpid()),
            )
        try:
            return self._executor.submit(_run_batch_in_worker, batch)
        except BrokenExecutor:
            self.close()
            return self.submit(batch)

    def get_result(self, future: Future[BatchResult]) -> BatchResult | None:
        """Return the result of `future`, or None if a worker crashed."""
        return None if isinstance(future.exception(), BrokenExecutor) else future.result()

    @_defer_sigint()
    def close(self) -> None:
        """Kill the workers."""
        if self._executor is None:
            return
        self._executor.shutdown(kill_workers=True)
        self._executor = None
        if self._fork_context:
            # loky does not join this thread, and while it is alive the next study cannot fork.
            for thread in threading.enumerate():
                if thread.name == "QueueFeederThread":
                    thread.join(timeout=0.1)


def _initialize_worker(payload: Payload | bytes, parent_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    faulthandler.enable(2)  # loky would pass sys.stderr, and crash if it has no file descriptor
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))  # for libraries that a run imports
    gc.freeze()  # otherwise a collection would touch, and so copy, every imported module's pages
    multiprocessing.current_process().payload = payload  # type: ignore[attr-defined]


def _exit_with_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(0.2)
    os._exit(1)


def _run_batch_in_worker(batch: Batch) -> BatchResult:
    process: Any = multiprocessing.current_process()
    if isinstance(process.payload, bytes):  # an error in the initializer would not be reported
        try:
            process.payload = pickle.loads(process.payload)
        except Exception as error:
            raise InputError(
                f"a worker cannot unpickle the study: {type(error).__name__}: {error}. "
                "Set jobs=1 to run without pickling"
            ) from error
        gc.freeze()
    try:
        return run_batch(batch, process.payload)
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()  # workers are killed, so they do not flush at exit
