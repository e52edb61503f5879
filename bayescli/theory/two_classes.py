"""A pair of classes: errors at any cut, bounds, and the ROC. They are exact, unless a class is a mixture."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, slices
from bayescli.limits import MANY_CLASSES
from bayescli.model.densities import Densities
from bayescli.model.model import Model
from bayescli.theory.log_ratio import LogRatio
from bayescli.theory.simulation import SEED, WORK, cost_of_a_point

CLOSEST_PAIRS = 100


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
    """log f_other/f_true on draws from the true class, where it has no closed form."""

    normal = False

    def __init__(self, densities: Densities, work: float) -> None:
        """`densities` are of the true class and the other."""
        draws = int(np.clip(work / cost_of_a_point(densities, 2), 2000, 1 << 17))
        log_f = densities.log_likelihoods(densities.draw(0, draws, np.random.default_rng(SEED)))
        self.values = np.sort(log_f[:, 1] - log_f[:, 0])
        self.mean, self.deviation = float(self.values.mean()), float(self.values.std())

    def split(self, cut: float) -> tuple[float, float]:
        below = int(self.values.searchsorted(cut, "right")) / len(self.values)
        return below, 1 - below


class TwoClasses:
    """The rule that decides a when log f_a/f_b is at least some cut."""

    def __init__(self, model: Model, a: int, b: int, work: float = WORK / 8) -> None:
        self.model, self.a, self.b, self._work = model, a, b, work
        self.names = model.classes[a], model.classes[b]

    @cached_property
    def under_a(self) -> LogRatio | DrawnRatio:
        """log f_b/f_a"""
        return self._ratio(self.a, self.b)

    @cached_property
    def under_b(self) -> LogRatio | DrawnRatio:
        """log f_a/f_b"""
        return self._ratio(self.b, self.a)

    def _ratio(self, true: int, other: int) -> LogRatio | DrawnRatio:
        pair = self.model.densities.among([true, other])
        gaussians = pair.as_gaussians()
        return LogRatio.of(*gaussians) if gaussians else DrawnRatio(pair, self._work)

    @cached_property
    def mahalanobis(self) -> float:
        """The distance between the means, under the mean of the two covariances."""
        pair = self.model.densities.moments().among([self.a, self.b])
        return math.sqrt(pair.pooled(np.ones(2)).distance2(pair.means[:1] - pair.means[1])[0])

    def confusion(self, cut: float) -> Array:
        first = self.under_a.split(-cut)
        identical = self.under_a.deviation == 0  # then every row is a tie, which goes one way for both classes
        return np.array([first, first if identical else self.under_b.split(cut)[::-1]])

    def separation(self) -> Separation:
        priors = self.model.rule.among(np.array([self.a, self.b])).priors
        if not priors.all():
            return Separation(self.names, self.mahalanobis, 0.0, 0.0, 0.0)
        odds = math.log(priors[1]) - math.log(priors[0])
        error, ratio = float(priors @ self.confusion(odds)[[0, 1], [1, 0]]), self.under_a
        if isinstance(ratio, DrawnRatio):
            return Separation(self.names, self.mahalanobis, error, None, None)

        def bound(s: Array) -> Array:
            """The log of π_a^(1−s) π_b^s ∫ f_a^(1−s) f_b^s"""
            with np.errstate(divide="ignore", invalid="ignore"):
                logs = math.log(priors[0]) + s * odds + ratio.cumulant(s)
            return np.where(np.isnan(logs), np.inf, logs)

        s = np.linspace(0, 1, 17)
        for _ in range(9):
            least = int(bound(s).argmin())
            s = np.linspace(s[max(least - 1, 0)], s[min(least + 1, 16)], 17)
        bhattacharyya, chernoff = math.exp(bound(np.array([0.5]))[0]), math.exp(bound(s).min())
        return Separation(self.names, self.mahalanobis, error, bhattacharyya, min(chernoff, bhattacharyya))

    def point(self, cut: float) -> RocPoint:
        confusion = self.confusion(cut)
        threshold = cut / self.model.temperature + self.model.log_odds_constant(self.a, self.b)
        return RocPoint(threshold, cut, (float(confusion[0, 1]), float(confusion[1, 0])))

    def score_densities(self, cut: float) -> tuple[Array, Array]:
        """Values of log f_a/f_b, the cut among them, and its mean density in each class between neighbouring ones."""
        steps = np.linspace(-4.5, 4.5, 60 if isinstance(self.under_a, DrawnRatio) else 160)
        by_class = [
            -self.under_a.mean + self.under_a.deviation * steps,
            self.under_b.mean + self.under_b.deviation * steps,
        ]
        edges = np.unique(np.r_[*by_class, [cut] if math.isfinite(cut) else []])
        edges = edges[np.r_[True, np.diff(edges) > 1e-9 * np.ptp(edges)]]
        below = np.array([self.confusion(float(edge))[:, 1] for edge in edges])
        return edges, np.maximum(np.diff(below, axis=0) / np.diff(edges)[:, None], 0).T

    def roc(self, size: int = 21) -> Roc:
        """Halve the widest step of the curve until it has `size` points; the thresholds stay round numbers."""
        reach = max(abs(ratio.mean) + 6 * ratio.deviation for ratio in (self.under_a, self.under_b))
        even = -self.model.temperature * self.model.log_odds_constant(self.a, self.b)
        even = even if math.isfinite(even) and reach else 0.0
        end = 2.0 ** math.ceil(math.log2(reach + abs(even) or 1))
        points = [self.point(even + step) for step in (-end, 0.0, end)]
        for _ in range(size + 200 if reach else 0):
            # The arcsine stretches the tails, where a decision maker most needs the detail.
            angles = np.arcsin(np.sqrt([point.errors for point in points]))
            steps = abs(np.diff(angles, axis=0)).sum(axis=1)
            if np.count_nonzero(steps > 1e-3) >= size - 1:
                break
            i = int(steps.argmax())
            middle = (points[i].likelihood_ratio_threshold + points[i + 1].likelihood_ratio_threshold) / 2
            points.insert(i + 1, self.point(middle))
        moving = np.flatnonzero(abs(np.diff([point.errors for point in points], axis=0)).sum(axis=1) > 1e-6)
        points = points[moving[0] : moving[-1] + 2]
        cut = self.model.likelihood_ratio_threshold(self.a, self.b)
        operating = None if math.isnan(cut) else self.point(cut)
        if operating and math.isfinite(cut) and operating not in points:
            points = sorted([*points, operating], key=lambda point: point.likelihood_ratio_threshold)
        return Roc(self.names, self._area() if reach else 0.5, points, operating)

    def _area(self) -> float:
        """The chance that a row of a scores higher than a row of b."""
        a, b = self.under_a, self.under_b
        if isinstance(a, LogRatio) and isinstance(b, LogRatio):
            return (a + b).split(0.0)[0]
        assert isinstance(a, DrawnRatio) and isinstance(b, DrawnRatio)
        return float(b.values.searchsorted(-a.values).mean() / len(b.values))


def separations(model: Model, pairs: list[tuple[int, int]], mapper: Mapper) -> list[Separation]:
    work = WORK / 8 / len(pairs)
    return list(mapper(lambda pair: TwoClasses(model, *pair, work).separation(), pairs))


def listed_pairs(model: Model) -> list[tuple[int, int]]:
    """Every pair in the model's order or, of many classes, the closest under the pooled covariance."""
    classes = len(model.classes)
    if classes <= MANY_CLASSES:
        return [(a, b) for a in range(classes) for b in range(a + 1, classes)]
    densities = model.densities.moments()
    white = densities.pooled(model.pooling_weights).whiten(densities.means - densities.centre)
    norms = (white**2).sum(axis=1)
    candidates: list[tuple[float, int, int]] = []
    for part in slices(classes, classes, cells=1 << 22):
        distance2 = norms[part, None] + norms - 2 * white[part] @ white.T
        distance2[np.arange(classes) <= np.arange(classes)[part, None]] = np.inf
        closest: Indices = np.argpartition(distance2, min(4 * CLOSEST_PAIRS, distance2.size - 1), axis=None)
        for a, b in zip(*np.unravel_index(closest[: 4 * CLOSEST_PAIRS], distance2.shape), strict=True):
            candidates.append((distance2[a, b], int(part.start + a), int(b)))
    shortlist = [(a, b) for distance, a, b in sorted(candidates)[: 4 * CLOSEST_PAIRS] if distance < np.inf]
    return sorted(shortlist, key=lambda pair: TwoClasses(model, *pair).mahalanobis)[:CLOSEST_PAIRS]
