"""Rows that are no observations (totals, summaries, headers), and labels that are slips.

Each stops the run. `exact_labels` takes the rows as they are.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.errors import DataError, Notice, Place
from bayescli.fit.summary import Summary
from bayescli.jobs.run.workers import Workers
from bayescli.model.model import indicator
from bayescli.names import Names, alike_spellings, counted, listed, positions
from bayescli.tables.table import Block, Column, Table

_TOTALS = r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|合計|合计|итого)"
_STATISTICS = r"mean|average|avg|median|mittelwert|moyenne|std\.? ?dev|standard deviation"
TOTAL = re.compile(rf"\W*({_TOTALS})\W*", re.IGNORECASE)
SUMMARY = re.compile(rf"\W*({_TOTALS}|{_STATISTICS})\W*", re.IGNORECASE)

LAST_ROWS = 5  # a totals row may have means and spreads below it
DELETE = "Delete it or, if it is an observation, use `exact_labels`."


class Totals:
    """Finds a row near the end of a table that is the sum of those above it, in whatever language it is labelled."""

    def __init__(self) -> None:
        self.rows = 0
        self._sums: Array | float = 0.0
        self._end: Block | None = None

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, block: Block) -> None:
        self.rows, self._sums = self.rows + len(block.x), self._sums + block.sums
        self._end = block if len(block.x) else self._end

    @np.errstate(over="ignore", invalid="ignore")
    def check(self, table: Table) -> None:
        block, above = self._end, self._sums
        if block is None or table.reading.exact_labels:
            return
        for back in range(1, min(LAST_ROWS, len(block.x), self.rows - 2) + 1):
            row = len(block.x) - back
            values = np.nan_to_num(block.x[row])
            above = above - values
            matching = (values != 0) & np.isclose(values, above, rtol=5e-4, atol=0)
            if 2 * matching.sum() <= np.count_nonzero(values):
                continue
            # Small whole numbers can add up by chance. A word rules that out, as do two sums of many smaller terms.
            terms = abs(block.x[:row, matching])
            many = (terms > 0).sum(axis=0) + self.rows - len(block.x) >= 6
            smaller = ~(terms >= abs(values[matching])).any(axis=0)
            cells = (column.head(row + 1).to_list()[-1] for column in (*block.texts.values(), *block.carried))
            if (many & smaller).sum() >= 2 or any(TOTAL.fullmatch(str(cell)) for cell in cells):
                place = table.place(block.locate, row)
                raise DataError("This is a totals row: it is the sum of the rows above it.", DELETE, place=place)


def check_row_names(table: Table, j: int, column: Column) -> None:
    """Refuse a row that is named Mean or Total in a previewed column whose other names are all different."""
    if table.reading.exact_labels or column.dtype.kind != "O" or len(column) > 10_000:
        return
    names, codes = table.labels(column)
    summaries = np.isin(codes, [code for code, name in enumerate(names) if SUMMARY.fullmatch(name)])
    others = codes[~summaries & (codes >= 0)]
    if summaries.any() and len(others) > summaries.sum() and len(np.unique(others)) >= 0.5 * len(others) + 1:
        row = int(summaries.argmax())
        fact = f"A row named '{names[codes[row]]}' looks like a summary of other rows."
        raise DataError(fact, DELETE, place=table.place(table.locate_previewed, row, j))


def check_first_row(table: Table, classes: Names, label: Indices, first_seen: Mapping[str, Place]) -> None:
    """A header of numbers passes for data, but its label comes only once."""
    guessed = table.headerless and table.reading.header is None
    if guessed and len(label) >= 5 * len(classes) > 0 and (label == label[0]).sum() == 1:
        raise DataError(
            f"No other row has the label '{classes[label[0]]}', so this may be a header of numbers.",
            "Say which with `header` or `no_header`.",
            place=first_seen[classes[label[0]]],
        )


def check_labels(summary: Summary, workers: Workers) -> None:
    moments, first_seen = summary.moments, summary.first_seen
    rows = dict(zip(moments.classes, moments.rows.tolist(), strict=True))
    for rare, common in alike_spellings(rows):
        fact = f"'{rare}' ({counted(rows[rare], 'row')}) looks like a slip for '{common}' ({rows[common]:,})."
        if 5 * rows[rare] < rows[common] or rare.removesuffix(".0") == common.removesuffix(".0"):
            raise DataError(fact, "Correct it, or keep it as a class with `exact_labels`.", place=first_seen[rare])
        workers.notify(Notice(f"'{rare}' and '{common}' were kept as two classes ({first_seen[rare]}).", warning=True))
    lone = [name for name, count in rows.items() if count == 1]
    for name in lone:
        if SUMMARY.fullmatch(name) or name == summary.roles.label:
            fact = f"The only row labelled '{name}' looks like a header or a summary of other rows."
            raise DataError(fact, DELETE, place=first_seen[name])
    if lone and summary.roles.weights is None:
        fact = f"Only one row is labelled {listed(lone)} ({first_seen[lone[0]]}). Check the spelling."
        workers.notify(Notice(fact, warning=True))


def check_levels(summary: Summary) -> None:
    moments = summary.moments
    for column in summary.roles.categorical:
        levels = summary.levels(column)
        shares = moments.mean[:, positions([indicator(column, level) for level in levels], moments.features)]
        weights = dict(zip(levels, (moments.weight @ shares).tolist(), strict=True))
        for rare, common in alike_spellings(weights):
            if 5 * weights[rare] < weights[common]:
                fact = f"In the column '{column}', '{rare}' looks like a slip for '{common}'."
                raise DataError(fact, "Correct it, or keep it as a level with `exact_labels`.")
