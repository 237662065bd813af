"""The options, execution and output that `netsim sweep` and `netsim tolerance` share."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from netsim.cli import options as shared
from netsim.cli.values import parse_value
from netsim.errors import InputError, suppress_warnings

if TYPE_CHECKING:
    from netsim.studies.limits import Tolerance
    from netsim.studies.sweeps import Sweep

INTERRUPTED_EXIT_CODE = 130
TOLERANCE_FIELDS = ("drop", "median_gap", "budget", "budget_high", "budget_seeds_needed")
SCRIPT_OPTIONS = ("seed", "seeds", "jobs", "scheduler", "out", "report", "as_json")
"""The options that also apply to a script. The others describe data or an estimator."""


def study_options(command: shared.Command) -> shared.Command:
    """Add the options of a study to `command`, which passes their values to `conduct`."""
    options = [
        click.option("--seeds", default=20, help="The number of seeds, from --seed on. [20]"),
        click.option("--jobs", type=int, help="The number of processes. [one for each core]"),
        click.option("--scheduler", metavar="ADDRESS", help="Send the runs to a Dask cluster."),
        click.option("--out", metavar="DIR", help="Where to save and resume. [a new directory]"),
        click.option("--report/--no-report", default=True, help="Draw plots and a report. [on]"),
        shared.json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def run_study_command(
    run_study: Callable[..., Sweep | Tolerance], data: str, title: str, options: dict[str, Any]
) -> None:
    """Call `run_study` on the script or table `data`, print its result, and write its report."""
    from netsim.reports import write_study_report

    with _guard_output():
        if data.endswith(".py"):
            function, description = _load_script(data, options)
            subject: tuple[Any, ...] = (function,)
        else:
            table = shared.load_table(data, options)
            subject = (shared.make_model(options, table.y is not None), table)
            description = str(table)
        forwarded = {name: options[name] for name in ("seeds", "jobs", "test_size", "standardize")}
        result = run_study(
            *subject, **forwarded, client=options["scheduler"], out=options["out"] or True
        )
    print_result(result, options["as_json"])
    file_names = "results.csv"
    if options["report"] and result.folder:
        write_study_report(
            result.folder / "report.html",
            result,
            title=f"{title} of {Path(data).name}",
            description=description,
            with_pngs=True,
        )
        file_names += " and report.html"
    statuses = result.runs()["status"]
    click.echo(f"Saved {len(statuses):,} runs in {result.folder}: see {file_names}.", err=True)
    if (statuses == "failed").all():
        raise click.ClickException("every run failed")


def _load_script(script: str, options: dict[str, Any]) -> tuple[Callable[..., Any], str]:
    """Return the function `scenario` of `script`, and the first paragraph of its docstring.

    This also makes `options["seeds"]` count from --seed.
    """
    from netsim.scenarios import scripts

    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        is_data_option = option.name in options and option.name not in SCRIPT_OPTIONS
        if is_data_option and source is click.core.ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} is for data, and {script} is a script")
    if not Path(script).is_file():
        raise InputError(f"there is no script {script}")
    if first_seed := options["seed"]:
        options["seeds"] = range(first_seed, first_seed + options["seeds"])
    scenario = scripts.load_scenario(script)
    docstring = getattr(scenario, "__globals__", {}).get("__doc__") or ""
    return scenario, " ".join(docstring.split("\n\n")[0].split())


def parse_value_lists(option: str, texts: Iterable[str]) -> dict[str, list[Any] | None]:
    """Parse the `texts` of `option`: NAME=V1,V2 into a list, and a bare NAME into None."""
    values_by_name: dict[str, list[Any] | None] = {}
    for text in texts:
        name, separator, values = text.partition("=")
        name = name.strip().replace("-", "_")
        if name in values_by_name:
            raise InputError(f"{option} {name} is given twice: list all its values at once")
        items = _split_top_level(values) if separator else None
        if items is not None and not all(item.strip() for item in items):
            raise InputError(f"{option} {text} has an empty value. Write it like {name}=0,0.5,1")
        values_by_name[name] = items and list(map(parse_value, items))
    return values_by_name


def _split_top_level(text: str) -> list[str]:
    """Split `text` at the commas that are outside brackets."""
    items = [""]
    depth = 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return items


def check_not_also_set(option: str, names: Iterable[str], options: dict[str, Any]) -> None:
    """Raise `InputError` if `option` varies one of `names` that `options` also sets."""
    for name in names:
        if name in shared.MODEL_OPTIONS and name != "seed" and options[name] is not None:
            raise InputError(f"give --{name.replace('_', '-')} or {option} {name}, not both")


@contextlib.contextmanager
def _guard_output() -> Iterator[None]:
    """Reserve standard output for the result, and report the output directory after Ctrl-C."""
    try:
        with contextlib.redirect_stdout(sys.stderr), suppress_warnings():
            yield
    except KeyboardInterrupt as interrupt:
        click.echo(" ".join(["\nStopped.", *getattr(interrupt, "__notes__", ())]), err=True)
        raise SystemExit(INTERRUPTED_EXIT_CODE) from None


def print_result(result: Sweep | Tolerance, as_json: bool) -> None:
    """Print `result` as text or as JSON, and its problems on standard error."""
    if as_json:
        shared.echo_json(_build_json(result))
    else:
        click.echo(f"\n{result}")
    for problem in result.problems():
        click.echo(f"Warning: {problem}", err=True)


def _build_json(result: Sweep | Tolerance) -> dict[str, Any]:
    from netsim.studies.sweeps import Sweep

    statuses = result.runs()["status"]
    content = {"out": result.folder, "study": result.settings["study"], "runs": len(statuses)}
    for status in ("failed", "diverged", "missing"):
        content[status] = int((statuses == status).sum())
    content["finished"] = result.is_finished
    if isinstance(result, Sweep):
        table_names = ["summary"]
    else:
        table_names = ["limits", "ranking", "border"]
        content |= {name: getattr(result, name) for name in TOLERANCE_FIELDS}
    return content | {name: getattr(result, name).to_dict("records") for name in table_names}
