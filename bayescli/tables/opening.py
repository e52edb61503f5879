"""Opening an input as whatever its name and its first bytes say that it is."""

import re
from collections.abc import Collection

from bayescli.errors import DataError, Listener
from bayescli.options import ReadOptions
from bayescli.paths import JSON_LINES, PARQUET, STATISTICAL, UNREAD_FORMATS, WORKBOOKS, compression, extension
from bayescli.streams import Input
from bayescli.tables.table import Table
lazy from bayescli.tables.json_lines import JsonLinesTable
lazy from bayescli.tables.parquet import ParquetTable
lazy from bayescli.tables.statistical import statistical_table
lazy from bayescli.tables.text.table import TextTable
lazy from bayescli.tables.workbooks import WorkbookTable

SIGNATURE_BYTES = 1024  # enough for any signature, and for the first key of a JSON document

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:')
_SIGNATURES = {
    b"\x1f\x8b": ("gzip data", ".gz"),
    b"BZh91AY": ("bzip2 data", ".bz2"),
    b"\xfd7zXZ": ("xz data", ".xz"),
    b"PAR1\x15": ("a Parquet file", ".parquet"),
    b"PK\x03\x04": ("zipped like a workbook", ".xlsx"),
    b"$FL2@": ("an SPSS file", ".sav"),
    b"$FL3@": ("a compressed SPSS file", ".zsav"),
    b"<stata_dta>": ("a Stata file", ".dta"),
}


def open_table(source: Input, options: ReadOptions, expected: Collection[str], listener: Listener) -> Table:
    """Return the source as a table. A first row that holds one of the `expected` column names is a header.

    The caller keeps the source open until the table has yielded its last block, and then closes it.
    """
    suffix = extension(source.path)
    if suffix in UNREAD_FORMATS:
        raise DataError(f"{source.name} is {UNREAD_FORMATS[suffix]}, which bayescli cannot read.", "Export it as CSV.")
    if suffix == PARQUET and not compression(source.path):
        return ParquetTable(source.path, options)
    if suffix in STATISTICAL:
        return statistical_table(source, options)
    if suffix in WORKBOOKS:
        return WorkbookTable(source, options, expected, listener)
    if suffix in JSON_LINES:
        return JsonLinesTable(source, options, listener)
    _check_is_delimited_text(source)
    return TextTable(source, options, expected, listener)


def _check_is_delimited_text(source: Input) -> None:
    start = source.peek(SIGNATURE_BYTES)
    if _JSON_START.match(start):
        remedy = "If it has an object on each line, end its name in .jsonl. Otherwise export it as CSV."
        raise DataError(f"{source.name} is JSON, not a table.", remedy)
    for signature, (kind, suffix) in _SIGNATURES.items():
        if start.startswith(signature):
            raise DataError(f"{source.name} is {kind}, which is read only from a file whose name ends in {suffix}.")
