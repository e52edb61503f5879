"""The tuning sample: a uniform draw from each class, made in the same pass as the moments."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayescli.arrays import Array, Indices, Mask, members
from bayescli.fit.moments import Rows
from bayescli.names import Names, positions, union

TUNING_ROWS = 2000
SEED = 1936


class Offer(Protocol):
    """Labelled rows, which need not be laid out until they are taken."""

    @property
    def classes(self) -> Names: ...

    @property
    def label(self) -> Indices: ...

    def take(self, rows: Indices, /) -> Rows: ...


@dataclass(frozen=True, eq=False)
class Sample:
    """Every row gets a random key, and each class keeps its lowest. So how the rows are divided does not matter."""

    rows: Rows
    keys: Array
    population: Indices  # the rows of each class that it was drawn from

    @classmethod
    def empty(cls, features: Names = ()) -> Sample:
        return cls(Rows((), features, np.empty((0, len(features))), np.empty(0, int)), np.empty(0), np.empty(0, int))

    @classmethod
    def rekeyed(cls, rows: Rows, population: Indices, seed: int) -> Sample:
        """A finished sample with fresh keys, so that the samples of different files are independent.

        The keys are distributed as the lowest of `population` uniform numbers (Rényi's representation).
        """
        random, keys = np.random.default_rng([SEED, seed]), np.empty(len(rows.x))
        for size, group in zip(population, members(rows.label, len(population)), strict=True):
            gaps = random.exponential(size=len(group)) / (size - np.arange(len(group)))
            keys[random.permutation(group)] = -np.expm1(-np.cumsum(gaps))
        return cls(rows, keys, population)

    def __add__(self, other: Sample) -> Sample:
        return self.offered(other.rows, other.keys, other.population)

    def offered(self, offer: Offer, offer_keys: Array, offer_population: Indices | None = None) -> Sample:
        """The sample once it has seen more rows, which stand for just themselves unless a population is given."""
        classes = union(self.rows.classes, offer.classes)
        if offer_population is None:
            offer_population = np.bincount(offer.label, minlength=len(offer.classes))
        population = np.zeros(len(classes), int)
        population[: len(self.population)] = self.population
        arriving = positions(offer.classes, classes)
        population[arriving] += offer_population
        cap = _cap(population)

        # Spares sorting a whole block: a key above this is among its class's lowest with a chance under 1e-15.
        plausible = (cap + 9 * cap**0.5 + 40) / np.maximum(population[arriving], 1)
        candidates = np.flatnonzero(offer_keys < plausible[offer.label])
        rows = Rows.joined([self.rows, offer.take(candidates)])
        keys = np.concatenate([self.keys, offer_keys[candidates]])
        order = np.lexsort((keys, rows.label))
        label = rows.label[order]
        kept = order[np.arange(len(order)) - np.searchsorted(label, label) < cap]
        return Sample(rows.take(kept), keys[kept], population)


def drawn_from(rows: Rows, eligible: Mask | bool = True) -> Rows:
    keys = np.where(eligible, np.random.default_rng(SEED).random(len(rows.x)), np.inf)
    population = np.bincount(rows.label[np.isfinite(keys)], minlength=len(rows.classes))
    return Sample.empty().offered(rows, keys, population).rows


def _cap(population: Indices) -> int:
    """The most rows that any class may keep: rare classes keep all of theirs, and the others share what is left."""
    sizes = np.sort(population)
    even_shares = (TUNING_ROWS - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
    capped = even_shares[sizes > even_shares]
    return max(1, int(capped[0])) if len(capped) else TUNING_ROWS
