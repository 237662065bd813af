"""Compare each closed form with an independent numerical computation."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import integrate, linalg, signal, stats

from netsim import theory
from netsim.errors import InputError


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_mean(samples, expected):
    """Assert that the mean of `samples` along axis 0 is within 4 standard errors of `expected`."""
    samples = np.asarray(samples, dtype=float)
    np.testing.assert_array_less(abs(samples.mean(axis=0) - expected), 4 * stats.sem(samples))


@pytest.mark.parametrize("decay", [1.5, 0.0, -0.7])
def test_weight_moments_solve_their_differential_equations(decay):
    def compute_derivatives(_, moments):
        mean, square = moments
        return [0.8 - decay * mean, 2 * (0.8 * mean - decay * square) + 0.25]

    times = np.array([0.0, 0.4, 1.0])
    mean, square = integrate.solve_ivp(
        compute_derivatives, (0, 1), [0.3, 0.09], t_eval=times, rtol=1e-11
    ).y
    drift = 0.64 - 1.6 * decay * mean + decay**2 * square
    law = {"decay": decay, "noise": 0.5}
    trajectory = {"drive": 0.8, "start": 0.3}
    moments = [
        theory.weight_mean(times, decay=decay, **trajectory),
        theory.weight_variance(times, **law),
        theory.mean_square_drift(times, **law, **trajectory),
        theory.vibration(1.0, **law, square_drift=drift[0]) * np.ones(3),
    ]
    step_square = np.full(3, square[2] - 0.6 * mean[2] + 0.09)
    np.testing.assert_allclose(moments, [mean, square - mean**2, drift, step_square], atol=1e-5)
    assert theory.noise_floor(0.4, **law) == pytest.approx(moments[1][1] / 0.4)


@pytest.mark.parametrize("rates", [(1.0, 0.5), (0.65,), (0.1,)])
def test_a_telegraph_driven_weight_matches_its_linear_system(rates):
    # The drive has the covariance of a unit Ornstein-Uhlenbeck process of rate k.
    k = 2 * sum(rates)
    law = {"decay": 1.3, "noise": 0.4}
    system = np.array([[-1.3, 1], [0, -k]])
    covariance = linalg.solve_continuous_lyapunov(system, -np.diag([0.16, 2 * k]))
    lagged = linalg.expm(0.3 * system) @ covariance
    assert theory.telegraph_variance(rates, **law) == pytest.approx(covariance[0, 0])
    assert theory.stationary_vibration(0.3, rates=rates, **law) == pytest.approx(
        2 * (covariance - lagged)[0, 0] / 0.3
    )


def test_stationary_vibration_is_the_limit_of_the_transient():
    law = {"decay": 1.3, "noise": 0.4}
    steps = np.array([0.01, 1.0, 900.0])
    drift = theory.mean_square_drift(np.inf, drive=1.0, **law)
    assert theory.stationary_vibration(steps, **law) == pytest.approx(
        theory.vibration(steps, square_drift=drift, **law)
    )


@pytest.mark.parametrize("loss", [0.0, 0.2])
def test_link_correlations_match_sampled_telegraphs(rng, loss):
    shape = (40_000, 40)
    ages = rng.exponential(1 / 0.7, shape).cumsum(axis=1)

    def sample_products(delays):
        later_flips = ((delays < ages) & (rng.random(shape) >= loss)).argmax(axis=1)
        return (-1.0) ** later_flips

    assert_mean(sample_products(0.4), theory.link_correlation(rate=0.7, delay=0.4, loss=loss))
    expected_with_delay, expected_without_delay = theory.exponential_link_correlation(
        rate=0.7, mean_delay=np.array([0.8, 0.0]), loss=loss
    )
    assert_mean(sample_products(rng.exponential(0.8, shape)), expected_with_delay)
    assert expected_without_delay == pytest.approx(theory.link_correlation(rate=0.7, loss=loss))


@pytest.mark.parametrize("rate", [0.2, 0.5, 1.5])
@pytest.mark.parametrize("delay", [0.2, 1.0])
def test_velocity_correlation_is_the_transform_of_the_filtered_spectrum(rate, delay):
    def compute_spectrum(w):
        return 4 * rate / (4 * rate**2 + w**2) * w**2 / (1 + w**2) / np.pi

    expected = integrate.quad(compute_spectrum, 0, np.inf, weight="cos", wvar=delay)[0]
    assert theory.velocity_correlation(rate=rate, delay=delay) == pytest.approx(expected, abs=1e-7)


def test_recency_weights_integrate_the_forgetting_kernel():
    expected = [integrate.quad(lambda u: np.exp(-1.3 * u), k / 2, k / 2 + 0.5)[0] for k in range(4)]
    assert theory.recency_weights(4, hold=0.5, decay=1.3) == pytest.approx(expected)


def test_recall_error_matches_random_memories(rng):
    x = rng.choice([-1.0, 1.0], (4000, 12, 64))
    y = rng.choice([-1.0, 1.0], (4000, 12))
    weights = np.zeros((4000, 64))
    for k in reversed(range(12)):
        weights += (x[:, k] * y[:, k, None] - weights) * -np.expm1(-0.2)
        weights += 0.3 * np.sqrt(-np.expm1(-0.4) / 2) * rng.normal(size=weights.shape)
    x[..., :16] *= -1
    incorrect = np.einsum("rki,ri->rk", x, weights) * y < 0
    expected = theory.recall_error(12, inputs=64, hold=0.2, decay=1.0, noise=0.3, flipped=0.25)
    assert_mean(incorrect, expected)
    assert theory.recall_error(1, inputs=64, hold=1.0, decay=1.0) == [0.0]


def test_variance_and_covariance_bias_match_a_simulated_prototype(rng):
    noisy, noiseless = np.zeros((2, 20_000))
    for _ in range(150):
        x = rng.normal(0, 1.5, 20_000)
        won = rng.random(20_000) < 0.25
        noisy += 0.3 * won * (x - noisy) + 0.2 * np.sqrt(2) * rng.normal(size=20_000)
        error_before_update = x - noiseless
        noiseless += 0.3 * error_before_update
    expected = theory.competitive_variance(
        0.3, cell_variance=2.25, win_probability=0.25, noise=0.2, period=2.0
    )
    assert_mean(noisy**2, expected)
    assert_mean(error_before_update**2, 2.25 * theory.covariance_bias(0.3))
    assert_mean((x - noiseless) ** 2, 2.25 * theory.covariance_bias(0.3, after_update=True))


def test_gated_variance_matches_small_euler_steps(rng):
    m = np.zeros(10_000)
    dt = 0.01
    for _ in range(14):
        x = rng.normal(0, 0.5, m.size)
        won = rng.random(m.size) < 0.5
        m += 0.5 * np.sqrt(0.4) * rng.normal(size=m.size)
        for _ in range(60):
            m += won * (x - m) * dt + 0.5 * np.sqrt(dt) * rng.normal(size=m.size)
    expected = theory.gated_variance(
        1.0, hold=0.6, period=1.0, cell_variance=0.25, win_probability=0.5, noise=0.5
    )
    assert_mean(m**2, expected)


@pytest.mark.parametrize("count", [1, 2, 7, 256])
def test_lloyd_max_points_are_the_centroids_of_their_cells(count):
    uniform = theory.lloyd_max(count, "uniform")
    normal = theory.lloyd_max(count, "normal")
    assert uniform.points == pytest.approx((np.arange(count) + 0.5) / count)
    assert uniform.distortion == pytest.approx(1 / (12 * count**2))
    boundaries = np.r_[-np.inf, (normal.points[1:] + normal.points[:-1]) / 2, np.inf]
    mass = np.diff(stats.norm.cdf(boundaries))
    assert normal.win_probabilities == pytest.approx(mass)
    assert normal.points == pytest.approx(-np.diff(stats.norm.pdf(boundaries)) / mass, abs=1e-8)
    assert normal.distortion == pytest.approx(1 - mass @ normal.points**2)


def test_lloyd_max_variances_match_simulated_adjacent_cells(rng):
    quantizer = theory.lloyd_max(3, "normal")
    gain = 0.01
    runs = np.arange(1500)
    m = np.tile(quantizer.points, (len(runs), 1))
    for _ in range(round(4 * quantizer.relaxation_samples(gain))):
        errors = rng.normal(size=(len(runs), 1)) - m
        winners = abs(errors).argmin(axis=1)
        m[runs, winners] += gain * errors[runs, winners]
    assert_mean((m - quantizer.points) ** 2, quantizer.variances(gain))
    assert theory.lloyd_max(2, "uniform").variances(gain) == pytest.approx([gain / 64] * 2)
    assert theory.lloyd_max(2, "uniform").relaxation_samples(gain) == pytest.approx(4 / gain)


def test_attraction_and_repulsion_cancel_at_the_lvq1_offset():
    w = theory.lvq1_offset(0.7, spread=1.2)
    same_class = stats.norm(0.7, 1.2)
    other_class = stats.norm(-0.7, 1.2)
    assert same_class.expect(lambda x: x - w, lb=0) == pytest.approx(
        other_class.expect(lambda x: x - w, lb=0)
    )


@pytest.mark.parametrize("shape", ["normal", "gumbel"])
def test_race_statistics_match_monte_carlo(rng, shape):
    latencies = np.array([0.3, 0.0, 0.5, 1.0]) + 1e4
    size = (100_000, 4)
    firing_times = latencies - getattr(rng, shape)(0, 0.5, size)
    first = firing_times == firing_times.min(axis=1, keepdims=True)
    fired = (firing_times < firing_times.min(axis=1, keepdims=True) + 0.15) | (
        rng.random(size) < 0.1
    )
    noise = {"jitter": 0.5, "shape": shape}
    assert_mean(first, theory.win_probabilities(latencies, **noise))
    expected = theory.multi_winner_probability(latencies, delay=0.15, loss=0.1, **noise)
    assert_mean(fired.sum(axis=1) > 1, expected)


def test_equal_latencies_give_equal_win_probabilities():
    assert theory.win_probabilities(np.zeros(200), jitter=1.0) == pytest.approx([1 / 200] * 200)


@pytest.mark.parametrize("staleness", [0, 1, 5, 20])
def test_stale_variance_matches_the_impulse_response(staleness):
    def build_denominator(gain):
        return np.polyadd(np.r_[1, -1, np.zeros(staleness)], [gain])

    critical_value = theory.critical_gain(staleness)
    assert abs(np.roots(build_denominator(0.999 * critical_value))).max() < 1
    assert abs(np.roots(build_denominator(1.001 * critical_value))).max() > 1
    response = signal.lfilter(
        [0.7 * critical_value], build_denominator(0.7 * critical_value), signal.unit_impulse(9000)
    )
    gains = critical_value * np.array([0.7, 1.0, 3.0])
    assert theory.stale_variance(gains, staleness=staleness, cell_variance=2.0) == pytest.approx(
        [2 * response @ response, np.inf, np.inf]
    )


@pytest.mark.parametrize(
    ("source", "faults", "expected"),
    [
        ("uniform", {}, 1 / 4),
        ("normal", {"loss": 0.2}, np.sqrt(2 / np.pi) * 0.8 / 1.2),
        ("uniform", {"delay": 0.1}, (1 + np.sqrt(0.2)) / 8),
        ("uniform", {"delay": 0.3, "distance": "euclidean"}, 0.7 / 4),
        (
            "normal",
            {"delay": 0.8, "distance": "euclidean"},
            stats.norm.pdf(0.4) / stats.norm.cdf(0.4),
        ),
    ],
)
def test_prototype_offset_matches_analytic_special_cases(source, faults, expected):
    assert theory.prototype_offset(source, **faults) == pytest.approx(expected)


@pytest.mark.parametrize(("distance", "power"), [("squared", 2), ("euclidean", 1)])
def test_prototype_offset_equals_the_mean_of_won_samples(rng, distance, power):
    w = theory.prototype_offset("normal", delay=0.2, jitter=0.4, loss=0.1, distance=distance)
    x = rng.normal(size=400_000)
    left, right = abs(x - [[-w], [w]]) ** power + rng.normal(0, 0.4, (2, x.size))
    assert w > 0.3
    assert_mean(x[(right < left + 0.2) | (rng.random(x.size) < 0.1)], w)


@pytest.mark.parametrize("source", ["uniform", "normal"])
def test_prototypes_merge_at_the_critical_points(source):
    for fault, critical_value, distance in [
        ("delay", theory.critical_delay(source), "squared"),
        ("delay", theory.critical_delay(source, distance="euclidean"), "euclidean"),
        ("jitter", theory.critical_jitter(source), "squared"),
    ]:
        assert (
            theory.prototype_offset(source, distance=distance, **{fault: 0.99 * critical_value}) > 0
        )
        assert (
            theory.prototype_offset(source, distance=distance, **{fault: 1.01 * critical_value})
            == 0
        )


def test_critical_delays_of_the_uniform_source():
    assert theory.critical_delay("uniform") == pytest.approx(1 / 8)
    assert theory.critical_delay("uniform", distance="euclidean") == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.weight_variance(np.array([1, -2]), decay=1, noise=1), "time .* not -2"),
        (lambda: theory.link_correlation(rate=1, loss=np.nan), "loss .* not nan"),
        (lambda: theory.link_correlation(rate="1"), "rate .* not '1'"),
        (lambda: theory.competitive_variance(2.0, cell_variance=1), "gain .* below 2"),
        (lambda: theory.gated_variance(1, hold=2, period=1, cell_variance=1), "hold .* period"),
        (lambda: theory.telegraph_variance([0], decay=1, noise=0), "sum of rates"),
        (lambda: theory.lloyd_max(4, "unifrom"), "Did you mean 'uniform'"),
        (lambda: theory.critical_gain(1.5), "staleness must be an integer"),
        (lambda: theory.win_probabilities([1.0], jitter=1), "two or more"),
    ],
)
def test_out_of_domain_argument_raises_input_error(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_theory_does_not_import_the_simulator():
    allowed = ("netsim.theory", "netsim.errors")
    program = "import sys, netsim; old = {*sys.modules}; import netsim.theory; "
    program += "print(*{*sys.modules} - old)"
    imported_modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name for name in imported_modules if name.startswith("netsim.")} == {
        name for name in imported_modules if name.startswith(allowed)
    }
