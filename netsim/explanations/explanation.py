"""One trial of a race, as data and as text. Times are relative to the start of the trial."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

MAX_PRINTED_ROWS = 8
"""Maximum number of competitors, and of signals, that are printed."""


@dataclass(frozen=True)
class CompetitorRecord:
    """The record of one competitor in a trial. A time or level that does not apply is NaN.

    Attributes
    ----------
    number : int
        The competitor's index.
    label : object
        Its class, or None.
    distance : float
        From its weights at the time of the first spike to the true sample.
    outcome : {"fired", "inhibited", "cut short", "never due", "no ramp"}
        "cut short" means that a later trial restarted the ramp, and "never due" that the ramp
        would end beyond the largest simulation time.
    started, ended : float
        The times at which its ramp started and ended.
    level : float
        The duration that the ramp needed: base + distance as received + timing errors.
    inhibited_by : int or None
        The competitor whose spike stopped it, unless that spike belonged to a later trial.
    stale : int
        The number of this trial's inputs that it had not received when its ramp ended.
    gain : float or None
        The signed size of its learning step, or None if it did not learn.
    """

    number: int
    label: Any
    distance: float
    outcome: Literal["fired", "inhibited", "cut short", "never due", "no ramp"]
    started: float
    level: float
    ended: float
    inhibited_by: int | None
    stale: int
    gain: float | None

    @property
    def due(self) -> float:
        """The time at which its ramp reached its level, or would have reached it."""
        return self.started + self.level

    @property
    def margin(self) -> float:
        """The time from its inhibition to `due`."""
        return self.due - self.ended if self.outcome == "inhibited" else math.nan


@dataclass(frozen=True)
class SignalRecord:
    """The record of one signal to one competitor.

    Attributes
    ----------
    kind : {"input", "label", "inhibition"}
        What the signal carries.
    source : int or None
        The index of an input's feature, or of the competitor that fired.
    target : int
        The index of the receiving competitor.
    sent, arrived : float
        The times of sending and of arrival. `arrived` is NaN for a lost signal.
    fate : {"in time", "late", "lost", "overtaken"}
        Its delivery status. "overtaken" means that a later trial's signal arrived first.
    late_by : float
        The time from its last opportunity to act to its arrival, or NaN.
    """

    kind: Literal["input", "label", "inhibition"]
    source: int | None
    target: int
    sent: float
    arrived: float
    fate: Literal["in time", "late", "lost", "overtaken"]
    late_by: float = math.nan

    def __str__(self) -> str:
        subject = {
            "input": f"input {self.source}",
            "inhibition": f"inhibition from {self.source}",
        }.get(self.kind, self.kind)
        status = {
            "late": f"came {self.late_by:.4g} too late",
            "overtaken": "was overtaken by a later trial's",
        }.get(self.fate, f"was {self.fate}")
        return f"{subject} to competitor {self.target} {status}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """One trial. Print it, or draw it with `plots.race_timeline`. Indices start at 0.

    Attributes
    ----------
    trial, row : int
        The index of the trial, and of the row that it presented.
    label : object
        The class of that row, or None.
    start : float
        The simulation time at which the trial started.
    next_start : float
        The time at which the next trial started, or NaN.
    needed : int
        The number of winners that the rule requires.
    wrong_winner : bool
        Whether the first spike came from a competitor that was not nearest to the true sample.
    winners : tuple of int
        The competitors that fired, in order.
    competitors : tuple of Runner
        The record of each competitor.
    signals : tuple of Passage
        Every spike sent to another competitor, and each input or label that was not in time.
    """

    trial: int
    row: int
    label: Any
    start: float
    next_start: float
    needed: int
    wrong_winner: bool
    winners: tuple[int, ...]
    competitors: tuple[CompetitorRecord, ...]
    signals: tuple[SignalRecord, ...]

    @property
    def several_winners(self) -> bool:
        """Whether more competitors fired than the rule requires."""
        return len(self.winners) > self.needed

    @property
    def nearest(self) -> int:
        """The index of the competitor that was nearest to the true sample."""
        return min(self.competitors, key=lambda competitor: competitor.distance).number

    @property
    def learners(self) -> tuple[int, ...]:
        """The competitors whose weights changed: winners in order, then neighbours on a map."""
        candidates = dict.fromkeys([*self.winners, *range(len(self.competitors))])
        return tuple(index for index in candidates if self.competitors[index].gain)

    @property
    def mishaps(self) -> tuple[SignalRecord, ...]:
        """The signals that were late, lost or overtaken."""
        return tuple(signal for signal in self.signals if signal.fate != "in time")

    @property
    def verdict(self) -> str:
        """A phrase that classifies the trial."""
        count = len(self.winners)
        if self.needed > 2 and count and not self.wrong_winner:
            return f"{count} of {self.needed} fired, the nearest first"
        if count < self.needed and not self.wrong_winner:
            return "a winner with no partner" if count else "no winner"
        if self.several_winners:
            suffix = ", the wrong one first" if self.wrong_winner else ""
            return f"{count} winners{suffix}"
        return "the wrong winner" if self.wrong_winner else "a clean win"

    def get_leading_competitors(self, count: int) -> list[CompetitorRecord]:
        """Return the `count` competitors that fired or were due earliest, in that order.

        The first winner and the nearest competitor take precedence over all others.
        """
        spike_ranks = {index: rank for rank, index in enumerate(self.winners)}

        def get_sort_key(competitor: CompetitorRecord) -> tuple[float, ...]:
            due = math.inf if math.isnan(competitor.due) else competitor.due
            return spike_ranks.get(competitor.number, math.inf), due, competitor.distance

        required = {self.nearest, *self.winners[:1]}
        ranked = sorted(
            self.competitors,
            key=lambda competitor: (competitor.number not in required, get_sort_key(competitor)),
        )
        return sorted(ranked[:count], key=get_sort_key)

    def __repr__(self) -> str:
        class_text = "" if self.label is None else f" of class {self.label}"
        lines = [
            f"Trial {self.trial}, on row {self.row}{class_text}: {self.verdict}.",
            f"Competitor {self.nearest} was nearest. "
            f"Times count from the trial's start, at {self.start:.6g}.",
            *self._format_resolution_warning(),
            "",
            *self._format_competitor_table(),
            "",
            *self._format_signal_failures(),
        ]
        return "\n".join(lines)

    def _format_resolution_warning(self) -> Iterator[str]:
        resolution = math.ulp(self.start)
        if any(
            resolution > 1e-4 * competitor.level > 0
            for competitor in self.get_leading_competitors(2)
        ):
            yield (
                f"The clock is so far on that they are rounded to {resolution:.2g}. "
                "The order is exact."
            )

    def _format_competitor_table(self) -> Iterator[str]:
        printed = self.get_leading_competitors(MAX_PRINTED_ROWS)
        has_labels = self.label is not None
        class_header = ["class"] if has_labels else []
        rows = [["competitor", *class_header, "distance", "ramp from", "due", "outcome"]]
        for competitor in printed:
            values = competitor.distance, competitor.started, competitor.due
            value_cells = ["-" if math.isnan(value) else f"{value:.4g}" for value in values]
            class_cells = [str(competitor.label)] if has_labels else []
            outcome = _format_outcome(competitor)
            rows.append([str(competitor.number), *class_cells, *value_cells, outcome])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for *cells, outcome in rows:
            yield "  ".join(["", *map(str.rjust, cells, widths[:-1], strict=True), outcome])
        printed_indices = {competitor.number for competitor in printed}
        omitted = [
            competitor.outcome
            for competitor in self.competitors
            if competitor.number not in printed_indices
        ]
        if omitted:
            yield f"  and {len(omitted)} more: {_format_counts(omitted)}"

    def _format_signal_failures(self) -> Iterator[str]:
        if not self.mishaps:
            yield "No signal was late or lost."
            return
        yield f"Signals: {_format_counts([signal.fate for signal in self.mishaps])}."
        printed = self.get_leading_competitors(MAX_PRINTED_ROWS)
        ranks = {competitor.number: rank for rank, competitor in enumerate(printed)}
        signals = sorted(self.mishaps, key=lambda signal: ranks.get(signal.target, len(ranks)))
        yield from (f"  {signal}" for signal in signals[:MAX_PRINTED_ROWS])
        if len(signals) > MAX_PRINTED_ROWS:
            yield f"  and {len(signals) - MAX_PRINTED_ROWS:,} more"


def _format_outcome(competitor: CompetitorRecord) -> str:
    end_time = f"{competitor.ended:.4g}"
    inhibitor = "a later trial" if competitor.inhibited_by is None else competitor.inhibited_by
    text = {
        "fired": f"fired at {end_time}",
        "inhibited": f"inhibited by {inhibitor} at {end_time}, with {competitor.margin:.4g} to go",
        "cut short": f"cut short by a later trial at {end_time}",
    }.get(competitor.outcome, competitor.outcome)
    if competitor.stale:
        noun = "inputs" if competitor.stale > 1 else "input"
        text += f", on {competitor.stale} stale {noun}"
    if competitor.outcome == "fired" or competitor.gain is not None:
        text += f"; {_format_gain(competitor.gain)}"
    return text


def _format_gain(gain: float | None) -> str:
    if gain is None:
        return "did not learn: its label or partner never came"
    if gain == 0:
        return "its rule left it in place"
    return f"learned: {abs(gain):.3g} {'towards' if gain > 0 else 'away from'} the sample"


def _format_counts(values: Sequence[str]) -> str:
    return ", ".join(f"{count:,} {value}" for value, count in Counter(values).items())
