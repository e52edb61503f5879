"""An even sample of a stream of rows, which does not depend on where the blocks are cut."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli.model.dataset import Dataset

FACTOR = 7  # few files repeat with this period


class EveryNthRow:
    """Keeps all rows up to a number, and then ever fewer of them."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows, self._seen, self._stride, self._parts = most_rows, 0, 1, list[Dataset]()

    def add(self, rows: Dataset) -> None:
        first, self._seen = self._seen, self._seen + len(rows)
        while self._seen > self._most_rows * self._stride:
            self._stride *= FACTOR
            self._parts = [part.take(part.number % self._stride == 0) for part in self._parts]
        kept = np.arange(-first % self._stride, len(rows), self._stride)
        self._parts = [part for part in self._parts if len(part)] + [replace(rows.take(kept), number=first + kept)]

    @property
    def rows(self) -> Dataset:
        return replace(Dataset.joined(self._parts), schema=self._parts[0].schema)
