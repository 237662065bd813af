"""Line plots and heat maps of parameter sweeps."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from netsim.descriptions.checks import check_choice
from netsim.errors import InputError
from netsim.plots.style import COLOURS, MARKERS, escape_text, styled_plot

if TYPE_CHECKING:
    import pandas as pd

    from netsim.studies.sweeps import Sweep

MAX_TICKS = 8
MAX_LINES = 7
MAX_ANNOTATED_CELLS = 64


@styled_plot
def sweep_lines(
    ax: Axes,
    result: Sweep,
    figure: str | None = None,
    *,
    x: str | None = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    difference: bool = False,
) -> None:
    """Plot a metric against one parameter, with a line for each value of a second parameter.

    Error bars are 95% confidence intervals. At most seven lines are drawn, evenly selected.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    result : Sweep
        The result of `netsim.sweep`.
    figure : str, optional
        Name of the metric. By default the first of `result.main_figures`.
    x : str, optional
        The parameter on the x axis. By default the first unused one with several values.
    by : str, optional
        The parameter that distinguishes the lines. By default the next unused one with several
        values.
    at : mapping of str to value, optional
        Values at which to fix other parameters. By default each is fixed at its first value.
    difference : bool, default False
        Plot the paired difference from `result.reference` instead of the mean.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    sweep_slice = _SweepSlice(result, figure, x, by, at, difference=difference)
    estimates, low, high = sweep_slice.build_grids()
    values = sweep_slice.get_values(sweep_slice.x)
    x_positions = _configure_x_axis(ax, values)
    lines = np.unique(np.linspace(0, len(estimates) - 1, MAX_LINES).round().astype(int))
    # On a categorical axis, each line is shifted slightly so that error bars do not overlap.
    line_offset = 0.05 if len(values) <= MAX_TICKS else 0.0
    for k, line in enumerate(lines):
        ax.errorbar(
            x_positions + line_offset * (k - (len(lines) - 1) / 2),
            estimates[line],
            np.abs([estimates[line] - low[line], high[line] - estimates[line]]),
            color=COLOURS[k],
            marker=MARKERS[k],
            elinewidth=1,
            linestyle="-" if all(isinstance(value, Real) for value in values) else "",
            label=_format_value(sweep_slice.get_values(sweep_slice.by)[line])
            if sweep_slice.by
            else None,
        )
    if difference:
        ax.axhline(0, color="black", linewidth=0.8, zorder=0)
    if sweep_slice.by:
        ax.legend(
            title=format_axis_label(sweep_slice.by),
            title_fontsize=11,
            ncols=2 if len(lines) > 3 else 1,
        )
    ax.set(
        xlabel=format_axis_label(sweep_slice.x),
        ylabel=sweep_slice.metric_label,
        title=sweep_slice.title,
    )


@styled_plot
def sweep_heat_map(
    ax: Axes,
    result: Sweep,
    figure: str | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    at: Mapping[str, Any] | None = None,
    difference: bool = False,
) -> None:
    """Draw a metric as a heat map over two parameters.

    Up to 64 cells are annotated with their values. A difference is bold and starred where its 95%
    confidence interval excludes 0.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    result : Sweep
        The result of `netsim.sweep`.
    figure : str, optional
        Name of the metric. By default the first of `result.main_figures`.
    x : str, optional
        The parameter on the x axis. By default the first unused one with several values.
    y : str, optional
        The parameter on the y axis. By default the next unused one with several values.
    at : mapping of str to value, optional
        Values at which to fix other parameters. By default each is fixed at its first value.
    difference : bool, default False
        Plot the paired difference from `result.reference` instead of the mean.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    sweep_slice = _SweepSlice(result, figure, x, y, at, difference=difference)
    if sweep_slice.by is None:
        raise InputError("a heat map needs two varied parameters")
    estimates, low, high = sweep_slice.build_grids()
    max_magnitude = np.abs(estimates[np.isfinite(estimates)]).max(initial=0) or 1.0
    color_limits: dict[str, Any] = (
        {"vmin": -max_magnitude, "vmax": max_magnitude} if difference else {}
    )
    colormap = colormaps["RdBu" if difference else "cividis"].with_extremes(bad="0.75")
    image = ax.imshow(estimates, colormap, aspect="auto", origin="lower", **color_limits)
    ax.figure.colorbar(image, ax=ax, label=sweep_slice.metric_label)
    if estimates.size <= MAX_ANNOTATED_CELLS:
        significant_mask = ((low > 0) | (high < 0)) & bool(difference)
        number_format = _choose_number_format(
            max_magnitude, significant_digits=2 if difference else 3
        )
        _annotate_cells(ax, image, estimates, significant_mask, number_format)
    _set_category_ticks(ax.xaxis, sweep_slice.get_values(sweep_slice.x))
    _set_category_ticks(ax.yaxis, sweep_slice.get_values(sweep_slice.by))
    ax.set(
        xlabel=format_axis_label(sweep_slice.x),
        ylabel=format_axis_label(sweep_slice.by),
        title=sweep_slice.title,
    )


def _choose_number_format(max_magnitude: float, significant_digits: int) -> str:
    if not 1e-4 < max_magnitude < 1e5:
        return ".1e"
    decimals = max(0, significant_digits - 1 - math.floor(math.log10(max_magnitude * 1.0001)))
    return f"z.{decimals}f"


def _annotate_cells(
    ax: Axes, image: Any, estimates: np.ndarray, significant_mask: np.ndarray, number_format: str
) -> None:
    for (row, column), value in np.ndenumerate(estimates):
        is_significant = significant_mask[row, column]
        is_dark = np.isfinite(value) and np.dot(image.to_rgba(value)[:3], (0.3, 0.6, 0.1)) < 0.5
        ax.text(
            column,
            row,
            format(value, number_format) + ("*" if is_significant else ""),
            color="white" if is_dark else "black",
            weight="bold" if is_significant else "normal",
            size=min(11, 56 / estimates.shape[1]),
            ha="center",
            va="center",
            in_layout=False,
        )


class _SweepSlice:
    """One metric of a sweep's summary, as a function of one or two of its parameters."""

    def __init__(
        self,
        result: Sweep,
        metric: str | None,
        x: str | None,
        by: str | None,
        at: Mapping[str, Any] | None,
        *,
        difference: bool,
    ) -> None:
        from netsim.studies.encoding import format_label

        if not result.parameters or result.summary.empty:
            raise InputError("the sweep has nothing to plot: no varied parameter, or no metric")
        rows = result.summary
        fixed_values = {name: format_label(value) for name, value in (at or {}).items()}
        metric = check_choice(
            "figure", metric or result.main_figures[0], list(rows["figure"].unique())
        )
        for name in (x, by, *fixed_values):
            if name is not None:
                check_choice("a parameter", name, result.parameters)
        free_parameters = [name for name in result.varied if name not in (x, by, *fixed_values)]
        self.x = x or (free_parameters.pop(0) if free_parameters else result.parameters[0])
        self.by = by or (free_parameters.pop(0) if free_parameters else None)
        fixed_values |= {name: rows[name].iloc[0] for name in free_parameters}
        for name, value in {**fixed_values, "figure": metric}.items():
            if (rows := rows[rows[name] == value]).empty:
                raise InputError(f"the sweep has no configuration with {name} = {value}")
        self._rows = rows
        self._column = "difference" if difference else "mean"
        self.title = ", ".join(
            f"{escape_text(name)} = {_format_value(value)}" for name, value in fixed_values.items()
        )
        self.metric_label = format_axis_label(metric)
        if difference:
            self.metric_label += f"\nminus {result.reference}'s"

    def get_values(self, name: str) -> list[Any]:
        """Return the distinct values of the parameter `name`, sorted if they are numeric."""
        values = self._rows[name].unique().tolist()
        return sorted(values) if all(isinstance(value, Real) for value in values) else values

    def build_grids(self) -> np.ndarray:
        """Return estimates, lower and upper bounds, with shape (3, `by` values, `x` values)."""
        columns = self._rows[self.x].map(self.get_values(self.x).index).to_numpy(int)
        lines = np.zeros(len(columns), int)
        if self.by:
            lines = self._rows[self.by].map(self.get_values(self.by).index).to_numpy(int)
        grids = np.full((3, lines.max() + 1, columns.max() + 1), np.nan)
        grids[:, lines, columns] = get_estimates_with_bounds(self._rows, self._column)
        return grids


def get_estimates_with_bounds(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Return the statistic `name` of the summary `rows`, and its confidence bounds.

    The result has shape (3, len(rows)): estimate, lower bound and upper bound. Infinite values
    become NaN, which Matplotlib skips.
    """
    prefix = "" if name == "mean" else f"{name}_"
    values = rows[[name, f"{prefix}low", f"{prefix}high"]].to_numpy(float).T
    return np.where(np.isfinite(values), values, np.nan)


def _configure_x_axis(ax: Axes, values: list[Any]) -> np.ndarray:
    """Configure the x axis for `values`, and return their x coordinates.

    More than `MAX_TICKS` numbers get a numeric axis. Other values, such as 0, 0.1, 1, 10, are
    spaced evenly as categories.
    """
    if len(values) > MAX_TICKS and all(isinstance(value, Real) for value in values):
        ax.set_xscale("log" if 0 < 100 * values[0] <= values[-1] else "linear")
        return np.array(values, float)
    _set_category_ticks(ax.xaxis, values)
    return np.arange(len(values))


def _set_category_ticks(axis: Any, values: list[Any]) -> None:
    indices = range(0, len(values), math.ceil(len(values) / MAX_TICKS))
    labels = [_format_value(values[index]) for index in indices]
    is_crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 36
    axis.set_ticks(indices, labels, **({"rotation": 25, "ha": "right"} if is_crowded else {}))


def _format_value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else escape_text(value)


def format_axis_label(name: str) -> str:
    """Return the axis label for the parameter or metric `name`, with a unit if it is a time."""
    is_time = name.endswith(("_delay", "_latency"))
    is_time |= name in ("jitter", "mismatch", "period", "deadline", "bus_service")
    return escape_text(name.replace("_", " ")) + (" (time)" if is_time else "")
