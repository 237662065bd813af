"""Differential against signal Hebbian learning.

The signal law strengthens the synapse between any two neurons that are often on, related or not.
The differential law correlates changes, so its weight between unrelated neurons tends to 0. It is
also more sensitive to timing: beyond a short lag, a change at one end coincides with the opposite
change at the other, and the weight becomes negative.
"""

import networkx as nx
import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"Signal law $\dot m = -m + S_i\,S_j$,   differential law $\dot m = -m + \dot S_i\,\dot S_j$"
)


def scenario(
    rate=1.5,
    noise=0.05,
    link_noise=0.1,
    delays=(0.0, 0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.0, 3.0),
    runs=150,
    span=100.0,
    seed=0,
    engine="agents",
):
    """Compare both laws on unrelated signals, and on one signal with its delayed copy.

    Parameters
    ----------
    rate : float, default 1.5
        Flip rate of the signals, per unit of time.
    noise : float, default 0.05
        Amplitude of the weight noise, per square root of time.
    link_noise : float, default 0.1
        Standard deviation of the error that a link adds to each signal.
    delays : sequence of float, default (0.0, 0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.0, 3.0)
        Link delays to compare, in simulated time units.
    runs : int, default 150
        Number of independent runs for each setting.
    span : float, default 100.0
        Duration over which the weights are averaged, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    lags = np.linspace(0, max(delays), 100)
    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, equation=EQUATION)
    comparisons = []
    for name, law, mean_product, correlation in (
        ("signal", ns.SignalHebbian(noise=noise), 0.25, ns.theory.link_correlation),
        ("differential", ns.DifferentialHebbian(noise=noise), 0.0, ns.theory.velocity_correlation),
    ):
        # Unrelated neurons, each on for half of the time.
        field = [ns.Telegraph(rate, low=0.0)] * (10 * runs)
        link = ns.Link(delay=0.5, noise=link_noise)
        graph = ns.hebbian_graph(field, field, law=law, link=link, paired=True)
        sim = ns.Simulation(graph, seed, engine)
        trace = sim.record(every=0.5)
        sim.run(12)
        times = trace.times
        weights = trace.values.T
        fine_grid = np.linspace(0, 12, 241)
        age = np.maximum(fine_grid - link.delay, 0)
        predicted = ns.theory.weight_mean(age, drive=mean_product, decay=1.0)
        if name == "differential":  # the two signals rise from 0 together at the start
            predicted = 0.25 * np.exp(-link.delay) * (np.exp(-age) - np.exp(-2 * age))
        final_mean = weights[:, -1].mean()
        within = 4 * sem(weights[:, -1])
        comparisons.append(
            ns.Comparison(f"{name}, unrelated", final_mean, predicted[-1], within=within)
        )
        ns.plots.against_theory(
            times, weights, predicted, at=fine_grid, label=f"{name} law", ax=left_ax
        )

        # One signal at both ends: on a self-loop, pre is post as received over the link.
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(range(runs), neuron=ns.Telegraph(rate))
        for delay in delays:
            link = ns.Link(delay=delay, noise=link_noise)
            graph.add_edges_from(((run, run) for run in range(runs)), law=law, link=link)
        sim = ns.Simulation(graph, seed, engine).run(10 + max(delays))
        trace = sim.record(every=1.0)
        sim.run(sim.now + span)
        weights = trace.values.mean(axis=0).reshape(runs, len(delays))
        for delay, sample in zip(delays, weights.T, strict=True):
            predicted = correlation(rate=rate, delay=delay)
            within = 4 * sem(sample) + 1e-4
            label = f"{name}, lag {delay:g}"
            comparisons.append(ns.Comparison(label, sample.mean(), predicted, within=within))
        curve = correlation(rate=rate, delay=lags)
        ns.plots.against_theory(delays, weights, curve, at=lags, label=f"{name} law", ax=right_ax)

    left_ax.set(xlabel="time (simulated units)", ylabel="mean weight")
    left_ax.set_title("Unrelated signals of 0 and 1")
    right_ax.axhline(0, color="0.7", linewidth=1, zorder=0)
    right_ax.set(xlabel="delay of the link (time)", ylabel="mean weight")
    right_ax.set_title("One signal of ±1, against its own past")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
