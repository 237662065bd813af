"""The `netsim sweep` command."""

from functools import partial
from typing import Any

import click

from netsim.cli import options as shared
from netsim.cli import studies
from netsim.errors import InputError


@click.command()
@click.argument("data")
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=V1,V2",
    help="Values of a parameter: numbers, strings, [lists] or distributions. Can be repeated.",
)
@studies.study_options
@shared.table_options
@shared.holdout_options
@shared.model_options
def sweep(data: str, vary: tuple[str, ...], **options: Any) -> None:
    """Run every combination of some parameters' values with many seeds.

    DATA is a table, or iris, wine or digits. It can also be a Python script, which is run, and
    whose function `scenario` is swept. Each run is saved as it completes, and repeating the
    command resumes the sweep.

    \b
    netsim sweep wine --vary jitter=0,1,4 --vary inhibition_delay=0,1 --out wine-sweep
    """
    from netsim.reports import results

    grid = {}
    for name, values in studies.parse_value_lists("--vary", vary).items():
        if values is None:
            raise InputError(f"--vary {name} needs values, like {name}=0,0.5,1")
        grid[name] = values
    studies.check_not_also_set("--vary", grid, options)
    if "rule" in grid:  # the rule selects the estimator class
        options["rule"] = grid["rule"][0]
    studies.run_study_command(partial(results.sweep, vary=grid), data, "Sweep", options)
