"""An even sample of a stream of rows, which does not depend on where the blocks are cut."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli.fit.sample import keys_of
from bayescli.model.dataset import Dataset


class ThinnedRows:
    """Keeps all rows up to a number, and then ever fewer of them, with no period that the file could share."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows, self._seen, self._share, self._parts = most_rows, 0, 1.0, list[Dataset]()

    def add(self, rows: Dataset) -> None:
        first, self._seen = self._seen, self._seen + len(rows)
        while self._seen * self._share > self._most_rows:
            self._share /= 4
            self._parts = [part.take(keys_of(part.number) <= self._share) for part in self._parts]
        kept = np.flatnonzero(keys_of(np.arange(first, self._seen)) <= self._share)
        self._parts = [part for part in self._parts if len(part)] + [replace(rows.take(kept), number=first + kept)]

    @property
    def rows(self) -> Dataset:
        return replace(Dataset.joined(self._parts), schema=self._parts[0].schema)
