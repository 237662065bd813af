"""As other traffic fills a race's bus, decisions come late and too many competitors fire.

Four competitors get their input and their inhibition over a bus that also carries Poisson spikes.
Their signals wait as in an M/D/1 queue. Another competitor fires too if the winner's spike waits
for longer than its margin. Above saturation the queue stays full, and excess signals are lost.
"""

import math

import numpy as np

import netsim as ns

# In service times, and long enough for the queue to drain after each burst of the race.
MIN_LATENCY = 400.0
PERIOD = 1000.0


def compute_wait_probability(time, load):
    """Return P(wait > `time`) in an M/D/1 queue with a service time of 1 (Erlang's formula)."""
    terms = (load * (k - time) for k in range(int(time) + 1))
    return 1 - (1 - load) * sum(a**k * np.exp(-a) / math.factorial(k) for k, a in enumerate(terms))


def scenario(
    loads=(0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.1, 1.25, 1.5),
    capacity=60,
    trials=1000,
    seed=0,
    engine="fused",
):
    """Measure latency, winners and loss against the load on the bus.

    Parameters
    ----------
    loads : sequence of float, default (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.1, 1.25, 1.5)
        Rates of the background traffic, in spikes per service time.
    capacity : int, default 60
        Maximum number of signals in the queue.
    trials : int, default 1000
        Number of trials in each run.
    seed : int, default 0
        Seed of the random number generators.
    engine : {"agents", "fused"}, default "fused"
        The simulation engine.
    """
    margins = np.array([0, 2.5, 5.5, 10.5])

    def run_race(load):
        link = ns.Link(bus=ns.Bus(service=1.0, capacity=capacity))
        samples = ns.Trials(np.zeros((trials, 1)), period=PERIOD)
        prototypes = np.sqrt(MIN_LATENCY + margins)[:, None]
        links = {"input_link": link, "inhibition_link": link}
        graph = ns.race_graph(samples, prototypes, competitor=ns.Competitor(base=0), **links)
        graph.add_node("traffic", neuron=ns.PoissonSpikes(load))
        graph.add_node("elsewhere", neuron=ns.LIF())
        graph.add_edge("traffic", "elsewhere", weight=0.0, link=link)
        sim = ns.Simulation(graph, seed, engine).run(trials * PERIOD)
        race = sim.race()
        # Skip the first trial, which starts with an empty bus.
        return race.latencies[1:] - MIN_LATENCY, race.winners[1:], sim.counts.lost / sim.counts.sent

    def predict_means(load):
        extra_winners = sum(compute_wait_probability(time - 1, load) for time in margins[1:])
        return 1 + load / (2 * (1 - load)), 1 + extra_winners

    results = [run_race(load) for load in loads]
    comparisons = []
    for load, (*samples, loss_rate) in zip(loads, results, strict=True):
        if load > 1:  # the race's own signals add at most 20 to each period
            within = 4 / math.sqrt(load * trials * PERIOD) + 20 / PERIOD / load**2
            comparisons.append(
                ns.Comparison(f"lost at {load:g}", loss_rate, 1 - 1 / load, within=within)
            )
            continue
        for name, values, mean in zip(
            ("delay", "spikes"), samples, predict_means(load), strict=True
        ):
            standard_error = max(values.std(), math.sqrt(mean - 1)) / math.sqrt(len(values))
            comparisons.append(
                ns.Comparison(f"{name} at {load:g}", values.mean(), mean, within=4 * standard_error)
            )

    equation = (
        r"Mean time on the bus $= S + \rho \, S \, / \, (2 \, (1 - \rho))$,"
        r"  with load $\rho$ and service time $S$"
    )
    figure, axes = ns.plots.new_figure(1, 3, equation=equation)
    stable_loads = np.linspace(0, 0.99, 200)
    all_loads = np.linspace(0.01, max(*loads, 1), 200)
    curves = [
        *((stable_loads, curve) for curve in predict_means(stable_loads)),
        (all_loads, np.maximum(1 - 1 / all_loads, 0)),
    ]
    labels = {
        "The decision comes late": "added latency (service times)",
        "So does the inhibition": "spikes per trial",
        f"A queue of {capacity} overflows": "share of all signals lost",
    }
    for k, (ax, (title, quantity)) in enumerate(zip(axes, labels.items(), strict=True)):
        ax.plot(*curves[k], label="theory", **ns.plots.THEORY)
        ax.plot(loads, [np.nanmean(result[k]) for result in results], "o", label="simulation")
        ax.axvspan(1, all_loads[-1] + 0.05, color="0.92", zorder=0, label="saturated")
        ax.set(title=title, xlabel=r"load $\rho$ of other traffic", ylabel=quantity)
    axes[1].text(1.03, 1.05, "inputs are\nlost as well", size=12)
    axes[0].legend(fontsize=12)
    return ns.Outcome(comparisons, figure)


if __name__ == "__main__":
    ns.present(scenario)
