"""Adding up the observed figures, block by block and in flat memory."""

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask, log_sum_exp, off_diagonal, quotient, sums_by
from bayescli.figures.intervals import Share, UnitTotals, effective_rows, wilson_interval
from bayescli.figures.ranking import EXACT_ROWS, Ranking, WeightedScores
from bayescli.measure.observed import Baseline, Bin, ClassFigures, Focus, Observed
from bayescli.model.dataset import MISSING, Dataset
from bayescli.model.rule import IMPOSSIBLE, Rule
from bayescli.model.training import Loss

CALIBRATION_BINS = 10
EVEN_EDGES = np.arange(CALIBRATION_BINS + 1) / CALIBRATION_BINS
RARE_CLASS_EDGES = np.array([0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.9, 1])
RARE_PRIOR = 0.05  # with less, nearly every posterior of the class would lie in the first tenth
MAX_EXACT_SCORES = 8_000_000  # over the rankings of all classes, which bounds their memory
MAX_BUCKETS = 1 << 14  # of units; so many give a standard error to within 1%
MAX_BUCKET_CELLS = 1 << 20  # classes times buckets, which bounds their memory
NEGLIGIBLE_WEIGHT = 1e-12  # as a share of all rows: no more than the rounding of a difference of sums


@dataclass(frozen=True, eq=False)
class BlockFigures:
    """A block's part in the figures."""

    label: Indices
    decided: Indices
    weights: Array
    group: Indices | None  # MISSING for a row on its own; None if the weights count independent rows
    log_loss: float  # summed
    brier: float
    bins: Indices  # each row's calibration bin
    came_true: Mask
    bin_sums: Array  # (3, bins): weight, weighted posterior and weight of the rows that came true
    scores: list[tuple[WeightedScores, WeightedScores]]  # the positive and the negative rows of each ranking


class ByUnit:
    """What the intervals need where the rows have groups or weights."""

    def __init__(self, classes: int) -> None:
        buckets = min(MAX_BUCKETS, MAX_BUCKET_CELLS // classes)
        self.true = UnitTotals(classes, buckets)
        self.decided = UnitTotals(classes, buckets)
        self.hits = UnitTotals(classes, buckets)
        self.bins = UnitTotals(CALIBRATION_BINS, buckets)
        self.came_true = UnitTotals(CALIBRATION_BINS, buckets)

    def add(self, block: BlockFigures, unit: Indices) -> None:
        weights = block.weights
        self.true.add(block.label, unit, weights)
        self.decided.add(block.decided, unit, weights)
        self.hits.add(block.label, unit, weights * (block.label == block.decided))
        self.bins.add(block.bins, unit, weights)
        self.came_true.add(block.bins, unit, weights * block.came_true)


class Tally:
    """Adds up the figures of blocks of rows. `figures_of` may run in any thread."""

    def __init__(self, rule: Rule, focus: Focus, wants_roc: bool, weights_are_counts: bool = False) -> None:
        self.rule = rule
        self.focus = focus
        self.rows = 0
        classes = len(rule.priors)
        self._confusion = np.zeros((classes, classes))
        self._weights_are_counts = weights_are_counts
        self._by_unit = ByUnit(classes)
        self._has_groups = False
        self._log_loss = 0.0
        self._brier = 0.0
        self._edges = RARE_CLASS_EDGES if classes == 2 and rule.priors[focus.positive] < RARE_PRIOR else EVEN_EDGES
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
            belief = posteriors[:, self.focus.positive]
            came_true = label == self.focus.positive
        else:
            belief = 1 / totals  # the greatest log_joint is 0
            came_true = label == (decided if self.rule.costs is None else log_joint.argmax(axis=1))
        bins = self._edges[1:-1].searchsorted(belief, "right")
        bin_sums = np.array([sums_by(bins, weights * term, CALIBRATION_BINS) for term in (1, belief, came_true)])

        group = rows.group
        if group is None and rows.weight is not None and not self._weights_are_counts:
            group = np.full(len(rows), MISSING)
        scores = [self._focus_scores(log_joint, rows)] if self._ranks_focus else []
        for k in range(len(self._class_rankings)):
            scores.append(_split(posteriors[:, k], rows.weight, label == k, label != k))
        return BlockFigures(label, decided, weights, group, log_loss, brier, bins, came_true, bin_sums, scores)

    def add(self, block: BlockFigures) -> None:
        np.add.at(self._confusion.reshape(-1), block.label * len(self._confusion) + block.decided, block.weights)
        if block.group is not None:
            self._has_groups |= bool((block.group != MISSING).any())
            numbers = self.rows + np.arange(len(block.group))
            self._by_unit.add(block, np.where(block.group == MISSING, numbers, block.group))
        self.rows += len(block.label)
        self._bins += block.bin_sums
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
        rows_by_unit = self._by_unit.true.weights.sum(axis=0)
        errors_by_unit = rows_by_unit - self._by_unit.hits.weights.sum(axis=0)
        blind = self.rule.decision_from_priors
        return Observed(
            method=method,
            rows=total,
            errors=errors,
            error_rate=errors / total,
            interval=_share(errors, total, errors_by_unit, rows_by_unit).interval,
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
                log_loss=self.rule.log_loss_of_priors(class_rows / total),
            ),
            by_class=self._by_class(),
            calibration=self._calibration(),
            has_groups=self._has_groups,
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
        bins = []
        for i, (rows, posterior, came_true) in enumerate(self._bins.T.tolist()):
            edges = float(self._edges[i]), float(self._edges[i + 1])
            if rows:
                share = _share(came_true, rows, self._by_unit.came_true.weights[i], self._by_unit.bins.weights[i])
                bins.append(Bin(*edges, rows, posterior / rows, share.value, share.interval))
            else:
                bins.append(Bin(*edges, rows, math.nan, math.nan, None))
        return bins

    def _by_class(self) -> list[ClassFigures]:
        """Each count is a vector: first that of all rows, and then that of each unit."""
        confusion = self._confusion
        by_unit = self._by_unit
        true = np.column_stack([confusion.sum(axis=1), by_unit.true.weights])
        decided = np.column_stack([confusion.sum(axis=0), by_unit.decided.weights])
        hits = np.column_stack([confusion.diagonal(), by_unit.hits.weights])
        total = true.sum(axis=0)

        def share(part: Array, whole: Array) -> Share | None:
            is_empty = whole[0] <= NEGLIGIBLE_WEIGHT * total[0]
            return None if is_empty else _share(float(part[0]), float(whole[0]), part[1:], whole[1:])

        return [
            ClassFigures(
                rows=float(true[k, 0]),
                sensitivity=share(hits[k], true[k]),
                specificity=share(total - true[k] - decided[k] + hits[k], total - true[k]),
                precision=share(hits[k], decided[k]),
            )
            for k in range(len(confusion))
        ]


def _share(part: float, whole: float, part_by_unit: Array, whole_by_unit: Array) -> Share:
    value = min(max(part / whole, 0), 1)
    rows = effective_rows(part_by_unit, whole_by_unit) if whole_by_unit.any() else whole
    return Share(value, wilson_interval(value, rows))


def _split(
    scores: Array, weights: Array | None, is_positive: Mask, is_negative: Mask
) -> tuple[WeightedScores, WeightedScores]:
    if weights is None:
        return (scores[is_positive], None), (scores[is_negative], None)
    return (scores[is_positive], weights[is_positive]), (scores[is_negative], weights[is_negative])
