"""A model against labelled tables: its observed figures, and the rows for a plot."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

import numpy as np

from bayescli.arrays import Array, Indices, slices
from bayescli.errors import DataError
from bayescli.fit.sample import Sample
from bayescli.jobs.data.model_reader import MissingCells, ModelReader, Purpose
from bayescli.jobs.data.reader import labelled
from bayescli.jobs.data.sources import Source, name_of, table_of
from bayescli.jobs.data.stream import Task, stream
from bayescli.jobs.data.training_rows import warn_of_unlabelled
from bayescli.jobs.held_out import held_out
from bayescli.jobs.run.context import Context
from bayescli.measure.observed import BlockFigures, Observed, Tally
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.options.scoring import FoldCount
from bayescli.tables.table import Block
from bayescli.theory.view import Scatter, View

R = TypeVar("R")
DRAWN_ROWS = 2000


@dataclass(frozen=True)
class LabelledRows:
    sources: Sequence[Source]
    context: Context
    label: str | None = None
    groups: str | None = None

    def tested(self, model: Model, tally: Tally) -> Observed:
        """Streamed. A row with holes is scored as `classify` scores it."""

        def judged(rows: Dataset, missing: MissingCells) -> tuple[BlockFigures, Array, int, MissingCells]:
            usable, unlabelled = labelled(rows)
            rows = rows.take(usable)
            z = model.design(rows).x
            return (
                tally.figures_of(model.log_likelihoods_at(z, rows.known_shares), rows),
                _fingerprint(model, rows, z),
                unlabelled,
                missing,
            )

        fingerprint, all_unlabelled, all_missing = np.zeros((3, len(model.classes))), 0, MissingCells()
        for verdicts, part, unlabelled, missing in self._each_block(model, "test", judged):
            tally.add(verdicts)
            all_missing.add(missing)
            fingerprint, all_unlabelled = fingerprint + part, all_unlabelled + unlabelled
        warn_of_unlabelled(all_unlabelled, self.context.listener)
        if all_missing.by_column:
            self.context.listener.warn(f"Rows were scored without their missing cells: {all_missing.in_words()}")
        if not tally.rows:
            raise DataError(f"There is no labelled row in {name_of(self.sources)}.")
        return tally.observed("resubstitution" if _are_training_rows(model, fingerprint) else "test")

    def cross_validated(self, model: Model, folds: FoldCount, tally: Tally) -> Observed:
        blocks = list(self._each_block(model, "refit", lambda rows, _: rows))
        found = held_out(model, blocks, folds, name_of(self.sources), self.context)
        parts = list(slices(len(found.rows), len(model.classes), cells=1 << 18))
        for verdicts in self.context.workers.map(
            lambda p: tally.figures_of(found.log_likelihoods[p], found.rows.take(p)), parts
        ):
            tally.add(verdicts)
        return tally.observed(found.method)

    def scatter(self, model: Model, view: View, drawn: Indices) -> Scatter:
        """A sample of the rows of the `drawn` classes that have a place in the view. Rare classes keep all theirs."""

        def sampled(rows: Dataset, _: MissingCells) -> Sample:
            rows = rows if rows.classes else replace(rows, classes=("",), label=np.zeros(len(rows), int))
            wanted = np.isin(rows.label, drawn) | (rows.classes == ("",))
            return Sample.of(rows.take(wanted & ~rows.missing.any(axis=1)), DRAWN_ROWS)

        def joined(so_far: Sample, part: Sample) -> Sample:
            return so_far + part.numbered_from(so_far.population.total())

        sample = reduce(joined, self._each_block(model, "draw", sampled))
        rows, population = sample.rows, sample.population.total()
        z = view.source.design(rows).x
        if "" in rows.classes:
            return Scatter(view.place(z), None, np.empty(0, int), population)
        label = np.searchsorted(drawn, rows.label)
        return Scatter(view.place(z), label, np.flatnonzero(view.source.decide(z) != label), population)

    def _each_block(self, model: Model, purpose: Purpose, work: Callable[[Dataset, MissingCells], R]) -> Iterator[R]:
        def task(source: Source) -> Task[R]:
            table = table_of(source, model.schema.columns, self.context)
            reader = ModelReader(model, table, purpose, self.label, self.groups)

            def of_block(block: Block, _: bool) -> R:
                return work(*reader.read(block))

            return Task(
                table,
                reader.request(),
                of_block,
                len(model.classes) + len(reader.schema.features) - len(reader.schema.numeric),
            )

        return (done.result for done in stream(map(task, self.sources), self.context))


def _fingerprint(model: Model, rows: Dataset, z: Array) -> Array:
    """By class: the weight of the rows that training would use, and that weight and the sum of the first feature."""
    steps = model.training and model.training.steps
    used = np.ones(len(rows), bool) if steps and steps.incomplete == "use" else ~rows.missing.any(axis=1)
    known = used & ~np.isnan(z[:, 0])
    terms = used, known, np.where(known, z[:, 0], 0)
    return np.array([np.bincount(rows.label, rows.weights * term, len(model.classes)) for term in terms])


def _are_training_rows(model: Model, fingerprint: Array) -> bool:
    """Whether the rows have the model's own counts, and its means of the first feature."""
    weights, known, sums = fingerprint
    if model.counts is None or not np.allclose(weights, model.counts, rtol=1e-9, atol=0):
        return False
    training, gaussians = model.training, model.densities.moments()
    means = np.array(training.profile.means, float)[:, 0] if training and training.profile else gaussians.means[:, 0]
    slack = 0.05 if training and training.sample_rows else 1e-8
    return bool((abs(sums - known * means) <= known * (slack * gaussians.deviations[:, 0] + 1e-12 * abs(means))).all())
