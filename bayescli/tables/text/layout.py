"""A text table's layout, settled once from its head."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import zip_longest

from bayescli.errors import DataError, Place
from bayescli.names import NUMBER, Names
from bayescli.options import SPACES, ReadOptions
from bayescli.tables.spelling import AMBIGUOUS, COMMA_NUMBER, is_number
from bayescli.tables.text.cutting import Quotes
from bayescli.tables.text.header import FirstRows, check_nothing_lost, column_names
from bayescli.tables.text.records import Record, is_comment, records, uses_hash_ids

DELIMITERS = ("\t", ";", "|", ",")
_HUNDREDS = re.compile(r"\d{3}")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    padded: bool
    columns: Names
    width: int  # the cells of a row: more than the columns if rows end in separators
    headerless: bool
    skipped_lines: int
    header_is_short: bool  # as R writes it, with no name for the first column
    has_hash_ids: bool  # as #1, #2, ...
    has_stray_quotes: bool  # as in 5" pipe
    numeric: frozenset[int]  # the columns that hold only plain numbers so far
    undecided_rows: list[Record]  # if semicolons leave open what a period means, the rows that showed nothing

    @property
    def is_plain(self) -> bool:
        """Whether the parser takes the text as it stands."""
        return not (self.padded or self.delimiter == SPACES or self.has_stray_quotes)


def settle_layout(head: str, source: str, options: ReadOptions, expected: Collection[str] = ()) -> Layout:
    """`head` is whole lines. A first row that holds one of the `expected` column names is a header."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*\r?\n', head, re.IGNORECASE)
    delimiter = options.delimiter or (declared[1] if declared and declared[1].isascii() else _delimiter(head, options))
    rows = _leading_rows(head, delimiter)[bool(declared) :]
    if not any(not is_comment(row) for row in rows):
        raise DataError(f"{source} is empty: it has no header and no rows.")
    width = _usual_width(rows)
    first_rows = FirstRows(rows, width, options, expected)
    at = first_rows.header()
    header, start = (None, first_rows.first_data_row()) if at is None else (rows[at], at + 1)
    body = [row for row in rows[start:] if len(row.cells) == width and not is_comment(row, width)]
    if header is None:
        check_nothing_lost(rows[:start], rows[start:], width, source)
    names = column_names(header, body, width, delimiter, source, expected) if header else [""] * width
    width = len(names)
    while len(names) > 1 and not names[-1] and not any(row.cells[len(names) - 1] for row in body):
        names.pop()
    above = rows[:start][-1:] or _leading_rows(head, delimiter)[: bool(declared)]
    undecided = delimiter == ";" and not options.decimal and not _decimal_votes(body).total()
    columns = tuple(names if header else (f"x{j + 1}" for j in range(len(names))))
    if undecided:
        check_periods(body, columns, (), source)
    quotes = Quotes(delimiter, padded=True)
    return Layout(
        delimiter=delimiter,
        decimal=options.decimal or _decimal_mark(body),
        padded=_is_padded(header, body, delimiter),
        columns=columns,
        width=width,
        headerless=header is None,
        skipped_lines=sum(row.line + len(row.text.encode().splitlines()) for row in above),
        header_is_short=bool(header and len(header.cells) < len(names)),
        has_hash_ids=uses_hash_ids(body),
        has_stray_quotes=any(b'"' in quotes.emptied(row.text.encode()) for row in body if '"' in row.text),
        numeric=_numeric_columns(body[:20]),
        undecided_rows=body if undecided else [],
    )


def _numeric_columns(body: list[Record]) -> frozenset[int]:
    columns = zip(*(row.cells for row in body), strict=True)
    return frozenset(j for j, cells in enumerate(columns) if any(cells) and all(map(is_number, filter(None, cells))))


def _leading_rows(head: str, delimiter: str) -> list[Record]:
    """Enough rows to judge by, without the blank ones, and with their cells trimmed."""
    rows: list[Record] = []
    full = cells = 0
    for row in records(head, delimiter, padded=True):
        if not row.is_blank:
            rows.append(row._replace(cells=[cell.strip() for cell in row.cells]))
            full, cells = full + (not is_comment(row)), cells + len(row.cells)
            if full >= 200 or (cells > 4000 and len({len(row.cells) for row in rows[-8:]}) == 1 and full >= 8):
                break
    return rows


def _usual_width(rows: list[Record]) -> int:
    votes: dict[int, float] = {}
    for position, row in enumerate(row for row in rows if not is_comment(row)):
        # Later rows count for a little more, because titles come first.
        votes[len(row.cells)] = votes.get(len(row.cells), 0) + (position + 1) ** 0.5
    return max(votes, key=votes.__getitem__, default=1)


def _delimiter(head: str, options: ReadOptions) -> str:
    """The one that cuts the most rows alike, and the most cells into numbers."""
    merits: dict[str, float] = {}
    # A comma can be both the decimal mark and the separator only if cells are quoted.
    candidates = DELIMITERS[:-1] if options.decimal == "," and '"' not in head else DELIMITERS
    for delimiter in (*(d for d in candidates if d in head), SPACES):
        if delimiter == SPACES and (set(merits) - {","} or not (" " in head or "\t" in head)):
            break
        rows = [row for row in _leading_rows(head, delimiter) if not is_comment(row)]
        width = _usual_width(rows)
        alike = [row for row in rows if len(row.cells) == width]
        cells = [cell for row in alike[-20:] for cell in row.cells[:200]]
        commas_are_decimal = all(is_number(cell) for cell in cells if "," in cell)
        if width > 1 and (delimiter != SPACES or not merits or commas_are_decimal):
            merits[delimiter] = len(alike) / len(rows) * (0.01 + sum(map(is_number, cells)) / len(cells))
    return max(merits, key=merits.__getitem__, default=";" if options.decimal == "," else ",")


def _decimal_votes(body: list[Record]) -> Counter[str]:
    """The cells whose mark cannot be one of thousands."""
    votes = Counter[str]()
    for cell in (cell for row in body for cell in row.cells if not AMBIGUOUS.fullmatch(cell)):
        votes[","] += bool(COMMA_NUMBER.fullmatch(cell))
        votes["."] += "." in cell and bool(NUMBER.fullmatch(cell))
    return votes


def _decimal_mark(body: list[Record]) -> str:
    """Return a comma only on evidence that a thousands mark cannot explain."""
    if not any("," in cell for row in body for cell in row.cells):
        return "."
    votes = _decimal_votes(body)
    return "," if votes[","] > votes["."] else "."


def check_periods(rows: list[Record], columns: Names, numbers: Iterable[int], source: str) -> None:
    """Refuse a cell such as 1.234 that may be a thousand and more, in a table whose first rows show no decimal mark.

    If the rows now show decimal commas, that is any such cell in the columns of `numbers`. If they still show nothing,
    it is one in a column that also has a number such as 980: semicolons come from places that write thousands so.
    """
    votes = _decimal_votes(rows)
    if votes[","] > votes["."]:
        suspects = sorted(numbers)
    elif votes["."]:
        return
    else:
        suspects = [j for j in range(len(columns)) if any(_HUNDREDS.fullmatch(row.cells[j]) for row in rows)]
    for j in suspects:
        for row in rows:
            if "." in row.cells[j] and AMBIGUOUS.fullmatch(row.cells[j]):
                raise DataError(
                    f"In '{row.cells[j]}' the period may be a decimal mark or a thousands mark.",
                    "If it is a decimal mark, use `decimal=.`; if it marks thousands, remove it.",
                    place=Place(source, f"line {row.line + 1}", columns[j] or f"column {j + 1}"),
                )


def _is_padded(header: Record | None, body: list[Record], delimiter: str) -> bool:
    """Whether spaces around cells are layout. Around names and numbers they can be nothing else."""
    if delimiter == SPACES:
        return False
    for row in [*filter(None, [header]), *body[:5]]:
        written = next(records(row.text, delimiter, padded=False)).cells
        for cell, trimmed in zip_longest(written, row.cells, fillvalue=""):
            if cell != trimmed and (row is header or is_number(trimmed) or cell.lstrip().startswith('"')):
                return True
    return False
