"""Relevance finds the few useful features among noise.

Four clusters form an exclusive-or in two features, and all other features are noise. Each one adds
to every distance, so GLVQ's accuracy falls with their number. Under GRLVQ each synapse learns
the relevance of its term, and the accuracy stays near the Bayes accuracy.
"""

import numpy as np
from scipy.stats import norm

import netsim as ns
from netsim.plots import COLOURS, MARKERS, THEORY

EQUATION = (
    r"$d_j = \sum_i r_{ij}\,(x_i - m_{ij})^2$,   "
    r"$\Delta \ln r_{ij} \propto \mp\,(x_i - m_{ij})^2$ for the right and the wrong winner"
)


def generate_xor(rng, rows, offset, useless):
    """Return exclusive-or samples and labels. All features have unit variance, useful or not."""
    corners = rng.choice([-1, 1], (rows, 2))
    useful = (offset * corners + rng.normal(size=(rows, 2))) / np.hypot(offset, 1)
    return np.c_[useful, rng.normal(size=(rows, useless))], corners.prod(axis=1)


def scenario(useless=30, offset=2.0, rows=2000, seed=0, engine="fused"):
    """Compare GLVQ and GRLVQ as noise features are added.

    Parameters
    ----------
    useless : int, default 30
        Maximum number of noise features.
    offset : float, default 2.0
        Distance of each cluster from the axes, in standard deviations.
    rows : int, default 2000
        Number of training rows, and of test rows.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    counts = np.linspace(0, useless, 6).astype(int)
    X, y = generate_xor(rng, rows, offset, useless)
    X_test, y_test = generate_xor(rng, rows, offset, useless)
    scores = {"glvq": [], "grlvq": []}
    for rule, curve in scores.items():
        for count in counts:
            model = ns.LVQ(8, rule=rule, random_state=seed, engine=engine).fit(X[:, : 2 + count], y)
            curve.append(model.score(X_test[:, : 2 + count], y_test))

    bayes_accuracy = norm.cdf(offset) ** 2 + norm.sf(offset) ** 2  # both signs right, or both wrong
    standard_error = np.sqrt(bayes_accuracy * (1 - bayes_accuracy) / rows)
    relevances = model.feature_importances_
    grlvq_accuracy = scores["grlvq"][-1]
    glvq_accuracy = scores["glvq"][-1]
    comparisons = [
        ns.Comparison(
            "accuracy of GRLVQ", grlvq_accuracy, bayes_accuracy, within=4 * standard_error
        ),
        ns.Comparison("accuracy of GLVQ", glvq_accuracy, grlvq_accuracy, relation="below"),
        ns.Comparison(
            "least useful share", relevances[:2].min(), relevances[2:].max(), relation="above"
        ),
    ]

    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 4.8), equation=EQUATION)
    features = np.arange(1, len(relevances) + 1)
    left_ax.bar(features[:2], relevances[:2], color=COLOURS[1], label="useful")
    left_ax.bar(features[2:], relevances[2:], color="0.5", label="noise")
    left_ax.axhline(1 / len(relevances), color="black", linestyle=":", label="at the start")
    left_ax.set(xlabel="feature", ylabel="share of all relevance", title="What GRLVQ has learned")
    left_ax.legend()
    for marker, (rule, curve) in zip(MARKERS, scores.items(), strict=False):
        right_ax.plot(counts, curve, marker=marker, label=rule.upper())
    right_ax.axhline(bayes_accuracy, label="the best possible", **THEORY)
    right_ax.set(
        xlabel="features of noise", ylabel="accuracy on unseen rows", title="What it gains"
    )
    right_ax.legend(loc="lower left")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
