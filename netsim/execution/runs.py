"""Execute single runs and batches of runs, identically in every process."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from netsim.errors import InputError, suppress_warnings
from netsim.execution.serialization import serialize
from netsim.execution.thread_limit import SingleThreadLimit

BATCH_SECONDS = 0.1
"""The target duration of a batch of short runs."""
SINGLE_THREAD_LIMIT = SingleThreadLimit()

Arguments = Mapping[str, Any]
"""One value for each varied parameter."""
Metrics = dict[str, float]
"""The metrics of one run, by name."""
Batch = Sequence[tuple[Arguments, int]]
"""The arguments and the seed of each run."""


class Task:
    """A pure function from arguments and a seed to metrics. Each worker gets a copy."""

    name: str
    seconds = math.inf
    """The estimated duration of one run."""
    seed_batch_size = 1
    """The number of seeds for which it can cache the state that runs with one seed share."""

    def __call__(self, arguments: Arguments, seed: int, /) -> Metrics:
        """Return the metrics of the run with these `arguments` and this `seed`."""
        raise NotImplementedError


class RunResult(NamedTuple):
    """The metrics of a run, or its error message if it failed."""

    metrics: Metrics
    error: str | None = None


class BatchResult(NamedTuple):
    """The results of a prefix of a batch, and the time that they took."""

    results: list[RunResult]
    elapsed_seconds: float


class _ValueReference(NamedTuple):
    """Refers to one of a payload's values."""

    value_index: int


class Payload:
    """What each worker receives once: the task, and the objects that occur in its arguments.

    If it were pickled separately from the task, a script's function, class or enum member would
    arrive as a copy that is unequal to the one that the task refers to.
    """

    def __init__(self, task: Task, values: Iterable[Any]) -> None:
        self.task = task
        self._values = [value for value in values if type(value) not in (int, float, str)]
        self._references = {
            id(value): _ValueReference(index) for index, value in enumerate(self._values)
        }

    def pack_arguments(self, arguments: Arguments) -> Arguments:
        """Replace objects by references. Valid only in the process that created the payload."""
        return {name: self._references.get(id(value), value) for name, value in arguments.items()}

    def unpack_arguments(self, arguments: Arguments) -> Arguments:
        """Replace the references from `pack_arguments` by this payload's objects."""
        return {
            name: self._values[value.value_index] if isinstance(value, _ValueReference) else value
            for name, value in arguments.items()
        }

    def to_bytes(self) -> bytes:
        """Pickle the payload, or raise `InputError` with the cause."""
        try:
            return serialize(self)
        except Exception as error:
            raise InputError(
                f"cannot send {self.task.name} and its values to workers: {error}. "
                "Set jobs=1 to run without pickling"
            ) from error


def execute_run(task: Task, arguments: Arguments, seed: int) -> RunResult:
    """Execute one run without netsim's warnings, and return an exception as its error message."""
    try:
        with suppress_warnings():
            return RunResult(task(arguments, seed))
    except (Exception, SystemExit) as error:
        return RunResult({}, f"{type(error).__name__}: {error}")


def run_batch(batch: Batch, payload: Payload) -> BatchResult:
    """Execute `batch`, but stop after `2 * BATCH_SECONDS` so that its results are saved soon."""
    with SINGLE_THREAD_LIMIT:
        results = []
        start_time = time.perf_counter()
        for arguments, seed in batch:
            results.append(execute_run(payload.task, payload.unpack_arguments(arguments), seed))
            if time.perf_counter() - start_time > 2 * BATCH_SECONDS:
                break
        return BatchResult(results, time.perf_counter() - start_time)
