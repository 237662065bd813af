"""The command `netsim run`."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import click

from netsim.cli.options import echo_json, json_option
from netsim.cli.values import parse_assignments, parse_value
from netsim.errors import InputError
from netsim.scenarios import scripts
from netsim.scenarios.outcome import Outcome


@click.command()
@click.argument("script", metavar="[SCENARIO]", required=False)
@click.option(
    "--set", "overrides", multiple=True, metavar="NAME=VALUE", help="A parameter. Can be repeated."
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The plot's file: PNG, PDF or SVG. [plots/NAME.png; with changes, NAME-noise=0.5.png]",
)
@click.option("--panels", is_flag=True, help="Also save each panel alone, as NAME-1, NAME-2, ...")
@click.option("--list", "list_only", is_flag=True, help="Show the parameters, and do not run.")
@json_option
def run(
    script: str | None,
    overrides: tuple[str, ...],
    out: Path | None,
    panels: bool,
    list_only: bool,
    as_json: bool,
) -> None:
    """Run a scenario, and compare its measurements with theory.

    SCENARIO is the name of a bundled scenario, or the path of a Python script, which is executed.
    Without it, the names are listed. For example:

    netsim run noisy_hebbian --set noise=0.5 --out slide.pdf --panels
    """
    if script is None:
        if overrides or out or panels:
            raise InputError(
                "--set, --out and --panels require a SCENARIO. `netsim run` alone lists the names"
            )
        _list_scenarios(as_json=as_json)
        return
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        scenario = scripts.load_scenario(script)
        defaults = scripts.get_defaults(scenario)
        settings = scripts.validate_settings(scenario, _parse_overrides(overrides, defaults))
        report: dict[str, Any] = {"scenario": Path(script).stem, "settings": defaults | settings}
        if list_only:
            click.echo("\n".join(f"{name}={value}" for name, value in report["settings"].items()))
        else:
            path = out or scripts.build_figure_path(scenario, settings)
            outcome = scripts.present(scenario, path, **settings)
            report |= _serialize_outcome(outcome, path)
            if panels and outcome.figure is not None:
                report["panels"] = _save_panels(outcome.figure, path.expanduser())
    if as_json:
        echo_json(report)


def _list_scenarios(*, as_json: bool) -> None:
    paths = scripts.find_bundled_scripts()
    summaries = {name: scripts.read_summary(path) for name, path in paths.items()}
    if as_json:
        echo_json(summaries)
    else:
        click.echo("\n".join(f"{name:21} {summary}" for name, summary in summaries.items()))


def _parse_overrides(overrides: tuple[str, ...], defaults: dict[str, Any]) -> dict[str, Any]:
    """Parse NAME=VALUE `overrides`. A value such as 2024 stays a string if its default is one."""
    texts = parse_assignments("--set", overrides, "NAME=VALUE, like noise=0.5").items()
    return {
        name: text if isinstance(defaults.get(name), str) else parse_value(text)
        for name, text in texts
    }


def _save_panels(figure: Any, path: Path) -> list[str]:
    from netsim.plots.style import panels, save_figure

    paths = []
    for number, panel in enumerate(panels(figure), 1):
        paths.append(str(path.with_stem(f"{path.stem}-{number}")))
        save_figure(panel, paths[-1])
        click.echo(f"Saved {paths[-1]}")
    return paths


def _serialize_outcome(outcome: Outcome, path: Path) -> dict[str, Any]:
    return {
        "holds": outcome.holds,
        "comparisons": [
            vars(comparison) | {"holds": comparison.holds} for comparison in outcome.comparisons
        ],
        "figure": None if outcome.figure is None else str(path),
    }
