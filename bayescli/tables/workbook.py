"""A workbook's sheet as CSV text, so that its titles, blank rows and stray cells are judged like any table's."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bayescli.errors import DataError, Notice, Notify
from bayescli.names import NameIndex, listed
from bayescli.options import ReadOptions
from bayescli.streams import Input
from bayescli.tables.table import Block, Request
from bayescli.tables.text.cutting import Chunk
from bayescli.tables.text.layout import settle_layout
from bayescli.tables.text.table import TextTable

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
