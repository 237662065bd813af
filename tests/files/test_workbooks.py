"""Number formats, merged cells and formulas in xlsx, xls and ods workbooks."""

import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import number as odf_number
from odf import opendocument
from odf import style as odf_style
from odf import table as odf_table
from odf.text import P

from netsim import InputError, read_graph, read_table
from netsim.files.matching import read_matching
from netsim.files.tables.features import Schema

ROWS = [["x", "z", "class"], [1.125, 7, 1], [2.5, None, 2], [-3.0, 9, 1]]


def write_workbook(path, **sheets):
    if path.suffix == ".xls":
        workbook = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = workbook.add_sheet(name)
            for i, row in enumerate(rows):
                for j, value in enumerate(row):
                    sheet.write(i, j, value)
        workbook.save(path)
    else:
        engine = "odf" if path.suffix == ".ods" else "openpyxl"
        with pd.ExcelWriter(path, engine=engine) as workbook:
            for name, rows in sheets.items():
                pd.DataFrame(rows).to_excel(workbook, sheet_name=name, header=False, index=False)
    return path


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_all_workbook_formats_give_the_same_table(tmp_path, suffix):
    path = write_workbook(
        tmp_path / f"t{suffix}", notes=[["Field notes"]], data=[["Trees", "", ""], [""] * 3, *ROWS]
    )
    table = read_table(path)
    assert table.X.tolist() == [[1.125, 7], [2.5, 8], [-3, 9]]
    assert table.y.tolist() == ["1", "2", "1"]
    assert read_matching(path, table.schema).lines.tolist() == [4, 5, 6]

    write_workbook(path, data=ROWS, edges=[["from", "to", "weight"], [7, "b", 0.125], ["b", 7, 2]])
    with pytest.raises(InputError, match="--sheet: 'data', 'edges'"):
        read_table(path)
    edges = read_graph(path, sheet="edges").edges(data="weight")
    assert list(edges) == [("7", "b", 0.125), ("b", "7", 2)]


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_damaged_workbook_raises(tmp_path, suffix):
    path = write_workbook(tmp_path / f"t{suffix}", data=ROWS)
    for content in (path.read_bytes()[:700], b"x,class\n1,a\n", b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            read_table(path)


def test_ods_dates_and_booleans_are_read_as_in_xlsx(tmp_path):
    rows = [["on", "class"], *([i == 1, datetime.date(2020, 1, i)] for i in (1, 2))]
    table = read_table(write_workbook(tmp_path / "t.ods", data=rows))
    assert (table.X.tolist(), table.y.tolist()) == ([[1], [0]], ["2020-01-01", "2020-01-02"])


def write_with_xlsxwriter(path, rows, cached_value=0):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Sheet")
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
            if str(row[1]).startswith("="):
                sheet.write_formula(i, 1, row[1], value=cached_value)


def write_with_openpyxl(path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)


@pytest.mark.parametrize("write_file", [write_with_openpyxl, write_with_xlsxwriter])
def test_uncalculated_xlsx_formula_raises_except_in_a_total_row(tmp_path, write_file):
    write_file(path := tmp_path / "t.xlsx", [*ROWS, [4.5, "=A5*100", 2]])
    for read_file in (read_table, read_graph, lambda path: read_matching(path, Schema(["z"]))):
        with pytest.raises(InputError, match="Sheet!B5 is a formula without a stored value"):
            read_file(path)
    write_file(path, [*ROWS, ["Total", "=SUM(B2:B4)"]])
    assert len(read_table(path).X) == 3


def write_ods_with_formula(path, first_cell, text=None, **cell_attributes):
    """Write a formula in B7 of the second sheet, below an empty row with a repeat count of 2."""
    workbook = opendocument.load(write_workbook(path, notes=[["Field notes"]], data=ROWS))
    sheet = workbook.getElementsByType(odf_table.Table)[1]
    row = odf_table.TableRow()
    cells = [
        {"valuetype": "string", "stringvalue": first_cell},
        {"formula": "of:=[.A7]*100", **cell_attributes},
    ]
    for cell in (*cells, {"valuetype": "float", "value": 2}):
        row.addElement(odf_table.TableCell(**cell))
    if text is not None:
        row.childNodes[1].addElement(P(text=text))
    sheet.addElement(odf_table.TableRow(numberrowsrepeated=2))
    sheet.addElement(row)
    workbook.save(path)
    return path


def test_ods_formula_requires_a_stored_value_or_text(tmp_path):
    path = tmp_path / "t.ods"
    for cell_attributes in ({}, {"valuetype": "float"}):
        with pytest.raises(InputError, match="data!B7 is a formula without a stored"):
            read_table(write_ods_with_formula(path, "4.5", **cell_attributes))
    assert len(read_table(write_ods_with_formula(path, "Total")).X) == 3
    assert (
        read_table(write_ods_with_formula(path, "4.5", valuetype="float", value=450)).X[-1, 1]
        == 450
    )
    assert read_table(write_ods_with_formula(path, "4.5", text="")).gaps[-1].tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("value_xml", "expected"), [("<v>450</v>", 450), ("<v>0</v>", 0), ("<v/>", 8)]
)
def test_calculated_formula_gives_its_stored_value(tmp_path, value_xml, expected):
    """Imitate Excel: no recalculation is pending, and an empty string has the type "str"."""
    write_with_xlsxwriter(tmp_path / "raw.xlsx", [*ROWS, [4.5, "=A5*100", 2]], cached_value=123)
    type_attribute = ' t="str"' if value_xml == "<v/>" else ""
    with zipfile.ZipFile(tmp_path / "raw.xlsx") as original:
        members = {name: original.read(name).decode() for name in original.namelist()}
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as patched:
        for name, xml in members.items():
            xml = xml.replace(' fullCalcOnLoad="1"', "").replace("<v>123</v>", value_xml)
            patched.writestr(name, xml.replace('<c r="B5"', f'<c r="B5"{type_attribute}'))
    assert read_table(tmp_path / "t.xlsx").X[-1].tolist() == [4.5, expected]


def write_formatted_xlsx(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["fraction", "class"])
        sheet.write_column(1, 0, [0.25, 0.125], workbook.add_format({"num_format": 9}))
        sheet.merge_range("B2:B3", 7, workbook.add_format({"num_format": "000"}))


def write_formatted_xls(path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("data")
    sheet.write(0, 0, "fraction")
    sheet.write(0, 1, "class")
    for row, value in enumerate([0.25, 0.125], 1):
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str="0%"))
    sheet.write_merge(1, 2, 1, 1, 7, xlwt.easyxf(num_format_str="000"))
    workbook.save(path)


def write_formatted_ods(path):
    """Apply the percentage style to a cell, and the zero padding to a column, as Calc does."""
    workbook = opendocument.OpenDocumentSpreadsheet()
    percentage = odf_number.PercentageStyle(name="N1")
    percentage.addElement(odf_number.Number(decimalplaces=0, minintegerdigits=1))
    percentage.addElement(odf_number.Text(text="%"))
    padded = odf_number.NumberStyle(name="N2")
    padded.addElement(odf_number.Number(decimalplaces=0, minintegerdigits=3))
    for name, number_style in {"N1": percentage, "N2": padded}.items():
        workbook.styles.addElement(number_style)
        cell_style = odf_style.Style(name=f"ce{name}", family="table-cell", datastylename=name)
        workbook.automaticstyles.addElement(cell_style)
    sheet = odf_table.Table(name="data")
    sheet.addElement(odf_table.TableColumn())
    sheet.addElement(odf_table.TableColumn(defaultcellstylename="ceN2"))
    for cells in (
        [odf_table.TableCell(valuetype="string", stringvalue=n) for n in ("fraction", "class")],
        [
            odf_table.TableCell(valuetype="percentage", value=0.25, stylename="ceN1"),
            odf_table.TableCell(valuetype="float", value=7, numberrowsspanned=2),
        ],
        [odf_table.TableCell(valuetype="percentage", value=0.125), odf_table.CoveredTableCell()],
    ):
        row = odf_table.TableRow()
        for cell in cells:
            row.addElement(cell)
        sheet.addElement(row)
    workbook.spreadsheet.addElement(sheet)
    workbook.save(path)


@pytest.mark.parametrize(
    ("file_name", "write_file"),
    [
        ("t.xlsx", write_formatted_xlsx),
        ("t.xls", write_formatted_xls),
        ("t.ods", write_formatted_ods),
        ("t.csv", lambda path: path.write_text("fraction,class\n25%,007\n12.5%,007\n")),
    ],
)
def test_percentages_padding_and_merges_are_read_alike(tmp_path, file_name, write_file):
    write_file(tmp_path / file_name)
    table = read_table(tmp_path / file_name)
    assert table.X.tolist() == [[25], [12.5]]
    assert table.y.tolist() == ["007", "007"]


def test_uncalculated_xls_formula_raises_unless_declared_missing(tmp_path):
    path = write_workbook(tmp_path / "t.xls", data=[*ROWS, [4.5, xlwt.Formula("A5*100"), 2]])
    with pytest.raises(InputError, match="data!B5 is a formula without a stored value"):
        read_table(path)
    assert read_table(path, missing_marks=[""]).gaps[-1].tolist() == [False, True]


@pytest.mark.parametrize(
    "replacements",
    [
        {"</fills>": "<fill/></fills>"},
        {
            "schemas.openxmlformats.org/spreadsheetml/2006": "purl.oclc.org/ooxml/spreadsheetml",
            "schemas.openxmlformats.org/officeDocument/2006": "purl.oclc.org/ooxml/officeDocument",
        },
        {' r="A2"': "", ' r="B2"': "", '<row r="2"': "<row"},
    ],
    ids=["empty fill", "strict namespaces", "no cell references"],
)
def test_valid_xlsx_variants_are_read(tmp_path, replacements):
    write_formatted_xlsx(tmp_path / "original.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "original.xlsx") as original,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as variant,
    ):
        for name in original.namelist():
            xml = original.read(name).decode()
            for old, new in replacements.items():
                xml = xml.replace(old, new)
            variant.writestr(name, xml)
    assert read_table(tmp_path / "t.xlsx").X.tolist() == [[25], [12.5]]


def test_stray_value_in_the_last_cell_exceeds_the_cell_limit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="cells in the used range"):
        read_table(tmp_path / "t.xlsx")
