"""The command `netsim fit`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from netsim.cli import options as shared
from netsim.descriptions.checks import check_int
from netsim.errors import InputError
from netsim.terminal import is_interactive

if TYPE_CHECKING:
    from netsim.estimators.base import RaceEstimator
    from netsim.files.tables import Table
    from netsim.studies.holdout import Split

TEST_METHODS = {"test_size": "holdout", "test": "file", "test_sheet": "file", "folds": "folds"}
"""The test method that each option selects."""
MIN_DISTINCT_FRACTION = 0.9
"""With fewer distinct training rows, a test row can equal a training row by chance."""


@click.command()
@click.argument("data")
@shared.table_options
@shared.holdout_options
@click.option("--test", metavar="FILE", help="Train on all of DATA, and test on this file.")
@click.option("--test-sheet", metavar="NAME", help="The sheet to test on, in --test or in DATA.")
@click.option("--folds", type=int, metavar="K", help="Cross-validate, then train on all of DATA.")
@shared.model_options
@click.option("--explain", "trial", type=int, metavar="TRIAL", help="Explain one trial, from 0.")
@click.option(
    "--out",
    "output_directory",
    type=Path,
    metavar="DIR",
    help="Save the model, two plots and a report.",
)
@shared.json_option
def fit(
    data: str, trial: int | None, output_directory: Path | None, as_json: bool, **options: Any
) -> None:
    """Train prototypes on DATA, by a race for each sample.

    DATA is a table, or iris, wine or digits. With labels it classifies, and without it quantizes.
    """
    from netsim.cli.fit_result import FitResult
    from netsim.estimators.sampling import get_presentation_count

    _check_single_test_method()
    if options["test"] is None and options["test_sheet"] is not None:
        options["test"] = data
    if output_directory is not None:
        from netsim.cli.fit_output import check_output_directory, save_fit  # Imports Matplotlib.

        check_output_directory(output_directory)
    table = shared.load_table(data, options)
    model = shared.make_model(options, has_labels=table.y is not None)
    check_int("--seed", model.random_state)
    split, folds, split_description = _split_data(model, table, options)
    if trial is not None:
        trial_count = get_presentation_count(model.presentations, len(split.X_train))
        check_int("--explain", trial, 0, trial_count - 1)
    result = FitResult.compute(model, table, split, folds, split_description, trial)
    if as_json:
        shared.echo_json(result.to_dict())
    else:
        click.echo(f"\n{result}")
    if output_directory is not None:
        click.echo(save_fit(result, output_directory), err=True)


def _check_single_test_method() -> None:
    context = click.get_current_context()
    methods = {
        method
        for name, method in TEST_METHODS.items()
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    }
    if len(methods) > 1:
        raise InputError("give only one of --test-size, --test or --test-sheet, and --folds")


def _split_data(
    model: RaceEstimator, table: Table, options: dict[str, Any]
) -> tuple[Split, Iterable[Split] | None, str]:
    """Return the final model's split, any cross-validation folds, and a description of both."""
    from tqdm import tqdm

    from netsim.studies.holdout import Split, generate_folds, get_features_with_nan, hold_out

    X, y = get_features_with_nan(table), table.y
    seed = model.random_state
    standardize = options["standardize"]
    scaling = "standardised" if standardize else "unscaled"
    if (fold_count := options["folds"]) is not None:
        folds = tqdm(
            generate_folds(X, y, seed, fold_count, standardize),
            desc="folds",
            total=fold_count,
            leave=False,
            delay=2,
            disable=not is_interactive(sys.stderr),
        )
        description = (
            f"Means over {fold_count} folds of {len(X):,} {scaling} rows. The final model uses all."
        )
        return Split.from_mask(X, y, np.zeros(len(X), bool), standardize), folds, description
    if options["test"] is None:
        split = hold_out(X, y, seed, options["test_size"], standardize)
        test_source = "held out"
    else:
        requires_labels = hasattr(model, "prototype_labels")
        X_test, y_test = _read_test_rows(table, options, requires_labels=requires_labels)
        _check_test_overlap(table.X, X_test, options["test"])
        split = Split.from_rows(X, y, X_test, y_test, standardize)
        test_source = f"from {options['test']}"
        if options["test_sheet"]:
            test_source += f", sheet {options['test_sheet']!r}"
    description = (
        f"Trained on {len(split.X_train):,} {scaling} rows, "
        f"tested on {len(split.X_test):,} {test_source}."
    )
    return split, None, description


def _check_test_overlap(X_train: np.ndarray, X_test: np.ndarray, test_source: str) -> None:
    """Raise `InputError` if all test rows are training rows, and print a warning if some are."""
    training_hashes = {hash(row.tobytes()) for row in X_train}
    overlap_count = sum(hash(row.tobytes()) in training_hashes for row in X_test)
    are_rows_distinct = len(training_hashes) > MIN_DISTINCT_FRACTION * len(X_train)
    if overlap_count == len(X_test) and (are_rows_distinct or overlap_count == len(X_train)):
        raise InputError(
            f"{test_source}: all its rows are training rows. Select another sheet with "
            "--test-sheet, or omit --test to hold out rows of DATA."
        )
    if overlap_count and are_rows_distinct:
        message = f"Warning: {overlap_count:,} of {len(X_test):,} test rows are training rows."
        click.echo(message, err=True)


def _read_test_rows(
    table: Table, options: dict[str, Any], *, requires_labels: bool
) -> tuple[Any, Any]:
    """Return the usable rows of the --test file, and their labels if `requires_labels`."""
    from netsim.files.formatting import format_count, format_list
    from netsim.files.matching import read_matching

    dialect = shared.get_dialect(options | {"sheet": options["test_sheet"] or options["sheet"]})
    test_table = read_matching(options["test"], table.schema, **dialect)
    click.echo(test_table, err=True)
    if not test_table.usable.any():
        raise InputError(f"{test_table.source}: no row is usable.")
    if not requires_labels:
        return test_table.X[test_table.usable], None
    if test_table.y is None:
        raise InputError(
            f"{test_table.source}: no column {table.label_name!r} to test against. To predict "
            "rows without labels, save the model with --out and use `netsim predict`."
        )
    usable_mask = test_table.usable & (test_table.y != "")
    if unlabelled_count := int(test_table.usable.sum() - usable_mask.sum()):
        click.echo(f"Left out {format_count(unlabelled_count, 'row')} with no label.", err=True)
    test_labels = set(test_table.y[usable_mask].tolist())
    if test_labels.isdisjoint(table.class_counts):
        labels = format_list(map(repr, sorted(test_labels))) or "none"
        classes = format_list(map(repr, table.class_counts))
        raise InputError(
            f"{test_table.source}: its labels are {labels}, but the classes are {classes}."
        )
    shared.report_unknown_labels(test_labels, table.class_counts)
    return test_table.X[usable_mask], test_table.y[usable_mask]
