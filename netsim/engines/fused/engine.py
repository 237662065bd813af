"""One event in SimPy's queue, at the time of the network's next event, runs the whole network."""

import ctypes
import functools
import math
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
import simpy
from numba.core.compiler_lock import global_compiler_lock

from netsim.arrays import Array
from netsim.descriptions.hooks import MAX_STATE_VARIABLES
from netsim.engines.base import SIGNAL_DTYPE, AgentFormatter, Engine, count_pending_events
from netsim.engines.fused.buffers import CompiledState, EngineBuffers
from netsim.engines.fused.event_loop import Job
from netsim.engines.fused.fast_paths.deferred_updates import MAX_DEFERRED_STEPS
from netsim.engines.fused.fast_paths.manager import FAST_PATHS, EnabledFastPaths
from netsim.engines.fused.jit.components import ComponentBlocks
from netsim.engines.fused.jit.hooks import CELL, SYNAPSE, WIN
from netsim.engines.fused.jit.structs import Struct, get_address, make_ctypes_class
from netsim.engines.fused.kernel import STATE_STRUCT, compile_kernel
from netsim.engines.fused.queue.heap import get_queued_signals, grow_queue, reset_queues
from netsim.engines.fused.state_snapshot import StateSnapshot
from netsim.engines.fused.variants import VARIANTS, Variant
from netsim.engines.simpy_queue import SERIAL_NUMBERS, ScheduledEvent
from netsim.model.enums import AgentType, Command, ErrorCode
from netsim.model.errors import ModelError
from netsim.model.schema import NONE, get_variables
from netsim.model.state import State
from netsim.model.timers import TIMERS_PER_NEURON

StateStruct = make_ctypes_class(STATE_STRUCT)
WinStruct = make_ctypes_class(WIN)
ARRAY_NAMES = [
    name
    for name, variable in get_variables(CompiledState).items()
    if variable.dimension is not None and not variable.in_record
]
INDEX_MASK_NAMES = {
    name: f"{name}_mask"
    for name, variable in get_variables(CompiledState).items()
    if variable.is_broadcastable
}
ALL_BITS = -1  # the index mask of an array that is not broadcast
SECONDS_PER_CALL = 0.05  # Ctrl-C waits for a call to end
AGENTS_PER_CALL = 16_384
LARGE_SYNAPSE_COUNT = 10_000  # about as many as a core's own cache holds
NEGLIGIBLE_SYNAPSE_COUNT = 4096  # a pass over this many costs nothing worth saving


class _SharedContext:
    """One `Cell` or `Synapse` for the hooks of all components. Its slots follow its fields."""

    def __init__(self, struct: Struct, component_count: int) -> None:
        self._words = np.zeros(len(struct.fields) + MAX_STATE_VARIABLES, np.int64)
        self._words[struct.slots["slots"]] = self._words[len(struct.fields) :].ctypes.data
        self.addresses = np.full(component_count, self._words.ctypes.data)


def _wake_engine(reference: weakref.ref[FusedEngine], event: simpy.Event) -> None:
    # Without a reference cycle through the queue, a finished simulation is freed at once.
    if (engine := reference()) and not engine.failure:
        engine.advance()


def _is_within_env_run() -> bool:
    """Unlike a caller of `env.step`, `env.run` does not read the network between events."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code is not simpy.Environment.run.__code__:
        frame = frame.f_back
    return frame is not None


class FusedEngine(Engine):
    """The compiled engine. Deferred updates may use up to `thread_count` threads."""

    def __init__(
        self, state: State, env: simpy.Environment, format_agent: AgentFormatter, thread_count: int
    ) -> None:
        super().__init__(state, env, format_agent)
        with global_compiler_lock:  # or two threads would register the same types with numba
            self._blocks = ComponentBlocks(state.components)
        self._variant: Variant | None = None
        self._select_kernel()
        neuron_count = len(state.kind)
        self._buffers = EngineBuffers(
            {
                "neuron": neuron_count,
                "timer": TIMERS_PER_NEURON * neuron_count,
                "race": len(state.next_trial),
            }
        )
        self._thread_count = thread_count
        self._win = WinStruct()
        self._cell = _SharedContext(CELL, len(state.components))
        self._synapse = _SharedContext(SYNAPSE, len(state.components))
        self.view = StateStruct(
            components=self._blocks.addresses.ctypes.data,
            cell_records=self._cell.addresses.ctypes.data,
            synapse_records=self._synapse.addresses.ctypes.data,
            win=ctypes.addressof(self._win),
            max_fan_out=self._max_fan_out,
            history_capacity=1,
            records=get_address(state.records),
            is_large=len(state.weight) > LARGE_SYNAPSE_COUNT,
            **dict.fromkeys(INDEX_MASK_NAMES.values(), ALL_BITS),
            **state.get_scalars(),
        )
        self._fast_paths: EnabledFastPaths | None = None
        self._obstacles: dict[str, str] | None = None  # when fast paths were last enabled
        self._events_until_fast_paths = 0
        self._events_per_call = 1024
        self._bound_arrays: dict[str, Array] = {}
        self._wakeup: ScheduledEvent | None = None
        self._wake = functools.partial(_wake_engine, weakref.ref(self))

    def advance(self) -> None:
        """Do a bounded amount of work: that of this instant, or until any process can observe."""
        view = self.view
        instant_end = math.nextafter(self.now, math.inf)
        with self.interrupts:
            if self._run_end is not None or _is_within_env_run():
                run_end = math.inf if self._run_end is None else self._run_end
                until = max(instant_end, min(self.queue.peek(), run_end))
                self._enable_fast_paths()
                self._run_kernel(until)
                if view.next_time >= until and self._should_apply_deferred(until == run_end):
                    self.env._now = until if until < math.inf else max(self.now, view.now)
                    self._apply_deferred_updates(
                        until if until < math.inf else math.nextafter(self.now, until)
                    )
                self.env._now = max(self.now, view.now)
            else:
                self._disable_fast_paths()
                self._run_kernel(instant_end)
            self._schedule_wakeup()
        self.on_progress()

    def _run_kernel(self, until: float) -> None:
        view = self.view
        if view.next_time < until:
            with self.abort_on_error():
                self.reserve_samples(view.next_time)
        view.events_left = self._events_per_call
        start = time.perf_counter()
        until = min(until, math.nextafter(self.trace_buffers.horizon, math.inf))
        self._call_kernel(view, Job.RUN, 0, 0, until)
        self._events_until_fast_paths -= self._events_per_call - view.events_left
        if view.events_left <= 0:
            growth = min(SECONDS_PER_CALL / (time.perf_counter() - start + 1e-9), 32)
            self._events_per_call = int(self._events_per_call * growth) + 1
        self._ensure_capacity()

    def _update_next_time(self) -> None:
        self._call_kernel(self.view, Job.RUN, 0, 0, -math.inf)

    def _schedule_wakeup(self) -> None:
        """Put the network's next event in SimPy's queue."""
        self._update_next_time()
        next_time = self.view.next_time
        if next_time == math.inf and self._fast_paths:
            if self.view.history_row_count:
                next_time = self.now
            elif len(self._fast_paths.deferred):
                next_time = self._fast_paths.deferred.last_arrival_time
        self.queue.cancel(self._wakeup)
        if next_time < math.inf:
            key = math.inf, next(SERIAL_NUMBERS)
            self._wakeup = self.queue.add(max(next_time, self.now), key, self._wake)
        self.queue.peek()

    def _enable_fast_paths(self) -> None:
        view = self.view
        if self._fast_paths and self._fast_paths.deferred.has_long_backlog:  # select them anew
            self._disable_fast_paths()
            self._events_until_fast_paths = 0
        if self._fast_paths or self._events_until_fast_paths > 0 or view.logs_all_events:
            return
        self._fast_paths = EnabledFastPaths(self.state, self._buffers, view)
        signals = self._fast_paths.enable(self.get_in_flight_signals())
        self._obstacles = self._fast_paths.obstacles
        if view.is_large:
            self._broadcast_uniform_arrays()
        count_pending_events(self.state, signals)
        self._reset_queues(signals)
        self._run_for_agents(Job.START_GROUP, np.flatnonzero(self._buffers.group_size))
        self._update_next_time()

    def _broadcast_uniform_arrays(self) -> None:
        """Read a parameter that all synapses share from one element, which stays in the cache."""
        arrays = vars(self.state)
        for name, mask_name in INDEX_MASK_NAMES.items():
            is_uniform = (arrays[name] == arrays[name][0]).all()
            setattr(self.view, mask_name, 0 if is_uniform else ALL_BITS)

    def _disable_fast_paths(self) -> None:
        """Disable them until the run has done about as much work as this costs."""
        if not self._fast_paths:
            return
        self._apply_deferred_updates(self.now)
        members = np.flatnonzero(self._buffers.group_leader != NONE)
        signals = self._fast_paths.disable(self.get_in_flight_signals())
        self._fast_paths = None
        for mask_name in INDEX_MASK_NAMES.values():
            setattr(self.view, mask_name, ALL_BITS)
        self._events_until_fast_paths = len(self.state.weight) - NEGLIGIBLE_SYNAPSE_COUNT
        count_pending_events(self.state, signals)
        self._reset_queues(signals)
        self._run_for_agents(Job.RESTORE_MEMBER_TIMER, members)

    @contextmanager
    def deoptimized_state(self) -> Iterator[State]:
        """Implement `Engine.deoptimized_state`."""
        with self.interrupts:
            self.check_not_aborted()
            if self._fast_paths:
                self._disable_fast_paths()
                self._schedule_wakeup()
            self.flush_events()
            yield self.state

    def take_snapshot(self) -> StateSnapshot:
        """Return a snapshot of the start of a race that is alone in its graph and its `env`."""
        with self.interrupts:
            self._enable_fast_paths()
            dictionaries = [vars(self), self._bound_arrays]
            return StateSnapshot(self.view, self.state, self._buffers, dictionaries)

    @contextmanager
    def restored_snapshot(self, snapshot: StateSnapshot) -> Iterator[State]:
        """Restore `snapshot`. The caller may write other keys, samples and weights, in place."""
        self.clear_events()
        events_per_call = self._events_per_call
        snapshot.restore()
        self._events_per_call = events_per_call
        self.env._now = self.view.now
        yield self.state
        self._run_for_agents(Job.START_GROUP, self._buffers.group_size.nonzero()[0])
        self._schedule_wakeup()

    def synchronize(self) -> None:
        """Extend `Engine.synchronize` to deferred synapses."""
        with self.interrupts:
            super().synchronize()
            self._apply_deferred_updates(self.now)

    def get_fast_path_counts(self) -> dict[str, int]:
        """Implement `Engine.get_fast_path_counts`."""
        counts = {path.name: path.get_use_count(self.view) for path in FAST_PATHS}
        return {name: count for name, count in counts.items() if count}

    def explain_fast_paths(self) -> dict[str, str]:
        """Implement `Engine.explain_fast_paths`."""
        unused = [path for path in FAST_PATHS if not path.get_use_count(self.view)]
        if self._obstacles is not None:
            return {path.name: self._obstacles.get(path.name, path.requirement) for path in unused}
        if self.view.logs_all_events:
            reason = "log_events() needs every event"
        else:
            reason = "fast paths apply only within run() or env.run(), which has not handled events"
        return {path.name: reason for path in unused}

    def count_in_flight(self) -> int:
        """Implement `Engine.count_in_flight`."""
        synapses = self.get_in_flight_signals()["synapse"]
        count = len(synapses)
        if self.view.has_race_fast_paths:
            count = int(self._buffers.multiplicity[synapses].sum())
        return count + (len(self._fast_paths.deferred) if self._fast_paths else 0)

    def get_in_flight_signals(self) -> Array:
        """Implement `Engine.get_in_flight_signals`."""
        return get_queued_signals(self._buffers, self.view)

    def clear_events(self) -> None:
        """Implement `Engine.clear_events`."""
        self.queue.cancel(self._wakeup)

    def load_events(self, signals: Array) -> None:
        """Implement `Engine.load_events`."""
        self._events_until_fast_paths = 0
        self._reset_queues(signals)
        self._schedule_wakeup()

    def _reset_queues(self, signals: Array) -> None:
        reset_queues(self._buffers, self.view, self.state, signals.astype(SIGNAL_DTYPE, copy=False))
        self.bind_arrays()
        self._run_for_agents(Command.REGISTER_EVENTS, np.arange(len(self.state.kind)))

    def _execute(self, command: Command, agents: Array, values: Array) -> Array:
        self._select_kernel()
        if command in (Command.READ_WEIGHT, Command.STEP_WEIGHT, Command.WRITE_WEIGHT):
            self._apply_deferred_updates(self.now)
        elif command in (Command.SILENCE, Command.REVIVE) and self.state.in_race[agents].any():
            self._disable_fast_paths()
        try:
            return self._run_for_agents(command, agents, values)
        finally:
            if not self.failure:
                self._schedule_wakeup()

    def _run_for_agents(self, job: int, agents: Array, values: Array | None = None) -> Array:
        """Do `job` for each of `agents`, and return the results, which overwrite `values`."""
        view = self.view
        agents = np.ascontiguousarray(agents, np.int64)
        results = np.zeros(len(agents)) if values is None else values
        view.command_agents = get_address(agents)
        view.command_values = get_address(results)
        paused = view.paused
        view.paused = 0
        done_count = 0
        while done_count < len(agents):
            view.events_left = AGENTS_PER_CALL
            done_count = self._call_kernel(view, job, done_count, len(agents), self.now)
            self._ensure_capacity()
            if job == Command.READ_WEIGHT:
                self.interrupts.raise_if_pending()
        view.paused = paused
        return results

    def _call_kernel(self, view: Any, job: int, first: int, stop: int, time: float) -> int:
        try:
            return self._kernel(ctypes.addressof(view), int(job), first, stop, float(time))
        except Exception as error:
            self.abort_simulation(error, view)

    def _ensure_capacity(self) -> None:
        """Empty or grow whichever buffer has made the kernel yield."""
        view = self.view
        self.flush_events()
        is_history_full = view.history_row_count >= view.history_capacity
        if is_history_full or view.deferred_step_count > MAX_DEFERRED_STEPS:
            self._apply_deferred_updates(view.now)
        if view.queued_count + view.max_fan_out > view.queue_capacity:
            grow_queue(self._buffers, view)
            self.bind_arrays()

    def _should_apply_deferred(self, is_run_end: bool) -> bool:
        """Return True at the end of a run, unless it was too short to repay a pass."""
        view = self.view
        if not view.has_deferred_synapses:
            return False
        pass_cost = len(self.state.weight) - NEGLIGIBLE_SYNAPSE_COUNT
        is_end = is_run_end or self.queue.is_stop_next()
        return view.next_time == math.inf or (is_end and 8 * view.deferred_step_count > pass_cost)

    def _apply_deferred_updates(self, until: float) -> None:
        """Let the deferred synapses process all that has arrived before `until`."""
        if not self._fast_paths:
            return
        view, deferred = self.view, self._fast_paths.deferred
        if not view.history_row_count and deferred.first_arrival_time >= until:
            return

        def process_range(thread_view: Any, first: int, stop: int) -> int:
            return self._call_kernel(thread_view, Job.APPLY_DEFERRED_UPDATES, first, stop, until)

        deferred.apply_updates(self._thread_count, process_range)
        if len(deferred) > view.max_in_flight:
            view.error_code = ErrorCode.QUEUE_OVERFLOW
            view.error_source = np.bincount(self._buffers.backlog_synapse).argmax()
            view.error_source_type = AgentType.SYNAPSE
            self.abort_simulation(ModelError(), view)

    def _select_kernel(self) -> None:
        """Keep the present kernel while it fits: fast paths may hide what the graph needs."""
        if not (self._variant and self._variant.fits(self.state)):
            with global_compiler_lock:
                self._variant = next(variant for variant in VARIANTS if variant.fits(self.state))
                self._kernel = compile_kernel(self._variant)

    def bind_arrays(self) -> None:
        """Implement `Engine.bind_arrays`."""
        self._select_kernel()
        bound_arrays = self._bound_arrays
        arrays = vars(self.state) | vars(self._buffers)
        for name in ARRAY_NAMES:
            if bound_arrays.get(name) is not (array := arrays[name]):
                bound_arrays[name] = array
                if array.size:
                    setattr(self.view, name, get_address(array))
        self.view.trace_samples = get_address(self.trace_buffers.addresses)
