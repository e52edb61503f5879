"""How numbers and missing values are spelt in a cell."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from bayescli.arrays import Array
from bayescli.names import NUMBER, tidy
from bayescli.options import ReadOptions
from bayescli.tables.frame import Coded

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "."})  # in any case
MISSING_LABELS = frozenset({"?", "NA"})

_PLAIN = str.maketrans("−－＋．", "--+.")  # digits of any script are read as they are

SWAPPED_MARKS = str.maketrans(",.", ".,")
COMMA_NUMBER = re.compile(r"[+−-]?\d*+,\d++([eE][+-]?\d++)?")
# 1,234 may be a thousand or a little over one.
AMBIGUOUS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
_DECORATED = re.compile(
    r"[(<>~≤≥+−–'=\"\s-]*(?:[$€£¥₹]|[A-Z]{3} )?[\s+−-]*"
    r"(?:(?:\d{1,3}(?:[,.'’_\s]\d{2,3})*[,.'’_\s]\d{3}|\d+)(?:[.,٫]\d*)?|[.,]\d+)(?:[eEdD][+-]?\d+)?"
    r"[)\"-]?\s?(?P<unit>[%‰$€£¥₹*]|°?[^\W\d]{1,6}(?:/\w{1,3}|[23²³])?)?"
)
_PADDED_QUOTE = re.compile(r'\s+"(.*)"\s*', re.DOTALL)
_TRUTH = {"true": 1.0, "false": 0.0}
LONGEST_NUMBER = 60


class Spelling:
    """What the cells of one table mean."""

    def __init__(self, options: ReadOptions, decimal: str) -> None:
        self.decimal = decimal
        self._missing = MISSING | {value.casefold() for value in options.na_values}
        self._missing_labels = {"", *options.na_values, *(() if options.exact_labels else MISSING_LABELS)}
        self._sentinels = [n for value in options.na_values if (n := number_in(value, decimal)) is not None]

    def labels(self, cells: Coded) -> Coded:
        return cells.respelt(lambda cell: None if (name := _trimmed(cell)) in self._missing_labels else name)

    def known(self, cells: Coded) -> Coded:
        """Trimmed, and missing where a number would be."""
        return cells.respelt(self._unless_missing)

    def levels(self, cells: Coded) -> Coded:
        """pandas writes 2.0 for 2 once a column has a hole, and one file's levels must be those of the next."""
        return cells.respelt(lambda cell: (name := self._unless_missing(cell)) and re.sub(r"^(-?\d+)\.0$", r"\1", name))

    def _unless_missing(self, cell: str) -> str | None:
        name = _trimmed(cell)
        return None if name.casefold() in self._missing else name

    def numbers(self, known: Coded, allow_truth: bool = False) -> Array:
        """NaN for a cell that is no number. A column of nothing but true and false may count as 1 and 0."""
        if allow_truth and all(name.lower() in _TRUTH for name in known.names):
            return np.array([*(_TRUTH[name.lower()] for name in known.names), np.nan])[known.codes]
        return np.array([*(number_in(name, self.decimal) for name in known.names), None], float)[known.codes]

    def without_sentinels(self, x: Array) -> Array:
        return np.where(np.isin(x, self._sentinels), np.nan, x) if self._sentinels else x

    def is_text(self, some_cells: Coded) -> bool:
        """Whether a column is not meant as numbers."""
        known = self.known(some_cells)
        cells = dict(zip(known.names, known.counts.tolist(), strict=True))
        return bool(cells) and (_are_grades(cells) or not mostly_numbers(cells.items()))

    def remedy(self, cell: str) -> str:
        """What to do about a cell that should be a number."""
        if number_in(cell, ",") is not None and self.decimal == ".":
            return "If the comma is a decimal mark, use `decimal=,`; if it marks thousands, remove it."
        if number_in(cell, ".") is not None:
            return "If the period is a decimal mark, use `decimal=.`; if it marks thousands, remove it."
        if mostly_numbers([(cell, 1)]) or cell[0].isdigit():
            return "Write the bare number, with no unit or thousands mark. A column of codes goes in `categorical`."
        return "Correct it, or list it in `na_values` if it means missing. Delete a row of units, totals or headings."


def _trimmed(cell: str) -> str:
    """A space before an opening quote hides the quote from a parser that was not told to expect padding."""
    quoted = _PADDED_QUOTE.fullmatch(cell)
    return tidy(quoted[1].replace('""', '"') if quoted else cell)


def _are_grades(cells: dict[str, int]) -> bool:
    """A few small whole numbers beside a common word, as in 0, 1, 2 and 3+."""
    words = [count for cell, count in cells.items() if not is_number(cell)]
    small = all(cell.isdecimal() and len(cell) <= 2 for cell in cells if is_number(cell))
    return len(words) < len(cells) <= 8 and small and min(words, default=0) >= max(5, sum(cells.values()) / 50)


def number_in(cell: str, decimal: str) -> float | None:
    """The value of a plain number; None for anything else."""
    cell = cell.strip().translate(_PLAIN)
    if decimal == ",":
        cell = cell.translate(SWAPPED_MARKS)
    return float(cell) if NUMBER.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_PLAIN)) or COMMA_NUMBER.fullmatch(cell))


def mostly_numbers(cells: Iterable[tuple[str, int]]) -> bool:
    """Whether these cells, with their counts, are meant as numbers, though they may bear a unit or a thousands mark."""
    total, words, bounds = 0, set(), set()
    rows, spellings = Counter[str](), Counter[str]()  # by unit, the bare numbers under ""
    for cell, count in cells:
        total += count
        match = _DECORATED.fullmatch(cell) if len(cell) <= LONGEST_NUMBER else None
        if match and (unit := match["unit"] or "").lower() not in ("st", "nd", "rd", "th"):
            rows[unit] += count
            spellings[unit] += 1
            bounds |= {cell} if cell[0] in "<>≤≥" else set()
        else:
            words.add(cell)
    if len(bounds) == spellings.total():  # bands, as in <100, 100-500 and >500
        return False
    # One unit on different numbers is a measurement; 3A, 3B and 4C are names.
    with_unit = max((count for unit, count in rows.items() if unit and spellings[unit] > 1), default=0)
    if 5 * with_unit >= 4 * total:
        return total > 0
    # So are several numbers beside one word for "not detected", however common that is.
    return (rows[""] > 0 and 2 * (rows[""] + with_unit) >= total) or (len(words) == 1 and spellings[""] >= 5)
