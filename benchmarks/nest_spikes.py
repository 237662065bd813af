"""Compare netsim with NEST's `iaf_psc_exp_ps`, spike for spike, on a small recurrent network.

    python benchmarks/nest_spikes.py --peers-python PATH

PATH is a Python with NEST, in which this script runs again to simulate with NEST. Times are in ms
and potentials in mV. The exit status is 1 unless all spike times agree to within `--within`.
"""

import argparse
import json
import os
import subprocess
import sys

import numpy as np

NEURONS = 50
INPUTS = 10
TICK = 0.1
TAU = 20.0
TAU_SYNAPSE = 5.0
REFRACTORY = 2.0
THRESHOLD = 15.0
BIAS = 14.0


def generate_network(
    duration: float, seed: int
) -> tuple[np.ndarray, list[np.ndarray], list[tuple]]:
    """Return initial potentials, external spike trains, and (source, target, weight, delay) edges.

    Node NEURONS + j sends neuron j's external train. A fifth of the neurons are inhibitory. NEST
    requires delays on its time grid, but not spike times.
    """
    rng = np.random.default_rng(seed)
    edges = []
    for j in range(NEURONS):
        edges.append((NEURONS + j, j, 4.0, 1.0))
        for i in rng.choice(NEURONS, INPUTS, replace=False).tolist():
            edges.append((i, j, 2.0 if i % 5 else -9.0, TICK * int(rng.integers(5, 31))))
    counts = rng.poisson(0.1 * duration, NEURONS)
    trains = [np.sort(rng.uniform(TICK, duration, count)) for count in counts]
    return rng.uniform(0, THRESHOLD, NEURONS), trains, edges


def run_netsim(duration: float, seed: int, engine: str) -> list[np.ndarray]:
    """Return each neuron's spike times in netsim."""
    import networkx as nx

    import netsim as ns

    potentials, trains, edges = generate_network(duration, seed)
    lif_settings = {"tau": TAU, "tau_synapse": TAU_SYNAPSE, "refractory": REFRACTORY, "bias": BIAS}
    neurons = [ns.LIF(threshold=THRESHOLD, potential=v, **lif_settings) for v in potentials]
    graph = nx.DiGraph()
    for node, neuron in enumerate([*neurons, *map(ns.SpikeTimes, trains)]):
        graph.add_node(node, neuron=neuron)
    for source, target, weight, delay in edges:
        graph.add_edge(source, target, weight=weight, link=ns.Link(delay))
    sim = ns.Simulation(graph, engine=engine)
    spikes = sim.record_spikes(range(NEURONS))
    sim.run(duration)
    return [spikes.of(j)[0] for j in range(NEURONS)]


def run_nest(duration: float, seed: int) -> dict:
    """Return NEST's version and each neuron's spike times in NEST."""
    os.environ["PYNEST_QUIET"] = "1"
    import nest

    potentials, trains, edges = generate_network(duration, seed)
    nest.verbosity = nest.VerbosityLevel.ERROR
    nest.set(resolution=TICK)
    # With C_m equal to tau_m, a current of 1 pA holds the potential at 1 mV.
    membrane = {"C_m": TAU, "tau_m": TAU, "E_L": 0.0, "V_reset": 0.0, "V_th": THRESHOLD}
    other_settings = {
        "tau_syn_ex": TAU_SYNAPSE,
        "tau_syn_in": TAU_SYNAPSE,
        "t_ref": REFRACTORY,
        "I_e": BIAS,
    }
    neurons = nest.Create("iaf_psc_exp_ps", NEURONS, membrane | other_settings)
    neurons.V_m = potentials
    generator_settings = [{"precise_times": True, "spike_times": train} for train in trains]
    nodes = neurons + nest.Create("spike_generator", NEURONS, generator_settings)
    for source, target, weight, delay in edges:
        nest.Connect(nodes[source], nodes[target], syn_spec={"weight": weight, "delay": delay})
    recorder = nest.Create("spike_recorder")
    nest.Connect(neurons, recorder)
    nest.Simulate(duration + 10)  # spikes reach the recorder after a delay
    times, senders = (np.array(recorder.events[name]) for name in ("times", "senders"))
    spike_trains = [np.sort(times[(senders == j) & (times < duration)]) for j in neurons.tolist()]
    return {"version": nest.__version__, "trains": [train.tolist() for train in spike_trains]}


def main() -> None:
    """Run both simulators, and print the differences between their spike times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers-python", default=sys.executable)
    parser.add_argument("--duration", type=float, default=2000.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--within", type=float, default=1e-9)
    parser.add_argument("--nest-half", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.nest_half:
        print(json.dumps(run_nest(options.duration, options.seed)))
        return
    command = [options.peers_python, __file__, "--nest-half", *sys.argv[1:]]
    peer = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if peer.returncode:
        sys.exit(f"{options.peers_python} could not run NEST. Pass another with --peers-python.")
    nest_result = json.loads(peer.stdout.splitlines()[-1])
    nest_trains = nest_result["trains"]
    max_difference = 0.0
    print(f"NEST {nest_result['version']}: {sum(map(len, nest_trains)):,} spikes")
    for engine in ("agents", "fused"):
        netsim_trains = run_netsim(options.duration, options.seed, engine)
        if list(map(len, netsim_trains)) != list(map(len, nest_trains)):
            spike_count = sum(map(len, netsim_trains))
            sys.exit(f"{engine}: {spike_count:,} spikes, and some neuron's count differs")
        differences = np.abs(np.concatenate(netsim_trains) - np.concatenate(nest_trains))
        max_difference = max(max_difference, differences.max())
        print(
            f"{engine}: {len(differences):,} spikes, which differ from NEST's by "
            f"{np.median(differences):.1e} ms in the median and {differences.max():.1e} at most"
        )
    sys.exit(int(max_difference > options.within))


if __name__ == "__main__":
    main()
