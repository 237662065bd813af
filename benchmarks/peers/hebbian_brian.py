"""The Hebbian workload in Brian2's C++ standalone mode, with a manually coded exact step.

Brian2's own integration of the noisy equation would update every synapse on every tick. Here a
synapse updates only when a flip reaches it, at times rounded to a tick. A unit of time is a second.
"""

import brian2 as b2
import numpy as np
import workloads
from harness import add_scratch_option, build_parser, print_result
from kernel_brian import configure_standalone, time_standalone_runs

TICK = 0.01

ON_FLIP = """
retention = exp(decay * (last_time - t))
noise = stationary_sd * sqrt(1 - retention * retention) * randn()
m = fixed_point + retention * (m - fixed_point) + noise
fixed_point = -fixed_point
last_time = t
"""


def build_network(
    workload: workloads.Hebbian, rng: np.random.Generator
) -> tuple[b2.Network, b2.Synapses]:
    """Build the network. Each synapse stores pre * post / decay, which every flip negates."""
    size = workload.size
    telegraphs = b2.NeuronGroup(
        2 * size,
        "flip_time : second",
        threshold="t >= flip_time",
        reset="flip_time -= log(1 - rand()) / rate",
        namespace={"rate": workload.rate * b2.Hz},
    )
    telegraphs.flip_time = rng.exponential(1 / workload.rate, 2 * size) * b2.second
    synapses = b2.Synapses(
        telegraphs,
        telegraphs,
        "m : 1 \n fixed_point : 1 \n last_time : second",
        on_pre=ON_FLIP,
        on_post=ON_FLIP,
        namespace={
            "decay": workload.decay * b2.Hz,
            "stationary_sd": compute_stationary_sd(workload),
        },
    )
    sources, targets = np.indices((size, size)).reshape(2, -1)
    synapses.connect(i=sources, j=size + targets)
    synapses.fixed_point = np.outer(*rng.choice([-1, 1], (2, size))).ravel() / workload.decay
    synapses.pre.delay = workload.draw_delays().ravel() * b2.second
    return b2.Network(telegraphs, synapses), synapses


def compute_stationary_sd(workload: workloads.Hebbian) -> float:
    """Return the standard deviation of a weight under constant signals."""
    return workload.noise / (2 * workload.decay) ** 0.5


def sample_final_weights(
    workload: workloads.Hebbian, synapses: b2.Synapses, rng: np.random.Generator
) -> np.ndarray:
    """Return the weights, each advanced from its last flip to the end of the run."""
    retention = np.exp(workload.decay * (synapses.last_time_[:] - workload.duration))
    fixed_point = synapses.fixed_point[:]
    mean = fixed_point + retention * (synapses.m[:] - fixed_point)
    return rng.normal(mean, compute_stationary_sd(workload) * np.sqrt(1 - retention**2))


def main() -> None:
    """Time the workload in Brian2."""
    defaults = workloads.Hebbian()
    options = build_parser(__doc__, size=defaults.size, duration=defaults.duration, threads=1)
    options = add_scratch_option(options).parse_args()
    workload = workloads.Hebbian(size=options.size, duration=options.duration)
    configure_standalone(TICK * b2.second, options.threads)
    rng = np.random.default_rng(1)
    network, synapses = build_network(workload, rng)
    for seconds in time_standalone_runs(network, workload.duration * b2.second, options.scratch):
        print_result(
            f"Brian2 {b2.__version__} standalone",
            work=workload.updates,
            unit="updates",
            seconds=seconds,
            threads=options.threads,
            variance=sample_final_weights(workload, synapses, rng).var(),
        )


if __name__ == "__main__":
    main()
