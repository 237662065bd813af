"""The netsim implementation of each workload, which prints the same JSON line as a peer.

Each `prepare_` function sets up its workload through the public interface, and returns a callable
that performs one timed run.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import networkx as nx

import netsim as ns

sys.path.insert(0, str(Path(__file__).with_name("peers")))
import workloads
from harness import add_scratch_option, build_parser, iterate_turns, print_result, time_call

Run = Callable[[], dict]


def build_hebbian_graph(workload: workloads.Hebbian) -> nx.DiGraph:
    """Return the graph of the Hebbian `workload`."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(2 * workload.size), neuron=ns.Telegraph(workload.rate))
    law = ns.SignalHebbian(decay=workload.decay, noise=workload.noise)
    for source, delays in enumerate(workload.draw_delays().tolist()):
        for target, delay in enumerate(delays, workload.size):
            graph.add_edge(source, target, weight=0.0, law=law, link=ns.Link(delay))
    return graph


def prepare_hebbian(workload: workloads.Hebbian, engine: str) -> Run:
    """Prepare the Hebbian `workload` on `engine`."""
    graph = build_hebbian_graph(workload)

    def run() -> dict:
        sim = ns.Simulation(graph, engine=engine)
        weights, seconds = time_call(lambda: sim.run(workload.duration, progress=False).weights())
        metrics = {"work": workload.updates, "unit": "updates", "variance": weights.var()}
        return metrics | {"seconds": seconds}

    return run


def prepare_race(workload: workloads.Race) -> Run:
    """Prepare the race `workload`."""
    model = ns.Quantizer(
        workload.prototypes,
        learning_rate=workload.learning_rate,
        schedule="constant",
        jitter=workload.jitter,
        inhibition_delay=workload.inhibition_delay,
        input_delay=ns.Exponential(workload.mean_input_delay) if workload.mean_input_delay else 0.0,
        input_loss=workload.input_loss,
        progress=False,
    )
    model.fit(workload.data, order=workload.order[:1000])  # loads the engine
    return lambda: {
        "seconds": time_call(lambda: model.fit(workload.data, order=workload.order))[1],
        **workload.compute_metrics(model.prototypes_, model.race_.mean_winners),
    }


def prepare_lvq(workload: workloads.Lvq) -> Run:
    """Prepare the LVQ1 `workload`."""
    model = ns.LVQ(workload.prototypes, prototype_labels=workload.prototype_labels, progress=False)
    model.fit(workload.split.data, workload.split.labels, workload.order[:1])
    return lambda: {
        "work": len(workload.order),
        "unit": "presentations",
        "seconds": time_call(model.fit, workload.split.data, workload.split.labels, workload.order)[
            1
        ],
        "accuracy": workload.compute_accuracy(model.prototypes_),
    }


def prepare_sweep(workload: workloads.Sweep) -> Run:
    """Prepare the sweep `workload`."""
    settings = {"learning_rate": workload.learning_rate, "presentations": workload.presentations}
    model = ns.LVQ(workload.per_class, start_pull=0, **settings)
    wine = workloads.load_wine_data()
    vary = {"jitter": workload.jitters, "inhibition_delay": workload.inhibition_delays}

    def run(seeds: int = workload.seeds) -> dict:
        result, seconds = time_call(
            lambda: ns.sweep(model, *wine, vary=vary, seeds=seeds, jobs=1, progress=False)
        )
        means = result.table[["accuracy", "race_accuracy", "mean_winners"]].mean()
        return {"work": len(result.table), "unit": "runs", "seconds": seconds, **means}

    run(2)
    return run


def prepare_recurrent(workload: workloads.Recurrent) -> Run:
    """Prepare the recurrent `workload`."""
    graph = nx.DiGraph()
    neuron = ns.Leaky(decay=workload.decay, noise=workload.noise, rate=workload.rate)
    graph.add_nodes_from(range(workload.neurons), neuron=neuron)
    edges = zip(*(column.tolist() for column in workload.draw_edges()), strict=True)
    graph.add_weighted_edges_from(edges, link=ns.Link(ns.Exponential(workload.mean_delay)))

    def run() -> dict:
        sim = ns.Simulation(graph, engine="fused")
        _, seconds = time_call(lambda: sim.run(workload.duration, progress=False))
        metrics = {"work": sim.counts.sent, "unit": "signals", "signal_spread": sim.signals().std()}
        return metrics | {"seconds": seconds}

    return run


def prepare_spiking(workload: workloads.Spiking, threads: int) -> Run:
    """Prepare the spiking `workload` on `threads` threads. Each run resumes the previous one."""
    graph = nx.DiGraph()
    names = "tau", "tau_synapse", "threshold", "reset", "refractory"
    settings = {name: getattr(workload, name) for name in names}
    for node, potential in enumerate(workload.draw_potentials().tolist()):
        graph.add_node(node, neuron=ns.LIF(potential=potential, **settings))
    edges = zip(*(column.tolist() for column in workload.draw_edges()), strict=True)
    for source, target, weight, delay in edges:
        graph.add_edge(source, target, weight=weight, link=ns.Link(delay))
    sim = ns.Simulation(graph, engine="fused", threads=threads)

    def run() -> dict:
        sent_before = sim.counts.sent
        _, seconds = time_call(lambda: sim.run(sim.now + workload.duration, progress=False))
        return workload.compute_metrics((sim.counts.sent - sent_before) // workload.outputs) | {
            "seconds": seconds
        }

    return run


def prepare_pattern(workload: workloads.Pattern, scratch: Path) -> Run:
    """Prepare the hidden pattern `workload`, caching its inputs in `scratch`."""
    trains = workload.load_trains(scratch)
    neuron = ns.LIF(
        tau=workload.tau,
        tau_synapse=workload.tau_synapse,
        threshold=workload.threshold,
        reset=workload.reset,
    )
    window = {
        name: getattr(workload, name) for name in ("a_plus", "a_minus", "tau_plus", "tau_minus")
    }
    law = ns.STDP(pairing="reduced", **window)
    graph = ns.hebbian_graph(
        [*map(ns.SpikeTimes, trains)], [neuron], law=law, weights=workload.weight
    )
    nx.set_edge_attributes(graph, ns.Device(0.0, 1.0), "device")

    def run() -> dict:
        sim = ns.Simulation(graph, engine="fused")
        spikes = sim.record_spikes([("y", 0)])
        _, seconds = time_call(lambda: sim.run(workload.duration, progress=False))
        return workload.compute_metrics(trains, spikes.times) | {"seconds": seconds}

    return run


def main() -> None:
    """Run the workload that the command line names."""
    sizes = {"seconds": workloads.Pattern.seconds, "seeds": workloads.Sweep.seeds}
    options = add_scratch_option(
        build_parser(__doc__, presentations=20_000, neurons=4000, threads=1, **sizes)
    )
    options.add_argument("workload")
    arguments = options.parse_args()
    factories = {
        "race": lambda: prepare_race(workloads.build_race(arguments.presentations)),
        "faulty-race": lambda: prepare_race(workloads.build_faulty_race(arguments.presentations)),
        "sweep": lambda: prepare_sweep(workloads.Sweep(seeds=arguments.seeds)),
        "hebbian": lambda: prepare_hebbian(workloads.Hebbian(), "fused"),
        "agents": lambda: prepare_hebbian(workloads.Hebbian(size=100, duration=10), "agents"),
        "recurrent": lambda: prepare_recurrent(workloads.Recurrent(neurons=arguments.neurons)),
        "spiking": lambda: prepare_spiking(
            workloads.Spiking(neurons=arguments.neurons), arguments.threads
        ),
        "pattern": lambda: prepare_pattern(
            workloads.Pattern(seconds=arguments.seconds), arguments.scratch
        ),
    }
    if arguments.workload in factories:
        run = factories[arguments.workload]()
    else:
        run = prepare_lvq(
            workloads.build_lvq(arguments.workload, arguments.scratch, arguments.presentations)
        )
    for _ in iterate_turns():
        print_result("netsim", **run())


if __name__ == "__main__":
    main()
