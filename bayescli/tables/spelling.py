"""How numbers and missing values are spelt in a cell."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.names import NUMBER, as_truth_value, tidy, without_point_zero
from bayescli.options import ReadOptions
from bayescli.tables.frame import Coded

MISSING_SPELLINGS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "."})  # in any case
MISSING_LABELS = frozenset({"?", "NA"})

SWAPPED_MARKS = str.maketrans(",.", ".,")
COMMA_NUMBER = re.compile(r"[+−-]?\d*+,\d++([eE][+-]?\d++)?")
AMBIGUOUS_NUMBER = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be a thousand, or a little over one

MAX_NUMBER_LENGTH = 60  # a longer cell is no number, and the pattern would be slow on it
MIN_SHARE_WITH_UNIT = 0.8  # a few cells of a measurement may lack its unit
MIN_NUMBERS_BESIDE_WORD = 5  # fewer distinct numbers beside a word may be codes
MAX_GRADES = 8  # a scale of grades is short
MAX_GRADE_DIGITS = 2  # and its numbers are small
MIN_GRADE_ROWS = 5  # a rarer word among numbers is a slip, not a grade
MIN_GRADE_SHARE = 0.02  # likewise in a long column

_ASCII_SIGNS = str.maketrans("−－＋．", "--+.")  # digits of any script are read as they are
_DECORATED_NUMBER = re.compile(
    r"[(<>~≤≥+−–'=\"\s-]*(?:[$€£¥₹]|[A-Z]{3} )?[\s+−-]*"  # a bound, a currency and a sign
    r"(?:(?:\d{1,3}(?:[,.'’_\s]\d{2,3})*[,.'’_\s]\d{3}|\d+)(?:[.,٫]\d*)?|[.,]\d+)"  # digits, perhaps in groups
    r"(?:[eEdD][+-]?\d+)?"
    r"[)\"-]?\s?(?P<unit>[%‰$€£¥₹*]|°?[^\W\d]{1,6}(?:/\w{1,3}|[23²³])?)?"
)
_AMOUNT = re.compile(
    r"[+−-]?\d+"  # a bare number
    r"|(?i:kr|rs|fr|zł|rp|rm|r\$|us\$|[$€£¥₹])\.? ?\d[\d., ]*"  # money
    r"|(?:[^\W\d_]{1,6}\.? )?\W{0,3}\d+[.,]\d+\D{0,12}"  # a fraction, but not a code such as E11.9
    r"|\d+ \D{1,6}"  # a count and its unit
)
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_PADDED_QUOTE = re.compile(r'\s+"(.*)"\s*', re.DOTALL)


class Spelling:
    """What the cells of one table mean."""

    def __init__(self, options: ReadOptions, decimal: str) -> None:
        self.decimal = decimal
        self._is_exact = options.exact_labels
        self._missing = missing_spellings(options)
        self._missing_labels = {"", *options.na_values}
        if not options.exact_labels:
            self._missing_labels |= MISSING_LABELS
        numbers = (_value_of_code(code, decimal) for code in options.na_values)
        self._sentinels = [number for number in numbers if number is not None]

    def labels(self, cells: Coded) -> Coded:
        """Return the cells trimmed, and missing where a label would be."""
        return self._with_truth_values_joined(cells.respelt(self._label))

    def known(self, cells: Coded) -> Coded:
        """Return the cells trimmed, and missing where a number would be."""
        return cells.respelt(self._known)

    def levels(self, cells: Coded) -> Coded:
        """Return the known cells with 2.0 spelt 2, since pandas writes it so once a column has a missing cell."""
        return self._with_truth_values_joined(cells.respelt(self._level))

    def hashes(self, cells: Coded) -> Indices:
        """Return a number for each cell that is the same in every file, or −1 where a label would be missing.

        There may be millions of different names, so they are only roughly tidied. Two that collide share a fold.
        """
        hashes = _hashes(cells.names)
        hashes[np.isin(hashes, _hashes(self._missing_labels))] = -1
        return np.asarray(np.append(hashes, -1).take(cells.codes))

    def _with_truth_values_joined(self, cells: Coded) -> Coded:
        """Spell TRUE, True and 1 as the first row to have one of them does."""
        if self._is_exact or len(set(map(as_truth_value, cells.names))) == len(cells.names):
            return cells
        first_spellings: dict[str, str] = {}
        for code in dict.fromkeys(cells.codes[cells.codes >= 0].tolist()):
            first_spellings.setdefault(as_truth_value(cells.names[code]), cells.names[code])
        return cells.respelt(lambda name: first_spellings.get(as_truth_value(name)))

    def _label(self, cell: str) -> str | None:
        name = _trimmed(cell)
        return None if name in self._missing_labels or self._is_sentinel(name) else name

    def _known(self, cell: str) -> str | None:
        name = _trimmed(cell)
        return None if name.casefold() in self._missing or self._is_sentinel(name) else name

    def _is_sentinel(self, name: str) -> bool:
        """A code of -999 is also written -999.0. But 099 is a name, and not the code 99."""
        return bool(self._sentinels) and not name.isdecimal() and number_in(name, self.decimal) in self._sentinels

    def _level(self, cell: str) -> str | None:
        name = self._known(cell)
        return None if name is None else without_point_zero(name)

    def numbers(self, known: Coded, allow_booleans: bool = False) -> Array:
        """Return each cell's value, or NaN. A column of nothing but true and false may count as 1 and 0."""
        names = map(as_truth_value, known.names) if allow_booleans and are_booleans(known.names) else known.names
        values = [number_in(name, self.decimal) for name in names]
        return np.asarray(np.array([*values, None], float)[known.codes])

    def without_sentinels(self, x: Array, is_single: Mask | bool = False) -> Array:
        """Return the numbers with NaN for those that stand for a missing value, such as -999.

        In a column that was stored in single precision, a code such as 99.9 has been rounded too.
        """
        if not self._sentinels:
            return x
        is_code = np.isin(x, self._sentinels)
        if np.any(is_single):
            with np.errstate(over="ignore"):
                is_code |= is_single & np.isin(x, np.array(self._sentinels, np.float32))
        return np.where(is_code, np.nan, x)

    def is_text(self, some_cells: Coded) -> bool:
        """Return whether a column is not meant as numbers."""
        known = self.known(some_cells)
        counts = dict(zip(known.names, known.counts.tolist(), strict=True))
        if are_booleans(counts):
            return not all(map(is_number, counts))
        return _are_grades(counts) or not _are_meant_as_numbers(counts)

    def remedy(self, cell: str) -> str:
        """Return what to do about a cell that should be a number."""
        if number_in(cell, ",") is not None and self.decimal == ".":
            return "If the comma is a decimal mark, use `decimal=,`; if it marks thousands, remove it."
        if number_in(cell, ".") is not None:
            return "If the period is a decimal mark, use `decimal=.`; if it marks thousands, remove it."
        if _are_meant_as_numbers({cell: 1}) or cell[0].isdigit():
            return "Write the bare number, with no unit or thousands mark. A column of codes goes in `categorical`."
        return "Correct it, or list it in `na_values` if it means missing. Delete a row of units, totals or headings."


def are_booleans(names: Iterable[str]) -> bool:
    """Return whether every name is true, false, 1 or 0."""
    return all(as_truth_value(without_point_zero(name)) in ("0", "1") for name in names)


def are_mostly_amounts(names: Sequence[str]) -> bool:
    """Return whether the distinct cells of a text column are mostly measurements, and too many to be grades."""
    amounts = sum(len(name) <= MAX_NUMBER_LENGTH and bool(_AMOUNT.fullmatch(name)) for name in names)
    return amounts > MAX_GRADES and 2 * amounts > len(names)


def missing_spellings(options: ReadOptions) -> frozenset[str]:
    """Return the case-folded spellings of a missing number."""
    return MISSING_SPELLINGS | {value.casefold() for value in options.na_values}


def number_in(cell: str, decimal: str) -> float | None:
    """Return the value of a plain number, and None for anything else."""
    cell = cell.strip().translate(_ASCII_SIGNS)
    if decimal == ",":
        cell = cell.translate(SWAPPED_MARKS)
    return float(cell) if NUMBER.fullmatch(cell) else None


def _value_of_code(code: str, decimal: str) -> float | None:
    """A model takes its codes to files with either decimal mark, so only an ambiguous code goes by the file's own."""
    if not AMBIGUOUS_NUMBER.fullmatch(code):
        decimal = "," if "," in code else "."
    return number_in(code, decimal)


def is_number(cell: str) -> bool:
    """Return whether a cell is a plain number with either decimal mark."""
    with_ascii_signs = cell if cell.isascii() else cell.translate(_ASCII_SIGNS)
    return bool(NUMBER.fullmatch(with_ascii_signs) or COMMA_NUMBER.fullmatch(cell))


def _hashes(names: Iterable[str]) -> Indices:
    return np.fromiter((zlib.crc32(name.strip().removesuffix(".0").encode()) for name in names), int)


def _trimmed(cell: str) -> str:
    """Return a cell without outer spaces, and without the quotes that a space before them hid from the parser."""
    quoted = _PADDED_QUOTE.fullmatch(cell)
    return tidy(quoted[1].replace('""', '"') if quoted else cell)


def _are_grades(counts: Mapping[str, int]) -> bool:
    """Return whether the cells are a few small whole numbers beside a common word, as in 0, 1, 2 and 3+."""
    if len(counts) > MAX_GRADES:
        return False
    numbers = [cell for cell in counts if is_number(cell)]
    word_counts = [count for cell, count in counts.items() if cell not in numbers]
    if not (numbers and word_counts):
        return False
    are_small = all(cell.isdecimal() and len(cell) <= MAX_GRADE_DIGITS for cell in numbers)
    rarest = min(word_counts)
    return are_small and rarest >= MIN_GRADE_ROWS and rarest / sum(counts.values()) >= MIN_GRADE_SHARE


def _are_meant_as_numbers(counts: Mapping[str, int]) -> bool:
    """Return whether the cells are meant as numbers, though they may bear a unit or a thousands mark."""
    rows = Counter[str]()  # by unit, with the bare numbers under ""
    distinct = Counter[str]()  # likewise
    words = 0
    bounds = 0
    for cell, count in counts.items():
        unit = _unit(cell)
        if unit is None:
            words += 1
            continue
        rows[unit] += count
        distinct[unit] += 1
        if cell[0] in "<>≤≥":
            bounds += 1
    if bounds == distinct.total():  # bands, as in <100, 100-500 and >500
        return False
    total = sum(counts.values())
    # One unit on different numbers is a measurement; 3A, 3B and 4C are names.
    with_unit = max((count for unit, count in rows.items() if unit and distinct[unit] > 1), default=0)
    if with_unit / total >= MIN_SHARE_WITH_UNIT:
        return True
    if rows[""] and 2 * (rows[""] + with_unit) >= total:
        return True
    # One word beside several numbers stands for "not detected", however common it is.
    return words == 1 and distinct[""] >= MIN_NUMBERS_BESIDE_WORD


def _unit(cell: str) -> str | None:
    """Return the unit of a number, which is empty if it has none. Return None for a cell that is no number."""
    match = _DECORATED_NUMBER.fullmatch(cell) if len(cell) <= MAX_NUMBER_LENGTH else None
    if match is None:
        return None
    unit = match["unit"] or ""
    return None if unit.lower() in _ORDINAL_ENDINGS else unit
