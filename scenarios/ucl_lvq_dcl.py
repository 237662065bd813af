"""Unsupervised, differential and supervised competitive learning, on two overlapping classes.

UCL ignores the labels and finds the centroid of each half of the plane. DCL finds the same
centroids with half as many steps, since only a winner that lost the previous trial learns. LVQ1 is
repelled by the other class, and converges further out.
"""

import numpy as np
from scipy.stats import foldnorm

import netsim as ns
from netsim.plots import COLOURS, THEORY

EQUATION = (
    r"$\Delta\mathbf{m}_j = c\,r\,[\mathbf{x} - \mathbf{m}_j]$,   "
    r"with $r = 1$ (UCL),  $\Delta S_j$ (DCL)  or  $\pm 1$ (LVQ1)"
)


def scenario(mean=0.8, rate=0.01, presentations=8000, seed=0, engine="agents"):
    """Compare the fixed points and update rates of UCL, DCL and LVQ1 with theory.

    Parameters
    ----------
    mean : float, default 0.8
        The class means are -mean and +mean, in standard deviations.
    rate : float, default 0.01
        Fraction of the error that one update removes.
    presentations : int, default 8000
        Number of training trials.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=presentations)
    X = rng.normal(size=(presentations, 2)) * [1, 0.5] + np.outer(2 * y - 1, [mean, 0])
    order = np.arange(presentations)
    common_settings = {
        "prototypes": np.array([[-0.4, 1.2], [0.4, 1.2]]),
        "learning_rate": rate,
        "schedule": "constant",
        "jitter": 0.05,
        "inhibition_delay": 0.01,
        "input_delay": 0.2,
        "input_noise": 0.03,
        "engine": engine,
        "random_state": seed,
    }
    models = {
        "UCL": ns.Quantizer(rule="ucl", **common_settings),
        "DCL": ns.Quantizer(rule="dcl", **common_settings),
        "LVQ1": ns.LVQ(rule="lvq1", prototype_labels=[0, 1], **common_settings),
    }

    # For each law: its fixed point, the fraction of trials with an update, and its restoring force.
    folded = foldnorm(mean)
    lvq1_offset = ns.theory.lvq1_offset(mean)
    predictions = {
        "UCL": (folded.mean(), 1.0, 1.0),
        "DCL": (folded.mean(), 0.5, 1.0),
        "LVQ1": (lvq1_offset, 1.0, mean / lvq1_offset),
    }
    figure, axes = ns.plots.new_figure(2, 2, size=(12.5, 7.4), equation=EQUATION)
    comparisons = []
    offset_ax = axes[1, 1]
    burn_in = presentations // 2
    for k, (name, model) in enumerate(models.items()):
        paths = ns.prototype_paths(model, X, y, order, snapshots=presentations + 1)
        offsets = (paths.prototypes[:, 1, 0] - paths.prototypes[:, 0, 0]) / 2
        fixed_point, update_rate, force = predictions[name]
        update_sd = np.hypot(folded.std(), folded.mean() - fixed_point)
        standard_error = update_sd / force / np.sqrt(update_rate * (presentations - burn_in))
        measured = offsets[burn_in:].mean()
        comparisons.append(
            ns.Comparison(f"{name}: offset", measured, fixed_point, within=4 * standard_error)
        )
        measured_rate = np.diff(paths.prototypes, axis=0).any(axis=(1, 2)).mean()
        within = 4 * np.sqrt(update_rate * (1 - update_rate) / presentations)
        comparisons.append(
            ns.Comparison(f"{name}: steps per trial", measured_rate, update_rate, within=within)
        )

        ax = axes.flat[k]
        ns.plots.prototype_paths(paths, X, y if name == "LVQ1" else None, legend=False, ax=ax)
        for side in (-1, 1):
            ax.axvline(side * fixed_point, **THEORY, label="theory" if side > 0 else "")
            ax.axvline(
                side * mean, color="0.3", linestyle=":", label="class mean" if side > 0 else ""
            )
        ax.legend(loc="lower left", handlelength=1.2, handletextpad=0.3, borderaxespad=0.1)
        ax.set(xlim=(-3, 3), ylim=(-1.6, 1.6))
        ax.set_title(f"{name}: a step in {measured_rate:.0%} of the trials")
        offset_ax.plot(offsets, color=COLOURS[2 + k], linewidth=1.5)
        height = {"UCL": fixed_point + 0.07, "DCL": fixed_point - 0.07}.get(name, fixed_point)
        offset_ax.text(1.02 * presentations, height, name, color=COLOURS[2 + k], weight="bold")
        offset_ax.hlines(fixed_point, 0, presentations, **THEORY)
    offset_ax.hlines(mean, 0, presentations, color="0.3", linestyle=":")
    offset_ax.text(presentations, mean - 0.08, "class mean", color="0.3", ha="right")
    offset_ax.set(xlabel="trials", ylabel="offset from the border")
    offset_ax.set_xlim(0, 1.15 * presentations)
    offset_ax.set_title("Where they settle")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
