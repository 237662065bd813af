"""How much lag and loss a Hebbian synapse tolerates, alone and together.

A synapse receives one telegraph signal at both ends, but at one of them through a link. Its mean
weight is the remaining correlation. Theory gives the lag and the loss at which that has dropped by
a tenth, and the budget: the fraction of both limits that it tolerates at once, about a half.
"""

import networkx as nx
import numpy as np
from scipy.optimize import brentq

import netsim as ns


def compare_interval(name, low, high, expected):
    """Compare the center of a 95% interval with theory. Its width is four standard errors."""
    return ns.Comparison(name, (low + high) / 2, expected, within=high - low)


def scenario(
    rate=0.5, noise=0.1, drop=0.1, span=2000.0, runs=20, jobs=None, seed=0, engine="fused"
):
    """Find both limits, their budget and their border, and compare them with theory.

    Parameters
    ----------
    rate : float
        Flips of the signal per unit of time.
    noise : float
        The amplitude of the Brownian noise on the weight.
    drop : float
        The allowed drop in the mean weight, which is 1 without faults.
    span : float
        The time over which the weight is averaged.
    runs : int
        The number of seeds for each level.
    jobs : int or None
        The number of processes. None uses every core.
    seed : int
        The first seed.
    engine : str
        "fused" or "agents".
    """

    def measure_weight(lag=0.0, loss=0.0, seed=0):
        graph = nx.DiGraph()
        graph.add_node("x", neuron=ns.Telegraph(rate))
        graph.add_edge("x", "x", law=ns.SignalHebbian(noise=noise), link=ns.Link(lag, loss))
        simulation = ns.Simulation(graph, seed, engine).run(20)
        trace = simulation.record(every=1.0)
        simulation.run(simulation.now + span)
        return {"mean weight": trace.values.mean()}

    def predict_drop(lag=0.0, loss=0.0):
        return 1 - ns.theory.link_correlation(rate=rate, delay=lag, loss=loss)

    expected_limits = {"lag": -np.log(1 - drop) / (2 * rate), "loss": drop / (2 - drop)}
    faults = {
        "lag": (0, 3 * expected_limits["lag"]),
        "loss": (0, min(3 * expected_limits["loss"], 1)),
    }
    seeds = range(seed, seed + runs)
    result = ns.tolerance(
        measure_weight, faults=faults, drop=drop, pair=tuple(faults), seeds=seeds, jobs=jobs
    )

    equation = (
        r"$E[m] = e^{-2 \lambda \, \mathrm{lag}} \, (1 - \mathrm{loss}) / (1 + \mathrm{loss})$"
        rf",   for the flip rate $\lambda$ = {rate:g}"
    )
    figure, axes = ns.plots.new_figure(1, 3, equation=equation)
    comparisons = []
    for row, ax in zip(result.limits.itertuples(), axes, strict=False):
        name = f"limit of {row.fault}, interval's center"
        comparisons.append(compare_interval(name, row.low, row.high, expected_limits[row.fault]))
        levels = np.linspace(*faults[row.fault])
        drops = predict_drop(**{row.fault: levels})
        ax.plot(levels, drops, label="theory", zorder=3, **ns.plots.THEORY)
        title = f"{row.fault.capitalize()} alone: up to {row.limit:.3f}"
        ns.plots.tolerance_curve(result, row.fault, title=title, ax=ax)

    lag_limit, loss_limit = result.limits["limit"]
    expected_budget = brentq(lambda s: predict_drop(s * lag_limit, s * loss_limit) - drop, 0, 2)
    name = "budget, interval's center"
    comparisons.append(compare_interval(name, result.budget, result.budget_high, expected_budget))
    border_drops = predict_drop(result.border["lag"].to_numpy(), result.border["loss"].to_numpy())
    name = "theory's mean drop on the border"
    comparisons.append(ns.Comparison(name, border_drops.mean(), drop, relation="below"))
    relative_width = (result.limits["high"] / result.limits["low"] - 1).max()
    name = "the same, against the widest interval"
    comparisons.append(ns.Comparison(name, border_drops.mean(), drop, within=drop * relative_width))

    lags = np.linspace(0, expected_limits["lag"])
    correlation = (1 - drop) / (1 - predict_drop(lag=lags))
    losses = (1 - correlation) / (1 + correlation)
    axes[2].plot(lags, losses, label="theory", zorder=3, **ns.plots.THEORY)
    ns.plots.tolerance_border(result, title=f"Together: {result.budget:.0%} of each", ax=axes[2])
    axes[0].set_xlabel("lag (time)")
    axes[1].set_xlabel("loss (probability)")
    axes[2].set(xlabel="lag (time)", ylabel="loss (probability)")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
