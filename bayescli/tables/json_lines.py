"""Tables with a JSON object on each line."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import polars as pl

from bayescli.errors import DataError, Listener, Place
from bayescli.names import listed, one_line
from bayescli.options import ReadOptions
from bayescli.streams import Input
from bayescli.tables.frame import Frame
from bayescli.tables.polars_frame import POLARS_ERRORS, frame_of, reading_as
from bayescli.tables.table import HEAD_ROWS, Block, PendingBlock, Request, Table
from bayescli.tables.text.cutting import Chunk, Cutter, check_text

# Python writes these constants, which JSON lacks. An infinity becomes text, to be refused only in a feature.
_AS_JSON = {b"NaN": b"null", b"Infinity": b'"inf"', b"-Infinity": b'"-inf"', b"": b""}
_UP_TO_CONSTANT = re.compile(rb'((?:[^"NI-]++|"(?:[^"\\\n]++|\\.)*+"|(?!NaN|-?Infinity).)*+)(NaN|-?Infinity|\Z)')


class JsonLinesTable(Table):
    """An object on each line. The columns are the keys of the first lines, and an absent key is a missing cell."""

    def __init__(self, source: Input, options: ReadOptions, listener: Listener) -> None:
        self.name = source.name
        self.options = options
        self.decimal = options.decimal or "."
        self._source = source
        self._listener = listener
        self._late_keys: set[str] = set()
        source.unread(source.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8))
        self._first_lines = Cutter(source).peek(HEAD_ROWS)
        self._keys = self._parse(self._first_lines).columns
        if not self._keys:
            raise DataError(f"{self.name} is empty: it has no keys and no rows.")
        self.columns = tuple(map(one_line, self._keys))

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        return self._frame(self._first_lines, Request(numbers=columns))

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        def read(chunk: Chunk) -> Block:
            return self._block(self._frame(chunk, request), request)

        for chunk in Cutter(self._source).chunks(most_rows, len(self.columns)):
            yield PendingBlock(partial(read, chunk), self._source.progress, chunk.last)

    def _frame(self, chunk: Chunk, request: Request) -> Frame:
        parsed = self._parse(chunk)
        self._warn_of_late_keys(parsed.columns)
        by_key = dict(zip(parsed.columns, parsed.get_columns(), strict=True))
        absent = pl.Series([None] * parsed.height, dtype=pl.String)
        cells = pl.DataFrame({str(j): by_key.get(key, absent) for j, key in enumerate(self._keys)})
        lines = cache(lambda: [number for number, _ in _filled_lines(chunk)])
        return frame_of(cells, request, self.decimal, lambda row: f"line {lines()[row]}")

    def _warn_of_late_keys(self, keys: list[str]) -> None:
        if late := set(keys).difference(self._keys, self._late_keys):
            self._late_keys |= late
            fact = f"{self.name} has the key {listed(sorted(late))} only after line {HEAD_ROWS:,}, so it was not read."
            self._listener.warn(fact, "Add it to the first line, as null.")

    def _parse(self, chunk: Chunk) -> pl.DataFrame:
        check_text(chunk.data, self.name, chunk.first_line)
        if not chunk.data.strip():
            return pl.DataFrame()
        if b"NaN" in chunk.data or b"Infinity" in chunk.data:
            chunk = replace(chunk, data=_UP_TO_CONSTANT.sub(lambda found: found[1] + _AS_JSON[found[2]], chunk.data))
        with reading_as("JSON Lines", self.name):
            try:
                return pl.read_ndjson(chunk.data, infer_schema_length=None)
            except POLARS_ERRORS:
                self._check_objects(chunk)
                raise

    def _check_objects(self, chunk: Chunk) -> None:
        for number, line in _filled_lines(chunk):
            if not _is_object(line):
                raise DataError("This is not a JSON object.", place=Place(self.name, f"line {number}")) from None


def _filled_lines(chunk: Chunk) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not blank, after its number."""
    for number, line in enumerate(chunk.data.split(b"\n"), chunk.first_line):
        if line.strip():
            yield number, line


def _is_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError, RecursionError:
        return False
