"""Results are bitwise identical to those of release 0.1.0, where that release was correct."""

import json
from pathlib import Path

import pytest
from generated import generate_graph
from golden import SEED_COUNT, compute_digest

import netsim as ns

EXPECTED = json.loads((Path(__file__).parent / "data" / "golden.json").read_text())


def is_correct_in_release(graph):
    """Return whether `graph` avoids the faults of release 0.1.0.

    It sent a pulse as two signals, had no input tracking, and gave readouts wrong signals.
    """
    if any(isinstance(neuron, ns.PoissonPulses) for _, neuron in graph.nodes(data="neuron")):
        return False
    for _, target, law in graph.edges(data="law"):
        is_continuous = law and (law.noise or not isinstance(law, ns.CompetitiveLaw))
        if (is_continuous and law.noise) or isinstance(law, ns.NonlinearLaw):
            return False  # its traces and sub-steps have changed
        if is_continuous and not isinstance(graph.nodes[target]["neuron"], ns.Source):
            return False
    return True


@pytest.mark.parametrize(
    "seed", [seed for seed in range(SEED_COUNT) if is_correct_in_release(generate_graph(seed))]
)
def test_results_are_bitwise_identical_to_release_0_1_0(seed, engine):
    assert compute_digest(seed, engine) == EXPECTED[seed]
