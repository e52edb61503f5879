"""The formats of other programs: JSON Lines, workbooks, and the files of statistical packages."""

from __future__ import annotations

import codecs
import csv
import html
import io
import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bayescli.errors import DataError, Notice, Notify, Place
from bayescli.names import NameIndex, listed, one_line
from bayescli.options import ReadOptions
from bayescli.paths import extension
from bayescli.streams import Input
from bayescli.tables.frame import Frame
from bayescli.tables.polars_frame import POLARS_ERRORS, frame_of
from bayescli.tables.table import HEAD_ROWS, Block, PendingBlock, Request, Table
from bayescli.tables.text.cutting import Chunk, check_text, cut, peek_lines
from bayescli.tables.text.layout import settle_layout
from bayescli.tables.text.table import TextTable
from bayescli.tables.typed import PandasTable

if TYPE_CHECKING:
    import pandas as pd


class JsonLinesTable(Table):
    """The columns are the keys of the first lines. A line that lacks one has a missing cell."""

    def __init__(self, source: Input, options: ReadOptions, notify: Notify) -> None:
        self.name, self.options, self._source, self._notify = source.name, options, source, notify
        self._late_keys: set[str] = set()
        source.unread(source.read(3).removeprefix(codecs.BOM_UTF8))
        self._start = peek_lines(source, 1, None, HEAD_ROWS)
        self._keys = self._parsed(self._start).columns
        if not self._keys:
            raise DataError(f"{self.name} is empty: it has no keys and no rows.")
        self.columns = tuple(map(one_line, self._keys))

    def close(self) -> None:
        self._source.close()

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        return self._frame(self._start, Request(numbers=columns))

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        def read(chunk: Chunk) -> Block:
            return self._block(self._frame(chunk, request), request)

        try:
            for chunk in cut(self._source, 1, None, most_rows, len(self.columns)):
                yield PendingBlock(partial(read, chunk), self._source.progress, chunk.last)
        finally:
            self.close()

    def _frame(self, chunk: Chunk, request: Request) -> Frame:
        parsed = self._parsed(chunk)
        found = dict(zip(parsed.columns, parsed.get_columns(), strict=True))
        if late := found.keys() - self._keys - self._late_keys:
            self._late_keys |= late
            fact = f"{self.name} has the key {listed(sorted(late))} only after line {HEAD_ROWS:,}, so it was not read."
            self._notify(Notice(fact, "Add it to the first line, as null.", warning=True))
        absent = pl.Series([None] * parsed.height, dtype=pl.String)
        frame = pl.DataFrame({str(j): found.get(key, absent) for j, key in enumerate(self._keys)})
        lines = cache(lambda: [number for number, _ in _filled_lines(chunk)])
        return frame_of(frame, request, self.decimal, lambda row: f"line {lines()[row]}")

    def _parsed(self, chunk: Chunk) -> pl.DataFrame:
        check_text(chunk.data, self.name, chunk.first_line)
        try:
            return pl.read_ndjson(chunk.data, infer_schema_length=None) if chunk.data.strip() else pl.DataFrame()
        except POLARS_ERRORS as error:
            for number, line in _filled_lines(chunk):
                if not _is_object(line):
                    raise DataError("This is not a JSON object.", place=Place(self.name, f"line {number}")) from None
            reason = str(error).partition("\n")[0]
            raise DataError(f"{self.name} cannot be read as JSON Lines ({reason}).") from None


def _filled_lines(chunk: Chunk) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(chunk.data.split(b"\n"), chunk.first_line) if line.strip())


def _is_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line, parse_constant=int), dict)  # `int` refuses NaN, as JSON does
    except (ValueError, RecursionError):
        return False


Sheet = Sequence[Sequence[object]]

_BREAK = "\u2028"  # stands in for a line break within a cell, so that a line of the text is a row of the sheet


class WorkbookTable(TextTable):
    def __init__(self, source: Input, options: ReadOptions, expected: Collection[str], notify: Notify) -> None:
        sheet = _chosen_sheet(source.read(), source.name, options, notify)
        options = replace(options, delimiter=",")
        text = _as_csv(sheet, options.decimal or ".")
        # Numbers that were typed as text may have decimal commas, in quotes. Then the true numbers need them too.
        if (
            options.decimal is None
            and '"' in text
            and settle_layout(text, source.name, options, expected).decimal == ","
        ):
            text = _as_csv(sheet, ",")
        source.unread(text.encode())
        super().__init__(source, options, expected, notify)

    def _read(self, chunk: Chunk, request: Request) -> Block:
        block = super()._read(chunk, request)
        carried = [column.str.replace_all(_BREAK, "\n") for column in block.carried]
        return replace(block, carried=carried)


def _chosen_sheet(content: bytes, source: str, options: ReadOptions, notify: Notify) -> Sheet:
    """Of the visible sheets, the named or numbered one, else the one with most cells."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            usable = SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == usable]
            chosen = names if options.sheet is None else [_named(options.sheet, names, source)]
            sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in chosen}
    except (CalamineError, ValueError, OSError) as error:
        raise DataError(f"{source} cannot be read as a workbook ({error}).") from None
    filled = [name for name, rows in sheets.items() if rows]
    if not filled:
        raise DataError(f"{source} is empty: its visible sheets have no header and no rows.")
    name = max(filled, key=lambda name: len(sheets[name]) * len(sheets[name][0]))
    if len(filled) > 1:
        fact = f"{source} has the sheets {listed(filled)}; '{name}', the largest, was read."
        notify(Notice(fact, "Choose another with `sheet`.", warning=True))
    return sheets[name]


def _as_csv(sheet: Sheet, decimal: str) -> str:
    """Return the sheet as text, without its empty columns."""
    columns = ([_shown(cell, decimal) for cell in cells] for cells in zip(*sheet, strict=True))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*filter(any, columns), strict=True))
    return text.getvalue()


def _named(sheet: str, names: list[str], source: str) -> str:
    if found := NameIndex(names).matches(sheet):
        return names[found[0]]
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise DataError(f"{source} has no visible sheet '{sheet}'; its sheets are {listed(names, 30)}.")


def _shown(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    text = str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)
    return re.sub(r"\r\n?|\n", _BREAK, text)


def _spss(content: bytes, _: str) -> pd.DataFrame:
    import pyreadstat

    frame: pd.DataFrame = pyreadstat.read_sav(io.BytesIO(content), apply_value_formats=True)[0]
    return frame


def _stata(content: bytes, _: str) -> pd.DataFrame:
    import pandas as pd

    return pd.read_stata(io.BytesIO(content))


def _sas(content: bytes, encoding: str) -> pd.DataFrame:
    import pandas as pd

    return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer")


def _arff(content: bytes, encoding: str) -> pd.DataFrame:
    import pandas as pd
    from scipy.io.arff import loadarff

    # SciPy keeps levels as ASCII, so other letters travel as escapes.
    text = content.decode(encoding or "utf-8-sig").encode("ascii", "xmlcharrefreplace").decode()
    frame = pd.DataFrame(loadarff(io.StringIO(text))[0]).rename(columns=html.unescape)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        frame[name] = frame[name].str.decode("ascii").map(html.unescape)
    return frame


_READERS: dict[str, tuple[str, Callable[[bytes, str], pd.DataFrame]]] = {
    ".sav": ("an SPSS", _spss),
    ".dta": ("a Stata", _stata),
    ".sas7bdat": ("a SAS", _sas),
    ".arff": ("an ARFF", _arff),
}


def statistical_table(source: Input, options: ReadOptions) -> PandasTable:
    (kind, read), content = _READERS[extension(source.path)], source.read()
    try:
        return PandasTable(read(content, options.encoding or ""), options, source.name)
    except ImportError as error:
        fact = f"Reading {source.name} needs the package {error.name}."
        raise DataError(fact, "Install bayescli with its extra: pip install '.[spss]'.") from None
    except MemoryError:
        raise
    except Exception as error:  # each library has kinds of its own
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise DataError(f"{source.name} cannot be read as {kind} file ({reason}).", "Export it as CSV.") from None
