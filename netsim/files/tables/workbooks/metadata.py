"""The properties of a worksheet that calamine does not report with the cell values."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class MergedRange(NamedTuple):
    """The first column of a merged range. Indices are 0-based, and `stop_row` is exclusive."""

    column: int
    start_row: int
    stop_row: int


@dataclass
class SheetMetadata:
    """Number formats, merged ranges and uncalculated formulas, by 0-based index.

    Attributes
    ----------
    number_formats
        Excel format codes by row and then by column. A cell in the General format may be absent.
    merged_ranges
        The merged ranges of the sheet.
    uncalculated_formulas
        For each row that has a formula without a stored value, the column of one such formula.
    empty_strings
        The same for cells of an xls file that hold an empty string, which is how that format
        stores both an uncalculated formula and a formula whose result is empty.
    cell_count
        The size of the rectangle from A1 that contains all values, if the format can exceed the
        cell limit; otherwise 0.
    """

    number_formats: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merged_ranges: list[MergedRange] = field(default_factory=list)
    uncalculated_formulas: dict[int, int] = field(default_factory=dict)
    empty_strings: dict[int, int] = field(default_factory=dict)
    cell_count: int = 0
