"""Recency and forgetting (4-132, 4-133).

Two fields are shown pairs of patterns in turn. Each pair's coefficient in the weights grows while
it is shown, and then decays as exp(-decay * time). So the newest pairs are recalled without error,
and the oldest little better than by chance.
"""

import numpy as np
from scipy.stats import norm, sem

import netsim as ns

EQUATION = r"$m_{ij}(t) = m_{ij}(0)\,e^{-at} + \int_0^t S_i(u)\,S_j(u)\,e^{-a(t-u)}\,du$   (4-133)"


def scenario(
    pairs=12,
    hold=1.0,
    decay=0.3,
    noise=0.1,
    delay=0.2,
    link_noise=0.2,
    inputs=32,
    outputs=6,
    runs=100,
    seed=0,
    engine="agents",
):
    """Measure each pair's coefficient and recall error against its age.

    Parameters
    ----------
    pairs : int, default 12
        Number of pattern pairs.
    hold : float, default 1.0
        Duration of each presentation, in simulated time units.
    decay : float, default 0.3
        Decay rate of the weights, per unit of time.
    noise : float, default 0.1
        Amplitude of the weight noise, per square root of time.
    delay : float, default 0.2
        Link delay, in simulated time units.
    link_noise : float, default 0.2
        Standard deviation of the error that a link adds to each signal.
    inputs : int, default 32
        Number of neurons in field X.
    outputs : int, default 6
        Number of neurons in field Y.
    runs : int, default 100
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    if min(pairs, runs) < 2:
        raise ns.InputError("pairs and runs must each be 2 or more")
    rng = np.random.default_rng(seed)
    times = np.linspace(0, hold * pairs, 3 * pairs + 1)
    strengths = []
    errors = []
    for run in range(runs):
        X, Y = (rng.choice([-1.0, 1.0], (pairs, size)) for size in (inputs, outputs))
        graph = ns.hebbian_graph(
            ns.pattern_field(X, hold=hold),
            # Synchronous with the arrival of X's signals.
            ns.pattern_field(Y, hold=hold, start=delay),
            law=ns.SignalHebbian(decay=decay, noise=noise),
            link=ns.Link(delay=delay, noise=link_noise),
        )
        sim = ns.Simulation(graph, seed * runs + run, engine).run(delay)
        history = [sim.run(delay + time).weights() for time in times]
        M = np.reshape(history, (len(times), inputs, outputs))
        strengths.append(np.einsum("ki,tij,kj->tk", X, M, Y) / (inputs * outputs))
        errors.append((np.sign(X @ M[-1]) != Y).mean(axis=1)[::-1])
    strengths = np.array(strengths)
    errors = np.array(errors)

    coefficients = ns.theory.recency_weights(pairs, hold=hold, decay=decay)
    # Link noise adds variance to a weight, as additional Brownian noise would.
    unit_variance = ns.theory.weight_variance(pairs * hold, decay=decay, noise=1.0)
    total_noise = np.sqrt(noise**2 + link_noise**2 * (coefficients @ coefficients) / unit_variance)
    predicted_errors = ns.theory.recall_error(
        pairs, inputs=inputs, hold=hold, decay=decay, noise=total_noise
    )

    final = strengths[:, -1, ::-1]
    comparisons = []
    for name, age in (("newest", 0), ("middle", pairs // 2), ("oldest", pairs - 1)):
        measured = final[:, age].mean()
        within = 4 * sem(final[:, age])
        comparisons.append(
            ns.Comparison(f"share of the {name} pair", measured, coefficients[age], within=within)
        )
    for name, ages in zip(("newer", "older"), np.array_split(range(pairs), 2), strict=True):
        error_rates = errors[:, ages].mean(axis=1)
        within = 4 * max(sem(error_rates), 1 / (runs * outputs * len(ages)))
        comparisons.append(
            ns.Comparison(
                f"wrong bits, {name} half",
                error_rates.mean(),
                predicted_errors[ages].mean(),
                within=within,
            )
        )

    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 4.8), equation=EQUATION)
    for k in sorted({0, pairs // 3, 2 * pairs // 3}):
        fine_grid = np.linspace(k * hold, pairs * hold, 20 * (pairs - k) + 1)
        left_ax.axvspan(k * hold, (k + 1) * hold, color="0.92")
        exposure_time = np.clip(fine_grid - k * hold, 0, hold)
        rise = ns.theory.weight_mean(exposure_time, drive=1.0, decay=decay)
        coefficient = rise * np.exp(-decay * np.maximum(fine_grid - (k + 1) * hold, 0))
        ns.plots.against_theory(
            times[3 * k :],
            strengths[:, 3 * k :, k],
            coefficient,
            at=fine_grid,
            label=f"pair {k + 1}",
            title="A pair is learned while it is shown (grey), then fades",
            xlabel="time since the first pair arrived",
            ylabel="its coefficient in the weights",
            ax=left_ax,
        )
    left_ax.set_ylim(top=1.2 * left_ax.get_ylim()[1])
    left_ax.legend(
        loc="upper center", ncols=4, columnspacing=0.8, handletextpad=0.3, edgecolor="0.6"
    )
    # Recall depends on a pair's coefficient relative to the crosstalk: `recall_error` at any age.
    ages = np.linspace(0, pairs - 1, 200)
    pair_coefficient = coefficients[0] * np.exp(-decay * hold * ages)
    crosstalk = coefficients @ coefficients - pair_coefficient**2 + total_noise**2 * unit_variance
    right_ax.axhline(0.5, color="0.4", linestyle=":", label="chance")
    ns.plots.against_theory(
        np.arange(pairs),
        errors,
        norm.sf(pair_coefficient * np.sqrt(inputs / crosstalk)),
        at=ages,
        title="Old pairs are forgotten",
        xlabel="age (pairs shown since)",
        ylabel="share of bits recalled wrongly",
        ax=right_ax,
    )
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
