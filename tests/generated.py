"""Seeded random networks, with every kind of neuron, law and link, and cycles."""

import contextlib
import math
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np

import netsim as ns

FIRST_LEARNER_SEED = 1_000_000
"""The first seed that selects `generate_learner`."""


@dataclass(frozen=True, kw_only=True)
class SaturatingLaw(ns.NonlinearLaw):
    def drift(self, weight, pre, post):
        return pre * post / (1 + pre * pre * post * post) - weight * weight * weight


@dataclass(frozen=True, kw_only=True)
class ArrivalAverageLaw(ns.Law):
    size: float = 0.1

    def on_arrival(self, weight, pre, post):
        return weight + self.size * (min(max(pre, -1.0), 1.0) - weight)


def choose(rng, *options):
    """Return one of `options`, each with equal probability."""
    return options[rng.integers(len(options))]


def generate_delay(rng, *, allow_zero=True):
    return choose(
        rng,
        0.0 if allow_zero else 0.125,
        0.25,  # fixed delays produce simultaneous events
        0.5,
        ns.Uniform(0.05, 0.9),
        ns.Exponential(0.4),
        ns.Gamma(0.4, 0.6),
        ns.LogNormal(0.3, 0.3),
    )


def generate_link(rng, *, allow_zero_delay=True, allow_noise=True):
    return ns.Link(
        generate_delay(rng, allow_zero=allow_zero_delay),
        loss=choose(rng, 0.0, 0.0, 0.2),
        noise=choose(rng, 0.0, 0.1) * allow_noise,
        drop_overtaken=choose(rng, True, True, False),
    )


def generate_law(rng, noisy):
    noise = choose(rng, 0.0, 0.2) * noisy
    return choose(
        rng,
        None,
        ns.SignalHebbian(decay=1.5, noise=noise),
        ns.SignalHebbian(decay=0.0, noise=noise),
        ns.DifferentialHebbian(filter_rate=2.0, noise=noise),
        SaturatingLaw(step=0.2, noise=noise),
        ArrivalAverageLaw(noise=noise),
    )


def generate_value_network(seed, noisy=True):
    """Return a network of neurons that send values.

    Edges between relays form no cycle, which bounds the number of signals.
    """
    rng = np.random.default_rng(seed)
    names = [0, 1, 2.5, "a", "b", ("c", 1), ("c", 10), frozenset("xy")]
    graph = choose(rng, nx.DiGraph, nx.MultiDiGraph)()
    for index in rng.permutation(len(names)):
        neuron = choose(
            rng,
            ns.Constant(0.5),
            ns.Telegraph(2.0),
            ns.Telegraph(0.7, low=0.0),
            ns.PoissonPulses(1.0, 0.25),
            ns.Replay([0, 0.25, 1, 1, 2.5, 5], rng.normal(size=6)),
            ns.Relay(0.1),
            ns.Leaky(rate=2.0, noise=0.3, signal=ns.Bipolar(0.5)),
            ns.ThresholdNeuron(rate=2.0, initial=1.0),
        )
        graph.add_node(names[index], neuron=neuron)
    for source, target in rng.integers(len(names), size=(18, 2)):
        edge = names[source], names[target]
        is_relay = [isinstance(graph.nodes[end]["neuron"], ns.Relay) for end in edge]
        if not (all(is_relay) and source >= target):
            law = (
                generate_law(rng, noisy)
                if seed % 2
                else choose(rng, None, ns.SignalHebbian(noise=0.2 * noisy))
            )
            graph.add_edge(*edge, weight=rng.normal(0, 0.3), law=law, link=generate_link(rng))
    return graph


def generate_race(seed, noisy=True):
    """Return a race. Half of the seeds give integer samples, and thus equal distances."""
    rng = np.random.default_rng(seed)
    feature_count = choose(rng, 1, 3, 5)
    competitor_count = choose(rng, 3, 6, 18)
    samples = rng.normal(size=(20, feature_count))
    if rng.random() < 0.5:
        samples = samples.round()
    law = choose(
        rng,
        *(law(rate=0.2) for law in (ns.UCL, ns.DCL, ns.LVQ1, ns.OLVQ1, ns.LVQ21, ns.LVQ3, ns.GLVQ)),
        ns.RandomCompetitive(noise=0.05 * noisy),
        ns.UCL(noise=0.05 * noisy),
    )
    can_use_dot = getattr(law, "winners", 1) == 1
    period = choose(rng, None, None, None, 1.0, ns.Exponential(2.0))
    graph = ns.race_graph(
        ns.Trials(samples, rng.integers(3, size=20), rng.integers(20, size=25), period),
        samples[rng.integers(20, size=competitor_count)],
        labels=np.arange(competitor_count) % 3,
        law=law,
        competitor=ns.Competitor(
            distance=choose(rng, "squared", "euclidean", "dot" if can_use_dot else "squared"),
            jitter=choose(rng, 0.0, 0.0, 0.2, ns.Gumbel(0.2)),
            mismatch=choose(rng, 0.0, 0.0, 0.1),
            base=choose(rng, None, None, 0.0),
            weight_noise=choose(rng, 0.0, 0.0, 0.05),
            conscience=choose(rng, 0.0, 0.0, 2.0),
            covariance_rate=choose(rng, 0.0, 0.1),
            pulse=choose(rng, None, None, 0.25),
        ),
        input_link=choose(rng, ns.Link(), ns.Link(), ns.Link(0.25), generate_link(rng)),
        inhibition_link=choose(rng, ns.Link(), ns.Link(0.25), generate_link(rng)),
    )
    if rng.random() < 0.3:
        for source, target in rng.integers(competitor_count, size=(4, 2)).tolist():
            link = generate_link(rng)
            graph.add_edge(("competitor", source), ("competitor", target), link=link)
    if rng.random() < 0.3:
        graph.add_node("readout", neuron=ns.Relay(0.1))
        graph.add_edge(("competitor", 1), "readout", link=generate_link(rng))
        graph.add_edge(("input", 0), "readout", law=ns.SignalHebbian(noise=0.1 * noisy))
    return graph


@dataclass(frozen=True, kw_only=True)
class CappedDistance(ns.Distance):
    cap: float = 1.5

    def term(self, weight, pre):
        return min(abs(pre - weight), self.cap)


@dataclass(frozen=True, kw_only=True)
class AllFieldsKohonen(ns.Kohonen):
    """A supervised law that reads each field of `Win` that an inhibited neighbour has."""

    supervised = True

    def gain(self, win):
        field_sum = win.distance + win.rank + win.grid_distance + win.width + win.correct
        return win.rate / (1 + field_sum + win.updates % 3)


def generate_learner(seed, noisy=True):
    """Return a race with a Kohonen, neural gas or GRLVQ law.

    For a third of the seeds, it and an ordinary neuron feed a second race, named "upper".
    """
    rng = np.random.default_rng([seed, 14])
    feature_count = choose(rng, 1, 3, 5)
    competitor_count = choose(rng, 3, 6, 18)
    samples = rng.normal(size=(20, feature_count)).round(choose(rng, 0, 9))

    def build_race(trials, prototypes, name):
        law_classes = [
            ns.Kohonen,
            ns.NeuralGas,
            *[ns.GRLVQ, ns.GRLVQ, AllFieldsKohonen] * (name is None),
        ]
        law = choose(rng, *law_classes)(rate=0.2, noise=choose(rng, 0.0, 0.0, 0.0, 0.05) * noisy)
        return ns.race_graph(
            trials,
            prototypes,
            labels=np.arange(len(prototypes)) % 3,
            law=law,
            competitor=ns.Competitor(
                distance=choose(
                    rng, "squared", "euclidean", "squared" if law.noise else CappedDistance()
                ),
                jitter=choose(rng, 0.0, 0.0, 0.2),
                weight_noise=choose(rng, 0.0, 0.0, 0.05),
                pulse=choose(rng, None, 0.25),
                clock_mismatch=choose(rng, 0.0, 0.3),
            ),
            input_link=choose(rng, ns.Link(), ns.Link(), ns.Link(0.25), generate_link(rng)),
            inhibition_link=choose(rng, ns.Link(), ns.Link(0.25), generate_link(rng)),
            positions=np.transpose(np.divmod(np.arange(len(prototypes)), 3)),
            name=name,
        )

    period = choose(rng, None, None, 1.0, ns.Exponential(2.0))
    trials = ns.Trials(samples, rng.integers(3, size=20), rng.integers(20, size=25), period)
    graph = build_race(trials, samples[rng.integers(20, size=competitor_count)], None)
    if seed % 3 == 0:
        live_trials = ns.LiveTrials(15, 3, *choose(rng, (None, 1), (None, 2), (1.5, 1)))
        graph = nx.compose(graph, build_race(live_trials, rng.uniform(size=(4, 3)), "upper"))
        graph.add_node("x", neuron=choose(rng, ns.Telegraph(), ns.PoissonPulses(1.0, 0.25)))
        graph.add_edge("x", ("upper", "input", 2), law=generate_law(rng, noisy), weight=0.5)
        for index in range(competitor_count):
            graph.add_edge(
                ("competitor", index), ("upper", "input", index % 2), link=generate_link(rng)
            )
    return graph


class DebouncingNeuron(ns.Neuron):
    """A neuron that postpones its tick at each arrival, and then sends the arrival count."""

    spiking = True
    state = ("count",)

    def react(self, cell):
        cell.count += 1
        cell.next_tick = cell.time + 0.3 + 0.1 * abs(cell.spikes)
        return 0.0

    def tick(self, cell):
        amplitude = min(cell.count, 2.0)
        cell.count = 0.0
        return amplitude, math.inf


@dataclass(frozen=True, kw_only=True)
class StochasticLaw(ns.Law):
    state = ("sum",)

    def flow(self, pre, post):
        return 0.5, 0.2

    def on_pre(self, synapse):
        synapse.sum += synapse.normal
        if synapse.uniform < 0.5:
            synapse.weight += 0.05 * math.tanh(synapse.sum)


def generate_device(rng):
    return choose(
        rng,
        None,
        None,
        ns.Device(-0.3, 0.6),
        ns.Device(-1, 1, bits=5, gain_spread=0.3, stuck=0.3),
        ns.Device(-1, 1, bits=8, rounding="nearest", write_noise=0.02),
        ns.Device(-1, math.inf, drift=0.1),
        ns.Device(bits=6, signed=True, high=1.0, drift=0.05, write_period=0.7),
    )


def generate_spiking_network(seed, noisy=True):
    """Return a network that mixes spikes, pulses and values, with devices on some edges."""
    rng = np.random.default_rng(seed)
    graph = nx.MultiDiGraph()
    for node in rng.permutation(9).tolist():
        neuron = choose(
            rng,
            ns.PoissonSpikes(2.0),
            ns.SpikeTimes([0, 0.25, 1, 1, 2.5, 5, 11]),
            ns.LIF(tau=1.0, bias=1.2, refractory=0.25, tolerance=0.05),
            ns.LIF(tau=1.0, tau_synapse=choose(rng, 0.3, 1.0), bias=0.8, tolerance=0.05),
            ns.LIF(tau=2.0, bias=0.7, noise=0.4 * noisy, refractory=0.1, tolerance=0.05),
            DebouncingNeuron(),
            ns.Leaky(rate=2.0, noise=0.3 * noisy),
            ns.Telegraph(2.0),
            ns.PoissonPulses(1.0, 0.25),
        )
        graph.add_node(node, neuron=neuron)
    for source, target in rng.integers(9, size=(24, 2)).tolist():
        is_source_spiking, is_target_spiking = (
            graph.nodes[node]["neuron"].spiking for node in (source, target)
        )
        noise = choose(rng, 0.0, 0.2) * noisy
        laws = [None, StochasticLaw(noise=noise)]
        if is_target_spiking:
            pairing = choose(rng, "all", "nearest", "reduced")
            laws += [ns.STDP(a_plus=0.05, a_minus=0.06, tau_plus=1, pairing=pairing, noise=noise)]
        elif not is_source_spiking:
            laws += [generate_law(rng, noisy)]
        law = choose(rng, *laws)
        device = generate_device(rng)
        graph.add_edge(
            source,
            target,
            weight=rng.normal(0.1, 0.3),
            law=law,
            link=generate_link(rng, allow_zero_delay=not (is_source_spiking and is_target_spiking)),
            device=device,
        )
    return graph


def generate_wide_network(seed, noisy=True):
    """Return a relay with enough inputs for `InputMode.INCREMENTAL_SUM`."""
    rng = np.random.default_rng(seed)
    graph = nx.DiGraph()
    graph.add_node("relay", neuron=ns.Relay(0.1))
    law = choose(rng, None, ns.SignalHebbian(decay=1.5, noise=0.1 * noisy), ArrivalAverageLaw())
    for node in range(70):
        graph.add_node(node, neuron=ns.Telegraph(0.2, low=-0.1, high=0.1))
        graph.add_edge(node, "relay", weight=rng.normal(), law=law, link=generate_link(rng))
    return graph


def add_hardware_faults(graph, seed):
    """Give some edges a shifted or empirical delay, burst loss or a bus, and a device."""
    rng = np.random.default_rng([seed, 15])
    buses = ns.Bus(0.01), ns.Bus(0.05, capacity=2)
    delays = 0.1 + ns.Exponential(0.1), ns.Empirical([0.05, 0.25, 0.6]), 0.1 + ns.Empirical([0, 1])
    edge_fraction = choose(rng, 0.1, 0.5, 1.0)
    for *_, attributes in graph.edges(data=True):
        if rng.random() < edge_fraction:
            changes = choose(
                rng,
                {"delay": choose(rng, *delays)},
                {"loss": ns.Bursts(0.3, 3)},
                {"bus": choose(rng, *buses)},
            )
            attributes["link"] = replace(attributes.get("link") or ns.Link(), **changes)
            if isinstance(attributes.get("law"), ns.CompetitiveLaw | ns.RandomCompetitive):
                attributes["device"] = ns.Device(-3, 3, bits=6, gain_spread=0.2, stuck=0.1)
    return graph


def generate_any_graph(seed, noisy=True):
    """Return a graph of any kind that this module generates."""
    if seed % 5 == 3 and seed < FIRST_LEARNER_SEED:
        return add_hardware_faults(_generate_base_graph(seed, noisy), seed)
    return _generate_base_graph(seed, noisy)


def _generate_base_graph(seed, noisy):
    if seed >= FIRST_LEARNER_SEED:
        return generate_graph(seed, noisy)
    if seed % 3 == 1:
        return (generate_spiking_network if seed % 15 != 4 else generate_wide_network)(seed, noisy)
    return generate_graph(seed - seed // 3, noisy)


def generate_graph(seed, noisy=True):
    """Return a value network or a race. data/golden.json depends on this mapping of seeds."""
    if FIRST_LEARNER_SEED <= seed < 10 * FIRST_LEARNER_SEED:
        return generate_learner(seed, noisy)
    return (generate_race if seed % 3 else generate_value_network)(seed, noisy)


def shuffle_graph(graph, seed):
    """Return a copy of `graph` whose nodes and edges are inserted in random order."""
    rng = np.random.default_rng(seed)
    copy = type(graph)()
    nodes = list(graph.nodes(data=True))
    edges = list(
        graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True)
    )
    copy.add_nodes_from(nodes[index] for index in rng.permutation(len(nodes)))
    copy.add_edges_from(edges[index] for index in rng.permutation(len(edges)))
    return copy


def get_results(simulation, graph):
    """Return the observable results for the nodes and edges of `graph`, comparable with `==`."""
    results = {
        "weights": simulation.weights(graph.edges).tolist(),
        "signals": simulation.signals(graph.nodes).tolist(),
        "now": simulation.now,
    }
    for prefix in ((), ("upper",)):
        if (*prefix, "input", 0) not in graph:
            continue
        race = simulation.race(graph.nodes[(*prefix, "input", 0)]["neuron"].trials)
        results |= {
            "".join([*prefix, name]): np.asarray(value).tobytes()
            for name, value in vars(race).items()
            if name not in ("competitors", "pools")
        }
    return results


def intervene_at_random(simulation, graph, rng, readings):
    """Intervene at random times, as a SimPy process, and append what it reads to `readings`."""
    nodes = list(graph)
    edges = list(graph.edges)
    while True:
        yield simulation.env.timeout(choose(rng, 0.0, 0.25, 1.0, rng.uniform(0, 3)))
        node = choose(rng, *nodes)
        selected_edges = [choose(rng, *edges) for _ in range(3)]
        action = rng.integers(8)
        if action == 0 and "interneuron" not in graph:
            simulation.send(node, rng.normal())
        elif action == 1:
            simulation.set_link(
                choose(rng, selected_edges, None), delay=generate_delay(rng, allow_zero=False)
            )
        elif action == 2:
            simulation.silence(node)
        elif action == 3:
            simulation.revive(*nodes)
        elif action == 4:
            simulation.freeze(choose(rng, selected_edges, None))
        elif action == 5:
            simulation.unfreeze()
        elif action == 6:
            simulation.set_competitors(jitter=choose(rng, 0.0, 0.3))
        else:
            readings.append((simulation.weights(selected_edges).tolist(), simulation.counts))


def build_pair(source=None, target=None, **edge_attributes):
    """Return the graph "x" -> "y", by default from a `Telegraph` to a `Constant`."""
    graph = nx.DiGraph()
    graph.add_node("x", neuron=source or ns.Telegraph())
    graph.add_node("y", neuron=target or ns.Constant())
    graph.add_edge("x", "y", **edge_attributes)
    return graph


def set_weights_at_random(simulation, graph, rng, readings):
    """Set weights and noise at random, as a SimPy process, and log activations in `readings`."""
    edges = [edge for edge in graph.edges if graph.edges[edge].get("law")]
    while edges:
        yield simulation.env.timeout(rng.uniform(0, 6))
        selected_edges = [choose(rng, *edges) for _ in range(2)]
        if rng.random() < 0.5:
            simulation.set_weights(rng.normal(0, 0.3, 2), selected_edges)
        else:
            with contextlib.suppress(ns.InputError):  # user-defined distances reject noise
                simulation.set_noise(choose(rng, 0.0, 0.05), selected_edges)
        readings.append(simulation.activations().tolist())
