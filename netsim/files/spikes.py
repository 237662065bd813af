"""Spike trains from a table with one row for each spike."""

import re
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.spiking import SpikeTimes
from netsim.errors import InputError, format_suggestion
from netsim.files.formatting import format_list
from netsim.files.node_names import are_float_indices, format_float_index, join_name
from netsim.files.tables.columns import Column, RawTable, read_columns
from netsim.files.tables.features import get_numbers
from netsim.files.tables.formats import Dialect, as_list, open_table
from netsim.files.tables.notation import normalize_name, split_words
from netsim.files.tables.units import is_unit
from netsim.files.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

TIME_WORDS = frozenset({"time", "times", "t", "timestamp", "timestamps"})
SENDER_WORDS = frozenset(
    {"sender", "senders", "neuron", "unit", "cluster", "node", "where", "i", "gid"}
)
_MALFORMED_NUMBER = re.compile(r"\W*\d[\d.,]*\W+|\W+[\d.,]*\d|\d+[.,]\d+\w*")
_POPULATION = re.compile(r"pop(ulation)?(name|id)?")
_TRIAL = re.compile(r"(trial|sweep|repeat|repetition|run|session|epoch)s?(id|index|no|number|#)?")


class _ColumnIndices(NamedTuple):
    """The 0-based indices of the columns that a spike table is read from."""

    time: int
    sender: list[int]
    populations: list[int]
    trials: list[int]

    @property
    def identifiers(self) -> list[int]:
        return [*self.populations, *self.trials, *self.sender]


def read_spikes(
    source: Any,
    *,
    time: str | int | None = None,
    sender: str | int | Sequence[str | int] | None = None,
    **dialect: Unpack[Dialect],
) -> dict[Hashable, SpikeTimes]:
    """Read a table with one row for each spike, and return a neuron for each sender.

    Parameters
    ----------
    source : path or pandas.DataFrame
        The table. Times keep its unit.
    time : str or int, optional
        The column of spike times, by name or 1-based number. By default, the column with a name
        such as "time". In a table of two columns, either one identifies the other.
    sender : str, int or list of these, optional
        The column of senders. By default, the column with a name such as "sender" or "neuron".
        A list gives all the columns that identify a train: ``["trial", "neuron"]`` gives names
        such as "2/7", and ``["neuron"]`` merges trials and populations.
    **dialect
        For a file, the options of `read_table`: `encoding`, `delimiter`, `decimal`, `header`,
        `sheet` and `missing_marks`.

    Returns
    -------
    dict
        A `SpikeTimes` for each sender, in order of first appearance. The senders of a file are
        strings, like the nodes of `read_graph`; those of a data frame keep their type. If
        populations share an ID, all senders are named "population/ID".

    Raises
    ------
    InputError
        If a row has no valid time or sender, or if trials overlap in time and `sender` is not a
        list.
    """
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        return _read_file(source, time, sender, dialect)
    if dialect:
        raise InputError(f"{format_list(dialect)} applies to files, but source is a data frame.")
    names = [str(name) for name in source.columns]
    indices = _select_columns(
        names,
        time=None if time is None else _find_frame_column(names, time, "time"),
        sender=[_find_frame_column(names, name, "sender") for name in _list_senders(sender)],
        detect_groups=_is_single_column(sender),
    )
    if source.dtypes.iloc[indices.time].kind in "mM":
        raise InputError(f"{names[indices.time]!r} has dates or durations. Give times as numbers.")
    times = pd.to_numeric(source.iloc[:, indices.time], errors="coerce").to_numpy(float)
    identifiers = pd.DataFrame({i: source.iloc[:, i].array for i in indices.identifiers})
    _check_spikes(times, identifiers[indices.sender], "row", source.index)
    return _group_by_sender(times, identifiers, indices, names)


def _read_file(
    path: FilePath,
    time: str | int | None,
    sender: str | int | Sequence[str | int] | None,
    dialect: Dialect,
) -> dict[Hashable, SpikeTimes]:
    import pandas as pd

    with open_table(path, dialect) as stream:
        # NEST writes a file for each thread, also if the thread recorded no spike.
        table = read_columns(stream, dialect, TIME_WORDS | SENDER_WORDS, allow_empty=True)
        _check_rows(table)
        names = [column.name for column in table.columns]
        indices = _select_columns(
            names,
            time=None if time is None else table.resolve_column(time, "time").index,
            sender=[table.resolve_column(name, "sender").index for name in _list_senders(sender)],
            detect_groups=_is_single_column(sender),
        )
        # A malformed time on the first row of a file without a header passes for a column name.
        if _MALFORMED_NUMBER.fullmatch(names[indices.time]):
            raise InputError(f"the time {names[indices.time]!r} on the first row is not a number.")
        times = get_numbers(table.columns[indices.time])
        identifiers = pd.DataFrame(
            {i: _parse_names(table, table.columns[i]) for i in indices.identifiers}, dtype=object
        )
        _check_spikes(times, identifiers[indices.sender], "line", table.lines)
        return _group_by_sender(times, identifiers, indices, names)


def _list_senders(sender: str | int | Sequence[str | int] | None) -> list[str | int]:
    return [] if sender is None else as_list(sender)


def _is_single_column(sender: object) -> bool:
    return sender is None or isinstance(sender, str | int)


def _find_frame_column(names: list[str], column: str | int, option: str) -> int:
    if isinstance(column, int) and 1 <= column <= len(names):
        return column - 1
    if column in names:
        return names.index(str(column))
    raise InputError(
        f"{option} {column!r} is not a column. Give a number from 1 to {len(names)} or one of: "
        f"{format_list(names)}.{format_suggestion(column, names)}"
    )


def _select_columns(
    names: list[str], *, time: int | None, sender: list[int], detect_groups: bool
) -> _ColumnIndices:
    """Identify the columns that the caller did not specify by their `names`."""

    def find_unique(words: frozenset[str], excluded: list[int]) -> list[int]:
        found = [i for i, name in enumerate(names) if words.intersection(split_words(name))]
        found = [index for index in found if index not in excluded]
        return found if len(found) == 1 else []

    times = find_unique(TIME_WORDS, sender) if time is None else [time]
    sender = sender or find_unique(SENDER_WORDS, times)
    if len(names) == 2 and times and not sender:
        sender = [1 - times[0]]
    if len(names) == 2 and sender and not times:
        times = [1 - sender[0]]
    if not times or not sender or times[0] in sender:
        raise InputError(
            "spikes need one column of times and another of senders. Give them as time= and "
            f"sender=, by name or by number from 1. The columns are: {format_list(names)}."
        )
    # The trials of netsim's own event log share one clock, even where they overlap.
    if not detect_groups or {"kind", "where"}.issubset(names):
        return _ColumnIndices(times[0], sender, populations=[], trials=[])
    keys = {i: normalize_name(name) for i, name in enumerate(names) if i not in times + sender}
    return _ColumnIndices(
        times[0],
        sender,
        populations=[index for index, key in keys.items() if _POPULATION.fullmatch(key)],
        trials=[index for index, key in keys.items() if _TRIAL.fullmatch(key)],
    )


def _check_rows(table: RawTable) -> None:
    """Raise `InputError` for a row of the wrong length, or a first spike skipped as a note."""
    if table.ragged_rows:
        raise InputError(
            f"{format_list(table.ragged_rows.values(), 3)}. Each row must hold one spike, with a "
            "cell for each column."
        )
    for line, cells in table.skipped_first_rows:
        if not any(map(is_unit, cells)):
            raise InputError(f"line {line} is neither a spike nor a row of units: {cells}.")


def _parse_names(table: RawTable, column: Column) -> list[str | None]:
    """Return the cells of `column` as node names, with None for a missing value."""
    if column.buffer is None:  # The text of a column with many distinct numbers is not retained.
        values = get_numbers(column).tolist()
        return [None if np.isnan(value) else str(value).removesuffix(".0") for value in values]
    cells = table.decode_categories(column)
    names = {cell: cell for cell in set(cells) - {""}}
    if are_float_indices(names):
        names = {cell: format_float_index(cell) for cell in names}
    return list(map(names.get, cells))


def _check_spikes(times: Array, senders: pd.DataFrame, row_noun: str, row_labels: Any) -> None:
    is_invalid = ~np.isfinite(times)
    for problem, mask in (
        ("each row must hold one spike, but the time is missing or not a number", is_invalid),
        ("the time is negative, but a run starts at 0", times < 0),
        ("the sender is missing", senders.isna().any(axis=1).to_numpy()),
    ):
        if mask.any():
            raise InputError(f"{problem}: {row_noun} {format_list(row_labels[mask])}.")


def _group_by_sender(
    times: Array, identifiers: pd.DataFrame, indices: _ColumnIndices, names: list[str]
) -> dict[Hashable, SpikeTimes]:
    """Split `times` into trains. The columns of `identifiers` are labelled by their indices."""
    import pandas as pd

    key_columns = indices.sender
    if indices.populations:
        neurons = identifiers[indices.populations + indices.sender].drop_duplicates()
        if neurons.duplicated(indices.sender).any():
            key_columns = indices.populations + indices.sender
    for index in indices.trials:
        spans = pd.Series(times).groupby(identifiers[index]).agg(["min", "max"]).sort_values("min")
        if (spans["min"] < spans["max"].shift()).any():
            sender_names = [names[i] for i in key_columns]
            raise InputError(
                f"the groups in column {names[index]!r} overlap in time. Give "
                f"sender={[names[index], *sender_names]} for a train for each group, or "
                f"sender={sender_names} to merge them."
            )

    senders = identifiers[key_columns[0]]
    if len(key_columns) > 1:
        rows = identifiers[key_columns].itertuples(index=False)
        senders = pd.Series(map(join_name, rows), dtype=object)
    codes, unique_senders = senders.factorize()
    trains = np.split(times[np.argsort(codes)], np.bincount(codes).cumsum())
    return dict(zip(unique_senders.tolist(), map(SpikeTimes, trains), strict=False))
