"""Names of classes and columns: how they are tidied, ordered, matched and listed."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bayescli.errors import OptionError

Names = tuple[str, ...]

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_INVISIBLE = "\ufeff\u200b"


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().strip(_INVISIBLE).strip())


def in_class_order(names: Iterable[str]) -> Names:
    """Numerically if all are numbers, else by code point."""
    ordered = sorted(names)
    return tuple(sorted(ordered, key=float) if all(map(NUMBER.fullmatch, ordered)) else ordered)


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f"'{shortened(name)}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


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
            self._alike[tidy(name).casefold()].append(position)

    def matches(self, name: str) -> list[int]:
        alike = self._alike.get(tidy(name).casefold(), [])
        return [position for position in alike if tidy(self.known[position]) == tidy(name)] or alike

    def position(self, name: str, noun: str, context: str) -> int:
        """The place of a name that the user gave in `context`."""
        found = self.matches(name)
        if len(found) != 1:
            raise OptionError(f"Unknown {noun} '{name}' in {context}; choose from {listed(self.known, 30)}.")
        return found[0]


def stray_spelling(rows: Mapping[str, float]) -> tuple[str, str] | None:
    """A rare name, and the common one from which it differs only in case, width or a final period."""
    spellings = defaultdict(list)
    for name in rows:
        spellings[re.sub(r"\.$|(?<=\d)\.0+$", "", unicodedata.normalize("NFKC", name).casefold())].append(name)
    for names in spellings.values():
        rare, common = min(names, key=rows.__getitem__), max(names, key=rows.__getitem__)
        if 5 * rows[rare] < rows[common]:
            return rare, common
    return None
