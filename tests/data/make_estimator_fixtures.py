"""Store fitted estimators with the netsim release that is imported, and record their answers.

Run once per release, in this directory. Release 0.1.0 wrote `estimator-pickles-1/`; release 0.2.0
wrote `estimator-pickles-2/` and `models-2/`. Each directory has an `expected.json`.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import netsim as ns

VERSION = 2 if hasattr(ns, "SOM") else 1
X = np.column_stack([np.sin(np.arange(36.0)), np.arange(36) % 3 + np.cos(np.arange(36.0))]).round(3)
Y = np.array(["ash", "elm", "oak"])[np.arange(36) % 3]
TIMING_FAULTS = {
    "jitter": ns.Gumbel(0.1),
    "mismatch": 0.05,
    "inhibition_delay": ns.Exponential(0.05),
}


def fit_in_batches(model):
    for row_mask in (Y != "ash", Y != "oak"):
        model.partial_fit(X[row_mask], Y[row_mask])
    return model


def fit_estimators():
    short = {"presentations": 60}
    unfitted = {
        "lvq1": ns.LVQ(**short),
        "lvq2.1": ns.LVQ({"ash": 1, "elm": 2, "oak": 3}, rule="lvq2.1", window=0.4, **short),
        "lvq3": ns.LVQ(2, rule=ns.LVQ3(rate=0.1, epsilon=0.2), **short, **TIMING_FAULTS),
        "glvq": ns.LVQ(X[:3], prototype_labels=Y[:3], rule="glvq", schedule="harmonic", **short),
        "ucl": ns.Quantizer(mismatch=0.2, random_state=np.random.RandomState(3), **short),
    }
    if VERSION == 2:
        delay = 0.01 + ns.Empirical([0, 0.02, 0.05])
        unfitted |= {
            "grlvq": ns.LVQ(2, rule="grlvq", class_weight={"ash": 2}, **short),
            "bits": ns.LVQ(2, bits=5, gain_spread=0.2, stuck=0.1, **short),
            "write-noise": ns.LVQ(2, write_noise=0.01, weight_range=(-3, 4), **short),
            "drift": ns.Quantizer(drift=0.001, **short),
            "links": ns.LVQ(2, input_delay=delay, bus_service=0.001, deadline=9.0, **short),
            "neural-gas": ns.Quantizer(4, rule="neural_gas", **short),
            "som": ns.SOM((2, 3), grid="hexagonal", clock_mismatch=0.05, **short),
        }
    fitted = {name: model.fit(X, Y) for name, model in unfitted.items()}
    batched = {
        "olvq1-batches": ns.LVQ(2, rule="olvq1", learning_rate=0.3, **TIMING_FAULTS),
        "dcl-batches": ns.Quantizer(4, rule="dcl", conscience=0.5, presentations=50),
    }
    if VERSION == 2:
        batched |= {
            "auto-batches": ns.LVQ(),
            "bits-batches": ns.LVQ(2, bits=6, rounding="nearest", learning_rate=0.2),
            "som-batches": ns.SOM((2, 2), presentations=100),
        }
    return fitted | {name: fit_in_batches(model) for name, model in batched.items()}


def record_answers(model, estimator, rows):
    """`model` is the estimator itself, or the `SavedModel` that holds it."""
    answers = {
        "settings": {name: repr(value) for name, value in estimator.get_params().items()},
        "prototypes": estimator.prototypes_.tolist(),
        "predict": model.predict(rows).tolist(),
        "predict_race": model.predict_race(rows).tolist(),
    }
    if hasattr(estimator, "predict_proba"):
        answers["predict_proba"] = estimator.predict_proba(rows[:6]).tolist()
    return answers | {"partial_fit": estimator.partial_fit(rows, Y).prototypes_.tolist()}


def write_expected(directory, answers):
    content = {"X": X.tolist(), "y": Y.tolist()} | answers
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in content.items())
    (directory / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_pickles(directory):
    directory.mkdir()
    answers = {}
    for name, model in fit_estimators().items():
        (directory / f"{name}.pickle").write_bytes(pickle.dumps(model))
        answers[name] = record_answers(model, model, X)

    unfitted = ns.LVQ(presentations=60, jitter=0.1)
    (directory / "unfitted.pickle").write_bytes(pickle.dumps(unfitted))
    answers["unfitted"] = {"fit": unfitted.fit(X, Y).prototypes_.tolist()}

    started = ns.LVQ(2, presentations=60)
    started.start(X, Y)
    (directory / "started.pickle").write_bytes(pickle.dumps(started))
    answers["started"] = {"predict": started.predict(X).tolist()}

    pipeline = make_pipeline(StandardScaler(), ns.LVQ(2, presentations=60)).fit(X, Y)
    (directory / "pipeline.pickle").write_bytes(pickle.dumps(pipeline))
    answers["pipeline"] = {"predict": pipeline.predict(X).tolist()}

    with tempfile.TemporaryDirectory() as output_directory:
        saved = ns.load_model(fit_table(output_directory))
    (directory / "saved-model.pickle").write_bytes(pickle.dumps(saved))
    answers["saved-model"] = {"predict": saved.predict(np.tile(X, 2)).tolist()}
    write_expected(directory, answers)


def fit_table(output_directory):
    """Run `netsim fit` on a table with missing values and a categorical column."""
    lines = ["girth,height,soil,species"] + [
        f"{x[0]},{x[1] if k % 7 else ''},{('clay', 'sand')[k % 2]},{y}"
        for k, (x, y) in enumerate(zip(X, Y, strict=True))
    ]
    Path(output_directory, "trees.csv").write_text("\n".join(lines))
    command = "fit trees.csv --label species --keep soil --presentations 100 --out ."
    arguments = [sys.executable, "-m", "netsim", *command.split()]
    subprocess.run(arguments, cwd=output_directory, check=True, capture_output=True)
    return Path(output_directory, "model.json")


def write_models(directory):
    directory.mkdir()
    for name, model in fit_estimators().items():
        ns.save_model(model, directory / f"{name}.json")
    scaling = ns.Scaling.of(X)
    scaled = ns.LVQ(2, presentations=60).fit(scaling.apply(X), Y)
    ns.save_model(scaled, directory / "scaled.json", scaling=scaling, figures={"accuracy": 0.5})
    with tempfile.TemporaryDirectory() as output_directory:
        (directory / "table.json").write_bytes(fit_table(output_directory).read_bytes())

    answers = {}
    for path in sorted(directory.iterdir()):
        saved = ns.load_model(path)
        rows = np.resize(X, (len(X), saved.estimator.n_features_in_))
        answers[path.stem] = record_answers(saved, saved.estimator, rows)
    write_expected(directory, answers)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ns.NetsimWarning)
    write_pickles(Path(f"estimator-pickles-{VERSION}"))
    if VERSION == 2:
        write_models(Path("models-2"))
