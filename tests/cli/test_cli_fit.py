"""`netsim fit`, `predict` and `inspect`."""

import csv
import io
import itertools
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import netsim as ns
from netsim.cli import main
from netsim.studies.holdout import hold_out


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_cli(command, exit_code=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def run_json(command):
    return json.loads(run_cli(f"{command} --json").stdout)


def write_csv(name, header, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def make_two_class_rows(names=("a", "b"), unit=1.0):
    """Return 80 rows whose classes differ only in `size`, by ten standard deviations."""
    size, noise = np.random.default_rng(0).normal(size=(2, 80))
    return [[(size[i] + 10 * (i % 2)) * unit, noise[i], names[i % 2]] for i in range(80)]


HEADER = ["size", "noise", "class"]


def save_model(names=("a", "b"), **settings):
    write_csv("data.csv", HEADER, make_two_class_rows(names))
    table = ns.read_table("data.csv")
    model = ns.LVQ(1, presentations=50, **settings).fit(table.X, table.y)
    ns.save_model(model, "model.json", schema=table.schema)


def test_json_baseline_equals_the_fit_without_faults():
    ideal = run_json("fit wine --presentations 2000")
    noisy = run_json("fit wine --presentations 2000 --jitter 30 --inhibition-delay 1")
    assert (noisy["rows"], noisy["features"], len(noisy["classes"])) == (178, 13, 3)
    assert noisy["lockstep_accuracy"] == ideal["accuracy"] == ideal["race_accuracy"]
    assert noisy["untrained_accuracy"] == ideal["untrained_accuracy"]
    assert noisy["race_accuracy"] < ideal["accuracy"]
    assert noisy["multi_winner_rate"] > ideal["multi_winner_rate"] == 0


def test_report_shows_the_metrics_and_the_explained_trial():
    command = "fit iris --presentations 200 --jitter 0.2 --inhibition-delay 0.1 --explain 7"
    result = run_json(command)
    report = run_cli(command).stdout
    assert f"learned prototypes     {result['accuracy']:.3f}" in report
    assert f"wrong winner           {result['wrong_winner_rate']:.1%}" in report
    assert result["explanation"]["trial"] == 7
    assert "Trial 7" in report


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_metrics_are_invariant_to_units_and_a_constant_column(unit):
    write_csv("clean.csv", HEADER, make_two_class_rows())
    write_csv("odd.csv", ["same", *HEADER], [[0.1, *row] for row in make_two_class_rows(unit=unit)])
    clean, odd = (run_json(f"fit {name}.csv --jitter 2") for name in ("clean", "odd"))
    for name in ("accuracy", "race_accuracy", "wrong_winner_rate", "median_gap"):
        assert odd[name] == pytest.approx(clean[name])


def test_extreme_outlier_is_clipped_and_reported():
    rows = make_two_class_rows()
    write_csv("test.csv", HEADER, make_two_class_rows(unit=1.01))
    write_csv("data.csv", HEADER, [*rows, [1e9, 0, "b"]])
    result = run_json("fit data.csv --test test.csv")
    assert result["accuracy"] == 1
    assert "1 in 'size'" in result["warnings"][0]
    assert (
        "outlier 1e+09 in 'size'" in run_cli("fit data.csv --test test.csv --no-standardize").stdout
    )


def test_test_file_is_matched_by_name_and_unknown_labels_are_errors():
    write_csv("data.csv", HEADER, make_two_class_rows())
    rows = [["a", 0, 0], ["b", 0, 10], ["b", 0, 9], ["c", 0, 0], ["", 0, 0], ["a", 0, "big"]]
    write_csv("test.csv", HEADER[::-1], rows)
    result = run_json("fit data.csv --test test.csv")
    assert (result["train_rows"], result["test_rows"], result["accuracy"]) == (80, 4, 0.75)
    write_csv("test.csv", HEADER[:2], [[0, 0]])
    assert "no column 'class'" in run_cli("fit data.csv --test test.csv", exit_code=1).stderr


def test_folds_are_averaged():
    result = run_json("fit iris --folds 3 --presentations 100")
    assert result["accuracy"] == pytest.approx(
        np.mean([fold["accuracy"] for fold in result["folds"]])
    )
    assert (len(result["folds"]), result["train_rows"]) == (3, 150)


def test_data_without_labels_are_quantized():
    write_csv("data.csv", HEADER[:2], [row[:2] for row in make_two_class_rows()])
    result = run_json("fit data.csv --prototypes 2 --no-standardize")
    assert (result["classes"], result["accuracy"]) == ([], None)
    # A squared distance in two unit Gaussians has mean 2 and standard deviation 2.
    assert result["quantization_error"] == pytest.approx(2, abs=4 * 2 / np.sqrt(20))


def test_dialect_options_are_passed_to_the_reader():
    rows = [f"1,{i % 2}{i:02}\t{-999 if i == 3 else i % 7}\t{'éa'[i % 2]}" for i in range(20)]
    Path("data.txt").write_text("\n".join(rows), encoding="cp1252")
    options = "--encoding cp1252 --delimiter tab --decimal , --no-header --missing-mark -999"
    result = run_json(f"inspect data.txt {options} --label 3")
    assert result["classes"] == ["a", "é"]
    assert (result["ranges"]["column 1"]["min"], result["ranges"]["column 2"]["min"]) == (1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--jitter nan", "jitter must be"),
        ("--jitter {[1]:2}", "jitter must be"),
        ("--test-size 1", "below 1"),
        ("--seed -1", "--seed must be"),
        ("--folds 1", "folds must be"),
        ("--folds 151", "151 folds"),
        ("--folds 3 --test-size 0.5", "only one of"),
        ("--explain 10000", "--explain must be an integer from 0 to 3,329"),
        ("--out taken/inside", "taken is not one"),
        ("--out full", "that is a directory"),
    ],
)
def test_invalid_options_are_rejected_before_any_output(options, message):
    Path("taken").touch()
    Path("full/report.html").mkdir(parents=True)
    result = run_cli(f"fit iris {options}", exit_code=1)
    assert message in result.stderr
    assert not result.stdout


def test_out_saves_a_model_that_predicts_in_the_datas_units():
    names = "<b>$x^$", "=1+1"
    write_csv("data.csv", HEADER, make_two_class_rows(names, unit=1000))
    run_cli("fit data.csv --presentations 100 --out a/b")
    saved = {path.name for path in Path("a/b").iterdir()}
    assert saved == {"model.json", "timeline.png", "paths.png", "report.html"}
    assert "<b>$x" not in Path("a/b/report.html").read_text()
    assert run_json("predict a/b data.csv")["predictions"] == [*names] * 40


def test_full_disk_preserves_the_printed_report_the_model_and_old_plots(monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(ns.plots, "save_figure", raise_disk_full)
    Path("out").mkdir()
    Path("out/paths.png").write_text("old")
    result = run_cli("fit iris --prototypes 3 --presentations 50 --out out", exit_code=1)
    assert "No space left" in result.stderr
    assert "Accuracy" in result.stdout
    assert len(ns.load_model("out").prototypes) == 9
    assert {path.name for path in Path("out").iterdir()} == {"model.json", "paths.png"}
    assert Path("out/paths.png").read_text() == "old"


def test_predict_writes_every_row_in_order_and_escapes_formulas():
    save_model(("=1+1", "007"))
    write_csv(
        "new.csv", ["Noise", "extra", "size"], [[0, 1, 10], [0, 1, "big"], [0, 1, 0], ["", 1, 9]]
    )
    printed = run_cli("predict model.json new.csv").stdout
    run_cli("predict model.json new.csv --out answers.csv")
    assert Path("answers.csv").read_text() == printed
    assert list(csv.reader(io.StringIO(printed))) == [
        ["line", "prediction", "problem"],
        ["2", "007", ""],
        ["3", "", "line 3 has 'big' in 'size'"],
        ["4", "'=1+1", ""],
        ["5", "007", ""],
    ]


@pytest.mark.filterwarnings("ignore::netsim.NetsimWarning")
def test_predict_race_counts_a_trial_without_a_spike_as_an_error():
    save_model(input_loss=1.0)
    assert run_json("predict model.json data.csv")["accuracy"] > 0.9
    result = run_json("predict model.json data.csv --race")
    assert (result["accuracy"], set(result["problems"])) == (0, {"no competitor fired"})


def test_predict_reports_unknown_labels():
    save_model(("0", "1"))
    write_csv("new.csv", HEADER, make_two_class_rows(("0.0", "1")))
    assert "count as errors: '0.0'." in run_cli("predict model.json new.csv").stderr


@pytest.mark.parametrize("target", ["data.csv", "model.json"])
def test_predict_does_not_overwrite_its_inputs(target):
    save_model()
    assert "would overwrite" in run_cli(f"predict . data.csv --out {target}", exit_code=1).stderr


def test_inspect_distinguishes_tables_models_and_graphs():
    save_model()
    write_csv("edges.csv", ["Source", "Target", "Weight"], [["a", "b", 2], ["b", "b", 3]])
    assert run_json("inspect data.csv")["class_counts"] == {"a": 40, "b": 40}
    assert run_json("inspect model.json")["prototype_labels"] == ["a", "b"]
    graph = run_json("inspect edges.csv")
    assert (graph["nodes"], graph["self_loops"], graph["total_weight"]) == (2, 1, 5)
    for name, expected_text in {
        "data.csv": "median",
        "model.json": "Prototypes: 2",
        "edges.csv": "2 to 3",
    }.items():
        assert expected_text in run_cli(f"inspect {name}").stdout


@pytest.mark.parametrize("head", ["# A graph\n# FromNodeId\tToNodeId", "% asym unweighted"])
def test_inspect_detects_published_edge_lists(head):
    Path("edges.txt").write_text(f"{head}\n1\t2\n2\t3\n")
    assert run_json("inspect edges.txt")["edges"] == 2


def test_inspect_shows_a_table_with_an_ambiguous_label():
    write_csv("data.csv", ["u", "v", "w"], [[i % 2, i / 7, i % 3] for i in range(30)])
    assert "--label" in run_cli("fit data.csv", exit_code=1).stderr
    result = run_json("inspect data.csv")
    assert result["rows"] == 30
    assert "Candidates: 'u'" in result["doubt"]


def test_target_column_of_an_edge_list_is_not_selected_as_the_label():
    write_csv(
        "edges.csv",
        ["Source", "Target", "Weight"],
        [["ab"[i % 2], "cde"[i % 3], i / 7] for i in range(30)],
    )
    assert "not evident" in run_cli("fit edges.csv", exit_code=1).stderr


def test_accuracy_is_reported_once_without_faults():
    report = run_cli("fit iris").stdout
    assert "learned prototypes" in report
    assert "circuit" not in report
    assert "twin" not in report


@pytest.mark.parametrize("test_option", ["--test test.csv", "--folds 4"])
def test_missed_class_and_accuracy_below_the_baseline_give_warnings(test_option):
    rows = [
        [size, noise, "ab"[i % 4 == 1]] for i, (size, noise, _) in enumerate(make_two_class_rows())
    ]
    write_csv("data.csv", HEADER, rows)
    write_csv("test.csv", HEADER, [[size, noise + 1e-9, name] for size, noise, name in rows])
    # A class of weight 0 gets no prototype.
    result = run_json(f"fit data.csv {test_option} --prototypes 1 --class-weight {{'a':0}}")
    assert result["confusion"] == {"a": {"b": 60}, "b": {"b": 20}}
    assert result["recall"] == {"a": 0, "b": 1}
    assert (result["balanced_accuracy"], result["majority_accuracy"]) == (0.5, 0.75)
    assert "no better than chance" in result["warnings"][0]
    assert "below the majority baseline, at 0.250 against 0.750" in result["warnings"][1]
    assert "class 'a' (60 rows)" in result["warnings"][2]


def test_verdict_leads_with_the_interval_and_ignores_an_insignificant_difference():
    report = run_json("fit wine")
    accuracy = report["accuracy"]
    assert 0 < report["untrained_accuracy"] - accuracy < 3 / report["test_rows"]
    assert report["warnings"] == []
    low, high = report["accuracy_interval"]
    for bound in (low, high):  # Wilson's bounds lie 1.96 of their sheet_rows standard errors away.
        standard_error = np.sqrt(bound * (1 - bound) / report["test_rows"])
        assert abs(bound - accuracy) / standard_error == pytest.approx(1.96, abs=1e-3)
    assert report["verdict"].splitlines()[0] == (
        f"Accuracy {accuracy:.3f} (95% interval {low:.3f} to {high:.3f}) on 45 test rows, "
        "against 0.400 for the majority baseline: significantly better."
    )


@pytest.mark.parametrize("options", ["", "--folds 5"])
def test_shuffled_labels_are_no_better_than_chance(options):
    table = ns.read_table("wine")
    labels = np.random.default_rng(0).permutation(table.y)
    write_csv("data.csv", [*table.feature_names, "class"], np.c_[table.X, labels])
    report = run_json(f"fit data.csv {options}")
    assert report["verdict"].splitlines()[0].endswith("no better than chance.")
    assert "no better than chance" in report["warnings"][0]


def test_two_test_rows_support_no_conclusion():
    write_csv("data.csv", HEADER, make_two_class_rows())
    write_csv("test.csv", HEADER, [[0, 0, "a"], [0, 1, "b"]])
    report = run_json("fit data.csv --test test.csv")
    assert "too few test rows" in report["verdict"]
    assert report["warnings"] == []


def test_fold_progress_writes_no_carriage_return_to_a_log(monkeypatch):
    # Each reading of the progress bar's clock is a minute later, as in a long fit.
    monkeypatch.setattr("tqdm.std.time", itertools.count(step=60).__next__)
    assert b"\r" not in run_cli("fit iris --folds 3 --presentations 50").stderr_bytes


@pytest.mark.parametrize("rule", ["lvq1", "ucl"])
def test_score_below_the_untrained_score_gives_a_warning(rule):
    result = run_json(f"fit wine --rule {rule} --weight-noise 3 --presentations 300")
    assert "worse than their untrained start" in result["verdict"]
    assert any("learning ended" in line and "start" in line for line in result["warnings"])


def test_many_classes_are_listed_by_lowest_recall():
    write_csv("data.csv", HEADER, [[k, 0, f"c{k}"] for k in range(20)])
    write_csv("test.csv", HEADER, [[k + 0.1, 0, f"c{k}"] for k in range(20)] + [[3.1, 0, "c7"]] * 3)
    report = run_cli("fit data.csv --test test.csv").stdout
    first_row = report.split("The hardest classes\n")[1].splitlines()[1]
    assert first_row.split() == ["c7", "4", "0.250", "c3", "(3)"]


def test_missing_values_are_imputed_from_the_training_rows_only():
    rows = [[i**2, "" if i % 3 == 0 else (i * 7 % 40) ** 2, "ab"[i % 2]] for i in range(40)]
    write_csv("data.csv", HEADER, rows)
    table = ns.read_table("data.csv")
    X = np.where(table.gaps, np.nan, table.X)
    training_indices = (
        hold_out(np.c_[:40], table.y, 0, standardize=False).X_train.ravel().astype(int)
    )
    expected = np.nanmedian(X[training_indices], axis=0)
    assert expected[1] != np.nanmedian(X[:, 1])

    fitted = run_json("fit data.csv --presentations 100 --out out")
    saved = ns.load_model("out")
    assert saved.schema.fill_values == tuple(expected)
    assert saved.scaling.centre == pytest.approx(
        np.where(table.gaps, expected, X)[training_indices].mean(0)
    )
    assert (saved.predict(X) == saved.predict(np.where(table.gaps, expected, X))).all()
    run_cli("sweep data.csv --presentations 100 --seeds 1 --jobs 1 --no-report --out study")
    with open("study/results.csv") as file:
        assert float(next(csv.DictReader(file))["median_gap"]) == pytest.approx(
            fitted["median_gap"]
        )


def test_test_sheet_is_selectable_and_training_rows_are_rejected():
    rows = make_two_class_rows()
    book = openpyxl.Workbook()
    for name, sheet_rows in {"train": rows[:60], "test": rows[60:]}.items():
        sheet = book.create_sheet(name)
        for row in (HEADER, *sheet_rows):
            sheet.append(row)
    book.save("book.xlsx")
    command = "fit book.xlsx --sheet train"
    for test in ("--test-sheet test", "--test book.xlsx --test-sheet test"):
        assert run_json(f"{command} {test}")["test_rows"] == 20
    assert "--test-sheet" in run_cli(f"{command} --test book.xlsx", exit_code=1).stderr
    write_csv("data.csv", HEADER, rows[:60])
    write_csv("test.csv", HEADER, rows[50::-1])
    assert "are training rows" in run_cli("fit data.csv --test test.csv", exit_code=1).stderr
    write_csv("test.csv", HEADER, rows[50:])
    assert "10 of 30 test rows" in run_cli("fit data.csv --test test.csv").stderr


def test_predictions_are_utf8_in_any_terminal_encoding():
    names = "\u03b1", "\u03b2"
    save_model(names)
    run = CliRunner(charset="cp1252").invoke
    printed = run(main, ["predict", "model.json", "data.csv"], catch_exceptions=False).stdout_bytes
    assert [row[1] for row in csv.reader(io.StringIO(printed.decode()))][1:] == [*names] * 40


def test_grlvq_ranks_the_informative_feature_first_and_its_model_predicts():
    write_csv("t.csv", HEADER, make_two_class_rows())
    result = run_json("fit t.csv --rule grlvq --presentations 500 --out m")
    assert list(result["relevances"]) == ["size", "noise"]
    assert "Features by relevance" in Path("m/report.html").read_text()
    assert run_json("predict m t.csv --race")["accuracy"] == 1


def test_shape_option_trains_a_map_and_reports_its_metrics():
    result = run_json("fit iris --shape 2x5 --grid hexagonal --presentations 300 --out m")
    assert result["prototypes"] == 10 and result["topographic_error"] < 0.2
    assert "Plot: U-matrix" in Path("m/report.html").read_text()
    assert ns.load_model("m").estimator.u_matrix_.shape == (2, 5)


def test_report_omits_duplicate_scores_and_zero_settings():
    balanced_report = run_cli("fit iris --presentations 50 --out iris").stdout
    assert not {"circuit", "lockstep", "balanced"} & set(balanced_report.split())
    assert "balanced accuracy" in run_cli("fit wine --presentations 50 --weight-noise 1").stdout
    page = Path("iris/report.html").read_text()
    assert "learning rate</th><td>0.03" in page and "bus service" not in page


def test_model_without_feature_names_matches_columns_by_position():
    X = np.array([[0.0, 9.0], [9.0, 0.0]])
    ns.save_model(ns.LVQ(1, presentations=5).fit(X, ["left", "right"]), "model.json")
    write_csv("new.csv", ["across", "up"], [[8.5, 0.5], [0.5, 8.5]])
    assert run_json("predict model.json new.csv")["predictions"] == ["right", "left"]
