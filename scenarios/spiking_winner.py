"""A winner-take-all of two integrate-and-fire neurons, which inhibit each other after a delay.

Each needs n spikes of its own Poisson input to fire, and hardly leaks. The stronger input wins if
it supplies n of the first 2n - 1 spikes, so the choice sharpens as n grows. Delay does not change
which is first, but lets the other fire too. The unit of time is the mean interval between inputs.
"""

import networkx as nx
import numpy as np
from scipy.integrate import quad
from scipy.stats import binom, gamma

import netsim as ns
from netsim.plots import COLOURS

EQUATION = (
    r"$P(\mathrm{A\ first}) = \sum_{k=n}^{2n-1} \binom{2n-1}{k}\,p^k\,(1-p)^{2n-1-k}$,"
    r"   where A gets a share $p$ of the spikes"
)


def scenario(
    needed=(1, 4, 16),
    shares=(0.5, 0.55, 0.6, 0.65, 0.7, 0.8),
    share=0.6,
    delays=(0.0, 1.0, 2.0, 4.0, 7.0, 10.0),
    delay=2.0,
    tau=1e6,
    runs=1000,
    seed=0,
    engine="fused",
):
    """Measure how often neuron A fires first, and how often both fire.

    Parameters
    ----------
    needed : sequence of int, default (1, 4, 16)
        Numbers n of input spikes that a neuron needs to fire.
    shares : sequence of float, default (0.5, 0.55, 0.6, 0.65, 0.7, 0.8)
        Fractions of the input spikes that go to A, to compare at `delay`.
    share : float, default 0.6
        Fraction of the input spikes that go to A when `delays` are compared.
    delays : sequence of float, default (0.0, 1.0, 2.0, 4.0, 7.0, 10.0)
        Inhibition delays to compare, in mean input intervals.
    delay : float, default 2.0
        Inhibition delay when `shares` are compared, in mean input intervals.
    tau : float, default 1e6
        Membrane time constant, in mean input intervals.
    runs : int, default 1000
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """

    def build_circuits(count, n, p, delay, seed_offset=0):
        graph = nx.DiGraph()
        neuron = ns.LIF(tau=tau)
        sources = {"A": ns.PoissonSpikes(p), "B": ns.PoissonSpikes(1 - p)}
        link = ns.Link(delay)
        for run in range(count):
            for neuron_name, other_name in ("AB", "BA"):
                graph.add_node(("input", neuron_name, run), neuron=sources[neuron_name])
                graph.add_node((neuron_name, run), neuron=neuron)
                graph.add_edge(
                    ("input", neuron_name, run), (neuron_name, run), weight=1 / (n - 0.5)
                )
                graph.add_edge((neuron_name, run), (other_name, run), weight=-1000.0, link=link)
        return ns.Simulation(graph, seed + seed_offset, engine)

    def measure_first_spikes(n, p, delay):
        """Return A's and B's first spike times or infinity, as (2, runs), with a new seed."""
        sim = build_circuits(runs, n, p, delay, seed_offset=len(comparisons))
        spikes = sim.record_spikes(
            [(neuron_name, run) for neuron_name in "AB" for run in range(runs)]
        )
        sim.run(gamma.isf(1e-6, 2 * n - 1) + delay)  # one has fired after 2n - 1 inputs
        trains = spikes.trains()
        return np.array(
            [
                [min(trains[neuron_name, run], default=np.inf) for run in range(runs)]
                for neuron_name in "AB"
            ]
        )

    def add_comparison(name, event_mask, probability):
        within = 4 * np.sqrt(probability * (1 - probability) / runs) + 1 / runs
        comparisons.append(ns.Comparison(name, event_mask.mean(), probability, within=within))
        return event_mask

    def predict_both_fire(n, delay):
        def compute_density(t):  # of A firing at t, and B within `delay` of t
            cdf_bounds = gamma.cdf([t - delay, t + delay], n, scale=1 / (1 - share))
            return gamma.pdf(t, n, scale=1 / share) * (cdf_bounds[1] - cdf_bounds[0])

        return quad(compute_density, 0, gamma.isf(1e-9, n, scale=1 / share), epsabs=1e-5)[0]

    figure, (left_ax, middle_ax, right_ax) = ns.plots.new_figure(
        1, 3, size=(15.6, 5), equation=EQUATION
    )
    comparisons = []
    for n in needed:
        a_first_masks = []
        both_fire_masks = []
        for p in shares:
            a, b = measure_first_spikes(n, p, delay)
            a_first_masks.append(
                add_comparison(f"n {n}, p {p:g}: A first", a < b, binom.sf(n - 1, 2 * n - 1, p))
            )
        for d in delays:
            fired = np.isfinite(measure_first_spikes(n, share, d)).all(axis=0)
            both_fire_masks.append(
                add_comparison(f"n {n}, delay {d:g}: both fire", fired, predict_both_fire(n, d))
            )
        grid = np.linspace(min(shares), max(shares))
        label = f"n = {n}"
        curve = binom.sf(n - 1, 2 * n - 1, grid)
        ns.plots.against_theory(
            shares, np.transpose(a_first_masks), curve, at=grid, label=label, ax=middle_ax
        )
        grid = np.linspace(0, max(delays), 21)
        curve = [predict_both_fire(n, d) for d in grid]
        ns.plots.against_theory(
            delays, np.transpose(both_fire_masks), curve, at=grid, label=label, ax=right_ax
        )

    n = needed[len(needed) // 2]
    sim = build_circuits(1, n, share, delay)
    trace = sim.record_activations([("A", 0), ("B", 0)], every=n / 200)
    spikes = sim.record_spikes()
    sim.run(4 * n + delay)
    for k, (neuron_name, style) in enumerate(zip("AB", ("-", ":"), strict=True)):
        left_ax.plot(trace.times, trace.values[:, k], style, color=COLOURS[k], label=neuron_name)
        fired = spikes.of((neuron_name, 0))[0]
        # The last input raises the potential instantaneously.
        left_ax.vlines(fired, 0, 1, COLOURS[k], style)
        left_ax.plot(fired, np.full(len(fired), 1.06), "v", color=COLOURS[k], markersize=10)
    left_ax.axhline(1, color="0.5", linewidth=1, label="threshold")
    left_ax.set(xlabel="time (input gaps)", ylabel="potential", ylim=(-0.2, 1.35))
    left_ax.set_title(f"One race, n = {n}: spikes (▼) sink the rival")
    left_ax.legend(loc="upper left", ncols=3)
    middle_ax.set(xlabel="A's share p of the input spikes", ylabel="chance that A fires first")
    middle_ax.set_title("More spikes make a surer choice")
    right_ax.set(ylim=(-0.05, 1.25), yticks=np.linspace(0, 1, 6))  # space for the legend
    right_ax.legend(loc="upper left", ncols=2)
    right_ax.set(xlabel="delay of the inhibition (input gaps)", ylabel="chance that both fire")
    right_ax.set_title(f"Late inhibition leaves two winners (p = {share:g})")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
