"""A resumed study never returns runs of other code or data."""

import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import netsim as ns
from netsim.cli import main
from netsim.studies.encoding import describe_value
from netsim.studies.fingerprint import compute_fingerprint

PREAMBLE = """
import dataclasses, enum, functools, pathlib, sys, threading, types
import networkx as nx, scipy.stats
import netsim as ns
"""
# Each defines `value`, which returns the number that replaces NUMBER.
SCRIPTS = {
    "dict": "d = {'n': NUMBER}\ndef value(): return d['n']",
    "graph": "g = nx.path_graph(NUMBER)\ndef value(): return len(g)",
    "model": "m = ns.LVQ(NUMBER)\ndef value(): return m.prototypes",
    "module": "m = types.ModuleType('m')\nm.n = NUMBER\ndef value(): return m.n",
    "file": "p = pathlib.Path('n')\np.write_text('NUMBER')\ndef value(): return int(p.read_text())",
    "attribute": "class A:\n def __init__(self): self.n = NUMBER\ndef value(): return A().n",
    "cached": "@functools.cache\ndef value(): return NUMBER",
    "holds a lock": "s = types.SimpleNamespace(lock=threading.Lock(), n=NUMBER)\n"
    "def value(s=s): return s.n",
    "set": "s = {'a', 'b', 'c', 'NUMBER'}\ndef value(): return int(min(s))",
    "nested code": "n = NUMBER\ndef value(): return sum(n for _ in range(1))",
    "property": "class A:\n n = property(lambda self: NUMBER)\ndef value(): return A().n",
    "enum": "E = enum.Enum('E', {'A': NUMBER})\ndef value(): return E.A.value",
    "dataclass": "@dataclasses.dataclass\nclass A:\n n: int = NUMBER\ndef value(): return A().n",
    "distribution": "def value(d=scipy.stats.norm(NUMBER)): return d.mean()",
}
SCENARIO_SOURCE = "\ndef scenario(x=0, seed=0): return value() if x == 2 else x"


def build_scenario(name, number):
    namespace = {"__name__": "__main__"}
    exec(PREAMBLE + SCRIPTS[name].replace("NUMBER", str(number)) + SCENARIO_SOURCE, namespace)
    return namespace["scenario"]


def read_files(directory):
    return {file: file.read_bytes() for file in directory.iterdir()}


@pytest.fixture(autouse=True)
def use_empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", SCRIPTS)
def test_edited_study_gets_a_new_directory_and_preserves_the_old(name):
    def run_sweep(number, out=True):
        return ns.sweep(build_scenario(name, number), vary={"x": [0, 2]}, seeds=2, jobs=1, out=out)

    first = run_sweep(3)
    before = read_files(first.folder)
    edited = run_sweep(4)
    assert edited.table["value"].tolist() == [0, 0, 4, 4]
    assert run_sweep(3).folder == first.folder != edited.folder == run_sweep(4).folder
    with pytest.raises(ns.InputError, match=r"had value 3.0 and now has 4.0"):
        run_sweep(4, out=first.folder)
    assert read_files(first.folder) == before


def test_command_reruns_an_edited_graph():
    script = """import netsim as ns
GRAPH = ns.hebbian_graph([ns.Constant()], [ns.Constant()], law=ns.SignalHebbian(decay=DECAY))
def scenario(seed=0): return ns.Simulation(GRAPH, seed).run(30).weights()[0]
"""
    for decay in (1, 4):
        Path("own.py").write_text(script.replace("DECAY", str(decay)))
        result = CliRunner().invoke(main, "sweep own.py --seeds 2 --jobs 1 --no-report --json")
        assert json.loads(result.stdout)["summary"][0]["mean"] == pytest.approx(1 / decay)


def test_edit_of_the_function_is_detected_without_reruns():
    ns.sweep(lambda seed: seed == 1, seeds=5, jobs=1, out="out")
    with pytest.raises(ns.InputError, match=r"function\.code"):
        ns.sweep(lambda seed: seed == 2, seeds=5, jobs=1, out="out")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x[:100]", "x[:900]"),
        ("x[1:, ::2]", "x[1:, ::3]"),
        ("x // 1", "x // 1.0"),
        ("x in {'a', 'b', 'c'}", "x in {'a', 'b', 'd'}"),
        ("x == b'a'", "x == b'b'"),
        ("x * 1j", "x * 2j"),
        ("sum(row[:100] for row in x)", "sum(row[:900] for row in x)"),
    ],
)
def test_code_digest_depends_on_every_constant(before, after):
    assert describe_value(eval(f"lambda x: {before}")) != describe_value(eval(f"lambda x: {after}"))
    assert describe_value(eval(f"lambda x: {before}")) == describe_value(
        eval(f"\n\nlambda x: ({before})")
    )


@pytest.mark.parametrize("name", [name for name in SCRIPTS if name != "file"])
def test_edit_that_changes_one_run_is_detected(name):
    """The results are all distinct, so a sample of one run would miss the edit."""

    def run_sweep(number):
        scenario = build_scenario(name, number)
        return ns.sweep(
            lambda seed: scenario(2) if seed == 0 else 10 + seed, seeds=30, jobs=1, out="out"
        )

    run_sweep(3)
    with pytest.raises(ns.InputError, match="with seed 0"):
        run_sweep(4)


def test_edit_of_a_file_that_changes_few_binary_results_is_detected():
    """Files are not fingerprinted. 64 reruns miss this edit with a probability below 0.8**64."""

    def run_trial(offset, seed):
        threshold = float(Path("threshold").read_text()) - offset
        return float(np.random.default_rng(seed).random() < threshold)

    for index in range(20):
        seeds = range(50 * index, 50 * index + 50)
        options = {"vary": {"offset": [0, 0.1]}, "seeds": seeds, "jobs": 1, "out": str(index)}
        Path("threshold").write_text("0.9")
        ns.sweep(run_trial, **options)
        Path("threshold").write_text("0.7")
        with pytest.raises(ns.InputError, match="other code or data"):
            ns.sweep(run_trial, **options)


@pytest.mark.parametrize(
    ("modulus", "expected_rerun_count"), [(1000, 2), (2, 2 * 20), (1, 2 + 100)], ids=str
)
def test_rerun_count_grows_as_results_repeat(modulus, expected_rerun_count):
    """Two equally frequent results need 20 reruns of a configuration, since 2**-20 < 1e-6 < 2**-19.

    Constant results are limited to a tenth of the 1,000 saved runs.
    """
    calls = []  # a log that the runs modify must not cause a full verification

    def run(x, seed):
        calls.append(seed)
        return seed % modulus

    for _ in range(2):
        ns.sweep(run, vary={"x": [0, 1]}, seeds=500, jobs=1, out="out")
    assert len(calls) == 1000 + expected_rerun_count


def test_change_that_affects_no_result_is_verified_once():
    options = {"comment": "first"}

    def count_calls():
        Path("calls").write_text("")
        ns.sweep(run, seeds=10, jobs=1, out="out")
        return len(Path("calls").read_text().split())

    def run(seed):
        with Path("calls").open("a") as calls:
            print(options["comment"], file=calls)
        return seed

    assert [count_calls(), count_calls()] == [10, 1]
    options["comment"] = "second"
    assert [count_calls(), count_calls()] == [10, 1]


def test_fingerprint_of_too_deep_a_structure_matches_no_other():
    nested = []
    for _ in range(200_000):
        nested = [nested]
    assert compute_fingerprint(nested) != compute_fingerprint(nested)


def test_tolerance_detects_an_edit_that_affects_only_nonzero_faults():
    parameters = {}

    def find_limit(value):
        parameters["slope"] = value
        options = {"faults": {"x": (0, 1)}, "drop": 0.5, "seeds": 2, "jobs": 1, "out": True}
        return (
            ns.tolerance(lambda x, seed: -parameters["slope"] * x, **options).limits["limit"].item()
        )

    assert [find_limit(1), find_limit(2), find_limit(1)] == pytest.approx([0.5, 0.25, 0.5])
    assert len(list(Path().iterdir())) == 2


def test_failed_run_is_retried():
    def run_sweep():
        return ns.sweep(lambda seed: int(Path("n").read_text()), seeds=2, jobs=1, out="out")

    with pytest.warns(ns.NetsimWarning, match="2 of 2 runs failed"):
        run_sweep()
    Path("n").write_text("7")
    assert run_sweep().table["value"].tolist() == [7, 7]
    assert ns.load_study("out").table["status"].tolist() == ["ok", "ok"]


def test_descriptions_and_fingerprints_are_equal_in_every_process():
    program = (
        "from netsim.studies.fingerprint import compute_fingerprint\n"
        "from netsim.studies.encoding import describe_value\n" + PREAMBLE
    )
    for script in SCRIPTS.values():
        program += script.replace("NUMBER", "1") + SCENARIO_SOURCE
        program += "\nprint(describe_value(scenario), compute_fingerprint(scenario))\n"
    output = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    scenarios = [build_scenario(name, 1) for name in SCRIPTS]
    expected = [f"{describe_value(each)} {compute_fingerprint(each)}" for each in scenarios]
    assert output.splitlines() == expected


def test_opaque_values_are_identified_by_index_and_verified():
    calls = []

    def run_sweep(*sizes):
        vary = {"graph": map(nx.path_graph, sizes)}
        options = {"vary": vary, "seeds": 3, "jobs": 1, "out": "out"}
        return ns.sweep(lambda graph, seed: calls.append(seed) or len(graph), **options).table

    for _ in range(2):
        assert run_sweep(3, 4)["value"].tolist() == [3, 3, 3, 4, 4, 4]
    assert sorted(calls[6:]) == sorted(calls[:6])  # constant results are all verified
    assert ns.load_study("out").table["graph"][::3].tolist() == ["Graph 1", "Graph 2"]
    with pytest.raises(ns.InputError, match="other code or data"):
        run_sweep(4, 3)


def test_value_that_runs_mutate_is_saved_in_its_initial_state():
    def run_sweep(**options):
        vary = {"rng": [np.random.default_rng(1)]}
        return ns.sweep(lambda rng, seed: rng.random(), vary=vary, seeds=1, **options).table

    first = run_sweep(jobs=1, out="out")
    assert first.equals(run_sweep(jobs=1, out="out"))
    assert first.equals(run_sweep(jobs=2))
    assert len(Path("out/runs.jsonl").read_text().splitlines()) == 1
