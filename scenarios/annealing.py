"""Annealing the noise of a competitive law, from a poor start.

Four clusters lie on the corners of a square. Two prototypes share one, and another lies between
two. Without noise they stay in this local minimum. Noise that decreases to 0 lets them escape in at
best about two runs of three: losers diffuse too, and under more noise one moves too far ever to win
again. The reference is a sequential loop: move the nearest prototype, then add noise to all.
"""

import numpy as np

import netsim as ns
from netsim.plots import COLOURS

CENTERS = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
SPREAD = 0.2
INITIAL_PROTOTYPES = np.array([[-1.15, -1.0], [-0.85, -1.0], [1.0, -1.0], [0.0, 1.0]])
PERIOD = 1000.0  # the race ends early in a period, before much noise accumulates
HOLD = 1.0
STAGES = 20
EQUATION = (
    r"$d\mathbf{m}_j = c\,S_j\,(\mathbf{x} - \mathbf{m}_j)\,dt + \sigma(t)\,d\mathbf{B}_j$,"
    r"   with $\sigma(t)$ falling to 0"
)


def scenario(
    kicks=(0.0, 0.015, 0.03, 0.045, 0.06, 0.08, 0.1, 0.14),
    rate=0.03,
    trials=2000,
    runs=100,
    seed=0,
    engine="fused",
):
    """Measure how often annealing finds all clusters, at each initial noise level.

    Parameters
    ----------
    kicks : sequence of float, default (0.0, 0.015, 0.03, 0.045, 0.06, 0.08, 0.1, 0.14)
        Initial noise levels: the standard deviation added to a weight in one trial, in data units.
    rate : float, default 0.03
        Learning rate, per unit of time.
    trials : int, default 2000
        Number of trials in each run.
    runs : int, default 100
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    stage_trials = max(trials // STAGES, 1)
    cooling_schedule = np.maximum(1 - np.arange(STAGES) / (0.8 * STAGES), 0)

    def draw_samples(count, rng=rng):
        return rng.normal(CENTERS[rng.integers(len(CENTERS), size=count)], SPREAD)

    def run_annealing(noise_level, run):
        """Return the prototypes at the start and after each stage of the cooling schedule."""
        samples = draw_samples(STAGES * stage_trials, np.random.default_rng([seed, 1, run]))
        graph = ns.race_graph(
            ns.Trials(samples, period=PERIOD),
            INITIAL_PROTOTYPES,
            law=ns.RandomCompetitive(rate=rate),
            competitor=ns.Competitor(distance="euclidean", pulse=HOLD),
        )
        sim = ns.Simulation(graph, seed + run, engine)
        path = [INITIAL_PROTOTYPES]
        for k, noise_factor in enumerate(cooling_schedule, 1):
            sim.set_noise(noise_level * noise_factor / np.sqrt(PERIOD))
            weights = sim.run(k * stage_trials * PERIOD).weights()
            path.append(weights[: INITIAL_PROTOTYPES.size].reshape(2, -1).T)
        return np.array(path)

    def run_reference(noise_level, count):
        m = np.tile(INITIAL_PROTOTYPES, (count, 1, 1))
        run_indices = np.arange(count)
        for noise_factor in np.repeat(cooling_schedule, stage_trials):
            x = draw_samples(count)
            nearest = run_indices, np.square(x[:, None] - m).sum(axis=2).argmin(axis=1)
            m[nearest] += (1 - np.exp(-rate * HOLD)) * (x - m[nearest])
            m += rng.normal(0, noise_level * noise_factor, m.shape)
        return m

    def compute_metrics(m):
        """Return for each run whether all clusters are found, and whether a prototype is lost."""
        distances = np.linalg.norm(m[:, :, None] - CENTERS, axis=3)
        all_found = (distances.min(axis=1) < 2 * SPREAD).all(axis=1)
        any_lost = (distances.min(axis=2) > 2).any(axis=1)
        return all_found, any_lost

    figure, (left_ax, middle_ax, right_ax) = ns.plots.new_figure(
        1, 3, size=(15.6, 5), equation=EQUATION
    )
    final_prototypes = [
        np.array([run_annealing(noise_level, run)[-1] for run in range(runs)])
        for noise_level in kicks
    ]
    # The metrics have shape (noise levels, metrics, runs).
    simulated = np.array([compute_metrics(m) for m in final_prototypes])
    reference = np.array(
        [compute_metrics(run_reference(noise_level, 10 * runs)) for noise_level in kicks]
    )
    comparisons = []
    for k, name in enumerate(("all clusters found", "a prototype strayed")):
        for noise_level, measured, expected in zip(
            kicks, simulated[:, k], reference[:, k], strict=True
        ):
            pooled_sd = np.append(measured, expected).std()
            within = 4 * pooled_sd * np.sqrt(1 / len(measured) + 1 / len(expected))
            label = f"kick {noise_level:g}: {name}"
            comparisons.append(
                ns.Comparison(label, measured.mean(), expected.mean(), within=within)
            )
        ns.plots.against_theory(
            kicks, simulated[:, k].T, reference[:, k].mean(axis=1), label=name, ax=right_ax
        )

    best_index = simulated[:, 0].mean(axis=1).argmax()
    run = int(simulated[best_index, 0].argmax())  # a successful run, if there is one
    for ax, noise_level in ((left_ax, 0.0), (middle_ax, kicks[best_index])):
        title = f"First kick {noise_level:g}" if noise_level else "No noise"
        path = run_annealing(noise_level, run)
        ax.plot(*draw_samples(800).T, ".", color="0.75", markersize=4)
        ax.plot(path[..., 0], path[..., 1], color=COLOURS[0], linewidth=1)
        ax.plot(*path[0].T, "o", color="black", fillstyle="none", markersize=10, label="start")
        ax.plot(*path[-1].T, "*", color=COLOURS[1], markersize=18, label="end")
        status = "freed" if compute_metrics(path[-1:])[0][0] else "not freed"
        ax.set(xlabel="first feature", ylabel="second feature", title=f"{title}: {status}")
        ax.set(xlim=(-2.4, 2.4), ylim=(-2, 2.6), aspect="equal")
        ax.legend(loc="upper center", ncols=2, edgecolor="0.7")
    right_ax.lines[0].set_label("plain loop")
    right_ax.set(xlabel="first kick (noise per trial)", ylabel="share of runs", ylim=(-0.03, 1.03))
    right_ax.set_title("Some noise frees them; more scatters them")
    right_ax.legend(loc="upper left", ncols=1)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
