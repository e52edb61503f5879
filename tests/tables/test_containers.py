"""The same table in other containers gives the same answer, and loses nothing."""

import bz2
import json
import lzma
import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from support import COMMAND, IRIS, TEXTBOOK, blobs, write

from bayescli.options import ReadOptions
from bayescli.streams import PIPE_BYTES
from bayescli.tables.parquet import ParquetTable
from bayescli.tables.table import Request
from bayescli.tables.typed import PandasTable

FRAME, FULL = pd.read_csv(IRIS), ("--covariance", "full")


HALVES = IRIS.read_bytes()[:2000], IRIS.read_bytes()[2000:]


@pytest.mark.parametrize("name", ["t.ndjson", "t.dta", "t.sav", "t.arff"])
def test_other_programs_files_with_their_value_labels(cli, name):
    FRAME.to_json("t.ndjson", orient="records", lines=True)
    FRAME.astype({"species": "category"}).to_stata("t.dta", write_index=False)
    codes, names = FRAME.species.factorize()
    labels = {"species": dict(enumerate(names))}
    pytest.importorskip("pyreadstat").write_sav(FRAME.assign(species=codes), "t.sav", variable_value_labels=labels)
    attributes = "".join(f"@attribute {column} real\n" for column in FRAME.columns[:4])
    head = f"@relation t\n{attributes}@attribute species {{{','.join(names)}}}\n@data\n"
    write("t.arff", head + FRAME.to_csv(index=False, header=False))
    assert cli.fit(name, *FULL) == cli.fit(IRIS, *FULL)


def test_files_that_cannot_be_read_say_what_to_do(cli, monkeypatch):
    cli.refuses("train", write("t.rds", b"\x1f\x8b"), naming=["an R object", "CSV"])
    cli.refuses("train", write("t.sas7bdat", bytes(2000)), naming=["a SAS file", "CSV"])
    cli.refuses("train", write("t.jsonl", '{"x": 1, "y": "a"}\n[2]\n'), naming=["line 2", "JSON object"])
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    cli.refuses("train", write("t.sav", b"$FL2"), naming=["[spss]"])


@pytest.mark.parametrize(("name", "codec", "padding"), [("t.bz2", bz2, b""), ("t.xz", lzma, bytes(8))])
def test_every_stream_of_an_archive_is_read_or_found_damaged(cli, name, codec, padding):
    first, second = map(codec.compress, HALVES)
    assert cli.fit(write(name, first + padding + second), *FULL) == cli.fit(IRIS, *FULL)
    cli.refuses("train", write(name, first + b"?" + second[1:]), naming=[name])


def test_a_parquet_column_that_is_not_used_does_not_matter(cli):
    extras = {"day": pl.lit(date(2024, 1, 2)), "big": pl.lit(1, pl.Int128), "bytes": pl.lit([b"x"])}
    pl.read_csv(IRIS).with_columns(**extras).write_parquet("t.parquet")
    assert cli.fit("t.parquet", "-l", "species")["classes"] == cli.fit(IRIS)["classes"]
    assert (
        json.loads(cli("classify", cli.train(IRIS), "t.parquet", "--format", "json").out.split("\n")[0])["day"]
        == "2024-01-02"
    )


def test_labels_keep_their_names_and_match_across_formats(cli):
    frame = pl.read_csv(IRIS).with_columns(species=pl.Series(np.repeat([1.0, 0.1, 2.0], 50), dtype=pl.Float32))
    frame.write_parquet("t.parquet")
    frame.write_csv("t.csv")
    assert [entry["name"] for entry in cli.fit("t.parquet")["classes"]] == ["0.1", "1", "2"]
    for fitted, tested in (("t.csv", "t.parquet"), ("t.parquet", "t.csv")):
        assert cli.report("error-rate", cli.train(fitted), tested)["observed"]["errors"] == 3


def test_carried_columns_of_different_types_keep_their_values(cli):
    for name, value in (("a.parquet", 7), ("b.parquet", date(2020, 1, 1))):
        pl.DataFrame({"x1": [1], "x2": [2], "k": [value]}).write_parquet(name)
    cli("classify", TEXTBOOK, "a.parquet", "b.parquet", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["k"].to_list() == ["7", "2020-01-01"]


def test_only_visible_sheets_count(cli):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, FRAME), (book.create_sheet("shown"), FRAME[40:110])):
        for row in [list(rows), *rows.to_numpy().tolist()]:
            sheet.append(row)
    book.active.sheet_state = "hidden"
    book.active = 1
    book.save("t.xlsx")
    assert [cli.fit("t.xlsx", *options)["classes"][0]["count"] for options in ([], ["--sheet", "1"])] == [10, 10]


def test_text_that_is_numbers_in_a_later_file_is_named(cli):
    first, second = write("a.csv", FRAME.assign(dose="high")), write("b.csv", FRAME.assign(dose=FRAME.index / 7))
    assert "'dose' holds numbers in b.csv" in cli("train", first, second, "-l", "species", "-q").err


def test_late_rows_are_judged_as_the_first_would_be(cli):
    plain = "u;v;y\n" + "".join(f"{100 + i * 37 % 899};{i * 11 % 97};{'ab'[i % 2]}\n" for i in range(12_000))
    cli.refuses("train", write("t.csv", plain + "1.541;3;a\n"), naming=["line 12002", "--decimal"])
    assert len(cli.fit(write("t.csv", plain + '541;3; "b"\n'), *FULL)["classes"]) == 2


def test_a_row_that_was_commented_out_is_named_and_not_learned(cli):
    outcome = cli("train", write("t.csv", IRIS.read_text().replace("\n4.9,", "\n#4.9,", 1)), "-q")
    assert "(line 3)" in outcome.err and json.loads(outcome.out)["classes"][0]["count"] == 49


def test_a_label_under_its_usual_name_is_not_passed_over(cli):
    cli.refuses(
        "train",
        write("t.csv", blobs(40).rename(columns={"y": "Class"}).assign(smoker=[0, 1] * 20)),
        naming=["'Class'", "'smoker'"],
    )
    cli.refuses("train", write("t.csv", blobs(40, 3).assign(v0=[0, 1] * 20).drop(columns="y")), naming=["may be 'v0'"])


def test_columns_without_names_must_line_up(cli):
    model = cli.train(write("t.csv", FRAME.to_csv(index=False, header=False)))
    assert len(cli.classify(model, write("q.csv", FRAME.iloc[:, :4].to_csv(index=False, header=False)))) == 150
    cli.refuses("classify", model, write("q.csv", FRAME.to_csv(header=False)), naming=["6 columns", "trained on 5"])


def test_no_spelling_of_a_path_overwrites_an_input_or_reads_another_file(cli):
    for alias in ("absent/../t.csv", "t.csv/."):
        cli("train", write("t.csv", FRAME), "-o", alias, status=(1, 2))
        assert Path("t.csv").read_text().startswith("sepal_length")
    os.makedirs("far/deep")
    os.symlink("far/deep", "link")
    pl.read_csv(IRIS).write_parquet("far/t.parquet")
    pl.read_csv(IRIS)[:100].write_parquet("t.parquet")
    assert len(cli.fit("link/../t.parquet")["classes"]) == 3
    cli.refuses("classify", TEXTBOOK, "a/Q.csv", "b/q.csv", "--output-dir", "out", naming=["one name"], status=2)


def test_odd_names_and_cells_stay_text(cli):
    Path("q.csv").write_bytes(b'^a$,"b\rc",x1,x2\n"\t=1+1",k,1,2\n')
    assert cli("classify", TEXTBOOK, "q.csv").out.startswith("^a$,b c,decision,p_a,p_b\n'\t=1+1,k,")
    assert (
        'decision,"p_a\rz"'
        in cli("classify", write("m.json", TEXTBOOK.read_text().replace('"a"', '"a\\rz"')), "q.csv").out
    )


@pytest.mark.parametrize("row", ["," * 2_000_000, "1" * 40_000 + "x y,1,1,1,a"], ids=["columns", "digits"])
def test_a_monstrous_row_is_refused(cli, row):
    cli.refuses("train", write("t.csv", IRIS.read_text().replace("\n", f"\n{row}\n", 1)), naming=["t.csv, line 2"])


def test_a_key_that_comes_after_the_first_rows_is_named(cli):
    frame = blobs(12_000).assign(late=[None] * 11_999 + ["x"])
    lines = frame.to_json(orient="records", lines=True).replace(',"late":null', "")
    assert "'late' only after" in cli("train", write("t.jsonl", lines), "-q").err


def test_a_data_frame_reads_as_its_parquet_file_does():
    columns = {
        "double": [1.5, None, -2.0],
        "single": np.array([0.1, 2, 3], np.float32),
        "whole": pd.array([1, None, 3], "Int64"),
        "truth": [True, False, True],
        "spelt": ["1e3", " ２ ", "NA"],
        "category": pd.Categorical(["7", None, "0.5"]),
    }
    as_lists = {name: [None if pd.isna(cell) else cell for cell in cells] for name, cells in columns.items()}
    pl.DataFrame(as_lists).write_parquet("t.parquet")
    request = Request(numbers=range(6), texts=range(6))
    found = []
    for table in (PandasTable(pd.DataFrame(columns), ReadOptions()), ParquetTable("t.parquet", ReadOptions())):
        (pending,) = table.blocks(request, 100)
        block = pending.read()
        texts = [[(*cells.names, None)[code] for code in cells.codes] for cells in block.texts.values()]
        found.append((np.nan_to_num(block.x, nan=-1).tolist(), texts))
    assert found[0] == found[1]
    assert found[0][0][1] == [-1, 2, -1, 0, 2, -1]


def test_data_frames_and_stata_files_need_no_pyarrow():
    script = f"""
import sys
sys.modules["pyarrow"] = None
import pandas as pd, bayescli
from bayescli.cli.app import run
frame = pd.read_csv({str(IRIS)!r}, dtype={{"petal_width": str}})
model = bayescli.train(frame, covariance="full")
assert (model.classify(frame).decision == frame.species).sum() == 147
model.save("model.json")
frame.to_stata("t.dta")
sys.exit(run(["classify", "model.json", "t.dta"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.startswith("index,species,decision,"), done.stderr


def test_a_pipe_gives_the_bytes_that_its_file_does(cli):
    data = write("t.csv", blobs(80_000))
    assert Path(data).stat().st_size > PIPE_BYTES
    model = cli.train(data, *FULL)
    piped = subprocess.run([*COMMAND, "classify", model, "-"], input=Path(data).read_bytes(), capture_output=True)
    assert piped.stdout.decode() == cli("classify", model, data).out


def test_json_lines_as_python_writes_them(cli):
    frame = blobs(60).assign(y=['NaN "NaN" \\', "-Infinity"] * 30)
    frame.loc[7, "v1"] = np.nan
    lines = [json.dumps(row | {"limit": -np.inf}) + "\n" for row in frame.to_dict("records")]
    assert cli.fit(write("t.jsonl", "".join(lines)), "--ignore", "limit") == cli.fit(write("t.csv", frame))
    cli.refuses("train", "t.jsonl", "-l", "y", "--features", "v0,limit", *FULL, naming=["line 1", "'limit'"])


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (pd.period_range("2020-01", periods=80, freq="M").where(np.arange(80) != 5), "2020-01"),
        (pd.date_range("2020-01-01T12:00+05:30", periods=80, freq="h"), "2020-01-01T06:30:00"),
        ([bytes([255, i]) for i in range(80)], "0xff00"),
        ([f"né {i}".encode() for i in range(80)], "né 0"),
        (pd.interval_range(0, 80), "{'left': 0"),
    ],
)
def test_parquet_as_pandas_writes_it(cli, cells, first):
    blobs(80).assign(k=cells).to_parquet("t.parquet")
    model = cli.train("t.parquet", "-l", "y")
    assert cli.fit("t.parquet", "-l", "y")["features"] == ["v0", "v1"]
    assert cli.classify(model, "t.parquet").k[0].startswith(first)
    for output in ("s.jsonl", "s.parquet", "s.txt"):
        cli("classify", model, "t.parquet", "-o", output, *["--format", "table"] * (output == "s.txt"))


@pytest.mark.parametrize("stray", [" ", "x"])
def test_a_stray_cell_far_down_a_sheet(cli, stray):
    book = openpyxl.Workbook()
    book.active["C20000"] = "the other sheet is larger"
    sheet = book.create_sheet()
    for row in [[], [], [None, *FRAME], *([None, *cells] for cells in FRAME.to_numpy().tolist())]:
        sheet.append(row)
    sheet["B5000"] = stray
    book.save("t.xlsx")
    if stray.strip():
        cli.refuses("train", "t.xlsx", naming=["line 5000", "'x'"])
    else:
        assert cli.fit("t.xlsx", *FULL) == cli.fit(IRIS, *FULL)
