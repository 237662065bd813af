"""The hidden pattern in Brian2's C++ standalone mode, with times rounded to a tick in ms."""

import brian2 as b2
import numpy as np
import workloads
from harness import add_scratch_option, build_parser, print_result
from kernel_brian import configure_standalone, time_standalone_runs


def build_spike_generator(trains: list[np.ndarray], tick: float) -> b2.SpikeGeneratorGroup:
    """Return a group that replays `trains`. Brian2 allows one spike per input and `tick`."""
    inputs = len(trains)
    keys = np.concatenate(
        [(train / tick).astype(int) * inputs + i for i, train in enumerate(trains)]
    )
    keys.sort()
    ticks, senders = np.divmod(keys[np.diff(keys, prepend=-1) > 0], inputs)
    return b2.SpikeGeneratorGroup(inputs, senders, ticks * tick * b2.ms, sorted=True)


def main() -> None:
    """Time the workload in Brian2."""
    options = add_scratch_option(
        build_parser(__doc__, seconds=workloads.Pattern.seconds, tick=0.1)
    ).parse_args()
    workload = workloads.Pattern(seconds=options.seconds)
    trains = workload.load_trains(options.scratch)
    configure_standalone(options.tick * b2.ms)
    inputs = build_spike_generator(trains, options.tick)
    neuron = b2.NeuronGroup(
        1,
        f"""dv/dt = (current - v) / ({workload.tau} * ms) : 1
        dcurrent/dt = -current / ({workload.tau_synapse} * ms) : 1""",
        threshold=f"v > {workload.threshold}",
        reset=f"v = {workload.reset}",
        method="exact",
    )
    synapses = b2.Synapses(
        inputs,
        neuron,
        f"""weight : 1
        dgain/dt = -gain / ({workload.tau_plus} * ms) : 1 (event-driven)
        dloss/dt = -loss / ({workload.tau_minus} * ms) : 1 (event-driven)""",
        on_pre=f"""current_post += weight
        weight = clip(weight - loss, 0, 1)
        gain = {workload.a_plus}
        loss = 0""",
        on_post=f"""weight = clip(weight + gain, 0, 1)
        gain = 0
        loss = {workload.a_minus}""",
    )
    synapses.connect()
    synapses.weight = workload.weight
    spikes = b2.SpikeMonitor(neuron)
    network = b2.Network(inputs, neuron, synapses, spikes)
    for seconds in time_standalone_runs(network, workload.duration * b2.ms, options.scratch):
        print_result(
            f"Brian2 {b2.__version__} at {options.tick:g} ms",
            seconds=seconds,
            **workload.compute_metrics(trains, spikes.t[:] / b2.ms),
        )


if __name__ == "__main__":
    main()
