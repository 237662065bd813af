"""Plots of results. Each plot function takes an optional `ax` and returns its figure.

Other keyword arguments, such as `title`, `ylabel` or `xscale`, are passed to `Axes.set`.
"""

from netsim.plots.learning import learning_curves
from netsim.plots.maps import u_matrix
from netsim.plots.network import weighted_network
from netsim.plots.prototypes import covariance_ellipses, decision_regions, prototype_paths
from netsim.plots.race import race_legend, race_timeline
from netsim.plots.spikes import raster
from netsim.plots.style import (
    COLOURS,
    MARKERS,
    SIMULATION,
    THEORY,
    escape_text,
    new_figure,
    panels,
    save_figure,
)
from netsim.plots.sweeps import sweep_heat_map, sweep_lines
from netsim.plots.tolerances import tolerance_border, tolerance_curve, tolerance_limits
from netsim.plots.weights import against_theory, weight_histogram, weight_matrix, weight_traces

__all__ = [name for name, value in globals().items() if callable(value) or name.isupper()]
