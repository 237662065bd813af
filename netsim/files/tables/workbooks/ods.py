"""Worksheet metadata of an OpenDocument spreadsheet."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from netsim.files.tables.workbooks.metadata import MergedRange, SheetMetadata

_NUMBER = "{urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

_NUMBER_STYLES = {f"{_NUMBER}{kind}-style" for kind in ("number", "percentage", "currency")}


def read_metadata(file: Path, sheet_name: str) -> SheetMetadata:
    """Return the metadata of the worksheet `sheet_name`."""
    metadata = SheetMetadata()
    format_codes: dict[str | None, str] = {}  # By the name of a number style or a cell style.
    style_references: dict[str | None, str | None] = {}
    column_styles: list[str | None] = []
    row = 0
    for element in _iterate_elements(file, sheet_name):
        name = element.get(f"{_STYLE}name")
        if element.tag in _NUMBER_STYLES:
            # A style with one section for each sign refers to the positive one first.
            if (section := element.find(f"{_STYLE}map")) is not None:
                style_references[name] = section.get(f"{_STYLE}apply-style-name")
            else:
                format_codes[name] = _convert_number_style(element)
        elif element.tag == f"{_STYLE}style":
            parent = element.get(f"{_STYLE}parent-style-name")
            style_references[name] = element.get(f"{_STYLE}data-style-name", parent)
        elif element.tag == f"{_TABLE}table-column":
            if not column_styles:  # All styles precede the first column.
                format_codes = _resolve_references(format_codes, style_references)
            style = element.get(f"{_TABLE}default-cell-style-name")
            column_styles += [style] * _get_count(element, "columns-repeated")
        elif element.tag == f"{_TABLE}table-row":
            rows = range(row, row + _get_count(element, "rows-repeated"))
            _scan_row(element, rows, column_styles, format_codes, metadata)
            row = rows.stop
    return metadata


def _iterate_elements(file: Path, sheet_name: str) -> Iterator[Element]:
    """Yield each complete element of the styles and of one sheet, and then free the rows."""
    with ZipFile(file) as archive:
        if "styles.xml" in archive.namelist():
            yield from ElementTree.fromstring(archive.read("styles.xml")).iter()
        is_other_sheet = False
        with archive.open("content.xml") as stream:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                if element.tag == f"{_TABLE}table":
                    is_other_sheet = element.get(f"{_TABLE}name") != sheet_name
                if event == "end" and not is_other_sheet:
                    yield element
                if event == "end" and element.tag == f"{_TABLE}table-row":
                    element.clear()


def _scan_row(
    element: Element,
    rows: range,
    column_styles: list[str | None],
    format_codes: dict[str | None, str],
    metadata: SheetMetadata,
) -> None:
    """Add the cells of a row element, which stands for all of `rows`, to `metadata`."""
    number_formats: dict[int, str] = {}
    columns = range(0)
    for cell in element:
        columns = range(columns.stop, columns.stop + _get_count(cell, "columns-repeated"))
        if (row_span := _get_count(cell, "rows-spanned")) > 1:
            metadata.merged_ranges.append(MergedRange(columns.start, rows[0], rows[0] + row_span))
        has_content = len(cell) > 0 or any(key.endswith("value") for key in cell.attrib)
        if f"{_TABLE}formula" in cell.attrib and not has_content:
            metadata.uncalculated_formulas[rows[0]] = columns.start
        if f"{_OFFICE}value" not in cell.attrib:
            continue
        style = cell.get(f"{_TABLE}style-name", element.get(f"{_TABLE}default-cell-style-name"))
        default_format = "0%" if cell.get(f"{_OFFICE}value-type") == "percentage" else ""
        for column in columns:
            column_style = column_styles[column] if column < len(column_styles) else None
            if number_format := format_codes.get(style or column_style) or default_format:
                number_formats[column] = number_format
    if number_formats:
        metadata.number_formats.update(dict.fromkeys(rows, number_formats))


def _get_count(element: Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))


def _resolve_references(
    format_codes: dict[str | None, str], references: dict[str | None, str | None]
) -> dict[str | None, str]:
    """Return `format_codes` with the styles that refer to them, directly or indirectly."""
    while resolved := {
        name: format_codes[target]
        for name, target in references.items()
        if target in format_codes and name not in format_codes
    }:
        format_codes = format_codes | resolved
    return format_codes


def _convert_number_style(style: Element) -> str:
    """Return the Excel format code that is equivalent to an OpenDocument number style."""
    code = ""
    for part in style:
        if part.tag == f"{_NUMBER}text":
            text = f'"{part.text or ""}"'
            is_percentage = style.tag == f"{_NUMBER}percentage-style"
            code += text.replace("%", '"%"') if is_percentage else text
        elif part.tag == f"{_NUMBER}number":
            code += _convert_digits(part)
    return code


def _convert_digits(number: Element) -> str:
    """Return the digit placeholders for a `number:number` element, such as "#,##0.00"."""
    integer_part = list("0" * int(number.get(f"{_NUMBER}min-integer-digits", 1)) or "#")
    digit_count = len(integer_part)
    positions = {int(text.attrib[f"{_NUMBER}position"]): text.text or "" for text in number}
    for position, text in sorted(positions.items()):  # Counted from the right, as in 00-000.
        integer_part.insert(max(digit_count - position, 0), text)
    grouping = "#,##" if number.get(f"{_NUMBER}grouping") == "true" else ""
    decimal_count = int(number.get(f"{_NUMBER}decimal-places", 0))
    required_count = int(number.get(f"{_NUMBER}min-decimal-places", decimal_count))
    fraction = "." + ("0" * required_count).ljust(decimal_count, "#") if decimal_count else ""
    return grouping + "".join(integer_part) + fraction
