"""The clock, timers, and the order of events.

A time is a float plus its rounding error, so that within a trial a large clock value absorbs no
delay. An event whose time has passed happens now. At one simulation time the order is:

1. deliveries, by their time, sender, signal number and synapse;
2. reactions, by neuron;
3. timers, by their time, rank and index.
"""

import math
from typing import TYPE_CHECKING, Any

from netsim.arrays import Array
from netsim.model.inlining import inline
from netsim.model.schema import FLAG, record_field, scalar, state_array

if TYPE_CHECKING:
    from netsim.model.state import State

TIMERS_PER_NEURON = 2
FIRST_RANK = -math.inf
LAST_RANK = math.inf


class TimerState:
    """The clock and each neuron's pending events. A timer that is not set has an infinite time."""

    now: float = scalar(float, saved="clock.time")
    time_error: float = scalar(float, saved="clock.residue")
    timer_time: Array = state_array(float, "timer", math.inf, saved="timers.time")
    timer_time_error: Array = state_array(float, "timer", saved="timers.residue")
    timer_rank: Array = state_array(float, "timer", saved="timers.rank")
    reaction_due: Array = record_field(FLAG, saved="neurons.reaction_due")


@inline
def get_main_timer(neuron: Any) -> Any:
    """Return the timer for a neuron's ticks, ramps or trials. It also takes an array."""
    return TIMERS_PER_NEURON * neuron


@inline
def get_auxiliary_timer(neuron: Any) -> Any:
    """Return a neuron's check timer, or the timer that ends a competitor's win signal."""
    return TIMERS_PER_NEURON * neuron + 1


@inline
def get_timer_owner(timer: Any) -> Any:
    """Return the neuron that `timer` belongs to."""
    return timer >> 1


def add_time_compensated(time: float, time_error: float, delay: float) -> tuple[float, float]:
    """Return `time + time_error + delay` as a float and its rounding error."""
    total = time + delay
    delay_part = total - time
    error = ((time - (total - delay_part)) + (delay - delay_part)) + time_error
    rounded = total + error
    return rounded, error - (rounded - total)


def is_future(state: State, time: float, time_error: float) -> bool:
    """Return whether `time + time_error` is later than the clock."""
    return time > state.now or (time == state.now and time_error > state.time_error)


def advance_clock(state: State, time: float) -> None:
    """Move the clock to `time`, if that is later."""
    if time > state.now:
        state.now = time
        state.time_error = 0.0


@inline
def reset_time_error(state: State) -> None:
    """Discard the clock's rounding error, so that later delays get its full resolution."""
    state.time_error = 0.0


def set_timer(state: State, timer: int, time: float, time_error: float, rank: float) -> None:
    """Set `timer` to expire at `time + time_error`. `rank` breaks ties, lowest first."""
    state.timer_time[timer] = time
    state.timer_time_error[timer] = time_error
    state.timer_rank[timer] = rank
    state.reschedule_timer(timer)


def clear_timer(state: State, timer: int) -> None:
    """Cancel `timer`."""
    state.timer_time[timer] = math.inf
    state.reschedule_timer(timer)


@inline
def request_reaction(state: State, neuron: int) -> None:
    """Make `neuron` react once at this time, however many signals it receives."""
    if not state.reaction_due[neuron]:
        state.reaction_due[neuron] = 1
        state.schedule_reaction(neuron)


@inline
def begin_reaction(state: State, neuron: int) -> None:
    """Mark the requested reaction of `neuron` as handled."""
    state.reaction_due[neuron] = 0
