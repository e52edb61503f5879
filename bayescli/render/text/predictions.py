"""`classify` on a terminal: the first rows, and the counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayescli.arrays import Indices
from bayescli.model.model import Model
from bayescli.model.prediction import Scores
from bayescli.names import counted, shortened
from bayescli.render.numbers import number, percent
from bayescli.render.text.model import cost_lines
from bayescli.render.text.page import Grid, Page, heading, remark

SHOWN_ROWS = 20


@dataclass
class Preview:
    model: Model
    names: Sequence[str] = ()
    rows: list[list[str]] = field(default_factory=list)
    words: int = 0
    counts: Indices | int = 0  # by class, and last the undecided

    def add(self, names: Sequence[str], carried: Sequence[Any], scores: Scores) -> None:
        classes = [*self.model.classes, ""]
        self.names, self.words = names, len(carried) + 1
        self.counts += np.bincount(scores.decisions, minlength=len(classes))
        size = min(len(scores.decisions), SHOWN_ROWS - len(self.rows))
        texts = [
            [shortened("" if c is None else str(c), 40) for c in column.head(size).to_list()] for column in carried
        ]
        for i in range(size):
            cells = [*(column[i] for column in texts), classes[scores.decisions[i]]]
            self.rows.append([str(len(self.rows) + 1), *cells, *(number(column[i]) for column in scores.numbers)])

    def page(self) -> Page:
        counts = np.asarray(self.counts).tolist()
        total = sum(counts)
        yield Grid(["Row", *self.names], self.rows, words=range(1, self.words + 1))
        if total > len(self.rows):
            yield remark(f"The first {len(self.rows)} of {total:,} rows. CSV and JSON output have them all.")
        if total > 1:
            yield heading(f"Decisions on {counted(total, 'row')}")
            decided = zip([*self.model.classes, "(undecided)"], counts, strict=True)
            always = len(self.model.classes) if len(self.model.classes) <= 12 else 0
            rows = [[name, f"{n:,}", percent(n / total)] for k, (name, n) in enumerate(decided) if n or k < always]
            yield Grid(["Decision", "Rows", "Share"], rows)
        yield from cost_lines(self.model)
