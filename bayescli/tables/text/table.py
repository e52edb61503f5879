"""Tables of text. pandas parses each piece; only a piece that raises a doubt is looked at row by row."""

from __future__ import annotations

import io
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayescli.arrays import Mask
from bayescli.errors import DataError, Place
from bayescli.names import counted, shortened
from bayescli.streams import Input
from bayescli.tables.options import SPACES, Reading
from bayescli.tables.spelling import MISSING
from bayescli.tables.table import Block, Column, Part, Table, Wanted
from bayescli.tables.text.cutting import Piece, check_text, count_byte, cut, read_head
from bayescli.tables.text.layout import settle_layout
from bayescli.tables.text.records import Quotes, Record, records, without_footnotes

BLOCK_BYTES = 12 << 20

_UNREAD = np.dtype("S1")  # unlike `usecols`, this still lets the parser see a row that is too long
_MISSING_SPELLINGS = sorted({"".join(s) for word in MISSING for s in product(*zip(word, word.upper(), strict=True))})


@dataclass(frozen=True)
class _Audit:
    """A piece without its empty rows, comments and footnotes."""

    data: bytes
    lines: list[int]
    gaps: list[tuple[int, int]]


class TextTable(Table):
    def __init__(self, source: Input, reading: Reading, expected: Collection[str] = ()) -> None:
        self.name, self.reading, self._source = source.name, reading, source
        head = read_head(source)
        check_text(head, self.name, 1)
        self.layout = layout = settle_layout(head.decode(), self.name, reading, expected)
        self.columns, self.decimal, self.headerless = layout.columns, layout.decimal, layout.headerless
        self._start = b"".join(head.splitlines(keepends=True)[layout.skipped_lines :])
        source.unread(self._start)
        self._quotes = Quotes(layout.delimiter, layout.padded)
        self._pieces: Iterator[Piece] | None = None
        self._has_holes = False
        self._previewed = Piece.of(self._start, layout.skipped_lines + 1, last=True)

    def close(self) -> None:
        self._source.close()

    def _cut(self, size: int) -> Iterator[Piece]:
        return self._pieces or cut(self._source, self.layout.skipped_lines + 1, self._quotes, size)

    def parts(self, wanted: Wanted, most_rows: int) -> Iterator[Part]:
        row_bytes = len(self._start) // (self._start.count(b"\n") + 1) + 1
        try:
            for piece in self._cut(min(BLOCK_BYTES, most_rows * row_bytes)):
                yield Part(partial(self._block, piece, wanted), self._source.progress, piece.last)
        finally:
            self.close()

    def preview(self, glance: bool = False) -> list[Column]:
        if not glance or self._quotes.open_after(self._start):
            pieces = self._cut(BLOCK_BYTES)
            self._previewed = next(pieces)
            self._pieces = chain([self._previewed], pieces)
        first = self._previewed
        check_text(first.data, self.name, first.first_line)
        options: dict[str, Any] = {"keep_default_na": False, "na_values": _MISSING_SPELLINGS}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = self._parse(first.data, **options)
            if frame is None or not self._is_sound(frame, first):
                frame = self._parse_audited(self._audit(first), **options)
        return [column for _, column in frame.items()][: len(self.columns)]

    def locate_previewed(self, row: int) -> str:
        return f"line {self._audit(self._previewed).lines[row]}"

    def _block(self, piece: Piece, wanted: Wanted) -> Block:
        check_text(piece.data, self.name, piece.first_line)
        audit = cache(partial(self._audit, piece))
        frame, data, gaps = self._parse_typed(piece.data, wanted), piece.data, []
        if frame is None or not self._is_sound(frame, piece):
            data, gaps = audit().data, audit().gaps
            frame = self._parse_typed(data, wanted) if data != piece.data else frame
            if frame is None or frame.shape != (len(audit().lines), self.layout.width):
                frame = self._parse_audited(audit(), dtype=object, na_filter=False)
        line_by_line = len(frame) == piece.lines

        def locate(row: int) -> str:
            return f"line {piece.first_line + row if line_by_line else audit().lines[row]}"

        x = self.numbers(frame.take(list(wanted.numbers), axis=1), wanted.numbers, locate)
        carried = self._carried(frame, data, wanted.carried) if wanted.carried else []
        return self.block(wanted, x, {j: frame[j] for j in wanted.texts}, carried, locate, gaps)

    def _carried(self, frame: pd.DataFrame, data: bytes, positions: Sequence[int]) -> list[Column]:
        """Columns as they were written. Those that were read as numbers, or cut short, are parsed again."""
        import polars as pl

        cells = {j: np.asarray(frame[j]) for j in positions}
        for dtypes in ({j: self._as_written(j) for j in positions}, dict.fromkeys(positions, np.dtype(object))):
            if again := [j for j, column in cells.items() if not _is_whole_text(column)]:
                parsed = self._parse(data, dtype=dtypes, na_filter=False, usecols=again)
                assert parsed is not None
                cells |= {j: np.asarray(parsed[j]) for j in again}
        columns = [pl.Series(c if c.dtype.kind == "S" else c.tolist()).cast(pl.String) for c in cells.values()]
        return [column.str.strip_chars() for column in columns] if self.layout.padded else columns

    def _as_written(self, j: int) -> np.dtype[Any]:
        """Fixed-width bytes, with room to spare: making a Python string of each cell would stall the other threads."""
        longest = self.layout.longest[j]
        return np.dtype(f"S{2 * longest + 16}" if longest <= 100 else object)

    def _parse_typed(self, data: bytes, wanted: Wanted) -> pd.DataFrame | None:
        dtypes: dict[int, np.dtype[Any]] = dict.fromkeys(range(self.layout.width), _UNREAD)
        dtypes |= {j: self._as_written(j) for j in wanted.carried}
        dtypes |= dict.fromkeys(wanted.texts, np.dtype(object))
        dtypes |= dict.fromkeys(wanted.numbers, np.dtype(float))
        if not self._has_holes and (frame := self._parse(data, dtype=dtypes, na_filter=False)) is not None:
            return frame
        # pandas prepares each spelling for each column, so offer only those whose letters occur.
        absent = {letter for letter in set("".join(_MISSING_SPELLINGS)) if letter.encode() not in data}
        spellings = [spelling for spelling in _MISSING_SPELLINGS if absent.isdisjoint(spelling)]
        self._has_holes = True
        return self._parse(
            data, dtype=dtypes, keep_default_na=False, na_values=dict.fromkeys(wanted.numbers, spellings)
        )

    def _parse(self, data: bytes, **options: Any) -> pd.DataFrame | None:
        """None if the parser refuses."""
        layout = self.layout
        separator = r"\s+" if layout.delimiter == SPACES else layout.delimiter
        try:
            frame: pd.DataFrame = pd.read_csv(
                io.BytesIO(data),
                sep=separator,
                decimal=layout.decimal,
                skipinitialspace=layout.padded,
                header=None,
                engine="c",
                **options,
            )
        except (ValueError, OverflowError):
            return None
        return frame

    def _parse_audited(self, audit: _Audit, **options: Any) -> pd.DataFrame:
        if not audit.lines:
            return pd.DataFrame(columns=range(self.layout.width), dtype=object)
        frame = self._parse(audit.data, **options)
        if frame is None or frame.shape != (len(audit.lines), self.layout.width):
            place = Place(self.name, f"line {audit.lines[0]} to line {audit.lines[-1]}")
            raise DataError("The rows cannot be told apart.", "Check their quotes, and `delimiter`.", place=place)
        return frame

    def _is_sound(self, frame: pd.DataFrame, piece: Piece) -> bool:
        """Whether the parser, which pads a short row and skips a blank line in silence, did neither."""
        rows, width = frame.shape
        if width != self.layout.width:
            return False
        unfinished = _empty(frame[width - 1])
        if not all(_empty(frame[j]).all() for j in range(len(self.columns), width)):
            return False
        if rows == piece.lines and not unfinished.any():
            return True
        # A row of empty cells is no row, and a comment may be padded with them.
        hollow = np.flatnonzero(unfinished)
        for j in range(1, width - 1):
            if not len(hollow := hollow[_empty(frame[j].iloc[hollow])]):
                break
        if len(hollow) or (self.layout.delimiter == SPACES and unfinished.any()):
            return False
        bare = self._quotes.emptied(piece.data) if b'"' in piece.data else piece.data
        lines = count_byte(bare, b"\n") + (not bare.endswith(b"\n"))
        return lines == rows and (
            self.layout.delimiter == SPACES or count_byte(bare, self.layout.delimiter.encode()) == rows * (width - 1)
        )

    def _audit(self, piece: Piece) -> _Audit:
        kept: list[str] = []
        lines: list[int] = []
        gaps = []
        width, named = self.layout.width, len(self.columns)
        rows = records(piece.data.decode(), self.layout.delimiter, self.layout.padded)
        for record in without_footnotes(rows) if piece.last and width > 1 else rows:
            line = piece.first_line + record.line
            if record.blank:
                gaps.append((len(lines), line))
            elif "#" not in record.text or not record.is_comment(width):
                if '"' in record.text:
                    self._check_quotes(record, line)
                text = record.text
                if len(record.cells) != width or named < width:
                    text = self._squared(record, line)
                kept.append(text[:-1] + "\n" if text.endswith("\r") else text)
                lines.append(line)
        return _Audit("".join(kept).encode(), lines, gaps)

    def _check_quotes(self, record: Record, line: int) -> None:
        row = record.text.rstrip("\r\n").encode()
        if self._quotes.open_after(row) or (b"\n" in row and b"\n" in self._quotes.emptied(row)):
            place = Place(self.name, f"line {line}")
            raise DataError(
                "A quote opens a cell and is not closed at its end.", "Close it, or remove it.", place=place
            )

    def _squared(self, record: Record, line: int) -> str:
        """The row with the usual number of separators at its end; any other difference in length is a fault."""
        cells, named, width = record.cells, len(self.columns), self.layout.width
        # With a separator too many, and an empty last column, cells may have moved: only the layout's own are safe.
        if not named <= len(cells) <= width or any(map(str.strip, cells[named:])):
            short = len(cells) < named
            extra = next((cell for cell in cells[named:] if cell.strip()), "")
            raise DataError(
                f"The row has {counted(len(cells), 'field')} instead of {named}: "
                + ("it ends before this column." if short else f"'{shortened(extra)}' stands after this column."),
                "Complete or delete the row." if short else "Quote any cell that holds the separator.",
                place=Place(self.name, f"line {line}", self.columns[len(cells) if short else -1]),
            )
        return record.text.rstrip("\r\n") + self.layout.delimiter * (width - len(cells)) + "\n"


def _is_whole_text(cells: NDArray[Any]) -> bool:
    if cells.dtype.kind != "S":
        return cells.dtype.kind == "O"
    return not np.ascontiguousarray(cells).view(np.uint8)[cells.itemsize - 1 :: cells.itemsize].any()


def _empty(column: Column) -> Mask:
    """Where a cell is empty, or may have been."""
    values = np.asarray(column)
    if values.dtype.kind == "S":
        empty: Mask = values == b""
    else:
        empty = ~values.astype(bool) if column.dtype == object else pd.isna(values)
    return empty
