"""The HTML reports of a sweep and of a tolerance study."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from netsim.files.text import FilePath
from netsim.reports import page
from netsim.studies import glossary, wording
from netsim.studies.limits import Tolerance
from netsim.studies.sweeps import Sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TABLE_ROWS = 200
MAX_FLAGGED_RUNS = 20
MAX_LIST_ITEMS = 10
MAX_IMAGE_NAME_LENGTH = 100
RACE_METRICS = (
    "multi_winner_rate",
    "wrong_winner_rate",
    "silent_rate",
    "p99_latency",
    "signals_per_trial",
    "writes_per_trial",
)

type RenderImage = Callable[[str, Figure], str]
"""Renders a figure as HTML, given the name under which it may also be saved."""


def write_study_report(
    path: FilePath,
    result: Sweep | Tolerance,
    *,
    title: str = "",
    description: str = "",
    with_pngs: bool = False,
) -> None:
    """Write the report of a study as one HTML file.

    Parameters
    ----------
    path : str or Path
        The file to write.
    result : Sweep or Tolerance
        The study.
    title : str, default the kind of study
        The title of the page.
    description : str, default ""
        A paragraph about the data or the function.
    with_pngs : bool, default False
        Whether to also save each plot as a PNG file next to `path`.
    """

    def render_image(name: str, figure: Figure) -> str:
        # The name of a metric or fault is user text, and can contain a path separator.
        file_name = re.sub(r"\W", "_", name)[:MAX_IMAGE_NAME_LENGTH] + ".png"
        return page.render_figure(figure, Path(path).with_name(file_name) if with_pngs else None)

    warnings = [page.render_warning(problem) for problem in result.problems()]
    if isinstance(result, Sweep):
        title = title or "Sweep"
        parts = [
            page.render_paragraph(description),
            *warnings,
            *_render_sweep(result, render_image),
        ]
        parts += _render_flagged_runs(result.table)
    else:
        title = title or "Tolerance limits"
        parts = [*warnings, *_render_tolerance(result, render_image)]
        runs = result.table
        if not result.has_divergence_within_limits():
            runs = runs[runs["status"] != "diverged"]
        parts += _render_flagged_runs(runs)
        if description:
            parts += [page.render_heading("What was studied"), page.render_paragraph(description)]
    page.write_page(path, title, [*parts, *_render_settings(result)])


def _render_sweep(result: Sweep, render_image: RenderImage) -> Iterator[str]:
    from netsim.plots.sweeps import sweep_heat_map, sweep_lines

    plots = [("lines", sweep_lines), ("heat_map", sweep_heat_map)][: len(result.varied)]
    if plots and result.main_figures:
        yield page.render_heading("Plots")
        for kind, plot in plots:
            for metric in result.main_figures:
                figure = plot(result, metric, difference=result.has_twin, ax=page.create_axes())
                yield render_image(f"{kind}_{metric}", figure)
        caption = "Bars are 95% intervals."
        if len(plots) > 1 and result.has_twin:
            caption += " A star marks a difference whose interval excludes 0."
        yield page.render_paragraph(caption)
    yield page.render_heading("Cells")
    yield page.render_paragraph(result.explanation())
    yield _render_table(result.overview())
    metrics = RACE_METRICS if result.has_twin else result.summary["figure"].unique()
    others = [name for name in metrics if name not in result.main_figures and name in result.table]
    if others:
        means = result.table[list(result.parameters)][:: len(result.settings["seeds"])].astype(str)
        for name in others:
            means[name] = result.summary["mean"][result.summary["figure"] == name].to_numpy()
        yield page.render_heading("Other means")
        yield _render_table(means)


def _render_tolerance(result: Tolerance, render_image: RenderImage) -> Iterator[str]:
    from netsim.plots.tolerances import tolerance_border, tolerance_curve, tolerance_limits

    yield page.render_lead(wording.format_lead(result))
    yield _render_table(wording.build_limit_table(result))
    yield from map(page.render_paragraph, wording.list_limit_notes(result))
    axes = page.create_axes(height=1.1 + 0.48 * len(result.settings["order"]))
    yield render_image("limits", tolerance_limits(result, ax=axes))
    yield page.render_paragraph(
        "A dot is a limit, and its bar is the interval. An arrow means that no limit was reached "
        "up to that level."
    )
    yield page.render_heading("Terms")
    yield page.render_pairs(glossary.build_full_glossary(result))

    if budget := wording.format_budget(result):
        yield page.render_heading("All faults at once")
        yield page.render_paragraph(budget)
    if result.ranking["damage"].notna().any():
        yield _render_table(wording.build_budget_table(result))
        yield page.render_paragraph(wording.format_damage_definition(result))
    if len(result.border):
        yield page.render_heading("Two faults at once")
        yield render_image("border", tolerance_border(result, ax=page.create_axes()))

    yield page.render_heading("Each fault alone")
    yield from map(page.render_paragraph, wording.list_observations(result))
    yield page.render_paragraph(
        "Bars are 95% intervals, and dotted lines are limits. A hollow marker is a level that was "
        "only screened, with fewer seeds."
    )
    for fault in result.settings["order"]:
        yield render_image(f"curve_{fault}", tolerance_curve(result, fault, ax=page.create_axes()))
    if len(result.figures) > 1 or result.limits["recovers_at"].notna().any():
        yield page.render_heading("The limit for each metric")
        yield _render_table(wording.build_metric_table(result))


def _render_table(table: pd.DataFrame) -> str:
    return page.render_table(
        table.columns, table[:MAX_TABLE_ROWS].itertuples(index=False, name=None)
    )


def _render_flagged_runs(table: pd.DataFrame) -> list[str]:
    flagged = table[table["status"].isin(["failed", "diverged"])]
    if flagged.empty:
        return []
    parts = [page.render_heading("Flagged runs")]
    if len(flagged) > MAX_FLAGGED_RUNS:
        parts.append(page.render_paragraph(f"The first {MAX_FLAGGED_RUNS} of {len(flagged):,}."))
    columns = [*table.loc[:, :"seed"], "status", "error"]
    return [*parts, _render_table(flagged[columns][:MAX_FLAGGED_RUNS])]


def _render_settings(result: Sweep | Tolerance) -> list[str]:
    settings = dict(result.settings)
    del settings["order"]
    varied = settings.get("vary", {})
    parameters = settings.pop("parameters", {})
    settings |= {name: value for name, value in parameters.items() if name not in varied}
    texts = {name: _format_setting(value) for name, value in settings.items()}
    texts["versions"] = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    return [page.render_heading("Settings"), page.render_pairs(texts)]


def _format_setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(
            name if item in (None, {}) else f"{name}: {_format_setting(item)}"
            for name, item in value.items()
        )
    if isinstance(value, list):
        if len(value) > MAX_LIST_ITEMS + 2:
            value = [*value[:MAX_LIST_ITEMS], "...", value[-1]]
        return "[" + ", ".join(map(_format_setting, value)) + "]"
    return "none" if value is None else str(value)
