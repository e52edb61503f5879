"""Tables whose columns have types already, and whose rows can be taken in any order."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
lazy import pandas as pd
lazy import polars as pl

from bayescli.arrays import LARGE_CELLS, Array, slices
from bayescli.names import cell_as_text, one_line, without_point_zero
from bayescli.options import ReadOptions
from bayescli.tables.frame import Coded, Frame, Locate
from bayescli.tables.spelling import is_number
from bayescli.tables.table import Block, PendingBlock, Request, Table
lazy from bayescli.tables.polars_frame import as_floats, frame_of

ValueLabels = Mapping[Any, str]

MIN_BLOCK_ROWS = 50  # each column of a block has a fixed cost, which fewer rows would not repay


class TypedTable(Table):
    """A table whose blocks are slices of its rows."""

    def __init__(self, name: str, columns: Sequence[object], rows: int, options: ReadOptions) -> None:
        self.name = name
        self.columns = tuple(one_line(str(column)) for column in columns)
        self.rows = rows
        self.options = options
        self.decimal = options.decimal or "."

    @abstractmethod
    def _frame(self, rows: slice, request: Request, locate: Locate) -> Frame:
        """Return the requested columns of those rows."""

    def _locate(self, row: int) -> str:
        return f"row {row + 1}"

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        return self._frame(slice(0, rows), Request(numbers=columns), self._locate)

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        def read(rows: slice) -> Block:
            frame = self._frame(rows, request, lambda row: self._locate(rows.start + row))
            return self._block(frame, request)

        width = len(request.columns)
        cells = min(LARGE_CELLS, most_rows * width)
        parts = list(slices(self.rows, width, cells, least=min(most_rows, MIN_BLOCK_ROWS)))
        for rows in parts or [slice(0, 0)]:
            yield PendingBlock(partial(read, rows), progress=rows.stop / max(self.rows, 1), last=rows.stop == self.rows)


class PointTable(TypedTable):
    """Rows given on the command line."""

    is_file = False

    def __init__(self, columns: Sequence[str], rows: Sequence[Sequence[str]], options: ReadOptions) -> None:
        super().__init__("the command line", columns, len(rows), options)
        self._points = rows

    def _frame(self, rows: slice, request: Request, locate: Locate) -> Frame:
        cells = pl.DataFrame({str(j): [point[j] for point in self._points[rows]] for j in request.columns})
        return frame_of(cells, request, self.decimal, locate)

    def _locate(self, row: int) -> str:
        return f"point {row + 1}"


class PandasTable(TypedTable):
    """A user's DataFrame or, if it has a name, what a library has read from a file.

    Its numbers and codes are NumPy arrays already. Passing them through Polars would copy them, at a cost for each
    column that doubles the time of scoring a wide frame.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        options: ReadOptions,
        name: str | None = None,
        value_labels: Mapping[str, ValueLabels] = frozendict(),
    ) -> None:
        super().__init__(name or "the DataFrame", frame.columns.tolist(), len(frame), options)
        self.is_file = name is not None
        self._cells = frame
        dtypes = frame.dtypes.tolist()
        self._untyped = {j for j, dtype in enumerate(dtypes) if dtype.kind not in "fiu"}
        self._is_single = np.array([dtype.kind == "f" and getattr(dtype, "itemsize", 0) == 4 for dtype in dtypes], bool)
        self._value_labels = {j: value_labels[name] for j, name in enumerate(self.columns) if name in value_labels}
        self.scales = {j for j, labels in self._value_labels.items() if _name_every_value(labels, frame.iloc[:, j])}
        self.nominal = self.scales | {j for j in self._untyped if dtypes[j].name == "category"}

    def _frame(self, rows: slice, request: Request, locate: Locate) -> Frame:
        cells = self._cells if rows.stop - rows.start >= self.rows else self._cells.iloc[rows]
        carried = [self._labelled(cells, j) if j in self.nominal else cells.iloc[:, j] for j in request.carried]
        cells = self._without_labelled_codes(cells)
        return Frame(
            numbers=self._floats(cells, request.numbers),
            untyped=self._untyped.intersection(request.numbers),
            is_single=self._is_single[list(request.numbers)],
            coded=lambda j, some: _factorized(self._labelled(cells, j).array[some]),
            carried=list(map(_carried, carried)),
            locate=locate,
        )

    def _without_labelled_codes(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A labelled value is missing if the user lists either it or its label, however its column is read."""
        codes = {code.casefold() for code in self.options.na_values}
        for j, labels in self._value_labels.items() if codes else ():
            missing = [value for value, label in labels.items() if codes & {label.casefold(), cell_as_text(value)}]
            if missing:
                cells = cells.copy(deep=False)
                cells.isetitem(j, cells.iloc[:, j].mask(cells.iloc[:, j].isin(missing)).array)
        return cells

    def _labelled(self, cells: pd.DataFrame, position: int) -> pd.Series:
        """Return a column with its labels in place of the values that have one."""
        column = cells.iloc[:, position]
        labels = self._value_labels.get(position)
        return column.map(lambda value: labels.get(value, value), na_action="ignore") if labels else column

    def _floats(self, cells: pd.DataFrame, columns: Sequence[int]) -> Array:
        if self._untyped.isdisjoint(columns):
            return cells.take(list(columns), axis=1).to_numpy(float, na_value=np.nan)
        numbers = np.empty((len(cells), len(columns)), order="F")
        typed = [i for i, j in enumerate(columns) if j not in self._untyped]
        numbers[:, typed] = self._floats(cells, [columns[i] for i in typed])
        for i, j in enumerate(columns):
            if j in self._untyped:
                numbers[:, i] = _plain_numbers(_factorized(cells.iloc[:, j].array), self.decimal)
        return numbers

    def _locate(self, row: int) -> str:
        return super()._locate(row) if self.is_file else f"index {self._cells.index[row]}"


def _name_every_value(labels: ValueLabels, column: pd.Series) -> bool:
    """Return whether each value has a label of its own. Labels on only some, as at its ends, leave a scale numeric."""
    names = [labels.get(value) for value in column.dropna().unique().tolist()]
    return bool(names) and None not in names and len(set(names)) == len(names)


def _factorized(values: pd.api.extensions.ExtensionArray) -> Coded:
    """Return cells as text."""
    try:
        codes, distinct = values.factorize()
    except TypeError:  # cells that are lists or the like
        codes, distinct = pd.array([str(cell) for cell in values], "str").factorize()
    if values.dtype.kind == "f":
        return Coded(tuple(without_point_zero(str(cell)) for cell in distinct.to_numpy()), codes)
    return Coded(tuple(map(cell_as_text, distinct.tolist())), codes)


def _plain_numbers(text: Coded, decimal: str) -> Array:
    """Return the value of each cell, or NaN where it is not plainly a number."""
    if not any(map(is_number, text.names)):
        return np.full(len(text.codes), np.nan)  # words need not wait for Polars to load
    values = as_floats(pl.Series([*text.names, None], dtype=pl.String), decimal).to_numpy()
    return np.asarray(values[text.codes])


def _carried(column: pd.Series) -> pl.Series:
    """Return a column as Polars holds it, without the help of PyArrow."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiubM":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    text = column.astype("str").astype(object).where(column.notna(), None)
    return pl.Series(text.tolist(), dtype=pl.String)
