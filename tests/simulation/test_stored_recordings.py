"""Recordings, race results and graphs that earlier releases pickled still open, complete."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import stored_recordings
from stored_recordings import END_TIME, SEED, read_events, read_fields, read_trace

import netsim as ns

DATA_DIRECTORY = Path(__file__).parents[1] / "data"


def load_objects(version):
    return pickle.loads((DATA_DIRECTORY / f"recordings-{version}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["weights", "activations"])
def test_stored_trace_keeps_its_samples(name):
    trace, expected = load_objects(2)["traces"][name]
    assert read_trace(trace) == expected
    assert read_trace(pickle.loads(pickle.dumps(trace))) == expected
    assert trace.to_frame().to_numpy().tolist() == expected[1]


@pytest.mark.parametrize("name", ["signals", "spikes", "log"])
def test_stored_events_keep_their_rows(name):
    events, expected = load_objects(2)["events"][name]
    np.testing.assert_equal(read_events(events), expected)
    np.testing.assert_equal(read_events(pickle.loads(pickle.dumps(events))), expected)
    assert events.to_frame()["kind"].tolist() == [row[1] for row in expected[0]]
    events.stop()
    assert len(events.drain()) == len(expected[0]) > 0


def test_stored_spikes_keep_their_recorded_interval():
    spikes, _ = load_objects(2)["events"]["spikes"]
    assert spikes.of("input")[0].tolist() == [0.5, 1.5, 3.0]
    intervals = [(float(train.t_start), float(train.t_stop)) for train in spikes.to_neo()]
    assert intervals == [(0.0, END_TIME)] * 3


@pytest.mark.parametrize("version", [1, 2])
def test_stored_event_tuples_keep_their_fields(version):
    events, expected = load_objects(version)["drained"]
    assert [event[: len(expected[0])] for event in events] == expected
    assert all(event.origin is None for event in events)


@pytest.mark.parametrize("version", [1, 2])
def test_stored_race_result_keeps_its_fields(version):
    result, expected = load_objects(version)["race_result"]
    fields = read_fields(result)
    np.testing.assert_equal({name: fields[name] for name in expected}, expected)
    assert "trials=12" in repr(result)
    assert result.latencies.shape == (12,)
    assert np.isnan(result.median_latency) == (version == 1)  # which recorded no latencies
    assert np.isnan(result.miss_rate(1.0)) == (version == 1)


@pytest.mark.parametrize("version", [1, 2])
def test_stored_graphs_run_as_new_ones_do(version):
    new_graphs = stored_recordings.build_graphs()
    new_graphs["spiking"] = stored_recordings.build_spiking_graph()
    for name, graph in load_objects(version)["graphs"].items():
        stored = ns.Simulation(graph, SEED).run(END_TIME)
        new = ns.Simulation(new_graphs[name], SEED).run(END_TIME)
        assert stored.weights().tolist() == new.weights().tolist()
        assert stored.counts == new.counts


@pytest.mark.parametrize("version", [1, 2])
def test_simulation_starts_from_a_stored_snapshot(version):
    graph, expected_weights = load_objects(version)["snapshot"]
    assert ns.Simulation(graph).weights().tolist() == expected_weights
