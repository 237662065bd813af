"""HTML elements of a report. Every function escapes its text arguments."""

import base64
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from netsim.atomic import atomic_write
from netsim.files.text import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_SIZE = (5.2, 4.2)
"""In inches. On a screen of 390 px, 12-point text is 11 px high; on a desktop, two fit in a row."""
IMAGE_DPI = 130
CSS_PIXELS_PER_INCH = 88

MAX_UNWRAPPED_LENGTH = 32
"""Table cells with more characters wrap at spaces."""
WRAPPED_COLUMN_LENGTH = 24
CHARACTER_WIDTH_REM = 0.6
"""The width of a digit in the widest common system font."""
CELL_PADDING_REM = 1.0
MAX_TABLE_WIDTH_REM = 100

# A container query cannot read a custom property, but its `em` is the container's font size.
# The width that a table requires is therefore passed as the font size of its container.
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.7rem; line-height: 1.2 }
h2 { font-size: 1.2rem; line-height: 1.3; margin-top: 2.2rem; border-bottom: 1px solid #ccc }
p { white-space: pre-line; max-width: 48rem }
.lead { font-size: 1.15rem; font-weight: 600; line-height: 1.4 }
.warning { border-left: 4px solid #d55e00; background: #fdf1e8; padding: .5rem .8rem }
img { max-width: 100%; height: auto; margin-top: 1rem; vertical-align: top }

table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .93rem }
th, td { padding: .2rem .5rem; text-align: left; vertical-align: top }
thead th { border-bottom: 1px solid #888; vertical-align: bottom }
tr { background: white }
tbody tr:nth-child(even) { background: #f4f6f8 }

.pairs, .pairs tbody { display: block; max-width: 48rem }
.pairs tr { display: grid;
            grid-template-columns: minmax(min-content, min(13rem, 38%)) minmax(0, 1fr) }
.pairs th { font-weight: normal; color: #555 }

.table-container { container-type: inline-size; overflow-x: auto }
.grid th, .grid td { text-align: right }
.grid tbody :is(th, td) { white-space: nowrap }
.grid tbody .long { white-space: normal; text-align: left }
.grid th:first-child { text-align: left; position: sticky; left: 0; background: inherit }
@container (width < 1em) {
  .grid, .grid tbody { display: block }
  .grid thead { display: none }
  .grid tr { display: flex; flex-wrap: wrap; align-items: end; padding: .3rem 0;
             border-top: 1px solid #ccc }
  .grid tbody :is(th, td) { white-space: normal; text-align: left; min-width: 3rem }
  .grid th, .grid .long { flex-basis: 100% }
  .grid td:empty { display: none }
  .grid [data-column]::before { content: attr(data-column) " "; font-weight: normal; color: #555 }
  .grid td[data-column]::before { display: block; font-size: .8rem; line-height: 1.3 }
}
"""


def format_value(value: Any) -> str:
    """Format `value` for display: floats with four significant digits, and NaN as a dash."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return "-" if math.isnan(value) else f"{float(value):.4g}"
    return "none" if value is None else str(value)


def render_heading(text: str) -> str:
    """Render `text` as a section heading."""
    return f"<h2>{escape(text)}</h2>"


def render_lead(text: str) -> str:
    """Render `text` as the emphasized opening paragraph."""
    return f'<p class="lead">{escape(text)}</p>'


def render_paragraph(text: str) -> str:
    """Render `text` as a paragraph that keeps its line breaks. Empty text renders nothing."""
    return f"<p>{escape(text)}</p>" if text else ""


def render_warning(text: str) -> str:
    """Render `text` as a highlighted warning."""
    return f'<p class="warning">{escape(text)}</p>'


def render_pairs(values: Mapping[str, str]) -> str:
    """Render `values` as a two-column table of names and values, or terms and definitions."""
    rows = (
        f'<tr><th scope="row">{escape(name)}</th><td>{escape(value)}</td></tr>'
        for name, value in values.items()
    )
    return f'<table class="pairs"><tbody>{"".join(rows)}</tbody></table>'


def render_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Render a table with the column names in `header`. The first value of each row is its name.

    Where the table is wider than the page, each row becomes a block of labelled values, so that
    no value is clipped or separated from its row name.
    """
    column_names = [str(name) for name in header]
    text_rows = [[format_value(value) for value in row] for row in rows]
    widths = [
        _estimate_column_width(*column) for column in zip(column_names, *text_rows, strict=True)
    ]
    table_width = min(sum(widths), MAX_TABLE_WIDTH_REM)
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in column_names)
    body = "\n".join(_render_row(column_names, row) for row in text_rows)
    return (
        f'<div class="table-container" style="font-size: {table_width:.1f}rem">'
        f'<table class="grid"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
    )


def _estimate_column_width(column_name: str, *texts: str) -> float:
    """Return an upper estimate, in rem, of the minimum width of a column."""
    lengths = [len(word) for text in (column_name, *texts) for word in text.split()]
    lengths += [
        len(text) if len(text) <= MAX_UNWRAPPED_LENGTH else WRAPPED_COLUMN_LENGTH for text in texts
    ]
    return CHARACTER_WIDTH_REM * max(lengths, default=0) + CELL_PADDING_REM


def _render_row(column_names: Sequence[str], texts: Sequence[str]) -> str:
    table_cells = []
    for index, (column_name, text) in enumerate(zip(column_names, texts, strict=True)):
        attributes = f'data-column="{escape(column_name)}"'
        if len(text) > MAX_UNWRAPPED_LENGTH:
            attributes += ' class="long"'
        if index == 0:
            table_cells.append(f'<th scope="row" {attributes}>{escape(text)}</th>')
        else:
            table_cells.append(f"<td {attributes}>{escape(text)}</td>")
    return f"<tr>{''.join(table_cells)}</tr>"


def create_axes(height: float = PLOT_SIZE[1]) -> Axes:
    """Create the axes of a single plot, `height` inches high, that is legible on a phone.

    Pass them as `ax` to a function of `netsim.plots`, and its result to `picture`.
    """
    from netsim.plots.style import new_figure

    return new_figure(size=(PLOT_SIZE[0], height))[1]


def render_figure(figure: Figure, copy: FilePath | None = None) -> str:
    """Render `figure` as an embedded PNG, and also write the PNG to the path `copy` if given.

    The alternative text lists the titles and axis labels. Consecutive images share a row where
    the page is wide enough.
    """
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=IMAGE_DPI)
    if copy is not None:
        with atomic_write(copy) as temporary_path:
            temporary_path.write_bytes(png.getvalue())
    labels = (
        " ".join(label.split())
        for ax in figure.axes
        for label in (ax.get_title("left"), ax.get_title(), ax.get_ylabel(), ax.get_xlabel())
    )
    description = "Plot: " + "; ".join(dict.fromkeys(filter(None, labels)))
    width = figure.get_figwidth() * CSS_PIXELS_PER_INCH
    return (
        f'<img width="{width:.0f}" alt="{escape(description)}" '
        f'src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
    )


def write_page(path: FilePath, title: str, parts: Iterable[str]) -> None:
    """Atomically write the HTML fragments `parts` to `path`, with no scripts or external files."""
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>",
        f"<body><h1>{escape(title)}</h1>",
        *parts,
        "</body></html>\n",
    ]
    with atomic_write(path) as temporary_path:
        temporary_path.write_text("\n".join(lines), encoding="utf-8", errors="replace")
