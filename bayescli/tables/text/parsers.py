"""The parser of delimited text, and the rewriting of layouts that it does not take."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import polars as pl

from bayescli.arrays import Indices, Mask
from bayescli.options import SPACES
from bayescli.tables.polars_frame import POLARS_ERRORS
from bayescli.tables.text.cutting import QUOTE, Quotes, count_byte
from bayescli.tables.text.layout import Layout

# Rewritten text is quoted with a byte that no input may hold, which makes a stray quote an ordinary character.
NUL = b"\0"
KEPT_SPACE = b"\xff"  # marks a space while the others are deleted; UTF-8 never has this byte


def parse(data: bytes, layout: Layout, numbers: Mapping[int, str], quote: bytes = b'"') -> pl.DataFrame | None:
    """Return the rows of plainly delimited text, or None if a row is too long or a number is none.

    `numbers` maps each column of numbers to its spelling of a missing cell. The other columns are read as text. A short
    row is padded in silence.
    """
    number = pl.Float64()
    text = pl.String()
    # Polars would take a first cell such as x^2 for the start of an archive, so it gets a line to skip.
    guarded = data[:1] in b"x("
    try:
        cells = pl.read_csv(
            b"\n" + data if guarded else data,
            skip_lines=int(guarded),
            has_header=False,
            separator=layout.delimiter,
            quote_char=quote.decode() if quote in data else None,
            decimal_comma=layout.decimal == ",",
            schema={str(j): number if j in numbers else text for j in range(layout.width)},
            null_values={str(j): spelling for j, spelling in numbers.items() if spelling} or None,
            raise_if_empty=False,
        )
    except POLARS_ERRORS:
        return None
    if layout.decimal == "," and numbers and _has_periods_in_numbers(data, cells):
        return None
    return cells


def _has_periods_in_numbers(data: bytes, cells: pl.DataFrame) -> bool:
    """Return whether the columns of text lack some of the periods. Even with decimal commas, Polars reads 1.234."""
    if b"." not in data:
        return False
    in_text = cells.select(pl.col(pl.String).str.count_matches(".", literal=True).sum())
    return bool(in_text.to_numpy().sum() != count_byte(data, b"."))


def rewritten(data: bytes, layout: Layout, quotes: Quotes) -> bytes | None:
    """Return whole lines without their padding, and quoted with NUL. Return None if their quotes need an audit."""
    parts = quotes.split(data) if b'"' in data else [data]
    # The line feeds give every cell a neighbour on both sides.
    outside = b"".join([b"\n", NUL.join(parts[::2]), b"\n"])
    if layout.delimiter == SPACES or layout.padded:
        outside = _unpadded(outside, layout.delimiter)
    if b'"' in data and not _quotes_enclose_cells(outside, layout.delimiter):
        return None
    if len(parts) == 1:
        return outside[1:-1]
    parts[::2] = outside[1:-1].split(NUL)
    parts[1::2] = NUL.join(parts[1::2]).replace(b'""', b'"').split(NUL)
    return NUL.join(parts).replace(NUL + NUL, b"")  # an empty cell is missing, even in quotes


def _unpadded(lines: bytes, delimiter: str) -> bytes:
    """Return the lines without spaces at the ends of cells. Where spaces are the delimiter, one of each run stays."""
    marked = bytearray(lines.replace(b"\t", b" ") if delimiter == SPACES else lines)
    text = np.frombuffer(marked, np.uint8)
    is_space = text == ord(" ")
    changes = np.flatnonzero(is_space[:-1] != is_space[1:]) + 1
    starts = changes[::2]
    ends = changes[1::2]
    is_padding = _is_edge(text[starts - 1], delimiter) | _is_edge(text[ends], delimiter)
    starts = starts[~is_padding]
    ends = ends[~is_padding]
    text[starts if delimiter == SPACES else _positions_between(starts, ends)] = ord(KEPT_SPACE)
    return bytes(marked.translate(bytes.maketrans(KEPT_SPACE, b" "), delete=b" "))


def _positions_between(starts: Indices, ends: Indices) -> Indices:
    """Return the positions of all the ranges, one range after another."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _quotes_enclose_cells(lines: bytes, delimiter: str) -> bool:
    """Return whether each NUL, which stands for quoted text, is a whole cell, and no other quote starts a cell."""
    text = np.frombuffer(lines, np.uint8)
    quoted = np.flatnonzero(text == 0)
    stray = np.flatnonzero(text == QUOTE)
    are_whole_cells = _is_edge(text[quoted - 1], delimiter) & _is_edge(text[quoted + 1], delimiter)
    return bool(are_whole_cells.all() and not _is_edge(text[stray - 1], delimiter).any())


def _is_edge(characters: Indices, delimiter: str) -> Mask:
    is_edge: Mask = (characters == ord(delimiter)) | (characters == ord("\n")) | (characters == ord("\r"))
    return is_edge
