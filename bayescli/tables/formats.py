"""The formats of other programs: JSON Lines, workbooks, and the files of statistical packages."""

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

import numpy as np
import polars as pl
lazy import pandas as pd
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bayescli.errors import DataError, Listener, Place
from bayescli.names import NameIndex, listed, one_line, without_point_zero
from bayescli.options import ReadOptions
from bayescli.paths import extension
from bayescli.streams import Input
from bayescli.tables.frame import Frame
from bayescli.tables.polars_frame import POLARS_ERRORS, frame_of, reading_as
from bayescli.tables.table import HEAD_ROWS, Block, PendingBlock, Request, Table
from bayescli.tables.text.cutting import Chunk, Cutter, check_text
from bayescli.tables.text.layout import settle_layout
from bayescli.tables.text.table import TextTable
from bayescli.tables.typed import PandasTable

Sheet = Sequence[Sequence[object]]

MAX_LISTED_SHEETS = 30  # a longer list would bury the message
_LINE_BREAK = "\u2028"  # stands in for one within a cell, so that a line of the text is a row of the sheet


class JsonLinesTable(Table):
    """An object on each line. The columns are the keys of the first lines, and an absent key is a missing cell."""

    def __init__(self, source: Input, options: ReadOptions, listener: Listener) -> None:
        self.name = source.name
        self.options = options
        self._source = source
        self._listener = listener
        self._late_keys: set[str] = set()
        source.unread(source.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8))
        self._first_lines = Cutter(source).peek(HEAD_ROWS)
        self._keys = self._parse(self._first_lines).columns
        if not self._keys:
            raise DataError(f"{self.name} is empty: it has no keys and no rows.")
        self.columns = tuple(map(one_line, self._keys))

    def _first_rows(self, columns: Sequence[int], rows: int) -> Frame:
        return self._frame(self._first_lines, Request(numbers=columns))

    def blocks(self, request: Request, most_rows: int) -> Iterator[PendingBlock]:
        def read(chunk: Chunk) -> Block:
            return self._block(self._frame(chunk, request), request)

        for chunk in Cutter(self._source).chunks(most_rows, len(self.columns)):
            yield PendingBlock(partial(read, chunk), self._source.progress, chunk.last)

    def _frame(self, chunk: Chunk, request: Request) -> Frame:
        parsed = self._parse(chunk)
        self._warn_of_late_keys(parsed.columns)
        by_key = dict(zip(parsed.columns, parsed.get_columns(), strict=True))
        absent = pl.Series([None] * parsed.height, dtype=pl.String)
        cells = pl.DataFrame({str(j): by_key.get(key, absent) for j, key in enumerate(self._keys)})
        lines = cache(lambda: [number for number, _ in _filled_lines(chunk)])
        return frame_of(cells, request, self.decimal, lambda row: f"line {lines()[row]}")

    def _warn_of_late_keys(self, keys: list[str]) -> None:
        if late := set(keys).difference(self._keys, self._late_keys):
            self._late_keys |= late
            fact = f"{self.name} has the key {listed(sorted(late))} only after line {HEAD_ROWS:,}, so it was not read."
            self._listener.warn(fact, "Add it to the first line, as null.")

    def _parse(self, chunk: Chunk) -> pl.DataFrame:
        check_text(chunk.data, self.name, chunk.first_line)
        if not chunk.data.strip():
            return pl.DataFrame()
        with reading_as("JSON Lines", self.name):
            try:
                return pl.read_ndjson(chunk.data, infer_schema_length=None)
            except POLARS_ERRORS:
                self._check_objects(chunk)
                raise

    def _check_objects(self, chunk: Chunk) -> None:
        for number, line in _filled_lines(chunk):
            if not _is_object(line):
                raise DataError("This is not a JSON object.", place=Place(self.name, f"line {number}")) from None


def _filled_lines(chunk: Chunk) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not blank, after its number."""
    for number, line in enumerate(chunk.data.split(b"\n"), chunk.first_line):
        if line.strip():
            yield number, line


def _is_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line, parse_constant=int), dict)  # `int` refuses NaN, as JSON does
    except ValueError, RecursionError:
        return False


class WorkbookTable(TextTable):
    """A workbook's sheet as CSV text, so that its titles, blank rows and stray cells are judged like any table's."""

    def __init__(self, source: Input, options: ReadOptions, expected: Collection[str], listener: Listener) -> None:
        sheet = _largest_sheet(_read_sheets(source, options.sheet), source.name, listener)
        options = replace(options, delimiter=",")
        text = _as_csv(sheet, options.decimal or ".")
        # Numbers that were typed as text may have decimal commas, in quotes. Then the true numbers need them too.
        may_have_commas = options.decimal is None and '"' in text
        if may_have_commas and settle_layout(text, source.name, options, expected).decimal == ",":
            text = _as_csv(sheet, ",")
        source.unread(text.encode())
        super().__init__(source, options, expected, listener)

    def _as_written(self, column: pl.Series) -> pl.Series:
        return super()._as_written(column).str.replace_all(_LINE_BREAK, "\n")


def _read_sheets(source: Input, wanted: str | None) -> dict[str, Sheet]:
    """Return the visible sheet that `wanted` names or numbers, or else all the visible ones."""
    content = io.BytesIO(source.read())
    try:
        with CalamineWorkbook.from_filelike(content) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            ]
            if wanted is not None:
                names = [_sheet_name(wanted, names, source.name)]
            return {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except (CalamineError, ValueError, OSError) as error:
        raise DataError(f"{source.name} cannot be read as a workbook ({error}).") from None


def _sheet_name(wanted: str, names: list[str], source: str) -> str:
    if found := NameIndex(names).matches(wanted):
        return names[found[0]]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise DataError(f"{source} has no visible sheet '{wanted}'; its sheets are {listed(names, MAX_LISTED_SHEETS)}.")


def _largest_sheet(sheets: dict[str, Sheet], source: str, listener: Listener) -> Sheet:
    filled = [name for name, rows in sheets.items() if rows]
    if not filled:
        raise DataError(f"{source} is empty: its visible sheets have no header and no rows.")
    largest = max(filled, key=lambda name: len(sheets[name]) * len(sheets[name][0]))
    if len(filled) > 1:
        fact = f"{source} has the sheets {listed(filled)}; '{largest}', the largest, was read."
        listener.warn(fact, "Choose another with `sheet`.")
    return sheets[largest]


def _as_csv(sheet: Sheet, decimal: str) -> str:
    """Return the sheet as text, without its empty columns."""
    columns = ([_as_shown(cell, decimal) for cell in cells] for cells in zip(*sheet, strict=True))
    filled = (cells for cells in columns if any(cells))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*filled, strict=True))
    return text.getvalue()


def _as_shown(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return without_point_zero(str(cell)).replace(".", decimal)
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return re.sub(r"\r\n?|\n", _LINE_BREAK, str(cell))


def statistical_table(source: Input, options: ReadOptions) -> PandasTable:
    """Read a whole file of SPSS, Stata, SAS or Weka, with its value labels as the text."""
    kind, read = _STATISTICAL_READERS[extension(source.path)]
    content = source.read()
    try:
        return PandasTable(read(content, options.encoding), options, source.name)
    except ImportError as error:
        fact = f"Reading {source.name} needs the package {error.name}."
        raise DataError(fact, "Install bayescli with its extra: pip install '.[spss]'.") from None
    except MemoryError:
        raise
    except Exception as error:  # each library has kinds of its own
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise DataError(f"{source.name} cannot be read as {kind} file ({reason}).", "Export it as CSV.") from None


def _read_spss(content: bytes, _encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    frame: pd.DataFrame = pyreadstat.read_sav(io.BytesIO(content), apply_value_formats=True)[0]
    return frame


def _read_stata(content: bytes, _encoding: str | None) -> pd.DataFrame:
    return pd.read_stata(io.BytesIO(content))


def _read_sas(content: bytes, encoding: str | None) -> pd.DataFrame:
    return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer")


def _read_arff(content: bytes, encoding: str | None) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    # SciPy keeps levels as ASCII, so other letters travel as escapes.
    text = content.decode(encoding or "utf-8-sig").encode("ascii", "xmlcharrefreplace").decode()
    frame = pd.DataFrame(loadarff(io.StringIO(text))[0]).rename(columns=html.unescape)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        frame[name] = frame[name].str.decode("ascii").map(html.unescape)
    return frame


_STATISTICAL_READERS: dict[str, tuple[str, Callable[[bytes, str | None], pd.DataFrame]]] = {
    ".sav": ("an SPSS", _read_spss),
    ".dta": ("a Stata", _read_stata),
    ".sas7bdat": ("a SAS", _read_sas),
    ".arff": ("an ARFF", _read_arff),
}
