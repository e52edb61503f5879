"""The one way from a block of a table to a `Dataset`, for training, scoring and measuring alike."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.errors import DataError, LimitError
from bayescli.limits import MAX_LEVELS, check_size
from bayescli.model.dataset import MISSING, Dataset
from bayescli.model.schema import Schema
from bayescli.names import Names, positions, spelt_as, without_point_zero
from bayescli.tables.frame import Coded
from bayescli.tables.table import Block, Request, Table


@dataclass(frozen=True)
class RowReader:
    """Columns go by name, except for the positions of the label, the weights and the groups."""

    table: Table
    numeric: Names
    categorical: Names
    logged: Names = ()
    label: int | None = None
    weights: int | None = None
    groups: int | None = None

    @cached_property
    def places(self) -> dict[str, int]:
        names = (*self.numeric, *self.categorical)
        return dict(zip(names, self.table.find(names), strict=True))

    def request(self, carried: Sequence[int] = (), watched: Sequence[int] = ()) -> Request:
        numbers = [*(self.places[name] for name in self.numeric), self.weights]
        texts = [*(self.places[name] for name in self.categorical), self.label, self.groups, *watched]
        return Request([j for j in numbers if j is not None], [j for j in texts if j is not None], carried)

    def levels(self, block: Block) -> dict[str, Coded]:
        return {name: self.table.spelling.levels(block.texts[self.places[name]]) for name in self.categorical}

    def rows(self, block: Block, levels: dict[str, Coded]) -> Dataset:
        """Every row, with the block's own classes and levels, and numbered from its start."""
        values, count = block.x[:, : len(self.numeric)], len(block.x)
        self._check_logarithms(block)
        codes = np.empty((count, len(levels)), np.int16, order="F")
        for i, (column, cells) in enumerate(levels.items()):
            if len(cells.names) > MAX_LEVELS:
                fact = f"The column '{column}' has at least {len(cells.names):,} levels; the limit is {MAX_LEVELS:,}."
                raise LimitError(fact, "Leave it out of `categorical`.")
            codes[:, i] = cells.codes
        schema = Schema(self.numeric, {column: cells.names for column, cells in levels.items()})
        labels = Coded((), np.full(count, MISSING)) if self.label is None else self._text(block, self.label)
        check_size(len(labels.names), 0)
        rows = Dataset(schema, values, codes, np.arange(count), labels.names, labels.codes)
        return replace(rows, weight=self._weights(block), group=self._groups(block))

    def _text(self, block: Block, column: int) -> Coded:
        return self.table.spelling.labels(block.texts[column])

    def _check_logarithms(self, block: Block) -> None:
        if self.logged and (out_of_range := block.x[:, positions(self.logged, self.numeric)] <= 0).any():
            row, i = np.argwhere(out_of_range)[0]
            value, column = block.x[row, self.numeric.index(self.logged[i])], self.places[self.logged[i]]
            raise DataError(
                f"The value {value:g} has no logarithm.",
                "Correct it, or train without `log`: `transform=auto` takes any number.",
                place=self.table.place(block.locate, row, column),
            )

    def _weights(self, block: Block) -> Array | None:
        if self.weights is None:
            return None
        weights = block.x[:, -1]
        if (weights < 0).any():
            row = int((weights < 0).argmax())
            place = self.table.place(block.locate, row, self.weights)
            raise DataError(f"The weight {weights[row]:g} is negative.", place=place)
        return weights

    def _groups(self, block: Block) -> Indices | None:
        """By a hash of the name, which is the same in every block. Two groups that collide only share a fold."""
        if self.groups is None:
            return None
        cells = self._text(block, self.groups)
        hashes = (zlib.crc32(without_point_zero(name).encode()) for name in cells.names)
        return np.array([*hashes, MISSING]).take(cells.codes)


def labelled(rows: Dataset) -> tuple[Mask, int]:
    """The rows that have a label and a weight, and how many lack one. A row of weight 0 is neither."""
    if rows.weight is None:
        usable = rows.label >= 0
        return usable, len(rows) - int(np.count_nonzero(usable))
    usable = (rows.label >= 0) & (rows.weight > 0)
    return usable, int(np.count_nonzero(~usable & (rows.weight != 0)))


def respelt(cells: Coded, known: Names) -> Coded:
    """With each name as the known ones spell it."""
    names = spelt_as(cells.names, known)
    return cells if names == cells.names else cells.respelt(dict(zip(cells.names, names, strict=True)).get)
