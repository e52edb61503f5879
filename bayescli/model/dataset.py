"""The one form of rows past the reading of tables: a block, a sample or a fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.model.schema import Schema
from bayescli.names import Names, positions, union

MISSING, UNSEEN = -1, -2  # as the code of a level


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    values: Array  # (rows, numeric columns), NaN where missing
    codes: Indices  # (rows, categorical columns): each cell's place among its column's levels
    number: Indices  # each row's place in the input
    classes: Names
    label: Indices  # MISSING where there is none
    weight: Array | None = None
    group: Indices | None = None  # rows that share one repeat one another; MISSING for a row on its own

    def __len__(self) -> int:
        return len(self.values)

    @property
    def weights(self) -> Array:
        return np.ones(len(self)) if self.weight is None else self.weight

    @cached_property
    def holes(self) -> Mask:
        """(rows, columns): where a cell is missing, or has a level that the schema lacks."""
        holes = np.isnan(self.values)
        return np.concatenate([holes, self.codes < 0], axis=1) if self.schema.categories else holes

    def take(self, rows: Indices | Mask | slice) -> Dataset:
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return Dataset(
            self.schema,
            self.values[rows],
            self.codes[rows],
            self.number[rows],
            self.classes,
            self.label[rows],
            None if self.weight is None else self.weight[rows],
            None if self.group is None else self.group[rows],
        )

    def aligned(self, schema: Schema, classes: Names | None = None) -> Dataset:
        """The same rows in the columns and levels of another schema, and under other classes."""
        own, values, codes, label = self.schema, self.values, self.codes, self.label
        if schema.numeric != own.numeric:
            values = values[:, positions(schema.numeric, own.numeric)]
        if list(schema.categories.items()) != list(own.categories.items()):
            codes = np.empty((len(self), len(schema.categories)), np.int16, order="F")
            for i, j in enumerate(positions(schema.categories, own.categories)):
                column = schema.columns[len(schema.numeric) + i]
                places = positions(own.categories[column], schema.categories[column])
                codes[:, i] = np.r_[np.where(places < 0, UNSEEN, places), UNSEEN, MISSING][self.codes[:, j]]
        if classes is not None and classes != self.classes:
            label = np.append(positions(self.classes, classes), MISSING)[label]
        return replace(
            self,
            schema=schema,
            values=values,
            codes=codes,
            classes=self.classes if classes is None else classes,
            label=label,
        )

    def occurring_schema(self) -> Schema:
        """Without the levels that no row has, and the columns that then say nothing: one value, and no holes."""
        lowest, highest = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        varies = (lowest < highest) | ((lowest == highest) & np.isnan(self.values).any(axis=0))
        categories = {
            column: tuple(levels[code] for code in np.unique(codes) if code >= 0)
            for (column, levels), codes in zip(self.schema.categories.items(), self.codes.T, strict=True)
        }
        numeric = tuple(name for name, kept in zip(self.schema.numeric, varies, strict=True) if kept)
        return Schema(numeric, {column: levels for column, levels in categories.items() if len(levels) > 1})

    def matrix(self) -> Array:
        """(rows, features), NaN where a feature is unknown."""
        schema = self.schema
        if not (schema.categories or schema.flagged) and (schema.chosen is None or schema.names == schema.numeric):
            return self.values
        x = np.empty((len(self), len(schema.features)), order="F")
        column_of = {name: j for j, name in enumerate(schema.columns)}
        for j, feature in enumerate(schema.features):
            i = column_of[feature.column]
            if i < len(schema.numeric):
                x[:, j] = np.isnan(self.values[:, i]) if feature.is_flag else self.values[:, i]
                continue
            levels, codes = schema.categories[feature.column], self.codes[:, i - len(schema.numeric)]
            by_code = [level == feature.level for level in levels]
            x[:, j] = np.array([*by_code, *((0, 1) if feature.is_flag else (np.nan, np.nan))], float).take(codes)
        return x

    @staticmethod
    def joined(parts: Sequence[Dataset]) -> Dataset:
        """In the columns that all have, with every level and class of any."""
        if len(parts) == 1:
            return parts[0]
        schemas, classes = [part.schema for part in parts], union(*(part.classes for part in parts))
        shared = [name for name in schemas[0].categories if all(name in schema.categories for schema in schemas)]
        schema = Schema(schemas[0].numeric, {c: union(*(schema.categories[c] for schema in schemas)) for c in shared})
        parts = [part.aligned(schema, classes) for part in parts]
        groups = [part.group for part in parts if part.group is not None]
        return Dataset(
            schema,
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.number for part in parts]),
            classes,
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.weights for part in parts]) if any(p.weight is not None for p in parts) else None,
            np.concatenate(groups) if groups else None,
        )
