"""Telling titles, the header and the data apart among a table's first rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from bayescli.errors import DataError, Place
from bayescli.names import counted, one_line
from bayescli.options import ReadOptions
from bayescli.tables.spelling import MISSING, is_number, number_in
from bayescli.tables.text.records import Record, is_comment, starts_with_hash, without_header_mark

FIRST_COLUMN = "column 1"  # what it is called if it has no name
LABEL_NAMES = frozenset({"class", "label", "target", "y", "species", "group", "category", "type", "outcome"})


class FirstRows:
    """The first rows, of which most have `width` cells. A row that holds an `expected` name is a header."""

    def __init__(self, rows: list[Record], width: int, options: ReadOptions, expected: Collection[str]) -> None:
        self.rows, self.width, self.said = rows, width, options.header
        self.expected = {one_line(name).casefold() for name in expected}
        self.missing = MISSING | {value.casefold() for value in options.na_values}
        full = [row.cells for row in rows if len(row.cells) == width and not is_comment(row, width)]
        columns = list(zip(*full[len(full) // 2 :], strict=True))
        self.numeric = [j for j, cells in enumerate(columns) if self._mostly_numbers(cells)]
        self.textual = sorted(set(range(width)) - set(self.numeric))

    def header(self) -> int | None:
        """Of the rows of names above the data, the first that is no mere heading. Any below it are faults."""
        if self.said is False:
            return None
        fitting = [i for i, row in enumerate(self.rows) if not is_comment(row, self.width) and self._fits(row)]
        first = self._first_names(fitting)
        if first is None:
            return None
        best = first
        for i in fitting[fitting.index(first) + 1 :]:
            if self._is_more_names(i):
                best = i if self._supersedes(i, best) else best
            elif len(self.rows[i].cells) == self.width:
                break
        return best

    def _first_names(self, fitting: list[int]) -> int | None:
        """None if a row of data comes before any row of names."""
        for i in fitting:
            cells = self.rows[i].cells
            if (self.said and 2 * _filled(cells) >= self.width) or self._reads_as_names(i):
                return i
            if len(cells) == self.width and 2 * _filled(cells) > self.width:
                break
        return None

    def first_data_row(self) -> int:
        """Where a table with no header starts."""

        def is_title(row: Record) -> bool:
            padded_title = self.said is None and 0 in self.numeric and _filled(row.cells) == 1 < self.width
            return len(row.cells) != self.width or (padded_title and self._is_word(row.cells[0]))

        rows = enumerate(self.rows)
        return next((i for i, row in rows if not (is_comment(row, self.width) or is_title(row))), len(self.rows))

    def _fits(self, row: Record) -> bool:
        """A header may be one name short, or end in separators."""
        return len(row.cells) >= self.width - 1 and not any(row.cells[self.width :])

    def _aligned(self, row: Record) -> list[str]:
        return [""] * (self.width - len(row.cells)) + row.cells[: self.width]

    def _supersedes(self, i: int, above: int) -> bool:
        """Between equals, a blank line sets a title apart."""
        row, other = self.rows[i], self.rows[above]
        set_apart = row.line > other.line + len(other.text.splitlines()) and i == above + 1
        return (self._fitness(row), set_apart) > (self._fitness(other), False)

    def _fitness(self, row: Record) -> tuple[bool, int, bool, bool]:
        """A title or a heading over groups of columns has gaps; a header may lack only its first name."""
        named, whole = self._names_expected(row.cells), len(row.cells) >= self.width
        return named, _filled(self._aligned(row)[1:]), whole, not starts_with_hash(row)

    def _reads_as_names(self, i: int) -> bool:
        cells = self._aligned(self.rows[i])
        if self._names_expected(cells) or self._all_words(cells):
            return True
        words = sum(self._is_word(cells[j]) for j in self.numeric)
        if 2 * words > len(self.numeric):
            return True
        # Some names are numbers, such as years or wavelengths. Then the other names never come again below.
        below = self._below(i)
        if not below or 2 * _filled(cells) <= self.width:
            return False
        if any(cells[j].casefold() in LABEL_NAMES for j in self.numeric) or self._is_a_scale(cells, below):
            return True
        texts = [cells[j] for j in self.textual if cells[j]]
        if texts and not self._recurs(i) and (words or LABEL_NAMES.intersection(map(str.casefold, texts))):
            return True
        numbers = [cells[j] for j in self.numeric if cells[j]]  # pandas numbers the columns that have no names
        counts_up = len(numbers) > 2 and numbers == [str(n) for n in range(len(numbers))]
        return counts_up and any(not row[j].isdigit() for row in below for j in self.numeric)

    def _is_a_scale(self, cells: Sequence[str], below: list[list[str]]) -> bool:
        """Wavelengths or years: numbers in order, each far outside those below it. A label may stand at either end."""
        strangers = []
        for j in self.numeric[:50]:
            name, *values = (number_in(row[j].replace(",", "."), ".") for row in (cells, *below))
            known = [value for value in values if value is not None]
            if name is not None and len(known) >= 5:
                low, high = min(known), max(known)
                strangers += [] if 2 * low - high <= name <= 2 * high - low else [name]
        in_order = any(_strictly_ordered(part) for part in (strangers, strangers[1:], strangers[:-1]))
        return in_order and len(strangers) >= len(self.numeric[:50]) - 1

    def _is_more_names(self, i: int) -> bool:
        """Below a row of names, a row that has a label of the data is data, however dirty its numbers."""
        return (
            bool(self.numeric or self._names_expected(self.rows[i].cells))
            and self._reads_as_names(i)
            and not self._recurs(i)
        )

    def _recurs(self, i: int) -> bool:
        cells = self._aligned(self.rows[i])
        others = [row for row in self._below(i) if row != cells]
        return any(cells[j] == row[j] for j in self.textual if cells[j] for row in others)

    def _below(self, i: int) -> list[list[str]]:
        return [row.cells for row in self.rows[i + 1 :] if len(row.cells) == self.width]

    def _names_expected(self, cells: Sequence[str]) -> bool:
        return any(one_line(cell).casefold() in self.expected for cell in cells)

    def _all_words(self, cells: Sequence[str]) -> bool:
        """With no numbers to go by, a table has a header."""
        return not self.numeric and not any(map(is_number, cells))

    def _is_word(self, cell: str) -> bool:
        return not is_number(cell) and cell.casefold() not in self.missing

    def _mostly_numbers(self, cells: Sequence[str]) -> bool:
        known = [is_number(cell) for cell in cells if cell.casefold() not in self.missing]
        return any(known) and 2 * sum(known) >= len(known)


def _strictly_ordered(values: list[float]) -> bool:
    return len(values) >= 3 and sorted(set(values)) in (values, values[::-1])


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def check_nothing_lost(above: list[Record], rows: list[Record], width: int, source: str) -> None:
    """With no header, what stands above the data must be a title: not a damaged row, nor a header that does not fit."""
    for row in above:
        adjoins = not rows or row.line + 1 == rows[0].line
        numbers = 2 * sum(map(is_number, row.cells)) >= len(row.cells)
        if not is_comment(row, width) and (numbers or (adjoins and sum(map(bool, row.cells)) > 1)):
            raise DataError(
                f"The row has {counted(len(row.cells), 'field')}, but the rows below it have {width}"
                + (f", from line {rows[0].line + 1} on." if rows else "."),
                "Mend the row, or check `delimiter`.",
                place=Place(source, f"line {row.line + 1}"),
            )


def column_names(
    header: Record, body: list[Record], width: int, delimiter: str, source: str, expected: Collection[str]
) -> list[str]:
    names = [one_line(cell) for cell in header.cells[:width]]
    names[0] = without_header_mark(names[0])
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
    if FIRST_COLUMN in map(str.casefold, expected) or (len(set(first)) == len(first) and (quoted or plausible)):
        return ["", *names]
    raise DataError(
        f"The row has {counted(width, 'field')}, but the header on line {header.line + 1} names {len(names)}.",
        "Name every column, or check `delimiter` and `decimal`. If the first column holds the classes and has no "
        f"name, give `label` as '{FIRST_COLUMN}'.",
        place=Place(source, f"line {body[0].line + 1}"),
    )
