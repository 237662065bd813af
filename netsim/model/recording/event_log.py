"""Append events to a buffer, which the engine passes on to recorders."""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import EdgeType, EventType
from netsim.model.schema import FLAG, INDEX, NONE, scalar, state_array
from netsim.model.topology import Signal

if TYPE_CHECKING:
    from netsim.model.state import State

EVENT_NAMES = tuple(event_type.name.lower() for event_type in EventType)
EDGE_EVENT_NAMES = EVENT_NAMES[: EventType.SIGNAL]


class EventLogState:
    """Which events are logged, and the columns of the buffer."""

    logs_all_events: int = scalar(int)
    is_logged: Array = state_array(FLAG, "neuron")  # its signals and spikes are
    log_row_count: int = scalar(int)
    log_time: Array = state_array(float)
    log_event: Array = state_array(FLAG)
    log_agent: Array = state_array(INDEX)
    log_value: Array = state_array(float)
    log_trial: Array = state_array(INDEX)
    log_number: Array = state_array(int)
    log_origin: Array = state_array(INDEX)


def log_event(
    state: State, event_type: int, agent: int, value: float, trial: int, number: int, origin: int
) -> None:
    """Append a row to the buffer. The engine ensures capacity for all rows of one event."""
    row = state.log_row_count
    state.log_row_count += 1
    state.log_time[row] = state.now
    state.log_event[row] = event_type
    state.log_agent[row] = agent
    state.log_value[row] = value
    state.log_trial[row] = trial
    state.log_number[row] = number
    state.log_origin[row] = origin


def log_signal(state: State, event_type: int, synapse: int, signal: Signal) -> None:
    """Log that `signal` to `synapse` was sent, lost, delivered or dropped."""
    origin = signal.origin if state.edge_type[synapse] == EdgeType.SPIKE else NONE
    log_event(state, event_type, synapse, signal.value, signal.trial, signal.number, origin)
