"""Drift, gates, reasons, the batch's own priors, and the Python interfaces."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from support import IRIS, TEXTBOOK, blobs, with_holes, write

import bayescli


def test_a_feature_that_arrives_blank_fails_the_gate(cli):
    data = write("q.csv", "x1,x2\n" + "3,\n" * 1000)
    cli.refuses("classify", TEXTBOOK, data, "-o", "out.csv", naming=["x2", "--max-missing"], status=3)
    assert not Path("out.csv").exists()
    assert "1,000 in 'x2'" in cli("classify", TEXTBOOK, data, "--max-missing", 1, "-q").err


def test_one_blank_input_among_several_fails_the_gate(cli):
    good, blank = write("good.csv", "x1,x2\n" + "3,1\n" * 3000), write("blank.csv", "x1,x2\n" + "3,\n" * 1000)
    cli.refuses("classify", TEXTBOOK, good, blank, "-o", "out.csv", naming=["blank.csv"], status=3)


def test_inputs_too_small_for_the_gate_fail_it_together(cli):
    halves = [write(name, "x1,x2\n" + "3,\n" * 600) for name in ("first.csv", "second.csv")]
    cli("classify", TEXTBOOK, halves[0], "-o", "out.csv")
    cli.refuses("classify", TEXTBOOK, *halves, "-o", "out.csv", naming=["1,200 rows"], status=3)


def warnings_of(model, frame):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.classify(frame)
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    "change", [lambda x: 100 * x, lambda x: x + 3, lambda x: 0 * x + 0.5], ids=["unit", "origin", "stuck"]
)
def test_a_changed_column_is_named_and_fails_the_gate(cli, change):
    model, batch = cli.train(write("t.csv", blobs(1000, 3))), blobs(600, 3, seed=1)
    data = write("q.csv", batch.assign(v1=change(batch.v1)))
    assert "'v1' has shifted" in (warning := cli("classify", model, data, "-q").err) and "'v0'" not in warning
    cli.refuses(
        "classify",
        model,
        data,
        "--max-shift",
        0.5,
        "-o",
        write("out.csv", "old"),
        naming=["'v1'", "--max-shift"],
        status=3,
    )
    assert Path("out.csv").read_text() == "old"


def test_another_mix_of_classes_or_a_long_tail_is_no_drift(random):
    def draw(rows):
        return blobs(rows, 3, gap=6, seed=random.integers(999)).assign(v2=random.lognormal(0, 2, rows))

    for model in (bayescli.train(draw(400)), bayescli.train(draw(400), covariance="shared")):
        assert [warnings_of(model, batch) for batch in (draw(100), draw(5000)[2300:], draw(400)[:200])] == [""] * 3


def test_a_flagged_column_that_goes_missing_is_told_from_a_change_of_classes():
    def draw(seed):
        frame = blobs(3000, 3, seed=seed)
        return frame.assign(
            v0=frame.v0.mask(np.random.default_rng(seed).random(3000) < np.where(frame.y == "a", 0.05, 0.5))
        )

    model, batch = bayescli.train(draw(0)), draw(1)
    assert "unlike" not in warnings_of(model, batch[1500:])
    assert "'v0' is missing in" in warnings_of(model, batch[:1500].assign(v0=batch.v0.mask(batch.index % 5 < 2)))


def test_a_column_that_was_mostly_empty_in_training_does_not_fail_the_batch():
    frame = blobs(2000, 3).assign(v2=lambda frame: frame.v2.where(frame.index % 3 == 0))
    model = bayescli.train(frame)
    assert len(model.classify(frame)) == 2000
    with pytest.raises(bayescli.BayesError, match="max_missing"):
        model.classify(frame.assign(v2=np.nan))


def test_undecided_rows_are_counted_and_gated(cli):
    arguments = "classify", cli.train(IRIS), IRIS, "--min-posterior", 0.99
    undecided = (cli.classify(*arguments[1:]).decision == "").sum()
    assert f"Left {undecided} of the 150 rows" in cli(*arguments, "--max-undecided", undecided / 150).err
    cli.refuses(*arguments, "--max-undecided", (undecided - 1) / 150, naming=["--max-undecided"], status=3)


def test_a_limit_on_missing_cells_is_taken_as_given():
    model = bayescli.train(with_holes(blobs(2000), 0.05))
    with pytest.raises(bayescli.BayesError, match="Too many cells are missing"):
        model.classify(with_holes(blobs(2000, seed=1), 0.4), max_missing=0.02)


def test_a_weekly_pattern_is_no_drift():
    frame = blobs(28_000).assign(day=np.tile(list("MTWHFAS"), 4000))
    with warnings.catch_warnings(action="error"):
        assert len(bayescli.train(frame, "y").classify(frame, max_shift=0.3)) == len(frame)
