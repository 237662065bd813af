"""The winner's statistics under timing noise.

With Gumbel jitter a race computes a softmax: a competitor at distance d fires first with a
probability proportional to exp(-d / jitter). A second one fires if its ramp ends before the first
one's inhibition arrives, or if that is lost. More jitter spreads the firing times, and so makes
wrong winners more common, but eventually makes double winners rarer.
"""

import numpy as np
from scipy.special import softmax

import netsim as ns

EQUATION = (
    r"$P(j\ \mathrm{fires\ first}) = e^{-d_j / T}\,/\,\sum_i e^{-d_i / T}$"
    " for distances $d$ and jitter $T$"
)


def scenario(
    distances=(0.0, 0.3, 0.5, 1.0),
    jitters=(0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2),
    delays=(0.05, 0.15, 0.25),
    loss=0.02,
    trials=1500,
    seed=0,
    engine="agents",
):
    """Measure the rates of wrong and of multiple winners against jitter.

    Parameters
    ----------
    distances : sequence of float, default (0.0, 0.3, 0.5, 1.0)
        Each competitor's distance from the sample, in data units.
    jitters : sequence of float, default (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
        Scales of the Gumbel timing noise, in simulated time units.
    delays : sequence of float, default (0.05, 0.15, 0.25)
        Inhibition delays to compare, in simulated time units.
    loss : float, default 0.02
        Probability that an inhibitory spike is lost.
    trials : int, default 1500
        Number of trials in each run.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    seed_rng = np.random.default_rng(seed)

    def run_race(jitter, delay):
        """Return the result of presenting one sample `trials` times, without learning."""
        graph = ns.race_graph(
            ns.Trials(np.zeros((trials, 1))),
            np.reshape(distances, (-1, 1)),
            competitor=ns.Competitor(distance="euclidean", jitter=ns.Gumbel(jitter)),
            inhibition_link=ns.Link(delay=delay, loss=loss),
        )
        return (
            ns.Simulation(graph, int(seed_rng.integers(2**31)), engine).run(progress=False).race()
        )

    def compare_rate(name, event_mask, probability):
        within = 4 * np.sqrt(probability * (1 - probability) / len(event_mask)) + 1 / len(
            event_mask
        )
        return ns.Comparison(name, event_mask.mean(), probability, within=within)

    def predict_win_probabilities(jitter):
        return softmax(-np.array(distances) / jitter)

    def predict_multi_winner_rate(jitter, delay):
        faults = {"jitter": jitter, "delay": delay, "loss": loss}
        return ns.theory.multi_winner_probability(distances, shape="gumbel", **faults)

    races = [[run_race(jitter, delay) for jitter in jitters] for delay in delays]
    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 5), equation=EQUATION)
    fine_grid = np.geomspace(min(jitters), max(jitters), 100)
    comparisons = []
    plot_settings = {"at": fine_grid, "xscale": "log", "xlabel": "jitter (time)"}

    # Inhibition does not affect which competitor fires first, so all delays are pooled.
    first = np.vstack([np.transpose([race.first for race in row]) for row in races])
    for j, distance in enumerate(distances):
        curve = [predict_win_probabilities(jitter)[j] for jitter in fine_grid]
        label = f"distance {distance:g}"
        ns.plots.against_theory(
            jitters, first == j, curve, label=label, ax=left_ax, **plot_settings
        )
    for jitter, column in zip(jitters, first.T, strict=True):
        name = f"wrong winners, jitter {jitter:g}"
        nearest = np.argmin(distances)
        comparisons.append(
            compare_rate(name, column != nearest, 1 - predict_win_probabilities(jitter)[nearest])
        )

    for delay, row in zip(delays, races, strict=True):
        multi_winner_masks = np.transpose([race.winners > 1 for race in row])
        for jitter, column in zip(jitters, multi_winner_masks.T, strict=True):
            name = f"double winners, jitter {jitter:g}, delay {delay:g}"
            comparisons.append(compare_rate(name, column, predict_multi_winner_rate(jitter, delay)))
        curve = [predict_multi_winner_rate(jitter, delay) for jitter in fine_grid]
        label = f"inhibition delay {delay:g}"
        ns.plots.against_theory(
            jitters, multi_winner_masks, curve, label=label, ax=right_ax, **plot_settings
        )

    left_ax.set(ylabel="share of trials in which it fires first")
    left_ax.set_title("A race is a softmax")
    right_ax.set(
        ylabel="share of trials with two or more winners", ylim=(0, 1.1 * right_ax.get_ylim()[1])
    )
    right_ax.set_title(f"Double winners, with {loss:.0%} of inhibition lost")
    for ax in (left_ax, right_ax):
        ax.set_xticks(jitters, [f"{jitter:g}" for jitter in jitters])
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
