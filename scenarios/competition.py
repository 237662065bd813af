"""Competition as indication of a class, and as correlation detection.

A competitor's win indicates its decision class, with borders blurred by jitter. If all weight
vectors have one length, the nearest is also the best correlated, so a race by dot product has
the same winners. A longer vector wins disproportionately often, which a conscience corrects.
"""

import numpy as np
from scipy.optimize import root
from scipy.special import softmax

import netsim as ns
from netsim.plots import COLOURS, MARKERS, THEORY

EQUATION = (
    r"$S_j = I_{D_j}(\mathbf{x})$,   and   $\Vert\mathbf{x} - \mathbf{m}_j\Vert^2 = "
    r"\Vert\mathbf{x}\Vert^2 + \Vert\mathbf{m}_j\Vert^2 - 2\,\mathbf{x} \cdot \mathbf{m}_j$"
)


def scenario(jitter=0.1, length=3.0, conscience=8.0, trials=4000, seed=0, engine="agents"):
    """Measure win rates by distance, by dot product and with a conscience.

    Parameters
    ----------
    jitter : float, default 0.1
        Scale of the Gumbel timing noise, in simulated time units.
    length : float, default 3.0
        Norm of the long weight vector; the others have norm 1.
    conscience : float, default 8.0
        Latency added per unit of a competitor's win rate, in simulated time units.
    trials : int, default 4000
        Number of trials in each run.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)

    def run_race(samples, weights, scale=jitter, **settings):
        """Return each trial's first competitor, distributed as softmax(-latency / scale)."""
        graph = ns.race_graph(
            ns.Trials(samples),
            weights,
            competitor=ns.Competitor(jitter=ns.Gumbel(scale), **settings),
            input_link=ns.Link(delay=0.2),
            inhibition_link=ns.Link(delay=ns.Exponential(0.002)),
        )
        return ns.Simulation(graph, seed=seed, engine=engine).run().race().first

    def compare_rate(name, event_mask, probabilities):
        standard_error = np.sqrt(np.sum(probabilities * (1 - probabilities))) / len(probabilities)
        return ns.Comparison(
            name, event_mask.mean(), probabilities.mean(), within=4 * standard_error
        )

    figure, axes = ns.plots.new_figure(2, 2, size=(12.5, 8), equation=EQUATION)
    line_ax, *plane_axes, bar_ax = axes.flat

    # Indication: three prototypes on a line.
    sample_grid = np.linspace(-2, 2, 41)
    points = np.array([-1.0, 0.0, 1.5])
    x = rng.permutation(np.resize(sample_grid, trials))
    first = run_race(x[:, None], points[:, None])
    latencies = np.square(x[:, None] - points)
    probabilities = softmax(-latencies / jitter, axis=1)
    nearest_wins = first == latencies.argmin(axis=1)
    comparisons = [compare_rate("the nearest wins", nearest_wins, probabilities.max(axis=1))]
    fine_grid = np.linspace(-2, 2, 400)
    curves = softmax(-np.square(fine_grid[:, None] - points) / jitter, axis=1)
    for j, point in enumerate(points):
        win_rates = [np.mean(first[x == sample] == j) for sample in sample_grid]
        line_ax.plot(
            fine_grid, curves[:, j], **THEORY | {"linewidth": 1.2}, label="theory" if j == 0 else ""
        )
        line_ax.plot(sample_grid, win_rates, MARKERS[j], color=COLOURS[j], label=f"$m = {point:g}$")
    line_ax.set(xlabel="sample x (data units)", ylabel="share of trials won", ylim=(-0.05, 1.25))
    line_ax.set_title("A win indicates a decision class")
    line_ax.legend(ncols=4, loc="upper center", columnspacing=0.8, handletextpad=0.2)

    # Correlation: |x - m|^2 = |x|^2 + |m|^2 - 2 x.m, so a race by distance has twice the jitter.
    X = rng.normal(size=(trials, 2))
    angles = np.radians([0, 60, 120, 210, 300])
    unit_weights = np.c_[np.cos(angles), np.sin(angles)]
    unequal_weights = unit_weights * np.c_[[1, length, 1, 1, 1]]
    dot_winners = run_race(X, unit_weights, distance="dot")
    agreement = np.mean(dot_winners == run_race(X, unit_weights, 2 * jitter))
    comparisons.append(ns.Comparison("one length: same winner", agreement, 1, within=2 / trials))
    unequal_winners = run_race(X, unequal_weights, distance="dot")
    for ax, weights, winners, title in (
        (plane_axes[0], unit_weights, dot_winners, "One length: best correlated is nearest"),
        (
            plane_axes[1],
            unequal_weights,
            unequal_winners,
            "A long vector takes its neighbours' samples",
        ),
    ):
        for j, weight in enumerate(weights):
            won_samples = X[:2000][winners[:2000] == j]
            ax.plot(*won_samples.T, MARKERS[j], color=COLOURS[j], markersize=3.5, mew=0, alpha=0.7)
            ax.annotate("", weight, (0, 0), arrowprops={"arrowstyle": "-|>", "linewidth": 2.5})
            ax.annotate(
                j, weight + 0.3 * unit_weights[j], ha="center", va="center", bbox={"fc": "white"}
            )
        ax.set(xlabel="feature 1 (data units)", ylabel="feature 2 (data units)")
        ax.set_title(title)
        ax.set(xlim=(-4.2, 4.2), ylim=(-3.2, 3.2), aspect="equal")

    # A conscience adds conscience * win rate to each latency, so the win rates are a fixed point.
    def predict_probabilities(win_rates):
        return softmax((X @ unequal_weights.T - conscience * win_rates) / jitter, axis=1)

    fixed_point = root(
        lambda win_rates: predict_probabilities(win_rates).mean(axis=0) - win_rates, np.full(5, 0.2)
    ).x
    conscience_winners = run_race(X, unequal_weights, distance="dot", conscience=conscience)
    after_burn_in = slice(trials // 4, None)
    for shift, name, winners, probabilities, color in (
        (-0.2, "no conscience", unequal_winners, predict_probabilities(0), "0.65"),
        (
            0.2,
            "conscience",
            conscience_winners[after_burn_in],
            predict_probabilities(fixed_point)[after_burn_in],
            COLOURS[0],
        ),
    ):
        comparisons.append(
            compare_rate(f"long vector's share, {name}", winners == 1, probabilities[:, 1])
        )
        bar_positions = np.arange(5) + shift
        win_rates = np.bincount(winners, minlength=5) / len(winners)
        bar_ax.bar(bar_positions, win_rates, 0.38, color=color, label=name)
        label = "theory" if shift > 0 else ""
        bar_ax.plot(bar_positions, probabilities.mean(axis=0), "k_", ms=26, mew=2, label=label)
    bar_ax.set(xlabel="competitor (1 is the long vector)", ylabel="share of trials won")
    bar_ax.set_title("A conscience evens out the wins")
    bar_ax.legend()
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
