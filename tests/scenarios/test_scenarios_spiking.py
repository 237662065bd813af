"""Each spiking scenario's claim holds at a small size."""

import io

import pytest

import netsim as ns

SMALL_SETTINGS = {
    "stdp_window": {"runs": 40, "span": 10_000.0, "delays": (0.0, 10.0, 20.0, 40.0)},
    "synaptic_competition": {"runs": 1},
    "hidden_pattern": {
        "runs": 1,
        "faulty_runs": 1,
        "seed": 2,
        "seconds": 24,
        "jitters": (6.0,),
        "losses": (0.3,),
        "jobs": 1,
    },
    "spiking_winner": {"needed": (1, 6), "shares": (0.6,), "delays": (0.0, 3.0), "runs": 500},
}


@pytest.mark.parametrize("name", SMALL_SETTINGS)
def test_the_claim_holds(name):
    outcome = ns.run_scenario(name, **SMALL_SETTINGS[name])
    assert len(outcome) >= 4 and outcome.holds, outcome
    outcome.figure.savefig(io.BytesIO(), format="png", dpi=30)
