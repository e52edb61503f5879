"""Dividing rows into folds, so that rows which repeat one another never meet across them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array, Indices, Mask, distinct_rows, members
from bayescli.fit.sample import SEED
from bayescli.fit.settings import named_blend
from bayescli.model.dataset import MISSING, Dataset
from bayescli.options import FitOptions

PROBES = 120
NEIGHBOURHOOD = 5  # rows of the same class, either way
CHANCE_OF_A_COPY = 1e-3  # below which a copy is no accident
FOLDS_IN_WORDS = {
    "groups": "The rows of each group stayed in one fold.",
    "copies": "Some rows are copies of others, so each stayed in one fold with its copies.",
    "runs": "Neighbouring rows repeat one another, so each fold is a run of rows.",
}


@dataclass(frozen=True, eq=False)
class Repeats:
    """How rows repeat one another, if they do."""

    kind: Literal["groups", "copies", "runs"] | None = None
    groups: Indices | None = None
    jumps: Array | None = None  # of runs: each row's squared distance from the previous row of its class

    @classmethod
    def named(cls, rows: Dataset) -> Repeats:
        if rows.group is None:
            return cls()
        alone = np.where(rows.group == MISSING, np.arange(len(rows)), -1)
        return cls("groups", _by_first_appearance(*distinct_rows(np.column_stack([rows.group, alone]))))

    @classmethod
    def found(cls, rows: Dataset) -> Repeats:
        if rows.group is not None:
            return cls.named(rows)
        copies = _copies(rows)
        if (jumps := _jumps_of_runs(rows)) is not None:
            return cls("runs", copies, jumps)
        return cls() if copies is None else cls("copies", copies)

    @classmethod
    def respected_by(cls, options: FitOptions, rows: Dataset) -> Repeats:
        """A textbook estimate keeps the textbook's folds, unless the user names the groups."""
        return cls.named(rows) if named_blend(options) else cls.found(rows)

    @property
    def are_common(self) -> bool:
        """Whether there are enough of them to flatter a figure."""
        return self.kind == "runs" or (self.groups is not None and self.groups.max() + 1 < 0.9 * len(self.groups))

    def folds(self, label: Indices, count: int) -> Indices:
        """Each row's fold. Every fold gets about its share of every class."""
        if self.jumps is not None:
            fold = np.empty(len(label), int)
            for own in members(label, label.max() + 1):
                fold[own] = _cut_at_jumps(self.jumps[own], count)
            return fold if self.groups is None else fold[np.unique(self.groups, return_index=True)[1]][self.groups]
        return _stratified(label, count) if self.groups is None else _grouped(label, count, self.groups)


def _cut_at_jumps(jumps: Array, count: int) -> Indices:
    """Folds of consecutive rows. Each cut moves to the widest jump near it, so as to fall between two subjects."""
    cuts, reach = np.arange(1, count) * len(jumps) // count, (len(jumps) // count - 1) // 2
    if reach > 0:
        cuts = np.array([cut - reach + jumps[cut - reach : cut + reach + 1].argmax() for cut in cuts])
    return cuts.searchsorted(np.arange(len(jumps)), "right")


def _stratified(label: Indices, count: int) -> Indices:
    random, fold = np.random.default_rng(SEED), np.empty(len(label), int)
    dealt = np.concatenate([random.permutation(own) for own in members(label, label.max() + 1)])
    fold[dealt] = np.arange(len(dealt)) % count
    return fold


def _grouped(label: Indices, count: int, groups: Indices) -> Indices:
    """Deal the groups, largest first, each to the fold that has least of its classes."""
    sizes, class_sizes = np.bincount(groups), np.maximum(np.bincount(label), 1)
    if len(sizes) > 100 * count:  # so many that chance evens the folds out
        return _stratified(label[np.unique(groups, return_index=True)[1]], count)[groups]
    shuffled, by_group = np.random.default_rng(SEED).permutation(len(sizes)), members(groups, len(sizes))
    filled, fold_of = np.zeros((count, len(class_sizes))), np.empty(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        shares = np.bincount(label[by_group[group]], minlength=len(class_sizes)) / class_sizes
        fold_of[group] = (filled @ shares + 1e-9 * filled.sum(axis=1)).argmin()
        filled[fold_of[group]] += shares
    return fold_of[groups]


def _by_first_appearance(first: Indices, kind: Indices) -> Indices:
    return np.argsort(np.argsort(first))[kind]


def _copies(rows: Dataset) -> Indices | None:
    """Groups of identical rows, except those whose values are so common that chance would repeat them."""
    if not _may_have_copies(rows.values):
        return None
    cells = np.column_stack([np.where(np.isnan(rows.values), np.inf, rows.values + 0.0), rows.codes, rows.label])
    first, kind = distinct_rows(cells)
    sizes = np.bincount(kind)
    repeated = np.flatnonzero(sizes > 1)
    if not len(repeated):
        return None
    log_chance = np.full(len(repeated), np.log(len(rows)))
    for column, ordered in zip(cells[first[repeated]].T, np.sort(cells.T, axis=1), strict=True):
        log_chance += np.log((ordered.searchsorted(column, "right") - ordered.searchsorted(column)) / len(rows))
    is_copy = np.isin(kind, repeated[log_chance < np.log(CHANCE_OF_A_COPY)])
    if not is_copy.any():
        return None
    return np.unique(np.where(is_copy, first[kind], np.arange(len(rows))), return_inverse=True)[1]


def _may_have_copies(values: Array) -> bool:
    """Rows with different sums differ, which is much quicker to see."""
    sums, random = np.zeros(len(values)), np.random.default_rng(SEED)
    for column in values.T:
        sums += random.random() / values.shape[1] * np.where(np.isnan(column), 0, column)
    return not np.diff(np.sort(sums)).all()


def _jumps_of_runs(rows: Dataset) -> Array | None:
    """None unless over 70% of rows, beyond chance, have the nearest row of their class among their neighbours.

    Neighbours are counted in two ways: a few rows either way, for slow drift, and up to the next jump, for subjects.
    """
    if rows.values.shape[1] < 2:
        return None
    values = rows.values[:, :: rows.values.shape[1] // 200 + 1]
    x = values - np.nan_to_num(np.fmin.reduce(values))
    x[np.isnan(x)] = 0
    x -= x.mean(axis=0)
    x /= np.maximum(np.sqrt(np.einsum("nd,nd->d", x, x)), 1e-300)
    # Whitened, or a table that is sorted by one of several correlated columns would seem to move in small steps.
    whitening = np.linalg.inv(np.linalg.cholesky(x.T @ x + 0.02 * np.eye(x.shape[1]))).T.astype(np.float32)
    jumps = np.zeros(len(rows))
    near, by_chance, probed = np.zeros(2), np.zeros(2), 0
    for own in members(rows.label, len(rows.classes)):
        points = x[own].astype(np.float32)
        whitened = points @ whitening
        jumps[own[1:]] = (np.diff(whitened, axis=0) ** 2).sum(axis=1)
        if len(own) > 3 * NEIGHBOURHOOD:
            probes = np.arange(0, len(own), len(rows) // PROBES + 1)
            closeness = points[probes] @ points.T - np.einsum("nd,nd->n", points, points) / 2
            closeness[np.arange(len(probes)), probes] = -np.inf
            nearest = closeness.argmax(axis=1)
            first, last = _neighbours(probes, jumps[own] > whitened.var(axis=0).sum() / 2)
            near += np.count_nonzero((first <= nearest) & (nearest <= last), axis=1)
            by_chance, probed = by_chance + (last - first).sum(axis=1) / len(own), probed + len(probes)
    beyond_chance = probed - by_chance
    return jumps if ((beyond_chance >= 15) & (near - by_chance > 0.7 * beyond_chance)).any() else None


def _neighbours(probes: Indices, starts_a_run: Mask) -> tuple[Indices, Indices]:
    """The first and last neighbour of each probe, counted in both ways."""
    run = np.cumsum(starts_a_run)
    first, last = run.searchsorted(run[probes]), run.searchsorted(run[probes], "right") - 1
    return np.array([probes - NEIGHBOURHOOD, first]), np.array([probes + NEIGHBOURHOOD, last])
