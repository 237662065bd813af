"""Reading spike trains, and exporting them to data frames, Neo and a raster plot."""

import io
import pickle

import networkx as nx
import pandas as pd
import pytest

import netsim as ns

TRAINS = {"7": [0.5, 2.25], "3": [1.0]}


def get_spike_times(neurons):
    return {name: neuron.times.tolist() for name, neuron in neurons.items()}


def read_text(tmp_path, text, **options):
    (path := tmp_path / "spikes.csv").write_text(text)
    return get_spike_times(ns.read_spikes(path, **options))


def record_replayed_spikes(trains, start=0.0):
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"neuron": ns.SpikeTimes(times)}) for name, times in trains.items())
    simulation = ns.Simulation(graph).run(start)
    spikes = simulation.record_spikes()
    simulation.run(5)
    return spikes


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("time,sender\n2.25,7\n1,3\n0.5,7\n", {}),
        ("# NEST version: 3.9\nsender\ttime_ms\n7\t0.500\n3\t1.000\n7\t2.250\n", {}),
        ("\ufeffZelle;Spike Time (ms)\r\n7;0,5\r\n3;1\r\n7;2,25\r\n", {}),
        (",cluster_id,depth,spike_times\n0,7.0,9,0.5\n1,3.0,9,1\n2,7.0,9,2.25\n", {}),
        ("7 0.5\n3 1.0\n7 2.25\n", {"time": 2}),
        ("sender,time\nID,ms\n7,0.5\n3,1.0\n7,2.25\n", {}),
        ("7.000e+00 5.000e-01\n3.000e+00 1.000e+00\n7.000e+00 2.250e+00\n", {"time": 2}),
        ("timestamps population node_ids\n0.5 v1 7\n1 v1 3\n2.25 v1 7\n", {}),
        ("trial,neuron,time\n1,7,0.5\n1,3,1\n2,7,2.25\n", {}),
        ("a,b,c\n0.5,0,7\n1,0,3\n2.25,0,7\n", {"time": "a", "sender": "c"}),
    ],
)
def test_file_variants_give_the_same_trains(tmp_path, text, options):
    assert read_text(tmp_path, text, **options) == TRAINS


@pytest.mark.parametrize("names", [("007", "7"), ("NA", "b"), (str(2**60), str(2**60 + 1))])
def test_distinct_sender_names_are_not_merged(tmp_path, names):
    text = "t,neuron\n1,{}\n2,{}\n".format(*names)
    assert read_text(tmp_path, text) == {names[0]: [1], names[1]: [2]}


def test_sender_count_may_exceed_the_class_limit(tmp_path):
    text = "t,i\n" + "".join(f"{k / 4},{k}\n" for k in range(10_050))
    assert read_text(tmp_path, text) == {str(k): [k / 4] for k in range(10_050)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("7,1\n3,2\n", "time= and sender="),
        ("sender,time_step,time_offset\n1,5,0.02\n", "time= and sender="),
        ("time,sender\n1,a\nsoon,b\n", "not a number: line 3"),
        ("unit,time\nx,0.5?\ny,1.5\nx,2.5\ny,4\n", "not a number: line 2"),
        ("unit,time\nz,early\ny,1.5\nx,2.5\ny,4\n", "line 2 is neither a spike"),
        ("gid times\n4 0.5,2.5,3.5\n5 1.5,2.75\n6 1.25,4.5,5.5,7.5\n", "one spike"),
        ("time,sender\n-1,a\n2,b\n", "negative.*line 2"),
        ("time,sender\n1,4\n2,\n3,5\n", "sender is missing: line 3"),
    ],
)
def test_invalid_file_raises_with_the_cause(tmp_path, text, message):
    with pytest.raises(ns.InputError, match=f"spikes.csv.*{message}"):
        read_text(tmp_path, text)


def test_recorded_spikes_round_trip_through_a_frame_and_csv(tmp_path):
    trains = {("x", 0): [0.1, 1 / 3], "y": [0.2]}
    assert get_spike_times(ns.read_spikes(record_replayed_spikes(trains).to_frame())) == trains
    assert read_text(tmp_path, record_replayed_spikes(TRAINS).to_frame().to_csv()) == TRAINS


def test_invalid_frame_raises_with_the_cause():
    frame = pd.DataFrame({"time": [1.0, None], "unit": ["a", "b"]})
    with pytest.raises(ns.InputError, match="not a number: row 1"):
        ns.read_spikes(frame)
    with pytest.raises(ns.InputError, match="Did you mean 'unit'"):
        ns.read_spikes(frame, sender="units")
    with pytest.raises(ns.InputError, match="as numbers"):
        ns.read_spikes(frame.assign(time=pd.to_timedelta([1, 2], "s")))


def test_neo_export_has_every_train_with_its_unit_and_interval():
    spikes = record_replayed_spikes(TRAINS | {"silent": []}, start=0.75)
    for recording in (spikes, pickle.loads(pickle.dumps(spikes))):
        trains = recording.to_neo("s")
        times_by_name = {train.name: train.rescale("ms").magnitude.tolist() for train in trains}
        assert times_by_name == {"7": [2250], "3": [1000], "silent": []}
        assert {(float(train.t_start), float(train.t_stop)) for train in trains} == {(0.75, 5)}


def test_raster_has_a_marker_for_each_spike_and_a_row_for_each_neuron():
    trains = {"$a$": [1.0, 3.0], ("x", 2): [], 5: [2.0]}
    spikes = record_replayed_spikes(trains)
    for source in (trains, spikes, {name: ns.SpikeTimes(times) for name, times in trains.items()}):
        figure = ns.plots.raster(source)
        figure.savefig(io.BytesIO(), dpi=30)
        ax = figure.axes[0]
        rows = {label.get_position()[1]: label.get_text() for label in ax.get_yticklabels()}
        markers = {(time, rows[row]) for time, row in ax.lines[0].get_xydata()}
        assert markers == {(1, r"\$a\$"), (3, r"\$a\$"), (2, "5")}
        assert "x 2" in rows.values()


def test_senders_match_the_nodes_of_an_edge_list(tmp_path):
    (tmp_path / "edges.csv").write_text("pre,post\n7,out\n3,out\n")
    senders = read_text(tmp_path, "sender,time\n7,0.5\n3,1\n")
    assert set(senders) == set(ns.read_graph(tmp_path / "edges.csv")) - {"out"}


def test_populations_that_share_ids_stay_separate(tmp_path):
    text = "timestamps population node_ids\n0.5 lgn 0\n1 v1 0\n2 v1 1\n3 lgn 0\n"
    expected = {"lgn/0": [0.5, 3], "v1/0": [1], "v1/1": [2]}
    assert read_text(tmp_path, text) == expected
    assert read_text(tmp_path, text, sender="node_ids") == expected
    assert get_spike_times(ns.read_spikes(pd.read_csv(io.StringIO(text), sep=" "))) == expected
    assert read_text(tmp_path, text, sender=["node_ids"]) == {"0": [0.5, 1, 3], "1": [2]}


def test_overlapping_trials_require_a_list_of_sender_columns(tmp_path):
    text = "sweep,unit,time\n1,a,0.25\n1,a,0.75\n2,a,0.5\n"
    with pytest.raises(ns.InputError, match=r"sender=\['sweep', 'unit'\]"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, sender=["sweep", "unit"]) == {
        "1/a": [0.25, 0.75],
        "2/a": [0.5],
    }
    assert read_text(tmp_path, text, sender=["unit"]) == {"a": [0.25, 0.5, 0.75]}


@pytest.mark.parametrize(("rows", "expected"), [("", {}), ("4\t1.500\n", {"4": [1.5]})])
def test_nest_file_may_have_fewer_spikes_than_comments(tmp_path, rows, expected):
    header = "# NEST version: 3.9.0\n# RecordingBackendASCII version: 2\nsender\ttime_ms\n"
    assert read_text(tmp_path, header + rows) == expected


@pytest.mark.parametrize("header", [None, False])
def test_malformed_first_time_without_a_header_raises(tmp_path, header):
    with pytest.raises(ns.InputError, match=r"~0\.5"):
        read_text(tmp_path, "z,~0.5\ny,1.5\nx,2.5\ny,4\n", time=2, header=header)
