"""True and false, however they are spelt."""

import numpy as np
import pytest
from support import blobs, write

NAMED = "-l", "y", "--covariance", "shared", "--categorical", "smoker"
IS_SMOKER = np.arange(120) % 3 == 0
CLEAN = blobs(120).assign(smoker=IS_SMOKER, y=np.arange(120) >= 60)


@pytest.mark.parametrize("size", [300, 1 << 20])
@pytest.mark.parametrize(
    ("first", "later"),
    [(("FALSE", "TRUE"), ("False", "true")), (("no", "yes"), ("NO", "Yes")), (("false", "true"), ("0", "1"))],
)
def test_a_column_takes_the_spelling_that_comes_first(cli, block_size, size, first, later):
    def spelt(truth, is_later):
        return np.where(is_later, np.take(later, truth.astype(int)), np.take(first, truth.astype(int)))

    block_size(size)
    is_later = np.arange(120) % 60 >= 25
    mixed = CLEAN.assign(smoker=spelt(IS_SMOKER, is_later), y=spelt(CLEAN.y.to_numpy(), is_later))
    alike = CLEAN.assign(smoker=spelt(IS_SMOKER, False), y=spelt(CLEAN.y.to_numpy(), False))
    found, expected = (cli.fit(write("t.csv", frame), *NAMED) for frame in (mixed, alike))
    assert found["categories"] == {"smoker": list(first)}
    assert [entry["name"] for entry in found["classes"]] == list(first)
    np.testing.assert_allclose(found["covariance"], expected["covariance"], rtol=1e-10)


def test_exact_labels_keeps_them_apart(cli):
    frame = blobs(90).assign(y=["TRUE", "True", "1"] * 30)
    assert len(cli.fit(write("t.csv", frame), "--exact-labels")["classes"]) == 3


@pytest.mark.parametrize("options", [NAMED, ("-l", "y"), ("-l", "y", "--features", "v0,smoker")])
def test_true_and_false_match_one_and_nought_in_a_later_file(cli, options):
    numbers = CLEAN.astype({"smoker": int, "y": int})
    files = write("words.csv", CLEAN), write("numbers.csv", numbers)
    mixed = write(
        "mixed.csv", numbers.astype({"smoker": object}).assign(smoker=[*IS_SMOKER[:50], *numbers.smoker[50:]])
    )
    for trained in files:
        model = cli.train(trained, *options)
        assert len({cli("error-rate", model, data).out for data in (*files, mixed)}) == 1


def test_a_level_in_another_case_matches_only_if_that_is_clear(cli):
    model = cli.train(write("t.csv", CLEAN.assign(smoker=["AA", "Aa", "bb"] * 40)), *NAMED)
    scores = cli.classify(
        model, write("q.csv", "smoker,v0,v1\nAA,0,0\nAa,0,0\nbb,0,0\nBB,0,0\naa,0,0\nNA,0,0\n")
    ).p_True
    assert scores.nunique() == 4
    assert (scores[3], scores[4]) == (scores[2], scores[5])
