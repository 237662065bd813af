"""A sweep of LVQ1 on wine around the race's loop in numba, on one core."""

import itertools
from collections.abc import Iterator

import numpy as np
import workloads
from harness import build_parser, iterate_turns, print_result, time_call
from race_numba import PEER, train_race
from threadpoolctl import threadpool_limits


def run_configurations(
    sweep: workloads.Sweep, data: np.ndarray, labels: np.ndarray, seed: int
) -> Iterator:
    """Yield each configuration's accuracy, first-spike accuracy and mean number of winners."""
    rng = np.random.default_rng(seed)
    test, train = np.split(rng.permutation(len(data)), [round(len(data) / 4)])
    data = (data - data[train].mean(axis=0)) / data[train].std(axis=0)
    classes = [train[labels[train] == label] for label in range(labels.max() + 1)]
    initial_rows = np.concatenate(
        [rng.choice(rows, sweep.per_class, replace=False) for rows in classes]
    )
    order = rng.choice(train, sweep.presentations)
    rates = np.linspace(sweep.learning_rate, 0, len(order), endpoint=False)
    signs = np.where(labels[:, None] == labels[initial_rows], 1.0, -1.0)
    doubled_test_rows = 2 * data[test]
    for jitter, delay in itertools.product(sweep.jitters, sweep.inhibition_delays):
        prototypes = data[initial_rows]
        spike_count = train_race(data, prototypes, order, rates, signs, jitter, delay, rng)
        distances = np.square(prototypes).sum(axis=1) - doubled_test_rows @ prototypes.T
        predictions = distances.argmin(axis=1), rng.normal(distances, jitter).argmin(axis=1)
        accuracies = (
            np.count_nonzero(signs[test, winners] > 0) / len(test) for winners in predictions
        )
        yield *accuracies, spike_count / len(order)


def main() -> None:
    """Time the workload in numba."""
    sweep = workloads.Sweep(
        seeds=build_parser(__doc__, seeds=workloads.Sweep.seeds).parse_args().seeds
    )
    wine = workloads.load_wine_data()
    next(run_configurations(sweep, *wine, 0))  # compiles
    for _ in iterate_turns():
        with threadpool_limits(1):
            results = (
                run for seed in range(sweep.seeds) for run in run_configurations(sweep, *wine, seed)
            )
            metrics, seconds = time_call(list, results)
        names = "accuracy", "race_accuracy", "mean_winners"
        means = dict(zip(names, np.mean(metrics, axis=0), strict=True))
        print_result(PEER, work=len(metrics), unit="runs", seconds=seconds, **means)


if __name__ == "__main__":
    main()
