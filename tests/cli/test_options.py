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
