"""Checkpoint files and their validation. That a restored run is exact is tested as a promise."""

import contextlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
import simpy
from generated import FIRST_LEARNER_SEED, generate_any_graph, generate_value_network, get_results

import netsim as ns
from netsim.simulation.checkpoint.digests import compute_checksum


@pytest.fixture
def checkpoint_path(tmp_path):
    simulation = ns.Simulation(generate_value_network(3), seed=1).run(5)
    assert simulation.counts.in_flight
    simulation.save(tmp_path / "run.npz")
    return tmp_path / "run.npz"


def restore_simulation(path, graph=None, seed=1):
    return ns.Simulation(graph or generate_value_network(3), seed).restore(path)


def test_a_checkpoint_is_versioned_and_needs_no_pickle(checkpoint_path):
    with np.load(checkpoint_path, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)
        assert json.loads(str(archive["header"]))["version"] == 3


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_rejected(checkpoint_path, fraction):
    checkpoint_path.write_bytes(
        checkpoint_path.read_bytes()[: int(fraction * checkpoint_path.stat().st_size)]
    )
    with pytest.raises(ns.InputError, match="truncated, damaged or not a checkpoint"):
        restore_simulation(checkpoint_path)


@pytest.mark.parametrize("name", ["signals.synapse", "synapses.weight", "neurons.ticks"])
def test_an_edited_file_is_rejected(checkpoint_path, name):
    with np.load(checkpoint_path) as archive:
        arrays = dict(archive)
    arrays[name][-1] = 10**6
    np.savez(checkpoint_path, **arrays)
    with pytest.raises(ns.InputError, match="changed since it was saved"):
        restore_simulation(checkpoint_path)


def test_a_flipped_bit_is_rejected_or_harmless(checkpoint_path):
    original_bytes = checkpoint_path.read_bytes()
    graph = generate_value_network(3)
    expected = get_results(restore_simulation(checkpoint_path), graph)
    rng = np.random.default_rng(0)
    for index in rng.integers(len(original_bytes), size=40):
        damaged = bytearray(original_bytes)
        damaged[index] ^= 1 << rng.integers(8)
        checkpoint_path.write_bytes(damaged)
        with contextlib.suppress(ns.InputError):
            assert get_results(restore_simulation(checkpoint_path), graph) == expected


def test_numpy_scalars_describe_the_same_graph(tmp_path):
    def build_simulation(number_type):
        trials = ns.Trials([[0.0]], period=number_type(2), batch=number_type(1))
        return ns.Simulation(ns.race_graph(trials, [[1.0]]))

    build_simulation(int).run(3).save(tmp_path / "run.npz")
    assert build_simulation(np.int64).restore(tmp_path / "run.npz").now == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda graph: graph.add_node("new", neuron=ns.Relay()),
        lambda graph: graph.add_edge(0, 1),
        lambda graph: graph.nodes["a"].update(neuron=ns.Telegraph(9.0)),
        lambda graph: graph.edges["a", 1, 0].update(link=ns.Link(7.0)),
        lambda graph: graph.edges["b", 1, 0].update(law=ns.SignalHebbian(decay=7.0)),
    ],
)
def test_another_graph_is_rejected(checkpoint_path, change):
    graph = generate_value_network(3)
    change(graph)
    with pytest.raises(ns.InputError, match="from another graph"):
        restore_simulation(checkpoint_path, graph)


def test_another_seed_or_a_newer_format_is_rejected(checkpoint_path):
    with pytest.raises(ns.InputError, match="seed 1, not 2"):
        restore_simulation(checkpoint_path, seed=2)
    np.savez(checkpoint_path, header=json.dumps({"format": "netsim checkpoint", "version": 4}))
    with pytest.raises(ns.InputError, match="version 4"):
        restore_simulation(checkpoint_path)


def test_a_failed_save_leaves_the_old_file(checkpoint_path, monkeypatch):
    def write_to_full_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    original_bytes = checkpoint_path.read_bytes()
    simulation = restore_simulation(checkpoint_path).run(6)
    monkeypatch.setattr(np, "savez", write_to_full_disk)
    with pytest.raises(ns.InputError, match="No space"):
        simulation.save(checkpoint_path)
    assert checkpoint_path.read_bytes() == original_bytes
    assert list(checkpoint_path.parent.iterdir()) == [checkpoint_path]
    assert simulation.run(7).now == 7


def test_interventions_are_saved_and_user_processes_resume(tmp_path, engine):
    graph = generate_value_network(3)

    def revive_later(simulation):
        yield simulation.env.timeout(7 - simulation.now)
        simulation.revive("a")

    uninterrupted = ns.Simulation(graph, 1).run(2)
    uninterrupted.silence("a")
    uninterrupted.set_link(loss=0.3)
    uninterrupted.freeze([("b", 1)])
    uninterrupted.run(5).save(tmp_path / "run.npz")
    restored = ns.Simulation(graph, 1, engine, simpy.Environment()).restore(tmp_path / "run.npz")
    for simulation in (uninterrupted, restored):
        simulation.env.process(revive_later(simulation))
        simulation.run(12)
    assert get_results(restored, graph) == get_results(uninterrupted, graph)
    assert restored.graph.edges["b", 1, 0]["link"].loss == 0.3


def test_a_graph_with_another_fixed_weight_is_another_graph(checkpoint_path):
    graph = generate_value_network(3)
    next(data for *_, data in graph.edges(data=True) if not data["law"])["weight"] += 1
    with pytest.raises(ns.InputError, match="another graph: a weight without a law"):
        restore_simulation(checkpoint_path, graph)


@pytest.mark.parametrize("seed", [13, 2, 12, FIRST_LEARNER_SEED + 2])
def test_no_forged_value_causes_an_out_of_bounds_access(seed, tmp_path):
    """On `agents` every index is checked, so an IndexError shows what would crash `fused`."""
    graph = generate_any_graph(seed)
    path = tmp_path / "run.npz"
    rng = np.random.default_rng(seed)
    ns.Simulation(graph, seed).run(5.1).save(path)
    with np.load(path) as archive:
        tables = dict(archive)
    header = json.loads(str(tables.pop("header")))
    rejected_count = 0
    for name, column in tables.items():
        if not column.size:
            continue
        forged_values = [-2, 200] if column.dtype.kind in "iu" else [rng.choice([np.nan, 5.2])]
        for value in forged_values:
            forged = tables | {name: np.full(column.shape, value).astype(column.dtype)}
            text = json.dumps(header | {"checksum": compute_checksum(header["time"], forged)})
            np.savez(path, header=text, **forged)
            try:
                ns.Simulation(graph, seed).restore(path).run(5.6).weights()
            except ns.InputError:
                rejected_count += 1
            except ns.SimulationError as error:
                assert "its own code" not in str(error), name
    assert rejected_count > 10


def test_the_manual_lists_every_column(checkpoint_path):
    manual = (Path(__file__).parents[2] / "docs" / "checkpoints.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)`.*? \|(.*)$", manual, re.MULTILINE))
    with np.load(checkpoint_path) as archive:
        columns = [name.split(".") for name in archive if name != "header"]
    assert [(table, name) for table, name in columns if f"`{name}`" not in rows[table]] == []


def test_fingerprint_does_not_depend_on_the_memory_addresses_of_links(tmp_path):
    delays = ns.Empirical([0.5, 1.0]), 0.1 + ns.Exponential(0.2)

    def build_simulation(reverse):
        links = sorted([ns.Link(), ns.Link()], key=id, reverse=reverse)
        graph = ns.hebbian_graph([ns.PoissonSpikes()] * 2, [ns.LIF()], law=ns.STDP())
        for edge, link, delay in zip(graph.edges, links, delays, strict=True):
            object.__setattr__(link, "delay", delay)
            graph.edges[edge]["link"] = link
        return ns.Simulation(graph)

    build_simulation(reverse=False).run(3).save(tmp_path / "run.npz")
    assert build_simulation(reverse=True).restore(tmp_path / "run.npz").now == 3
