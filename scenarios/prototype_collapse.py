"""The phase diagram of prototype collapse.

Two prototypes share samples that are uniform on [0, 1], and ideally lie 1/4 from the centre.
Late inhibition and timing noise let the farther one learn too, which pulls them together. They
merge discontinuously at a delay of 1/8, and continuously at a jitter of 1 / (3 sqrt(pi)) = 0.188.
"""

import numpy as np
from scipy.optimize import bisect
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"$\Delta m_j = c\,(x - m_j)$ for every $j$ that fires, after a time $(x - m_j)^2$,"
    " before inhibition reaches it"
)


def predict_offset(**faults):
    """Return the theoretical offset of the prototypes under `faults`."""
    return ns.theory.prototype_offset("uniform", **faults)


def find_merging_delay(jitter):
    """Return the smallest delay at which the predicted offset is 0, for the given `jitter`."""
    return bisect(
        lambda delay: (predict_offset(delay=delay, jitter=jitter) > 0) - 0.5, 0, 1, xtol=2e-4
    )


def scenario(gain=0.002, trials=60_000, grid=15, runs=16, seed=0, engine="fused"):
    """Measure the prototypes' offset against inhibition delay and jitter.

    Parameters
    ----------
    gain : float, default 0.002
        Fraction of the error that one win removes.
    trials : int, default 60_000
        Number of trials in each run.
    grid : int, default 15
        Number of points along each axis of the phase diagram.
    runs : int, default 16
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    comparisons = []

    def measure_offset(delay=0.0, jitter=0.0):
        """Return half the prototypes' separation, averaged over the second half of a new run."""
        graph = ns.race_graph(
            ns.Trials(rng.uniform(size=(trials, 1)), period=10.0),
            [[0.25], [0.75]],
            law=ns.UCL(rate=gain, schedule="constant"),
            competitor=ns.Competitor(jitter=jitter),
            inhibition_link=ns.Link(delay=delay),
        )
        sim = ns.Simulation(graph, int(rng.integers(2**31)), engine).run(5.0 * trials)
        trace = sim.record(graph.out_edges(("input", 0)), every=1000.0)
        sim.run()
        return np.diff(trace.values).mean() / 2

    def add_comparison(**faults):
        offsets = [measure_offset(**faults) for _ in range(runs)]
        name = "offset at " + ", ".join(f"{fault} {level:.3f}" for fault, level in faults.items())
        within = 4 * sem(offsets) + gain  # the theory is the limit of zero gain
        comparisons.append(
            ns.Comparison(name, np.mean(offsets), predict_offset(**faults), within=within)
        )
        return offsets

    critical = {
        "delay": ns.theory.critical_delay("uniform"),
        "jitter": ns.theory.critical_jitter("uniform"),
    }
    figure, (phase_ax, *fault_axes) = ns.plots.new_figure(
        1, 3, size=(15, 4.8), width_ratios=[1.25, 1, 1], equation=EQUATION
    )

    # Each fault alone, in multiples of its critical level.
    multiples = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.15, 1.3])
    for (fault, limit), ax in zip(critical.items(), fault_axes, strict=True):
        levels = limit * multiples
        fine_grid = limit * np.linspace(0, multiples[-1], 100)
        offsets = np.transpose([add_comparison(**{fault: level}) for level in levels])
        ax.axvline(limit, color="0.5", linestyle=":", label=f"critical, {limit:.3f}")
        ns.plots.against_theory(
            levels,
            offsets,
            [predict_offset(**{fault: level}) for level in fine_grid],
            at=fine_grid,
            title=f"{fault.capitalize()} alone",
            xlabel=f"{fault} (time)",
            ylabel="offset from the centre (data units)",
            ax=ax,
        )

    # Both faults together.
    add_comparison(delay=0.05, jitter=0.1)
    add_comparison(delay=0.11, jitter=0.17)
    delays, jitters = (np.linspace(0, 1.25 * limit, grid) for limit in critical.values())
    offsets = np.array([[measure_offset(delay, jitter) for delay in delays] for jitter in jitters])
    jitter_grid = np.linspace(0, 0.999 * critical["jitter"], 2 * grid)
    boundary_delays = [find_merging_delay(jitter) for jitter in jitter_grid]
    mesh = phase_ax.pcolormesh(delays, jitters, np.abs(offsets), cmap="cividis", vmin=0, vmax=0.25)
    figure.colorbar(mesh, label="offset from the centre (data units)")
    phase_ax.plot(boundary_delays, jitter_grid, "w--", label="theory's border")
    critical_points = [critical["delay"], 0], [0, critical["jitter"]]
    phase_ax.plot(
        *critical_points,
        "o",
        color=ns.plots.COLOURS[1],
        mec="white",
        ms=10,
        label="critical points",
    )
    phase_ax.set(xlabel="inhibition delay (time)", ylabel="jitter (time)")
    phase_ax.set_title("Apart (bright) or merged (dark)")
    phase_ax.legend(facecolor="0.7")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
