"""Studies of every release load and resume. Never regenerate those in data/studies-*."""

import io
import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import stored_studies

import netsim as ns
from netsim.cli.inspect import inspect_study
from netsim.version import VERSION

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
NAMES = ["function-sweep", "sweep", "tolerance", "function-tolerance"]
STORED_NAMES = [f"studies-1/{name}" for name in NAMES[:3]] + [f"studies-2/{name}" for name in NAMES]


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def assert_table_matches_csv(table, file):
    stored = pd.read_csv(file).drop(columns="error", errors="ignore")
    table = pd.read_csv(io.StringIO(table.to_csv()))
    pd.testing.assert_frame_equal(table[stored.columns], stored, check_dtype=False)


@pytest.mark.parametrize("name", STORED_NAMES)
def test_finished_study_loads_all_stored_tables(name):
    study = ns.load_study(DATA_DIRECTORY / name)
    assert study.is_finished
    assert study.versions["netsim"] == "0.1.0"
    if name.endswith("tolerance"):
        assert_table_matches_csv(study.curves, DATA_DIRECTORY / name / "summary.csv")
        # These releases interpolated their limits. A loaded one is a stored level that held.
        stored_limits = pd.read_csv(DATA_DIRECTORY / name / "limits.csv")
        assert set(stored_limits.columns) <= set(study.limits.columns)
        assert not (study.limits["limit"] > stored_limits["limit"]).any()
        limits = study.limits.dropna(subset="limit").rename(columns={"limit": "level"})
        at_limits = limits.merge(study.curves, on=["fault", "figure", "level"])
        assert (at_limits["drop_high"] <= study.drop).sum() == len(limits) > 0
        assert "A release before 0.3.0 ran this study" in study.explanation()
        for table, file in ((study.joint_table, "joint_results"), (study.ranking, "ranking")):
            if (path := DATA_DIRECTORY / name / f"{file}.csv").exists():
                assert_table_matches_csv(table, path)
    else:
        assert_table_matches_csv(study.summary, DATA_DIRECTORY / name / "summary.csv")
    assert_table_matches_csv(study.table, DATA_DIRECTORY / name / "results.csv")


@pytest.mark.parametrize("name", STORED_NAMES)
def test_interrupted_study_loads_its_completed_runs(name, tmp_path, capsys):
    directory = DATA_DIRECTORY / f"{name}-half"
    before = read_files(directory)
    finished_table = ns.load_study(DATA_DIRECTORY / name).table
    with pytest.warns(ns.NetsimWarning, match="not done yet|not finished"):
        study = ns.load_study(directory)
    table = study.table
    completed = table[table["status"] == "ok"]
    metric = next(name for name in ("y", "score", "race_accuracy") if name in table)
    columns = [*table.columns[: table.columns.get_loc("seed") + 1], metric]
    matching = completed.astype(object).merge(finished_table[columns].astype(object), on=columns)
    assert len(matching) == len(completed) > 0
    inspect_study(directory, True, tmp_path / "report.html")
    printed = json.loads(capsys.readouterr().out)
    assert not printed["finished"]
    assert printed["missing"] == (study.runs()["status"] == "missing").sum()
    assert "data:image/png" in (tmp_path / "report.html").read_text()
    assert read_files(directory) == before


def run_study(name, output_directory):
    """Run the study of a stored directory such as "studies-1/function-sweep"."""
    function = stored_studies.STUDIES[Path(name).name]
    if name in ("studies-1/sweep", "studies-1/tolerance"):
        return function(output_directory, start_pull=0)  # release 0.2.0 changed the default
    return function(output_directory)


def read_runs(directory):
    """Return the metrics of each complete journal line, by configuration and seed."""
    lines = (directory / "runs.jsonl").read_text().splitlines()
    runs = [json.loads(line) for line in lines if line.endswith("null}")]
    return {(json.dumps(run["cell"], sort_keys=True), run["seed"]): run["figures"] for run in runs}


@pytest.mark.parametrize("name", STORED_NAMES)
def test_stored_study_resumes(name, tmp_path):
    """The code digests in studies-1 are from Python 3.11, and those in studies-2 from 3.14."""
    expected = run_study(name, tmp_path / "new").table
    stored_columns = ns.load_study(DATA_DIRECTORY / name).table.columns
    for suffix in ("", "-half"):
        directory = shutil.copytree(
            DATA_DIRECTORY / f"{name}{suffix}", tmp_path / f"stored{suffix}"
        )
        expected_run_count = len(read_runs(directory) | read_runs(tmp_path / "new"))
        resumed = run_study(name, directory)
        assert resumed.is_finished
        assert resumed.table[stored_columns].equals(expected[stored_columns])
        assert (directory / "runs.jsonl").read_text().count("null}\n") == expected_run_count
    assert ns.load_study(directory).table.equals(resumed.table)


@pytest.mark.parametrize("name", ["studies-1/sweep", "studies-2/sweep"])
def test_study_whose_results_changed_with_a_release_opens_but_does_not_resume(name, tmp_path):
    directory = shutil.copytree(DATA_DIRECTORY / name, tmp_path / "stored")
    journal = directory / "runs.jsonl"
    journal.write_text(journal.read_text().replace('"mean_winners": 1.0', '"mean_winners": 1.5'))
    before = read_files(directory)
    message = rf"had mean_winners 1.5 .* by netsim 0.1.0 or 0.2.0, and this is netsim {VERSION}"
    with pytest.raises(ns.InputError, match=message):
        run_study(name, directory)
    assert read_files(directory) == before
    assert ns.load_study(directory).table["mean_winners"].max() == 1.5


def test_study_whose_defaults_changed_with_a_release_does_not_resume(tmp_path):
    directory = shutil.copytree(DATA_DIRECTORY / "studies-1/sweep-half", tmp_path / "stored")
    with pytest.raises(ns.InputError, match=r"start_pull was not set .* by netsim 0.1.0 or 0.2.0"):
        stored_studies.sweep(directory)


@pytest.mark.parametrize(("name", "value"), [("GAIN", 0.25), ("OFFSETS", {"score": 2.0})])
def test_stored_study_of_an_edited_function_does_not_resume(name, value, tmp_path, monkeypatch):
    directory = shutil.copytree(
        DATA_DIRECTORY / "studies-2/function-tolerance-half", tmp_path / "stored"
    )
    monkeypatch.setattr(stored_studies, name, value)
    with pytest.raises(ns.InputError, match=r"GAIN was 0.5 and is now 0.25|had score 1.0"):
        stored_studies.run_function_tolerance(directory)


@pytest.mark.parametrize("python", ["3.14", "3.15"])
def test_study_that_varies_functions_resumes_on_every_python(python, tmp_path):
    directory = shutil.copytree(
        DATA_DIRECTORY / f"studies-3/python-{python}-half", tmp_path / "stored"
    )
    table = stored_studies.run_activation_sweep(directory).table
    assert table["value"].tolist() == [0, 0.5, 2, 4.5, 0, 1, 2, 3, 0, 2, 4, 6]
    assert (directory / "runs.jsonl").read_text().count("null}\n") == len(table)
    assert ns.load_study(directory).table.equals(table)


def test_study_records_the_version_of_the_source_tree(tmp_path):
    stored_studies.run_function_sweep(tmp_path)
    project = tomllib.loads((DATA_DIRECTORY.parents[1] / "pyproject.toml").read_text())["project"]
    assert ns.load_study(tmp_path).versions["netsim"] == project["version"]


@pytest.mark.parametrize("name", NAMES[:3])
def test_new_study_round_trips_and_resumes(name, tmp_path):
    study = run_study(name, tmp_path)
    expected_files = read_files(tmp_path)
    loaded = ns.load_study(tmp_path)
    assert type(loaded) is type(study)
    assert repr(loaded) == repr(study)
    assert loaded.table.equals(study.table)
    lines = expected_files["runs.jsonl"].splitlines(keepends=True)
    (tmp_path / "runs.jsonl").write_bytes(b"".join(lines[: len(lines) // 2]))
    run_study(name, tmp_path)
    assert read_files(tmp_path)["results.csv"] == expected_files["results.csv"]


@pytest.mark.parametrize("name", STORED_NAMES)
def test_study_without_runs_loads(name, tmp_path, capsys):
    shutil.copy(DATA_DIRECTORY / name / "settings.json", tmp_path)
    inspect_study(tmp_path, False, tmp_path / "report.html")
    assert "runs are not done yet" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not a study"),
        ("{", "not a valid study file"),
        ("[]", "not a valid study file"),
        ('{"format": 9}', "has format 9"),
        ('{"format": 1, "settings": {}, "versions": {"netsim": "", "numpy": ""}}', "damaged"),
    ],
)
def test_invalid_directory_raises_input_error(text, message, tmp_path):
    if text:
        (tmp_path / "settings.json").write_text(text)
    with pytest.raises(ns.InputError, match=message):
        ns.load_study(tmp_path)


def test_runs_stored_without_cost_metrics_are_reused(tmp_path):
    expected = stored_studies.sweep(tmp_path).table
    runs = list(map(json.loads, (tmp_path / "runs.jsonl").read_text().splitlines()))
    for run in runs:
        del run["figures"]["median_latency"]
    first_seed_runs = (run for run in runs if run["seed"] == 0)
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, first_seed_runs)))
    table = stored_studies.sweep(tmp_path).table
    assert table["accuracy"].equals(expected["accuracy"])
    assert table["median_latency"].isna().mean() == 0.5
