"""How numbers and missing values are spelt in a cell."""

import re
from collections import Counter
from collections.abc import Iterable

from bayescli.core.names import NUMBER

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
    total, bare, units, spellings = 0, 0, Counter[str](), Counter[str]()
    for cell, count in cells:
        total += count
        if match := _DECORATED.fullmatch(cell):
            if match["unit"] is None:
                bare += count
            elif match["unit"].lower() not in ("st", "nd", "rd", "th"):
                units[match["unit"]] += count
                spellings[match["unit"]] += 1
    # One unit on different numbers is a measurement; 3A, 3B and 4C are names.
    with_unit = max((count for unit, count in units.items() if spellings[unit] > 1), default=0)
    return bare > 0 and 2 * (bare + with_unit) >= total if 5 * with_unit < 4 * total else total > 0
