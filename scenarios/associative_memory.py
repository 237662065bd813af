"""Correlation encoding and decoding: a bidirectional associative memory.

Hebbian synapses that are shown images with their codes learn the sum of the pairs' outer
products. Threshold neurons, each on its own clock, then restore an image and its code from a
corrupted cue, as the energy -X M Y^T falls to that of the stored pair. A worse cue can end in
another pair, or in a mixture: try flipped=0.4.
"""

import numpy as np
from scipy.linalg import hadamard
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"Encode $M = \sum_k w_k\,X_k^T\,Y_k$.   "
    r"Decode $Y = \mathrm{sgn}(X M)$, $X = \mathrm{sgn}(Y M^T)$"
)


def scenario(
    flipped=0.2,
    noise=0.1,
    decay=0.05,
    delay=0.05,
    link_noise=0.1,
    until=48.0,
    seed=0,
    engine="agents",
):
    """Store four pairs, and recall each from a corrupted cue.

    Parameters
    ----------
    flipped : float, default 0.2
        Fraction of the cue's pixels that are inverted.
    noise : float, default 0.1
        Amplitude of the weight noise, per square root of time.
    decay : float, default 0.05
        Decay rate of the weights, per unit of time.
    delay : float, default 0.05
        Link delay, in simulated time units.
    link_noise : float, default 0.1
        Standard deviation of the error that a link adds to each signal.
    until : float, default 48.0
        Duration of each recall, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    if not 0 <= flipped <= 1:
        raise ns.InputError(f"flipped must be a fraction of the pixels, from 0 to 1, not {flipped}")
    row, column = np.mgrid[-3.5:4, -3.5:4]
    images = [np.hypot(row, column) < 3.2, row // 2 % 2, column // 2 % 2, row * column > 0]
    X = np.where(images, 1.0, -1.0).reshape(4, 64)
    Y = hadamard(8)[1:5]
    link = ns.Link(delay=delay, noise=link_noise)

    # Encoding: each pair is held for one unit of time.
    graph = ns.hebbian_graph(
        ns.pattern_field(X),
        ns.pattern_field(Y, start=delay),
        law=ns.SignalHebbian(decay=decay, noise=noise),
        link=link,
    )
    M = ns.Simulation(graph, seed, engine).run(delay + len(X)).weights().reshape(64, 8)
    coefficients = ns.theory.recency_weights(len(X), hold=1.0, decay=decay)[::-1]
    squared_errors = np.ravel(M - X.T * coefficients @ Y) ** 2
    variance = ns.theory.weight_variance(delay + len(X), decay=decay, noise=noise)
    variance += link_noise**2 * (coefficients @ coefficients)
    within = 4 * sem(squared_errors) + 1e-12
    comparisons = [
        ns.Comparison("variance about X^T Y", squared_errors.mean(), variance, within=within)
    ]

    # Decoding: X starts on a corrupted image, and Y at 0.
    figure, axes = ns.plots.new_figure(1, 2, size=(12.5, 6.2), equation=EQUATION)
    rng = np.random.default_rng(seed)
    times = np.linspace(0, until, 193)
    cues = []
    final_states = []
    for k, (x, y) in enumerate(zip(X, Y, strict=True)):
        cue = np.where(rng.permutation(64) < round(64 * flipped), -x, x)
        graph = ns.bam_graph(M, x=cue, x_rate=0.25, y_rate=5.0, link=link)
        sim = ns.Simulation(graph, seed * len(X) + k, engine)
        states = np.array([sim.run(time).signals() for time in times])
        energy = -np.einsum("ti,ij,tj->t", states[:, :64], M, states[:, 64:])
        bit_errors = np.sum(states[-1] != [*x, *y])
        comparisons.append(ns.Comparison(f"wrong bits in pair {k + 1}", bit_errors, 0))
        cues.append([*cue, *np.zeros(8)])
        final_states.append(states[-1])
        style = {
            "color": ns.plots.COLOURS[k],
            "marker": ns.plots.MARKERS[k],
            "markevery": (4 * k, 16),
        }
        axes[1].plot(times, energy, label=f"pair {k + 1}", **style)
        axes[1].axhline(
            -x @ M @ y, label="stored pairs" if k == 3 else "", zorder=1, **ns.plots.THEORY
        )
    axes[1].set(xlabel="time (simulated units)", ylabel="energy, $-X M Y^T$")
    axes[1].set_title("Asynchronous recall lowers the energy")
    axes[1].legend()

    # Each tile is an image X, a blank row, and its code Y.
    tiles = np.insert(np.reshape([np.c_[X, Y], cues, final_states], (3, 4, 9, 8)), 8, 0, axis=2)
    tiles = np.pad(tiles, [(0, 0), (0, 0), (1, 2), (1, 1)])
    ns.plots.weight_matrix(
        np.block([list(tiles_of_row) for tiles_of_row in tiles]),
        key="",
        title=f"Recall with {flipped:.0%} of the pixels flipped (blue is +1)",
        xticks=4.5 + 10 * np.arange(4),
        xticklabels=[f"pair {k + 1}" for k in range(4)],
        yticks=np.add.outer([0, 13, 26], [4.5, 10]).ravel(),
        yticklabels=["stored X", "stored Y", "cue X", "Y unknown", "recalled X", "recalled Y"],
        xlabel="",
        ylabel="",
        aspect="equal",
        frame_on=False,
        ax=axes[0],
    )
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
