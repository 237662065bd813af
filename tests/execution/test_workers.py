"""A study's results are independent of the calling context and of the type of its workers."""

import asyncio
import contextvars
import os
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import netsim as ns
from netsim.execution import processes
from netsim.scenarios import scripts

PREAMBLE = """
import sys, threading
import netsim as ns

def sweep_values(function, **options):
    return ns.sweep(function, **{"seeds": 2, "jobs": 2} | options).table["value"].tolist()
"""
PREVENT_FORK = "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
CLUSTER_OPTIONS = {
    "n_workers": 1,
    "threads_per_worker": 3,
    "processes": False,
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


def run_script(script):
    """Return the output lines of a new process, since pytest's threads can prevent forking."""
    removed_variables = ("PYTHONUNBUFFERED", "PYTHONFAULTHANDLER", *processes.THREAD_VARIABLES)
    env = {name: value for name, value in os.environ.items() if name not in removed_variables}
    command = [sys.executable, "-c", PREAMBLE + script]
    process = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(**CLUSTER_OPTIONS) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("prefix", ["", PREVENT_FORK], ids=["forked", "spawned"])
def test_script_values_keep_their_identity_and_output_is_flushed(prefix):
    script = """
import dataclasses, enum
Mode = enum.Enum("Mode", "A B")
Size = dataclasses.make_dataclass("Size", ["n"])
def relu(x): return max(x, 0)

def run(x, seed):
    print("ran")
    return [Mode.A, Mode.B, Size(1), relu].index(x)

print(sweep_values(run, vary={"x": [relu, Size(1), Mode.B, Mode.A]}, seeds=1))
"""
    assert run_script(prefix + script) == ["ran"] * 4 + ["[3, 2, 1, 0]"]


def test_workers_accept_annotations_that_only_a_type_checker_imports():
    script = """
import dataclasses, typing
if typing.TYPE_CHECKING:
    from decimal import Decimal

@dataclasses.dataclass
class Scale:
    factor: Decimal
    def apply(self, value: Decimal) -> Decimal: return self.factor * value

def run(level: Decimal = 1, seed: int = 0) -> Decimal:
    return Scale(3).apply(level) + seed

print(sweep_values(run, vary={"level": [2]}))
"""
    assert run_script(PREVENT_FORK + script) == ["[6, 7]"]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports are new in Python 3.15")
def test_study_with_lazy_imports_runs_in_workers_and_resumes(tmp_path):
    script = f"""
lazy import xml.sax.saxutils
lazy import package_that_is_not_installed
lazy from math import tau

def run(seed):
    if seed < 0:
        package_that_is_not_installed.run()
    return round(tau) + sum(len(xml.sax.saxutils.escape(text)) for text in "<" * seed)

for jobs in (2, 1):
    print(sweep_values(run, jobs=jobs, out={str(tmp_path)!r}))
"""
    assert run_script(PREVENT_FORK + script) == ["[6, 10]"] * 2


def test_workers_start_while_standard_error_is_not_a_file():
    script = """
import contextlib, io
with contextlib.redirect_stderr(io.StringIO()):
    print(sweep_values(lambda seed: seed))
"""
    assert run_script(script) == ["[0, 1]"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forking_is_possible_after_a_study():
    script = """
from netsim.execution.processes import can_fork
print(all(sweep_values(lambda seed: seed, progress=False) and can_fork() for _ in range(30)))
"""
    assert run_script(script) == ["True"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_native_thread_prevents_forking():
    """Polars has such threads, and a forked worker would deadlock waiting for them."""
    script = """
import ctypes
from netsim.execution.processes import can_fork
print(can_fork())
libc = ctypes.CDLL(None)
libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.sleep, ctypes.c_void_p(1000))
print(threading.active_count(), can_fork())
"""
    assert run_script(script) == ["True", "1 False"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_sigint_during_a_fork_stops_the_study():
    script = """
import multiprocessing, os, signal
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
for _ in range(3):
    try:
        sweep_values(lambda seed: seed)
    except KeyboardInterrupt:
        print("stopped", multiprocessing.active_children())
"""
    assert run_script(script) == ["stopped []"] * 3


def test_parallel_numba_function_can_be_swept_after_a_call():
    script = """
import numba, numpy as np
total = numba.njit(lambda n: np.ones(n).sum(), parallel=True)
total(3)
print(sweep_values(lambda seed: total(seed + 5)))
"""
    assert run_script(script) == ["[5.0, 6.0]"]


def test_library_imported_in_a_run_is_limited_to_one_thread():
    script = """
def run(seed):
    import scipy.linalg, threadpoolctl
    return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
print(sweep_values(run))
"""
    assert run_script(PREVENT_FORK + script) == ["[1, 1]"]


def test_study_in_a_joblib_worker_starts_no_processes():
    def run_study():
        return ns.sweep(lambda seed: os.getpid(), seeds=2, jobs=2).table["value"] == os.getpid()

    (is_same_process,) = joblib.Parallel(2)([joblib.delayed(run_study)()])
    assert is_same_process.tolist() == [True, True]


def test_pickling_errors_name_their_cause(monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "can_fork", lambda: False)
    with pytest.raises(ns.InputError, match=r"cannot send .*lock.*jobs=1"):
        ns.sweep(lambda x, seed: 1, vary={"x": [threading.Lock()]}, jobs=2)
    (tmp_path / "deleted_module.py").write_text("def run(seed): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    run = __import__("deleted_module").run
    (tmp_path / "deleted_module.py").unlink()
    with pytest.raises(ns.InputError, match="No module named 'deleted_module'"):
        ns.sweep(run, jobs=2)


def test_concurrent_studies_restore_thread_limits_and_warning_filters():
    first_started, second_started, first_finished = (threading.Event() for _ in range(3))

    def run_study(started, can_finish):
        def run(seed):
            started.set()
            assert can_finish.wait(10)
            return max((pool["num_threads"] for pool in threadpool_info()), default=1)

        return ns.sweep(run, seeds=1, jobs=1, progress=False).table["value"].item()

    ns.sweep(lambda seed: seed, jobs=1)  # its imports add filters
    with ThreadPoolExecutor(2) as threads:
        before = threadpool_info(), list(warnings.filters)
        first = threads.submit(run_study, first_started, second_started)
        assert first_started.wait(30)
        second = threads.submit(run_study, second_started, first_finished)
        assert first.result() == 1
        first_finished.set()
        assert second.result() == 1
        assert (threadpool_info(), warnings.filters) == before


def test_dask_threads_give_identical_results_and_warnings(client):
    def run(seed):
        time.sleep(0.02 * (1 + seed % 3))
        x = np.random.default_rng(seed).normal(size=100_000)
        return x @ x if seed else np.inf

    tables = []
    for workers in ({"client": client}, {"jobs": 1}):
        with pytest.warns(ns.NetsimWarning, match="1 of 9 runs diverged"):
            tables.append(ns.sweep(run, seeds=9, **workers).table)
    assert tables[0].equals(tables[1])


def test_closed_client_raises_a_cluster_error(client):
    client.close()
    with pytest.raises(ns.NetsimError, match=r"the cluster failed.*closed"):
        ns.sweep(lambda seed: seed, client=client)


def test_asynchronous_client_raises_input_error():
    distributed = pytest.importorskip("distributed")

    async def main():
        async with (
            distributed.LocalCluster(**CLUSTER_OPTIONS, asynchronous=True) as cluster,
            distributed.Client(cluster, asynchronous=True) as client,
        ):
            with pytest.raises(ns.InputError, match="asynchronous"):
                ns.sweep(lambda seed: seed, client=client)

    asyncio.run(main())


@pytest.mark.parametrize("names", [[1, "1", 2.5], [("a", 1), ("a", 2), ("b", 1)]], ids=str)
def test_study_distinguishes_labels_of_any_type(names):
    iris = ns.read_table("iris")
    class_indices = np.unique(iris.y, return_inverse=True)[1]
    model = ns.LVQ(presentations=200)
    labels = [names[index] for index in class_indices]
    result = ns.sweep(model, iris.X, labels, seeds=3, jobs=1).table
    ranks = model.fit(iris.X, labels).classes_.tolist()
    assert len(ranks) == 3
    assert result.equals(
        ns.sweep(model, iris.X, [*map(ranks.index, labels)], seeds=3, jobs=1).table
    )


def test_study_does_not_suppress_warnings_of_other_threads():
    def fit_without_winners():
        ns.Quantizer(presentations=20, input_loss=1).fit(np.eye(4))

    def run(seed):
        fit_without_winners()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(contextvars.Context().run, fit_without_winners).result()
        return seed

    with pytest.warns(ns.NetsimWarning, match="no winner") as caught:
        ns.sweep(run, seeds=2, jobs=1)
    assert len(caught) == 2


def test_script_imports_sibling_modules_in_spawned_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "can_fork", lambda: False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "sibling_module.py").write_text("def double(x): return 2 * x")
    script = "import sibling_module\ndef scenario(seed=0): return sibling_module.double(seed)"
    (tmp_path / "script.py").write_text(script)
    result = ns.sweep(scripts.load_scenario(tmp_path / "script.py"), seeds=3, jobs=2)
    assert result.table["value"].tolist() == [0, 2, 4]


def test_progress_bar_starts_no_thread():
    script = (
        "import sys, threading\n"
        "sys.stderr.isatty = lambda: True\n"
        "from netsim.simulation import progress\n"
        "progress.QUIET_SECONDS = 0\n"
        "progress.Progress(lambda: 1, 2, 'runs', '').update()\n"
        "print(threading.active_count())"
    )
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    assert "runs/s" in process.stderr
    assert process.stdout == "1\n"
