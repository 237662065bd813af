"""The random-signal Hebbian law (4-92): a weight learns the correlation of two random signals.

Under dm = (pre * post - decay * m) dt + noise dB a weight forgets its initial value, and
fluctuates about E[pre * post] / decay. The random signals and the Brownian noise each add a known
variance.
"""

import numpy as np
from scipy.stats import sem

import netsim as ns
from netsim.plots import COLOURS


def scenario(
    noise=0.3,
    decay=1.0,
    correlation=0.6,
    rate=6.0,
    delay=0.5,
    link_noise=0.2,
    synapses=2000,
    until=8.0,
    seed=0,
    engine="agents",
):
    """Compare the mean and variance of independent synapses with theory.

    Parameters
    ----------
    noise : float, default 0.3
        Amplitude of the weight noise, per square root of time.
    decay : float, default 1.0
        Decay rate of the weights, per unit of time.
    correlation : float, default 0.6
        Correlation of the two signals, from -1 to 1.
    rate : float, default 6.0
        New pairs of signal values per unit of time.
    delay : float, default 0.5
        Link delay, in simulated time units.
    link_noise : float, default 0.2
        Standard deviation of the error that a link adds to each signal.
    synapses : int, default 2000
        Number of independent synapses.
    until : float, default 8.0
        Duration of a run, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    if abs(correlation) > 1 or min(rate, until) <= 0:
        raise ns.InputError("correlation must be from -1 to 1, and rate and until above 0")
    rng = np.random.default_rng(seed)

    def draw_signal_pair():
        """Return two neurons with new ±1 values at Poisson times. The second lags by `delay`."""
        times = np.sort([0, *rng.uniform(0, until, rng.poisson(rate * until))])
        x = rng.choice([-1.0, 1.0], len(times))
        y = np.where(rng.random(len(times)) < (1 + correlation) / 2, x, -x)
        return ns.Replay(times, x), ns.Replay(times + delay, y)

    x, y = zip(*(draw_signal_pair() for _ in range(synapses)), strict=True)
    law = ns.SignalHebbian(decay=decay, noise=noise)
    link = ns.Link(delay=delay, noise=link_noise)
    sim = ns.Simulation(ns.hebbian_graph(x, y, law=law, link=link, paired=True), seed, engine)
    trace = sim.record(every=until / 200)
    sim.run(until)
    times = trace.times
    weights = trace.values

    # The product is renewed with each pair, so its autocorrelation is exp(-rate * lag).
    age = np.maximum(times - delay, 0)
    mean = ns.theory.weight_mean(age, drive=correlation, decay=decay)
    overlap = ns.theory.weight_variance(age, decay=decay, noise=1.0)
    overlap -= np.exp(-2 * decay * age) * ns.theory.weight_mean(age, drive=1, decay=rate - decay)
    product_variance = 1 - correlation**2 + link_noise**2
    brownian_variance = ns.theory.weight_variance(times, decay=decay, noise=noise)
    variance = brownian_variance + 2 * product_variance * np.maximum(overlap, 0) / (decay + rate)
    squared_errors = (weights - mean[:, None]) ** 2
    comparisons = [
        ns.Comparison(
            f"{moment} {phase}",
            measured[k].mean(),
            predicted[k],
            within=4 * sem(measured[k]) + 1e-9,
        )
        for phase, k in (("while rising", len(times) // 5), ("at the end", -1))
        for moment, measured, predicted in (
            ("mean", weights, mean),
            ("variance", squared_errors, variance),
        )
    ]

    equation = r"$dm_{ij} = (S_i\,S_j - a\,m_{ij})\,dt + \sigma\,dB_{ij}$   (4-92)"
    equation += rf",   $a$ = {decay:g},  $\sigma$ = {noise:g}"
    figure, (signal_ax, weight_ax, variance_ax) = ns.plots.new_figure(
        1, 3, size=(14, 4.8), equation=equation
    )
    typical_index = np.abs(weights.mean(axis=0) - mean.mean()).argmin()
    pre = x[typical_index]
    post = y[typical_index]
    for row, values in enumerate((pre.values, post.values, pre.values * post.values)):
        heights = 0.3 * values - row
        color = COLOURS[0] if row == 2 else "0.35"
        signal_ax.stairs(heights, [*post.times, until + delay], baseline=None, color=color, lw=1.5)
    signal_ax.set_yticks([0, -1, -2], ["$S_i$", "$S_j$", "$S_i\\,S_j$"], size=16)
    signal_ax.set(xlim=(0, until), xlabel="time (simulated units)")
    signal_ax.set_title(f"Signals of ±1 that agree {(1 + correlation) / 2:.0%} of the time")
    title = r"Weights wander about $E[S_i\,S_j]\,/\,a$"
    ns.plots.weight_traces(
        times, weights, mean=mean, sd=np.sqrt(variance), paths=3, title=title, ax=weight_ax
    )
    weight_ax.plot(
        times, weights.mean(axis=1), color=COLOURS[1], lw=4, zorder=1.9, label="mean of all"
    )
    weight_ax.legend(loc="lower center", ncols=2, columnspacing=1)
    weight_ax.set_ylim(bottom=weight_ax.get_ylim()[0] - 0.2 * np.ptp(weight_ax.get_ylim()))
    variance_ax.fill_between(
        times, brownian_variance, variance, color=COLOURS[5], alpha=0.4, label="received signals"
    )
    variance_ax.fill_between(times, brownian_variance, color="0.8", label="Brownian noise")
    ns.plots.against_theory(times[::10], squared_errors[::10].T, variance, at=times, ax=variance_ax)
    variance_ax.set(xlabel="time (simulated units)", ylabel="variance of the weight")
    variance_ax.set(title="What makes them wander", ylim=(0, 1.25 * variance_ax.get_ylim()[1]))
    variance_ax.legend(loc="upper left", ncols=2, columnspacing=1)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
