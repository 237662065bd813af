"""Anatomy of a race: nothing picks the winner but timing.

The duration of each competitor's ramp grows with its prototype's distance from the sample, and the
first spike inhibits the rest. Late or lost inhibition lets a second one fire, and jitter lets the
wrong one win, each at the rate that theory predicts.
"""

import numpy as np
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

import netsim as ns

EQUATION = (
    r"Ramp $j$ lasts $\mathrm{base} + \Vert\mathbf{x} - \mathbf{m}_j\Vert^2 + \mathrm{jitter}$,"
    " and then fires, unless it is inhibited first"
)


def scenario(jitter=0.25, delay=0.15, loss=0.01, presentations=1500, seed=0, engine="agents"):
    """Train LVQ on iris, and draw a correct trial, a double winner and a wrong winner.

    Parameters
    ----------
    jitter : float, default 0.25
        Standard deviation of the timing noise, in simulated time units.
    delay : float, default 0.15
        Inhibition delay, in simulated time units.
    loss : float, default 0.01
        Probability that an inhibitory spike is lost.
    presentations : int, default 1500
        Number of training trials.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    iris = load_iris()
    X = scale(iris.data)
    y = iris.target
    order = np.random.default_rng(seed).integers(len(X), size=presentations)
    faults = {"jitter": jitter, "inhibition_delay": delay, "inhibition_loss": loss}
    model = ns.LVQ(
        3,
        start_pull=0,
        presentations=10_000,
        **faults,
        input_delay=0.2,
        engine=engine,
        random_state=seed,
    )
    race = model.fit(X, y, order).race_

    # Theory gives each trial's probabilities, from the prototypes just before that trial.
    prototypes = ns.prototype_paths(model, X, y, order, snapshots=presentations + 1).prototypes[:-1]
    distances = np.square(prototypes - X[order, None]).sum(axis=2)
    wrong_probabilities = [
        1 - ns.theory.win_probabilities(d, jitter=jitter)[d.argmin()] for d in distances
    ]
    multi_winner_probabilities = [
        ns.theory.multi_winner_probability(d, jitter=jitter, delay=delay, loss=loss)
        for d in distances
    ]
    comparisons = [
        compare_rate(
            "share with several winners",
            race.multi_winner_rate,
            np.array(multi_winner_probabilities),
        ),
        compare_rate(
            "share with a wrong winner", race.wrong_winner_rate, np.array(wrong_probabilities)
        ),
    ]

    trial_masks = {
        "Clean: the nearest wins": (race.winners == 1) & ~race.wrong,
        "Inhibition fails: two win": (race.winners == 2) & ~race.wrong,
        "Jitter: the wrong one wins": (race.winners == 1) & race.wrong,
    }
    third_place_margins = np.sort(distances)[:, 2] - distances.min(axis=1)
    figure, axes = ns.plots.new_figure(2, 3, size=(14, 7.2), equation=EQUATION)
    for (full_ax, zoom_ax), (title, mask) in zip(axes.T, trial_masks.items(), strict=True):
        trials = np.flatnonzero(mask)
        if trials.size:
            closest_trial = trials[third_place_margins[trials].argmin()]
            explanation = ns.explain(model, X, y, trial=closest_trial, order=order)
            names = [
                format_row_label(competitor, explanation)
                for competitor in explanation.get_leading_competitors(3)
            ]
            for ax in (full_ax, zoom_ax):
                ns.plots.race_timeline(explanation, rows=3, zoom=ax is zoom_ax, legend=False, ax=ax)
                ax.set(yticklabels=names, ylabel="")
            full_ax.axvspan(*zoom_ax.get_xlim(), color="0.94", zorder=-1)
            zoom_ax.set_facecolor("0.94")
        full_ax.set_title(title if trials.size else f"{title} (never)")
        zoom_ax.set_title(f"{title.split(':')[0]}: the ramps' tips, enlarged")
    legend = ns.plots.race_legend(*axes.flat)
    figure.legend(handles=legend, loc="outside lower center", ncols=7, fontsize=13, frameon=False)
    return ns.Outcome(comparisons, figure)


def format_row_label(competitor, explanation):
    """Return the tick label for `competitor` in the timeline of `explanation`."""
    role = "nearest" if competitor.number == explanation.nearest else "rival"
    return f"{role}\nlearns" if competitor.gain else role


def compare_rate(name, measured, probabilities):
    """Compare a `measured` rate with the mean of each trial's `probabilities`."""
    standard_error = np.sqrt(np.sum(probabilities * (1 - probabilities))) / len(probabilities)
    return ns.Comparison(name, measured, probabilities.mean(), within=4 * standard_error)


if __name__ == "__main__":
    ns.present(scenario)
