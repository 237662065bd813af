"""Distribute runs over a worker pool, and isolate the run that crashes a worker."""

import itertools
import queue
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from netsim.execution.runs import BATCH_SECONDS, Arguments, Batch, BatchResult, RunResult

MAX_BATCH_SIZE = 200
POLL_SECONDS = 0.5
CRASH_RESULT = RunResult({}, "its worker died, also when it ran alone")


class WorkerPool(Protocol):
    """Workers that execute batches of runs."""

    def get_worker_count(self) -> int:
        """Return the number of batches that can run concurrently."""

    def submit(self, batch: Batch) -> Any:
        """Schedule `batch`, and return a future."""

    def get_result(self, future: Any) -> BatchResult | None:
        """Return the result of `future`, or None if a worker crashed. The pool stays usable."""

    def close(self) -> None:
        """Cancel the batches that are still running."""


class Dispatcher:
    """Execute `run_count` runs on `pool`. `get_run` maps each of `run_ids` to arguments and a seed.

    A worker crash also aborts other batches. Their runs are retried in batches of one, and after
    a second crash in isolation. A run that crashes its worker in isolation has failed.
    """

    def __init__(
        self,
        pool: WorkerPool,
        run_ids: Iterable[int],
        run_count: int,
        get_run: Callable[[int], tuple[Arguments, int]],
    ) -> None:
        self._pool = pool
        self._unsubmitted_ids = iter(run_ids)
        self._remaining_count = run_count
        self._get_run = get_run
        self._retry_queue: deque[list[int]] = deque()
        self._isolation_queue: deque[int] = deque()
        self._crash_counts: Counter[int] = Counter()
        self._run_ids_by_future: dict[Any, list[int]] = {}
        self._completed_futures: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._batch_size = 1

    def __iter__(self) -> Iterator[list[tuple[int, RunResult]]]:
        """Yield the ids and results of completed runs, or an empty list after `POLL_SECONDS`."""
        while self._remaining_count:
            self._submit_batches()
            try:
                future = self._completed_futures.get(timeout=POLL_SECONDS)
            except queue.Empty:
                yield []
            else:
                completed_runs = self._collect_results(future)
                self._remaining_count -= len(completed_runs)
                yield completed_runs

    def _submit_batches(self) -> None:
        if self._isolation_queue:
            if not self._run_ids_by_future:
                self._submit_batch([self._isolation_queue[0]])
            return
        # An autoscaling cluster must see pending work even while it has no workers.
        worker_count = max(self._pool.get_worker_count(), 1)
        batch_size = max(1, min(self._batch_size, self._remaining_count // (4 * worker_count)))
        while len(self._run_ids_by_future) < 2 * worker_count + 1:
            if self._retry_queue:
                run_ids = self._retry_queue.popleft()
            else:
                run_ids = list(itertools.islice(self._unsubmitted_ids, batch_size))
            if not run_ids:
                return
            self._submit_batch(run_ids)

    def _submit_batch(self, run_ids: list[int]) -> None:
        future = self._pool.submit([self._get_run(run_id) for run_id in run_ids])
        self._run_ids_by_future[future] = run_ids
        future.add_done_callback(self._completed_futures.put)

    def _collect_results(self, future: Any) -> list[tuple[int, RunResult]]:
        run_ids = self._run_ids_by_future.pop(future)
        batch_result = self._pool.get_result(future)
        if self._isolation_queue and run_ids == [self._isolation_queue[0]]:
            result = CRASH_RESULT if batch_result is None else batch_result.results[0]
            return [(self._isolation_queue.popleft(), result)]
        if batch_result is None:
            self._requeue_after_crash(run_ids)
            return []
        results, elapsed_seconds = batch_result
        self._retry_queue.extend([run_id] for run_id in run_ids[len(results) :])
        target_size = BATCH_SECONDS * len(results) / max(elapsed_seconds, 1e-9)
        self._batch_size = max(1, int(min(target_size, 2 * self._batch_size, MAX_BATCH_SIZE)))
        return list(zip(run_ids, results, strict=False))

    def _requeue_after_crash(self, run_ids: list[int]) -> None:
        self._crash_counts.update(run_ids)
        for run_id in run_ids:
            if self._crash_counts[run_id] == 1:
                self._retry_queue.append([run_id])
            else:
                self._isolation_queue.append(run_id)
