"""Selection of a worksheet, and conversion of its cells to text.

calamine reads the values of every format. The modules `xlsx`, `xls` and `ods` add the metadata
that it omits, so that one set of rules applies to all three.
"""

import io
import string
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from netsim.errors import InputError, format_suggestion
from netsim.files.formatting import format_list
from netsim.files.tables.notation import Row, find_total_keyword, is_number
from netsim.files.tables.workbooks import ods, xls, xlsx
from netsim.files.tables.workbooks.metadata import SheetMetadata
from netsim.files.tables.workbooks.number_formats import format_cell
from netsim.files.text import MAX_CHARACTERS, check_limit

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_SHEET_CELLS = 100_000_000

_SAMPLE_ROW_COUNT = 200

type SheetValues = list[list[Any]]


def read_sheet(
    file: Path, sheet_name: str | None, *, allow_empty_strings: bool
) -> tuple[Iterator[Row], list[str]]:
    """Return the rows of a worksheet, and a note that names it if the workbook has several.

    If `sheet_name` is None, read the only visible sheet that contains numbers. Unless
    `allow_empty_strings` is set, an empty string in an xls file raises `InputError`.
    """
    from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

    @cache
    def load_sheet(name: str) -> tuple[SheetValues, SheetMetadata]:
        metadata = read_metadata(file, name)
        # calamine allocates the whole rectangle, even for one stray value far from the table.
        check_limit(metadata.cell_count, MAX_SHEET_CELLS, f"cells in the used range of {name!r}")
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.to_python(skip_empty_area=False), metadata

    try:
        read_metadata = _select_metadata_reader(file)
        workbook = load_workbook(io.BytesIO(file.read_bytes()))
        sheets = [
            sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        names = [sheet.name for sheet in sheets]
        if sheet_name is None:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            tables = [name for name in visible if _contains_numbers(load_sheet(name)[0])]
            if len(tables) > 1:
                raise InputError(f"choose a sheet with --sheet: {format_list(map(repr, tables))}.")
            sheet_name = (tables or visible or [""])[0]
        if sheet_name not in names:
            hint = format_suggestion(sheet_name, names)
            raise InputError(
                f"no sheet {sheet_name!r} among {format_list(map(repr, names))}.{hint}"
            )
        values, metadata = load_sheet(sheet_name)
    except InputError:
        raise
    except (BadZipFile, zlib.error, LookupError, ValueError, SyntaxError, CalamineError) as error:
        raise InputError(f"not a workbook, or a damaged or encrypted one ({error}).") from None

    if allow_empty_strings:
        metadata.empty_strings.clear()
    notes = [f"Read the sheet {sheet_name!r}."] if len(names) > 1 else []
    return _format_rows(values, metadata, sheet_name), notes


def _select_metadata_reader(file: Path) -> Callable[[Path, str], SheetMetadata]:
    """Identify the format by content, as calamine does, and check the uncompressed size."""
    with file.open("rb") as stream:
        if stream.read(2) != b"PK":
            return xls.read_metadata
    with ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(size, MAX_CHARACTERS, "uncompressed bytes")
        return ods.read_metadata if "content.xml" in archive.namelist() else xlsx.read_metadata


def _contains_numbers(values: SheetValues) -> bool:
    rows = values[:_SAMPLE_ROW_COUNT]
    return sum(any(is_number(format_cell(value)) for value in row) for row in rows) > 1


def _format_rows(values: SheetValues, metadata: SheetMetadata, sheet_name: str) -> Iterator[Row]:
    """Yield the rows as text, with a vertically merged cell repeated on each of its rows."""
    for column, start_row, stop_row in metadata.merged_ranges:
        if start_row < len(values) and column < len(values[start_row]):
            format_code = metadata.number_formats[start_row].get(column, "")
            text = format_cell(values[start_row][column], format_code)
            for row_values in values[start_row:stop_row]:
                row_values[column] = text
    # calamine omits trailing rows that contain only formulas without a value.
    last_row = max([len(values) - 1, *metadata.uncalculated_formulas, *metadata.empty_strings])
    for row in range(last_row + 1):
        format_codes = metadata.number_formats.get(row, {})
        cells = [
            format_cell(value, format_codes.get(column, ""))
            for column, value in enumerate(values[row] if row < len(values) else [])
        ]
        _check_formulas(cells, row, metadata, sheet_name)
        yield row + 1, cells


def _check_formulas(cells: list[str], row: int, metadata: SheetMetadata, sheet_name: str) -> None:
    """Raise `InputError` if a row has an uncalculated formula, unless it is a row of totals."""
    column = metadata.uncalculated_formulas.get(row, metadata.empty_strings.get(row))
    if column is None or find_total_keyword(cells) is not None:
        return
    reference = f"{sheet_name}!{_format_column(column)}{row + 1}"
    if row in metadata.empty_strings:
        raise InputError(
            f"{reference} is a formula without a stored value or an empty string, which xls does "
            "not distinguish. Recalculate the workbook and save it as xlsx, or give "
            "--missing-mark '' if such cells of a table are missing values."
        )
    raise InputError(
        f"{reference} is a formula without a stored value. Open the workbook in a spreadsheet "
        "program, recalculate it and save it."
    )


def _format_column(index: int) -> str:
    """Return the letters of a column: "A" for 0 and "AA" for 26."""
    quotient, remainder = divmod(index, 26)
    return (_format_column(quotient - 1) if quotient else "") + string.ascii_uppercase[remainder]
