"""Under jitter, a race trades latency for accuracy, and a deadline limits the trade.

Two prototypes are at the means of two Gaussian classes. Slower ramps increase the winner's margin
relative to the jitter, so the circuit approaches the Bayes accuracy. But a decision after the
deadline counts as a miss, so each deadline has its own optimal speed.
"""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.stats import norm

import netsim as ns


def scenario(
    slownesses=(0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4),
    shown=(0.2, 0.8, 3.2),
    jitter=1.0,
    spread=0.7,
    trials=20_000,
    seed=0,
    engine="fused",
):
    """Measure accuracy against latency, and against the deadline.

    Parameters
    ----------
    slownesses : sequence of float, default (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4)
        Ramp slownesses to compare, in time per unit of squared distance.
    shown : sequence of float, default (0.2, 0.8, 3.2)
        The slownesses whose accuracy is plotted against the deadline.
    jitter : float, default 1.0
        Standard deviation of the timing noise, in simulated time units.
    spread : float, default 0.7
        Standard deviation of each class, whose means are -1 and +1.
    trials : int, default 20_000
        Number of trials in each run.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    means = np.array([-1.0, 1.0])
    base = 6 * jitter
    classes = rng.integers(2, size=trials)
    x = rng.normal(means[classes], spread)
    deadlines = base + jitter * np.arange(-2, 9)

    def run_race(slowness):
        scale = np.sqrt(slowness)
        competitor = ns.Competitor(jitter=jitter, base=base)
        samples = ns.Trials(scale * x[:, None])
        graph = ns.race_graph(samples, scale * means[:, None], competitor=competitor)
        return ns.Simulation(graph, seed, engine).run().race()

    def predict_decisions(slowness):
        """Return times, and P(the correct one fired first) and P(either fired) by each time."""
        times = np.linspace(0, deadlines[-1], 600)
        inputs = norm.ppf((np.arange(1000) + 0.5) / 1000, 1, spread)[:, None]
        incorrect, correct = (
            norm(base + slowness * (inputs - mean) ** 2, jitter) for mean in means
        )
        density = (correct.pdf(times) * incorrect.sf(times)).mean(axis=0)
        decision_probability = 1 - (correct.sf(times) * incorrect.sf(times)).mean(axis=0)
        return times, cumulative_trapezoid(density, times, initial=0), decision_probability

    def predict_accuracy(slowness):
        return norm.cdf(1 / np.sqrt(spread**2 + jitter**2 / (8 * slowness**2)))

    def add_comparison(name, measured, probability):
        within = 4 * np.sqrt(probability * (1 - probability) / trials)
        comparisons.append(ns.Comparison(name, measured, probability, within=within))

    equation = r"A competitor fires at  base $+ \; k \, (x - m)^2 \, +$ jitter,  with slowness $k$"
    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 4.8), equation=equation)
    comparisons = []
    points = []
    for slowness in slownesses:
        race = run_race(slowness)
        accuracy = np.mean(race.first == classes)
        points.append((race.median_latency, accuracy))
        add_comparison(f"accuracy at slowness {slowness:g}", accuracy, predict_accuracy(slowness))
        label_offset = {"xytext": (8, -14), "textcoords": "offset points", "size": 12}
        left_ax.annotate(f"$k$ = {slowness:g}", points[-1], **label_offset)
    slowness_grid = np.geomspace(min(slownesses), max(slownesses), 20)
    medians = [
        np.interp(0.5, decided, times)
        for times, _, decided in map(predict_decisions, slowness_grid)
    ]
    left_ax.plot(medians, predict_accuracy(slowness_grid), label="theory", **ns.plots.THEORY)
    left_ax.plot(*np.transpose(points), "o", label="simulation")
    left_ax.axhline(norm.cdf(1 / spread), color="0.4", linestyle=":", label="without jitter")
    left_ax.set(title="Slower ramps are more often right", xlabel="median latency (time)")
    left_ax.set(ylabel="accuracy", xmargin=0.22, ymargin=0.1)

    for slowness, marker in zip(shown, "osD^v" * len(shown), strict=False):
        race = run_race(slowness)
        times, predicted_rates, _ = predict_decisions(slowness)
        measured_rates = [
            np.mean((race.first == classes) & (race.latencies <= t)) for t in deadlines
        ]
        label = "theory" if slowness == shown[0] else ""
        right_ax.plot(times, predicted_rates, label=label, **ns.plots.THEORY)
        right_ax.plot(deadlines, measured_rates, marker, label=f"$k$ = {slowness:g}")
        name = f"right by {deadlines[3]:g} at slowness {slowness:g}"
        add_comparison(name, measured_rates[3], np.interp(deadlines[3], times, predicted_rates))
    right_ax.set(
        title="But a late answer is a miss", xlabel="deadline (time)", xlim=deadlines[0] - 0.3
    )
    right_ax.set_ylabel("share right and in time")
    for ax in (left_ax, right_ax):
        ax.legend(fontsize=12, loc="lower right")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
