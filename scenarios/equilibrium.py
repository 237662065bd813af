"""Deterministic and stochastic equilibrium (4-101, 4-103).

Without noise a weight converges. With noise it never does, but its distribution does, and a test
across independent runs detects when. Noise without decay is a random walk: its mean is constant,
yet it never becomes stationary. An exponential approach never reaches its limit, so the test counts
a noiseless weight as converged once it moves by less than 1% of its magnitude over the second half
of the run.
"""

import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = r"Deterministic, $\dot m = 0$   (4-101),   or stochastic, $\dot m = n$   (4-103)"


def scenario(
    noise=0.3, decay=1.0, delay=0.5, link_noise=0.0, runs=1500, until=20.0, seed=0, engine="agents"
):
    """Test for equilibrium without noise, with noise, and with noise but no decay.

    Parameters
    ----------
    noise : float, default 0.3
        Amplitude of the weight noise, per square root of time.
    decay : float, default 1.0
        Decay rate of the weights, per unit of time.
    delay : float, default 0.5
        Link delay, in simulated time units.
    link_noise : float, default 0.0
        Standard deviation of the error that a link adds to each signal.
    runs : int, default 1500
        Number of independent runs for each setting.
    until : float, default 20.0
        Duration of a run, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    level = 0.001
    sample_interval = until / 160
    figure, axes = ns.plots.new_figure(2, 3, size=(14, 7.4), equation=EQUATION)

    def simulate_and_plot(ax, title, post, decay, noise, link_noise):
        graph = ns.hebbian_graph(
            [ns.Constant(1.0)] * runs,
            [ns.Constant(post)] * runs,
            law=ns.SignalHebbian(decay=decay, noise=noise),
            link=ns.Link(delay=delay, noise=link_noise),
            paired=True,
        )
        sim = ns.Simulation(graph, seed, engine)
        trace = sim.record(every=sample_interval)
        sim.run(until)
        times = trace.times
        values = trace.values
        mean = ns.theory.weight_mean(np.maximum(times - delay, 0), drive=post, decay=decay)
        # The signal crosses its link once, so the link's error scales the whole path.
        variance = ns.theory.weight_variance(times, decay=decay, noise=noise)
        sd = np.sqrt(variance + (link_noise * mean) ** 2)
        title += f"\nwith link noise of {link_noise:g}" if link_noise else ""
        ns.plots.weight_traces(times, values, mean=mean, sd=sd, paths=5, title=title, ax=ax)
        return times, values, mean

    def plot_p_values(ax, title, times, values):
        """Plot and return p-values at a series of times, each for the latter half of the run."""
        ends = np.arange(8, len(times), 8)
        windows = (values[end // 2 : end + 1].T[:, :, None] for end in ends)
        p = np.array([ns.measures.stochastic_equilibrium(window).p_value for window in windows])
        for k, (label, mask) in enumerate({"settled": p > level, "changing": p <= level}.items()):
            marker = "oX"[k]
            color = ns.plots.COLOURS[k]
            ax.plot(times[ends][mask], np.maximum(p[mask], 1e-12), marker, c=color, label=label)
        ax.axhline(level, color="0.4", linestyle=":", label=f"level {level:g}")
        ax.set(yscale="log", ylim=(2e-13, 5), xlabel="time (simulated units)")
        ax.set(ylabel="p-value (cut off at 1e-12)", title=f"{title}: is the distribution steady?")
        ax.legend(loc="center right", edgecolor="0.6")
        return p[times[ends] >= min(delay + 0.5, times[-1])]  # after the signal has arrived

    times, values, mean = simulate_and_plot(
        axes[0, 0], "No noise: the weight stops", post=1.0, decay=decay, noise=0.0, link_noise=0.0
    )
    speeds = np.abs(np.diff(values, axis=0).T) / sample_interval
    predicted = np.diff(mean) / sample_interval
    moving_indices = np.flatnonzero(predicted > 1e-12)[::8]
    ns.plots.against_theory(
        times[moving_indices],
        speeds[:, moving_indices],
        predicted[moving_indices],
        title="No noise: its speed dies away",
        yscale="log",
        xlabel="time (simulated units)",
        ylabel="speed (weight / time)",
        ax=axes[1, 0],
    )
    final_speed = speeds[:, -1].mean()
    within = 4 * sem(speeds[:, -1]) + 1e-12

    case = f"Noise {noise:g}"
    title = f"{case}: " + ("only the distribution stops" if noise else "the weight stops")
    times, values, _ = simulate_and_plot(
        axes[0, 1], title, post=1.0, decay=decay, noise=noise, link_noise=link_noise
    )
    noisy_p_values = plot_p_values(axes[1, 1], case, times, values)
    vibration = ns.measures.vibration(times[len(times) // 2 :], values[len(times) // 2 :])
    predicted_vibration = ns.theory.stationary_vibration(sample_interval, decay=decay, noise=noise)

    title = f"{case}, no decay: " + ("nothing stops" if noise else "nothing moves")
    times, values, _ = simulate_and_plot(
        axes[0, 2], title, post=0.0, decay=0.0, noise=noise, link_noise=link_noise
    )
    axes[0, 2].set_ylim(bottom=1.7 * axes[0, 2].get_ylim()[0])  # space for the legend
    axes[0, 2].legend(loc="lower left")
    walk_p_values = plot_p_values(axes[1, 2], "No decay", times, values)

    comparisons = [
        ns.Comparison("no noise: last speed", final_speed, predicted[-1], within=within),
        ns.Comparison("noise: first p-value", noisy_p_values[0], level, relation="below"),
        ns.Comparison("noise: last p-value", noisy_p_values[-1], level, relation="above"),
        ns.Comparison(
            "noise: vibration",
            vibration.mean(),
            predicted_vibration,
            within=4 * sem(vibration) + 1e-9,
        ),
        ns.Comparison(
            "no decay: last p-value",
            walk_p_values[-1],
            level,
            relation="below" if noise else "above",
        ),
    ]
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
