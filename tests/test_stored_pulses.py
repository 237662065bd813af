"""Version 1 checkpoints that were saved during a pulse resume as that release's run continued."""

import json
from pathlib import Path

import pytest
from stored_pulses import END_TIME, OFFSETS, SEED, SENDERS, build_graph

import netsim as ns

DIRECTORY = Path(__file__).parent / "data" / "pulses-1"


@pytest.mark.parametrize("offset_name", OFFSETS)
@pytest.mark.parametrize("sender", SENDERS)
def test_version_1_pulse_ends_at_its_original_time(sender, offset_name, engine):
    expected = json.loads((DIRECTORY / "expected.json").read_text())[sender]
    graph, _ = build_graph(sender)
    simulation = ns.Simulation(graph, SEED, engine)
    simulation.restore(DIRECTORY / f"{sender}-{offset_name}.npz").run(END_TIME)
    assert simulation.weights() == pytest.approx(expected, abs=1e-9)
