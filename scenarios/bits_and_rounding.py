"""Weights of a few bits still learn, if they are rounded at random.

Rounding to the nearest level erases every update of less than half a step, so a slow learner stalls
or never moves. Stochastic rounding is unbiased, and only adds noise. A prototype's weight
is then a Markov chain on its levels, which gives its error exactly. LVQ on digits shows the same.
"""

import warnings

import numpy as np

import netsim as ns

ROUNDINGS = ("stochastic", "nearest")


def solve_markov_chain(bits, rounding, rate, steps):
    """Return the levels and their probabilities after `steps` updates with x uniform on [0, 1]."""
    # Each update is m += rate * (x - m), and m starts at 0.
    max_level = 2**bits - 1
    levels = np.arange(max_level + 1)
    x = (np.arange(4000) + 0.5) / 4000
    transitions = np.zeros((max_level + 1, max_level + 2))
    for level in levels:
        lower_level, remainder = np.divmod(level + rate * (max_level * x - level), 1)
        up_probability = remainder if rounding == "stochastic" else remainder >= 0.5
        np.add.at(transitions[level], lower_level.astype(int), (1 - up_probability) / len(x))
        np.add.at(transitions[level], lower_level.astype(int) + 1, up_probability / len(x))
    return levels / max_level, np.linalg.matrix_power(transitions[:, :-1], steps)[0]


def scenario(
    bits=(2, 3, 4, 5, 6, 7, 8),
    shown=4,
    rate=0.04,
    steps=200,
    synapses=1000,
    presentations=3000,
    runs=8,
    jobs=None,
    seed=0,
    engine="fused",
):
    """Compare the two rounding modes, for one prototype and for LVQ on digits.

    Parameters
    ----------
    bits : sequence of int, default (2, 3, 4, 5, 6, 7, 8)
        Weight resolutions to compare, in bits.
    shown : int, default 4
        The resolution whose weight trajectory is plotted, in bits.
    rate : float, default 0.04
        Fraction of the error that one update removes.
    steps : int, default 200
        Number of updates of the single prototype.
    synapses : int, default 1000
        Number of independent synapses.
    presentations : int, default 3000
        Number of training trials.
    runs : int, default 8
        Number of independent runs for each setting.
    jobs : int, optional
        Number of worker processes. By default all cores are used.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    equation = r"$m \leftarrow \mathrm{round}(m + c \, (x - m))$" + f",  $c$ = {rate:g}"
    figure, (left_ax, middle_ax, right_ax) = ns.plots.new_figure(1, 3, equation=equation)
    trials = ns.Trials(np.random.default_rng(seed).random((steps, synapses)))
    law = ns.UCL(rate=rate, schedule="constant")

    def build_simulation(bits, rounding):
        device = ns.Device(0, 1, bits, rounding)
        graph = ns.race_graph(trials, np.zeros((1, synapses)), law=law, device=device)
        return ns.Simulation(graph, seed, engine)

    comparisons = []
    for rounding, marker in zip(ROUNDINGS, "os", strict=True):
        sim = build_simulation(shown, rounding)
        path = [0, *(sim.run(trials=k + 1).weights()[0] for k in range(steps))]
        left_ax.step(range(steps + 1), path, where="post", label=rounding)
        measured = []
        predicted = []
        for bit_count in bits:
            weights = build_simulation(bit_count, rounding).run().weights()[:synapses]
            measured.append(np.mean((weights - 0.5) ** 2))
            levels, probabilities = solve_markov_chain(bit_count, rounding, rate, steps)
            predicted.append(probabilities @ (levels - 0.5) ** 2)
            standard_error = np.sqrt(
                probabilities @ ((levels - 0.5) ** 2 - predicted[-1]) ** 2 / synapses
            )
            name = f"squared error, {bit_count} bits, {rounding}"
            within = max(4 * standard_error, 1e-9)
            comparisons.append(ns.Comparison(name, measured[-1], predicted[-1], within=within))
        middle_ax.plot(bits, np.sqrt(measured), marker, label=rounding, zorder=3)
        label = "Markov chain" if rounding == "nearest" else None
        middle_ax.plot(bits, np.sqrt(predicted), label=label, **ns.plots.THEORY)
    left_ax.axhline(0.5, color="0.4", linestyle=":", label="centroid")
    left_ax.set(xlabel="trials", ylabel="weight", title=f"At {shown} bits, nearest rounding stalls")
    middle_ax.set(xlabel="bits", ylabel="rms distance from the centroid", ylim=0, xticks=bits)
    middle_ax.set_title("Stochastic rounding only adds noise")

    model = ns.LVQ(3, start_pull=0, learning_rate=rate, presentations=presentations)
    model.set_params(random_state=seed, engine=engine)
    digits = ns.read_table("digits")
    vary = {"rounding": ROUNDINGS, "bits": bits}
    with warnings.catch_warnings(action="ignore", category=ns.NetsimWarning):
        results = ns.sweep(model, digits, vary=vary, seeds=runs, standardize=False, jobs=jobs).table
    means = results.groupby(["rounding", "bits"])["accuracy"].mean()
    for rounding, marker in zip(ROUNDINGS, "os", strict=True):
        right_ax.plot(means[rounding], marker=marker, label=rounding)
    right_ax.axhline(
        results["lockstep_accuracy"].mean(), color="0.4", ls=":", label="exact weights"
    )
    right_ax.axhline(results["untrained_accuracy"].mean(), color="0.4", ls="-.", label="untrained")
    right_ax.set(xlabel="bits", ylabel="accuracy on test rows", title="LVQ on digits", xticks=bits)
    for ax in (left_ax, middle_ax, right_ax):
        ax.legend(fontsize=12)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
