import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import WINE, blobs, read_json, with_holes

import bayescli


def test_the_estimator_passes_scikit_learns_checks():
    excused = {"check_sample_weight_equivalence_on_dense_data": "the search's folds depend on the order of the rows"}
    results = check_estimator(bayescli.BayesClassifier(), expected_failed_checks=excused)
    assert {result["status"] for result in results if result["check_name"] not in excused} <= {"passed", "skipped"}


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


def test_a_subclass_keeps_the_options_that_it_fixes_and_may_have_its_own():
    class Shared(bayescli.BayesClassifier):
        def __init__(self, features="v0"):
            super().__init__(covariance="shared")
            self.features = features

    frame = blobs(100, 3)
    x = frame.drop(columns="y")
    expected = bayescli.BayesClassifier(covariance="shared").fit(x, frame.y)
    Shared().fit(x, frame.y).model_.save("subclass.json")
    expected.model_.save("expected.json")
    assert read_json("subclass.json") == read_json("expected.json")


def test_a_named_covariance_uses_dummies_and_names_the_text_that_it_leaves_out():
    frame = blobs(90).assign(site=list("pqr") * 30)
    x = pd.get_dummies(frame.drop(columns="y"), drop_first=True)
    estimator = bayescli.BayesClassifier(covariance="shared", mle=True)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(x, frame.y).predict_proba(x)
    np.testing.assert_allclose(estimator.fit(x, frame.y).predict_proba(x), expected, atol=1e-10)
    with pytest.warns(bayescli.BayesWarning, match="'site'"):
        estimator.fit(frame.drop(columns="y"), frame.y)


def test_log_posteriors_stay_finite_far_out():
    frame = blobs(90)
    x, y = frame[["v0", "v1"]].to_numpy(), frame.y.map({"a": 10, "b": 2})
    ours = bayescli.BayesClassifier(covariance="shared", mle=True).fit(x, y)
    far = np.array([[0.3, 0.2], [2000, 2000]])
    log_odds = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y).decision_function(far)
    np.testing.assert_allclose(ours.predict_log_proba(far), log_expit(np.c_[-log_odds, log_odds]), atol=1e-6)


def test_sample_weights_are_copies():
    frame = blobs(90).rename(columns={"v0": "weight"})
    x, counts = frame.drop(columns="y"), np.arange(90) % 3
    estimator = bayescli.BayesClassifier(covariance="full")
    weighted = estimator.fit(x, frame.y, sample_weight=counts).predict_proba(x)
    copied = estimator.fit(x.loc[x.index.repeat(counts)], frame.y.repeat(counts)).predict_proba(x)
    np.testing.assert_allclose(weighted, copied, atol=1e-10)
