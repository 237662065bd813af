"""The held-out accuracy of `LVQ()`, with default parameters, on ten public data sets.

Needs R with the package mlbench, which holds the sets (from the UCI repository). Each is
standardised, and split 75/25 within each class, once for each seed.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import netsim as ns
from netsim.studies.evaluation import evaluate
from netsim.studies.holdout import hold_out

LABEL_COLUMNS = {
    "Sonar": "Class",
    "Ionosphere": "Class",
    "Glass": "Type",
    "Vehicle": "Class",
    "Vowel": "Class",
    "PimaIndiansDiabetes": "diabetes",
    "DNA": "Class",
    "Satellite": "classes",
    "LetterRecognition": "lettr",
    "Shuttle": "Class",
}
EXPORT_PROGRAM = 'data({0}, package = "mlbench"); write.csv({0}, "data.csv", row.names = FALSE)'


def load_dataset(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and labels of the mlbench data set `name`, exported by R."""
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["Rscript", "-e", EXPORT_PROGRAM.format(name)], cwd=directory, check=True)
        table = pd.read_csv(Path(directory, "data.csv"))
    if name == "Vowel":
        del table["V1"]  # the speaker
    labels = table.pop(LABEL_COLUMNS[name]).to_numpy(str)
    return table.to_numpy(float), labels


def compute_accuracies(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    """Return each classifier's test accuracy on the split that `seed` selects."""
    split = hold_out(X, y, seed)
    common_settings = {"random_state": seed, "progress": False}
    metrics = evaluate(ns.LVQ(**common_settings), split).figures
    small_model = ns.LVQ(3, start_pull=0, presentations=10_000, **common_settings)
    neighbour = KNeighborsClassifier(1).fit(split.X_train, split.y_train)
    return {
        "LVQ()": metrics["accuracy"],
        "its start": metrics["untrained_accuracy"],
        "grlvq": evaluate(ns.LVQ(rule="grlvq", **common_settings), split).figures["accuracy"],
        "3 a class": evaluate(small_model, split).figures["accuracy"],
        "nearest neighbour": neighbour.score(split.X_test, split.y_test),
    }


def main() -> None:
    """Print the mean accuracies on each data set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    runs = {}
    for name in LABEL_COLUMNS:
        X, y = load_dataset(name)
        runs[name] = pd.DataFrame([compute_accuracies(X, y, seed) for seed in seeds])
    table = pd.concat(runs)
    by_set = table.groupby(level=0, sort=False).mean()
    by_seed = table.groupby(level=1).mean()
    by_set.loc["mean"] = by_seed.mean()
    by_set.loc["standard error"] = by_seed.sem()
    print(by_set.round(3).to_string())


if __name__ == "__main__":
    main()
