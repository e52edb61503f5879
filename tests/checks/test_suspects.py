"""Columns and labels that are not what they seem."""

import numpy as np
from support import blobs, write

RANDOM = np.random.default_rng(0)


def with_column(name, cells):
    frame = blobs(len(cells))
    frame.insert(0, name, cells)
    return write("t.csv", frame)


def test_an_identifier_may_hold_anything_and_another_column_is_offered_ignore(cli):
    cells = [f"{600 + i}.2" if i % 10 else f"{i}/7b" for i in range(80)]
    assert cli.fit(with_column("ID", cells))["features"] == ["v0", "v1"]
    cli.refuses("train", with_column("shelf", cells), naming=["'shelf'", "line 2", "--ignore"])
    model = cli.train(write("t.csv", blobs(40)))
    assert "--ignore" not in cli.refuses("classify", model, write("q.csv", "v0,v1\n1,2\n7b,2\n"), naming=["'7b'"])
