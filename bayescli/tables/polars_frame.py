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


class PolarsFrame(Frame):
    def __init__(self, frame: pl.DataFrame, positions: Sequence[int]) -> None:
        self.rows = frame.height
        self._columns = dict(zip(positions, frame.get_columns(), strict=True))
        self._untyped = {j for j, dtype in zip(positions, frame.dtypes, strict=True) if not dtype.is_numeric()}

    def untyped(self, columns: Sequence[int]) -> list[int]:
        return [j for j in columns if j in self._untyped]

    def floats(self, columns: Sequence[int], decimal: str) -> Array:
        if not (columns and self.rows):
            return np.empty((self.rows, len(columns)))
        frame = pl.DataFrame({str(i): self._as_floats(j, decimal) for i, j in enumerate(columns)})
        return frame.to_numpy()

    def _as_floats(self, j: int, decimal: str) -> pl.Series:
        column = self._columns[j]
        if j in self._untyped:
            column = _as_text(column)
            if decimal == ",":
                column = column.str.replace_many([",", "."], [".", ","])
        return column if column.dtype == pl.Float64 else column.cast(pl.Float64, strict=False)

    def coded(self, column: int, rows: Indices | None = None) -> Coded:
        cells = self._columns[column] if rows is None else self._columns[column].gather(rows)
        text = _as_text(cells)
        names = text.unique().drop_nulls()
        if names.is_empty():
            return Coded((), np.full(len(text), -1))
        codes = text.cast(pl.Enum(names)).to_physical().cast(pl.Int64)
        return Coded(tuple(names.to_list()), (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy())

    def blank(self, column: int) -> Mask:
        cells = self._columns[column]
        return cells.is_null().to_numpy() if cells.has_nulls() else np.zeros(self.rows, bool)

    def carried(self, column: int) -> Carried:
        return Carried(self._columns[column])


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
