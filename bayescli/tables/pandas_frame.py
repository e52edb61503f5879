"""Rows that pandas holds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayescli.arrays import Array, Carried, Indices, Mask
from bayescli.tables.frame import Coded, Frame
from bayescli.tables.spelling import SWAPPED_MARKS


class PandasFrame(Frame):
    def __init__(self, frame: pd.DataFrame) -> None:
        self.rows, self._frame = len(frame), frame
        self._kinds = [dtype.kind for dtype in frame.dtypes.tolist()]

    def untyped(self, columns: Sequence[int]) -> list[int]:
        return [j for j in columns if self._kinds[j] not in "fiu"]

    def floats(self, columns: Sequence[int], decimal: str) -> Array:
        untyped = set(self.untyped(columns))
        if not untyped:
            return self._frame.take(list(columns), axis=1).to_numpy(float, na_value=np.nan)
        x = np.full((self.rows, len(columns)), np.nan, order="F")
        typed = [i for i, j in enumerate(columns) if j not in untyped]
        x[:, typed] = self.floats([columns[i] for i in typed], decimal)
        for i, j in enumerate(columns):
            if j in untyped:
                cells = self.coded(j)
                names = cells.names if decimal == "." else [name.translate(SWAPPED_MARKS) for name in cells.names]
                x[:, i] = np.append(pd.to_numeric(np.array(names, object), errors="coerce"), np.nan)[cells.codes]
        return x

    def coded(self, column: int, rows: Indices | slice | None = None) -> Coded:
        cells = self._frame.iloc[:, column].array
        cells = cells if rows is None else cells[rows]
        try:
            codes, distinct = cells.factorize()
        except TypeError:  # cells that are lists or the like
            codes, distinct = pd.array([str(cell) for cell in cells], "str").factorize()
        if self._kinds[column] == "f":
            return Coded(tuple(str(cell).removesuffix(".0") for cell in distinct.to_numpy()), codes)
        return Coded(tuple(map(_as_text, distinct.tolist())), codes)

    def blank(self, column: int) -> Mask:
        cells = np.asarray(self._frame.iloc[:, column])
        blank: Mask = np.isnan(cells) if cells.dtype.kind == "f" else cells == ""
        return blank

    def carried(self, column: int) -> Carried:
        import polars as pl

        cells = self._frame.iloc[:, column]
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiubM":
            return Carried(pl.Series(cells.to_numpy(), nan_to_null=True))
        text = pl.Series(cells.astype("str").astype(object).where(cells.notna(), None).tolist(), dtype=pl.String)
        return Carried(text)


def _as_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
