"""A pair of classes: errors at any cut, bounds, and the ROC. They are exact, unless a class is a mixture."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from bayescli.arrays import Array, Mapper, off_diagonal, slices
from bayescli.errors import OptionError
from bayescli.limits import MANY_CLASSES
from bayescli.model.densities import Densities
from bayescli.model.model import Model
from bayescli.names import NameIndex, Names
from bayescli.theory.log_ratio import LogRatio
from bayescli.theory.simulation import SIMULATION_SEED, SIMULATION_WORK, cost_of_a_point

LISTED_PAIRS = 100  # of many classes, only so many of the closest pairs
SHORTLISTED_PAIRS = 4 * LISTED_PAIRS  # by the pooled distance, which is quick but ranks them a little differently
DISTANCE_BATCH_CELLS = 1 << 22  # 32 MB, where the distances of 10,000 classes would take 800 MB

# The draws from a mixture. All the pairs of a report share the work.
PAIRS_WORK = SIMULATION_WORK / 8
MIN_PAIR_DRAWS = 2000
MAX_PAIR_DRAWS = 1 << 17

# The search for Chernoff's exponent. Each round narrows it eightfold, and the bound is flat at its least.
CHERNOFF_ROUNDS = 9
CHERNOFF_POINTS = 17

# The plot of the score's distribution.
SCORE_REACH = 4.5  # standard deviations, beyond which there is nothing to see
SCORE_EDGES = 160  # for each class
DRAWN_SCORE_EDGES = 60  # fewer, as narrow bins of draws are noisy
MIN_BIN_WIDTH = 1e-9  # of the range: the density of a narrower bin would be rounding

THEORETICAL_ROC_POINTS = 21  # a table that fits on a screen
ROC_REACH = 6  # standard deviations of the score, within which the whole curve lies
MIN_ROC_STEP = 1e-3  # a shorter step does not count towards the points
MAX_SPARE_ROC_POINTS = 200  # that may go on such steps
MIN_ROC_MOVE = 1e-6  # points at the ends of the curve are dropped until the errors change by this much


@dataclass(frozen=True)
class Separation:
    """Two classes alone, with their priors rescaled to sum to 1, under 0/1 loss."""

    classes: tuple[str, str]
    mahalanobis: float
    error_rate: float
    bhattacharyya_bound: float | None  # None for a mixture
    chernoff_bound: float | None


@dataclass(frozen=True)
class RocPoint:
    threshold: float  # on the log posterior odds
    likelihood_ratio_threshold: float
    errors: tuple[float, float]  # P(b | a), P(a | b)


@dataclass(frozen=True)
class Roc:
    classes: tuple[str, str]
    auc: float
    points: list[RocPoint]
    operating_point: RocPoint | None


class DrawnRatio:
    """The distribution of log f_other/f_true on draws from the true class, where it has no closed form."""

    is_normal = False

    def __init__(self, densities: Densities, work: float) -> None:
        """`densities` are of the true class and the other."""
        draws = int(np.clip(work / cost_of_a_point(densities), MIN_PAIR_DRAWS, MAX_PAIR_DRAWS))
        log_f = densities.log_likelihoods(densities.draw(0, draws, np.random.default_rng(SIMULATION_SEED)))
        self.values = np.sort(log_f[:, 1] - log_f[:, 0])
        self.mean = float(self.values.mean())
        self.deviation = float(self.values.std())

    def split(self, cut: float) -> tuple[float, float]:
        """Return the shares of the draws up to the cut and above it."""
        below = int(self.values.searchsorted(cut, "right")) / len(self.values)
        return below, 1 - below


class TwoClasses:
    """The rules that decide a when log f_a/f_b is at least some cut, and b otherwise."""

    def __init__(self, model: Model, a: int, b: int, work: float = PAIRS_WORK) -> None:
        self.model = model
        self.a = a
        self.b = b
        self.names = model.classes[a], model.classes[b]
        self._work = work

    @cached_property
    def under_a(self) -> LogRatio | DrawnRatio:
        """The distribution of log f_b/f_a in class a."""
        return self._ratio(self.a, self.b)

    @cached_property
    def under_b(self) -> LogRatio | DrawnRatio:
        """The distribution of log f_a/f_b in class b."""
        return self._ratio(self.b, self.a)

    @property
    def are_identical(self) -> bool:
        return self.under_a.deviation == 0

    @cached_property
    def mahalanobis(self) -> float:
        """The distance between the means, under the mean of the two covariances."""
        pair = self.model.densities.moments().among([self.a, self.b])
        return math.sqrt(pair.pooled(np.ones(2)).distance2(pair.means[:1] - pair.means[1])[0])

    def confusion(self, cut: float) -> Array:
        """Return P(decision | true class) at a cut."""
        of_a = self.under_a.split(-cut)
        if self.are_identical:  # every row is a tie, which goes the same way for both classes
            return np.array([of_a, of_a])
        right, wrong = self.under_b.split(cut)
        return np.array([of_a, (wrong, right)])

    def separation(self) -> Separation:
        priors = self.model.rule.among(np.array([self.a, self.b])).priors
        if not priors.all():
            return Separation(self.names, self.mahalanobis, 0.0, 0.0, 0.0)
        cut = math.log(priors[1]) - math.log(priors[0])
        error_rate = float(priors @ self.confusion(cut)[off_diagonal(2)])
        if isinstance(self.under_a, DrawnRatio):
            return Separation(self.names, self.mahalanobis, error_rate, None, None)
        return Separation(self.names, self.mahalanobis, error_rate, *_error_bounds(self.under_a, *priors))

    def point(self, cut: float) -> RocPoint:
        confusion = self.confusion(cut)
        threshold = cut / self.model.temperature + self.model.log_odds_constant(self.a, self.b)
        return RocPoint(threshold, cut, (float(confusion[0, 1]), float(confusion[1, 0])))

    def score_densities(self, cut: float) -> tuple[Array, Array]:
        """Return the edges of bins of log f_a/f_b, with the cut among them, and each class's density in each bin."""
        count = DRAWN_SCORE_EDGES if isinstance(self.under_a, DrawnRatio) else SCORE_EDGES
        steps = np.linspace(-SCORE_REACH, SCORE_REACH, count)
        of_a = -self.under_a.mean + self.under_a.deviation * steps
        of_b = self.under_b.mean + self.under_b.deviation * steps
        edges = np.unique(np.r_[of_a, of_b, [cut] if math.isfinite(cut) else []])
        edges = edges[np.r_[True, np.diff(edges) > MIN_BIN_WIDTH * np.ptp(edges)]]
        below = np.array([self.confusion(float(edge))[:, 1] for edge in edges])
        return edges, np.maximum(np.diff(below, axis=0) / np.diff(edges)[:, None], 0).T

    def roc(self, size: int = THEORETICAL_ROC_POINTS) -> Roc:
        """Return a curve of about `size` points, with that of the model's own rule among them."""
        reach = max(abs(ratio.mean) + ROC_REACH * ratio.deviation for ratio in (self.under_a, self.under_b))
        points = self._curve(size, reach)
        moves = abs(np.diff([point.errors for point in points], axis=0)).sum(axis=1)
        moving = np.flatnonzero(moves > MIN_ROC_MOVE)
        points = points[moving[0] : moving[-1] + 2]

        cut = self.model.likelihood_ratio_threshold(self.a, self.b)
        operating = None if math.isnan(cut) else self.point(cut)
        if operating and math.isfinite(cut) and operating not in points:
            points = sorted([*points, operating], key=lambda point: point.likelihood_ratio_threshold)
        return Roc(self.names, self._area() if reach else 0.5, points, operating)

    def _ratio(self, true: int, other: int) -> LogRatio | DrawnRatio:
        pair = self.model.densities.among([true, other])
        gaussians = pair.as_gaussians()
        return DrawnRatio(pair, self._work) if gaussians is None else LogRatio.of(*gaussians)

    def _curve(self, size: int, reach: float) -> list[RocPoint]:
        """Halve the widest step again and again. The ends are a power of 2 from even odds, so thresholds are round."""
        if not reach:
            return [self.point(cut) for cut in (-1.0, 0.0, 1.0)]
        even_odds = -self.model.temperature * self.model.log_odds_constant(self.a, self.b)
        if not math.isfinite(even_odds):
            even_odds = 0.0
        end = 2.0 ** math.ceil(math.log2(reach + abs(even_odds)))
        points = [self.point(even_odds + step) for step in (-end, 0.0, end)]
        for _ in range(size + MAX_SPARE_ROC_POINTS):
            # The arcsine stretches the tails, where a decision maker most needs the detail.
            angles = np.arcsin(np.sqrt([point.errors for point in points]))
            steps = abs(np.diff(angles, axis=0)).sum(axis=1)
            if np.count_nonzero(steps > MIN_ROC_STEP) >= size - 1:
                break
            i = int(steps.argmax())
            middle = (points[i].likelihood_ratio_threshold + points[i + 1].likelihood_ratio_threshold) / 2
            points.insert(i + 1, self.point(middle))
        return points

    def _area(self) -> float:
        """Return the chance that a row of a scores higher than a row of b."""
        if isinstance(self.under_a, LogRatio) and isinstance(self.under_b, LogRatio):
            return (self.under_a + self.under_b).split(0.0)[0]
        assert isinstance(self.under_a, DrawnRatio) and isinstance(self.under_b, DrawnRatio)
        scores_of_a = -self.under_a.values
        scores_of_b = self.under_b.values
        return float(scores_of_b.searchsorted(scores_of_a).mean() / len(scores_of_b))


def _error_bounds(under_a: LogRatio, prior_a: float, prior_b: float) -> tuple[float, float]:
    """Return Bhattacharyya's bound and Chernoff's: π_a^(1−s) π_b^s ∫ f_a^(1−s) f_b^s at s = ½, and at its least."""

    def log_bound(s: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = math.log(prior_a) + s * (math.log(prior_b) - math.log(prior_a)) + under_a.cumulant(s)
        return np.asarray(np.where(np.isnan(logs), np.inf, logs))

    s = np.linspace(0, 1, CHERNOFF_POINTS)
    for _ in range(CHERNOFF_ROUNDS):
        least = int(log_bound(s).argmin())
        s = np.linspace(s[max(least - 1, 0)], s[min(least + 1, len(s) - 1)], CHERNOFF_POINTS)
    bhattacharyya = math.exp(log_bound(np.array([0.5]))[0])
    chernoff = math.exp(log_bound(s).min())
    return bhattacharyya, min(chernoff, bhattacharyya)


def separations(model: Model, pairs: list[tuple[int, int]], mapper: Mapper) -> list[Separation]:
    work = PAIRS_WORK / len(pairs)
    return list(mapper(lambda pair: TwoClasses(model, *pair, work).separation(), pairs))


def chosen_pair(model: Model, classes: Names) -> tuple[int, int] | None:
    """Return the pair of classes that the user named, if any."""
    if not classes:
        return None
    found = [NameIndex(model.classes).position(name, "class", "the pair") for name in classes]
    if len(set(found)) != 2 or len(found) != 2:
        raise OptionError("A pair is two different classes.", "Give `classes` two names, like A,B.")
    return found[0], found[1]


def listed_pairs(model: Model) -> list[tuple[int, int]]:
    """Return every pair in the model's order or, of many classes, the closest pairs first."""
    if len(model.classes) <= MANY_CLASSES:
        return list(combinations(range(len(model.classes)), 2))
    moments = model.densities.moments()
    shortlist = _closest_pairs(moments.pooled(model.pooling_weights).whiten(moments.means - moments.centre))
    return sorted(shortlist, key=lambda pair: TwoClasses(model, *pair).mahalanobis)[:LISTED_PAIRS]


def _closest_pairs(points: Array) -> list[tuple[int, int]]:
    positions = np.arange(len(points))
    norms = (points**2).sum(axis=1)
    candidates: list[tuple[float, int, int]] = []
    for part in slices(len(points), len(points), DISTANCE_BATCH_CELLS):
        distances2 = norms[part, None] + norms - 2 * points[part] @ points.T
        distances2[positions <= positions[part, None]] = np.inf  # so that each pair counts once
        order = np.argpartition(distances2, min(SHORTLISTED_PAIRS, distances2.size - 1), axis=None)
        for a, b in zip(*np.unravel_index(order[:SHORTLISTED_PAIRS], distances2.shape), strict=True):
            candidates.append((distances2[a, b], int(part.start + a), int(b)))
    return [(a, b) for distance2, a, b in sorted(candidates)[:SHORTLISTED_PAIRS] if distance2 < np.inf]
