"""Select where runs are executed, and keep the workers alive for the duration of a study."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import joblib

from netsim.arrays import Array
from netsim.descriptions.checks import check_int
from netsim.errors import InputError
from netsim.execution.cluster import ClusterPool
from netsim.execution.dispatch import Dispatcher, WorkerPool
from netsim.execution.processes import ProcessPool, can_fork, is_worker
from netsim.execution.runs import (
    SINGLE_THREAD_LIMIT,
    Arguments,
    Payload,
    RunResult,
    Task,
    execute_run,
)

# The estimated total duration of the runs from which workers save time.
FORK_BREAK_EVEN_SECONDS = 0.2
SPAWN_BREAK_EVEN_SECONDS = 4.0
MAX_JOBS = 1024


class RunExecutor:
    """Execute runs of `task` in this process, in `jobs` worker processes, or on a Dask `client`.

    `values` are the objects that can occur in the arguments of a run.
    """

    def __init__(self, task: Task, values: Iterable[Any], jobs: int | None, client: Any) -> None:
        if jobs is not None and client is not None:
            raise InputError("give jobs or a cluster, not both: a cluster has its own workers")
        self.task = task
        self._jobs = None if jobs in (None, -1) else check_int("jobs", jobs, 1, MAX_JOBS)
        self._payload = Payload(task, values)
        self._exit_stack = ExitStack()
        self._pool: WorkerPool | None = None
        if client is not None:
            self._set_pool(ClusterPool(self._payload, client))

    def execute_runs(
        self, run_ids: Array, get_run: Callable[[int], tuple[Arguments, int]]
    ) -> Iterator[list[tuple[int, RunResult]]]:
        """Yield lists of ids and results as runs complete.

        `get_run` maps each of `run_ids` to its arguments and seed.
        """

        def get_packed_run(run_id: int) -> tuple[Arguments, int]:
            arguments, seed = get_run(run_id)
            return self._payload.pack_arguments(arguments), seed

        if not isinstance(self._pool, ClusterPool):
            self._ensure_workers(self._choose_worker_count(len(run_ids)))
        if self._pool is None:
            self._exit_stack.enter_context(SINGLE_THREAD_LIMIT)
            return (
                [(run_id, execute_run(self.task, *get_run(run_id)))] for run_id in map(int, run_ids)
            )
        if self._pool.get_worker_count() == 0:
            print("The cluster has no workers yet. Waiting for them.", file=sys.stderr)
        return iter(Dispatcher(self._pool, map(int, run_ids), len(run_ids), get_packed_run))

    def close(self) -> None:
        """Stop the workers, and restore this process's thread limits."""
        self._exit_stack.close()

    def _choose_worker_count(self, run_count: int) -> int:
        """Return the number of worker processes for `run_count` runs, or 0 to use this process."""
        max_worker_count = self._jobs or joblib.cpu_count()
        if max_worker_count == 1 or is_worker():
            return 0
        break_even_seconds = FORK_BREAK_EVEN_SECONDS if can_fork() else SPAWN_BREAK_EVEN_SECONDS
        if self._jobs is None and run_count * self.task.seconds < break_even_seconds:
            return 0
        return min(max_worker_count, run_count)

    def _ensure_workers(self, worker_count: int) -> None:
        current_count = self._pool.get_worker_count() if self._pool else 0
        if worker_count > current_count:
            if self._pool:
                self._pool.close()
            self._set_pool(ProcessPool(self._payload, worker_count))

    def _set_pool(self, pool: WorkerPool) -> None:
        self._pool = pool
        self._exit_stack.callback(pool.close)
