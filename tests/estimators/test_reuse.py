"""A cached race that is restarted gives results bitwise identical to those of a new one."""

import dataclasses
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone

import netsim as ns
from netsim.engines.fused.engine import FusedEngine
from netsim.errors import suppress_warnings
from netsim.estimators import base
from netsim.estimators.circuit import Circuit
from netsim.estimators.state import EVALUATION_BATCH
from netsim.simulation import reuse
from netsim.studies.evaluation import evaluate
from netsim.studies.holdout import hold_out

FAULTS = {
    "jitter": [0.5, ns.Gumbel(0.3)],
    "mismatch": [0.5],
    "clock_mismatch": [0.1],
    "inhibition_delay": [0.5, ns.Exponential(1.0)],
    "inhibition_loss": [0.1],
    "input_delay": [0.3, ns.Exponential(0.5)],
    "input_loss": [0.2],
    "input_noise": [0.3],
    "weight_noise": [0.01],
    "burst_length": [4.0],
    "bus_service": [0.01],
    "period": [6.0],
    "deadline": [3.0],
    "conscience": [0.5],
}
ESTIMATORS = [
    *(ns.LVQ(2, rule=rule) for rule in ns.LVQ.RULES),
    *(ns.Quantizer(5, rule=rule) for rule in ns.Quantizer.RULES),
    ns.Quantizer(5, rule=ns.UCL(noise=0.05)),
    ns.Quantizer(20, distance="euclidean"),
    ns.Quantizer(4, distance="dot"),
    ns.LVQ(2, bits=4),
    ns.SOM((2, 3)),
]


def generate_data(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(40) % 3)
    return (1 + seed) * rng.normal(size=(40, 4)) + y[:, None], y


def fit_and_collect_results(model, X, y):
    with suppress_warnings():
        model.fit(X, y)
    race = {name: getattr(model.race_, name) for name in vars(model.race_)}
    return race | {"weights": model.transform(X), "answers": model.predict_race(X)}


@pytest.fixture
def restarts(monkeypatch):
    seeds = []
    restart = reuse._RestartableRace.restart
    monkeypatch.setattr(reuse, "_race_cache", {})
    monkeypatch.setattr(base, "hash_table", lambda *arguments: EVALUATION_BATCH)  # as in a study
    monkeypatch.setattr(
        reuse._RestartableRace,
        "restart",
        lambda race, *arguments: seeds.append(arguments[0]) or restart(race, *arguments),
    )
    return seeds


def disable_cache(monkeypatch):
    monkeypatch.setattr(Circuit, "_get_cache_key", lambda *arguments: None)


@pytest.mark.parametrize("case", range(3 * len(ESTIMATORS)))
def test_cached_race_is_bitwise_identical_to_new_race(case, restarts, monkeypatch):
    rng = np.random.default_rng(case)
    model = clone(ESTIMATORS[case % len(ESTIMATORS)])
    fault_probability = (0, 0.2, 0.6)[case // len(ESTIMATORS)]
    faults = {
        name: values[rng.integers(len(values))]
        for name, values in FAULTS.items()
        if rng.random() < fault_probability
    }
    model.set_params(presentations=120, **faults)
    runs = [(clone(model).set_params(random_state=seed), *generate_data(seed)) for seed in range(3)]
    cached = [fit_and_collect_results(*run) for run in runs]
    expected = [1, 2] if model.bits else [1, 1, 2, 2]  # inference needs no device
    assert restarts == ([] if model.distance == "dot" else expected)
    disable_cache(monkeypatch)
    np.testing.assert_equal(cached, [fit_and_collect_results(*run) for run in runs])


@pytest.mark.parametrize("model", [ns.LVQ(2), ns.SOM((2, 2))])
def test_each_sweep_row_equals_independent_fit(model, restarts, monkeypatch):
    model = clone(model).set_params(presentations=100, input_loss=0.1)
    vary = {"mismatch": [0, 1], "learning_rate": [0.1, 0.2], "bits": [None, 3], "jitter": [0, 1]}
    with suppress_warnings():
        table = ns.sweep(model, *generate_data(0), vary=vary, seeds=3, jobs=1).table
    assert len(restarts) > len(table)
    disable_cache(monkeypatch)
    for row in table.to_dict("records"):
        configuration = {name: None if row[name] == "none" else row[name] for name in vary}
        independent = clone(model).set_params(random_state=row["seed"], **configuration)
        metrics = evaluate(independent, hold_out(*generate_data(0), row["seed"])).figures
        assert metrics == {name: row[name] for name in metrics}


def test_threads_never_share_a_race(monkeypatch):
    def fit(seed):
        return fit_and_collect_results(
            ns.LVQ(2, presentations=500, jitter=1, random_state=seed), *generate_data(seed)
        )

    with ThreadPoolExecutor(4) as pool:
        concurrent = list(pool.map(fit, range(40)))
    disable_cache(monkeypatch)
    np.testing.assert_equal(concurrent, list(map(fit, range(40))))


def test_interrupted_fit_does_not_affect_later_fits(monkeypatch):
    def interrupt_finish(model, simulation):
        simulation.run(trials=7).silence(("competitor", 0))
        raise KeyboardInterrupt

    model = ns.Quantizer(3, presentations=50, input_delay=ns.Exponential(1.0))
    expected = fit_and_collect_results(model, *generate_data(0))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ns.Quantizer, "finish", interrupt_finish)
        model.fit(generate_data(1)[0])
    np.testing.assert_equal(fit_and_collect_results(model, *generate_data(0)), expected)


GAIN = 1.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class GloballyScaledLaw(ns.CompetitiveLaw):
    def gain(self, win):
        return GAIN * win.rate


def test_user_defined_law_reads_current_globals(monkeypatch):
    model = ns.Quantizer(3, rule=GloballyScaledLaw(), presentations=50)
    assert (model.fit(generate_data(0)[0]).prototypes_ != model.initial_prototypes_).any()
    monkeypatch.setitem(globals(), "GAIN", 0.0)
    assert (model.fit(generate_data(0)[0]).prototypes_ == model.initial_prototypes_).all()


def test_cached_race_releases_training_data(restarts):
    table = np.tile(generate_data(0)[0], (3, 1))
    table_reference = weakref.ref(table)
    for _ in range(2):
        ns.Quantizer(3, presentations=50).fit(table[:40]).predict_race(table[:40])
    del table
    assert len(restarts) == 2 and table_reference() is None


def test_keyboard_interrupt_propagates_from_incomplete_inference(monkeypatch):
    X = np.tile(generate_data(0)[0], (1000, 1))[:, :1].copy()
    model = ns.Quantizer(3, presentations=50).fit(X)
    work = FusedEngine._run_kernel

    def work_and_interrupt(engine, until):
        work(engine, until)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(FusedEngine, "_run_kernel", work_and_interrupt)
    with pytest.raises(KeyboardInterrupt) as raised:
        model.predict_race(X)
    assert raised.value.__context__ is None
