import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import as_dataset, blobs, random_rows, read_json, write

import bayescli
from bayescli.fit.sample import Sample


def with_heavy_rows():
    """A hundredth of the rows have half of the weight, and only they tell the classes apart."""
    frame = pd.concat([blobs(20_000, gap=0).assign(w=1), blobs(200, gap=0, seed=1).assign(w=100)])
    frame["v0"] += np.where(frame.w > 1, np.where(frame.y == "a", -9, 9), 0)
    return frame.sample(frac=1, random_state=0)


def test_a_sample_stands_for_the_weights_however_it_is_cut(random):
    rows = as_dataset(random_rows(random, [9000, 3000], 1))
    rows = replace(rows, weight=np.exp(1.5 * rows.values[:, 0]))
    whole = Sample.of(rows, 1500).rows
    blocks = [Sample.of(rows.take(slice(start, start + 1000)), 1500) for start in range(0, 12_000, 1000)]
    np.testing.assert_array_equal(sum(blocks[1:], blocks[0]).rows.weights, whole.weights)
    assert set(np.argsort(-rows.weight)[:20]) <= set(whole.number)
    for is_counted in (lambda r: r.label == 0, lambda r: r.label == 1, lambda r: r.values[:, 0] < 1):
        assert whole.weights[is_counted(whole)].sum() == pytest.approx(
            rows.weight[is_counted(rows)].sum(), abs=0.08 * rows.weight.sum()
        )


@pytest.mark.parametrize("shards", [1, 3])
def test_heavy_rows_have_their_part_in_the_promise(cli, shards):
    frame = with_heavy_rows()
    for i in range(shards):
        cli(
            "accumulate",
            write("t.csv", frame[i::shards]),
            "-l",
            "y",
            "--weights",
            "w",
            "--sample",
            1000,
            "-o",
            f"{i}.json",
        )
    model = cli.fit(*(f"{i}.json" for i in range(shards)))
    assert model["training"]["leave_one_out"]["error_rate"] == pytest.approx(0.25, abs=0.035)


def test_a_sample_that_was_drawn_without_regard_to_weights_keeps_them(cli):
    frame = blobs(6000, gap=0)
    frame["v0"] += np.where(frame.index % 2, np.where(frame.y == "a", -9, 9), 0)
    cli("accumulate", write("t.csv", frame.assign(w=1)), "-l", "y", "--weights", "w", "--sample", 1000, "-o", "a.json")
    old = read_json("a.json") | {"version": 2}
    del old["sample"]["stands_for"]
    old["sample"]["weight"] = [1.8 if abs(v0) > 4.5 else 0.2 for v0, _ in old["sample"]["values"]]
    model = cli.fit(write("old.json", json.dumps(old)), "--sample", 900)
    assert model["training"]["leave_one_out"]["error_rate"] == pytest.approx(0.05, abs=0.025)


def answers(rows, seed=0, questions=3):
    """Each answer agrees with the class in 70% of the rows, so the majority of three errs on 21.6%."""
    y = np.arange(rows) % 2
    agrees = np.random.default_rng(seed).random((rows, questions)) < 0.7
    return pd.DataFrame(agrees == y[:, None], dtype=int).add_prefix("q").assign(y=np.array(["a", "b"])[y])


@pytest.mark.parametrize(("people", "options"), [(1500, []), (200_000, ["--covariance", "shared"])])
def test_the_lines_of_a_table_of_counts_are_divided_among_the_folds(cli, people, options):
    data = write("t.csv", answers(people).value_counts().reset_index(name="n"))
    said = cli("train", data, "-l", "y", "--weights", "n", *options, "-o", "m.json").err
    assert f"Trained on {people:,} rows" in said and "warning" not in said
    found = cli.report("error-rate", "m.json", data, "--cv", 5)
    for figures in (found["leave_one_out"], found["observed"]):
        assert figures["error_rate"] == pytest.approx(0.216, abs=0.03)
    assert found["observed"]["rows"] == pytest.approx(people)
    table = cli.classify("m.json", data, "--cv", 5)
    assert (table.decision != table.y) @ table.n.astype(int) / people == pytest.approx(0.216, abs=0.03)


def test_counts_give_the_textbook_estimate_of_their_copies():
    people = answers(50_000)
    counted = bayescli.train(people.value_counts().reset_index(name="n"), "y", weights="n", covariance="full")
    expected = bayescli.train(people, covariance="full").inspect()
    np.testing.assert_allclose(counted.inspect()["standard_deviations"], expected["standard_deviations"])
    assert counted.inspect()["wilks_test"]["f"] == pytest.approx(expected["wilks_test"]["f"])


def test_a_count_helps_a_level_to_be_learnt():
    shop = np.arange(6000) % 120
    y = np.where(np.random.default_rng(0).random(6000) < np.where(shop % 2, 0.8, 0.2), "a", "b")
    table = pd.DataFrame({"shop": np.char.add("S", shop.astype(str)), "y": y}).value_counts().reset_index(name="n")
    assert bayescli.train(table, "y", weights="n").error_rate()["leave_one_out"]["error_rate"] < 0.23


@pytest.mark.parametrize("rows", [blobs(400, 1, gap=0), blobs(400, 6, gap=0), answers(400, questions=8)])
def test_a_survey_weight_does_not_make_one_person_into_many(cli, rows):
    random = np.random.default_rng(0)
    survey = rows.assign(y=random.permutation(rows.y), w=random.integers(100, 400, 400))
    training = cli.fit(write("t.csv", survey), "-l", "y", "--weights", "w")["training"]
    assert "weights_are_counts" not in training and training["leave_one_out"]["error_rate"] > 0.42
