"""Turning the log likelihoods of held-out rows into figures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import TINY, Array, Indices, quotient, sums_by
from bayescli.figures.intervals import effective_rows, wilson_interval
from bayescli.figures.ranking import placements
from bayescli.fit import tuning
from bayescli.fit.held_out import Folds
from bayescli.model.rule import Rule
from bayescli.model.training import Compared, HeldOut


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Every figure weighs each class by its prior."""

    rule: Rule
    label: Indices
    weights: Array
    units: Indices  # from 0; the rows of one unit repeat one another
    method: str

    @classmethod
    def of(cls, rule: Rule, folds: Folds) -> Scorecard:
        return cls(rule, folds.rows.label[folds.scored], folds.rows.weights[folds.scored], folds.units, folds.method)

    def outcomes(self, log_likelihoods: Array) -> Array:
        """Return (4, rows): whether each decision is wrong, what it costs, the log loss, and the part in the AUC."""
        posteriors = self.rule.posteriors(log_likelihoods)
        return np.array([*self._losses(posteriors), placements(posteriors, self.label, self._shares + TINY)])

    def compared(self, log_likelihoods: Array) -> Compared:
        return Compared(*(self._losses(self.rule.posteriors(log_likelihoods)) @ self._shares).tolist())

    def figures(self, outcomes: Array) -> HeldOut:
        is_wrong, _, log_losses, placed = outcomes
        error_rate, risk, log_loss = (outcomes[:3] @ self._shares).tolist()
        rates = [None if np.isnan(rate) else float(rate) for rate in self._class_means(is_wrong)]
        areas = self._class_means(placed)[self._priors > 0]
        # The priors' own loss is the same within a class, so only the spread within the classes can hide a gain.
        noise = np.linalg.norm(self._by_unit(log_losses - self._class_means(log_losses)[self.label]))
        return HeldOut(
            error_rate,
            risk,
            len(self.label),
            rates,
            self.method,
            log_loss,
            auc=float(areas.mean()) if len(areas) > 1 else None,
            interval=wilson_interval(error_rate, self.effective_rows(outcomes)),
            beats_priors=bool(log_loss + tuning.PRIORS_Z * noise < self.rule.log_loss_of_priors(self._priors)),
        )

    def effective_rows(self, outcomes: Array) -> float:
        """Return how many independent rows would give the error rate as closely."""
        return effective_rows(self._by_unit(outcomes[0]), self._by_unit(1))

    def _losses(self, posteriors: Array) -> Array:
        decided = self.rule.decide(posteriors)
        own = posteriors[np.arange(len(posteriors)), self.label]
        return np.array([decided != self.label, self.rule.cost(self.label, decided), -np.log(np.maximum(own, TINY))])

    @cached_property
    def _class_weights(self) -> Array:
        return sums_by(self.label, self.weights, len(self.rule.priors))

    @cached_property
    def _priors(self) -> Array:
        """Those among the classes that have a scored row."""
        scored = np.flatnonzero(self._class_weights)
        priors = np.zeros(len(self._class_weights))
        priors[scored] = self.rule.among(scored).priors
        return priors

    @cached_property
    def _shares(self) -> Array:
        """Each row's part in a mean."""
        return np.asarray(self.weights * quotient(self._priors, self._class_weights)[self.label])

    def _class_means(self, values: Array) -> Array:
        sums = sums_by(self.label, self.weights * values, len(self._class_weights))
        return quotient(sums, self._class_weights, otherwise=np.nan)

    def _by_unit(self, values: Array | float) -> Array:
        return sums_by(self.units, self._shares * values)
