"""`classify` on a terminal: the first rows, and the counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayescli.arrays import Indices
from bayescli.model.model import Model
from bayescli.names import counted, shortened
from bayescli.reports.data.predictions import as_frame
from bayescli.reports.numbers import number, percent
from bayescli.reports.text.model import cost_lines
from bayescli.reports.text.page import Grid, Page, heading, remark
from bayescli.results import Scored

SHOWN_ROWS = 20


@dataclass
class Preview:
    model: Model
    names: Sequence[str] = ()
    rows: list[list[str]] = field(default_factory=list)
    words: Sequence[int] = ()
    counts: Indices | int = 0  # by class, and last the undecided

    def add(self, scored: Scored) -> None:
        self.names = scored.names
        self.counts += np.bincount(scored.predictions.decisions, minlength=len(self.model.classes) + 1)
        frame = as_frame(scored).head(SHOWN_ROWS - len(self.rows))
        self.words = [j for j, dtype in enumerate(frame.dtypes, start=1) if not dtype.is_numeric()]
        for row in frame.iter_rows():
            cells = (
                number(cell) if isinstance(cell, float) else "" if cell is None else shortened(str(cell), 40)
                for cell in row
            )
            self.rows.append([str(len(self.rows) + 1), *cells])

    def page(self) -> Page:
        counts = np.asarray(self.counts).tolist()
        total = sum(counts)
        yield Grid(["Row", *self.names], self.rows, words=self.words)
        if total > len(self.rows):
            yield remark(f"The first {len(self.rows)} of {total:,} rows. CSV and JSON output have them all.")
        if total > 1:
            yield heading(f"Decisions on {counted(total, 'row')}")
            decided = zip([*self.model.classes, "(undecided)"], counts, strict=True)
            always = len(self.model.classes) if len(self.model.classes) <= 12 else 0
            rows = [[name, f"{n:,}", percent(n / total)] for k, (name, n) in enumerate(decided) if n or k < always]
            yield Grid(["Decision", "Rows", "Share"], rows)
        yield from cost_lines(self.model)
