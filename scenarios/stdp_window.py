"""The STDP window under jitter and loss, beside the differential Hebbian law.

A spike that arrives before the target fires raises the weight, and one after lowers it. Random
delays move arrivals across that boundary, and so turn potentiation into depression. Loss only
slows it. The chapter's differential law is even in the lag if both signals switch on, but has
STDP's window if the target's signal is a brief pulse. Times are in ms.
"""

import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"STDP: $\Delta m = A_+ e^{-t/\tau}$ for $t \geq 0$, else $-A_- e^{t/\tau}$;"
    r"     differential Hebbian law: $\dot m = c\,\dot S_i\,\dot S_j$"
)


def scenario(
    a_plus=0.01,
    a_minus=0.0105,
    tau=20.0,
    lag=10.0,
    delays=(0.0, 3.0, 6.0, 10.0, 15.0, 22.0, 30.0, 40.0),
    loss=0.5,
    rate=0.01,
    span=20_000.0,
    runs=100,
    seed=0,
    engine="fused",
):
    """Measure the STDP window, the weight drift under faults, and the differential law's window.

    Parameters
    ----------
    a_plus : float, default 0.01
        Weight increase for a pair of spikes at zero lag.
    a_minus : float, default 0.0105
        Weight decrease for a pair of spikes at a lag just below zero.
    tau : float, default 20.0
        Time constant of both sides of the window, in ms.
    lag : float, default 10.0
        Time by which the target's Poisson train follows the source's, in ms.
    delays : sequence of float, default (0.0, 3.0, 6.0, 10.0, 15.0, 22.0, 30.0, 40.0)
        Means of the exponential link delay, in ms.
    loss : float, default 0.5
        Probability that a link loses a signal.
    rate : float, default 0.01
        Rate of the Poisson trains, in spikes per ms.
    span : float, default 20_000.0
        Duration of the Poisson trains, in ms.
    runs : int, default 100
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    stdp = ns.STDP(a_plus=a_plus, a_minus=a_minus, tau_plus=tau, tau_minus=tau)
    figure, (left_ax, middle_ax, right_ax) = ns.plots.new_figure(
        1, 3, size=(15.6, 5), equation=EQUATION
    )
    comparisons = []
    rng = np.random.default_rng(seed)

    def learn_weights(sources, targets, law, link=None, until=None):
        graph = ns.hebbian_graph(sources, targets, law=law, link=link, paired=True)
        return ns.Simulation(graph, seed, engine).run(until).weights()

    def add_comparison(name, samples, predicted):
        """Compare the largest deviation from `predicted` with the largest standard error."""
        errors = np.atleast_2d(samples - predicted)
        within = 4 * sem(errors).max() if len(errors) > 1 else 0.0
        max_error = np.abs(errors.mean(axis=0)).max()
        comparisons.append(
            ns.Comparison(f"{name}: worst miss", max_error, 0, within=within + 1e-12)
        )

    def predict_window(lags, delay):
        """Return the mean weight change for one spike pair, if `delay` is the exponential mean."""
        positive_lags = np.maximum(lags, 0)
        # P(arrival after the target's spike)
        late_probability = np.exp(-positive_lags / delay) if delay else 1.0 * (lags < 0)
        decay_factor = np.exp(-positive_lags / tau)
        if np.isclose(delay, tau):
            potentiation = decay_factor * positive_lags / tau
        else:
            potentiation = tau * (decay_factor - late_probability) / (tau - delay)
        return a_plus * potentiation - a_minus * late_probability * np.exp(
            (lags - positive_lags) / tau
        ) * tau / (tau + delay)

    # One pair of spikes for each synapse.
    start = 4 * tau
    lags = tau * np.linspace(-3, 3, 16)
    fine_grid = tau * np.linspace(-3, 3, 600)
    for delay, copies in ((0.0, 1), (tau / 2, 4 * runs)):
        targets = [ns.SpikeTimes([start + offset]) for offset in lags] * copies
        link = ns.Link(ns.Exponential(delay) if delay else 0.0)
        changes = learn_weights([ns.SpikeTimes([start])] * len(targets), targets, stdp, link)
        changes = changes.reshape(copies, -1)
        name = f"mean delay {delay:g} ms"
        add_comparison(f"window, {name}", changes, predict_window(lags, delay))
        ns.plots.against_theory(
            lags, changes, predict_window(fine_grid, delay), at=fine_grid, label=name, ax=left_ax
        )

    # Poisson trains, which the target repeats after the lag. Chance pairs add to the causal ones.
    trains = [rng.uniform(0, span, rng.poisson(rate * span)) for _ in range(runs)]
    sources, targets = ([ns.SpikeTimes(t + shift) for t in trains] for shift in (0, lag))
    grid = np.linspace(0, max(delays), 200)
    for loss_probability in (0.0, loss):

        def predict_drift(delay, loss_probability=loss_probability):
            change_per_spike = predict_window(lag, delay) + rate * (a_plus - a_minus) * tau
            return 1000 * (1 - loss_probability) * rate * change_per_spike

        links = [
            ns.Link(ns.Exponential(delay) if delay else 0.0, loss_probability) for delay in delays
        ]
        changes = np.transpose([learn_weights(sources, targets, stdp, link) for link in links])
        drifts = changes * 1000 / span
        add_comparison(
            f"drift, loss {loss_probability:g}", drifts, [predict_drift(delay) for delay in delays]
        )
        curve = [predict_drift(delay) for delay in grid]
        name = f"loss {loss_probability:.0%}"
        ns.plots.against_theory(delays, drifts, curve, at=grid, label=name, ax=middle_ax)

    # The velocity of a signal that switches on is STDP's trace. A pulse is a step up and one down.
    law = ns.DifferentialHebbian(decay=0.0, filter_rate=1 / tau, coupling=2 * tau * a_plus)
    width = tau / 100
    for name, steps, levels in (
        ("target pulses: STDP's window", [0, width], [tau / width, 0]),
        ("target switches on", [0], [1]),
    ):
        # Offset, so that markers do not overlap.
        if len(steps) == 1:
            lags = (lags[1:] + lags[:-1]) / 2
        targets = [ns.Replay(np.add(steps, start + offset), levels) for offset in lags]
        changes = learn_weights([ns.Replay([start], [1])] * len(lags), targets, law, until=30 * tau)
        predicted, curve = (
            a_plus * np.exp(-np.abs(x[:, None] + steps) / tau) @ np.diff(levels, prepend=0)
            for x in (lags, fine_grid)
        )
        add_comparison(f"differential, {name.partition(':')[0]}", changes, predicted)
        ns.plots.against_theory(lags, [changes], curve, at=fine_grid, label=name, ax=right_ax)

    for ax in (left_ax, right_ax):
        ax.set(xlabel="lag of the target behind the source (ms)", ylabel="change of weight")
        ax.set_ylim(np.array([-1.1, 1.75]) * max(a_plus, a_minus))
        ax.legend(loc="upper left")
    for ax in (left_ax, middle_ax, right_ax):
        ax.axhline(0, color="0.7", linewidth=1, zorder=0)
    left_ax.set_title("STDP: random delays blur the window")
    middle_ax.set(xlabel="mean of the random delay (ms)", ylabel="drift of the weight (per s)")
    middle_ax.set_title(f"The target repeats its source {lag:g} ms later")
    right_ax.set_title("Differential law: the source switches on")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
