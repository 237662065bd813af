"""The command `netsim predict`."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from netsim.cli import options as shared
from netsim.errors import InputError
from netsim.files.writing import print_csv, write_csv

if TYPE_CHECKING:
    from netsim.files.matching import MatchedTable
    from netsim.files.models import SavedModel


@click.command()
@click.argument("model")
@click.argument("file")
@click.option(
    "--race", "use_race", is_flag=True, help="Predict by the circuit's first spike, with faults."
)
@click.option(
    "--out", "output_path", type=Path, metavar="FILE", help="Write the CSV here. [standard output]"
)
@shared.dialect_options
@shared.json_option
def predict(
    model: str, file: str, use_race: bool, output_path: Path | None, as_json: bool, **options: Any
) -> None:
    """Predict each row of FILE with a saved MODEL.

    MODEL is a file or directory from `fit --out`. Columns are matched by name. The CSV has a row
    for each of FILE's, in order: its line, the prediction, and the problem if there is none.
    """
    from netsim.files.matching import read_matching
    from netsim.files.models import load_model, resolve_model_path

    if output_path is not None:
        _check_output_path(
            output_path.expanduser(), [resolve_model_path(model), Path(file).expanduser()]
        )
    saved_model = load_model(model)
    table = read_matching(file, saved_model.schema, **shared.get_dialect(options))
    click.echo(table, err=True)
    if clipped_count := int(saved_model.scaling.clipped(table.X).sum()):
        message = f"Warning: clipped values far outside the training rows: {clipped_count:,}."
        click.echo(message, err=True)
    predictions, problems = _predict_rows(saved_model, table, use_race=use_race)
    accuracy = _report_accuracy(saved_model, table, predictions)
    columns = {"line": table.lines.tolist(), "prediction": predictions, "problem": problems}
    rows = [tuple(columns), *zip(*columns.values(), strict=True)]
    if output_path is not None:
        write_csv(rows, output_path)
    if as_json:
        lists = {f"{name}s": values for name, values in columns.items()}
        shared.echo_json({"rows": len(predictions), "accuracy": accuracy, **lists})
    elif output_path is None:
        buffer = io.StringIO()
        print_csv(rows, buffer, "\n")
        # Always UTF-8, since the terminal's encoding may not cover a label's characters.
        click.echo(buffer.getvalue().encode(), nl=False)


def _check_output_path(output_path: Path, input_paths: list[Path]) -> None:
    if os.path.isdir(output_path) or not os.path.isdir(output_path.parent):
        raise InputError(f"--out must be a file in an existing directory, not {output_path}.")
    if os.path.exists(output_path) and any(
        os.path.exists(path) and output_path.samefile(path) for path in input_paths
    ):
        raise InputError(f"--out {output_path} would overwrite an input file.")


def _predict_rows(
    saved_model: SavedModel, table: MatchedTable, *, use_race: bool
) -> tuple[list[Any], list[Any]]:
    """Return the predictions and the problems. For each row, exactly one of the two is None."""
    if not table.usable.any():
        raise InputError(f"{table.source}: no row is usable.")
    predict_method = saved_model.predict_race if use_race else saved_model.predict
    predictions = np.full(len(table.X), None)
    predictions[table.usable] = predict_method(table.X[table.usable])
    problems = np.full(len(table.X), None)
    if use_race:
        silent_mask = predictions == getattr(saved_model.estimator, "silent_label_", -1)
        has_deadline = saved_model.estimator.deadline is not None
        predictions[silent_mask] = None
        problems[silent_mask] = "no competitor fired" + (" in time" if has_deadline else "")
    problems[list(table.problems)] = list(table.problems.values())
    return predictions.tolist(), problems.tolist()


def _report_accuracy(
    saved_model: SavedModel, table: MatchedTable, predictions: list[Any]
) -> float | None:
    """Print to standard error and return the accuracy on the usable labelled rows, if any."""
    if table.y is None or not hasattr(saved_model.estimator, "classes_"):
        return None
    rows = np.flatnonzero(table.usable & (table.y != "")).tolist()
    if not rows:
        return None
    labels = table.y.tolist()
    classes = map(str, saved_model.estimator.classes_)
    shared.report_unknown_labels((labels[row] for row in rows), classes)
    correct_count = sum(
        predictions[row] is not None and str(predictions[row]) == labels[row] for row in rows
    )
    accuracy = correct_count / len(rows)
    click.echo(f"Accuracy: {accuracy:.3f}, {correct_count:,} of {len(rows):,} rows.", err=True)
    return accuracy
