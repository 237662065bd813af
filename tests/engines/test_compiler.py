"""Results do not depend on the state of the compiler or of its cache."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from generated import generate_graph
from numba.core.caching import IndexDataCacheFile

import netsim as ns
from netsim.engines.fused.jit.cache import compile_cached


def double(x):
    return 2 * x


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def compile_double():
    return compile_cached(double, numba.int64(numba.int64))


@pytest.mark.parametrize("extension", ["nbi", "nbc"])
@pytest.mark.parametrize("kept_byte_count", [0, 40])
def test_truncated_cache_file_is_rebuilt(cache_directory, extension, kept_byte_count):
    compile_double()
    (path,) = cache_directory.rglob(f"*.{extension}")
    path.write_bytes(path.read_bytes()[:kept_byte_count])
    assert compile_double()(4) == 8
    assert sum(compile_double().stats.cache_hits.values()) == 1


def test_compilation_succeeds_when_the_disk_is_full(cache_directory, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", raise_disk_full)
    assert compile_double()(4) == 8


def test_disabled_jit_gives_identical_results(tmp_path):
    script = (
        "import netsim as ns; from generated import generate_graph;"
        "print([ns.Simulation(generate_graph(seed), seed, 'fused').run(9).weights().tolist()"
        " for seed in (1, 2)])"
    )
    python_path = os.pathsep.join(
        map(str, (Path(__file__).parents[1], Path(ns.__file__).parents[1]))
    )
    environment = {"PYTHONPATH": python_path, "NUMBA_CACHE_DIR": str(tmp_path)}
    environment["NUMBA_DISABLE_JIT"] = "1"
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment)
    expected = [
        ns.Simulation(generate_graph(seed), seed).run(9).weights().tolist() for seed in (1, 2)
    ]
    assert output.decode().strip() == str(expected)
