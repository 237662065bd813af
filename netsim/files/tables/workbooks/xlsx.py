"""Worksheet metadata of an xlsx workbook, in transitional or strict Office Open XML."""

import posixpath
import string
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from netsim.files.tables.workbooks.metadata import MergedRange, SheetMetadata

# The predefined formats that affect the text of a number, by numFmtId.
_BUILTIN_FORMATS = {"2": "0.00", "9": "0%", "10": "0.00%"} | dict.fromkeys(
    ("4", "7", "8", "39", "40", "43", "44"), "#,##0.00"
)


def read_metadata(file: Path, sheet_name: str) -> SheetMetadata:
    """Return the metadata of the worksheet `sheet_name`."""
    with ZipFile(file) as archive:
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        style_formats = _read_style_formats(archive)
        # XlsxWriter, which pandas uses, stores 0 for every formula and requests a recalculation.
        needs_recalculation = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        placeholders = ("", "0") if needs_recalculation else ("",)

        metadata = SheetMetadata()
        row = -1
        column_count = 0
        with archive.open(_find_sheet_path(archive, workbook, sheet_name)) as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag.endswith("}row"):
                    row = int(element.get("r", row + 2)) - 1
                    if width := _scan_row(element, row, style_formats, placeholders, metadata):
                        column_count = max(column_count, width)
                        metadata.cell_count = (row + 1) * column_count
                    element.clear()
                elif element.tag.endswith("}mergeCell"):
                    metadata.merged_ranges.append(_parse_range(element.attrib["ref"]))
    return metadata


def _scan_row(
    element: Element,
    row: int,
    style_formats: dict[str, str],
    placeholders: tuple[str, ...],
    metadata: SheetMetadata,
) -> int:
    """Add the cells of a row to `metadata`, and return the row's width up to its last value."""
    namespace = element.tag.removesuffix("row")
    column = -1
    width = 0
    for cell in element:
        reference = cell.get("r")
        column = _parse_column(reference.rstrip(string.digits)) if reference else column + 1
        if len(cell) == 0:
            continue
        width = column + 1
        if number_format := style_formats.get(cell.get("s", "0")):
            metadata.number_formats[row][column] = number_format
        if cell.find(f"{namespace}f") is not None:
            value = cell.findtext(f"{namespace}v")
            is_string_result = cell.get("t") == "str"  # It may be empty.
            if value is None or (value in placeholders and not is_string_result):
                metadata.uncalculated_formulas[row] = column
    return width


def _find_sheet_path(archive: ZipFile, workbook: Element, sheet_name: str) -> str:
    """Return the path of a worksheet's XML in the archive."""
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.attrib["Target"] for element in relationships}
    relationship_ids = {
        sheet.get("name"): value
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }
    return posixpath.join("xl", targets[relationship_ids[sheet_name]]).lstrip("/")


def _read_style_formats(archive: ZipFile) -> dict[str, str]:
    """Return the format code of each cell style, by its index as a cell's `s` attribute has it."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    format_codes = _BUILTIN_FORMATS | {
        element.attrib["numFmtId"]: element.attrib["formatCode"]
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index): format_codes.get(style.get("numFmtId", "0"), "")
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    }


def _parse_range(reference: str) -> MergedRange:
    """Parse a reference such as "B2:B5"."""
    first, _, last = reference.partition(":")
    return MergedRange(
        column=_parse_column(first.rstrip(string.digits)),
        start_row=int(first.lstrip(string.ascii_letters)) - 1,
        stop_row=int((last or first).lstrip(string.ascii_letters)),
    )


@cache
def _parse_column(letters: str) -> int:
    """Return the 0-based index of a column: 0 for "A" and 26 for "AA"."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + string.ascii_uppercase.index(letter) + 1
    return number - 1
