"""The command `netsim tolerance`."""

from functools import partial
from typing import Any

import click

from netsim.cli import options as shared
from netsim.cli import studies
from netsim.cli.values import parse_value
from netsim.descriptions.distributions import Distribution


@click.command()
@click.argument("data")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="NAME[=L1,L2]",
    help="A fault to vary, with optional levels or a range like 0..2. Can be repeated. "
    "[all but those of devices, bursts and the bus]",
)
@click.option("--figure", "metrics", multiple=True, help="The name of a metric that must hold.")
@click.option("--max-drop", default=0.02, help="What a fault may cost: 0.02 is 2 points. [0.02]")
@click.option("--lower-is-better", is_flag=True, help="A rise of --figure counts as its drop.")
@click.option(
    "--at-most",
    multiple=True,
    metavar="NAME=BOUND",
    help="Bound another metric, like p99_latency=50 or mean_winners=2. Can be repeated.",
)
@click.option("--pair", metavar="A,B", help="Find the border of two faults together.")
@click.option("--relative", is_flag=True, help="The given levels of time are in median gaps.")
@click.option(
    "--max-seeds", type=int, help="The most seeds for a level near a limit. [8 times --seeds]"
)
@studies.study_options
@shared.table_options
@shared.holdout_options
@shared.model_options
def tolerance(
    data: str,
    faults: tuple[str, ...],
    metrics: tuple[str, ...],
    max_drop: float,
    lower_is_better: bool,
    at_most: tuple[str, ...],
    pair: str | None,
    relative: bool,
    max_seeds: int | None,
    **options: Any,
) -> None:
    """Find how much of each fault a learner tolerates, alone and with the others.

    DATA is a table, or iris, wine or digits. It can also be a Python script, which is run: the
    faults are then parameters of its function `scenario`. Each run is saved as it ends, and
    repeating the command does only the missing runs.

    \b
    netsim tolerance wine --fault jitter --fault inhibition_delay=0.1,1,10 --relative
    netsim tolerance own.py --fault delay=0..2 --fault loss=0..1 --figure hits --pair delay,loss
    """
    from netsim.reports import results

    fault_values = studies.parse_value_lists("--fault", faults)
    levels = {name: _parse_levels(values) for name, values in fault_values.items()}
    bounds: Any = {
        name: values[0] if values and len(values) == 1 else values
        for name, values in studies.parse_value_lists("--at-most", at_most).items()
    }
    studies.check_not_also_set("--fault", levels, options)
    run_study = partial(
        results.tolerance,
        faults=levels or None,
        figure=metrics or None,
        drop=max_drop,
        lower_is_better=lower_is_better,
        at_most=bounds,
        pair=list(studies.parse_value_lists("--pair", pair.split(","))) if pair else None,
        relative=relative,
        max_seeds=max_seeds,
    )
    studies.run_study_command(run_study, data, "Tolerance limits", options)


def _parse_levels(values: list[Any] | None) -> Any:
    """Interpret a single distribution as a shape to scale, and LOW..HIGH as a range."""
    match values:
        case [Distribution() as shape]:
            return shape
        case [str(text)] if text.count("..") == 1:
            return tuple(map(parse_value, text.split("..")))
    return values
