"""Time each kind of law, neuron, device, link, learner and fault, to find performance outliers.

Each case is also reported as a multiple of the first in its group. `Oja` and the `Own` classes are
user-defined.
"""

import gc
import math
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import networkx as nx
import numpy as np
from ours import time_call

import netsim as ns

LABEL_WIDTH = 66
MIN_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class Oja(ns.Law):
    """Oja's rule: dm = post * (pre - post * m) dt."""

    def flow(self, pre: float, post: float) -> tuple[float, float]:
        """Return (decay, drive) for the signals `pre` and `post`."""
        return post * post, pre * post


@dataclass(frozen=True, kw_only=True)
class OwnCubic(ns.NonlinearLaw):
    """A Hebbian law with cubic decay."""

    def drift(self, weight: float, pre: float, post: float) -> float:
        """Return dm / dt."""
        return pre * post - weight * weight * weight


class OwnDepressing(ns.Law):
    """A synapse with short-term depression."""

    state = ("last",)

    def on_pre(self, synapse: ns.Synapse) -> None:
        """Set the weight from the time since the previous spike."""
        synapse.weight = 0.1 * (1 - math.exp(min(synapse.last - synapse.time, 0.0)))
        synapse.last = synapse.time


class OwnAdaptingLIF(ns.LIF):
    """An LIF neuron with spike-triggered adaptation."""

    def tick(self, cell: ns.Cell) -> tuple[float, float]:
        """Fire and reset at the threshold, and subtract from the current."""
        cell.threshold = self.threshold
        if cell.activation < self.threshold:
            return 0.0, math.inf
        cell.activation = self.reset
        cell.current = cell.current - 0.1
        return 1.0, math.inf


class OwnManhattan(ns.Distance):
    """The Manhattan distance."""

    def term(self, weight: float, pre: float) -> float:
        """Return one feature's contribution to the distance."""
        return abs(pre - weight)


class OwnBubble(ns.Kohonen):
    """A self-organizing map with a rectangular neighbourhood."""

    def gain(self, win: ns.Win) -> float:
        """Return the full rate inside the neighbourhood, and 0 outside."""
        return win.rate if win.grid_distance <= win.width else 0.0


class OwnRunningMean(ns.CompetitiveLaw):
    """A competitive law that computes the running mean of the samples won."""

    def gain(self, win: ns.Win) -> float:
        """Return the reciprocal of the number of samples, including the initial weight."""
        return 1 / (win.updates + 2)


Case = Callable[[int], float]
"""Runs a job of about the given size, and returns the number of work units that it performed."""


def time_group(title: str, unit: str, cases: dict[str, Callable[[], Case]]) -> None:
    """Print the time per `unit` of work for each of `cases`.

    A job starts small and grows until it lasts `MIN_SECONDS`, so that slow cases finish quickly
    too.
    """
    print(f"\n{title}")
    costs = []
    for name, prepare in cases.items():
        case = prepare()
        size = 1
        seconds = 0.0
        case(size)  # compiles
        gc.disable()  # one full collection takes as long as a whole job
        while seconds < MIN_SECONDS:
            work_count, seconds = time_call(case, size)
            size = math.ceil(size * min(8, 2 * MIN_SECONDS / seconds))
        gc.enable()
        costs.append(seconds / work_count * 1e9)
        print(
            f"{name:{LABEL_WIDTH}}{costs[-1]:9.0f} ns a {unit}{costs[-1] / costs[0]:8.1f}x",
            flush=True,
        )


@cache
def draw_random_edges(nodes: int, degree: int) -> list[tuple[int, int]]:
    """Return the edges of a random directed graph with `nodes` nodes and mean out-`degree`."""
    return list(nx.gnm_random_graph(nodes, nodes * degree, seed=0, directed=True).edges)


def build_network(
    neuron=None, law=None, link=None, nodes=2000, degree=10, **edge_attributes
) -> nx.DiGraph:
    """Return a random network. `neuron` is a `Neuron`, or a function from node to neuron."""
    graph = nx.DiGraph()
    for node in range(nodes):
        graph.add_node(node, neuron=neuron(node) if callable(neuron) else neuron or ns.Telegraph())
    edges = draw_random_edges(nodes, degree)
    graph.add_edges_from(edges, weight=0.1, law=law, link=link or ns.Link(0.3), **edge_attributes)
    return graph


def make_network_case(prepare: Callable = lambda sim: None, **components) -> Callable[[], Case]:
    """Return a factory for a case that runs a network, after `prepare(simulation)`."""

    def start() -> Case:
        sim = ns.Simulation(build_network(**components), engine="fused")
        prepare(sim)

        def resume(size: int) -> int:
            sent_before = sim.counts.sent
            sim.run(sim.now + size / 4, progress=False).weights()
            return sim.counts.sent - sent_before

        return resume

    return start


def build_links() -> dict[str, ns.Link]:
    """Return the links to benchmark, by name."""
    delays = ns.Uniform(0, 1), ns.Exponential(1), ns.Gamma(1, 2), ns.LogNormal(1, 1)
    return {f"delay {delay}": ns.Link(delay) for delay in (0.0, *delays)} | {
        "delay 0.3 + Exponential": ns.Link(0.3 + ns.Exponential(0.1)),
        "delay Empirical": ns.Link(ns.Empirical(np.linspace(0.1, 1, 1000))),
        "loss and noise": ns.Link(0.3, 0.1, 0.1),
        "loss in Bursts": ns.Link(0.3, ns.Bursts()),
        "Bus": ns.Link(0.3, bus=ns.Bus(1e-5, 1000)),
    }


DEVICES = {
    "bounds": ns.Device(-1, 1),
    "4 bits": ns.Device(-1, 1, 4),
    "spread, write noise, stuck": ns.Device(-1, 1, gain_spread=0.1, write_noise=0.01, stuck=0.1),
    "drift": ns.Device(-1, 1, drift=0.05),
}


def time_networks() -> None:
    """Time networks of continuous signals."""
    hebbian = partial(make_network_case, law=ns.SignalHebbian(noise=0.2))
    laws = Oja(noise=0.2), ns.DifferentialHebbian(), ns.RandomCompetitive(), OwnCubic(step=0.1)
    cases = {
        "SignalHebbian": hebbian(),
        **{type(law).__name__: make_network_case(law=law) for law in laws},
        **{name: hebbian(link=link) for name, link in build_links().items()},
        **{f"Device: {name}": hebbian(device=device) for name, device in DEVICES.items()},
        "PoissonPulses": hebbian(neuron=ns.PoissonPulses()),
        "weights recorded": hebbian(lambda sim: sim.record(every=1)),
        "signals recorded": hebbian(ns.Simulation.record_signals),
        "events logged": hebbian(ns.Simulation.log_events),
    }
    time_group("Between sources", "signal", cases)

    leaky = partial(make_network_case, neuron=ns.Leaky(noise=0.1))
    cases = {
        "Leaky": leaky(),
        "100,000 neurons": leaky(nodes=100_000, degree=3),
        "SignalHebbian": leaky(law=ns.SignalHebbian()),
        "SignalHebbian with noise": leaky(law=ns.SignalHebbian(noise=0.2)),
        "SignalHebbian, bounded": leaky(law=ns.SignalHebbian(), device=DEVICES["bounds"]),
        "OwnCubic": leaky(law=OwnCubic(step=0.1)),
        "Device: drift": leaky(device=DEVICES["drift"]),
        "Bus": leaky(link=build_links()["Bus"]),
        "ThresholdNeuron, learning": hebbian(neuron=ns.ThresholdNeuron(initial=1)),
    }
    time_group("Recurrent", "signal", cases)


def time_spikes() -> None:
    """Time spiking networks."""

    def make_lif_factory(neuron_type=ns.LIF, **settings) -> Callable[[int], ns.LIF]:
        """Return a neuron factory with a suprathreshold bias and staggered initial potentials."""
        return lambda node: neuron_type(tau=1.0, bias=1.2, potential=node % 97 / 97, **settings)

    def make_mixed_neuron(node: int) -> ns.Neuron:
        return (
            make_lif_factory()(node) if node % 2 else ns.SpikeTimes(np.arange(node / 2000, 1000, 2))
        )

    spiking = partial(make_network_case, neuron=make_lif_factory(refractory=0.5))
    stdp = partial(spiking, law=ns.STDP(), device=ns.Device(0, 0.2))
    cases = {
        "LIF": spiking(),
        "with a synaptic current": make_network_case(neuron=make_lif_factory(tau_synapse=0.25)),
        "with noise": make_network_case(neuron=make_lif_factory(noise=0.1, refractory=0.5)),
        "with both": make_network_case(neuron=make_lif_factory(tau_synapse=0.25, noise=0.1)),
        "OwnAdaptingLIF": make_network_case(
            neuron=make_lif_factory(OwnAdaptingLIF, tau_synapse=0.25)
        ),
        "half SpikeTimes": make_network_case(neuron=make_mixed_neuron),
        "PoissonSpikes, STDP": stdp(neuron=ns.PoissonSpikes()),
        **{
            f"STDP, {pairing}": stdp(law=ns.STDP(pairing=pairing))
            for pairing in ("all", "nearest", "reduced")
        },
        "STDP with noise": stdp(law=ns.STDP(noise=0.01)),
        **{f"STDP, {name}": stdp(device=device) for name, device in DEVICES.items()},
        "OwnDepressing": spiking(law=OwnDepressing()),
        **{name: spiking(link=link) for name, link in build_links().items()},
        "spikes recorded": spiking(ns.Simulation.record_spikes),
    }
    time_group("Spiking", "spike", cases)


def time_calls() -> None:
    """Time the methods of a simulation with 100,000 synapses."""
    sim = ns.Simulation(build_network(law=ns.SignalHebbian(), nodes=10_000), engine="fused").run(1)
    edges = list(sim.graph.edges)[:10_000]
    print("\nCalls")
    with tempfile.TemporaryDirectory() as directory:
        calls = {
            "save": lambda: sim.save(Path(directory, "run.npz")),
            "restore": lambda: sim.restore(Path(directory, "run.npz")),
            "graph": lambda: sim.graph,
            "weights": sim.weights,
            "weights of 10,000 edges": lambda: sim.weights(edges),
            "send": lambda: sim.send(0, 1.0),
            "set_link": lambda: sim.set_link(edges[:1], loss=0.1),
            "a short run": lambda: sim.run(sim.now + 0.001),
        }
        for name, call in calls.items():
            label = f"{name}, 100,000 synapses"
            print(f"{label:{LABEL_WIDTH}}{time_call(call)[1] * 1e3:9.2f} ms", flush=True)


def time_races() -> None:
    """Time the estimators, and races built as graphs."""
    rng = np.random.default_rng(0)
    labels = rng.integers(5, size=100_000)
    rows = rng.normal(size=(5, 30))[labels] + rng.normal(size=(len(labels), 30))
    X = rows[:2000]
    y = labels[:2000]

    def make_fit_case(learner: Callable, **settings) -> Callable[[], Case]:
        def fit(size: int) -> int:
            learner(presentations=200 * size, progress=False, **settings).fit(X, y)
            return 200 * size

        return lambda: fit

    def make_fit_cases(learner: Callable, *configurations: dict) -> dict[str, Callable[[], Case]]:
        return {
            str(settings)[:LABEL_WIDTH]: make_fit_case(learner, **settings)
            for settings in configurations
        }

    def make_race_case(
        *, stacked: bool = False, law=None, device=None, **components
    ) -> Callable[[], Case]:
        def run(size: int) -> int:
            trials = ns.Trials(X, order=rng.integers(len(X), size=200 * size))
            graph = ns.race_graph(trials, X[:50], law=law or ns.UCL(), **components)
            for *_, edge in graph.edges(data=True):
                if device and edge.get("law"):
                    edge["device"] = device
            if stacked:
                live_trials = ns.LiveTrials(len(trials), 50)
                graph.update(ns.race_graph(live_trials, np.eye(5, 50), law=ns.UCL(), name="top"))
                graph.add_edges_from((("competitor", j), ("top", "input", j)) for j in range(50))
            ns.Simulation(graph, engine="fused").run(progress=False)
            return len(trials)

        return lambda: run

    faults = (
        {"jitter": ns.Gumbel(0.2)},
        {"inhibition_delay": ns.Exponential(0.1)},
        {"inhibition_loss": 0.01},
        {"input_delay": ns.Exponential(0.1)},
        {"input_loss": 0.01},
        {"weight_noise": 0.01},
    )
    other_settings = (
        {"input_delay": 0.1},
        {"input_delay": ns.Gamma(0.1, 0.2)},
        {"input_delay": ns.Empirical([0.1, 0.2, 0.4])},
        {"input_delay": 0.1, "input_loss": 0.01},
        {"input_delay": ns.Exponential(0.1), "distance": "dot"},
        {"input_delay": ns.Exponential(0.1), "distance": OwnManhattan()},
        {"input_delay": ns.Exponential(0.1), "drift": 0.05},
        {"input_noise": 0.1},
        {"bits": 4},
        {"drift": 0.05},
        {"bus_service": 1e-4},
        {"clock_mismatch": 0.05},
        {"period": 60.0},
        {"deadline": 60.0},
        {"distance": "dot"},
        {"distance": OwnManhattan()},
    )
    lvq = partial(ns.LVQ, 10)
    pulsed = ns.Competitor(pulse=1)
    rules = ({"rule": rule} for rule in ns.LVQ.RULES)
    time_group("LVQ, 50 prototypes", "trial", make_fit_cases(lvq, *rules, *faults, *other_settings))
    som = partial(ns.SOM, (5, 10))
    gas = partial(ns.Quantizer, 50, rule="neural_gas")
    time_group(
        "SOM",
        "trial",
        make_fit_cases(som, {"rule": "som"}, {"grid": "hexagonal"}, {"rule": OwnBubble()}, *faults),
    )
    time_group("Neural gas", "trial", make_fit_cases(gas, {"rule": "neural_gas"}, *faults))
    cases = {
        "UCL": make_race_case(),
        "OwnRunningMean": make_race_case(law=OwnRunningMean()),
        "RandomCompetitive": make_race_case(law=ns.RandomCompetitive(rate=0.05), competitor=pulsed),
        **{f"Device: {name}": make_race_case(device=device) for name, device in DEVICES.items()},
        "inputs lost in Bursts": make_race_case(input_link=ns.Link(loss=ns.Bursts(0.01))),
        "inputs on a Bus": make_race_case(input_link=ns.Link(bus=ns.Bus(1e-4))),
        "inhibition on a Bus": make_race_case(inhibition_link=ns.Link(bus=ns.Bus(1e-3))),
        "a second race on LiveTrials": make_race_case(stacked=True, competitor=pulsed),
    }
    time_group("Races as graphs", "trial", cases)
    model = lvq(presentations=2000).fit(X, y)
    print("\nOn 100,000 rows")
    for method in (model.predict, model.predict_proba, model.predict_race):
        print(f"{method.__name__:{LABEL_WIDTH}}{time_call(method, rows)[1] * 1e3:9.0f} ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ns.NetsimWarning)
    time_networks()
    time_spikes()
    time_races()
    time_calls()
