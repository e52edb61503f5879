"""Which candidate wins, and how well that way of choosing does on rows that had no part in the choice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask, quotient, sums_by
from bayescli.fit.recipe import Recipe
from bayescli.fit.sample import SEED
from bayescli.model.rule import Rule
from bayescli.model.training import HeldOut

BOOTSTRAPS = 100


@dataclass(frozen=True, eq=False)
class Trial:
    recipe: Recipe
    brier: Array  # each held-out row's weighted part in the score, at the candidate's own best calibration
    log_likelihoods: Array  # (classes, rows), so calibrated


@dataclass(frozen=True)
class Contest:
    """The best of these trials challenges the best so far, and must be clearly better.

    With d each row's gain in Brier score, that is Σd > z·√(Σd²), and a gain of at least a share of the score.
    """

    step: str
    trials: Sequence[Trial]
    z: float
    least_gain: float = 0.0
    simpler: Sequence[Trial] = ()  # stand-ins for its best, the first of which is taken unless that is clearly better


def winners(contests: Sequence[Contest], counts: Array) -> list[Trial]:
    """The winner for each row of `counts`, which says how often each held-out row is taken."""
    trials = [trial for contest in contests for trial in (*contest.trials, *contest.simpler)]
    brier, every = np.array([trial.brier for trial in trials]), np.arange(len(counts))
    totals = counts @ brier.T

    def beats(challenger: Indices, holder: Indices, z: float, least_gain: float = 0.0, doubt: float = 0.0) -> Mask:
        gain = totals[every, holder] - totals[every, challenger]
        noise = np.sqrt(np.einsum("bn,bn->b", counts, (brier[holder] - brier[challenger]) ** 2) + doubt)
        return np.asarray(gain > np.maximum(z * noise if z else 0, least_gain * totals[every, holder]) + 1e-6)

    best = winner = np.zeros(len(counts), int)
    start = 0
    for contest in contests:
        end = start + len(contest.trials)
        challenger = preferred = start + totals[:, start:end].argmin(axis=1)
        for stand_in in reversed(range(end, end + len(contest.simpler))):
            # As if one more row had gone the other way, so that two or three rows cannot overturn the textbook.
            is_overturned = beats(challenger, np.full_like(best, stand_in), 1.5, doubt=1)
            preferred = np.where(is_overturned, preferred, stand_in)
        won = beats(challenger, best, contest.z, contest.least_gain) | (start == 0)
        best, winner = np.where(won, challenger, best), np.where(won, preferred, winner)
        start = end + len(contest.simpler)
    return [trials[i] for i in winner]


def winner(contests: Sequence[Contest]) -> Trial:
    return winners(contests, np.ones((1, len(contests[0].trials[0].brier)), np.float32))[0]


@dataclass(frozen=True, eq=False)
class Scorecard:
    """The held-out rows, by which figures are given."""

    rule: Rule
    label: Indices
    weights: Array

    def outcomes(self, log_likelihoods: Array) -> Array:
        """(3, rows): whether each decision is wrong, what it costs, and the log loss."""
        posteriors = self.rule.posteriors(log_likelihoods)
        decided, own = self.rule.decide(posteriors), posteriors[np.arange(len(posteriors)), self.label]
        return np.array([decided != self.label, self.rule.cost(self.label, decided), -np.log(np.maximum(own, 1e-300))])

    def figures(self, outcomes: Array, method: str) -> HeldOut:
        """With each class weighed by its prior."""
        drawn = sums_by(self.label, self.weights, len(self.rule.priors))
        by_class = np.array([quotient(sums_by(self.label, self.weights * row, len(drawn)), drawn) for row in outcomes])
        priors = self.rule.among(np.flatnonzero(drawn)).priors
        error_rate, risk, log_loss = (by_class[:, drawn > 0] @ priors).tolist()
        rates = [rate if weight else None for rate, weight in zip(by_class[0].tolist(), drawn, strict=True)]
        return HeldOut(error_rate, risk, len(self.label), rates, method, log_loss)

    def of_the_choosing(self, contests: Sequence[Contest], chosen: Trial, outcomes: Array) -> Array:
        """Each row's mean outcomes under the winners of the bootstraps that lack it. The chosen one's are given."""
        rows = len(self.label)
        draws = np.random.default_rng(SEED).integers(rows, size=(BOOTSTRAPS, rows))
        counts = np.array([np.bincount(drawn, minlength=rows) for drawn in draws], np.float32)
        left_out: dict[Trial, Array] = {chosen: np.full(rows, 1e-9)}
        for trial, count in zip(winners(contests, counts), counts, strict=True):
            left_out[trial] = left_out.get(trial, 0) + (count == 0)
        total = sum(
            times * (outcomes if trial is chosen else self.outcomes(trial.log_likelihoods.T.astype(float)))
            for trial, times in left_out.items()
        )
        return np.asarray(total / sum(left_out.values()))
