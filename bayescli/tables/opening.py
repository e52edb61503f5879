"""Opening an input as whatever its name and its first bytes say that it is."""

from __future__ import annotations

import re
from collections.abc import Collection

from bayescli.errors import DataError, Notify
from bayescli.options import ReadOptions
from bayescli.paths import JSON_LINES, PARQUET, STATISTICAL, WORKBOOKS, compression, extension
from bayescli.streams import Input
from bayescli.tables.table import Table

_SIGNATURES = {
    b"\x1f\x8b": ("gzip data", ".gz"),
    b"BZh91AY": ("bzip2 data", ".bz2"),
    b"\xfd7zXZ": ("xz data", ".xz"),
    b"PAR1\x15": ("a Parquet file", ".parquet"),
    b"PK\x03\x04": ("zipped like a workbook", ".xlsx"),
    b"$FL2@": ("an SPSS file", ".sav"),
    b"<stata_dta>": ("a Stata file", ".dta"),
}
_UNREAD_FORMATS = {
    **dict.fromkeys((".rdata", ".rda"), "an R workspace"),
    **dict.fromkeys((".h5", ".hdf5"), "an HDF5 file"),
    **dict.fromkeys((".pkl", ".pickle"), "a Python pickle"),
    **dict.fromkeys((".npy", ".npz"), "a NumPy file"),
    **dict.fromkeys((".feather", ".arrow"), "an Arrow file"),
    **dict.fromkeys((".sqlite", ".db", ".mdb", ".accdb"), "a database"),
    **dict.fromkeys((".zip", ".7z", ".zst"), "an archive"),
    ".rds": "an R object",
    ".mat": "a MATLAB file",
    ".xpt": "a SAS transport file",
    ".jmp": "a JMP file",
    ".numbers": "a Numbers file",
}


def open_table(source: Input, options: ReadOptions, expected: Collection[str], notify: Notify) -> Table:
    """The table owns the source. A first row that holds one of the `expected` column names is a header."""
    try:
        return _table(source, options, expected, notify)
    except BaseException:
        source.close()
        raise


def _table(source: Input, options: ReadOptions, expected: Collection[str], notify: Notify) -> Table:
    suffix = extension(source.path)
    if suffix in _UNREAD_FORMATS:
        raise DataError(f"{source.name} is {_UNREAD_FORMATS[suffix]}, which bayescli cannot read.", "Export it as CSV.")
    if suffix == PARQUET and not compression(source.path):
        from bayescli.tables.typed import ParquetTable

        source.close()
        return ParquetTable(source.path, options)
    if suffix in STATISTICAL:
        from bayescli.tables.formats import statistical_table

        table = statistical_table(source, options)
        source.close()
        return table
    if suffix in WORKBOOKS:
        from bayescli.tables.formats import WorkbookTable

        return WorkbookTable(source, options, expected, notify)
    if suffix in JSON_LINES:
        from bayescli.tables.formats import JsonLinesTable

        return JsonLinesTable(source, options, notify)
    from bayescli.tables.text.table import TextTable

    _check_is_delimited_text(source)
    return TextTable(source, options, expected, notify)


def _check_is_delimited_text(source: Input) -> None:
    start = source.peek(1024)
    if re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:', start):
        remedy = "If it has an object on each line, end its name in .jsonl. Otherwise export it as CSV."
        raise DataError(f"{source.name} is JSON, not a table.", remedy)
    for signature, (kind, suffix) in _SIGNATURES.items():
        if start.startswith(signature):
            raise DataError(f"{source.name} is {kind}, which is read only from a file whose name ends in {suffix}.")
