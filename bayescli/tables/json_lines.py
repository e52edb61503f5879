"""JSON Lines: an object on each line, whose keys are the columns."""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterator, Sequence
from functools import cache, partial

import polars as pl

from bayescli.errors import DataError, Notice, Notify, Place
from bayescli.names import listed, one_line
from bayescli.options import ReadOptions
from bayescli.streams import Input
from bayescli.tables.frame import Frame
from bayescli.tables.polars_frame import POLARS_ERRORS, frame_of
from bayescli.tables.table import HEAD_ROWS, Block, PendingBlock, Request, Table
from bayescli.tables.text.cutting import Chunk, check_text, cut, peek_lines


class JsonLinesTable(Table):
    """The columns are the keys of the first lines. A line that lacks one has a missing cell."""

    def __init__(self, source: Input, options: ReadOptions, notify: Notify) -> None:
        self.name, self.options, self._source, self._notify = source.name, options, source, notify
        self._late_keys: set[str] = set()
        source.unread(source.read(3).removeprefix(codecs.BOM_UTF8))
        self._start = peek_lines(source, 1, None, HEAD_ROWS)
        self._keys = self._parsed(self._start).columns
        if not self._keys:
            raise DataError(f"{self.name} is empty: it has no keys and no rows.")
        self.columns = tuple(map(one_line, self._keys))

    def close(self) -> None:
        self._source.close()

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        return self._frame(self._start, Request(numbers=columns))

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        def read(chunk: Chunk) -> Block:
            return self._block(self._frame(chunk, request), request)

        try:
            for chunk in cut(self._source, 1, None, most_rows, len(self.columns)):
                yield PendingBlock(partial(read, chunk), self._source.progress, chunk.last)
        finally:
            self.close()

    def _frame(self, chunk: Chunk, request: Request) -> Frame:
        parsed = self._parsed(chunk)
        found = dict(zip(parsed.columns, parsed.get_columns(), strict=True))
        if late := found.keys() - self._keys - self._late_keys:
            self._late_keys |= late
            fact = f"{self.name} has the key {listed(sorted(late))} only after line {HEAD_ROWS:,}, so it was not read."
            self._notify(Notice(fact, "Add it to the first line, as null.", warning=True))
        absent = pl.Series([None] * parsed.height, dtype=pl.String)
        frame = pl.DataFrame({str(j): found.get(key, absent) for j, key in enumerate(self._keys)})
        lines = cache(lambda: [number for number, _ in _filled_lines(chunk)])
        return frame_of(frame, request, self.decimal, lambda row: f"line {lines()[row]}")

    def _parsed(self, chunk: Chunk) -> pl.DataFrame:
        check_text(chunk.data, self.name, chunk.first_line)
        try:
            return pl.read_ndjson(chunk.data, infer_schema_length=None) if chunk.data.strip() else pl.DataFrame()
        except POLARS_ERRORS as error:
            for number, line in _filled_lines(chunk):
                if not _is_object(line):
                    raise DataError("This is not a JSON object.", place=Place(self.name, f"line {number}")) from None
            reason = str(error).partition("\n")[0]
            raise DataError(f"{self.name} cannot be read as JSON Lines ({reason}).") from None


def _filled_lines(chunk: Chunk) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(chunk.data.split(b"\n"), chunk.first_line) if line.strip())


def _is_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line, parse_constant=int), dict)  # `int` refuses NaN, as JSON does
    except (ValueError, RecursionError):
        return False
