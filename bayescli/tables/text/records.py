"""The rows of a text table, read one by one, and the rules for those that are comments or notes.

A row that starts with # is one of four things:

- a comment, such as `# checked twice`, which is skipped;
- a whole row that was commented out, which is skipped with a warning;
- data whose first cell happens to start so, such as the id `#1042`, the class `#1` or a spreadsheet's `#N/A`;
- a header, as `numpy.savetxt` writes it.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from bayescli.limits import MAX_LINE_BYTES
from bayescli.options import SPACES
from bayescli.tables.spelling import is_number

MAX_CELL_LENGTH = 4 * MAX_LINE_BYTES  # so that our own limit, whose error names the line, is met first
ROWS_PER_HASH_ID = 10  # nobody comments out one row in ten, so those are ids
ROWS_PER_LEVEL = 2  # with fewer rows for each, the words are names of rows
MIN_HASH_IDS = 2  # a single row shows no habit

_ERROR_VALUE = re.compile(r"#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)
_UNMARKED_LINE = re.compile(rb"^[^#\r\n].*\n", re.MULTILINE)


class Record(NamedTuple):
    """A row, both as cells and as it was written."""

    line: int  # counted from 0
    cells: list[str]
    text: str

    @property
    def end_line(self) -> int:
        """The line after the row's last."""
        return self.line + len(self.text.encode().splitlines())

    def trimmed(self) -> Record:
        return Record(self.line, [cell.strip() for cell in self.cells], self.text)

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def has_only_first_cell(self) -> bool:
        return not any(map(str.strip, self.cells[1:]))


def records(text: str, delimiter: str, padded: bool) -> Iterator[Record]:
    """Yield the rows of whole lines. If the text is `padded`, spaces before a cell are no part of it.

    A run of empty lines is one blank row, as a sheet may have a million.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    lines_of_row: list[str] = []

    def lines() -> Iterator[str]:
        for is_empty, run in groupby(io.StringIO(text, newline=""), "\n".__eq__):
            for line in ["".join(run)] if is_empty else run:
                lines_of_row.append(line)
                yield line.replace("\t", " ").strip(" \r\n") + "\n" if delimiter == SPACES and not is_empty else line

    first_line = 0
    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=padded or delimiter == SPACES):
        row = Record(first_line, cells, "".join(lines_of_row))
        yield row
        first_line = row.end_line
        lines_of_row.clear()


def starts_with_hash(row: Record) -> bool:
    return row.text.startswith("#")


def is_comment(row: Record, width: int | None = None) -> bool:
    """Return whether a row is a remark after #, in a table of that width if the width is known yet."""
    if not row.text.lstrip(' "').startswith("#"):
        return False
    is_set_off = row.cells[0].lstrip().startswith(("# ", "##"))
    if len(row.cells) == width:
        return is_set_off and row.has_only_first_cell
    return is_set_off or not any(is_number(cell.strip()) for cell in row.cells[1:])


@dataclass(frozen=True)
class FirstColumn:
    """What the first rows show of the first column, which tells a row that was commented out from one of data."""

    levels: frozenset[str]  # its words, if it has a few that repeat
    has_hash_ids: bool  # as #1, #2, ...

    @classmethod
    def of(cls, body: list[Record]) -> FirstColumn:
        unmarked = [row.cells[0] for row in body if not starts_with_hash(row)]
        words = frozenset(cell for cell in unmarked if cell and not is_number(cell))
        are_levels = ROWS_PER_LEVEL * len(words) <= len(unmarked) and not any(map(is_number, unmarked))
        enough = min(max(MIN_HASH_IDS, len(body) / ROWS_PER_HASH_ID), len(body))
        return cls(words if are_levels else frozenset(), len(body) - len(unmarked) >= enough)

    def is_commented_out(self, row: Record) -> bool:
        """Return whether # was put before a whole row, and is no part of its first cell."""
        cell = row.cells[0].strip()
        if not starts_with_hash(row) or _ERROR_VALUE.fullmatch(cell):
            return False
        if row.text.startswith(("# ", "##")):
            return True
        return cell[1:].strip('"') in self.levels if self.levels else not self.has_hash_ids

    def may_have_comments(self, lines: bytes) -> bool:
        """Return whether some line starts as a comment or a commented-out row does, without reading the rows."""
        if b"#" not in lines:
            return False
        marks = [b"# ", b"##", b'#"', *(f"#{level}".encode() for level in self.levels)]
        if not (self.levels or self.has_hash_ids):
            marks = [b"#"]
        return any(lines.startswith(mark) or b"\n" + mark in lines for mark in marks)


def count_unmarked_lines(text: bytes) -> int:
    """Return the number of whole lines that are not empty and do not start with #."""
    return len(_UNMARKED_LINE.findall(text, 0, text.rfind(b"\n") + 1))


def footnotes_start(rows: list[Record]) -> int:
    """Return where the prose begins that follows an empty row at the very end, or else the number of rows."""
    start = len(rows)
    for i in reversed(range(len(rows))):
        if rows[i].is_blank:
            start = i
        elif not _is_prose(rows[i]):
            break
    return start


def _is_prose(row: Record) -> bool:
    return len(row.cells[0].split()) > 1 and row.has_only_first_cell
