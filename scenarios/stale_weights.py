"""Stale weights make learning unstable.

A weight is corrected once a period by gain * (x - m), but the neuron that computes this error
receives m with a delay of D periods. The weight's variance then grows, and the weight diverges once
the gain exceeds 2 sin(pi / (4 D + 2)), which is about 1.6 / D for a long delay.
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = r"$m_{k+1} = m_k + c\,(x_k - m_{k-D})$ is stable if $c < 2 \sin(\pi\,/\,(4D + 2))$"


@dataclass(frozen=True)
class Comparator(ns.Neuron):
    """Send the summed input once a period."""

    def tick(self, cell):
        """Return the summed input as the signal, and the time until the next tick."""
        return cell.input, 1.0


@dataclass(frozen=True, kw_only=True)
class ErrorCorrection(ns.Law):
    """Add the fraction `gain` of each error that arrives to the weight."""

    gain: float

    def on_arrival(self, weight, pre, post):
        """Return the weight after the error `pre` arrives."""
        return weight + self.gain * pre


def run_learning(samples, gain, delay, engine):
    """Return the weight at the start of each period. Its neuron sends it in the middle of each."""
    graph = nx.DiGraph()
    graph.add_node("x", neuron=ns.Replay(np.arange(len(samples)), samples))
    graph.add_node("error", neuron=Comparator())
    graph.add_node("m", neuron=ns.Constant(0.0))
    graph.add_edge("x", "error", weight=1.0)
    graph.add_edge("m", "error", weight=-1.0, link=ns.Link(delay=delay))
    graph.add_edge("error", "m", law=ErrorCorrection(gain=gain), link=ns.Link(delay=0.25))
    sim = ns.Simulation(graph, engine=engine)

    def send_weight():
        yield sim.env.timeout(0.5)
        while True:
            sim.send("m", sim.weights([("error", "m")])[0])
            yield sim.env.timeout(1.0)

    sim.env.process(send_weight())
    trace = sim.record([("error", "m")], every=1.0)
    sim.run(len(samples), progress=False)
    return trace.values[1:, 0]


def scenario(delays=(0, 1, 2, 3, 5, 10, 20), shown=5, updates=8000, seed=0, engine="agents"):
    """Measure the weight's variance below the critical gain, and the critical gain itself.

    Parameters
    ----------
    delays : sequence of int, default (0, 1, 2, 3, 5, 10, 20)
        Delays D at which the critical gain is measured, in periods.
    shown : int, default 5
        The delay whose trajectories and variances are plotted, in periods.
    updates : int, default 8000
        Number of updates in each run that measures a variance.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    figure, (path_ax, variance_ax, limit_ax) = ns.plots.new_figure(
        1, 3, size=(15, 4.8), equation=EQUATION
    )
    comparisons = []
    critical = ns.theory.critical_gain(shown)

    samples = 1 + 0.1 * rng.normal(size=7 * (4 * shown + 2))
    for k, (multiple, line_style) in enumerate({0.3: "-", 0.9: "-.", 1.1: ":"}.items()):
        weights = run_learning(samples, multiple * critical, shown, engine)
        label = f"{multiple:g} of the critical gain"
        path_ax.plot(weights, line_style, color=ns.plots.COLOURS[k], lw=2, label=label)
    path_ax.set(xlabel="time (periods)", ylabel="weight", ylim=(None, 1.4 * path_ax.get_ylim()[1]))
    path_ax.set_title(f"Learning a mean of 1, with D = {shown}")
    path_ax.legend(loc="upper left")

    # Below the critical gain: the variance, from 20 batches of a long run.
    gains = critical * np.array([0.2, 0.4, 0.6, 0.8])
    fine_grid = critical * np.linspace(0.05, 0.92, 100)
    variances = []
    for gain in gains:
        weights = run_learning(rng.normal(size=updates), gain, shown, engine)
        variances.append([np.mean(batch**2) for batch in np.array_split(weights, 21)[1:]])
        name = f"variance at gain {gain:.3f}"
        within = 4 * sem(variances[-1])
        predicted = ns.theory.stale_variance(gain, staleness=shown)
        comparisons.append(ns.Comparison(name, np.mean(variances[-1]), predicted, within=within))
    variance_ax.plot(
        fine_grid, fine_grid / (2 - fine_grid), color="0.5", lw=2, label="theory with no delay"
    )
    variance_ax.axvline(
        critical, color="0.5", linestyle=":", label=f"critical gain, {critical:.3f}"
    )
    curve = ns.theory.stale_variance(fine_grid, staleness=shown)
    ns.plots.against_theory(gains, np.transpose(variances), curve, at=fine_grid, ax=variance_ax)
    variance_ax.set(xlabel="gain", ylabel="variance of the weight / that of x")
    variance_ax.set_title(f"Wandering, with D = {shown}")

    # Bisect for the gain at which the oscillation of the step response stops decaying.
    measured_gains = []
    for delay in delays:
        stable = 0.5 / (delay + 1)
        unstable = 3.0 / (delay + 1)
        while unstable > 1.002 * stable:
            gain = np.sqrt(stable * unstable)
            errors = 1 - run_learning(np.ones(9 * (4 * delay + 2)), gain, delay, engine)
            _, earlier, later = np.square(errors).reshape(3, -1).sum(axis=1)
            if later > earlier + 1e-12:
                unstable = gain
            else:
                stable = gain
        measured_gains.append(gain)
        name = f"critical gain, D = {delay}"
        predicted = ns.theory.critical_gain(delay)
        comparisons.append(ns.Comparison(name, gain, predicted, within=unstable - stable))
    delay_grid = np.arange(max(delays) + 1)
    ns.plots.against_theory(
        delays, [measured_gains], ns.theory.critical_gain(delay_grid), at=delay_grid, ax=limit_ax
    )
    limit_ax.set(xlabel="delay of the link, D (periods)", ylabel="critical gain", yscale="log")
    limit_ax.set_yticks([0.1, 0.2, 0.5, 1, 2], ["0.1", "0.2", "0.5", "1", "2"])
    limit_ax.set_title("Stable below, unstable above")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
