"""What the two engines share: running in SimPy's time, recording, and error handling."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
import simpy

from netsim.arrays import Array
from netsim.engines.event_buffer import EventBuffer
from netsim.engines.interrupts import INTERRUPTED_MESSAGE, InterruptGuard
from netsim.engines.simpy_queue import SimPyQueue
from netsim.engines.trace_buffers import TraceBuffers
from netsim.errors import InputError, SimulationError
from netsim.model.enums import Command
from netsim.model.errors import MESSAGES, ModelError
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import get_auxiliary_timer
from netsim.model.topology import PORTS_PER_NEURON

SIGNAL_DTYPE = np.dtype(
    [
        ("time", float),
        ("residue", float),  # the time's rounding error
        ("synapse", np.int64),
        ("number", np.int64),
        ("value", float),
        ("trial", np.int64),
        ("origin", np.int64),
    ]
)
"""A signal in flight, as it passes between engines. Checkpoints store these field names."""

FAST_PATH_NAMES = (
    "groups",
    "bounds",
    "whole_samples",
    "whole_trials",
    "catching_up",
    "convoys",
    "shared_drift",
)
"""The keys of `Simulation.shortcuts`."""

type AgentFormatter = Callable[[int, int], str]
"""Return the name of a node or an edge, given its `AgentType` and index."""


def count_pending_events(state: State, signals: Array) -> None:
    """Set each race's count of `signals` in flight, running ramps and win signals."""
    race_count = len(state.pending_event_count)
    if race_count:
        has_win_signal = state.timer_time[get_auxiliary_timer(state.competitors)] < math.inf
        origins = signals["origin"][signals["trial"] != NONE]
        running = np.flatnonzero(state.is_ramp_running)
        neurons = np.concatenate([origins, running, state.competitors[has_win_signal]])
        state.pending_event_count[:] = np.bincount(state.race[neurons], minlength=race_count)


class Engine(ABC):
    """Run a `State` in a SimPy environment.

    `view` is what the model's rules receive as their state. It shares the arrays of `state`, and
    holds the present values of its scalars.
    """

    view: Any

    def __init__(self, state: State, env: simpy.Environment, format_agent: AgentFormatter) -> None:
        self.state = state
        self.env = env
        self.queue = SimPyQueue(env)
        self._format_agent = format_agent
        # The most signals that one event can send: a neuron's own, or all of a trial's.
        fan_out = np.diff(state.out_indptr[::PORTS_PER_NEURON]) + 1
        self._max_fan_out = int(max(fan_out.max(initial=0), fan_out[state.senders].sum())) + 8
        self.event_buffer = EventBuffer(state, self._max_fan_out)
        self.trace_buffers = TraceBuffers(state)
        self.interrupts = InterruptGuard()
        self.on_progress: Callable[[], None] = lambda: None
        self._failure: str | None = None
        self._run_end: float | None = None  # set only during a call to `run`

    @property
    def now(self) -> float:
        """The time of the SimPy environment."""
        return float(self.env.now)

    @property
    def failure(self) -> str | None:
        """Why the simulation cannot continue, or None."""
        return INTERRUPTED_MESSAGE if self.interrupts.was_forced else self._failure

    @failure.setter
    def failure(self, cause: str | None) -> None:
        self._failure = cause

    @abstractmethod
    def load_events(self, signals: Array) -> None:
        """Schedule the state's timers and reactions, and `signals`."""

    @abstractmethod
    def clear_events(self) -> None:
        """Cancel all scheduled events, without changing the state."""

    @abstractmethod
    def get_in_flight_signals(self) -> Array:
        """Return the signals in flight. Call it within `deoptimized_state`."""

    @abstractmethod
    def count_in_flight(self) -> int:
        """Return the number of signals in flight, ends of pulses included."""

    @abstractmethod
    def bind_arrays(self) -> None:
        """Point `view` at the state's present arrays."""

    @abstractmethod
    def get_fast_path_counts(self) -> dict[str, int]:
        """Return how often each fast path has been taken, without those that have not."""

    @abstractmethod
    def explain_fast_paths(self) -> dict[str, str]:
        """Return, for each fast path that has not been taken, the reason."""

    @abstractmethod
    def _execute(self, command: Command, agents: Array, values: Array) -> Array: ...

    def run(self, until: float, trials: int) -> None:
        """Handle the events before time `until`, and before trial `trials` unless that is NONE."""
        queue, view, interrupts = self.queue, self.view, self.interrupts
        self.check_not_aborted()
        with interrupts:
            if until < math.inf and trials == NONE:
                self.reserve_samples(until)
            self._run_end = until
            view.pause_trial = trials
            try:
                while queue.peek() < until and not (view.paused or interrupts.is_pending):
                    queue.step()
                if until < math.inf and not (view.paused or interrupts.is_pending):
                    queue.run_until(until)
            finally:
                self._run_end = None
                view.pause_trial = NONE
                view.paused = 0

    def synchronize(self) -> None:
        """Bring the counts, the recorders and the synapses' held values up to the present."""
        with self.interrupts:
            self.check_not_aborted()
            self.flush_events()

    def execute(self, command: Command, agents: Any, value: Any = 0.0) -> Array:
        """Execute `command` now for each of `agents`, with one `value` or one each."""
        with self.interrupts:
            self.check_not_aborted()
            self.reserve_samples(self.now)
            values = np.full(len(agents), value, float)
            return self._execute(command, np.asarray(agents, np.int64), values)

    @contextmanager
    def deoptimized_state(self) -> Iterator[State]:
        """Yield the state as the model defines it, with all fast paths disabled."""
        with self.interrupts:
            self.synchronize()
            yield self.state

    def flush_events(self) -> None:
        """Pass the logged events to their readers."""
        row_count = self.view.log_row_count
        self.view.log_row_count = 0
        if row_count:
            self.event_buffer.flush(row_count)

    def check_not_aborted(self) -> None:
        """Raise `SimulationError` if an earlier error has ended the simulation."""
        if self.failure:
            raise SimulationError(f"this simulation cannot continue. {self.failure}")

    def reserve_samples(self, time: float) -> None:
        """Ensure that the traces have capacity for all samples up to `time`."""
        if time > self.trace_buffers.horizon:
            self.trace_buffers.reserve(time)
            self.bind_arrays()

    def abort_on_error(self) -> _AbortOnError:
        """Return a context for the rules. An exception leaves an event half done, so it aborts."""
        return _AbortOnError(self)

    def abort_simulation(self, error: BaseException, view: Any) -> NoReturn:
        """End the simulation because of `error`, whose source is recorded in `view`."""
        if not isinstance(error, Exception):
            self.failure = INTERRUPTED_MESSAGE
            raise error
        if isinstance(error, InputError | SimulationError):  # from a recorder, not from an agent
            self.failure = str(error)
            raise error
        if isinstance(error, ModelError):
            cause = MESSAGES[view.error_code].format(state=view)
        else:
            cause = f"its own code raised {type(error).__name__}: {error}"
        agent_name = self._format_agent(view.error_source_type, view.error_source)
        self.failure = f"{agent_name}, by time {view.now:g}: {cause}"
        raise SimulationError(self.failure) from (None if isinstance(error, ModelError) else error)


class _AbortOnError:
    __slots__ = ("_engine",)

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and not isinstance(error, GeneratorExit):
            self._engine.abort_simulation(error, self._engine.view)
