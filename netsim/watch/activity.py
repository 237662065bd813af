"""The current activity of a network, reconstructed from its event log."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from netsim.files.formatting import format_count
from netsim.simulation.layout.network import Edge
from netsim.simulation.recorders import Event

MAX_RASTER_EVENTS = 5000
MAX_TRIAL_EVENTS = 100


class InFlightSignal(NamedTuple):
    """A signal that has been sent, and not yet delivered, dropped or lost."""

    edge: Edge
    send_time: float
    mean_delay: float

    def compute_progress(self, now: float) -> float:
        """Return the fraction of the mean delay that has elapsed at time `now`, at most 1."""
        if not self.mean_delay:
            return 0.0
        return min((now - self.send_time) / self.mean_delay, 1.0)


class Activity:
    """The signals in flight, the state of each neuron, and the recent events.

    Attributes
    ----------
    in_flight_signals : dict
        By edge and sequence number.
    neuron_states : dict
        The kind of each neuron's latest event, by node.
    raster_events : deque
        The time, kind and node of each neuron event, and of each signal lost on the way to a node.
    trial_events : deque
        The events that started the latest trials.
    """

    def __init__(self, get_mean_delay: Callable[[Edge], float]) -> None:
        self._get_mean_delay = get_mean_delay
        self.in_flight_signals: dict[tuple[Edge, int], InFlightSignal] = {}
        self.neuron_states: dict[Hashable, str] = {}
        self.raster_events: deque[tuple[float, str, Hashable]] = deque(maxlen=MAX_RASTER_EVENTS)
        self.trial_events: deque[Event] = deque(maxlen=MAX_TRIAL_EVENTS)

    def apply_events(self, events: Sequence[Event]) -> None:
        """Update the activity with `events`, which are in time order."""
        for event in events:
            if event.kind == "sent":
                signal = InFlightSignal(event.where, event.time, self._get_mean_delay(event.where))
                self.in_flight_signals[event.where, event.number] = signal
            elif event.kind in ("delivered", "dropped", "lost"):
                del self.in_flight_signals[event.where, event.number]
                if event.kind == "lost":
                    self.raster_events.append((event.time, "lost", event.where[1]))
            elif event.kind == "trial":
                self.trial_events.append(event)
            elif event.kind != "learned":
                self._apply_neuron_event(event)

    def _apply_neuron_event(self, event: Event) -> None:
        kind = event.kind
        if kind == "signal":
            if self.neuron_states.get(event.where) == "spike":
                return  # A win signal duplicates the spike.
            kind = "high" if event.value > 0 else "low"
        self.neuron_states[event.where] = kind
        self.raster_events.append((event.time, kind, event.where))


def format_node(node: Hashable) -> str:
    """Format `node` for display, such as "input 0" for ("input", 0)."""
    return " ".join(map(str, node)) if isinstance(node, tuple) else str(node)


def describe_events(events: Sequence[Event]) -> str:
    """Describe the `events` of one simulation step, and count the signals that it sent."""
    actions = [event for event in events if event.kind not in ("sent", "lost")]
    if any(event.kind == "spike" for event in actions):
        actions = [event for event in actions if event.kind != "signal"]
    phrases = [_describe_event(event) for event in actions]
    sent_events = [event for event in events if event.kind == "sent"]
    if sent_events:
        sender = "it" if actions else format_node(sent_events[0].where[0])
        phrase = f"{sender} sends {format_count(len(sent_events), 'signal')}"
        if lost_count := sum(event.kind == "lost" for event in events):
            phrase += f", {lost_count} lost"
        phrases.append(phrase)
    return "; ".join(phrases)


def _describe_event(event: Event) -> str:
    if event.kind in ("delivered", "dropped"):
        source, target = map(format_node, event.where[:2])
        verb = "reaches" if event.kind == "delivered" else "is out of date at"
        return f"a signal from {source} {verb} {target}"
    name = format_node(event.where)
    return {
        "trial": f"trial {event.trial} begins, on row {event.value:.0f}",
        "signal": f"{name} turns to {event.value:.3g}",
        "ramp": f"{name} starts its ramp",
        "spike": f"{name} fires",
        "inhibited": f"{name} is inhibited",
        "learned": f"it learns with gain {event.value:.3g}",
    }[event.kind]
