"""A cost matrix as a table: the true class in the first column, and a column for each decision."""

import math
from collections.abc import Iterator

from bayescli.arrays import LARGE_CELLS
from bayescli.errors import DataError
from bayescli.names import parse_fraction
from bayescli.tables.frame import Coded
from bayescli.tables.spelling import SWAPPED_MARKS
from bayescli.tables.table import Request, Table

MIN_COLUMNS = 3  # the true class, and two decisions


def costs_in(table: Table) -> Iterator[tuple[tuple[str, str], float]]:
    """Yield each pair of a true and a decided class, with its cost."""
    if len(table.columns) < MIN_COLUMNS:
        raise DataError(f"{table.name} is no cost matrix: it needs the true class, then a column for each decision.")
    for pending in table.blocks(Request(texts=range(len(table.columns))), most_rows=LARGE_CELLS):
        block = pending.read()
        columns = [_cells(table.spelling.labels(column)) for column in block.texts.values()]
        for row, (true, *entries) in enumerate(zip(*columns, strict=True)):
            for j, entry in enumerate(entries, start=1):
                cost = parse_fraction(entry.translate(SWAPPED_MARKS) if table.decimal == "," else entry)
                if math.isnan(cost):
                    has_period = table.decimal == "," and "." in entry
                    remedy = "Give a number, with no thousands mark." if has_period else "Give a number."
                    raise DataError(f"'{entry}' is not a cost.", remedy, place=table.place(block.locate, row, j))
                yield (true, table.columns[j]), cost


def _cells(column: Coded) -> list[str]:
    return [column.names[code] if code >= 0 else "" for code in column.codes]
