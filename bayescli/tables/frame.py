"""The one form in which every source hands over its rows."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from itertools import compress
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
        """The number of rows that have each name."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def respelt(self, spelling: Callable[[str], str | None]) -> Coded:
        """Return the column with its names spelt anew and sorted. Equal names are joined, and None means missing."""
        spelt = [spelling(name) for name in self.names]
        names = sorted({name for name in spelt if name is not None})
        code_of: dict[str | None, int] = {name: code for code, name in enumerate(names)}
        new_codes = np.array([*(code_of.get(name, -1) for name in spelt), -1])
        return Coded(tuple(names), new_codes.take(self.codes))

    def take(self, rows: Indices | Mask | slice) -> Coded:
        """Return those rows, with only the names that they have."""
        taken = Coded(self.names, self.codes[rows])
        present = taken.counts > 0
        if present.all():
            return taken
        new_codes = np.append(np.cumsum(present) - 1, -1)
        return Coded(tuple(compress(self.names, present)), new_codes[taken.codes])

    def first_row(self, codes: Sequence[int] | Indices) -> int:
        """Return the first row that has one of the codes."""
        return int(np.isin(self.codes, codes).argmax())


@dataclass(frozen=True, eq=False)
class Frame:
    """Some rows as they come from any source, before the spelling of their cells is judged.

    Columns go by their position in the table.
    """

    numbers: Array  # (rows, columns requested as numbers), NaN for every cell that is not plainly a number
    untyped: Set[int]  # the columns of `numbers` that the source holds as something else, such as text
    is_single: Mask  # for each column of `numbers`, whether the source holds it in single precision
    coded: Callable[[int, Rows], Coded]  # gives some rows of a column as text
    carried: Sequence[pl.Series]
    locate: Locate

    def __len__(self) -> int:
        return len(self.numbers)
