"""The `error-rate` command."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, log_loss
from support import IRIS, LOANS, TEXTBOOK, blobs, posteriors, typed, words, write


def test_observed_figures_are_scikit_learns(cli, block_size):
    block_size(500)
    frame = pd.read_csv(LOANS)
    model, test = cli.train(write("a.csv", frame[:300]), "--costs", "default:repaid=5"), write("b.csv", frame[300:])
    table, observed = cli.classify(model, test), cli.report("error-rate", model, test)["observed"]
    assert observed["method"] == "test"
    assert observed["confusion"] == confusion_matrix(table.status, table.decision).tolist()
    assert observed["log_loss"] == pytest.approx(log_loss(table.status, posteriors(table)))
    assert observed["interval"] == pytest.approx(binomtest(int(observed["errors"]), 300).proportion_ci(method="wilson"))
    missed = (table.decision != table.status).groupby(table.status).mean()
    assert observed["risk"] == pytest.approx(
        frame[:300].status.value_counts(normalize=True).mul(missed)[["default", "repaid"]] @ [5, 1]
    )


def test_the_table_does_not_let_theory_flatter(cli):
    table = " ".join(cli("error-rate", cli.train(IRIS), IRIS).out.split())
    assert all(
        words in table
        for words in ("training rows 2.00%", "Held out in training", "on these rows 66.7%", "flatters", "--cv")
    )


def test_the_closed_form_is_shown(cli):
    table = cli("error-rate", typed(("a", 0.5, [0]), ("b", 0.5, [2]), covariance=[1])).out
    assert "D = 2 and D² = 4" in " ".join(table.split())
    assert "Φ(-1) = 0.158655" in table


def test_26_classes_fit_in_80_columns(cli):
    model = typed(*((letter, 1 / 26, [k]) for k, letter in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZ")), covariance=[0.2])
    lines = cli("error-rate", model).out.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 80


def test_csv_holds_what_json_does(cli):
    document = cli.report("error-rate", TEXTBOOK, "--roc")
    table = pd.read_csv(io.StringIO(cli("error-rate", TEXTBOOK, "--roc", "--format", "csv").out))
    cells = table[(table.section == "theoretical") & (table.measure == "confusion")].value.astype(float)
    assert cells.tolist() == np.ravel(document["theoretical"]["confusion"]).tolist()
    assert float(table[table.measure == "auc"].value.item()) == document["roc"]["auc"]


def test_gates_say_what_they_test(cli):
    model = cli.train(IRIS)
    assert "observed" in cli("error-rate", model, IRIS, "--max-error", 0.02).err
    cli.refuses(
        "error-rate", model, "--max-error", 0.01, "-o", "report.txt", naming=["held-out", "--max-error"], status=3
    )
    assert "Theoretical" in Path("report.txt").read_text(encoding="utf-8")
    cli.refuses("error-rate", TEXTBOOK, "--max-risk", 0.002, naming=["theoretical", "--max-risk"], status=3)
    cli.refuses("error-rate", model, "--priors", "equal", "--max-risk", 1, naming=["stored priors"], status=2)


@pytest.mark.parametrize(
    ("options", "naming", "status"),
    [
        (["--roc"], ["--classes"], 2),
        (["--classes", "setosa,rose"], ["rose", "virginica"], 2),
        (["--cv", "5"], ["--cv"], 2),
        (["--calibration"], ["--calibration"], 2),
        ([IRIS, "--positive", "rose"], ["rose", "setosa"], 2),
        ([IRIS, "--cv", "51"], ["setosa", "51 folds"], 1),
        ([IRIS, "--cv", "5", "--groups", "petal_width"], ["feature"], 2),
        (["unlabelled.csv"], ["unlabelled.csv", "species"], 1),
        (["unknown.csv"], ["line 102", "sibirica"], 1),
    ],
)
def test_what_cannot_be_measured_is_refused(cli, options, naming, status):
    write("unlabelled.csv", pd.read_csv(IRIS).iloc[:, :4])
    write("unknown.csv", IRIS.read_text().replace("virginica", "sibirica"))
    cli.refuses("error-rate", cli.train(IRIS), *options, naming=naming, status=status)


def test_weights_count_where_they_are_and_cv_needs_them(cli):
    data = write("t.csv", pd.read_csv(IRIS).assign(w=2))
    model = cli.train(data, "--weights", "w", "--covariance", "shared")
    for arguments, rows in (([data], 300), ([data, "--cv", "loo"], 300), ([data, "--cv", 5], 300), ([IRIS], 150)):
        observed = cli.report("error-rate", model, *arguments)["observed"]
        assert (observed["rows"], observed["error_rate"]) == (rows, pytest.approx(0.02, abs=0.01))
    cli.refuses("error-rate", model, IRIS, "--cv", "loo", naming=["'w'", "weights"])


def test_with_rows_the_theory_steps_back(cli, drawn):
    model = cli.train(LOANS, "--covariance", "shared")
    plain = cli("error-rate", model, LOANS, "--roc", "--plot", "p.svg").out
    assert "Theoretical" in plain and not any(word in plain for word in ("Chernoff", "Mahalanobis", "Theoretical ROC"))
    assert "Chernoff" in cli("error-rate", model, LOANS, "--roc", "--plot", "p.svg", "--theory").out
    assert ["theoretical" in axes.get_legend().get_texts()[1].get_text() for axes in drawn] == [False, True]
    assert cli.report("error-rate", model, LOANS) == cli.report("error-rate", model, LOANS, "--theory")


def test_the_report_says_where_the_gaussians_do_not_describe_the_data(cli):
    def objects(*arguments):
        return "do not describe these data" in words(cli("error-rate", *arguments).out)

    noise = cli.train(write("n.csv", blobs(40, 100, gap=0)), "--pooling", 1, "--shrinkage", 0.1, to="noise.json")
    assert objects(noise) and objects(noise, "n.csv") and objects(noise, write("q.csv", blobs(400, 100, 0, seed=1)))
    normal = cli.train(write("t.csv", blobs(2000)), "--covariance", "shared", "--priors", "a=0.9,b=0.1")
    assert not objects(normal) and not objects(normal, write("q.csv", blobs(2000, seed=1)))
