"""Heuristics that identify the label column and ID columns."""

import re
from itertools import islice

import numpy as np

from netsim.errors import InputError
from netsim.files.formatting import format_count, format_list, format_position
from netsim.files.tables.columns import MAX_CLASSES, Column, RawTable
from netsim.files.tables.notation import normalize_name, split_words

# Normalized names that identify the label at any position.
LABEL_KEYS = frozenset(
    {"class", "classes", "classlabel", "classification", "label", "labels", "target", "y"}
    | {"outcome", "diagnosis", "species", "variety", "cultivar", "quality", "survived", "digit"}
    | {"klasse", "classe", "clase"}
)
_LABEL_WORDS = LABEL_KEYS - {"y"}
HEADER_KEYS = _LABEL_WORDS | {"id", "rownames", "unnamed0", "sample", "name"}

# Names that are equally common for features, so they only confirm what the values suggest.
_WEAK_LABEL_KEYS = frozenset(
    {"type", "kind", "category", "group", "cluster", "name", "result", "status"}
)
# Names and values of categorical columns that are rarely the label.
_NON_LABEL_KEYS = frozenset({"sex", "gender", "male", "female", "split", "fold", "train", "test"})
_ID_KEY = re.compile(
    r"u?u?id|row(id|names|num|number)|unnamed0\d*|(subject|participant|patient)(#|no|nr|number)?"
)
_MEASUREMENT_WORDS = frozenset(
    {"area", "volume", "mass", "weight", "height", "length", "size", "price", "income", "salary"}
    | {"population", "count", "amount"}
)
# Last words of names that identify an ID if the values are distinct integers.
_ID_WORDS = frozenset(
    {"#", "index", "idx", "row", "no", "nr", "num", "number", "code", "key", "serial", "timestamp"}
    | {"sample", "subject", "patient", "participant", "case", "record", "obs", "specimen"}
)


class AmbiguousLabelError(InputError):
    """A table can be read, but its label column has to be specified."""


def find_id_reason(column: Column, raw_table: RawTable) -> str | None:
    """Return the evidence that `column` is an ID or row number, or None if it is neither."""
    key = normalize_name(column.name)
    words = split_words(column.name) or [""]
    leading_columns = islice(raw_table.columns, column.index + 1)
    if raw_table.has_header and column.is_numeric and all(map(_is_unnamed, leading_columns)):
        return "row names, with no name in the header"  # Those of R and pandas can be any numbers.
    if column.is_numeric and not column.is_integer:
        return None
    if _ID_KEY.fullmatch(key) or "id" in (words[0], words[-1]):
        return "an ID, by its name"
    if not column.is_integer or _MEASUREMENT_WORDS.intersection(words) or key in LABEL_KEYS:
        return None

    # A counter may restart, but one with at most 31 values could be the day of the month.
    is_counter = column.distinct_count > 31 and np.mean(np.diff(column.values) == 1) > 0.9
    if is_counter or column.name in ("index", "level_0"):  # The names that `reset_index` assigns.
        return "a row number"
    if column.distinct_count < 0.9 * raw_table.row_count:
        return None
    # R's `read.csv` names a column of row names X.
    is_r_index = re.fullmatch(r"X(\.\d)?", column.name) and not raw_table.find_column("y")
    if is_r_index or words[-1] in _ID_WORDS or words[-1].endswith("id"):
        return "an ID or row number"
    if _has_id_values(column, raw_table.row_count):
        return "an ID: integers that hardly repeat"
    return None


def duplicates_label(
    column: Column, raw_table: RawTable, label_column: Column, y: np.ndarray
) -> bool:
    """Return whether `column` is an encoding of the labels `y`, like "target" for "species"."""
    is_categorical = column.is_integer or column.declared_categories
    if not is_categorical or column.distinct_count != label_column.distinct_count:
        return False
    has_label_name = normalize_name(column.name) in LABEL_KEYS
    contains_label_name = normalize_name(label_column.name) in split_words(column.name)
    # With two classes or few rows, a real feature can match the labels exactly.
    is_match_significant = 3 <= column.distinct_count <= len(y) / 10
    if not (has_label_name or contains_label_name or is_match_significant):
        return False
    codes = raw_table.decode_categories(column)
    pairs = {(code, label) for code, label in zip(codes, y, strict=True) if code and label}
    return len(pairs) == column.distinct_count


def detect_label(raw_table: RawTable, columns: list[Column]) -> Column | None:
    """Return the label among `columns`, or None if no column could contain classes.

    Raise `AmbiguousLabelError` if there are candidates but none is clearly the label.
    """
    id_columns = [column for column in columns if find_id_reason(column, raw_table)]
    class_id_columns = [  # Named like an ID but with few values, as "class_id" is.
        column
        for column in id_columns
        if column.is_numeric and 1 < column.distinct_count <= raw_table.row_count / 4
    ]
    columns = [column for column in columns if column.value_count and column not in id_columns]
    outer_columns = columns[:1] + columns[-1:]
    # Next to "x", "y" is a coordinate. Next to "source", "target" is a node.
    label_keys = LABEL_KEYS - {
        key for key, partner in (("y", "x"), ("target", "source")) if raw_table.find_column(partner)
    }
    name_matches = [column for column in columns if normalize_name(column.name) in label_keys]
    candidates = [
        column
        for column in columns
        if _is_label_candidate(
            column,
            raw_table,
            is_outer=column in outer_columns,
            has_label_name=column in name_matches,
        )
    ]
    word_matches = [
        column
        for column in candidates + class_id_columns
        if _LABEL_WORDS.intersection(split_words(column.name))
    ]
    suggestions = name_matches + word_matches + (candidates or class_id_columns)
    if not suggestions:
        return None

    if name_matches:
        named_candidates = [column for column in name_matches if column in candidates]
        is_last_text_candidate = columns[-1] in candidates and not columns[-1].is_numeric
        if len(named_candidates) == 1 and (
            named_candidates[0] in outer_columns or not is_last_text_candidate
        ):
            return named_candidates[0]
    elif candidates:
        label_column = _select_label_by_values(candidates, outer_columns, raw_table)
        if label_column and word_matches in ([], [label_column]):
            return label_column

    suggestions.sort(
        key=lambda column: (
            column not in name_matches,
            column not in outer_columns,
            column.is_numeric,
            column.distinct_count,
        )
    )
    descriptions = format_list(map(_describe_column, dict.fromkeys(suggestions)), 8)
    raise AmbiguousLabelError(
        "the label column is not evident. Specify it with --label, by name or number, or give "
        f"--no-label if there is none. Candidates: {descriptions}."
    )


def _is_unnamed(column: Column) -> bool:
    return column.name == format_position(column.index)


def _has_id_values(column: Column, row_count: int) -> bool:
    """Return whether a column of mostly distinct integers is distributed like IDs."""
    minimum = np.nanmin(column.values)
    maximum = np.nanmax(column.values)
    if minimum < 0 or row_count < 8:
        return False
    is_unique = column.distinct_count == row_count
    # Among n measurements that span k integers, about n * n / 2k pairs would be equal.
    span = maximum - minimum + 1
    expected_collisions = row_count * row_count / (2 * span)
    if is_unique and (span == row_count or expected_collisions > 10):
        return True
    if row_count >= 20 and np.all(np.diff(column.values) > 0):
        return True
    # A named measurement can have five or six digits, but then it is rarely the first column.
    threshold = 10**4 if _is_unnamed(column) or column.index == 0 else 10**6
    has_fixed_length = is_unique and len(f"{minimum:.0f}") == len(f"{maximum:.0f}")
    is_large = bool(np.nanmedian(column.values) >= threshold)
    return is_large and (_is_unnamed(column) or has_fixed_length)


def _is_label_candidate(
    column: Column, raw_table: RawTable, *, is_outer: bool, has_label_name: bool
) -> bool:
    """Return whether `column` has few enough distinct values to contain classes."""
    row_count = raw_table.row_count
    class_count = column.distinct_count
    if column.is_numeric and not column.is_integer:
        return (has_label_name or is_outer) and 1 < class_count <= min(10, row_count / 4)
    if has_label_name:
        return class_count <= min(MAX_CLASSES, max(30, row_count / 2))
    if not 2 <= class_count <= MAX_CLASSES:
        return False
    # `value_count` excludes "-", which in a text column can be a class.
    if column.value_count < row_count / 2 and (
        column.is_numeric or raw_table.decode_categories(column).count("") > row_count / 2
    ):
        return False
    if column.is_numeric:
        is_within_outer_limit = is_outer and class_count <= min(1000, row_count / 5)
        return is_within_outer_limit or class_count <= min(30, row_count / 2)
    return class_count <= max(row_count / 2, 4)


def _select_label_by_values(
    candidates: list[Column], outer_columns: list[Column], raw_table: RawTable
) -> Column | None:
    """Return the first or last column if it is the only plausible label, and otherwise None."""
    last_column = outer_columns[-1]
    if last_column.declared_categories and last_column in candidates:  # ARFF's convention.
        return last_column
    column, *alternatives = [column for column in candidates if not column.is_numeric] or candidates
    key = normalize_name(column.name)
    if alternatives or column not in outer_columns or key in _NON_LABEL_KEYS:
        return None
    last_resembles_label = (
        last_column.distinct_count == 2 or normalize_name(last_column.name) in _WEAK_LABEL_KEYS
    )
    if last_column is not column and last_column in candidates and last_resembles_label:
        return None
    if not column.is_numeric:
        values = set(map(normalize_name, set(raw_table.decode_categories(column)))) - {""}
        is_sex = {"m", "f"} <= values and len(values) <= 3
        return None if is_sex or len(_NON_LABEL_KEYS & values) > 1 else column
    if raw_table.has_header:
        return column if key in _WEAK_LABEL_KEYS else None
    minimum = np.nanmin(column.values)
    maximum = np.nanmax(column.values)
    is_class_index = minimum in (0, 1) and maximum - minimum == column.distinct_count - 1
    is_sign = minimum == -1 and maximum == 1
    return column if column.is_integer and (is_class_index or is_sign) else None


def _describe_column(column: Column) -> str:
    position = format_position(column.index)
    name = position if _is_unnamed(column) else f"{column.name!r} ({position})"
    return f"{name} with {format_count(column.distinct_count, 'value')}"
