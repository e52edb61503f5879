"""A model against rows of data: its observed error, and the rows for a plot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeVar

import numpy as np

from bayescli.core import cross_validation
from bayescli.core.arrays import Array, Indices, Mask
from bayescli.core.model import Model
from bayescli.core.moments import Moments, Rows, positions
from bayescli.core.names import Names, listed
from bayescli.core.observed import Observed, Tally, judge
from bayescli.core.sample import SEED, Sample
from bayescli.core.summary import Skipped
from bayescli.core.view import Scatter, View
from bayescli.errors import DataError, Notice, OptionError
from bayescli.files.reading import Reading
from bayescli.files.sources import open_table
from bayescli.files.table import Block, Table, Wanted
from bayescli.jobs.features import FeatureColumns
from bayescli.jobs.labelled import Labels, itemised, skipped_notice
from bayescli.jobs.streaming import Task, stream
from bayescli.jobs.workers import Workers

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class _Batch:
    """A block's usable rows, with the model's own class numbers."""

    rows: Rows
    complete: Mask
    missing: Counter[str]
    skipped: Skipped
    groups: tuple[Names, Indices] | None


@dataclass(frozen=True)
class Measurement:
    model: Model
    paths: Sequence[str]
    reading: Reading
    workers: Workers
    label: str | None = None
    groups: str | None = None
    _unlabelled: list[str] = field(default_factory=list)

    def test(self) -> Observed:
        """Streamed. A row with holes is scored as `classify` scores it."""
        model, tally = self.model, Tally(self.model.rule)

        def judged(batch: _Batch) -> tuple[Indices, Array, Moments]:
            rows = batch.rows
            moments = Moments.of(rows if batch.complete.all() else rows.take(batch.complete), "diagonal")
            return *judge(model.rule, model.densities.log_likelihoods(rows.x), rows.label), moments

        seen: Moments | None = None
        for batch, (decided, log_posterior, moments) in self._batches(judged, whole_rows=False):
            tally.add(batch.rows.label, batch.rows.weights, decided, log_posterior)
            seen = seen + moments if seen else moments
        if seen is None or not tally.rows:
            raise DataError(f"There is no labelled row in {', '.join(self.paths)}.")
        return tally.observed("resubstitution" if _trained_on(model, seen) else "test")

    def cross_validation(self, folds: int | Literal["loo"]) -> Observed:
        batches = [batch for batch, _ in self._batches(lambda _: None, whole_rows=True, refit=True)]
        rows, model, mapper = Rows.joined([batch.rows for batch in batches]), self.model, self.workers.map
        groups = None
        if self.groups is not None:
            coded = [batch.groups for batch in batches if batch.groups]
            number: dict[str, int] = {}
            numbered = [np.array([number.setdefault(n, len(number)) for n in names], int)[c] for names, c in coded]
            # By first appearance, so that the folds do not depend on where the blocks were cut.
            _, first, inverse = np.unique(np.concatenate(numbered), return_index=True, return_inverse=True)
            groups = np.argsort(np.argsort(first))[inverse]
        del batches
        if not len(rows.x):
            raise DataError(f"There is no complete, labelled row in {', '.join(self.paths)}.")
        if folds != "loo":
            return cross_validation.k_fold(model, rows, folds, groups, mapper)
        if groups is not None:
            return cross_validation.leave_one_group_out(model, rows, groups, mapper)
        return cross_validation.leave_one_out(model, rows, mapper)

    def scatter(self, view: View, drawn: Indices) -> Scatter:
        """A sample of the rows of the `drawn` classes, in which rare classes keep all of theirs."""
        sample, random = Sample.empty(), np.random.default_rng(SEED)
        for batch, _ in self._batches(lambda _: None, whole_rows=True, labels_needed=False):
            wanted = np.isin(batch.rows.label, drawn) | bool(self._unlabelled)
            rows = batch.rows if wanted.all() else batch.rows.take(wanted)
            sample = sample.offered(rows, random.random(len(rows.x)))
        rows, population = sample.rows.take(np.argsort(sample.keys)), int(sample.population.sum())
        if self._unlabelled:
            return Scatter(view.place(rows.x), None, np.empty(0, int), population)
        label = np.argsort(drawn)[np.searchsorted(np.sort(drawn), rows.label)]
        mistaken = np.flatnonzero(self.model.among(drawn).decide(rows.x) != label)
        return Scatter(view.place(rows.x), label, mistaken, population)

    def _batches(
        self, work: Callable[[_Batch], R], whole_rows: bool, refit: bool = False, labels_needed: bool = True
    ) -> Iterator[tuple[_Batch, R]]:
        def task(path: str) -> Task[tuple[_Batch, R]]:
            table = open_table(path, self.reading, self.model.columns)
            for notice in table.notices:
                self.workers.notify(notice)
            columns = FeatureColumns(self.model, table)
            label, weights = self._label_in(table, columns, labels_needed), self._weights_in(table, refit)
            groups = [] if self.groups is None else table.find([self.groups])
            if set(groups) & {*columns.numbers, *columns.texts, *label}:
                raise OptionError(f"The column '{self.groups}' is a feature or the label.", "Give `groups` another.")
            wanted = Wanted([*columns.numbers, *weights], [*columns.texts, *label, *groups])
            read = partial(self._batch, columns, label, weights, groups, whole_rows)
            return Task(table, wanted, lambda block: ((batch := read(block)), work(batch)), len(self.model.classes))

        skipped, missing = Skipped(), Counter[str]()
        for done in stream(map(task, self.paths), self.workers):
            skipped, missing = skipped + done.result[0].skipped, missing + done.result[0].missing
            yield done.result
        if skipped.rows:
            self.workers.notify(skipped_notice(skipped))
        if missing:
            self.workers.notify(Notice(f"Missing cells were integrated out: {itemised(missing)}.", warning=True))

    def _label_in(self, table: Table, columns: FeatureColumns, needed: bool) -> list[int]:
        """The named column or the model's own; for a model that has none, the one column that is no feature."""
        name = self.model.label if self.label is None else self.label
        others = sorted(set(range(len(table.columns))) - {*columns.numbers, *columns.texts})
        if name is None and len(others) == 1:
            return others
        if not needed and self.label is None and (name is None or not table.directory.matches(name)):
            self._unlabelled.append(table.name)
            return []
        if name is None:
            raise DataError(
                f"The model does not say which column of {table.name} is the label.", "Name it with `label`."
            )
        found = table.find([name], "The true classes are needed: name their column with `label`.")
        if found[0] not in others:
            raise OptionError(f"The column '{name}' is a feature.", "Give `label` another.")
        return found

    def _weights_in(self, table: Table, needed: bool) -> list[int]:
        name = self.model.training.weights if self.model.training else None
        if name is None or not (needed or table.directory.matches(name)):
            return []
        return table.find([name], "The model was trained with these weights, so `cv` needs them.")

    def _batch(
        self,
        columns: FeatureColumns,
        label: list[int],
        weights: list[int],
        groups: list[int],
        whole_rows: bool,
        block: Block,
    ) -> _Batch:
        model, table, features = self.model, columns.table, columns.read(block)
        labels = Labels(model.classes[:1], np.zeros(len(block.x), int), None)
        if label:
            labels = Labels.of(table, block, label[0], next(iter(weights), None))
        known = positions(labels.classes, model.classes)
        if (known < 0).any():
            row = int(np.isin(labels.codes, np.flatnonzero(known < 0)).argmax())
            raise DataError(
                f"The model does not know the class '{labels.classes[labels.codes[row]]}'; "
                f"it knows {listed(model.classes, 30)}.",
                place=table.place(block.locate, row, label[0]),
            )
        coded = table.labels(block.texts[groups[0]]) if groups else None
        holes = (features.holes if whole_rows else {}) | ({self.groups or "": coded[1] < 0} if coded else {})
        names = [table.columns[j] for j in (*label, *weights)] or [""]
        usable, skipped = labels.usable(holes, names[0], names[-1])
        rows = Rows(model.classes, model.features, features.x, np.append(known, -1)[labels.codes], labels.weights)
        return _Batch(
            rows if usable.all() else rows.take(usable),
            (features.n_missing == 0)[usable],
            Counter() if whole_rows else features.missing,
            skipped,
            coded and (coded[0], coded[1][usable]),
        )


def _trained_on(model: Model, moments: Moments) -> bool:
    """Whether these rows have the model's own counts and means."""
    if model.counts is None or not np.allclose(moments.weight, model.counts, rtol=1e-9, atol=0):
        return False
    spreads = np.array([f.covariance.deviations for f in model.densities])
    return bool((abs(moments.mean - model.densities.means) <= 1e-8 * spreads + 1e-13 * abs(moments.mean)).all())
