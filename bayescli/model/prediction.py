"""What `classify` says of each row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, log_sum_exp, members
from bayescli.model.dataset import Dataset
from bayescli.model.evidence import evidence
from bayescli.model.model import Model, Points
from bayescli.model.transforms import log_jacobian
from bayescli.model.typicality import Typicality
from bayescli.names import Names


@dataclass(frozen=True, eq=False)
class Choices:
    """A column of text, as each row's place among some names. One past the last is an empty cell."""

    names: Names
    codes: Indices


Column = Array | Indices | Choices


@dataclass(frozen=True, eq=False)
class Predictions:
    decisions: Indices  # one past the last class for a row that is left undecided
    columns: dict[str, Column]  # the decision first


@dataclass(frozen=True, eq=False)
class Predictor:
    model: Model
    details: bool = False
    min_posterior: float | None = None
    min_typicality: float | None = None
    reasons: int = 0
    canonical: tuple[Array, Array] | None = None  # coefficients and constants

    @cached_property
    def names(self) -> Names:
        """Of the columns."""
        schema = self.model.schema
        values, codes = np.empty((0, len(schema.numeric))), np.empty((0, len(schema.categories)), int)
        return tuple(self.predict(Dataset(schema, values, codes, np.empty(0, int), (), np.empty(0, int))).columns)

    def predict(self, rows: Dataset, log_likelihoods: Array | None = None) -> Predictions:
        """By the model, unless the rows have log likelihoods from models that had not seen them."""
        model, points = self.model, self.model.points(rows)
        posteriors = model.rule.posteriors(
            model.log_likelihoods(points) if log_likelihoods is None else log_likelihoods
        )
        best = model.rule.decide(posteriors)
        columns, undecided = self._by_class("p", posteriors), np.zeros(len(rows), bool)
        if self.min_posterior is not None:
            undecided |= _of_each_row(posteriors, best) < self.min_posterior
        if self.details:
            columns |= self._details(rows, points, posteriors, best)
        if self.min_typicality is not None:
            undecided |= self._typicality_of(points, best) < self.min_typicality
        if self.canonical:
            columns |= self._canonical_scores(points.z, *self.canonical)
        if self.reasons:
            columns |= self._reasons(rows, points, posteriors, best)
        decisions = np.where(undecided, len(model.classes), best) if undecided.any() else best
        return Predictions(decisions, {"decision": Choices(model.classes, decisions), **columns})

    def _by_class(self, prefix: str, values: Array) -> dict[str, Column]:
        return {f"{prefix}_{name}": column for name, column in zip(self.model.classes, values.T, strict=True)}

    @cached_property
    def _typicality(self) -> Typicality:
        return Typicality(self.model)

    def _typicality_of(self, points: Points, classes: Indices) -> Array:
        (distances2, known), tails = self._typicality.distances2(points.z), np.empty(len(classes))
        for k, rows in enumerate(members(classes, len(self.model.classes))):
            tails[rows] = self._typicality.tail(distances2[rows, k], known[rows], k)
        return tails

    @np.errstate(over="ignore", invalid="ignore")
    def _details(self, rows: Dataset, points: Points, posteriors: Array, best: Indices) -> dict[str, Column]:
        model, rule = self.model, self.model.rule
        log_f = model.densities.log_densities(points.z)
        if model.transforms:
            log_f += log_jacobian(rows.matrix(), model.schema.features, model.transforms)[:, None]
        distances2, known = self._typicality.distances2(points.z)
        tails = np.array([self._typicality.tail(column, known, k) for k, column in enumerate(distances2.T)]).T
        return {
            **self._by_class("log_discriminant", model.calibrated(log_f, points.known) + rule.log_priors),
            **self._by_class("risk", rule.risks(posteriors)),
            "log_density": log_sum_exp((log_f + rule.log_priors).T),
            "n_missing": np.count_nonzero(rows.holes, axis=1),
            "distance2": _of_each_row(distances2, best),
            "typicality": _of_each_row(tails, best),
            **self._by_class("distance2", distances2),
            **self._by_class("typicality", tails),
        }

    def _canonical_scores(self, z: Array, coefficients: Array, constants: Array) -> dict[str, Column]:
        return {f"cv{i}": scores for i, scores in enumerate((z @ coefficients + constants).T, start=1)}

    def _reasons(self, rows: Dataset, points: Points, posteriors: Array, best: Indices) -> dict[str, Column]:
        model, every_row = self.model, np.arange(len(rows))
        if model.rule.costs is None:  # from the logarithms, as posteriors may have underflowed
            drawbacks = -np.maximum(model.rule.log_joint(model.log_likelihoods(points)), -1e308)
        else:
            drawbacks = model.rule.regrets(posteriors)
        drawbacks[every_row, best] = np.inf
        with np.errstate(over="ignore", invalid="ignore"):
            weights = evidence(model, points, 1.0 * ~rows.holes, best, drawbacks.argmin(axis=1))
        # A column that a row lacks says nothing, unless its being missing does.
        silent = rows.holes & ~np.isin(model.schema.columns, model.schema.flagged)
        weights[silent | np.isnan(weights) | rows.holes.all(axis=1, keepdims=True)] = -np.inf
        columns: dict[str, Column] = {}
        for rank in range(1, self.reasons + 1):
            reason = weights.argmax(axis=1)
            weight = weights[every_row, reason]
            weights[every_row, reason], none_left = -np.inf, weight == -np.inf
            columns[f"reason_{rank}"] = Choices(model.schema.columns, np.where(none_left, weights.shape[1], reason))
            columns[f"evidence_{rank}"] = np.where(none_left, np.nan, weight)
        return columns


def _of_each_row(values: Array, columns: Indices) -> Array:
    return values[np.arange(len(values)), columns]
