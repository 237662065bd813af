"""Enable the fast paths that a state allows, and disable them."""

from typing import Any

from netsim.arrays import Array
from netsim.engines.fused.buffers import EngineBuffers
from netsim.engines.fused.fast_paths.batch_selection import BatchedInput
from netsim.engines.fused.fast_paths.deferred_backlog import DeferredUpdates
from netsim.engines.fused.fast_paths.direct_trial import DirectTrial
from netsim.engines.fused.fast_paths.distance_bounds import DistanceBounds
from netsim.engines.fused.fast_paths.event_chains import EventChains
from netsim.engines.fused.fast_paths.group_formation import CompetitorGroups
from netsim.engines.fused.fast_paths.interface import FastPath
from netsim.engines.fused.fast_paths.shared_drift import SharedDrift
from netsim.model.state import State

FAST_PATHS: tuple[type[FastPath], ...] = (
    CompetitorGroups,
    DistanceBounds,
    DeferredUpdates,
    BatchedInput,
    DirectTrial,
    EventChains,
    SharedDrift,
)
"""In the order of enabling: each may rely on those before it."""


class EnabledFastPaths:
    """The fast paths of one engine, from `enable` to `disable`."""

    def __init__(self, state: State, buffers: EngineBuffers, view: Any) -> None:
        self._paths = [path_type(state, buffers, view) for path_type in FAST_PATHS]
        self.deferred = next(path for path in self._paths if isinstance(path, DeferredUpdates))
        self.obstacles: dict[str, str] = {}
        """For each fast path that does not apply, the reason."""

    def enable(self, signals: Array) -> Array:
        """Enable all that apply, and return those of `signals` that stay in the queue."""
        for path in self._paths:
            if obstacle := path.find_obstacle(signals):
                self.obstacles[path.name] = obstacle
            else:
                signals = path.enable(signals)
        return signals

    def disable(self, signals: Array) -> Array:
        """Disable all, and return all signals in flight, given the queued `signals`."""
        for path in reversed(self._paths):
            if path.name not in self.obstacles:
                signals = path.disable(signals)
        return signals
