"""Where rows lack cells, arranged so that they can be solved for in batches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Indices, Mask, distinct_rows, members, slices


@dataclass(frozen=True, eq=False)
class HoleBatch:
    """Rows that lack equally many cells."""

    rows: Indices
    patterns: Indices  # (patterns, holes): the features that each distinct pattern lacks
    pattern: Indices  # of each row

    @property
    def cells(self) -> tuple[Indices, Indices]:
        """An index of the holes, as (rows, holes)."""
        return self.rows[:, None], self.patterns[self.pattern]


class Holes:
    def __init__(self, mask: Mask) -> None:
        self.mask, self.counts = mask, np.count_nonzero(mask, axis=1)
        self.batches: list[HoleBatch] = []
        for count, alike in enumerate(members(self.counts, self.counts.max(initial=0) + 1)):
            for part in slices(len(alike) if count else 0, count**2, cells=1 << 20):
                rows = alike[part]
                first, pattern = distinct_rows(np.packbits(mask[rows], axis=1))
                self.batches.append(HoleBatch(rows, np.nonzero(mask[rows[first]])[1].reshape(-1, count), pattern))
