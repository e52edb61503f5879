"""From a chunk of text to its cells.

Polars parses every chunk, after padding and stray quotes have been rewritten for it. Cheap counts then show whether it
can be believed. Only a chunk that raises a doubt is audited row by row, which is slow, but finds the line of a fault.
"""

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
from bayescli.tables.polars_frame import POLARS_ERRORS
from bayescli.tables.table import SkippedRun
from bayescli.tables.text.cutting import QUOTE, Chunk, Quotes, count_byte, count_lines
from bayescli.tables.text.layout import Layout
from bayescli.tables.text.records import Record, footnotes_start, is_comment, records

# Text with stray quotes gets this as its quote, which no input may hold. The stray ones are then ordinary characters.
NUL = b"\0"
KEPT_SPACE = b"\xff"  # marks a space while the others are deleted; UTF-8 never has this byte


def parse_quickly(chunk: Chunk, layout: Layout, quotes: Quotes, numbers: Mapping[int, str]) -> pl.DataFrame | None:
    """Return the cells of a chunk, or None if it needs an audit. `numbers` is as for `parse`."""
    if layout.first_column.may_have_comments(chunk.data):
        return None
    if layout.is_plain:
        cells = parse(chunk.data, layout, numbers)
    else:
        cells = _parse_rewritten(chunk.data, layout, quotes, numbers)
    return cells if cells is not None and _has_no_ragged_rows(cells, chunk, layout, quotes) else None


def parse(data: bytes, layout: Layout, numbers: Mapping[int, str], quote: bytes = b'"') -> pl.DataFrame | None:
    """Return the cells of plainly delimited text, or None if a row is too long. A short row is padded in silence.

    `numbers` maps each column of numbers to its spelling of a missing cell. The other columns are read as text. If some
    number is not plain, then all the columns are.
    """
    cells = _read_csv(data, layout, numbers, quote)
    if numbers and (cells is None or (layout.decimal == "," and _has_periods_in_numbers(data, cells))):
        return _read_csv(data, layout, {}, quote)
    return cells


def _read_csv(data: bytes, layout: Layout, numbers: Mapping[int, str], quote: bytes) -> pl.DataFrame | None:
    number = pl.Float64()
    text = pl.String()
    # Polars would take a first cell such as x^2 for the start of an archive, so it gets a line to skip.
    guarded = data[:1] in b"x("
    try:
        return pl.read_csv(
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


def _has_periods_in_numbers(data: bytes, cells: pl.DataFrame) -> bool:
    """Return whether the columns of text lack some of the periods. Even with decimal commas, Polars reads 1.234."""
    if b"." not in data:
        return False
    in_text = cells.select(pl.col(pl.String).str.count_matches(".", literal=True).sum())
    return bool(in_text.to_numpy().sum() != count_byte(data, b"."))


def _parse_rewritten(data: bytes, layout: Layout, quotes: Quotes, numbers: Mapping[int, str]) -> pl.DataFrame | None:
    """Return the cells of text that has padding or stray quotes, or None if it needs an audit."""
    quote = b'"'
    if layout.has_stray_quotes:
        quote = NUL
        data = _quoted_with_nul(data, quotes)
    lines = b"".join([b"\n", data, b"\n"])  # so that every cell has a neighbour on both sides
    if layout.delimiter == SPACES or layout.padded:
        lines = _unpadded(lines, layout.delimiter, quote)
    if not _quotes_enclose_cells(lines, layout.delimiter, quote):
        return None
    cells = parse(lines[1:-1], layout, numbers, quote)
    if cells is None or quote + quote not in lines:
        return cells
    return cells.with_columns(pl.col(pl.String).replace("", None))  # an empty cell is missing, even in quotes


def _quoted_with_nul(data: bytes, quotes: Quotes) -> bytes:
    parts = quotes.split(data)
    parts[1::2] = [content.replace(b'""', b'"') for content in parts[1::2]]
    return NUL.join(parts)


def _unpadded(lines: bytes, delimiter: str, quote: bytes) -> bytes:
    """Return the lines without spaces at the ends of cells. Where spaces are the delimiter, one of each run stays."""
    marked = bytearray(lines.replace(b"\t", b" ") if delimiter == SPACES else lines)
    text = np.frombuffer(marked, np.uint8)
    is_space = text == ord(" ")
    changes = np.flatnonzero(is_space[:-1] != is_space[1:]) + 1
    starts = changes[::2]
    ends = changes[1::2]
    is_padding = _is_edge(text[starts - 1], delimiter) | _is_edge(text[ends], delimiter)
    is_content = _are_quoted(starts, lines, quote)
    if delimiter == SPACES:
        text[starts[~is_padding]] = ord(KEPT_SPACE)
    else:
        is_content |= ~is_padding
    text[_positions_between(starts[is_content], ends[is_content])] = ord(KEPT_SPACE)
    return bytes(marked.translate(bytes.maketrans(KEPT_SPACE, b" "), delete=b" "))


def _are_quoted(positions: Indices, lines: bytes, quote: bytes) -> Mask:
    """Return for each position whether an odd number of quotes comes before it."""
    if quote not in lines:
        return np.zeros(len(positions), bool)
    is_quote = np.frombuffer(lines, np.uint8) == ord(quote)
    is_inside: Mask = np.logical_xor.accumulate(is_quote)
    return is_inside[positions]


def _positions_between(starts: Indices, ends: Indices) -> Indices:
    """Return the positions of all the ranges, one range after another."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _quotes_enclose_cells(lines: bytes, delimiter: str, quote: bytes) -> bool:
    """Return whether each pair of `quote` encloses a whole cell, and no quote that passes for stray starts one."""
    text = np.frombuffer(lines, np.uint8)
    if quote == NUL:
        stray = np.flatnonzero(text == QUOTE)
        unclosed = stray[_is_edge(text[stray - 1], delimiter)]
        if len(unclosed) and not _are_quoted(unclosed, lines, quote).all():
            return False
    if quote not in lines:
        return True
    positions = np.flatnonzero(text == ord(quote))
    neighbours = np.concatenate([text[positions[::2] - 1], text[positions[1::2] + 1]])
    is_doubled = neighbours == ord(quote)
    return len(positions) % 2 == 0 and bool((_is_edge(neighbours, delimiter) | is_doubled).all())


def _is_edge(characters: Indices, delimiter: str) -> Mask:
    is_edge: Mask = (characters == ord(delimiter)) | (characters == ord("\n")) | (characters == ord("\r"))
    return is_edge


def _has_no_ragged_rows(cells: pl.DataFrame, chunk: Chunk, layout: Layout, quotes: Quotes) -> bool:
    """Return whether cheap counts show every row to be whole. The parser takes a short or an empty one in silence."""
    data = chunk.data
    delimiter = layout.delimiter.encode()
    unnamed_end = range(len(layout.columns), layout.width)
    if not all(_is_empty(cells, j).all() for j in unnamed_end) or _has_lone_carriage_return(data):
        return False
    if _has_empty_rows(cells):
        return False
    some_end_empty = _is_empty(cells, layout.width - 1).any()
    ends_in_delimiter = data.rstrip(b" ").endswith(delimiter) or data.endswith(delimiter)
    if cells.height == chunk.lines and layout.width > 1 and not some_end_empty and not ends_in_delimiter:
        return True
    if some_end_empty and layout.delimiter == SPACES:
        return False
    masked = quotes.masked(data) if b'"' in data else data
    if count_lines(masked) != cells.height:
        return False
    return layout.delimiter == SPACES or count_byte(masked, delimiter) == cells.height * (layout.width - 1)


def _has_lone_carriage_return(data: bytes) -> bool:
    """Return whether a line may end in a way that the parser does not know."""
    if b"\r" not in data:
        return False
    text = np.frombuffer(data, np.uint8)
    returns = np.flatnonzero(text[:-1] == ord("\r"))
    return bool((text[returns + 1] != ord("\n")).any())


def _has_empty_rows(cells: pl.DataFrame) -> bool:
    """Return whether some row is blank but for its first cell, which may hold a note."""
    positions = range(cells.width)[1:] or [0]
    dtypes = cells.dtypes
    empty_rows = np.ones(cells.height, bool)
    for j in sorted(positions, key=lambda j: dtypes[j] == pl.String):  # numbers settle it at less cost
        column = cells.to_series(j)
        if column.dtype == pl.String:
            empty_rows &= (column.str.strip_chars() == "").fill_null(True).to_numpy()
        else:
            empty_rows &= _is_empty(cells, j)
        if not empty_rows.any():
            return False
    return True


def _is_empty(cells: pl.DataFrame, position: int) -> Mask:
    column = cells.to_series(position)
    return column.is_null().to_numpy() if column.has_nulls() else np.zeros(cells.height, bool)


@dataclass(frozen=True)
class Audit:
    """What a look at each row of a chunk has found."""

    data: bytes  # without empty rows, comments and footnotes, and with every row plainly delimited
    lines: list[int]  # on which each row starts
    skipped: list[SkippedRun]


def audit(chunk: Chunk, layout: Layout, quotes: Quotes, source: str, exact_labels: bool) -> Audit:
    """Read a chunk row by row, and refuse the first fault. Under `exact_labels`, no whole row is commented out."""
    rows = list(records(chunk.data.decode(), layout.delimiter, layout.padded))
    end = footnotes_start(rows) if chunk.last and layout.width > 1 else len(rows)
    kept = []
    lines = []
    skipped = []
    for i, row in enumerate(rows):
        line = chunk.first_line + row.line
        if i >= end or row.is_blank or is_comment(row, layout.width):
            skipped.append(SkippedRun(range(line, chunk.first_line + row.end_line), looks_like_data=False))
        elif not exact_labels and layout.first_column.is_commented_out(row):
            skipped.append(SkippedRun(range(line, line + 1), looks_like_data=True))
        else:
            if '"' in row.text:
                _check_quotes(row, quotes, source, line)
            if len(row.cells) != layout.width or len(layout.columns) < layout.width:
                _check_length(row.cells, layout, source, line)
            kept.append(_as_plain_line(row, layout))
            lines.append(line)
    return Audit("".join(kept).encode(), lines, skipped)


def _as_plain_line(row: Record, layout: Layout) -> str:
    cells = [cell.strip(" ") for cell in row.cells] if layout.padded else row.cells
    if '"' in row.text:  # quoted afresh, so that no quote is stray
        requoted = io.StringIO()
        csv.writer(requoted, delimiter=layout.delimiter).writerow(cells)
        text = requoted.getvalue().removesuffix("\r\n")
    elif layout.is_plain:
        text = row.text.rstrip("\r\n")
    else:
        text = layout.delimiter.join(cells)
    return text + layout.delimiter * (layout.width - len(cells)) + "\n"


def _check_quotes(row: Record, quotes: Quotes, source: str, line: int) -> None:
    text = row.text.rstrip("\r\n").encode()
    if quotes.open_after(text) or (b"\n" in text and b"\n" in quotes.masked(text)):
        fact = "A quote opens a cell and is not closed at its end."
        raise DataError(fact, "Close it, or remove it.", place=Place(source, f"line {line}"))


def _check_length(cells: list[str], layout: Layout, source: str, line: int) -> None:
    """Refuse a row whose cells may have moved. It may lack the separators that end other rows, but not have more."""
    columns = layout.columns
    extra = next((cell for cell in cells[len(columns) :] if cell.strip()), "")
    if len(cells) < len(columns):
        column = columns[len(cells)]
        detail = "it ends before this column."
        remedy = "Complete or delete the row."
    elif extra or len(cells) > layout.width:
        column = columns[-1]
        detail = f"'{shortened(extra)}' stands after this column."
        remedy = "Quote any cell that holds the separator."
    else:
        return
    fact = f"The row has {counted(len(cells), 'field')} instead of {len(columns)}: {detail}"
    raise DataError(fact, remedy, place=Place(source, f"line {line}", column))
