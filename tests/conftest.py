import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayescli.cli import process
from bayescli.cli.app import run
from bayescli.tables.text import cutting


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Cli:
    """The command, run in this process."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments, status=0):
        outcome = Outcome(run(list(map(str, arguments))), *self._capture.readouterr())
        assert outcome.status in np.atleast_1d(status), outcome.err
        return outcome

    def refuses(self, *arguments, naming, status=1):
        message = self(*arguments, status=status).err
        assert all(word in message for word in naming), message
        return message

    def train(self, *arguments, to="model.json"):
        self("train", *arguments, "-q", "-o", to)
        return to

    def fit(self, *arguments):
        return json.loads(self("train", *arguments, "-q").out)

    def classify(self, *arguments):
        return pd.read_csv(io.StringIO(self("classify", *arguments).out), dtype=str, keep_default_na=False)

    def report(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").out)


@pytest.fixture
def cli(capfd, monkeypatch):
    monkeypatch.setattr(process, "prepare_for_data", lambda: None)
    return Cli(capfd)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(tmp_path)


@pytest.fixture
def block_size(monkeypatch):
    """Set the size of the pieces of text, so that a small file has many."""

    def set_size(size):
        monkeypatch.setattr(cutting, "CHUNK_BYTES", size)

    return set_size


@pytest.fixture(params=range(4))
def random(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def drawn(monkeypatch):
    """The axes of every plot that is made."""
    from bayescli.reports.plots import canvas

    found = []
    picture = canvas.picture

    def picture_and_kept(draw, *arguments):
        def draw_and_keep(axes):
            draw(axes)
            found.append(axes)

        return picture(draw_and_keep, *arguments)

    monkeypatch.setattr(canvas, "picture", picture_and_kept)
    return found
