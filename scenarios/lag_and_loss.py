"""Correlation is lost to lag and loss on a link.

A synapse receives one telegraph signal at both ends, but at one of them over a link. A delay
multiplies the correlation by exp(-2 * rate * delay), and a loss q by (1 - q) / (1 + q). Random
delays reduce it less than a fixed delay of the same mean. Noise on the values has no effect.
"""

import networkx as nx
import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"$E[m] = e^{-2 \lambda d}\,(1 - q)\,/\,(1 + q)$"
    r" for flip rate $\lambda$, fixed delay $d$ and loss $q$"
)


def scenario(
    rate=0.5,
    noise=0.2,
    link_noise=0.2,
    delays=(0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0),
    losses=(0.0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8),
    delay=1.0,
    runs=100,
    span=200.0,
    seed=0,
    engine="agents",
):
    """Measure the learned correlation against delay and against loss.

    Parameters
    ----------
    rate : float, default 0.5
        Flip rate of the signals, per unit of time.
    noise : float, default 0.2
        Amplitude of the weight noise, per square root of time.
    link_noise : float, default 0.2
        Standard deviation of the error that a link adds to each signal.
    delays : sequence of float, default (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
        Mean link delays to compare without loss, in simulated time units.
    losses : sequence of float, default (0.0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8)
        Probabilities that a link loses a signal.
    delay : float, default 1.0
        Mean link delay at which the losses are compared, in simulated time units.
    runs : int, default 100
        Number of independent runs for each setting.
    span : float, default 200.0
        Duration over which the weights are averaged, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """

    def measure_weights(links):
        """Return each link's mean weight in each run, with shape (runs, links)."""
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(range(runs), neuron=ns.Telegraph(rate))
        law = ns.SignalHebbian(decay=1.0, noise=noise)
        for link in links:  # on a self-loop, pre is post as received over the link
            graph.add_edges_from(((run, run) for run in range(runs)), law=law, link=link)
        sim = ns.Simulation(graph, seed, engine).run(20 + 3 * max(*delays, delay))
        trace = sim.record(every=2.0)
        sim.run(sim.now + span)
        return trace.values.mean(axis=0).reshape(runs, len(links))

    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, sharey=True, equation=EQUATION)
    delay_grid = np.linspace(0, max(delays), 60)
    loss_grid = np.linspace(0, max(losses), 60)
    comparisons = []
    for name, make_delay, correlation in (
        ("fixed", float, lambda d, q: ns.theory.link_correlation(rate=rate, delay=d, loss=q)),
        (
            "exponential",
            ns.Exponential,
            lambda d, q: ns.theory.exponential_link_correlation(rate=rate, mean_delay=d, loss=q),
        ),
    ):
        faults = [(d, 0.0) for d in delays] + [(delay, q) for q in losses]
        weights = measure_weights(
            [ns.Link(make_delay(d), loss=q, noise=link_noise) for d, q in faults]
        )
        for (d, q), sample in dict(zip(faults, weights.T, strict=True)).items():
            comparison_name = f"{name} delay {d:g}, loss {q:g}"
            within = 4 * sem(sample) + 1e-6
            comparisons.append(
                ns.Comparison(comparison_name, sample.mean(), correlation(d, q), within=within)
            )
        by_delay, by_loss = np.split(weights, [len(delays)], axis=1)
        label = f"{name} delay"
        ns.plots.against_theory(
            delays, by_delay, correlation(delay_grid, 0.0), at=delay_grid, label=label, ax=left_ax
        )
        ns.plots.against_theory(
            losses, by_loss, correlation(delay, loss_grid), at=loss_grid, label=label, ax=right_ax
        )

    left_ax.set(xlabel="mean delay (time)", ylabel="learned correlation (mean weight)")
    left_ax.set_title("Lag, with no loss")
    right_ax.set(xlabel="share of signals lost", ylabel=left_ax.get_ylabel())
    right_ax.set_title(f"Loss, at a mean delay of {delay:g}")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
