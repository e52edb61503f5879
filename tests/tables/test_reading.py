"""Tables as people save them."""

import bz2
import csv
import gzip
import lzma
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from support import IRIS, TEXTBOOK, write

TEXT = IRIS.read_text()


FRAME = pd.read_csv(IRIS)


HEADER, BODY = TEXT.split("\n", 1)


SAVED_AS = {
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", " | "),
    "aligned": FRAME.to_string(index=False),
    "byte-order mark": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "old Macintosh": TEXT.replace("\n", "\r"),
    "separator line": "sep=|\n" + TEXT.replace(",", "|"),
    "titles": "Irises, 1936\nExported:,2024,,,\n,,,,\n" + TEXT,
    "group headings": "Sepal,,Petal,,\n" + TEXT,
    "comments": "# a, b, c, d, e\n" + TEXT.replace("setosa\n", "setosa\n# checked, twice\n", 2) + "# end,,,,\n",
    "footnotes": TEXT + ",,,,\nSource: Anderson 1935,,,,\n\nAll in centimetres\n",
    "commented header": "# " + TEXT,
    "empty rows": TEXT.replace("setosa\n", "setosa\n\n,,,,\n , ,\n", 3) + "\n\n",
    "empty last column": TEXT.replace("\n", ",\n"),
    "rows that end in a separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a header that does": HEADER + ",\n" + BODY,
    "R's row names": FRAME.set_axis(map(str, range(1, 151))).to_csv(
        sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "pandas' index": FRAME.to_csv(),
    "all quoted and padded": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL).replace(",", " , "),
    "other spellings": TEXT.replace("5.1,3.5", "+51e-1,３．５", 1).replace("setosa", " setosa\u00a0", 1),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_table_saved_differently(cli, form):
    model, data = cli.train(IRIS, "--covariance", "full"), write("t.csv", SAVED_AS[form])
    assert cli.fit(data, "--covariance", "full") == cli.fit(IRIS, "--covariance", "full")
    assert cli("classify", model, data, "--keep", "none").out == cli("classify", model, IRIS, "--keep", "none").out


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.BZ2", "t.xz", "t.parquet", "t.XLSX"])
def test_other_containers(cli, name):
    for path, module in (("t.csv.gz", gzip), ("t.csv.BZ2", bz2), ("t.xz", lzma)):
        write(path, module.compress(TEXT.encode()))
    pl.read_csv(IRIS).write_parquet("t.parquet")
    FRAME.to_excel("t.xlsx", index=False, startrow=2, startcol=1)
    Path("t.xlsx").rename("t.XLSX")
    assert cli.fit(name, "--covariance", "full") == cli.fit(IRIS, "--covariance", "full")


def test_sheets_and_the_rows_of_their_faults(cli):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"note": ["read me"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Good", index=False)
        FRAME[:99].astype(object).replace(7.0, "seven").to_excel(book, sheet_name="Bad", index=False, startrow=3)
    assert "'Good'" in cli("train", "t.xlsx", "-q").err
    cli.refuses("train", "t.xlsx", "--sheet", "bad", naming=["line 55", "seven"])
    cli.refuses("train", "t.xlsx", "--sheet", "4", naming=["'Notes', 'Good', 'Bad'"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(cli, encoding):
    data = write("t.csv", TEXT.replace("setosa", "sétosa").encode(encoding))
    cli.refuses("train", data, naming=["--encoding"])
    assert cli.fit(data, "--encoding", encoding)["classes"][0]["name"] == "sétosa"


@pytest.mark.parametrize(
    ("header", "options", "first"),
    [
        ("", [], "x1"),
        ("A title\n\n", [], "x1"),
        ("400,410,420,430,class\n", [], "400"),
        ("0,1,2,3,4\n", [], "0"),
        ("t,2020,2021,2022,kind\n", [], "t"),
        ("7,8,9,10,kind\n", ["--header"], "7"),
        ("7,8,9,10,kind\n", ["--label", "kind"], "7"),
    ],
)
def test_headers_of_numbers_and_none(cli, header, options, first):
    model = cli.fit(write("t.csv", header + BODY), *options, "--covariance", "full")
    assert (model["features"][0], [entry["count"] for entry in model["classes"]]) == (first, [50, 50, 50])


@pytest.mark.parametrize(
    ("content", "naming"),
    [
        ("7,8,9,10,kind\n" + BODY, ["line 1", "--header"]),
        ("5.1,3.5\n" + BODY, ["line 1", "2 fields"]),
        ("5.1,about 3,1.4,0.2,setosa\n" + BODY, ["line 1", "about 3"]),
        ("a,b,c\n" + BODY, ["line 1", "3 fields"]),
        ("a,b,c,d\n" + BODY, ["line 2", "names 4"]),
        (HEADER + "\ncm,cm,cm,cm,\n" + BODY, ["line 2", "'cm'"]),
        (TEXT + TEXT, ["line 152", "repeated header"]),
        (TEXT + "876.5,458.6,563.7,179.9,Yhteensä\n", ["line 152", "totals"]),
        (TEXT.replace("petal_width", "sepal_width"), ["columns 2 and 4"]),
        (FRAME.assign(petal_width=FRAME.petal_width.astype(str) + " cm").to_csv(index=False), ["line 2", "0.2 cm"]),
        (FRAME.assign(petal_width=[f"{1000 + i:,}" for i in range(150)]).to_csv(index=False), ["1,000", "--decimal"]),
        (FRAME.to_csv().replace("5.1,3.5,1.4", "<5,n.d.,n.d.", 1), ["line 2", "'<5'"]),
        (TEXT + "876.5,458.6,563.7,179.9,All\n0.8,0.4,1.8,0.8,SD\n", ["line 152", "totals"]),
        ("name,x,g\nA1,10,a\nA2,12,a\nMean,11,a\nB1,15,b\nB2,17,b\nMean,16,b\n", ["line 4", "'Mean'"]),
        ("x;g\n980;a\n1.234;a\n3.234;b\n3.534;b\n", ["line 3", "thousands"]),
        (FRAME.assign(petal_width=FRAME.petal_width.where(FRAME.index > 99, "ND")).to_csv(index=False), ["'ND'"]),
        ("", ["empty"]),
        (HEADER, ["no rows"]),
        ('{"a": 1}', ["JSON"]),
        (gzip.compress(b"x"), [".gz"]),
    ],
    ids=range(20),
)
def test_what_is_ambiguous_or_damaged_is_named(cli, content, naming):
    cli.refuses("train", write("t.csv", content), naming=["t.csv", *naming])


def test_inputs_that_are_no_table(cli):
    model = cli.train(IRIS)
    cli.refuses("train", ".", naming=["directory"])
    cli.refuses("train", "absent.csv", naming=["absent.csv", "does not exist"])
    cli.refuses("train", write("cut.gz", gzip.compress(TEXT.encode())[:-50]), naming=["cut short"])
    cli.refuses("classify", IRIS, model, naming=["iris.csv", "model comes before"])
    for name in ("t.gz", "t.xz", "t.parquet", "t.xlsx"):
        cli.refuses("train", write(name, TEXT), naming=[name, "cannot be read"])


def test_missing_values_in_any_case_and_the_users_own(cli):
    cells = ["", "na", " NA ", "n/A", "#N/A", "NaN", "NULL", "?", ".", "-999.0", "None"]
    data = write("t.csv", TEXT + "".join(f"{cell},3,1,1,setosa\n" for cell in cells))
    assert "11 in 'sepal_length'" in cli("train", data, "-q", "--covariance", "full", "--na-values", "-999,none").err


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,x1,x2\n#1,1,2\n#2,,\n#3,3,1\n", []),
        (",,r1\n1,2,r2\n3,1,r3\n", ["--no-header"]),
        (",,r1\n1,2,r2\n3,1,r3\n", []),
        ("id,x1,x2\nSum,1,1\nb,1,2\nsum,2,7\n", []),
        ("id,x1,x2\na,1,1\nb,1,2\nTotal,2,3\n", ["--exact-labels"]),
        ('"x1","x2",note\n1,2,\n\n1,2,\n3,4,see above\n', []),
    ],
)
def test_rows_that_only_look_like_something_else_are_scored(cli, content, options):
    assert len(cli.classify(TEXTBOOK, write("q.csv", content), *options)) == 3


def test_sparse_rows_are_not_taken_for_totals(cli, random):
    for _ in range(10):
        frame = pd.DataFrame((random.random((40, 60)) < 0.04) * 1).add_prefix("w").assign(y=["a", "b"] * 20)
        assert cli.fit(write("t.csv", frame), "--shrinkage", 1)["classes"][1]["count"] == 20


def test_one_column_with_decimal_commas(cli):
    model, data = cli.train(IRIS, "--features", "petal_width"), write("q.csv", "petal_width\n0,2\n2,3\n")
    cli.refuses("classify", model, data, naming=["--decimal"])
    assert cli.classify(model, data, "--decimal", ",").decision.tolist() == ["setosa", "virginica"]


def test_a_name_wrapped_in_its_cell_is_one_line(cli):
    assert cli.fit(write("t.csv", FRAME.rename(columns={"petal_width": "Width\n(cm)"})))["features"][3] == "Width (cm)"


def test_line_breaks_in_a_workbooks_cells_move_no_row_number(cli):
    frame = pd.DataFrame({"x1": [1, 2, 3], "x2": [1, 2, 3], "the\nnote": "two\nlines"})
    frame.to_excel("t.xlsx", index=False)
    assert cli.classify(TEXTBOOK, "t.xlsx")["the note"].tolist() == ["two\nlines"] * 3
    frame.assign(x2=[1, 2, "three"]).to_excel("t.xlsx", index=False)
    cli.refuses("classify", TEXTBOOK, "t.xlsx", naming=["line 4", "three"])


def test_a_title_as_wide_as_the_table_is_set_apart_by_a_blank_line(cli):
    table = FRAME.iloc[:, 3:].to_csv(index=False)
    assert cli.fit(write("t.csv", "Irises, first series\n\n" + table)) == cli.fit(write("clean.csv", table))


def test_words_after_an_empty_row_are_notes_only_at_the_end_of_the_file(cli, block_size):
    above = "1,2\n" * 30 + "\nmeasured again below\n"
    data = write("q.csv", "x1,x2\n" + above + "3,4\n" * 30)
    block_size(len(above) - 3)
    cli.refuses("classify", TEXTBOOK, data, naming=["line 33"])


def test_a_fault_in_a_later_block_of_a_parquet_file_has_its_own_row_number(cli):
    cells = ["1"] * 600_000
    cells[590_000] = "high"
    pl.DataFrame({"x1": cells, "x2": [2.0] * len(cells)}).write_parquet("q.parquet")
    cli.refuses("classify", TEXTBOOK, "q.parquet", "-o", "out.csv", naming=["row 590001", "'x1'"])


@pytest.mark.parametrize("separator", [",", " "])
def test_a_lone_carriage_return_ends_a_line_even_beside_a_lone_line_feed(cli, separator):
    text = "x1,x2,note\r\n1,2,a\r#\n3,4,b\r\n".replace(",", separator)
    assert cli.classify(TEXTBOOK, write("q.csv", text.encode())).note.tolist() == ["a", "b"]
