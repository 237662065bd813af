"""The raster plot of spike trains."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from netsim.descriptions.checks import check_finite_array
from netsim.descriptions.spiking import SpikeTimes
from netsim.errors import InputError
from netsim.plots.style import COLOURS, escape_text, styled_plot
from netsim.plots.weights import TIME_LABEL
from netsim.simulation.recorders import Events


@styled_plot
def raster(ax: Axes, spikes: Events | Mapping[Hashable, Any], *, color: Any = COLOURS[0]) -> None:
    """Draw a row for each neuron, from the bottom up, with a mark at each of its spikes.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    spikes : Events or mapping
        The result of `record_spikes` or `read_spikes`, or each neuron's spike times by its name.
        Times are in simulated units.
    color : color, default COLOURS[0]
        Any Matplotlib colour for the marks. The default is blue.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    trains = spikes.trains() if isinstance(spikes, Events) else spikes
    if not isinstance(trains, Mapping) or not trains:
        raise InputError(
            "spikes must be recorded spikes, or a non-empty mapping of neuron names to spike times"
        )
    names = [_format_node(node) for node in trains]
    times = [_get_spike_times(node, train) for node, train in trains.items()]
    rows = np.repeat(np.arange(len(names)), [len(train) for train in times])
    row_height = 72 * ax.bbox.height / ax.figure.dpi / len(names)
    ax.plot(
        np.concatenate(times),
        rows,
        "|",
        color=color,
        markersize=np.clip(0.8 * row_height, 1.5, 24),
        markeredgewidth=1.5,
        rasterized=len(rows) > 20_000,  # as vectors, a PDF would take minutes to open
    )
    ax.yaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    labels = dict(enumerate(names))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda row, _: labels.get(row, "")))
    ax.set(xlabel=TIME_LABEL, ylabel="neuron", ylim=(-0.5, len(names) - 0.5))


def _format_node(node: Hashable) -> str:
    return escape_text(" ".join(map(str, node)) if isinstance(node, tuple) else node)


def _get_spike_times(node: Hashable, train: Any) -> np.ndarray:
    times = train.times if isinstance(train, SpikeTimes) else train
    return check_finite_array(f"the times of {node!r}", times, 1)
