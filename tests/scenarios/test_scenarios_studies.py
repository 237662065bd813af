"""The comparisons of each study scenario hold at a reduced size."""

import io

import pytest

import netsim as ns

REDUCED_PARAMETERS = {
    "prototype_collapse": {"gain": 0.005, "trials": 16_000, "grid": 3, "runs": 8},
    "winner_statistics": {"trials": 4000, "engine": "fused"},
    "fault_tolerance": {
        "gaps": (1.0, 8.0),
        "losses": (0.1,),
        "kicks": (0.1,),
        "presentations": 1000,
        "runs": 6,
        "max_runs": 12,
        "jobs": 1,
    },
    "hebbian_tolerance": {"span": 500.0, "runs": 12, "jobs": 1},
    "bits_and_rounding": {
        "bits": (3, 6),
        "synapses": 300,
        "presentations": 200,
        "runs": 2,
        "jobs": 1,
    },
    "saturating_bus": {"loads": (0.5, 0.8, 1.25), "trials": 300},
    "accuracy_and_latency": {"slownesses": (0.2, 0.8), "trials": 4000},
    "stale_weights": {"delays": (0, 2, 5), "shown": 1, "updates": 1000},
    "losing_competitors": {"count": 6, "before": 8000, "after": 10_000},
    "lateral_inhibition": {"delays": (0.0, 0.2), "engine": "fused"},
}


@pytest.mark.parametrize("name", REDUCED_PARAMETERS)
def test_comparisons_hold(name):
    outcome = ns.run_scenario(name, **REDUCED_PARAMETERS[name])
    assert len(outcome) >= 4
    assert outcome.holds, outcome
    outcome.figure.savefig(io.BytesIO(), format="png", dpi=30)
