"""The benchmarks are too slow to run as tests, but must stay importable."""

import subprocess
import sys
from pathlib import Path

BENCHMARK_DIRECTORY = Path(__file__).parents[1] / "benchmarks"


def test_every_benchmark_can_be_imported():
    modules = [path.stem for path in BENCHMARK_DIRECTORY.glob("*.py")]
    assert "run" in modules
    command = [sys.executable, "-c", f"import {', '.join(modules)}"]
    result = subprocess.run(command, cwd=BENCHMARK_DIRECTORY, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
