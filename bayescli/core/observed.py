"""How often the rule erred on labelled rows."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayescli.core.arrays import Array, Indices
from bayescli.core.rule import Rule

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


class Tally:
    """Counts of decisions against the truth, added up block by block."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.confusion = np.zeros((len(rule.priors), len(rule.priors)))
        self.surprise = 0.0  # −Σ w log P(true class | x)
        self.rows = 0

    def add(self, true: Indices, weights: Array, decided: Indices, log_posterior: Array) -> None:
        np.add.at(self.confusion.reshape(-1), true * len(self.confusion) + decided, weights)
        self.surprise -= float((weights * log_posterior).sum())
        self.rows += len(true)

    def observed(self, method: str) -> Observed:
        by_class = self.confusion.sum(axis=1)
        total = float(by_class.sum())
        errors = float(self.confusion.sum(where=~np.eye(len(by_class), dtype=bool)))
        present = np.flatnonzero(by_class)
        weighed = np.zeros(len(by_class))
        weighed[present] = self.rule.among(present).priors
        risk = Rule(weighed, self.rule.costs).loss(self.confusion / np.where(by_class, by_class, 1)[:, None]).risk
        interval = wilson_interval(errors / total, max(total, self.rows))
        return Observed(method, total, errors, errors / total, interval, self.confusion, self.surprise / total, risk)


def judge(rule: Rule, log_f: Array, true: Indices) -> tuple[Indices, Array]:
    """The decisions, and the log posterior of the true class, which stays finite where the posterior underflows."""
    posteriors = rule.posteriors(log_f)
    log_posterior = rule.log_joint(log_f)[np.arange(len(true)), true] + np.log(posteriors.max(axis=1))
    return rule.decide(posteriors), log_posterior


def wilson_interval(p: float, n: float) -> tuple[float, float]:
    z2 = Z_95**2
    centre, half = p + z2 / (2 * n), math.sqrt(z2 * (p * max(1 - p, 0) / n + z2 / (4 * n**2)))
    low, high = ((centre + sign * half) / (1 + z2 / n) for sign in (-1, 1))
    return (low if p > 0 else 0.0), (high if p < 1 else 1.0)
