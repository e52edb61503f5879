import numpy as np
import pandas as pd
import pytest
from support import IRIS, LOANS, blobs, random_frame, words, write

ROWS = np.arange(300)


def test_text_is_used_unless_it_is_a_name_a_date_or_turned_off(cli):
    others = {
        "plan": np.array(["<100", "100-500", ">500"])[ROWS % 3],
        "member": ROWS % 7 > 2,
        "name": [f"person {i}" for i in ROWS],
        "Comments": np.array(["Seen twice.", "Left early."])[ROWS % 2],
        "day": [f"{i % 9 + 1} March 2024" for i in ROWS],
    }
    data = write("t.csv", blobs(300).assign(**others))
    report = words(cli("train", data, "-l", "y", "-o", "m.json").err)
    assert "Categories: 'plan', 'member'." in report
    assert "(dates or times): 'day'" in report and "different values): 'name'" in report
    assert list(cli.classify("m.json", data))[:7] == ["y", *others, "decision"]
    for options in (["--categorical", "none"], ["--covariance", "full"]):
        assert cli.fit(data, "-l", "y", *options)["features"] == ["v0", "v1"]


def test_a_text_column_may_gain_many_values_late(cli, block_size):
    block_size(20_000)
    frame = blobs(12_000).assign(code=[f"k{i % 3 if i < 11_000 else i}" for i in range(12_000)])
    assert list(cli.fit(write("t.csv", frame), "-l", "y")["level_scores"]["code"]) == ["k0", "k1", "k2"]


FRAME = pd.read_csv(IRIS)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", np.arange(150) * 7 % 150),
        ("PatientID", np.arange(150) * 7),
        ("Sample Number", np.arange(150) * 3),
        ("t", np.arange(500, 650)),
        ("visit", np.arange(150) // 3),
        ("loan", np.delete(np.arange(151), 9)[::-1]),
        ("serial", np.arange(150) * 7 % 150 + 1000),
        ("batch", 7),
        ("flag", [1, np.nan] * 75),
        ("blank", np.nan),
        ("day", "2024-01-31"),
    ],
)
def test_columns_that_are_no_features_are_left_out_and_named(cli, name, values):
    data = write("t.csv", FRAME.assign(**{name: values}))
    assert f"'{name}'" in cli("train", data, "-l", "species", "-o", "m.json").err
    assert cli.fit(data, "-l", "species")["classes"] == cli.fit(IRIS)["classes"]


@pytest.mark.parametrize("name", ["refractive index", "mach_number", "humid", "NO", "ID (mm)", "Index"])
def test_measurements_with_names_near_an_identifiers_are_kept(cli, name):
    assert name in cli.fit(write("t.csv", FRAME.rename(columns={"petal_width": name})))["features"]


def test_a_counter_that_breaks_off_after_the_head_is_a_feature(cli):
    frame = random_frame(0, [4000, 4000], 2)
    frame.insert(0, "t", np.arange(8000) % 7000)
    assert cli.fit(write("t.csv", frame), "--covariance", "full")["features"] == ["t", "x1", "x2"]


def test_features_overrides_the_choice(cli):
    assert cli.fit(LOANS, "--features", "INCOME, loan_id")["features"] == ["income", "loan_id"]


def test_a_doubtful_label_is_refused_or_warned_of(cli):
    cli.refuses("train", write("t.csv", FRAME.iloc[:, ::-1]), naming=["measurement", "'species'", "--label"])
    cli.refuses("train", write("t.csv", FRAME.assign(tag=[f"n{i}" for i in range(150)])), naming=["identifier"])
    assert "'species' would also do" in cli("train", write("t.csv", FRAME.assign(site=["p", "q"] * 75)), "-q").err
