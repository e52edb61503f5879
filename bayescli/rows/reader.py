"""The one way from a block of a table to a `Dataset`, for training, scoring and measuring alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.checks.batch import NAMED_UNSEEN_LEVELS, MissingCells
from bayescli.checks.columns import unused_columns
from bayescli.errors import DataError, Place
from bayescli.limits import check_size
from bayescli.model.dataset import MISSING, UNSEEN, Dataset, recoded
from bayescli.model.roles import Roles
from bayescli.model.schema import Schema
from bayescli.names import Names, listed, positions, spelt_as
from bayescli.tables.frame import Coded
from bayescli.tables.table import MAX_LISTED_COLUMNS, Block, Request, Table


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads the columns that have a role. Levels and classes are a model's if it is given, and else the block's own."""

    table: Table
    roles: Roles
    schema: Schema | None = None
    classes: Names | None = None
    kept: Mapping[str, int] = field(default_factory=dict)  # the columns to copy, by their names in the output
    carries_kept: bool = True  # a caller that holds the table can take them from it

    @cached_property
    def places(self) -> dict[str, int]:
        """The position of each column that has a role."""
        roles = self.roles
        names = [*filter(None, (roles.label, roles.weights, roles.groups)), *roles.identifiers]
        places = {name: self.table.find([name])[0] for name in names}
        return places | dict(zip(roles.columns, self.table.find(roles.columns), strict=True))

    def request(self) -> Request:
        roles = self.roles
        numbers = [self.places[name] for name in (*roles.numeric, roles.weights) if name]
        texts = [self.places[name] for name in (*roles.coded, roles.label, roles.groups) if name]
        watched = unused_columns(self.table, roles).values()
        carried = list(self.kept.values()) if self.carries_kept else []
        return Request(numbers, [*texts, *watched], carried, [self.places[name] for name in roles.identifiers])

    def read(self, block: Block) -> Dataset:
        """Return every row of the block, numbered from its start."""
        self._check_logarithms(block)
        schema, codes = self._own_levels(block) if self.schema is None else self._known_levels(block, self.schema)
        classes, label = self._labels(block)
        values = block.x[:, : len(self.roles.numeric)]
        number = np.arange(len(values))
        rows = Dataset(schema, values, codes, number, classes, label, self._weights(block), self._groups(block))
        return rows if self.classes is None else self._with_known_classes(rows, self.classes, block)

    def identifiers(self, block: Block, rows: Indices) -> dict[str, Indices]:
        """Return the hashes of some rows' identifiers. Hashing those of all rows would be slow."""
        spelling = self.table.spelling
        return {name: spelling.hashes(block.sampled[self.places[name]](rows)) for name in self.roles.identifiers}

    def missing_cells(self, block: Block, rows: Dataset) -> MissingCells:
        """Return the cells that the rows lack, with some of the levels that the schema does not know."""
        missing = MissingCells(len(rows))
        if block.complete and not rows.schema.categories:
            return missing
        missing.by_column = rows.missing_by_column()
        for (column, known), codes in zip(rows.schema.categories.items(), rows.codes.T, strict=True):
            if column not in rows.schema.scores and (codes == UNSEEN).any():
                cells = self._levels(block, column)
                unseen = np.flatnonzero(positions(spelt_as(cells.names, known), known) < 0)[:NAMED_UNSEEN_LEVELS]
                missing.unseen.update({(column, cells.names[j]): int(cells.counts[j]) for j in unseen})
        return missing

    def _levels(self, block: Block, column: str) -> Coded:
        return self.table.spelling.levels(block.texts[self.places[column]])

    def _own_levels(self, block: Block) -> tuple[Schema, Indices]:
        columns = {name: self._levels(block, name) for name in self.roles.coded}
        schema = Schema(self.roles.numeric, {name: cells.names for name, cells in columns.items()})
        return schema, _side_by_side([cells.codes for cells in columns.values()], len(block.x))

    def _known_levels(self, block: Block, schema: Schema) -> tuple[Schema, Indices]:
        """A column for which the schema has neither levels nor scores keeps the block's own levels."""
        own_levels = {}
        columns = []
        for name, known in schema.categories.items():
            cells = self._levels(block, name)
            if known or name in schema.scores:
                columns.append(recoded(cells.codes, spelt_as(cells.names, known), known))
            else:
                own_levels[name] = cells.names
                columns.append(cells.codes)
        if own_levels:
            schema = replace(schema, categories={**schema.categories, **own_levels})
        return schema, _side_by_side(columns, len(block.x))

    def _labels(self, block: Block) -> tuple[Names, Indices]:
        if not self.roles.label:
            return (), np.full(len(block.x), MISSING)
        cells = self.table.spelling.labels(block.texts[self.places[self.roles.label]])
        check_size(len(cells.names), 0)
        return cells.names, cells.codes

    def _with_known_classes(self, rows: Dataset, classes: Names, block: Block) -> Dataset:
        spelt = rows.classes if self.table.options.exact_labels else spelt_as(rows.classes, classes)
        label = recoded(rows.label, spelt, classes)
        is_unknown = (label == UNSEEN) & (rows.weights != 0)
        if is_unknown.any():
            row = int(is_unknown.argmax())
            known = listed(classes, MAX_LISTED_COLUMNS)
            fact = f"The model does not know the class '{rows.classes[rows.label[row]]}'; it knows {known}."
            raise DataError(fact, place=self._place(block, row, self.roles.label))
        return replace(rows, classes=classes, label=np.maximum(label, MISSING))

    def _check_logarithms(self, block: Block) -> None:
        logged = self.roles.logged
        if not logged:
            return
        values = block.x[:, positions(logged, self.roles.numeric)]
        if (values <= 0).any():
            row, i = np.argwhere(values <= 0)[0].tolist()
            raise DataError(
                f"The value {values[row, i]:g} has no logarithm.",
                "Correct it, or train without `log`: `transform=auto` takes any number.",
                place=self._place(block, row, logged[i]),
            )

    def _weights(self, block: Block) -> Array | None:
        if self.roles.weights is None:
            return None
        weights = block.x[:, -1]
        if (weights < 0).any():
            row = int((weights < 0).argmax())
            place = self._place(block, row, self.roles.weights)
            raise DataError(f"The weight {weights[row]:g} is negative.", place=place)
        return weights

    def _groups(self, block: Block) -> Indices | None:
        return self.table.spelling.hashes(block.texts[self.places[self.roles.groups]]) if self.roles.groups else None

    def _place(self, block: Block, row: int, column: str) -> Place:
        return self.table.place(block.locate, row, self.places[column])


def _side_by_side(columns: Sequence[Indices], rows: int) -> Indices:
    codes = np.empty((rows, len(columns)), np.int32, order="F")
    for i, column in enumerate(columns):
        codes[:, i] = column
    return codes
