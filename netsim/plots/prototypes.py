"""Plots of prototypes on top of their data."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from netsim.descriptions.checks import check_finite_array, check_float
from netsim.errors import InputError
from netsim.measures import nearest_prototypes
from netsim.plots.plane import (
    Plane,
    add_class_legend,
    build_class_styles,
    draw_samples,
    get_prototype_class_style,
    get_prototype_marker_style,
    subsample_rows,
)
from netsim.plots.style import styled_plot

if TYPE_CHECKING:
    from netsim.explanations.paths import Paths

GRID_SIZE = 400
START_STYLE: dict[str, Any] = {"marker": "o", "mfc": "white", "mec": "black", "linestyle": ""}


@styled_plot
def prototype_paths(
    ax: Axes, paths: Paths, X: ArrayLike, y: ArrayLike | None = None, legend: bool = True
) -> None:
    """Draw each prototype's trajectory during training, on top of up to 2,000 samples.

    More than two features are projected onto the samples' first two principal axes. A single
    feature is plotted against the number of trials.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    paths : Paths
        The result of `netsim.prototype_paths`.
    X : array_like of shape (rows, features)
        The samples, in data units.
    y : array_like of shape (rows,), optional
        Their class labels, which set their colours and markers. By default all are gray.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    _, count, feature_count = paths.prototypes.shape
    samples, labels = subsample_rows(X, y, feature_count)
    plane = Plane.from_samples(samples)
    styles = build_class_styles(labels, paths.labels)
    points = plane.project(samples)
    trajectories = plane.project(paths.prototypes)
    plane.label_axes(ax)
    if feature_count == 1:
        trajectories[:, :, 1] = paths.presentations[:, None]
        points[:, 1] = -0.04 * paths.presentations[-1]
        ax.set_ylabel("trials")
    draw_samples(ax, points, labels, styles)
    line_style: Any = {"linewidth": 0.7, "alpha": 0.45} if count > 30 else {"linewidth": 1.6}
    for j in range(count):
        style = get_prototype_class_style(j, paths.labels, styles)
        color = "0.15" if paths.labels is None else style["color"]
        ax.plot(*trajectories[:, j].T, color=color, zorder=2, **line_style)
        ax.plot(*trajectories[0, j], markersize=2.5 if count > 30 else 5, zorder=3, **START_STYLE)
        ax.plot(*trajectories[-1, j], **style, **get_prototype_marker_style(count))
    ax.set_title("Paths of the prototypes")
    if legend:
        end = Line2D(
            [], [], color="0.6", marker="o", label="end", **get_prototype_marker_style(count)
        )
        start = Line2D([], [], label="start", markersize=5, **START_STYLE)
        add_class_legend(ax, styles, start, end)


@styled_plot
def decision_regions(
    ax: Axes,
    prototypes: ArrayLike,
    labels: ArrayLike | None,
    X: ArrayLike,
    y: ArrayLike | None = None,
    legend: bool = True,
) -> None:
    """Shade each point of the plane by the class of its nearest prototype.

    With more than two features the plot is the cross-section along the samples' first two principal
    axes, so a sample may be drawn in a region that does not contain it.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    prototypes : array_like of shape (prototypes, features)
        The prototypes, in data units.
    labels : array_like of shape (prototypes,) or None
        Their class labels. With None, the boundaries of the Voronoi cells are drawn.
    X : array_like of shape (rows, features)
        The samples, in data units.
    y : array_like of shape (rows,), optional
        Their class labels, which set their colours and markers. By default all are gray.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    prototypes = check_finite_array("prototypes", prototypes, 2)
    count, feature_count = prototypes.shape
    classes = None if labels is None else np.asarray(labels)
    if classes is not None and classes.shape != (count,):
        raise InputError(f"labels has shape {classes.shape}, but there are {count} prototypes")
    samples, y = subsample_rows(X, y, feature_count)
    plane = Plane.from_samples(samples)
    styles = build_class_styles(y, classes)
    draw_samples(ax, plane.project(samples), y, styles)
    for j, point in enumerate(plane.project(prototypes)):
        ax.plot(
            *point,
            **get_prototype_class_style(j, classes, styles),
            **get_prototype_marker_style(count),
        )
    limits = (*ax.get_xlim(), *ax.get_ylim())
    x_grid = np.linspace(*limits[:2], GRID_SIZE)
    y_grid = np.linspace(*limits[2:], GRID_SIZE)
    rows = (plane.unproject(np.c_[x_grid, np.full(GRID_SIZE, height)]) for height in y_grid)
    nearest = np.array([nearest_prototypes(prototypes, row) for row in rows])
    regions = nearest if classes is None else np.unique(classes, return_inverse=True)[1][nearest]
    for region in np.unique(regions):
        region_mask = regions == region
        if classes is not None:
            color = get_prototype_class_style(nearest[region_mask][0], classes, styles)["color"]
            ax.contourf(x_grid, y_grid, region_mask, [0.5, 1.5], colors=color, alpha=0.15)
        if not region_mask.all():
            ax.contour(x_grid, y_grid, region_mask, [0.5], colors="0.3", linewidths=1.2)
    ax.axis(limits)
    plane.label_axes(ax)
    ax.set_title("Decision regions")
    if legend:
        add_class_legend(ax, styles)


@styled_plot
def covariance_ellipses(
    ax: Axes, centres: ArrayLike, covariances: ArrayLike, deviations: float = 2.0, **style: Any
) -> None:
    """Draw the ellipse that lies `deviations` standard deviations from each centre.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is created.
    centres : array_like of shape (ellipses, 2)
        The means, in data units.
    covariances : array_like of shape (ellipses, 2, 2)
        The covariance matrices, in squared data units.
    deviations : float, default 2.0
        Size of the ellipses, in standard deviations.
    **style : dict
        Properties of a Matplotlib line, such as `color` or `label`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains `ax`.
    """
    centres = check_finite_array("centres", centres, 2)
    covariances = check_finite_array("covariances", covariances, 3)
    if centres.shape[1] != 2 or covariances.shape != (len(centres), 2, 2):
        raise InputError(
            "centres and covariances must have the shapes (n, 2) and (n, 2, 2), "
            f"not {centres.shape} and {covariances.shape}"
        )
    # NaN breaks the line between ellipses
    angles = np.r_[np.linspace(0, 2 * np.pi, 100), np.nan]
    circle = check_float("deviations", deviations, 0) * np.c_[np.cos(angles), np.sin(angles)]
    variances, directions = np.linalg.eigh(covariances)
    outlines = centres[:, None] + circle * np.sqrt(variances.clip(0))[:, None] @ directions.mT
    ax.plot(*outlines.reshape(-1, 2).T, **style)
    if not ax.get_xlabel():
        Plane.from_samples(centres).label_axes(ax)
