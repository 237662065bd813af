"""Results on the generated graphs, noisy and drifting weights included, do not change unnoticed."""

import json
from pathlib import Path

import pytest
from result_digests import SEEDS, compute_digest

EXPECTED = json.loads((Path(__file__).parent / "data" / "result-digests.json").read_text())


@pytest.mark.parametrize("seed", SEEDS)
def test_results_match_the_recorded_digest(seed, engine):
    assert compute_digest(seed, engine) == EXPECTED[str(seed)]
