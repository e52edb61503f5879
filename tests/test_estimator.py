import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import WINE, blobs, read_json, with_holes

import bayescli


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
