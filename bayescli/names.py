"""Names of classes and columns: how they are tidied, ordered, matched and listed."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from bayescli.errors import OptionError

if TYPE_CHECKING:
    from bayescli.arrays import Indices

Names = tuple[str, ...]

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_INVISIBLE = "\ufeff\u200b"


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().strip(_INVISIBLE).strip())


def one_line(name: str) -> str:
    """A column's name, which a spreadsheet may have wrapped in its cell."""
    return " ".join(map(str.strip, tidy(name).splitlines()))


def union(*groups: Names) -> Names:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def positions(names: Iterable[str], among: Names) -> Indices:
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


class Directory:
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


def alike_spellings(rows: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """The rarest and the commonest of names that differ only in case, width, a final period or a final .0."""
    spellings = defaultdict(list)
    for name in rows:
        spellings[re.sub(r"\.$|(?<=\d)\.0$", "", unicodedata.normalize("NFKC", name).casefold())].append(name)
    for names in spellings.values():
        if len(names) > 1:
            rare, *_, common = sorted(names, key=rows.__getitem__)
            yield rare, common
