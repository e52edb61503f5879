import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from support import IRIS, LOANS, ROOT, TEXTBOOK, blobs, posteriors, read_json, readings, words, write

import bayescli
from bayescli.figures.intervals import wilson_interval


def rare(gap, seed=0, rows=8000):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.02
    x = random.standard_normal((rows, 2)) + gap * y[:, None]
    return pd.DataFrame(x.round(4)).add_prefix("v").assign(y=np.where(y, "b", "a"))


@pytest.mark.parametrize(("data", "label"), [(LOANS, "status"), (IRIS, "species")])
def test_the_held_out_area_and_log_loss_are_scikit_learns(cli, data, label):
    model = cli.train(data, "--covariance", "diagonal")
    table = cli.classify(model, data, "--cv", "loo")
    p = posteriors(table)
    figures = read_json(model)["training"]["leave_one_out"]
    assert figures["auc"] == pytest.approx(
        roc_auc_score(table[label], p if p.shape[1] > 2 else p[:, 1], multi_class="ovr")
    )
    assert figures["log_loss"] == pytest.approx(log_loss(table[label], p))
    assert figures["interval"] == pytest.approx(
        cli.report("error-rate", model, data, "--cv", "loo")["observed"]["interval"]
    )


@pytest.mark.parametrize("options", [[], ["--covariance", "shared"]])
def test_a_useful_model_of_a_rare_class_is_told_from_a_useless_one(cli, options):
    said = words(cli("train", write("t.csv", rare(0.8)), *options, "-o", "good.json").err)
    assert "log loss" in said and "AUC" in said and "warning" not in said
    assert (
        "not clearly better than the priors"
        in cli("train", write("t.csv", rare(0)), *options, "-q", "-o", "bad.json").err
    )
    fresh = write("q.csv", rare(0.8, seed=1))
    assert "By its log loss" not in cli("error-rate", "good.json", fresh).out + cli("error-rate", "good.json").out
    assert "By its log loss" in cli("error-rate", "bad.json").out
    assert "By its log loss" in cli("error-rate", "good.json", write("q.csv", rare(0, seed=1))).out


def test_noise_seldom_passes_for_better_than_the_priors():
    models = [bayescli.train(blobs(60, 10, gap=0, seed=seed)) for seed in range(20)]
    assert sum(model.error_rate()["leave_one_out"]["beats_priors"] for model in models) <= 1


def test_a_model_that_is_too_sure_is_told_so(cli):
    said = cli("train", write("t.csv", blobs(40, 14, gap=2)), "--covariance", "full", "-q", "-o", "m.json").err
    assert "too sure" in said and "--calibrate" in said


@pytest.mark.parametrize("rows", [[], [LOANS]])
def test_the_gates_on_the_area_and_the_log_loss(cli, rows):
    model = cli.train(LOANS, "--covariance", "shared")
    found = cli.report("error-rate", model, *rows)
    figures = found["observed" if rows else "leave_one_out"]
    for option, key, stricter in (("--min-auc", "auc", 1e-6), ("--max-log-loss", "log_loss", -1e-6)):
        cli("error-rate", model, *rows, option, figures[key])
        cli.refuses("error-rate", model, *rows, option, figures[key] + stricter, naming=[option], status=3)


def test_a_gate_with_no_figure_to_judge_does_not_pass(cli):
    model = cli.train(write("t.csv", blobs(60)))
    cli.refuses("error-rate", model, write("q.csv", blobs(60)[:30]), "--min-auc", 0.5, naming=["two classes"], status=3)
    for other in (TEXTBOOK, ROOT / "tests/fixtures/model-2.json"):
        cli.refuses("error-rate", other, "--min-auc", 0.5, naming=["AUC", "labelled data"], status=2)
    with pytest.raises(bayescli.BayesError, match="max_log_loss"):
        bayescli.load(model).error_rate(max_log_loss=0.01)


def test_the_posteriors_of_a_rare_class_are_spread_over_the_bins():
    observed = bayescli.train(rare(0.8), covariance="shared").error_rate(rare(0.8, seed=1))["observed"]
    bins = [entry for entry in observed["calibration"] if entry["rows"]]
    assert max(entry["rows"] for entry in bins) < observed["rows"] / 3
    assert all(entry["from"] <= entry["mean_posterior"] < entry["to"] for entry in bins)


def test_unnamed_subjects_get_both_figures(cli):
    data = write("t.csv", readings(40, 10, noise=0.05)[0].sample(frac=1, random_state=0))
    said = cli("train", data, "-q", "-o", "m.json").err
    training = read_json("m.json")["training"]
    assert f"an error of {training['leave_one_out']['error_rate']:.1%}" in said and "--groups" in said
    assert f"{training['compared']['blend']['error_rate']:.1%} or more for new subjects" in said
    assert not cli("train", data, "--groups", "none", "-q", "-o", "m.json").err


def test_a_few_large_subtypes_draw_no_warning(cli):
    frame = readings(6, 200, noise=0.1)[0][["v0", "y"]].sample(frac=1, random_state=0)
    assert not cli("train", write("t.csv", frame), "-q", "-o", "m.json").err
    assert "components" in read_json("m.json")["classes"][0]


def test_the_interval_is_wider_where_the_fit_hides_its_errors():
    def width_over_binomial(frame):
        figures = bayescli.train(frame, select="none").error_rate()["leave_one_out"]
        return np.ptp(figures["interval"]) / np.ptp(wilson_interval(figures["error_rate"], len(frame)))

    assert width_over_binomial(blobs(400)) == pytest.approx(1, abs=0.05)
    assert width_over_binomial(blobs(100, 400)) == pytest.approx(2**0.5, abs=0.06)


def test_five_rows_of_a_rare_class_get_no_covariance_of_their_own():
    fresh = blobs(2000, 3, gap=1.5, seed=99)
    models = [bayescli.train(blobs(1600, 3, gap=1.5, seed=seed)[:805]) for seed in range(10)]
    assert min(model.error_rate(fresh)["observed"]["auc"] for model in models) > 0.85
