"""Labelled tables, read block by block in a model's own terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from bayescli.arrays import Indices, Mask
from bayescli.errors import DataError, Notice, OptionError
from bayescli.fit.moments import Rows
from bayescli.fit.summary import Skipped
from bayescli.jobs.data.labels import Labels, skipped_notice
from bayescli.jobs.data.reader import FeatureColumns
from bayescli.jobs.data.stream import Task, stream
from bayescli.jobs.run.workers import Workers
from bayescli.model.model import Model
from bayescli.names import Names, itemised, listed, positions
from bayescli.tables.opening import open_table
from bayescli.tables.options import Reading
from bayescli.tables.table import Block, Table, Wanted

R = TypeVar("R")
Purpose = Literal["test", "refit", "draw"]
"""A test keeps rows with holes, a refit needs the model's weights, and a drawing can do without labels."""


@dataclass(frozen=True, eq=False)
class Batch:
    """A block's usable rows."""

    rows: Rows
    labelled: bool  # if not, all rows stand in the first class
    complete: Mask
    groups: tuple[Names, Indices] | None
    missing: Counter[str]
    skipped: Skipped


@dataclass(frozen=True)
class LabelledData:
    model: Model
    paths: Sequence[str]
    reading: Reading
    label: str | None = None
    groups: str | None = None

    def batches(self, purpose: Purpose, work: Callable[[Batch], R], workers: Workers) -> Iterator[R]:
        """`work` runs in the worker threads."""

        def task(path: str) -> Task[tuple[Batch, R]]:
            reader = _Reader(self, open_table(path, self.reading, self.model.columns, workers.notify), purpose)

            def of_block(block: Block) -> tuple[Batch, R]:
                batch = reader.batch(block)
                return batch, work(batch)

            return Task(reader.table, reader.wanted, of_block, len(self.model.classes))

        skipped, missing = Skipped(), Counter[str]()
        for done in stream(map(task, self.paths), workers):
            batch, result = done.result
            skipped, missing = skipped + batch.skipped, missing + batch.missing
            yield result
        if skipped.rows:
            workers.notify(skipped_notice(skipped))
        if missing:
            workers.notify(Notice(f"Missing cells were integrated out: {itemised(missing)}.", warning=True))


class _Reader:
    def __init__(self, data: LabelledData, table: Table, purpose: Purpose) -> None:
        self.model, self.table, self.purpose = data.model, table, purpose
        self.features = FeatureColumns(self.model, table)
        self.label = self._label_column(data.label)
        self.weights = self._weight_column()
        self.groups = None if data.groups is None else table.find([data.groups])[0]
        if self.groups is not None and self.groups in (*self.features.numbers, *self.features.texts, self.label):
            raise OptionError(f"The column '{data.groups}' is a feature or the label.", "Give `groups` another.")
        self.wanted = Wanted(
            [j for j in (*self.features.numbers, self.weights) if j is not None],
            [j for j in (*self.features.texts, self.label, self.groups) if j is not None],
        )

    def _label_column(self, given: str | None) -> int | None:
        """The named column or the model's own; for a model that has none, the one column that is no feature."""
        table, name = self.table, self.model.label if given is None else given
        others = sorted(set(range(len(table.columns))) - {*self.features.numbers, *self.features.texts})
        if name is None and len(others) == 1:
            return others[0]
        if self.purpose == "draw" and given is None and (name is None or not table.directory.matches(name)):
            return None
        if name is None:
            raise DataError(
                f"The model does not say which column of {table.name} is the label.", "Name it with `label`."
            )
        (found,) = table.find([name], "The true classes are needed: name their column with `label`.")
        if found not in others:
            raise OptionError(f"The column '{name}' is a feature.", "Give `label` another.")
        return found

    def _weight_column(self) -> int | None:
        name = self.model.training.weights if self.model.training else None
        if name is None or self.label is None or not (self.purpose == "refit" or self.table.directory.matches(name)):
            return None
        return self.table.find([name], "The model was trained with these weights, so `cv` needs them.")[0]

    def batch(self, block: Block) -> Batch:
        model, table, features = self.model, self.table, self.features.read(block)
        labels = Labels(model.classes[:1], np.zeros(len(block.x), int))
        if self.label is not None:
            labels = Labels.of(table, block, self.label, self.weights)
        known = positions(labels.classes, model.classes)
        if (known < 0).any():
            row = int(np.isin(labels.codes, np.flatnonzero(known < 0)).argmax())
            raise DataError(
                f"The model does not know the class '{labels.classes[labels.codes[row]]}'; "
                f"it knows {listed(model.classes, 30)}.",
                place=table.place(block.locate, row, self.label),
            )
        holes, groups = {} if self.purpose == "test" else dict(features.holes), None
        if self.groups is not None:
            groups = table.labels(block.texts[self.groups])
            holes[table.columns[self.groups]] = groups[1] < 0
        usable, skipped = labels.usable(holes)
        rows = Rows(model.classes, model.features, features.x, np.append(known, -1)[labels.codes], labels.weights)
        return Batch(
            rows if usable.all() else rows.take(usable),
            self.label is not None,
            (features.n_missing == 0)[usable],
            (groups[0], groups[1][usable]) if groups else None,
            features.missing if self.purpose == "test" else Counter(),
            skipped,
        )
