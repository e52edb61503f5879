"""A look at the first rows of the columns whose use the options leave open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bayescli.arrays import Array
from bayescli.checks.identifiers import are_whole
from bayescli.tables.frame import Coded
from bayescli.tables.table import Head, Table


@dataclass(frozen=True, eq=False)
class SurveyedColumn:
    table: Table
    head: Head
    position: int
    values: Array  # NaN where a cell is no number
    is_text: bool
    is_empty: bool
    is_whole: bool  # whether none of its numbers has a fraction

    @property
    def name(self) -> str:
        """Its name in the header, which may be empty."""
        return self.table.columns[self.position]

    @property
    def title(self) -> str:
        return self.table.titles[self.position]

    @cached_property
    def numbers(self) -> Array:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def levels(self) -> Coded:
        return self.table.spelling.levels(self.head.cells(self.position))


def survey(table: Table, positions: Sequence[int]) -> list[SurveyedColumn]:
    """Look at the first rows of those columns. One that starts empty is followed further."""
    columns = {column.position: column for column in _surveyed(table, positions)}
    empty = [j for j, column in columns.items() if column.is_empty]
    columns |= {column.position: column for column in _surveyed(table, empty, long=True) if not column.is_empty}
    return list(columns.values())


def _surveyed(table: Table, positions: Sequence[int], long: bool = False) -> list[SurveyedColumn]:
    if not positions:
        return []
    head = table.head(positions, long)
    kinds = head.is_text.tolist(), head.is_empty.tolist(), are_whole(head.values).tolist()
    return list(map(partial(SurveyedColumn, table, head), positions, head.values.T, *kinds))
