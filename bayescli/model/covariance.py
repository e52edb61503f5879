"""A covariance as one factorised, immutable value, in three forms that share their verbs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, MissingPatterns

SINGULAR = 1e-8  # an eigenvalue of a correlation matrix, under which an inverse loses half of a double's digits
MIN_HALVED_SIZE = 48  # a smaller triangle is inverted more quickly whole than by halves


@dataclass(frozen=True, eq=False)
class Completion:
    """Rows whose missing cells hold their conditional means, which leaves each row as far away as its known part."""

    offsets: Array
    log_det: Array  # of the covariance of each row's known cells
    covariances: list[Array]  # for each batch, each pattern's conditional covariance, or just its variances


class Covariance(ABC):
    """Σ = A A′. Points are the rows of an array."""

    log_det: float

    @staticmethod
    def of(values: Array) -> Covariance:
        """Factorise a matrix or a list of variances. Raise `LinAlgError` unless it is positive definite."""
        return Diagonal(values) if values.ndim == 1 else Full(values)

    def __init__(self, variances: Array) -> None:
        if not (variances > 0).all():
            raise np.linalg.LinAlgError("a variance is not positive")
        self.variances = variances
        self.deviations = np.sqrt(variances)

    def same_as(self, other: Covariance) -> bool:
        pairs = zip(self.parameters, other.parameters, strict=False)
        return self is other or (type(self) is type(other) and all(np.array_equal(*pair) for pair in pairs))

    def distance2(self, offsets: Array) -> Array:
        """Return z′ Σ⁻¹ z for each row z."""
        white = self.whiten(offsets)
        squares: Array = np.einsum("nd,nd->n", white, white)
        return squares

    def image(self, axes: Array) -> Covariance:
        """Return the covariance of the projections on the rows of `axes`."""
        projected = self.times(axes) @ axes.T
        return Full((projected + projected.T) / 2)

    @property
    def matrix(self) -> Array:
        return self.times(np.eye(len(self.variances)))

    @cached_property
    def precision(self) -> Array:
        """Σ⁻¹ or, if Σ is diagonal, just the diagonal of Σ⁻¹."""
        return self.solve(np.eye(len(self.variances)))

    @cached_property
    def precisions(self) -> Array:
        """The diagonal of Σ⁻¹."""
        return variances_of(self.precision)

    def precision_among(self, features: Indices) -> Array:
        """Return those rows and columns of Σ⁻¹."""
        return np.asarray(self.precision[np.ix_(features, features)])

    @property
    @abstractmethod
    def parameters(self) -> tuple[Array, ...]:
        """The arrays that it was made from."""

    @abstractmethod
    def times(self, points: Array) -> Array:
        """Return Σ z."""

    @abstractmethod
    def whiten(self, points: Array) -> Array:
        """Return A⁻¹ z."""

    @abstractmethod
    def colour(self, white: Array) -> Array:
        """Return A z."""

    @abstractmethod
    def solve(self, points: Array) -> Array:
        """Return Σ⁻¹ z."""

    @abstractmethod
    def marginal(self, features: Indices) -> Covariance:
        """Return the covariance of those features alone."""

    @abstractmethod
    def complete(self, offsets: Array, missing: MissingPatterns) -> Completion:
        """Fill the missing cells of rows that are given by their offsets from the mean."""


class Diagonal(Covariance):
    def __init__(self, variances: Array) -> None:
        super().__init__(variances)
        self.log_det = float(np.log(variances).sum())

    @property
    def parameters(self) -> tuple[Array, ...]:
        return (self.variances,)

    @cached_property
    def precision(self) -> Array:
        return 1 / self.variances

    def precision_among(self, features: Indices) -> Array:
        return np.diag(self.precision[features])

    def times(self, points: Array) -> Array:
        return points * self.variances

    def whiten(self, points: Array) -> Array:
        return points / self.deviations

    def colour(self, white: Array) -> Array:
        return white * self.deviations

    def solve(self, points: Array) -> Array:
        return points / self.variances

    def marginal(self, features: Indices) -> Covariance:
        return Diagonal(self.variances[features])

    def complete(self, offsets: Array, missing: MissingPatterns) -> Completion:
        log_det = np.log(self.variances) @ ~missing.mask.T
        variances = [self.variances[batch.patterns] for batch in missing.batches]
        return Completion(np.where(missing.mask, 0, offsets), log_det, variances)


class Full(Covariance):
    """Any Σ. It is factorised as a correlation matrix, so that no column's unit matters. A is lower triangular."""

    def __init__(self, matrix: Array) -> None:
        super().__init__(matrix.diagonal())
        self._matrix = matrix
        self._root = np.linalg.cholesky(correlation_of(matrix))
        self.log_det = float(2 * np.log(self._root.diagonal() * self.deviations).sum())

    @property
    def parameters(self) -> tuple[Array, ...]:
        return (self._matrix,)

    @property
    def matrix(self) -> Array:
        return self._matrix

    @cached_property
    def whitener(self) -> Array:
        """A⁻¹"""
        return _invert_triangle(self._root) / self.deviations

    @cached_property
    def precision(self) -> Array:
        return np.asarray(self.whitener.T @ self.whitener)

    def times(self, points: Array) -> Array:
        return np.asarray(points @ self._matrix)

    def whiten(self, points: Array) -> Array:
        return np.asarray(points @ self.whitener.T)

    def colour(self, white: Array) -> Array:
        return np.asarray(white @ self._root.T * self.deviations)

    def solve(self, points: Array) -> Array:
        return np.asarray(self.whiten(points) @ self.whitener)

    def marginal(self, features: Indices) -> Covariance:
        return Full(self._matrix[np.ix_(features, features)])

    def complete(self, offsets: Array, missing: MissingPatterns) -> Completion:
        """With P = Σ⁻¹, the missing cells M have the mean −P_MM⁻¹ (P z)_M, and det Σ_known = det Σ · det P_MM."""
        filled = np.where(missing.mask, 0, offsets)
        p_z = filled @ self.precision
        log_det = np.full(len(offsets), self.log_det)
        covariances = []
        for batch in missing.batches:
            p_mm = self.precision[batch.patterns[:, :, None], batch.patterns[:, None, :]]
            conditional = np.linalg.inv(p_mm)
            cells = batch.cells
            filled[cells] = -np.einsum("nij,nj->ni", conditional[batch.pattern], p_z[cells])
            log_det[batch.rows] += np.linalg.slogdet(p_mm).logabsdet[batch.pattern]
            covariances.append(conditional)
        return Completion(filled, log_det, covariances)


class Factored(Covariance):
    """Σ = D + F′F, with a row of F for each factor. Only `matrix` and `precision` form a square of the features."""

    def __init__(self, diagonal: Array, factors: Array) -> None:
        self.noise = Diagonal(diagonal)
        self.factors = factors
        super().__init__(diagonal + np.einsum("rd,rd->d", factors, factors))
        # With G = F D^(−1/2) and G G′ = U Λ U′, any function of I + G′G is I + B′ φ(Λ) B, where B = U′G.
        loadings = self.noise.whiten(factors)
        spectrum, rotation = np.linalg.eigh(loadings @ loadings.T)
        self._spectrum = np.maximum(spectrum, 0)  # Λ
        self._axes = rotation.T @ loadings  # B
        self.log_det = self.noise.log_det + float(np.log1p(self._spectrum).sum())

    @property
    def parameters(self) -> tuple[Array, ...]:
        return self.noise.variances, self.factors

    @cached_property
    def precisions(self) -> Array:
        return np.asarray((1 - (1 / (1 + self._spectrum)) @ self._axes**2) / self.noise.variances)

    def precision_among(self, features: Indices) -> Array:
        axes = self._axes[:, features] / self.noise.deviations[features]
        return np.asarray(self.noise.precision_among(features) - axes.T / (1 + self._spectrum) @ axes)

    def _stretched(self, points: Array, gains: Array) -> Array:
        """Return (I + B′ φ(Λ) B) z, where the gains are φ(Λ)."""
        return np.asarray(points + (points @ self._axes.T * gains) @ self._axes)

    def times(self, points: Array) -> Array:
        return np.asarray(self.noise.times(points) + points @ self.factors.T @ self.factors)

    def whiten(self, points: Array) -> Array:
        root = np.sqrt(1 + self._spectrum)
        return self._stretched(self.noise.whiten(points), -1 / (root * (1 + root)))

    def colour(self, white: Array) -> Array:
        return self.noise.colour(self._stretched(white, 1 / (1 + np.sqrt(1 + self._spectrum))))

    def solve(self, points: Array) -> Array:
        return self.noise.whiten(self._stretched(self.noise.whiten(points), -1 / (1 + self._spectrum)))

    def marginal(self, features: Indices) -> Covariance:
        return Factored(self.noise.variances[features], self.factors[:, features])

    def complete(self, offsets: Array, missing: MissingPatterns) -> Completion:
        """The known cells give a row's factor scores, with the precision I + G G′ over them. Those give the rest."""
        noise = self.noise.complete(offsets, missing)
        filled = noise.offsets
        log_det = noise.log_det + self.log_det - self.noise.log_det
        projections = self.noise.whiten(filled) @ self._axes.T
        precision_if_complete = np.diag(1 + self._spectrum)
        for batch in missing.batches:
            for pattern, features in enumerate(batch.patterns):
                rows = batch.rows[batch.pattern == pattern]
                lost = self._axes[:, features]
                precision = precision_if_complete - lost @ lost.T
                scores = np.linalg.solve(precision, projections[rows].T).T
                filled[np.ix_(rows, features)] = scores @ lost * self.noise.deviations[features]
                log_det[rows] += np.linalg.slogdet(precision).logabsdet - np.log1p(self._spectrum).sum()
        return Completion(filled, log_det, noise.covariances)


def variances_of(values: Array) -> Array:
    return values if values.ndim == 1 else values.diagonal()


def correlation_of(matrix: Array) -> Array:
    deviations = np.sqrt(matrix.diagonal())
    correlation: Array = matrix / deviations / deviations[:, None]
    return correlation


def is_singular(values: Array) -> bool:
    """Return whether a variance is 0, or the smallest eigenvalue of the correlation matrix is under `SINGULAR`."""
    if not (variances_of(values) > 0).all():
        return True
    if values.ndim == 2:
        try:
            np.linalg.cholesky(correlation_of(values) - SINGULAR * np.eye(len(values)))
        except np.linalg.LinAlgError:
            return True
    return False


def _invert_triangle(lower: Array) -> Array:
    """Invert a lower triangle by halves. NumPy has only the general inverse, which is several times the work."""
    if len(lower) < MIN_HALVED_SIZE:
        return np.linalg.inv(lower.T).T  # an upper triangle needs no pivoting, so its zeros stay exact
    half = len(lower) // 2
    top = _invert_triangle(lower[:half, :half])
    bottom = _invert_triangle(lower[half:, half:])
    inverse = np.zeros_like(lower)
    inverse[:half, :half] = top
    inverse[half:, half:] = bottom
    inverse[half:, :half] = -bottom @ lower[half:, :half] @ top
    return inverse
