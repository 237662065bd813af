"""Measure how netsim scales with network size and duration, and its startup time."""

import gc
import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc

from ours import build_hebbian_graph, time_call, workloads

import netsim as ns


def measure_update_rate(sim: ns.Simulation, size: int, duration: float) -> float:
    """Run `sim`, whose fields have `size` neurons, for `duration`. Return updates per second."""
    _, seconds = time_call(lambda: sim.run(sim.now + duration, progress=False).weights())
    return workloads.Hebbian(size=size, duration=duration).updates / seconds


def benchmark_long_run() -> None:
    """Print the time per update and the peak memory for a short and a long run."""
    sim = ns.Simulation(build_hebbian_graph(workloads.Hebbian()), engine="fused")
    for length, duration in (("1x", 100), ("10x", 900)):
        nanoseconds = 1e9 / measure_update_rate(sim, workloads.Hebbian.size, duration)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{length} the usual length: {nanoseconds:.1f} ns an update, peak {peak:.0f} MB")


def benchmark_million_synapses() -> None:
    """Print the build time, memory and update rate of a million synapses."""
    small = build_hebbian_graph(workloads.Hebbian(size=100))
    small_rate = max(
        measure_update_rate(ns.Simulation(small, engine="fused"), 100, 100) for _ in range(3)
    )
    graph, graph_seconds = time_call(build_hebbian_graph, workloads.Hebbian(size=1000))
    sim, build_seconds = time_call(lambda: ns.Simulation(graph, engine="fused"))
    large_rate = measure_update_rate(sim, 1000, 100)
    del sim
    gc.collect()
    tracemalloc.start()
    sim = ns.Simulation(graph, engine="fused")
    retained, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del sim
    print(f"a million synapses: graph {graph_seconds:.2f} s, simulation {build_seconds:.2f} s")
    print(f"  {retained / 1e6:.0f} bytes a synapse, and {peak / 1e6:.0f} while building")
    print(f"  {large_rate / 1e6:.0f} M updates/s, against {small_rate / 1e6:.0f} M with 10,000")


def measure_wall_time(*arguments: str, repeats: int = 5, **environment: str) -> float:
    """Return the shortest wall-clock seconds of `repeats` Python runs with these `arguments`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        times.append(time.perf_counter() - start)
    return min(times)


def benchmark_startup() -> None:
    """Print the times of imports and of short commands."""
    for modules in ("numpy, simpy, networkx", "netsim", "sklearn, numba"):
        print(f"import {modules}: {measure_wall_time('-c', f'import {modules}'):.2f} s")
    for command in ("--help", "fit iris"):
        print(f"netsim {command}: {measure_wall_time('-m', 'netsim', *command.split()):.2f} s")
    with tempfile.TemporaryDirectory() as empty_cache:
        cold_seconds = measure_wall_time(
            "-m", "netsim", "fit", "iris", repeats=1, NUMBA_CACHE_DIR=empty_cache
        )
    print(f"netsim fit iris, compiling first: {cold_seconds:.1f} s")


if __name__ == "__main__":
    benchmark_long_run()
    benchmark_million_synapses()
    benchmark_startup()
