"""Rows that start with #, rows of empty cells, and notes: which are data does not depend on where they stand."""

import numpy as np
import pandas as pd
import pytest
from support import blobs, write

SHARED = "--covariance", "shared"


def counts(model):
    return {entry["name"]: entry["count"] for entry in model["classes"]}


@pytest.mark.parametrize("name", ["#1", "#red"])
@pytest.mark.parametrize("sizes", [[320, 320, 60], [90, 90, 5]])
def test_a_class_may_start_with_a_hash(cli, name, sizes):
    frame = blobs(sum(sizes)).assign(y=np.repeat(["none", "other", name], sizes))[["y", "v0", "v1"]]
    assert counts(cli.fit(write("t.csv", frame), "-l", "y", *SHARED))[name] == sizes[2]


@pytest.mark.parametrize("rows", [1, 15])
def test_a_known_class_after_a_hash_is_commented_out(cli, rows):
    header, *lines = blobs(60)[["y", "v0", "v1"]].to_csv(index=False).splitlines(keepends=True)
    text = header + "".join("#" * (3 <= i < 3 + rows) + line for i, line in enumerate(lines))
    assert counts(cli.fit(write("t.csv", text), "-l", "y", *SHARED)) == {"a": 30 - rows, "b": 30}


def test_a_count_keeps_the_hash_in_its_name(cli):
    frame = blobs(60).assign(v0=np.arange(60) * 7 % 5).rename(columns={"v0": "# rooms"})
    assert cli.fit(write("t.csv", frame), *SHARED)["features"] == ["# rooms", "v1"]


def test_a_name_matches_with_or_without_the_mark_of_a_header(cli):
    frame = blobs(60).rename(columns={"v0": "# rooms"})
    assert cli.fit(write("t.csv", frame), *SHARED, "--features", "# rooms,v1")["features"] == ["# rooms", "v1"]
    model = cli.train("t.csv", *SHARED)
    moved = write("moved.csv", frame[["v1", "# rooms", "y"]])
    pd.testing.assert_frame_equal(cli.classify(model, moved), cli.classify(model, "t.csv"))


@pytest.mark.parametrize("empty", [",,", " , , ", '"","",""', '" ",\t,', ",,\u00a0"])
@pytest.mark.parametrize("rest", ["", "\n5,6,c\n"])
def test_a_row_of_empty_cells_is_skipped_whatever_else_the_file_holds(cli, empty, rest):
    model = cli.train(write("t.csv", blobs(60)), *SHARED)
    scores = cli.classify(model, write("q.csv", f"v0,v1,n\n1,2,a\n{empty}\n3,4,b\n{rest}"))
    assert "".join(scores.n) == ("abc" if rest else "ab")


NOTES = '\nMeasured in spring\n"See the field book, page 3",,\n'


@pytest.mark.parametrize("rows", range(9996, 10_001))
def test_notes_may_start_where_the_look_at_the_first_rows_ends(cli, rows):
    assert sum(counts(cli.fit(write("t.csv", blobs(rows).to_csv(index=False) + NOTES), *SHARED)).values()) == rows


def test_notes_may_start_where_a_chunk_ends(cli, block_size):
    text = blobs(20).to_csv(index=False, header=False)
    write("t.csv", "v0,v1,y\n" + text + NOTES)
    for size in range(len(text) - 2, len(text + NOTES) + 2, 3):
        block_size(size)
        assert counts(cli.fit("t.csv", *SHARED)) == {"a": 10, "b": 10}


def test_each_line_of_an_empty_run_is_counted_and_named(cli):
    model = cli.train(write("t.csv", blobs(60)), *SHARED)
    done = cli("classify", model, write("q.csv", 'v0,v1,n\n1,2,"a\n\n\nb"\n\n\n\n3,4,c\n'))
    assert "3 lines of q.csv (line 6, line 7, line 8)" in done.err
    assert '"a\n\n\nb"' in done.out
