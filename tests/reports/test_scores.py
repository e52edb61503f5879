import bz2
import gzip
import lzma
from pathlib import Path

import polars as pl
import pytest
from support import IRIS, LINE, random_frame, write


@pytest.fixture
def model(cli):
    return cli.train(write("line.csv", LINE))


def test_formulas_are_disarmed_in_csv(cli, model):
    data = write("q.csv", "x,=h()\n1,=1+1\n1,-7\n1,@ann\n1,+cmd|x\n1,=\n")
    assert cli.classify(model, data)["'=h()"].tolist() == ["'=1+1", "-7", "@ann", "'+cmd|x", "="]
    assert "3 cells" in cli("classify", model, data).err
    assert cli.classify(model, data, "--verbatim")["=h()"][0] == "=1+1"


READERS = {
    "out.csv.gz": lambda content: pl.read_csv(gzip.decompress(content)),
    "out.CSV.BZ2": lambda content: pl.read_csv(bz2.decompress(content)),
    "out.csv.xz": lambda content: pl.read_csv(lzma.decompress(content)),
    "out.tsv": lambda content: pl.read_csv(content, separator="\t"),
    "out.jsonl": pl.read_ndjson,
    "out.parquet": pl.read_parquet,
}


@pytest.mark.parametrize("name", READERS)
def test_every_format_holds_the_same(cli, name, block_size):
    block_size(5000)
    data = write("t.csv", random_frame(0, [2000, 2000], 2))
    for output in ("plain.csv", name):
        cli("classify", cli.train(data, "--covariance", "full"), data, "--min-posterior", 0.7, "-o", output)
    assert READERS[name](Path(name).read_bytes()).equals(pl.read_csv("plain.csv"))


def test_parquet_columns_keep_their_types(cli, model):
    frame = pl.DataFrame({"x": [1, None], "when": pl.Series([1, 2]).cast(pl.Date), "tags": [["a"], []]})
    frame.write_parquet("q.parquet")
    cli("classify", model, "q.parquet", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").select("when", "tags").equals(frame.drop("x"))
    assert cli.classify(model, "q.parquet").when.tolist() == ["1970-01-02", "1970-01-03"]


def test_the_table_shows_the_first_rows_and_the_counts(cli):
    table = " ".join(cli("classify", cli.train(IRIS), IRIS, "--format", "table").out.split())
    assert "first 20 of 150" in table
    assert "setosa 50 33.3% versicolor 49" in table


@pytest.mark.parametrize("others", [["7", "12"], ["ann", "Bo"], ["7", "ann"], ["=3"]])
@pytest.mark.parametrize("formula", ["=2+2", "@SUM(A1)", "+f(1)", "-f(1)", " =2+2"])
def test_a_formula_is_guarded_whatever_stands_beside_it(cli, model, others, formula):
    data = write("q.csv", "x,note\n" + "".join(f"1,{cell}\n" for cell in [*others, formula]))
    assert cli.classify(model, data).note.iloc[-1] == f"'{formula}"
