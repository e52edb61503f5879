"""The model and moments files."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from support import IRIS, LOANS, ROOT, TEXTBOOK, posteriors, read_json, write

import bayescli
from bayescli.storage.moments_file import dump_moments, parse_moments

FIXTURES = ROOT / "tests/fixtures"


SCHEMA = read_json(ROOT / "docs/model.schema.json")


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--covariance", "shared", "--costs", "setosa:virginica=3"],
        ["--covariance", "diagonal", "--mle"],
        ["--shrinkage", "1"],
        ["--components", "2", "--calibrate", "--log", "petal_width"],
        ["--select", "2"],
        ["--categorical", "site", "--weights", "w"],
    ],
)
def test_the_writer_follows_the_schema_and_loading_loses_nothing(cli, options):
    path = cli.train(write("t.csv", pd.read_csv(IRIS).assign(site=list("pqr") * 50, w=1.5)), "-l", "species", *options)
    jsonschema.validate(read_json(path), SCHEMA)
    bayescli.load(path).save("again.json")
    assert Path("again.json").read_bytes() == Path(path).read_bytes()


def test_a_typed_model_follows_the_schema_and_may_mix_forms(cli):
    document = read_json(TEXTBOOK)
    document["classes"][1]["covariance"] = [2, 2]
    jsonschema.validate(document, SCHEMA)
    assert cli.report("boundary", write("m.json", json.dumps(document | {"comment": "ex. 2"}))) == cli.report(
        "boundary", TEXTBOOK
    )


def saved_again():
    """The model, less the keys of training that its version lacked, which are null."""
    return without_nulls(read_json("again.json"))


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(entry) for key, entry in value.items() if entry is not None}
    return value


def test_a_model_of_version_1_opens_whole():
    model = bayescli.load(FIXTURES / "model-1.json")
    model.save("again.json")
    expected = read_json(FIXTURES / "model-1.json") | {"version": 3}
    expected["training"]["leave_one_out"] |= {"method": "loo"}
    assert saved_again() == without_nulls(expected)
    scores = model.classify(pd.DataFrame({"income": [45], "debt_ratio": [0.4], "site": ["q"]}))
    np.testing.assert_allclose(posteriors(scores)[0, 0], 0.029641810897, rtol=1e-9)


def test_moments_of_version_1_open_whole_and_give_that_model(cli):
    old, model = read_json(FIXTURES / "moments-1.json"), read_json(FIXTURES / "model-1.json")
    new = json.loads(dump_moments(parse_moments((FIXTURES / "moments-1.json").read_bytes(), "fixture")))
    assert new["pooled_scatter"] == old["pooled_scatter"]
    assert new["sample"]["values"] == [row[:2] for entry in old["classes"] for row in entry["tuning_rows"]]
    blend = [f"--{key}={model['training'][key]}" for key in ("pooling", "shrinkage")]
    np.testing.assert_allclose(
        cli.fit(FIXTURES / "moments-1.json", *blend)["covariance"], model["covariance"], rtol=1e-12
    )


def test_a_model_of_version_2_opens_whole():
    model = bayescli.load(FIXTURES / "model-2.json")
    model.save("again.json")
    expected = read_json(FIXTURES / "model-2.json") | {"version": 3}
    expected["training"]["steps"] |= {"screens": False, "named": []}
    assert saved_again() == without_nulls(expected)
    scores = model.classify(pd.DataFrame({"income": [45, None], "debt_ratio": [0.4, 0.3], "site": ["q", "p"]}))
    np.testing.assert_allclose(posteriors(scores)[:, 0], [0.076942667308, 0.904807549635], rtol=1e-9)


def test_moments_of_version_2_open_whole(cli):
    content = (FIXTURES / "moments-2.json").read_bytes()
    expected = json.loads(content) | {"version": 3}
    expected["columns"] |= {"missing_codes": [], "scored": [], "identifiers": []}
    assert json.loads(dump_moments(parse_moments(content, "fixture"))) == expected
    assert [entry["count"] for entry in cli.fit(FIXTURES / "moments-2.json")["classes"]] == [93, 507]


def test_a_model_of_version_3_opens_whole():
    model = bayescli.load(FIXTURES / "model-3.json")
    model.save("again.json")
    assert saved_again() == without_nulls(read_json(FIXTURES / "model-3.json"))
    scores = model.classify(pd.DataFrame({"amount": [0.5, -999, 0.5], "shop": ["S3", "S3", "new"]}))
    np.testing.assert_allclose(scores.p_a, [0.363797494958, 0.459936813520, 0.511092470123], rtol=1e-9)


def test_moments_of_version_3_open_whole(cli):
    content = (FIXTURES / "moments-3.json").read_bytes()
    expected = json.loads(content)
    expected["columns"]["identifiers"] = []
    assert json.loads(dump_moments(parse_moments(content, "fixture"))) == expected
    model = cli.fit(FIXTURES / "moments-3.json")
    assert (model["features"], model["missing_codes"]) == (["amount", "score(shop)"], ["-999"])
    assert [entry["count"] for entry in model["classes"]] == [341, 259]


def test_a_key_that_stands_twice_is_refused(cli):
    cli.refuses(
        "inspect",
        write("m.json", TEXTBOOK.read_text().replace('"prior"', '"prior": 1, "prior"')),
        naming=["'prior'", "twice"],
    )


@pytest.mark.parametrize(
    ("path", "value", "naming"),
    [
        (["version"], 4, "later release"),
        (["format"], "other", "'format'"),
        (["features"], ["a", "a"], "'features[1]'"),
        (["cost"], [[0, 1], [1, 0]], "write 'costs'"),
        (["costs"], [[0, 1]], "'costs'"),
        (["covariance"], [1, 1], "top-level"),
        (["classes", 1, "mean"], [0, True], "'classes[1].mean[1]'"),
        (["classes", 1, "mean"], [0, float("nan")], "'classes[1].mean[1]'"),
        (["classes", 0, "prior"], 0.9, "'prior'"),
        (["classes", 0, "count"], None, "'classes[0].count'"),
        (["classes", 0, "covariance"], [[1, 2], [2, 1]], "positive definite"),
        (["classes", 0, "covariance"], [[1, 0.5], [0, 1]], "symmetric"),
        (["classes", 0, "covariance"], [1, 0], "positive variances"),
        (["classes", 0, "covariance"], {"diagonal": [1, 1]}, "'classes[0].covariance.factors' is missing"),
        (["classes", 0, "components"], [{"weight": 1, "mean": [0, 0]}], "'classes[0].components'"),
        (["calibration"], {"temperature": -1}, "'calibration.temperature'"),
        (["calibration"], {"offset": [0, 0]}, "write 'offsets'"),
        (["transforms"], {"age": {"kind": "log"}}, "'transforms.age'"),
        (["missing_flags"], ["income"], "'missing(income)'"),
        (["training", "pooling"], "high", "'training.pooling'"),
    ],
)
def test_a_wrong_key_is_named(cli, path, value, naming):
    document = node = cli.fit(LOANS, "--covariance", "full")
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    cli.refuses("inspect", write("m.json", json.dumps(document)), naming=["m.json", naming])


@pytest.mark.parametrize("content", ["", "[]", "{", "[" * 100_000], ids=range(4))
def test_a_file_that_is_no_model(cli, content):
    cli.refuses("inspect", write("m.json", content), naming=["m.json", "not a model file"])


def test_a_comment_in_version_1_is_no_slip_for_a_later_key():
    document = read_json(TEXTBOOK) | {"version": 1}
    document["classes"][0]["comments"] = "from the lecture"
    assert bayescli.load(write("m.json", json.dumps(document))).classes == bayescli.load(TEXTBOOK).classes
