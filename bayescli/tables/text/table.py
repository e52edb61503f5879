"""Tables of delimited text."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import polars as pl

from bayescli.errors import DataError, Listener, Notice, Place
from bayescli.names import Names
from bayescli.options import ReadOptions
from bayescli.streams import Input
from bayescli.tables.frame import Frame, Locate
from bayescli.tables.polars_frame import frame_of
from bayescli.tables.table import Block, PendingBlock, Request, SkippedRun, Table
from bayescli.tables.text.cutting import Chunk, Cutter, Quotes, check_text, read_head
from bayescli.tables.text.layout import Layout, check_periods, settle_layout
from bayescli.tables.text.parsing import audit, parse, parse_quickly
from bayescli.tables.text.records import records

_THREE_DECIMALS = re.compile(rb"\.\d{3}(?![\d.])")
_PLAINLY_DECIMAL = re.compile(rb"(?m)(?:^|;)-?(?:\d+\.(?:\d\d?|\d{4,})|0\.\d+)(?:;|\r?$)")


class TextTable(Table):
    """Delimited text, whose layout is settled from its head and whose chunks are parsed one by one."""

    def __init__(self, source: Input, options: ReadOptions, expected: Collection[str], listener: Listener) -> None:
        head = read_head(source)
        check_text(head, source.name, first_line=1)
        layout = settle_layout(head.decode(), source.name, options, expected)
        source.unread(b"".join(head.splitlines(keepends=True)[layout.skipped_lines :]))
        self.name = source.name
        self.options = options
        self.columns = layout.columns
        self.decimal = layout.decimal
        self.headerless = layout.headerless
        self._source = source
        self._layout = layout
        self._quotes = Quotes(layout.delimiter, layout.padded)
        self._cutter = Cutter(source, layout.skipped_lines + 1, self._quotes, partial(_may_be_note, layout))
        self._missing_spellings: dict[int, str] = {}
        if layout.headerless and options.header is None:
            fact = f"{self.name} has no header, so its columns are called x1, x2 and so on."
            listener.notify(Notice(fact, "If the first row does hold names, use `header`."))
        if layout.header_is_short:
            fact = f"The header of {self.name} is one name short, so the first column is taken to have no name."
            listener.warn(fact, "If another name is missing, add it.")

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        for chunk in self._cutter.chunks(most_rows, self._layout.width):
            yield PendingBlock(partial(self._read, chunk, request), self._source.progress, chunk.last)

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        numbers = [j for j in columns if j in self._layout.numeric]
        lines = rows
        while True:
            chunk = self._cutter.peek(lines)
            cells, locate, _ = self._parse(chunk, numbers)
            if cells.height >= rows or chunk.last or chunk.lines < lines:
                return frame_of(cells, Request(numbers=columns), self.decimal, locate)
            lines *= 2  # some lines gave no row

    def _read(self, chunk: Chunk, request: Request) -> Block:
        texts = {*request.texts, *request.carried}
        cells, locate, skipped = self._parse(chunk, [j for j in request.numbers if j not in texts])
        self._check_periods(chunk, request.numbers)
        block = self._block(frame_of(cells, request, self.decimal, locate), request)
        return replace(block, carried=[self._as_written(column) for column in block.carried], skipped=skipped)

    def _as_written(self, column: pl.Series) -> pl.Series:
        """Return a carried column without what belongs to the layout."""
        return column.str.strip_chars() if self._layout.padded else column

    def _saw_missing(self, column: int, spellings: Names) -> None:
        if spellings:
            self._missing_spellings[column] = spellings[0]

    def _parse(self, chunk: Chunk, numbers: Sequence[int]) -> tuple[pl.DataFrame, Locate, Sequence[SkippedRun]]:
        """Return the cells of a chunk, the way to each row's line, and the lines that gave no row."""
        check_text(chunk.data, self.name, chunk.first_line)
        spellings = {j: self._missing_spellings.get(j, "") for j in numbers}
        audited = cache(partial(audit, chunk, self._layout, self._quotes, self.name, self.options.exact_labels))

        def counted_line(row: int) -> str:
            return f"line {chunk.first_line + row}"

        def audited_line(row: int) -> str:
            return f"line {audited().lines[row]}"

        cells = parse_quickly(chunk, self._layout, self._quotes, spellings)
        if cells is not None:
            return cells, counted_line if cells.height == chunk.lines else audited_line, ()
        found = audited()
        cells = parse(found.data, self._layout, spellings)
        if cells is None or cells.height != len(found.lines):
            place = Place(self.name, f"line {found.lines[0]} to line {found.lines[-1]}")
            raise DataError("The rows cannot be told apart.", "Check their quotes, and `delimiter`.", place=place)
        return cells, audited_line, found.skipped

    def _check_periods(self, chunk: Chunk, numbers: Sequence[int]) -> None:
        """If the head could not tell what a period means, judge a later 1.541 as it would have been judged there."""
        head = self._layout.undecided_rows
        if not head or (b"." in chunk.data and _PLAINLY_DECIMAL.search(chunk.data)):
            return
        head_text = "".join(row.text for row in head).encode()
        if not (_THREE_DECIMALS.search(chunk.data) or _THREE_DECIMALS.search(head_text)):
            return
        later = [
            row.trimmed()._replace(line=chunk.first_line - 1 + row.line)
            for row in records(chunk.data.decode(), self._layout.delimiter, self._layout.padded)
            if len(row.cells) == self._layout.width
        ]
        check_periods([*head, *later], self.columns, numbers, self.name)


def _may_be_note(layout: Layout, line: bytes) -> bool:
    rows = records(line.decode(errors="replace"), layout.delimiter, layout.padded)
    return layout.width > 1 and all(row.has_only_first_cell for row in rows)
