"""Sequential LVQ1 in NumPy, with one BLAS call for each sample."""

import numpy as np
import workloads
from harness import build_lvq_parser, iterate_turns, print_result, time_call
from threadpoolctl import threadpool_limits


def train_lvq1(workload: workloads.Lvq) -> np.ndarray:
    """Return the prototypes after training.

    The nearest prototype m minimizes m.m / 2 - m.x, and only the winner's norm changes.
    """
    prototypes = workload.prototypes.copy()
    half_norms = np.square(prototypes).sum(axis=1) / 2
    rows = list(prototypes)
    samples = list(workload.split.data)
    row_labels = workload.prototype_labels.tolist()
    labels = workload.split.labels.tolist()
    for index, rate in zip(workload.order.tolist(), workload.compute_rates().tolist(), strict=True):
        sample = samples[index]
        winner = (half_norms - prototypes.dot(sample)).argmin()
        row = rows[winner]
        row += (rate if row_labels[winner] == labels[index] else -rate) * (sample - row)
        half_norms[winner] = row.dot(row) / 2
    return prototypes


def main() -> None:
    """Time the workload in NumPy."""
    options = build_lvq_parser(__doc__, threads=1).parse_args()
    workload = workloads.build_lvq(options.data, options.scratch, options.presentations)
    for _ in iterate_turns():
        with threadpool_limits(options.threads):
            prototypes, seconds = time_call(train_lvq1, workload)
        print_result(
            f"NumPy {np.__version__} with BLAS",
            work=len(workload.order),
            unit="presentations",
            seconds=seconds,
            threads=options.threads,
            accuracy=workload.compute_accuracy(prototypes),
        )


if __name__ == "__main__":
    main()
