"""The timeline of one trial of a race, with a row for each competitor."""

import math
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from netsim.descriptions.checks import check_int
from netsim.plots.style import COLOURS, escape_text, styled_plot

if TYPE_CHECKING:
    from netsim.explanations.explanation import CompetitorRecord, Explanation, SignalRecord

TimeLimits = tuple[float, float]

RAMP_HEIGHT = 0.55
"""The height of a ramp at its threshold, as a fraction of a row."""
BLUE, RED, GREEN, _, ORANGE, _, GREY = COLOURS
SYMBOL_STYLES: dict[str, dict[str, Any]] = {
    "ramp": {"color": BLUE},
    "ramp, had it gone on": {"color": GREY, "linestyle": ":", "linewidth": 1.5},
    "threshold": {"color": "0.7", "linewidth": 1},
    "spike": {"color": "black", "marker": "*", "markersize": 17, "linestyle": ""},
    "inhibition": {"color": RED, "marker": "v", "markersize": 10, "linestyle": ""},
    "too late": {"color": RED, "marker": "v", "markersize": 10, "linestyle": "", "mfc": "white"},
    "lost": {"color": RED, "marker": "x", "markersize": 10, "linestyle": "", "mew": 2.5},
    "late input": {"color": ORANGE, "marker": "d", "linestyle": ""},
    "next trial": {"color": GREEN, "linestyle": "--"},
}


@styled_plot
def race_timeline(
    ax: Axes, explanation: Explanation, rows: int = 5, zoom: bool = True, legend: bool = True
) -> None:
    """Draw the ramps, spikes and inhibition of one trial.

    Each competitor that is drawn has a ramp, and fires if the ramp reaches its threshold.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    explanation : Explanation
        The result of `netsim.explain`.
    rows : int, default 5
        Maximum number of competitors to draw, at least 2: the first to fire and the nearest, then
        those that fired or came closest to firing.
    zoom : bool, default True
        Whether to restrict the time axis to the ends of the ramps, if they span only a small part
        of the trial.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    competitors = explanation.get_leading_competitors(check_int("rows", rows, 2))
    baselines = {competitor.number: -float(row) for row, competitor in enumerate(competitors)}
    time_limits = _compute_time_limits(explanation, competitors, zoom=zoom)
    left, right = time_limits
    for competitor in competitors:
        _draw_ramp(ax, competitor, baselines[competitor.number], time_limits)
    for signal in explanation.signals:
        if signal.target in baselines:
            _draw_signal(ax, signal, explanation, baselines)
    if any(_reaches_next_trial(competitor, explanation) for competitor in competitors):
        ax.axvline(explanation.next_start, label="next trial", **SYMBOL_STYLES["next trial"])
    row_labels = [_format_row_label(competitor, explanation) for competitor in competitors]
    ax.set_yticks([baseline + RAMP_HEIGHT / 2 for baseline in baselines.values()], row_labels)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set(xlim=(left, right), ylim=(0.75 - len(competitors), 1))
    ax.set_xlabel("time, zoomed in on the ramps' ends" if left else "time since the trial began")
    total_count = len(explanation.competitors)
    ax.set_ylabel(
        f"competitor ({len(competitors)} of {total_count})"
        if len(competitors) < total_count
        else "competitor"
    )
    ax.set_title(f"Trial {explanation.trial}: {explanation.verdict}")
    if legend:
        ax.legend(handles=race_legend(ax), ncols=3, loc="upper right", bbox_to_anchor=(1, -0.2))


def race_legend(*axes: Axes) -> list[Line2D]:
    """Return legend handles for the symbols that one or more timelines use.

    Parameters
    ----------
    *axes : matplotlib.axes.Axes
        Axes on which `race_timeline` has drawn.

    Returns
    -------
    list of matplotlib.lines.Line2D
        Handles to pass to `Axes.legend` or `Figure.legend`.
    """
    used_labels = {line.get_label() for ax in axes for line in ax.lines}
    return [
        Line2D([], [], label=name, **style)
        for name, style in SYMBOL_STYLES.items()
        if name in used_labels
    ]


def _compute_time_limits(
    explanation: Explanation, competitors: list[CompetitorRecord], *, zoom: bool
) -> TimeLimits:
    """Return time limits that include every ramp's end and the runner-up's scheduled spike.

    The scheduled spikes of more distant competitors are excluded, since they would compress the
    plot.
    """
    times = [competitor.ended for competitor in competitors]
    times += [competitor.due for competitor in competitors[: explanation.needed + 1]]
    times += [
        signal.arrived
        for signal in explanation.signals
        if signal.kind == "inhibition" and signal.source in explanation.winners[:1]
    ]
    times = [time for time in times if time > 0] or [1.0]
    first = min(times)
    last = max(times)
    span = last - first
    if zoom and 1e-9 * last < span < first / 4:
        return first - 1.5 * span, last + 1.2 * span
    return 0.0, 1.3 * last


def _reaches_next_trial(competitor: CompetitorRecord, explanation: Explanation) -> bool:
    return competitor.outcome == "cut short" or competitor.ended > explanation.next_start


def _draw_symbol(ax: Axes, name: str, times: Any, heights: Any, **options: Any) -> None:
    ax.plot(times, heights, label=name, **SYMBOL_STYLES[name] | options)


def _draw_ramp(
    ax: Axes, competitor: CompetitorRecord, baseline: float, time_limits: TimeLimits
) -> None:
    _draw_symbol(ax, "threshold", time_limits, [baseline + RAMP_HEIGHT] * 2, zorder=0)
    if math.isnan(competitor.ended):
        return
    start = max(competitor.started, time_limits[0])
    times = [start, competitor.ended]
    heights = [baseline, baseline + RAMP_HEIGHT * _compute_ramp_progress(competitor, start)]
    ax.fill_between(times, baseline, heights, color=BLUE, alpha=0.3, linewidth=0)
    _draw_symbol(ax, "ramp", times, heights)
    if competitor.margin > 0:
        remaining_times = [competitor.ended, competitor.due]
        _draw_symbol(
            ax, "ramp, had it gone on", remaining_times, [heights[1], baseline + RAMP_HEIGHT]
        )
    if competitor.outcome == "fired":
        _draw_symbol(ax, "spike", competitor.ended, baseline + RAMP_HEIGHT, zorder=4)


def _compute_ramp_progress(competitor: CompetitorRecord, start: float) -> float:
    """Return the completed fraction of the ramp from `start` to threshold, or 0 if aborted."""
    if competitor.outcome == "cut short":
        return 0.0
    return (competitor.ended - start) / (competitor.due - start) if competitor.margin > 0 else 1.0


def _draw_signal(
    ax: Axes, signal: SignalRecord, explanation: Explanation, baselines: dict[int, float]
) -> None:
    baseline = baselines[signal.target]
    competitor = explanation.competitors[signal.target]
    if signal.kind != "inhibition":
        if signal.kind == "input" and signal.fate == "late":
            _draw_symbol(ax, "late input", signal.arrived, baseline)
        return
    if signal.fate == "in time" and signal.source != competitor.inhibited_by:
        return  # the signal had no effect
    if signal.fate != "in time" and signal.source not in explanation.winners[: explanation.needed]:
        return
    name = {"in time": "inhibition", "late": "too late"}.get(signal.fate, "lost")
    time = signal.sent if name == "lost" else signal.arrived
    marker_height = baseline + RAMP_HEIGHT + 0.06
    if signal.source in baselines:
        source_height = baselines[signal.source] + RAMP_HEIGHT
        ax.plot(
            [signal.sent, time], [source_height, marker_height], color=RED, linewidth=1, alpha=0.6
        )
    if name == "inhibition":
        ax.plot([time, time], [marker_height, baseline], color=RED)
    _draw_symbol(ax, name, time, marker_height, zorder=3)


def _format_row_label(competitor: CompetitorRecord, explanation: Explanation) -> str:
    name = str(competitor.number)
    if competitor.label is not None:
        label = str(competitor.label)
        label = label if len(label) <= 14 else label[:13] + "…"
        name += f", class {escape_text(label)}" if len(label) <= 3 else f", {escape_text(label)}"
    notes = []
    if competitor.number == explanation.nearest:
        notes.append("nearest")
    if competitor.gain:
        notes.append("learns")
    if competitor.stale:
        notes.append(f"{competitor.stale} stale")
    if competitor.outcome not in ("fired", "inhibited"):
        notes.append(competitor.outcome)
    return f"{name}\n({', '.join(notes)})" if notes else name
