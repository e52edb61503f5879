import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import as_dataset, blobs, random_rows, read_json, write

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
