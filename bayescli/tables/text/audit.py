"""A chunk of text looked at row by row, which is slow: only one that raises a doubt is audited."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass

from bayescli.errors import DataError, Place
from bayescli.names import counted, shortened
from bayescli.tables.frame import SkippedLine
from bayescli.tables.text.cutting import Chunk, Quotes
from bayescli.tables.text.layout import Layout
from bayescli.tables.text.records import Record, footnotes_start, is_comment, is_commented_out, records


@dataclass(frozen=True)
class Audit:
    data: bytes  # without empty rows, comments and footnotes, and with every row plainly delimited
    lines: list[int]  # on which each row starts
    skipped: list[SkippedLine]


@dataclass(frozen=True)
class Auditor:
    source: str
    layout: Layout
    quotes: Quotes
    exact: bool  # whether a whole row that starts with # is taken as it is

    def audit(self, chunk: Chunk) -> Audit:
        layout, kept, lines, skipped = self.layout, [], [], []
        rows = list(records(chunk.data.decode(), layout.delimiter, layout.padded))
        end = footnotes_start(rows) if chunk.last and layout.width > 1 else len(rows)
        for i, row in enumerate(rows):
            line = chunk.first_line + row.line
            if i >= end or row.is_blank or is_comment(row, layout.width):
                skipped.append(SkippedLine(line, looks_like_data=False))
            elif not self.exact and is_commented_out(row, layout.has_hash_ids):
                skipped.append(SkippedLine(line, looks_like_data=True))
            else:
                kept.append(self._well_formed(row, line))
                lines.append(line)
        return Audit("".join(kept).encode(), lines, skipped)

    def _well_formed(self, row: Record, line: int) -> str:
        layout, text = self.layout, row.text.rstrip("\r\n")
        if '"' in text:
            self._check_quotes(text.encode(), line)
        if len(row.cells) != layout.width or len(layout.columns) < layout.width:
            self._check_length(row.cells, line)
        cells = [cell.strip(" ") for cell in row.cells] if layout.padded else row.cells
        if '"' in text:  # quoted afresh, so that no quote is stray
            requoted = io.StringIO()
            csv.writer(requoted, delimiter=layout.delimiter).writerow(cells)
            text = requoted.getvalue().removesuffix("\r\n")
        elif not layout.is_plain:
            text = layout.delimiter.join(cells)
        return text + layout.delimiter * (layout.width - len(cells)) + "\n"

    def _check_quotes(self, text: bytes, line: int) -> None:
        if self.quotes.open_after(text) or (b"\n" in text and b"\n" in self.quotes.emptied(text)):
            fact = "A quote opens a cell and is not closed at its end."
            raise DataError(fact, "Close it, or remove it.", place=Place(self.source, f"line {line}"))

    def _check_length(self, cells: list[str], line: int) -> None:
        """A row may lack separators at its end that other rows have. With one more than they, cells may have moved."""
        columns = self.layout.columns
        extra = next((cell for cell in cells[len(columns) :] if cell.strip()), "")
        if len(columns) <= len(cells) <= self.layout.width and not extra:
            return
        short = len(cells) < len(columns)
        raise DataError(
            f"The row has {counted(len(cells), 'field')} instead of {len(columns)}: "
            + ("it ends before this column." if short else f"'{shortened(extra)}' stands after this column."),
            "Complete or delete the row." if short else "Quote any cell that holds the separator.",
            place=Place(self.source, f"line {line}", columns[len(cells) if short else -1]),
        )
