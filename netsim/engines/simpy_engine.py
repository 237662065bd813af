"""The engine that defines the model: a SimPy process for each neuron and each synapse.

Every signal in flight, every timer and every requested reaction is an event in SimPy's queue,
which resumes the process of its agent.
"""

import math
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy

from netsim.arrays import Array
from netsim.engines.base import FAST_PATH_NAMES, SIGNAL_DTYPE, AgentFormatter, Engine
from netsim.engines.event_buffer import EVENT_BATCH_SIZE
from netsim.engines.interrupts import INTERRUPTED_MESSAGE
from netsim.engines.simpy_queue import SERIAL_NUMBERS, ScheduledEvent
from netsim.engines.state_view import StateView
from netsim.model.commands import execute_command
from netsim.model.dispatch import deliver_signal, handle_reaction, handle_timer
from netsim.model.enums import Command, Phase
from netsim.model.state import State
from netsim.model.timers import get_timer_owner, is_future
from netsim.model.topology import Signal

EVENTS_PER_PROGRESS_UPDATE = 4096
# Plain integers, because they are compared in the sort key of every event.
DELIVERY, REACTION, TIMER = map(int, Phase)

type Process = Generator[simpy.Event, Any]


class SimPyEngine(Engine):
    """The engine that users select as "agents"."""

    def __init__(self, state: State, env: simpy.Environment, format_agent: AgentFormatter) -> None:
        super().__init__(state, env, format_agent)
        self.view = StateView(state, self)
        self.on_arrival: dict[int, Callable[[], None]] = {}  # for scripted neurons
        self._event_batch_size = EVENT_BATCH_SIZE
        self._in_flight_count = 0
        self._scheduled_count = 0
        self._handled_count = 0
        self._handled_count_after_run = 0
        self._callback = self._resume_agent
        self._timer_events: dict[int, ScheduledEvent] = {}
        self._overdue_timers: set[int] = set()
        # Each process waits on one event, whose callback `_resume_agent` calls directly.
        self._synapse_wakeups = [env.event() for _ in state.weight]
        self._neuron_wakeups = [env.event() for _ in state.kind]
        for synapse in range(len(state.weight)):
            env.process(self.run_synapse(synapse))
        for neuron in range(len(state.kind)):
            env.process(self.run_neuron(neuron))

    def run_synapse(self, synapse: int) -> Process:
        """Be the process of `synapse`, which waits for signals."""
        with self.abort_on_error():
            while True:
                signal = yield self._synapse_wakeups[synapse]
                deliver_signal(self.view, synapse, signal)

    def run_neuron(self, neuron: int) -> Process:
        """Be the process of `neuron`, which waits for its timers and reactions."""
        with self.abort_on_error():
            while True:
                timer = yield self._neuron_wakeups[neuron]  # None for a reaction
                if timer is not None:
                    handle_timer(self.view, timer)
                    continue
                handle_reaction(self.view, neuron)
                if neuron in self.on_arrival:
                    self.on_arrival[neuron]()

    def schedule_delivery(
        self, time: float, time_error: float, synapse: int, signal: Signal
    ) -> int:
        """Implement `State.schedule_delivery`."""
        sender = self.view.source[synapse]
        self._schedule(time, time_error, DELIVERY, sender, signal.number, synapse, signal)
        self._in_flight_count += 1
        return self._in_flight_count

    def schedule_reaction(self, neuron: int) -> None:
        """Implement `State.schedule_reaction`."""
        self._schedule(self.view.now, self.view.time_error, REACTION, 0, 0, neuron, None)

    def reschedule_timer(self, timer: int) -> None:
        """Implement `State.reschedule_timer`."""
        view = self.view
        if old_event := self._timer_events.pop(timer, None):
            self._scheduled_count -= bool(old_event.callbacks)
            self.queue.cancel(old_event)
        time, time_error = view.timer_time[timer], view.timer_time_error[timer]
        if time < math.inf:
            self._timer_events[timer] = self._schedule(
                time,
                time_error,
                TIMER,
                view.timer_rank[timer],
                timer,
                get_timer_owner(timer),
                timer,
            )
            if view.time_error and not is_future(view, time, time_error):
                self._overdue_timers.add(timer)

    def _schedule(
        self,
        time: float,
        time_error: float,
        phase: int,
        rank: float,
        tie_breaker: int,
        agent: int,
        value: Any,
    ) -> ScheduledEvent:
        view = self.view
        due_time, due_error = time, time_error
        if time <= view.now and not is_future(view, time, time_error):
            due_time, due_error = view.now, view.time_error
        # After `due_time`, this one key defines the whole order in `model.timers`.
        key = due_error, phase, time, time_error, rank, tie_breaker, agent, next(SERIAL_NUMBERS)
        self._scheduled_count += 1
        return self.queue.add(due_time, key, self._callback, value)

    def _resume_agent(self, event: ScheduledEvent) -> None:
        if self._failure:
            return
        view = self.view
        time_error, phase, _, _, _, _, agent, _ = event.key
        view.now = time = self.env.now
        view.time_error = time_error
        if time > self.trace_buffers.horizon:
            with self.abort_on_error():
                self.reserve_samples(time)
        if phase == DELIVERY:
            self._in_flight_count -= 1
            self._synapse_wakeups[agent].callbacks.pop()(event)
        else:
            self._neuron_wakeups[agent].callbacks.pop()(event)
        self._scheduled_count -= 1
        self._handled_count += 1
        if self._overdue_timers and view.time_error != time_error:
            self._reschedule_overdue_timers()
        if view.log_row_count >= self._event_batch_size:
            with self.abort_on_error():
                self.flush_events()
        if not self._handled_count % EVENTS_PER_PROGRESS_UPDATE:
            self.on_progress()
        if self._run_end is None:  # otherwise `run` removes cancelled events
            self.queue.peek()

    def _reschedule_overdue_timers(self) -> None:
        """Move overdue timers to the present, whose time error a new trial has reset."""
        timers = self._overdue_timers
        self._overdue_timers = set()
        for timer in timers:
            self.reschedule_timer(timer)

    def run(self, until: float, trials: int) -> None:
        """Extend `Engine.run` to detect an event that Ctrl-C has lost in a user's `env.run`."""
        was_run_externally = self._handled_count > self._handled_count_after_run
        if was_run_externally and len(self.queue.get_pending_events()) != self._scheduled_count:
            self.failure = self.failure or INTERRUPTED_MESSAGE
        try:
            super().run(until, trials)
        finally:
            self._handled_count_after_run = self._handled_count

    def add_immediate_reader(self, reader: Callable[[Array], None], neurons: Array) -> None:
        """Pass the signals and spikes of `neurons` to `reader` after each event."""
        self.flush_events()
        self.event_buffer.add_reader(reader)
        self.state.is_logged[neurons] = 1
        self._event_batch_size = 1
        self.bind_arrays()

    def count_in_flight(self) -> int:
        """Implement `Engine.count_in_flight`."""
        return self._in_flight_count

    def get_in_flight_signals(self) -> Array:
        """Implement `Engine.get_in_flight_signals`."""
        rows = []
        event: Any
        for event in self.queue.get_pending_events():
            _, phase, time, time_error, _, _, synapse, _ = event.key
            if phase == DELIVERY:
                rows.append((time, time_error, synapse, *event.value))
        return np.array(rows, SIGNAL_DTYPE)

    def clear_events(self) -> None:
        """Implement `Engine.clear_events`."""
        for event in self.queue.get_pending_events():
            self.queue.cancel(event)
        self._in_flight_count = 0
        self._scheduled_count = 0

    def load_events(self, signals: Array) -> None:
        """Implement `Engine.load_events`."""
        self.bind_arrays()
        for time, time_error, synapse, *fields in signals.tolist():
            self.schedule_delivery(time, time_error, synapse, Signal(*fields))
        self.execute(Command.REGISTER_EVENTS, np.arange(len(self.state.kind)))

    def bind_arrays(self) -> None:
        """Implement `Engine.bind_arrays`."""
        self.view.bind_arrays(self.state)

    def get_fast_path_counts(self) -> dict[str, int]:
        """Implement `Engine.get_fast_path_counts`."""
        return {}

    def explain_fast_paths(self) -> dict[str, str]:
        """Implement `Engine.explain_fast_paths`."""
        return dict.fromkeys(FAST_PATH_NAMES, 'it needs engine="fused"')

    def _execute(self, command: Command, agents: Array, values: Array) -> Array:
        now = self.now
        results = []
        with self.abort_on_error():
            for agent, value in zip(agents.tolist(), values.tolist(), strict=True):
                results.append(execute_command(self.view, command, agent, now, value))
                if self.view.log_row_count:
                    self.flush_events()
        self.queue.peek()
        return np.array(results, float)
