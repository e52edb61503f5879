"""A classifier, with the names of its classes and features and the record of its training."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.fit.blend import Blend, Estimate
from bayescli.fit.search import HeldOut
from bayescli.model.densities import Densities
from bayescli.model.preferences import Preferences
from bayescli.model.rule import Loss, Rule
from bayescli.names import Names
from bayescli.theory.significance import BoxM


@dataclass(frozen=True)
class Training:
    estimate: Estimate  # as asked for
    blend: Blend  # as used
    weights: str | None = None
    leave_one_out: HeldOut | None = None
    compared: Mapping[str, Loss | None] | None = None
    wilks_lambda: float | None = None
    box_m: BoxM | None = None


@dataclass(frozen=True, eq=False)
class Model:
    classes: Names
    features: Names
    densities: Densities
    rule: Rule
    label: str | None = None
    counts: Array | None = None
    categories: Mapping[str, Names] = field(default_factory=dict)  # a column's levels, the base first
    training: Training | None = None

    @cached_property
    def numeric_features(self) -> Names:
        indicators = {indicator(column, level) for column, levels in self.categories.items() for level in levels}
        return tuple(feature for feature in self.features if feature not in indicators)

    @property
    def columns(self) -> Names:
        """The columns that a table must have."""
        return (*self.numeric_features, *self.categories)

    def posteriors(self, x: Array) -> Array:
        return self.rule.posteriors(self.densities.log_likelihoods(x))

    def decide(self, x: Array) -> Indices:
        return self.rule.decide(self.posteriors(x))

    def preferring(self, preferences: Preferences) -> Model:
        return replace(self, rule=preferences.applied_to(self.rule, self.classes))

    def among(self, classes: Indices) -> Model:
        """The model of some classes alone."""
        return replace(
            self,
            classes=tuple(self.classes[k] for k in classes),
            densities=Densities([self.densities[k] for k in classes]),
            rule=self.rule.among(classes),
            counts=None if self.counts is None else self.counts[classes],
            training=None,
        )

    def marginal(self, features: Indices) -> Model:
        """The model of some features alone."""
        names = tuple(self.features[j] for j in features)
        categories = {
            column: levels
            for column, levels in self.categories.items()
            if any(indicator(column, level) in names for level in levels)
        }
        densities = self.densities.marginal(features)
        return replace(self, features=names, densities=densities, categories=categories, training=None)

    @property
    def pooling_weights(self) -> Array:
        """Each class's part in the pooled covariance: its divisor if that is known, else its prior."""
        if self.counts is None:
            return self.rule.priors
        divisors = self.counts - (0 if self.training and self.training.blend.mle else 1)
        return np.maximum(divisors, 0) if (divisors > 0).any() else self.rule.priors


def indicator(column: str, level: str) -> str:
    return f"{column}={level}"
