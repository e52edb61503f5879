"""How well a score ranks one class above the others: the measured ROC and its area, in flat memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, quotient

EXACT_ROWS = 100_000
QUANTILES = 1 << 14
MOST_POINTS = 1000


class Scores:
    """A weighted distribution. It is exact up to a number of rows; more are kept as evenly spaced quantiles."""

    def __init__(self, exact_rows: int = EXACT_ROWS) -> None:
        self._exact_rows, self._quantiles = exact_rows, min(QUANTILES, exact_rows // 4)
        self._recent: list[tuple[Array, Array | None]] = []
        self._thinned: list[tuple[Array, Array | None]] = []

    def add(self, values: Array, weights: Array | None) -> None:
        self._recent.append((values, weights))
        if sum(len(values) for values, _ in self._recent) > self._exact_rows:
            self._thinned.append(_quantiles(*_sorted(self._recent), self._quantiles))
            self._recent = []
        if len(self._thinned) > 12:
            self._thinned = [_quantiles(*_sorted(self._thinned), 4 * self._quantiles)]

    def sorted(self) -> tuple[Array, Array]:
        """The values in rising order, and their weights."""
        return _sorted([(np.empty(0), None), *self._thinned, *self._recent])


def _sorted(parts: list[tuple[Array, Array | None]]) -> tuple[Array, Array]:
    values = np.concatenate([values for values, _ in parts])
    if all(weights is None for _, weights in parts):
        return np.sort(values), np.ones(len(values))
    order = np.argsort(values)
    return values[order], np.concatenate([np.ones(len(v)) if w is None else w for v, w in parts])[order]


def _quantiles(values: Array, weights: Array, count: int) -> tuple[Array, Array]:
    cumulative = weights.cumsum()
    step = cumulative[-1] / count
    return values[cumulative.searchsorted((np.arange(count) + 0.5) * step)], np.full(count, step)


@dataclass(frozen=True)
class RocPoint:
    threshold: float  # on the log posterior odds of the positive class; rows above it are flagged
    sensitivity: float
    specificity: float
    precision: float  # NaN if no row is flagged
    flagged: float
    cost_ratio: float | None


class Ranking:
    """The scores of the positive rows, and of the negative ones."""

    def __init__(self, exact_rows: int = EXACT_ROWS) -> None:
        self.positive, self.negative = Scores(exact_rows), Scores(exact_rows)

    def area(self) -> float | None:
        """The chance that a positive row scores above a negative one; a tie counts as a half."""
        (positive, weights), (negative, negative_weights) = self.positive.sorted(), self.negative.sorted()
        if not (len(positive) and len(negative)):
            return None
        below = np.r_[0, negative_weights.cumsum()]
        beaten = below[negative.searchsorted(positive, "left")] + below[negative.searchsorted(positive, "right")]
        return float(weights @ beaten / (2 * weights.sum() * below[-1]))

    def points(self, with_cost_ratios: bool) -> list[RocPoint]:
        """With thresholds midway between neighbouring scores, evenly spread along the curve."""
        sides = self.positive.sorted(), self.negative.sorted()
        if not all(len(values) for values, _ in sides):
            return []
        scores = np.unique(np.r_[sides[0][0], sides[1][0]])
        thresholds = np.r_[scores[0] - 1 - abs(scores[0]) / 1e9, scores[1:] / 2 + scores[:-1] / 2, scores[-1] + 1]
        hits, alarms = (np.r_[w[::-1].cumsum()[::-1], 0][v.searchsorted(thresholds, "right")] for v, w in sides)
        sensitivity, specificity = hits / hits[0], 1 - alarms / alarms[0]
        flagged, precision = (hits + alarms) / (hits[0] + alarms[0]), quotient(hits, hits + alarms, otherwise=np.nan)
        kept = np.arange(len(thresholds))
        if len(kept) > MOST_POINTS:
            kept = np.unique((specificity - sensitivity).searchsorted(np.linspace(-1, 1, MOST_POINTS)))
        columns = np.array([thresholds, sensitivity, specificity, precision, flagged])[:, kept].T.tolist()
        ratios = [float(np.exp(-t)) if with_cost_ratios and abs(t) < 700 else None for t in thresholds[kept]]
        return [RocPoint(t, se, sp, pr, fl, ratio) for (t, se, sp, pr, fl), ratio in zip(columns, ratios, strict=True)]
