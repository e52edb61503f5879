"""A normal distribution, and a list of them that is scored at many rows together."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, MissingPatterns, distinct_rows, slices
from bayescli.model.covariance import Covariance, Diagonal
from bayescli.model.kernels import Kernel, fastest_kernel

LOG_2PI = math.log(2 * math.pi)
MAX_DEVIATIONS = 1e100  # from the centre: the square is still finite, and the posteriors have long settled

COMPLETE_BATCH_CELLS = 1 << 15  # so that the rows and their whitened copy both stay in the cache
INCOMPLETE_BATCH_CELLS = 1 << 18  # more, so that more rows share the work on each pattern of missing cells
MIN_DENSITY_BATCH_ROWS = 64  # fewer would not repay reading the covariances once more

# Rows that lack the same cells get a marginal model of their own if they are enough to repay its factorisation.
MIN_PATTERN_ROWS = 400
MIN_PATTERN_ROWS_PER_FEATURE = 2
# They also get one if there are few models to make, and each is small.
FEW_PATTERNS = 2
FEW_FEATURES = 100


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array
    covariance: Covariance

    def distance2_and_log_density(self, x: Array, missing: MissingPatterns | None = None) -> tuple[Array, Array]:
        """Return each row's squared Mahalanobis distance and log f, with its missing cells integrated out."""
        features = x.shape[1]
        if missing is None:
            distance2 = self.covariance.distance2(x - self.mean)
            return distance2, -(distance2 + self.covariance.log_det + features * LOG_2PI) / 2
        completion = self.covariance.complete(x - self.mean, missing)
        known = features - missing.counts
        distance2 = self.covariance.distance2(completion.offsets)
        return distance2, np.where(known > 0, -(distance2 + completion.log_det + known * LOG_2PI) / 2, 0)

    def log_density(self, x: Array) -> Array:
        """Return log f of complete rows."""
        return self.distance2_and_log_density(x)[1]

    def log_densities_without(self, x: Array, groups: list[Indices]) -> Array:
        """Return (groups, rows): log f of complete rows, with each group B of features integrated out in turn.

        With P = Σ⁻¹ and g = P (x − μ), that is log f + ½ (g_B′ P_BB⁻¹ g_B − log det P_BB + |B| log 2π).
        """
        offsets = x - self.mean
        g = self.covariance.solve(offsets)
        log_f = -(np.einsum("nd,nd->n", g, offsets) + self.covariance.log_det + x.shape[1] * LOG_2PI) / 2
        # Most groups have one feature, so that P_BB is a number, and they can all be done at once.
        firsts = [group[0] for group in groups]
        precisions = self.covariance.precisions[firsts, None]
        gains = g.T[firsts] ** 2 / precisions + (LOG_2PI - np.log(precisions))
        for i, group in enumerate(groups):
            if len(group) > 1:
                block = Covariance.of(self.covariance.precision_among(group))
                gains[i] = block.distance2(g[:, group]) - block.log_det + len(group) * LOG_2PI
        return np.asarray(log_f + gains / 2)

    def draw(self, rows: int, random: np.random.Generator) -> Array:
        return self.mean + self.covariance.colour(random.standard_normal((rows, len(self.mean))))


class Gaussians:
    """Gaussians whose covariances are all of one form. Only a shared one is factored.

    Each method that scores rows returns (rows, Gaussians), and integrates out the cells that are NaN.
    """

    def __init__(self, gaussians: Iterable[Gaussian]) -> None:
        self._gaussians = tuple(gaussians)
        self.means: Array = np.array([gaussian.mean for gaussian in self])
        self.centre: Array = np.sort(self.means, axis=0)[(len(self) - 1) // 2]  # the lower median of the means
        self.shared = all(gaussian.covariance.same_as(self[0].covariance) for gaussian in self)
        self.diagonal = isinstance(self[0].covariance, Diagonal)
        self.dimension: int = self.means.shape[1]

    def __len__(self) -> int:
        return len(self._gaussians)

    def __getitem__(self, k: int) -> Gaussian:
        return self._gaussians[k]

    def __iter__(self) -> Iterator[Gaussian]:
        return iter(self._gaussians)

    @cached_property
    def deviations(self) -> Array:
        return np.array([gaussian.covariance.deviations for gaussian in self])

    def among(self, positions: Iterable[int]) -> Gaussians:
        return Gaussians(self[k] for k in positions)

    def marginal(self, features: Indices) -> Gaussians:
        return self._mapped(self.means[:, features], lambda covariance: covariance.marginal(features))

    def image(self, axes: Array, origin: Array) -> Gaussians:
        """Return the distributions of axes · (x − origin)."""
        return self._mapped((self.means - origin) @ axes.T, lambda covariance: covariance.image(axes))

    def pooled(self, weights: Array) -> Covariance:
        """Return the weighted mean of the covariances."""
        if self.shared:
            return self[0].covariance
        shares = weights / weights.sum()
        values = (f.covariance.variances if self.diagonal else f.covariance.matrix for f in self)
        return Covariance.of(np.asarray(sum(share * value for share, value in zip(shares, values, strict=True))))

    def log_densities(self, x: Array) -> Array:
        """Return log f(x)."""
        return self._distances2_and_log_densities(x)[1]

    def distances2(self, x: Array) -> Array:
        """Return the squared Mahalanobis distances."""
        return self._distances2_and_log_densities(x)[0]

    @np.errstate(over="ignore", invalid="ignore")
    def log_likelihoods(self, x: Array) -> Array:
        """Return log f(x) up to a term that all the Gaussians share, which is quicker and stays finite far out."""
        log_f = self._of_complete_rows(x)
        if not np.isfinite(log_f.sum()):
            incomplete_or_far = np.flatnonzero(~np.isfinite(log_f).all(axis=1))
            log_f[incomplete_or_far] = self._of_incomplete_rows(self._within_reach(x[incomplete_or_far]))
        return log_f

    def _mapped(self, means: Array, change: Callable[[Covariance], Covariance]) -> Gaussians:
        common = change(self[0].covariance) if self.shared else None
        return Gaussians(Gaussian(mean, common or change(f.covariance)) for mean, f in zip(means, self, strict=True))

    @np.errstate(over="ignore")
    def _distances2_and_log_densities(self, x: Array) -> tuple[Array, Array]:
        distance2, log_f = np.empty((2, len(self), len(x)))
        is_missing = np.isnan(x)
        is_complete = not is_missing.any()
        cells = COMPLETE_BATCH_CELLS if is_complete else INCOMPLETE_BATCH_CELLS
        for part in slices(len(x), self.dimension, cells, least=MIN_DENSITY_BATCH_ROWS):
            missing = None if is_complete else MissingPatterns(is_missing[part])
            for k, gaussian in enumerate(self):
                distance2[k, part], log_f[k, part] = gaussian.distance2_and_log_density(x[part], missing)
        return distance2.T, log_f.T

    @cached_property
    def _kernel(self) -> Kernel | None:
        return fastest_kernel(self.means, [gaussian.covariance for gaussian in self], self.centre, self.shared)

    def _of_complete_rows(self, x: Array) -> Array:
        return self._kernel.log_likelihoods(x) if self._kernel else self.log_densities(x)

    def _of_incomplete_rows(self, x: Array) -> Array:
        log_f = np.zeros((len(x), len(self)))
        has_rare_pattern = np.ones(len(x), bool)
        for rows, known in self._common_patterns(x):
            has_rare_pattern[rows] = False
            if len(known):
                log_f[rows] = self.marginal(known)._of_complete_rows(x[np.ix_(rows, known)])
        log_f[has_rare_pattern] = self.log_densities(x[has_rare_pattern])
        return log_f

    def _common_patterns(self, x: Array) -> Iterator[tuple[Indices, Indices]]:
        """Yield the rows and the known features of each pattern of missing cells that repays a marginal model."""
        is_missing = np.isnan(x)
        first_rows, pattern_of_row = distinct_rows(np.packbits(is_missing, axis=1))
        patterns = is_missing[first_rows]
        is_common = np.bincount(pattern_of_row) >= max(MIN_PATTERN_ROWS, MIN_PATTERN_ROWS_PER_FEATURE * self.dimension)
        is_complete = ~patterns.any(axis=1)
        all_are_cheap = len(patterns) <= FEW_PATTERNS and self.dimension <= FEW_FEATURES
        for pattern in np.flatnonzero(is_common | is_complete | all_are_cheap):
            yield np.flatnonzero(pattern_of_row == pattern), np.flatnonzero(~patterns[pattern])

    def _within_reach(self, x: Array) -> Array:
        """Move each row whose squares would overflow towards the centre, along its own direction."""
        offsets = x - self.centre
        excess = abs(offsets) / MAX_DEVIATIONS / self.deviations.min(axis=0)
        times_too_far = np.fmax.reduce(excess, axis=1, initial=1.0)[:, None]
        return np.where(times_too_far > 1, self.centre + offsets / times_too_far, x)
