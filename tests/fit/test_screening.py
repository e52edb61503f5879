"""Leaving out the columns that show no sign of the class."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import as_dataset, blobs, posteriors, random_rows, read_json, words, write

import bayescli
from bayescli.fit.steps.screening import false_discovery_rate, tied_to_the_class
from bayescli.fit.tails import chi_square_tail, f_tail
from bayescli.model.dataset import Design
from bayescli.model.schema import Feature

NONE = np.empty(0, int)


def few_among_many(rows, seed=0):
    """The class shifts v0, and stretches v1. The other 58 columns are noise."""
    frame = blobs(rows, 60, gap=0, seed=seed)
    is_b = frame.y == "b"
    return frame.assign(v0=frame.v0 + 2 * is_b, v1=frame.v1 * (1 + 3 * is_b))


def rows_of(x, label):
    return as_dataset(Design(("a", "b", "c"), tuple(Feature(f"x{j}") for j in range(x.shape[1])), x, label))


@pytest.mark.parametrize("freedom", [1, 4, 30])
def test_the_rough_tails_are_near_scipys(freedom):
    p = np.array([0.3, 0.05, 0.001])
    np.testing.assert_allclose(chi_square_tail(stats.chi2.isf(p, freedom), freedom), p, rtol=0.25)
    np.testing.assert_allclose(f_tail(stats.f.isf(p, freedom, 80), freedom, 80), p, rtol=0.25)


def test_the_screen_is_scipys_tests_and_discoveries(random):
    label = np.arange(300) % 3
    x = (random.random((300, 12)) * 3 + np.linspace(0, 0.25, 12) * label[:, None]).astype(int).clip(0, 2) * 1.0
    by_chi_square = [stats.chi2_contingency(pd.crosstab(label, column)).pvalue for column in x.T]
    by_rank = [stats.kruskal(*(column[label == k] for k in range(3))).pvalue for column in x.T]
    passes, p = tied_to_the_class(rows_of(x, label), NONE)
    np.testing.assert_allclose(p, np.minimum(by_chi_square, by_rank), rtol=0.15, atol=1e-3)
    adjusted = np.minimum(*map(stats.false_discovery_control, (by_chi_square, by_rank)))
    is_clear = abs(np.log(adjusted / false_discovery_rate(300))) > 0.2
    np.testing.assert_array_equal(passes[is_clear], (adjusted < false_discovery_rate(300))[is_clear])


def test_the_labels_of_held_out_rows_have_no_say(random):
    design = random_rows(random, [40, 40, 40], 6)
    held_out = np.arange(0, 120, 4)
    relabelled = design.label.copy()
    relabelled[held_out] = 0
    found = [tied_to_the_class(rows_of(design.x, label), held_out)[1] for label in (design.label, relabelled)]
    np.testing.assert_array_equal(*found)


def test_a_rare_value_at_either_end_and_a_gap_are_signs():
    label = np.arange(300) % 3
    is_marked = (label == 0) & (np.arange(300) < 60)
    x = np.c_[is_marked, ~is_marked, np.where(is_marked, np.nan, np.arange(300) // 3), np.arange(300) // 3]
    assert tied_to_the_class(rows_of(x, label), NONE)[0].tolist() == [True, True, True, False]


def test_useless_columns_are_left_out_named_and_still_have_their_places(cli):
    frame = few_among_many(300).assign(site=list("pqr") * 100)
    report = words(cli("train", write("t.csv", frame), "-l", "y", "-o", "m.json").err)
    model = read_json("m.json")
    assert model["features"] == ["v0", "v1"]
    assert "Left out 59 columns with no sign of the class: 'v2'" in report
    assert "--select none" in report

    scores = cli.classify("m.json", "t.csv")
    assert list(scores)[:3] == ["y", "site", "decision"]
    needed = cli.classify("m.json", write("q.csv", frame[["v1", "v0"]]))
    np.testing.assert_array_equal(posteriors(needed), posteriors(scores))
    first = frame.drop(columns="y").iloc[0]
    for point in (",".join(map(str, first)), f"v0={first.v0},v1={first.v1}"):
        np.testing.assert_allclose(posteriors(cli.classify("m.json", f"--point={point}")), posteriors(scores)[:1])

    cli.refuses("boundary", "m.json", "--axes", "v0,v7", naming=["'v7'", "no sign", "--select none"], status=2)
    cli.refuses("error-rate", "m.json", write("q.csv", frame[["v0", "v1", "y"]]), "--cv", 3, naming=["'v2'", "again"])
    assert cli.report("error-rate", "m.json", "t.csv", "--cv", 3)["observed"]["error_rate"] < 0.15


def test_an_array_and_a_file_with_no_header_give_every_column(cli):
    frame = few_among_many(300).iloc[:, [*range(59, -1, -1), 60]]
    x = frame.drop(columns="y").to_numpy()
    estimator = bayescli.BayesClassifier().fit(x, frame.y)
    assert estimator.model_.features == ("x59", "x60")
    model = cli.train(write("t.csv", frame.to_csv(index=False, header=False)))
    np.testing.assert_allclose(posteriors(cli.classify(model, "t.csv")), estimator.predict_proba(x), atol=1e-9)


def test_columns_that_the_user_wants_are_never_screened_out():
    frame = few_among_many(300).assign(site=[1, 2, 3] * 100, size=np.tile(np.linspace(1, 2, 150), 2))
    assert len(bayescli.train(frame, "y", select="none").features) == 62
    assert len(bayescli.train(frame, "y", features=frame.columns[:40]).features) == 40
    named = bayescli.train(frame, "y", categorical=["site"], log=["size"])
    assert named.features == ("v0", "v1", "size", "site=2", "site=3")


def test_a_column_that_tells_only_beside_another_passes():
    frame = blobs(400, 40, gap=0)
    frame["v0"] = frame.v1 * 3 + 0.3 * frame.v0 + 1.5 * (frame.y == "b")
    assert {"v0", "v1"} <= set(bayescli.train(frame).features) < set(frame.columns[:40])


def test_columns_that_fail_every_test_stay_if_they_matter():
    frame = blobs(1500, 8, gap=0)
    frame["y"] = np.where(frame.v0 * frame.v1 > 0, "a", "b")
    assert {"v0", "v1"} <= set(bayescli.train(frame).features)


def test_screening_does_not_flatter_noise(cli):
    models = [cli.fit(write("t.csv", blobs(60, 200, gap=0, seed=seed))) for seed in range(8)]
    assert np.mean([model["training"]["leave_one_out"]["error_rate"] for model in models]) > 0.44
