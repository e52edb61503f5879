"""How often the rule erred on labelled rows."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, off_diagonal
from bayescli.fit.moments import Rows
from bayescli.model.rule import IMPOSSIBLE, Rule

Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Observed:
    method: str  # test, resubstitution, loo or K-fold
    rows: float
    errors: float
    error_rate: float
    interval: tuple[float, float]
    confusion: Array  # weighted counts
    log_loss: float
    risk: float


@dataclass(frozen=True, eq=False)
class Verdicts:
    true: Indices
    decided: Indices
    weights: Array
    surprise: float  # −Σ w log P(true class | x)

    @classmethod
    def of(cls, rule: Rule, log_f: Array, rows: Rows) -> Verdicts:
        posteriors = rule.posteriors(log_f)
        # From the logarithms, so that it stays finite where the posterior underflows.
        logs = rule.log_joint(log_f)[np.arange(len(log_f)), rows.label] + np.log(posteriors.max(axis=1))
        surprise = math.inf if (logs < IMPOSSIBLE / 2).any() else -float((rows.weights * logs).sum())
        return cls(rows.label, rule.decide(posteriors), rows.weights, surprise)


class Tally:
    """Counts of decisions against the truth, added up block by block."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.confusion = np.zeros((len(rule.priors), len(rule.priors)))
        self.surprise = 0.0
        self.rows = 0

    def add(self, verdicts: Verdicts) -> None:
        np.add.at(self.confusion.reshape(-1), verdicts.true * len(self.confusion) + verdicts.decided, verdicts.weights)
        self.surprise += verdicts.surprise
        self.rows += len(verdicts.true)

    def observed(self, method: str) -> Observed:
        by_class = self.confusion.sum(axis=1)
        total = float(by_class.sum())
        errors = float(self.confusion.sum(where=off_diagonal(len(by_class))))
        present = np.flatnonzero(by_class)
        weighed = np.zeros(len(by_class))
        weighed[present] = self.rule.among(present).priors
        risk = Rule(weighed, self.rule.costs).loss(self.confusion / np.where(by_class, by_class, 1)[:, None]).risk
        interval = wilson_interval(errors / total, max(total, self.rows))
        return Observed(method, total, errors, errors / total, interval, self.confusion, self.surprise / total, risk)


def wilson_interval(p: float, n: float) -> tuple[float, float]:
    z2 = Z_95**2
    centre, half = p + z2 / (2 * n), math.sqrt(z2 * (p * max(1 - p, 0) / n + z2 / (4 * n**2)))
    low, high = ((centre + sign * half) / (1 + z2 / n) for sign in (-1, 1))
    return (low if p > 0 else 0.0), (high if p < 1 else 1.0)
