"""`inspect`, stepwise selection and typicality."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f, f_oneway
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import IRIS, TEXTBOOK, WINE, blobs, readings, typed, words, write

import bayescli


def test_published_diagnostics_of_iris(cli):
    found = cli.report("inspect", cli.train(IRIS))
    assert found["canonical"]["proportion"] == pytest.approx([0.9912126049653672, 0.008787395034632788])
    assert found["wilks_lambda"] == pytest.approx(0.0234386, abs=1e-7)
    assert (found["box_m"]["chi_square"], found["box_m"]["df"]) == (pytest.approx(140.943, abs=1e-3), 20)
    assert "covariances differ" in cli("inspect", "model.json").out
    assert "wilks_lambda,,,,,0.02343" in cli("inspect", "model.json", "--format", "csv").out


def test_coefficients_are_scikit_learns(cli):
    frame = pd.read_csv(WINE)
    found = cli.report("inspect", cli.train(WINE, "--covariance", "shared", "--mle"))["canonical"]["coefficients"]
    expected = LinearDiscriminantAnalysis(solver="eigen").fit(frame.iloc[:, :-1], frame.cultivar).scalings_[:, :2]
    np.testing.assert_allclose(np.abs(found), abs(expected), rtol=1e-6)


def test_what_a_feature_adds_is_the_change_in_wilks_lambda(cli):
    found = cli.report("inspect", cli.train(IRIS))
    for entry in found["ranking"]:
        without = cli.fit(IRIS, "--ignore", entry["feature"])["training"]["wilks_lambda"]
        assert entry["partial_r2"] == pytest.approx(1 - found["wilks_lambda"] / without)


def test_a_typed_model_gets_what_needs_no_sample(cli):
    found = cli.report("inspect", TEXTBOOK)
    assert (found["wilks_lambda"], found["box_m"]) == (None, None)
    assert found["distances"][0]["mahalanobis"] == pytest.approx(32**0.5)
    assert "same mean" in cli("inspect", typed(("a", 0.5, [0], [1]), ("b", 0.5, [0], [2]))).out


def wilks(frame, columns):
    within = frame[columns] - frame.groupby("cultivar")[columns].transform("mean")
    return np.linalg.det(within.cov()) / np.linalg.det(frame[columns].cov()) if columns else 1


def f_to_enter(frame, columns, new):
    return (wilks(frame, columns) / wilks(frame, [*columns, new]) - 1) * (len(frame) - 3 - len(columns)) / 2


def test_the_tests_are_the_samples_whatever_the_estimate(cli):
    frame, found = pd.read_csv(WINE), cli.report("inspect", cli.train(WINE, "--shrinkage", 0.5, "--priors", "equal"))
    for entry in found["ranking"]:
        alone = f_oneway(*(values for _, values in frame.groupby("cultivar")[entry["feature"]]))
        others = [name for name in found["features"] if name != entry["feature"]]
        expected = [alone.statistic, alone.pvalue, f_to_enter(frame, others, entry["feature"])]
        assert [entry["f"], entry["p_value"], entry["f_to_remove"]] == pytest.approx(expected, rel=1e-6)
    np.testing.assert_allclose(found["sample_standard_deviations"], frame.groupby("cultivar").std())
    assert found["canonical"]["tests"][0]["wilks_lambda"] == pytest.approx(wilks(frame, found["features"]))


def test_published_tests_and_distances_of_iris(cli):
    found = cli.report("inspect", cli.train(IRIS, "--covariance", "full"))
    assert list(found["wilks_test"].values())[:3] == pytest.approx([199.145, 8, 288], abs=1e-3)
    assert [test["chi_square"] for test in found["canonical"]["tests"]] == pytest.approx([546.115, 36.530], abs=1e-3)
    assert found["distances"][2]["pooled_mahalanobis"] ** 2 == pytest.approx(17.20107, abs=1e-5)


def test_scores_centroids_and_structure_agree(cli):
    frame, model = pd.read_csv(WINE), cli.train(WINE, "--covariance", "shared")
    scores = cli.classify(model, WINE, "--canonical")[["cv1", "cv2"]].astype(float)
    canonical, both = cli.report("inspect", model)["canonical"], frame.join(scores).groupby("cultivar")
    np.testing.assert_allclose(both[["cv1", "cv2"]].mean(), canonical["centroids"], atol=1e-9)
    within = both.transform(lambda values: values - values.mean())
    np.testing.assert_allclose(within.corr().iloc[:13, 13:], canonical["structure"], atol=1e-9)


def test_an_undefined_test_names_its_cause(cli):
    frame = pd.read_csv(IRIS)
    frame.loc[frame.species == "setosa", "petal_width"] = 0
    report = words(cli("inspect", cli.train(write("t.csv", frame), "--shrinkage", 0.1)).out)
    assert "Box's M is undefined, as 'petal_width' is constant within the class 'setosa'" in report
    assert "0.0000 ± 0.0000" in report


def test_selection_takes_the_greatest_f_to_enter_at_each_step(cli):
    frame, entered = pd.read_csv(WINE), []
    for step in cli.fit(WINE, "--covariance", "shared", "--select", 4)["training"]["selection"]:
        candidates = {name: f_to_enter(frame, entered, name) for name in frame.columns[:-1] if name not in entered}
        assert (step["feature"], step["f_to_enter"]) == (
            max(candidates, key=candidates.get),
            pytest.approx(max(candidates.values())),
        )
        entered.append(step["feature"])
    cli.refuses("train", WINE, "--select", 14, naming=["14 of 13 features"], status=2)


def test_selection_is_repeated_in_every_fold():
    errors = []
    for seed in range(5):
        noise = blobs(50, 300, gap=0, seed=seed)
        model = bayescli.train(noise, covariance="shared", select=6)
        found = model.error_rate(noise, cv=5)
        errors.append([found["observed"]["error_rate"], found["leave_one_out"]["error_rate"]])
    assert np.mean(errors, axis=0).min() > 0.38


def test_selection_can_choose_how_many():
    features = bayescli.train(blobs(400, 60, gap=1), select="auto").features
    assert len({"v0", "v1", "v2", "v3", "v4"} & set(features)) >= 4
    assert len(features) < 12


def test_typicality_is_hotellings_tail():
    frame = blobs(30, 3)
    scores = bayescli.train(frame, covariance="full").classify(blobs(10, 3, seed=1), details=True)
    np.testing.assert_allclose(scores.typicality_b, f.sf(scores.distance2_b * 15 * 12 / (3 * (15**2 - 1)), 3, 12))


@pytest.mark.parametrize(
    "options", [{"covariance": "full"}, {"covariance": "shared"}, {"shrinkage": 0.3}, {"components": 2}]
)
def test_about_a_tenth_of_new_rows_fall_below_a_tenth(options):
    shares = []
    for seed in range(12):
        scores = bayescli.train(blobs(60, 8, seed=seed), **options).classify(
            blobs(400, 8, seed=99 + seed), details=True
        )
        shares.append((np.where(scores.y == "a", scores.typicality_a, scores.typicality_b) < 0.1).mean())
    assert np.mean(shares) == pytest.approx(0.1, abs=0.04)


def test_the_tests_of_a_sample_keep_the_files_class_shares(cli):
    frame = blobs(100_000).iloc[:51_000]
    frame.iloc[0, 0] = np.nan
    data = write("t.csv", frame)
    sampled, exact = (cli.fit(data, "--covariance", kind)["training"]["wilks_lambda"] for kind in ("auto", "shared"))
    assert sampled == pytest.approx(exact, abs=0.005)


def test_the_ranking_is_of_the_training_rows_whatever_the_blend(cli):
    plain = cli.report("inspect", cli.train(WINE, "--covariance", "shared"))["ranking"]
    model = cli.train(WINE, "--pooling", 1, "--shrinkage", 0.9, "--priors", "equal")
    assert cli.report("inspect", model)["ranking"] == [pytest.approx(entry) for entry in plain]
    of_the_model, of_the_rows = cli("inspect", model).out.split("The training rows")
    assert "Canonical variates" in of_the_model and "F to remove" in of_the_rows and "Adds" not in of_the_model


def test_the_ranking_is_the_models_where_the_rows_are_too_few(cli):
    model = cli.train(write("t.csv", blobs(20, 40, gap=3)), "--pooling", 1, "--shrinkage", 0.9)
    assert {entry["feature"] for entry in cli.report("inspect", model)["ranking"][:5]} == {f"v{j}" for j in range(5)}
    of_the_model, of_the_rows = cli("inspect", model).out.split("The training rows")
    assert "Adds" in of_the_model and "F tests of each feature alone" in of_the_rows


def inspected(frame, **options):
    return bayescli.train(frame, "y", **options).inspect()


@pytest.mark.parametrize(
    "options", [{"covariance": "shared", "groups": "subject"}, {"select": "none", "transform": "none"}]
)
def test_the_tests_are_made_on_the_means_of_the_subjects(random, options):
    frame, who = readings(30, 8)
    frame = frame.assign(subject=who).sample(frac=0.8, random_state=random)
    found = inspected(frame, **options)
    expected = inspected(frame.groupby(["subject", "y"]).mean().reset_index("y"), covariance="shared")
    assert found["tested"] == {"unit": "group", "count": pytest.approx(30)}
    for key in ("wilks_test", "box_m"):
        assert found[key] == pytest.approx(expected[key])
    assert found["ranking"] == [pytest.approx(entry) for entry in expected["ranking"]]
    of_rows = inspected(frame.drop(columns="subject"), covariance="shared")
    assert found["distances"][0]["pooled_mahalanobis"] == pytest.approx(of_rows["distances"][0]["pooled_mahalanobis"])


def test_too_few_subjects_leave_a_test_null_with_its_reason(cli):
    frame, who = readings(6, 20)
    model = cli.train(write("t.csv", frame.assign(who=who)), "-l", "y", "--groups", "who", "--covariance", "shared")
    found = cli.report("inspect", model)
    assert (found["wilks_test"], found["why_no_wilks"]) == (None, "6 groups are too few for 6 features")
    assert "means in each class, which count as 6 rows" in words(cli("inspect", model).out)


def test_under_the_default_a_survey_weight_adds_no_rows_to_a_test():
    frame = blobs(200)
    assert inspected(frame.assign(w=500), weights="w")["wilks_test"] == pytest.approx(inspected(frame)["wilks_test"])
