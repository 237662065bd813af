"""The spiking network in Brian2's C++ standalone mode, with times rounded to a tick in ms."""

import brian2 as b2
import workloads
from harness import add_scratch_option, build_parser, print_result
from kernel_brian import configure_standalone, time_standalone_runs


def main() -> None:
    """Time the workload in Brian2."""
    options = add_scratch_option(
        build_parser(__doc__, neurons=4000, threads=1, tick=0.1)
    ).parse_args()
    workload = workloads.Spiking(neurons=options.neurons)
    configure_standalone(options.tick * b2.ms, options.threads)
    neurons = b2.NeuronGroup(
        workload.neurons,
        f"""dv/dt = (current - v) / ({workload.tau} * ms) : 1 (unless refractory)
        dcurrent/dt = -current / ({workload.tau_synapse} * ms) : 1""",
        threshold=f"v > {workload.threshold}",
        reset=f"v = {workload.reset}",
        refractory=workload.refractory * b2.ms,
        method="exact",
    )
    neurons.v = workload.draw_potentials()
    sources, targets, weights, delays = workload.draw_edges()
    synapses = b2.Synapses(neurons, neurons, "weight : 1", on_pre="current_post += weight")
    synapses.connect(i=sources, j=targets)
    synapses.weight = weights
    synapses.delay = delays * b2.ms
    counter = b2.SpikeMonitor(neurons, record=False)
    network = b2.Network(neurons, synapses, counter)
    for seconds in time_standalone_runs(network, workload.duration * b2.ms, options.scratch):
        print_result(
            f"Brian2 {b2.__version__} at {options.tick:g} ms",
            seconds=seconds,
            threads=options.threads,
            repeats_first_run=True,  # netsim and NEST resume, at a stationary rate
            **workload.compute_metrics(int(counter.num_spikes)),
        )


if __name__ == "__main__":
    main()
