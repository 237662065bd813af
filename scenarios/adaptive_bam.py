"""The random adaptive BAM: noisy activations and noisy weights settle together.

Two fields start on a cue, with zero weights. As the cue decays, the weights learn it and feed it
back, until both only fluctuate about a stored pattern: stochastic equilibrium. With long delays the
cue decays before it reaches the synapses. The network still converges, but later, and to an
unrelated pattern. The reference is an Euler-Maruyama integration of the same equations.
"""

import networkx as nx
import numpy as np
from scipy.stats import sem

import netsim as ns
from netsim.plots import COLOURS

CUE = np.array([1, -1, 1, -1, -1, 1])  # field X, then field Y
ADJACENCY = np.kron(1 - np.eye(2), np.ones((3, 3)))
CUE_WEIGHTS = ADJACENCY * np.outer(CUE, CUE)
STEP = 0.01
SAMPLE_INTERVAL = 0.5
EQUATION = (
    r"$dx_j = (\Sigma_i\, m_{ij}\,S_i - x_j)\,dt + \sigma\,dB_j$,     "
    r"$dm_{ij} = (S_i\,S_j - m_{ij})\,dt + \sigma_m\,dB_{ij}$"
)


def scenario(
    noise=0.4,
    weight_noise=0.1,
    gain=1.5,
    rate=5.0,
    delays=(0.0, 0.5, 1.0, 1.5, 2.0, 3.0),
    until=60.0,
    runs=400,
    seed=0,
    engine="fused",
):
    """Compare the simulated network with Euler-Maruyama integration at each link delay.

    Parameters
    ----------
    noise : float, default 0.4
        Amplitude of the activation noise, per square root of time.
    weight_noise : float, default 0.1
        Amplitude of the weight noise, per square root of time.
    gain : float, default 1.5
        Gain of the signal function tanh(gain * x).
    rate : float, default 5.0
        Signals that each neuron sends per unit of time.
    delays : sequence of float, default (0.0, 0.5, 1.0, 1.5, 2.0, 3.0)
        Link delays to compare, in simulated time units.
    until : float, default 60.0
        Duration of a run, in simulated time units.
    runs : int, default 400
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    signal = ns.Bipolar(gain)
    law = ns.SignalHebbian(noise=weight_noise)
    neurons = [ns.Leaky(noise=noise, rate=rate, signal=signal, activation=x) for x in CUE]
    rng = np.random.default_rng(seed)
    pairs = np.argwhere(ADJACENCY).tolist()

    def simulate_network(delay, seed):
        """Return activations and weights, each of shape (samples, runs, neurons or synapses)."""
        graph = nx.DiGraph()
        for run in range(runs):
            graph.add_nodes_from(((run, i), {"neuron": neuron}) for i, neuron in enumerate(neurons))
            edges = (((run, i), (run, j)) for i, j in pairs)
            graph.add_edges_from(edges, weight=0.0, law=law, link=ns.Link(delay))
        sim = ns.Simulation(graph, seed, engine)
        traces = sim.record_activations(every=SAMPLE_INTERVAL), sim.record(every=SAMPLE_INTERVAL)
        sim.run(until, progress=False)
        return [trace.values.reshape(len(trace.times), runs, -1) for trace in traces]

    def integrate_euler(delay, runs=4 * runs):  # more runs, since it has no error bars
        """Return the same by Euler steps. Each neuron updates its signal at Poisson times."""
        i, j = np.transpose(pairs)
        x = np.tile(CUE, (runs, 1)).astype(float)
        m = np.zeros((runs, len(pairs)))
        target_matrix = np.eye(len(CUE))[j]
        delay_buffer = np.zeros((round(delay / STEP) + 1, *x.shape))
        sent = np.tanh(gain * x)
        samples = []
        for k in range(round(until / STEP) + 1):
            if k % round(SAMPLE_INTERVAL / STEP) == 0:
                samples.append((x, m))
            sent = np.where(rng.random(x.shape) < rate * STEP, np.tanh(gain * x), sent)
            delay_buffer[k % len(delay_buffer)] = sent
            pre = delay_buffer[(k + 1) % len(delay_buffer)][:, i]
            x_drift = m * pre @ target_matrix - x
            m_drift = pre * sent[:, j] - m
            x = x + STEP * x_drift + rng.normal(0, noise * STEP**0.5, x.shape)
            m = m + STEP * m_drift + rng.normal(0, weight_noise * STEP**0.5, m.shape)
        return map(np.array, zip(*samples, strict=True))

    def compute_metrics(x, m):
        """Return each run's metrics. The first is a time average, so it reflects early growth."""
        last_quarter = slice(3 * len(m) // 4, None)
        late_changes = np.diff(m[last_quarter], axis=0)
        return {
            "mean size of weights": np.abs(m).mean(axis=(0, 2)),
            "late size of activations": np.abs(x[last_quarter]).mean(axis=(0, 2)),
            "late vibration of weights": np.square(late_changes).mean(axis=(0, 2)),
            "cue kept": (m[-1] * CUE_WEIGHTS[ADJACENCY > 0] > 0).all(axis=1).astype(float),
        }

    figure, axes = ns.plots.new_figure(2, 2, size=(13, 7.8), equation=EQUATION)
    (activation_ax, growth_ax), (weight_ax, recall_ax) = axes
    comparisons = []
    retention = []
    for k, delay in enumerate(delays):
        x, m = simulate_network(delay, seed + k)
        reference = tuple(integrate_euler(delay))
        simulated = compute_metrics(x, m)
        integrated = compute_metrics(*reference)
        for name, measured in simulated.items():
            expected = integrated[name]
            # The relative error of Euler's method is about STEP.
            within = 4 * np.hypot(sem(measured), sem(expected)) + STEP * expected.mean()
            name = f"delay {delay:g}: {name}"
            comparisons.append(ns.Comparison(name, measured.mean(), expected.mean(), within=within))
        retention.append((simulated["cue kept"], integrated["cue kept"].mean()))
        times = SAMPLE_INTERVAL * np.arange(len(m))
        if delay in (delays[0], delays[len(delays) // 3], delays[-1]):
            magnitudes = np.abs(m).mean(axis=2).T
            curve = np.abs(reference[1]).mean(axis=(1, 2))
            label = f"delay {delay:g}"
            ns.plots.against_theory(
                times[::6], magnitudes[:, ::6], curve, at=times, label=label, ax=growth_ax
            )
        if delay == delays[0]:
            states = np.concatenate([x, m], axis=2)[len(m) // 2 :].swapaxes(0, 1)
            p_value = ns.measures.stochastic_equilibrium(states).p_value
            name = f"delay {delay:g}: p-value of equilibrium"
            comparisons.append(ns.Comparison(name, p_value, 0.001, relation="above"))
            run = simulated["cue kept"].argmax()
            for ax, paths, signs in (
                (activation_ax, x, CUE),
                (weight_ax, m, CUE_WEIGHTS[ADJACENCY > 0]),
            ):
                for sign, color in zip((1, -1), COLOURS, strict=False):
                    lines = ax.plot(times, paths[:, run, signs == sign], color=color, lw=1.2)
                    lines[0].set_label(f"{sign:+} in the cue".replace("-", "\N{MINUS SIGN}"))
                ax.legend(loc="center right", ncols=2)

    simulated, integrated = zip(*retention, strict=True)
    ns.plots.against_theory(delays, np.transpose(simulated), integrated, ax=recall_ax)
    for ax, columns in ((growth_ax, 2), (recall_ax, 1)):
        ax.lines[0].set_label("Euler steps")
        ax.legend(loc="upper right", ncols=columns)
    activation_ax.set(xlabel="time", ylabel="activation x")
    activation_ax.set_title(f"One run at delay {delays[0]:g}: the activations settle ...")
    weight_ax.set(xlabel="time", ylabel="weight m", title="... together with the weights")
    growth_ax.set(xlabel="time", ylabel="mean size of the weights", ylim=(-0.05, 1.4))
    growth_ax.set_title("Delay postpones the equilibrium")
    recall_ax.set(xlabel="delay of the links (time)", ylabel="share of runs that keep the cue")
    recall_ax.set_title("Delay loses the cue")
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
