"""Opening an input as whatever its name and its first bytes say that it is."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from bayescli.core.summary import Summary
from bayescli.errors import DataError
from bayescli.files import model_file, moments_file
from bayescli.files.cutting import HEAD_BYTES
from bayescli.files.frame_table import FrameTable, ParquetTable
from bayescli.files.reading import PARQUET, WORKBOOKS, Reading, compression, extension
from bayescli.files.streams import Input
from bayescli.files.table import Table
from bayescli.files.text_table import TextTable

Source = str | pd.DataFrame | Table

_SIGNATURES = {
    b"\x1f\x8b": ("gzip data", ".gz"),
    b"BZh91AY": ("bzip2 data", ".bz2"),
    b"\xfd7zXZ": ("xz data", ".xz"),
    b"PAR1\x15": ("a Parquet file", ".parquet"),
    b"PK\x03\x04": ("a workbook or a zip archive", ".xlsx"),
}


def open_source(source: Source, reading: Reading, expected: Collection[str] = ()) -> Table | Summary:
    if not isinstance(source, str):
        return source if isinstance(source, Table) else FrameTable(source, reading)
    stream = Input(source)
    try:
        return _open(source, stream, reading, expected)
    except BaseException:
        stream.close()
        raise


def open_table(source: Source, reading: Reading, expected: Collection[str] = ()) -> Table:
    opened = open_source(source, reading, expected)
    if isinstance(opened, Summary):
        raise DataError(f"{source} is a moments file, which only training can read.", "Give the rows themselves.")
    return opened


def _open(path: str, stream: Input, reading: Reading, expected: Collection[str]) -> Table | Summary:
    if extension(path) == PARQUET and not compression(path):
        stream.close()
        return ParquetTable(path, reading)
    if extension(path) in WORKBOOKS:
        from bayescli.files.workbook import sheet_as_text

        text, notices = sheet_as_text(stream.read(), path, reading.sheet)
        stream.replay(text)
        table = TextTable(stream, stream.read(HEAD_BYTES), replace(reading, delimiter=","), expected)
        table.notices = [*notices, *table.notices]
        return table
    start = stream.read(HEAD_BYTES)
    if re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:', start):
        if moments_file.FORMAT.encode() in start:
            content = start + stream.read()
            stream.close()
            return moments_file.parse_moments(content, stream.name)
        if model_file.FORMAT.encode() in start:
            raise DataError(f"{stream.name} is a model, where a table should be.", "The model comes before the data.")
        raise DataError(f"{stream.name} is JSON, not a table.", "Save it as CSV, Parquet or a workbook.")
    for signature, (kind, suffix) in _SIGNATURES.items():
        if start.startswith(signature):
            raise DataError(
                f"{stream.name} is {kind}, not text. Unpack it, or give a file whose name ends in {suffix}."
            )
    if reading.encoding:
        start = stream.recode(reading.encoding, start)
    return TextTable(stream, start, reading, expected)
