"""What every kind of table offers: named columns, a look at its first rows, and all its rows in blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.errors import DataError, NotANumberError, Place
from bayescli.names import NameIndex, Names, listed, shortened
from bayescli.options import ReadOptions
from bayescli.tables.frame import ALL_ROWS, Coded, Frame, Locate
from bayescli.tables.spelling import Spelling

if TYPE_CHECKING:
    import polars as pl


HEAD_ROWS = 10_000  # enough to tell what kind a column is
HEAD_CELLS = 200_000  # a wide table gets fewer rows, so that the look at them stays quick
LONG_HEAD_CELLS = 2_000_000  # a column that starts empty is followed further, while memory stays bounded
MIN_HEAD_ROWS = 30  # fewer say too little, however wide the table
JUDGED_CELLS = 500  # telling text from numbers takes a pattern for each cell, so it looks at a spread of them
MAX_HEAD_VALUE = 1e300  # the head clips an infinity, which is reported with its place once its block is read
MAX_LISTED_COLUMNS = 30  # a longer list would bury the message

_spelling = lru_cache(Spelling)


@dataclass(frozen=True)
class Request:
    """The positions of the columns to read as numbers, as text, as they were written, and as text in a few rows."""

    numbers: Sequence[int] = ()
    texts: Sequence[int] = ()
    carried: Sequence[int] = ()
    sampled: Sequence[int] = ()

    @property
    def columns(self) -> list[int]:
        """Every column that is read in some way, in the order of the table."""
        return sorted({*self.numbers, *self.texts, *self.carried, *self.sampled})


@dataclass(frozen=True)
class SkippedRun:
    """Lines below the header that gave no row."""

    lines: range
    looks_like_data: bool


@dataclass(frozen=True, eq=False)
class Block:
    """Some consecutive rows of a table, in the forms that a `Request` asked for."""

    x: Array  # (rows, requested numbers), NaN where missing
    sums: Array  # of each column's known cells
    complete: bool  # whether x has no NaN
    texts: Mapping[int, Coded]
    carried: Sequence[pl.Series]
    locate: Locate
    sampled: Mapping[int, Callable[[Indices], Coded]]  # each gives some rows of a column
    skipped: Sequence[SkippedRun] = ()


@dataclass(frozen=True)
class PendingBlock:
    """A block that is cut from its source, but not yet parsed."""

    read: Callable[[], Block]  # any thread may call it
    progress: float | None  # the share of the table up to here
    last: bool


@dataclass(frozen=True, eq=False)
class Head:
    """The first rows of some columns. They are the same rows in every format."""

    values: Array  # (rows, columns), NaN where a cell is no number
    is_text: Mask
    has_words: Mask  # whether some cell is neither a number nor missing
    cells: Callable[[int], Coded]  # by position in the table
    locate: Locate

    @property
    def is_empty(self) -> Mask:
        return np.asarray(np.isnan(self.values).all(axis=0) & ~self.has_words)


class Table(ABC):
    """Any input, as named columns whose rows are read once, in blocks."""

    name: str
    columns: Names  # empty for a column with no name
    options: ReadOptions
    decimal = "."
    headerless = False
    is_file = True
    nominal: Set[int] = frozenset()  # the columns that the source declares to be categories, even if of digits
    scales: Set[int] = frozenset()  # those of them whose levels are labels for numbers

    @abstractmethod
    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        """Yield all the rows in order, in at least one block."""

    @abstractmethod
    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        """Return at least that many rows, with the columns as numbers. The rows stay to be read again."""

    @property
    def spelling(self) -> Spelling:
        return _spelling(self.options, self.decimal)

    @cached_property
    def titles(self) -> Names:
        """What options and messages call each column."""
        return titles_of(self.columns)

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.titles)

    def find(self, names: Sequence[str], remedy: str = "") -> list[int]:
        """Return the position of each column, which must be there, and only once."""
        matches = [self.index.matches(name) for name in names]
        if absent := [name for name, found in zip(names, matches, strict=True) if not found]:
            known = "with no header, its columns are" if self.headerless else "its columns are"
            fact = f"{self.name} has no column {listed(absent)}; {known} {listed(self.titles, MAX_LISTED_COLUMNS)}."
            raise DataError(fact, remedy)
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
        """Return the first rows of the columns, and what kind each column seems to be."""
        width = len(self.columns)
        most_rows = LONG_HEAD_CELLS // width if long else min(HEAD_ROWS, HEAD_CELLS // width)
        most_rows = max(most_rows, MIN_HEAD_ROWS)
        frame = self._first_rows(columns, most_rows)
        values = np.array(frame.numbers[:most_rows], order="F")
        is_text = np.array([column in self.nominal for column in columns], bool)
        has_words = np.zeros(len(columns), bool)
        for i, column, unread in _unread_cells(frame, columns, values):
            others = self.spelling.known(frame.coded(column, unread))
            if not others.names:
                continue
            known = np.delete(np.arange(len(values)), unread[others.codes < 0])
            judged = known[:: len(known) // JUDGED_CELLS + 1]
            is_text[i] |= self.spelling.is_text(frame.coded(column, judged))
            if not is_text[i]:
                values[unread, i] = self.spelling.numbers(others)
            has_words[i] = np.isnan(values[unread[others.codes >= 0], i]).any()
        values = self.spelling.without_sentinels(np.clip(values, -MAX_HEAD_VALUE, MAX_HEAD_VALUE), frame.is_single)
        return Head(values, is_text, has_words, lambda column: frame.coded(column, slice(len(values))), frame.locate)

    def _block(self, frame: Frame, request: Request) -> Block:
        x = self.spelling.without_sentinels(self._numbers(frame, request.numbers), frame.is_single)
        # One pass tells that the numbers are finite, and gives the sums that expose a totals row.
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.einsum("nd->d", x)
            complete = bool(np.isfinite(sums).all())
            if not complete:
                self._check_finite(x, request.numbers, frame.locate)
                sums = np.einsum("nd->d", np.fmax(x, 0) + np.fmin(x, 0))  # these two turn NaN into 0
        texts = {column: frame.coded(column, ALL_ROWS) for column in request.texts}
        sampled: dict[int, Callable[[Indices], Coded]] = {j: partial(frame.coded, j) for j in request.sampled}
        return Block(x, sums, complete, texts, frame.carried, frame.locate, sampled)

    def _check_finite(self, x: Array, columns: Sequence[int], locate: Locate) -> None:
        if np.isinf(x).any():
            row, i = np.argwhere(np.isinf(x))[0].tolist()
            place = self.place(locate, row, columns[i])
            raise DataError(f"The value is infinite ({x[row, i]}).", "Correct it, or empty the cell.", place=place)

    def _numbers(self, frame: Frame, columns: Sequence[int]) -> Array:
        """Return the frame's numbers with those that are spelt unusually, and refuse the first cell that is none."""
        x = frame.numbers
        faults = []
        for i, column, unread in _unread_cells(frame, columns, frame.numbers):
            cells = frame.coded(column, unread)
            known = self.spelling.known(cells)
            are_others_binary = bool(known.names and np.isin(np.delete(x[:, i], unread), (0, 1)).all())
            values = self.spelling.numbers(known, allow_booleans=are_others_binary)
            is_fault = np.isnan(values) & (known.codes >= 0)
            if is_fault.any():
                first = is_fault.argmax()
                faults.append((int(unread[first]), column, known.names[known.codes[first]]))
            if not x.flags.writeable:
                x = x.copy(order="F")
            x[unread, i] = values
            self._saw_missing(column, cells.take(known.codes < 0).names)
        if faults:
            row, column, cell = min(faults)
            remedy = "Delete the repeated header." if cell == self.columns[column] else self.spelling.remedy(cell)
            place = self.place(frame.locate, row, column)
            raise NotANumberError(f"'{shortened(cell)}' is not a number.", remedy, place=place)
        return x

    def _saw_missing(self, column: int, spellings: Names) -> None:  # noqa: B027
        """Hear how a column spells its missing cells, which spares a parser a second pass over later blocks."""


def titles_of(columns: Names) -> Names:
    """Return the names of the columns, with "column 3" for a third one that has none."""
    return tuple(name or f"column {j + 1}" for j, name in enumerate(columns))


def _unread_cells(frame: Frame, columns: Sequence[int], values: Array) -> Iterator[tuple[int, int, Indices]]:
    """Yield each untyped column that has gaps in `values`: its place there, its place in the table, and those rows."""
    for i, column in enumerate(columns):
        if column in frame.untyped:
            rows = np.flatnonzero(np.isnan(values[:, i]))
            if len(rows):
                yield i, column, rows
