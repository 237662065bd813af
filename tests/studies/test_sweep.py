"""Sweeps of estimators and functions: their tables, validation and journal."""

import csv
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import netsim as ns
from netsim.cli import main
from netsim.errors import suppress_warnings
from netsim.execution import processes
from netsim.studies import fits, values

IRIS = ns.read_table("iris")
VARY = {"jitter": [0, 0.5, ns.Gumbel(0.3)], "prototypes": [1, [1, 2, 3]]}


def sweep_iris(X=IRIS.X, presentations=100, **options):
    options = {"vary": VARY, "seeds": 3, "jobs": 1} | options
    return ns.sweep(ns.LVQ(presentations=presentations), X, IRIS.y, **options)


def run_command(line):
    result = CliRunner().invoke(main, [*line.split(), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("rule", ["lvq1", "ucl"])
def test_row_equals_the_fit_with_its_seed(rule, tmp_path):
    options = f"iris --rule {rule} --presentations 200 --input-loss 0.1"
    run_command(
        f"sweep {options} --vary jitter=0,0.5 --seed 4 --seeds 2 --no-report --out {tmp_path}"
    )
    table = pd.read_csv(tmp_path / "results.csv", dtype=str).iloc[:, :-2].map(float)
    assert table[["jitter", "seed"]].to_numpy().tolist() == [[0, 4], [0, 5], [0.5, 4], [0.5, 5]]
    fit = run_command(f"fit {options} --jitter 0.5 --seed 5")
    row = table.iloc[-1].drop(["jitter", "seed"]).to_dict()
    assert len(row) >= 14
    assert row == {name: fit[name] for name in row}


def test_baseline_runs_once_for_each_seed_and_setting(monkeypatch):
    calls = []
    fit = fits.PreparedFit.fit
    monkeypatch.setattr(fits.PreparedFit, "fit", lambda *a: calls.append(1) or fit(*a))
    sweep_iris(vary={"jitter": [0.5, 1, 2], "prototypes": [1, 2]})
    assert len(calls) == (3 + 1) * 2 * 3


def test_baseline_weights_diffuse_for_the_duration_of_the_run():
    """Jitter degrades the weights mainly through longer trials, which the baseline shares."""
    wine = ns.read_table("wine")
    model = ns.LVQ(3, rule=ns.LVQ1(noise=0.02), presentations=100)
    with suppress_warnings():
        table = ns.sweep(model, wine, vary={"jitter": [0, 8]}, seeds=64, jobs=1).table
    ideal, run = (table[table["jitter"] == level].reset_index() for level in (0, 8))
    diffusion = ideal["accuracy"] - run["accuracy"]
    fault = run["lockstep_accuracy"] - run["accuracy"]
    assert diffusion.mean() > 4 * stats.sem(diffusion)
    assert abs(fault.mean()) < min(4 * stats.sem(fault), diffusion.mean() / 4)
    assert ideal["lockstep_accuracy"].equals(ideal["accuracy"])


def test_interval_matches_a_paired_t_test():
    result = sweep_iris(vary={"jitter": [2.0]}, seeds=8)
    test = stats.ttest_rel(result.table["race_accuracy"], result.table["lockstep_accuracy"])
    row = result.summary.set_index("figure").loc["race_accuracy"]
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(
        tuple(test.confidence_interval())
    )


@pytest.mark.parametrize("allow_fork", [True, False])
def test_results_are_bitwise_identical_with_workers(allow_fork, tmp_path, monkeypatch):
    if not allow_fork:
        monkeypatch.setattr(processes, "can_fork", lambda: False)
    for jobs in (1, 2):
        sweep_iris(jobs=jobs, out=tmp_path / str(jobs))
    for name in ("results.csv", "summary.csv"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_truncated_journal_is_completed(tmp_path):
    expected = sweep_iris(out=tmp_path).table
    journal = tmp_path / "runs.jsonl"
    journal.write_bytes(journal.read_bytes()[:2000])
    for _ in range(2):
        pd.testing.assert_frame_equal(sweep_iris(out=tmp_path).table, expected, check_exact=True)
    assert journal.read_bytes().count(b"}\n") == len(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"presentations": 101}, "presentations was 100 and is now 101"),
        ({"X": IRIS.X + 1e-9}, "data.X"),
        ({"vary": {"jitter": [1]}}, "vary.jitter"),
        ({"seeds": 2}, "seeds"),
        ({"test_size": 0.5}, "test_size"),
    ],
)
def test_directory_with_other_settings_raises_input_error(change, message, tmp_path):
    sweep_iris(out=tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(ns.InputError, match=message):
        sweep_iris(out=tmp_path, **change)
    assert before == {file: file.read_bytes() for file in tmp_path.iterdir()}


def test_directory_with_another_function_or_unrelated_files_raises_input_error(tmp_path):
    def make_scaled_function(factor):
        return lambda seed: factor * seed

    ns.sweep(make_scaled_function(2), jobs=1, out=tmp_path)
    ns.sweep(make_scaled_function(2), jobs=1, out=tmp_path)
    with pytest.raises(ns.InputError, match="factor was 2 and is now 3"):
        ns.sweep(make_scaled_function(3), jobs=1, out=tmp_path)
    (tmp_path / "settings.json").unlink()
    with pytest.raises(ns.InputError, match=r"runs\.jsonl would be overwritten"):
        ns.sweep(make_scaled_function(2), jobs=1, out=tmp_path)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"jiter": [1]}, "Did you mean 'jitter'"),
        ({"input_loss": [0, 2]}, "input_loss must be"),
        ({"jitter": 1}, "must be a list"),
        ({"jitter": [1, 1.0]}, "twice"),
        ({"seed": [1]}, "give seeds"),
        ({"jitter": range(10**30)}, "the limit is"),
        ({"presentations": [10, 31.6]}, "integer"),
        ({"jitter": range(2000), "mismatch": range(2000)}, "the limit is"),
    ],
)
def test_invalid_grid_raises_before_anything_is_saved(vary, message, tmp_path):
    with pytest.raises(ns.InputError, match=message):
        sweep_iris(vary=vary, out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seeds", [10**9, range(10**9), range(10**30), itertools.count()], ids=str)
def test_too_many_seeds_raise_before_they_are_allocated(seeds, monkeypatch):
    monkeypatch.setattr(values, "MAX_RUNS", 1000)
    with pytest.raises(ns.InputError, match=r"seeds.*1,000"):
        ns.sweep(lambda seed: seed, seeds=seeds)


def test_integral_floats_are_converted_for_integer_parameters():
    def run(n=1, x=0.5, seed=0):
        return {"length": len(range(n)), "is_float": isinstance(x, float)}

    vary = {"n": np.geomspace(1, 256, 9), "x": [1.0]}
    table = ns.sweep(run, vary=vary, seeds=np.arange(1.0), jobs=1).table
    assert table["length"].tolist() == [2**k for k in range(9)]
    assert table["is_float"].all()
    floats, ints = (
        sweep_iris(vary={"presentations": v}) for v in (np.logspace(1, 2, 2), [10, 100])
    )
    assert floats.table.equals(ints.table)


@pytest.mark.parametrize(
    "corruption",
    [
        *({name: ...} for name in ("cell", "seed", "figures", "error")),
        *({"seed": seed} for seed in (77, "0", [0])),
        *({"figures": figures} for figures in ([], {"value": "1"}, {"value": None})),
        {"error": 3},
    ],
    ids=str,
)
def test_corrupt_journal_line_is_rerun(corruption, tmp_path):
    def run_sweep():
        return ns.sweep(lambda seed: seed + 1, seeds=2, jobs=1, out=tmp_path).table

    expected = run_sweep()
    journal = tmp_path / "runs.jsonl"
    first, second = journal.read_text().splitlines()
    line = {
        name: value for name, value in (json.loads(first) | corruption).items() if value is not ...
    }
    journal.write_text(f"{json.dumps(line)}\n[]\n{second}\n")
    assert run_sweep().equals(expected)


def test_runs_that_raise_or_diverge_are_flagged():
    def compute_reciprocal(x, seed):
        return {"x": 1 / x if x < 2 else np.inf}

    with pytest.warns(ns.NetsimWarning, match="1 of 3 runs"):
        table = ns.sweep(compute_reciprocal, vary={"x": [0, 1, 2]}, seeds=1, jobs=1).table
    assert table["status"].tolist() == ["failed", "ok", "diverged"]
    assert table["error"][0].startswith("ZeroDivisionError")
    assert table["measured_x"][1] == 1


def test_script_is_swept_and_its_text_is_escaped(tmp_path):
    script = tmp_path / "script.py"
    texts = ["=cmd|x", "<script>$x^$"]
    script.write_text(
        '"""<script>"""\ndef scenario(word, n, seed):\n'
        '    print(n)\n    return {"<script>": n * seed}\n'
    )
    printed = run_command(
        f"sweep {script} --vary word={','.join(texts)} --vary n=1,2 --seeds 3 --jobs 1 "
        f"--out {tmp_path}"
    )
    assert [row["difference"] for row in printed["summary"]] == [0, 1, 0, 1]
    with (tmp_path / "results.csv").open() as file:
        assert {row["word"] for row in csv.DictReader(file)} == {"'" + texts[0], texts[1]}
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert page.count('src="') == page.count('src="data:image/png') == 2


def test_missing_values_of_a_table_are_imputed_from_the_training_split(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 2)).round(3)
    X[::3, 0] = np.nan
    (tmp_path / "missing.csv").write_text("a,b\n" + "\n".join(f"{a},{b}" for a, b in X))
    table = ns.read_table(tmp_path / "missing.csv", label=False)
    model = ns.Quantizer(presentations=50)
    from_table, from_array, imputed = (
        ns.sweep(model, x, seeds=2, jobs=1).table for x in (table, X, table.X)
    )
    assert from_table.equals(from_array)
    assert not from_table.equals(imputed)


def test_slow_runs_are_ordered_by_seed(monkeypatch):
    seeds = []
    monkeypatch.setattr(
        fits.FitExperiment,
        "__call__",
        lambda self, cell, seed: seeds.append(seed) or {"accuracy": 1},
    )
    model = ns.LVQ(30, presentations=300_000)
    ns.sweep(model, ns.read_table("digits"), vary={"jitter": [0, 1]}, seeds=3, jobs=1)
    assert seeds == [0, 0, 1, 1, 2, 2]
