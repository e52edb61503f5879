"""Tables of delimited text. A library parses each chunk, and cheap counts show whether it can be believed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from bayescli.arrays import Mask
from bayescli.errors import DataError, Notice, Notify, Place
from bayescli.names import Names
from bayescli.options import SPACES, ReadOptions
from bayescli.streams import Input
from bayescli.tables.frame import Frame, Locate, SkippedLine
from bayescli.tables.polars_frame import frame_of
from bayescli.tables.table import Block, PendingBlock, Request, Table
from bayescli.tables.text.cutting import Chunk, Quotes, check_text, count_byte, cut, peek_lines, read_head
from bayescli.tables.text.layout import check_periods, settle_layout
from bayescli.tables.text.parsing import NUL, Auditor, parse, rewritten
from bayescli.tables.text.records import Record, may_have_comments, records

_THREE_DECIMALS = re.compile(rb"\.\d{3}(?![\d.])")
_PLAINLY_DECIMAL = re.compile(rb"(?m)(?:^|;)-?(?:\d+\.(?:\d\d?|\d{4,})|0\.\d+)(?:;|\r?$)")


class TextTable(Table):
    def __init__(self, source: Input, options: ReadOptions, expected: Collection[str], notify: Notify) -> None:
        self.name, self.options, self._source = source.name, options, source
        head = read_head(source)
        check_text(head, self.name, 1)
        self.layout = layout = settle_layout(head.decode(), self.name, options, expected)
        self.columns, self.decimal, self.headerless = layout.columns, layout.decimal, layout.headerless
        source.unread(b"".join(head.splitlines(keepends=True)[layout.skipped_lines :]))
        self._quotes = Quotes(layout.delimiter, layout.padded)
        self._auditor = Auditor(self.name, layout, self._quotes, options.exact_labels)
        self._missing_spellings: dict[int, str] = {}
        if layout.headerless and options.header is None:
            fact = f"{self.name} has no header, so its columns are called x1, x2 and so on."
            notify(Notice(fact, "If the first row does hold names, use `header`."))
        if layout.header_is_short:
            fact = f"The header of {self.name} is one name short, so the first column is taken to have no name."
            notify(Notice(fact, "If another name is missing, add it.", warning=True))

    def close(self) -> None:
        self._source.close()

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        try:
            for chunk in cut(self._source, self.layout.skipped_lines + 1, self._quotes, most_rows, self.layout.width):
                yield PendingBlock(partial(self._read, chunk, request), self._source.progress, chunk.last)
        finally:
            self.close()

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        numbers = [j for j in columns if j in self.layout.numeric]
        lines = rows
        while True:
            chunk = peek_lines(self._source, self.layout.skipped_lines + 1, self._quotes, lines)
            cells, locate, _ = self._parsed(chunk, numbers)
            if cells.height >= rows or chunk.last or chunk.lines < lines:
                return frame_of(cells, Request(numbers=columns), self.decimal, locate)
            lines *= 2

    def _read(self, chunk: Chunk, request: Request) -> Block:
        texts = {*request.texts, *request.carried}
        cells, locate, skipped = self._parsed(chunk, [j for j in request.numbers if j not in texts])
        self._check_periods(chunk, request.numbers)
        block = self._block(frame_of(cells, request, self.decimal, locate, skipped), request)
        if self.layout.padded:
            return replace(block, carried=[column.str.strip_chars() for column in block.carried])
        return block

    def _saw_missing(self, column: int, spellings: Names) -> None:
        if spellings:
            self._missing_spellings[column] = spellings[0]

    def _parsed(self, chunk: Chunk, numbers: Sequence[int]) -> tuple[pl.DataFrame, Locate, Sequence[SkippedLine]]:
        """Where the parser refuses some number, all are read as text, for `_block` to judge."""
        check_text(chunk.data, self.name, chunk.first_line)
        typed = {j: self._missing_spellings.get(j, "") for j in numbers}
        audit = cache(partial(self._auditor.audit, chunk))

        def audited_line(row: int) -> str:
            return f"line {audit().lines[row]}"

        cells = (
            None
            if may_have_comments(chunk.data, self.layout.has_hash_ids)
            else self._parse_unaudited(chunk.data, typed)
        )
        if cells is not None and self._is_sound(cells, chunk):
            line_by_line = cells.height == chunk.lines
            return cells, (lambda row: f"line {chunk.first_line + row}") if line_by_line else audited_line, ()
        cells, lines = self._parse(audit().data, typed), audit().lines
        if cells is None or cells.height != len(lines):
            place = Place(self.name, f"line {lines[0]} to line {lines[-1]}")
            raise DataError("The rows cannot be told apart.", "Check their quotes, and `delimiter`.", place=place)
        return cells, audited_line, audit().skipped

    def _parse_unaudited(self, data: bytes, numbers: Mapping[int, str]) -> pl.DataFrame | None:
        if self.layout.is_plain:
            return self._parse(data, numbers)
        plain = rewritten(data, self.layout, self._quotes)
        return None if plain is None else self._parse(plain, numbers, NUL)

    def _parse(self, data: bytes, numbers: Mapping[int, str], quote: bytes = b'"') -> pl.DataFrame | None:
        cells = parse(data, self.layout, numbers, quote)
        return parse(data, self.layout, {}, quote) if cells is None else cells

    def _is_sound(self, cells: pl.DataFrame, chunk: Chunk) -> bool:
        """Whether every row is whole: a parser pads a short one, and takes an empty one or skips it, in silence."""
        layout, data = self.layout, chunk.data
        if not all(_is_blank(cells, j).all() for j in range(len(self.columns), layout.width)):
            return False
        if b"\r" in data and count_byte(data, b"\r") != count_byte(data, b"\n") and re.search(rb"\r[^\n]", data):
            return False  # the parser does not take a lone carriage return for the end of a line
        unfinished = _is_blank(cells, layout.width - 1)
        plainly_ended = data.rstrip(b" ")[-1:] != layout.delimiter.encode()
        if cells.height == chunk.lines and not unfinished.any() and plainly_ended and layout.width > 1:
            return True
        hollow = unfinished
        for j in range(1, layout.width - 1):
            if not (hollow := hollow & _is_blank(cells, j)).any():
                break
        if hollow.any() or (layout.delimiter == SPACES and unfinished.any()):
            return False
        if layout.width == 1 and re.search(rb"(?m)^[ \t]+\r?$", data):
            return False
        bare = self._quotes.emptied(data) if b'"' in data else data
        if count_byte(bare, b"\n") + (not bare.endswith(b"\n")) != cells.height:
            return False
        separators = cells.height * (layout.width - 1)
        return layout.delimiter == SPACES or count_byte(bare, layout.delimiter.encode()) == separators

    def _check_periods(self, chunk: Chunk, numbers: Sequence[int]) -> None:
        """If the head could not tell what a period means, a later 1.541 is judged as it would have been there."""
        head = self.layout.undecided_rows
        if not head or _PLAINLY_DECIMAL.search(chunk.data if b"." in chunk.data else b""):
            return
        if any(_THREE_DECIMALS.search(text) for text in (chunk.data, "".join(row.text for row in head).encode())):
            rows = records(chunk.data.decode(), ";", self.layout.padded)
            later = [
                Record(chunk.first_line - 1 + row.line, [cell.strip() for cell in row.cells], row.text) for row in rows
            ]
            whole = [row for row in later if len(row.cells) == self.layout.width]
            check_periods([*head, *whole], self.columns, numbers, self.name)


def _is_blank(cells: pl.DataFrame, position: int) -> Mask:
    column = cells.to_series(position)
    return column.is_null().to_numpy() if column.has_nulls() else np.zeros(cells.height, bool)
