"""What a rule's decisions and posteriors were worth on labelled rows."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask, log_sum_exp, off_diagonal, quotient, sums_by
from bayescli.measure.ranking import EXACT_ROWS, Ranking, RocPoint
from bayescli.model.dataset import Dataset
from bayescli.model.rule import IMPOSSIBLE, Rule

Z_95 = 1.959963984540054
BINS = 10
MOST_SCORES = 8_000_000  # that are kept exactly, over all classes
Interval = tuple[float, float]


@dataclass(frozen=True)
class Share:
    value: float
    interval: Interval  # Wilson's, at 95%


@dataclass(frozen=True)
class ClassFigures:
    """None where no row gives a denominator."""

    rows: float
    sensitivity: Share | None
    specificity: Share | None
    precision: Share | None


@dataclass(frozen=True)
class Bin:
    start: float
    end: float
    rows: float
    mean_posterior: float  # NaN in an empty bin
    share: float


@dataclass(frozen=True)
class Baseline:
    """Of deciding from the priors alone, on these rows."""

    error_rate: float
    mean_cost: float


@dataclass(frozen=True)
class Focus:
    """The class to be detected, against one other or else against all the rest."""

    positive: int
    negative: int | None


@dataclass(frozen=True, eq=False)
class Observed:
    method: str  # test, resubstitution, loo or K-fold
    rows: float
    errors: float
    error_rate: float
    interval: Interval
    confusion: Array  # weighted counts
    log_loss: float
    risk: float  # with the classes weighed by their priors
    weighted_error_rate: float  # likewise
    mean_cost: float
    brier: float
    auc: float | None
    baseline: Baseline
    by_class: list[ClassFigures]
    calibration: list[Bin]
    focus: Focus
    ranking: Ranking  # by the log odds of the positive class

    def roc(self) -> list[RocPoint]:
        return self.ranking.points(with_cost_ratios=len(self.by_class) == 2)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A block's part in the figures."""

    cells: Indices  # of the confusion matrix, flattened
    weights: Array | None
    log_loss: float  # summed
    brier: float
    bins: Array  # (3, bins): weight, weighted posterior and weight of the rows that came true
    scores: list[tuple[tuple[Array, Array | None], tuple[Array, Array | None]]]  # positive and negative, by ranking


class Tally:
    """Adds up blocks. `judge` may run in any thread."""

    def __init__(self, rule: Rule, focus: Focus, wants_roc: bool) -> None:
        self.rule, self.focus, classes = rule, focus, len(rule.priors)
        self.rows, self._confusion = 0, np.zeros((classes, classes))
        self._log_loss, self._brier, self._bins = 0.0, 0.0, np.zeros((3, BINS))
        self._ranks_focus = wants_roc or focus.negative is not None
        against_the_rest = range(classes if focus.negative is None else 0)
        self._rankings = [Ranking(), *(Ranking(min(EXACT_ROWS, MOST_SCORES // classes)) for _ in against_the_rest)]

    def judge(self, log_f: Array, rows: Dataset) -> Verdicts:
        rule, label, weights = self.rule, rows.label, rows.weights
        joint = rule.log_joint(log_f)
        posteriors = np.exp(joint)
        totals = posteriors.sum(axis=1)
        posteriors /= totals[:, None]
        # From the logarithms, so that it stays finite where the posterior underflows.
        log_own = joint[np.arange(len(rows)), label] - np.log(totals)
        log_loss = math.inf if (log_own < IMPOSSIBLE / 2).any() else -float(weights @ log_own)
        brier = float(weights @ (np.einsum("nk,nk->n", posteriors, posteriors) - 2 * np.exp(log_own) + 1))
        decided = rule.decide(posteriors)
        if len(rule.priors) == 2:
            claimed, came_true = posteriors[:, self.focus.positive], label == self.focus.positive
        else:
            claimed, came_true = 1 / totals, label == (decided if rule.costs is None else joint.argmax(axis=1))
        bins = np.minimum(claimed * BINS, BINS - 1).astype(int)
        sums = np.array([sums_by(bins, w, BINS) for w in (weights, weights * claimed, weights * came_true)])

        def split(scores: Array, *sides: Mask) -> tuple[tuple[Array, Array | None], tuple[Array, Array | None]]:
            positive, negative = ((scores[side], None if rows.weight is None else rows.weight[side]) for side in sides)
            return positive, negative

        is_positive = label == self.focus.positive
        is_negative = ~is_positive if self.focus.negative is None else label == self.focus.negative
        none = np.zeros(len(rows), bool)
        scores = [
            split(self._log_odds(joint), is_positive, is_negative) if self._ranks_focus else split(totals, none, none)
        ]
        scores += [split(posteriors[:, k], label == k, label != k) for k in range(len(self._rankings) - 1)]
        return Verdicts(label * len(rule.priors) + decided, rows.weight, log_loss, brier, sums, scores)

    def _log_odds(self, joint: Array) -> Array:
        joint, (positive, negative) = np.maximum(joint, IMPOSSIBLE), vars(self.focus).values()
        against = log_sum_exp(np.delete(joint.T, positive, axis=0)) if negative is None else joint[:, negative]
        return np.asarray(joint[:, positive] - against)

    def add(self, verdicts: Verdicts) -> None:
        np.add.at(self._confusion.reshape(-1), verdicts.cells, 1.0 if verdicts.weights is None else verdicts.weights)
        self.rows, self._bins = self.rows + len(verdicts.cells), self._bins + verdicts.bins
        self._log_loss, self._brier = self._log_loss + verdicts.log_loss, self._brier + verdicts.brier
        for ranking, (positive, negative) in zip(self._rankings, verdicts.scores, strict=True):
            ranking.positive.add(*positive)
            ranking.negative.add(*negative)

    def observed(self, method: str) -> Observed:
        rule, confusion = self.rule, self._confusion
        by_class, mistakes = confusion.sum(axis=1), off_diagonal(len(confusion))
        total, errors = float(by_class.sum()), float(confusion.sum(where=mistakes))
        costs = mistakes if rule.costs is None else rule.costs
        present_priors = np.zeros(len(by_class))
        present_priors[by_class > 0] = rule.among(np.flatnonzero(by_class)).priors
        weighted = Rule(present_priors, rule.costs).loss(quotient(confusion, by_class[:, None]))
        (blind,) = rule.decide(rule.priors[None])
        areas = [area for ranking in self._rankings[1:] or self._rankings if (area := ranking.area()) is not None]
        rows, claimed, came_true = self._bins
        bins = zip(
            rows.tolist(), *(quotient(sums, rows, np.nan).tolist() for sums in (claimed, came_true)), strict=True
        )
        return Observed(
            method,
            total,
            errors,
            errors / total,
            wilson_interval(errors / total, max(total, self.rows)),
            confusion,
            self._log_loss / total,
            weighted.risk,
            weighted.error_rate,
            float((confusion * costs).sum() / total),
            max(self._brier / total, 0),
            float(np.mean(areas)) if areas else None,
            Baseline(float(by_class @ mistakes[:, blind] / total), float(by_class @ costs[:, blind] / total)),
            self._by_class(),
            [Bin(i / BINS, (i + 1) / BINS, *figures) for i, figures in enumerate(bins)],
            self.focus,
            self._rankings[0],
        )

    def _by_class(self) -> list[ClassFigures]:
        total = float(self._confusion.sum())

        def share(part: float, whole: float) -> Share | None:
            if whole <= 1e-12 * total:
                return None
            value = min(max(part / whole, 0), 1)
            return Share(value, wilson_interval(value, whole * max(1, self.rows / total)))

        sums = (self._confusion.diagonal(), self._confusion.sum(axis=1), self._confusion.sum(axis=0))
        return [
            ClassFigures(
                rows, share(hits, rows), share(total - rows - decided + hits, total - rows), share(hits, decided)
            )
            for hits, rows, decided in np.transpose(sums).tolist()
        ]


def wilson_interval(p: float, n: float) -> Interval:
    z2 = Z_95**2
    centre, half = p + z2 / (2 * n), math.sqrt(z2 * (p * max(1 - p, 0) / n + z2 / (4 * n**2)))
    low, high = ((centre + sign * half) / (1 + z2 / n) for sign in (-1, 1))
    return (low if p > 0 else 0.0), (high if p < 1 else 1.0)
