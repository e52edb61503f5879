"""Text columns, incomplete rows, wide tables and the sample."""

from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from support import blobs, posteriors, with_holes, words, write

import bayescli

ROWS = np.arange(300)


def error_of(model, frame):
    return (model.classify(frame, max_missing=1).decision != frame.y).mean()


def test_a_table_of_text_alone_with_a_level_seen_once():
    frame = pd.DataFrame({"colour": np.where(ROWS % 10 < 5, "red", "blue"), "y": np.where(ROWS % 10 < 4, "a", "b")})
    frame.loc[0, "colour"] = "green"
    assert error_of(bayescli.train(frame, "y"), frame) < 0.11


@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_em_finds_what_an_optimiser_of_the_likelihood_finds(cli, covariance):
    frame = blobs(120, 3, seed=3)
    frame["v1"] += frame.v0
    frame = with_holes(frame, 0.25).dropna(thresh=2)
    x, label, lower = frame.iloc[:, :3].to_numpy(), (frame.y == "b").to_numpy(int), np.tril_indices(3)

    def parameters(theta):
        roots = np.zeros((2, 3, 3))
        roots[:, *lower] = theta[6:].reshape(2, 6)
        covariances = (roots @ roots.mT) * (np.eye(3) if covariance == "diagonal" else 1)
        return theta[:6].reshape(2, 3), covariances[[0, 0] if covariance == "shared" else [0, 1]]

    def loss(theta):
        (means, covariances), total = parameters(theta), 0
        for k, *known in {(k, *known) for k, known in zip(label, ~np.isnan(x), strict=True)}:
            rows = x[(label == k) & (~np.isnan(x) == known).all(axis=1)][:, known]
            total -= multivariate_normal(means[k][known], covariances[k][known][:, known]).logpdf(rows).sum()
        return total

    means, covariances = parameters(minimize(loss, np.r_[np.zeros(6), np.tile(np.eye(3)[lower], 2)]).x)
    model = cli.fit(write("t.csv", frame), "--covariance", covariance, "--mle", "--incomplete", "use")
    for entry, mean, matrix in zip(model["classes"], means, covariances, strict=True):
        found = np.array(entry.get("covariance") or model["covariance"])
        np.testing.assert_allclose(entry["mean"], mean, atol=1e-4)
        np.testing.assert_allclose(np.diag(found) if found.ndim == 1 else found, matrix, atol=1e-3)


def test_holes_do_not_give_a_held_out_row_away(cli):
    found = cli.fit(write("t.csv", with_holes(blobs(400, 15, gap=0), 0.4)))
    assert found["training"]["leave_one_out"]["error_rate"] > 0.42
    assert [entry["count"] for entry in found["classes"]] == [200, 200]


def test_only_holes_that_are_tied_to_the_class_get_a_flag():
    def draw(seed):
        frame = with_holes(blobs(600, 3, gap=0.2, seed=seed), 0.1, seed)
        return frame.assign(v2=frame.v2.mask((frame.y == "b") & (frame.index % 5 > 0)))

    model = bayescli.train(draw(0))
    assert model.features == ("v0", "v1", "v2", "missing(v2)")
    assert error_of(model, draw(1)) < 0.2


def test_skipping_loses_no_class_and_owns_up_to_moving_the_priors(cli):
    frame = blobs(300)
    frame.loc[200:, "v1"] = np.nan
    assert (
        "'b', and so its prior, from 50.0% to 25.0%"
        in cli("train", write("t.csv", frame), "--incomplete", "skip", "-q").err
    )
    frame.loc[150:, "v1"] = np.nan
    cli.refuses("train", write("t.csv", frame), "--covariance", "shared", naming=["class 'b'", "'v1'"])
    assert cli.fit("t.csv")["training"]["leave_one_out"]["error_rate"] < 0.02


def test_wide_data_keep_their_correlations_as_factors(cli):
    def draw(rows, seed):
        frame = blobs(rows, 700, gap=0, seed=seed)
        common = np.random.default_rng(seed + 9).normal(0, 30, (rows, 1))
        frame.iloc[:, :700] += common + np.outer(frame.y == "b", np.arange(700) < 100)
        return frame

    model, test = cli.train(write("t.csv", draw(40, 0))), write("q.csv", draw(100, 1))
    assert len(cli.fit("t.csv")["covariance"]["factors"]) <= 38
    assert cli.report("error-rate", model, test)["observed"]["error_rate"] < 0.05
    assert cli.report("boundary", model, "--plot", "p.png")["boundaries"][0]["kind"] == "hyperplane"
    assert "too few for 700 features" in words(cli("inspect", model).out)


def test_plain_moments_use_every_row_and_other_models_say_that_they_use_a_sample(cli):
    frame = blobs(4000)
    plain = cli.fit(write("t.csv", frame), "--sample", 500)
    np.testing.assert_allclose(plain["classes"][0]["mean"], frame[:2000].iloc[:, :2].mean(), rtol=1e-10)
    report = words(cli("train", write("t.csv", with_holes(frame, 0.1)), "--sample", 500, "-o", "m.json").err)
    assert "a sample of 500 rows" in report and "All 4,000" in report


def test_the_container_does_not_change_the_model(cli):
    frame = with_holes(blobs(300).assign(w=np.exp(ROWS % 17 / 2), y=blobs(300).y)[["v0", "v1", "w", "y"]], 0.05)
    frame.insert(0, "plan", np.array(["p", "q", None])[ROWS % 3])
    frame.to_json("t.jsonl", orient="records", lines=True, double_precision=15)
    expected = posteriors(bayescli.train(frame).classify(frame))
    for data in (write("t.csv", frame), "t.jsonl"):
        np.testing.assert_allclose(posteriors(cli.classify(cli.train(data), data)), expected, atol=1e-7)


def test_one_complete_row_among_more_than_the_sample(cli):
    frame = blobs(400)
    frame.loc[1::2, "v0"] = frame.loc[2::2, "v1"] = np.nan
    assert cli.fit(write("t.csv", frame), "--sample", 200)["training"]["leave_one_out"]["error_rate"] < 0.45


@pytest.mark.parametrize("seed", range(40))
def test_a_random_small_study_gives_results_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([4, 12, 35, 80])
    frame = pd.DataFrame(random.lognormal(size=(rows, 2)).round(random.integers(3))).add_prefix("v")
    frame["plan"] = random.choice(["p", "q", "r"], rows, p=[0.7, 0.27, 0.03])
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0.2]))
    frame = frame.assign(w=random.integers(4, size=rows), g=random.integers(9, size=rows))
    frame["y"] = random.choice(["a", "b", "c"], rows, p=[0.6, 0.35, 0.05])
    choices = {"select": 1, "components": 2, "weights": "w", "groups": "g", "calibrate": True, "shrinkage": 0.2}
    with suppress(bayescli.BayesError):
        model = bayescli.train(frame, "y", **{key: value for key, value in choices.items() if random.random() < 0.3})
        model.save("m.json")
        np.testing.assert_allclose(
            posteriors(bayescli.load("m.json").classify(frame, details=True, explain=1)).sum(axis=1), 1
        )
        assert model.inspect()["features"] == model.boundary()["features"]
        assert model.error_rate(frame, cv=2)["observed"]["rows"] > 0


@pytest.mark.parametrize("sample", ["20", "1000"])
def test_true_is_one_level_in_every_format(cli, sample):
    frame = blobs(300).assign(smoker=ROWS % 3 == 0)
    pl.DataFrame(frame.to_dict("list")).write_parquet("b.parquet")
    shouted = write("a.csv", frame.assign(smoker=frame.smoker.astype(str).str.upper()))
    model = cli.fit(
        shouted, "b.parquet", "-l", "y", "--categorical", "smoker", "--covariance", "full", "--sample", sample
    )
    assert model["features"] == ["v0", "v1", "smoker=TRUE"]
    assert model["classes"][0]["mean"][2] == pytest.approx(1 / 3)
