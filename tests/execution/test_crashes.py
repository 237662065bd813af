"""Recovery from crashes and interrupts, with real processes, signals and clusters."""

import os
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest

import netsim as ns

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these send POSIX signals")

SCRIPT = """
import os, pathlib, signal, time

def scenario(x, seed):
    with open("calls", "a") as calls:
        print(os.getpid(), file=calls)
    while seed >= 3 and pathlib.Path("block").exists():
        time.sleep(0.02)
    if seed == 4 and pathlib.Path("crash").exists() and x == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return {"y": x * seed / 7}
"""
COMMAND = "-m netsim sweep script.py --vary x=1,2 --seeds 6 --jobs 2 --no-report --out out"
RERUN_COUNT = 2  # one saved run of each configuration


def start_sweep(directory, *flag_files):
    (directory / "script.py").write_text(SCRIPT)
    for flag_file in flag_files:
        (directory / flag_file).touch()
    command = [sys.executable, *COMMAND.split()]
    return subprocess.Popen(
        command, cwd=directory, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def read_lines(file):
    return file.read_text().split("\n")[:-1] if file.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_sweep_completes(directory, process):
    stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 0, stderr
    table = pd.read_csv(directory / "out/results.csv", converters={"y": float})
    assert table["y"].tolist() == [x * seed / 7 for x in (1, 2) for seed in range(6)]


@pytest.mark.parametrize("is_ctrl_c", [True, False])
def test_interrupted_sweep_executes_only_the_missing_runs(is_ctrl_c, tmp_path):
    process = start_sweep(tmp_path, "block")
    wait_until(lambda: len(read_lines(tmp_path / "out/runs.jsonl")) == 6)
    if is_ctrl_c:
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    stderr = process.communicate(timeout=120)[1]  # the pipe closes once the workers have exited too
    if is_ctrl_c:
        assert process.returncode == 130
        assert "saved in out" in stderr
        assert "Traceback" not in stderr
    for name in ("block", "calls"):
        (tmp_path / name).unlink()
    assert_sweep_completes(tmp_path, start_sweep(tmp_path))
    assert len(read_lines(tmp_path / "calls")) == 6 + RERUN_COUNT


def test_killed_worker_loses_no_result(tmp_path):
    process = start_sweep(tmp_path, "block")
    wait_until(lambda: len(read_lines(tmp_path / "calls")) == 8)
    os.kill(int(read_lines(tmp_path / "calls")[-1]), signal.SIGKILL)
    (tmp_path / "block").unlink()
    assert_sweep_completes(tmp_path, process)


def test_run_that_always_crashes_is_flagged_and_retried_on_resume(tmp_path):
    start_sweep(tmp_path, "crash").communicate(timeout=120)
    table = pd.read_csv(tmp_path / "out/results.csv")
    assert table[table["status"] != "ok"][["x", "seed"]].to_numpy().tolist() == [[2, 4]]
    for name in ("crash", "calls"):
        (tmp_path / name).unlink()
    assert_sweep_completes(tmp_path, start_sweep(tmp_path))
    assert len(read_lines(tmp_path / "calls")) == 1 + RERUN_COUNT


def test_cluster_that_loses_a_worker_gives_the_same_table(tmp_path):
    distributed = pytest.importorskip("distributed")
    iris = ns.read_table("iris")

    def run_sweep(**options):
        vary = {"jitter": [0, 0.5], "input_delay": [0, ns.Exponential(0.1)]}
        return ns.sweep(ns.LVQ(presentations=200), iris.X, iris.y, vary=vary, seeds=30, **options)

    def kill_halfway(pid):
        wait_until(lambda: len(read_lines(tmp_path / "runs.jsonl")) >= 50)
        os.kill(pid, signal.SIGKILL)
        saved_counts_at_kill.append(len(read_lines(tmp_path / "runs.jsonl")))

    expected = run_sweep(jobs=1).table
    saved_counts_at_kill = []
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        killer = threading.Thread(target=kill_halfway, args=(cluster.workers[0].pid,))
        killer.start()
        table = run_sweep(client=cluster.scheduler_address, out=tmp_path).table
        killer.join()
    assert saved_counts_at_kill[0] < len(expected)
    pd.testing.assert_frame_equal(table, expected, check_exact=True)
