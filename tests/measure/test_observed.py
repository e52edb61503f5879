"""The measured figures, held-out rows, and the data that the plots draw."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss, precision_recall_fscore_support, roc_auc_score
from support import IRIS, LOANS, WINE, blobs, posteriors, words, write

import bayescli
from bayescli.figures.ranking import Ranking

SHARED = "--covariance", "shared"


def test_figures_of_two_classes_are_scikit_learns(cli, block_size):
    block_size(3000)
    frame = pd.read_csv(LOANS).assign(w=np.arange(600) % 3 + 1)
    data = write("t.csv", frame)
    model = cli.train(data, "-l", "status", "--weights", "w", *SHARED, "--costs", "default:repaid=3")
    found, table = cli.report("error-rate", model, data)["observed"], cli.classify(model, data)
    table = table.loc[table.index.repeat(frame.w)]
    truth, p, flagged = table.status == "default", table.p_default.astype(float), table.decision == "default"
    assert [found["auc"], found["brier"]] == pytest.approx([roc_auc_score(truth, p), 2 * brier_score_loss(truth, p)])
    assert found["mean_cost"] == pytest.approx(np.mean(3 * (truth & ~flagged) + (flagged & ~truth)))
    entropy = log_loss(truth, np.full(len(truth), truth.mean()))
    assert found["baseline"] == pytest.approx(
        {"error_rate": truth.mean(), "mean_cost": 3 * truth.mean(), "log_loss": entropy}
    )
    (_, precision), (specificity, sensitivity), *_ = precision_recall_fscore_support(truth, flagged, average=None)
    figures = found["by_class"][0]
    assert [figures[key] for key in ("sensitivity", "specificity", "precision")] == pytest.approx(
        [sensitivity, specificity, precision]
    )
    unweighted = cli.report("error-rate", model, LOANS)["observed"]
    hits, false_alarms = np.array(unweighted["confusion"], int)[:, 0]
    expected = binomtest(hits, hits + false_alarms).proportion_ci(method="wilson")
    assert unweighted["by_class"][0]["precision_interval"] == pytest.approx(list(expected))
    bins = [(entry["share"], entry["mean_posterior"]) for entry in found["calibration"] if entry["rows"]]
    np.testing.assert_allclose(np.transpose(bins), calibration_curve(truth, p, n_bins=10, strategy="uniform"))


def test_the_area_of_many_classes_and_of_a_pair(cli):
    model = cli.train(WINE, "--features", "alcohol", *SHARED)
    table = cli.classify(model, WINE)
    area = cli.report("error-rate", model, WINE)["observed"]["auc"]
    assert area == pytest.approx(roc_auc_score(table.cultivar, posteriors(table), multi_class="ovr"))
    pair = table[table.cultivar != "2"]
    expected = roc_auc_score(pair.cultivar == "3", pair.p_3.astype(float) / pair.p_1.astype(float))
    assert cli.report("error-rate", model, WINE, "--classes", "1,3")["observed"]["auc"] == pytest.approx(expected)
    points = cli.report("error-rate", model, WINE, "--roc", "--positive", "2")["observed"]["roc"]["points"]
    assert {point["cost_ratio"] for point in points} == {None}


@pytest.mark.parametrize("order", ["random", "sorted"])
def test_the_area_of_many_rows_is_within_a_ten_thousandth(order):
    random, ranking = np.random.default_rng(0), Ranking()
    truth = random.random(2_000_000) < 0.1
    scores = (random.standard_normal(len(truth)) + truth).round(3)
    for part in np.array_split(np.argsort(scores) if order == "sorted" else np.arange(len(truth)), 50):
        ranking.positive.add(scores[part][truth[part]], None)
        ranking.negative.add(scores[part][~truth[part]], None)
    assert ranking.area() == pytest.approx(roc_auc_score(truth, scores), abs=1e-4)
    assert len(ranking.negative.sorted()[0]) < 400_000


def test_each_cost_ratio_makes_classify_work_at_its_point():
    frame = pd.read_csv(LOANS)
    model = bayescli.train(frame, calibrate=True)
    roc = model.error_rate(frame, roc=True)["observed"]["roc"]
    for point in roc["points"][::40]:
        flagged = model.classify(frame, costs={("default", "repaid"): point["cost_ratio"]}).decision == "default"
        assert [flagged.mean(), flagged[frame.status == "default"].mean()] == pytest.approx(
            [point["flagged"], point["sensitivity"]]
        )


def test_rows_of_one_class_have_no_area(cli):
    arguments = "error-rate", cli.train(IRIS), write("t.csv", pd.read_csv(IRIS)[:50])
    assert cli.report(*arguments)["observed"]["auc"] is None
    assert "no area" in cli(*arguments, "--classes", "setosa,virginica", "--roc", "--plot", "p.png").out


def test_a_model_that_never_decides_a_class_is_owned_up_to(cli):
    data = write("t.csv", blobs(1000, gap=0.2)[:530])
    report = words(cli("error-rate", cli.train(data, *SHARED), data).out)
    assert all(part in report for part in ("never decides 'b'", "--priors or --costs"))


def test_the_risk_gate_sees_the_cost_of_these_rows(cli):
    model, data = (
        cli.train(write("t.csv", blobs(400)), *SHARED, "--costs", "b:a=9"),
        write("q.csv", blobs(1000, seed=1)[:550]),
    )
    found = cli.report("error-rate", model, data)["observed"]
    assert found["risk"] < found["mean_cost"]
    between = "--max-risk", (found["risk"] + found["mean_cost"]) / 2
    cli("error-rate", model, data, *between, status=3)
    cli("error-rate", model, data, *between, "--priors", "equal")
