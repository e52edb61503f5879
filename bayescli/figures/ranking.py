"""How well a score ranks one class above the others: the measured ROC and its area, in flat memory."""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, members, quotient

EXACT_ROWS = 100_000  # so many scores are kept as they are
KEPT_QUANTILES = 1 << 14  # of each further lot of scores, which keeps the area within a ten-thousandth
MIN_THINNING = 4  # a lot shrinks at least so many times
MAX_THINNED_LOTS = 12  # more are merged, so that memory stays flat
MERGED_LOTS = 4  # the merger has as many quantiles as so many lots, so that merging again and again loses little
MAX_ROC_POINTS = 1000  # more than a plot can show
END_MARGIN_DIVISOR = 1e9  # a margin of 1 alone would be rounded away beside a huge score
MAX_LOG_COST_RATIO = 700  # its exp is still finite

WeightedScores = tuple[Array, Array | None]  # None if every weight is 1


class Scores:
    """A weighted distribution. It is exact up to a number of rows; more are kept as evenly spaced quantiles."""

    def __init__(self, exact_rows: int = EXACT_ROWS) -> None:
        self._exact_rows = exact_rows
        self._quantiles = min(KEPT_QUANTILES, exact_rows // MIN_THINNING)
        self._recent: list[WeightedScores] = []
        self._thinned: list[WeightedScores] = []

    def add(self, values: Array, weights: Array | None) -> None:
        self._recent.append((values, weights))
        if sum(len(values) for values, _ in self._recent) > self._exact_rows:
            self._thinned.append(_quantiles(self._recent, self._quantiles))
            self._recent = []
        if len(self._thinned) > MAX_THINNED_LOTS:
            self._thinned = [_quantiles(self._thinned, MERGED_LOTS * self._quantiles)]

    def sorted(self) -> tuple[Array, Array]:
        """Return the values in rising order, and their weights."""
        return _sorted([(np.empty(0), None), *self._thinned, *self._recent])


def _sorted(parts: list[WeightedScores]) -> tuple[Array, Array]:
    values = np.concatenate([values for values, _ in parts])
    if all(weights is None for _, weights in parts):
        return np.sort(values), np.ones(len(values))
    weights = np.concatenate([np.ones(len(values)) if weights is None else weights for values, weights in parts])
    order = np.argsort(values)
    return values[order], weights[order]


def _quantiles(parts: list[WeightedScores], count: int) -> WeightedScores:
    values, weights = _sorted(parts)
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
        self.positive = Scores(exact_rows)
        self.negative = Scores(exact_rows)

    def area(self) -> float | None:
        """Return the chance that a positive row scores above a negative one. A tie counts as a half."""
        positive, positive_weights = self.positive.sorted()
        negative, negative_weights = self.negative.sorted()
        if not (len(positive) and len(negative)):
            return None
        return float(np.average(_share_below(positive, negative, negative_weights), weights=positive_weights))

    def points(self, with_cost_ratios: bool) -> list[RocPoint]:
        """Return points spread evenly along the curve, with thresholds midway between neighbouring scores."""
        positive, positive_weights = self.positive.sorted()
        negative, negative_weights = self.negative.sorted()
        if not (len(positive) and len(negative)):
            return []
        scores = np.unique(np.r_[positive, negative])
        below_all = scores[0] - 1 - abs(scores[0]) / END_MARGIN_DIVISOR
        thresholds = np.r_[below_all, scores[1:] / 2 + scores[:-1] / 2, scores[-1] + 1]
        hits = _weight_above(thresholds, positive, positive_weights)
        false_alarms = _weight_above(thresholds, negative, negative_weights)
        sensitivity = hits / hits[0]
        specificity = 1 - false_alarms / false_alarms[0]
        precision = quotient(hits, hits + false_alarms, otherwise=np.nan)
        flagged = (hits + false_alarms) / (hits[0] + false_alarms[0])

        kept = np.arange(len(thresholds))
        if len(kept) > MAX_ROC_POINTS:
            kept = np.unique((specificity - sensitivity).searchsorted(np.linspace(-1, 1, MAX_ROC_POINTS)))
        return [
            RocPoint(
                threshold=float(thresholds[i]),
                sensitivity=float(sensitivity[i]),
                specificity=float(specificity[i]),
                precision=float(precision[i]),
                flagged=float(flagged[i]),
                cost_ratio=_cost_ratio(thresholds[i]) if with_cost_ratios else None,
            )
            for i in kept
        ]


def placements(posteriors: Array, label: Indices, weights: Array) -> Array:
    """Return the share of the other classes' rows that each row outranks for its own class, or NaN if there are none.

    Their mean over a class is its area under the ROC.
    """
    placed = np.full(len(label), np.nan)
    for k, own in enumerate(members(label, posteriors.shape[1])):
        if 0 < len(own) < len(label):
            others = np.delete(posteriors[:, k], own), np.delete(weights, own)
            placed[own] = _share_below(posteriors[own, k], *_sorted([others]))
    return placed


def _share_below(scores: Array, sorted_values: Array, weights: Array) -> Array:
    """A tie counts as a half."""
    cumulative = np.r_[0, weights.cumsum()]
    below = cumulative[sorted_values.searchsorted(scores, "left")]
    below_or_tied = cumulative[sorted_values.searchsorted(scores, "right")]
    return np.asarray((below + below_or_tied) / (2 * cumulative[-1]))


def _weight_above(thresholds: Array, sorted_values: Array, weights: Array) -> Array:
    from_each_on = np.r_[weights[::-1].cumsum()[::-1], 0]
    return np.asarray(from_each_on[sorted_values.searchsorted(thresholds, "right")])


def _cost_ratio(threshold: float) -> float | None:
    """Return the cost of a miss, over that of a false alarm, at which the rule has this threshold."""
    return float(np.exp(-threshold)) if abs(threshold) < MAX_LOG_COST_RATIO else None
