"""Queue consecutive signals for one time as a linked list. `queue.heap` implements it."""

from typing import Any, override

from netsim.arrays import Array
from netsim.engines.fused.fast_paths.interface import FastPath


class EventChains(FastPath):
    """A fast path that is always on, because it leaves the model's state as it is."""

    name = "convoys"
    requirement = "no two signals in a row have been queued for the same arrival time"

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.event_chain_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        return None

    @override
    def enable(self, signals: Array) -> Array:
        return signals

    @override
    def disable(self, signals: Array) -> Array:
        return signals
