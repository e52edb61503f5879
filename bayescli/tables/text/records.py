"""Where the rows of a text table begin and end: for settling its layout, cutting it and locating its faults."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from bayescli.limits import MAX_LINE_BYTES
from bayescli.options import SPACES
from bayescli.tables.spelling import is_number

QUOTE = ord('"')
_ERROR_VALUE = re.compile(r"#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)


class Record(NamedTuple):
    line: int  # counted from 0
    cells: list[str]
    text: str

    @property
    def blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    def is_comment(self, width: int | None = None) -> bool:
        """It starts with #, and is not a row whose first cell just happens to, as #7 or #N/A."""
        if not self.text.lstrip(' "').startswith("#"):
            return False
        spaced = self.cells[0].lstrip()[1:2] in (" ", "#")
        if len(self.cells) == width:
            return spaced and not any(map(str.strip, self.cells[1:]))
        return spaced or not any(is_number(cell.strip()) for cell in self.cells[1:])

    def is_commented_out(self, numbered_with_hashes: bool) -> bool:
        """A whole row with # put before it, unless that is a spreadsheet's #N/A or how this table numbers its rows."""
        if not self.text.startswith("#") or _ERROR_VALUE.fullmatch(self.cells[0].strip()):
            return False
        return self.text[1:2] in (" ", "#") or not numbered_with_hashes

    @property
    def is_prose(self) -> bool:
        """Several words in the first cell, and nothing else."""
        return bool(self.cells) and len(self.cells[0].split()) > 1 and not any(map(str.strip, self.cells[1:]))


def footnotes_start(rows: list[Record]) -> int:
    """Where the prose begins that follows an empty row at the very end."""
    start = len(rows)
    for i in reversed(range(len(rows))):
        if rows[i].blank:
            start = i
        elif not rows[i].is_prose:
            break
    return start


def records(text: str, delimiter: str, padded: bool) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            taken.append(line)
            yield line.replace("\t", " ").strip(" \r\n") + "\n" if delimiter == SPACES else line

    line = 0
    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=padded or delimiter == SPACES):
        yield Record(line, cells, "".join(taken))
        line += len(taken)
        taken.clear()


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
