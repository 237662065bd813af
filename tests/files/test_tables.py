"""`read_table`, `read_matching` and `write_csv`."""

import datetime
import gzip
import json
import re
from dataclasses import asdict

import numpy as np
import openpyxl
import pytest

from netsim.errors import InputError
from netsim.files.matching import read_matching
from netsim.files.tables import formats, numbers, read_table, text_columns
from netsim.files.tables.features import Schema
from netsim.files.writing import write_csv

X = [[5.1, 1200.5, 0.25], [4.9, 980.0, 0.5], [6.3, 1410.25, 1.125], [5.8, 3100.0, 1.75]] * 3
Y = ["oak", "oak", "elm", "elm"] * 3
HEADER = "height,mass,width,tree\n"
DATA_ROWS = "".join(f"{a},{b},{c},{tree}\n" for (a, b, c), tree in zip(X, Y, strict=True))
CLEAN_CSV = HEADER + DATA_ROWS


def format_numbered_lines(text, template):
    return "".join(template.format(i, line) + "\n" for i, line in enumerate(text.splitlines(), 1))


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


VARIANTS = {
    "clean": CLEAN_CSV,
    "no header": DATA_ROWS,
    "decimal commas": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "decimal commas, no header": DATA_ROWS.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN_CSV.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN_CSV.replace("3100.0", '"3,100"'),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "repeated tabs": DATA_ROWS.replace(",", "\t").replace("4.9\t", "4.9\t\t"),
    "spaces": CLEAN_CSV.replace(",", " "),
    "fixed width, spaces in names": CLEAN_CSV.replace(",", "   ").replace(
        "height", "  total height"
    ),
    "numpy header": "# " + CLEAN_CSV.replace(",", " "),
    "title": "Trees, 2020\n\n" + CLEAN_CSV,
    "title, no header": "Trees of the park\n" + DATA_ROWS,
    "padded title": "Trees,,,\nRows:,12,,\n,,,\n" + CLEAN_CSV,
    "comments": "# from the park, by hand\n" + CLEAN_CSV + "# end, at last\n",
    "units row": HEADER + "m,kg,m,\n" + DATA_ROWS,
    "group row": "size,,,kind\n" + CLEAN_CSV,
    "units in cells": HEADER + DATA_ROWS.replace(",oak", " cm,oak").replace(",elm", " cm,elm"),
    "repeated header": CLEAN_CSV.replace("elm\n5.1", "elm\n" + HEADER + "5.1"),
    "empty rows": CLEAN_CSV.replace("elm\n", "elm\n\n,,,\n"),
    "totals and source": CLEAN_CSV + "Total,1,2,\nSource: the park,,,\n",
    "mean and deviation": CLEAN_CSV + "5.5,1672,0.9,Mean\n0.6,860,0.6,SD\n",
    "pandas numbered header, named label": "0,1,2,tree\n" + DATA_ROWS,
    "trailing delimiter": HEADER + DATA_ROWS.replace("\n", ",\n"),
    "trailing delimiter, title": "Trees\n" + HEADER + DATA_ROWS.replace("\n", ",\n"),
    "empty columns": format_numbered_lines(CLEAN_CSV, ",{1},,"),
    "sep line": "sep=|\n" + CLEAN_CSV.replace(",", "|"),
    "CR line endings": CLEAN_CSV.replace("\n", "\r"),
    "utf-8 with BOM": CLEAN_CSV.encode("utf-8-sig"),
    "utf-16": CLEAN_CSV.replace(",", "\t").encode("utf-16"),
    "pandas index": "," + HEADER + format_numbered_lines(DATA_ROWS, "{},{}"),
    "pandas numbered header": "0,1,2,3\n" + DATA_ROWS,
    "R row names": (HEADER + format_numbered_lines(DATA_ROWS, '"{}",{}')).replace(",", " "),
    "pandas index after concat": ","
    + HEADER
    + "".join(f"{i % 4},{row}\n" for i, row in enumerate(DATA_ROWS.split())),
    "pandas reset index": "index,"
    + HEADER
    + "".join(f"{i % 7},{row}\n" for i, row in enumerate(DATA_ROWS.split())),
    "R row names of resampled rows": '"",' + HEADER + format_numbered_lines(DATA_ROWS, '"{}.1",{}'),
    "R row names read back": '"",X,' + HEADER + format_numbered_lines(DATA_ROWS, '"{0}",{0}3,{1}'),
    "German totals": CLEAN_CSV.replace(",", ";").replace(".", ",") + "5,5;1672;0,9;Mittelwert\n",
    "decimal commas and units, no header": re.sub(
        r"(\d);", "\\1\u00a0€;", DATA_ROWS.replace(",", ";").replace(".", ",")
    ),
    "tabs and a list": "seen\t"
    + HEADER.replace(",", "\t")
    + format_numbered_lines(DATA_ROWS.replace(",", "\t"), "{0},1,2,3,4,5\t{1}"),
    "row numbers, no header": format_numbered_lines(DATA_ROWS, "{},{}"),
    "long IDs, no header": format_numbered_lines(DATA_ROWS, "84{0}3{0},{1}"),
    "named ID": "TreeId," + HEADER + format_numbered_lines(DATA_ROWS, "{}7,{}"),
    "text IDs": "tag," + HEADER + format_numbered_lines(DATA_ROWS, "t{},{}"),
}


@pytest.mark.parametrize("pandas_threshold", [1, numbers.MIN_PANDAS_CELL_COUNT])
@pytest.mark.parametrize("variant", VARIANTS)
def test_file_variants_give_the_same_table(write_file, variant, pandas_threshold, monkeypatch):
    monkeypatch.setattr(numbers, "MIN_PANDAS_CELL_COUNT", pandas_threshold)
    table = read_table(write_file(VARIANTS[variant]))
    assert table.X.tolist() == X
    assert table.y.tolist() == Y
    assert table.X.flags.c_contiguous


def test_gzip_arff_and_xlsx_give_the_same_table(write_file, tmp_path):
    arff = "% note\n@RELATION t\n@attribute 'a b' REAL\n@ATTRIBUTE m numeric\n@attribute w real\n"
    arff += "@attribute tree{oak,elm}\n@DATA\n" + DATA_ROWS.replace("elm", "'elm' % note")
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the survey"])
    sheet = workbook.create_sheet("Data")
    sheet["B1"] = "Trees"
    for row in [HEADER.strip().split(","), *([*x, y] for x, y in zip(X, Y, strict=True))]:
        sheet.append([None, *row])
    workbook.save(tmp_path / "t.xlsx")
    gzip_path = write_file(gzip.compress(CLEAN_CSV.encode()), "t.csv.gz")
    for path in (write_file(arff, "t.ARFF"), gzip_path, tmp_path / "t.xlsx"):
        table = read_table(path)
        assert (table.X.tolist(), table.y.tolist()) == (X, Y)
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read_table(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", sheet="Data").X.tolist() == X


@pytest.mark.parametrize("delimiter", ["\t", "    "])
def test_labels_keep_their_spaces(write_file, delimiter):
    text = DATA_ROWS.replace("oak", "Class 1").replace("elm", "Class 2").replace(",", delimiter)
    assert read_table(write_file(text)).class_counts == {"Class 1": 6, "Class 2": 6}


def test_labels_are_preserved_as_text(write_file):
    labels = ["#", "007", "7", "a", "A", "NA", "None", "=1+1", "1.10", "1.1"] * 2
    text = "class,x\n" + "".join(f"{label},{i}.5\n" for i, label in enumerate(labels))
    assert read_table(write_file(text)).y.tolist() == labels
    table = read_table(write_file(text + "a,NA\n"))
    assert table.y.tolist() == [label for label in labels if label != "NA"]
    assert table.left_out_lines["with no label"].tolist() == [7, 17]


def test_na_is_a_class_among_zero_padded_codes(write_file):
    table = read_table(write_file("x,class\n0.5,007\n1.5,NA\n2.5,7\n"))
    assert table.y.tolist() == ["007", "NA", "7"]


def test_class_indices_in_the_first_column_are_detected(write_file):
    text = "".join(f"{i // 10 + 1},{i}.5,{700 + i * i}\n" for i in range(30))
    assert read_table(write_file(text)).class_counts == {"1": 10, "2": 10, "3": 10}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("colour,x,stroke", "c{0},{2}.5,{1}"),
        ("class,x,survived", "c{0},{2}.5,{1}"),
        ("x,z,year", "{2}.5,{2}.25,200{0}"),
        ("x,site,z", "{2}.5,s{0},{2}.25"),
        ("x,target,site", "{2}.5,{2}.25,s{0}"),
        ("x,class,verdict", "{2}.5,{0},v{1}"),
        ("site,x,fruit_label", "s{1},{2}.5,{0}"),
        ("site,x,type", "s{1},{2}.5,{0}"),
        ("x,z,class_id", "{2}.5,{2}.25,{0}"),
        ("class_id,x,site", "{0},{2}.5,s{1}"),
        ("x,z,part", "{2}.5,{2}.25,{3}"),
        ("x,z,g", "{2}.5,{2}.25,{4}"),
    ],
)
def test_ambiguous_label_requires_the_option(write_file, header, row):
    rows = (row.format(i % 3, i % 2, i, ("train", "test")[i % 2], "MF"[i % 2]) for i in range(30))
    path = write_file("\n".join([header, *rows]))
    with pytest.raises(InputError, match=r"--label.*Candidates: '"):
        read_table(path)
    assert read_table(path, label=False).y is None
    assert read_table(path, label="3").label_name == header.split(",")[2]


def test_table_of_continuous_columns_has_no_label(write_file):
    table = read_table(write_file("".join(f"{i}.5,{i}.25\n" for i in range(20))))
    assert table.y is None
    assert table.X.shape == (20, 2)


def test_encoded_copy_of_the_label_is_excluded(write_file):
    text = "x,target,species\n" + "".join(f"{i}.5,{i % 2},s{i % 2}\n" for i in range(10))
    assert read_table(write_file(text), label="species").feature_names == ("x",)


def test_encoded_copy_of_three_classes_is_excluded_under_any_name(write_file):
    text = "x,code,tree\n" + "".join(f"{i}.5,{i % 3},s{i % 3}\n" for i in range(30))
    assert read_table(write_file(text)).feature_names == ("x",)


@pytest.mark.parametrize(
    ("name", "value", "is_id"),
    [
        ("", lambda i: i % 50, True),
        ("probe", lambda i: 1000 + i * 37 % 151, True),
        ("Unnamed: 0.1", lambda i: i * i % 40, True),
        ("patientid", lambda i: i * i, True),
        ("Subject", lambda i: i // 10, True),
        ("Area", lambda i: 20_000 + i * i, False),
        ("hour", lambda i: i % 24, False),
    ],
)
def test_ids_are_distinguished_from_integer_measurements(write_file, name, value, is_id):
    rows = "".join(f"{value(i)},{i}.5,c{i % 2}\n" for i in range(100))
    table = read_table(write_file(f"{name},x,class\n{rows}"))
    assert table.feature_names == (("x",) if is_id else (name, "x"))
    assert ("--drop if they are IDs" in str(table)) == (name == "Area")


def test_categorical_table_is_one_hot_encoded_and_keeps_its_first_row(write_file):
    rows = [f"{['more', 2, 4, 4][i % 4]},{'lh'[i % 2]},c{i % 3}\n" for i in range(24)]
    table = read_table(write_file("".join(rows)), label=3)
    assert table.X[:2].tolist() == [[0, 0, 1, 0, 1], [1, 0, 0, 1, 0]]
    assert len(table.X) == 24


def test_class_name_may_equal_a_missing_value_mark(write_file):
    text = "".join(f"{i}.5,{i}.25,{'+--'[i % 3]}\n" for i in range(30))
    assert read_table(write_file(text)).class_counts == {"+": 10, "-": 20}


def test_class_with_only_incomplete_rows_is_retained(write_file):
    table = read_table(write_file(CLEAN_CSV + "5.5,,,ash\n" * 2 + "5.5,,,oak\n"))
    assert table.class_counts == {"ash": 2, "elm": 6, "oak": 6}


def test_vertically_merged_labels_apply_to_each_row(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["x", "class"])
    for i in range(8):
        workbook.active.append([i + 0.5, {0: 0.125, 4: "b"}.get(i)])
    workbook.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="6 of 8 rows have no label"):
        read_table(path, label="class")
    workbook.active.merge_cells("B2:B5")
    workbook.active.merge_cells("B6:B9")
    workbook.save(path)
    assert read_table(path).y.tolist() == ["0.125"] * 4 + ["b"] * 4


def write_workbook(directory, rows):
    """A cell is a value, or a value and its number format."""
    workbook = openpyxl.Workbook()
    for i, row in enumerate(rows, 1):
        for j, cell in enumerate(row, 1):
            value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
            workbook.active.cell(i, j, value).number_format = number_format
    workbook.save(directory / "t.xlsx")
    return directory / "t.xlsx"


@pytest.mark.parametrize(
    ("value", "number_format", "label", "feature"),
    [
        (7, "000", "007", 7),
        (-7, "000", "-007", -7),
        (-7, "+0;-0;0", "-7", -7),
        (7, "+0;-0;0", "+7", 7),
        (1.125, "General", "1.125", 1.125),
        (1.125, "0.000", "1.125", 1.125),
        (1.1, "0.00", "1.10", 1.1),
        (1.1, "0.0#", "1.1", 1.1),
        (1.125, "0.00", "1.125", 1.125),
        (-0.0004, "0", "-0.0004", -0.0004),
        (1e-7, "0.0%", "0.00001%", 1e-5),
        (0.1 + 0.7, "General", "0.8", 0.8),
        (7, '0"%"', "7%", 7),
        (0.07, "0%", "7%", 7),
        (0.01125, "0.000%", "1.125%", 1.125),
        (2.5, '0.0"kWh"', "2.5kWh", 2.5),
        (-1234.5, '_("$"* #,##0.00_);[Red]\\(#,##0.00\\)', "-1234.50", -1234.5),
        (1234.5, "#,##0.00\\ [$€-407]", "1234.50", 1234.5),
        (0.00012, "0.00E+00", "0.00012", 0.00012),
        (0.5, "# ?/?", "0.5", 0.5),
        (True, "General", "TRUE", 1),
        (7, '"P"00', "P07", None),
        (1234, "00\\-000", "01-234", None),
        (datetime.date(2020, 1, 2), "yyyy-mm-dd", "2020-01-02", None),
    ],
)
def test_number_format_is_applied_without_rounding(tmp_path, value, number_format, label, feature):
    path = write_workbook(
        tmp_path,
        [["x", "z", "class"], *[[0.5, (value, number_format), (value, number_format)]] * 2],
    )
    table = read_table(path, label="class")
    assert table.y.tolist() == [label] * 2
    assert table.X[0, 1:].tolist() == ([] if feature is None else [feature])


@pytest.mark.parametrize("decimal", [None, ","])
def test_numeric_cells_are_unaffected_by_decimal_commas_in_text_cells(tmp_path, decimal):
    rows = [["x", "class"], [1.125, "a"], ["2,5", "b"], ["1.200,5", "a"], [-999, "b"]]
    table = read_table(write_workbook(tmp_path, rows), decimal=decimal, missing_marks=["-999"])
    assert table.X.tolist() == [[1.125], [2.5], [1200.5]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "#NV", "#WERT!", "2,5"], [1.5, 2, 2, 2.5]),
        (["WAHR", "FALSCH", "FALSCH", "WAHR"], [1, 0, 0, 1]),
        (["-$1.50", "$2.00", "$-3.00", "$1,000.00"], [-1.5, 2, -3, 1000]),
        (["1\u202f200,5\u00a0€", "2,5\u00a0€", "-1\u00a0€", "0\u00a0€"], [1200.5, 2.5, -1, 0]),
        (["1.5", "-999.0", "-999", "2.5"], [1.5, 2, 2, 2.5]),
    ],
)
def test_localized_spreadsheet_exports_are_parsed(write_file, cells, expected):
    text = "x;z;Klasse\n" + "".join(f"{cell};5;{i % 2}\n" for i, cell in enumerate(cells))
    table = read_table(write_file(text), missing_marks=["-999"])
    assert (table.X[:, 0].tolist(), table.label_name) == (expected, "Klasse")


def test_default_pandas_header_of_two_columns_is_detected(write_file):
    assert read_table(write_file("0,1\n" + "0.5,a\n1.5,b\n" * 3)).class_counts == {"a": 3, "b": 3}
    assert read_table(write_file("0,1\n" + "0.5,0\n2,1\n" * 3)).class_counts == {"0": 3, "1": 4}


def test_summary_reports_a_class_that_resembles_a_missing_value(write_file):
    assert "if it is a missing value: 'NA'." in str(
        read_table(write_file(CLEAN_CSV + "1,2,3,NA\n"))
    )


def test_arff_escapes_are_parsed(write_file):
    header = "@relation r\n@attribute 'it\\'s {x}' real\n@attribute c {'5\\%',average}\n@data\n"
    table = read_table(write_file(header + "1.5,'5\\%'\n2.5,'5\\%'\n3.5,average\n", "t.arff"))
    assert (table.feature_names, table.y.tolist()) == (("it's {x}",), ["5%", "5%", "average"])
    with pytest.raises(InputError, match=r"line 5 .* an instance weight"):
        read_table(write_file(header + "1.5,average,{2}\n", "t.arff"))


@pytest.mark.parametrize("name", ["t.json", "t.zip"])
def test_unsupported_extension_raises(write_file, name):
    with pytest.raises(InputError, match="not read as tables"):
        read_table(write_file(CLEAN_CSV, name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.graphml", "<graphml/>"),
        ("g.gml", "graph [ ]"),
        ("g.edges", "1 2\n"),
        ("g.csv", "Source,Target,Weight,Type\na,b,1.5,gap\nb,c,2.5,gap\nc,a,1,chemical\n"),
        ("g.csv", "Synapses\n,pre,post,weight\n0,1,2,0.5\n"),
        ("g.txt", "# FromNodeId ToNodeId\n1 2\n"),
        ("g.txt", "% sym\n1 2\n"),
    ],
)
def test_graph_file_raises(write_file, name, text):
    with pytest.raises(InputError, match="is a graph"):
        read_table(write_file(text, name))


@pytest.mark.parametrize(
    ("header", "label"), [("pre,post,x,tree", None), ("from,to,x,class", None), ("from,to,x,t", 4)]
)
def test_table_with_edge_list_column_names_is_read(write_file, header, label):
    assert read_table(write_file(f"{header}\n{DATA_ROWS}"), label=label).X.tolist() == X


@pytest.mark.parametrize("template", ["{0},{1},{2}", "{0},{2},{1}", "{2},{0},{1}", "{1},{2},{0}"])
@pytest.mark.parametrize("note", ["4 Mill Lane\nNorth, Unit 2, 4410", "1\n\n2,3,4,5", 'a ""b""\nc'])
def test_quoted_cell_may_contain_line_breaks_and_commas(write_file, template, note):
    rows = [("x", "note", "class"), (1.5, f'"{note}"', "a"), (2.5, "k", "b"), (3.5, "m", "b")]
    path = write_file("\n".join(template.format(*row) for row in [*rows, (4.5, "n", "")]))
    table = read_table(path, label="class")
    assert (table.X.tolist(), table.y.tolist()) == ([[1.5], [2.5], [3.5]], ["a", "b", "b"])
    assert table.left_out_lines["with no label"].tolist() == [5 + note.count("\n")]


def test_arff_categories_are_used_as_declared(write_file):
    header = "@relation r\n@attribute depth numeric % in {m}\n@attribute zone {3,1,2,9}\n"
    header += "@attribute drained {none, 'a bit'} % or {not}\n@attribute class {clay,sand}\n@data\n"
    rows = "% classes: {clay,sand}\n1.5,1,none,clay % {sic}\n2.5,?,'a bit',sand\n3.5,1,none,sand\n"
    table = read_table(path := write_file(header + rows + "4.5,3,none,clay\n", "t.arff"))
    zones = tuple(f"zone={zone}" for zone in "3129")
    assert table.feature_names == ("depth", *zones, "drained=none", "drained=a bit")
    assert table.X[:2].tolist() == [[1.5, 0, 1, 0, 0, 1, 0], [2.5, 0, 1, 0, 0, 0, 1]]
    assert np.argwhere(table.gaps).tolist() == [[1, 1], [1, 2], [1, 3], [1, 4]]
    assert read_matching(path, table.schema).X.tolist() == table.X.tolist()
    as_numbers = read_matching(path, Schema(["depth", "zone"], fill_values=[0, 2]))
    assert as_numbers.X[:, 1].tolist() == [1, 2, 1, 3]


def test_arff_copy_of_the_label_is_excluded(write_file):
    header = "@relation r\n@attribute x real\n@attribute code {0,1,2}\n@attribute class {a,b,c}\n"
    rows = "".join(f"{i}.5,{i % 3},{'abc'[i % 3]}\n" for i in range(30))
    assert read_table(write_file(f"{header}@data\n{rows}", "t.arff")).feature_names == ("x",)


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize(
    ("name", "value"),
    [
        (None, lambda i: 710_000 + i**3 * 7919 % 9973 if i else 7_130_550),
        ("barcode", lambda i: 40_000_000 + i**3 * 7919 % 999_983),
        ("visit", lambda i: 300 + i * i),
    ],
)
def test_id_column_is_detected_at_any_position(write_file, index, name, value):
    rows = [["u", "v", "class"]] * bool(name) + [[i + 0.5, 0.25, "ab"[i % 2]] for i in range(40)]
    for row, cell in zip(rows, [name] * bool(name) + [*map(value, range(40))], strict=True):
        row.insert(index, cell)
    table = read_table(write_file("".join(",".join(map(str, row)) + "\n" for row in rows)))
    assert table.X.tolist() == [[i + 0.5, 0.25] for i in range(40)]


@pytest.mark.parametrize("template", ['"{0}",{1},{2},{3},"{4}"', '"{0}","{4}",{1},{2},{3}'])
def test_the_only_text_column_is_the_label_at_either_end(write_file, template):
    rows = [(i + 1, i % 7, i * i % 11, i % 16, "FMKLZ"[i % 5]) for i in range(200)]
    path = write_file(
        "\n".join(template.format(*row) for row in [("", "u", "v", "w", "mark"), *rows])
    )
    table = read_table(path)
    assert (table.label_name, table.feature_names) == ("mark", ("u", "v", "w"))


def test_summary_suggests_keep_for_an_excluded_text_column(write_file):
    text = "x,site,class\n0.5,n,a\n1.5,s,b\n"
    assert "Left out site: text. --keep" in str(read_table(write_file(text)))
    assert "--keep" not in str(read_table(write_file(text), drop="site"))


def test_unicode_spaces_in_labels_are_normalized(write_file):
    text = "x,class\n0.5,red oak\n1.5,red\u00a0oak\n2.5,elm\u200b\n3.5,elm\n"
    assert read_table(write_file(text)).class_counts == {"elm": 2, "red oak": 2}


def test_positional_matching_never_shifts_columns(write_file):
    encoded_rows = DATA_ROWS.replace("oak", "0").replace("elm", "1")
    schema = read_table(write_file(format_numbered_lines(encoded_rows, "{},{}"))).schema
    unlabelled = format_numbered_lines(re.sub(r",\d\n", "\n", encoded_rows), "{},{}")
    assert read_matching(write_file(unlabelled), schema).X.tolist() == X
    matched = read_matching(write_file(DATA_ROWS), schema)
    assert (matched.X.tolist(), matched.y.tolist()) == (X, Y)
    matched = read_matching(write_file(encoded_rows), schema)
    assert (matched.X.tolist(), matched.y.tolist()) == (X, ["0", "0", "1", "1"] * 3)
    with pytest.raises(InputError, match=r"all 5 columns .* only its 3 features"):
        read_matching(write_file("5,980,2,1\n"), schema)


def test_missing_values_are_imputed_or_their_rows_dropped(write_file):
    rows = ["?,2,1,,p", "1.5,NA,3,,q", "2.5,4,,9,p", "6.5,9,8,,q", ",,,,q"]
    path = write_file("a,b,c,d,class\n" + "\n".join(rows))
    table = read_table(path)
    assert table.X.tolist() == [[2.5, 2, 1], [1.5, 4, 3], [2.5, 4, 3], [6.5, 9, 8]]
    assert np.argwhere(table.gaps).tolist() == [[0, 0], [1, 1], [2, 2]]
    assert table.left_out_columns == {"d": "missing in most rows"}
    assert "Left out 1 row with most features missing: line 6." in str(table)
    assert read_table(path, missing="drop").rows.tolist() == [3]


def test_one_hot_encoding_is_reused_for_a_second_file(write_file):
    path = write_file("id,x,site,class\n4,0.5,n,a\n9,1.5,s,b\n")
    table = read_table(path, keep=["site", 1], drop="x")
    assert table.feature_names == ("id", "site=n", "site=s")
    assert table.X.tolist() == [[4, 1, 0], [9, 0, 1]]
    matched = read_matching(write_file("site,id\ns,1\nw,2\n"), table.schema)
    assert matched.X.tolist() == [[1, 0, 1], [2, 0, 0]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN_CSV.replace("oak", "chêne").encode("cp1252"), {}, "--encoding"),
        (CLEAN_CSV.encode("utf-16-le"), {}, "--encoding"),
        (CLEAN_CSV.replace("4.9", "4.9x", 1), {}, "'4.9x' on line 3"),
        (CLEAN_CSV + "1,2,3,4,oak\n", {}, "line 14 has 5 cells"),
        (CLEAN_CSV + "1,2", {}, "line 14 has 2 cells"),
        (CLEAN_CSV.replace("elm", '"elm', 1), {}, "line 4 .* quote"),
        (CLEAN_CSV.replace("elm", '"elm', 2), {}, "line 4 .* quote"),
        (CLEAN_CSV.replace("elm", '"', 2), {}, "line 4 .* quote"),
        ("x;class\n1,250;a\n2,500;b\n", {}, "--decimal"),
        ("x;class\n1.250;a\n2.500;b\n", {}, "'1.250' .*--decimal"),
        ("x\tclass\n987\ta\n2.500\tb\n", {}, "'2.500' .*--decimal"),
        (
            "x,class,site\n" + format_numbered_lines("a\nb\n" * 9, "{0}.5,{0}.25,{1}"),
            {},
            "Candidates: 'class'",
        ),
        ("x,z\n0.5,1,a\n1.5,2,b\n2.5,1,a\n", {}, "header with 2 names"),
        ("x,z\na,0.5,1\nb,1.5,2\na,2.5,1\n", {}, "header with 2 names"),
        (CLEAN_CSV, {"sheet": "train"}, "--sheet 'train' does not apply"),
        ("x,class\n~0.5,a\n1.5,b\n2.5,a\n3.5,b\n", {}, "'~0.5' on line 2"),
        (HEADER, {}, "no rows"),
        ("", {}, "no rows"),
        (CLEAN_CSV, {"label": "tre"}, "Did you mean 'tree'"),
        (CLEAN_CSV, {"label": 0}, "from 1 to 4"),
        ("0,1,2,3\n" + DATA_ROWS, {"label": "3"}, "ambiguous"),
        (CLEAN_CSV, {"encodng": "ascii"}, "Did you mean 'encoding'"),
    ],
)
def test_invalid_table_raises_with_the_cause(write_file, content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(write_file(content), **options)


def test_dialect_options_resolve_ambiguities(write_file):
    path = write_file("x;class\n1,250;é\n-999;b\n2,500;b\n".encode("cp1252"))
    table = read_table(path, encoding="cp1252", decimal=",", missing_marks=["-999"])
    assert (table.X.tolist(), table.y.tolist()) == ([[1.25], [2.5]], ["é", "b"])


@pytest.mark.parametrize(
    ("module", "limit"),
    [(formats, "MAX_ROWS"), (text_columns, "MAX_CELLS"), (text_columns, "MAX_COLUMNS")],
)
def test_limits_are_checked_before_rows_are_stored(write_file, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    monkeypatch.delattr(text_columns.TextColumns, "_append_rows")
    with pytest.raises(InputError, match="more than 3"):
        read_table(write_file(CLEAN_CSV))


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_bundled_data_sets_match_scikit_learn(name):
    from sklearn import datasets

    expected, codes = getattr(datasets, f"load_{name}")(return_X_y=True)
    table = read_table(name)
    np.testing.assert_array_equal(table.X, expected)
    np.testing.assert_array_equal(np.unique(table.y, return_inverse=True)[1], codes)


def test_read_matching_returns_a_row_for_each_data_row(write_file):
    schema_json = json.dumps(asdict(read_table(write_file(CLEAN_CSV)).schema))
    rows = ["1,x,2,3", "4,x,,6", "oops,x,1,1", ",x,,", "1,2", "7,x,8,9"]
    path = write_file("Width,note,MASS,height\n" + "\n".join(rows))
    matched = read_matching(path, Schema(**json.loads(schema_json)))
    assert matched.y is None
    assert matched.usable.tolist() == [True, True, False, False, False, True]
    assert matched.X[matched.usable].tolist() == [[3, 2, 1], [6, 1305.375, 4], [9, 8, 7]]
    assert "'oops'" in matched.problems[2]


@pytest.mark.parametrize("text", ["1,2,3\n", "1,2,3,oak\n", "height,mass,width\n1,2,3\n"])
@pytest.mark.parametrize("training_text", [CLEAN_CSV, DATA_ROWS])
def test_single_row_is_matched_with_or_without_headers(write_file, training_text, text):
    schema = read_table(write_file(training_text)).schema
    assert read_matching(write_file(text), schema).X.tolist() == [[1, 2, 3]]


def test_read_matching_requires_every_feature(write_file):
    with pytest.raises(InputError, match=r"no column for 'mass'.*'mas'"):
        read_matching(write_file("height,mas\n1,2\n"), Schema(["height", "mass"]))


def test_write_csv_escapes_formulas(tmp_path):
    write_csv([["=1+1", "@a", "-2+3", "-1", -1.5, "a,b", None]], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "'=1+1,'@a,'-2+3,-1,-1.5,\"a,b\",\n"


def test_failed_write_preserves_the_existing_file(write_file, tmp_path):
    path = write_file("old")
    with pytest.raises(ZeroDivisionError):
        write_csv(([1 / i] for i in (1, 0)), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_consecutive_integers_with_negative_values_are_a_feature(write_file):
    rows = "".join(f"{i - 5},{i}.5,c{i % 2}\n" for i in range(12))
    assert read_table(write_file(f"offset,x,class\n{rows}")).feature_names == ("offset", "x")
