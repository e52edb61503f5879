from pathlib import Path

import pandas as pd
import pytest
from support import IRIS, write

SHARED = "--covariance", "shared"


@pytest.mark.parametrize(
    ("command", "option", "items"),
    [
        ("train", "--ignore", ["sepal_length", "sepal_width"]),
        ("train", "--features", ["sepal_length", "petal_length,petal_width"]),
        ("train", "--log", ["sepal_length", "sepal_width"]),
        ("train", "--na-values", ["5.1", "4.9"]),
        ("train", "--costs", ["setosa:virginica=5", "virginica:setosa=3"]),
        ("train", "--priors", ["setosa=0.5", "versicolor=0.2,virginica=0.3"]),
        ("classify", "--keep", ["species", "sepal_length"]),
        ("error-rate", "--classes", ["setosa", "virginica"]),
    ],
)
def test_a_repeated_list_option_adds_up(cli, command, option, items):
    start = [command, IRIS, *SHARED] if command == "train" else [command, cli.train(IRIS, *SHARED), IRIS]
    repeated = [f"{option}={item}" for item in items]
    assert cli(*start, *repeated).out == cli(*start, option, ",".join(items)).out


def test_an_input_that_is_named_twice_draws_a_warning(cli):
    model = cli.train(write("t.csv", IRIS.read_bytes()), *SHARED)
    for start in (["train", *SHARED], ["accumulate"], ["classify", model], ["error-rate", model]):
        assert "more than once" in cli(*start, "t.csv", "./t.csv", "-q").err
        assert "more than once" not in cli(*start, "t.csv", IRIS, "-q").err


@pytest.mark.parametrize("command", ["inspect", "boundary", "error-rate"])
def test_a_report_named_tsv_is_the_csv_with_tabs(cli, command):
    model = cli.train(IRIS, *SHARED)
    for name in ("r.tsv", "r.csv"):
        cli(command, model, "-o", name)
    pd.testing.assert_frame_equal(pd.read_csv("r.tsv", sep="\t"), pd.read_csv("r.csv"))


@pytest.mark.parametrize("name", ["out.png", "out.HTML", "out.xls", "out.rds", "out.docx.gz"])
def test_no_output_is_written_under_the_name_of_another_format(cli, name):
    model = cli.train(IRIS, *SHARED)
    commands = ["inspect", model], ["classify", model, IRIS], ["classify", model, IRIS, "--format", "table"]
    for command in (*commands, ["train", IRIS], ["accumulate", IRIS]):
        cli.refuses(*command, "-o", name, naming=[name], status=2)
    assert not Path(name).exists()
