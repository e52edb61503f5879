"""What the user says about how tables are saved."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from bayescli.errors import OptionError

STANDARD_STREAM = "-"
SPACES = " "  # the delimiter that stands for runs of spaces and tabs
# ISA-L unpacks gzip several times as fast as zlib, which could not keep two parsers busy.
COMPRESSIONS = {".gz": "isal.igzip", ".bz2": "bz2", ".xz": "lzma"}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = ".parquet"

_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "bar": "|"}


@dataclass(frozen=True)
class Reading:
    """None leaves a choice to the head of the file."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    na_values: tuple[str, ...] = ()
    exact_labels: bool = False

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter)
            if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
                raise OptionError(
                    f"'{delimiter}' cannot separate cells.", "Give `delimiter` one ASCII character, 'tab' or 'space'."
                )
            object.__setattr__(self, "delimiter", delimiter)
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"'{self.decimal}' is no decimal mark.", "Give `decimal` a period or a comma.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise OptionError(
                f"Unknown text encoding '{self.encoding}'.", "Try `encoding=cp1252` or `encoding=utf-16`."
            ) from None

    def check_applies_to(self, paths: Sequence[str]) -> None:
        kinds = {extension(path) for path in paths}
        if self.sheet is not None and not kinds.intersection(WORKBOOKS):
            raise OptionError("No input is a workbook.", "Drop `sheet`.")
        if (self.delimiter or self.encoding) and kinds <= {PARQUET, *WORKBOOKS}:
            raise OptionError("No input is a text file.", "Drop `delimiter` and `encoding`.")
        if self.header is not None and kinds <= {PARQUET}:
            raise OptionError("Parquet files always name their columns.", "Drop `header` and `no_header`.")


def compression(path: str) -> str | None:
    """The module that the extension calls for."""
    return COMPRESSIONS.get(PurePath(path).suffix.lower())


def extension(path: str) -> str:
    """In lower case, looking past that of a compression."""
    return PurePath(PurePath(path).stem if compression(path) else path).suffix.lower()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path
