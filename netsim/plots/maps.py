"""The U-matrix of a self-organizing map."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from netsim.plots.plane import check_labels
from netsim.plots.style import escape_text, styled_plot

if TYPE_CHECKING:
    from netsim.estimators.som import SOM

MAX_LABELED_CELLS = 400


@styled_plot
def u_matrix(ax: Axes, model: SOM, X: ArrayLike | None = None, y: ArrayLike | None = None) -> None:
    """Shade each cell of a map by its prototype's distance to its neighbours.

    Dark ridges separate clusters. With `X` and `y`, each cell of a map of up to 400 cells shows the
    most frequent label among the rows that it wins.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    model : SOM
        A fitted map.
    X : array_like of shape (rows, features), optional
        Samples with which to label the cells, in data units.
    y : array_like of shape (rows,), optional
        Their class labels.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    distances = model.u_matrix_.ravel()
    positions = model.positions_
    side_count, radius = (6, 3**-0.5) if model.grid == "hexagonal" else (4, 2**-0.5)
    angles = np.pi * (1 + 2 * np.arange(side_count)) / side_count
    outlines = positions[:, None] + radius * np.c_[np.cos(angles), np.sin(angles)]
    cells = PolyCollection(list(outlines), array=distances, cmap="Blues", edgecolors="face")
    ax.add_collection(cells)
    ax.figure.colorbar(cells, ax=ax, label="distance to neighbours")
    if X is not None and y is not None and len(positions) <= MAX_LABELED_CELLS:
        winners = model.predict(X).tolist()
        labels = check_labels(X, y).tolist()
        ascending_counts = reversed(Counter(zip(winners, labels, strict=True)).most_common())
        # The most frequent label of a cell comes last, and overwrites the others.
        majority_labels = {j: escape_text(str(label)[:5]) for (j, label), _ in ascending_counts}
        label_length = max(2, *map(len, majority_labels.values()))
        font_size = min(13, 230 / max(model.shape) / label_length**0.8)
        dark_threshold = distances.max() - 0.4 * np.ptp(distances)
        for j, label in majority_labels.items():
            color = "white" if distances[j] > dark_threshold else "black"
            ax.annotate(label, positions[j], ha="center", va="center", size=font_size, color=color)
    ax.autoscale_view()
    ax.set(aspect="equal", title="U-matrix")
    ax.invert_yaxis()
    ax.set_axis_off()
