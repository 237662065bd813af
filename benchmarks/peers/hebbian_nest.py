"""The Hebbian workload's traffic in NEST, whose nearest law is STDP without noise.

Each flip is a spike, and each synapse accounts for every spike at both its ends. The weights
follow another law, so the metric to compare is the number of updates. A unit of time is 10 ms.
"""

import workloads
from harness import build_parser, iterate_turns, print_result, time_call
from kernel_nest import NEST_TICK, start_nest

MS_PER_TIME_UNIT = 10.0


def main() -> None:
    """Time the workload in NEST."""
    defaults = workloads.Hebbian()
    options = build_parser(
        __doc__, size=defaults.size, duration=defaults.duration, threads=1
    ).parse_args()
    workload = workloads.Hebbian(size=options.size, duration=options.duration)
    nest = start_nest(options.threads)
    time_constant = MS_PER_TIME_UNIT / workload.decay
    neurons = nest.Create("parrot_neuron", 2 * workload.size, {"tau_minus": time_constant})
    flips = nest.Create(
        "poisson_generator", params={"rate": 1000 * workload.rate / MS_PER_TIME_UNIT}
    )
    nest.Connect(flips, neurons, syn_spec={"delay": NEST_TICK})
    # Additive STDP is the cheapest kind.
    nest.SetDefaults("stdp_synapse", {"tau_plus": time_constant, "mu_plus": 0.0, "mu_minus": 0.0})
    synapses = {
        "synapse_model": "stdp_synapse",
        "delay": (MS_PER_TIME_UNIT * workload.draw_delays().T).clip(min=NEST_TICK).copy(order="C"),
        "weight": 50.0,
        "receptor_type": 1,  # A parrot does not repeat what arrives on this port.
    }
    nest.Connect(neurons[: workload.size], neurons[workload.size :], "all_to_all", synapses)
    nest.Prepare()
    for _ in iterate_turns():
        _, seconds = time_call(nest.Run, MS_PER_TIME_UNIT * workload.duration)
        print_result(
            f"NEST {nest.__version__}, STDP without noise",
            work=workload.updates,
            unit="updates",
            seconds=seconds,
            threads=options.threads,
            counted_updates=int(nest.local_spike_counter) * workload.size,
        )


if __name__ == "__main__":
    main()
