"""A workbook's sheet as CSV text, so that its titles, blank rows and stray cells are judged like any table's."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, time

import pandas as pd
from python_calamine import CalamineError

from bayescli.errors import DataError, Notice, Notify
from bayescli.names import Directory, listed
from bayescli.streams import Input
from bayescli.tables.options import Reading
from bayescli.tables.table import Column
from bayescli.tables.text.table import TextTable

_BREAK = "\u2028"  # stands in for a line break within a cell, so that a line of the text is a row of the sheet


class WorkbookTable(TextTable):
    def __init__(self, source: Input, reading: Reading, expected: Collection[str], notify: Notify) -> None:
        source.unread(_sheet_as_text(source.read(), source.name, reading, notify))
        super().__init__(source, replace(reading, delimiter=","), expected)

    def _carried(self, frame: pd.DataFrame, data: bytes, positions: Sequence[int]) -> list[Column]:
        return [column.str.replace_all(_BREAK, "\n") for column in super()._carried(frame, data, positions)]


def _sheet_as_text(content: bytes, source: str, reading: Reading, notify: Notify) -> bytes:
    """The named or numbered sheet, else the one with most cells."""
    try:
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
            names = [str(name) for name in book.sheet_names]
            chosen = names if reading.sheet is None else [_named(reading.sheet, names, source)]
            sheets = {name: pd.read_excel(book, name, header=None, dtype=object, na_filter=False) for name in chosen}
    except (CalamineError, ValueError, OSError) as error:
        raise DataError(f"{source} cannot be read as a workbook ({error}).") from None
    filled = [name for name, cells in sheets.items() if cells.size]
    if not filled:
        raise DataError(f"{source} is empty: it has no header and no rows.")
    name = max(filled, key=lambda name: sheets[name].size)
    if len(filled) > 1:
        fact = f"{source} has the sheets {listed(filled)}; '{name}', the largest, was read."
        notify(Notice(fact, "Choose another with `sheet`.", warning=True))
    cells = sheets[name]
    cells = cells.loc[:, (cells != "").any()].map(_shown, decimal=reading.decimal or ".")
    return cells.to_csv(header=False, index=False, lineterminator="\n").encode()


def _named(sheet: str, names: list[str], source: str) -> str:
    if found := Directory(names).matches(sheet):
        return names[found[0]]
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise DataError(f"{source} has no sheet '{sheet}'; its sheets are {listed(names, 30)}.")


def _shown(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return str(cell).replace(".", decimal)
    text = str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)
    return re.sub(r"\r\n?|\n", _BREAK, text)
