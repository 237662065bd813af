"""Files in each released format still open. The files in data/ must never be regenerated."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import stored
import stored_version_2

import netsim as ns
from netsim.simulation.layout import initial_state

DATA_DIRECTORY = Path(__file__).parent / "data"
X = np.column_stack([np.sin(np.arange(40.0)).round(3), np.arange(40) % 2])
Y = np.arange(40) % 2


def build_stored_graph():
    graph = ns.race_graph(
        ns.Trials(X, Y),
        X[:4],
        labels=Y[:4],
        law=ns.LVQ1(),
        competitor=ns.Competitor(jitter=0.1),
        input_link=ns.Link(ns.Exponential(0.1)),
    )
    hebbian_loop = nx.DiGraph()
    hebbian_loop.add_node("x", neuron=ns.Telegraph(5.0))
    hebbian_loop.add_edge("x", "x", law=ns.SignalHebbian(noise=0.2), link=ns.Link(1.0))
    return nx.union(graph, hebbian_loop)


def fit_stored_model():
    return ns.LVQ(2, start_pull=0, presentations=50, jitter=0.1).fit(X, Y)


def test_version_1_checkpoint_resumes_as_the_uninterrupted_run(engine):
    restored = ns.Simulation(build_stored_graph(), 1, engine).restore(
        DATA_DIRECTORY / "checkpoint-1.npz"
    )
    assert restored.now == 10
    assert restored.counts.in_flight
    uninterrupted = ns.Simulation(build_stored_graph(), 1).run(30)
    assert restored.run(30).weights() == pytest.approx(uninterrupted.weights(), abs=1e-9)
    assert restored.counts == uninterrupted.counts


def test_version_1_model_keeps_its_prototypes_and_parameters():
    loaded = ns.load_model(DATA_DIRECTORY / "model-1.json").estimator
    fitted = fit_stored_model()
    assert loaded.prototypes_ == pytest.approx(fitted.prototypes_, abs=1e-9)
    assert loaded.predict_race(X).tolist() == fitted.predict_race(X).tolist()


@pytest.mark.parametrize("name", stored.build_graphs())
def test_version_1_checkpoint_opens_whole_and_resumes(name, engine):
    graph = stored.build_graphs()[name]
    directory = DATA_DIRECTORY / "checkpoints-1"
    expected = json.loads((directory / "seen.json").read_text())[name]
    simulation = ns.Simulation(graph, stored.SEED, engine).restore(directory / f"{name}.npz")
    simulation._find_noise_trackers = lambda: np.zeros(0, int)  # read a relay's stored signal
    times = {"then": stored.SAVE_TIME, "end": stored.END_TIME}
    if name in ("coupled", "diffusing"):  # release 0.1.0 had no input tracking
        del times["end"]
    for stage, time in times.items():
        for key, values in stored.get_results(simulation.run(time), graph).items():
            assert values == pytest.approx(expected[stage][key], abs=1e-9), (stage, key)
    assert simulation.run(stored.END_TIME + 1).counts.delivered > expected["then"]["counts"][1]


@pytest.mark.parametrize("name", ["among-inputs", "at-interneuron"])
def test_version_1_checkpoint_saved_during_an_event_resumes(name, engine):
    graph = stored.build_race(ns.LVQ1(), "r", (3, 1))
    simulation = ns.Simulation(graph, stored.SEED, engine).restore(
        DATA_DIRECTORY / "checkpoints-1" / f"{name}.npz"
    )
    uninterrupted = ns.Simulation(graph, stored.SEED)
    assert simulation.run().weights() == pytest.approx(uninterrupted.run().weights(), abs=1e-9)
    assert simulation.counts == uninterrupted.counts


def test_version_1_checkpoint_rejects_a_graph_with_an_edited_weight():
    graph = stored.build_graphs()["fixed"]
    next(iter(graph.edges(data=True)))[-1]["weight"] = 9.0
    with pytest.raises(ns.InputError, match="another graph"):
        ns.Simulation(graph, stored.SEED).restore(DATA_DIRECTORY / "checkpoints-1" / "fixed.npz")


# Release 0.2.0 continued these with its faults in devices and in noisy neurons' steps.
CHANGED_SINCE_VERSION_2 = "spiking-devices", "hebbian-devices", "race-devices", "noisy-spiking"


@pytest.mark.parametrize("name", stored_version_2.build_graphs())
def test_version_2_checkpoint_opens_whole_and_resumes(name, engine):
    graph = stored_version_2.build_graphs()[name]
    directory = DATA_DIRECTORY / "checkpoints-2"
    expected = json.loads((directory / "expected.json").read_text())[name]
    simulation = ns.Simulation(graph, stored_version_2.SEED, engine)
    simulation.restore(directory / f"{name}.npz")
    saved = stored_version_2.get_results(simulation, graph)
    end = stored_version_2.get_results(simulation.run(stored_version_2.END_TIME), graph)
    if name == "hebbian-devices":  # reading a weight was itself a write, which it no longer is
        with np.load(directory / f"{name}.npz") as archive:
            stored_weights = archive["synapses.weight"][simulation._network.synapse_of_edge]
        expected["saved"]["weights"] = stored_weights.tolist()
    for key, values in saved.items():
        assert values == pytest.approx(expected["saved"][key], abs=1e-9), key
    assert end["counts"][1] > saved["counts"][1]
    if name not in CHANGED_SINCE_VERSION_2:
        for key, values in end.items():
            assert values == pytest.approx(expected["end"][key], abs=1e-9), key


def test_version_2_checkpoint_opens_with_either_order_of_its_delay_table(monkeypatch):
    get_first_uses = initial_state._get_first_uses
    graph = stored_version_2.build_graphs()["sources"]
    for step in (1, -1):
        monkeypatch.setattr(
            initial_state,
            "_get_first_uses",
            lambda values, step=step: get_first_uses(values)[::step],
        )
        simulation = ns.Simulation(graph, stored_version_2.SEED)
        simulation.restore(DATA_DIRECTORY / "checkpoints-2" / "sources.npz")
        assert simulation.now == stored_version_2.SAVE_TIME
