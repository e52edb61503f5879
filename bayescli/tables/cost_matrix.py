"""A cost matrix as a table: the true class in the first column, and a column for each decision."""

import math
from collections.abc import Iterator

from bayescli.errors import DataError
from bayescli.names import parse_fraction
from bayescli.tables.spelling import SWAPPED_MARKS
from bayescli.tables.table import Request, Table


def costs_in(table: Table) -> Iterator[tuple[tuple[str, str], float]]:
    """Each (true, decided) with its cost."""
    if len(table.columns) < 3:
        table.close()
        raise DataError(f"{table.name} is no cost matrix: it needs the true class, then a column for each decision.")
    for pending in table.blocks(Request(texts=range(len(table.columns))), most_rows=1 << 20):
        block = pending.read()
        columns = map(table.spelling.labels, block.texts.values())
        cells = zip(*([(*column.names, "")[code] for code in column.codes] for column in columns), strict=True)
        for row, (true, *entries) in enumerate(cells):
            for j, entry in enumerate(entries, start=1):
                cost = parse_fraction(entry.translate(SWAPPED_MARKS) if table.decimal == "," else entry)
                if math.isnan(cost):
                    place = table.place(block.locate, row, j)
                    has_period = table.decimal == "," and "." in entry
                    remedy = "Give a number, with no thousands mark." if has_period else "Give a number."
                    raise DataError(f"'{entry}' is not a cost.", remedy, place=place)
                yield (true, table.columns[j]), cost
