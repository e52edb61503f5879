"""The one form in which every source hands over its rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.names import Names

if TYPE_CHECKING:
    import polars as pl

Locate = Callable[[int], str]  # gives the position of a row in its source, in words
Rows = Indices | slice
ALL_ROWS = slice(None)


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of text as its distinct names, and the place of each row's among them."""

    names: Names
    codes: Indices  # −1 where the cell is missing

    @property
    def counts(self) -> Indices:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def respelt(self, spelling: Callable[[str], str | None]) -> Coded:
        """Sorted, with names that come to be spelt alike joined. None makes a name missing."""
        spelt = [spelling(name) for name in self.names]
        names = sorted({name for name in spelt if name is not None})
        code_of: dict[str | None, int] = {name: code for code, name in enumerate(names)}
        return Coded(tuple(names), np.array([*(code_of.get(name, -1) for name in spelt), -1]).take(self.codes))

    def take(self, rows: Indices | Mask | slice) -> Coded:
        """With only the names that those rows have."""
        taken = Coded(self.names, self.codes[rows])
        present = taken.counts > 0
        names = tuple(name for name, kept in zip(self.names, present, strict=True) if kept)
        return taken if present.all() else Coded(names, np.append(np.cumsum(present) - 1, -1)[taken.codes])

    def first_row(self, names: Sequence[int] | Indices) -> int:
        return int(np.isin(self.codes, names).argmax())


@dataclass(frozen=True)
class SkippedLine:
    """A line below the header that gave no row."""

    line: int
    looks_like_data: bool


@dataclass(frozen=True, eq=False)
class Frame:
    """Some rows as they come from any source, before the spelling of their cells is judged.

    Columns go by their position in the table.
    """

    numbers: Array  # (rows, columns requested as numbers), NaN for every cell that is not plainly a number
    untyped: Set[int]  # the columns of `numbers` that the source holds as something else, such as text
    coded: Callable[[int, Rows], Coded]  # gives some rows of a column as text
    carried: Sequence[pl.Series]
    locate: Locate
    skipped: Sequence[SkippedLine] = ()

    def __len__(self) -> int:
        return len(self.numbers)
