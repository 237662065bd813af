"""A long column is parsed by pandas and a short one by Python, with the same result."""

import numpy as np
import pytest

from netsim.files.tables.notation import MISSING_MARKS
from netsim.files.tables.numbers import MIN_PANDAS_CELL_COUNT, parse_numbers

EDGE_CASE_CELLS = [
    *sorted(MISSING_MARKS),
    *("-999", "-999.0", " ", " NA", " 1.5 ", "+2", "1e5", "1E-400", "1e999", "-inf", "Infinity"),
    *("1.", ".5", "007", "1_2", "0x10", "1e", "1d5", "1 2", "1,2", '"3"', "4\n", "5\n6", "7\x1e8"),
    *("True", "false", "WAHR", "oak", "#1", "\N{ARABIC-INDIC DIGIT THREE}", "-0.0", "9" * 30),
]


@pytest.mark.parametrize("cell", EDGE_CASE_CELLS)
@pytest.mark.parametrize("layout", ["x", "x11", "1x1", "11x"])
def test_both_parsers_give_the_same_result(cell, layout):
    text = "".join("\0" + (cell if symbol == "x" else "1.25") for symbol in layout)
    marks = MISSING_MARKS | {"-999"}
    expected_values, expected_is_text, expected_marks = parse_numbers(text, 1, marks)
    values, is_text, found_marks = parse_numbers(text, MIN_PANDAS_CELL_COUNT, marks)
    for array in (values, expected_values):
        array[np.isinf(array) | (array == -999)] = np.nan  # As `read_columns` does.
    np.testing.assert_array_equal(values, expected_values)
    assert is_text.tolist() == expected_is_text.tolist()
    assert found_marks == expected_marks


def test_pandas_parser_round_trips_floats_exactly():
    rng = np.random.default_rng(0)
    values = rng.normal(size=MIN_PANDAS_CELL_COUNT) * 10.0 ** rng.integers(
        -300, 300, MIN_PANDAS_CELL_COUNT
    )
    text = "".join(f"\0{value!r}" for value in values.tolist())
    assert parse_numbers(text, MIN_PANDAS_CELL_COUNT, MISSING_MARKS)[0].tolist() == values.tolist()
