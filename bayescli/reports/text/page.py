"""The pieces of a report, laid out by Rich. Nothing in them is ever read as markup."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from bayescli.reports.escaping import as_flags, encoded, shown

Page = Iterator[RenderableType]

WIDTH = 80
GAP = 3


def heading(text: str) -> Text:
    return Text(f"\n{shown(text)}", "bold")


def paragraph(text: str, style: str = "") -> Text:
    return Text(shown(text), style)


def remark(text: str) -> Text:
    return paragraph(text, "dim")


def advice(text: str, style: str = "dim") -> Text:
    """It names options in backticks, and so holds no user's text."""
    return paragraph(as_flags(text), style)


@dataclass(frozen=True)
class Grid:
    """A table that is never cut or wrapped: columns that do not fit go on in another, under the same first ones."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int = 1  # the first columns, which name a row
    words: Sequence[int] = ()  # other columns that are text, and so aligned left

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        cells = [[shown(cell) for cell in row] for row in (self.headers, *self.rows)]
        widths = [max(map(cell_len, column)) + GAP for column in zip(*cells, strict=True)]
        panels: list[list[int]] = []
        for j in range(self.keys, len(widths)):
            if not panels or sum(widths[i] for i in panels[-1]) + widths[j] - GAP > options.max_width:
                panels.append(list(range(self.keys)))
            panels[-1].append(j)
        for number, panel in enumerate(panels):
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold", border_style="dim")
            for j in panel:
                table.add_column(Text(cells[0][j]), justify="left" if j < self.keys or j in self.words else "right")
            for row in cells[1:]:
                table.add_row(*(Text(row[j]) for j in panel))
            if number:
                yield Text()
            yield from console.render(table, options.update_width(sum(widths[j] for j in panel) + GAP))


def terms(start: str, items: Iterable[str], indent: str = "    ") -> Iterator[Text]:
    """Lines that break only between the items."""
    line = shown(start)
    for item in map(shown, items):
        if cell_len(line) + 1 + cell_len(item) > WIDTH and line.strip():
            yield Text(line, no_wrap=True, overflow="ignore")
            line = indent[1:]
        line += f" {item}"
    yield Text(line, no_wrap=True, overflow="ignore")


def typeset(page: Iterable[RenderableType], terminal: bool = False, encoding: str = "utf-8") -> bytes:
    """In colour and at its width for a terminal; else plain, at 80 columns."""
    buffer = io.TextIOWrapper(io.BytesIO(), encoding, "backslashreplace")
    console = Console(file=buffer, force_terminal=terminal, width=None if terminal else WIDTH, highlight=False)
    console.width = min(console.width, 120)
    with console.capture() as captured:
        for piece in page:
            console.print(piece, crop=False)
    lines = captured.get().strip("\n").split("\n")
    return encoded("".join(f"{line.rstrip(' ')}\n" for line in lines), encoding)
