"""Tables whose columns have types already, and whose rows can be taken in any order."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from bayescli.arrays import slices
from bayescli.names import one_line
from bayescli.options import ReadOptions
from bayescli.tables.frame import Frame
from bayescli.tables.table import Block, Locate, PendingBlock, Request, Table

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

BLOCK_CELLS = 1 << 20


class TypedTable(Table):
    def __init__(self, name: str, columns: Sequence[object], rows: int, options: ReadOptions) -> None:
        self.name, self.rows, self.options, self.decimal = name, rows, options, options.decimal or "."
        self.columns = tuple(one_line(str(column)) for column in columns)

    @abstractmethod
    def _frame(self, rows: slice, columns: Sequence[int]) -> Frame: ...

    def _locate(self, row: int) -> str:
        return f"row {row + 1}"

    def _first_rows(self, columns: Sequence[int], rows: int) -> tuple[Frame, Locate]:
        return self._frame(slice(0, rows), sorted(columns)), self._locate

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        columns = sorted({*request.numbers, *request.texts, *request.carried})

        def read(rows: slice) -> Block:
            return self._block(self._frame(rows, columns), request, lambda row: self._locate(rows.start + row))

        cells = min(BLOCK_CELLS, most_rows * len(columns))
        for rows in list(slices(self.rows, len(columns), cells, least=min(most_rows, 50))) or [slice(0, 0)]:
            yield PendingBlock(partial(read, rows), rows.stop / max(self.rows, 1), rows.stop == self.rows)


class PandasTable(TypedTable):
    """A user's DataFrame or, if it has a name, what a library has read from a file."""

    def __init__(self, frame: pd.DataFrame, options: ReadOptions, name: str | None = None) -> None:
        super().__init__(name or "the DataFrame", frame.columns.tolist(), len(frame), options)
        self._rows, self.is_file = frame, name is not None

    def _frame(self, rows: slice, columns: Sequence[int]) -> Frame:
        from bayescli.tables.pandas_frame import PandasFrame

        return PandasFrame(self._rows if rows.stop - rows.start >= self.rows else self._rows.iloc[rows])

    def _locate(self, row: int) -> str:
        return super()._locate(row) if self.is_file else f"index {self._rows.index[row]}"


class PointTable(TypedTable):
    """Rows given on the command line."""

    is_file = False

    def __init__(self, columns: Sequence[str], rows: Sequence[Sequence[str]], options: ReadOptions) -> None:
        super().__init__("the command line", columns, len(rows), options)
        self._rows = rows

    def _frame(self, rows: slice, columns: Sequence[int]) -> Frame:
        import polars as pl

        from bayescli.tables.polars_frame import PolarsFrame

        return PolarsFrame(pl.DataFrame({str(j): [row[j] for row in self._rows[rows]] for j in columns}), columns)

    def _locate(self, row: int) -> str:
        return f"point {row + 1}"


class ParquetTable(TypedTable):
    def __init__(self, path: str, options: ReadOptions) -> None:
        import polars as pl

        from bayescli.tables.polars_frame import reading_as

        with reading_as("Parquet", path):
            # The real path, and no globbing: the name means this one local file.
            self._scan: pl.LazyFrame = pl.scan_parquet(os.path.realpath(path), glob=False, hive_partitioning=False)
            names, rows = self._scan.collect_schema().names(), self._scan.select(pl.len()).collect().item()
        super().__init__(path, names, rows, options)

    def _frame(self, rows: slice, columns: Sequence[int]) -> Frame:
        import polars as pl

        from bayescli.tables.polars_frame import PolarsFrame, reading_as

        with reading_as("Parquet", self.name):
            frame = (
                self._scan.slice(rows.start, rows.stop - rows.start)
                .select(pl.nth(j).alias(str(j)) for j in columns)
                .collect()
            )
        return PolarsFrame(frame, columns)
