"""How numbers and missing values are spelt in a cell."""

import re
from collections import Counter
from collections.abc import Iterable

from bayescli.names import NUMBER

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "."})  # in any case
MISSING_LABELS = frozenset({"?", "NA"})

_PLAIN = str.maketrans("−－＋．", "--+.")  # digits of any script are read as they are

COMMA_NUMBER = re.compile(r"[+−-]?\d*,\d+([eE][+-]?\d+)?")
# 1,234 may be a thousand or a little over one.
AMBIGUOUS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
_DECORATED = re.compile(
    r"[(<>~≤≥+−–'=\"\s-]*(?:[$€£¥₹]|[A-Z]{3} )?[\s+−-]*"
    r"(?:(?:\d{1,3}(?:[,.'’_\s]\d{2,3})*[,.'’_\s]\d{3}|\d+)(?:[.,٫]\d*)?|[.,]\d+)(?:[eEdD][+-]?\d+)?"
    r"[)\"-]?\s?(?P<unit>[%‰$€£¥₹*]|°?[^\W\d]{1,6}(?:/\w{1,3}|[23²³])?)?"
)


def number_in(cell: str, decimal: str) -> float | None:
    """The value of a plain number; None for anything else."""
    cell = cell.strip().translate(_PLAIN)
    if decimal == ",":
        cell = cell.translate({ord(","): ".", ord("."): ","})
    return float(cell) if NUMBER.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(NUMBER.fullmatch(cell.translate(_PLAIN)) or COMMA_NUMBER.fullmatch(cell))


def mostly_numbers(cells: Iterable[tuple[str, int]]) -> bool:
    """Whether these cells, with their counts, are meant as numbers, though they may bear a unit or a thousands mark."""
    total, words = 0, set()
    rows, spellings = Counter[str](), Counter[str]()  # by unit, the bare numbers under ""
    for cell, count in cells:
        total += count
        match = _DECORATED.fullmatch(cell)
        if match and (unit := match["unit"] or "").lower() not in ("st", "nd", "rd", "th"):
            rows[unit] += count
            spellings[unit] += 1
        else:
            words.add(cell)
    # One unit on different numbers is a measurement; 3A, 3B and 4C are names.
    with_unit = max((count for unit, count in rows.items() if unit and spellings[unit] > 1), default=0)
    if 5 * with_unit >= 4 * total:
        return total > 0
    # So are several numbers beside one word for "not detected", however common that is.
    return (rows[""] > 0 and 2 * (rows[""] + with_unit) >= total) or (len(words) == 1 and spellings[""] >= 5)
