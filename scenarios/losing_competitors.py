"""Losing a third of the competitors in mid-run, and the recovery.

Prototypes start on the Lloyd-Max points of a uniform source. When the lowest third are silenced,
the error jumps. Without any signal of the failure, the remaining K prototypes converge to the
Lloyd-Max points for K, where the error is 1 / (12 K**2). With learning frozen, the error stays.
"""

import numpy as np
from scipy.stats import sem

import netsim as ns

EQUATION = r"$K$ prototypes on $[0, 1]$ reach the error $E[(x - m)^2] = 1\,/\,(12 K^2)$"


def compute_distortion(points):
    """Return the exact mean squared error on [0, 1] of `points`, which vary along the last axis."""
    points = np.sort(points)
    ends = (points[..., 0] ** 3 + (1 - points[..., -1]) ** 3) / 3
    return ends + (np.diff(points) ** 3).sum(axis=-1) / 12


def scenario(count=9, gain=0.02, before=15_000, after=30_000, runs=30, seed=0, engine="fused"):
    """Silence a third of the competitors, with learning on and with learning frozen.

    Parameters
    ----------
    count : int, default 9
        Number of competitors.
    gain : float, default 0.02
        Fraction of the error that one win removes.
    before : int, default 15_000
        Number of trials before the competitors are silenced.
    after : int, default 30_000
        Number of trials afterwards.
    runs : int, default 30
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    lost_count = count // 3
    trials = before + after
    initial_quantizer, final_quantizer = (
        ns.theory.lloyd_max(k, "uniform") for k in (count, count - lost_count)
    )

    def run_simulation(*, frozen):
        """Return the prototypes after every 50 trials. There is one trial per unit of time."""
        graph = ns.race_graph(
            ns.Trials(rng.uniform(size=(trials, 1)), period=1.0),
            initial_quantizer.points[:, None],
            law=ns.UCL(rate=gain, schedule="constant"),
            input_link=ns.Link(delay=0.1),
        )
        sim = ns.Simulation(graph, seed, engine)

        def inject_failure():
            yield sim.env.timeout(before)
            sim.silence(*[("competitor", j) for j in range(lost_count)])
            if frozen:
                sim.freeze()

        sim.env.process(inject_failure())
        trace = sim.record(graph.out_edges(("input", 0)), every=50.0)
        sim.run(trials)
        return trace.values

    learning = np.array([run_simulation(frozen=False) for _ in range(runs)])
    frozen = np.array([run_simulation(frozen=True) for _ in range(runs)])
    times = 50.0 * np.arange(learning.shape[1])
    is_before = times < before
    errors = [
        np.where(is_before, compute_distortion(paths), compute_distortion(paths[..., lost_count:]))
        for paths in (learning, frozen)
    ]

    # Fluctuations at a finite gain add gain / 2 to the relative error.
    initial_error, recovered_error = (
        quantizer.distortion * (1 + gain / 2) for quantizer in (initial_quantizer, final_quantizer)
    )
    frozen_error = compute_distortion(initial_quantizer.points[lost_count:])
    comparisons = [
        ns.Comparison(name, sample.mean(), predicted, within=4 * sem(sample))
        for name, sample, predicted in (
            ("error before the loss", errors[0][:, is_before][:, -10:].mean(axis=1), initial_error),
            ("error at the end, learning frozen", errors[1][:, -1], frozen_error),
            ("error at the end", errors[0][:, -10:].mean(axis=1), recovered_error),
            ("lowest survivor at the end", learning[:, -1, lost_count], final_quantizer.points[0]),
        )
    ]

    figure, (left_ax, right_ax) = ns.plots.new_figure(1, 2, size=(12.5, 5), equation=EQUATION)
    survivor_lines = left_ax.plot(times, learning[0, :, lost_count:], lw=1.5, **ns.plots.SIMULATION)
    silenced_lines = left_ax.plot(
        times[is_before], learning[0, is_before, :lost_count], color=ns.plots.COLOURS[1]
    )
    left_ax.plot(
        np.full(lost_count, before),
        learning[0, is_before][-1, :lost_count],
        "X",
        color=silenced_lines[0].get_c(),
    )
    left_ax.hlines(initial_quantizer.points, 0, before, **ns.plots.THEORY)
    theory_lines = left_ax.hlines(final_quantizer.points, before, trials, **ns.plots.THEORY)
    names = ["survivors", "silenced", "Lloyd-Max points"]
    left_ax.legend(
        [survivor_lines[0], silenced_lines[0], theory_lines], names, ncols=3, loc="upper center"
    )
    left_ax.set(xlabel="time (trials)", ylabel="prototype (data units)", ylim=(0, 1.12))
    left_ax.set_title(f"{lost_count} of {count} competitors fall silent")
    right_ax.plot(times, errors[1].mean(axis=0), color=ns.plots.COLOURS[1], lw=4, label="frozen")
    right_ax.plot(times, errors[0].mean(axis=0), lw=2, label="learning", **ns.plots.SIMULATION)
    spans = [0, before, before], [before, trials, trials]
    right_ax.hlines(
        [initial_error, frozen_error, recovered_error],
        *spans,
        label="theory",
        zorder=3,
        **ns.plots.THEORY,
    )
    right_ax.set(xlabel="time (trials)", ylabel="mean squared error (data units²)", yscale="log")
    right_ax.set_title(f"The error, over {runs} runs")
    right_ax.legend(loc="center right")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
