"""The sheets of Excel and OpenDocument workbooks."""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bayescli.errors import DataError, Listener
from bayescli.names import NameIndex, listed, without_point_zero
from bayescli.options import ReadOptions
from bayescli.streams import Input
from bayescli.tables.text.layout import settle_layout
from bayescli.tables.text.table import TextTable

Sheet = Mapping[int, Sequence[object]]  # the rows that are not blank, by their position

MAX_LISTED_SHEETS = 30  # a longer list would bury the message
_LINE_BREAK = "\u2028"  # stands in for one within a cell, so that a line of the text is a row of the sheet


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
            return {name: _filled_rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names}
    except (CalamineError, ValueError, OSError) as error:
        raise DataError(f"{source.name} cannot be read as a workbook ({error}).") from None


def _filled_rows(sheet: CalamineSheet) -> Sheet:
    """One stray cell can make a sheet a million rows long."""
    rows = enumerate(sheet.iter_rows() if sheet.start else ())
    return {i: row for i, row in rows if row.count("") < len(row) and any(str(cell).strip() for cell in row)}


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
    largest = max(filled, key=lambda name: sum(len(row) - row.count("") for row in sheets[name].values()))
    if len(filled) > 1:
        fact = f"{source} has the sheets {listed(filled)}; '{largest}', the largest, was read."
        listener.warn(fact, "Choose another with `sheet`.")
    return sheets[largest]


def _as_csv(sheet: Sheet, decimal: str) -> str:
    """Return the sheet as text, without its empty columns."""
    columns = ([_as_shown(cell, decimal) for cell in cells] for cells in zip(*sheet.values(), strict=True))
    filled = (cells for cells in columns if any(cells))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    lines = 0
    for position, row in zip(sheet, zip(*filled, strict=True), strict=True):
        text.write("\n" * (position - lines))
        writer.writerow(row)
        lines = position + 1
    return text.getvalue()


def _as_shown(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return without_point_zero(str(cell)).replace(".", decimal)
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return re.sub(r"\r\n?|\n", _LINE_BREAK, str(cell))
