"""Names of classes and columns: how they are tidied, ordered, matched and listed."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from bayescli.errors import OptionError

if TYPE_CHECKING:
    from bayescli.arrays import Indices

Names = tuple[str, ...]
Key = TypeVar("Key", bound=Hashable)

NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d++)?")
_INVISIBLE = "\ufeff\u200b"


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().strip(_INVISIBLE).strip())


def one_line(name: str) -> str:
    """A column's name, which a spreadsheet may have wrapped in its cell."""
    if name.isascii() and name.isprintable():
        return name.strip()
    return " ".join(map(str.strip, tidy(name).splitlines()))


def without_point_zero(text: str) -> str:
    """Spell a whole number without decimals. Many programs write 2 as 2.0 once its column has a missing cell."""
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdecimal() else text


def union(*groups: Iterable[Key]) -> tuple[Key, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def positions(names: Iterable[Key], among: Iterable[Key]) -> Indices:
    """Where each name stands among the others, or −1."""
    import numpy as np  # `--help` needs this module, and should not wait for NumPy

    place = {name: position for position, name in enumerate(among)}
    return np.array([place.get(name, -1) for name in names], int)


def in_class_order(names: Iterable[str]) -> Names:
    """Numerically if all are numbers, else by code point."""
    ordered = sorted(names)
    return tuple(sorted(ordered, key=float) if all(map(NUMBER.fullmatch, ordered)) else ordered)


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f"'{shortened(name)}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def itemised(counts: Counter[str], most: int = 12) -> str:
    items = [f"{count:,} in '{name}'" for name, count in counts.most_common(most)]
    return ", ".join(items) + (f", and some in {len(counts) - most:,} more" if len(counts) > most else "")


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.12g} {noun if number == 1 else plural or noun + 's'}"


def split_list(value: str | Iterable[object] | None) -> Names:
    """The items of "a,b" (quoted as in CSV if they hold a comma), or of a collection."""
    if isinstance(value, str):
        value = (item for row in csv.reader(value.splitlines(), skipinitialspace=True) for item in row)
    return () if value is None else tuple(tidy(str(item)) for item in value)


class NameIndex:
    """Finds names among known ones, ignoring case and outer spaces unless that is ambiguous."""

    def __init__(self, known: Sequence[str]) -> None:
        self.known = known
        self._alike: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(known):
            self._alike[one_line(name).casefold()].append(position)

    def matches(self, name: str) -> list[int]:
        alike = self._alike.get(one_line(name).casefold(), [])
        return [position for position in alike if one_line(self.known[position]) == one_line(name)] or alike

    def position(self, name: str, noun: str, context: str) -> int:
        """The place of a name that the user gave in `context`."""
        found = self.matches(name)
        if len(found) != 1:
            raise OptionError(f"Unknown {noun} '{name}' in {context}; choose from {listed(self.known, 30)}.")
        return found[0]


def _plain_spelling(name: str) -> str:
    return re.sub(r"\.$|(?<=\d)\.0+$", "", unicodedata.normalize("NFKC", name).casefold())


def _spelling_groups(names: Iterable[str]) -> dict[str, list[str]]:
    """The names that differ only in case, width, a final period or a final .0."""
    groups = defaultdict(list)
    for name in names:
        groups[_plain_spelling(name)].append(name)
    return groups


def alike_spellings(rows: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """The rarest and the commonest spelling of each name that is spelt in several ways."""
    for names in _spelling_groups(rows).values():
        if len(names) > 1:
            rare, *_, common = sorted(names, key=rows.__getitem__)
            yield rare, common


def spelt_as(names: Names, known: Names) -> Names:
    """Each name as the known ones spell it, where that is clear: 1.0 is the class 1, and TRUE the level True."""
    if set(names) <= set(known):
        return names
    groups = _spelling_groups(known)
    alike = (groups.get(_plain_spelling(name), []) for name in names)
    return tuple(group[0] if len(group) == 1 else name for name, group in zip(names, alike, strict=True))


def parse_fraction(text: str) -> float:
    """The value of "0.25" or "1/4"; NaN for anything else."""
    numerator, slash, denominator = text.partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan
    return value if math.isfinite(value) else math.nan


def splits_at(sign: str, text: str) -> list[tuple[str, str]]:
    """Every way to cut the text at the sign, which may also stand inside a name."""
    return [(text[:i], text[i + 1 :]) for i, letter in enumerate(text) if letter == sign]
