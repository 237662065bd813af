"""Test the command `netsim run`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from netsim.cli import main

SCRIPT = '''"""The claim."""
import netsim as ns


def scenario(noise=0.1, runs=3, file="", delays=(0.0, 1.0), fast=False,
             jitter: float | ns.Distribution = 0.0):
    print("scenario output")
    figure, _ = ns.plots.new_figure(size=(1, 1))
    return ns.Outcome([ns.Comparison("noise", noise, 0.1, within=0.01)], figure)


if __name__ == "__main__":
    raise SystemExit("the main block must not run")
'''


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("demo.py").write_text(SCRIPT)
    return lambda *arguments, script="demo.py": CliRunner().invoke(
        main, ["run", str(script), *arguments]
    )


def list_figures():
    return sorted(path.as_posix() for path in Path().rglob("*.png"))


@pytest.mark.parametrize("arguments", [(), ("--set", "noise=0.10")])
def test_default_settings_write_the_gallery_figure(run_command, arguments):
    result = run_command(*arguments)
    assert result.exit_code == 0 and result.stdout.startswith("The claim.")
    assert list_figures() == ["plots/demo.png"]


def test_changed_settings_do_not_overwrite_the_gallery_figure(run_command):
    assert "DOES NOT HOLD" in run_command("--set", "noise=0.5").stdout
    assert list_figures() == ["demo-noise=0.5.png"]


def test_unsafe_setting_values_give_distinct_files_in_the_current_directory(run_command):
    for file in ("../a/b", "../a?b", "x" * 300):
        assert run_command("--set", f"file={file}").exit_code == 0
    assert len(list(Path().glob("*.png"))) == 3


def test_out_sets_the_figure_path(run_command):
    run_command("--set", "noise=0.5", "--out", "slides/custom.svg")
    assert "<svg" in Path("slides/custom.svg").read_text() and not list_figures()


def test_json_mode_writes_only_json_to_stdout(run_command):
    report = json.loads(run_command("--set", "noise=0.5", "--json").stdout)
    assert report["holds"] is False and report["figure"] == "demo-noise=0.5.png"
    assert report["comparisons"][0]["measured"] == report["settings"]["noise"] == 0.5


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("runs=1e3", 1000),
        ("noise = 1", 1.0),
        ("file=2024", "2024"),
        ("delays=0,2.5", [0.0, 2.5]),
        ("delays=2", [2.0]),
        ("fast=true", True),
        ("jitter=gumbel(0.5)", "Gumbel(scale=0.5)"),
    ],
)
def test_a_value_is_converted_to_the_type_of_its_default(run_command, override, expected):
    settings = json.loads(run_command("--set", override, "--list", "--json").stdout)["settings"]
    value = settings[override.split("=")[0].strip()]
    assert value == expected and type(value) is type(expected) and not list_figures()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set nosie=1", "no parameter 'nosie'. Did you mean 'noise'?"),
        ("--set noise", "needs NAME=VALUE"),
        ("--set noise=0,5", "noise must be a finite number, not (0, 5)"),
        ("--set noise=nan", "noise must be a finite number"),
        ("--set noise=gumbel(1)", "noise must be a finite number"),
        ("--set runs=2.5", "runs must be an integer"),
        ("--set delays=[]", "at least one value"),
        ("--set fast=maybe", "true or false"),
        ("--set runs=1 --set runs=2", "set twice"),
        ("--out demo.py", "'.png'"),
    ],
)
def test_invalid_settings_fail_before_the_run(run_command, arguments, message):
    result = run_command(*arguments.split())
    assert (
        result.exit_code == 1
        and message in result.stderr
        and "scenario output" not in result.output
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("other.py", "x = 1", "defines no function `scenario`"),
        ("other.py", "def scenario(): pass", "must return an Outcome"),
        ("other.py", "def scenario(size): pass", "'size' needs a default"),
        ("table.csv", "1,2", "is a Python script"),
    ],
)
def test_invalid_scripts_are_rejected(run_command, name, text, message):
    Path(name).write_text(text)
    assert message in run_command(script=name).stderr


def test_a_bundled_scenario_uses_its_settings(run_command):
    overrides = [
        "--set=noise=0.5",
        "--set=link-noise=0",
        "--set=correlation=1",
        "--set=synapses=100",
    ]
    report = json.loads(run_command(*overrides, "--json", script="noisy_hebbian").stdout)
    assert report["holds"] and report["comparisons"][-1]["predicted"] == pytest.approx(0.5**2 / 2)


def test_without_a_scenario_the_names_are_listed():
    lines = CliRunner().invoke(main, ["run"]).stdout.splitlines()
    scripts = (Path(__file__).parents[2] / "scenarios").glob("*.py")
    assert [line.split()[0] for line in lines] == sorted(script.stem for script in scripts)
    assert any(line.startswith("vibration ") and "The lemma (4-95)" in line for line in lines)


@pytest.mark.parametrize("name", ["vibraton", "scenarios/vibration.py"])
def test_an_unknown_name_suggests_the_closest_match(run_command, name):
    assert "Did you mean 'vibration'?" in run_command(script=name).stderr


@pytest.mark.parametrize(("extension", "magic_bytes"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_panels_are_saved_next_to_the_full_figure(run_command, extension, magic_bytes):
    report = json.loads(
        run_command("--out", f"a.{extension}", "--panels", "--json", script="lvq_step").stdout
    )
    assert report["panels"] == [f"a-1.{extension}", f"a-2.{extension}"]
    assert all(
        Path(name).read_bytes().startswith(magic_bytes)
        for name in [report["figure"], *report["panels"]]
    )


def test_an_input_error_inside_a_scenario_names_the_setting(run_command):
    script = Path(__file__).parents[2] / "scenarios" / "own_law.py"
    assert "with period=0.0: " in run_command("--set", "period=0", script=script).stderr
