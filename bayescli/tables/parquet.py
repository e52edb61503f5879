"""Parquet files."""

import json
import os

import polars as pl
lazy import pandas as pd

from bayescli.options import ReadOptions
from bayescli.tables.frame import Frame, Locate
from bayescli.tables.polars_frame import frame_of, reading_as
from bayescli.tables.table import Request
from bayescli.tables.typed import TypedTable


class ParquetTable(TypedTable):
    """A Parquet file, of which each block reads only its own rows and columns."""

    def __init__(self, path: str, options: ReadOptions) -> None:
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")  # or it panics at a zone such as +05:30
        with reading_as("Parquet", path):
            # The real path, and no globbing: the name means this one local file.
            self._scan: pl.LazyFrame = pl.scan_parquet(os.path.realpath(path), glob=False, hive_partitioning=False)
            schema = self._scan.collect_schema()
            rows = self._scan.select(pl.len()).collect().item()
        super().__init__(path, schema.names(), rows, options)
        self._unusual = {j for j, dtype in enumerate(schema.dtypes()) if _is_unusual(dtype)}

    def _frame(self, rows: slice, request: Request, locate: Locate) -> Frame:
        columns = [pl.nth(j).alias(str(j)) for j in request.columns]
        with reading_as("Parquet", self.name):
            cells = self._scan.slice(rows.start, rows.stop - rows.start).select(columns).collect()
        for j in self._unusual.intersection(request.columns):
            cells = cells.with_columns(_in_a_usual_type(cells[str(j)]))
        return frame_of(cells, request, self.decimal, locate)


def _is_unusual(dtype: pl.DataType) -> bool:
    """Return whether Polars can hold the type, but not write it."""
    if isinstance(dtype, pl.Datetime):
        return (dtype.time_zone or "").startswith(("+", "-"))
    return isinstance(dtype, pl.Extension)


def _in_a_usual_type(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if not isinstance(dtype, pl.Extension):
        return column.dt.convert_time_zone("UTC")
    stored = column.ext.storage()
    if dtype.ext_name() != "pandas.period":
        return stored
    frequency = json.loads(dtype.ext_metadata() or "")["freq"]
    periods = pd.PeriodIndex.from_ordinals(stored.fill_null(0).to_numpy(), freq=frequency)
    return pl.Series(column.name, periods.astype(str).tolist(), pl.String).set(stored.is_null(), None)
