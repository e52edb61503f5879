"""The output of `classify`, from the command and from Python."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, multivariate_normal
from support import IRIS, LINE, TEXTBOOK, blobs, posteriors, with_holes, write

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


def test_a_directory_of_outputs_misnames_no_format(cli, model):
    cli("classify", model, write("q.csv.gz", gzip.compress(b"x\n1\n")), "--output-dir", "out", "--format", "json")
    assert json.loads(gzip.decompress(Path("out/q.jsonl.gz").read_bytes()))["decision"] == "A"
    cli.refuses("classify", model, "line.csv", "absent.csv", "--output-dir", "other", naming=["absent.csv"])
    assert not Path("other").exists()


@pytest.mark.parametrize(
    "options", [{"covariance": "diagonal"}, {"components": 2, "calibrate": True, "shrinkage": 0.1}, {}]
)
def test_a_columns_evidence_is_what_the_odds_lose_without_it(options):
    frame = with_holes(blobs(300, 3), 0.1)
    frame.insert(0, "plan", np.array(["p", "q", "r"])[np.arange(300) % 7 % 3])
    model = bayescli.train(frame, categorical="plan", **options)

    def log_odds(rows):
        scores = model.classify(rows)
        return np.log(scores.p_a / scores.p_b)

    found = model.classify(frame, explain=2)
    sign = np.where(found.decision == "a", 1, -1)
    lost = pd.DataFrame(
        {c: sign * (log_odds(frame) - log_odds(frame.assign(**{c: np.nan}))) for c in frame.columns[:4]}
    )
    lost = lost.where(frame.notna())
    assert found.reason_1.tolist() == lost.idxmax(axis=1).tolist()
    np.testing.assert_allclose(found[["evidence_1", "evidence_2"]], -np.sort(-lost)[:, :2], atol=1e-9)


def test_the_batchs_own_priors_are_found_with_their_standard_errors(cli):
    model, batch = (
        cli.train(write("t.csv", blobs(20_000, gap=8)), "--covariance", "shared"),
        blobs(1600, gap=8, seed=1)[600:],
    )
    error = (0.2 * 0.8 / 1000) ** 0.5  # the classes are so far apart that the rows might as well be labelled
    assert f"'a' 0.2000 ± {error:.4f}" in cli("classify", model, write("q.csv", batch), "--priors", "estimate").err
    cli.refuses("classify", model, "-", "--priors", "estimate", naming=["twice"], status=2)
    scores = bayescli.train(blobs(20_000)).classify(blobs(16_000, seed=1)[6000:], priors="estimate")
    assert [scores.p_b.mean(), scores.attrs["priors"]["b"]] == pytest.approx([0.8, 0.8], abs=0.02)
