"""From a chunk of text to its cells."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from bayescli.arrays import Indices, Mask
from bayescli.errors import DataError, Place
from bayescli.names import counted, shortened
from bayescli.options import SPACES
from bayescli.tables.frame import SkippedLine
from bayescli.tables.polars_frame import POLARS_ERRORS
from bayescli.tables.text.cutting import QUOTE, Chunk, Quotes, count_byte
from bayescli.tables.text.layout import Layout
from bayescli.tables.text.records import Record, footnotes_start, is_comment, is_commented_out, records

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


@dataclass(frozen=True)
class Audit:
    data: bytes  # without empty rows, comments and footnotes, and with every row plainly delimited
    lines: list[int]  # on which each row starts
    skipped: list[SkippedLine]


@dataclass(frozen=True)
class Auditor:
    source: str
    layout: Layout
    quotes: Quotes
    exact: bool  # whether a whole row that starts with # is taken as it is

    def audit(self, chunk: Chunk) -> Audit:
        layout, kept, lines, skipped = self.layout, [], [], []
        rows = list(records(chunk.data.decode(), layout.delimiter, layout.padded))
        end = footnotes_start(rows) if chunk.last and layout.width > 1 else len(rows)
        for i, row in enumerate(rows):
            line = chunk.first_line + row.line
            if i >= end or row.is_blank or is_comment(row, layout.width):
                skipped.append(SkippedLine(line, looks_like_data=False))
            elif not self.exact and is_commented_out(row, layout.has_hash_ids):
                skipped.append(SkippedLine(line, looks_like_data=True))
            else:
                kept.append(self._well_formed(row, line))
                lines.append(line)
        return Audit("".join(kept).encode(), lines, skipped)

    def _well_formed(self, row: Record, line: int) -> str:
        layout, text = self.layout, row.text.rstrip("\r\n")
        if '"' in text:
            self._check_quotes(text.encode(), line)
        if len(row.cells) != layout.width or len(layout.columns) < layout.width:
            self._check_length(row.cells, line)
        cells = [cell.strip(" ") for cell in row.cells] if layout.padded else row.cells
        if '"' in text:  # quoted afresh, so that no quote is stray
            requoted = io.StringIO()
            csv.writer(requoted, delimiter=layout.delimiter).writerow(cells)
            text = requoted.getvalue().removesuffix("\r\n")
        elif not layout.is_plain:
            text = layout.delimiter.join(cells)
        return text + layout.delimiter * (layout.width - len(cells)) + "\n"

    def _check_quotes(self, text: bytes, line: int) -> None:
        if self.quotes.open_after(text) or (b"\n" in text and b"\n" in self.quotes.emptied(text)):
            fact = "A quote opens a cell and is not closed at its end."
            raise DataError(fact, "Close it, or remove it.", place=Place(self.source, f"line {line}"))

    def _check_length(self, cells: list[str], line: int) -> None:
        """A row may lack separators at its end that other rows have. With one more than they, cells may have moved."""
        columns = self.layout.columns
        extra = next((cell for cell in cells[len(columns) :] if cell.strip()), "")
        if len(columns) <= len(cells) <= self.layout.width and not extra:
            return
        short = len(cells) < len(columns)
        raise DataError(
            f"The row has {counted(len(cells), 'field')} instead of {len(columns)}: "
            + ("it ends before this column." if short else f"'{shortened(extra)}' stands after this column."),
            "Complete or delete the row." if short else "Quote any cell that holds the separator.",
            place=Place(self.source, f"line {line}", columns[len(cells) if short else -1]),
        )
