"""Finding rows that repeat one another, and dividing rows into folds so that those never meet across them."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array, Indices, Mask, any_in_row, centred_ranks, distinct_rows, members, standardised
from bayescli.fit import tuning
from bayescli.model.dataset import MISSING, Dataset
from bayescli.options import FitOptions
from bayescli.options.fitting import NO_GROUPS

FOLDS_IN_WORDS = {
    "groups": "The rows of each group stayed in one fold.",
    "copies": "Some rows are copies of others, so each stayed in one fold with its copies.",
    "runs": "Neighbouring rows repeat one another, so each fold is a run of rows.",
}


@dataclass(frozen=True, eq=False)
class Repeats:
    """How rows repeat one another, if they do."""

    kind: Literal["groups", "copies", "runs"] | None = None
    groups: Indices | None = None  # each row's, numbered in their order of appearance
    jumps: Mask | None = None  # of runs: whether each row lies far from the previous row of its class

    @classmethod
    def named(cls, rows: Dataset) -> Repeats:
        """Return the groups that the user named, if any."""
        if rows.group is None:
            return cls()
        alone = np.where(rows.group == MISSING, np.arange(len(rows)), -1)
        first, kind = distinct_rows(np.column_stack([rows.group, alone]))
        return cls("groups", np.argsort(np.argsort(first))[kind])

    @classmethod
    def found(cls, options: FitOptions, rows: Dataset) -> Repeats:
        """Return the named groups, or else the copies and runs that the rows show."""
        if rows.group is not None or options.groups == NO_GROUPS:
            return cls.named(rows)
        copies = _copies(rows)
        if (jumps := _jumps_of_runs(rows)) is not None:
            return cls("runs", copies, jumps)
        return cls() if copies is None else cls("copies", copies)

    @classmethod
    def respected_by(cls, options: FitOptions, rows: Dataset) -> Repeats:
        """A textbook estimate keeps the textbook's folds, unless the user names the groups."""
        return cls.found(options, rows) if options.is_auto else cls.named(rows)

    @property
    def group_count(self) -> int | None:
        return None if self.groups is None else int(self.groups.max()) + 1

    @property
    def are_common(self) -> bool:
        """Whether there are enough of them to flatter a figure."""
        if self.kind == "runs":
            return True
        return self.groups is not None and self.groups.max() + 1 < tuning.COMMON_REPEATS * len(self.groups)

    def units(self, label: Indices) -> Indices:
        """Return each row's unit of chance, which is independent of the others. Runs are cut into √n parts a class."""
        if self.jumps is None:
            return np.arange(len(label)) if self.groups is None else self.groups
        part = np.empty(len(label), int)
        for own in members(label, label.max() + 1):
            part[own] = _cut_at_jumps(self.jumps[own], math.isqrt(len(own)))
        return distinct_rows(np.column_stack([label, part]))[1]

    def folds(self, label: Indices, count: int) -> Indices:
        """Return each row's fold. Every fold gets about its share of every class."""
        if self.jumps is None:
            return _stratified(label, count) if self.groups is None else _grouped(label, count, self.groups)
        fold = np.empty(len(label), int)
        for own in members(label, label.max() + 1):
            fold[own] = _cut_at_jumps(self.jumps[own], count)
        return fold if self.groups is None else fold[_first_rows(self.groups)][self.groups]


def _first_rows(groups: Indices) -> Indices:
    return np.unique(groups, return_index=True)[1]


def _cut_at_jumps(jumps: Mask, count: int) -> Indices:
    """Make parts of consecutive rows. Each cut moves to a jump if one is near, so as to fall between two subjects."""
    rows = len(jumps)
    cuts = np.arange(1, count) * rows // count
    margin = rows // count // 2  # keeps the first and the last part from being nearly empty
    places = margin + np.flatnonzero(jumps[margin : rows - margin])
    if len(places):
        nearest = places[np.searchsorted((places[:-1] + places[1:]) / 2, cuts)]
        cuts = np.where(abs(nearest - cuts) <= tuning.FARTHEST_CUT * rows, nearest, cuts)
    return cuts.searchsorted(np.arange(rows), "right")


def _stratified(label: Indices, count: int) -> Indices:
    random = np.random.default_rng(tuning.SEED)
    dealt = np.concatenate([random.permutation(own) for own in members(label, label.max() + 1)])
    fold = np.empty(len(label), int)
    fold[dealt] = np.arange(len(dealt)) % count
    return fold


def _grouped(label: Indices, count: int, groups: Indices) -> Indices:
    """Deal the groups, largest first, each to the fold that has least of its classes."""
    sizes = np.bincount(groups)
    if len(sizes) > tuning.GROUPS_DEALT_BY_CHANCE * count:
        return _stratified(label[_first_rows(groups)], count)[groups]
    class_sizes = np.maximum(np.bincount(label), 1)
    by_group = members(groups, len(sizes))
    shuffled = np.random.default_rng(tuning.SEED).permutation(len(sizes))
    filled = np.zeros((count, len(class_sizes)))  # each fold's share of each class
    fold = np.empty(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        shares = np.bincount(label[by_group[group]], minlength=len(class_sizes)) / class_sizes
        fold[group] = (filled @ shares + 1e-9 * filled.sum(axis=1)).argmin()  # a tie goes to the emptiest fold
        filled[fold[group]] += shares
    return fold[groups]


def _copies(rows: Dataset) -> Indices | None:
    """Return groups of identical rows, except those whose values are so common that chance would repeat them."""
    if not _may_have_copies(rows.values):
        return None
    cells = rows.cells
    first, kind = distinct_rows(cells)
    repeated = np.flatnonzero(np.bincount(kind) > 1)
    if not len(repeated):
        return None
    log_chance = np.full(len(repeated), np.log(len(rows)))
    for column, ordered in zip(cells[first[repeated]].T, np.sort(cells.T, axis=1), strict=True):
        equal_cells = ordered.searchsorted(column, "right") - ordered.searchsorted(column)
        log_chance += np.log(equal_cells / len(rows))
    is_copy = np.isin(kind, repeated[log_chance < np.log(tuning.CHANCE_OF_A_COPY)])
    if not is_copy.any():
        return None
    return np.unique(np.where(is_copy, first[kind], np.arange(len(rows))), return_inverse=True)[1]


def _may_have_copies(values: Array) -> bool:
    """Rows with different sums differ, which is much quicker to see."""
    random = np.random.default_rng(tuning.SEED)
    sums = np.zeros(len(values))
    for column in values.T:
        sums += random.random() / values.shape[1] * np.where(np.isnan(column), 0, column)
    return not np.diff(np.sort(sums)).all()


def _jumps_of_runs(rows: Dataset) -> Mask | None:
    """Return the jumps between rows, if neighbours are alike for some other reason than that the table is sorted."""
    values = rows.values[:, :: rows.values.shape[1] // tuning.RUN_COLUMNS + 1]
    by_class = members(rows.label, len(rows.classes))
    if _jumps_between_alike_neighbours(values, by_class) is None:  # which is quicker to see than the sorting
        return None
    return _jumps_between_alike_neighbours(values[:, ~_follow_the_sorting(values, by_class)], by_class)


def _follow_the_sorting(values: Array, by_class: list[Indices]) -> Mask:
    """Return which columns the classes are sorted by, and which others go closely with those."""
    x = np.concatenate([centred_ranks(values[own]) for own in by_class])
    steps = np.sign(np.diff(x, axis=0))
    is_sorted = abs(steps.sum(axis=0)) > tuning.SORTED_STEPS * np.count_nonzero(steps, axis=0)
    x = standardised(x)
    return any_in_row(abs(x.T @ x[:, is_sorted]) > tuning.CORRELATION_WITH_THE_SORTING)


def _jumps_between_alike_neighbours(values: Array, by_class: list[Indices]) -> Mask | None:
    """Return the jumps between rows, if most rows have the nearest row of their class among their neighbours.

    Neighbours are counted in two ways: a few rows either way, for slow drift, and up to the next jump, for subjects.
    """
    rows, columns = values.shape
    if columns < 2:
        return None
    x = standardised(values)
    jumps = np.zeros(rows, bool)
    near = np.zeros(2)  # probes whose nearest row is a neighbour, in each way of counting
    by_chance = np.zeros(2)
    probed = 0
    for own in by_class:
        points = x[own].astype(np.float32)
        jumps[own[1:]] = (np.diff(points, axis=0) ** 2).sum(axis=1) > tuning.JUMP * points.var(axis=0).sum()
        if len(own) <= 3 * tuning.RUN_NEIGHBOURHOOD:  # most rows would be neighbours
            continue
        probes = np.arange(0, len(own), rows // tuning.RUN_PROBES + 1)
        nearest = _nearest_other(points, probes)
        differs = any_in_row(points[probes] != points[nearest])  # a copy shows no run, as chance may explain it
        probes = probes[differs]
        nearest = nearest[differs]
        first, last = _neighbours(probes, starts_a_run=jumps[own])
        near += np.count_nonzero((first <= nearest) & (nearest <= last), axis=1)
        by_chance += (last - first).sum(axis=1) / len(own)
        probed += len(probes)
    beyond_chance = probed - by_chance
    has_runs = (beyond_chance >= tuning.LEAST_RUN_PROBES) & (near - by_chance > tuning.RUN_SHARE * beyond_chance)
    return jumps if has_runs.any() else None


def _nearest_other(points: Array, probes: Indices) -> Indices:
    closeness = points[probes] @ points.T - np.einsum("nd,nd->n", points, points) / 2
    closeness[np.arange(len(probes)), probes] = -np.inf
    return np.asarray(closeness.argmax(axis=1))


def _neighbours(probes: Indices, starts_a_run: Mask) -> tuple[Indices, Indices]:
    """Return the first and the last neighbour of each probe, counted in both ways."""
    run = np.cumsum(starts_a_run)
    first = [probes - tuning.RUN_NEIGHBOURHOOD, run.searchsorted(run[probes])]
    last = [probes + tuning.RUN_NEIGHBOURHOOD, run.searchsorted(run[probes], "right") - 1]
    return np.array(first), np.array(last)
