"""The usable rows of a block of labelled data."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bayescli.core.arrays import Array, Indices, Mask
from bayescli.core.names import Names, counted
from bayescli.core.summary import Skipped
from bayescli.errors import DataError, Notice
from bayescli.files.table import Block, Table


@dataclass(frozen=True, eq=False)
class Labels:
    classes: Names
    codes: Indices  # −1 where the label is missing
    weights: Array | None

    @classmethod
    def of(cls, table: Table, block: Block, label: int, weights: int | None) -> Labels:
        """The weights, if there are any, are the block's last numbers."""
        values = None if weights is None else block.x[:, -1]
        if values is not None and (values < 0).any():
            row = int((values < 0).argmax())
            raise DataError(f"The weight {values[row]:g} is negative.", place=table.place(block.locate, row, weights))
        return cls(*table.labels(block.texts[label]), values)

    def usable(self, holes: dict[str, Mask], label: str, weights: str | None) -> tuple[Mask, Skipped]:
        """The rows that lack nothing, and a count of the others. A row of weight 0 is neither."""
        holes = holes | {label: self.codes < 0}
        present = np.ones(len(self.codes), bool)
        if self.weights is not None:
            holes[weights or ""] = np.isnan(self.weights)
            present = self.weights != 0
        lacking = np.logical_or.reduce(list(holes.values())) & present
        if not lacking.any():
            return present, Skipped()
        unlabelled, *by_class = np.bincount(self.codes[lacking] + 1, minlength=len(self.classes) + 1).tolist()
        by_column = Counter({name: int((mask & present).sum()) for name, mask in holes.items()})
        return present & ~lacking, Skipped(
            +Counter(dict(zip(self.classes, by_class, strict=True))), +by_column, unlabelled
        )


def holes_by_column(x: Array, names: Names) -> dict[str, Mask]:
    """Only the columns that have any."""
    holes = np.isnan(x)
    return {names[j]: holes[:, j] for j in np.flatnonzero(holes.any(axis=0))}


def itemised(counts: Counter[str], most: int = 12) -> str:
    items = [f"{count:,} in '{name}'" for name, count in counts.most_common(most)]
    return ", ".join(items) + (f", and some in {len(counts) - most:,} more" if len(counts) > most else "")


def skipped_notice(skipped: Skipped) -> Notice:
    by_class = [itemised(skipped.by_class)] if skipped.by_class else []
    by_class += [f"{skipped.unlabelled:,} with no label"] if skipped.unlabelled else []
    return Notice(
        f"Skipped {counted(skipped.rows, 'incomplete row')}. By class: {', '.join(by_class)}. "
        f"Missing cells: {itemised(skipped.by_column)}.",
        warning=True,
    )
