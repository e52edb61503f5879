"""Cutting a stream of text into chunks that end where a row does."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import slices
from bayescli.errors import DataError, LimitError, Place
from bayescli.limits import MAX_COLUMNS, MAX_LINE_BYTES
from bayescli.options import SPACES
from bayescli.streams import ENCODING_REMEDY, Input
from bayescli.tables.text.records import count_unmarked_lines

HEAD_BYTES = 1 << 16  # the first read, which holds enough rows of most tables to settle their layout
MAX_HEAD_STEP_BYTES = 1 << 22  # the head doubles until its steps are this large
MAX_HEAD_BYTES = 4 * MAX_LINE_BYTES  # holds a header and some rows, however long they are
HEAD_LINES = 30  # enough to outvote the titles above a header
LARGE_HEAD_BYTES = 1 << 20  # a head beyond this size has very wide rows, which are slow to judge
LARGE_HEAD_LINES = 4  # so it makes do with these

CHUNK_BYTES = 6 << 20  # repays a call to the parser, while a chunk for each thread takes little memory
WIDE_COLUMNS = 20_000  # the parser has a cost for each column, so a wider table gets larger chunks
CHUNK_FILL_PERCENT = 90  # a chunk aims below its limit of lines, since cutting off the excess costs a copy
MAX_NOTE_BYTES = 1 << 16  # some pages of text, which bounds the look ahead
PEEK_GROWTH = 4  # a peek that falls short starts again, so it should need few tries
COUNTED_BYTES = 1 << 18  # so many bytes and their comparisons stay in the cache

QUOTE = ord('"')


@dataclass(frozen=True)
class Chunk:
    """Whole rows of text, as bytes."""

    data: bytes
    first_line: int
    lines: int
    last: bool


class Quotes:
    """Finds quoted cells. A quote opens one only at the cell's start, so the quote in `5" pipe` opens nothing."""

    def __init__(self, delimiter: str, padded: bool) -> None:
        self._edges = b"\r\n" + (b" \t" if delimiter == SPACES else delimiter.encode())
        self._padding = b" " if padded and delimiter != SPACES else b""
        # The quote comes first in the pattern so that the search can skip to it.
        opening = b'"(?<![^' + re.escape(self._edges + self._padding) + b']")'
        content = b'((?:[^"]++|"")*+)'
        closing = b'"(?= *(?:[' + re.escape(self._edges) + b"]|\\Z))"
        self._quoted_cell = re.compile(opening + content + closing)

    def masked(self, data: bytes) -> bytes:
        """Return the text with a letter for each well-formed quoted cell, so that all its separators are real."""
        return self._quoted_cell.sub(b"q", data)

    def split(self, data: bytes) -> list[bytes]:
        """Return the text outside and inside the well-formed quoted cells by turns, starting outside."""
        return self._quoted_cell.split(data)

    def open_after(self, data: bytes, was_open: bool = False) -> bool:
        """Return whether whole lines end inside a quoted cell.

        An even run of quotes changes nothing. An odd run at a cell's start opens or closes. An odd run anywhere else
        closes or is stray, and leaves no quote open either way: so look back only that far.
        """
        flipped = False
        start = len(data)
        while (last := data.rfind(b'"', 0, start)) >= 0:
            start = last
            while start and data[start - 1] == QUOTE:
                start -= 1
            run_length = last - start + 1
            if run_length % 2 == 1:
                if not self._starts_cell(data, start):
                    return flipped
                flipped = not flipped
        return flipped != was_open

    def _starts_cell(self, data: bytes, position: int) -> bool:
        while position and data[position - 1] in self._padding:
            position -= 1
        return position == 0 or data[position - 1] in self._edges


def read_head(source: Input) -> bytes:
    """Read whole lines, enough to settle the layout."""
    head = source.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    while True:
        if head.count(b"\r") > 2 * head.count(b"\n") + 1:  # an old Macintosh file, which cannot be cut at line feeds
            head = head.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            source.decode("latin-1", into="latin-1")
        _check_limits(head, source.name)
        wanted = HEAD_LINES if len(head) < LARGE_HEAD_BYTES else LARGE_HEAD_LINES
        if count_unmarked_lines(head) >= wanted or len(head) > MAX_HEAD_BYTES:
            break
        more = source.read(min(len(head) + 1, MAX_HEAD_STEP_BYTES))
        if not more:
            break
        head += more
    return head if head.endswith(b"\n") else head + _rest_of_line(source, head, first_line=1)


def _check_limits(head: bytes, source: str) -> None:
    if len(head) - head.rfind(b"\n") > MAX_LINE_BYTES:
        raise _line_too_long(source, head.count(b"\n") + 1)
    if len(head) <= MAX_COLUMNS:
        return
    for number, line in enumerate(head.split(b"\n"), start=1):
        if len(line) > MAX_COLUMNS and b'"' not in line and max(map(line.count, b",;|\t")) >= MAX_COLUMNS:
            fact = f"The line has more than the limit of {MAX_COLUMNS:,} columns."
            raise LimitError(fact, place=Place(source, f"line {number}"))


@dataclass(frozen=True)
class Cutter:
    """Cuts the rest of a source into chunks that end where a row does, and never among the notes at its end."""

    source: Input
    first_line: int = 1
    quotes: Quotes | None = None
    may_be_note: Callable[[bytes], bool] = lambda line: False

    def chunks(self, most_lines: int, width: int) -> Iterator[Chunk]:
        """Yield at least one chunk."""
        most_bytes = max(CHUNK_BYTES, width * CHUNK_BYTES // WIDE_COLUMNS)
        chunk = self._next(self.first_line, most_bytes, most_lines)
        while not chunk.last:
            yield chunk
            size = len(chunk.data) * most_lines * CHUNK_FILL_PERCENT // (100 * chunk.lines) + 1
            chunk = self._next(chunk.first_line + chunk.lines, min(size, most_bytes), most_lines)
        if chunk.data.endswith((b"\n\n", b"\n\r\n")):
            data = chunk.data.rstrip(b"\r\n")  # blank lines at the very end are not worth an audit or a word
            chunk = replace(chunk, data=data, lines=count_lines(data))
        yield chunk

    def peek(self, lines: int) -> Chunk:
        """Return that many lines, or all that there are. They stay to be read again."""
        size = HEAD_BYTES
        while True:
            chunk = self._next(self.first_line, size, lines)
            self.source.unread(chunk.data)
            if chunk.last or chunk.lines >= lines or size > MAX_HEAD_BYTES:
                return chunk
            size *= PEEK_GROWTH

    def _next(self, first_line: int, size: int, most_lines: int) -> Chunk:
        source = self.source
        data = source.read(size)
        last = len(data) < size
        data += _rest_of_line(source, data, first_line)
        lines = count_lines(data)
        if lines > most_lines:
            line_feeds = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
            end = int(line_feeds[most_lines - 1]) + 1
            source.unread(data[end:])
            data = data[:end]
            lines = most_lines
            last = False
        if self.quotes and self.quotes.open_after(data):
            data += _rest_of_row(source, self.quotes, data, first_line)
            lines = count_lines(data)
        chunk = Chunk(data, first_line, lines, last)
        return chunk if last else self._with_final_notes(chunk)

    def _with_final_notes(self, chunk: Chunk) -> Chunk:
        """Add the rest of the source, if the chunk ends in a blank line or a note and only such lines follow."""
        line = chunk.data[chunk.data.rfind(b"\n", 0, -1) + 1 :]
        rest = bytearray()
        while self.may_be_note(line) and len(rest) < MAX_NOTE_BYTES:
            line = self.source.readline(MAX_NOTE_BYTES)
            if not line:
                return Chunk(chunk.data + rest, chunk.first_line, chunk.lines + count_lines(bytes(rest)), last=True)
            rest += line
        if rest:
            self.source.unread(bytes(rest))
        return chunk


def _rest_of_line(source: Input, data: bytes, first_line: int) -> bytes:
    """Read up to the next line feed, after `data` has been read."""
    begun = len(data) - data.rfind(b"\n") - 1
    rest = source.readline(max(MAX_LINE_BYTES - begun, 0) + len(b"\r\n"))
    if begun + len(rest.rstrip(b"\r\n")) > MAX_LINE_BYTES:
        raise _line_too_long(source.name, first_line + data.count(b"\n"))
    return rest


def _rest_of_row(source: Input, quotes: Quotes, data: bytes, first_line: int) -> bytes:
    """Read to the end of a row in which a quote is open. If the file ends first, the audit will say where."""
    rest = bytearray()
    while line := source.readline(MAX_LINE_BYTES):
        rest += line
        if len(rest) >= MAX_LINE_BYTES:
            place = _place(source.name, data, data.rfind(b'"'), first_line)
            raise LimitError("A quote opens a cell that runs past the limit of 16 MiB.", "Close it.", place=place)
        if not quotes.open_after(line, was_open=True):
            break
    return bytes(rest)


def check_text(data: bytes, source: str, first_line: int) -> None:
    """Refuse bytes that are not UTF-8, or that hold a NUL."""
    try:
        if not data.isascii():
            data.decode()
        position = data.find(b"\0")
    except UnicodeDecodeError as error:
        position = error.start
    if position >= 0:
        place = _place(source, data, position, first_line)
        raise DataError(f"This is not UTF-8 text (byte 0x{data[position]:02X}).", ENCODING_REMEDY, place=place)


def count_byte(data: bytes, byte: bytes) -> int:
    """Return what `bytes.count` does, but several times as fast, and while other threads can run."""
    view = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(view[part] == byte[0])) for part in slices(len(view), 1, COUNTED_BYTES))


def count_lines(data: bytes) -> int:
    line_feeds = count_byte(data, b"\n")
    return line_feeds + 1 if data and not data.endswith(b"\n") else line_feeds


def _line_too_long(source: str, line: int) -> LimitError:
    return LimitError("The line is longer than the limit of 16 MiB.", place=Place(source, f"line {line}"))


def _place(source: str, data: bytes, position: int, first_line: int) -> Place:
    line = first_line + data.count(b"\n", 0, position)
    return Place(source, f"line {line}")
