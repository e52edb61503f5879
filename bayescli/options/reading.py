"""The options that say how tables are saved."""

import io
from dataclasses import dataclass
from typing import Annotated

from bayescli.errors import OptionError
from bayescli.names import Names, split_list
from bayescli.options.group import Flag, Options, Panel, WrongValue

SPACES = " "  # the delimiter that stands for runs of spaces and tabs
_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "bar": "|"}


def _delimiter(text: str) -> str:
    delimiter = _DELIMITER_NAMES.get(text.lower(), text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise WrongValue(f"'{delimiter}' cannot separate cells.", "one ASCII character, 'tab' or 'space'")
    return delimiter


def _decimal_mark(text: str) -> str:
    if text not in (".", ","):
        raise WrongValue(f"'{text}' is no decimal mark.", "a period or a comma")
    return text


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name or "utf-8")
    except LookupError:
        raise OptionError(f"Unknown text encoding '{name}'.", "Try `encoding=cp1252` or `encoding=utf-16`.") from None
    return name


@dataclass(frozen=True)
class ReadOptions(Options):
    """How tables are saved. An option that is None is worked out from the start of each file."""

    delimiter: Annotated[
        str | None, Flag(Panel.READING, "The separator: a character, tab or space.", "CHAR", _delimiter, short="-d")
    ] = None
    decimal: Annotated[str | None, Flag(Panel.READING, "The decimal mark: . or ,", "CHAR", _decimal_mark)] = None
    encoding: Annotated[str | None, Flag(Panel.READING, "The text encoding, if not UTF-8.", "NAME", _encoding)] = None
    header: Annotated[bool | None, Flag(Panel.READING, "Whether the first row holds names.", has_negative=True)] = None
    sheet: Annotated[str | None, Flag(Panel.READING, "A workbook's sheet, by name or number.", "NAME")] = None
    na_values: Annotated[Names, Flag(Panel.READING, "More ways to write a missing value.", "A,B", split_list)] = ()
    exact_labels: Annotated[
        bool, Flag(Panel.READING, "Accept labels such as NA, near-duplicate labels, and rows that look like totals.")
    ] = False
