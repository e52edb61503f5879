"""Cutting a stream of text into chunks that end where a row does."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import slices
from bayescli.errors import DataError, LimitError, Place
from bayescli.limits import MAX_COLUMNS, MAX_LINE_BYTES
from bayescli.options import SPACES
from bayescli.streams import ENCODING_REMEDY, Input
from bayescli.tables.text.records import count_unmarked_lines

HEAD_BYTES = 1 << 16
CHUNK_BYTES = 6 << 20
WIDE_COLUMNS = 20_000
QUOTE = ord('"')


@dataclass(frozen=True)
class Chunk:
    data: bytes
    first_line: int
    lines: int
    last: bool


class Quotes:
    """A quote opens a cell only at the cell's start, so the one in `5" pipe` opens nothing."""

    def __init__(self, delimiter: str, padded: bool) -> None:
        self._before_cell = b"\r\n" + (b" \t" if delimiter == SPACES else delimiter.encode())
        self._padding = b" " if padded and delimiter != SPACES else b""
        edge = b"[" + re.escape(self._before_cell) + b"]"
        # The quote comes first in the pattern so that the search can skip to it.
        opening = b'"(?<![^' + re.escape(self._before_cell + self._padding) + b']")'
        self._quoted = re.compile(opening + b'((?:[^"]++|"")*+)"(?= *(?:' + edge + b"|\\Z))")

    def emptied(self, data: bytes) -> bytes:
        """With a letter for each well-formed quoted cell, so that its separators and line ends can be counted."""
        return self._quoted.sub(b"q", data)

    def split(self, data: bytes) -> list[bytes]:
        """Return the text outside and inside the well-formed quoted cells by turns, starting outside."""
        return self._quoted.split(data)

    def open_after(self, data: bytes, was_open: bool = False) -> bool:
        """Whether whole lines end inside a quoted cell.

        An even run of quotes changes nothing. An odd run at a cell's start opens or closes. An odd run anywhere else
        closes or is stray, and leaves no quote open either way: so look back only that far.
        """
        flips, end = 0, len(data)
        while (last := data.rfind(b'"', 0, end)) >= 0:
            end = last
            while end and data[end - 1] == QUOTE:
                end -= 1
            if (last - end) % 2 == 0:
                before = end
                while before and data[before - 1] in self._padding:
                    before -= 1
                if before and data[before - 1] not in self._before_cell:
                    return flips % 2 == 1
                flips += 1
        return (flips + was_open) % 2 == 1


def read_head(source: Input) -> bytes:
    """Whole lines, enough to settle the layout."""
    head = source.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    while True:
        if head.count(b"\r") > 2 * head.count(b"\n") + 1:  # an old Macintosh file, which cannot be cut at line feeds
            head = head.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            source.decode("latin-1", into="latin-1")
        if len(head) - head.rfind(b"\n") > MAX_LINE_BYTES:
            raise _too_long(source, head.count(b"\n") + 1)
        if len(head) > MAX_COLUMNS:
            _check_width(head, source)
        enough = count_unmarked_lines(head) >= (30 if len(head) < 1 << 20 else 4)
        if enough or len(head) > 4 * MAX_LINE_BYTES or not (more := source.read(min(len(head) + 1, 1 << 22))):
            return head if head.endswith(b"\n") else head + _rest_of_line(source, head, 1)
        head += more


def _check_width(head: bytes, source: Input) -> None:
    for number, line in enumerate(head.split(b"\n"), start=1):
        if len(line) > MAX_COLUMNS and b'"' not in line and max(map(line.count, b",;|\t")) >= MAX_COLUMNS:
            fact = f"The line has more than the limit of {MAX_COLUMNS:,} columns."
            raise LimitError(fact, place=Place(source.name, f"line {number}"))


def cut(source: Input, first_line: int, quotes: Quotes | None, most_lines: int, width: int) -> Iterator[Chunk]:
    """There is at least one chunk. A parser has a cost for each column, so a very wide table gets larger ones."""
    size = most_bytes = max(CHUNK_BYTES, width * CHUNK_BYTES // WIDE_COLUMNS)
    while True:
        chunk = _next_chunk(source, first_line, quotes, size, most_lines)
        if chunk.last and chunk.data.endswith((b"\n\n", b"\n\r\n")):
            data = chunk.data.rstrip(b"\r\n")  # blank lines at the very end are not worth an audit or a word
            chunk = Chunk(data, first_line, _lines(data), True)
        yield chunk
        if chunk.last:
            return
        first_line += chunk.lines
        size = min(most_bytes, len(chunk.data) * most_lines * 9 // (10 * chunk.lines) + 1)


def peek_lines(source: Input, first_line: int, quotes: Quotes | None, lines: int) -> Chunk:
    """That many lines, or all that there are, which stay to be read again."""
    size = HEAD_BYTES
    while True:
        chunk = _next_chunk(source, first_line, quotes, size, lines)
        source.unread(chunk.data)
        if chunk.last or chunk.lines >= lines or size > 4 * MAX_LINE_BYTES:
            return chunk
        size *= 4


def _next_chunk(source: Input, first_line: int, quotes: Quotes | None, size: int, most_lines: int) -> Chunk:
    data = source.read(size)
    ended = len(data) < size
    data += _rest_of_line(source, data, first_line)
    lines = _lines(data)
    if lines > most_lines:
        end = int(np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))[most_lines - 1]) + 1
        source.unread(data[end:])
        data, lines, ended = data[:end], most_lines, False
    if quotes and quotes.open_after(data):
        data += _rest_of_cell(source, quotes, data, first_line)
        lines = _lines(data)
    return Chunk(data, first_line, lines, ended)


def _lines(data: bytes) -> int:
    return count_byte(data, b"\n") + (bool(data) and not data.endswith(b"\n"))


def check_text(data: bytes, source: str, first_line: int) -> None:
    try:
        data.isascii() or data.decode()
        position = data.find(b"\0")
    except UnicodeDecodeError as error:
        position = error.start
    if position >= 0:
        place = _place(source, data, position, first_line)
        raise DataError(f"This is not UTF-8 text (byte 0x{data[position]:02X}).", ENCODING_REMEDY, place=place)


def count_byte(data: bytes, byte: bytes) -> int:
    """As `bytes.count`, but several times as fast, and other threads can run meanwhile."""
    view = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(view[part] == byte[0])) for part in slices(len(view), 1, cells=1 << 18))


def _rest_of_line(source: Input, data: bytes, first_line: int) -> bytes:
    begun = len(data) - data.rfind(b"\n") - 1
    rest = source.readline(max(MAX_LINE_BYTES - begun, 0) + 2)
    if begun + len(rest.rstrip(b"\r\n")) > MAX_LINE_BYTES:
        raise _too_long(source, first_line + data.count(b"\n"))
    return rest


def _rest_of_cell(source: Input, quotes: Quotes, data: bytes, first_line: int) -> bytes:
    """Lines up to the end of a row in which a quote is open. If the file ends first, the parser says where."""
    rest = bytearray()
    while line := source.readline(MAX_LINE_BYTES):
        rest += line
        if len(rest) >= MAX_LINE_BYTES:
            place = _place(source.name, data, data.rfind(b'"'), first_line)
            raise LimitError("A quote opens a cell that runs past the limit of 16 MiB.", "Close it.", place=place)
        if not quotes.open_after(line, was_open=True):
            break
    return bytes(rest)


def _too_long(source: Input, line: int) -> LimitError:
    return LimitError("The line is longer than the limit of 16 MiB.", place=Place(source.name, f"line {line}"))


def _place(source: str, data: bytes, position: int, first_line: int) -> Place:
    line = first_line + data.count(b"\n", 0, position)
    return Place(source, f"line {line}")
