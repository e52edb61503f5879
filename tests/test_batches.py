"""Drift, gates, reasons, the batch's own priors, and the Python interfaces."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import IRIS, LOANS, WINE, blobs, read_json, with_holes, write

import bayescli


def warnings_of(model, frame):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.classify(frame)
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    "change", [lambda x: 100 * x, lambda x: x + 3, lambda x: 0 * x + 0.5], ids=["unit", "origin", "stuck"]
)
def test_a_changed_column_is_named_and_fails_the_gate(cli, change):
    model, batch = cli.train(write("t.csv", blobs(1000, 3))), blobs(600, 3, seed=1)
    data = write("q.csv", batch.assign(v1=change(batch.v1)))
    assert "'v1' has shifted" in (warning := cli("classify", model, data, "-q").err) and "'v0'" not in warning
    cli.refuses(
        "classify",
        model,
        data,
        "--max-shift",
        0.5,
        "-o",
        write("out.csv", "old"),
        naming=["'v1'", "--max-shift"],
        status=3,
    )
    assert Path("out.csv").read_text() == "old"


def test_another_mix_of_classes_or_a_long_tail_is_no_drift(random):
    def draw(rows):
        return blobs(rows, 3, gap=6, seed=random.integers(999)).assign(v2=random.lognormal(0, 2, rows))

    for model in (bayescli.train(draw(400)), bayescli.train(draw(400), covariance="shared")):
        assert [warnings_of(model, batch) for batch in (draw(100), draw(5000)[2300:], draw(400)[:200])] == [""] * 3


def test_a_flagged_column_that_goes_missing_is_told_from_a_change_of_classes():
    def draw(seed):
        frame = blobs(3000, 3, seed=seed)
        return frame.assign(
            v0=frame.v0.mask(np.random.default_rng(seed).random(3000) < np.where(frame.y == "a", 0.05, 0.5))
        )

    model, batch = bayescli.train(draw(0)), draw(1)
    assert "unlike" not in warnings_of(model, batch[1500:])
    assert "'v0' is missing in" in warnings_of(model, batch[:1500].assign(v0=batch.v0.mask(batch.index % 5 < 2)))


def test_a_column_that_was_mostly_empty_in_training_does_not_fail_the_batch():
    frame = blobs(2000, 3).assign(v2=lambda frame: frame.v2.where(frame.index % 3 == 0))
    model = bayescli.train(frame)
    assert len(model.classify(frame)) == 2000
    with pytest.raises(bayescli.BayesError, match="max_missing"):
        model.classify(frame.assign(v2=np.nan))


def test_undecided_rows_are_counted_and_gated(cli):
    arguments = "classify", cli.train(IRIS), IRIS, "--min-posterior", 0.99
    undecided = (cli.classify(*arguments[1:]).decision == "").sum()
    assert f"Left {undecided} of the 150 rows" in cli(*arguments, "--max-undecided", undecided / 150).err
    cli.refuses(*arguments, "--max-undecided", (undecided - 1) / 150, naming=["--max-undecided"], status=3)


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


def test_python_gives_the_commands_reports(cli):
    frame, model = pd.read_csv(LOANS), bayescli.load(cli.train(LOANS))
    assert model.error_rate(frame, cv=3, roc=True) == cli.report("error-rate", "model.json", LOANS, "--cv", 3, "--roc")
    assert model.boundary(axes="income", plot="p.pdf", data=frame) == cli.report(
        "boundary", "model.json", "--axes", "income"
    )
    assert model.inspect() == cli.report("inspect", "model.json")
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")


def test_the_estimator_passes_scikit_learns_checks():
    assert {result["status"] for result in check_estimator(bayescli.BayesClassifier())} <= {"passed", "skipped"}


def test_the_estimator_in_a_pipeline_a_search_and_a_pickle():
    frame = pd.read_csv(WINE)
    x, y = frame.drop(columns="cultivar"), frame.cultivar.map({1: 10, 2: 2, 3: 7})
    pipeline = make_pipeline(StandardScaler(), bayescli.BayesClassifier(covariance="shared"))
    assert cross_val_score(pipeline, x, y).mean() > 0.95
    search = GridSearchCV(bayescli.BayesClassifier(), {"transform": ["auto", "none"]}, cv=2).fit(x, y)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert (restored.predict(x) == y).mean() > 0.97
    np.testing.assert_array_equal(restored.classes_[restored.predict_proba(x).argmax(axis=1)], restored.predict(x))


def test_the_estimator_takes_text_and_holes_and_guesses_no_identifier():
    frame = with_holes(blobs(100), 0.1).assign(id=range(100), plan=["p", "q"] * 50)
    fitted = bayescli.BayesClassifier().fit(frame.drop(columns="y"), frame.y == "a")
    assert fitted.model_.features == ("v0", "v1", "id", "plan=q")
    assert fitted.predict(frame.drop(columns="y")).dtype == bool


def test_a_limit_on_missing_cells_is_taken_as_given():
    model = bayescli.train(with_holes(blobs(2000), 0.05))
    with pytest.raises(bayescli.BayesError, match="Too many cells are missing"):
        model.classify(with_holes(blobs(2000, seed=1), 0.4), max_missing=0.02)


def test_a_weekly_pattern_is_no_drift():
    frame = blobs(28_000).assign(day=np.tile(list("MTWHFAS"), 4000))
    with warnings.catch_warnings(action="error"):
        assert len(bayescli.train(frame, "y").classify(frame, max_shift=0.3)) == len(frame)


FITTING_OPTIONS = {
    "covariance": "diagonal",
    "pooling": 0.3,
    "shrinkage": 0.3,
    "mle": True,
    "incomplete": "use",
    "transform": "auto",
    "log": ["v0"],
    "components": 2,
    "calibrate": True,
    "select": 2,
    "sample": 50,
    "categorical": ["site"],
    "weights": "site",
    "groups": "site",
    "priors": {"a": 0.2, "b": 0.8},
    "costs": {("a", "b"): 3},
    "cost_matrix": pd.DataFrame({"a": [0, 1], "b": [3, 0]}, index=["a", "b"]),
}


@pytest.mark.parametrize("name", sorted(bayescli.BayesClassifier().get_params().keys() - {"jobs"}))
def test_every_parameter_of_the_estimator_acts_as_in_train(name):
    frame = with_holes(blobs(600, 3), 0.05).assign(v0=lambda rows: np.exp(rows.v0 / 4), site=np.arange(600) % 5 + 1)
    frame["class"] = frame.pop("y")
    options = {"covariance": "full", name: FITTING_OPTIONS[name]}
    estimator = bayescli.BayesClassifier(**options).fit(frame.drop(columns="class"), frame["class"])
    estimator.model_.save("estimator.json")
    bayescli.train(frame, "class", **options).save("train.json")
    bayescli.train(frame, "class", covariance="full").save("plain.json")
    assert read_json("estimator.json") == read_json("train.json") != read_json("plain.json")
