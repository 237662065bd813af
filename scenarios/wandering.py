"""In stochastic equilibrium (4-103) a synaptic vector wanders about its mean for ever.

Two synapses onto one neuron learn steady signals by (4-92). Without noise their vector converges to
pre * post / decay. With noise it fluctuates about that point, and is within two standard
deviations of it for 1 - exp(-2) = 86% of the time.
"""

import numpy as np

import netsim as ns
from netsim.plots import COLOURS, THEORY

EQUATION = (
    r"At its mean only noise moves it, $\dot{\mathbf{m}}_j = \mathbf{n}_j$   (4-103),"
    "   and decay pulls it back"
)


def scenario(noise=0.15, decay=1.0, vectors=1000, until=30.0, seed=0, engine="agents"):
    """Compare the spread of independent two-dimensional weight vectors with theory.

    Parameters
    ----------
    noise : float, default 0.15
        Amplitude of the weight noise, per square root of time.
    decay : float, default 1.0
        Decay rate of the weights, per unit of time.
    vectors : int, default 1000
        Number of independent weight vectors.
    until : float, default 30.0
        Duration of a run, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    if min(noise, decay) <= 0:
        raise ns.InputError(
            "noise and decay must be above 0, for a stationary distribution to exist"
        )
    signals = np.array([1.0, 0.6])
    law = ns.SignalHebbian(decay=decay, noise=noise)
    graph = ns.hebbian_graph(map(ns.Constant, signals), [ns.Constant(1.0)] * vectors, law=law)
    sim = ns.Simulation(graph, seed, engine)
    trace = sim.record(graph.in_edges(("y", 0)), every=until / 1500)
    final_weights = sim.run(until).weights().reshape(2, vectors).T
    path = trace.values

    mean = ns.theory.weight_mean(until, drive=signals, decay=decay)
    variance = ns.theory.weight_variance(until, decay=decay, noise=noise)
    squared_distances = np.square(final_weights - mean).sum(axis=1)
    expected_fraction = 1 - np.exp(-2)
    inside_fraction = np.mean(squared_distances < 4 * variance)
    standard_errors = np.array(
        [2 * variance, np.sqrt(expected_fraction * (1 - expected_fraction))]
    ) / np.sqrt(vectors)
    comparisons = [
        ns.Comparison(
            "mean squared distance",
            squared_distances.mean(),
            2 * variance,
            within=4 * standard_errors[0],
        ),
        ns.Comparison(
            "share within 2 sd", inside_fraction, expected_fraction, within=4 * standard_errors[1]
        ),
    ]

    figure, axes = ns.plots.new_figure(1, 2, (12, 5), equation=EQUATION, sharex=True, sharey=True)
    axes[0].plot(*path.T, color=COLOURS[0], linewidth=0.8, label="its path")
    axes[0].plot(*path[0], "o", color="white", mec="black", label="start")
    axes[0].plot(*path[-1], "o", color=COLOURS[1], mec="white", ms=11, label="now")
    axes[0].set_title(f"One synaptic vector, up to time {until:g}")
    axes[1].plot(*final_weights.T, ".", color=COLOURS[0], ms=4, alpha=0.5, label="vectors")
    axes[1].set_title(f"{vectors:,} of them now: {inside_fraction:.0%} are inside")
    for ax in axes:
        ax.plot(*mean, "k+", ms=18, mew=3, label=r"mean, $E[\mathbf{m}_j]$")
        ns.plots.covariance_ellipses([mean], [variance * np.eye(2)], **THEORY, label="2 sd", ax=ax)
        ax.set(xlabel="weight $m_{1j}$", ylabel="weight $m_{2j}$", aspect="equal")
        ax.legend(loc="upper left")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
