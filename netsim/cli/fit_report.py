"""The HTML report of `netsim fit`, and its plots."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from netsim import plots
from netsim.cli.fit_result import FitResult
from netsim.estimators.som import SOM
from netsim.estimators.summary import format_race_rows
from netsim.explanations.explain import explain
from netsim.explanations.explanation import Explanation
from netsim.explanations.paths import Paths, prototype_paths
from netsim.plots.style import STYLE
from netsim.reports import page
from netsim.studies.evaluation import create_baseline_model

PRINCIPAL_AXES = "principal axis 1", "principal axis 2"
SNAPSHOT_COUNT = 40
MAX_LEARNING_CURVE_ROWS = 2000
MAX_TABLE_ROWS = 30
PLOT_HEIGHT = 4.6
"""In inches, without the legend."""

# Widths in characters.
TIMELINE_TITLE_LENGTH = 28
AXIS_LABEL_LENGTH = 42
LEGEND_LINE_LENGTH = 52
LEGEND_HANDLE_LENGTH = 6


def build_report(result: FitResult) -> tuple[list[str], list[Figure]]:
    """Return the HTML elements of the report on `result`, and its timeline and path figures."""
    model = result.model
    X, y = result.split.X_train, result.split.y_train
    paths = prototype_paths(model, X, y, snapshots=SNAPSHOT_COUNT)
    figures = [
        _plot_timeline(result.explanation or explain(model, X, y)),
        _plot_prototype_paths(result, paths),
    ]
    lead, _, details = result.verdict.partition("\n")
    score_title, scores = result.score_table
    elements = [
        page.render_lead(lead),
        *map(page.render_warning, result.warnings),
        page.render_paragraph(details),
        page.render_paragraph(result.heading),
        page.render_heading(score_title),
        page.render_pairs(scores),
        page.render_figure(_plot_learning_curves(result, paths)),
    ]
    for title, header, rows in result.build_tables(MAX_TABLE_ROWS, sparse=True):
        elements += [page.render_heading(title), page.render_table(header, rows)]
    if isinstance(model, SOM):
        elements += [
            page.render_heading("The map"),
            page.render_pairs({"grid": "{}, {} by {}".format(model.grid, *model.shape)}),
            page.render_figure(plots.u_matrix(model, X, y, ax=page.create_axes())),
        ]
    nonzero_settings = {
        name.replace("_", " "): str(value)
        for name, value in result.settings.items()
        if str(value) not in ("None", "0.0")
    }
    elements += [
        page.render_heading("The race in training"),
        page.render_pairs(format_race_rows(result.metrics)),
        *map(page.render_figure, figures),
        page.render_heading("Data and settings"),
        page.render_paragraph(str(result.table)),
        page.render_pairs(nonzero_settings),
        page.render_paragraph("All other settings are 0, or not set."),
    ]
    return elements, figures


def _plot_learning_curves(result: FitResult, paths: Paths) -> Figure:
    """Score on the test rows, or after cross-validation on the final model's training rows."""
    split = result.split
    if result.has_faults:
        baseline = create_baseline_model(result.model)
        baseline_paths = prototype_paths(
            baseline, split.X_train, split.y_train, snapshots=SNAPSHOT_COUNT
        )
        curves = {"with faults": paths, "without": baseline_paths}
    else:
        curves = {"learned": paths}
    subset = "test" if len(split.X_test) else "training"
    X, y = (split.X_test, split.y_test) if subset == "test" else (split.X_train, split.y_train)
    row_indices = np.random.default_rng(0).permutation(len(X))[:MAX_LEARNING_CURVE_ROWS]
    labels = y[row_indices] if y is not None and result.confusion else None
    title = f"Learning, scored on {len(row_indices):,} {subset} rows"
    return plots.learning_curves(curves, X[row_indices], labels, title=title, ax=page.create_axes())


def _plot_prototype_paths(result: FitResult, paths: Paths) -> Figure:
    """Plot `paths` in the scaled feature space, with the feature names if there are at most two."""
    X, y = result.split.X_train, result.split.y_train
    names = result.table.feature_names if X.shape[1] <= 2 else PRINCIPAL_AXES
    unit = "data units" if np.all(result.split.scaling.scale == 1) else "standardised"
    axis_labels = {
        keyword: plots.escape_text(textwrap.fill(f"{name} ({unit})", AXIS_LABEL_LENGTH))
        for keyword, name in zip(("xlabel", "ylabel"), names, strict=False)
    }
    figure = plots.prototype_paths(paths, X, y, ax=page.create_axes(PLOT_HEIGHT), **axis_labels)
    _move_legend_below(figure)
    return figure


def _plot_timeline(explanation: Explanation) -> Figure:
    ax = page.create_axes(PLOT_HEIGHT)
    figure = plots.race_timeline(explanation, ax=ax)
    # The tick labels leave the axes too narrow for a title or an axis label on one line.
    title = textwrap.fill(ax.get_title("left"), TIMELINE_TITLE_LENGTH)
    ax.set_title(title, loc="left", size=STYLE["axes.titlesize"])
    ax.xaxis.label.set_text(textwrap.fill(ax.get_xlabel(), TIMELINE_TITLE_LENGTH))
    _move_legend_below(figure)
    return figure


def _move_legend_below(figure: Figure) -> None:
    """Move the legend below the plot, and increase the height of `figure` to hold it."""
    legend = figure.axes[0].get_legend()
    assert legend is not None
    labels = [
        textwrap.fill(text.get_text(), LEGEND_LINE_LENGTH, break_long_words=False)
        for text in legend.get_texts()
    ]
    column_length = max(map(len, labels)) + LEGEND_HANDLE_LENGTH
    figure_legend = figure.legend(
        filter(None, legend.legend_handles),
        labels,
        loc="outside lower center",
        ncols=max(LEGEND_LINE_LENGTH // column_length, 1),
        fontsize=STYLE["legend.fontsize"],
        frameon=False,
        columnspacing=1,
        handletextpad=0.4,
    )
    legend.remove()
    figure.set_figheight(PLOT_HEIGHT + figure_legend.get_window_extent().height / figure.dpi)
