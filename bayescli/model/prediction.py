"""What `classify` says of each row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.model.densities import Densities
from bayescli.model.model import Model
from bayescli.names import Names, positions
from bayescli.theory.significance import chi_square_tail


@dataclass(frozen=True, eq=False)
class Scores:
    decisions: Indices  # one past the last class for a rejected row
    numbers: list[Array | Indices]  # the output columns that follow the decision


@dataclass(frozen=True, eq=False)
class Scorer:
    model: Model
    details: bool = False
    min_posterior: float | None = None
    min_typicality: float | None = None

    @property
    def columns(self) -> Names:
        prefixes = ("p", "log_discriminant", "risk") if self.details else ("p",)
        by_class = [f"{prefix}_{name}" for prefix in prefixes for name in self.model.classes]
        by_row = ("log_density", "n_missing", "distance2", "typicality") if self.details else ()
        return ("decision", *by_class, *by_row)

    def score(self, x: Array, n_missing: Indices) -> Scores:
        rule = self.model.rule
        posteriors = self.model.posteriors(x)
        decisions = rule.decide(posteriors)
        numbers: list[Array | Indices] = list(posteriors.T)
        rejected = np.zeros(len(x), bool)
        if self.min_posterior is not None:
            rejected |= posteriors[np.arange(len(x)), decisions] < self.min_posterior
        if self.details or self.min_typicality is not None:
            distance2, typicality = self._typicality(x, decisions)
            rejected |= typicality < (self.min_typicality or 0)
            if self.details:
                joint = self.model.densities.log_densities(x) + rule.log_priors
                # p(x) = π_k f_k(x) / P(k | x) for any k, and the likeliest loses no digits.
                log_density = joint.max(axis=1) - np.log(posteriors.max(axis=1))
                numbers += [*joint.T, *rule.risks(posteriors).T, log_density, n_missing, distance2, typicality]
        decisions[rejected] = len(self.model.classes)
        return Scores(decisions, numbers)

    @cached_property
    def _numeric(self) -> tuple[Indices, Densities]:
        model = self.model
        features = positions(model.numeric_features, model.features)
        return features, model.densities.marginal(features) if model.categories and len(features) else model.densities

    @np.errstate(over="ignore")
    def _typicality(self, x: Array, decisions: Indices) -> tuple[Array, Array]:
        """The squared distance to the decided class and its chi-square tail, over the numeric features a row has."""
        features, densities = self._numeric
        distance2 = np.zeros(len(x))
        x = x[:, features] if self.model.categories else x
        for k, rows in enumerate(members(decisions, len(densities)) if len(features) else []):
            distance2[rows] = densities[k].distance2(x[rows])
        known = len(features) - np.isnan(x).sum(axis=1)
        return np.where(known > 0, distance2, 0), np.where(
            known > 0, chi_square_tail(distance2, np.maximum(known, 1)), np.nan
        )
