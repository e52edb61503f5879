import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import (
    log_loss,
)
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from support import IRIS, blobs, posteriors, random_frame, with_holes, write

import bayescli


@pytest.mark.parametrize("options", [{"covariance": "shared"}, {"pooling": 0.5, "shrinkage": 0.3}])
def test_each_left_out_row_is_scored_by_a_refit(options):
    frame = blobs(30, 4)
    found = posteriors(bayescli.train(frame, **options).classify(frame, cv="loo"))
    refits = [
        bayescli.train(frame.drop(index=i), priors="equal", **options).classify(frame[i : i + 1]) for i in range(30)
    ]
    np.testing.assert_allclose(found, posteriors(pd.concat(refits)), atol=1e-9)


def test_held_out_rows_are_those_that_error_rate_counts(cli):
    data = write("t.csv", with_holes(blobs(200, 3), 0.1))
    outcome = cli("error-rate", cli.train(data), data, "--cv", "loo", "-o", "report.json")
    found, table = (
        cli.report("error-rate", "model.json", data, "--cv", "loo")["observed"],
        cli.classify("model.json", data, "--cv", "loo"),
    )
    assert (found["method"], found["errors"]) == ("10-fold", (table.decision != table.y).sum())
    assert "10 folds were used" in outcome.err


def test_a_row_that_training_skips_is_scored_by_the_whole_model():
    frame = with_holes(blobs(60, 3), 0.1)
    model, skipped = bayescli.train(frame, covariance="full"), frame.isna().any(axis=1)
    same = np.isclose(model.classify(frame, cv=5).p_a, model.classify(frame).p_a, rtol=1e-12, atol=0)
    np.testing.assert_array_equal(same, skipped)


@pytest.mark.parametrize(("covariance", "errors"), [("shared", 3), ("full", 4)])
def test_leave_one_out_counts_are_those_of_mass(cli, covariance, errors):
    found = cli.report("error-rate", cli.train(IRIS, "--covariance", covariance), IRIS, "--cv", "loo")
    assert found["observed"]["errors"] == errors
    assert found["leave_one_out"]["error_rate"] == pytest.approx(errors / 150)


def test_leaving_out_groups_equals_scikit_learns_refits(cli):
    frame = random_frame(0, [60, 60], 3).sort_values("label").assign(site=list("pqrstu") * 20)
    data = write("t.csv", frame)
    model = cli.train(data, "-l", "label", "--covariance", "shared", "--mle")
    x, folds = frame.iloc[:, :3], LeaveOneGroupOut()
    expected = cross_val_predict(
        LinearDiscriminantAnalysis(solver="lsqr"), x, frame.label, groups=frame.site, cv=folds, method="predict_proba"
    )
    for cv in ("loo", "6"):
        observed = cli.report("error-rate", model, data, "--cv", cv, "--groups", "site")["observed"]
        assert observed["log_loss"] == pytest.approx(log_loss(frame.label, expected))


def test_folds_tune_auto_again_and_so_do_not_flatter_it(cli):
    noise = pd.DataFrame(np.random.default_rng(2).standard_normal((40, 30))).add_prefix("f")
    data = write("t.csv", noise.assign(y=["a", "b"] * 20))
    tuned = cli.fit(data)["training"]
    fixed = cli.train(data, "--pooling", tuned["pooling"], "--shrinkage", tuned["shrinkage"], to="fixed.json")
    retuned, held = (cli.report("error-rate", model, data, "--cv", 5)["observed"] for model in (cli.train(data), fixed))
    assert retuned["method"] == "5-fold"
    assert retuned["log_loss"] != pytest.approx(held["log_loss"])


def test_a_column_that_varies_in_one_fold_only(cli):
    frame = random_frame(0, [30, 30], 2)
    frame.insert(0, "rare", [0.1] * 59 + [5])
    data = write("t.csv", frame)
    assert cli.report("error-rate", cli.train(data), data, "--cv", 5)["observed"]["log_loss"] < 10


def test_leaving_out_from_tiny_classes(cli):
    data = write("t.csv", random_frame(0, [4, 4], 3))
    assert "singular" in cli("error-rate", cli.train(data, "--covariance", "full"), data, "--cv", "loo").err
    data = write("t.csv", "x,y\n0,a\n1,b\n2,b\n3,b\n")
    observed = cli.report("error-rate", cli.train(data, "--priors", "a=1,b=0"), data, "--cv", "loo")["observed"]
    assert (observed["confusion"], observed["log_loss"]) == ([[1, 0], [3, 0]], None)


@pytest.mark.parametrize("cv", ["loo", 5])
def test_a_wild_row_that_the_sample_missed_spoils_no_fold(cv):
    frame = blobs(3000, 2)
    clean = bayescli.train(frame, sample=300).error_rate(frame, cv=cv)["observed"]["error_rate"]
    frame.iloc[1235, :2] = 9999
    model = bayescli.train(frame, sample=300)
    assert model.error_rate(frame, cv=cv)["observed"]["error_rate"] == pytest.approx(clean, abs=0.03)


def test_a_wild_row_that_the_sample_missed_spoils_no_plain_fit():
    frame = blobs(3000, gap=2)
    frame.iloc[1235, :2] = 9999
    model = bayescli.train(frame, sample=300, transform="none", components=1)
    observed = model.error_rate(blobs(4000, gap=2, seed=1))["observed"]
    assert observed["error_rate"] == pytest.approx(0.079, abs=0.015)  # Φ(−√2)


def test_leaving_out_from_a_sampled_fit_scores_the_other_rows_by_that_fit():
    frame = blobs(3000, 2)
    frame.iloc[:, :2] = np.exp(2 * frame.iloc[:, :2])
    model = bayescli.train(frame, sample=300, components=1)
    same = np.isclose(model.classify(frame, cv="loo").p_a, model.classify(frame).p_a, rtol=1e-9, atol=0)
    assert same.sum() == 2700


@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_subtracting_a_folds_moments_equals_training_without_it(covariance):
    frame = blobs(120, 3).assign(site=list("ppqqrr") * 20)
    options = {"label": "y", "covariance": covariance, "priors": "equal"}
    found = bayescli.train(frame, groups="site", **options).classify(frame, cv=3)
    refits = [bayescli.train(frame[frame.site != s], **options).classify(frame[frame.site == s]) for s in "pqr"]
    np.testing.assert_allclose(posteriors(found), posteriors(pd.concat(refits).sort_index()), atol=1e-10)
