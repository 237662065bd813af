"""Select the synapses for `deferred_updates`, keep their backlog, and run them on threads."""

import itertools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, override

import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.descriptions.distributions import FIXED
from netsim.engines.base import SIGNAL_DTYPE
from netsim.engines.fused.buffers import EngineBuffers
from netsim.engines.fused.fast_paths.eligibility import find_supported_links
from netsim.engines.fused.fast_paths.interface import FastPath, RoutingFilter
from netsim.model.enums import NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State

MIN_STEPS_PER_THREAD = 100_000  # fewer do not repay starting a thread
LEFTOVER_CAPACITY = 65_536
MAX_BACKLOG = 1000  # of one synapse: the insertion sort of its arrivals is quadratic in this

type RangeProcessor = Callable[[Any, int, int], int]
"""Update some synapses from `first` to `stop` in a thread's view, and return the first not done."""


class _Backlog(NamedTuple):
    synapse: Array
    time: Array
    number: Array
    value: Array


class DeferredUpdates(FastPath):
    """It applies to the synapses on a source, if all of them hold values under linear laws."""

    name = "catching_up"
    requirement = "no signal has been sent to the eligible synapses since it was enabled"
    first_arrival_time = math.inf
    last_arrival_time = -math.inf
    has_long_backlog = False
    _backlog_size = 0

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.deferred_update_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        state = self.state
        is_target = (state.kind == NeuronKind.SOURCE) | (state.kind == NeuronKind.REPLAY)
        is_target &= (state.spiking == 0) & (np.diff(state.in_indptr) > 0)
        if not is_target.any():
            return "no synapse ends on a source that sends values, so every weight affects a neuron"
        obstacle = None
        for reason, is_excluded in _list_exclusions(state, signals):
            excluded_targets = state.target[is_excluded]
            if is_target[excluded_targets].any():
                obstacle = obstacle or reason
                is_target[excluded_targets] = False
        self._is_target = is_target
        return None if is_target.any() else obstacle

    @override
    def enable(self, signals: Array) -> Array:
        state, buffers, view = self.state, self.buffers, self.view
        buffers.is_deferred = self._is_target
        is_deferred = self._is_target[state.target]
        self._routing = RoutingFilter(state, ~is_deferred)
        self._has_continuous_weights = state.has_continuous_weights.copy()
        state.has_continuous_weights[self._is_target] = 0  # so that the model does not step them
        neuron_count = len(state.kind)
        buffers.deferred_degree = np.diff(state.in_indptr) * self._is_target
        buffers.deferred_degree += np.bincount(state.source[is_deferred], minlength=neuron_count)
        # A pass over the synapses has a fixed cost, which a long history repays.
        view.history_capacity = max(32_768, 32 * int(np.count_nonzero(buffers.deferred_degree)))
        size = view.history_capacity + neuron_count + 2
        buffers.history_neuron = np.zeros(size, np.int32)
        buffers.history_time = np.zeros(size)
        buffers.history_number = np.zeros(size, int)
        buffers.history_value = np.zeros(size)
        buffers.history_previous = np.zeros(size)
        view.has_deferred_synapses = True
        is_own = is_deferred[signals["synapse"]]
        own = signals[is_own]
        own = own[np.lexsort((own["number"], own["time"], own["synapse"]))]
        self._set_backlog(_Backlog(own["synapse"], own["time"], own["number"], own["value"]))
        return signals[~is_own]

    @override
    def disable(self, signals: Array) -> Array:
        state, buffers = self.state, self.buffers
        backlog = np.zeros(len(self), SIGNAL_DTYPE)
        backlog["synapse"] = buffers.backlog_synapse
        backlog["time"] = buffers.backlog_time
        backlog["number"] = buffers.backlog_number
        backlog["value"] = buffers.backlog_value
        backlog["trial"] = NONE
        backlog["origin"] = state.source[buffers.backlog_synapse]
        self._routing.restore()
        state.has_continuous_weights = self._has_continuous_weights
        self.view.has_deferred_synapses = False
        return np.concatenate([signals, backlog])

    def __len__(self) -> int:
        return self._backlog_size

    def _set_backlog(self, backlog: _Backlog) -> None:
        buffers = self.buffers
        buffers.backlog_synapse = backlog.synapse
        buffers.backlog_time = backlog.time
        buffers.backlog_number = backlog.number
        buffers.backlog_value = backlog.value
        self._backlog_size = len(backlog.time)
        self.first_arrival_time = float(backlog.time.min(initial=math.inf))
        self.last_arrival_time = float(backlog.time.max(initial=-math.inf))
        self.has_long_backlog = len(_find_long_backlogs(self.state, backlog.synapse)) > 0

    def _sort_history(self) -> Array:
        """Sort the history by neuron, and return each neuron's row count."""
        buffers = self.buffers
        neuron_count = len(self.state.kind)
        stop = self.view.history_row_count + neuron_count
        sentinels = slice(self.view.history_row_count, stop)
        buffers.history_neuron[sentinels] = np.arange(neuron_count)
        buffers.history_time[sentinels] = math.inf
        buffers.history_previous[sentinels] = self.state.signal
        neurons = buffers.history_neuron[:stop]
        order = np.argsort(neurons.astype(np.min_scalar_type(neuron_count)), kind="stable")
        for array in (
            buffers.history_time,
            buffers.history_number,
            buffers.history_value,
            buffers.history_previous,
        ):
            array[:stop] = array[order]
        row_counts = np.bincount(neurons)
        buffers.history_indptr = counts_to_offsets(row_counts)
        return row_counts

    def apply_updates(self, max_thread_count: int, process_range: RangeProcessor) -> None:
        """Let every deferred synapse process the history, through `process_range`."""
        view, buffers = self.view, self.buffers
        row_counts = self._sort_history()
        max_step_count = 2 * row_counts.max() + _get_longest_run(buffers.backlog_synapse) + 2
        thread_count = max(
            1, min(max_thread_count, view.deferred_step_count // MIN_STEPS_PER_THREAD)
        )
        bounds = np.linspace(0, len(self.state.weight), thread_count + 1).astype(int).tolist()
        partitions = [
            _ThreadPartition(view, buffers, first, stop, max_step_count)
            for first, stop in itertools.pairwise(bounds)
        ]
        with ThreadPoolExecutor(thread_count) as executor:
            futures = [
                executor.submit(partition.run, process_range) for partition in partitions[1:]
            ]
            partitions[0].run(process_range)
            for future in futures:
                future.result()
        for partition in partitions:
            partition.add_counts(view)
        leftovers = [backlog for partition in partitions for backlog in partition.leftovers]
        self._set_backlog(_Backlog(*map(np.concatenate, zip(*leftovers, strict=True))))
        view.deferred_update_count += view.deferred_step_count
        view.deferred_step_count = 0
        view.history_row_count = 0


class _ThreadPartition:
    """One thread's range of synapses, and its copy of the view, with its own counts and buffers."""

    def __init__(
        self, view: Any, buffers: EngineBuffers, first: int, stop: int, max_step_count: int
    ) -> None:
        self._first = first
        self._stop = stop
        self._arrays: list[Array] = []  # keeps alive the memory that the view points to
        self.leftovers: list[_Backlog] = []
        size = LEFTOVER_CAPACITY + max_step_count
        self._leftover = _Backlog(
            np.empty(size, int), np.empty(size), np.empty(size, int), np.empty(size)
        )
        view = self._view = type(view).from_buffer_copy(view)
        view.leftover_capacity = LEFTOVER_CAPACITY
        view.leftover_synapse = self._leftover.synapse.ctypes.data
        view.leftover_time = self._leftover.time.ctypes.data
        view.leftover_number = self._leftover.number.ctypes.data
        view.leftover_value = self._leftover.value.ctypes.data
        view.arrival_time = self._allocate(max_step_count, float)
        view.arrival_number = self._allocate(max_step_count, int)
        view.arrival_value = self._allocate(max_step_count, float)
        view.arrival_previous = self._allocate(max_step_count, float)
        view.step_duration = self._allocate(max_step_count, float)
        view.step_pre = self._allocate(max_step_count, float)
        view.step_post = self._allocate(max_step_count, float)
        view.step_decay = self._allocate(max_step_count, float)
        view.step_drive = self._allocate(max_step_count, float)
        view.history_indptr = buffers.history_indptr.ctypes.data
        view.backlog_synapse = buffers.backlog_synapse.ctypes.data
        view.backlog_time = buffers.backlog_time.ctypes.data
        view.backlog_number = buffers.backlog_number.ctypes.data
        view.backlog_value = buffers.backlog_value.ctypes.data
        view.backlog_row_count = len(buffers.backlog_synapse)
        view.backlog_next = int(np.searchsorted(buffers.backlog_synapse, first))
        view.sent_count = view.delivered_count = view.lost_count = view.dropped_count = 0

    def _allocate(self, size: int, dtype: type) -> int:
        self._arrays.append(np.empty(size, dtype))
        return self._arrays[-1].ctypes.data

    def run(self, process_range: RangeProcessor) -> None:
        first = self._first
        while first < self._stop:
            self._view.leftover_row_count = 0
            first = process_range(self._view, first, self._stop)
            count = self._view.leftover_row_count
            self.leftovers.append(_Backlog(*(array[:count].copy() for array in self._leftover)))

    def add_counts(self, view: Any) -> None:
        view.sent_count += self._view.sent_count
        view.delivered_count += self._view.delivered_count
        view.lost_count += self._view.lost_count
        view.dropped_count += self._view.dropped_count


def _get_longest_run(sorted_values: Array) -> int:
    changes = np.flatnonzero(np.diff(sorted_values, prepend=-1, append=-1))
    return int(np.diff(changes).max(initial=0))


def _find_long_backlogs(state: State, signal_synapses: Array) -> Array:
    """Return the synapses with over `MAX_BACKLOG` signals that can overtake each other."""
    synapses = np.flatnonzero(np.bincount(signal_synapses) > MAX_BACKLOG)
    return synapses[state.delay_family[synapses] != FIXED]


def _list_exclusions(state: State, signals: Array) -> Iterator[tuple[str, Array]]:
    """Yield each reason against deferring, with a mask or the indices of the synapses it is for."""
    is_linear = (state.has_continuous_dynamics != 0) & (state.is_nonlinear == 0)
    is_linear &= state.filter_rate == 0
    is_linear &= (state.has_on_arrival_hook | state.has_on_pre_hook | state.has_on_post_hook) == 0
    sends_values = (state.in_race == 0) & (state.spiking == 0) & (state.pulse_width == 0)
    yield (
        "a law is nonlinear or differential, or acts at events",
        np.append(~is_linear, False)[state.law],
    )
    yield "a sender is part of a race, or sends spikes or pulses", ~sends_values[state.source]
    yield "a link is of a subclass of Link", ~find_supported_links(state)
    if state.has_buses:
        yield "a link uses a bus, which needs its signals in order of time", state.bus != NONE
    if state.has_devices:
        yield "a synapse has a device", state.device != NONE
    if state.is_probed.any():
        yield "a synapse is recorded", state.is_probed[state.target] != 0
    yield (
        f"a link with random delays has over {MAX_BACKLOG:,} signals in flight",
        _find_long_backlogs(state, signals["synapse"]),
    )
