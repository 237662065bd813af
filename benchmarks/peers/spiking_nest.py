"""The spiking network in NEST, with precise spike times. Each run resumes the previous one.

NEST rounds the delays to its tick.
"""

import workloads
from harness import build_parser, iterate_turns, print_result, time_call
from kernel_nest import start_nest


def main() -> None:
    """Time the workload in NEST."""
    options = build_parser(__doc__, neurons=4000, threads=1).parse_args()
    workload = workloads.Spiking(neurons=options.neurons)
    nest = start_nest(options.threads)
    settings = {
        "E_L": 0.0,
        "C_m": workload.tau,  # so that the resistance is 1
        "tau_m": workload.tau,
        "tau_syn_ex": workload.tau_synapse,
        "tau_syn_in": workload.tau_synapse,
        "V_th": workload.threshold,
        "V_reset": workload.reset,
        "t_ref": workload.refractory,
    }
    nest.Create("iaf_psc_exp_ps", workload.neurons, settings).V_m = workload.draw_potentials()
    sources, targets, weights, delays = workload.draw_edges()
    nest.Connect(sources + 1, targets + 1, "one_to_one", {"weight": weights, "delay": delays})
    nest.Prepare()
    for _ in iterate_turns():
        _, seconds = time_call(nest.Run, workload.duration)
        print_result(
            f"NEST {nest.__version__}, precise times",
            seconds=seconds,
            threads=options.threads,
            **workload.compute_metrics(int(nest.local_spike_counter)),  # of the last run alone
        )


if __name__ == "__main__":
    main()
