"""What every kind of table offers: named columns, a look at its first rows, and all its rows in blocks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayescli.arrays import Array, Mask
from bayescli.errors import DataError, Place
from bayescli.names import NameIndex, Names, listed, shortened
from bayescli.options import ReadOptions
from bayescli.tables.frame import ALL_ROWS, Coded, Frame, Locate, SkippedLine
from bayescli.tables.spelling import Spelling

if TYPE_CHECKING:
    import polars as pl


HEAD_ROWS, HEAD_CELLS, LEAST_HEAD_ROWS = 10_000, 200_000, 30
LONG_HEAD_CELLS = 2_000_000


@dataclass(frozen=True)
class Request:
    """The positions of the columns to read as numbers, as text, and as they were written."""

    numbers: Sequence[int] = ()
    texts: Sequence[int] = ()
    carried: Sequence[int] = ()

    @property
    def columns(self) -> list[int]:
        """Every column that is read in some way, in the order of the table."""
        return sorted({*self.numbers, *self.texts, *self.carried})


@dataclass(frozen=True, eq=False)
class Block:
    x: Array  # (rows, requested numbers), NaN where missing
    sums: Array  # of each column's known cells
    complete: bool  # whether x has no NaN
    texts: Mapping[int, Coded]
    carried: Sequence[pl.Series]
    locate: Locate
    skipped: Sequence[SkippedLine] = ()


@dataclass(frozen=True)
class PendingBlock:
    read: Callable[[], Block]  # any thread may call it
    progress: float | None  # the share of the table up to here
    last: bool


@dataclass(frozen=True, eq=False)
class Head:
    """The first rows of some columns. They are the same rows in every format."""

    values: Array  # (rows, columns), NaN where a cell is no number
    is_text: Mask
    is_empty: Mask
    cells: Callable[[int], Coded]  # by position in the table
    locate: Locate


class Table(ABC):
    name: str
    columns: Names  # empty for a column with no name
    options: ReadOptions
    decimal = "."
    headerless = False
    is_file = True

    @abstractmethod
    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        """At least one block."""

    @abstractmethod
    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        """At least that many rows if the table has them, without using them up."""

    def close(self) -> None:  # noqa: B027
        """Let go of a source that is not read to its end."""

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.options, self.decimal)

    @cached_property
    def titles(self) -> Names:
        """What options and messages call each column."""
        return tuple(name or f"column {j + 1}" for j, name in enumerate(self.columns))

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.titles)

    def find(self, names: Sequence[str], remedy: str = "") -> list[int]:
        """The position of each column, which must be there, and only once."""
        matches = [self.index.matches(name) for name in names]
        if absent := [name for name, found in zip(names, matches, strict=True) if not found]:
            known = "with no header, its columns are" if self.headerless else "its columns are"
            raise DataError(f"{self.name} has no column {listed(absent)}; {known} {listed(self.titles, 30)}.", remedy)
        for name, found in zip(names, matches, strict=True):
            if len(found) > 1:
                numbers = " and ".join(str(j + 1) for j in found[:2])
                raise DataError(f"{self.name} has the name '{name}' on columns {numbers}.", "Rename one of them.")
        if len({found[0] for found in matches}) < len(set(names)):
            fact = f"{self.name} has one column for two names that differ only in case, among {listed(names)}."
            raise DataError(fact)
        return [found[0] for found in matches]

    def place(self, locate: Locate, row: int, column: int | None = None) -> Place:
        return Place(self.name, locate(row), None if column is None else self.titles[column])

    def head(self, columns: Sequence[int], long: bool = False) -> Head:
        most_rows = LONG_HEAD_CELLS // len(self.columns) if long else min(HEAD_ROWS, HEAD_CELLS // len(self.columns))
        most_rows = max(most_rows, LEAST_HEAD_ROWS)
        frame = self._first_rows(columns, most_rows)
        rows = np.arange(min(len(frame), most_rows))

        def cells(j: int) -> Coded:
            return frame.coded(j, slice(len(rows)))

        values = np.array(frame.numbers[: len(rows)], order="F")
        is_text, has_words = np.zeros((2, len(columns)), bool)
        for i, j in enumerate(columns):
            if j in frame.untyped and len(unread := np.flatnonzero(np.isnan(values[:, i]))):
                words = self.spelling.known(frame.coded(j, unread))
                known = np.delete(rows, unread[words.codes < 0])
                has_words[i] = bool(words.names)
                is_text[i] = has_words[i] and self.spelling.is_text(frame.coded(j, known[:: len(known) // 500 + 1]))
                values[unread, i] = np.nan if is_text[i] else self.spelling.numbers(words)
        values = self.spelling.without_sentinels(np.clip(values, -1e300, 1e300))  # reading will report an infinity
        return Head(values, is_text, np.isnan(values).all(axis=0) & ~has_words, cells, frame.locate)

    def _block(self, frame: Frame, request: Request) -> Block:
        x = self.spelling.without_sentinels(self._numbers(frame, request.numbers))
        # One pass tells that the numbers are finite, and gives the sums that expose a totals row.
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.einsum("nd->d", x)
            complete = bool(np.isfinite(sums).all())
            if not complete:
                if np.isinf(x).any():
                    row, j = np.argwhere(np.isinf(x))[0]
                    place = self.place(frame.locate, row, request.numbers[j])
                    fact = f"The value is infinite ({x[row, j]})."
                    raise DataError(fact, "Correct it, or empty the cell.", place=place)
                sums = np.einsum("nd->d", np.fmax(x, 0) + np.fmin(x, 0))
        texts = {j: frame.coded(j, ALL_ROWS) for j in request.texts}
        return Block(x, sums, complete, texts, frame.carried, frame.locate, frame.skipped)

    def _numbers(self, frame: Frame, columns: Sequence[int]) -> Array:
        """The frame reads plain numbers. Any other cell is missing, a number spelt another way, or a fault."""
        x = frame.numbers
        untyped, faults = frame.untyped, []
        for i, j in enumerate(columns if untyped else ()):
            if j in untyped and len(rows := np.flatnonzero(np.isnan(x[:, i]))):
                cells = frame.coded(j, rows)
                known = self.spelling.known(cells)
                values = self.spelling.numbers(known, allow_truth=len(rows) == len(frame))
                if (unread := np.isnan(values) & (known.codes >= 0)).any():
                    faults.append((int(rows[unread.argmax()]), j, known.names[known.codes[unread.argmax()]]))
                x = x if x.flags.writeable else x.copy(order="F")
                x[rows, i] = values
                self._saw_missing(j, cells.take(known.codes < 0).names)
        if faults:
            row, j, cell = min(faults)
            remedy = "Delete the repeated header." if cell == self.columns[j] else self.spelling.remedy(cell)
            raise DataError(f"'{shortened(cell)}' is not a number.", remedy, place=self.place(frame.locate, row, j))
        return x

    def _saw_missing(self, column: int, spellings: Names) -> None:  # noqa: B027
        """A parser is quicker once it is told how a column spells its missing cells."""
