"""The formats of output: which one a file gets, and how CSV is spelt."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from bayescli.errors import OptionError
from bayescli.names import without_point_zero
from bayescli.paths import JSON_LINES, PARQUET, PLOT_FORMATS, STATISTICAL, WORKBOOKS, compression, extension
from bayescli.reports.escaping import guarded

_ARCHIVES = (".zip", ".zst", ".7z")
_FORMAT_OF_REPORT = {".csv": "csv", ".json": "json"}
_FORMAT_OF_SCORES = {PARQUET: "parquet", ".json": "json", **dict.fromkeys(JSON_LINES, "json")}


def report_format(chosen: str | None, path: str | None) -> str:
    """Return table, csv or json, by the choice or else by the extension."""
    suffix = extension(path or "")
    if suffix in (*PLOT_FORMATS, PARQUET, ".xlsx"):
        raise OptionError(
            f"A report cannot be written as {path}.", "It is a table, CSV or JSON; `plot` draws pictures."
        )
    return chosen or _FORMAT_OF_REPORT.get(suffix, "table")


def scores_format(chosen: str | None, path: str | None) -> str:
    """Return table, csv, tsv, json or parquet, by the choice or else by the extension."""
    suffix = extension(path or "")
    if chosen == "table":
        if suffix == PARQUET:
            raise OptionError(f"{path} can only be written as Parquet.", "Drop `format`.")
        return chosen
    if suffix in (*WORKBOOKS, *STATISTICAL, *_ARCHIVES):
        raise OptionError(f"Cannot write {path}. Write CSV (also as .gz, .bz2 or .xz), JSON Lines or Parquet.")
    if suffix == PARQUET and (chosen or compression(path or "")):
        raise OptionError(f"{path} can only be written as plain Parquet.", "Drop `format`." if chosen else "")
    format = chosen or _FORMAT_OF_SCORES.get(suffix, "csv")
    return "tsv" if format == "csv" and suffix == ".tsv" else format


def scores_name(chosen: str | None, input_name: str) -> str:
    """Return the name for an input's scores: its own, with another extension if that would misname their format."""
    suffix = extension(input_name)
    is_unwritable = suffix in (*WORKBOOKS, *STATISTICAL)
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
