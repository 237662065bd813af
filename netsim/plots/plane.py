"""The two-dimensional projection of samples and prototypes, and their shared drawing styles."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.descriptions.checks import check_finite_array
from netsim.errors import InputError
from netsim.plots.style import COLOURS, MARKERS, escape_text

MAX_POINTS = 2000
MAX_LEGEND_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Plane:
    """A projection onto the features themselves, or for more than two onto principal components.

    Attributes
    ----------
    center : ndarray of shape (features,)
        The point of feature space that maps to the origin.
    axes : ndarray of shape (features, 2)
        The directions of the two plot axes in feature space.
    axis_labels : tuple of str
        The labels of the two plot axes.
    """

    center: Array
    axes: Array
    axis_labels: tuple[str, str]

    @classmethod
    def from_samples(cls, X: Array) -> Plane:
        """Return the plane that is fitted to the samples `X`, of shape (rows, features)."""
        feature_count = X.shape[1]
        if feature_count <= 2:
            axis_labels = (
                "feature 1 (data units)",
                "feature 2 (data units)" if feature_count == 2 else "",
            )
            return cls(np.zeros(feature_count), np.eye(feature_count, 2), axis_labels)
        center = X.mean(axis=0)
        directions = np.zeros((2, feature_count))
        components = np.linalg.svd(X - center, full_matrices=False)[2][:2]
        directions[: len(components)] = components
        axis_labels = "principal axis 1 (data units)", "principal axis 2 (data units)"
        return cls(center, directions.T, axis_labels)

    def project(self, points: Array) -> Array:
        """Map `points` of shape (..., features) to plane coordinates of shape (..., 2)."""
        return (points - self.center) @ self.axes

    def unproject(self, points: Array) -> Array:
        """Map plane coordinates `points` of shape (..., 2) back to feature space."""
        return self.center + points @ self.axes.T

    def label_axes(self, ax: Axes) -> None:
        """Set the x and y labels of `ax`."""
        ax.set(xlabel=self.axis_labels[0], ylabel=self.axis_labels[1])


def check_labels(X: ArrayLike, y: ArrayLike) -> Array:
    """Return `y` as a flat array. Raise `InputError` unless it has one label per row of `X`."""
    labels = np.ravel(np.asarray(y))
    row_count = np.shape(X)[0]
    if len(labels) != row_count:
        raise InputError(f"y has {len(labels)} labels for the {row_count} rows of X")
    return labels


def subsample_rows(X: ArrayLike, y: ArrayLike | None, features: int) -> tuple[Array, Array | None]:
    """Return a deterministic subsample of at most `MAX_POINTS` rows of `X`, and their labels.

    Raise `InputError` unless `X` has `features` columns. The labels are None if `y` is None.
    """
    samples = check_finite_array("X", X, 2)
    labels = None if y is None else check_labels(X, y)
    if samples.shape[1] != features:
        raise InputError(f"X has {samples.shape[1]} features, but the prototypes have {features}")
    if len(samples) <= MAX_POINTS:
        return samples, labels
    rows = np.random.default_rng(0).choice(len(samples), MAX_POINTS, replace=False)
    return samples[rows], None if labels is None else labels[rows]


def build_class_styles(*labels: Array | None) -> dict[Any, dict[str, Any]]:
    """Return a colour and a marker for each class in `labels`, distinct for up to 70 classes."""
    classes = sorted({label for array in labels if array is not None for label in array.tolist()})
    return {
        label: {"color": COLOURS[k % len(COLOURS)], "marker": MARKERS[k % len(MARKERS)]}
        for k, label in enumerate(classes)
    }


def draw_samples(ax: Axes, points: Array, y: Array | None, styles: dict[Any, Any]) -> None:
    """Draw the projected `points`, in the `styles` of their labels `y`, or gray if `y` is None."""
    marker_size = 5 if len(points) < 500 else 3
    groups: list[tuple[Array, Any]] = [(points, {"color": "0.55", "marker": "o"})]
    if y is not None:
        groups = [
            (points[[row_label == label for row_label in y.tolist()]], styles[label])
            for label in styles
        ]
    for group, style in groups:
        ax.plot(*group.T, linestyle="", markersize=marker_size, mew=0, alpha=0.4, zorder=1, **style)


def get_prototype_class_style(
    j: int, labels: Array | None, styles: dict[Any, Any]
) -> dict[str, Any]:
    """Return the colour and marker of prototype `j`, given all prototypes' `labels`, if any."""
    return {"color": COLOURS[4], "marker": "o"} if labels is None else styles[labels.tolist()[j]]


def get_prototype_marker_style(count: int) -> dict[str, Any]:
    """Return the line properties of a prototype's marker, sized for `count` prototypes."""
    marker_size = 12 if count <= 30 else 7
    return {"markersize": marker_size, "markeredgecolor": "black", "linestyle": "", "zorder": 4}


def add_class_legend(ax: Axes, styles: dict[Any, Any], *extra_handles: Line2D) -> None:
    """Add a legend of the class `styles` and the `extra_handles`, outside the axes.

    With more than `MAX_LEGEND_CLASSES` classes, only `extra_handles` are listed.
    """
    listed_styles = styles if len(styles) <= MAX_LEGEND_CLASSES else {}
    entries = [
        Line2D([], [], linestyle="", label=escape_text(label), **style)
        for label, style in listed_styles.items()
    ]
    if entries or extra_handles:
        ax.legend(
            handles=[*entries, *extra_handles],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            handletextpad=0.2,
        )
