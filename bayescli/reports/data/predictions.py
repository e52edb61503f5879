"""Scored rows as CSV, JSON Lines and Parquet. Polars writes doubles many times faster than pandas."""

import io
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy  # noqa: F401  # before Polars, which would otherwise reach it through a slow stand-in
import polars as pl

from bayescli.model.prediction import Choices, Column
from bayescli.names import cell_as_text
from bayescli.reports.data.formats import as_csv
from bayescli.reports.escaping import FORMULA, guarded
from bayescli.results import Scored


def as_frame(scored: Scored) -> pl.DataFrame:
    columns = [*scored.carried, *map(_series, scored.predictions.columns.values())]
    return pl.DataFrame(dict(zip(scored.names, columns, strict=True)))


def _series(column: Column) -> pl.Series:
    if isinstance(column, Choices):
        return pl.Series([*column.names, None], dtype=pl.String).gather(column.codes)
    return pl.Series(column, nan_to_null=True)


def json_lines(frame: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    columns = {
        column.name: _spelt_out(column) if "Binary" in str(column.dtype) else column for column in frame.get_columns()
    }
    pl.DataFrame(columns).write_ndjson(content)
    return content.getvalue()


def csv_header(names: Sequence[str], delimiter: str, verbatim: bool) -> tuple[bytes, int]:
    """Return the line, and how many of its cells got an apostrophe."""
    count = 0 if verbatim else sum(guarded(name) != name for name in names)
    return as_csv([names], delimiter, verbatim), count


def csv_rows(frame: pl.DataFrame, delimiter: str, verbatim: bool) -> tuple[bytes, int]:
    """Return the lines, and how many of their cells got an apostrophe."""
    columns = {}
    count = 0
    for position, column in enumerate(frame.get_columns()):
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Categorical, pl.Enum):
            column = _spelt_out(column)
        if column.dtype == pl.String and not _starts_safely(column):
            column = column.alias("")  # Polars would take a name such as ^a$ for a pattern
            if not verbatim:
                column, formulas = _guarded_column(column)
                count += formulas
            is_empty = column == ""
            if is_empty.any():  # Polars would quote it
                column = column.set(is_empty.fill_null(False), None)
        columns[str(position)] = column
    content = io.BytesIO()
    pl.DataFrame(columns).write_csv(content, include_header=False, separator=delimiter)
    return content.getvalue(), count


def _guarded_column(column: pl.Series) -> tuple[pl.Series, int]:
    """Put an apostrophe before each formula, and count them."""
    is_formula = column.str.contains(FORMULA)
    count = int(is_formula.sum())
    if count:
        column = ("'" + column).zip_with(is_formula.fill_null(False), column)
    return column, count


def _starts_safely(column: pl.Series) -> bool:
    """Whether all cells start with a letter, or all with a digit, which is far quicker to see than a pattern."""
    first = str(column.min())
    return first >= "A" or (first >= "." and str(column.max()) < "=")


def _spelt_out(column: pl.Series) -> pl.Series:
    """Turn a Parquet type that the format cannot hold into text."""
    return pl.Series(
        column.name, [None if cell is None else cell_as_text(cell) for cell in column.to_list()], pl.String
    )


@contextmanager
def parquet_output(file: IO[bytes]) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Give a function that adds a block. Polars cannot append to Parquet, so the blocks wait on disk until the end."""
    with tempfile.TemporaryDirectory(prefix="bayescli-") as folder:
        parts: list[str] = []
        types: dict[str, set[pl.DataType]] = defaultdict(set)

        def add(frame: pl.DataFrame) -> None:
            parts.append(os.path.join(folder, f"{len(parts)}.arrow"))
            frame.write_ipc(parts[-1])
            for name, dtype in frame.schema.items():
                if dtype != pl.Null:
                    types[name].add(dtype)

        def scan(part: str) -> pl.LazyFrame:
            """Read a block. A column of several types becomes text, as any other cast could change its values."""
            mixed: dict[Any, Any] = {name: pl.String for name, found in types.items() if len(found) > 1}
            return pl.scan_ipc(part, glob=False).cast(mixed)

        try:
            yield add
            pl.concat(map(scan, parts), how="vertical_relaxed").sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).partition("\n")[0]) from None
