"""`classify` on a terminal: the first rows, and the counts."""

from collections.abc import Sequence

import numpy as np

from bayescli.model.model import Model
from bayescli.names import counted, shortened
from bayescli.reports.data.predictions import as_frame
from bayescli.reports.numbers import number, percent
from bayescli.reports.text.model import cost_lines
from bayescli.reports.text.page import Grid, Page, heading, remark
from bayescli.results import Scored

SHOWN_ROWS = 20  # so that the counts still fit the screen
CELL_LETTERS = 40  # half a line
LISTED_CLASSES = 12  # with more, only the classes that were decided are listed


class Preview:
    """What a terminal shows of the scored blocks, gathered as they come."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._names: Sequence[str] = ()
        self._rows: list[list[str]] = []
        self._text_columns: Sequence[int] = ()
        self._counts = np.zeros(len(model.classes) + 1, int)  # by class, and last the undecided

    def add(self, scored: Scored) -> None:
        self._names = scored.names
        self._counts += np.bincount(scored.predictions.decisions, minlength=len(self._counts))
        frame = as_frame(scored).head(SHOWN_ROWS - len(self._rows))
        self._text_columns = [j for j, dtype in enumerate(frame.dtypes, start=1) if not dtype.is_numeric()]
        for row in frame.iter_rows():
            self._rows.append([str(len(self._rows) + 1), *map(_cell, row)])

    def page(self) -> Page:
        total = int(self._counts.sum())
        yield Grid(["Row", *self._names], self._rows, text_columns=self._text_columns)
        if total > len(self._rows):
            yield remark(f"The first {len(self._rows)} of {total:,} rows. CSV and JSON output have them all.")
        if total > 1:
            yield heading(f"Decisions on {counted(total, 'row')}")
            yield self._decisions(total)
        yield from cost_lines(self._model)

    def _decisions(self, total: int) -> Grid:
        classes = self._model.classes
        *by_class, undecided = self._counts.tolist()
        lists_all = len(classes) <= LISTED_CLASSES
        counts = [(name, rows) for name, rows in zip(classes, by_class, strict=True) if rows or lists_all]
        if undecided:
            counts.append(("(undecided)", undecided))
        return Grid(
            ["Decision", "Rows", "Share"], [[name, f"{rows:,}", percent(rows / total)] for name, rows in counts]
        )


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return number(value)
    return shortened(str(value), CELL_LETTERS)
