"""The formats of output: which one a file gets, and how CSV is spelt."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from bayescli.errors import OptionError
from bayescli.names import without_point_zero
from bayescli.paths import JSON_LINES, NEVER_WRITTEN, PARQUET, compression, extension
from bayescli.reports.escaping import guarded

DELIMITER_OF_FORMAT = {"csv": ",", "tsv": "\t"}
_FORMAT_OF_EXTENSION = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    **dict.fromkeys(JSON_LINES, "jsonl"),
    PARQUET: "parquet",
    **dict.fromkeys(NEVER_WRITTEN, "foreign"),
}


def report_format(chosen: str | None, path: str | None) -> str:
    """Return table, csv, tsv or json, by the choice or else by the extension."""
    named = _named_format(path)
    if named not in (None, "csv", "tsv", "json"):
        remedy = "It is text, CSV, TSV or JSON; `plot` draws pictures."
        raise OptionError(f"A report cannot be written as {path}.", remedy)
    return "tsv" if (chosen, named) == ("csv", "tsv") else chosen or named or "table"


def scores_format(chosen: str | None, path: str | None) -> str:
    """Return table, csv, tsv, json or parquet, by the choice or else by the extension."""
    named = _named_format(path)
    if named == "foreign":
        raise OptionError(f"Cannot write {path}. Write CSV or TSV (also as .gz, .bz2 or .xz), JSON Lines or Parquet.")
    if named == "parquet" and (chosen or compression(path or "")):
        raise OptionError(f"{path} can only be written as plain Parquet.", "Drop `format`." if chosen else "")
    if (chosen, named) == ("csv", "tsv"):
        return "tsv"
    return chosen or ("json" if named == "jsonl" else named) or "csv"


def check_names_json(path: str | None) -> None:
    """Refuse a name for a model or a moments file that promises another format."""
    if _named_format(path) not in (None, "json"):
        raise OptionError(f"The file is JSON, so it cannot be written as {path}.", "End its name in .json.")


def _named_format(path: str | None) -> str | None:
    return _FORMAT_OF_EXTENSION.get(extension(path or ""))


def scores_name(chosen: str | None, input_name: str) -> str:
    """Return the name for an input's scores: its own, with another extension if that would misname their format."""
    suffix = extension(input_name)
    is_unwritable = suffix in NEVER_WRITTEN
    is_overridden = chosen is not None and suffix in (PARQUET, *JSON_LINES)
    if not (chosen == "json" or is_unwritable or is_overridden):
        return input_name
    packing = PurePath(input_name).suffix if compression(input_name) else ""
    stem = PurePath(input_name.removesuffix(packing)).stem
    return stem + (".jsonl" if chosen == "json" else ".csv") + packing


def as_csv(rows: Iterable[Sequence[Any]], delimiter: str = ",", verbatim: bool = False) -> bytes:
    """Return rows of text and numbers as CSV. Unless it is `verbatim`, text that looks like a formula is guarded."""

    def cell(value: Any) -> str | None:
        if isinstance(value, str):
            return value if verbatim else guarded(value)
        if value is None or math.isnan(value):
            return None
        return without_point_zero(repr(float(value)))

    # The writer quotes the characters of its own line end, so it is given both, and then the return is taken off.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter, lineterminator="\r\n")
    writer.writerows(map(cell, row) for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines).encode()
