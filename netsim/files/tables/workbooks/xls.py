"""Worksheet metadata of an xls workbook."""

import io
from pathlib import Path

from netsim.errors import InputError
from netsim.files.tables.workbooks.metadata import MergedRange, SheetMetadata


def read_metadata(file: Path, sheet_name: str) -> SheetMetadata:
    """Return the metadata of the worksheet `sheet_name`."""
    import xlrd

    try:
        workbook = xlrd.open_workbook(file, formatting_info=True, logfile=io.StringIO())
        sheet = workbook.sheet_by_name(sheet_name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise InputError(f"the workbook is damaged ({error}). Save it as xlsx.") from None

    metadata = SheetMetadata()
    for start_row, stop_row, column, _ in sheet.merged_cells:
        metadata.merged_ranges.append(MergedRange(column, start_row, stop_row))
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
                metadata.empty_strings[row] = column
            elif cell.ctype == xlrd.XL_CELL_NUMBER:
                number_format = workbook.format_map[workbook.xf_list[cell.xf_index].format_key]
                metadata.number_formats[row][column] = number_format.format_str or ""
    return metadata
