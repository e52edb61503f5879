"""Scored rows as CSV and JSON Lines. Polars writes doubles many times faster than pandas."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import polars as pl

from bayescli.model.prediction import Scores
from bayescli.render.data.formats import as_csv
from bayescli.render.escaping import FORMULA, guarded


def as_frame(names: Sequence[str], carried: Sequence[Any], scores: Scores, classes: Sequence[str]) -> pl.DataFrame:
    texts = [
        column if isinstance(column, pl.Series) else pl.Series(column.tolist(), dtype=pl.String) for column in carried
    ]
    decisions = pl.Series([*classes, None], dtype=pl.String).gather(scores.decisions)
    numbers = [pl.Series(column, nan_to_null=True) for column in scores.numbers]
    return pl.DataFrame(dict(zip(names, [*texts, decisions, *numbers], strict=True)))


def json_lines(frame: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    _with_columns_as_text(frame, (pl.Binary,)).write_ndjson(content)
    return content.getvalue()


def csv_header(names: Sequence[str], delimiter: str, verbatim: bool) -> tuple[bytes, int]:
    """The line, and how many of its cells got an apostrophe."""
    return as_csv([names], delimiter, verbatim), 0 if verbatim else sum(guarded(name) != name for name in names)


def csv_rows(frame: pl.DataFrame, delimiter: str, verbatim: bool) -> tuple[bytes, int]:
    """The lines, and how many of their cells got an apostrophe."""
    frame = _with_columns_as_text(
        frame, (pl.Binary, pl.List, pl.Array, pl.Struct, pl.Duration, pl.Categorical, pl.Enum)
    )
    count = 0
    for position, column in enumerate(frame.get_columns()):
        if column.dtype != pl.String:
            continue
        if not verbatim and (found := int((formulas := column.str.contains(FORMULA)).sum())):
            column, count = ("'" + column).zip_with(formulas.fill_null(False), column).alias(column.name), count + found
        if (empty := column == "").any():  # Polars would quote it
            column = column.set(empty.fill_null(False), None)
        frame = frame.replace_column(position, column)
    content = io.BytesIO()
    frame.write_csv(content, include_header=False, separator=delimiter)
    return content.getvalue(), count


def _with_columns_as_text(frame: pl.DataFrame, kinds: tuple[type[pl.DataType], ...]) -> pl.DataFrame:
    """Spell out the Parquet types that a format cannot hold."""
    for position, column in enumerate(frame.get_columns()):
        if isinstance(column.dtype, kinds):
            cells = [None if cell is None else str(cell) for cell in column.to_list()]
            frame = frame.replace_column(position, pl.Series(column.name, cells, pl.String))
    return frame
