"""Weights, delays and populations in the connection lists of neural simulators."""

import numpy as np
import pytest

import netsim as ns

SYNAPSES = [("0", "1", 0.125, 1.5), ("1", "2", -0.75, 4.0)]
ROWS = "0,1,0.125,1.5\n1,2,-0.75,4\n"


def read_text(directory, text, file_name="edges.csv", **options):
    (directory / file_name).write_text(text, encoding="utf-8")
    return ns.read_graph(directory / file_name, **options)


def list_synapses(graph, **options):
    edges = ns.equip(graph, neuron=ns.LIF(), **options).edges(data=True)
    return [(source, target, data["weight"], data["link"].delay) for source, target, data in edges]


@pytest.mark.parametrize(
    "header",
    [
        "source,target,weight,delay_ms",
        "Source,Target,Weight (nS),Delay (ms)",
        "pre,post,weight_nA,delay [µs]",
        "pre,post,syn_weight,synapticDelayMs",
        "source_node_id,target_node_id,weights,delays",
        "source,target,weight,latency in ms",
        "source,target,weight,delay\n,,pA,ms",
        "source,target,weight,delay\nID,ID,[nS],[ms]",
    ],
)
def test_weights_and_delays_are_read_under_headers_with_units(tmp_path, header):
    assert list_synapses(read_text(tmp_path, f"{header}\n{ROWS}")) == SYNAPSES


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
@pytest.mark.parametrize(
    "columns", [["i", "j", "delay", "weight"], ["i", "j", "weight", "delay"], ("delay", "weight")]
)
def test_pynn_comment_names_the_columns(tmp_path, columns, delimiter):
    values = {"weight": [0.125, -0.75], "delay": [1.5, 4.0]}
    table = np.column_stack([[0, 1], [1, 2], *(values[name] for name in columns[-2:])])
    np.savetxt(tmp_path / "list.txt", table, header=f"columns = {columns}", delimiter=delimiter)
    assert list_synapses(ns.read_graph(tmp_path / "list.txt")) == SYNAPSES


@pytest.mark.parametrize(
    ("header", "name"), [("", "column 4"), ("source,target,weight,delay_mean\n", "delay_mean")]
)
def test_ambiguous_delay_column_requires_the_option(tmp_path, header, name):
    with pytest.raises(ns.InputError, match=f"delay='{name}' or delay=False"):
        read_text(tmp_path, header + ROWS)
    assert list_synapses(read_text(tmp_path, header + ROWS, delay=name)) == SYNAPSES
    graph = read_text(tmp_path, header + ROWS, delay=False)
    assert graph.edges["0", "1"] == {"weight": 0.125, name: 1.5}


def test_delay_column_keeps_its_original_name(tmp_path):
    graph = read_text(tmp_path, f"source,target,weight,delay_ms\n{ROWS}")
    assert list_synapses(graph, delay="delay_ms") == SYNAPSES


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("", {}, "'2' -> '0' has no value for 'delay'"),
        ("NA", {}, "'2' -> '0' has no value for 'delay'"),
        ("long", {}, "delay 'long' is not a finite number"),
        ("1", {"delay": "dealy"}, "Did you mean 'delay'"),
    ],
)
def test_invalid_delay_raises(tmp_path, cell, options, message):
    with pytest.raises(ns.InputError, match=message):
        read_text(tmp_path, f"source,target,weight,delay\n{ROWS}2,0,1,{cell}\n", **options)


def test_empty_delay_column_raises_unless_delays_are_disabled(tmp_path):
    text = "source,target,weight,delay_ms\na,b,0.5,\nb,c,1.5,\n"
    with pytest.raises(ns.InputError, match="no value for 'delay_ms'"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, delay=False).edges["a", "b"] == {"weight": 0.5}


def test_gml_delay_with_a_unit_is_read(tmp_path):
    text = """graph [ directed 1 node [ id 0 ] node [ id 1 ]
    edge [ source 0 target 1 weight 0.125 delay_ms 1.5 ] ]"""
    assert list_synapses(read_text(tmp_path, text, "graph.gml")) == SYNAPSES[:1]


def test_fourth_column_of_unix_times_is_not_a_delay(tmp_path):
    graph = read_text(tmp_path, "% asym\n1 2 5 1082040961\n2 3 4 1082155839\n")
    assert graph.edges["1", "2"] == {"weight": 5, "time": 1082040961}


def test_decimal_node_names_are_not_converted_to_indices(tmp_path):
    assert list(read_text(tmp_path, "from,to\n1.0,1.1\n1.1,1.10\n")) == ["1.0", "1.1", "1.10"]


def test_populations_that_share_ids_stay_separate(tmp_path):
    header = "source_population,source_node_id,target_population,target_node_id\n"
    graph = read_text(tmp_path, header + "lgn,0,v1,0\nv1,0,v1,1\n")
    assert list(graph.edges) == [("lgn/0", "v1/0"), ("v1/0", "v1/1")]
    assert list(read_text(tmp_path, header + "lgn,0,v1,1\nv1,1,v1,2\n")) == ["0", "1", "2"]
