"""Lateral inhibition on ring, small-world and all-to-all graphs.

A spike inhibits only its sender's neighbours. All-to-all inhibition leaves one winner, and more as
its delay grows. On a sparse graph every neighbourhood has its own winner; on a ring their number is
that of the random parking problem. Each neighbourhood then learns the same few coarse prototypes:
competitive learning needs inhibition that reaches every competitor.
"""

import networkx as nx
import numpy as np
from scipy.integrate import quad
from scipy.stats import sem

import netsim as ns

EQUATION = r"$j$ wins if $t_j < t_i + \mathrm{delay}$ for every neighbour $i$ that fires"


def build_lateral_race(topology, samples, prototypes, delay, **settings):
    """Return a race whose competitors inhibit each other along the edges of `topology`."""
    graph = ns.race_graph(ns.Trials(samples), prototypes, **settings)
    graph.remove_node("interneuron")
    pairs = [(("competitor", i), ("competitor", j)) for i, j in topology.to_directed().edges]
    graph.add_edges_from(pairs, link=ns.Link(delay=delay))
    return graph


def predict_winner_count(topology, delay, rng, draws=4000):
    """Return the mean number of winners for unit exponential latencies, and its standard error.

    Two cases have a closed form. Otherwise `draws` trials are sampled, in order of firing time.
    """
    count = len(topology)
    offsets = np.arange(1, topology.degree[0] // 2 + 1)
    if topology.name == "all to all":
        return 1 - (count - 1) * np.expm1(-delay), 0.0
    if topology.name == "ring" and delay == 0:
        return count * quad(lambda x: np.exp(-2 * np.sum((1 - x**offsets) / offsets)), 0, 1)[0], 0.0
    firing_times = rng.exponential(size=(draws, count))
    rows = np.arange(draws)
    lags = np.where(nx.to_numpy_array(topology, range(count)), delay, np.inf)
    inhibited_at = np.full_like(firing_times, np.inf)
    for j in firing_times.argsort(axis=1).T:
        spike = np.where(
            firing_times[rows, j] < inhibited_at[rows, j], firing_times[rows, j], np.inf
        )
        inhibited_at = np.minimum(inhibited_at, spike[:, None] + lags[j])
    winners = (firing_times < inhibited_at).sum(axis=1)
    return winners.mean(), sem(winners)


def scenario(
    count=20,
    reach=2,
    rewiring=0.3,
    delays=(0.0, 0.05, 0.1, 0.2, 0.4),
    trials=300,
    presentations=2000,
    seed=0,
    engine="agents",
):
    """Count the winners, and measure the quantization error, on each topology.

    Parameters
    ----------
    count : int, default 20
        Number of competitors.
    reach : int, default 2
        Number of neighbours on each side in the ring.
    rewiring : float, default 0.3
        Probability that the small-world graph rewires an edge of the ring.
    delays : sequence of float, default (0.0, 0.05, 0.1, 0.2, 0.4)
        Inhibition delays to compare, in simulated time units.
    trials : int, default 300
        Number of trials in each run.
    presentations : int, default 2000
        Number of training trials.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "agents"
        The simulation engine.
    """
    rng = np.random.default_rng(seed)
    topologies = {
        "ring": nx.watts_strogatz_graph(count, 2 * reach, 0.0),
        "small world": nx.connected_watts_strogatz_graph(count, 2 * reach, rewiring, seed=seed),
        "all to all": nx.complete_graph(count),
    }
    figure, (graph_axes, (winner_ax, prototype_ax, error_ax)) = ns.plots.new_figure(
        2, 3, size=(14, 8.4), equation=EQUATION
    )
    samples, X_test, start = (rng.uniform(size=(n, 2)) for n in (presentations, 5000, count))
    zero_samples = np.zeros((trials, 1))
    zero_prototypes = np.zeros((count, 1))
    competitor = ns.Competitor(jitter=ns.Exponential(1.0))
    comparisons = []
    errors = {}
    for k, (name, topology) in enumerate(topologies.items()):
        topology.name = name
        color = ns.plots.COLOURS[k]

        # With equal distances and exponential jitter, the firing order is uniformly random.
        winners = []
        predicted = []
        fired = []
        for delay in delays:
            graph = build_lateral_race(
                topology, zero_samples, zero_prototypes, delay, competitor=competitor
            )
            sim = ns.Simulation(graph, int(rng.integers(2**31)), engine)
            spikes = sim.record_spikes()
            winner_counts = sim.run(progress=False).race().winners
            winners.append(winner_counts)
            fired.append([spike.where[1] for spike in spikes[: winner_counts[0]]])
            mean, error = predict_winner_count(topology, delay, rng)
            title = f"winners, {name}, delay {delay:g}"
            within = 4 * np.hypot(sem(winner_counts), error)
            comparisons.append(ns.Comparison(title, winner_counts.mean(), mean, within=within))
            predicted.append(mean)
        ns.plots.against_theory(delays, np.transpose(winners), predicted, label=name, ax=winner_ax)
        node_colors = [color if j in fired[0] else "white" for j in topology]
        style = {"node_size": 170, "edgecolors": "black", "edge_color": "0.65"}
        nx.draw_circular(topology, ax=graph_axes[k], node_color=node_colors, **style)
        graph_axes[k].set_title(f"{name.capitalize()}: one trial's winners", loc="center")
        graph_axes[k].set_aspect("equal")

        # The same topology learns to quantize the unit square.
        graph = build_lateral_race(topology, samples, start, 0.001, law=ns.UCL(rate=0.2))
        weights = ns.Simulation(graph, seed, engine).run(progress=False).weights()
        prototypes = weights[: start.size].reshape(2, count).T
        errors[name] = ns.measures.quantization_error(prototypes, X_test)
        style = {"ms": 18, "mfc": "none", "mew": 2} if name == "ring" else {}
        prototype_ax.plot(*prototypes.T, ns.plots.MARKERS[k], color=color, label=name, **style)
        error_ax.bar_label(error_ax.bar(name, errors[name], color=color), fmt="%.3f", fontsize=12)

    untrained_error = ns.measures.quantization_error(start, X_test)
    all_to_all_error = errors.pop("all to all")
    title = "error, all to all, against the start's"
    comparisons.append(ns.Comparison(title, all_to_all_error, untrained_error, relation="below"))
    for name, error in errors.items():
        title = f"error, {name}, against all to all"
        comparisons.append(ns.Comparison(title, error, all_to_all_error, relation="above"))

    winner_ax.set(xlabel="inhibition delay (time)", ylabel="winners in a trial", ylim=(0, None))
    winner_ax.set_title("Winners among equals")
    prototype_ax.set(
        xlabel="feature 1 (data units)", ylabel="feature 2", xlim=(0, 1), ylim=(0, 1.15)
    )
    prototype_ax.legend(
        loc="upper center",
        ncols=3,
        columnspacing=0.5,
        handletextpad=0,
        markerscale=0.7,
        edgecolor="0.6",
    )
    prototype_ax.set_title(f"The {count} prototypes that each learns")
    error_ax.axhline(untrained_error, color="black", linestyle=":", label="before learning")
    error_ax.set(ylabel="mean squared error (data units²)", ylim=(0, 1.15 * error_ax.get_ylim()[1]))
    error_ax.set_title("Their quantization error")
    error_ax.legend()
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
