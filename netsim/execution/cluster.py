"""Use a Dask cluster as a worker pool."""

import functools
import math
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from netsim.errors import InputError, NetsimError
from netsim.execution.runs import Batch, BatchResult, Payload, run_batch

WORKER_COUNT_CACHE_SECONDS = 1.0


class ClusterPool:
    """A `WorkerPool` on `client`, a Dask client or a scheduler's address.

    Workers may join and leave at any time.
    """

    def __init__(self, payload: Payload, client: Any) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("a cluster needs Dask: install netsim with its dask extra") from None
        pickled_payload = payload.to_bytes()
        self._killed_worker_error = distributed.KilledWorker
        self._owns_client = isinstance(client, str)
        try:
            self._client = (
                distributed.Client(client, set_as_default=False) if self._owns_client else client
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {client}: {error}") from None
        if not isinstance(self._client, distributed.Client):
            raise InputError(f"client must be a Dask client or an address, not {client!r}")
        if self._client.asynchronous:
            raise InputError("client must not be asynchronous: a study would block its event loop")
        with _wrap_cluster_errors():
            # Unlike scattered data, a task's result is recomputed if its worker crashes.
            self._payload_future = self._client.submit(pickle.loads, pickled_payload, pure=False)
        self._pending_futures: set[Any] = set()
        self._worker_count = 0
        self._last_count_time = -math.inf

    def get_worker_count(self) -> int:
        """Return the total number of worker threads in the cluster."""
        is_expired = time.monotonic() - self._last_count_time > WORKER_COUNT_CACHE_SECONDS
        if is_expired and self._client.status == "running":
            with _wrap_cluster_errors():
                self._worker_count = sum(self._client.nthreads().values())
            self._last_count_time = time.monotonic()
        return self._worker_count

    def submit(self, batch: Batch) -> Any:
        """Schedule `batch`, and return a Dask future."""
        task = functools.partial(run_batch, batch)  # Dask would traverse it as an argument
        with _wrap_cluster_errors():
            future = self._client.submit(task, self._payload_future, pure=False)
        self._pending_futures.add(future)
        return future

    def get_result(self, future: Any) -> BatchResult | None:
        """Return the result of `future`, or None if it crashed its workers."""
        self._pending_futures.remove(future)
        with _wrap_cluster_errors():
            try:
                return future.result()
            except self._killed_worker_error:
                return None

    def close(self) -> None:
        """Close a client that this pool created, or else cancel this pool's futures."""
        if self._owns_client:
            self._client.close()
        elif self._client.status == "running":
            self._client.cancel([*self._pending_futures, self._payload_future])


@contextmanager
def _wrap_cluster_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise NetsimError(f"the cluster failed: {type(error).__name__}: {error}") from error
