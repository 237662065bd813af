"""The recurrent network as a handwritten numba loop, with one heap of events."""

import heapq
import math

import numba
import numpy as np
import workloads
from harness import build_parser, iterate_turns, print_result, time_call
from race_numba import PEER


@numba.njit
def simulate_network(out_indptr, targets, weights, duration, rate, decay, noise, delay, rng):
    """Return the number of signals sent, and each neuron's last signal.

    An event is (time, edge, value, time sent). For a neuron's own timer, edge is ~neuron, which is
    negative.
    """
    neuron_count = len(out_indptr) - 1
    sent = 0
    stationary_sd = noise / math.sqrt(2 * decay)
    activation, fixed_point, last_time, signal = np.zeros((4, neuron_count))
    received, received_send_time = np.zeros((2, len(targets)))
    events = [(0.0, ~j, 0.0, 0.0) for j in range(neuron_count)]  # every neuron sends at time 0
    heapq.heapify(events)
    while events[0][0] < duration:
        now, edge, value, send_time = heapq.heappop(events)
        if edge >= 0 and send_time < received_send_time[edge]:
            continue
        j = ~edge if edge < 0 else targets[edge]
        retention = math.exp(decay * (last_time[j] - now))
        perturbation = stationary_sd * math.sqrt(1 - retention * retention) * rng.standard_normal()
        activation[j] = fixed_point[j] + retention * (activation[j] - fixed_point[j]) + perturbation
        last_time[j] = now
        if edge >= 0:
            fixed_point[j] += weights[edge] * (value - received[edge]) / decay
            received[edge] = value
            received_send_time[edge] = send_time
            continue
        signal[j] = value = 1 / (1 + math.exp(-activation[j]))
        for out_edge in range(out_indptr[j], out_indptr[j + 1]):
            heapq.heappush(events, (now + delay * rng.standard_exponential(), out_edge, value, now))
            sent += 1
        heapq.heappush(events, (now + rng.standard_exponential() / rate, edge, 0.0, 0.0))
    return sent, signal


def main() -> None:
    """Time the workload in numba."""
    workload = workloads.Recurrent(neurons=build_parser(__doc__, neurons=200).parse_args().neurons)
    sources, targets, weights = workload.draw_edges()
    edges = np.searchsorted(sources, np.arange(workload.neurons + 1)), targets, weights
    settings = (
        workload.rate,
        workload.decay,
        workload.noise,
        workload.mean_delay,
        np.random.default_rng(0),
    )
    simulate_network(*edges, 0.0, *settings)  # compiles
    for _ in iterate_turns():
        (sent, signals), seconds = time_call(simulate_network, *edges, workload.duration, *settings)
        print_result(PEER, work=sent, unit="signals", seconds=seconds, signal_spread=signals.std())


if __name__ == "__main__":
    main()
