import numpy as np
import pandas as pd
import pytest
from support import IRIS, blobs, random_frame, write

import bayescli


def measured(model, frame):
    return model.error_rate(frame)["observed"]


def test_wild_cells_are_named_and_do_little_harm():
    frame = blobs(300, gap=2)
    frame.loc[[7, 99, 200], "v1"] = -999
    with pytest.warns(bayescli.BayesWarning, match="3 cells in 'v1', as far out as -999"):
        assert measured(bayescli.train(frame), blobs(4000, gap=2, seed=1))["error_rate"] < 0.12


ROWS = np.arange(300)


def error_of(model, frame):
    return (model.classify(frame, max_missing=1).decision != frame.y).mean()


@pytest.mark.parametrize("codes", [[5, 9], ["in", "out"], ["p", "q", "r", "s"]])
def test_the_label_in_disguise_is_left_out_unless_it_is_named(codes):
    frame = blobs(300).assign(z=np.repeat(codes, 300 // len(codes)))
    with pytest.warns(bayescli.BayesWarning, match="'z', which gives the label away"):
        assert bayescli.train(frame, "y").features == ("v0", "v1")
    assert error_of(bayescli.train(frame, "y", features=["v0", "z"]), frame) == 0


def test_text_that_nearly_gives_the_label_away_is_warned_of():
    with pytest.warns(bayescli.BayesWarning, match="'z' alone gets nearly every row right"):
        bayescli.train(blobs(300).assign(z=np.where((ROWS < 150) ^ (ROWS % 50 == 0), "in", "out")), "y")


def test_wild_cells_that_the_sample_misses_are_named_and_do_no_harm(cli):
    frame = blobs(20_000)
    frame.loc[12_345, "v0"] = -9999
    assert "'v0', as far out as -9999" in cli("train", write("t.csv", frame), "--sample", 1000, "-o", "m.json").err
    assert error_of(bayescli.load("m.json"), blobs(4000, seed=1)) < 0.26


def test_a_column_may_start_empty(cli):
    frame = blobs(3000, 100).assign(late=lambda f: f.v0.where(f.index > 2500) ** 2, aside=None)
    frame.loc[2600, "aside"] = "checked"
    features = cli.fit(write("t.csv", frame), "-l", "y", "--transform", "none", "--components", "1")["features"]
    assert "late" in features and not any(name.startswith("aside") for name in features)


def test_late_text_in_an_empty_column_is_only_warned_of(cli):
    first, second = write("a.csv", blobs(100).assign(aside=None)), write("b.csv", blobs(100).assign(aside="checked"))
    assert "b.csv, line 2, column 'aside'" in cli("train", first, second, "-l", "y", "-q").err


def test_a_named_feature_must_have_numbers(cli):
    data = write("t.csv", blobs(100).assign(void=None))
    cli.refuses("train", data, "-l", "y", "--features", "void,v0", naming=["'void'", "--features"])


def test_shuffled_row_numbers_are_found_in_a_long_table():
    frame = blobs(150_000).assign(ticket=np.arange(150_000)).sample(frac=1, random_state=0)
    with pytest.warns(bayescli.BayesWarning, match="'ticket'"):
        assert bayescli.train(frame, "y", covariance="full").features == ("v0", "v1")


FRAME = pd.read_csv(IRIS)


def test_a_late_number_in_an_empty_column_is_an_error(cli):
    first, second = write("a.csv", FRAME.assign(late=np.nan)), write("b.csv", FRAME.assign(late=[np.nan] * 149 + [2]))
    cli.refuses("train", first, second, "-l", "species", naming=["b.csv, line 151", "'late'", "--features"])


@pytest.mark.parametrize("slip", ["Setosa", "setosa.", "ｓｅｔｏｓａ", "Total", "mean", "species"])
def test_a_slip_does_not_become_a_class(cli, slip):
    data = write("t.csv", FRAME.assign(species=FRAME.species.where(FRAME.index != 20, slip)))
    cli.refuses("train", data, naming=["line 22", slip, "--exact-labels"])
    assert len(cli.fit(data, "--exact-labels")["classes"]) == 4


def test_a_short_counter_is_warned_of(cli):
    frame = random_frame(0, [5, 5], 1).sort_values("label")
    frame.insert(0, "mouse", range(1, 11))
    assert "'mouse' counts the rows" in cli("train", write("t.csv", frame), "-q").err


@pytest.mark.parametrize(
    "numbers",
    [
        1000 + 7 * ROWS,
        900 - ROWS,
        np.flatnonzero(np.random.default_rng(0).random(999) < 0.6)[:300],
        ROWS + ROWS // 50 * 950,
    ],
)
def test_numbers_that_move_in_regular_steps_number_the_rows(numbers):
    with pytest.warns(bayescli.BayesWarning, match="'z': the values seem to number the rows"):
        assert bayescli.train(blobs(300).assign(z=numbers), "y", covariance="full").features == ("v0", "v1")


@pytest.mark.parametrize("shape", ["lognormal", "normal", "uniform"])
def test_a_measurement_stays_though_the_table_is_sorted_by_it(random, shape):
    incomes = np.unique((1e7 * getattr(random, shape)(size=60)).round())
    frame = blobs(len(incomes)).assign(income=incomes)
    assert bayescli.train(frame, "y", covariance="full").features == ("v0", "v1", "income")


DAYS = np.random.default_rng(0).integers(400, size=300)


@pytest.mark.parametrize(
    ("name", "numbers", "is_date"),
    [
        ("visit_date", 45_000 + DAYS, True),
        ("DateOfBirth", 15_000 + 40 * DAYS, True),
        ("created_at", 45_000 + DAYS / 7, True),
        ("timestamp", (1.7e9 + 86_400 * DAYS) * 1000, True),
        ("Order Date", 20_240_101 + DAYS % 28, True),
        ("time", 1_700_000_000 + DAYS, True),
        ("VISITDT", 23_000 + DAYS, True),
        ("orderdate", 45_000 + DAYS, True),
        ("votes for candidate", 45_000 + DAYS, False),
        ("salary", 45_000 + DAYS, False),
        ("race time", 12_000 + 9 * DAYS, False),
        ("spent to date", 45_000 + DAYS, False),
        ("days since date", DAYS, False),
    ],
)
def test_a_date_that_is_written_as_a_number(name, numbers, is_date):
    model = bayescli.train(blobs(300).assign(**{name: numbers}), "y", select="none")
    assert model.left_out == ({name: "dates or times"} if is_date else {})


@pytest.mark.parametrize("wild", [999_999, -1e9])
def test_a_wild_row_in_a_small_table_does_little_harm(wild):
    frame = blobs(300, gap=2)
    frame.loc[35, ["v0", "v1"]] = wild
    with pytest.warns(bayescli.BayesWarning, match="as far out as"):
        assert error_of(bayescli.train(frame), blobs(4000, gap=2, seed=1)) < 0.12
