"""A text table's layout, settled once from its head."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import zip_longest

from bayescli.errors import DataError, Place
from bayescli.names import NUMBER, Names
from bayescli.options import SPACES, ReadOptions
from bayescli.tables.spelling import AMBIGUOUS_NUMBER, COMMA_NUMBER, is_number
from bayescli.tables.table import titles_of
from bayescli.tables.text.cutting import Quotes
from bayescli.tables.text.header import FirstRows, check_titles, column_names
from bayescli.tables.text.records import FirstColumn, Record, is_comment, records

DELIMITERS = ("\t", ";", "|", ",")  # a tie goes to the earlier one, which is rarer inside cells

LEADING_ROWS = 200  # enough to judge a layout by
LEADING_CELLS = 4000  # a wide table is judged sooner,
MIN_LEADING_ROWS = 8  # once this many rows in a row have one width
TYPED_ROWS = 20  # enough to guess which cells are numbers; a wrong guess only costs time
DELIMITER_ROWS = 20  # so many rows show whether a delimiter cuts them into numbers,
DELIMITER_COLUMNS = 200  # and so many cells of each
MERIT_WITHOUT_NUMBERS = 0.01  # lets the evenness of the rows decide where no delimiter yields a number
PADDING_ROWS = 5  # a program that pads cells does so in every row

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.IGNORECASE)  # as Excel reads it
_HUNDREDS = re.compile(r"\d{3}")


@dataclass(frozen=True)
class Layout:
    """How a text table is written."""

    delimiter: str
    decimal: str
    padded: bool
    columns: Names
    width: int  # the cells of a row: more than the columns if rows end in separators
    headerless: bool
    skipped_lines: int  # above the first row of data
    header_is_short: bool  # as R writes it, with no name for the first column
    first_column: FirstColumn
    has_stray_quotes: bool  # as in 5" pipe
    numeric: frozenset[int]  # the columns that hold only plain numbers so far
    undecided_rows: list[Record]  # the first rows, if they have semicolons and leave open what a period means

    @property
    def is_plain(self) -> bool:
        """Whether the parser takes the text as it stands."""
        return not (self.padded or self.delimiter == SPACES or self.has_stray_quotes)


def settle_layout(head: str, source: str, options: ReadOptions, expected: Collection[str] = ()) -> Layout:
    """Return the layout that whole lines show. A first row that holds an `expected` column name is a header."""
    separator_line = _SEPARATOR_LINE.match(head)
    declared = separator_line[1] if separator_line and separator_line[1].isascii() else None
    delimiter = options.delimiter or declared or _guess_delimiter(head, options.decimal)
    rows = _leading_rows(head, delimiter)
    skipped_lines = 0
    if separator_line and rows:
        skipped_lines = rows.pop(0).end_line
    if all(map(is_comment, rows)):
        raise DataError(f"{source} is empty: it has no header and no rows.")

    width = _usual_width(rows)
    first_rows = FirstRows(rows, width, options, expected)
    header_position = first_rows.header()
    if header_position is None:
        header = None
        start = first_rows.first_data_row()
        check_titles(rows[:start], rows[start:], width, source)
    else:
        header = rows[header_position]
        start = header_position + 1
    if start:
        skipped_lines = rows[start - 1].end_line

    body = [row for row in rows[start:] if len(row.cells) == width and not is_comment(row, width)]
    names = column_names(header, body, width, delimiter, source, expected) if header else [""] * width
    columns = _without_empty_end(names, body)
    if header is None:
        columns = tuple(f"x{j + 1}" for j in range(len(columns)))
    is_undecided = delimiter == ";" and not options.decimal and not _decimal_votes(body).total()
    if is_undecided:
        check_periods(body, columns, (), source)
    return Layout(
        delimiter=delimiter,
        decimal=options.decimal or _decimal_mark(body),
        padded=_is_padded(header, body, delimiter),
        columns=columns,
        width=len(names),
        headerless=header is None,
        skipped_lines=skipped_lines,
        header_is_short=header is not None and len(header.cells) < len(columns),
        first_column=FirstColumn.of(body),
        has_stray_quotes=_has_stray_quotes(body, delimiter),
        numeric=_numeric_columns(body[:TYPED_ROWS]),
        undecided_rows=body if is_undecided else [],
    )


def _leading_rows(head: str, delimiter: str) -> list[Record]:
    """Return enough rows to judge by, without the blank ones, and with their cells trimmed."""
    rows = []
    uncommented = 0
    cells = 0
    for row in records(head, delimiter, padded=True):
        if row.is_blank:
            continue
        rows.append(row.trimmed())
        cells += len(row.cells)
        if not is_comment(row):
            uncommented += 1
        if uncommented >= LEADING_ROWS:
            break
        if cells > LEADING_CELLS and uncommented >= MIN_LEADING_ROWS:
            widths = {len(recent.cells) for recent in rows[-MIN_LEADING_ROWS:]}
            if len(widths) == 1:
                break
    return rows


def _usual_width(rows: list[Record]) -> int:
    votes: dict[int, float] = defaultdict(float)
    for position, row in enumerate((row for row in rows if not is_comment(row)), start=1):
        votes[len(row.cells)] += position**0.5  # later rows count for a little more, because titles come first
    return max(votes, key=votes.__getitem__, default=1)


def _guess_delimiter(head: str, decimal: str | None) -> str:
    """Return the delimiter that cuts the most rows alike, and the most cells into numbers."""
    candidates = [delimiter for delimiter in DELIMITERS if delimiter in head]
    if decimal == "," and "," in candidates and '"' not in head:
        candidates.remove(",")  # it can be both the decimal mark and the separator only if cells are quoted
    if " " in head or "\t" in head:
        candidates.append(SPACES)
    merits: dict[str, float] = {}
    for delimiter in candidates:
        # Any cell may hold spaces, so they have no rival but commas, and beat those only if they are decimal marks.
        if delimiter == SPACES and set(merits) - {","}:
            continue
        rows = [row for row in _leading_rows(head, delimiter) if not is_comment(row)]
        width = _usual_width(rows)
        if width <= 1:
            continue
        alike = [row for row in rows if len(row.cells) == width]
        cells = [cell for row in alike[-DELIMITER_ROWS:] for cell in row.cells[:DELIMITER_COLUMNS]]
        if delimiter == SPACES and merits and not all(is_number(cell) for cell in cells if "," in cell):
            continue
        share_of_numbers = sum(map(is_number, cells)) / len(cells)
        merits[delimiter] = len(alike) / len(rows) * (MERIT_WITHOUT_NUMBERS + share_of_numbers)
    return max(merits, key=merits.__getitem__, default=";" if decimal == "," else ",")


def _without_empty_end(names: list[str], body: list[Record]) -> Names:
    """Return the names without the last columns that have neither a name nor a cell."""
    count = len(names)
    while count > 1 and not names[count - 1] and not any(row.cells[count - 1] for row in body):
        count -= 1
    return tuple(names[:count])


def _numeric_columns(body: list[Record]) -> frozenset[int]:
    columns = zip(*(row.cells for row in body), strict=True)
    return frozenset(j for j, cells in enumerate(columns) if any(cells) and all(map(is_number, filter(None, cells))))


def _has_stray_quotes(body: list[Record], delimiter: str) -> bool:
    quotes = Quotes(delimiter, padded=True)
    return any(b'"' in quotes.masked(row.text.encode()) for row in body if '"' in row.text)


def _is_padded(header: Record | None, body: list[Record], delimiter: str) -> bool:
    """Return whether spaces around cells are layout. Around names, numbers and quotes they can be nothing else."""
    if delimiter == SPACES:
        return False
    rows = [header, *body[:PADDING_ROWS]] if header else body[:PADDING_ROWS]
    for row in rows:
        written = next(records(row.text, delimiter, padded=False)).cells
        for cell, trimmed in zip_longest(written, row.cells, fillvalue=""):
            if cell != trimmed and (row is header or is_number(trimmed) or cell.lstrip().startswith('"')):
                return True
    return False


def _decimal_votes(body: list[Record]) -> Counter[str]:
    """Return, for the period and the comma, the number of cells in which it cannot be a thousands mark."""
    votes = Counter[str]()
    for cell in (cell for row in body for cell in row.cells if not AMBIGUOUS_NUMBER.fullmatch(cell)):
        if COMMA_NUMBER.fullmatch(cell):
            votes[","] += 1
        elif "." in cell and NUMBER.fullmatch(cell):
            votes["."] += 1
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
            if "." in row.cells[j] and AMBIGUOUS_NUMBER.fullmatch(row.cells[j]):
                raise DataError(
                    f"In '{row.cells[j]}' the period may be a decimal mark or a thousands mark.",
                    "If it is a decimal mark, use `decimal=.`; if it marks thousands, remove it.",
                    place=Place(source, f"line {row.line + 1}", titles_of(columns)[j]),
                )
