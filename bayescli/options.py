"""What the user says about how tables are saved."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass

from bayescli.errors import OptionError
from bayescli.paths import JSON_LINES, PARQUET, STATISTICAL, WORKBOOKS, extension

SPACES = " "  # the delimiter that stands for runs of spaces and tabs
_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "bar": "|"}


@dataclass(frozen=True)
class ReadOptions:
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
        self_describing = {PARQUET, *JSON_LINES, *STATISTICAL}
        if self.delimiter and kinds <= {*self_describing, *WORKBOOKS}:
            raise OptionError("No input is delimited text.", "Drop `delimiter`.")
        if self.encoding and kinds <= {PARQUET, ".dta", ".sav", *WORKBOOKS}:
            raise OptionError("Every input states its own encoding.", "Drop `encoding`.")
        if self.header is not None and kinds <= self_describing:
            raise OptionError("Every input names its own columns.", "Drop `header` and `no_header`.")
