"""Compare the metrics in `netsim.measures` with theory and with SciPy."""

import tracemalloc

import numpy as np
import pytest
from scipy import signal, stats
from scipy.spatial.distance import cdist

from netsim import measures, theory
from netsim.errors import InputError


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sample_stationary_runs(rng, runs=32, samples=40, edges=1, step=0.25):
    """Return stationary paths of dm = -m dt + sqrt(2) dB, which have unit variance."""
    retention = np.exp(-step)
    innovations = rng.normal(size=(runs, samples, edges))
    innovations[:, 1:] *= np.sqrt(1 - retention**2)
    return signal.lfilter([1], [1, -retention], innovations, axis=1)


def compute_binomial_tolerance(probability, trials):
    return 4 * np.sqrt(probability * (1 - probability) / trials)


@pytest.mark.parametrize("stride", [1, 4])
def test_stationary_vibration_is_above_the_floor_and_below_the_noise_variance(rng, stride):
    values = sample_stationary_runs(rng, runs=1, samples=400, edges=500)[0]
    measured = measures.vibration(0.25 * np.arange(400), values, stride=stride)
    step = 0.25 * stride
    law = {"decay": 1.0, "noise": np.sqrt(2)}
    expected = theory.stationary_vibration(step, **law)
    assert measured.mean() == pytest.approx(expected, abs=4 * stats.sem(measured))
    assert theory.noise_floor(step, **law) < measured.mean() < 2


def test_vibration_of_a_ramp_is_its_squared_slope_times_the_step():
    times = 1e6 + 0.1 * np.arange(9)
    assert measures.vibration(times, np.outer(times, [0, 3]), stride=2) == pytest.approx([0, 1.8])


@pytest.mark.parametrize(("edges", "target"), [(1, None), (1, 0.0), (6, 0.0)])
def test_false_positive_rate_equals_the_significance_level(rng, edges, target):
    trials = 2000
    rejections = [
        not measures.stochastic_equilibrium(sample_stationary_runs(rng, edges=edges), target=target)
        for _ in range(trials)
    ]
    assert np.mean(rejections) == pytest.approx(0.05, abs=compute_binomial_tolerance(0.05, trials))


def compute_t_test_power(effect, level, runs=32):
    critical_value = stats.t.isf(level / 2, runs - 1)
    return stats.ncf.sf(critical_value**2, 1, runs - 1, effect**2 * runs)


@pytest.mark.parametrize("offset", [1.0, 2.0])
def test_a_relaxing_mean_is_detected_with_the_power_of_a_t_test(rng, offset):
    times = 0.25 * np.arange(40)
    contrast = np.repeat([-1, 1], 20) / 20
    transient = offset * np.exp(-times)
    contrast_sd = np.sqrt(contrast @ np.exp(-abs(times - times[:, None])) @ contrast)
    power = compute_t_test_power(contrast @ transient / contrast_sd, 0.025)
    results = [
        measures.stochastic_equilibrium(sample_stationary_runs(rng) + transient[:, None])
        for _ in range(1000)
    ]
    detected = np.array([result.mean_p_values[0] < 0.025 for result in results])
    assert detected.mean() == pytest.approx(power, abs=compute_binomial_tolerance(power, 1000))
    assert not any(
        result for result, is_detected in zip(results, detected, strict=True) if is_detected
    )


def test_a_wrong_target_is_detected_with_the_power_of_a_t_test(rng):
    results = [
        measures.stochastic_equilibrium(sample_stationary_runs(rng), target=0.5)
        for _ in range(1000)
    ]
    power = compute_t_test_power(0.5, 0.05 / 3)
    detected = np.mean([result.target_p_values[0] < 0.05 / 3 for result in results])
    assert detected == pytest.approx(power, abs=compute_binomial_tolerance(power, 1000))
    assert np.mean([not result for result in results]) >= detected


def test_a_random_walk_is_detected_by_the_spread_test_only(rng):
    walks = rng.normal(size=(500, 32, 40, 1)).cumsum(axis=2)
    results = [measures.stochastic_equilibrium(runs) for runs in walks]
    assert np.mean([not result for result in results]) > 0.9
    mean_rejection_rate = np.mean([result.mean_p_values[0] < 0.05 for result in results])
    assert mean_rejection_rate == pytest.approx(0.05, abs=compute_binomial_tolerance(0.05, 500))


def test_p_values_match_scipy_far_from_the_origin(rng):
    runs = sample_stationary_runs(rng, samples=41, edges=3)
    result = measures.stochastic_equilibrium(list(runs + 1e6), target=[1e6] * 3)
    halves = runs[:, :20].mean(axis=1), runs[:, 21:].mean(axis=1)
    assert result.mean_p_values == pytest.approx(stats.ttest_rel(*halves).pvalue)
    assert result.target_p_values == pytest.approx(stats.ttest_1samp(runs[:, -1], 0).pvalue)


@pytest.mark.filterwarnings("error")
def test_noiseless_runs_are_settled_after_convergence():
    def build_runs(start):
        return np.tile(0.3 - np.exp(-np.linspace(start, start + 5, 20))[:, None], (8, 1, 1))

    assert not measures.stochastic_equilibrium(build_runs(0))
    assert measures.stochastic_equilibrium(build_runs(33), target=0.1 + 0.2)
    assert measures.stochastic_equilibrium(np.zeros((8, 20, 1)), target=0)
    assert not measures.stochastic_equilibrium(np.zeros((8, 20, 1)), target=1)


@pytest.mark.parametrize("ends", [[1.0] * 8, np.linspace(0.8, 1.2, 500), [0.0] * 8])
def test_a_nearly_converged_noiseless_weight_is_settled(ends):
    def build_runs(start):
        return np.add.outer(ends, np.exp(-np.linspace(start, start + 10, 81)))[:, :, None]

    assert not measures.stochastic_equilibrium(build_runs(2))
    assert measures.stochastic_equilibrium(build_runs(10), target=np.mean(ends))
    assert not measures.stochastic_equilibrium(build_runs(10), target=np.mean(ends) + 0.05)


def test_a_small_non_decaying_change_is_detected(rng):
    ramps = np.tile(np.arange(40.0)[:, None], (32, 1, 1))
    for changes in (ramps, rng.normal(size=(200, 40, 1)).cumsum(axis=1)):
        assert not measures.stochastic_equilibrium(1 + 1e-7 * changes)


def test_errors_of_a_small_codebook():
    prototypes = [[0, 0], [10, 0], [99, 99]]
    data = [[0, 1], [0, 3], [13, 4]]
    assert measures.quantization_error(prototypes, data) == pytest.approx((1 + 9 + 25) / 3)
    assert measures.centroid_error(prototypes, data) == pytest.approx([2, 5, np.nan], nan_ok=True)


@pytest.mark.parametrize("shifts", [[0, 0], [1e9, 1e9], [-1e9, 1e9]])
def test_errors_stay_exact_far_from_the_origin_and_on_ties(rng, shifts):
    data = rng.integers(8, size=(9000, 3)) + rng.choice(shifts, size=(9000, 1))
    prototypes = np.unique(data[:80], axis=0)
    distances = cdist(data, prototypes, "sqeuclidean")
    winners = distances.argmin(axis=1)
    mean_residuals = [(data[winners == j] - m).mean(axis=0) for j, m in enumerate(prototypes)]
    assert np.array_equal(measures.nearest_prototypes(prototypes, data), winners)
    assert measures.quantization_error(prototypes, data) == pytest.approx(distances.min(1).mean())
    assert measures.centroid_error(prototypes, data) == pytest.approx(
        np.linalg.norm(mean_residuals, axis=1)
    )


@pytest.mark.parametrize("measure", [measures.quantization_error, measures.centroid_error])
def test_the_full_distance_matrix_is_never_allocated(rng, measure):
    data = rng.normal(size=(40_000, 2))
    tracemalloc.start()
    measure(data[:500], data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 500 * 8 / 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measures.vibration([0, 1, 3], np.ones((3, 1))), "even steps"),
        (lambda: measures.vibration([0, 1], np.ones((3, 1))), "2 times"),
        (lambda: measures.vibration([0, 1], np.ones((2, 1)), stride=2), "stride"),
        (lambda: measures.stochastic_equilibrium(np.ones((9, 4))), "runs, samples, edges"),
        (lambda: measures.stochastic_equilibrium(np.ones((1, 9, 4))), "2 or more runs"),
        (lambda: measures.stochastic_equilibrium([np.ones((2, 1)), np.ones((3, 1))]), "shape"),
        (lambda: measures.stochastic_equilibrium(np.ones((3, 3, 3)), target=[1, 2]), "per edge"),
        (lambda: measures.stochastic_equilibrium(np.ones((3, 3, 3)), level=5), "level"),
        (lambda: measures.quantization_error([[0, 0]], [[1]]), "2 features"),
        (lambda: measures.centroid_error([[0]], [[1], [np.nan]]), r"data\[1, 0\] is nan"),
    ],
)
def test_invalid_argument_raises_input_error(call, message):
    with pytest.raises(InputError, match=message):
        call()
