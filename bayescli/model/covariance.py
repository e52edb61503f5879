"""A normal distribution as one factorised, immutable value."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, members, slices

LOG_2PI = math.log(2 * math.pi)
SINGULAR = 1e-8


class Covariance(ABC):
    """Σ = A A′, with A lower triangular. Points are the rows of an array."""

    values: Array  # (d, d), or (d,) for a diagonal
    variances: Array
    log_det: float

    @staticmethod
    def of(values: Array) -> Covariance:
        """Factorise a matrix or a diagonal; `LinAlgError` unless it is positive definite."""
        return Diagonal(values) if values.ndim == 1 else Full(values)

    def __init__(self, values: Array) -> None:
        self.values = values
        self.variances = variances_of(values)
        if not (self.variances > 0).all():
            raise np.linalg.LinAlgError("a variance is not positive")
        self.deviations: Array = np.sqrt(self.variances)

    def same_as(self, other: Covariance) -> bool:
        return self is other or np.array_equal(self.values, other.values)

    def distance2(self, offsets: Array) -> Array:
        """z′ Σ⁻¹ z for each row z."""
        white = self.whiten(offsets)
        squares: Array = np.einsum("nd,nd->n", white, white)
        return squares

    @property
    @abstractmethod
    def matrix(self) -> Array: ...

    @property
    @abstractmethod
    def precision(self) -> Array:
        """Σ⁻¹, in the shape of `values`."""

    @abstractmethod
    def whiten(self, points: Array) -> Array:
        """A⁻¹ z"""

    @abstractmethod
    def colour(self, white: Array) -> Array:
        """A z"""

    @abstractmethod
    def solve(self, points: Array) -> Array:
        """Σ⁻¹ z"""

    @abstractmethod
    def marginal(self, features: Indices) -> Covariance: ...

    @abstractmethod
    def over_known(self, offsets: Array) -> tuple[Array, Array]:
        """The squared distance and log det Σ of each row, over its cells that are not NaN."""

    def image(self, axes: Array) -> Covariance:
        """The covariance of the projections on the rows of `axes`."""
        projected = (axes * self.values if self.values.ndim == 1 else axes @ self.values) @ axes.T
        return Full((projected + projected.T) / 2)


class Diagonal(Covariance):
    def __init__(self, values: Array) -> None:
        super().__init__(values)
        self.log_det = float(np.log(values).sum())

    @property
    def matrix(self) -> Array:
        return np.diag(self.values)

    @property
    def precision(self) -> Array:
        return 1 / self.values

    def whiten(self, points: Array) -> Array:
        return points / self.deviations

    def colour(self, white: Array) -> Array:
        return white * self.deviations

    def solve(self, points: Array) -> Array:
        return points / self.values

    def marginal(self, features: Indices) -> Covariance:
        return Diagonal(self.values[features])

    def over_known(self, offsets: Array) -> tuple[Array, Array]:
        known = ~np.isnan(offsets)
        return self.distance2(np.where(known, offsets, 0)), known @ np.log(self.values)


class Full(Covariance):
    """Factorised as a correlation matrix, so that no column's unit matters."""

    def __init__(self, values: Array) -> None:
        super().__init__(values)
        self._root = np.linalg.cholesky(correlation_of(values))
        self.log_det = float(2 * np.log(self._root.diagonal()).sum() + np.log(self.variances).sum())

    @cached_property
    def whitener(self) -> Array:
        """A⁻¹"""
        return _invert_triangle(self._root) / self.deviations

    @property
    def matrix(self) -> Array:
        return self.values

    @cached_property
    def precision(self) -> Array:
        return self.whitener.T @ self.whitener

    def whiten(self, points: Array) -> Array:
        return points @ self.whitener.T

    def colour(self, white: Array) -> Array:
        return white @ self._root.T * self.deviations

    def solve(self, points: Array) -> Array:
        return self.whiten(points) @ self.whitener

    def marginal(self, features: Indices) -> Covariance:
        return Full(self.values[np.ix_(features, features)])

    def over_known(self, offsets: Array) -> tuple[Array, Array]:
        """With P = Σ⁻¹ and M a row's holes, fill in the conditional mean −P_MM⁻¹ (P z)_M.

        The filled row is as far away as its known part, and det Σ_known = det Σ · det P_MM. Rows with equally many
        holes are solved as one batch, so a pattern of holes that no other row shares costs little.
        """
        holes = np.isnan(offsets)
        filled = np.where(holes, 0, offsets)
        pull = filled @ self.precision
        log_det = np.full(len(offsets), self.log_det)
        counts = holes.sum(axis=1)
        for count, group in enumerate(members(counts, counts.max(initial=0) + 1)):
            for part in slices(len(group) if count else 0, count**2, cells=1 << 20):
                rows = group[part]
                missing = np.nonzero(holes[rows])[1].reshape(-1, count)
                block = self.precision[missing[:, :, None], missing[:, None, :]]
                cells = rows[:, None], missing
                filled[cells] = -np.linalg.solve(block, pull[cells][..., None])[..., 0]
                log_det[rows] += np.linalg.slogdet(block)[1]
        return self.distance2(filled), log_det


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array
    covariance: Covariance

    def distance2(self, x: Array) -> Array:
        """The squared Mahalanobis distance of each row, over the cells that it has."""
        if np.isnan(x).any():
            return self.covariance.over_known(x - self.mean)[0]
        return self.covariance.distance2(x - self.mean)

    def log_density(self, x: Array) -> Array:
        """log f(x), with the NaN cells integrated out."""
        holes = np.isnan(x)
        if not holes.any():
            log_f: Array = -(self.distance2(x) + self.covariance.log_det + x.shape[1] * LOG_2PI) / 2
            return log_f
        distance2, log_det = self.covariance.over_known(x - self.mean)
        known = x.shape[1] - holes.sum(axis=1)
        return np.where(known > 0, -(distance2 + log_det + known * LOG_2PI) / 2, 0)


def variances_of(values: Array) -> Array:
    return values if values.ndim == 1 else values.diagonal()


def correlation_of(matrix: Array) -> Array:
    deviations = np.sqrt(matrix.diagonal())
    correlation: Array = matrix / deviations / deviations[:, None]
    return correlation


def is_singular(values: Array) -> bool:
    """Whether a variance is 0, or the smallest eigenvalue of the correlation matrix is under `SINGULAR`."""
    if not (variances_of(values) > 0).all():
        return True
    if values.ndim == 2:
        try:
            np.linalg.cholesky(correlation_of(values) - SINGULAR * np.eye(len(values)))
        except np.linalg.LinAlgError:
            return True
    return False


def _invert_triangle(lower: Array) -> Array:
    """By halves: NumPy has only the general inverse, which is several times the work."""
    half = len(lower) // 2
    if half < 24:
        return np.tril(np.linalg.inv(lower))
    inverse = np.zeros_like(lower)
    inverse[:half, :half] = top = _invert_triangle(lower[:half, :half])
    inverse[half:, half:] = bottom = _invert_triangle(lower[half:, half:])
    inverse[half:, :half] = -bottom @ lower[half:, :half] @ top
    return inverse
