"""Under STDP, 1,000 equal Poisson inputs compete, and split into strong and weak synapses.

Depression slightly outweighs potentiation, so only synapses that help to fire the neuron gain, and
they help more as they gain (Song, Miller and Abbott, 2000; here a spike brings a current, not a
conductance). The reference is Brian2 on the same model. Times are in ms and potentials in mV.
"""

import networkx as nx
import numpy as np

import netsim as ns
from netsim.plots import COLOURS, SIMULATION, THEORY

INPUTS = 1000
RATE = 0.015
MAX_WEIGHT = 0.6
SECONDS = 100
NEURON = ns.LIF(tau=10.0, tau_synapse=5.0, bias=-74.0, threshold=-54.0, reset=-60.0, potential=-60)
LAW = ns.STDP(a_plus=0.01 * MAX_WEIGHT, a_minus=0.0105 * MAX_WEIGHT, tau_plus=20.0, tau_minus=20.0)
EQUATION = (
    r"$\Delta m = A_+ e^{-t/\tau}$ if the neuron fires $t \geq 0$ after an arrival,"
    r"  else $-1.05\,A_+ e^{t/\tau}$"
)

# From `benchmarks/peers/competition_brian.py --scratch DIR`: Brian2 2.10.1, C++ standalone, ten
# runs at a step of 0.01 ms. Each metric has its mean and standard deviation over the runs.
# At Brian2's usual 0.1 ms (`--tick 0.1`) the rate is 25.1 Hz, and the mean weight 0.437.
BRIAN_RUNS = 10
BRIAN_METRICS = {
    "share in the bottom tenth": (0.2815, 0.0113),
    "share in the top tenth": (0.1665, 0.0094),
    "mean weight / largest": (0.4305, 0.0022),
    "rate in the second half (Hz)": (21.044, 1.3529),
}
BRIAN_HISTOGRAM = 0.282, 0.116, 0.073, 0.057, 0.058, 0.054, 0.054, 0.060, 0.081, 0.166


def scenario(delay=0.0, loss=0.0, runs=10, seed=0, engine="fused"):
    """Compare the final weight distribution and firing rate with Brian2's, for ideal links.

    Parameters
    ----------
    delay : float, default 0.0
        Mean of the exponential link delay, in ms.
    loss : float, default 0.0
        Probability that a link loses a signal.
    runs : int, default 10
        Number of independent runs for each setting.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    link = ns.Link(ns.Exponential(delay) if delay else 0.0, loss)

    def run_simulation(seed):
        """Return the weights each second, as fractions of the maximum, and spike times in s."""
        initial_weights = np.random.default_rng(seed).uniform(0, MAX_WEIGHT, (INPUTS, 1))
        inputs = [ns.PoissonSpikes(RATE)] * INPUTS
        graph = ns.hebbian_graph(inputs, [NEURON], law=LAW, link=link, weights=initial_weights)
        nx.set_edge_attributes(graph, ns.Device(0.0, MAX_WEIGHT), "device")
        sim = ns.Simulation(graph, seed, engine)
        trace = sim.record(every=1000.0)
        spikes = sim.record_spikes([("y", 0)])
        sim.run(1000 * SECONDS, progress=False)
        return trace.values / MAX_WEIGHT, spikes.times / 1000

    paths, spikes = zip(*(run_simulation(seed + run) for run in range(runs)), strict=True)
    final = np.array([path[-1] for path in paths])
    late_rate = np.mean([np.sum(times >= SECONDS / 2) for times in spikes]) / (SECONDS / 2)
    measured = np.mean(final < 0.1), np.mean(final > 0.9), final.mean(), late_rate
    comparisons = [
        ns.Comparison(name, value, mean, within=4 * sd * np.sqrt(1 / runs + 1 / BRIAN_RUNS))
        for value, (name, (mean, sd)) in zip(measured, BRIAN_METRICS.items(), strict=True)
    ]

    figure, (left_ax, middle_ax, right_ax) = ns.plots.new_figure(
        1, 3, size=(15.6, 5), equation=EQUATION
    )
    plotted_weights = paths[0][:, :40]
    left_ax.set_prop_cycle(color=np.where(plotted_weights[-1] > 0.5, *COLOURS[:2]))
    left_ax.plot(plotted_weights, linewidth=1)
    left_ax.set(
        xlabel="time (s)", ylabel="weight / largest", title="Forty synapses, coloured by their end"
    )

    bin_edges = np.linspace(0, 1, 11)
    fractions = np.histogram(final, bin_edges)[0] / final.size
    middle_ax.bar(bin_edges[:-1] + 0.05, fractions, 0.09, label="netsim", alpha=0.75, **SIMULATION)
    middle_ax.stairs(BRIAN_HISTOGRAM, bin_edges, baseline=None, label="Brian2", **THEORY)
    middle_ax.axhline(0.1, color=COLOURS[1], linestyle=":", label="at the start")
    middle_ax.set(xlabel="weight / largest", ylabel="share of synapses")
    middle_ax.set_title(f"After {SECONDS} s: weak or strong")
    middle_ax.legend()

    seconds = np.arange(0, SECONDS + 1, 2)
    rates = np.histogram(np.concatenate(spikes), seconds)[0] / (2 * runs)
    right_ax.plot(seconds[1:] - 1, rates, label="netsim", **SIMULATION)
    rate = BRIAN_METRICS["rate in the second half (Hz)"][0]
    right_ax.hlines(rate, SECONDS / 2, SECONDS, label="Brian2, mean of the second half", **THEORY)
    right_ax.set(xlabel="time (s)", ylabel="the neuron's rate (Hz)", ylim=(0, None))
    right_ax.set_title("The competition tames the neuron")
    right_ax.legend()
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
