"""Tables whose columns have types already: DataFrames and Parquet files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import pandas as pd

from bayescli.arrays import slices
from bayescli.errors import DataError
from bayescli.names import one_line
from bayescli.tables.options import Reading
from bayescli.tables.table import Block, Column, Part, Table, Wanted

BLOCK_CELLS = 1 << 21
GLANCE_ROWS = 1000


class FrameTable(Table):
    def __init__(self, frame: pd.DataFrame, reading: Reading, name: str = "the DataFrame") -> None:
        self.name, self.reading, self.decimal = name, reading, reading.decimal or "."
        self.columns = tuple(one_line(str(column)) for column in frame.columns)
        self.rows, self._frame = len(frame), frame

    def _runs(self, most_rows: int) -> list[slice]:
        width = len(self.columns)
        return list(slices(self.rows, width, cells=min(BLOCK_CELLS, most_rows * width))) or [slice(0, 0)]

    def parts(self, wanted: Wanted, most_rows: int) -> Iterator[Part]:
        for run in self._runs(most_rows):
            yield Part(partial(self._block, run, wanted), run.stop / max(self.rows, 1), run.stop == self.rows)

    def preview(self, glance: bool = False) -> list[Column]:
        frame, _ = self._read(self._runs(GLANCE_ROWS if glance else self.rows)[0], range(len(self.columns)), ())
        return [column for _, column in frame.items()]

    def _block(self, run: slice, wanted: Wanted) -> Block:
        def locate(row: int) -> str:
            return self.locate_previewed(run.start + row)

        frame, carried = self._read(run, [*wanted.numbers, *wanted.texts], wanted.carried)
        count = len(wanted.numbers)
        x = self.numbers(frame.iloc[:, :count], wanted.numbers, locate)
        return self.block(wanted, x, {j: frame.iloc[:, count + i] for i, j in enumerate(wanted.texts)}, carried, locate)

    def _read(self, run: slice, columns: Sequence[int], carried: Sequence[int]) -> tuple[pd.DataFrame, list[Column]]:
        rows = self._frame.iloc[run]
        return rows.take(list(columns), axis=1), [rows.iloc[:, j] for j in carried]

    def locate_previewed(self, row: int) -> str:
        return f"index {self._frame.index[row]}"


class ParquetTable(FrameTable):
    def __init__(self, path: str, reading: Reading) -> None:
        import polars as pl

        self.name, self.reading, self.decimal = path, reading, reading.decimal or "."
        with self._faults():
            # An absolute path, and no globbing: the name means this one local file.
            self._scan = pl.scan_parquet(os.path.abspath(path), glob=False, hive_partitioning=False)
            self._names = self._scan.collect_schema().names()
            self.rows = self._scan.select(pl.len()).collect().item()
        self.columns = tuple(map(one_line, self._names))

    def _read(self, run: slice, columns: Sequence[int], carried: Sequence[int]) -> tuple[pd.DataFrame, list[Column]]:
        names = [self._names[j] for j in sorted({*columns, *carried})]
        with self._faults():
            import polars as pl

            rows = (
                self._scan.slice(run.start, run.stop - run.start).select(pl.nth(sorted({*columns, *carried}))).collect()
            )
            series = dict(zip(names, rows.get_columns(), strict=True))
            typed = [series[self._names[j]] for j in columns]
            arrays = [(s.cast(pl.Float64) if s.dtype.is_decimal() else s) for s in typed]
            cells = {i: s.to_list() if s.dtype.is_nested() else s.to_numpy() for i, s in enumerate(arrays)}
        frame = pd.DataFrame({i: pd.Series(v, dtype=getattr(v, "dtype", object)) for i, v in cells.items()}, copy=False)
        return frame, [series[self._names[j]] for j in carried]

    def locate_previewed(self, row: int) -> str:
        return f"row {row + 1}"

    @contextmanager
    def _faults(self) -> Iterator[None]:
        from polars.exceptions import PanicException, PolarsError

        try:
            yield
        except (PolarsError, PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise DataError(f"{self.name} cannot be read as Parquet ({reason}).") from None
