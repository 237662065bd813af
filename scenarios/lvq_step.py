"""One step of learning vector quantization (LVQ): attract, repel, and the others stay.

The prototype nearest to the sample wins. It moves a fraction `rate` of the distance towards a
sample of its own class, and as far away from one of another class. No other prototype moves.
"""

import numpy as np

import netsim as ns
from netsim.plots import COLOURS, MARKERS

PROTOTYPES = np.array([[1.9, 1.7], [0.5, 3.5], [5.0, 0.7], [5.1, 3.9]])
CLASSES = [0, 0, 1, 1]
SAMPLE = np.array([3.4, 2.4])


def scenario(rate=0.5, seed=0, engine="agents"):
    """Apply one LVQ1 update for a sample of each class.

    Parameters
    ----------
    rate : float, default 0.5
        Fraction of the error that one update removes.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    equation = r"$\mathbf{m}_j(k+1) = \mathbf{m}_j(k) \pm c_k\,[\mathbf{x}_k - \mathbf{m}_j(k)]$"
    equation += f" for the winner $j$,   $c_k$ = {rate:g}"
    figure, axes = ns.plots.new_figure(1, 2, size=(12, 5.2), equation=equation)
    winner = np.linalg.norm(PROTOTYPES - SAMPLE, axis=1).argmin()
    cases = ("attract", 1, "The same class (+)"), ("repel", -1, "Another class (\N{MINUS SIGN})")
    comparisons = []
    for label, (ax, (verb, sign, case)) in enumerate(zip(axes, cases, strict=True)):
        law = ns.LVQ1(rate=rate, schedule="constant")
        graph = ns.race_graph(ns.Trials([SAMPLE], [label]), PROTOTYPES, labels=CLASSES, law=law)
        updated = ns.Simulation(graph, seed, engine).run().weights()[:8].reshape(2, 4).T
        steps = updated - PROTOTYPES
        error_vector = SAMPLE - PROTOTYPES[winner]
        moved_fraction = steps[winner] @ error_vector / (error_vector @ error_vector)
        other_steps = np.delete(steps, winner, axis=0)
        comparisons += [
            ns.Comparison(
                f"{verb}: share of the way moved", moved_fraction, sign * rate, within=1e-12
            ),
            ns.Comparison(f"{verb}: the others' largest move", np.abs(other_steps).max(), 0),
        ]

        def annotate_point(text, point, offset, ax=ax):
            ax.annotate(text, point, offset, textcoords="offset points", ha="center", size=15)

        for j, k in enumerate(CLASSES):
            style = {"color": COLOURS[k], "ms": 16, "mew": 2}
            ax.plot(*PROTOTYPES[j], MARKERS[k], mfc="white", **style)
            ax.plot(*updated[j], MARKERS[k], label=f"class {'AB'[k]}" * (j % 2), **style)
            annotate_point(r"$\mathbf{m}_j(k)$" if j == winner else "stays", PROTOTYPES[j], (0, 17))
        annotate_point(r"$\mathbf{m}_j(k+1)$", updated[winner], (12, -30))
        ax.plot(*np.transpose([PROTOTYPES[winner], SAMPLE]), ":", color="0.5", zorder=1)
        ax.plot(*SAMPLE, "*", color=COLOURS[label], mec="black", ms=26)
        annotate_point(rf"$\mathbf{{x}}_k$, of class {'AB'[label]}", SAMPLE, (30, 20))
        arrow_style = {
            "arrowstyle": "-|>",
            "linewidth": 2.5,
            "shrinkA": 10,
            "shrinkB": 9,
            "color": "k",
        }
        ax.annotate("", updated[winner], PROTOTYPES[winner], arrowprops=arrow_style)
        ax.set(xlim=(-0.3, 5.8), ylim=(0, 4.6), xticks=[], yticks=[], aspect="equal")
        ax.set(
            xlabel="feature 1", ylabel="feature 2", title=f"{case}: the sample {verb}s the winner"
        )
        ax.legend(loc="lower left", ncols=2, markerscale=0.7, handletextpad=0, columnspacing=1)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
