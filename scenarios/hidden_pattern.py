"""One neuron finds a pattern hidden in 2,000 spike trains, and how much jitter and loss it stands.

Half of the inputs repeat the same 50 ms a quarter of the time, at no higher rate. Under STDP the
neuron comes to fire in the pattern alone, ever earlier (Masquelier, Guyonneau and Thorpe, 2008;
here with inputs of constant rate, and a deep reset in place of their after-potential).
A run succeeds if, in its last third, the neuron responds to over 98% of the patterns and to nothing
else. About nine in ten do, with their last false alarm after about 8 s. No theory gives the limits
of jitter and loss: they are measured, with the neuron's threshold unchanged. Times are in ms.
"""

import networkx as nx
import numpy as np
from scipy.stats import binom

import netsim as ns
from netsim.plots import COLOURS

INPUTS = 2000
SLOT_DURATION = 50.0
RATE = 0.054
EXTRA_RATE = 0.010
PEAK = 4 ** (4 / 3)  # a spike of this weight raises the potential by at most 1
NEURON = ns.LIF(tau=10.0, tau_synapse=2.5, threshold=500 / PEAK, reset=-2000 / PEAK)
LAW = ns.STDP(a_plus=1 / 32, a_minus=0.85 / 32, tau_plus=16.8, tau_minus=33.7, pairing="reduced")
EQUATION = (
    r"$\Delta m = A_+ e^{-t/\tau_+}$ if the neuron fires $t \geq 0$ after an arrival,"
    r"  else $-A_- e^{t/\tau_-}$"
)


def generate_inputs(seconds, seed):
    """Return the input spike trains, and a mask of the time slots that contain the pattern."""
    rng = np.random.default_rng(seed)
    slot_count = round(1000 * seconds / SLOT_DURATION)
    pattern_mask = (np.arange(slot_count) % 2 == 0) & (rng.random(slot_count) < 0.5)
    starts = SLOT_DURATION * np.flatnonzero(pattern_mask)
    trains = []

    def draw_poisson_times(rate, duration):
        return rng.uniform(0, duration, rng.poisson(rate * duration))

    for i in range(INPUTS):
        times = draw_poisson_times(RATE, slot_count * SLOT_DURATION)
        if i < INPUTS // 2:
            copies = rng.normal(starts[:, None] + draw_poisson_times(RATE, SLOT_DURATION), 1.0)
            times = np.append(
                times[~pattern_mask[(times / SLOT_DURATION).astype(int)]], np.abs(copies)
            )
        extra_times = draw_poisson_times(EXTRA_RATE, slot_count * SLOT_DURATION)
        trains.append(ns.SpikeTimes(np.append(times, extra_times)))
    return trains, pattern_mask


def run_neuron(trains, link, until, seed, engine):
    """Return the spike times of a neuron that learns from `trains` over `link`."""
    graph = ns.hebbian_graph(trains, [NEURON], law=LAW, link=link, weights=0.475)
    nx.set_edge_attributes(graph, ns.Device(0.0, 1.0), "device")
    sim = ns.Simulation(graph, seed, engine)
    spikes = sim.record_spikes([("y", 0)])
    sim.run(until, progress=False)
    return spikes.times


def scenario(
    jitters=(2.0, 3.0, 4.0),
    losses=(0.1, 0.15, 0.2),
    seconds=30,
    runs=10,
    faulty_runs=5,
    jobs=None,
    seed=0,
    engine="fused",
):
    """Measure the success rate over ideal links, and under jitter and loss.

    Parameters
    ----------
    jitters : sequence of float, default (2.0, 3.0, 4.0)
        Standard deviations of a uniform delay that is drawn for each spike, in ms.
    losses : sequence of float, default (0.1, 0.15, 0.2)
        Probabilities that a link loses a signal.
    seconds : int, default 30
        Duration of a run, in simulated seconds.
    runs : int, default 10
        Number of independent runs over ideal links.
    faulty_runs : int, default 5
        Number of independent runs at each level of jitter and loss.
    jobs : int, optional
        Number of worker processes. By default all cores are used.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """

    def evaluate_run(jitter=0.0, loss=0.0, seed=0):
        trains, pattern_mask = generate_inputs(seconds, seed)
        mean_delay = jitter * np.sqrt(3)
        link = ns.Link(ns.Uniform(0, 2 * mean_delay) if jitter else 0.0, loss)
        spikes = run_neuron(trains, link, 1000 * seconds, seed, engine)
        slots = (np.maximum(spikes - mean_delay, 0) / SLOT_DURATION).astype(int)
        late_mask = np.arange(len(pattern_mask)) >= 2 * len(pattern_mask) / 3
        hit_rate = np.isin(np.flatnonzero(pattern_mask & late_mask), slots).mean()
        return {
            "success": float(hit_rate > 0.98 and not (late_mask & ~pattern_mask)[slots].any()),
            "hits": hit_rate,
            "last_stray": spikes[~pattern_mask[slots]].max(initial=0) / 1000,
        }

    def run_sweep(count, **vary):
        return ns.sweep(evaluate_run, vary=vary, seeds=range(seed, seed + count), jobs=jobs).table

    ideal = run_sweep(runs, loss=[0.0])
    faulty = {}
    for name, levels in (("jitter", jitters), ("loss", losses)):
        results = run_sweep(faulty_runs, **{name: list(levels)})
        faulty[name] = results.groupby(name)[["success", "hits"]].mean()
    min_success_rate = (binom.ppf(0.001, runs, 0.9) - 0.5) / runs
    best_runs = ideal[ideal.success == ideal.success.max()]
    comparisons = [
        ns.Comparison(
            "share that succeed", ideal.success.mean(), 0.9, within=0.9 - min_success_rate
        ),
        ns.Comparison("last stray spike (s)", best_runs.last_stray.median(), 8.0, within=1.5),
    ]
    for name, means in faulty.items():
        name = f"share under {name} {means.index[-1]:g}"
        comparisons.append(ns.Comparison(name, means.success.iloc[-1], 0.5, relation="below"))

    figure, axes = ns.plots.new_figure(2, 2, size=(13.5, 8), equation=EQUATION)
    (input_ax, output_ax), (jitter_ax, loss_ax) = axes
    example_seed = int(best_runs.seed.iloc[0])
    trains, pattern_mask = generate_inputs(seconds, example_seed)
    spikes = run_neuron(trains, ns.Link(), 1000 * seconds, example_seed, engine)
    starts = SLOT_DURATION * np.flatnonzero(pattern_mask)
    window_start = starts[np.argmax(np.diff(starts) == 2 * SLOT_DURATION)] - SLOT_DURATION / 2
    axis_settings = {
        "xlim": (window_start, window_start + 4 * SLOT_DURATION),
        "xlabel": "time (ms)",
        "ylabel": "input",
    }
    plotted_trains = {
        i: trains[i].times[trains[i].times < window_start + 4 * SLOT_DURATION]
        for i in range(980, 1020)
    }
    ns.plots.raster(
        plotted_trains,
        title="The pattern (shaded) hides in half of the inputs",
        ax=input_ax,
        **axis_settings,
    )
    for start in window_start + SLOT_DURATION * np.array([0.5, 2.5]):
        input_ax.axvspan(
            start, start + SLOT_DURATION, 0, 0.5, color=COLOURS[4], alpha=0.3, linewidth=0
        )

    in_pattern = pattern_mask[(spikes / SLOT_DURATION).astype(int)]
    false_alarms = spikes[~in_pattern]
    output_ax.plot(
        false_alarms / 1000, false_alarms % SLOT_DURATION, "x", color="0.6", label="stray"
    )
    output_ax.plot(
        spikes[in_pattern] / 1000, spikes[in_pattern] % SLOT_DURATION, ".", label="in the pattern"
    )
    output_ax.set(xlabel="time (s)", ylabel="time into the 50 ms (ms)")
    output_ax.set_title(
        f"One neuron's spikes: none strays after {best_runs.last_stray.iloc[0]:.1f} s"
    )
    output_ax.legend(loc="upper right")

    for ax, means in zip((jitter_ax, loss_ax), faulty.values(), strict=True):
        for column, style, label in (
            ("success", "o-", "runs that succeed"),
            ("hits", "s:", "patterns answered"),
        ):
            ax.plot([0, *means.index], [ideal[column].mean(), *means[column]], style, label=label)
        ax.set(ylabel="share", ylim=(-0.05, 1.05))
        ax.legend(loc="lower left")
    jitter_ax.set_xlabel("jitter of the delay (sd, ms)")
    loss_ax.set_xlabel("loss (share of spikes)")
    jitter_ax.set_title(f"Jitter blurs the pattern ({faulty_runs} runs at each level, {runs} at 0)")
    loss_ax.set_title("Loss starves the neuron")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
