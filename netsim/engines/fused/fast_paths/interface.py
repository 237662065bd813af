"""The interface of every fast path."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from netsim.arrays import Array, counts_to_offsets
from netsim.engines.fused.buffers import EngineBuffers
from netsim.model.state import State


class FastPath(ABC):
    """A way to reach the model's results faster, for the part of a network that allows it.

    The choice must not depend on the seed, the samples or the learning weights, because a
    `StateSnapshot` is restored with others.
    """

    name: ClassVar[str]
    """Its key in `Simulation.shortcuts`."""
    requirement: ClassVar[str]
    """Why it may not have been taken although it is enabled."""

    def __init__(self, state: State, buffers: EngineBuffers, view: Any) -> None:
        self.state = state
        self.buffers = buffers
        self.view = view

    @staticmethod
    @abstractmethod
    def get_use_count(view: Any) -> int:
        """Return how often it has been taken."""

    @abstractmethod
    def find_obstacle(self, signals: Array) -> str | None:
        """Return why it applies to no part of the network with `signals` in flight, or None."""

    @abstractmethod
    def enable(self, signals: Array) -> Array:
        """Enable it where `find_obstacle` has found it to apply. Return the signals to queue."""

    @abstractmethod
    def disable(self, signals: Array) -> Array:
        """Restore the model's state. Return the queued `signals` with those that it has held."""


class RoutingFilter:
    """Make the model send only to the synapses in `is_routed`, until `restore`."""

    def __init__(self, state: State, is_routed: Array) -> None:
        self._state = state
        self._out_indptr = state.out_indptr
        self._out_indices = state.out_indices
        if not is_routed.all():
            is_kept = is_routed[self._out_indices]
            state.out_indptr = counts_to_offsets(is_kept)[self._out_indptr]
            state.out_indices = self._out_indices[is_kept]

    def restore(self) -> None:
        """Let the model send to the synapses that it sent to before."""
        self._state.out_indptr = self._out_indptr
        self._state.out_indices = self._out_indices
