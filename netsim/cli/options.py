"""The options that several commands share, and their conversion to library objects."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from netsim.cli.values import ValueType
from netsim.descriptions.checks import check_choice
from netsim.errors import InputError
from netsim.estimators.faults import FAULT_PARAMETERS
from netsim.files.formatting import format_list

if TYPE_CHECKING:
    from netsim.estimators.base import RaceEstimator
    from netsim.files.tables import Table
    from netsim.files.tables.formats import Dialect

Command = Callable[..., Any]

LARGE_FILE_BYTES = 30_000_000
"""Reading a larger file is announced on standard error."""

MODEL_OPTIONS: dict[str, tuple[Any, str]] = {
    "prototypes": (
        ValueType(),
        "Per class, or [one, count, each]. [auto; 3 in all without labels]",
    ),
    "start_pull": (float, "Start this fraction of the way from a row to its class mean. [0.5]"),
    "class_weight": (ValueType(), "balanced presents all classes equally often. [as in the data]"),
    "rule": (str, "lvq1, olvq1, lvq2.1, lvq3, glvq, grlvq; ucl, dcl, neural_gas, som. [lvq1]"),
    "learning_rate": (float, "[0.03; 0.3 for neural_gas and som]"),
    "schedule": (ValueType(), "linear, constant or harmonic. [linear]"),
    "presentations": (ValueType(), "How many trials to run. [auto: 30 a row, 3000 to 300000]"),
    "distance": (str, "squared, euclidean or dot. One unit is one unit of time. [squared]"),
    **{
        name: (fault.value_type or ValueType(), fault.description)
        for name, fault in FAULT_PARAMETERS.items()
    },
    "conscience": (float, "Distance penalty per unit fraction of recent wins. [0]"),
    "window": (float, "Of lvq2.1 and lvq3. [0.3]"),
    "epsilon": (float, "Of lvq3. [0.1]"),
    "relevance_rate": (float, "Of grlvq, as a multiple of the learning rate. [1]"),
    "shape": (ValueType(), "Of a som, in rows and columns. [10x10]"),
    "grid": (str, "Of a som: rectangular or hexagonal. [rectangular]"),
    "width": (float, "Of the first neighbourhood of som and neural_gas. [by their size]"),
    "final_width": (float, "Of the last. [0.9 steps for som; 0.1 ranks for neural_gas]"),
    "engine": (str, "fused or agents. Both give the same result. [fused]"),
    "seed": (int, "The seed of all random draws. [0]"),
}
TABLE_OPTIONS: dict[str, dict[str, Any]] = {
    "label": {"help": "The column of classes: its name, or its number from 1."},
    "no_label": {"is_flag": True, "help": "There is no such column: quantize."},
    "drop": {"multiple": True, "help": "Exclude a column. Can be repeated."},
    "keep": {"multiple": True, "help": "Use a column that would be excluded. Can be repeated."},
    "missing": {
        "type": click.Choice(["fill", "drop"]),
        "help": "Impute missing values, or drop their rows.",
    },
}
DIALECT_OPTIONS: dict[str, dict[str, Any]] = {
    "missing_mark": {"multiple": True, "help": "Such as -999. Can be repeated."},
    "encoding": {"help": "Such as cp1252, for a file that is not UTF-8 or UTF-16."},
    "delimiter": {"help": "What separates cells, if not found: a character, tab or space."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, if it is ambiguous."},
    "header/__no_header": {"default": None, "help": "Whether the first row holds names."},
    "sheet": {"help": "The name of a workbook's sheet."},
}


def _add_options(command: Command, options: dict[str, dict[str, Any]]) -> Command:
    for name, settings in reversed(options.items()):
        command = click.option(f"--{name.replace('_', '-')}", **settings)(command)
    return command


def model_options(command: Command) -> Command:
    """Add the estimators' parameters to `command`, which passes their values to `make_model`."""
    options = {
        name: {"type": value_type, "help": help_text}
        for name, (value_type, help_text) in MODEL_OPTIONS.items()
    }
    return _add_options(command, options)


def table_options(command: Command) -> Command:
    """Add the options for reading DATA to `command`, which passes their values to `load_table`."""
    return _add_options(dialect_options(command), TABLE_OPTIONS)


def dialect_options(command: Command) -> Command:
    """Add the file format options to `command`, which passes their values to `get_dialect`."""
    return _add_options(command, DIALECT_OPTIONS)


def holdout_options(command: Command) -> Command:
    """Add --test-size and --standardize to `command`."""
    command = click.option(
        "--standardize/--no-standardize", default=True, help="Scale by the training rows. [on]"
    )(command)
    return click.option(
        "--test-size", default=0.25, help="The fraction of each class to hold out. [0.25]"
    )(command)


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def get_dialect(options: dict[str, Any]) -> Dialect:
    """Return the file format keywords of the table readers from a command's `options`."""
    names = "encoding", "delimiter", "decimal", "header", "sheet"
    keywords: Any = {name: options[name] for name in names}
    return keywords | {"missing_marks": options["missing_mark"]}


def read_data(data: str, options: dict[str, Any]) -> Table:
    """Read the path or data set name `data` with a command's `options`."""
    from netsim.files.tables import read_table

    keywords = {name: options[name] for name in TABLE_OPTIONS if options[name] is not None}
    if keywords.pop("no_label"):
        if "label" in keywords:
            raise InputError("give --label or --no-label, not both")
        keywords["label"] = False
    if os.path.isfile(data) and (size := os.path.getsize(data)) > LARGE_FILE_BYTES:
        click.echo(f"Reading {size / 1e6:,.0f} MB ...", err=True)
    return read_table(data, **keywords, **get_dialect(options))


def load_table(data: str, options: dict[str, Any]) -> Table:
    """Read `data` with `options`, and print a summary of the table to standard error."""
    table = read_data(data, options)
    click.echo(table, err=True)
    return table


def report_unknown_labels(labels: Iterable[str], classes: Iterable[str]) -> None:
    """Print any `labels` that are not among `classes` to standard error."""
    if unknown_labels := set(labels) - set(classes):
        names = format_list(map(repr, sorted(unknown_labels)))
        click.echo(f"Labels that were not trained on count as errors: {names}.", err=True)


def summarize_table(table: Table) -> dict[str, Any]:
    """Return the size, columns and classes of `table`, for JSON output."""
    return {
        "rows": len(table.X),
        "features": table.X.shape[1],
        "classes": list(table.class_counts),
        "label": table.label_name,
        "feature_names": table.feature_names,
        "left_out_columns": table.left_out_columns,
    }


def make_model(options: dict[str, Any], has_labels: bool) -> RaceEstimator:
    """Return the estimator that implements --rule, with the parameters in `options`.

    The default rule is "som" with --shape or --grid, else "lvq1" if `has_labels`, else "ucl".
    """
    from netsim.estimators.lvq import LVQ
    from netsim.estimators.quantizer import Quantizer
    from netsim.estimators.som import SOM

    parameters = {name: options[name] for name in MODEL_OPTIONS if options[name] is not None}
    parameters["random_state"] = parameters.pop("seed", 0)
    if not has_labels and parameters.get("rule") in LVQ.RULES:
        raise InputError(
            f"--rule {parameters['rule']} requires labels: select their column with --label"
        )
    if shape_match := re.fullmatch(r"(\d+)\s*[xX]\s*(\d+)", str(parameters.get("shape"))):
        parameters["shape"] = tuple(map(int, shape_match.groups()))
    if parameters.keys() & {"shape", "grid"}:
        default_rule = "som"
    else:
        default_rule = "lvq1" if has_labels else "ucl"
    classes_by_rule: dict[str, Any] = {
        rule: estimator_class
        for estimator_class in (LVQ, Quantizer, SOM)
        for rule in estimator_class.RULES
    }
    model = classes_by_rule[
        check_choice("rule", parameters.get("rule", default_rule), classes_by_rule)
    ]()
    if unknown_names := parameters.keys() - model.get_params().keys():
        option = min(unknown_names).replace("_", "-")
        raise InputError(f"--{option} is not a parameter of {type(model).__name__}")
    return model.set_params(**parameters)


def echo_json(content: dict[str, Any]) -> None:
    """Print `content` as strict JSON, in which NaN and infinity become null."""
    click.echo(json.dumps(_convert_to_json_value(content), default=str))


def _convert_to_json_value(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _convert_to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_convert_to_json_value, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
