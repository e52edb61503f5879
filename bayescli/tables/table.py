"""What every kind of table offers: named columns, and its rows in blocks."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayescli.arrays import Array, Indices, Mask
from bayescli.errors import DataError, Place
from bayescli.names import Directory, Names, listed, shortened, tidy
from bayescli.tables.options import Reading
from bayescli.tables.spelling import MISSING, MISSING_LABELS, mostly_numbers, number_in

Column = Any  # a pandas Series or, if carried from a file, a Polars one
Locate = Callable[[int], str]  # from a row of a block to its position in the source, in words

_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Wanted:
    """The positions of the columns to read as numbers, as names, and as they were written."""

    numbers: Sequence[int] = ()
    texts: Sequence[int] = ()
    carried: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Block:
    x: Array  # (rows, wanted numbers), NaN where missing
    sums: Array  # of each column's known cells
    complete: bool  # if x has no NaN
    texts: Mapping[int, Column]
    carried: Sequence[Column]
    locate: Locate
    gaps: Sequence[tuple[int, int]] = ()  # each empty row: how many rows come before it, and its line

    def holes(self, names: Names) -> dict[str, Mask]:
        """Where the first columns of numbers, which have these names, are missing; only for those that have any."""
        if self.complete:
            return {}
        holes = np.isnan(self.x[:, : len(names)])
        return {names[j]: holes[:, j] for j in np.flatnonzero(holes.any(axis=0))}


@dataclass(frozen=True)
class Part:
    read: Callable[[], Block]  # any thread may call it
    share: float | None  # of the table, up to here
    last: bool


class Table(ABC):
    name: str
    columns: Names
    reading: Reading
    decimal = "."
    headerless = False

    @abstractmethod
    def parts(self, wanted: Wanted, most_rows: int) -> Iterator[Part]:
        """At least one part, of about `most_rows` rows at most."""

    @abstractmethod
    def preview(self, glance: bool = False) -> list[Column]:
        """The columns of the first block, or at a `glance` of its first rows, each typed by its content."""

    @abstractmethod
    def locate_previewed(self, row: int) -> str:
        """The position of a row of the last preview."""

    def close(self) -> None:  # noqa: B027
        """Let go of a source that is not read to its end."""

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.columns)

    def find(self, names: Sequence[str], remedy: str = "") -> list[int]:
        """The position of each column, which must be there, and only once."""
        matches = [self.directory.matches(name) for name in names]
        if absent := [name for name, found in zip(names, matches, strict=True) if not found]:
            known = "with no header, its columns are" if self.headerless else "its columns are"
            raise DataError(f"{self.name} has no column {listed(absent)}; {known} {listed(self.columns, 30)}.", remedy)
        for name, found in zip(names, matches, strict=True):
            if len(found) > 1:
                numbers = " and ".join(str(j + 1) for j in found[:2])
                raise DataError(f"{self.name} has the name '{name}' on columns {numbers}.", "Rename one of them.")
        if len({found[0] for found in matches}) < len(set(names)):
            raise DataError(
                f"{self.name} has one column for two names that differ only in case, among {listed(names)}."
            )
        return [found[0] for found in matches]

    def place(self, locate: Locate, row: int, column: int | None = None) -> Place:
        return Place(self.name, locate(row), None if column is None else self.columns[column])

    def labels(self, column: Column) -> tuple[Names, Indices]:
        """The classes in a column, and each row's; −1 where it is missing."""
        missing = {"", *self.reading.na_values, *(() if self.reading.exact_labels else MISSING_LABELS)}
        return _coded(column, missing.__contains__)

    def levels(self, column: Column) -> tuple[Names, Indices]:
        """The same for a categorical feature, which is missing where a number would be."""
        # pandas writes 2.0 for 2 once a column has a hole, so one file's levels would be unseen in the next.
        return _coded(column, self._is_missing, lambda name: re.sub(r"^(-?\d+)\.0$", r"\1", name))

    def _cells(self, column: Column) -> tuple[Names, Indices]:
        return _coded(column, self._is_missing)

    def _is_missing(self, cell: str) -> bool:
        return cell.casefold() in self._missing

    @cached_property
    def _missing(self) -> frozenset[str]:
        return MISSING | {value.casefold() for value in self.reading.na_values}

    @cached_property
    def _missing_numbers(self) -> list[float]:
        return [n for value in self.reading.na_values if (n := number_in(value, self.decimal)) is not None]

    def as_numbers(self, column: Column) -> Array | None:
        """A previewed column's values, NaN where a cell has none; None if the column is not meant as numbers."""
        if column.dtype.kind in "fiu":
            values: Array = column.to_numpy(float, na_value=np.nan)
        else:
            # Evenly spaced rows tell as much as all, and a column of identifiers has as many cells to look at as rows.
            known = column.dropna()
            cells, codes = self._cells(known.iloc[:: len(known) // 2000 + 1])
            counts = np.bincount(codes[codes >= 0], minlength=len(cells)).tolist()
            if cells and not mostly_numbers(zip(cells, counts, strict=True)):
                return None
            cells, codes = self._cells(column)
            # A cell that is no number counts as one here, so that reading it stops the run.
            numbers = [number_in(cell, self.decimal) for cell in cells]
            values = np.array([i + 0.5 if n is None else n for i, n in enumerate(numbers)] + [np.nan])[codes]
        values = np.clip(values, -1e300, 1e300)  # an infinity is for reading to report
        return np.where(np.isin(values, self._missing_numbers), np.nan, values)

    def block(
        self,
        wanted: Wanted,
        x: Array,
        texts: Mapping[int, Column],
        carried: Sequence[Column],
        locate: Locate,
        gaps: Sequence[tuple[int, int]] = (),
    ) -> Block:
        """One pass over the numbers tells that they are finite, and gives the sums that expose a totals row."""
        if self._missing_numbers:
            x = np.where(np.isin(x, self._missing_numbers), np.nan, x)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.einsum("nd->d", x)
            complete = bool(np.isfinite(sums).all())
            if not complete:
                if np.isinf(x).any():
                    row, j = np.argwhere(np.isinf(x))[0]
                    place = self.place(locate, row, wanted.numbers[j])
                    raise DataError(
                        f"The value is infinite ({x[row, j]}).", "Correct it, or empty the cell.", place=place
                    )
                sums = np.nansum(x, axis=0)
        return Block(x, sums, complete, texts, carried, locate, gaps)

    def numbers(self, frame: pd.DataFrame, positions: Sequence[int], locate: Locate) -> Array:
        """The frame's columns, which stand at those positions in the table, as one array."""
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in set(frame.dtypes)):
            return frame.to_numpy(float)
        x = np.empty(frame.shape, order="F")
        faults = []
        for i, (j, (_, column)) in enumerate(zip(positions, frame.items(), strict=True)):
            if column.dtype.kind in "fiub":
                x[:, i] = column.to_numpy(float, na_value=np.nan)
                continue
            cells, codes = self._cells(column)
            logical = all(cell.lower() in _TRUTH for cell in cells)
            values = [_TRUTH[cell.lower()] if logical else number_in(cell, self.decimal) for cell in cells]
            if None in values:
                row = int(np.isin(codes, [code for code, value in enumerate(values) if value is None]).argmax())
                faults.append((row, j, cells[codes[row]]))
            x[:, i] = np.array([*values, None], float)[codes]
        if faults:
            row, j, cell = min(faults)
            raise DataError(
                f"'{shortened(cell)}' is not a number.", self._remedy(cell, j), place=self.place(locate, row, j)
            )
        return x

    def _remedy(self, cell: str, column: int) -> str:
        if cell == self.columns[column]:
            return "Delete the repeated header."
        if number_in(cell, ",") is not None and self.decimal == ".":
            return "If the comma is a decimal mark, use `decimal=,`; if it marks thousands, remove it."
        if number_in(cell, ".") is not None:
            return "If the period is a decimal mark, use `decimal=.`; if it marks thousands, remove it."
        if mostly_numbers([(cell, 1)]) or cell[0].isdigit():
            return "Write the bare number, with no unit or thousands mark."
        return "Correct it, or list it in `na_values` if it means missing. Delete a row of units, totals or headings."


def _coded(
    column: Column, is_missing: Callable[[str], bool], respell: Callable[[str], str] = str
) -> tuple[Names, Indices]:
    try:
        codes, cells = pd.factorize(column.to_numpy() if column.dtype == object else column)
    except TypeError:  # cells that are lists or the like
        codes, cells = pd.factorize(column.astype(str))
    spelt = [respell(tidy(_as_text(cell))) for cell in cells.tolist()]
    names = sorted(name for name in set(spelt) if not is_missing(name))
    code_of = {name: code for code, name in enumerate(names)}
    return tuple(names), np.array([code_of.get(name, -1) for name in spelt] + [-1])[codes]


def _as_text(cell: object) -> str:
    """A column of whole numbers turns to floats when it has a hole, and its labels must not change with that."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
