"""A text table's layout, settled once from its head."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest

from bayescli.core.names import NUMBER, Names, counted, tidy
from bayescli.errors import DataError, Place
from bayescli.files.reading import SPACES, Reading
from bayescli.files.records import Record, records
from bayescli.files.spelling import AMBIGUOUS, COMMA_NUMBER, MISSING, is_number

DELIMITERS = ("\t", ";", "|", ",")
LABEL_NAMES = frozenset({"class", "label", "target", "y", "species", "group", "category", "type", "outcome"})


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    padded: bool
    columns: Names
    width: int  # the cells of a row: more than the columns if rows end in separators
    headerless: bool
    skipped_lines: int
    longest: tuple[int, ...]  # the characters of each column's longest cell in the head


def settle_layout(head: str, source: str, reading: Reading, expected: Collection[str] = ()) -> Layout:
    """`head` is whole lines. A first row that holds one of the `expected` column names is a header."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*\r?\n', head, re.IGNORECASE)
    delimiter = reading.delimiter or (declared[1] if declared and declared[1].isascii() else _delimiter(head))
    rows = _leading_rows(head, delimiter)[bool(declared) :]
    if not any(not row.is_comment() for row in rows):
        raise DataError(f"{source} is empty: it has no header and no rows.")
    width = _usual_width(rows)
    header, start = _header(rows, width, reading, {tidy(name).casefold() for name in expected})
    body = [row for row in rows[start:] if len(row.cells) == width and not row.is_comment(width)]
    if header is None:
        _check_nothing_lost(rows[:start], rows[start:], width, source)
        names = [""] * width
    else:
        names = _names(header, body, width, delimiter, source)
    width = len(names)
    while len(names) > 1 and not names[-1] and not any(row.cells[len(names) - 1] for row in body):
        names.pop()
    return Layout(
        delimiter,
        reading.decimal or _decimal_mark(body),
        _is_padded(header, body, delimiter),
        tuple(names if header else (f"x{j + 1}" for j in range(len(names)))),
        width,
        header is None,
        header.line + len(header.text.encode().splitlines()) if header else rows[min(start, len(rows) - 1)].line,
        tuple(max(map(len, cells)) for cells in zip([""] * width, *(row.cells for row in body), strict=False)),
    )


def _leading_rows(head: str, delimiter: str) -> list[Record]:
    """Enough rows to judge by, without the blank ones, and with their cells trimmed."""
    rows: list[Record] = []
    full = cells = 0
    for row in records(head, delimiter, padded=True):
        if not row.blank:
            rows.append(row._replace(cells=[cell.strip() for cell in row.cells]))
            full, cells = full + (not row.is_comment()), cells + len(row.cells)
            if full >= 200 or (cells > 4000 and len({len(row.cells) for row in rows[-8:]}) == 1 and full >= 8):
                break
    return rows


def _usual_width(rows: list[Record]) -> int:
    votes: dict[int, float] = {}
    for position, row in enumerate(row for row in rows if not row.is_comment()):
        # Later rows count for a little more, because titles come first.
        votes[len(row.cells)] = votes.get(len(row.cells), 0) + (position + 1) ** 0.5
    return max(votes, key=votes.__getitem__, default=1)


def _delimiter(head: str) -> str:
    """The one that cuts the most rows alike, and the most cells into numbers."""
    merits: dict[str, float] = {}
    for delimiter in (*(d for d in DELIMITERS if d in head), SPACES):
        if delimiter == SPACES and (set(merits) - {","} or not (" " in head or "\t" in head)):
            break
        rows = [row for row in _leading_rows(head, delimiter) if not row.is_comment()]
        width = _usual_width(rows)
        alike = [row for row in rows if len(row.cells) == width]
        cells = [cell for row in alike[-20:] for cell in row.cells[:200]]
        commas_are_decimal = all(is_number(cell) for cell in cells if "," in cell)
        if width > 1 and (delimiter != SPACES or not merits or commas_are_decimal):
            merits[delimiter] = len(alike) / len(rows) * (0.01 + sum(map(is_number, cells)) / len(cells))
    return max(merits, key=merits.__getitem__, default=",")


def _header(rows: list[Record], width: int, reading: Reading, expected: set[str]) -> tuple[Record | None, int]:
    """The header, if there is one, and the place among the rows at which the data start."""
    missing = MISSING | {value.casefold() for value in reading.na_values}
    full = [row.cells for row in rows if len(row.cells) == width and not row.is_comment(width)]
    columns = list(zip(*full[len(full) // 2 :], strict=True))
    numeric = [j for j, cells in enumerate(columns) if _is_numeric(cells, missing)]
    best: tuple[int, int] | None = None
    start = len(rows)
    for i, row in enumerate(rows):
        filled = sum(map(bool, row.cells))
        fits = width - 1 <= len(row.cells) <= width or (len(row.cells) > width and not any(row.cells[width:]))
        if not fits or (row.is_comment(width) and len(row.cells) != width) or (row.is_comment(width) and width > 1):
            continue
        cells = [""] * (width - len(row.cells)) + row.cells[:width]
        named = any(tidy(cell).casefold() in expected for cell in cells)
        below = [other.cells for other in rows[i + 1 :] if len(other.cells) == width]
        if reading.header is not False and (
            (best is None and reading.header and 2 * filled >= width)
            or _names_columns(cells, below, numeric, missing, named and best is None, best is None)
        ):
            # Of a title, a header and a row of units, the header is the fullest; a comment yields to any.
            merit = (
                (filled + (len(row.cells) < width and filled > 1)) * 2 - row.text.startswith("#") + named * 4 * width
            )
            if best is None or merit > best[0] or (merit == best[0] and len(rows[best[1]].cells) < len(row.cells)):
                best = merit, i
            if not numeric and 2 * filled > width:
                break
        elif len(row.cells) == width and (best or 2 * filled > width or all(map(is_number, filter(None, cells)))):
            start = i
            break
    return (rows[best[1]], best[1] + 1) if best else (None, start)


def _is_numeric(cells: Collection[str], missing: frozenset[str]) -> bool:
    known = [cell for cell in cells if cell.casefold() not in missing]
    return 0 < len(known) <= 2 * sum(map(is_number, known))


def _names_columns(
    cells: list[str], below: list[list[str]], numeric: list[int], missing: frozenset[str], named: bool, first: bool
) -> bool:
    """Whether a row reads as column names rather than as data."""
    if named or not numeric:
        return named or not any(map(is_number, cells))
    words = sum(not is_number(cells[j]) and cells[j].casefold() not in missing for j in numeric)
    if 2 * words > len(numeric):
        return True
    if not first or not below:
        return False
    # Some names are numbers, such as years or wavelengths. Then the other names never come again in their columns.
    texts = [j for j in sorted(set(range(len(cells))) - set(numeric)) if cells[j]]
    novel = bool(texts) and all(cells[j] != row[j] for j in texts for row in below)
    if 2 * sum(map(bool, cells)) > len(cells) and (
        (novel and (words or any(cells[j].casefold() in LABEL_NAMES for j in texts)))
        or any(cells[j].casefold() in LABEL_NAMES for j in numeric)
    ):
        return True
    counting = [cells[j] for j in numeric if cells[j]]
    fractions = any(not row[j].isdigit() for row in below for j in numeric)
    return len(counting) > 2 and fractions and counting == [str(n) for n in range(len(counting))]


def _check_nothing_lost(above: list[Record], rows: list[Record], width: int, source: str) -> None:
    """With no header, what stands above the data must be a title: not a damaged row, nor a header that does not fit."""
    for row in above:
        adjoins = not rows or row.line + 1 == rows[0].line
        numbers = 2 * sum(map(is_number, row.cells)) >= len(row.cells)
        if not row.is_comment(width) and (numbers or (adjoins and sum(map(bool, row.cells)) > 1)):
            raise DataError(
                f"The row has {counted(len(row.cells), 'field')}, but the rows below it have {width}"
                + (f", from line {rows[0].line + 1} on." if rows else "."),
                "Mend the row, or check `delimiter`.",
                place=Place(source, f"line {row.line + 1}"),
            )


def _names(header: Record, body: list[Record], width: int, delimiter: str, source: str) -> list[str]:
    names = [tidy(cell) for cell in header.cells[:width]]
    names[0] = re.sub(r"^#+ +(?=\S)(?!of )", "", names[0])  # as numpy.savetxt writes a header
    if len(names) == width or not body:
        return names
    if not any(row.cells[-1] for row in body):
        return [*names, ""]
    # R names no column of row names. They are distinct, and a decimal comma must not pass for one.
    first = [row.cells[0] for row in body]
    quoted = all(row.text.lstrip().startswith('"') for row in body)
    plausible = not any(map(is_number, first)) or (
        all(map(str.isdigit, first)) and len(body) > 2 and (delimiter, width) != (",", 2)
    )
    if len(set(first)) == len(first) and (quoted or plausible):
        return ["", *names]
    raise DataError(
        f"The row has {counted(width, 'field')}, but the header on line {header.line + 1} names {len(names)}.",
        "Name every column, or check `delimiter` and `decimal`.",
        place=Place(source, f"line {body[0].line + 1}"),
    )


def _decimal_mark(body: list[Record]) -> str:
    """A comma only on evidence that a thousands mark cannot explain."""
    if not any("," in cell for row in body for cell in row.cells):
        return "."
    votes = Counter[str]()
    for cell in (cell for row in body for cell in row.cells if not AMBIGUOUS.fullmatch(cell)):
        votes[","] += bool(COMMA_NUMBER.fullmatch(cell))
        votes["."] += "." in cell and bool(NUMBER.fullmatch(cell))
    return "," if votes[","] > votes["."] else "."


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
