"""A cost matrix as a table: the true class in the first column, and a column for each decision."""

import math
from dataclasses import replace

import pandas as pd

from bayescli.errors import DataError
from bayescli.model.preferences import Pair, Preferences, parse_fraction
from bayescli.tables.opening import open_table
from bayescli.tables.options import Reading
from bayescli.tables.table import Wanted


def with_cost_matrix(preferences: Preferences, source: str | pd.DataFrame, encoding: str | None = None) -> Preferences:
    if not isinstance(source, str | pd.DataFrame):
        raise TypeError("costs go by class name, so a cost matrix is a path or a pandas DataFrame")
    if not isinstance(source, str) and source.shape[0] == source.shape[1]:
        source = source.reset_index()  # the true classes are its index
    table = open_table(source, Reading(encoding=encoding, header=True, exact_labels=True))
    if len(table.columns) < 3:
        table.close()
        raise DataError(f"{table.name} is no cost matrix: it needs the true class, then a column for each decision.")
    costs: list[tuple[Pair, float]] = []
    for part in table.parts(Wanted(texts=range(len(table.columns))), most_rows=1 << 20):
        block = part.read()
        columns = [table.labels(column) for column in block.texts.values()]
        cells = zip(*([(*names, "")[code] for code in codes] for names, codes in columns), strict=True)
        for row, (true, *entries) in enumerate(cells):
            for j, entry in enumerate(entries, start=1):
                cost = parse_fraction(entry.replace(table.decimal, "."))
                if math.isnan(cost):
                    raise DataError(
                        f"'{entry}' is not a cost.", "Give a number.", place=table.place(block.locate, row, j)
                    )
                costs.append(((true, table.columns[j]), cost))
    return replace(preferences, costs=tuple(costs), matrix_source=table.name)
