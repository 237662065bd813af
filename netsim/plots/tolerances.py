"""Plots of tolerance studies."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, LogLocator

from netsim.descriptions.checks import check_choice
from netsim.errors import InputError
from netsim.plots.style import COLOURS, MARKERS, escape_text, styled_plot
from netsim.plots.sweeps import format_axis_label, get_estimates_with_bounds
from netsim.studies.formatting import format_level, format_name, format_number

if TYPE_CHECKING:
    import pandas as pd

    from netsim.studies.limits import Tolerance

MAX_LINEAR_LEVEL_RATIO = 40
"""Levels that span a larger ratio get a logarithmic axis."""
MAX_LINEAR_DROP_RATIO = 8
"""If a drop exceeds this multiple of the allowed drop, large drops get a logarithmic axis."""
LINEAR_DROP_RATIO = 2
"""The multiple of the allowed drop up to which that axis stays linear."""
METRIC_COLOURS = (COLOURS[0], COLOURS[1], COLOURS[3], COLOURS[4])
SHARED_METRIC_COLOUR = COLOURS[2]


@styled_plot
def tolerance_limits(ax: Axes, result: Tolerance) -> None:
    """Plot the limits of all faults side by side, each with its interval.

    An estimator's times are shown in median gaps. The axis is logarithmic in the magnitude of each
    level. An open marker with an arrow is a level that held, beyond which no limit was reached.

    Parameters
    ----------
    result : Tolerance
        The result of `tolerance`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.
    """
    from netsim.studies import glossary

    rows: list[Any] = list(result.tightest_limits().itertuples())
    units = {row.fault: glossary.get_fault_unit(result, row.fault) for row in rows}
    unit_order = list(dict.fromkeys(units.values()))
    rows.sort(key=lambda row: unit_order.index(units[row.fault]))
    labels = []
    for position, row in enumerate(rows):
        is_in_gaps = not math.isnan(row.relative_limit)
        scale = result.median_gap if is_in_gaps else 1
        limit, low, high = (abs(level) / scale for level in (row.limit, row.low, row.high))
        value = format_level(row.limit / scale, row.origin / scale) or "none"
        unit = "gaps" if is_in_gaps else units[row.fault]
        value = f"{value} {unit}".strip() if row.decided else "undecided"
        labels.append(escape_text(f"{format_name(row.fault)}\n{value}"))
        if not limit > 0:
            continue
        colour = COLOURS[0] if row.decided else COLOURS[1]
        if row.reached:
            ax.plot([low, high], [position] * 2, "|-", color=colour, markersize=9)
            ax.plot(limit, position, "o", color=colour)
        else:
            ax.plot(limit, position, "o", color=colour, markerfacecolor="white")
            is_growing = (row.low < row.origin) == (row.limit < 0)
            arrow = {"arrowstyle": "<-", "color": colour, "shrinkB": 4}
            offset = (26 if is_growing else -26, 0)
            ax.annotate("", (limit, position), offset, "data", "offset points", arrowprops=arrow)
    if ax.lines:
        ax.set_xscale("log")
        smallest, largest = ax.dataLim.minposx, ax.dataLim.x1
        padding = max(3, (largest / smallest) ** 0.15)
        ax.set_xlim(smallest / padding, largest * padding)
        _format_level_ticks(ax)
    ax.set_yticks(range(len(rows)), labels, size=11)
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel="limit in its own unit (log scale)")
    ax.grid(color="0.9")


@styled_plot
def tolerance_curve(ax: Axes, result: Tolerance, fault: str) -> None:
    """Plot the drop at each level of a fault, with its limits and any diverged or failed runs.

    Bars are 95% intervals, and a hollow marker is a level that was only screened with fewer seeds.
    Metrics with identical drops share one line. A logarithmic axis or part of one is labelled.

    Parameters
    ----------
    result : Tolerance
        The result of `tolerance`.
    fault : str
        The name of one of its faults.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.
    """
    from netsim.studies import wording

    check_choice("fault", fault, result.settings["order"])
    rows = result.curves[(result.curves["fault"] == fault) & result.curves["drop"].notna()]
    levels = rows["level"][rows["level"] != 0]
    is_log = len(levels) > 1 and 0 < MAX_LINEAR_LEVEL_RATIO * levels.min() < levels.max()
    if is_log:
        rows = rows[rows["level"] != 0]
    factor = wording.get_drop_unit(result, result.score)[0]
    allowed_drop = factor * result.drop
    limits = result.limits[(result.limits["fault"] == fault) & result.limits["reached"]]
    limits = limits[limits["limit"] > 0] if is_log else limits.dropna(subset="limit")
    limit_by_metric = dict(zip(limits["figure"], limits["limit"], strict=True))

    colours = _draw_drops(ax, result, rows, factor)
    ax.axhline(allowed_drop, color="black", linewidth=1.2, label="allowed")
    ax.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    ax.set_xscale("log" if is_log else "linear")
    ax.set_xlabel(_format_fault_label(result, fault, is_log=is_log))
    ax.set_ylabel(escape_text(wording.format_drop_label(result, result.score)))
    _scale_drop_axis(ax, allowed_drop)
    bottom, _ = ax.set_ylim(ax.get_ylim())
    for metric, limit in limit_by_metric.items():
        if metric in result.bounds:
            label = f"{format_name(metric)} {format_number(result.bounds[metric])}"
            ax.axvline(limit, color="0.4", linestyle="-.", label=escape_text(label))
        elif metric in colours:
            ax.vlines(limit, bottom, allowed_drop, colours[metric], ":")
    _mark_broken_levels(ax, rows)
    if rows["relative_level"].notna().any():
        _add_gap_axis(ax, result.median_gap)
    _format_level_ticks(ax)
    ax.legend(fontsize=11, handlelength=1.2, handletextpad=0.4, labelspacing=0.25, borderpad=0.2)


@styled_plot
def tolerance_border(ax: Axes, result: Tolerance) -> None:
    """Plot the levels of the study's `pair` of faults that hold together.

    Parameters
    ----------
    result : Tolerance
        The result of `tolerance` with a `pair`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.
    """
    if result.border.empty:
        raise InputError("the study has no border: give it a pair of faults that both have limits")
    x, y = result.border.columns
    limits = result.tightest_limits().set_index("fault")
    x_origin, y_origin = limits["origin"][[x, y]]
    x_limit, y_limit = limits["limit"][[x, y]]
    xs = [x_limit, *result.border[x], x_origin]
    ys = [y_origin, *result.border[y], y_limit]
    ax.fill([x_origin, *xs], [y_origin, *ys], color=COLOURS[0], alpha=0.15)
    ax.plot(xs, ys, "o-", color=COLOURS[0], clip_on=False, label="held together")
    corners = [x_limit, x_limit, x_origin], [y_origin, y_limit, y_limit]
    ax.plot(*corners, ":", color="0.4", label="limits, one at a time")
    ax.set(xlabel=_format_fault_label(result, x), ylabel=_format_fault_label(result, y))
    ax.use_sticky_edges = False
    vertical = "lower" if y_origin <= y_limit else "upper"
    horizontal = "left" if x_origin <= x_limit else "right"
    location: Any = f"{vertical} {horizontal}"
    ax.legend(loc=location, frameon=False, borderaxespad=1.5)


def _draw_drops(ax: Axes, result: Tolerance, rows: pd.DataFrame, factor: float) -> dict[str, str]:
    """Draw a line for each group of metrics with equal drops, and return the lines' colours."""
    from netsim.studies import glossary

    groups: dict[bytes, list[str]] = {}
    for metric, curve in rows[~rows["figure"].isin(result.bounds)].groupby("figure", sort=False):
        groups.setdefault(curve["drop"].to_numpy(np.float32).tobytes(), []).append(str(metric))
    colours = {}
    for index, metrics in enumerate(groups.values()):
        curve = rows[rows["figure"] == metrics[0]]
        is_shared = len(metrics) > 1
        colour = SHARED_METRIC_COLOUR if is_shared else METRIC_COLOURS[index % len(METRIC_COLOURS)]
        colours[metrics[0]] = colour
        label = escape_text(
            ",\n".join(glossary.format_metric(result, metric) for metric in metrics)
        )
        drop, low, high = factor * get_estimates_with_bounds(curve, "drop")
        levels = curve["level"].to_numpy()
        # The first line is thicker, so that it shows beneath the others.
        marker: Any = {"marker": MARKERS[index % len(MARKERS)], "markersize": 5 if index else 7}
        ax.plot(levels, drop, color=colour, label=label, linewidth=1.5 if index else 2.5, **marker)
        is_screened = curve["seeds"].to_numpy() < len(result.settings["seeds"])
        hollow: Any = {"linestyle": "", "color": colour, "markerfacecolor": "white"}
        ax.plot(levels[is_screened], drop[is_screened], **hollow, **marker)
        is_full = ~is_screened
        ax.vlines(levels[is_full], low[is_full], high[is_full], colour, linewidth=1.2, alpha=0.7)
    return colours


def _format_fault_label(result: Tolerance, fault: str, *, is_log: bool = False) -> str:
    from netsim.studies import glossary

    notes = [glossary.get_fault_unit(result, fault), "log scale" if is_log else ""]
    name = escape_text(format_name(fault))
    return f"{name} ({', '.join(filter(None, notes))})" if any(notes) else format_axis_label(fault)


def _format_level_ticks(ax: Axes) -> None:
    left, right = ax.get_xlim()
    if ax.get_xscale() == "log":
        # A short axis may span only one power of ten.
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1, 3) if right < 150 * left else (1,), numticks=6)
        )
    ax.xaxis.set_major_formatter("{x:g}")  # this also draws much faster than powers of ten
    ax.minorticks_off()


def _add_gap_axis(ax: Axes, median_gap: float) -> None:
    functions: Any = (lambda time: time / median_gap, lambda gaps: gaps * median_gap)
    gap_axis = ax.secondary_xaxis("top", functions=functions)
    gap_axis.set_xlabel("in median gaps", size=11)
    gap_axis.xaxis.set_major_formatter("{x:g}")
    gap_axis.tick_params(labelsize=11)
    gap_axis.minorticks_off()


def _scale_drop_axis(ax: Axes, allowed_drop: float) -> None:
    """Compress large drops, which on a linear axis would hide where the curves cross."""
    bottom, top = ax.dataLim.intervaly
    if top < 3 * allowed_drop:
        ax.set_ylim(top=4 * allowed_drop)  # leaves space for the legend
    if not 0 < MAX_LINEAR_DROP_RATIO * allowed_drop < top:
        return
    threshold = LINEAR_DROP_RATIO * allowed_drop
    ax.set_yscale("symlog", linthresh=threshold, linscale=0.8)
    decades = 10.0 ** np.arange(np.log10(top / allowed_drop) + 1)
    ticks = allowed_drop * np.outer(decades, [1, 2, 5]).ravel()
    if len(ticks) > 12:
        ticks = ticks[:: 3 * (len(ticks) // 18 + 1)]
    ax.yaxis.set_major_locator(FixedLocator([*-ticks[::-1], 0, *ticks]))
    ax.yaxis.set_major_formatter("{x:g}")
    bottom, top = ax.set_ylim(1.2 * bottom - 0.2 * allowed_drop, 1.2 * top)
    shading: Any = {"color": "0.92", "zorder": -1, "linewidth": 0}
    ax.axhspan(threshold, top, **shading)
    ax.text(
        0.99,
        threshold,
        f"log scale\nabove {format_number(threshold)}",
        transform=ax.get_yaxis_transform(),
        horizontalalignment="right",
        verticalalignment="bottom",
        size=11,
        color="0.3",
    )
    if bottom < -threshold:
        ax.axhspan(bottom, -threshold, **shading)


def _mark_broken_levels(ax: Axes, rows: pd.DataFrame) -> None:
    """Mark levels with diverged or failed runs along the top, since they may have no drop."""
    for cause, marker in (("diverged", "x"), ("failed", "+")):
        if len(levels := rows["level"][rows[cause] > 0].unique()):
            position: Any = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(levels, [1] * len(levels), f"k{marker}", label=f"runs {cause}", **position)
