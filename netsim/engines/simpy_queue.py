"""The network's events in SimPy's own queue.

`env.schedule` computes `now + delay`, which rounds, and breaks ties by the order of scheduling.
So these events enter the queue directly, with their exact time and a sort key for equal times.
"""

import heapq
import itertools
import math
from collections.abc import Callable
from typing import Any

import simpy
from simpy.core import StopSimulation
from simpy.events import URGENT

NETWORK_PRIORITY = 2**62
"""The SimPy priority by which the network acts after users' processes at the same time."""

SERIAL_NUMBERS = itertools.count()


class ScheduledEvent(simpy.Event):
    """An event that has its value from the start, as a timeout does. No callbacks: cancelled."""

    _ok = True

    def __init__(self, queue: SimPyQueue, callback: Any, value: Any, key: Any) -> None:
        self.env = queue.env
        self.callbacks = [callback]
        self._value = value
        self.queue = queue
        self.key = key


class SimPyQueue:
    """One simulation's access to the queue of `env`."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self._heap = env._queue
        self._cancelled_count = 0

    def add(
        self, time: float, key: tuple[Any, ...], callback: Callable[[Any], None], value: Any = None
    ) -> ScheduledEvent:
        """Schedule `callback` at `time`. `key` must end with `next(SERIAL_NUMBERS)`."""
        event = ScheduledEvent(self, callback, value, key)
        heapq.heappush(self._heap, (time, NETWORK_PRIORITY, key, event))  # type: ignore[misc]
        return event

    def cancel(self, event: ScheduledEvent | None) -> None:
        """Cancel `event` lazily: it stays in the heap, without callbacks, until compaction."""
        if event and event.callbacks:
            event.callbacks.clear()
            self._cancelled_count += 1
            if 2 * self._cancelled_count > len(self._heap):
                self._heap[:] = [entry for entry in self._heap if not _is_cancelled(entry[-1])]
                heapq.heapify(self._heap)
                self._cancelled_count = 0

    def peek(self) -> float:
        """Return `env.peek()`, after removing cancelled events, which must not move the clock."""
        while self._cancelled_count and self._heap and _is_cancelled(self._heap[0][-1]):
            heapq.heappop(self._heap)
            self._cancelled_count -= 1
        return float(self._heap[0][0]) if self._heap else math.inf

    def get_pending_events(self) -> list[ScheduledEvent]:
        """Return this simulation's events that are neither processed nor cancelled."""
        return [
            event
            for *_, event in self._heap
            if type(event) is ScheduledEvent and event.queue is self and event.callbacks
        ]

    def is_stop_next(self) -> bool:
        """Return whether the next event ends `env.run`."""
        return bool(self._heap) and StopSimulation.callback in self._heap[0][-1].callbacks

    def step(self) -> None:
        """Process the next event."""
        try:  # noqa: SIM105 (`suppress` would slow every event)
            self.env.step()
        except StopSimulation:
            pass  # the end of an earlier `env.run(until=...)` that an error cut short

    def run_until(self, time: float) -> None:
        """Do what `env.run(until=time)` does, but without rounding `time`."""
        stop = self.env.event()
        stop._ok = True
        stop._value = None
        heapq.heappush(self._heap, (time, URGENT, next(self.env._eid), stop))
        while not stop.processed:
            self.step()


def _is_cancelled(event: simpy.Event) -> bool:
    return type(event) is ScheduledEvent and not event.callbacks
