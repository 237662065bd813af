"""Counter-propagation: a race that feeds a Hebbian readout learns a function as a look-up table.

The race divides x among its competitors. Each winner's signal is sent to a neuron that outputs y,
and gates an outstar synapse there, whose weight goes to the mean of y over that winner's cell.
With K equal cells, the mean squared error from sin(2 pi x) is (1 - sinc(1 / K)**2) / 2.
"""

from dataclasses import dataclass

import numpy as np

import netsim as ns
from netsim.plots import COLOURS, THEORY

EQUATION = r"$\dot{u}_j = c\,S_j\,[y - u_j]$,   so   $u_j \to E[\,y \mid j \;\mathrm{wins}\,]$"


@dataclass(frozen=True, kw_only=True)
class Outstar(ns.Law):
    """Grossberg's outstar law: dm = rate * pre * (post - m) dt."""

    rate: float = 0.02

    def flow(self, pre, post):
        """Return (decay, drive) for the signals `pre` and `post`."""
        return self.rate * pre, self.rate * pre * post


def scenario(count=10, noise=0.3, rate=0.01, trials=40_000, seed=0, engine="fused"):
    """Learn a look-up table for a noisy sine function.

    Parameters
    ----------
    count : int, default 10
        Number of competitors, and so of table entries.
    noise : float, default 0.3
        Standard deviation of the noise in y.
    rate : float, default 0.01
        Learning rate of the outstar synapses, per unit of time.
    trials : int, default 40_000
        Number of trials in each run.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=trials)
    y = np.sin(2 * np.pi * x) + rng.normal(0, noise, trials)
    pairs = ns.Trials(np.c_[x, y])

    # The competitors receive only x. The second input outputs y, and is the readout.
    prototypes = np.c_[np.sort(rng.uniform(size=count)), np.zeros(count)]
    graph = ns.race_graph(pairs, prototypes, law=ns.UCL(rate=0.1))
    competitors = [("competitor", j) for j in range(count)]
    x_node = ("input", 0)
    y_node = ("input", 1)
    graph.remove_edges_from((y_node, j) for j in competitors)
    graph.add_edges_from(((j, y_node) for j in competitors), law=Outstar(rate=rate))
    sim = ns.Simulation(graph, seed, engine)
    trace = sim.record(graph.in_edges(y_node), every=trials / 400)
    sim.run()
    centers = sim.weights(graph.out_edges(x_node))
    table = sim.weights(graph.in_edges(y_node))

    boundaries = np.r_[0, (centers[1:] + centers[:-1]) / 2, 1]
    means = -np.diff(np.cos(2 * np.pi * boundaries)) / np.diff(2 * np.pi * boundaries)
    grid = np.linspace(0, 1, 2000)
    true_values = np.sin(2 * np.pi * grid)
    predictions = table[boundaries[1:-1].searchsorted(grid)]
    step_error = (1 - np.sinc(1 / count) ** 2) / 2
    variance = rate / 2 * (noise**2 + step_error)  # of a weight about its mean
    max_error = abs(table - means).max()
    mean_squared_error = np.mean((predictions - true_values) ** 2)
    comparisons = [
        ns.Comparison("worst weight's miss", max_error, 0, within=5 * variance**0.5),
        ns.Comparison(
            "mean squared error", mean_squared_error, step_error + variance, within=step_error / 4
        ),
    ]

    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 4.8), equation=EQUATION)
    left_ax.plot(x[:1000], y[:1000], ".", color="0.75", markersize=4, label="samples")
    left_ax.plot(grid, true_values, label=r"$\sin 2\pi x$", **THEORY)
    left_ax.stairs(table, boundaries, baseline=None, color=COLOURS[0], linewidth=3, zorder=3)
    left_ax.plot(centers, table, "o", color=COLOURS[0], mec="black", zorder=4, label="readout")
    left_ax.set(xlabel="$x$", ylabel="$y$", title=f"A table of {count} entries")
    left_ax.legend(loc="upper right")
    right_ax.plot(trace.times, trace.values, color=COLOURS[0], linewidth=1)
    right_ax.plot(
        [sim.now * 1.03] * count, means, "<", color="black", label="mean of $y$ in the cell"
    )
    right_ax.set(xlabel="time", ylabel="readout weight $u_j$", ylim=(-1.2, 1.5))
    right_ax.set_title("The outstar synapses")
    right_ax.legend(loc="upper right", edgecolor="0.6")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
