"""Scenarios in which activations, weights and noise change together, at a small size."""

import io

import networkx as nx

import netsim as ns


def run_and_check(name, **settings):
    outcome = ns.run_scenario(name, engine="fused", **settings)
    assert outcome.holds, outcome
    outcome.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return outcome


def test_adaptive_bam_retains_its_cue_only_with_short_delays():
    outcome = run_and_check("adaptive_bam", delays=(0.0, 2.0), until=24.0, runs=60)
    assert outcome["delay 0: cue kept"] > 0.85 and outcome["delay 2: cue kept"] < 0.15


def test_annealing_escapes_the_local_minimum():
    outcome = run_and_check("annealing", kicks=(0.0, 0.05), runs=16)
    assert outcome["kick 0: all clusters found"] == 0 < outcome["kick 0.05: all clusters found"]


def test_own_graph_predicts_activations_with_parallel_edges(tmp_path):
    graph = nx.MultiDiGraph([(i, (i + k) % 8) for i in range(8) for k in (1, 1, 3)])
    file = tmp_path / "parallel.graphml"
    nx.write_graphml(graph, file)
    assert "activations: variance" in run_and_check(
        "own_graph", file=str(file), noise=0.5, until=30.0
    )
