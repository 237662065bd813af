"""With ideal links, a race learns the same codebooks as R's `class` package."""

import json
from pathlib import Path

import numpy as np
import pytest

import netsim as ns


@pytest.mark.parametrize("rule", ["lvq1", "olvq1", "lvq2.1", "lvq3"])
def test_codebook_is_that_of_r(rule, engine):
    reference = json.loads((Path(__file__).parents[1] / "data" / "lvq_reference.json").read_text())
    X = np.array(reference["samples"])
    y = np.array(reference["labels"])
    rows = reference["start_rows"]
    model = ns.LVQ(X[rows], prototype_labels=y[rows], rule=rule, learning_rate=0.1, engine=engine)
    model.fit(X, y, order=reference["order"])
    np.testing.assert_allclose(model.prototypes_, reference[rule], rtol=0, atol=1e-9)
    assert model.race_.mean_winners == (1 if rule in ("lvq1", "olvq1") else 2)
    assert model.race_.wrong_winner_rate == model.race_.multi_winner_rate == 0
