"""Write the files in models-1/. Run once, in this directory, with netsim 0.1.0."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import netsim as ns

OUTPUT_DIRECTORY = Path("models-1")
X = np.column_stack([np.sin(np.arange(36.0)), np.arange(36) % 3 + np.cos(np.arange(36.0))]).round(3)
Y = np.array(["ash", "elm", "oak"])[np.arange(36) % 3]
SCALING = ns.Scaling.of(X)

OUTPUT_DIRECTORY.mkdir()
faults = {"jitter": ns.Gumbel(0.1), "mismatch": 0.05, "inhibition_delay": ns.Exponential(0.05)}
fitted = {
    "lvq1-defaults": ns.LVQ(),
    "lvq2.1": ns.LVQ({"ash": 1, "elm": 2, "oak": 3}, rule="lvq2.1", presentations=60, window=0.4),
    "lvq3": ns.LVQ(2, rule=ns.LVQ3(rate=0.1, epsilon=0.2), presentations=60, **faults),
    "glvq": ns.LVQ(X[:3], prototype_labels=Y[:3], rule="glvq", schedule="harmonic"),
    "ucl-defaults": ns.Quantizer(),
}
in_batches = {
    "olvq1-batches": ns.LVQ(2, rule="olvq1", learning_rate=0.3, **faults),
    "dcl-batches": ns.Quantizer(4, rule="dcl", conscience=0.5, presentations=50),
}
for name, model in fitted.items():
    ns.save_model(
        model.fit(SCALING.apply(X), Y), OUTPUT_DIRECTORY / f"{name}.json", scaling=SCALING
    )
for name, model in in_batches.items():
    for rows in (Y != "ash", Y != "oak"):
        model.partial_fit(X[rows], Y[rows])
    ns.save_model(model, OUTPUT_DIRECTORY / f"{name}.json")

with tempfile.TemporaryDirectory() as working_directory:
    lines = ["girth,height,soil,species"] + [
        f"{x[0]},{x[1] if index % 7 else ''},{('clay', 'sand')[index % 2]},{y}"
        for index, (x, y) in enumerate(zip(X, Y, strict=True))
    ]
    Path(working_directory, "trees.csv").write_text("\n".join(lines))
    command = "fit trees.csv --label species --keep soil --presentations 100 --out ."
    subprocess.run(
        [sys.executable, "-m", "netsim", *command.split()], cwd=working_directory, check=True
    )
    (OUTPUT_DIRECTORY / "table.json").write_bytes(
        Path(working_directory, "model.json").read_bytes()
    )

expected = {"X": X.tolist(), "y": Y.tolist()}
for path in sorted(OUTPUT_DIRECTORY.iterdir()):
    saved = ns.load_model(path)
    rows = np.resize(X, (36, saved.estimator.n_features_in_))
    expected[path.stem] = {
        "predict": saved.predict(rows).tolist(),
        "predict_race": saved.predict_race(rows).tolist(),
        "learned_on": saved.estimator.partial_fit(rows, Y).prototypes_.tolist(),
    }
Path("models-1.expected.json").write_text(json.dumps(expected) + "\n")
