"""The scenario `synaptic_competition` in Brian2's C++ standalone mode. Times are in ms.

Each run is one neuron with 1,000 Poisson inputs of its own. For each metric that the scenario
compares, this prints the mean and the standard deviation over the runs.
"""

import brian2 as b2
import numpy as np
from harness import add_scratch_option, build_parser, print_result, time_call

INPUTS = 1000
RATE = 0.015
MAX_WEIGHT = 0.6
NEURON_EQUATIONS = """
dv/dt = (current - 74 - v) / (10 * ms) : 1
dcurrent/dt = -current / (5 * ms) : 1
"""
SYNAPSE_EQUATIONS = """
w : 1
dup/dt = -up / (20 * ms) : 1 (event-driven)
ddown/dt = -down / (20 * ms) : 1 (event-driven)
"""


def build_inputs(
    count: int, ticks: int, tick: float, rng: np.random.Generator
) -> b2.SpikeGeneratorGroup:
    """Return `count` Poisson sources for `ticks` steps of `tick` ms, at most one spike per step."""
    slots = np.unique(rng.integers(count * ticks, size=rng.poisson(RATE * count * ticks * tick)))
    steps, senders = np.divmod(slots, count)
    return b2.SpikeGeneratorGroup(count, senders, steps * tick * b2.ms, sorted=True)


def main() -> None:
    """Run the scenario in Brian2, and print its metrics."""
    options = add_scratch_option(
        build_parser(__doc__, runs=10, seconds=100.0, tick=0.01)
    ).parse_args()
    runs = options.runs
    duration = 1000 * options.seconds
    rng = np.random.default_rng(0)
    b2.set_device("cpp_standalone", directory=str(options.scratch / "competition"))
    b2.defaultclock.dt = options.tick * b2.ms
    sources = build_inputs(runs * INPUTS, round(duration / options.tick), options.tick, rng)
    neurons = b2.NeuronGroup(
        runs, NEURON_EQUATIONS, threshold="v >= -54", reset="v = -60", method="exact"
    )
    neurons.v = -60
    synapses = b2.Synapses(
        sources,
        neurons,
        SYNAPSE_EQUATIONS,
        on_pre="current_post += w; up += 0.01 * top; w = clip(w - down, 0, top)",
        on_post="down += 0.0105 * top; w = clip(w + up, 0, top)",
        namespace={"top": MAX_WEIGHT},
    )
    synapses.connect(i=np.arange(runs * INPUTS), j=np.arange(runs * INPUTS) // INPUTS)
    synapses.w = rng.uniform(0, MAX_WEIGHT, runs * INPUTS)
    spikes = b2.SpikeMonitor(neurons)
    _, seconds = time_call(b2.Network(sources, neurons, synapses, spikes).run, duration * b2.ms)

    relative_weights = synapses.w[:].reshape(runs, INPUTS) / MAX_WEIGHT
    late_spike_counts = np.bincount(spikes.i[spikes.t / b2.ms >= duration / 2], minlength=runs)
    metrics = {
        "weak": (relative_weights < 0.1).mean(axis=1),
        "strong": (relative_weights > 0.9).mean(axis=1),
        "mean_weight": relative_weights.mean(axis=1),
        "late_hz": late_spike_counts / (options.seconds / 2),
    }
    print_result(
        f"Brian2 {b2.__version__} standalone, step {options.tick} ms",
        work=runs,
        unit="runs",
        seconds=seconds,
        tenths=(np.histogram(relative_weights, 10, (0, 1))[0] / relative_weights.size)
        .round(3)
        .tolist(),
        **{name: [round(x.mean(), 4), round(x.std(ddof=1), 4)] for name, x in metrics.items()},
    )


if __name__ == "__main__":
    main()
