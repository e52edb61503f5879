"""Leave-one-out trials on the tuning sample, and the choice that `auto` makes from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Mapper, quotient
from bayescli.fit.blend import AUTO_FULL_FEATURES, Blend, check_divisors
from bayescli.fit.leave_one_out import LeaveOneOut, can_spare
from bayescli.fit.moments import Moments, Rows
from bayescli.fit.sample import TUNING_ROWS
from bayescli.model.covariance import is_singular
from bayescli.model.rule import Loss, Rule

POOLINGS = (0.0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
SHRINKAGES = (1e-6, 0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0)
LOSS_TOLERANCE = 1e-12
BRIER_TOLERANCE = 1e-9


@dataclass(frozen=True)
class HeldOut(Loss):
    """The leave-one-out figures of an estimate."""

    rows: int
    by_class: tuple[float | None, ...]  # None for a class with no row to score


@dataclass(frozen=True, eq=False)
class Trial:
    blend: Blend
    held_out: HeldOut
    losses: Array  # each row's part of the risk
    brier: float
    regular: bool  # even with a row left out

    def within_noise_of(self, best: Trial) -> bool:
        d = self.losses - best.losses
        return float(d.sum()) <= math.sqrt(d @ d) + LOSS_TOLERANCE


@dataclass(frozen=True)
class Choice:
    blend: Blend
    held_out: HeldOut | None = None
    compared: dict[str, Loss | None] | None = None  # full, shared and the best blend; None where singular


class Tuner:
    def __init__(self, moments: Moments, sample: Rows, rule: Rule, mle: bool) -> None:
        self.moments, self.rule, self.mle = moments, rule, mle
        scored = np.flatnonzero(moments.rows[sample.label] > 1)
        # Beyond 2,000 classes even one row from each is more than tuning takes.
        self.rows = rows = sample.take(scored[:: math.ceil(len(scored) / TUNING_ROWS) or 1])
        self.drawn = np.bincount(rows.label, rows.weights, len(moments.classes))
        shares = rule.priors[rows.label] * rows.weights / self.drawn[rows.label]
        self.shares = quotient(shares, shares.sum())
        self.heaviest = float(rows.weights.max(initial=1))

    def measure(self, blend: Blend) -> Choice:
        """A blend that the user chose, with its figures if a row can be spared."""
        measurable = self.shares.any() and can_spare(self.moments, blend, self.heaviest)
        return Choice(blend, self._trials(blend, [blend.shrinkage])[0].held_out if measurable else None)

    def choose(self, indicators: bool, mapper: Mapper = map) -> Choice:
        """The textbook estimate, unless the data show that a blend is better."""
        diagonal = len(self.moments.features) > AUTO_FULL_FEATURES or self.moments.detail == "diagonal"
        poolings = (1.0,) if indicators else POOLINGS
        least_pooled = Blend(poolings[0], mle=self.mle)
        check_divisors(self.moments, least_pooled)
        if not (self.shares.any() and can_spare(self.moments, least_pooled, 1)):
            return self.measure(Blend(1.0, 1.0, diagonal, self.mle))

        grid = mapper(
            lambda pooling: self._trials(Blend(pooling, 0.0, diagonal, self.mle), SHRINKAGES, hold_divisors=True),
            poolings,
        )
        best = _best([trial for trials in grid for trial in trials])
        if diagonal:
            return Choice(best.blend, best.held_out)
        exact = [Blend(pooling, mle=self.mle) for pooling in poolings if pooling in (0, 1)]
        textbook = dict(zip((blend.name for blend in exact), mapper(self._exact_trial, exact), strict=True))
        chosen = next((t for t in textbook.values() if t and t.within_noise_of(best)), best)
        compared = {
            name: Loss(trial.held_out.error_rate, trial.held_out.risk) if trial else None
            for name, trial in (textbook | {"blend": best}).items()
        }
        return Choice(chosen.blend, chosen.held_out, compared)

    def _exact_trial(self, blend: Blend) -> Trial | None:
        """None if the estimate is singular, with all rows or without one."""
        moments = self.moments
        if blend.pooling == 0 and (moments.rows.min() <= len(moments.features) + 1):
            return None
        if not can_spare(moments, blend, self.heaviest):
            return None
        if any(map(is_singular, moments.scatter if blend.pooling == 0 else [moments.pooled])):
            return None
        (trial,) = self._trials(blend, [0.0])
        return trial if trial.regular else None

    def _trials(self, blend: Blend, shrinkages: Sequence[float], hold_divisors: bool = False) -> list[Trial]:
        label = self.rows.label
        regular = True
        decisions, brier = np.empty((len(shrinkages), len(label)), int), np.zeros(len(shrinkages))
        for run in LeaveOneOut.of(self.moments, blend, shrinkages).runs(self.rows, hold_divisors):
            part, regular = run.rows, regular and run.regular
            for g, log_f in enumerate(run.log_f):
                posteriors = self.rule.posteriors(log_f)
                decisions[g, part] = self.rule.decide(posteriors)
                posteriors[np.arange(len(log_f)), label[part]] -= 1
                brier[g] += self.shares[part] @ (posteriors**2).sum(axis=1)

        trials = []
        for shrinkage, decided, score in zip(shrinkages, decisions, brier, strict=True):
            wrong, losses = decided != label, self.shares * self.rule.cost(label, decided)
            missed = np.bincount(label, self.rows.weights * wrong, len(self.drawn))
            by_class = tuple(float(m / n) if n else None for m, n in zip(missed, self.drawn, strict=True))
            held_out = HeldOut(math.fsum(self.shares[wrong]), math.fsum(losses), len(label), by_class)
            trials.append(Trial(replace(blend, shrinkage=shrinkage), held_out, losses, score, regular))
        return trials


def _best(trials: list[Trial]) -> Trial:
    """The lowest loss, then the lowest Brier score, then the larger pooling, then the larger shrinkage."""
    least = min(trial.held_out.risk for trial in trials)
    trials = [trial for trial in trials if trial.held_out.risk <= least + LOSS_TOLERANCE]
    least = min(trial.brier for trial in trials)
    trials = [trial for trial in trials if trial.brier <= least + BRIER_TOLERANCE]
    return max(trials, key=lambda trial: (trial.blend.pooling, trial.blend.shrinkage))
