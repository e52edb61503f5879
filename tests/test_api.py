from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import IRIS, LOANS, ROOT

import bayescli


def test_python_gives_the_commands_bytes_and_columns(cli):
    frame = pd.read_csv(LOANS, dtype={"loan_id": str}).set_axis(range(600, 0, -1))
    costs = pd.DataFrame([[0, 5], [1, 0]], index=["default", "repaid"], columns=["default", "repaid"])
    bayescli.train(frame, cost_matrix=costs).save("python.json")
    assert Path("python.json").read_bytes() == Path(cli.train(LOANS, "--costs", "default:repaid=5")).read_bytes()
    found = bayescli.load("python.json").classify(frame, details=True, priors={"default": 0.5, "repaid": 0.5})
    cli("classify", "model.json", LOANS, "--details", "--priors", "equal", "-o", "out.csv")
    pd.testing.assert_frame_equal(found, pd.read_csv("out.csv", dtype={"loan_id": str}).set_axis(frame.index))


def test_python_raises_and_warns_in_its_own_words():
    frame = pd.read_csv(IRIS)
    model = bayescli.train(frame)
    with pytest.raises(bayescli.BayesError, match="`label`"):
        bayescli.train(frame.iloc[:, ::-1])
    with pytest.raises(bayescli.BayesError, match="index 0, column 'petal_width': 'wide'"):
        model.classify(frame.assign(petal_width="wide"))
    with pytest.warns(bayescli.BayesWarning, match="150 in 'petal_width'"):
        model.classify(frame.assign(petal_width=pd.NA))
    assert list(model.classify(frame[:0], keep="none")) == ["decision", *(f"p_{name}" for name in model.classes)]


def test_python_gives_the_commands_reports(cli):
    frame, model = pd.read_csv(LOANS), bayescli.load(cli.train(LOANS))
    assert model.error_rate(frame, cv=3, roc=True) == cli.report("error-rate", "model.json", LOANS, "--cv", 3, "--roc")
    assert model.boundary(axes="income", plot="p.pdf", data=frame) == cli.report(
        "boundary", "model.json", "--axes", "income"
    )
    assert model.inspect() == cli.report("inspect", "model.json")
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")


def test_calibrate_auto_is_the_default_and_does_not_force_calibration(random):
    label = np.repeat([0, 1], 200)
    frame = pd.DataFrame({"x": random.normal(label), "y": random.normal(label), "class": label})
    for calibrate, name in [(None, "default.json"), ("auto", "auto.json"), (True, "forced.json")]:
        bayescli.train(frame, calibrate=calibrate).save(name)
    assert Path("auto.json").read_text() == Path("default.json").read_text() != Path("forced.json").read_text()


def test_numpy_numbers_serve_as_options():
    frame = pd.read_csv(IRIS)
    plain = {"pooling": 0.5, "shrinkage": 0.25, "sample": 100, "components": 2, "mle": True, "calibrate": False}
    bayescli.train(frame, **plain).save("plain.json")
    as_numpy = {
        name: np.float32(value) if value in (0.5, 0.25) else np.array(value)[()] for name, value in plain.items()
    }
    bayescli.train(frame, **as_numpy).save("numpy.json")
    assert Path("numpy.json").read_text() == Path("plain.json").read_text()


@pytest.mark.parametrize("option", [{"pooling": "much"}, {"mle": [1]}, {"sample": 50.5}, {"calibrate": "maybe"}])
def test_an_option_of_the_wrong_type_is_a_type_error(option):
    with pytest.raises(TypeError):
        bayescli.train(pd.read_csv(IRIS), **option)


def test_a_polars_frame_gives_what_a_pandas_frame_does():
    frame = pd.read_csv(ROOT / "sample_data/penguins.csv")
    polars = pl.from_pandas(frame).with_columns(
        pl.col("Island").cast(pl.Categorical), big=pl.Series([2**60 + 1, None] * 172)
    )
    model = bayescli.train(polars, "Species", ignore=["big"])
    expected = bayescli.train(frame, "Species").classify(frame, keep="none")
    pd.testing.assert_frame_equal(model.classify(polars, keep="none"), expected)
    assert model.classify(polars, keep="big").big[0] == 2**60 + 1
    assert model.error_rate(polars) == model.error_rate(frame)
    x = polars.select("Island", "Body Mass (g)")
    assert bayescli.BayesClassifier().fit(x, polars["Species"]).score(x, polars["Species"]) > 0.75


def test_a_category_of_numbers_is_text():
    frame = pd.read_csv(IRIS).assign(site=pd.Categorical([1, 2, 3] * 50))
    assert "site=3" in bayescli.train(frame, "species", features=["petal_width", "site"]).features
    with pytest.warns(bayescli.BayesWarning, match="'site'"):
        bayescli.train(frame, "species", covariance="shared")
