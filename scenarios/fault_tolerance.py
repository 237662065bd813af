"""How much of each fault LVQ tolerates, on wine and on digits.

There are two accuracies: that of the learned weights, and that of the circuit's own first spike.
Learning averages jitter out, so the weights tolerate far more of it than the circuit does. Faults
of inhibition cannot change which competitor is first, and cost both the same. A delay as long as
the median gap between the first and the second competitor is harmless.
"""

import pandas as pd

import netsim as ns

EQUATION = (
    r"LVQ1, $m \leftarrow m \pm c\,(x - m)$. Below 0 a fault helps. Bars are 95% intervals."
    "\nDotted: the limit, the last level that held before too much is lost or runs diverge."
)


def scenario(
    gaps=(0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0),
    losses=(0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5),
    kicks=(0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064),
    drop=0.02,
    prototypes=3,
    presentations=3000,
    runs=16,
    max_runs=64,
    jobs=None,
    seed=0,
    engine="fused",
):
    """Find the limits of four faults on each data set.

    Parameters
    ----------
    gaps : sequence of float
        Levels of jitter and of inhibition delay, in median gaps.
    losses : sequence of float
        Levels of inhibition loss, as probabilities.
    kicks : sequence of float
        Levels of weight noise, in standard deviations of a feature.
    drop : float
        The allowed drop in accuracy.
    prototypes, presentations : int
        The number of prototypes for each class, and of training trials.
    runs, max_runs : int
        The number of seeds for each level, and the most for a level near a limit.
    jobs : int or None
        The number of processes. None uses every core.
    seed : int
        The first seed.
    engine : str
        "fused" or "agents".
    """
    model = ns.LVQ(
        prototypes, start_pull=0, presentations=presentations, random_state=seed, engine=engine
    )
    faults = {
        "jitter": list(gaps),
        "inhibition_delay": sorted({1.0, *gaps}),
        "inhibition_loss": list(losses),
        "weight_noise": list(kicks),
    }
    options = {"relative": True, "drop": drop, "seeds": runs, "max_seeds": max(runs, max_runs)}
    figure, axes_rows = ns.plots.new_figure(2, len(faults), size=(17, 8.6), equation=EQUATION)
    comparisons = []
    for name, axes in zip(("wine", "digits"), axes_rows, strict=True):
        table = ns.read_table(name)
        results = {}
        for (fault, levels), ax in zip(faults.items(), axes, strict=True):
            # Under weight noise, the circuit's accuracy is almost the same.
            metric = "accuracy" if fault == "weight_noise" else None
            results[fault] = ns.tolerance(
                model, table, faults={fault: levels}, figure=metric, jobs=jobs, **options
            )
            ns.plots.tolerance_curve(
                results[fault], fault, ylabel=f"{name}: points of accuracy lost", ax=ax
            )

        weights_limit, circuit_limit = results["jitter"].limits.relative_limit.fillna(0)
        title = f"{name}: jitter limit in gaps, weights against circuit"
        comparisons.append(ns.Comparison(title, weights_limit, circuit_limit, relation="above"))
        inhibited = pd.concat([results["inhibition_delay"].table, results["inhibition_loss"].table])
        title = f"{name}: circuit's accuracy under faulty inhibition"
        means = inhibited.race_accuracy.mean(), inhibited.accuracy.mean()
        comparisons.append(ns.Comparison(title, *means, within=1e-12))
        delayed = results["inhibition_delay"].curves.query("figure == 'accuracy'")
        at_one_gap = delayed.loc[(delayed.relative_level - 1).abs().idxmin()]
        title = f"{name}: accuracy lost to a delay of one gap"
        comparisons.append(ns.Comparison(title, at_one_gap["drop"], drop, relation="below"))
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
