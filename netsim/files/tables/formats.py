"""Every table format, and scikit-learn's bundled data sets, as a stream of rows of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from netsim.errors import InputError, format_suggestion
from netsim.files.tables import arff
from netsim.files.tables.delimited import read_delimited
from netsim.files.tables.notation import Row
from netsim.files.tables.workbooks import WORKBOOK_SUFFIXES, read_sheet
from netsim.files.text import FilePath, count_lines, get_format_suffix, open_text, wrap_read_errors

MAX_ROWS = 20_000_000
MARKUP_SUFFIXES = (".graphml", ".xml", ".gml")
DATASET_NAMES = ("iris", "wine", "digits")

_EDGE_LIST_SUFFIXES = (".edges", ".edgelist", ".ncol")
_UNSUPPORTED_TABLE_SUFFIXES = (".json", ".jsonl", ".html", ".parquet", ".zip", ".bz2", ".xz")
_UNSUPPORTED_GRAPH_SUFFIXES = (
    *(".gexf", ".net", ".dot", ".gv", ".mtx"),
    *(".graphmlz", ".sif", ".adjlist", ".lgl"),
)


class NotATableError(InputError):
    """A file that was opened as a table contains a graph."""


class Dialect(TypedDict, total=False):
    """The options that describe the syntax of a file. `read_table` documents them."""

    encoding: str | None
    delimiter: str | None
    decimal: str | None
    header: bool | None
    sheet: str | None
    missing_marks: Sequence[str]


@dataclass
class RowStream:
    """An iterator of rows, and the metadata that is known before it is consumed.

    Attributes
    ----------
    rows
        The line number and the cells of each row.
    line_count
        The number of lines of a text file, or 0 for other sources.
    names, categories
        The column names, and the categories by column index, if the format declares them.
    decimal, delimiter
        The decimal mark and the delimiter, if known.
    notes
        Messages for the summary.
    """

    rows: Iterator[Row]
    line_count: int = 0
    names: list[str] | None = None
    categories: dict[int, list[str]] = field(default_factory=dict)
    decimal: str | None = None
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)


def check_dialect(dialect: Dialect) -> None:
    """Raise `InputError` if `dialect` has an unknown option or an invalid decimal mark."""
    for option in dialect:
        if option not in Dialect.__annotations__:
            hint = format_suggestion(option, Dialect.__annotations__)
            raise InputError(f"unknown option {option!r}.{hint}")
    if dialect.get("decimal") not in (None, ".", ","):
        raise InputError(f"--decimal is {dialect['decimal']!r}; it must be '.' or ','.")


def reject_options(dialect: Mapping[str, object], options: Iterable[str], source: str) -> None:
    """Raise `InputError` if `dialect` sets one of `options`, which do not apply to `source`."""
    for option in options:
        if dialect.get(option) is not None:
            raise InputError(f"--{option} {dialect[option]!r} does not apply to {source}.")


def as_list(items: str | int | Iterable[str | int]) -> list[str | int]:
    """Return the value of an option that accepts one item or several as a list."""
    return [items] if isinstance(items, str | int) else list(items)


@contextmanager
def open_rows(file: Path, dialect: Dialect) -> Iterator[RowStream]:
    """Open `file` in the format that its extension indicates, by default as delimited text."""
    suffix = get_format_suffix(file)
    encoding = dialect.get("encoding")
    decimal = dialect.get("decimal")
    if suffix in _UNSUPPORTED_TABLE_SUFFIXES:
        raise InputError(f"{suffix} files are not read as tables. Extract it, or save it as CSV.")
    if suffix in _UNSUPPORTED_GRAPH_SUFFIXES:
        raise InputError(f"{suffix} graphs are not read. Save it as GraphML, GML or an edge list.")
    if suffix in WORKBOOK_SUFFIXES:
        missing_marks = as_list(dialect.get("missing_marks", ()))
        rows, notes = read_sheet(
            file, dialect.get("sheet"), allow_empty_strings="" in missing_marks
        )
        yield RowStream(rows, decimal=decimal, notes=notes)
        return
    reject_options(dialect, ["sheet"], "a text file")
    line_count = count_lines(file, encoding, MAX_ROWS)
    with open_text(file, encoding) as text:
        if suffix == ".arff":
            lines = enumerate(text, 1)
            names, categories = arff.parse_header(lines)
            yield RowStream(arff.parse_rows(lines), line_count, names, categories, decimal=".")
        else:
            rows, delimiter = read_delimited(text, dialect.get("delimiter"))
            yield RowStream(rows, line_count, decimal=decimal, delimiter=delimiter)


@contextmanager
def open_table(path: FilePath, dialect: Dialect) -> Iterator[RowStream]:
    """Open a file or a data set. Errors, including those in the `with` block, name the file."""
    check_dialect(dialect)
    if isinstance(path, str) and path in DATASET_NAMES:
        reject_options(dialect, ["sheet"], f"the data set {path!r}")
        yield _load_dataset(path)
        return
    with wrap_read_errors(path) as file:
        if get_format_suffix(file) in MARKUP_SUFFIXES + _EDGE_LIST_SUFFIXES:
            raise NotATableError("this is a graph, not a table, according to its extension.")
        with open_rows(file, dialect) as stream:
            yield stream


def _load_dataset(name: str) -> RowStream:
    """Return a scikit-learn data set as rows whose last column is named "class"."""
    from sklearn import datasets

    dataset = getattr(datasets, f"load_{name}")()
    samples = zip(dataset.data.tolist(), dataset.target_names[dataset.target].tolist(), strict=True)
    rows = ([*map(str, values), str(label)] for values, label in samples)
    return RowStream(enumerate(rows, 1), names=[*dataset.feature_names, "class"], decimal=".")
