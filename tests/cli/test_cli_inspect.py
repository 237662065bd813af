"""`netsim inspect` on directories and graphs, and its output in a non-Unicode encoding."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from netsim.cli import main

GREEK_CSV = "size,kind\n1.0,\u03b1\n1.2,\u03b1\n3.0,\u03b2\n3.3,\u03b2\n"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "greek.csv").write_text(GREEK_CSV, encoding="utf-8")


def run_cli(arguments, exit_code=0):
    result = CliRunner().invoke(main, arguments.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def test_unencodable_characters_are_escaped():
    command = [sys.executable, "-m", "netsim", "inspect", "greek.csv"]
    process = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, stdout=subprocess.PIPE
    )
    assert process.returncode == 0
    assert rb"\u03b1 (2), \u03b2 (2)" in process.stdout


def test_graph_is_detected_by_extension_unless_a_table_is_requested(tmp_path):
    (tmp_path / "g.edges").write_text("1 2\n2 3\n")
    description = json.loads(run_cli("inspect g.edges --json").stdout)
    assert (description["kind"], description["edges"]) == ("graph", 2)
    assert "is a graph" in run_cli("inspect g.edges --as table", exit_code=1).stderr


def test_report_option_requires_a_study():
    assert (
        "--report is for a study"
        in run_cli("inspect greek.csv --report r.html", exit_code=1).stderr
    )


def test_directory_without_a_model_is_inspected_as_a_study(tmp_path):
    study_directory = Path(__file__).parents[1] / "data/studies-1/function-sweep"
    shutil.copytree(study_directory, "study")
    assert json.loads(run_cli("inspect study --json --report r.html").stdout)["finished"]
    assert "data:image/png" in (tmp_path / "r.html").read_text()
    assert "not a study" in run_cli("inspect .", exit_code=1).stderr


def test_graph_with_an_ambiguous_delay_column_is_described(tmp_path):
    (tmp_path / "g.edges").write_text("1 2 0.5 1.5\n2 3 0.25 2.5\n")
    assert "'column 4' may hold delays" in run_cli("inspect g.edges").stdout
