"""The race in NumPy. A competitor fires if its ramp ends before the inhibition arrives."""

import numpy as np
import workloads
from harness import build_parser, iterate_turns, print_result, time_call
from threadpoolctl import threadpool_limits

JITTER_BLOCK = 500


def train_race(race: workloads.Race) -> tuple[np.ndarray, int]:
    """Return the final prototypes and the number of spikes.

    Latencies omit the sample's squared norm, which delays all competitors equally.
    """
    rng = np.random.default_rng(0)
    prototypes = race.prototypes.copy()
    norms = np.square(prototypes).sum(axis=1)
    rows = list(prototypes)
    samples = list(race.data)
    doubled_samples = list(2 * race.data)
    rate = race.learning_rate
    delay = race.inhibition_delay
    spike_count = 0
    for start in range(0, len(race.order), JITTER_BLOCK):
        block = race.order[start : start + JITTER_BLOCK].tolist()
        jitters = race.jitter * rng.standard_normal((len(block), len(prototypes)))
        for index, firing_times in zip(block, jitters, strict=True):
            firing_times += norms
            firing_times -= prototypes.dot(doubled_samples[index])
            for winner in (
                (firing_times <= firing_times[firing_times.argmin()] + delay).nonzero()[0].tolist()
            ):
                row = rows[winner]
                row += rate * (samples[index] - row)
                norms[winner] = row.dot(row)
                spike_count += 1
    return prototypes, spike_count


def main() -> None:
    """Time the workload in NumPy."""
    race = workloads.build_race(build_parser(__doc__, samples=20_000).parse_args().samples)
    for _ in iterate_turns():
        with threadpool_limits(1):
            (prototypes, spike_count), seconds = time_call(train_race, race)
        print_result(
            f"NumPy {np.__version__}, closed form",
            seconds=seconds,
            **race.compute_metrics(prototypes, spike_count / len(race.order)),
        )


if __name__ == "__main__":
    main()
