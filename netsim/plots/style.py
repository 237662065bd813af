"""The shared plot style, with a colour-blind-safe palette, and figure creation and saving."""

import copy
import functools
import inspect
import io
import itertools
from annotationlib import Format
from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from PIL import Image

from netsim.atomic import atomic_write
from netsim.descriptions.checks import check_choice, check_instance
from netsim.errors import InputError

RESULT_FACTORIES = {
    "Paths": "ns.prototype_paths(model, X, y)",
    "Explanation": "ns.explain(model, X, y)",
    "SOM": "ns.SOM().fit(X)",
    "Sweep": "ns.sweep",
    "Tolerance": "ns.tolerance",
}
"""The call that returns each result class. Keys are names, since the classes are slow to import."""
EXPECTED_FIGURE = "a plot, or an outcome's `figure`"
FILE_EXTENSIONS = tuple(f".{name}" for name in FigureCanvasBase.get_supported_filetypes())

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
"""Okabe and Ito's palette. Pair it with `MARKERS` or dashes, so that it prints in grey."""
MARKERS = "osD^vP*Xph"
SIMULATION: dict[str, Any] = {"color": COLOURS[0]}
THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 2}

STYLE: Any = {
    "font.size": 13,
    "axes.titlesize": 14,
    "axes.titlelocation": "left",
    "legend.fontsize": 12,
    "legend.framealpha": 0.9,
    "legend.edgecolor": "none",
    "lines.linewidth": 2,
    "lines.markersize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "image.cmap": "cividis",
}


EMBEDDED_FONTS: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
"""TrueType. Many publishers reject Matplotlib's default, Type 3."""


class _Figure(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        # PdfPages embeds its fonts when it closes, so its pages must use the global font type.
        is_file = isinstance(fname, str | PathLike) or hasattr(fname, "write")
        with matplotlib.rc_context(EMBEDDED_FONTS if is_file else None):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:  # Lets a notebook display the figure without pyplot.
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def new_figure(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] | None = None,
    *,
    equation: str = "",
    **options: Any,
) -> tuple[Figure, Any]:
    """Create a figure and its axes in netsim's style, without a window or pyplot's global state.

    Parameters
    ----------
    rows, columns : int, default 1
        The shape of the grid of axes.
    size : (float, float), default None
        The width and height in inches. If None, about 5 by 4 inches for each axes.
    equation : str, default ""
        A heading, with mathematics between dollar signs. It adds 0.6 inches to the height.
    **options
        Passed to `Figure.subplots`.

    Returns
    -------
    figure : Figure
    axes : Axes or ndarray of Axes
    """
    width, height = size or (1.2 + 5 * columns, 0.6 + 3.8 * rows)
    with matplotlib.rc_context(STYLE):
        figure = _Figure((width, height + 0.6 if equation else height), layout="constrained")
        if equation:
            figure.suptitle(equation, size=18)
            figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.1)
        axes = figure.subplots(rows, columns, **options)
        for ax in figure.axes:  # Ticks are created lazily, outside this rc_context.
            ax.tick_params(labelsize=STYLE["font.size"] - 1)
    return figure, axes


def panels(figure: Figure) -> list[Figure]:
    """Split a figure into one new figure for each panel.

    Parameters
    ----------
    figure : Figure
        The figure to split. It is not modified.

    Returns
    -------
    list of Figure
        Each has one panel with its colour bar, and the heading and legend of `figure`.
    """
    check_instance("figure", figure, Figure, EXPECTED_FIGURE)
    colorbar_axes = _get_colorbar_axes(figure.axes)
    specs = dict.fromkeys(ax.get_subplotspec() for ax in figure.axes if ax not in colorbar_axes)
    return [
        _extract_panel(figure, [ax.get_subplotspec() == spec for ax in figure.axes])
        for spec in specs
    ]


def _extract_panel(source_figure: Figure, axes_mask: list[bool]) -> Figure:
    figure = copy.deepcopy(source_figure)
    selected_axes = list(itertools.compress(figure.axes, axes_mask))
    full_spec = figure.add_gridspec()[0]
    for ax in set(figure.axes) - {*selected_axes, *_get_colorbar_axes(selected_axes)}:
        figure.delaxes(ax)
    for ax in selected_axes:
        ax.set_subplotspec(full_spec)
    # Shared axes hide their inner tick labels.
    selected_axes[0].tick_params(labelbottom=True, labelleft=True)
    widths = [
        artist.get_window_extent().width / figure.dpi for artist in figure.texts + figure.legends
    ]
    figure.set_size_inches(max([7.5, *widths]) + 0.5, 5.6)
    return figure


def _get_colorbar_axes(axes: list[Axes]) -> list[Axes]:
    return [
        artist.colorbar.ax
        for ax in axes
        for artist in (*ax.images, *ax.collections)
        if artist.colorbar
    ]


def styled_plot[**P](draw: Callable[Concatenate[Axes, P], None]) -> Callable[..., Figure]:
    """Decorate `draw(ax, ...)` as a public function `name(..., ax=None)` that returns its figure.

    Keywords such as `title` or `xlim` go to `Axes.set`, unless `draw` takes a line's `**style`.
    """
    signature = inspect.signature(draw, annotation_format=Format.STRING)
    ax_parameter, *parameters = signature.parameters.values()
    parameter_names = {parameter.name for parameter in parameters}

    @functools.wraps(draw, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def draw_with_style(*arguments: Any, ax: Axes | None = None, **options: Any) -> Figure:
        if arguments and (factory := RESULT_FACTORIES.get(parameters[0].annotation)):
            class_names = [cls.__name__ for cls in type(arguments[0]).__mro__]
            if parameters[0].annotation not in class_names:
                raise InputError(
                    f"{draw.__name__} draws the result of {factory}, not a {class_names[0]}"
                )
        axes = new_figure()[1] if ax is None else ax
        axes_options = {}
        if "style" not in parameter_names:
            axes_options = {
                key: options.pop(key)
                for key in list(options)
                if key not in parameter_names and hasattr(axes, f"set_{key}")
            }
        with matplotlib.rc_context(STYLE):
            draw(axes, *arguments, **options)
            axes.set(**axes_options)
        return axes.get_figure(root=True)  # type: ignore[return-value]

    # `help` must show the public signature, in which `ax` is an optional keyword.
    ax_keyword = ax_parameter.replace(kind=ax_parameter.KEYWORD_ONLY, default=None)
    public_parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in sorted([*parameters, ax_keyword], key=lambda parameter: parameter.kind)
    ]
    draw_with_style.__signature__ = inspect.Signature(public_parameters)  # type: ignore[attr-defined]
    return draw_with_style


def escape_text(text: object) -> str:
    """Escape text so that Matplotlib displays it literally.

    Parameters
    ----------
    text : object
        Converted with `str`. Dollar signs do not start mathematics, and a leading underscore does
        not hide it from a legend.
    """
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def get_image_format(path: str | PathLike[str]) -> str:
    """Return the image format that the extension of `path` selects, or "png" if it has none."""
    extension = Path(path).suffix.lower() or ".png"
    return check_choice(f"the extension of {path}", extension, FILE_EXTENSIONS)[1:]


def save_figure(figure: Figure, path: str | PathLike[str]) -> None:
    """Write a figure atomically, and create any missing parent directories.

    Parameters
    ----------
    figure : Figure
        The figure to write, at 100 dots per inch.
    path : str or path-like
        Its extension selects the format, by default PNG. A PNG is reduced to 256 colours, for a
        third of the size. PDF and PostScript embed TrueType fonts.
    """
    check_instance("figure", figure, Figure, EXPECTED_FIGURE)
    image_format = get_image_format(path)
    buffer = io.BytesIO()
    with matplotlib.rc_context(EMBEDDED_FONTS):  # `figure` may come from pyplot.
        figure.savefig(buffer, format=image_format, dpi=100)
    with suppress(OSError):  # `atomic_write` then fails for the same reason, and reports it.
        Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as temporary_path:
        if image_format == "png":
            image = Image.open(buffer).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
            image.save(temporary_path, "png", optimize=True)
        else:
            temporary_path.write_bytes(buffer.getvalue())
