"""Noisy Hebbian learning on any graph: `netsim run own_graph --set file=PATH`.

Leaky neurons drive each other through the weights that they learn. For any activity, each weight is
the exponentially decayed integral of the product of its two signals (4-133), plus normal noise of a
known variance. So is each activation, with weight * signal in place of the product.
"""

import networkx as nx
import numpy as np
from scipy.signal import lfilter
from scipy.stats import sem

import netsim as ns

EQUATION = (
    r"$dm_{ij} = (S_i\,S_j - a\,m_{ij})\,dt + \sigma\,dB_{ij}$   (4-92),     "
    r"$dx_j = (\Sigma_i\,m_{ij}\,S_i - x_j)\,dt + \sigma_x\,dB_j$"
)
NEURON_NOISE = 0.7
MAX_RECORDED_NODES = 100
STRIDE = 10


def scenario(
    file="", noise=0.1, decay=1.0, delay=0.3, link_noise=0.05, until=12.0, seed=0, engine="agents"
):
    """Predict every weight and activation from the recorded signals.

    Parameters
    ----------
    file : str, default ""
        Path of a graph file that `read_graph` accepts. With "", a hexagonal lattice is used.
    noise : float, default 0.1
        Amplitude of the weight noise, per square root of time.
    decay : float, default 1.0
        Decay rate of the weights, per unit of time.
    delay : float, default 0.3
        Link delay, in simulated time units.
    link_noise : float, default 0.05
        Standard deviation of the error that a link adds to each signal.
    until : float, default 12.0
        Duration of a run, in simulated time units.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    if file:
        input_graph = ns.read_graph(file)
        print(input_graph.graph["summary"], end="\n\n")
        link_settings = {"link": ns.Link(delay=delay, noise=link_noise)}
    else:  # a hexagonal lattice, with `delay` for an edge of length 1
        input_graph = nx.convert_node_labels_to_integers(nx.hexagonal_lattice_graph(4, 5))
        link_settings = {"link": ns.Link(noise=link_noise), "speed": 1 / delay if delay else None}
    if input_graph.number_of_edges() < 2:
        raise ns.InputError(f"{file} must have at least two edges")
    # Weights in files are often synapse counts in the hundreds, so scale them to at most 1.
    weighted_edges = input_graph.edges(data="weight", default=1.0)
    max_weight = max(abs(weight) for *_, weight in weighted_edges) or 1.0
    graph = ns.equip(
        input_graph,
        neuron=ns.Leaky(signal=ns.Bipolar(gain=2.5), noise=NEURON_NOISE),
        law=ns.SignalHebbian(decay=decay, noise=noise),
        weight=lambda source, target, data: data.get("weight", 1.0) / max_weight,
        **link_settings,
    )
    sim = ns.Simulation(graph, seed, engine)
    signals = sim.record_signals()
    recorded_nodes = list(graph)[:MAX_RECORDED_NODES]
    step = min(until / 2, 1) / STRIDE
    incoming = [edge for edge in graph.edges if edge[1] in recorded_nodes]
    weight_trace = sim.record(incoming, every=step)
    activations = sim.record_activations(recorded_nodes, every=step)
    log = sim.log_events()
    learned = sim.run(until).weights()

    signals_by_node = {node: signals.of(node) for node in graph}
    brownian_variance = ns.theory.weight_variance(until, decay=decay, noise=noise)
    predicted, variance = np.empty((2, len(learned)))
    for k, (source, target, edge) in enumerate(graph.edges(data=True)):
        times, values = signals_by_node[source]
        coefficients = integrate_post_signal(
            times + edge["link"].delay, *signals_by_node[target], until, decay
        )
        predicted[k] = edge["weight"] * np.exp(-decay * until) + coefficients @ values
        variance[k] = brownian_variance + link_noise**2 * (coefficients @ coefficients)
    errors = learned - predicted
    squared_errors = errors**2
    comparisons = [
        ns.Comparison("mean error", errors.mean(), 0.0, within=4 * sem(errors) + 1e-9),
        ns.Comparison(
            "its variance",
            squared_errors.mean(),
            variance.mean(),
            within=4 * sem(squared_errors) + 1e-9,
        ),
    ]

    # The residual of an activation, given its inputs, is its own noise. The residual's innovations
    # over successive strides are independent.
    explained = predict_activations(weight_trace, log, recorded_nodes)[::STRIDE]
    measured = activations.values[::STRIDE]
    residuals = measured - explained
    interval = STRIDE * step
    innovations = (residuals[1:] - np.exp(-interval) * residuals[:-1]).ravel()
    noise_variance = ns.theory.weight_variance(interval, decay=1.0, noise=NEURON_NOISE)
    tolerance = 4 / np.sqrt(len(innovations))
    comparisons += [
        ns.Comparison(
            "activations: mean error",
            innovations.mean(),
            0.0,
            within=tolerance * np.sqrt(noise_variance),
        ),
        ns.Comparison(
            "activations: variance",
            np.mean(innovations**2),
            noise_variance,
            within=tolerance * noise_variance * 2**0.5,
        ),
    ]

    figure, (left_ax, right_ax, activation_ax) = ns.plots.new_figure(
        1, 3, size=(15.6, 5.2), width_ratios=[3, 2, 2], equation=EQUATION
    )
    title = f"{len(graph):,} neurons: signals that agree (▲▲ or ▼▼) raise a weight"
    ns.plots.weighted_network(sim.graph, strongest=200, title=title, ax=left_ax)
    right_ax.plot(predicted, learned, "o", ms=5, alpha=0.6, label="synapses", **ns.plots.SIMULATION)
    right_ax.axline((0, 0), slope=1, label="theory", **ns.plots.THEORY)
    right_ax.set(xlabel="weight that its signals predict", ylabel="learned weight")
    right_ax.set_title("Each weight follows its own signals")
    right_ax.legend(edgecolor="0.6")
    activation_ax.plot(
        explained[-1], measured[-1], "o", ms=5, label="neurons", **ns.plots.SIMULATION
    )
    activation_ax.axline((0, 0), slope=1, label="theory", **ns.plots.THEORY)
    activation_ax.set(xlabel="activation that its inputs predict", ylabel="activation")
    activation_ax.set_title("Each neuron follows its inputs")
    activation_ax.legend(edgecolor="0.6")
    return ns.Outcome(comparisons, figure)


def predict_activations(weight_trace, log, nodes):
    """Return the noiseless activations of `nodes`, from the weights and the delivered signals."""
    times = weight_trace.times
    deliveries = {edge: [(0.0, 0.0)] for edge in weight_trace.edges}
    for event in log:
        if event.kind == "delivered" and event.where in deliveries:
            deliveries[event.where].append((event.time, event.value))
    charge = np.zeros((len(times), len(nodes)))
    step = times[1]
    for edge, weights in zip(weight_trace.edges, weight_trace.values.T, strict=True):
        knots, held = np.transpose([*deliveries[edge], (times[-1] + step, 0.0)])
        knot_integrals = np.append(0.0, np.cumsum(held[:-1] * np.diff(knots)))
        signal_integral = np.interp(times, knots, knot_integrals)
        charge[1:, nodes.index(edge[1])] += (
            np.diff(signal_integral) * (weights[1:] + weights[:-1]) / 2
        )
    return lfilter([np.exp(-step / 2)], [1, -np.exp(-step)], charge, axis=0)


def integrate_post_signal(arrivals, times, post, until, decay):
    """Return the integral of post * exp(-decay * age) over the holding time of each arrival."""

    def integrate_decay(times):  # integral of exp(-decay * age), up to a constant
        ages = np.maximum(until - np.append(times, until), 0)
        return -ns.theory.weight_mean(ages, drive=1.0, decay=decay)

    knots = integrate_decay(times)
    integral = np.append(0.0, np.cumsum(post * np.diff(knots)))
    return np.diff(np.interp(integrate_decay(arrivals), knots, integral))


if __name__ == "__main__":
    ns.present(scenario)
