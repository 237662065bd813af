"""Markers for prototypes that lie outside the plotted range."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from netsim.arrays import Array
from netsim.files.formatting import format_count
from netsim.plots.style import COLOURS

CLAMPED_RADIUS = 0.82
"""The distance of a clamped point from the centre, as a fraction of the distance to the border."""


class OffscreenMarkers:
    """Outward arrows at the border of `ax`, for up to `point_count` points, and their count.

    Create it after the data are plotted: it fixes the limits of `ax`.
    """

    def __init__(self, ax: Axes, point_count: int) -> None:
        self._ax = ax
        limits = np.array([ax.get_xlim(), ax.get_ylim()])
        ax.set_autoscale_on(False)
        self._center = limits.mean(axis=1)
        self._half_extent = np.ptp(limits, axis=1) / 2
        zeros = np.zeros(point_count)
        self.arrows = ax.quiver(
            zeros, zeros, zeros, zeros, color=COLOURS[1], units="inches", scale=3, width=0.035
        )
        self.label = ax.text(0.5, 0.01, "", color=COLOURS[1], size=11, ha="center", va="bottom")
        self.label.set_transform(ax.transAxes)
        self.artists: list[Artist] = [self.arrows, self.label]

    def clamp_points(self, points: Array) -> Array:
        """Return `points`, with those outside the axes moved inside, and draw an arrow at each."""
        offsets = np.nan_to_num((points - self._center) / self._half_extent)
        radii = np.abs(offsets).max(axis=1, keepdims=True)
        is_outside = radii > 1
        border_offsets = offsets / np.maximum(radii, 1)
        border_points = self._center + CLAMPED_RADIUS * border_offsets * self._half_extent
        clamped_points = np.where(is_outside, border_points, points)
        angles = np.arctan2(*(border_offsets * self._ax.bbox.size).T[::-1])
        angles = np.where(is_outside.ravel(), angles, np.nan)  # NaN hides an arrow.
        self.arrows.set_offsets(clamped_points)
        self.arrows.set_UVC(np.cos(angles), np.sin(angles))
        outside_count = int(is_outside.sum())
        label = f"Arrows: {format_count(outside_count, 'prototype')} outside the plot"
        self.label.set_text(label if outside_count else "")
        return clamped_points
