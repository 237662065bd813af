"""Each competitive learning scenario's claim holds at a small size."""

import io

import pytest

import netsim as ns

SMALL_SETTINGS = {
    "lvq_step": {},
    "race_anatomy": {"presentations": 400},
    "random_competitive": {"trials": 6000},
    "competition": {"trials": 4000},
    "lvq_real_data": {"presentations": 800},
    "ucl_lvq_dcl": {"presentations": 2500, "rate": 0.03},
    "self_organizing_map": {"side": 6, "presentations": 3000},
    "neural_gas": {},
    "relevance": {"useless": 20, "rows": 600},
    "counter_propagation": {},
}


def run_small_scenario(name, **settings):
    return ns.run_scenario(name, **SMALL_SETTINGS[name] | {"engine": "fused"} | settings)


@pytest.mark.parametrize("name", SMALL_SETTINGS)
def test_the_claim_holds(name):
    outcome = run_small_scenario(name)
    assert len(outcome) and outcome.holds, outcome
    outcome.figure.savefig(io.BytesIO(), format="png", dpi=20)
    assert "$" in outcome.figure.get_suptitle()


@pytest.mark.parametrize("name", ["random_competitive", "competition"])
def test_both_engines_give_identical_measurements(name):
    assert dict(run_small_scenario(name, trials=123, engine="agents")) == dict(
        run_small_scenario(name, trials=123)
    )


def test_with_instant_inhibition_no_trial_has_two_winners():
    outcome = run_small_scenario("race_anatomy", delay=0.0, loss=0.0, presentations=100)
    assert outcome.holds, outcome
    assert outcome["share with several winners"] == 0


def test_timeline_axis_label_indicates_zoom():
    for ax in run_small_scenario("race_anatomy").figure.axes:
        assert ("zoomed" in ax.get_xlabel()) == (ax.get_xlim()[0] > 0)
    assert "zoomed" in ax.get_xlabel()


def test_conscience_reduces_the_long_vectors_win_rate():
    outcome = run_small_scenario("competition", trials=1000)
    win_rate_without = outcome["long vector's share, no conscience"]
    win_rate_with = outcome["long vector's share, conscience"]
    assert 1 / 5 < win_rate_with < win_rate_without - 0.05
