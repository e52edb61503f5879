"""Rows as a parser or a library holds them, behind the few questions that a table asks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Carried, Indices, Mask
from bayescli.names import Names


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


class Frame(ABC):
    """Columns go by their position in the table."""

    rows: int

    @abstractmethod
    def untyped(self, columns: Sequence[int]) -> list[int]:
        """Those of the columns whose type is no kind of number."""

    @abstractmethod
    def floats(self, columns: Sequence[int], decimal: str) -> Array:
        """(rows, columns), with NaN for every cell that is not plainly a number."""

    @abstractmethod
    def coded(self, column: int, rows: Indices | slice | None = None) -> Coded:
        """As text. A whole number has no decimals, as a hole turns a column of them to floats."""

    @abstractmethod
    def blank(self, column: int) -> Mask: ...

    @abstractmethod
    def carried(self, column: int) -> Carried: ...
