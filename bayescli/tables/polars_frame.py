"""Rows that Polars holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl

from bayescli.arrays import Array, Carried, Indices, Mask
from bayescli.errors import DataError
from bayescli.tables.frame import Coded, Frame

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
FIRST_ROWS = 1000


class PolarsFrame(Frame):
    def __init__(self, frame: pl.DataFrame, positions: Sequence[int]) -> None:
        self.rows, self._frame, dtypes = frame.height, frame, frame.dtypes
        self._places = dict(zip(positions, range(len(dtypes)), strict=True))
        self._not_floats = {j for j, dtype in zip(positions, dtypes, strict=True) if type(dtype) is not pl.Float64}
        self._untyped = {j for j in self._not_floats if not dtypes[self._places[j]].is_numeric()}

    def _column(self, position: int) -> pl.Series:
        return self._frame.to_series(self._places[position])

    def untyped(self, columns: Sequence[int]) -> list[int]:
        return [j for j in columns if j in self._untyped]

    def floats(self, columns: Sequence[int], decimal: str) -> Array:
        if not (columns and self.rows):
            return np.empty((self.rows, len(columns)))
        if self._not_floats.isdisjoint(columns) and len(set(columns)) == len(columns):
            return self._frame[:, [self._places[j] for j in columns]].to_numpy()
        return pl.DataFrame({str(i): self._as_floats(j, decimal) for i, j in enumerate(columns)}).to_numpy()

    def _as_floats(self, j: int, decimal: str) -> pl.Series:
        column = self._column(j)
        if j in self._untyped:
            column = _as_text(column)
            if decimal == ",":
                column = column.str.replace_many([",", "."], [".", ","])
        return column if column.dtype == pl.Float64 else column.cast(pl.Float64, strict=False)

    def coded(self, column: int, rows: Indices | slice | None = None) -> Coded:
        cells = self._column(column)
        text = _as_text(cells if rows is None else cells[rows])
        # The first rows usually hold every name, and looking for all names costs as much as coding them.
        for some in (text.head(FIRST_ROWS), text):
            names = some.unique().drop_nulls()
            codes = text.cast(pl.Enum(names), strict=False).to_physical()
            if codes.null_count() == text.null_count():
                break
        if codes.has_nulls():
            codes = codes.cast(pl.Int64).fill_null(-1)
        return Coded(tuple(names.to_list()), codes.to_numpy().astype(int))

    def blank(self, column: int) -> Mask:
        cells = self._column(column)
        return cells.is_null().to_numpy() if cells.has_nulls() else np.zeros(self.rows, bool)

    def carried(self, column: int) -> Carried:
        return Carried(self._column(column))


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.String).str.to_titlecase()
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        return pl.Series([None if cell is None else str(cell) for cell in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String)


@contextmanager
def reading_as(kind: str, source: str) -> Iterator[None]:
    try:
        yield
    except POLARS_ERRORS as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"{source} cannot be read as {kind} ({reason}).") from None
