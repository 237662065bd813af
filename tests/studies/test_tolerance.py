import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import netsim as ns
from netsim.cli import main
from netsim.errors import suppress_warnings
from netsim.estimators.faults import DEFAULT_FAULTS, HARDWARE_FAULTS
from netsim.studies.formatting import format_level, format_number
from netsim.studies.glossary import FAULT_TERMS

PRECISION = 1 / 31


def run_study(function, faults, **options):
    options = {"drop": 0.1, "seeds": 2, "jobs": 1} | options
    with suppress_warnings():
        return ns.tolerance(function, faults=faults, **options)


def get_limits(result):
    return result.limits.set_index("fault")["limit"].to_dict()


def test_limit_is_the_first_crossing_and_recovery_is_reported():
    result = run_study(lambda x, seed: -float(1.5 < x < 2.5 or x > 3.5), {"x": [1, 2, 3, 4]})
    (row,) = result.limits.itertuples()
    assert (row.limit, row.recovers_at, row.reached) == (1.5, 3, True)


def test_limit_beyond_the_last_level_is_not_reached():
    (row,) = run_study(lambda x, seed: 1.0, {"x": [1, 2]}).limits.itertuples()
    assert (row.limit, row.high, row.reached, row.decided) == (2, math.inf, False, True)


def test_single_seed_gets_a_second_so_that_a_level_can_hold():
    result = run_study(lambda x, seed: math.nan if x > 1 else 0, {"x": [1, 2]}, seeds=1)
    assert get_limits(result) == {"x": 1}
    assert set(result.table["seed"]) == {0, 1}


def test_limit_is_nan_if_the_origin_fails():
    result = run_study(lambda period=None, seed=0: -(period or 0), {"period": [1, 2]})
    assert math.isnan(get_limits(result)["period"])
    assert "period: no level holds" in result.explanation()


def test_jitter_limit_of_two_points_matches_theory():
    """The circuit errs with probability Phi(-gap / (sqrt(2) * jitter)), and the weights never."""
    X = np.tile([[0.0], [2.0]], (400, 1))
    y = np.tile([0, 1], 400)
    model = ns.LVQ(1, presentations=20, learning_rate=0)
    result = run_study(model, "jitter", X=X, y=y, seeds=8, standardize=False)
    weights, circuit = result.limits.to_dict("records")
    z = stats.norm.isf(0.1)
    expected = 4 / (math.sqrt(2) * z)
    standard_error = math.sqrt(0.1 * 0.9 / (8 * 200)) * expected / (z * stats.norm.pdf(z))
    assert result.median_gap == pytest.approx(4)
    assert circuit["low"] == circuit["limit"] < expected < circuit["high"]
    assert circuit["limit"] == pytest.approx(expected, abs=4 * standard_error)
    assert not weights["reached"]


@pytest.mark.parametrize("rule", ["lvq1", "ucl"])
def test_command_takes_levels_in_gaps_and_resumes(rule, tmp_path):
    command = f"tolerance iris --rule {rule} --presentations 100 --seeds 3 --max-seeds 6 --jobs 1"
    command += f" --json --relative --fault jitter=0.5,2 --fault input-loss=0.9 --out {tmp_path}"
    first = CliRunner().invoke(main, command.split())
    resumed = CliRunner().invoke(main, [*command.split(), "--no-report"])
    assert first.exit_code == 0, first.output
    assert first.stdout == resumed.stdout
    table = pd.read_csv(tmp_path / "results.csv")
    jitter = table["level"][table["fault"] == "jitter"] / json.loads(first.stdout)["median_gap"]
    assert {0, 0.5, 2} <= set(jitter.round(9))
    assert table["seed"].max() == 5
    assert "on iris (150 rows, 4 features)" in (tmp_path / "report.html").read_text()
    images = {path.stem for path in tmp_path.glob("*.png")}
    assert images == {"limits", "curve_jitter", "curve_input_loss"}


@pytest.mark.parametrize("limit", [3e-5, 0.37, 93.0])
def test_range_search_finds_a_cliff_of_any_magnitude(limit):
    result = run_study(lambda x, seed: float(x <= limit), {"x": (0, 100)})
    assert limit * (1 - PRECISION) <= get_limits(result)["x"] <= limit
    assert result.budget == 1


def test_default_grid_is_screened_with_fewer_seeds_than_the_limit():
    model = ns.LVQ(3, presentations=300)
    result = run_study(model, "jitter", X=ns.read_table("wine"), drop=0.05, seeds=10)
    assert result.curves["seeds"].min() == 5
    assert (result.limits["seeds"] >= 10).all()
    at_limit = result.curves[result.curves["level"] == result.tightest_limits()["limit"].item()]
    assert (at_limit["drop_high"] <= 0.05).all()


def test_drop_is_measured_from_the_defaults_in_either_direction():
    def compute_error(gain=2.0, bits=8, period=None, seed=0):
        assert isinstance(bits, int)
        return {"error": (2 - gain) + 2.0**-bits + (period or 0) / 10, "other": math.nan}

    faults = {"gain": [1.5, 1.0], "bits": (1, 8), "period": [0.5, 2]}
    result = run_study(compute_error, faults, figure="error", lower_is_better=True)
    gain, bits, period = result.limits.itertuples()
    assert gain.low < 1.9 <= gain.limit == gain.high < 1.9 + 0.1 * PRECISION
    assert (bits.low, bits.limit, bits.high) == (3, 4, 4)
    assert period.limit == pytest.approx(1, rel=PRECISION)
    assert "- bits down to 4." in result.explanation()
    assert "the error stays at most 0.1 above the fault-free 0.00391" in result.explanation()
    assert set(result.table["status"]) == {"ok"}


def test_count_that_falls_far_from_its_default_is_resolved_to_one():
    result = run_study(lambda count=1000, seed=0: float(count >= 12), {"count": (1000, 1)})
    assert get_limits(result)["count"] == 12


@pytest.mark.parametrize(("cause", "text"), [("diverged", "inf"), ("failed", "no number")])
def test_one_diverged_or_failed_run_ends_a_limit(cause, text):
    def score(x=0.0, seed=0):
        return float(text) if x > 0.31 and seed == 1 else 1.0

    result = run_study(score, {"x": [0.1, 0.2, 0.4]})
    (row,) = result.limits.itertuples()
    assert (row.limit, row.high, row.ended_by) == (pytest.approx(0.3), pytest.approx(0.35), cause)
    assert result.overview()["set by"].item() == f"runs {cause}"
    assert ("all of them at levels beyond" in result.explanation()) == (cause == "diverged")
    assert bool(result.problems()) == (cause == "failed")
    lines = ns.plots.tolerance_curve(result, "x").axes[0].lines
    (markers,) = (line for line in lines if cause in line.get_label())
    assert markers.get_xdata().tolist() == pytest.approx([0.35, 0.4])


def test_diverging_prototypes_end_a_limit_while_accuracy_holds():
    model = ns.LVQ(3, rule="lvq1", presentations=10_000)
    options = {"X": ns.read_table("wine"), "drop": 0.9, "max_seeds": 2}
    result = run_study(model, {"inhibition_loss": [0.001, 0.1]}, **options)
    assert result.curves["drop"].max() < result.drop
    assert result.limits["ended_by"].tolist() == ["diverged"] * 2
    assert result.limits["limit"].between(0.001, 0.1, inclusive="left").all()


def test_budget_border_and_ranking_of_a_known_cost(tmp_path):
    """With a and b at a fraction s of their limits 1 and 2, the cost is (s + s**2) / 10."""

    def score(a=0.0, b=0.0, unused=0.0, seed=0):
        return seed - (a + (b / 2) ** 2) / 10

    faults = {"b": (0, 4), "a": (0, 4), "unused": [1]}
    result = run_study(score, faults, pair=("a", "b"), out=tmp_path)
    budget = result.budget
    expected = (math.sqrt(5) - 1) / 2
    assert expected * 31 / 32 <= budget <= expected < result.budget_high
    assert result.ranking["fault"].tolist() == ["a", "b", "unused"]
    assert result.ranking["damage"].tolist() == pytest.approx([budget / 10, budget**2 / 10, 0])
    assert result.ranking["share"].sum() == pytest.approx(1)
    cost = result.border["a"] + (result.border["b"] / 2) ** 2
    assert cost.between((31 / 32) ** 2, 1 + 1e-9).tolist() == [True] * 5
    assert repr(ns.load_study(tmp_path)) == repr(result)

    result.report(tmp_path / "report.html")
    body = (tmp_path / "report.html").read_text().partition("</h1>\n")[2]
    assert re.match(r'<p class="lead">For the function score, [^<]*</p>\n<div[^>]*><table', body)
    assert body.count("<img") == len(["limits", "border", *faults])


def test_budget_does_not_rely_on_a_fault_that_helps():
    def score(a=0.0, b=0.0, cure=0.0, seed=0):
        return (cure - a - b) / 10

    result = run_study(score, {"a": [2], "b": [2], "cure": [5]})
    assert result.budget == pytest.approx(0.5)
    assert "Some cure helps: at 5, the value is 0.5, against 0 without" in result.explanation()
    assert "Some a " not in result.explanation()


def test_fault_does_not_help_where_another_metric_suffers():
    def score(x=0.0, seed=0):
        return {"weights": x, "circuit": -x / 100}

    result = run_study(score, {"x": [1, 20]}, figure=["weights", "circuit"])
    assert not result.curves["helps"].any()
    assert result.overview()["set by"].item() == "circuit"


def test_gain_by_learning_is_stated_and_identical_curves_share_a_line():
    model = ns.Quantizer(3, presentations=300)
    result = run_study(model, {"inhibition_delay": [1]}, X=ns.read_table("iris").X, max_seeds=2)
    baseline = result.table[result.table["level"] == 0].mean(numeric_only=True)
    gain = baseline["untrained_quantization_error"] / baseline["quantization_error"] - 1
    assert f"only stops learning costs {100 * gain:.3g}%" in result.explanation()
    legend = ns.plots.tolerance_curve(result, "inhibition_delay").axes[0].get_legend()
    assert [text.get_text() for text in legend.texts][:2] == [
        "weights' error,\ncircuit's error",
        "allowed",
    ]


def test_logarithmic_axes_are_labelled():
    result = run_study(lambda x, seed: -x, {"x": [0.01, 0.1, 10]})
    (ax,) = ns.plots.tolerance_curve(result, "x", ylabel="user text").axes
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "symlog")
    assert ax.get_xlabel() == "x (log scale)"
    assert [text.get_text() for text in ax.texts] == ["log scale\nabove 0.2"]


def test_chart_of_limits_has_a_row_for_each_fault():
    def score(a=0.0, b=0.0, c=0.0, seed=0):
        return -a / 10 - (c > 0)

    result = run_study(score, {"a": (0, 4), "b": [300], "c": [1]})
    (ax,) = ns.plots.tolerance_limits(result).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a\n1", "b\n300", "c\n0"]
    markers = [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "o"]
    assert markers == [[[1, 0]], [[300, 1]]]


@pytest.mark.parametrize(
    ("level", "origin", "expected"),
    [
        (1.0996, 0, "1.09"),
        (0.1 + 0.2, 0, "0.3"),
        (0.7 - 0.4, 0, "0.3"),
        (12345.6, 0, "12,345"),
        (1.90123, 2, "1.9013"),
        (-0.12399, 0, "-0.123"),
        (6.109e-12, 0, "6.1e-12"),
    ],
)
def test_displayed_level_is_rounded_towards_the_origin(level, origin, expected):
    assert format_level(level, origin) == expected


def test_numbers_have_three_significant_digits():
    values = [0.95444, 0.000994, 716.2, 25300.0, 1.0, -0.0, 1.234e-12]
    expected = ["0.954", "0.000994", "716", "25,300", "1", "0", "1.23e-12"]
    assert list(map(format_number, values)) == expected


def test_every_fault_has_a_unit_and_a_definition():
    assert set(FAULT_TERMS) == {*DEFAULT_FAULTS, *HARDWARE_FAULTS}


def test_command_takes_a_script(tmp_path):
    (tmp_path / "own.py").write_text(
        "def scenario(lag=0.0, loss=0.0, seed=0): return {'<b>': lag + 2 * loss, 'seed': seed}"
    )
    command = f"tolerance {tmp_path}/own.py --fault lag=0..2 --fault loss=0.5,1 --pair lag,loss"
    command += " --json --figure <b> --lower-is-better --max-drop 1 --seeds 2 --jobs 1"
    outcome = CliRunner().invoke(main, [*command.split(), "--out", f"{tmp_path}/out"])
    assert outcome.exit_code == 0, outcome.output
    output = json.loads(outcome.stdout)
    assert [row["limit"] for row in output["limits"]] == [1, 0.5]
    assert output["budget"] == 0.5
    assert "<b>" not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("faults", "options", "message"),
    [
        (None, {}, "levels or a range"),
        ({"x": None}, {}, "levels or a range"),
        ({"xx": [2]}, {}, "Did you mean 'x'"),
        ({"x": [0, 2]}, {}, "both sides of 1"),
        ({"x": (1, math.inf)}, {}, "finite"),
        ({"x": [2]}, {"figure": None}, "There are: hits, time"),
        ({"x": [2]}, {"figure": "hit"}, "Did you mean 'hits'"),
        ({"x": [2]}, {"pair": ("x", "y")}, "each of pair"),
        ({"x": [2]}, {"drop": -1}, "0 or more"),
        ({"x": [2]}, {"relative": True}, "no median gap"),
        ({"x": [2]}, {"max_seeds": 1}, "max_seeds"),
    ],
)
def test_invalid_study_of_a_function_creates_no_directory(faults, options, message, tmp_path):
    options = {"figure": "hits", "out": tmp_path / "out"} | options
    with pytest.raises(ns.InputError, match=message):
        run_study(lambda x=1.0, seed=0: {"hits": x, "time": 1}, faults, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"drop": 2}, "such as 0.02"), ({"faults": "jiter"}, "Did you mean 'jitter'")],
)
def test_invalid_study_of_an_estimator_raises(options, message):
    with pytest.raises(ns.InputError, match=message):
        ns.tolerance(ns.LVQ(), np.eye(8), [0, 1] * 4, **options)


def test_latency_of_a_delay_is_reported_and_can_be_bounded(tmp_path):
    """Every row is at distance 1 from its prototype, so the latency is 1 plus the delay."""
    X = np.tile([[0.0], [10.0]], (10, 1))
    y = np.tile([0, 1], 10)
    model = ns.LVQ([[1.0], [9.0]], prototype_labels=[0, 1], presentations=20, learning_rate=0)
    options = {"faults": {"input_delay": [0.5, 7.5]}, "seeds": 2, "standardize": False, "jobs": 1}
    unbounded = ns.tolerance(model, X, y, **options)
    cells = unbounded.overview()[["limit", "unit", "set by", "latency", "spikes"]].iloc[0]
    assert cells.tolist() == ["7.5", "time", "last level tried", "8.5", "1"]
    result = ns.tolerance(model, X, y, at_most={"p99_latency": 5}, out=tmp_path, **options)
    (row,) = result.tightest_limits().itertuples()
    assert (row.limit, row.median_latency, row.signals_per_trial) == pytest.approx((4, 5, 7))
    assert result.overview()["set by"].item() == "bound on p99 latency"
    assert repr(ns.load_study(tmp_path)) == repr(result)


@pytest.mark.parametrize("drop", [0, 0.1])
def test_bound_also_holds_in_the_budget(drop):
    def add_times(a=0.0, b=0.0, seed=0):
        return {"hits": 1.0, "time": 1 + a + b}

    faults = {"a": (0, 4), "b": (0, 4)}
    result = run_study(add_times, faults, figure="hits", drop=drop, at_most={"time": 3})
    assert result.tightest_limits()["limit"].tolist() == pytest.approx([2, 2])
    assert result.budget == 0.5
    assert "helps" not in result.explanation()
