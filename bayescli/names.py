"""Names of classes and columns: how they are tidied, ordered, matched and listed."""

import csv
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

lazy import numpy as np

from bayescli.errors import OptionError
lazy from bayescli.arrays import Indices

Names = tuple[str, ...]

NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d++)?")
_HEADER_MARK = re.compile(r"^#+ +(?=\S)(?!of )")  # "# of rooms" is always a name
_TRUTH_VALUES = {"true": "1", "false": "0", "yes": "yes", "no": "no"}
_INVISIBLE = "\ufeff\u200b"  # a byte order mark and a zero-width space

# A message must stay short enough to read.
MAX_LISTED_NAMES = 12
MAX_LISTED_CHOICES = 30  # more, as the user has to pick one
MAX_NAME_LENGTH = 80


def tidy(name: str) -> str:
    """Return a name without its outer blanks, and with its accents composed."""
    return unicodedata.normalize("NFC", name.strip().strip(_INVISIBLE).strip())


def one_line(name: str) -> str:
    """Return a column's name on one line, as a spreadsheet may have wrapped it in its cell."""
    if name.isascii() and name.isprintable():
        return name.strip()
    return " ".join(map(str.strip, tidy(name).splitlines()))


def without_header_mark(name: str) -> str:
    """Return a name without the # that `numpy.savetxt` and others put before a header."""
    return _HEADER_MARK.sub("", name) if name.startswith("#") else name


def without_point_zero(text: str) -> str:
    """Spell a whole number without decimals. Many programs write 2 as 2.0 once its column has a missing cell."""
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdecimal() else text


def cell_as_text(cell: object) -> str:
    """Spell a cell of any type. A whole number has no decimals, since a missing cell turns integers to floats."""
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            return f"0x{cell.hex()}"
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def as_truth_value(name: str) -> str:
    """Return one spelling for true, TRUE and 1, and likewise for false, yes and no. Any other name stays."""
    return _TRUTH_VALUES.get(name.lower(), name)


def union[Key: Hashable](*groups: Iterable[Key]) -> tuple[Key, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def positions[Key: Hashable](names: Iterable[Key], among: Iterable[Key]) -> Indices:
    """Return where each name stands among the others, or −1 if it is not there."""
    place = {name: position for position, name in enumerate(among)}
    return np.array([place.get(name, -1) for name in names], int)


def in_class_order(names: Iterable[str]) -> Names:
    """Sort names by value if all are numbers, and otherwise by code point."""
    ordered = sorted(names)
    if all(map(NUMBER.fullmatch, ordered)):
        ordered.sort(key=float)
    return tuple(ordered)


def listed(names: Iterable[str], most: int = MAX_LISTED_NAMES) -> str:
    quoted = [f"'{shortened(name)}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def itemised(counts: Counter[str], most: int = MAX_LISTED_NAMES) -> str:
    items = [f"{count:,} in '{name}'" for name, count in counts.most_common(most)]
    if len(counts) > most:
        items.append(f"and some in {len(counts) - most:,} more")
    return ", ".join(items)


def shortened(text: str, most: int = MAX_NAME_LENGTH) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def counted(number: float, noun: str, plural: str = "") -> str:
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,.12g} {noun}"


def split_list(value: str | Iterable[object] | None) -> Names:
    """Return the items of "a,b" (quoted as in CSV if they hold a comma), or of a collection."""
    if isinstance(value, str):
        value = (item for row in csv.reader(value.splitlines(), skipinitialspace=True) for item in row)
    return () if value is None else tuple(tidy(str(item)) for item in value)


class NameIndex:
    """Finds names among known ones, ignoring case, outer spaces and the mark of a header unless that is ambiguous."""

    def __init__(self, known: Sequence[str]) -> None:
        self.known = known
        self._alike: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(known):
            self._alike[without_header_mark(one_line(name)).casefold()].append(position)

    def matches(self, name: str) -> list[int]:
        """Return the positions of the known names that equal this one or, if none does, that differ only in case."""
        name = one_line(name)
        alike = self._alike.get(without_header_mark(name).casefold(), [])
        exact = [position for position in alike if one_line(self.known[position]) == name]
        return exact or alike

    def position(self, name: str, noun: str, context: str) -> int:
        """Return the place of a name that the user gave in `context`."""
        found = self.matches(name)
        if len(found) != 1:
            choices = listed(self.known, MAX_LISTED_CHOICES)
            raise OptionError(f"Unknown {noun} '{name}' in {context}; choose from {choices}.")
        return found[0]


def _plain_spelling(name: str) -> str:
    """Fold case and width, and drop a final period or zero decimals. Unlike `without_point_zero`, it takes 1.00 too."""
    return as_truth_value(re.sub(r"\.$|(?<=\d)\.0+$", "", unicodedata.normalize("NFKC", name).casefold()))


def _spelling_groups(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the names by their plain spelling."""
    groups = defaultdict(list)
    for name in names:
        groups[_plain_spelling(name)].append(name)
    return groups


def alike_spellings(rows: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """Yield the rarest and the commonest spelling of each name that is spelt in several ways."""
    for names in _spelling_groups(rows).values():
        if len(names) > 1:
            rare, *_, common = sorted(names, key=rows.__getitem__)
            yield rare, common


def spelt_as(names: Names, known: Names) -> Names:
    """Spell each name as the known ones do, where that is clear: 1.0 is the class 1, and TRUE the level 1."""
    if set(names) <= set(known):
        return names
    groups = _spelling_groups(known)
    alike = (groups.get(_plain_spelling(name), []) for name in names)
    return tuple(group[0] if len(group) == 1 else name for name, group in zip(names, alike, strict=True))


def parse_fraction(text: str) -> float:
    """Return the value of "0.25" or "1/4", and NaN for anything else."""
    numerator, slash, denominator = text.partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except ValueError, ZeroDivisionError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def splits_at(sign: str, text: str) -> list[tuple[str, str]]:
    """Return every way to cut the text at the sign, which may also stand inside a name."""
    return [(text[:i], text[i + 1 :]) for i, letter in enumerate(text) if letter == sign]
