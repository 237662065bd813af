"""The command `netsim inspect`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from netsim.cli import options as shared
from netsim.cli import studies
from netsim.errors import InputError, suppress_warnings
from netsim.files.formatting import format_list, format_name, format_table
from netsim.files.text import get_format_suffix

Description = tuple[str, dict[str, Any]]
"""A description as text, and the same information for JSON output."""

MAX_PRINTED_ROWS = 40
MAX_PRINTED_COLUMNS = 6


@click.command()
@click.argument("file")
@click.option(
    "--as",
    "kind",
    type=click.Choice(["table", "model", "graph", "study"]),
    help="The type of FILE. [by its extension, or a header such as source,target]",
)
@click.option("--report", type=Path, metavar="FILE", help="Regenerate a study's HTML report.")
@shared.table_options
@shared.json_option
def inspect(
    file: str, kind: str | None, report: Path | None, as_json: bool, **options: Any
) -> None:
    """Describe a table, model, graph or study directory."""
    from netsim.files.tables.formats import NotATableError

    resolved_kind = kind or _infer_kind(file, options)
    if resolved_kind == "study":
        return inspect_study(Path(file).expanduser(), as_json, report)
    if report is not None:
        raise InputError(f"--report is for a study directory, and {file} is not one.")
    describers = {"table": _describe_table, "model": _describe_model, "graph": _describe_graph}
    try:
        text, content = describers[resolved_kind](file, options)
    except NotATableError:
        if kind:
            raise
        resolved_kind = "graph"
        text, content = _describe_graph(file, options)
    if as_json:
        shared.echo_json({"kind": resolved_kind, **content})
    else:
        click.echo(text)


def _infer_kind(file: str, options: dict[str, Any]) -> str:
    """Infer the type of `file` from its path. `read_table` detects graphs by their content."""
    from netsim.files.tables.formats import DATASET_NAMES

    path = Path(file).expanduser()
    if file in DATASET_NAMES or options["label"] or options["no_label"]:
        return "table"
    if path.is_dir():
        return "model" if (path / "model.json").exists() else "study"
    return "model" if get_format_suffix(path) == ".json" else "table"


def inspect_study(directory: Path, as_json: bool, report: Path | None) -> None:
    """Print the current results of the study in `directory`, and write its `report` if given."""
    from netsim.reports import results, write_study_report

    with suppress_warnings():
        result = results.load_study(directory)
    studies.print_result(result, as_json)
    if report is not None:
        write_study_report(report, result, description=f"From the runs in {directory}.")
        click.echo(f"Saved {report}.", err=True)


def _describe_table(file: str, options: dict[str, Any]) -> Description:
    from netsim.files.tables.roles import AmbiguousLabelError

    ambiguity = None
    try:
        table = shared.read_data(file, options)
    except AmbiguousLabelError as error:
        table = shared.read_data(file, options | {"no_label": True})
        ambiguity = str(error)
    ranges = {
        name: dict(zip(("min", "median", "max"), np.quantile(values, [0, 0.5, 1]), strict=True))
        for name, values in zip(table.feature_names, table.X.T, strict=True)
    }
    rows = [[name, *values.values()] for name, values in ranges.items()]
    sections = [str(table), _format_table(["feature", "min", "median", "max"], rows), ambiguity]
    return "\n\n".join(filter(None, sections)), shared.summarize_table(table) | {
        "class_counts": table.class_counts,
        "left_out_lines": table.left_out_lines,
        "notes": table.notes,
        "ranges": ranges,
        "doubt": ambiguity,
    }


def _describe_model(file: str, options: dict[str, Any]) -> Description:
    from netsim.files.models import load_model

    saved_model = load_model(file)
    model = saved_model.estimator
    feature_names = saved_model.schema.feature_names
    labels = getattr(model, "prototype_labels_", np.arange(len(model.prototypes_))).tolist()
    rows = [
        [str(label), *row]
        for label, row in zip(labels, saved_model.prototypes.tolist(), strict=True)
    ]
    title = (
        (saved_model.schema.label_name or "class") if hasattr(model, "classes_") else "prototype"
    )
    sections = [
        f"{model}\nColumns: {format_list(map(format_name, feature_names), 20)}.",
        _format_table([title, *feature_names], rows),
        _format_table(["figure", "value"], list(saved_model.figures.items()))
        if saved_model.figures
        else "",
    ]
    content = {
        "estimator": type(model).__name__,
        "settings": model.get_params(),
        "features": len(feature_names),
        "feature_names": feature_names,
        "label": saved_model.schema.label_name,
        "classes": getattr(model, "classes_", []),
        "prototypes": saved_model.prototypes,
        "prototype_labels": labels,
        "figures": saved_model.figures,
    }
    return "\n\n".join(filter(None, sections)), content


def _describe_graph(file: str, options: dict[str, Any]) -> Description:
    import networkx as nx

    from netsim.files.graphs import read_graph
    from netsim.files.graphs.attributes import AmbiguousDelayError

    dialect = shared.get_dialect(options)
    ambiguity = None
    try:
        graph = read_graph(file, **dialect)
    except AmbiguousDelayError as error:
        graph = read_graph(file, delay=False, **dialect)
        ambiguity = str(error)
    weights = [weight for *_, weight in graph.edges(data="weight") if weight is not None]
    content: dict[str, Any] = {
        "nodes": len(graph),
        "edges": graph.number_of_edges(),
        "self_loops": nx.number_of_selfloops(graph),
        "components": nx.number_weakly_connected_components(graph),
        "total_weight": sum(weights),
        "node_attributes": sorted({key for _, data in graph.nodes.items() for key in data}),
        "edge_attributes": sorted({key for *_, data in graph.edges(data=True) for key in data}),
        "doubt": ambiguity,
    }
    lines = [graph.graph["summary"], f"Connected components: {content['components']:,}."]
    if weights:
        lines.append(f"Weights: {min(weights):g} to {max(weights):g}, {sum(weights):g} in all.")
    for element_type in ("node", "edge"):
        attributes = format_list(map(format_name, content[f"{element_type}_attributes"])) or "none"
        lines.append(f"{element_type.title()} attributes: {attributes}.")
    if ambiguity:
        lines.append(ambiguity)
    return "\n".join(lines), content


def _format_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Format a table, truncated to its first rows and columns."""
    visible_rows = (row[: MAX_PRINTED_COLUMNS + 1] for row in (header, *rows[:MAX_PRINTED_ROWS]))
    lines = format_table(
        [f"{value:.5g}" if isinstance(value, float) else value for value in row]
        for row in visible_rows
    )
    if len(rows) > MAX_PRINTED_ROWS or len(header) > MAX_PRINTED_COLUMNS + 1:
        lines.append(f"(--json gives all {len(rows):,} rows and {len(header) - 1:,} columns)")
    return "\n".join(lines)
