"""A sample of each class, drawn in one pass and flat memory. Rare classes keep all their rows.

This is Duffield, Lund and Thorup's priority sampling. A row's key is a uniform number over its weight w. If a class
keeps the keys up to τ, the row is kept with the chance min(1, wτ), and so it stands for the weight max(w, 1/τ).
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.fit import tuning
from bayescli.model.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Sample:
    """Every row has a key, and each class keeps its lowest. So it does not matter how a file is cut into blocks."""

    size: int
    population: Counter[str]  # the rows of each class that it is drawn from
    parts: tuple[tuple[Dataset, Array], ...]  # rows that may yet be among the lowest, with their keys
    ceilings: dict[str, float] = field(default_factory=dict)  # no key above its class's will be kept

    @classmethod
    def of(cls, rows: Dataset, size: int) -> Sample:
        """The keys follow from the rows' numbers, and never from their values, whose units must not matter."""
        sizes = np.bincount(rows.label, minlength=len(rows.classes)).tolist()
        population = Counter(dict(zip(rows.classes, sizes, strict=True)))
        return cls(size, population, ((rows, keys_of(rows.number) / rows.weights),))

    def numbered_from(self, first: int) -> Sample:
        """Number a block's rows, which were read before the rows ahead of them had been counted."""
        ((rows, _),) = self.parts
        rows = replace(rows, number=first + np.arange(len(rows)))
        return Sample(self.size, self.population, ((rows, keys_of(rows.number) / rows.weights),))

    def changed(self, change: Callable[[Dataset], Dataset]) -> Sample:
        """Return the same sample with another form of its rows."""
        return replace(self, parts=tuple((change(rows), keys) for rows, keys in self.parts))

    def candidates(self, rows: Dataset, keys: Array) -> Indices:
        """Return which of some further rows may yet enter this sample."""
        return np.flatnonzero(keys <= _by_row(self.ceilings, rows))

    def __add__(self, other: Sample) -> Sample:
        parts = list(self.parts)
        for rows, keys in other.parts:
            low = self.candidates(rows, keys)
            parts.append((rows.take(low).without_unused_levels(), keys[low]))
        merged = Sample(min(self.size, other.size), self.population + other.population, tuple(parts), self.ceilings)
        # Choosing among the candidates is slow, so it waits until they are many.
        return merged.settled if sum(len(keys) for _, keys in parts) > 2 * merged.size else merged

    @property
    def is_whole(self) -> bool:
        return self.population.total() <= self.size

    @property
    def rows(self) -> Dataset:
        """The sampled rows, in the order of the input."""
        return self.settled.parts[0][0]

    @cached_property
    def settled(self) -> Sample:
        """The same sample in one part, without the candidates whose keys are too high."""
        rows = Dataset.joined([rows for rows, _ in self.parts])
        keys = np.concatenate([keys for _, keys in self.parts])
        if self.is_whole:
            return Sample(self.size, self.population, ((rows, keys),))
        cap = class_cap(np.array(list(self.population.values())), self.size)
        ceilings = {}
        stands_for = rows.weights.copy()
        for name, own in zip(rows.classes, members(rows.label, len(rows.classes)), strict=True):
            if len(own) >= cap:
                ceilings[name] = float(np.partition(keys[own], cap - 1)[cap - 1])
            if len(own) > cap:
                stands_for[own] = np.maximum(stands_for[own], 1 / ceilings[name])
        if rows.weight is not None:
            rows = replace(rows, stands_for=stands_for)
        kept = keys <= _by_row(ceilings, rows)
        rows = rows.take(kept).without_unused_levels()  # or their names would pile up
        return Sample(self.size, self.population, ((rows, keys[kept]),), ceilings)

    def of_file(self, position: int, first_number: int) -> Sample:
        """Give a file's finished sample fresh keys, so that files with the same rows give different samples."""
        rows = self.rows
        stands_for = rows.weights * (thinning(rows, self.population) if rows.weight is None else 1)
        keys = np.random.default_rng([tuning.SEED, position]).random(len(rows)) / stands_for
        return Sample(self.size, self.population, ((replace(rows, number=rows.number + first_number), keys),))


def thinning(rows: Dataset, population: Counter[str]) -> Array:
    """Return for each row of a uniform sample how many rows of its class it stands for."""
    sizes = np.array([population[name] for name in rows.classes])
    return np.asarray(sizes[rows.label] / np.bincount(rows.label)[rows.label])


def _by_row(ceilings: dict[str, float], rows: Dataset) -> Array:
    return np.array([ceilings.get(name, np.inf) for name in rows.classes]).take(rows.label)


def keys_of(numbers: Indices) -> Array:
    """Return the fractional parts of multiples of the golden ratio, whose lowest are spread evenly through a file."""
    return np.asarray((numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) * 2.0**-64)


def class_cap(population: Indices, size: int) -> int:
    """Return the most rows that any class may keep. Rare classes keep all theirs, and the others share the rest."""
    sizes = np.sort(population)
    even_shares = (size - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
    capped = even_shares[sizes > even_shares]
    return max(2, int(capped[0])) if len(capped) else size


def lowest_keys(label: Indices, classes: int, size: int) -> Indices:
    """Return the positions of a sample of rows that are at hand."""
    if len(label) <= size:
        return np.arange(len(label))
    cap = class_cap(np.bincount(label, minlength=classes), size)
    keys = keys_of(np.arange(len(label)))
    by_class = members(label, classes)
    chosen = [own[np.argpartition(keys[own], cap - 1)[:cap]] if len(own) > cap else own for own in by_class]
    return np.sort(np.concatenate(chosen))


class ThinnedRows:
    """An even sample of unlabelled rows: all of them up to a number, and then ever fewer."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows = most_rows
        self._seen = 0
        self._share = 1.0
        self._parts: list[Dataset] = []

    def add(self, rows: Dataset) -> None:
        first = self._seen
        self._seen += len(rows)
        while self._seen * self._share > self._most_rows:
            self._share /= 4  # in large steps, so that the kept rows are seldom gone through again
            self._parts = [part.take(keys_of(part.number) <= self._share) for part in self._parts]
        kept = np.flatnonzero(keys_of(np.arange(first, self._seen)) <= self._share)
        self._parts = [part for part in self._parts if len(part)] + [replace(rows.take(kept), number=first + kept)]

    @property
    def rows(self) -> Dataset:
        return replace(Dataset.joined(self._parts), schema=self._parts[0].schema)
