"""Taking the last column for the label, unless it looks like something else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array
from bayescli.errors import DataError, Notice
from bayescli.jobs.data.identifiers import named_like_one, words_of
from bayescli.jobs.run.workers import Workers
from bayescli.names import counted, listed
from bayescli.tables.table import Column, Table
from bayescli.tables.text.header import LABEL_NAMES

_ALSO_OF_MEASUREMENTS = {"y", "target", "outcome"}


@dataclass(frozen=True, eq=False)
class Surveyed:
    """A column of the first block."""

    position: int
    name: str
    cells: Column
    known: Array | None  # its numbers without the holes; None if it is text

    @classmethod
    def of(cls, table: Table, position: int, cells: Column) -> Surveyed:
        values = table.as_numbers(cells)
        return cls(position, table.columns[position], cells, None if values is None else values[~np.isnan(values)])

    @property
    def empty(self) -> bool:
        return self.known is not None and not len(self.known)


def guess_label(table: Table, columns: Sequence[Surveyed], workers: Workers) -> int:
    # A column with no name and no cells is an accident of saving; one with a name was meant as the label.
    columns = [column for column in columns if column.name or not column.empty]
    if not columns:
        raise DataError(f"{table.name} has no column left for the label.", "Name one with `label`.")
    *others, last = columns

    def likely(among: Sequence[Surveyed]) -> list[str]:
        verdicts = ((column.name, *against_label(table, column)) for column in among)
        return [name for name, objection, classes in verdicts if objection is None and classes > 1]

    texts = likely([column for column in others if column.known is None])
    if objection := against_label(table, last)[0]:
        candidates = texts or likely(others[:2000])
        advice = f" The label may be {listed(candidates, 6)}." if candidates else ""
        fact = f"{table.name}: the last column, '{last.name}', {objection}, so it was not taken as the label.{advice}"
        raise DataError(fact, "Name the label with `label`.")
    if texts:
        fact = f"The label was taken to be the last column, '{last.name}'; {listed(texts, 6)} would also do."
        workers.notify(Notice(fact, "Name it with `label`.", warning=True))
    return last.position


def against_label(table: Table, column: Surveyed) -> tuple[str | None, int]:
    """What speaks against a column as the label, and its number of classes."""
    if column.known is None:
        names, codes = table.labels(column.cells)
        classes, rows = len(names), int((codes >= 0).sum())
    else:
        classes, rows = len(np.unique(column.known)), len(column.known)
    if rows == 0:
        return ("is empty" if len(column.cells) else None), 0
    if words_of(column.name) in LABEL_NAMES - _ALSO_OF_MEASUREMENTS and classes < rows:
        return None, classes

    seldom_repeated = 2 * classes > rows and rows >= 6
    kind = None
    if column.name and named_like_one(column.name) and (classes > 30 or seldom_repeated):
        kind = "an identifier"
    elif column.known is None:
        kind = "an identifier" if seldom_repeated and classes > 5 else None
    elif column.cells.dtype.kind == "f" and (column.known % 1).any():
        kind = "a measurement" if classes > 10 or 2 * classes > rows else None
    elif seldom_repeated or (classes > 30 and rows < 100 * classes):
        kind = "a measurement"
    detail = f"{counted(classes, 'distinct value')} in {counted(rows, 'row')}"
    return (f"looks like {kind} ({detail})" if kind else None), classes
