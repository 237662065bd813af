"""The race as a handwritten numba loop, with each trial in closed form."""

import numba
import numpy as np
import workloads
from harness import build_parser, iterate_turns, print_result, time_call

PEER = f"by hand in numba {numba.__version__}"


@numba.njit(fastmath=True)
def compute_distance(sample, prototype):
    """Return the squared Euclidean distance between `sample` and `prototype`."""
    total = 0.0
    for i in range(len(sample)):
        total += (sample[i] - prototype[i]) ** 2
    return total


@numba.njit
def train_race(data, prototypes, order, rates, signs, jitter, inhibition_delay, rng):
    """Train `prototypes` in place, and return the number of spikes.

    signs[row, winner] is 1 to attract and -1 to repel.
    """
    firing_times = np.empty(len(prototypes))
    spike_count = 0
    for trial, row in enumerate(order):
        sample = data[row]
        first_time = np.inf
        for j in range(len(firing_times)):
            firing_times[j] = (
                compute_distance(sample, prototypes[j]) + jitter * rng.standard_normal()
            )
            first_time = min(first_time, firing_times[j])
        for j in range(len(firing_times)):
            if firing_times[j] <= first_time + inhibition_delay:
                spike_count += 1
                gain = rates[trial] * signs[row, j]
                for i in range(len(sample)):
                    prototypes[j, i] += gain * (sample[i] - prototypes[j, i])
    return spike_count


@numba.njit
def train_race_over_links(
    data, prototypes, order, rate, jitter, inhibition_delay, delay, loss, rng
):
    """Train `prototypes` in place over faulty input links, and return the number of spikes.

    A ramp starts when its first input arrives. The rare spike before its last input is ignored.
    """
    received = np.zeros_like(prototypes)
    firing_times = np.empty(len(prototypes))
    spike_count = 0
    for row in order:
        sample = data[row]
        first_time = np.inf
        for j in range(len(firing_times)):
            first_arrival = np.inf
            for i in range(len(sample)):
                if rng.random() >= loss:
                    received[j, i] = sample[i]
                    first_arrival = min(first_arrival, rng.standard_exponential())
            firing_times[j] = delay * first_arrival + compute_distance(received[j], prototypes[j])
            firing_times[j] += jitter * rng.standard_normal()
            first_time = min(first_time, firing_times[j])
        for j in range(len(firing_times)):
            if firing_times[j] <= first_time + inhibition_delay:
                spike_count += 1
                for i in range(len(sample)):
                    prototypes[j, i] += rate * (received[j, i] - prototypes[j, i])
    return spike_count


def fit(race: workloads.Race, order: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the prototypes and the number of spikes after the trials in `order`."""
    prototypes = race.prototypes.copy()
    rng = np.random.default_rng(0)
    arrays = (race.data, prototypes, order)
    timing = (race.jitter, race.inhibition_delay)
    if race.input_loss:
        links = race.mean_input_delay, race.input_loss
        return prototypes, train_race_over_links(*arrays, race.learning_rate, *timing, *links, rng)
    rates = np.full(len(order), race.learning_rate)
    signs = np.ones((len(race.data), len(prototypes)))
    return prototypes, train_race(*arrays, rates, signs, *timing, rng)


def main() -> None:
    """Time the workload in numba."""
    options = build_parser(__doc__, samples=20_000)
    options.add_argument("--faulty", action="store_true", help="delay and lose the inputs")
    arguments = options.parse_args()
    race = (workloads.build_faulty_race if arguments.faulty else workloads.build_race)(
        arguments.samples
    )
    fit(race, race.order[:1])  # compiles
    for _ in iterate_turns():
        (prototypes, spike_count), seconds = time_call(fit, race, race.order)
        print_result(
            PEER, seconds=seconds, **race.compute_metrics(prototypes, spike_count / len(race.order))
        )


if __name__ == "__main__":
    main()
