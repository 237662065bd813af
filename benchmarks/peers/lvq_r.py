"""Sequential LVQ1 by R's class::lvq1. This passes the workload to lvq1.R and scores the result."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import workloads
from harness import build_lvq_parser, iterate_turns, print_result


def train_lvq1(workload: workloads.Lvq, directory: Path) -> tuple[np.ndarray, float, str]:
    """Return the final prototypes, the seconds that R spent in lvq1, and R's version."""
    arrays = {
        "data": workload.split.data,
        "labels": workload.split.labels,
        "prototypes": workload.prototypes,
        "prototype_labels": workload.prototype_labels,
        "order": workload.order + 1,
    }
    for name, array in arrays.items():
        array.T.astype(float).tofile(directory / name)  # R stores matrices by column.
    command = [
        "Rscript",
        Path(__file__).with_name("lvq1.R"),
        directory,
        str(workload.learning_rate),
    ]
    seconds, version = subprocess.check_output(command, text=True).split()
    prototypes = np.fromfile(directory / "learned").reshape(workload.prototypes.shape, order="F")
    return prototypes, float(seconds), version


def main() -> None:
    """Time the workload in R."""
    options = build_lvq_parser(__doc__).parse_args()
    workload = workloads.build_lvq(options.data, options.scratch, options.presentations)
    for _ in iterate_turns():
        with tempfile.TemporaryDirectory(dir=options.scratch) as directory:
            prototypes, seconds, version = train_lvq1(workload, Path(directory))
        print_result(
            f"R {version}, class::lvq1",
            work=len(workload.order),
            unit="presentations",
            seconds=seconds,
            accuracy=workload.compute_accuracy(prototypes),
        )


if __name__ == "__main__":
    main()
