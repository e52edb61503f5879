"""All that training keeps of its input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bayescli.errors import Place
from bayescli.fit.moments import Moments
from bayescli.fit.sample import Sample
from bayescli.model.model import indicator
from bayescli.names import Names, in_class_order


@dataclass(frozen=True)
class Roles:
    """What each column is for."""

    label: str
    numeric: Names
    categorical: Names = ()
    weights: str | None = None
    label_guessed: bool = False
    features_named: bool = False
    left_out: Mapping[str, str] = field(default_factory=dict)  # and why
    idle: Mapping[str, float] = field(default_factory=dict)  # left out for holding only this value (or NaN) so far


@dataclass(frozen=True)
class Skipped:
    """Rows that lack something."""

    by_class: Counter[str] = field(default_factory=Counter)
    by_column: Counter[str] = field(default_factory=Counter)
    unlabelled: int = 0

    @property
    def rows(self) -> int:
        return self.by_class.total() + self.unlabelled

    def __add__(self, other: Skipped) -> Skipped:
        return Skipped(
            self.by_class + other.by_class, self.by_column + other.by_column, self.unlabelled + other.unlabelled
        )


@dataclass(frozen=True, eq=False)
class Summary:
    roles: Roles
    moments: Moments  # with an indicator for every level, as the base is not known until the end
    sample: Sample
    skipped: Skipped
    first_seen: Mapping[str, Place]  # of each class

    def rekeyed(self, seed: int) -> Summary:
        return replace(self, sample=Sample.rekeyed(self.sample.rows, self.sample.population, seed))

    def levels(self, column: str) -> Names:
        prefix, numeric = indicator(column, ""), set(self.roles.numeric)
        names = (name for name in self.moments.features if name.startswith(prefix) and name not in numeric)
        return in_class_order(name.removeprefix(prefix) for name in names)

    def arranged(self, roles: Roles) -> Summary:
        """With the classes in order, and the features of these roles in theirs."""
        classes = in_class_order(self.moments.classes)
        indicators = (indicator(column, level) for column in roles.categorical for level in self.levels(column))
        features = (*roles.numeric, *indicators)
        moments = self.moments.aligned(classes, features)
        sample = Sample(self.sample.rows.aligned(classes, features), self.sample.keys, moments.rows)
        return replace(self, roles=roles, moments=moments, sample=sample)
