"""Cache the simulations of small races, because creating one takes longer than running it.

A cached race restarts with another seed, other samples and other weights, and then gives results
that are bitwise identical to those of a new one.
"""

import dataclasses
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import networkx as nx

from netsim.arrays import Array
from netsim.descriptions.race import Trials
from netsim.engines.base import Engine
from netsim.engines.simpy_engine import SimPyEngine
from netsim.model.state import State
from netsim.simulation.simulation import Simulation

if TYPE_CHECKING:
    from netsim.engines.fused.engine import FusedEngine

MAX_CACHED_RACES = 8
MAX_RACE_BYTES = 4e6  # the time to create a larger race is negligible
BYTES_PER_WEIGHT = 250
BYTES_PER_TRIAL = 80
BYTES_PER_SAMPLE_ENTRY = 16


class _RandomKeys(NamedTuple):
    """The random keys of a race's agents, with the seed and prototype shape that they are for."""

    seed: int
    shape: tuple[int, ...]
    neuron_key: Array
    synapse_key: Array


_race_cache: dict[Hashable, _RestartableRace] = {}  # the cached races, least recently used first
# A study runs each of its configurations on the same Trials.
_random_keys: WeakKeyDictionary[Trials, _RandomKeys] = WeakKeyDictionary()


class _RestartableRace(Simulation):
    """A compiled simulation of a `race_graph` that can be reset to its initial state."""

    _engine: FusedEngine

    def __init__(self, graph: nx.DiGraph, seed: int) -> None:
        super().__init__(graph, seed, "fused")
        engine = self._engine
        # With numba's JIT disabled, the engine is the SimPy one.
        can_restart = self._layout.is_reusable and not isinstance(engine, SimPyEngine)
        self.initial_snapshot = engine.take_snapshot() if can_restart else None

    def _create_engine(self, state: State, thread_count: int) -> Engine:
        # `restart` writes these arrays, which are shared with the layout and the Trials.
        state.samples = state.samples.copy()
        state.labels = state.labels.copy()
        state.trial_rows = state.trial_rows.copy()
        return super()._create_engine(state, thread_count)

    def restart(self, seed: int, trials: Trials, prototypes: Array) -> None:
        """Reset to time 0, with another `seed`, other `trials` and other `prototypes`."""
        assert self.initial_snapshot
        self.seed = seed
        self._races = [trials]
        initial_state = self._layout.state
        initial_state.weight[self._network.synapse_of_edge[: prototypes.size]] = (
            prototypes.T.ravel()
        )
        races = self._layout.races
        if races.trials[0].batch != trials.batch:  # the random keys depend on it
            races.trials = [dataclasses.replace(races.trials[0], batch=trials.batch)]
        with self._engine.restored_snapshot(self.initial_snapshot) as state:
            state.samples[:] = trials.samples.ravel()
            state.trial_rows[:] = trials.order
            state.labels[:] = () if trials.labels is None else trials.labels
            state.weight[:] = initial_state.weight
            state.ramp_bias[:] = initial_state.ramp_bias
            self._apply_seed(state, trials, prototypes.shape)

    def _apply_seed(self, state: State, trials: Trials, shape: tuple[int, ...]) -> None:
        keys = _random_keys.get(trials)
        has_mismatch = bool(self._layout.races.mismatched_competitors)
        if keys and keys.seed == self.seed and keys.shape == shape and not has_mismatch:
            state.neuron_key[:] = keys.neuron_key
            state.synapse_key[:] = keys.synapse_key
        else:
            self._layout.apply_seed(state, self.seed)
            _random_keys[trials] = _RandomKeys(
                self.seed, shape, state.neuron_key.copy(), state.synapse_key.copy()
            )

    def run(self, *arguments: Any, **options: Any) -> Self:
        """Run, and raise a deferred Ctrl-C, so that a partial race is not taken as complete."""
        super().run(*arguments, **options)
        self._engine.interrupts.raise_if_pending()
        return self


@contextmanager
def borrow_cached_race(
    key: Hashable,
    build_graph: Callable[[Trials], nx.DiGraph],
    seed: int,
    trials: Trials,
    prototypes: Array,
) -> Iterator[Simulation]:
    """Yield a compiled simulation of a `race_graph`, from the cache if possible.

    Parameters
    ----------
    key : hashable
        Equal keys denote graphs that differ only in the values in `trials` and `prototypes`.
    build_graph : callable
        Returns the graph for given trials. It is called only on a cache miss.
    seed : int
        The simulation's seed.
    trials : Trials
        The samples to present.
    prototypes : ndarray of shape (competitors, features)
        The initial weights.
    """
    key = key, prototypes.shape, len(trials.samples), len(trials)
    # While it is out of the cache, no other thread can get it. After an error it stays out.
    if race := _race_cache.pop(key, None):
        race.restart(seed, trials, prototypes)
    elif _estimate_bytes(trials, prototypes) < MAX_RACE_BYTES:
        # The caller's samples could be a view, which would keep a far larger array alive.
        race = _RestartableRace(
            build_graph(dataclasses.replace(trials, samples=trials.samples.copy())), seed
        )
    else:
        yield Simulation(build_graph(trials), seed, "fused")
        return
    with race._engine.interrupts:  # otherwise each call would install its own signal handler
        yield race
    if race.initial_snapshot:
        race._races = []  # so that the cache does not keep the caller's Trials alive
        _race_cache[key] = race
        for evicted_key in list(_race_cache)[:-MAX_CACHED_RACES]:
            _race_cache.pop(evicted_key, None)


def _estimate_bytes(trials: Trials, prototypes: Array) -> int:
    return (
        BYTES_PER_WEIGHT * prototypes.size
        + BYTES_PER_TRIAL * len(trials)
        + BYTES_PER_SAMPLE_ENTRY * trials.samples.size
    )
