"""The two forms of rows: a `Dataset` has a table's columns, and a `Design` has a model's features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices, Mask, tallied
from bayescli.memo import remembered
from bayescli.model.schema import Features, Schema
from bayescli.model.transforms import Transforms, transformed
from bayescli.names import Names, positions, union

MISSING = -1  # the code of an empty cell
UNSEEN = -2  # the code of a level that the schema lacks


@dataclass(frozen=True, eq=False)
class Design:
    """Rows as a matrix of features, after any transforms."""

    classes: Names
    features: Features
    x: Array  # (rows, features), NaN where a feature is unknown
    label: Indices
    weight: Array | None = None

    @property
    def weights(self) -> Array:
        return np.ones(len(self.x)) if self.weight is None else self.weight

    def take(self, rows: Indices | Mask | slice) -> Design:
        weight = None if self.weight is None else self.weight[rows]
        return Design(self.classes, self.features, self.x[rows], self.label[rows], weight)

    def keeping(self, features: Indices) -> Design:
        return replace(self, features=tuple(self.features[j] for j in features), x=self.x[:, features])


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows as they were read, be they a block, a sample or a whole table."""

    schema: Schema
    values: Array  # (rows, numeric columns), NaN where missing
    codes: Indices  # (rows, categorical columns): each cell's place among its column's levels
    number: Indices  # each row's place in the input
    classes: Names
    label: Indices  # MISSING where there is none
    weight: Array | None = None
    group: Indices | None = None  # rows that share one repeat one another; MISSING for a row on its own
    stands_for: Array | None = None  # in a sample of weighted rows: each one's weight over its chance to be drawn
    identifiers: Mapping[str, Indices] = frozendict()  # in a sample: hashes of the columns that may name subjects

    def __len__(self) -> int:
        return len(self.values)

    @property
    def weights(self) -> Array:
        """How much of the input each row represents."""
        if self.stands_for is not None:
            return self.stands_for
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    @remembered
    def missing(self) -> Mask:
        """(rows, columns): where a cell is missing, or has a level that the schema lacks and cannot score as 0."""
        missing = np.isnan(self.values)
        if not self.schema.categories:
            return missing
        has_indicators = np.array([column not in self.schema.scores for column in self.schema.categories])
        return np.concatenate([missing, (self.codes == MISSING) | ((self.codes == UNSEEN) & has_indicators)], axis=1)

    @property
    def known_shares(self) -> Array | None:
        """The share of its columns that each row has, or None if every row is complete."""
        if not self.missing.any():
            return None
        return np.asarray(1 - np.count_nonzero(self.missing, axis=1) / len(self.schema.columns))

    @property
    def cells(self) -> Array:
        """The values, codes and label side by side, so that equal rows have equal bytes."""
        values = np.where(np.isnan(self.values), np.inf, self.values + 0.0)  # adding 0 turns -0 into 0
        return np.column_stack([values, self.codes, self.label])

    def missing_by_column(self) -> Counter[str]:
        """Count the missing cells of each column that has some."""
        return tallied(self.schema.columns, np.count_nonzero(self.missing, axis=0)) if self.missing.any() else Counter()

    def codes_of(self, column: str) -> Indices:
        return self.codes[:, list(self.schema.categories).index(column)]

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
            None if self.stands_for is None else self.stands_for[rows],
            {column: hashes[rows] for column, hashes in self.identifiers.items()},
        )

    def aligned(self, schema: Schema) -> Dataset:
        """Return the same rows in the columns and levels of another schema."""
        own = self.schema
        if schema is own:
            return self
        values = self.values
        if schema.numeric != own.numeric:
            values = values[:, positions(schema.numeric, own.numeric)]
        codes = self.codes
        if list(schema.categories.items()) != list(own.categories.items()):
            codes = np.empty((len(self), len(schema.categories)), np.int32, order="F")
            columns = zip(schema.categories, positions(schema.categories, own.categories), strict=True)
            for i, (column, j) in enumerate(columns):
                codes[:, i] = recoded(self.codes[:, j], own.categories[column], schema.categories[column])
        return replace(self, schema=schema, values=values, codes=codes)

    def with_classes(self, classes: Names) -> Dataset:
        """Return the same rows, with their labels counted among other classes."""
        if classes == self.classes:
            return self
        return replace(self, classes=classes, label=np.append(positions(self.classes, classes), MISSING)[self.label])

    def without_empty_classes(self) -> Dataset:
        """Drop the classes that have no row. Every row must have a label."""
        return self.with_classes(tuple(self.classes[k] for k in np.flatnonzero(np.bincount(self.label))))

    def without_unused_levels(self) -> Dataset:
        categories = {}
        for (column, levels), codes in zip(self.schema.categories.items(), self.codes.T, strict=True):
            categories[column] = tuple(levels[code] for code in np.unique(codes[codes >= 0]).tolist())
        return self.aligned(Schema(self.schema.numeric, categories)) if categories else self

    def design(self, transforms: Transforms) -> Design:
        features = self.schema.features
        x = transformed(self.matrix(), features, transforms)
        if self.schema.flagged:
            x[self.missing.all(axis=1)] = np.nan  # an empty row gets the priors, whatever its flags would say
        return Design(self.classes, features, x, self.label, self.weight)

    def matrix(self) -> Array:
        """Return (rows, features) before any transform, with NaN where a feature is unknown."""
        schema = self.schema
        if not (schema.categories or schema.flagged) and (schema.chosen is None or schema.names == schema.numeric):
            return self.values
        x = np.empty((len(self), len(schema.features)), order="F")
        for values, features in zip(self.values.T, schema.features_by_column, strict=False):
            for j in features:
                x[:, j] = np.isnan(values) if schema.features[j].is_flag else values
        for codes, (features, by_code) in zip(self.codes.T, schema.values_by_code, strict=True):
            x.T[features] = by_code.take(codes, axis=1)
        return x

    @staticmethod
    def joined(parts: Sequence[Dataset]) -> Dataset:
        """Join rows in the columns that all the parts have, with every level and class of any."""
        if len(parts) == 1:
            return parts[0]
        schemas = [part.schema for part in parts]
        shared = [name for name in schemas[0].categories if all(name in schema.categories for schema in schemas)]
        schema = Schema(schemas[0].numeric, {c: union(*(schema.categories[c] for schema in schemas)) for c in shared})
        classes = union(*(part.classes for part in parts))
        parts = [part.aligned(schema).with_classes(classes) for part in parts]
        groups = [part.group for part in parts if part.group is not None]
        identifying = [column for column in parts[0].identifiers if all(column in part.identifiers for part in parts)]
        own_weights = [np.ones(len(part)) if part.weight is None else part.weight for part in parts]
        return Dataset(
            schema,
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.number for part in parts]),
            classes,
            np.concatenate([part.label for part in parts]),
            np.concatenate(own_weights) if any(p.weight is not None for p in parts) else None,
            np.concatenate(groups) if groups else None,
            np.concatenate([p.weights for p in parts]) if any(p.stands_for is not None for p in parts) else None,
            {column: np.concatenate([part.identifiers[column] for part in parts]) for column in identifying},
        )


def recoded(codes: Indices, levels: Names, new_levels: Names) -> Indices:
    """Turn places among some levels into places among others."""
    places = positions(levels, new_levels)
    return np.asarray(np.r_[np.where(places < 0, UNSEEN, places), UNSEEN, MISSING][codes])
