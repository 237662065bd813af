"""Extract one trial from the event log of a graph from `race_graph`."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from netsim.descriptions.competitive import ALL_COMPETITORS, FIRST
from netsim.explanations.explanation import CompetitorRecord, SignalRecord
from netsim.model.race.inhibition import get_required_spike_count, is_inhibiting
from netsim.simulation.recorders import Event


class LogEntry(NamedTuple):
    """An event's index in the log, which orders simultaneous events, and its time and value."""

    log_index: float
    time: float
    value: float


NEVER = LogEntry(math.inf, math.nan, math.nan)
"""The entry of an event that did not occur."""


class InhibitionRule(NamedTuple):
    """Determines which spikes inhibit a competitor in one trial.

    Attributes
    ----------
    winner_mode : int
        The law's `winners`.
    is_correct : list of bool
        Whether each competitor has the trial's label.
    """

    winner_mode: int
    is_correct: list[bool]

    def select_inhibitors(self, competitor: int, senders: Iterable[int]) -> list[int]:
        """Return those of `senders` that count against `competitor`, if they suffice to stop it.

        Under a law that inhibits nobody, every spike counts, since it raises the rank.
        """
        if self.winner_mode == ALL_COMPETITORS:
            return list(senders)
        # The rule only compares classes with the label, so two classes suffice: 1 is the label.
        classes = list(map(int, self.is_correct))
        inhibitors = [
            sender
            for sender in senders
            if is_inhibiting(self.winner_mode, classes[competitor], classes[sender], 1)
        ]
        return inhibitors if len(inhibitors) >= get_required_spike_count(self.winner_mode) else []


class TrialLog:
    """The events that affect one trial, which may be interleaved with those of other trials.

    `start_time` and `first_spike_time` are simulation times. All other times are relative to
    `start_time`. The dictionaries are keyed by competitor index.
    """

    def __init__(self, trial: int) -> None:
        self.trial = trial
        self.row = -1
        self.start_time = math.nan
        self.first_spike_time = math.nan
        self.next_start = math.nan
        self.spikes: dict[int, LogEntry] = {}
        self._event_count = 0
        self._in_flight_count = 0
        self._ramp_starts: dict[int, LogEntry] = {}
        self._next_ramp_starts: dict[int, LogEntry] = {}
        self._ramp_ends: dict[int, tuple[Any, LogEntry]] = {}  # with the outcome
        self._gains: dict[int, float] = {}
        self._inhibitors: dict[int, int] = {}
        self._received_later_spike: set[int] = set()  # of a later trial, before the ramp ended
        self._timely_input_counts: Counter[int] = Counter()  # received before the ramp ended
        self._arrivals: list[tuple[Event, LogEntry]] = []

    @property
    def is_complete(self) -> bool:
        """Whether the trial has started, and has no signal in flight and no running ramp."""
        have_ramps_ended = self._ramp_starts.keys() <= self._ramp_ends.keys()
        return self.row >= 0 and not self._in_flight_count and have_ramps_ended

    def add_events(self, events: Iterable[Event]) -> None:
        """Process the next `events` of the simulation's log."""
        for event in events:
            self._event_count += 1
            if event.kind == "trial" and event.trial == self.trial:
                self.start_time = event.time
                self.row = int(event.value)
            entry = LogEntry(self._event_count, event.time - self.start_time, event.value)
            if event.trial == self.trial:
                self._add_own_event(event, entry)
            elif event.trial > self.trial:
                self._add_later_event(event, entry)

    def _add_own_event(self, event: Event, entry: LogEntry) -> None:
        if event.kind == "sent":
            self._in_flight_count += 1
        elif event.kind in ("delivered", "lost", "dropped"):
            self._in_flight_count -= 1
            self._add_arrival(event, entry)
        elif event.kind == "ramp":
            self._ramp_starts[event.where[1]] = entry
        elif event.kind == "spike":
            if not self.spikes:
                self.first_spike_time = event.time
            self.spikes[event.where[1]] = entry
            self._ramp_ends[event.where[1]] = "fired", entry
        elif event.kind == "inhibited":
            self._ramp_ends[event.where[1]] = "inhibited", entry
            self._inhibitors[event.where[1]] = event.origin[1]
        elif event.kind == "learned":
            self._gains[event.where[1]] = event.value

    def _add_arrival(self, event: Event, entry: LogEntry) -> None:
        source, target = event.where
        if target == "interneuron":
            return
        self._arrivals.append((event, entry))
        competitor = target[1]
        if event.kind == "delivered" and competitor not in self._ramp_ends and source[0] == "input":
            self._timely_input_counts[competitor] += 1

    def _add_later_event(self, event: Event, entry: LogEntry) -> None:
        if event.kind == "trial" and event.trial == self.trial + 1:
            self.next_start = entry.time
        elif event.kind == "ramp":
            competitor = event.where[1]
            self._next_ramp_starts.setdefault(competitor, entry)
            if competitor in self._ramp_starts:
                self._ramp_ends.setdefault(competitor, ("cut short", entry))
        elif event.kind == "delivered" and event.where[0] == "interneuron":
            competitor = event.where[1][1]
            if competitor not in self._ramp_ends:
                self._received_later_spike.add(competitor)

    def build_competitor_record(
        self, competitor: int, *, label: Any, distance: float, feature_count: int, slowness: float
    ) -> CompetitorRecord:
        """Return the record of `competitor`, whose clock stretches its ramp by `slowness`."""
        start = self._ramp_starts.get(competitor, NEVER)
        default_outcome = "no ramp" if start is NEVER else "never due"
        outcome, end = self._ramp_ends.get(competitor, (default_outcome, NEVER))
        levels = {"fired": slowness * (start.value + end.value), "inhibited": end.value}
        inhibitor = self._inhibitors.get(competitor)
        return CompetitorRecord(
            number=competitor,
            label=label,
            distance=distance,
            outcome=outcome,
            started=start.time,
            level=levels.get(outcome, math.nan),
            ended=end.time,
            inhibited_by=None if competitor in self._received_later_spike else inhibitor,
            stale=0 if end is NEVER else feature_count - self._timely_input_counts[competitor],
            gain=self._gains.get(competitor),
        )

    def iterate_signal_records(self, rule: InhibitionRule) -> Iterator[SignalRecord]:
        """Yield every spike sent to another competitor, and each input or label not in time."""
        for event, entry in self._arrivals:
            sender, (_, target) = event.where
            kind: Any = {"interneuron": "inhibition", "teacher": "label"}.get(sender, "input")
            source = sender[1] if kind == "input" else None
            sent_time = 0.0
            if kind == "inhibition":
                source = event.origin[1]
                sent_time = self.spikes[source].time
            status: Any = {"lost": "lost", "dropped": "overtaken"}.get(event.kind, "in time")
            deadline = self._get_deadline(kind, source, target, rule)
            late_by = math.nan
            if status == "in time" and entry.log_index > deadline.log_index:
                status = "late"
                late_by = entry.time - deadline.time
            is_reported = source != target if kind == "inhibition" else status != "in time"
            if is_reported:
                arrival_time = math.nan if status == "lost" else entry.time
                yield SignalRecord(kind, source, target, sent_time, arrival_time, status, late_by)

    def _get_deadline(self, kind: str, source: Any, target: int, rule: InhibitionRule) -> LogEntry:
        """Return the last event before which a signal would have affected competitor `target`."""
        next_ramp_start = self._next_ramp_starts.get(target, NEVER)
        if kind == "input":
            return self._ramp_ends[target][1] if target in self._ramp_ends else next_ramp_start
        if target not in self.spikes:
            return NEVER
        earlier_winners = itertools.takewhile(lambda winner: winner != target, self.spikes)
        if kind == "inhibition" and source in rule.select_inhibitors(target, earlier_winners):
            return self.spikes[target]
        is_awaited = target not in self._gains and (kind == "label" or rule.winner_mode > FIRST)
        return next_ramp_start if is_awaited else NEVER
