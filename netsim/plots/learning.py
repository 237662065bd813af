"""Learning curves: the quality of the prototypes during training."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from netsim.descriptions.checks import check_instance
from netsim.errors import InputError
from netsim.measures import quantization_error
from netsim.plots.plane import check_labels
from netsim.plots.style import COLOURS, escape_text, styled_plot

if TYPE_CHECKING:
    from netsim.explanations.paths import Paths

LINE_STYLES = ("-", "--", "-.", ":")


@styled_plot
def learning_curves(
    ax: Axes, fits: Mapping[str, Paths], X: ArrayLike, y: ArrayLike | None = None
) -> None:
    """Plot each fit's accuracy, or its quantization error, against the number of trials.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    fits : mapping of str to Paths
        Results of `netsim.prototype_paths`, by legend label.
    X : array_like of shape (rows, features)
        The samples to score, in data units. Pass rows that were held out from training.
    y : array_like of shape (rows,), optional
        Their class labels. If given, the accuracy is plotted, and otherwise the quantization error.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    check_instance("fits", fits, Mapping, '{"name": ns.prototype_paths(model, X, y)}')
    styles = zip(itertools.cycle(COLOURS), itertools.cycle(LINE_STYLES))
    for (name, paths), (color, line_style) in zip(fits.items(), styles, strict=False):
        scores = _compute_scores(name, paths, X, y)
        ax.plot(
            paths.presentations, scores, color=color, linestyle=line_style, label=escape_text(name)
        )
    ax.set(title="Learning curves", xlabel="trials")
    ax.locator_params("x", nbins=4)  # prevents long tick labels from overlapping
    ax.set_ylabel("error (squared data units)" if y is None else "accuracy (share of rows)")
    ax.legend()


def _compute_scores(name: str, paths: Paths, X: ArrayLike, y: ArrayLike | None) -> list[float]:
    if y is None:
        return [quantization_error(prototypes, X) for prototypes in paths.prototypes]
    if paths.labels is None:
        raise InputError(
            f"the prototypes of {name!r} have no class labels, so accuracy is undefined: omit y"
        )
    samples = np.asarray(X, float)
    true_labels = check_labels(X, y)
    predictions = (paths.labels[codebook.find_nearest(samples)] for codebook in paths.codebooks)
    return [float(np.mean(predicted == true_labels)) for predicted in predictions]
