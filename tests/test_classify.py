"""The output of `classify`, from the command and from Python."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2, multivariate_normal
from support import IRIS, LINE, LOANS, TEXTBOOK, posteriors, random_frame, write

import bayescli


@pytest.fixture
def model(cli):
    return cli.train(write("line.csv", LINE))


def test_other_columns_are_carried_as_they_were_written(cli, model):
    data = write("q.csv", 'code,X,note,decision,blank\n007,1.50,"a, ""b""",NA,\n')
    assert cli("classify", model, data).out.startswith(
        'code,note,input_decision,blank,decision,p_A,p_B\n007,"a, ""b""",NA,,A,0.88079707797788'
    )
    assert cli.classify(model, data, "--keep", "all").X.item() == "1.50"
    assert list(cli.classify(model, data, "--keep", "note,x"))[:3] == ["note", "X", "decision"]
    assert list(cli.classify(model, data, "--keep", "none")) == ["decision", "p_A", "p_B"]


def test_a_cell_far_longer_than_those_at_the_head_is_carried_whole(cli, model):
    notes = ["é"] * 300 + ["é" * length for length in range(1, 40)]
    data = write("q.csv", pd.DataFrame({"x": [f"1.{'0' * len(note)}" for note in notes], "note": notes}))
    assert cli.classify(model, data, "--keep", "all").iloc[:, :2].equals(pd.read_csv(data, dtype=str))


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


def test_details(cli):
    row = json.loads(
        cli("classify", TEXTBOOK, "--point", "2,3", "--details", "--costs", "b:a=3", "--format", "json").out
    )
    joint = 0.5 * np.array(
        [multivariate_normal([3, 6], [0.5, 2]).pdf([2, 3]), multivariate_normal([3, -2], 2).pdf([2, 3])]
    )
    a, b = joint / joint.sum()
    assert row.pop("decision") == "a"
    expected = [a, b, *np.log(joint), 3 * b, a, np.log(joint.sum()), 0, 6.5, chi2.sf(6.5, 2)]
    assert list(row.values())[:10] == pytest.approx(expected)


def test_doubtful_rows_are_left_undecided(cli, model):
    data = write("q.csv", "x\n1\n2.01\n50\n")
    assert cli.classify(model, data, "--min-posterior", 0.9).decision.tolist() == ["A", "", "B"]
    assert cli.classify(model, data, "--min-typicality", 0.001).decision.tolist() == ["A", "B", ""]


def test_an_unseen_category_is_integrated_out(cli):
    data = write("t.csv", pd.read_csv(IRIS).assign(site=list("pqr") * 50))
    options = "-l", "species", "--covariance", "shared"
    query = write("q.csv", pd.read_csv(IRIS).assign(site="elsewhere"))
    with_site = cli.train(data, *options, "--categorical", "site", to="site.json")
    assert "'elsewhere' in 'site'" in cli("classify", with_site, query).err
    found, expected = (cli.classify(model, query, "--details") for model in (with_site, cli.train(data, *options)))
    np.testing.assert_allclose(posteriors(found), posteriors(expected), atol=1e-12)
    np.testing.assert_allclose(found.typicality.astype(float), expected.typicality.astype(float))
    assert set(found.n_missing) == {"1"}


def test_a_feature_that_arrives_blank_fails_the_gate(cli):
    data = write("q.csv", "x1,x2\n" + "3,\n" * 1000)
    cli.refuses("classify", TEXTBOOK, data, "-o", "out.csv", naming=["x2", "--max-missing"], status=3)
    assert not Path("out.csv").exists()
    assert "1,000 in 'x2'" in cli("classify", TEXTBOOK, data, "--max-missing", 1, "-q").err


@pytest.mark.parametrize(
    ("rows", "warned"), [("1\n\n2\n", True), ("1\n# 3\n2\n", True), ("1\n2\n\n\n", False), ("1\nNA\n", False)]
)
def test_a_line_that_gives_no_row_is_named(cli, model, rows, warned):
    outcome = cli("classify", model, write("q.csv", "x\n" + rows))
    assert outcome.out.count("\n") == 3
    assert ("q.csv (line 3)" in outcome.err) == warned


def test_several_inputs_share_their_carried_columns(cli, model):
    first, second = write("a.csv", "x,p,q\n1,a,b\n"), write("b.csv", "q,x,p\nd,5,c\n")
    assert cli.classify(model, first, second).iloc[:, :3].to_numpy().tolist() == [["a", "b", "A"], ["c", "d", "B"]]
    cli.refuses("classify", model, first, write("c.csv", "x,p,q,r\n1,a,b,c\n"), naming=["c.csv", "'r'", "--keep"])
    cli("classify", model, first, "c.csv", "--output-dir", "out/new")
    assert Path("out/new/c.csv").read_text().startswith("p,q,r,decision")


@pytest.mark.parametrize(
    ("point", "naming"), [("1", "needs 2"), ("x1=1", "'x2'"), ("x1=1,z=2", "'z'"), ("1,x2=2", "Name all")]
)
def test_a_wrong_point_is_refused(cli, point, naming):
    cli.refuses("classify", TEXTBOOK, "--point", point, naming=[naming], status=2)


def test_the_table_shows_the_first_rows_and_the_counts(cli):
    table = " ".join(cli("classify", cli.train(IRIS), IRIS, "--format", "table").out.split())
    assert "first 20 of 150" in table
    assert "setosa 50 33.3% versicolor 49" in table


def test_python_gives_the_commands_bytes_and_columns(cli):
    frame = pd.read_csv(LOANS, dtype={"loan_id": str}).set_axis(range(600, 0, -1))
    costs = pd.DataFrame([[0, 5], [1, 0]], index=["default", "repaid"], columns=["default", "repaid"])
    bayescli.train(frame, cost_matrix=costs).save("python.json")
    assert Path("python.json").read_bytes() == Path(cli.train(LOANS, "--costs", "default:repaid=5")).read_bytes()
    found = bayescli.load("python.json").classify(frame, details=True, priors={"default": 0.5, "repaid": 0.5})
    cli("classify", "model.json", LOANS, "--details", "--priors", "equal", "-o", "out.csv")
    pd.testing.assert_frame_equal(found, pd.read_csv("out.csv", dtype={"loan_id": str}).set_axis(frame.index))


def test_python_raises_and_warns_in_its_own_words():
    frame = pd.read_csv(IRIS)
    model = bayescli.train(frame)
    with pytest.raises(bayescli.BayesError, match="`label`"):
        bayescli.train(frame.iloc[:, ::-1])
    with pytest.raises(bayescli.BayesError, match="index 0, column 'petal_width': 'wide'"):
        model.classify(frame.assign(petal_width="wide"))
    with pytest.warns(bayescli.BayesWarning, match="150 in 'petal_width'"):
        model.classify(frame.assign(petal_width=pd.NA))
    assert list(model.classify(frame[:0], keep="none")) == ["decision", *(f"p_{name}" for name in model.classes)]


def test_one_blank_input_among_several_fails_the_gate(cli):
    good, blank = write("good.csv", "x1,x2\n" + "3,1\n" * 3000), write("blank.csv", "x1,x2\n" + "3,\n" * 1000)
    cli.refuses("classify", TEXTBOOK, good, blank, "-o", "out.csv", naming=["blank.csv"], status=3)


def test_a_directory_of_outputs_misnames_no_format(cli, model):
    cli("classify", model, write("q.csv.gz", gzip.compress(b"x\n1\n")), "--output-dir", "out", "--format", "json")
    assert json.loads(gzip.decompress(Path("out/q.jsonl.gz").read_bytes()))["decision"] == "A"
    cli.refuses("classify", model, "line.csv", "absent.csv", "--output-dir", "other", naming=["absent.csv"])
    assert not Path("other").exists()


def test_inputs_too_small_for_the_gate_fail_it_together(cli):
    halves = [write(name, "x1,x2\n" + "3,\n" * 600) for name in ("first.csv", "second.csv")]
    cli("classify", TEXTBOOK, halves[0], "-o", "out.csv")
    cli.refuses("classify", TEXTBOOK, *halves, "-o", "out.csv", naming=["1,200 rows"], status=3)


@pytest.mark.parametrize("others", [["7", "12"], ["ann", "Bo"], ["7", "ann"], ["=3"]])
@pytest.mark.parametrize("formula", ["=2+2", "@SUM(A1)", "+f(1)", "-f(1)", " =2+2"])
def test_a_formula_is_guarded_whatever_stands_beside_it(cli, model, others, formula):
    data = write("q.csv", "x,note\n" + "".join(f"1,{cell}\n" for cell in [*others, formula]))
    assert cli.classify(model, data).note.iloc[-1] == f"'{formula}"
