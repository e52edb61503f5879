"""A code for a missing value means the same in training and ever after."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import blobs, posteriors, read_json, write

import bayescli

SHARED = "--covariance", "shared"
CLEAN = blobs(90)
GAPPY = CLEAN.assign(v0=CLEAN.v0.mask(CLEAN.index % 9 == 0))


def coded(code):
    return GAPPY.astype({"v0": object}).fillna({"v0": code})


@pytest.mark.parametrize("code", ["-999", "<0.1"])
def test_every_command_applies_the_codes_of_training(cli, code):
    model = cli.train(write("t.csv", coded(code)), *SHARED, f"--na-values={code}")
    assert read_json(model)["missing_codes"] == [code]
    write("gaps.csv", GAPPY)
    for command, *options in (["classify"], ["classify", "--priors", "estimate"], ["error-rate", "--cv", "3"]):
        assert cli(command, model, "t.csv", *options).out == cli(command, model, "gaps.csv", *options).out
    assert cli("classify", model, f"--point={code},1").out == cli("classify", model, "--point", "NA,1").out


def test_the_codes_of_a_command_add_to_those_of_the_model(cli):
    model = cli.train(write("t.csv", coded(-999)), *SHARED, "--na-values=-999")
    scores = posteriors(cli.classify(model, write("q.csv", "v0,v1\n-999.0,1\n77,1\n,1\n"), "--na-values", "77"))
    assert (scores == scores[2]).all()


def test_python_keeps_the_codes_through_a_file():
    bayescli.train(GAPPY.fillna(-999), na_values=[-999]).save("m.json")
    model = bayescli.load("m.json")
    pd.testing.assert_frame_equal(model.classify(GAPPY.fillna(-999)), model.classify(GAPPY))


def test_shards_pass_their_codes_on_and_must_agree(cli):
    cli("accumulate", write("t.csv", coded(-999)), "--na-values=-999", "-o", "with.json")
    cli("accumulate", "t.csv", "-o", "without.json")
    model = cli.fit("with.json", "t.csv", *SHARED)
    assert (model["missing_codes"], sum(entry["count"] for entry in model["classes"])) == (["-999"], 160)
    cli.refuses("train", "with.json", "without.json", naming=["-999", "--na-values"])
    cli.refuses("train", "without.json", "--na-values=-999", naming=["-999", "--na-values"])


@pytest.mark.parametrize("name", ["t.parquet", "t.dta", "commas.csv"])
def test_a_code_with_a_fraction_matches_however_it_is_stored(cli, name):
    frame = GAPPY.fillna(99.9)
    pl.read_csv(write("t.csv", frame)).cast({"v0": pl.Float32}).write_parquet("t.parquet")
    frame.astype({"v0": np.float32}).to_stata("t.dta", write_index=False)
    frame.to_csv("commas.csv", sep=";", decimal=",", index=False)
    assert sum(entry["count"] for entry in cli.fit(name, *SHARED, "--na-values", "99.9")["classes"]) == 80


def test_a_double_is_not_taken_for_a_rounded_code(cli):
    model = cli.fit(write("t.csv", GAPPY.fillna(1e8)), *SHARED, "--na-values", "99999999")
    assert sum(entry["count"] for entry in model["classes"]) == 90


def test_a_code_among_levels_is_missing_with_decimals_too(cli):
    frame = CLEAN.assign(site=[1.0, 2.0, 1.0, 2.0, -9.0] * 18)
    model = cli.fit(write("t.csv", frame), "-l", "y", *SHARED, "--categorical", "site", "--na-values=-9")
    assert model["categories"] == {"site": ["1", "2"]}
