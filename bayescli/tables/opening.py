"""Opening an input as whatever its name and its first bytes say that it is."""

from __future__ import annotations

import re
from collections.abc import Collection

import pandas as pd

from bayescli.errors import DataError, Notice, Notify
from bayescli.fit.summary import Summary
from bayescli.storage import model_file, moments_file
from bayescli.streams import Input
from bayescli.tables.options import PARQUET, WORKBOOKS, Reading, compression, extension
from bayescli.tables.table import Table
from bayescli.tables.text.table import TextTable
from bayescli.tables.typed import FrameTable, ParquetTable

Source = str | pd.DataFrame | Table

_SIGNATURES = {
    b"\x1f\x8b": ("gzip data", ".gz"),
    b"BZh91AY": ("bzip2 data", ".bz2"),
    b"\xfd7zXZ": ("xz data", ".xz"),
    b"PAR1\x15": ("a Parquet file", ".parquet"),
    b"PK\x03\x04": ("zipped like a workbook", ".xlsx"),
}


def open_source(source: Source, reading: Reading, expected: Collection[str], notify: Notify) -> Table | Summary:
    """A first row that holds one of the `expected` column names is a header."""
    if not isinstance(source, str):
        return source if isinstance(source, Table) else FrameTable(source, reading)
    stream = Input(source)
    try:
        opened = _open(source, stream, reading, expected, notify)
    except BaseException:
        stream.close()
        raise
    if not isinstance(opened, TextTable):
        stream.close()
    elif opened.headerless and reading.header is None:
        fact = f"{opened.name} has no header, so its columns are called x1, x2 and so on."
        notify(Notice(fact, "If the first row does hold names, use `header`."))
    return opened


def open_table(
    source: Source, reading: Reading, expected: Collection[str] = (), notify: Notify = lambda _: None
) -> Table:
    opened = open_source(source, reading, expected, notify)
    if isinstance(opened, Summary):
        raise DataError(f"{source} is a moments file, which only training can read.", "Give the rows themselves.")
    return opened


def _open(path: str, stream: Input, reading: Reading, expected: Collection[str], notify: Notify) -> Table | Summary:
    if extension(path) == PARQUET and not compression(path):
        return ParquetTable(path, reading)
    if extension(path) in WORKBOOKS:
        from bayescli.tables.workbook import WorkbookTable

        return WorkbookTable(stream, reading, expected, notify)
    if reading.encoding:
        stream.decode(reading.encoding)
    start = stream.read(1024)
    stream.unread(start)
    if re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:', start):
        if moments_file.FORMAT.encode() in start:
            return moments_file.parse_moments(stream.read(), stream.name)
        if model_file.FORMAT.encode() in start:
            raise DataError(f"{stream.name} is a model, where a table should be.", "The model comes before the data.")
        raise DataError(f"{stream.name} is JSON, not a table.", "Save it as CSV, Parquet or a workbook.")
    for signature, (kind, suffix) in _SIGNATURES.items():
        if start.startswith(signature):
            raise DataError(f"{stream.name} is {kind}, which is read only from a file whose name ends in {suffix}.")
    return TextTable(stream, reading, expected)
