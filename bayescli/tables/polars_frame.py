"""Reading the numbers and the text of rows that Polars holds."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from bayescli.arrays import Array
from bayescli.errors import DataError
from bayescli.names import cell_as_text
from bayescli.tables.frame import ALL_ROWS, Coded, Frame, Locate, Rows
from bayescli.tables.table import Request

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
NAME_SEARCH_ROWS = 1000  # these usually hold every name, and looking for all names costs as much as coding them


def frame_of(cells: pl.DataFrame, request: Request, decimal: str, locate: Locate) -> Frame:
    """Return the requested columns of rows whose columns are named by their positions in the table: "0", "1", ..."""
    dtypes = dict(zip(map(int, cells.columns), cells.dtypes, strict=True))
    untyped = {j for j in request.numbers if not dtypes[j].is_numeric()}
    names = [str(j) for j in request.numbers]
    if not (names and cells.height):
        numbers: Array = np.empty((cells.height, len(names)))
    elif len(set(names)) == len(names) and all(type(dtypes[j]) is pl.Float64 for j in request.numbers):
        numbers = cells[names].to_numpy()
    else:
        numbers = pl.DataFrame({str(i): as_floats(cells[name], decimal) for i, name in enumerate(names)}).to_numpy()

    def coded(column: int, rows: Rows) -> Coded:
        whole = cells.get_column(str(column))
        return _coded(whole if rows is ALL_ROWS else whole[rows])

    carried = [cells.get_column(str(j)) for j in request.carried]
    is_single = np.array([type(dtypes[j]) is pl.Float32 for j in request.numbers], bool)
    return Frame(numbers, untyped, is_single, coded, carried, locate)


def as_floats(column: pl.Series, decimal: str) -> pl.Series:
    """Return the column as doubles, with null for every cell that is not plainly a number."""
    if column.dtype == pl.Float64:
        return column
    if not column.dtype.is_numeric():
        column = _as_text(column)
        if decimal == ",":
            column = column.str.replace_many([",", "."], [".", ","])
    return column.cast(pl.Float64, strict=False)


def _coded(column: pl.Series) -> Coded:
    text = _as_text(column)
    for searched in (text.head(NAME_SEARCH_ROWS), text):
        names = searched.unique().drop_nulls()
        codes = text.cast(pl.Enum(names), strict=False).to_physical()
        if codes.null_count() == text.null_count():
            break
    if codes.has_nulls():
        codes = codes.cast(pl.Int64).fill_null(-1)
    return Coded(tuple(names.to_list()), codes.to_numpy().astype(int))


def _as_text(column: pl.Series) -> pl.Series:
    """Return the column as text. A whole number has no decimals, since a missing cell turns integers to floats."""
    if column.dtype == pl.String:
        return column
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).str.to_titlecase()
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series([None if cell is None else cell_as_text(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


@contextmanager
def reading_as(kind: str, source: str) -> Iterator[None]:
    """Turn a failure of Polars into a `DataError` that names the source and its supposed format."""
    try:
        yield
    except POLARS_ERRORS as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"{source} cannot be read as {kind} ({reason}).") from None
