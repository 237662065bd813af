"""Measure the parallel speedup and the peak memory of the command `netsim sweep`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

MODEL_OPTIONS = "--prototypes 3 --start-pull 0"
GRID_OPTIONS = "--vary jitter=0,0.25,0.5,1,2,4 --vary inhibition_delay=0,0.25,1,4"
REPEATS = 3


def measure_command(*arguments: str) -> tuple[float, float]:
    """Return a Python command's wall-clock seconds, and its largest process's peak megabytes."""
    start_time = time.perf_counter()
    devnull = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *arguments], stdout=devnull, stderr=devnull)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(arguments)}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return round(time.perf_counter() - start_time, 2), round(usage.ru_maxrss / unit, 1)


def measure_sweep(options: str) -> tuple[float, float]:
    """Run `netsim sweep` with `options`, and return its seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as output_directory:
        return measure_command(
            *f"-m netsim sweep wine {GRID_OPTIONS} {MODEL_OPTIONS} {options}".split(),
            "--out",
            output_directory,
        )


def print_metrics(**metrics: object) -> None:
    """Print `metrics` as one line of JSON."""
    print(json.dumps(metrics), flush=True)


def time_interleaved(*commands: Callable[[], tuple[float, float]]) -> list[float]:
    """Return each command's shortest time. Runs are interleaved, so load affects all alike."""
    rounds = [[command()[0] for command in commands] for _ in range(REPEATS)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def main() -> None:
    """Print the speedup of two workers, and the memory of a small and a large sweep."""
    measure_sweep("--presentations 600 --seeds 1")  # compile, and fill the file cache
    long_run_options = "--presentations 200000 --seeds 8 --no-report"
    serial_seconds, parallel_seconds = time_interleaved(
        *(partial(measure_sweep, f"{long_run_options} --jobs {jobs}") for jobs in (1, 2))
    )
    print_metrics(
        case="192 long runs",
        one_worker=serial_seconds,
        two_workers=parallel_seconds,
        speed_up=round(serial_seconds / parallel_seconds, 2),
    )

    for seeds in (20, 200):
        megabytes = measure_sweep(f"--presentations 600 --seeds {seeds} --no-report")[1]
        print_metrics(case=f"{24 * seeds} runs", peak_megabytes=megabytes)


if __name__ == "__main__":
    main()
