"""Neural gas beside UCL, on a ring, a bar and an island, from a start in one corner.

Under UCL only the winner moves, so a few prototypes take all the data and the rest never fire. In
neural gas no competitor is inhibited. Each counts the spikes that preceded its own, and moves by
that rank. It ends within 3% of the best of ten runs of k-means, which start from the data.
"""

import warnings

import numpy as np
from sklearn.cluster import KMeans

import netsim as ns

EQUATION = (
    r"$\Delta\mathbf{m}_j = c\,\exp(-k_j / \lambda)\,[\mathbf{x} - \mathbf{m}_j]$,   "
    r"$k_j$ spikes heard before its own"
)


def generate_samples(rng, rows):
    """Return samples from a ring of `rows` points, a bar and a small cluster."""
    angles = rng.uniform(0, 2 * np.pi, rows)
    ring = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.7, 1, (rows, 1))
    bar = rng.uniform([1.5, -1], [1.9, 1], (rows // 2, 2))
    island = rng.normal([0, 0], 0.1, (rows // 6, 2))
    return np.vstack([ring, bar, island])


def scenario(count=24, presentations=30_000, jitter=0.0, seed=0, engine="fused"):
    """Train UCL and neural gas from the same initial prototypes.

    Parameters
    ----------
    count : int, default 24
        Number of competitors.
    presentations : int, default 30_000
        Number of training trials.
    jitter : float, default 0.0
        Standard deviation of the timing noise, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    X = generate_samples(rng, 1200)
    initial_prototypes = rng.normal([-1.4, -1.4], 0.08, (count, 2))
    kmeans_error = KMeans(count, n_init=10, random_state=seed).fit(X).inertia_ / len(X)
    common_settings = {"presentations": presentations, "jitter": jitter, "engine": engine}

    figure, axes = ns.plots.new_figure(1, 3, size=(14, 4.4), equation=EQUATION)
    fits = {}
    errors = {}
    for ax, (name, rule) in zip(axes, {"UCL": "ucl", "Gas": "neural_gas"}.items(), strict=False):
        model = ns.Quantizer(
            initial_prototypes, rule=rule, learning_rate=0.3, random_state=seed, **common_settings
        )
        with warnings.catch_warnings(action="ignore", category=ns.NetsimWarning):
            errors[name] = -model.fit(X).score(X) / kmeans_error
        fits[name] = ns.prototype_paths(model, X, snapshots=60)
        ax.plot(*X.T, ".", color="0.75", markersize=3)
        ax.plot(*model.prototypes_.T, "o", color=ns.plots.COLOURS[len(fits) - 1], mec="black")
        ax.set(aspect="equal", xlim=(-1.7, 2.1), ylim=(-1.7, 1.2), xlabel="$x_1$", ylabel="$x_2$")
        ax.set_title(f"{name}: {len(model.race_.dead)} of {count} never win")
    ns.plots.learning_curves(fits, X, ax=axes[2])
    axes[2].axhline(kmeans_error, label="best k-means", **ns.plots.THEORY)
    axes[2].set_yscale("log")
    axes[2].legend()
    comparisons = [
        ns.Comparison("gas: error over that of k-means", errors["Gas"], 1.03, relation="below"),
        ns.Comparison("UCL: the same", errors["UCL"], errors["Gas"], relation="above"),
    ]
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
