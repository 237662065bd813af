"""Invariance to time units, resent values and identifiers, and continuity in each fault."""

import math
from collections import namedtuple
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pytest
from generated import build_pair, choose

import netsim as ns

DURATION = 12.0
SEEDS = range(12)


@dataclass(frozen=True, kw_only=True)
class Hebbian(ns.Law):
    """`SignalHebbian` with a time constant, so that it can be given in any unit of time."""

    tau: float = 1.0

    def flow(self, pre, post):
        return 1 / self.tau, pre * post / self.tau


@dataclass(frozen=True)
class Sampler(ns.Neuron):
    period: float = 1.0

    def tick(self, cell):
        return math.tanh(cell.input), self.period


@dataclass(frozen=True, kw_only=True)
class Increment(ns.Law):
    size: float = 0.0

    def on_pre(self, synapse):
        synapse.weight += self.size


def generate_network(seed, unit=1.0, has_ties=True):
    """Return the union of a spiking and a value network, whose times are in `unit`.

    With `has_ties` all times are multiples of 0.1, so that many events coincide.
    """
    rng = np.random.default_rng([seed, 8])
    graph = nx.DiGraph()

    def draw_time(low, high, size=None):
        return (rng.integers(low, high, size) + rng.random(size) * (not has_ties)) * 0.1 * unit

    for index in range(7):
        refractory = draw_time(1, 5)
        spiking_neuron = choose(
            rng,
            ns.LIF(tau=2 * unit, refractory=refractory),
            ns.LIF(tau=2 * unit, refractory=refractory, bias=1.1 + rng.random()),
            ns.LIF(tau=unit, refractory=refractory, tau_synapse=0.5 * unit, bias=0.9),
        )
        value_neuron = choose(
            rng,
            Sampler(draw_time(1, 6)),
            ns.ThresholdNeuron(rate=2 / unit, initial=1.0),
        )
        graph.add_node(("spiking", index), neuron=spiking_neuron)
        graph.add_node(("value", index), neuron=value_neuron)
    graph.add_node(("spiking", 7), neuron=ns.SpikeTimes(draw_time(0, 120, 30)))
    graph.add_node(("spiking", 8), neuron=ns.PoissonSpikes(2 / unit))
    graph.add_node(("value", 7), neuron=ns.Telegraph(1 / unit))
    times = np.sort(draw_time(0, 120, 8))
    graph.add_node(("value", 8), neuron=ns.Replay(times, rng.normal(size=8)))
    stdp = ns.STDP(a_plus=0.05, a_minus=0.06, tau_plus=unit, tau_minus=unit)
    for kind, law in (("spiking", stdp), ("value", Hebbian(tau=2 * unit))):
        for source, target in rng.integers((9, 7), size=(24, 2)).tolist():
            device = ns.Device(-2, 2, 10, "nearest", write_period=draw_time(1, 9))
            graph.add_edge(
                (kind, source),
                (kind, target),
                weight=rng.uniform(-0.4, 1.3),
                law=choose(rng, None, law, law),
                link=ns.Link(draw_time(1, 5)),
                device=choose(rng, None, ns.Device(-2, 2), device),
            )
    return graph


def run_network(graph, seed, unit=1.0):
    """Return the final weights, and the spike times in `unit`, concatenated by neuron."""
    simulation = ns.Simulation(graph, seed)
    spikes = simulation.record_spikes()
    simulation.run((DURATION + 0.05) * unit)
    return np.concatenate([simulation.weights(), np.hstack([*spikes.trains().values()]) / unit])


@pytest.mark.parametrize("seed", SEEDS)
def test_results_do_not_depend_on_the_time_unit(seed):
    expected = run_network(generate_network(seed, unit=10.0), seed, unit=10.0)  # integer times
    for unit in (1.0, 1e-3, 1e-9, 60.0):
        results = run_network(generate_network(seed, unit), seed, unit)
        assert results == pytest.approx(expected, abs=1e-8), unit


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
def test_input_tracking_error_does_not_depend_on_the_time_unit(unit):
    neuron = ns.LIF(tau=unit, threshold=9.0)
    simulation = ns.Simulation(
        build_pair(ns.Constant(), neuron, law=Decay(tau=2 * unit), weight=1.0)
    )
    expected = 2 * (math.exp(-1.5) - math.exp(-3))  # v' = exp(-t / 2) - v, at t = 3
    assert simulation.run(3 * unit).activations()[0] == pytest.approx(expected, rel=1e-3)


@dataclass(frozen=True, kw_only=True)
class Decay(ns.Law):
    tau: float = 1.0

    def flow(self, pre, post):
        return 1 / self.tau, 0.0


@pytest.mark.parametrize("seed", SEEDS)
def test_resending_unchanged_values_changes_nothing(seed):
    graph = generate_network(seed)
    rng = np.random.default_rng(seed)
    faulty_devices = ns.Device(-2, 2, drift=0.1), ns.Device(-2, 2, 6, write_noise=0.02)
    for *_, attributes in graph.edges(data=True):
        attributes["device"] = choose(rng, attributes["device"], *faulty_devices)
    graph.add_edge(("value", 7), ("value", 8), law=Hebbian(), device=choose(rng, *faulty_devices))
    expected = run_network(graph, seed)
    replay = graph.nodes["value", 8]["neuron"]
    times = np.sort([*replay.times, *rng.uniform(replay.times[0], DURATION, 100)])
    values = replay.values[np.searchsorted(replay.times, times, side="right") - 1]
    graph.nodes["value", 8]["neuron"] = ns.Replay(times, values)
    assert run_network(graph, seed) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
def test_polling_and_rewriting_weights_changes_nothing(seed):
    graph = generate_network(seed)
    device = ns.Device(-2, 2, write_noise=0.02, drift=0.1)
    nx.set_edge_attributes(graph, device, "device")
    simulation = ns.Simulation(graph, seed)
    for time in np.arange(0.013, DURATION, 0.5):
        simulation.set_weights(simulation.run(time).weights())
    expected = ns.Simulation(graph, seed).run(DURATION).weights()
    assert simulation.run(DURATION).weights() == pytest.approx(expected, abs=1e-8)


SMALL = 1e-11
SMALL_FAULTS = {
    "delay": lambda link: replace(link, delay=link.delay + SMALL),
    "jitter": lambda link: replace(link, delay=link.delay + ns.Exponential(SMALL)),
    "loss": lambda link: replace(link, loss=SMALL),
    "bursts": lambda link: replace(link, loss=ns.Bursts(SMALL)),
    "link noise": lambda link: replace(link, noise=SMALL),
    "bus": lambda link: replace(link, bus=ns.Bus(SMALL)),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("fault", SMALL_FAULTS)
def test_small_link_fault_has_small_effect(fault, seed):
    graph = generate_network(seed, has_ties=False)
    expected = run_network(graph, seed)
    for *_, attributes in graph.edges(data=True):
        attributes["link"] = SMALL_FAULTS[fault](attributes["link"])
    assert run_network(graph, seed) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("fault", ["write_noise", "drift", "gain_spread", "stuck", "bits", "noise"])
def test_small_storage_fault_has_small_effect(fault, seed):
    graph = generate_network(seed, has_ties=False)
    device = ns.Device(-2, 2, min_update=0.004)
    nx.set_edge_attributes(graph, device, "device")
    expected = run_network(graph, seed)
    for *_, attributes in graph.edges(data=True):
        if fault != "noise":
            attributes["device"] = replace(device, **{fault: 45 if fault == "bits" else SMALL})
        elif attributes["law"]:
            attributes["law"] = replace(attributes["law"], noise=SMALL)
    assert run_network(graph, seed) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("high", [2.0, math.inf])
@pytest.mark.parametrize("fault", [{"drift": 0.1}, {"write_noise": 0.1}])
def test_small_updates_have_small_effect(fault, high, seed):
    graph = generate_network(seed, has_ties=False)
    nx.set_edge_attributes(graph, ns.Device(-2, high, **fault), "device")
    results = []
    for size in (0.0, SMALL):
        nx.set_edge_attributes(graph, Increment(size=size), "law")
        results.append(run_network(graph, seed))
    assert results[1] == pytest.approx(results[0], abs=1e-6)


# User-defined components, in which `{gain}` is an expression that equals 0.5.
COMPONENT_TEMPLATE = """
{module_body}

@dataclass(frozen=True, kw_only=True)
class Integrator(ns.Neuron):
    spiking = True
    {class_body}

    def flow(self, total, signal):
        {method_body}
        return {gain}, 0.4

    def tick(self, cell):
        {method_body}
        if cell.activation < {gain}:
            return 0.0, 0.37
        cell.activation = 0.0
        return 1.0, 0.37

@dataclass(frozen=True, kw_only=True)
class LowPassFilter(ns.Neuron):
    tolerance: float = 0.1
    {class_body}

    def flow(self, total, signal):
        {method_body}
        return {gain}, total

    def react(self, cell):
        {method_body}
        cell.memory += {gain}
        return cell.signal

    def tick(self, cell):
        {method_body}
        return math.tanh({gain} * cell.activation + 0.01 * cell.memory), 0.43

@dataclass(frozen=True, kw_only=True)
class SpikeLaw(ns.Law):
    {class_body}

    def on_pre(self, synapse):
        {method_body}
        synapse.weight -= 0.02 * {gain}

    def on_post(self, synapse):
        {method_body}
        synapse.weight += 0.03 * {gain}

@dataclass(frozen=True, kw_only=True)
class ValueLaw(ns.Law):
    {class_body}

    def flow(self, pre, post):
        {method_body}
        return {gain}, pre * post
"""
# Each way to bind `NAME` to 0.5, as the parts of the template that differ from `LITERAL`.
LITERAL = {"module_body": "", "class_body": "", "method_body": "", "gain": "0.5"}
BINDINGS = {
    "field": {"class_body": "NAME: float = 0.5", "gain": "self.NAME"},
    "method": {"class_body": "def NAME(self): return 0.5", "gain": "self.NAME()"},
    "local": {"method_body": "NAME = 0.5", "gain": "NAME"},
    "global": {"module_body": "NAME = 0.5", "gain": "NAME"},
    "function": {"module_body": "def NAME(): return 0.5", "gain": "NAME()"},
    "attribute": {
        "module_body": "settings = namedtuple('Settings', 'NAME')(0.5)",
        "gain": "settings.NAME",
    },
}


def run_with_user_components(seed, template_parts):
    """Return the results of a generated network that uses the classes of `COMPONENT_TEMPLATE`."""
    namespace = {"ns": ns, "math": math, "dataclass": dataclass, "namedtuple": namedtuple}
    namespace["__name__"] = __name__
    exec(COMPONENT_TEMPLATE.format_map(template_parts), namespace)
    graph = generate_network(seed)
    for index in range(3):
        graph.nodes["spiking", index]["neuron"] = namespace["Integrator"]()
        graph.nodes["value", index]["neuron"] = namespace["LowPassFilter"]()
    graph.remove_nodes_from((kind, index) for kind in ("spiking", "value") for index in (4, 5, 6))
    for (kind, _), _, attributes in graph.edges(data=True):
        if attributes["law"]:
            attributes["law"] = namespace["SpikeLaw" if kind == "spiking" else "ValueLaw"]()
            attributes["device"] = None  # so that the weight changes between arrivals
    simulation = ns.Simulation(graph, seed)
    spikes = simulation.record_spikes()
    simulation.run(DURATION / 3)
    activations = simulation.activations().tolist()
    return simulation.weights().tolist(), activations, list(spikes), simulation.counts


@pytest.mark.parametrize(
    ("seed", "name"),
    list(enumerate(["spikes", "threshold", "rest_until", "uniform", "normal", "random"])),
)
def test_results_do_not_depend_on_names_in_user_code(seed, name):
    expected = run_with_user_components(seed, LITERAL)
    for binding, sources in BINDINGS.items():
        parts = {key: source.replace("NAME", name) for key, source in sources.items()}
        assert run_with_user_components(seed, LITERAL | parts) == expected, binding


RACE_LAWS = [
    *(ns.UCL, ns.DCL, ns.LVQ1, ns.OLVQ1, ns.LVQ21, ns.LVQ3, ns.GLVQ, ns.GRLVQ),
    *(ns.Kohonen, ns.NeuralGas, ns.RandomCompetitive),
]
TRIAL_COUNT = 15
FAULTY_DEVICE = ns.Device(-4, 4, write_noise=0.02, drift=0.1)


def generate_race(law_class, trials=None, **options):
    """Return a race on Gaussian data, in which no two distances are equal."""
    rng = np.random.default_rng([RACE_LAWS.index(law_class), 9])
    samples = rng.normal(size=(TRIAL_COUNT, 2))
    labels = rng.integers(2, size=TRIAL_COUNT)
    return ns.race_graph(
        trials or ns.Trials(samples, labels),
        rng.normal(size=(4, 2)),
        labels=[0, 1, 0, 1],
        law=law_class(rate=0.2),
        positions=[(0, 0), (0, 1), (1, 0), (1, 1)],
        **options,
    )


def run_race(graph):
    """Return the weights after the last trial."""
    return ns.Simulation(graph).run(trials=TRIAL_COUNT).weights()


@pytest.mark.parametrize("law_class", RACE_LAWS)
@pytest.mark.parametrize(
    ("device", "rewrites"),
    [
        pytest.param(FAULTY_DEVICE, False, id="read"),
        pytest.param(replace(FAULTY_DEVICE, drift=0.0), True, id="rewrite"),
        pytest.param(FAULTY_DEVICE, True, id="rewrite with drift"),
    ],
)
def test_polling_the_weights_of_a_race_changes_nothing(device, rewrites, law_class):
    graph = generate_race(law_class, device=device)
    edges = [edge for edge in graph.edges if edge[0][0] == "input"]
    end_time = 2 * DURATION
    simulation = ns.Simulation(graph)
    for time in np.arange(0.013, end_time, 0.25):
        weights = simulation.run(time).weights(edges)
        if rewrites:
            simulation.set_weights(weights, edges)
    expected = ns.Simulation(graph).run(end_time)
    assert simulation.run(end_time).weights() == pytest.approx(expected.weights(), abs=1e-8)
    assert simulation.race().first.tolist() == expected.race().first.tolist()
    assert expected.race().trials > 2


@pytest.mark.parametrize("law_class", [ns.UCL, ns.DCL, ns.NeuralGas, ns.RandomCompetitive])
def test_resending_unchanged_values_to_a_race_changes_nothing(law_class):
    rng = np.random.default_rng(0)
    period = 3.1
    end_time = TRIAL_COUNT * period
    times = np.arange(0, end_time, 2.3)
    values = rng.normal(size=(2, len(times)))
    results = []
    for resend_count in (0, 100):
        trials = ns.LiveTrials(TRIAL_COUNT, 2, period)
        graph = generate_race(law_class, trials, device=FAULTY_DEVICE)
        for feature in range(2):
            send_times = np.sort([*times, *rng.uniform(0, end_time, resend_count)])
            indices = np.searchsorted(times, send_times, side="right") - 1
            graph.add_node(feature, neuron=ns.Replay(send_times, values[feature, indices]))
            graph.add_edge(feature, ("input", feature))
        simulation = ns.Simulation(graph).run(end_time)
        assert simulation.race().wins.sum() > 2
        results.append(simulation.weights())
    assert results[1] == pytest.approx(results[0], abs=1e-8)


# An explicit `min_update`, since its default is 0 only without write noise and drift.
RACE_DEVICE = ns.Device(-4, 4, min_update=0.004)
SMALL_RACE_FAULTS = {
    **{
        fault: {"competitor": ns.Competitor(**{fault: SMALL})}
        for fault in ("jitter", "mismatch", "clock_mismatch", "weight_noise")
    },
    **{
        f"{option} {fault}": {option: add_fault(ns.Link())}
        for option in ("input_link", "inhibition_link")
        for fault, add_fault in SMALL_FAULTS.items()
    },
    **{
        fault: {"device": replace(RACE_DEVICE, **{fault: SMALL})}
        for fault in ("drift", "write_noise")
    },
}


@pytest.mark.parametrize("law_class", RACE_LAWS)
def test_small_race_fault_has_small_effect(law_class):
    fault_free = run_race(generate_race(law_class))
    fault_free_on_device = run_race(generate_race(law_class, device=RACE_DEVICE))
    for fault, options in SMALL_RACE_FAULTS.items():
        expected = fault_free_on_device if "device" in options else fault_free
        weights = run_race(generate_race(law_class, **options))
        assert weights == pytest.approx(expected, abs=1e-6), fault
