"""Rows that are no observations: totals, summaries, headers, and lines that were skipped.

The first three stop the run, unless `exact_labels` takes the rows as they are.
"""

import re

import numpy as np

from bayescli.arrays import Array, Mask
from bayescli.errors import DataError, Listener
from bayescli.model.dataset import Dataset
from bayescli.names import counted
from bayescli.tables.table import Block, Head, Table

_TOTALS = r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|合計|合计|итого)"
_STATISTICS = r"mean|average|avg|median|mittelwert|moyenne|std\.? ?dev|standard deviation"
TOTAL = re.compile(rf"\W*({_TOTALS})\W*", re.IGNORECASE)
SUMMARY = re.compile(rf"\W*({_TOTALS}|{_STATISTICS})\W*", re.IGNORECASE)
DELETE = "Delete it or, if it is an observation, use `exact_labels`."

LAST_ROWS = 5  # a totals row may have means and spreads below it
TOTAL_ROUNDING = 5e-4  # a spreadsheet may export a sum with only four digits
LEAST_TERMS = 6  # fewer numbers can add up to another by chance
ROWS_PER_CLASS = 5  # with fewer on average, a label that comes only once is nothing unusual
NAMED_LINES = 10


class Totals:
    """Finds a row near the end of a table that is the sum of those above it, in whatever language it is labelled."""

    def __init__(self) -> None:
        self.rows = 0
        self._sums: Array | float = 0.0
        self._last_block: Block | None = None

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, block: Block) -> None:
        self.rows += len(block.x)
        self._sums = self._sums + block.sums
        if len(block.x):
            self._last_block = block

    @np.errstate(over="ignore", invalid="ignore")
    def check(self, table: Table) -> None:
        block = self._last_block
        if block is None or table.options.exact_labels or not table.is_file:
            return
        sums_above = self._sums
        for back in range(1, min(LAST_ROWS, len(block.x), self.rows - 2) + 1):
            row = len(block.x) - back
            values = np.nan_to_num(block.x[row])
            sums_above = sums_above - values
            is_sum = (values != 0) & np.isclose(values, sums_above, rtol=TOTAL_ROUNDING, atol=0)
            if 2 * is_sum.sum() > np.count_nonzero(values) and self._is_no_accident(block, row, is_sum):
                place = table.place(block.locate, row)
                raise DataError("This is a totals row: it is the sum of the rows above it.", DELETE, place=place)

    def _is_no_accident(self, block: Block, row: int, is_sum: Mask) -> bool:
        """Small whole numbers can add up by chance. A word rules that out, as do two sums of many smaller terms."""
        terms = abs(block.x[:row, is_sum])
        are_many = (terms > 0).sum(axis=0) + self.rows - len(block.x) >= LEAST_TERMS
        are_smaller = ~(terms >= abs(block.x[row, is_sum])).any(axis=0)
        words = (name for column in block.texts.values() for name in column.take(slice(row, row + 1)).names)
        return bool((are_many & are_smaller).sum() >= 2) or any(TOTAL.fullmatch(word) for word in words)


class SkippedLines:
    """Where output must line up with input, every line counts. Otherwise only a row that was commented out does."""

    def __init__(self, names_every_line: bool) -> None:
        self._names_every_line = names_every_line
        self._count = 0
        self._first: list[int] = []

    def add(self, block: Block) -> None:
        for skipped in block.skipped:
            if self._names_every_line or skipped.looks_like_data:
                self._count += len(skipped.lines)
                self._first += skipped.lines[: NAMED_LINES - len(self._first)]

    def report(self, table: Table, listener: Listener) -> None:
        if not self._count:
            return
        lines = ", ".join(f"line {line}" for line in self._first)
        if self._count > NAMED_LINES:
            lines += ", ..."
        each = "Each" if self._count > 1 else "It"
        kind = "commented out"
        if self._names_every_line:
            kind = "empty, a comment or a note, so the output has no row for it"
        listener.warn(f"Skipped {counted(self._count, 'line')} of {table.name} ({lines}). {each} is {kind}.")


def check_row_names(table: Table, head: Head, column: int) -> None:
    """Refuse a row that is named Mean or Total in a column of text whose other names are mostly different."""
    if table.options.exact_labels or not table.is_file:
        return
    cells = table.spelling.labels(head.cells(column))
    summaries = [code for code, name in enumerate(cells.names) if SUMMARY.fullmatch(name)]
    others = np.delete(cells.counts, summaries)
    if summaries and others.sum() > cells.counts[summaries].sum() and len(others) >= others.sum() / 2 + 1:
        row = cells.first_row(summaries)
        fact = f"A row named '{cells.names[cells.codes[row]]}' looks like a summary of other rows."
        raise DataError(fact, DELETE, place=table.place(head.locate, row, column))


def check_first_row(table: Table, block: Block, rows: Dataset) -> None:
    """Refuse what may be a header of numbers. It passes for data, but its label comes only once."""
    was_guessed_headerless = table.headerless and table.options.header is None
    if not was_guessed_headerless or not len(rows) or len(rows) < ROWS_PER_CLASS * len(rows.classes):
        return
    if rows.number[0] == 0 and np.count_nonzero(rows.label == rows.label[0]) == 1:
        raise DataError(
            f"No other row has the label '{rows.classes[rows.label[0]]}', so this may be a header of numbers.",
            "Say which with `header` or `no_header`.",
            place=table.place(block.locate, 0),
        )
