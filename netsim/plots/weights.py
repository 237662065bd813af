"""Plots of weights and their statistics, compared with theory."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from netsim.descriptions.checks import check_finite_array, check_float, check_int
from netsim.errors import InputError
from netsim.plots.style import COLOURS, MARKERS, SIMULATION, THEORY, escape_text, styled_plot

TIME_LABEL = "time (simulated units)"
WEIGHT_COLORMAP = LinearSegmentedColormap.from_list("signed", [COLOURS[1], "0.93", COLOURS[0]])
"""A diverging colormap: orange for negative weights and blue for positive ones."""


@styled_plot
def weight_traces(
    ax: Axes,
    times: ArrayLike,
    values: ArrayLike,
    *,
    mean: ArrayLike | None = None,
    sd: ArrayLike | None = None,
    paths: int = 8,
) -> None:
    """Plot weights against time, optionally with the predicted mean and a band of 2 `sd`.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    times : array_like of shape (samples,)
        Sample times, in simulated units.
    values : array_like of shape (samples, edges)
        The weights at those times.
    mean : float or array_like of shape (samples,), optional
        Predicted mean weight. By default no prediction is drawn.
    sd : float or array_like of shape (samples,), optional
        Predicted standard deviation of the weight, which requires `mean`. By default no band is
        drawn.
    paths : int, default 8
        Maximum number of edges to draw, starting from the first column of `values`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    times = check_finite_array("times", times, 1)
    values = check_finite_array("values", values, 2)
    if len(values) != len(times):
        raise InputError(f"there are {len(times)} times, but values has {len(values)} rows")
    if sd is not None and mean is None:
        raise InputError("sd requires mean, which is the center of the band")
    lines = ax.plot(
        times, values[:, : check_int("paths", paths, 1)], lw=1.2, alpha=0.7, **SIMULATION
    )
    if lines:
        lines[0].set_label("simulation")
    if mean is not None:
        center = _broadcast_to_grid(times, "mean", mean)
        ax.plot(times, center, label="theory", **THEORY)
        if sd is not None and (half_width := 2 * _broadcast_to_grid(times, "sd", sd)).any():
            ax.fill_between(
                times, center - half_width, center + half_width, color="0.85", label="± 2 sd"
            )
        ax.legend()
    ax.set(xlabel=TIME_LABEL, ylabel="weight")


@styled_plot
def weight_histogram(
    ax: Axes, values: ArrayLike, *, mean: float = 0.0, sd: float | None = None
) -> None:
    """Draw a density histogram of weights, optionally with the predicted normal density.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    values : array_like
        The weights, in any shape.
    mean : float, default 0.0
        Predicted mean weight.
    sd : float, optional
        Predicted standard deviation of the weight. With None or 0, no prediction is drawn.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    values = check_finite_array("values", np.ravel(values), 1)
    if not values.size:
        raise InputError("values is empty, so there is nothing to draw")
    bin_count = int(np.clip(2 * values.size ** (1 / 3), 5, 60))
    if np.ptp(values) < 1e-9 * np.abs(values).max():  # they differ only by rounding error
        values = np.full_like(values, values[0])
    ax.hist(values, bin_count, density=True, alpha=0.65, label="simulation", **SIMULATION)
    if sd is not None and check_float("sd", sd, 0):
        z = np.linspace(-4, 4, 161)
        density = np.exp(-z * z / 2) / (sd * np.sqrt(2 * np.pi))
        ax.plot(check_float("mean", mean) + sd * z, density, label="theory", **THEORY)
        ax.margins(y=0.2)
        ax.legend(loc="upper right")
    ax.set(xlabel="weight", ylabel="density (per unit of weight)")


@styled_plot
def weight_matrix(ax: Axes, weights: ArrayLike, *, key: str = "weight") -> None:
    """Draw a weight matrix as an image, orange where it is negative and blue where positive.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    weights : array_like of shape (len(x), len(y))
        The matrix M, with a row for each neuron of field X.
    key : str, default "weight"
        Label of the colour bar. With "", no colour bar is drawn.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    matrix = check_finite_array("weights", weights, 2)
    norm = CenteredNorm(halfrange=np.abs(matrix).max(initial=0) or 1.0)
    image = ax.imshow(matrix, WEIGHT_COLORMAP, norm, aspect="auto", interpolation="nearest")
    if key:
        ax.figure.colorbar(image, ax=ax, label=escape_text(key))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.set(xlabel="neuron of Y", ylabel="neuron of X")


@styled_plot
def against_theory(
    ax: Axes,
    x: ArrayLike,
    runs: ArrayLike,
    predicted: ArrayLike,
    *,
    at: ArrayLike | None = None,
    label: str = "simulation",
) -> None:
    """Plot the mean of independent runs, with bars of two standard errors, on a predicted curve.

    Each call on the same axes uses the next colour and marker.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    x : array_like of shape (points,)
        The x coordinates of the measurements.
    runs : array_like of shape (runs, points)
        Each run's measurements. A single run gets no error bars.
    predicted : float or array_like
        The prediction at each element of `at`, in the unit of `runs`.
    at : array_like, optional
        The x coordinates of the prediction, such as a finer grid. By default `x`.
    label : str, default "simulation"
        Legend label of the measurements.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    x = check_finite_array("x", x, 1)
    runs = check_finite_array("runs", runs, 2)
    if not len(runs) or runs.shape[1] != len(x):
        raise InputError(f"runs must have shape (runs, {len(x)}), not {runs.shape}")
    grid = x if at is None else check_finite_array("at", at, 1)
    series_index = len(ax.containers)
    curve = _broadcast_to_grid(grid, "predicted", predicted)
    order = np.argsort(grid)
    ax.plot(grid[order], curve[order], label=None if series_index else "theory", **THEORY)
    ax.errorbar(
        x,
        runs.mean(axis=0),
        2 * runs.std(axis=0, ddof=1) / np.sqrt(len(runs)) if len(runs) > 1 else None,
        fmt=MARKERS[series_index % len(MARKERS)],
        color=COLOURS[series_index % len(COLOURS)],
        label=escape_text(label),
    )
    ax.legend()


def _broadcast_to_grid(grid: np.ndarray, name: str, values: ArrayLike) -> np.ndarray:
    """Return `values`, a scalar or one value per element of `grid`, in the shape of `grid`."""
    array = check_finite_array(name, np.atleast_1d(values), 1)
    if len(array) not in (1, len(grid)):
        raise InputError(f"{name} must be a scalar or have length {len(grid)}, not {len(array)}")
    return np.broadcast_to(array, grid.shape)
