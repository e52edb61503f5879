"""A model's features, read from a table's columns."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.model.model import Model, indicator
from bayescli.names import positions
from bayescli.tables.table import Block, Table


@dataclass(frozen=True, eq=False)
class Features:
    x: Array  # NaN where a cell is missing or a category unseen
    holes: dict[str, Mask]  # by column
    unseen: Counter[tuple[str, str]]  # by column and level

    @property
    def n_missing(self) -> Indices:
        counts = np.zeros(len(self.x), int)
        for mask in self.holes.values():
            counts += mask
        return counts

    @property
    def missing(self) -> Counter[str]:
        return +Counter({name: int(np.count_nonzero(mask)) for name, mask in self.holes.items()})


class FeatureColumns:
    """Where a model's columns stand in a table. They come first among a block's numbers."""

    def __init__(self, model: Model, table: Table) -> None:
        self.model, self.table = model, table
        found, count = table.find(model.columns), len(model.numeric_features)
        self.numbers, self.texts = found[:count], found[count:]

    def read(self, block: Block) -> Features:
        model = self.model
        x = block.x[:, : len(self.numbers)]
        holes = block.holes(model.numeric_features)
        unseen = Counter[tuple[str, str]]()
        if model.categories:
            numeric, x = x, np.empty((len(x), len(model.features)), order="F")
            x[:, positions(model.numeric_features, model.features)] = numeric
        for (column, levels), j in zip(model.categories.items(), self.texts, strict=True):
            names, codes = self.table.levels(block.texts[j])
            known = positions(names, levels)
            level = np.append(known, -1)[codes]
            holes[column] = level < 0
            counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
            unseen.update({(column, names[i]): int(counts[i]) for i in np.flatnonzero(known < 0)[:3]})
            for code, feature in enumerate(positions(tuple(indicator(column, v) for v in levels), model.features)):
                if feature >= 0:
                    x[:, feature] = np.where(level < 0, np.nan, level == code)
        return Features(x, holes, unseen)
