"""The lemma (4-95): a synapse vibrates at least as much as its noise.

Vibration is E[dm**2] / step. Over short steps the lemma holds as written: learning lowers the
vibration to noise**2, never to zero. Over a long step, decay removes part of the noise before
it is measured, so the bound itself is lower.
"""

import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"$E[\dot m_{ij}^2] \geq \sigma_{ij}^2$   (4-95),   "
    r"measured as $E[\Delta m^2]\,/\,\Delta t$ over steps $\Delta t$"
)


def scenario(
    noise=0.5,
    decay=1.0,
    rate=0.5,
    delay=0.3,
    link_noise=0.2,
    synapses=1000,
    seed=0,
    engine="fused",
):
    """Measure vibration against the step size, and against time during learning.

    Parameters
    ----------
    noise : float, default 0.5
        Amplitude of the weight noise, per square root of time.
    decay : float, default 1.0
        Decay rate of the weights, per unit of time.
    rate : float, default 0.5
        Flip rate of the telegraph signals, per unit of time.
    delay : float, default 0.3
        Link delay, in simulated time units.
    link_noise : float, default 0.2
        Standard deviation of the error that a link adds to each signal.
    synapses : int, default 1000
        Number of independent synapses.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """

    def record_weights(pre, start, duration, step):
        graph = ns.hebbian_graph(
            [pre] * synapses,
            [ns.Constant(1.0)] * synapses,
            law=ns.SignalHebbian(decay=decay, noise=noise),
            link=ns.Link(delay=delay, noise=link_noise),
            paired=True,
        )
        sim = ns.Simulation(graph, seed, engine).run(start)
        trace = sim.record(every=step)
        sim.run(start + duration)
        return trace.times, trace.values

    # Stationary synapses, measured over steps of many sizes.
    strides = 2 ** np.arange(9)
    steps = 0.01 * strides
    fine_grid = 0.01 * 2 ** np.linspace(0, 8, 81)  # every tenth point is one of `steps`
    floor = ns.theory.noise_floor(fine_grid, decay=decay, noise=noise)
    steady = ns.theory.stationary_vibration(fine_grid, decay=decay, noise=noise)
    flipping = ns.theory.stationary_vibration(fine_grid, decay=decay, noise=noise, rates=[rate])
    # The link's error, renewed at each flip, drives it as a telegraph of half the rate would.
    flipping += link_noise**2 * ns.theory.stationary_vibration(
        fine_grid, decay=decay, noise=0.0, rates=[rate / 2]
    )
    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 5), equation=EQUATION)
    excluded_style = {"color": "0.87", "label": "ruled out by the lemma"}
    right_ax.fill_between(fine_grid, floor, **excluded_style)
    right_ax.plot(fine_grid, floor, color="0.45")
    comparisons = []
    for name, pre, predicted in (
        ("steady signals", ns.Constant(1.0), steady),
        ("flipping signals", ns.Telegraph(rate), flipping),
    ):
        times, values = record_weights(pre, delay + 8 / decay, 12.0, steps[0])
        runs = np.transpose([ns.measures.vibration(times, values, stride=n) for n in strides])
        for k in (0, -1):
            label = f"{name}, step {steps[k]:g}"
            measured = runs[:, k].mean()
            within = 4 * sem(runs[:, k]) + 1e-6
            comparisons += [
                ns.Comparison(label, measured, predicted[k], within=within),
                ns.Comparison(
                    f"{label}: bound", measured, floor[k], within=within, relation="above"
                ),
            ]
        ns.plots.against_theory(steps, runs, predicted, at=fine_grid, label=name, ax=right_ax)
    right_ax.set(
        xscale="log", xlabel=r"step $\Delta t$ (time)", ylim=(0, 1.3 * right_ax.get_ylim()[1])
    )
    right_ax.set_title(r"Longer steps: decay lowers the bound from $\sigma^2$")
    right_ax.legend(loc="upper left")

    # Short steps, from the arrival of a strong signal. Each point is the mean of 20 steps.
    signal = 10.0
    step = steps[0]
    times, values = record_weights(ns.Constant(signal), delay, 4 / decay + 21 * step, step)
    square_drift = (signal**2 + link_noise**2) * np.exp(-2 * decay * (times - delay))
    square_drift += decay**2 * ns.theory.weight_variance(times, decay=decay, noise=noise)
    curve = ns.theory.vibration(step, decay=decay, noise=noise, square_drift=square_drift)
    step_indices = np.arange((len(times) - 1) // 20 * 20).reshape(-1, 20)
    runs = (np.diff(values, axis=0).T ** 2 / step)[:, step_indices].mean(axis=2)
    first = runs[:, 0]
    last = runs[:, -1]
    first_tolerance = 4 * sem(first) + 1e-6
    last_tolerance = 4 * sem(last) + decay * step * noise**2
    comparisons[:0] = [
        ns.Comparison(
            "short steps, learning", first.mean(), curve[:20].mean(), within=first_tolerance
        ),
        ns.Comparison(
            "short steps, settled: lemma",
            last.mean(),
            noise**2,
            within=last_tolerance,
            relation="above",
        ),
    ]
    left_ax.axhspan(0, noise**2, **excluded_style)
    left_ax.axhline(noise**2, color="0.45", label=rf"$\sigma^2$ = {noise**2:g}")
    ns.plots.against_theory(times[step_indices].mean(axis=1), runs, curve, at=times, ax=left_ax)
    left_ax.set(xlabel="time (simulated units)", ylim=(0, None))
    left_ax.set_title(rf"Short steps of {step:g}: learning calms it down to $\sigma^2$")
    for ax in (left_ax, right_ax):
        ax.set_ylabel(r"vibration, $E[\Delta m^2]\,/\,\Delta t$")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
