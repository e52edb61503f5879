"""Which candidate wins, and how well that way of choosing does on rows that had no part in the choice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask
from bayescli.fit import tuning
from bayescli.fit.recipe import Recipe

BRIER_ROUNDING = 1e-6  # a smaller gain in Brier score is no gain


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate's scores on the held-out rows, at its own best calibration."""

    recipe: Recipe
    brier: Array  # each unit's weighted part in the Brier score; a unit is a row, or rows that repeat one another
    log_likelihoods: Array  # (classes, rows)

    @property
    def score(self) -> float:
        return float(self.brier.sum())


@dataclass(frozen=True)
class Contest:
    """The best of these trials challenges the best so far, and must be clearly better.

    With d each unit's gain in Brier score, that is Σd > z·√(Σd²), and a gain of at least a share of the score.
    """

    step: str
    trials: Sequence[Trial]
    z: float
    least_gain: float = 0.0
    simpler: Sequence[Trial] = ()  # stand-ins for its best, the first of which is taken unless that is clearly better


type Ladder = Sequence[Contest]  # each challenges the winner of those before it


def winner(*ladders: Ladder) -> Trial:
    units = len(ladders[0][0].trials[0].brier)
    return _overall_winners(ladders, np.ones((1, units), np.float32))[0]


def bias_corrected(
    ladders: Sequence[Ladder], chosen: Trial, units: Indices, outcomes: Array, outcomes_of: Callable[[Array], Array]
) -> Array:
    """Repeat the choice on resampled units, and return each row's mean outcomes under the winners that lacked it.

    `outcomes` are those of the chosen trial. `outcomes_of` gives another's, from (rows, classes) log likelihoods.
    """
    size = len(chosen.brier)
    draws = np.random.default_rng(tuning.SEED).integers(size, size=(tuning.BOOTSTRAPS, size))
    counts = np.array([np.bincount(drawn, minlength=size) for drawn in draws], np.float32)
    times_left_out: dict[Trial, Array] = {chosen: np.full(len(units), 1e-9)}  # serves a row that every sample has
    for trial, count in zip(_overall_winners(ladders, counts), counts, strict=True):
        times_left_out[trial] = times_left_out.get(trial, 0) + (count == 0)[units]
    total = sum(
        times * (outcomes if trial is chosen else outcomes_of(trial.log_likelihoods.T.astype(float)))
        for trial, times in times_left_out.items()
    )
    return np.asarray(total / sum(times_left_out.values()))


def _overall_winners(ladders: Sequence[Ladder], counts: Array) -> list[Trial]:
    """The winner of a later ladder, which has fewer columns, must be clearly better than that of the first."""

    def better(holder: Trial, challenger: Trial, count: Array) -> Trial:
        gains = holder.brier - challenger.brier
        return challenger if count @ gains > tuning.SCREENING_Z * np.sqrt(count @ gains**2) + BRIER_ROUNDING else holder

    best = _winners(ladders[0], counts)
    for ladder in ladders[1:]:
        best = list(map(better, best, _winners(ladder, counts), counts, strict=True))
    return best


def _winners(contests: Ladder, counts: Array) -> list[Trial]:
    """Return the winner for each row of `counts`, which says how often each held-out unit is taken."""
    trials = [trial for contest in contests for trial in (*contest.trials, *contest.simpler)]
    brier = np.array([trial.brier for trial in trials])
    totals = counts @ brier.T
    every = np.arange(len(counts))

    def beats(challenger: Indices, holder: Indices, z: float, least_gain: float = 0.0, doubt: float = 0.0) -> Mask:
        gain = totals[every, holder] - totals[every, challenger]
        noise = np.sqrt(np.einsum("bn,bn->b", counts, (brier[holder] - brier[challenger]) ** 2) + doubt)
        return np.asarray(gain > np.maximum(z * noise if z else 0, least_gain * totals[every, holder]) + BRIER_ROUNDING)

    best = np.zeros(len(counts), int)  # what the next challenger must beat
    taken = best  # that trial, or its simpler stand-in
    start = 0
    for contest in contests:
        end = start + len(contest.trials)
        challenger = start + totals[:, start:end].argmin(axis=1)
        preferred = challenger
        for stand_in in reversed(range(end, end + len(contest.simpler))):
            # As if one more row had gone the other way, so that two or three rows cannot overturn the textbook.
            is_overturned = beats(challenger, np.full_like(best, stand_in), tuning.TEXTBOOK_Z, doubt=1)
            preferred = np.where(is_overturned, preferred, stand_in)
        has_won = beats(challenger, best, contest.z, contest.least_gain) | (start == 0)
        best = np.where(has_won, challenger, best)
        taken = np.where(has_won, preferred, taken)
        start = end + len(contest.simpler)
    return [trials[i] for i in taken]
