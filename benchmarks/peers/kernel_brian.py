"""Build a network in Brian2's C++ standalone mode, and run it."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import brian2 as b2
from harness import iterate_turns


def configure_standalone(tick: b2.Quantity, threads: int = 1) -> None:
    """Select the standalone device, with the time step `tick` and `threads` threads."""
    b2.set_device("cpp_standalone", build_on_run=False)
    # One thread is fastest without OpenMP, which Brian2 selects with 0 threads.
    b2.prefs.devices.cpp_standalone.openmp_threads = threads if threads > 1 else 0
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = [f"-j{os.cpu_count()}"]
    b2.defaultclock.dt = tick
    b2.seed(1)


def time_standalone_runs(
    network: b2.Network, duration: b2.Quantity, scratch: Path
) -> Iterator[float]:
    """Build `network` once, and yield the seconds of the binary's main loop in each turn."""
    network.run(duration, namespace={})
    with tempfile.TemporaryDirectory(dir=scratch) as directory:
        b2.device.build(directory=directory, run=False, with_output=False)
        for _ in iterate_turns():
            b2.device.run(with_output=False)
            yield b2.device._last_run_time
