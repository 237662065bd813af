"""Each Hebbian scenario's claim holds at a small size, and its plots show what they state."""

import io
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import netsim as ns

SCENARIOS = Path(__file__).parents[2] / "scenarios"
SMALL_SETTINGS = {
    "noisy_hebbian": {"synapses": 200},
    "wandering": {"vectors": 300},
    "vibration": {"synapses": 40},
    "equilibrium": {"runs": 500},
    "recency": {"runs": 20},
    "associative_memory": {"until": 36.0},
    "lag_and_loss": {"runs": 40, "span": 40.0},
    "differential_hebbian": {"runs": 40, "span": 30.0},
    "own_law": {"synapses": 100},
    "own_graph": {"until": 6.0},
}


def run_small_scenario(name, **settings):
    return ns.run_scenario(name, **SMALL_SETTINGS[name] | settings)


@pytest.mark.parametrize("name", SMALL_SETTINGS)
def test_the_claim_holds_with_identical_results_on_both_engines(name):
    outcome = run_small_scenario(name, engine="agents")
    assert len(outcome) and outcome.holds, outcome
    assert dict(run_small_scenario(name, engine="fused")) == dict(outcome)
    outcome.figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert "$" in outcome.figure.get_suptitle()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("noisy_hebbian", {"noise": 0.0, "link_noise": 0.5, "decay": 2.0, "synapses": 3000}),
        ("noisy_hebbian", {"noise": 0.0, "link_noise": 0.0, "delay": 0.0, "decay": 0.0}),
        ("vibration", {"noise": 0.1, "link_noise": 0.8, "decay": 2.0, "synapses": 500}),
        ("equilibrium", {"noise": 0.5, "decay": 1.5, "delay": 1.0}),
        ("equilibrium", {"noise": 0.0}),
        ("equilibrium", {"noise": 0.0, "link_noise": 0.05}),
        ("equilibrium", {"noise": 0.0001, "link_noise": 0.1, "until": 30.0}),  # at 20, drift shows
        ("wandering", {"noise": 0.5, "decay": 3.0}),
        ("noisy_hebbian", {"correlation": -0.3, "rate": 1.0, "synapses": 1000}),
        ("recency", {"decay": 0.1, "hold": 2.0, "link_noise": 1.0, "pairs": 7}),
        ("associative_memory", {"flipped": 0.1, "link_noise": 0.3, "decay": 0.1}),
        ("lag_and_loss", {"rate": 1.0, "delay": 0.2}),
        ("differential_hebbian", {"rate": 0.5}),
        ("own_law", {"period": 1.0, "noise": 0.5}),
        ("own_graph", {"decay": 0.3, "delay": 1.0}),
    ],
)
def test_the_claim_holds_with_non_default_settings(name, settings):
    outcome = run_small_scenario(name, engine="fused", seed=1, **settings)
    assert outcome.holds, outcome


def test_the_noiseless_panel_ignores_link_noise():
    ax = run_small_scenario("equilibrium", link_noise=0.3, runs=20, engine="fused").figure.axes[0]
    *paths, theory = (line.get_ydata() for line in ax.lines)
    assert np.allclose(paths, theory, atol=1e-12)


def test_recall_fails_with_half_of_the_cue_flipped():
    assert not run_small_scenario("associative_memory", flipped=0.5, engine="fused").holds


def test_noiseless_weights_on_a_graph_file_equal_the_decayed_signal_integral(tmp_path):
    file = tmp_path / "edges.csv"
    file.write_text("Source,Target,Weight\n$a$ , b,20\n$a$,b,3\nb,b,1\nb,_c,-7\n_c,$a$,2\n")
    outcome = run_small_scenario("own_graph", file=str(file), noise=0.0, link_noise=0.0)
    assert outcome["its variance"] < 1e-24
    assert {text.get_text() for text in outcome.figure.axes[0].texts} >= {r"\$a\$", "b", " _c"}


def test_own_law_script_has_under_forty_lines():
    assert len((SCENARIOS / "own_law.py").read_text().splitlines()) < 40


def test_error_bars_span_two_standard_errors():
    ax = ns.plots.against_theory([5.0], [[1.0], [3.0]], [2.0]).axes[0]
    assert ax.collections[0].get_segments()[0].tolist() == [[5.0, 0.0], [5.0, 4.0]]


def test_the_band_spans_two_standard_deviations():
    ax = ns.plots.weight_traces([0, 1], [[0.0], [1.0]], mean=1.0, sd=[0.0, 0.5]).axes[0]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {0.0, 1.0, 2.0}


def test_weighted_network_draws_and_reports_only_the_strongest_edges():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([(0, 1, -5.0), (1, 2, 0.1), (2, 0, 0.2)])
    positions = {0: (0, 0), 1: (1, 0), 2: (0, 1)}
    ax = ns.plots.weighted_network(graph, positions=positions, strongest=1).axes[0]
    (arc,) = ax.collections[0].get_segments()
    assert np.allclose(arc[[0, -1]], [positions[0], positions[1]])
    assert ax.get_xlabel() == "the strongest 1 of 3 edges"


@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.empty_graph(40), nx.DiGraph([(0, 0)])])
def test_degenerate_networks_are_drawn(graph):
    ax = ns.plots.weighted_network(graph).axes[0]
    assert sum(len(nodes.get_offsets()) for nodes in ax.collections[1:]) == len(graph)


def test_the_gallery_shows_every_scenario():
    gallery = SCENARIOS.parent / "plots"
    text = (gallery / "README.md").read_text(encoding="utf-8")
    for script in SCENARIOS.glob("*.py"):
        assert f"](../scenarios/{script.name})" in text and f"]({script.stem}.png)" in text
        assert (gallery / f"{script.stem}.png").is_file()
