"""The two parsers of delimited text, each one call behind the same signature. Every check stands above them."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from bayescli.options import SPACES
from bayescli.tables.frame import Frame
from bayescli.tables.text.layout import Layout

Parser = Callable[[bytes, Layout, Mapping[int, str], Collection[int]], Frame | None]
"""Takes the columns to read as numbers, each with how it spells a missing cell, and those to read as text.

Gives None where a row is too long or a number is none. A short row is padded, and a blank line may be skipped.
"""


def parser_for(layout: Layout) -> Parser:
    """Polars is twice as fast, but takes only plainly delimited text."""
    plain = not (layout.padded or layout.delimiter == SPACES or layout.has_stray_quotes)
    return parse_with_polars if plain else parse_with_pandas


def parse_with_polars(data: bytes, layout: Layout, numbers: Mapping[int, str], texts: Collection[int]) -> Frame | None:
    import polars as pl

    from bayescli.tables.polars_frame import POLARS_ERRORS, PolarsFrame

    number, text = pl.Float64(), pl.String()
    # Polars would take a first cell such as x^2 for the start of an archive, so it gets a line to skip.
    guarded = data[:1] in b"x("
    try:
        frame = pl.read_csv(
            b"\n" + data if guarded else data,
            skip_lines=int(guarded),
            has_header=False,
            separator=layout.delimiter,
            quote_char='"' if b'"' in data else None,
            decimal_comma=layout.decimal == ",",
            schema={str(j): number if j in numbers else text for j in range(layout.width)},
            null_values={str(j): spelling for j, spelling in numbers.items() if spelling} or None,
            raise_if_empty=False,
        )
    except POLARS_ERRORS:
        return None
    return PolarsFrame(frame, range(layout.width))


def parse_with_pandas(data: bytes, layout: Layout, numbers: Mapping[int, str], texts: Collection[int]) -> Frame | None:
    import pandas as pd

    from bayescli.tables.pandas_frame import PandasFrame

    # One byte of an unread column: unlike `usecols`, that still lets the parser see a row that is too long.
    dtypes: dict[Any, Any] = dict.fromkeys(range(layout.width), np.dtype("S1"))
    dtypes |= dict.fromkeys(texts, np.dtype(object)) | dict.fromkeys(numbers, np.dtype(float))
    if not data:
        return PandasFrame(pd.DataFrame(columns=range(layout.width), dtype=object))
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            header=None,
            sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
            decimal=layout.decimal,
            skipinitialspace=layout.padded,
            dtype=dtypes,
            keep_default_na=False,
            na_values={j: ["", spelling] for j, spelling in numbers.items()},  # type: ignore[misc]
        )
    except (ValueError, OverflowError):
        return None
    return PandasFrame(frame, layout.padded) if frame.shape[1] == layout.width else None
