"""Telling titles, the header and the data apart among a table's first rows."""

from collections.abc import Collection, Sequence

from bayescli.errors import DataError, Place
from bayescli.names import counted, one_line, without_header_mark
from bayescli.options import ReadOptions
from bayescli.tables.spelling import is_number, missing_spellings, number_in
from bayescli.tables.text.records import Record, is_comment, starts_with_hash

FIRST_COLUMN = "column 1"  # what it is called if it has no name
LABEL_NAMES = frozenset({"class", "label", "target", "y", "species", "group", "category", "type", "outcome"})

MIN_SEQUENCE = 3  # fewer numbers are often in order by chance
SCALE_COLUMNS = 50  # so many tell a scale, and a spectrum may have thousands
MIN_RANGE_VALUES = 5  # fewer do not show a column's range


class FirstRows:
    """The first rows, of which most have `width` cells. A row that holds an `expected` name is a header."""

    def __init__(self, rows: list[Record], width: int, options: ReadOptions, expected: Collection[str]) -> None:
        self._rows = rows
        self._width = width
        self._has_header = options.header  # None unless the user has said
        self._expected = {one_line(name).casefold() for name in expected}
        self._missing = missing_spellings(options)
        whole = [row.cells for row in rows if len(row.cells) == width and not is_comment(row, width)]
        later_half = whole[len(whole) // 2 :]
        columns = zip(*later_half, strict=True)
        self._numeric = [j for j, cells in enumerate(columns) if self._are_mostly_numbers(cells)]
        self._textual = sorted(set(range(width)) - set(self._numeric))

    def header(self) -> int | None:
        """Return the position of the header, if there is one.

        Of the rows of names above the data, it is the first that is no mere heading. Any below it are faults.
        """
        if self._has_header is False:
            return None
        candidates = [i for i, row in enumerate(self._rows) if self._could_be_header(row)]
        best = self._first_row_of_names(candidates)
        if best is None:
            return None
        for i in candidates[candidates.index(best) + 1 :]:
            if self._is_more_names(i):
                if self._is_better_header(i, best):
                    best = i
            elif len(self._rows[i].cells) == self._width:
                break
        return best

    def first_data_row(self) -> int:
        """Return the position at which a table with no header starts."""
        for i, row in enumerate(self._rows):
            if not (is_comment(row, self._width) or self._is_title(row)):
                return i
        return len(self._rows)

    def _is_title(self, row: Record) -> bool:
        if len(row.cells) != self._width:
            return True
        # A spreadsheet pads a title with separators.
        stands_alone = self._width > 1 and _count_filled(row.cells) == 1
        return self._has_header is None and stands_alone and 0 in self._numeric and self._is_word(row.cells[0])

    def _could_be_header(self, row: Record) -> bool:
        """Return whether a row has a header's length: it may be one name short, or end in separators."""
        fits = len(row.cells) >= self._width - 1 and not any(row.cells[self._width :])
        return fits and not is_comment(row, self._width)

    def _first_row_of_names(self, candidates: list[int]) -> int | None:
        """Return the first candidate that reads as names, or None if a row of data comes before it."""
        for i in candidates:
            cells = self._rows[i].cells
            filled = _count_filled(cells)
            if (self._has_header and 2 * filled >= self._width) or self._reads_as_names(i):
                return i
            if len(cells) == self._width and 2 * filled > self._width:
                break
        return None

    def _is_better_header(self, i: int, above: int) -> bool:
        """Return whether row `i` beats one above it. Between equals, a blank line sets a title apart."""
        row = self._rows[i]
        other = self._rows[above]
        if self._merit(row) != self._merit(other):
            return self._merit(row) > self._merit(other)
        return i == above + 1 and row.line > other.end_line

    def _merit(self, row: Record) -> tuple[bool, int, bool, bool]:
        """Return what speaks for a row as the header, the weightiest first.

        A title or a heading over groups of columns has gaps, while a header may lack only its first name.
        """
        return (
            self._has_expected_name(row.cells),
            _count_filled(self._aligned(row)[1:]),
            len(row.cells) >= self._width,
            not starts_with_hash(row),
        )

    def _is_more_names(self, i: int) -> bool:
        """Return whether a row below names is names too. With a label of the data it is data, however dirty."""
        can_be_told = bool(self._numeric) or self._has_expected_name(self._rows[i].cells)
        return can_be_told and self._reads_as_names(i) and not self._text_recurs(i)

    def _reads_as_names(self, i: int) -> bool:
        cells = self._aligned(self._rows[i])
        if self._has_expected_name(cells):
            return True
        if not self._numeric and not any(map(is_number, cells)):
            return True  # with no numbers to go by, a table has a header
        words = sum(self._is_word(cells[j]) for j in self._numeric)
        if 2 * words > len(self._numeric):
            return True
        # Some names are numbers, such as years or wavelengths. Then the other names never come again below.
        below = self._cells_below(i)
        if not below or 2 * _count_filled(cells) <= self._width:
            return False
        if any(cells[j].casefold() in LABEL_NAMES for j in self._numeric) or self._is_scale(cells, below):
            return True
        texts = [cells[j].casefold() for j in self._textual if cells[j]]
        if texts and (words or LABEL_NAMES.intersection(texts)) and not self._text_recurs(i):
            return True
        return self._numbers_the_columns(cells, below)

    def _numbers_the_columns(self, cells: Sequence[str], below: list[list[str]]) -> bool:
        """Return whether the cells count up from 0, as pandas names columns that have no names."""
        numbers = [cells[j] for j in self._numeric if cells[j]]
        counts_up = len(numbers) >= MIN_SEQUENCE and numbers == [str(n) for n in range(len(numbers))]
        return counts_up and any(not row[j].isdigit() for row in below for j in self._numeric)

    def _is_scale(self, cells: Sequence[str], below: list[list[str]]) -> bool:
        """Return whether the cells are wavelengths or years: numbers in order, each far outside those below it."""
        columns = self._numeric[:SCALE_COLUMNS]
        out_of_range = []
        for j in columns:
            name, *values = (number_in(row[j].replace(",", "."), ".") for row in (cells, *below))
            known = [value for value in values if value is not None]
            if name is not None and _is_far_outside(name, known):
                out_of_range.append(name)
        # A label may stand at either end.
        in_order = any(map(_is_strictly_ordered, (out_of_range, out_of_range[1:], out_of_range[:-1])))
        return in_order and len(out_of_range) >= len(columns) - 1

    def _text_recurs(self, i: int) -> bool:
        """Return whether one of the row's texts comes again in its column, in a different row."""
        cells = self._aligned(self._rows[i])
        others = [row for row in self._cells_below(i) if row != cells]
        return any(cells[j] == row[j] for j in self._textual if cells[j] for row in others)

    def _aligned(self, row: Record) -> list[str]:
        """Return a cell for each column. A short header lacks its first name."""
        return [""] * (self._width - len(row.cells)) + row.cells[: self._width]

    def _cells_below(self, i: int) -> list[list[str]]:
        return [row.cells for row in self._rows[i + 1 :] if len(row.cells) == self._width]

    def _has_expected_name(self, cells: Sequence[str]) -> bool:
        return any(one_line(cell).casefold() in self._expected for cell in cells)

    def _is_word(self, cell: str) -> bool:
        return not is_number(cell) and cell.casefold() not in self._missing

    def _are_mostly_numbers(self, cells: Sequence[str]) -> bool:
        known = [cell for cell in cells if cell.casefold() not in self._missing]
        return bool(known) and 2 * sum(map(is_number, known)) >= len(known)


def _is_far_outside(value: float, others: list[float]) -> bool:
    """Return whether the value misses the range of the others by more than that range's length."""
    if len(others) < MIN_RANGE_VALUES:
        return False
    low = min(others)
    high = max(others)
    return not 2 * low - high <= value <= 2 * high - low


def _is_strictly_ordered(values: list[float]) -> bool:
    return len(values) >= MIN_SEQUENCE and sorted(set(values)) in (values, values[::-1])


def _count_filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def check_titles(above: list[Record], rows: list[Record], width: int, source: str) -> None:
    """Refuse a damaged row, or a header that does not fit, above the rows of a table with no header."""
    for row in above:
        if is_comment(row, width):
            continue
        adjoins_data = not rows or row.line + 1 == rows[0].line
        is_mostly_numbers = 2 * sum(map(is_number, row.cells)) >= len(row.cells)
        if is_mostly_numbers or (adjoins_data and _count_filled(row.cells) > 1):
            since = f", from line {rows[0].line + 1} on" if rows else ""
            raise DataError(
                f"The row has {counted(len(row.cells), 'field')}, but the rows below it have {width}{since}.",
                "Mend the row, or check `delimiter`.",
                place=Place(source, f"line {row.line + 1}"),
            )


def column_names(
    header: Record, body: list[Record], width: int, delimiter: str, source: str, expected: Collection[str]
) -> list[str]:
    """Return a name for each cell of a row. Where the header is one short, the name that it lacks is empty."""
    names = [one_line(cell) for cell in header.cells[:width]]
    if not _has_hash_of_its_own(names, body, expected):
        names[0] = without_header_mark(names[0])
    if len(names) == width or not body:
        return names
    if not any(row.cells[-1] for row in body):
        return [*names, ""]
    if FIRST_COLUMN in map(str.casefold, expected) or _starts_with_row_names(body, width, delimiter):
        return ["", *names]
    raise DataError(
        f"The row has {counted(width, 'field')}, but the header on line {header.line + 1} names {len(names)}.",
        "Name every column, or check `delimiter` and `decimal`. If the first column holds the classes and has no "
        f"name, give `label` as '{FIRST_COLUMN}'.",
        place=Place(source, f"line {body[0].line + 1}"),
    )


def _has_hash_of_its_own(names: list[str], body: list[Record], expected: Collection[str]) -> bool:
    """Return whether a # at the start of a header means "number of", and does not mark the line."""
    first, *others = names
    if first in expected or without_header_mark(first) in expected:
        return first in expected
    are_counts = any(row.cells[0].isdecimal() for row in body) and not any("." in row.cells[0] for row in body)
    return are_counts or any(name.startswith("#") or name == without_header_mark(first) for name in others)


def _starts_with_row_names(body: list[Record], width: int, delimiter: str) -> bool:
    """Return whether the first column holds row names, which R writes with no name above them."""
    cells = [row.cells[0] for row in body]
    if len(set(cells)) < len(cells):
        return False
    if all(row.text.lstrip().startswith('"') for row in body) or not any(map(is_number, cells)):
        return True
    may_be_decimal_commas = delimiter == "," and width == 2
    return all(map(str.isdigit, cells)) and len(body) >= MIN_SEQUENCE and not may_be_decimal_commas
