"""Where the comma is the decimal mark, the period in 1.234 marks thousands and must never be read as a point."""

import pandas as pd
import polars as pl
import pytest
from support import TEXTBOOK, write

ROWS = [[f"{i % 9},{i % 7}5", f"{700 + i * 37 % 290}", f"{i % 28 + 1}.1.2020", "ab"[i % 2]] for i in range(400)]
LAYOUTS = {
    "semicolons": ";".join,
    "tabs": "\t".join,
    "padded": " ; ".join,
    "aligned": "   ".join,
    "quoted": lambda cells: ",".join(f'"{cell}"' for cell in cells),
}


def saved(rows, layout="semicolons"):
    lines = map(LAYOUTS[layout], [["x1", "x2", "day", "y"], *rows])
    return write("t.csv", "\n".join(lines) + "\n")


def with_x2(cell, row):
    return [*ROWS[:row], ["5,15", cell, "1.1.2020", "a"], *ROWS[row + 1 :]]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("row", [0, 20, 250, 399])
def test_a_thousands_mark_is_refused_wherever_it_stands(cli, block_size, layout, row):
    block_size(2000)
    data = saved(with_x2("1.234", row), layout)
    naming = [f"line {row + 2}, column 'x2'", "1.234", "thousands"]
    cli.refuses("train", data, naming=naming)
    cli.refuses("classify", TEXTBOOK, data, naming=naming)


def test_a_column_in_which_every_number_has_a_thousands_mark_is_refused(cli):
    rows = [[x1, f"1.{x2}", day, y] for x1, x2, day, y in ROWS]
    cli.refuses("train", saved(rows), naming=["line 2, column 'x2'", "thousands"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_periods_in_text_and_as_missing_values_are_left_alone(cli, layout):
    scores = cli.classify(TEXTBOOK, saved(with_x2(".", 5), layout))
    assert scores.day[:3].tolist() == ["1.1.2020", "2.1.2020", "3.1.2020"]
    assert scores.equals(cli.classify(TEXTBOOK, saved(with_x2("NA", 5), layout)))


@pytest.mark.parametrize("note", ["none", "5,1"])
def test_a_thousands_mark_is_refused_when_the_first_rows_show_no_mark(cli, note):
    rows = [[str(i % 9), x2, "none", y] for i, (_, x2, _, y) in enumerate(ROWS)]
    data = saved([*rows, ["5", "1.234", note, "a"]])
    cli.refuses("classify", TEXTBOOK, data, naming=["line 402, column 'x2'", "thousands"])


def test_a_thousands_mark_is_refused_in_text_of_other_formats(cli):
    cells = {"x1": ["5,1", "5,2"], "x2": ["900", "1.234"]}
    pl.DataFrame(cells).write_parquet("t.parquet")
    pd.DataFrame(cells).to_stata("t.dta")
    pd.DataFrame(cells).to_excel("t.xlsx", index=False)
    for name, place in (("t.parquet", "row 2"), ("t.dta", "row 2"), ("t.xlsx", "line 3")):
        cli.refuses("classify", TEXTBOOK, name, "--decimal", ",", naming=[f"{place}, column 'x2'", "thousands"])


def test_a_workbooks_true_numbers_may_stand_beside_text_with_decimal_commas(cli):
    pd.DataFrame({"x1": ["5,1", "5,2", "0,5"], "x2": [1.234, 2.5, 3]}).to_excel("t.xlsx", index=False)
    clean = write("t.csv", "x1,x2\n5.1,1.234\n5.2,2.5\n0.5,3\n")
    assert cli("classify", TEXTBOOK, "t.xlsx").out == cli("classify", TEXTBOOK, clean).out


def test_a_thousands_mark_is_no_cost(cli):
    costs = write("costs.csv", "true;a;b\na;0;0,5\nb;1.000;0\n")
    cli.refuses("error-rate", TEXTBOOK, "--cost-matrix", costs, naming=["line 3, column 'a'", "1.000"])
