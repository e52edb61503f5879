"""What a rule's decisions and posteriors were worth on labelled rows."""

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask, log_sum_exp, off_diagonal, quotient, sums_by
from bayescli.figures.intervals import Interval, wilson_interval
from bayescli.figures.ranking import EXACT_ROWS, Ranking, RocPoint, WeightedScores
from bayescli.model.dataset import Dataset
from bayescli.model.rule import IMPOSSIBLE, Rule
from bayescli.model.training import Loss

CALIBRATION_BINS = 10  # tenths of the posterior
MAX_EXACT_SCORES = 8_000_000  # over the rankings of all classes, which bounds their memory
NEGLIGIBLE_WEIGHT = 1e-12  # as a share of all rows: no more than the rounding of a difference of sums


@dataclass(frozen=True)
class Share:
    value: float
    interval: Interval  # Wilson's, at 95%


@dataclass(frozen=True)
class ClassFigures:
    """The figures of one class against the rest. A share is None where no row gives it a denominator."""

    rows: float
    sensitivity: Share | None
    specificity: Share | None
    precision: Share | None


@dataclass(frozen=True)
class Bin:
    """The rows whose posterior lies in a range, and the share of them that came true."""

    start: float
    end: float
    rows: float
    mean_posterior: float  # NaN in an empty bin
    share: float


@dataclass(frozen=True)
class Baseline:
    """The loss on these rows of deciding from the priors alone."""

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
class BlockFigures:
    """A block's part in the figures."""

    cells: Indices  # of the confusion matrix, flattened
    weights: Array | None
    log_loss: float  # summed
    brier: float
    bins: Array  # (3, bins): weight, weighted posterior and weight of the rows that came true
    scores: list[tuple[WeightedScores, WeightedScores]]  # the positive and the negative rows of each ranking


class Tally:
    """Adds up the figures of blocks of rows. `figures_of` may run in any thread."""

    def __init__(self, rule: Rule, focus: Focus, wants_roc: bool) -> None:
        self.rule = rule
        self.focus = focus
        self.rows = 0
        classes = len(rule.priors)
        self._confusion = np.zeros((classes, classes))
        self._log_loss = 0.0
        self._brier = 0.0
        self._bins = np.zeros((3, CALIBRATION_BINS))
        self._ranks_focus = wants_roc or focus.negative is not None
        self._focus_ranking = Ranking()
        self._class_rankings: list[Ranking] = []  # of each class against the rest
        if focus.negative is None:
            self._class_rankings = [Ranking(min(EXACT_ROWS, MAX_EXACT_SCORES // classes)) for _ in range(classes)]

    def figures_of(self, log_f: Array, rows: Dataset) -> BlockFigures:
        """Return the figures of a block, from its log likelihoods."""
        label = rows.label
        weights = rows.weights
        classes = len(self.rule.priors)
        log_joint = self.rule.log_joint(log_f)
        posteriors = np.exp(log_joint)
        totals = posteriors.sum(axis=1)
        posteriors /= totals[:, None]
        decided = self.rule.decide(posteriors)

        # From the logarithms, so that it stays finite where the posterior underflows.
        log_own = log_joint[np.arange(len(rows)), label] - np.log(totals)
        log_loss = math.inf if (log_own < IMPOSSIBLE / 2).any() else -float(weights @ log_own)
        brier = float(weights @ (np.einsum("nk,nk->n", posteriors, posteriors) - 2 * np.exp(log_own) + 1))

        if classes == 2:
            bins = _calibration_sums(posteriors[:, self.focus.positive], label == self.focus.positive, weights)
        else:
            likeliest = decided if self.rule.costs is None else log_joint.argmax(axis=1)
            bins = _calibration_sums(1 / totals, label == likeliest, weights)  # the greatest log_joint is 0

        scores = [self._focus_scores(log_joint, rows)] if self._ranks_focus else []
        for k in range(len(self._class_rankings)):
            scores.append(_split(posteriors[:, k], rows.weight, label == k, label != k))
        return BlockFigures(label * classes + decided, rows.weight, log_loss, brier, bins, scores)

    def add(self, block: BlockFigures) -> None:
        np.add.at(self._confusion.reshape(-1), block.cells, 1.0 if block.weights is None else block.weights)
        self.rows += len(block.cells)
        self._bins += block.bins
        self._log_loss += block.log_loss
        self._brier += block.brier
        rankings = [self._focus_ranking, *self._class_rankings] if self._ranks_focus else self._class_rankings
        for ranking, (positive, negative) in zip(rankings, block.scores, strict=True):
            ranking.positive.add(*positive)
            ranking.negative.add(*negative)

    def observed(self, method: str) -> Observed:
        """Return the figures of all the blocks so far."""
        confusion = self._confusion
        class_rows = confusion.sum(axis=1)
        total = float(class_rows.sum())
        is_error = off_diagonal(len(confusion))
        errors = float(confusion.sum(where=is_error))
        costs = is_error if self.rule.costs is None else self.rule.costs
        weighted = self._loss_under_priors()
        blind = self.rule.decision_from_priors
        return Observed(
            method=method,
            rows=total,
            errors=errors,
            error_rate=errors / total,
            interval=wilson_interval(errors / total, max(total, self.rows)),
            confusion=confusion,
            log_loss=self._log_loss / total,
            risk=weighted.risk,
            weighted_error_rate=weighted.error_rate,
            mean_cost=float((confusion * costs).sum() / total),
            brier=max(self._brier / total, 0),
            auc=self._area(),
            baseline=Baseline(
                error_rate=float(class_rows @ is_error[:, blind] / total),
                mean_cost=float(class_rows @ costs[:, blind] / total),
            ),
            by_class=self._by_class(),
            calibration=self._calibration(),
            focus=self.focus,
            ranking=self._focus_ranking,
        )

    def _focus_scores(self, log_joint: Array, rows: Dataset) -> tuple[WeightedScores, WeightedScores]:
        """Return the log odds of the positive class, for its own rows and for the negative ones."""
        log_joint = np.maximum(log_joint, IMPOSSIBLE)
        is_positive = rows.label == self.focus.positive
        if self.focus.negative is None:
            is_negative = ~is_positive
            log_against = log_sum_exp(np.delete(log_joint.T, self.focus.positive, axis=0))
        else:
            is_negative = rows.label == self.focus.negative
            log_against = log_joint[:, self.focus.negative]
        return _split(log_joint[:, self.focus.positive] - log_against, rows.weight, is_positive, is_negative)

    def _loss_under_priors(self) -> Loss:
        """Return the loss with the classes weighed by their priors, among those that have rows."""
        class_rows = self._confusion.sum(axis=1)
        present = np.flatnonzero(class_rows)
        priors = np.zeros(len(class_rows))
        priors[present] = self.rule.among(present).priors
        return Rule(priors, self.rule.costs).loss(quotient(self._confusion, class_rows[:, None]))

    def _area(self) -> float | None:
        """Return the mean area of each class against the rest or, if a pair is in focus, the area of the pair."""
        areas = [ranking.area() for ranking in self._class_rankings or [self._focus_ranking]]
        defined = [area for area in areas if area is not None]
        return float(np.mean(defined)) if defined else None

    def _calibration(self) -> list[Bin]:
        return [
            Bin(
                start=i / CALIBRATION_BINS,
                end=(i + 1) / CALIBRATION_BINS,
                rows=rows,
                mean_posterior=posterior / rows if rows else math.nan,
                share=came_true / rows if rows else math.nan,
            )
            for i, (rows, posterior, came_true) in enumerate(self._bins.T.tolist())
        ]

    def _by_class(self) -> list[ClassFigures]:
        confusion = self._confusion
        total = float(confusion.sum())

        def share(part: float, whole: float) -> Share | None:
            if whole <= NEGLIGIBLE_WEIGHT * total:
                return None
            value = min(max(part / whole, 0), 1)
            return Share(value, wilson_interval(value, whole * max(1, self.rows / total)))

        sums = np.column_stack([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)])
        return [
            ClassFigures(
                rows=rows,
                sensitivity=share(hits, rows),
                specificity=share(total - rows - decided + hits, total - rows),
                precision=share(hits, decided),
            )
            for hits, rows, decided in sums.tolist()
        ]


def _calibration_sums(posterior: Array, came_true: Mask, weights: Array) -> Array:
    bins = np.minimum(posterior * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    terms = (weights, weights * posterior, weights * came_true)
    return np.array([sums_by(bins, values, CALIBRATION_BINS) for values in terms])


def _split(
    scores: Array, weights: Array | None, is_positive: Mask, is_negative: Mask
) -> tuple[WeightedScores, WeightedScores]:
    if weights is None:
        return (scores[is_positive], None), (scores[is_negative], None)
    return (scores[is_positive], weights[is_positive]), (scores[is_negative], weights[is_negative])
