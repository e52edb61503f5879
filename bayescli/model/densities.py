"""The densities of all classes at many points: the inner loop of `classify`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, slices
from bayescli.model.covariance import Covariance, Full, Gaussian

PANEL = 48  # rows of the triangular whiteners that are multiplied at once
FAR = 1e100  # standard deviations: the square is still finite, and the posteriors have long settled


class Densities(Sequence[Gaussian]):
    """One Gaussian a class, all full or all diagonal."""

    def __init__(self, gaussians: Sequence[Gaussian]) -> None:
        self._gaussians = tuple(gaussians)
        self.means: Array = np.array([gaussian.mean for gaussian in gaussians])
        self.centre: Array = np.sort(self.means, axis=0)[(len(gaussians) - 1) // 2]
        first = gaussians[0].covariance
        self.shared = all(gaussian.covariance.same_as(first) for gaussian in gaussians)
        self.diagonal = first.values.ndim == 1
        self.dimension = self.means.shape[1]

    def __len__(self) -> int:
        return len(self._gaussians)

    def __getitem__(self, k: int) -> Gaussian:  # type: ignore[override]
        return self._gaussians[k]

    def marginal(self, features: Indices) -> Densities:
        return self._mapped(self.means[:, features], lambda covariance: covariance.marginal(features))

    def image(self, axes: Array, origin: Array) -> Densities:
        """The densities of axes · (x − origin)."""
        return self._mapped((self.means - origin) @ axes.T, lambda covariance: covariance.image(axes))

    def _mapped(self, means: Array, change: Callable[[Covariance], Covariance]) -> Densities:
        common = change(self[0].covariance) if self.shared else None
        return Densities(
            [Gaussian(mean, common or change(old.covariance)) for mean, old in zip(means, self, strict=True)]
        )

    def pooled(self, weights: Array) -> Covariance:
        """The weighted mean of the covariances."""
        if self.shared:
            return self[0].covariance
        shares = weights / weights.sum()
        return Covariance.of(np.asarray(sum(w * f.covariance.values for w, f in zip(shares, self, strict=True))))

    def log_densities(self, x: Array) -> Array:
        """log f_k(x), (rows, classes), with NaN cells integrated out."""
        log_f = np.empty((len(x), len(self)), order="F")
        with np.errstate(over="ignore"):
            for part in slices(len(x), self.dimension, cells=1 << 18):
                for k, gaussian in enumerate(self):
                    log_f[part, k] = gaussian.log_density(x[part])
        return log_f

    def log_likelihoods(self, x: Array) -> Array:
        """log f_k(x) up to a term that all classes share, which is quicker and stays finite far out."""
        with np.errstate(over="ignore", invalid="ignore"):
            log_f = self._of_complete(x)
            if np.isfinite(log_f.sum()):
                return log_f
            unsettled = np.flatnonzero(~np.isfinite(log_f).all(axis=1))
            log_f[unsettled] = self._of_awkward(x[unsettled])
        return log_f

    def _of_complete(self, x: Array) -> Array:
        kernel, width = self._quadratic, len(self) * min(self.dimension, PANEL)
        if self._is_linear or self.diagonal:
            kernel, width = self._linear if self._is_linear else self._diagonal, self.dimension + len(self)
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

    def _of_awkward(self, x: Array) -> Array:
        """Rows with holes, or so far out that their squares overflow."""
        spread = np.min([gaussian.covariance.deviations for gaussian in self], axis=0)
        reach = np.fmax.reduce(abs(x - self.centre) / FAR / spread, axis=1, initial=1.0)[:, None]
        x = np.where(reach > 1, self.centre + (x - self.centre) / reach, x)
        log_f = np.zeros((len(x), len(self)))
        scattered = np.ones(len(x), bool)
        for rows, known in self._common_patterns(x):
            scattered[rows] = False
            if len(known):
                log_f[rows] = self.marginal(known)._of_complete(x[np.ix_(rows, known)])
        log_f[scattered] = self.log_densities(x[scattered])
        return log_f

    def _common_patterns(self, x: Array) -> Iterator[tuple[Indices, Indices]]:
        """The rows, and known features, of each pattern of holes that repays a marginal model of its own."""
        holes = np.isnan(x)
        packed = np.ascontiguousarray(np.packbits(holes, axis=1))
        _, first, pattern, rows = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True, True)
        missing = holes[first].sum(axis=1).astype(float)
        # Rough operation counts, whose constants stand for Python's overhead on a row and on a model.
        row_by_row, own_model = rows * (missing**3 + 2e3), (self.dimension - missing) ** 3 + 4e5
        repays = (rows >= 200) if self.diagonal else row_by_row > own_model
        for p in np.flatnonzero(repays | (missing == 0) | (len(first) <= 8 and self.dimension <= 100)):
            yield np.flatnonzero(pattern == p), np.flatnonzero(~holes[first[p]])
