"""What `classify` says of each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, log_sum_exp, members
from bayescli.model.dataset import Dataset
from bayescli.model.evidence import evidence
from bayescli.model.model import Model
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
        """The names of the columns that it gives."""
        schema = self.model.schema
        values = np.empty((0, len(schema.numeric)))
        codes = np.empty((0, len(schema.categories)), int)
        no_rows = Dataset(schema, values, codes, number=np.empty(0, int), classes=(), label=np.empty(0, int))
        return tuple(self.predict(no_rows).columns)

    def predict(self, rows: Dataset, log_likelihoods: Array | None = None) -> Predictions:
        """Score rows by the model, unless they come with log likelihoods from models that had not seen them."""
        model = self.model
        z = model.design(rows).x
        if log_likelihoods is None:
            log_likelihoods = model.log_likelihoods_at(z, rows.known_shares if model.calibration else None)
        posteriors = model.rule.posteriors(log_likelihoods)
        best = model.rule.decide(posteriors)

        columns = self._by_class("p", posteriors)
        if self.details:
            columns |= self._details(rows, z, posteriors, best)
        if self.canonical:
            coefficients, constants = self.canonical
            columns |= {f"cv{i}": scores for i, scores in enumerate((z @ coefficients + constants).T, start=1)}
        if self.reasons:
            columns |= self._reasons(rows, z, best, self._runners_up(log_likelihoods, posteriors, best))

        undecided = np.zeros(len(rows), bool)
        if self.min_posterior is not None:
            undecided |= _of_each_row(posteriors, best) < self.min_posterior
        if self.min_typicality is not None:
            undecided |= self._typicality_of(z, best) < self.min_typicality
        decisions = np.where(undecided, len(model.classes), best) if undecided.any() else best
        return Predictions(decisions, {"decision": Choices(model.classes, decisions), **columns})

    def _by_class(self, prefix: str, values: Array) -> dict[str, Column]:
        return {f"{prefix}_{name}": column for name, column in zip(self.model.classes, values.T, strict=True)}

    @cached_property
    def _typicality(self) -> Typicality:
        return Typicality(self.model)

    def _typicality_of(self, z: Array, classes: Indices) -> Array:
        distances2, known = self._typicality.distances2(z)
        tails = np.empty(len(classes))
        for k, rows in enumerate(members(classes, len(self.model.classes))):
            tails[rows] = self._typicality.tail(distances2[rows, k], known[rows], k)
        return tails

    @np.errstate(over="ignore", invalid="ignore")
    def _details(self, rows: Dataset, z: Array, posteriors: Array, best: Indices) -> dict[str, Column]:
        model = self.model
        log_f = model.densities.log_densities(z)
        if model.transforms:
            log_f += log_jacobian(rows.matrix(), model.schema.features, model.transforms)[:, None]
        distances2, known = self._typicality.distances2(z)
        tails = np.array([self._typicality.tail(column, known, k) for k, column in enumerate(distances2.T)]).T
        return {
            **self._by_class("log_discriminant", model.calibrated(log_f, rows.known_shares) + model.rule.log_priors),
            **self._by_class("risk", model.rule.risks(posteriors)),
            "log_density": log_sum_exp((log_f + model.rule.log_priors).T),
            "n_missing": np.count_nonzero(rows.missing, axis=1),
            "distance2": _of_each_row(distances2, best),
            "typicality": _of_each_row(tails, best),
            **self._by_class("distance2", distances2),
            **self._by_class("typicality", tails),
        }

    def _runners_up(self, log_likelihoods: Array, posteriors: Array, best: Indices) -> Indices:
        rule = self.model.rule
        if rule.costs is None:  # from the logarithms, as posteriors may have underflowed
            drawbacks = -np.maximum(rule.log_joint(log_likelihoods), np.finfo(float).min)
        else:
            drawbacks = rule.regrets(posteriors)
        drawbacks[np.arange(len(best)), best] = np.inf
        return np.asarray(drawbacks.argmin(axis=1))

    def _reasons(self, rows: Dataset, z: Array, best: Indices, rivals: Indices) -> dict[str, Column]:
        schema = self.model.schema
        with np.errstate(over="ignore", invalid="ignore"):
            weights = evidence(self.model, z, ~rows.missing, best, rivals)
        # A column that a row lacks says nothing, unless its being missing does.
        silent = rows.missing & ~np.isin(schema.columns, schema.flagged)
        weights[silent | np.isnan(weights) | rows.missing.all(axis=1, keepdims=True)] = -np.inf
        columns: dict[str, Column] = {}
        for rank in range(1, self.reasons + 1):
            reason = weights.argmax(axis=1)
            weight = _of_each_row(weights, reason)
            none_left = weight == -np.inf
            columns[f"reason_{rank}"] = Choices(schema.columns, np.where(none_left, len(schema.columns), reason))
            columns[f"evidence_{rank}"] = np.where(none_left, np.nan, weight)
            weights[np.arange(len(rows)), reason] = -np.inf
        return columns


def _of_each_row(values: Array, columns: Indices) -> Array:
    return values[np.arange(len(values)), columns]
