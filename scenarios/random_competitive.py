"""The random competitive laws estimate centroids.

Under dm = rate * S_j * (input - m) dt + noise dB a prototype fluctuates about the centroid of x if
the inputs send x, and of S(x) if they send S(x). The samples cause part of its variance, and the
noise adds a known amount. A winner's squared errors estimate the covariance of its cell, and on a
single Gaussian the centroids are the Lloyd-Max points.
"""

import numpy as np

import netsim as ns
from netsim.plots import COLOURS, THEORY

CENTERS = np.array([[-2.0, -0.8], [0.0, 1.8], [2.0, -0.8]])
COVARIANCES = np.array([[[9, 5], [5, 6]], [[12, 0], [0, 3]], [[6, -5], [-5, 9]]]) / 100
PERIOD = 4.0
HOLD = 1.0
LINK_NOISE = 0.03
COVARIANCE_RATE = 0.005
EQUATION = (
    r"$\dot{\mathbf{m}}_j = c\,S_j(y_j)\,[\mathbf{S}(\mathbf{x}) - \mathbf{m}_j] + \mathbf{n}_j$"
    r",   with noise of size $\sigma$. It is linear if $\mathbf{S}(\mathbf{x}) = \mathbf{x}$"
)


def scenario(rate=0.1, noise=0.02, trials=12000, seed=0, engine="agents"):
    """Compare the prototypes' means, variances and covariance estimates with theory.

    Parameters
    ----------
    rate : float, default 0.1
        Learning rate, per unit of time.
    noise : float, default 0.02
        Amplitude of the weight noise, per square root of time.
    trials : int, default 12000
        Number of trials in each run.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    gain = 1 - np.exp(-rate * HOLD)
    burn_in = trials // 4

    def run_race(samples, start, law, signal=None):
        """Return the prototypes at the end of each period, and the final graph."""
        graph = ns.race_graph(
            ns.Trials(samples, period=PERIOD, signal=signal),
            start,
            law=law,
            competitor=ns.Competitor(
                distance="euclidean", base=0.6, pulse=HOLD, covariance_rate=COVARIANCE_RATE
            ),
            input_link=ns.Link(delay=0.1, noise=LINK_NOISE),
            inhibition_link=ns.Link(delay=0.002),
        )
        sim = ns.Simulation(graph, seed=seed, engine=engine)
        trace = sim.record(list(graph.edges)[: start.size], every=PERIOD)
        sim.run(until=trials * PERIOD)
        return trace.values.reshape(-1, *start.T.shape).mT, sim.graph

    figure, axes = ns.plots.new_figure(2, 3, size=(14.5, 7.8), equation=EQUATION)
    cluster = rng.integers(3, size=trials)
    cholesky_factors = np.linalg.cholesky(COVARIANCES)[cluster]
    X = CENTERS[cluster] + (cholesky_factors @ rng.normal(size=(trials, 2, 1)))[..., 0]
    law = ns.RandomCompetitive(rate=rate, noise=noise)
    S = ns.Bipolar(0.5)
    noiseless_path, graph = run_race(X, 0.3 * CENTERS + [0.3, 0], ns.RandomCompetitive(rate=rate))
    linear_path, _ = run_race(X, 0.3 * CENTERS + [0.3, 0], law)
    sigmoid_path, _ = run_race(
        X, 0.3 * S(CENTERS) + [0.1, 0], ns.RandomCompetitive(rate=rate, noise=noise / 3), S
    )

    comparisons = []
    statistics = []
    # The number of relaxation times after the burn-in.
    relaxation_count = (trials - burn_in) * gain / 3
    for name, sigma, path, inputs, ax in (
        ("x", 0.0, noiseless_path, X, axes[0, 0]),
        ("x", noise, linear_path, X, axes[0, 1]),
        ("S(x)", noise / 3, sigmoid_path, S(X), axes[0, 2]),  # S(x) spans a third of x's range
    ):
        cells = [inputs[cluster == j] for j in range(3)]
        centroids = np.array([cell.mean(axis=0) for cell in cells])
        cell_variance = np.array([cell.var(axis=0) for cell in cells]) + LINK_NOISE**2
        weight_variance = ns.theory.gated_variance(
            rate,
            hold=HOLD,
            period=PERIOD,
            cell_variance=cell_variance,
            win_probability=1 / 3,
            noise=sigma,
        )
        errors = path[burn_in:] - centroids
        case = f"{name}, noise {sigma:.2g}"
        statistics.append((centroids, cell_variance, weight_variance))
        comparisons += [
            ns.Comparison(
                f"{case}: worst miss of a centroid",
                np.abs(errors.mean(axis=0)).max(),
                0,
                within=4 * np.sqrt(2 * weight_variance.max() / relaxation_count),
            ),
            ns.Comparison(
                f"{case}: variance about it",
                np.square(errors).mean(),
                weight_variance.mean(),
                within=4 * weight_variance.mean() * np.sqrt(2 / relaxation_count / 3),
            ),
        ]
        ax.plot(*inputs[:1500].T, ".", color="0.75", markersize=4)
        for j in range(3):
            ax.plot(
                *path[:300, j].T, color=COLOURS[0], linewidth=1, label="prototype" if j == 0 else ""
            )
        ax.plot(*centroids.T, "k+", markersize=12, mew=2, label="centroid")
        ax.set(xlabel=f"{name}, first component", ylabel=f"{name}, second component")
        ax.set_title(
            rf"{'Linear law' if name == 'x' else 'Inputs send S(x)'}, $\sigma$ = {sigma:.2g}"
        )
        ax.set_ylim(top=1.55 * ax.get_ylim()[1])

    # The error x - m includes the prototype's variance as well as that of the cell.
    centroids, cell_variance, weight_variance = statistics[0]
    learned = np.array([graph.nodes["competitor", j]["covariance"] for j in range(3)])
    total_variance = (cell_variance + weight_variance).sum(axis=1).mean()
    comparisons.append(
        ns.Comparison(
            "trace of a covariance estimate",
            np.trace(learned, axis1=1, axis2=2).mean(),
            total_variance * (1 - (1 - COVARIANCE_RATE) ** (trials / 3)),
            within=4 * total_variance * np.sqrt(COVARIANCE_RATE / 3),
        )
    )
    ns.plots.covariance_ellipses(
        centroids, learned, color=COLOURS[1], label="estimated covariance", ax=axes[0, 0]
    )
    ns.plots.covariance_ellipses(
        CENTERS, COVARIANCES, **THEORY, label="true covariance", ax=axes[0, 0]
    )

    bands = [2 * np.sqrt(weight_variance[1, 0]) for *_, weight_variance in statistics]
    y_limit = 1.05 * np.abs(linear_path[:3000, 1, 0] - centroids[1, 0]).max()
    titles = "No noise: the samples keep it moving", "Noise makes it wander further"
    for ax, path, band, title in zip(
        axes[1], (noiseless_path, linear_path), bands, titles, strict=False
    ):
        ax.plot(path[:3000, 1, 0] - centroids[1, 0], linewidth=1, label="prototype")
        ax.hlines([band, -band], 0, min(trials, 3000), **THEORY, label="theory, 2 sd")
        ax.set(xlabel="trials", ylabel="offset from the centroid", title=title)
        ax.set_ylim(-y_limit, 1.3 * y_limit)

    quantizer = ns.theory.lloyd_max(4, "normal")
    slow_law = ns.RandomCompetitive(rate=rate / 4)
    points = run_race(rng.normal(size=(trials, 1)), 0.6 * quantizer.points[:, None], slow_law)[0][
        ..., 0
    ]
    compliance = np.linalg.inv(quantizer.stiffness)
    noise_variances = quantizer.win_probabilities * quantizer.cell_variances
    errors = np.sqrt(np.square(compliance) @ noise_variances / (trials - burn_in))
    for j, measured in enumerate(points[burn_in:].mean(axis=0)):
        name = f"Lloyd-Max point {j + 1}"
        comparisons.append(ns.Comparison(name, measured, quantizer.points[j], within=4 * errors[j]))
        axes[1, 2].plot(
            points[:, j], color=COLOURS[0], linewidth=1, label="prototype" if j == 0 else ""
        )
        axes[1, 2].axhline(quantizer.points[j], **THEORY, label="Lloyd-Max point" if j == 0 else "")
    axes[1, 2].set(xlabel="trials", ylabel="prototype (standard deviations)", ylim=(-2, 2.5))
    axes[1, 2].locator_params("x", nbins=4)
    axes[1, 2].set_title("One Gaussian: the best quantizer")
    for ax in axes.flat:
        ax.legend(loc="upper left", ncols=2, columnspacing=0.8, handlelength=1.4, handletextpad=0.4)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
