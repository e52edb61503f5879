"""The labels and weights of a block, and which of its rows can be used."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.errors import DataError, Notice
from bayescli.fit.summary import Skipped
from bayescli.names import Names, counted, itemised
from bayescli.tables.table import Block, Table


@dataclass(frozen=True, eq=False)
class Labels:
    classes: Names
    codes: Indices  # −1 where the label is missing
    weights: Array | None = None
    holes: dict[str, Mask] = field(default_factory=dict)  # of the label and weight columns

    @classmethod
    def of(cls, table: Table, block: Block, label: int, weights: int | None) -> Labels:
        """The weights, if there are any, are the block's last numbers."""
        classes, codes = table.labels(block.texts[label])
        holes = {table.columns[label]: codes < 0}
        if weights is None:
            return cls(classes, codes, None, holes)
        values = block.x[:, -1]
        if (values < 0).any():
            row = int((values < 0).argmax())
            raise DataError(f"The weight {values[row]:g} is negative.", place=table.place(block.locate, row, weights))
        return cls(classes, codes, values, holes | {table.columns[weights]: np.isnan(values)})

    def usable(self, feature_holes: dict[str, Mask]) -> tuple[Mask, Skipped]:
        """The rows that lack nothing, and a count of the others. A row of weight 0 is neither."""
        holes = feature_holes | self.holes
        present = np.ones(len(self.codes), bool) if self.weights is None else self.weights != 0
        lacking = np.logical_or.reduce(list(holes.values()), initial=False) & present
        if not lacking.any():
            return present, Skipped()
        unlabelled, *counts = np.bincount(self.codes[lacking] + 1, minlength=len(self.classes) + 1).tolist()
        by_class = Counter(dict(zip(self.classes, counts, strict=True)))
        by_column = Counter({name: int((mask & present).sum()) for name, mask in holes.items()})
        return present & ~lacking, Skipped(+by_class, +by_column, unlabelled)


def skipped_notice(skipped: Skipped) -> Notice:
    by_class = [itemised(skipped.by_class)] if skipped.by_class else []
    by_class += [f"{skipped.unlabelled:,} with no label"] if skipped.unlabelled else []
    return Notice(
        f"Skipped {counted(skipped.rows, 'incomplete row')}. By class: {', '.join(by_class)}. "
        f"Missing cells: {itemised(skipped.by_column)}.",
        "If a label stands only on the first row of its group, fill it down." if skipped.unlabelled > 1 else "",
        warning=True,
    )
