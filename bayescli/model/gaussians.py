"""One Gaussian for each class, scored at many points together: the inner loop of `classify`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Holes, Indices, distinct_rows, slices
from bayescli.model.covariance import Covariance, Diagonal, Full

LOG_2PI = math.log(2 * math.pi)
PANEL = 48  # rows of the triangular whiteners that are multiplied at once
FAR = 1e100  # standard deviations: the square is still finite, and the posteriors have long settled


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array
    covariance: Covariance

    def distance2_and_log_density(self, x: Array, holes: Holes | None = None) -> tuple[Array, Array]:
        """The squared Mahalanobis distance and log f of each row, with its holes integrated out."""
        if holes is None:
            distance2 = self.covariance.distance2(x - self.mean)
            return distance2, -(distance2 + self.covariance.log_det + x.shape[1] * LOG_2PI) / 2
        completion, known = self.covariance.complete(x - self.mean, holes), x.shape[1] - holes.counts
        distance2 = self.covariance.distance2(completion.offsets)
        return distance2, np.where(known > 0, -(distance2 + completion.log_det + known * LOG_2PI) / 2, 0)

    def log_density(self, x: Array) -> Array:
        """Of complete rows."""
        return self.distance2_and_log_density(x)[1]

    def log_densities_without(self, x: Array, groups: list[Indices]) -> Array:
        """(groups, rows): log f of complete rows, with each group B of features integrated out in turn.

        With P = Σ⁻¹ and g = P (x − μ), that is log f + ½ (g_B′ P_BB⁻¹ g_B − log det P_BB + |B| log 2π).
        """
        offsets, precisions = x - self.mean, self.covariance.precisions
        pull = self.covariance.solve(offsets)
        whole = np.einsum("nd,nd->n", pull, offsets) + self.covariance.log_det + x.shape[1] * LOG_2PI
        firsts = [group[0] for group in groups]
        saved = pull.T[firsts] ** 2 / precisions[firsts, None] + (LOG_2PI - np.log(precisions[firsts, None]))
        for i, group in enumerate(groups):
            if len(group) > 1:
                block = Covariance.of(self.covariance.precision_among(group))
                saved[i] = block.distance2(pull[:, group]) - block.log_det + len(group) * LOG_2PI
        return np.asarray((saved - whole) / 2)

    def draw(self, rows: int, random: np.random.Generator) -> Array:
        return self.mean + self.covariance.colour(random.standard_normal((rows, len(self.mean))))


class Gaussians:
    """The covariances are all of one form, and only a shared one is factored."""

    def __init__(self, gaussians: Iterable[Gaussian]) -> None:
        self._gaussians = tuple(gaussians)
        self.means: Array = np.array([gaussian.mean for gaussian in self])
        self.centre: Array = np.sort(self.means, axis=0)[(len(self) - 1) // 2]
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

    def among(self, classes: Iterable[int]) -> Gaussians:
        return Gaussians(self[k] for k in classes)

    def marginal(self, features: Indices) -> Gaussians:
        return self._mapped(self.means[:, features], lambda covariance: covariance.marginal(features))

    def image(self, axes: Array, origin: Array) -> Gaussians:
        return self._mapped((self.means - origin) @ axes.T, lambda covariance: covariance.image(axes))

    def _mapped(self, means: Array, change: Callable[[Covariance], Covariance]) -> Gaussians:
        common = change(self[0].covariance) if self.shared else None
        return Gaussians(Gaussian(mean, common or change(f.covariance)) for mean, f in zip(means, self, strict=True))

    def pooled(self, weights: Array) -> Covariance:
        """The weighted mean of the covariances."""
        if self.shared:
            return self[0].covariance
        values = (f.covariance.variances if self.diagonal else f.covariance.matrix for f in self)
        return Covariance.of(np.asarray(sum(w * v for w, v in zip(weights / weights.sum(), values, strict=True))))

    def log_densities(self, x: Array) -> Array:
        return self._one_by_one(x)[1]

    def distances2(self, x: Array) -> Array:
        return self._one_by_one(x)[0]

    @np.errstate(over="ignore")
    def _one_by_one(self, x: Array) -> tuple[Array, Array]:
        distance2, log_f = np.empty((2, len(self), len(x)))
        mask = np.isnan(x)
        has_holes = mask.any()
        for part in slices(len(x), self.dimension, cells=1 << 18 if has_holes else 1 << 15, least=64):
            holes = Holes(mask[part]) if has_holes else None
            for k, gaussian in enumerate(self):
                distance2[k, part], log_f[k, part] = gaussian.distance2_and_log_density(x[part], holes)
        return distance2.T, log_f.T

    def log_likelihoods(self, x: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            log_f = self._of_complete(x)
            if np.isfinite(log_f.sum()):
                return log_f
            unsettled = np.flatnonzero(~np.isfinite(log_f).all(axis=1))
            log_f[unsettled] = self._of_incomplete(self._drawn_in(x[unsettled]))
        return log_f

    def _of_complete(self, x: Array) -> Array:
        if self._is_linear:
            kernel, width = self._linear, self.dimension + len(self)
        elif self.diagonal:
            kernel, width = self._diagonal, self.dimension + len(self)
        elif isinstance(self[0].covariance, Full):
            kernel, width = self._quadratic, len(self) * min(self.dimension, PANEL)
        else:
            return self.log_densities(x)
        log_f = np.empty((len(self), len(x)))
        for part in slices(len(x), width, least=256 if self.dimension < 4096 else 8):
            # A leading 1 lets each matrix product add its own constants.
            z = np.empty((1 + self.dimension, part.stop - part.start))
            z[0] = 1
            np.subtract(x[part].T, self.centre[:, None], out=z[1:])
            log_f[:, part] = kernel(z)
        return log_f.T

    def _linear(self, z: Array) -> Array:
        return self._slopes @ z

    def _diagonal(self, z: Array) -> Array:
        distance2 = np.empty((len(self), z.shape[1]))
        gap = np.empty_like(z[1:])
        for k, (offset, precision) in enumerate(self._offsets_and_precisions):
            np.subtract(z[1:], offset, out=gap)
            distance2[k] = precision @ np.square(gap, out=gap)
        return -(distance2 + self._log_dets) / 2

    def _quadratic(self, z: Array) -> Array:
        total = self._log_dets
        for panel in self._panels:
            white = (panel @ z[: panel.shape[-1]]).reshape(len(self), -1, z.shape[1])
            total = total + np.einsum("kdn,kdn->kn", white, white)
        return -total / 2

    @cached_property
    def _is_linear(self) -> bool:
        """Far from the centre, the linear scores of neighbouring classes would differ only in their last digits."""
        return self.shared and (len(self) == 2 or bool(abs(self._slopes[:, 0]).max() < 1e6))

    @cached_property
    def _log_dets(self) -> Array:
        return np.array([[gaussian.covariance.log_det] for gaussian in self])

    @cached_property
    def _slopes(self) -> Array:
        offsets, covariance = self.means - self.centre, self[0].covariance
        return np.column_stack([-covariance.distance2(offsets) / 2, covariance.solve(offsets)])

    @cached_property
    def _offsets_and_precisions(self) -> list[tuple[Array, Array]]:
        return [((f.mean - self.centre)[:, None], f.covariance.precision) for f in self]

    @cached_property
    def _panels(self) -> list[Array]:
        """The whiteners of all classes, stacked, in bands that leave out the zeros above the diagonal."""
        # With few features, a product for each class stays too small for BLAS to start threads that compete with ours.
        join: Callable[[list[Array]], Array] = np.stack if self.dimension <= PANEL else np.concatenate
        whiteners = []
        for gaussian in self:
            assert isinstance(gaussian.covariance, Full)
            whitener = gaussian.covariance.whitener
            whiteners.append(np.column_stack([whitener @ (self.centre - gaussian.mean), whitener]))
        return [
            join([whitener[start : start + PANEL, : 1 + start + PANEL] for whitener in whiteners])
            for start in range(0, self.dimension, PANEL)
        ]

    def _drawn_in(self, x: Array) -> Array:
        """A row so far out that its squares overflow is moved towards the centre, along its own direction."""
        offsets = x - self.centre
        times_too_far = np.fmax.reduce(abs(offsets) / FAR / self.deviations.min(axis=0), axis=1, initial=1.0)[:, None]
        return np.where(times_too_far > 1, self.centre + offsets / times_too_far, x)

    def _of_incomplete(self, x: Array) -> Array:
        log_f, scattered = np.zeros((len(x), len(self))), np.ones(len(x), bool)
        for rows, known in self._common_patterns(x):
            scattered[rows] = False
            if len(known):
                log_f[rows] = self.marginal(known)._of_complete(x[np.ix_(rows, known)])
        log_f[scattered] = self.log_densities(x[scattered])
        return log_f

    def _common_patterns(self, x: Array) -> Iterator[tuple[Indices, Indices]]:
        """The rows, and known features, of each pattern of holes that repays a marginal model of its own."""
        holes = np.isnan(x)
        first, pattern = distinct_rows(np.packbits(holes, axis=1))
        rows, missing = np.bincount(pattern), holes[first].sum(axis=1)
        repays = (rows >= max(400, 2 * self.dimension)) | (missing == 0)
        for p in np.flatnonzero(repays | (len(first) <= 2 and self.dimension <= 100)):
            yield np.flatnonzero(pattern == p), np.flatnonzero(~holes[first[p]])
