"""The columns that a model reads, and the features that it makes of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.names import Names, positions


class Feature(NamedTuple):
    """A numeric column, the indicator of one level of a categorical column, or the flag that a column is missing."""

    column: str
    level: str | None = None
    is_flag: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.level is None and not self.is_flag

    @property
    def is_binary(self) -> bool:
        return self.level is not None or self.is_flag

    def values(self, levels: Names) -> list[float]:
        """Return its value for each level of its column, then for an unseen level, and last for a missing cell."""
        by_level = [float(level == self.level) for level in levels]
        return [*by_level, 0, 1] if self.is_flag else [*by_level, np.nan, np.nan]

    @property
    def name(self) -> str:
        if self.is_flag:
            return f"missing({self.column})"
        return self.column if self.level is None else f"{self.column}={self.level}"


Features = tuple[Feature, ...]


@dataclass(frozen=True)
class Schema:
    """The usual features are the numeric columns, an indicator for each level but the base, and then the flags."""

    numeric: Names
    categories: Mapping[str, Names] = field(default_factory=dict)  # each column's levels, the base first
    flagged: Names = ()  # the columns whose being missing is a feature
    chosen: Features | None = None  # the features, if they are not the usual ones in the usual order

    @property
    def columns(self) -> Names:
        return (*self.numeric, *self.categories)

    @cached_property
    def features(self) -> Features:
        return self._features(first_level=1) if self.chosen is None else self.chosen

    @cached_property
    def names(self) -> Names:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def numeric_features(self) -> Indices:
        return np.flatnonzero([feature.is_numeric for feature in self.features])

    @cached_property
    def owners(self) -> Indices:
        """The column of each feature."""
        return positions((feature.column for feature in self.features), self.columns)

    @cached_property
    def features_by_column(self) -> list[Indices]:
        return members(self.owners, len(self.columns))

    @cached_property
    def indicators(self) -> list[tuple[Indices, Array]]:
        """For each categorical column, its features and their values as (features, codes).

        The last two codes are those of an unseen level and of a missing cell.
        """
        by_column = zip(self.categories.values(), self.features_by_column[len(self.numeric) :], strict=True)
        return [(own, self._indicator_values(own, levels)) for levels, own in by_column]

    def with_base_levels(self) -> Schema:
        """Return the schema with an indicator for every level, which serves until the base is known."""
        return replace(self, chosen=self._features(first_level=0)) if self.categories else self

    def keeping(self, features: Iterable[int]) -> Schema:
        """Return the schema of those features, and of the columns that they need."""
        kept = tuple(self.features[j] for j in features)
        used = {feature.column for feature in kept}
        flagged = tuple(feature.column for feature in kept if feature.is_flag)
        return replace(self.only(used), flagged=flagged, chosen=kept)

    def only(self, columns: Iterable[str]) -> Schema:
        """Return the schema of those columns, with their usual features and no flags."""
        used = set(columns)
        return Schema(
            tuple(name for name in self.numeric if name in used),
            {name: levels for name, levels in self.categories.items() if name in used},
        )

    def _indicator_values(self, features: Indices, levels: Names) -> Array:
        return np.array([self.features[j].values(levels) for j in features], float).reshape(-1, len(levels) + 2)

    def _features(self, first_level: int) -> Features:
        features = [Feature(column) for column in self.numeric]
        for column, levels in self.categories.items():
            features += [Feature(column, level) for level in levels[first_level:]]
        features += [Feature(column, is_flag=True) for column in self.flagged]
        return tuple(features)
