"""Columns and labels that are not what they seem."""

import numpy as np
import pytest
from support import blobs, write

RANDOM = np.random.default_rng(0)


def with_column(name, cells):
    frame = blobs(len(cells), gap=1.5)
    frame.insert(0, name, cells)
    return write("t.csv", frame)


def test_an_identifier_may_hold_anything_and_another_column_is_offered_ignore(cli):
    cells = [f"{600 + i}.2" if i % 10 else f"{i}/7b" for i in range(80)]
    assert cli.fit(with_column("ID", cells))["features"] == ["v0", "v1"]
    cli.refuses("train", with_column("shelf", cells), naming=["'shelf'", "line 2", "--ignore"])
    model = cli.train(write("t.csv", blobs(40)))
    assert "--ignore" not in cli.refuses("classify", model, write("q.csv", "v0,v1\n1,2\n7b,2\n"), naming=["'7b'"])


AMOUNTS = RANDOM.lognormal(1, 1, 80).round(2)


@pytest.mark.parametrize("covariance", ["auto", "shared"])
@pytest.mark.parametrize(
    "form",
    [
        lambda i, value: ("ND", "<LOQ", value)[i % 3],
        lambda i, value: ("ND", "<LOQ", "n.d.", round(100 * value))[i % 4],
        lambda i, value: f"kr {value}",
        lambda i, value: f"Rs. {100 * value:.0f}",
        lambda i, value: f"{value} {('mg', 'µg')[i % 2]}",
    ],
)
def test_measurements_that_are_read_as_text_are_named_even_when_quiet(cli, form, covariance):
    data = with_column("crp", [form(i, value) for i, value in enumerate(AMOUNTS)])
    assert "'crp' looks like measurements" in cli("train", data, "--covariance", covariance, "-q").err


@pytest.mark.parametrize("form", ["Shop {}", "S{}", "E11.{}", "2024-03-1{}"])
def test_names_with_digits_are_no_measurements(cli, form):
    assert not cli("train", with_column("kind", [form.format(i % 10) for i in range(80)]), "-q").err


LENGTHS = RANDOM.normal(120, 15, 80).round(1)
IS_FOURTH = np.arange(80) % 4 == 0


@pytest.mark.parametrize("code", [0, -1, 999, -9999])
def test_a_common_code_for_missing_is_named(cli, code):
    message = cli("train", with_column("length", np.where(IS_FOURTH, code, LENGTHS)), "-q").err
    assert f"25.0% of 'length' is {code}," in message
    assert "--na-values" in message


@pytest.mark.parametrize("others", [AMOUNTS, RANDOM.poisson(6, 80), np.take([50, 100, 150], np.arange(80) % 3)])
def test_true_zeros_draw_no_warning(cli, others):
    assert "stand for missing" not in cli("train", with_column("amount", np.where(IS_FOURTH, 0, others)), "-q").err


@pytest.mark.parametrize(("name", "is_doubtful"), [("F?", True), ("(F)", True), ("cf. F", True), ("F+", False)])
def test_a_doubtful_label_is_named(cli, name, is_doubtful):
    data = write("t.csv", blobs(80).assign(y=["F"] * 37 + [name] * 3 + ["M"] * 40))
    assert (f"'{name}' (3 rows) may be a doubtful 'F'" in cli("train", data, "-q").err) == is_doubtful


def test_a_score_is_guessed_to_be_the_label_only_if_nothing_is_plainer(cli):
    frame = blobs(400).assign(points=RANDOM.integers(20, 35, 400))
    cli.refuses("train", write("t.csv", frame), naming=["'points'", "a score", "may be 'y'", "--label"])
    assert len(cli.fit(write("t.csv", frame.drop(columns="y")), "--covariance", "shared")["classes"]) == 15
