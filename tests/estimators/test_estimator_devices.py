"""Devices outside one training race: their range, in inference, and across batches."""

import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone

import netsim as ns

pytestmark = pytest.mark.filterwarnings("ignore::netsim.NetsimWarning")


def generate_rare_cluster():
    labels = (np.arange(2000) < 12).astype(int)
    samples = np.random.default_rng(0).normal(size=(2000, 2))
    samples[:, 0] += 20 * labels
    return samples, labels


def create_fixed_quantizer(prototypes, **parameters):
    """Return a fitted quantizer whose weights are exactly `prototypes`."""
    model = ns.Quantizer(prototypes, learning_rate=0, presentations=1, **parameters)
    return model.fit(prototypes)


@pytest.mark.parametrize("bits", [6, 32])
def test_default_range_covers_rare_class(bits):
    samples, labels = generate_rare_cluster()
    assert ns.LVQ(3, bits=bits, presentations=2000).fit(samples, labels).score(samples, labels) == 1


def test_effect_of_bits_vanishes_also_outside_bulk_of_data():
    samples, _ = generate_rare_cluster()
    model = ns.Quantizer(1, learning_rate=0.5, schedule="constant")
    expected = clone(model).fit(samples, order=range(12)).prototypes_
    assert expected[0, 0] > 15
    prototypes = model.set_params(bits=40).fit(samples, order=range(12)).prototypes_
    assert prototypes == pytest.approx(expected, abs=1e-5)


def test_headroom_does_not_block_small_writes():
    samples = np.linspace(0, 1, 101)[:, None]
    model = ns.Quantizer([[0.0]], bits=40, write_noise=1e-9).fit(samples)
    assert model.prototypes_.item() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("parameters", "boundary"),
    [
        ({"weight_range": (0, 4)}, 2.5),
        ({"weight_range": (0, 12), "bits": 2, "rounding": "nearest"}, 4.0),
        ({"bits": 1}, 5.0),  # the default range is that of the weights
    ],
)
def test_grid_set_after_training_moves_decision_boundary(parameters, boundary, engine):
    model = create_fixed_quantizer([[1.0], [9.0]], engine=engine).set_params(**parameters)
    assert model.predict_race([[boundary - 0.01], [boundary + 0.01]]).tolist() == [0, 1]
    assert model.prototypes_.tolist() == [[1.0], [9.0]]


def test_write_noise_set_after_training_perturbs_each_weight_once():
    seed_count = 200
    error_count = 0
    for seed in range(seed_count):
        model = create_fixed_quantizer([[-10.0], [10.0]], random_state=seed)
        error_count += model.set_params(write_noise=1.0).predict_race([[0.5]]).item() == 0
    expected = norm.sf(0.5, scale=np.sqrt(0.5))  # the boundary is the mean of two weights
    standard_error = np.sqrt(expected * (1 - expected) / seed_count)
    assert error_count / seed_count == pytest.approx(expected, abs=3 * standard_error)


def test_stuck_devices_set_after_training_keep_untrained_weights():
    model = ns.Quantizer([[0.0], [2.0]], learning_rate=0.5, presentations=50).fit([[0.0], [10.0]])
    assert model.predict_race([[3.0]]).tolist() == [0]
    assert model.set_params(stuck=1.0).predict_race([[3.0]]).tolist() == [1]


def test_drift_set_after_training_acts_during_inference():
    model = create_fixed_quantizer([[0.0], [10.0]], period=1000.0).set_params(drift=0.1)
    # From the second trial on the weight is below 10 * 1001**-0.1, or 5.02.
    assert model.predict_race(np.full((20, 1), 3.0)).sum() == 19


def test_gain_spread_set_after_training_is_rejected():
    model = create_fixed_quantizer([[0.0]]).set_params(gain_spread=0.1)
    with pytest.raises(ns.InputError, match=r"gain_spread=0.1 was set after training"):
        model.predict_race([[0.0]])


@pytest.mark.parametrize("later_parameters", [{}, {"weight_range": (-1e6, 1e6)}])
def test_faults_of_training_are_not_applied_again_in_inference(later_parameters):
    samples = np.random.default_rng(0).normal(size=(200, 2))
    model = ns.Quantizer(5, drift=0.05, write_noise=0.1, presentations=50).fit(samples)
    model.set_params(**later_parameters)
    assert np.array_equal(model.predict_race(samples), model.predict(samples))


def test_drift_does_not_compound_across_batches(engine):
    samples = np.random.default_rng(0).normal(3.0, size=(50, 2))
    parameters = {"drift": 0.1, "schedule": "constant", "engine": engine}
    model = ns.Quantizer([[3.0, 3.0], [-5.0, -5.0]], **parameters)
    expected = clone(model).fit(samples, order=range(50)).prototypes_
    for batch in np.split(samples, 10):
        model.partial_fit(batch, order=range(5))
    assert model.prototypes_ == pytest.approx(expected, rel=1e-3)


def test_updates_below_write_threshold_accumulate_across_batches():
    parameters = {"weight_range": (0, 100), "write_noise": 1e-9, "schedule": "constant"}
    model = ns.Quantizer([[0.0]], learning_rate=0.03, **parameters)
    weights = [model.partial_fit([[1.0]]).prototypes_.item() for _ in range(4)]
    assert weights == pytest.approx([0, 0, 0, 0.12], abs=1e-6)  # the threshold is 0.1


def test_device_state_survives_saving_and_pickling(tmp_path):
    samples = np.random.default_rng(0).normal(size=(50, 2))
    model = ns.Quantizer(drift=0.05, bits=6, presentations=50).fit(samples).set_params(stuck=0.5)
    ns.save_model(model, tmp_path / "model.json")
    copies = [ns.load_model(tmp_path).estimator, pickle.loads(pickle.dumps(model))]
    answers = model.predict_race(samples)
    prototypes = model.set_params(stuck=0.0).partial_fit(samples).prototypes_
    for each in copies:
        assert np.array_equal(each.predict_race(samples), answers)
        assert np.array_equal(
            each.set_params(stuck=0.0).partial_fit(samples).prototypes_, prototypes
        )
