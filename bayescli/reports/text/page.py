"""The pieces of a report, laid out by Rich. Nothing in them is ever read as markup."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from bayescli.reports.escaping import as_flags, encoded, shown

Page = Iterator[RenderableType]

SHOWN_ENTRIES = 30  # classes, pairs or features: about a screenful
PLAIN_WIDTH = 80  # of output that goes to no terminal
MAX_WIDTH = 120  # longer lines of prose are hard to follow
COLUMN_GAP = 3  # what Rich leaves between two columns
CAUTION = "yellow"  # the style of what a reader must not miss


def heading(text: str) -> Text:
    return Text(f"\n{shown(text)}", "bold")


def part(title: str) -> Page:
    """Start a part of a report, which has headings of its own."""
    yield heading(title)
    yield paragraph("=" * min(cell_len(title), PLAIN_WIDTH))


def paragraph(text: str, style: str = "") -> Text:
    return Text(shown(text), style)


def remark(text: str) -> Text:
    return paragraph(text, "dim")


def advice(text: str, style: str = "dim") -> Text:
    """Word the options in backticks as flags. The text must therefore hold none of the user's own."""
    return paragraph(as_flags(text), style)


def unwrapped(*parts: str | tuple[str, str]) -> Text:
    """Join texts, or pairs of a text and its style, in a line that is never broken."""
    return Text.assemble(*parts, no_wrap=True, overflow="ignore")


def wrapped_between(start: str, items: Iterable[str]) -> Iterator[Text]:
    """Yield lines that break only between the items, and are indented after the first."""
    line = shown(start)
    for item in map(shown, items):
        if cell_len(line) + 1 + cell_len(item) > PLAIN_WIDTH and line.strip():
            yield unwrapped(line)
            line = f"    {item}"
        else:
            line += f" {item}"
    yield unwrapped(line)


@dataclass(frozen=True)
class Grid:
    """A table that is never cut or wrapped: columns that do not fit go on in another, under the same first ones."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int = 1  # the first columns, which name a row
    text_columns: Sequence[int] = ()  # other columns that are aligned left

    def without(self, *headers: str) -> Grid:
        """Return the table without some columns, none of which is a key."""
        kept = [j for j, header in enumerate(self.headers) if header not in headers]
        return replace(
            self,
            headers=[self.headers[j] for j in kept],
            rows=[[row[j] for j in kept] for row in self.rows],
            text_columns=[kept.index(j) for j in self.text_columns if j in kept],
        )

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        headers = [shown(header) for header in self.headers]
        rows = [[shown(cell) for cell in row] for row in self.rows]
        widths = [max(map(cell_len, column)) + COLUMN_GAP for column in zip(headers, *rows, strict=True)]
        for position, panel in enumerate(self._panels(widths, options.max_width)):
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold", border_style="dim")
            for j in panel:
                is_text = j < self.keys or j in self.text_columns
                table.add_column(Text(headers[j]), justify="left" if is_text else "right")
            for row in rows:
                table.add_row(*(Text(row[j]) for j in panel))
            if position > 0:
                yield Text()
            yield from console.render(table, options.update_width(sum(widths[j] for j in panel) + COLUMN_GAP))

    def _panels(self, widths: list[int], max_width: int) -> list[list[int]]:
        """Return the columns of each table: the keys, and then as many others as fit."""
        panels: list[list[int]] = []
        for j in range(self.keys, len(widths)):
            if not panels or sum(widths[i] for i in panels[-1]) + widths[j] - COLUMN_GAP > max_width:
                panels.append(list(range(self.keys)))
            panels[-1].append(j)
        return panels


def typeset(page: Iterable[RenderableType], terminal: bool = False, encoding: str = "utf-8") -> bytes:
    """Return the page in colour and at its width for a terminal, and otherwise plain."""
    buffer = io.TextIOWrapper(io.BytesIO(), encoding, "backslashreplace")
    console = Console(file=buffer, force_terminal=terminal, width=None if terminal else PLAIN_WIDTH, highlight=False)
    console.width = min(console.width, MAX_WIDTH)
    with console.capture() as captured:
        for piece in page:
            console.print(piece, crop=False)
    lines = captured.get().strip("\n").split("\n")
    return encoded("".join(f"{line.rstrip(' ')}\n" for line in lines), encoding)
