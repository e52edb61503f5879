"""Tables read in a model's own terms: its columns, its levels and its classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from bayescli.errors import DataError, OptionError
from bayescli.jobs.data.reader import RowReader, respelt
from bayescli.model.dataset import MISSING, UNSEEN, Dataset
from bayescli.model.model import Model
from bayescli.model.schema import Schema
from bayescli.names import counted, itemised, listed, positions, spelt_as
from bayescli.tables.table import Block, Request, Table

Purpose = Literal["score", "test", "refit", "draw"]
"""Scoring needs no labels, a refit needs all that training did, and a drawing uses labels if there are any."""


@dataclass
class MissingCells:
    rows: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    unseen: Counter[tuple[str, str]] = field(default_factory=Counter)  # a few examples, by column and level

    def add(self, other: MissingCells) -> None:
        self.rows += other.rows
        self.by_column += other.by_column
        if len(self.unseen) < 10:
            self.unseen += other.unseen

    def in_words(self, by_column: Counter[str] | None = None) -> str:
        examples = ", ".join(f"'{level}' in '{column}'" for (column, level), _ in self.unseen.most_common(3))
        unseen = f" Categories unseen in training count as missing: {examples}." if examples else ""
        return f"{itemised(by_column or self.by_column)}.{unseen}"


class ModelReader:
    def __init__(
        self, model: Model, table: Table, purpose: Purpose, label: str | None = None, groups: str | None = None
    ) -> None:
        self.model, self.table, self.purpose = model, table, purpose
        self.schema = schema_for_refit(model) if purpose == "refit" else model.schema
        logged = (
            model.training.steps.log if purpose == "refit" and model.training and model.training.steps else model.logged
        )
        self._reader = RowReader(table, self.schema.numeric, tuple(self.schema.categories), logged)
        try:
            self.places = self._reader.places
            self._check_width()
            if purpose != "score" and (found := self._label_column(label)) is not None:
                weights, grouped_by = self._weight_column(), self._group_column(groups, found)
                self._reader = replace(self._reader, label=found, weights=weights, groups=grouped_by)
        except BaseException:
            table.close()
            raise
        self.has_labels = self._reader.label is not None

    def request(self, carried: Sequence[int] = ()) -> Request:
        return self._reader.request(carried)

    def read(self, block: Block) -> tuple[Dataset, MissingCells]:
        """Every row of the block."""
        missing, levels = MissingCells(len(block.x)), self._reader.levels(block)
        rows = self._reader.rows(block, {})
        codes = np.empty((len(rows), len(levels)), np.int16, order="F")
        for i, (column, known) in enumerate(self.schema.categories.items()):
            cells = respelt(levels[column], known)
            places = positions(cells.names, known)
            codes[:, i] = np.append(np.where(places < 0, UNSEEN, places), MISSING)[cells.codes]
            missing.unseen.update(
                {(column, cells.names[j]): int(cells.counts[j]) for j in np.flatnonzero(places < 0)[:3]}
            )
        rows = replace(rows, schema=self.schema, codes=codes)
        if self.has_labels:
            rows = self._with_known_classes(rows, block)
        if (levels or not block.complete) and rows.missing.any():
            counts = np.count_nonzero(rows.missing, axis=0).tolist()
            missing.by_column = +Counter(dict(zip(self.schema.columns, counts, strict=True)))
        return rows, missing

    def _with_known_classes(self, rows: Dataset, block: Block) -> Dataset:
        classes = self.model.classes
        places = positions(
            rows.classes if self.table.options.exact_labels else spelt_as(rows.classes, classes), classes
        )
        if (places < 0).any() and (
            unknown := np.isin(rows.label, np.flatnonzero(places < 0)) & (rows.weights != 0)
        ).any():
            row = int(unknown.argmax())
            raise DataError(
                f"The model does not know the class '{rows.classes[rows.label[row]]}'; it knows {listed(classes, 30)}.",
                place=self.table.place(block.locate, row, self._reader.label),
            )
        return replace(rows, classes=classes, label=np.append(places, MISSING).take(rows.label))

    def _check_width(self) -> None:
        """Columns with no names go by position, so the table must be as wide as in training, or lack only its end."""
        trained, width = self.model.training and self.model.training.headerless_columns, len(self.table.columns)
        if trained and self.table.headerless:
            label_is_last = self.model.label == f"x{trained}"
            if width > trained or width < trained - label_is_last:
                raise DataError(
                    f"{self.table.name} has no header and {counted(width, 'column')}, but the model was trained on "
                    f"{trained}, so they may not line up.",
                    "Give it the columns of the training table, or add a header such as x1,x2.",
                )

    def _label_column(self, given: str | None) -> int | None:
        """The named column or the model's own; for a model that has none, the one column that is no feature."""
        table, name = self.table, self.model.label if given is None else given
        others = sorted(set(range(len(table.columns))) - set(self.places.values()))
        if name is None and len(others) == 1:
            return others[0]
        if self.purpose == "draw" and given is None and (name is None or not table.index.matches(name)):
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
        if name is None or not (self.purpose == "refit" or self.table.index.matches(name)):
            return None
        return self.table.find([name], "The model was trained with these weights, so `cv` needs them.")[0]

    def _group_column(self, given: str | None, label: int) -> int | None:
        name = given or trained_groups(self.model)
        if name is None or self.purpose != "refit":
            return None
        (found,) = self.table.find(
            [name], "" if given else "The model was trained with these groups, so `cv` needs them."
        )
        if found in (*self.places.values(), label):
            raise OptionError(
                f"The column '{name}' is a feature or the label.", "Give `groups` another, or train with it."
            )
        return found


def schema_for_refit(model: Model) -> Schema:
    """Each fold chooses its own flags, and selects again from all the candidates."""
    if model.training and (candidates := model.training.candidates):
        return Schema(candidates.numeric, candidates.categories)
    return model.schema.only(model.schema.columns)


def trained_groups(model: Model) -> str | None:
    return model.training.steps.groups if model.training and model.training.steps else None
