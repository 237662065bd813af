"""LVQ learns three cultivars of wine, though faults make many of its races go wrong.

Under jitter, noise and slow, lossy links a race can have the wrong winner, several or none. Yet on
held-out wines LVQ ends as accurate as a fault-free baseline with the same initial prototypes and
samples. The 13 measurements are reduced to two principal components, so the plot shows the
classifier's exact decision regions.
"""

import numpy as np
from matplotlib.lines import Line2D
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import netsim as ns
from netsim.plots import COLOURS, MARKERS

EQUATION = (
    r"$\mathbf{m}_j(k+1) = \mathbf{m}_j(k) \pm c_k\,[\mathbf{x}_k - \mathbf{m}_j(k)]$"
    " for the winner $j$: + if the classes agree"
)


def scenario(
    jitter=1.5, delay=0.5, loss=0.05, noise=0.3, presentations=1000, seed=0, engine="agents"
):
    """Train LVQ on wine with and without faults, and compare the test accuracies.

    Parameters
    ----------
    jitter : float, default 1.5
        Standard deviation of the timing noise, in simulated time units.
    delay : float, default 0.5
        Mean of the exponential input and inhibition delays, in simulated time units.
    loss : float, default 0.05
        Probability that an input or an inhibitory spike is lost.
    noise : float, default 0.3
        Standard deviation of the noise on each input, in data units.
    presentations : int, default 1000
        Number of training trials.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    X, y = load_wine(return_X_y=True)
    y = np.array(["cultivar 1", "cultivar 2", "cultivar 3"])[y]
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=seed)
    reducer = make_pipeline(StandardScaler(), PCA(2)).fit(X)
    X = reducer.transform(X)
    X_test = reducer.transform(X_test)

    # Prototypes initialized on samples would be nearly optimal, so rotate them away from the means.
    classes = np.unique(y)
    class_angles = [np.arctan2(*X[y == class_name].mean(axis=0)[::-1]) for class_name in classes]
    angles = np.array(class_angles) + 1.0
    common_settings = {
        "prototypes": 1.5 * np.c_[np.cos(angles), np.sin(angles)],
        "prototype_labels": classes,
        "presentations": presentations,
        "engine": engine,
        "random_state": seed,
    }
    baseline = ns.LVQ(**common_settings).fit(X, y)
    model = ns.LVQ(
        **common_settings,
        jitter=jitter,
        inhibition_delay=ns.Exponential(delay),
        inhibition_loss=loss,
        input_delay=ns.Exponential(delay),
        input_loss=loss,
        input_noise=noise,
    ).fit(X, y)
    paths = ns.prototype_paths(model, X, y)

    accuracy = model.score(X_test, y_test)
    baseline_accuracy = baseline.score(X_test, y_test)
    initial_winners = ns.measures.nearest_prototypes(model.initial_prototypes_, X_test)
    initial_accuracy = np.mean(model.prototype_labels_[initial_winners] == y_test)
    # The test is paired, so only rows on which the two models differ add to the standard error.
    disagreement_count = np.sum(model.predict(X_test) != baseline.predict(X_test))
    standard_error = np.sqrt(max(disagreement_count, 1)) / len(y_test)
    race_error_rate = np.mean((model.race_.winners != 1) | model.race_.wrong)
    comparisons = [
        ns.Comparison(
            "accuracy, beside the twin's", accuracy, baseline_accuracy, within=3 * standard_error
        ),
        ns.Comparison("accuracy, beside the start's", accuracy, initial_accuracy, relation="above"),
        ns.Comparison(
            "races with a wrong winner, several or none", race_error_rate, 0.1, relation="above"
        ),
    ]

    figure, (left_ax, middle_ax, right_ax) = ns.plots.new_figure(
        1, 3, size=(15, 5), equation=EQUATION
    )
    ns.plots.prototype_paths(paths, X, y, legend=False, ax=left_ax)
    ns.plots.decision_regions(
        model.prototypes_, model.prototype_labels_, X_test, y_test, legend=False, ax=middle_ax
    )
    legend_handles = [Line2D([], [], color=COLOURS[k], marker=MARKERS[k], ls="") for k in range(3)]
    figure.legend(legend_handles, classes, loc="outside lower left", ncols=3, handletextpad=0)
    titles = "Paths from the start (○), on training wines", "Regions, and test wines"
    for ax, title in zip((left_ax, middle_ax), titles, strict=True):
        ax.set(xlabel="principal component 1 (sd units)", ylabel="principal component 2 (sd units)")
        ax.set(title=title, aspect="equal")  # or nearest would not look nearest
    label = f"with faults: {race_error_rate:.0%} of races\nhave a wrong winner,\nseveral or none"
    fits = {label: paths, "without faults": ns.prototype_paths(baseline, X, y)}
    ns.plots.learning_curves(fits, X_test, y_test, title="Accuracy on the test wines", ax=right_ax)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
