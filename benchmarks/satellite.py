"""LVQ's test error on StatLog satellite, compared with R's lvq1 and the published error.

Needs R with the packages class and mlbench, which holds the data (Ashwin Srinivasan's Landsat
set from the UCI repository). The first 4,435 rows train and the last 2,000 test, unscaled.
For each seed, R gets netsim's starting prototypes, and netsim gets R's order of presentation.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

import netsim as ns

PUBLISHED_ERROR = 0.105
TRAINING_ROWS = 4435

EXPORT_PROGRAM = """
data(Satellite, package = "mlbench")
write.table(data.matrix(Satellite), "satellite", row.names = FALSE, col.names = FALSE)
"""
TRAINING_PROGRAM = """
train <- as.matrix(read.table("satellite", nrows = {rows}))
start <- as.matrix(read.table("start"))
codebook <- list(x = start[, 1:36], cl = factor(start[, 37]))
set.seed({seed})
write(sample({rows}, {presentations}, replace = TRUE) - 1, "order", ncolumns = 1)
set.seed({seed})
learned <- class::lvq1(train[, 1:36], factor(train[, 37]), codebook, {presentations}, alpha = 0.03)
write.table(learned$x, "learned", row.names = FALSE, col.names = FALSE)
"""


def run_r(program: str, directory: Path) -> None:
    """Execute the R `program` in `directory`."""
    subprocess.run(["Rscript", "-"], input=program, text=True, cwd=directory, check=True)


def compare_with_r(
    table: np.ndarray, directory: Path, options: argparse.Namespace, seed: int
) -> list[float]:
    """Return the test errors untrained, of netsim and of R, and their largest weight difference."""
    train, test = np.split(table, [TRAINING_ROWS])
    X = train[:, :-1]
    y = train[:, -1].astype(int)
    model = ns.LVQ(
        options.prototypes,
        start_pull=0,
        presentations=options.presentations,
        random_state=seed,
        progress=False,
    )
    model.start(X, y)
    np.savetxt(directory / "start", np.c_[model.initial_prototypes_, model.prototype_labels_])
    run_r(
        TRAINING_PROGRAM.format(rows=len(X), seed=seed, presentations=options.presentations),
        directory,
    )
    model.fit(X, y, order=np.loadtxt(directory / "order", dtype=int))
    r_prototypes = np.loadtxt(directory / "learned")

    def compute_test_error(prototypes: np.ndarray) -> float:
        nearest = ns.measures.nearest_prototypes(prototypes, test[:, :-1])
        return float(np.mean(model.prototype_labels_[nearest] != test[:, -1]))

    errors = map(compute_test_error, (model.initial_prototypes_, model.prototypes_, r_prototypes))
    return [*errors, np.abs(model.prototypes_ - r_prototypes).max()]


def main() -> None:
    """Print the test errors over all seeds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prototypes", type=int, default=40, help="for each class")
    parser.add_argument("--presentations", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        run_r(EXPORT_PROGRAM, directory)
        table = np.loadtxt(directory / "satellite")
        runs = np.array(
            [compare_with_r(table, directory, options, seed) for seed in range(options.seeds)]
        )
    print(f"Test error over {options.seeds} seeds: mean +- standard error (range)")
    for label, errors in zip(("untrained", "netsim LVQ1", "R lvq1"), runs.T[:3], strict=True):
        error_range = f"({errors.min():.4f} to {errors.max():.4f})"
        print(f"{label:12} {errors.mean():.4f} +- {stats.sem(errors):.4f}  {error_range}")
    print(f"{'published':12} {PUBLISHED_ERROR}")
    print(f"Largest difference between netsim's weights and R's: {runs[:, 3].max():.1e}")


if __name__ == "__main__":
    main()
