import numpy as np
import pandas as pd
import pytest
from support import SAMPLES, blobs, read_json, readings, words, write

import bayescli

NAMES = {
    "patient_id": lambda who: 1000 + 7 * who,
    "Subject": lambda who: who + 1,
    "animal": lambda who: np.char.add("m", who.astype(str)),
    "vial": lambda who: np.char.add("K-", who.astype(str)),
}


def study(column, subjects=60, each=5):
    frame, who = readings(subjects, each)
    return frame.assign(**{column: NAMES[column](who)}).sample(frac=1, random_state=0)


def groups_and_error(model):
    return model["training"]["steps"].get("groups"), model["training"]["leave_one_out"]["error_rate"]


@pytest.mark.parametrize("column", NAMES)
@pytest.mark.parametrize("each", [2, 10])
def test_the_column_of_subjects_becomes_the_groups(cli, column, each):
    data = write("t.csv", study(column, each=each))
    assert f"Groups: '{column}', which seems to name" in words(cli("train", data, "-l", "y", "-o", "m.json").err)
    assert not any(column in name for name in read_json("m.json")["features"])
    found = cli.report("error-rate", "m.json", data, "--cv", 3)
    assert min(found[key]["error_rate"] for key in ("leave_one_out", "observed")) > 0.3


@pytest.mark.parametrize("column", NAMES)
@pytest.mark.parametrize("options", [["--features", "v0,v1,v2"], ["--categorical", "none"], ["--ignore"]])
def test_subjects_are_found_among_the_unused_columns(cli, column, options):
    options = [*options, column][:2]
    assert groups_and_error(cli.fit(write("t.csv", study(column)), "-l", "y", *options))[0] == column


@pytest.mark.parametrize("column", NAMES)
@pytest.mark.parametrize("by", ["subject", "visit"])
def test_subjects_are_found_across_shards(cli, column, by):
    frame = study(column, each=2).sort_index()
    shards = (frame[:60], frame[60:]) if by == "subject" else (frame[::2], frame[1::2])
    for i, shard in enumerate(shards):
        cli("accumulate", write("t.csv", shard), "-l", "y", "-o", f"{i}.json")
    assert groups_and_error(cli.fit("0.json", "1.json"))[0] == column


@pytest.mark.parametrize("column", ["patient_id", "vial"])
def test_subjects_are_found_in_the_sample_of_a_long_table(cli, block_size, column):
    block_size(100_000)
    data = write("t.csv", study(column, subjects=10_000, each=3))
    assert groups_and_error(cli.fit(data, "-l", "y", "--sample", 2000))[0] == column


def test_one_mislabelled_row_does_not_make_a_subject_a_feature():
    frame = study("vial")
    frame.loc[0, "y"] = "b"
    with pytest.warns(bayescli.BayesWarning, match="'vial', which seems to name the subject"):
        assert bayescli.train(frame, "y").error_rate()["leave_one_out"]["error_rate"] > 0.3


@pytest.mark.parametrize(("per_site", "expected"), [(10, "site_id"), (20, "patient_id")])
def test_the_coarsest_column_that_leaves_enough_groups_is_taken(cli, per_site, expected):
    frame = study("patient_id").assign(site_id=lambda f: f.index // 5 // per_site)
    assert groups_and_error(cli.fit(write("t.csv", frame), "-l", "y"))[0] == expected


@pytest.mark.parametrize(
    ("column", "options"), [("vial", ["--categorical", "vial"]), ("Subject", ["--features", "v0,Subject"])]
)
def test_a_column_that_the_user_names_is_no_subject(cli, column, options):
    model = cli.fit(write("t.csv", study(column)), "-l", "y", *options)
    assert groups_and_error(model)[0] is None and any(column in name for name in model["features"])


@pytest.mark.parametrize("column", NAMES)
def test_a_textbook_model_keeps_its_folds_and_names_the_column(cli, column):
    said = cli("train", write("t.csv", study(column)), "-l", "y", "--covariance", "full", "-q", "-o", "m.json").err
    assert f"a value of '{column}'" in said and "--groups" in said
    assert read_json("m.json")["training"]["leave_one_out"]["method"] == "loo"


@pytest.mark.parametrize("values", [6, 40, 100])
def test_values_that_repeat_by_chance_name_no_subject(cli, random, values):
    frame = blobs(200, 3, seed=values).assign(subject=random.integers(values, size=200) * 3)
    model = cli.fit(write("t.csv", frame), "-l", "y")
    assert groups_and_error(model)[0] is None and "subject" not in model["features"]


@pytest.mark.parametrize("label", ["Sex", "Species", "Island"])
def test_the_penguins_are_not_taken_for_repeated_subjects(cli, label):
    said = words(cli("train", SAMPLES / "penguins.csv", "-l", label, "-o", "m.json").err)
    assert "Groups:" not in said and "repeat one another" not in said


def test_a_town_does_not_learn_its_subjects_by_heart(cli):
    random = np.random.default_rng(0)
    who = pd.Series(np.arange(3000) // 6)
    columns = {"patient_id": who * 3, "town": "T" + (who % 100).astype(str)}
    frame = blobs(3000, gap=0).assign(**columns, y=random.choice(["a", "b"], 500)[who])
    assert groups_and_error(cli.fit(write("t.csv", frame), "-l", "y"))[1] > 0.44


def test_a_coarser_column_that_crosses_the_subjects_is_not_taken(cli):
    frame = study("patient_id").assign(rater_id=lambda f: f.index % 8)
    frame["v0"] += frame.rater_id
    model = cli.fit(write("t.csv", frame), "-l", "y")
    assert groups_and_error(model)[0] == "patient_id"


def test_a_column_that_is_left_out_in_any_case_needs_no_telling_name(cli):
    frame, who = readings(60, 5)
    counting_up = frame.assign(litter=who + 1)
    with_a_small_class = frame.assign(country=NAMES["vial"](who), y=frame.y.mask(who < 2, "c")).sample(
        frac=1, random_state=0
    )
    for column, rows in (("litter", counting_up), ("country", with_a_small_class)):
        assert groups_and_error(cli.fit(write("t.csv", rows), "-l", "y"))[0] == column


def test_whole_numbers_that_may_be_subjects_under_another_name_are_asked_about(cli):
    frame = study("patient_id").rename(columns={"patient_id": "rat"})
    assert "'rat' are alike, and of one class" in cli("train", write("t.csv", frame), "-l", "y", "-q").err
    measured = blobs(600, 3, gap=3).assign(v0=lambda f: (4 * f.v0).round(), v1=lambda f: f.v0 + f.v1)
    assert not cli("train", write("t.csv", measured), "-q").err


@pytest.mark.parametrize(("cell", "said"), [("", "'who', is empty"), ("one", "too few groups")])
def test_groups_that_cannot_serve_are_named(cli, cell, said):
    assert said in words(cli("train", write("t.csv", blobs(60).assign(who=cell)), "-l", "y", "--groups", "who").err)
