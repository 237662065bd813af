"""The error rates of the search for a limit, on families of curves with known answers."""

import math

import numpy as np
import pytest
from scipy import stats

import netsim as ns
from netsim.studies.brackets import DropCurve
from netsim.studies.levels import RANGE_FRACTIONS
from netsim.studies.refinement import Refinement, SeedPolicy

SEEDS = SeedPolicy(base=20, maximum=160)
FAMILIES = {  # the mean drop at level x, which first exceeds 1 at `limit`
    "concave": lambda x, limit: math.sqrt(x / limit),
    "linear": lambda x, limit: x / limit,
    "convex": lambda x, limit: (x / limit) ** 3,
    "cliff": lambda x, limit: 10.0 * (x > limit),
    "dip": lambda x, limit: 5.0 * (limit < x < limit + 0.2),
}


def build_curve(samples_by_level):
    levels = sorted(samples_by_level)
    rows = []
    for samples in map(samples_by_level.get, levels):
        mean = samples.sum() / len(samples)
        residuals = samples - mean
        deviation = math.sqrt(residuals @ residuals / (len(samples) - 1))
        skewness = (residuals**3).sum() / len(samples) / (deviation or 1) ** 3
        rows.append((mean, deviation, skewness, len(samples)))
    statistics = np.array(rows).T[..., None]
    return DropCurve(np.array(levels), *statistics, np.zeros(len(levels), bool), allowed_drop=1.0)


def search_curve(compute_mean, noise, rng):
    """Search the range (0, 1). Each nonzero level redraws the noise, so runs are not paired."""
    baseline = rng.normal(size=SEEDS.maximum)
    population = {0: np.zeros(SEEDS.maximum)}
    samples = {}

    def run_level(level, seed_count):
        if level not in population:
            difference = (rng.normal(size=SEEDS.maximum) - baseline) / math.sqrt(2)
            population[level] = compute_mean(level) + noise * difference
        samples[level] = population[level][:seed_count]

    for level in RANGE_FRACTIONS:
        run_level(level, SEEDS.base)
    while request := Refinement(curve := build_curve(samples), SEEDS).choose_request():
        run_level(*request)
    return curve


def get_max_error_count(study_count):
    """Return the count that an error rate of 5% exceeds with a probability below 1%."""
    return stats.binom.isf(0.01, study_count, 0.05)


@pytest.mark.parametrize("noise", [0.3, 1.5, 6])
def test_intervals_cover_the_true_limit(noise):
    rng = np.random.default_rng(0)
    miss_count = 0
    reached_count = 0
    cases = [(family, rng.uniform(0.1, 0.6)) for family in FAMILIES.values() for _ in range(20)]
    for family, limit in cases:
        curve = search_curve(lambda x: family(x, limit), noise, rng)  # noqa: B023
        held, failed = curve.bracket.held, curve.bracket.failed
        miss_count += curve.levels[held] > limit or bool(failed and curve.levels[failed] < limit)
        reached_count += curve.is_reached
    assert miss_count <= get_max_error_count(len(cases))
    if noise < 2:  # a harmless level then holds with the base seeds
        assert reached_count >= 0.9 * len(cases)


@pytest.mark.parametrize("noise", [1.5, 4, 30])
def test_harmless_fault_rarely_reaches_a_limit(noise):
    rng = np.random.default_rng(1)
    curves = [search_curve(lambda x: 0, noise, rng) for _ in range(60)]
    assert sum(curve.is_reached for curve in curves) <= 0.05 * len(curves)
    assert min(curve.levels[1] for curve in curves) > 1e-3


def find_limit(function, levels, **options):
    options = {"drop": 0.1, "seeds": 3, "jobs": 1} | options
    return ns.tolerance(function, faults={"x": levels}, **options)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(("levels", "unit"), [((0, 1), 1e-12), ([0.1, 0.45, 4], 1e9)])
def test_noiseless_limit_was_run_and_is_within_3_percent(name, levels, unit):
    def score(x=0.0, seed=0):
        return unit * (5 - FAMILIES[name](x, 0.3))

    result = find_limit(score, levels, drop=unit)
    (row,) = result.limits.itertuples()
    assert row.reached
    assert row.limit == row.low <= 0.3 <= row.high <= row.limit * 32 / 31
    assert {row.limit, row.high} <= set(result.table["level"])
    assert result.curves["seeds"].max() == 3


def draw_unpaired_noise(x, seed):
    return np.random.default_rng([seed, hash(x)]).normal()


def test_undecided_search_estimates_the_seeds_and_resumes_with_them(tmp_path):
    def score(x=0.0, seed=0):
        return 0.3 * draw_unpaired_noise(x, seed)

    result = find_limit(score, [1.0], seeds=4, out=tmp_path)
    (row,) = result.limits.itertuples()
    assert (row.reached, row.decided, row.limit, row.high) == (False, False, 0, math.inf)
    assert result.curves["seeds"].max() == 32
    # The z test's sample size, within 4 standard errors of a variance from 32 samples.
    expected = ((stats.norm.isf(0.025) + stats.norm.isf(0.1)) * 0.3 * math.sqrt(2) / 0.1) ** 2
    assert math.log(row.seeds_needed / expected) == pytest.approx(0, abs=4 * math.sqrt(2 / 31))
    assert f"about {row.seeds_needed:,.0f} seeds" in result.explanation()

    options = {"seeds": 4, "max_seeds": 2 * int(row.seeds_needed)}
    resumed = find_limit(score, [1.0], out=tmp_path, **options)
    assert resumed.limits[["limit", "decided", "reached"]].to_numpy().tolist() == [[1, True, False]]
    assert resumed.table.equals(find_limit(score, [1.0], **options).table)
    assert ns.load_study(tmp_path).table.equals(resumed.table)
    # A smaller cap ignores the extra runs in the directory.
    assert find_limit(score, [1.0], seeds=4, out=tmp_path).table.equals(result.table)


def test_extra_seeds_follow_the_given_ones_and_go_to_levels_near_the_limit():
    def score(x=0.0, seed=0):
        return 0.08 * draw_unpaired_noise(x, seed) - x

    result = find_limit(score, [0.05, 0.3, 5], seeds=[7, 3, 5, 9, 8])
    seeds_by_level = result.table.groupby("level")["seed"].agg(list)
    assert seeds_by_level[5] == [7, 3, 5, 9, 8]
    assert seeds_by_level[result.limits["limit"].item()][5:8] == [10, 11, 12]


def test_rare_failures_do_not_hold_because_the_first_seeds_pass():
    """A run fails with probability x, so the true limit is the allowed drop."""

    def passes(x=0.0, seed=0):
        return float(np.random.default_rng(seed).random() >= x)

    limits = [
        find_limit(passes, [0.06, 0.5], drop=0.03, seeds=range(first, first + 20)).limits["limit"]
        for first in range(0, 2000, 200)
    ]
    assert (np.array(limits) > 0.03).sum() <= get_max_error_count(len(limits))


def test_budget_and_border_hold_within_their_intervals_in_noise():
    """The mean drop is a + b - c, so the budget must also hold without c."""

    def score(a=0.0, b=0.0, c=0.0, seed=0):
        return c - a - b + 0.03 * draw_unpaired_noise((a + 2 * b + 4 * c), seed)

    faults = {"a": (0, 1), "b": (0, 1), "c": [0.2]}
    result = ns.tolerance(score, faults=faults, drop=0.1, pair=("a", "b"), seeds=10, jobs=1)
    limit_sum = result.limits["limit"][:2].sum()
    assert 0.05 < result.budget * limit_sum <= 0.1 < result.budget_high * limit_sum
    steps = result.joint_curves[result.joint_curves["level"] == result.budget]
    steps = steps.set_index(["role", "fault"])["drop_high"]
    assert max(steps["together", "all"], steps["without", "c"]) <= 0.1
    assert result.border.sum(axis=1).between(0.05, 0.1).tolist() == [True] * 5
    rays = result.joint_table[["level_of_a", "level_of_b"]].to_numpy().tolist()
    assert all(point in rays for point in result.border.to_numpy().tolist())
