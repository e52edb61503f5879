"""The columns that a model reads, and the features that it makes of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.names import Names, positions


class Feature(NamedTuple):
    """A numeric column, the indicator of a level, a score of a column's levels, or the flag that it is missing."""

    column: str
    level: str | None = None
    is_flag: bool = False
    score: int | None = None  # counted from 1, or 0 for a column's only score

    @property
    def is_numeric(self) -> bool:
        return not self.is_binary and self.score is None

    @property
    def is_binary(self) -> bool:
        return self.level is not None or self.is_flag

    @property
    def name(self) -> str:
        if self.is_flag:
            return f"missing({self.column})"
        if self.score is not None:
            return f"score{self.score or ''}({self.column})"
        return self.column if self.level is None else f"{self.column}={self.level}"


Features = tuple[Feature, ...]


@dataclass(frozen=True)
class Schema:
    """The usual features are the numeric columns, an indicator for each level but the base, and then the flags.

    A column of many levels has scores in place of indicators. Such columns come last among the categories.
    """

    numeric: Names
    categories: Mapping[str, Names] = field(default_factory=dict)  # each column's levels, the base first
    flagged: Names = ()  # the columns whose being missing is a feature
    chosen: Features | None = None  # the features, if they are not the usual ones in the usual order
    scores: Mapping[str, Array] = field(default_factory=dict, compare=False)  # by column, as (levels, scores)

    @property
    def columns(self) -> Names:
        return (*self.numeric, *self.categories)

    @property
    def indicated(self) -> dict[str, Names]:
        """The levels of the columns that have indicators, and not scores."""
        return {column: levels for column, levels in self.categories.items() if column not in self.scores}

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
    def values_by_code(self) -> list[tuple[Indices, Array]]:
        """For each categorical column, its features and their values as (features, codes).

        The last two codes are those of an unseen level and of a missing cell.
        """
        return [
            (own, np.array([self._values(self.features[j]) for j in own], float).reshape(-1, len(levels) + 2))
            for levels, own in zip(self.categories.values(), self.features_by_column[len(self.numeric) :], strict=True)
        ]

    def score_features(self, column: str) -> Indices:
        own = self.features_by_column[self.columns.index(column)]
        return own[[self.features[j].score is not None for j in own]]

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
            scores={name: table for name, table in self.scores.items() if name in used},
        )

    def _values(self, feature: Feature) -> list[float]:
        """Return a feature's value for each level of its column, for an unseen level, and for a missing cell."""
        levels = self.categories[feature.column]
        if feature.score is not None:
            return [*self.scores[feature.column][:, max(feature.score - 1, 0)], 0, np.nan]
        by_level = [float(level == feature.level) for level in levels]
        return [*by_level, 0, 1] if feature.is_flag else [*by_level, np.nan, np.nan]

    def _features(self, first_level: int) -> Features:
        features = [Feature(column) for column in self.numeric]
        for column, levels in self.categories.items():
            if column in self.scores:
                count = self.scores[column].shape[1]
                features += [Feature(column, score=i + 1 if count > 1 else 0) for i in range(count)]
            else:
                features += [Feature(column, level) for level in levels[first_level:]]
        features += [Feature(column, is_flag=True) for column in self.flagged]
        return tuple(features)
