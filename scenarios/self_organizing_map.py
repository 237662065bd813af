"""A map that unfolds, and tears as lateral spikes are lost or late.

Each competitor learns when it receives the winner's spike, at a rate that falls with their distance
on the grid, so a random initial map becomes ordered. A competitor that misses the spike fires too,
learns as a winner, and separates from its neighbours. With a loss p, each spike leaves a fraction p
of the others uninhibited, which gives the number of spikes in a trial.
"""

import warnings

import numpy as np
from scipy.stats import binom, sem

import netsim as ns
from netsim.plots import COLOURS

EQUATION = (
    r"$\Delta\mathbf{m}_j = c\,\exp(-g_j^2 / 2\sigma^2)\,[\mathbf{x} - \mathbf{m}_j]$,   "
    r"$g_j$ steps from the winner that $j$ hears"
)


def draw_map(ax, prototypes, side, title):
    """Draw the `prototypes` of a `side` by `side` map, with lines between grid neighbours."""
    mesh = prototypes.reshape(side, side, 2)
    for lines in (mesh, mesh.transpose(1, 0, 2)):
        ax.plot(*lines.T, "o-", color=COLOURS[0], linewidth=1, markersize=3)
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 1], yticks=[0, 1], aspect="equal", title=title)


def scenario(side=8, loss=0.5, delay=0.6, presentations=6000, seed=0, engine="fused"):
    """Train a map over ideal, lossy and delayed lateral links.

    Parameters
    ----------
    side : int, default 8
        Number of competitors along each side of the map.
    loss : float, default 0.5
        Probability that an inhibitory spike is lost.
    delay : float, default 0.6
        Mean of the exponential inhibition delay, in simulated time units.
    presentations : int, default 6000
        Number of training trials.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    X, X_test = np.random.default_rng(seed).uniform(size=(2, 2000, 2))
    common_settings = {"presentations": presentations, "random_state": seed, "engine": engine}
    faults = {
        "ideal links": {},
        f"{loss:.0%} of spikes lost": {"inhibition_loss": loss},
        f"a mean delay of {delay:g}": {"inhibition_delay": ns.Exponential(delay)},
    }
    with warnings.catch_warnings(action="ignore", category=ns.NetsimWarning):
        maps = {
            name: ns.SOM((side, side), **common_settings, **fault).fit(X)
            for name, fault in faults.items()
        }
    ideal, lossy, _ = maps.values()
    errors = [model.topographic_error(X_test) for model in maps.values()]

    # Expected spikes in a trial, indexed by the number of uninhibited competitors.
    expected = [0.0]
    for other_count in range(side**2):
        expected.append(1 + binom.pmf(range(other_count + 1), other_count, loss) @ expected)
    spikes = lossy.race_.winners
    comparisons = [
        ns.Comparison("topographic error, ideal", errors[0], 0.02, relation="below"),
        ns.Comparison("topographic error, lost", errors[1], errors[0], relation="above"),
        ns.Comparison("topographic error, late", errors[2], errors[0], relation="above"),
        ns.Comparison("spikes a trial, lost", spikes.mean(), expected[-1], within=4 * sem(spikes)),
    ]

    figure, axes = ns.plots.new_figure(2, 3, size=(12.5, 8.2), equation=EQUATION)
    paths = ns.prototype_paths(ideal, X, snapshots=40)
    for ax, k in zip(axes[0], (0, 2, 12), strict=True):
        draw_map(ax, paths.prototypes[k], side, f"After {paths.presentations[k]:,} trials")
    for ax, (name, model), error in zip(axes[1], maps.items(), errors, strict=True):
        draw_map(ax, model.prototypes_, side, f"At the end: {name}")
        ax.set_xlabel(f"topographic error {error:.1%}")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
