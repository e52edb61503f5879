"""Covariance estimates: Σ_k = (1−G)·[(1−w_k)·S_k + w_k·S] + G·D + R, of which the textbook ones are corners."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices, quotient
from bayescli.errors import DataError, SingularError
from bayescli.fit import tuning
from bayescli.fit.moments import Form, Moments
from bayescli.model.covariance import SINGULAR, Covariance, Factored, correlation_of, is_singular, variances_of
from bayescli.model.gaussians import Gaussian, Gaussians
from bayescli.model.training import textbook_name
from bayescli.names import counted

SAFE_SHRINKAGE = 10 * SINGULAR  # from here on, no covariance can be singular
NOTABLE_INVOLVEMENT = 1e-4  # of the greatest: a feature with less part in a collinearity is not named

NEGLIGIBLE_VARIANCE = 1e-9  # of the greatest, below which an axis is rounding error


@dataclass(frozen=True)
class Blend:
    pooling: float = 0.0  # L
    shrinkage: float = 0.0  # G
    diagonal: bool = False
    mle: bool = False
    factored: bool = False  # a shared covariance, as a diagonal plus its principal axes
    rounded: bool = False  # whether R is the rounding variances, and not 0

    @property
    def is_textbook(self) -> bool:
        return textbook_name(self.pooling, self.shrinkage, self.diagonal) is not None

    @property
    def form(self) -> Form:
        """The least that the moments must keep for this blend."""
        if self.diagonal or self.shrinkage == 1:
            return "diagonal"
        if self.factored:
            return "residuals"
        return "pooled" if self.pooling == 1 else "full"

    def as_factors(self) -> Blend:
        """A shrunk, shared covariance of few rows is the same as its factors, which need no large matrix."""
        return replace(self, factored=True) if self.form == "pooled" and self.shrinkage else self

    def rounding(self, moments: Moments) -> Array:
        """Return the diagonal of R."""
        return moments.rounding if self.rounded and moments.rounding is not None else np.zeros(len(moments.features))

    def row_unit(self, moments: Moments) -> float:
        """Return the weight that counts as one row: 1, unless the weights are too small to be frequencies."""
        return min(1.0, moments.total / moments.total_rows) if self.mle else 1.0

    def coefficients(
        self, moments: Moments, k: int | Indices, removed: Array | float = 0.0, from_own_class: bool = False
    ) -> tuple[Array, Array]:
        """Return a and b in (1−w_k)·S_k + w_k·S = a·W_k + b·W, once a row of the `removed` weight is left out."""
        classes = len(moments.classes)
        unit = self.row_unit(moments)
        n_k = moments.weight[k] - from_own_class * removed
        rows_k = moments.rows[k] - from_own_class
        class_divisor = n_k - (0 if self.mle else 1)
        pooled_divisor = moments.total - removed - (0 if self.mle else classes)

        # w_k = L·v / ((1−L)(n_k−1) + L·v), where v is the degrees of freedom of an average class.
        own_freedom = np.maximum(n_k / unit - 1, 0)
        v = max(moments.total / unit - classes, 0) / classes
        w_k = quotient(self.pooling * v, (1 - self.pooling) * own_freedom + self.pooling * v, otherwise=self.pooling)

        has_no_spread = (class_divisor <= 0) | ((rows_k <= 1) & (own_freedom == 0))
        w_k = np.where(has_no_spread, 1, w_k)
        return quotient(1 - w_k, class_divisor), quotient(w_k, pooled_divisor)

    def unshrunk(self, moments: Moments) -> Array:
        """Return (1−w_k)·S_k + w_k·S + R for each class or, if they share it, just once."""
        a, b = self.coefficients(moments, np.arange(1 if self.pooling == 1 else len(moments.classes)))
        pooled = np.multiply.outer(b, moments.pooled)
        blended: Array = pooled if self.pooling == 1 else pooled + (a * moments.scatter.T).T
        if self.rounded:
            variances = blended if blended.ndim == 2 else np.einsum("kdd->kd", blended)
            variances += self.rounding(moments)
        return blended

    def gaussians(self, moments: Moments) -> Gaussians:
        covariances = self._covariances(moments.reduced("diagonal") if self.form == "diagonal" else moments)
        return Gaussians(Gaussian(mean, covariances[k % len(covariances)]) for k, mean in enumerate(moments.mean))

    def _covariances(self, moments: Moments) -> list[Covariance]:
        target = shrinkage_target(moments, self)
        if self.shrinkage == 1:
            return [Covariance.of(target)]
        if self.factored:
            return [self.principal_axes(moments).covariance(self.shrinkage)]
        shrunk = (1 - self.shrinkage) * self.unshrunk(moments)
        shrunk += self.shrinkage * (target if shrunk.ndim == 2 else np.diag(target))
        return [self._factorised(moments, k, values) for k, values in enumerate(shrunk)]

    def principal_axes(self, moments: Moments) -> PrincipalAxes:
        _, per_scatter = self.coefficients(moments, 0)
        return PrincipalAxes.of(moments, float(per_scatter), shrinkage_target(moments, self))

    def _factorised(self, moments: Moments, k: int, values: Array) -> Covariance:
        is_lone = self.pooling == self.shrinkage == 0 and moments.weight[k] <= 1 and moments.rows[k] == 1
        with suppress(np.linalg.LinAlgError):
            if self.shrinkage >= SAFE_SHRINKAGE or not (is_lone or is_singular(values)):
                return Covariance.of(values)
        cause = why_singular(moments, None if self.pooling == 1 else k, values)
        raise SingularError(f"The covariance is singular: {cause}.", "Use `covariance=auto`, which learns such data.")


def shrinkage_target(moments: Moments, blend: Blend) -> Array:
    """Return D + R."""
    return (_pooled_variances(moments, blend) if moments.target is None else moments.target) + blend.rounding(moments)


def _pooled_variances(moments: Moments, blend: Blend) -> Array:
    """Return D. A column that is constant within every class gets its overall variance over n."""
    n = moments.total
    classes = len(moments.classes)
    within = quotient(variances_of(moments.pooled), n if blend.mle else n - classes)
    overall = quotient(moments.total_scatter, n if blend.mle else n - 1) / (n / blend.row_unit(moments))
    # A column that never varies has one mean and one variance in all classes, so any variance serves.
    return np.where(within > 0, within, np.where(overall > 0, overall, 1.0))


def check_divisors(moments: Moments, blend: Blend) -> None:
    """Refuse weights that are too small to be frequencies."""
    if blend.mle:
        return
    remedy = "Weights are frequencies; for weights on another scale, use `mle`."
    short = (moments.weight <= 1) & (moments.rows > 1)
    if blend.pooling < 1 and short.any():
        k = short.argmax()
        raise DataError(
            f"The weights of the class '{moments.classes[k]}' add up to {moments.weight[k]:g}, "
            "which leaves the divisor n_k - 1 at or below 0.",
            remedy,
        )
    if moments.total <= len(moments.classes) and (moments.weight != moments.rows).any():
        raise DataError(
            f"The weights add up to {moments.total:g}, which leaves the divisor n - K at or below 0.", remedy
        )


def why_singular(moments: Moments, k: int | None, values: Array) -> str:
    """Say why the covariance of class k, or the shared one, has no inverse."""
    if k is not None and moments.rows[k] == 1:
        return f"the class '{moments.classes[k]}' has one row"
    within = "every class" if k is None else f"the class '{moments.classes[k]}'"
    flat = variances_of(values) <= 0
    if flat.any():
        cause = f"{moments.names(flat)} {'is' if flat.sum() == 1 else 'are'} constant within {within}"
    else:
        eigenvalues, vectors = np.linalg.eigh(correlation_of(values))
        involvement = (vectors[:, eigenvalues <= max(SINGULAR, eigenvalues[0])] ** 2).sum(axis=1)
        cause = f"{moments.names(involvement > NOTABLE_INVOLVEMENT * involvement.max())} are collinear within {within}"
        rows = moments.total_rows if k is None else int(moments.rows[k])
        if rows - (len(moments.classes) if k is None else 1) < len(values):
            cause += f", as {counted(rows, 'row')} cannot span {counted(len(values), 'feature')}"
    return cause


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """A pooled covariance of many features, as its leading axes and one variance for all other directions."""

    scale: Array  # by which the features are divided
    axes: Array  # (axes, features), orthonormal
    variances: Array  # along each
    rest: float  # along any other direction

    @classmethod
    def of(cls, moments: Moments, per_scatter: float, target: Array) -> PrincipalAxes:
        """Return those of per_scatter · W, with each feature scaled by the root of its `target` variance."""
        scale = np.sqrt(target)
        d = len(target)
        if moments.residuals is not None and len(moments.residuals) < d:
            z = moments.residuals * (per_scatter**0.5 / scale)
            variances, scores = _leading(z @ z.T, d)
            axes = (scores / np.sqrt(variances)).T @ z
        else:
            scatter = moments.pooled if moments.residuals is None else moments.residuals.T @ moments.residuals
            variances, vectors = _leading(per_scatter * scatter / scale / scale[:, None], d)
            axes = vectors.T
        # An axis may point either way, so fix its sign: its largest entry is positive.
        axes *= np.sign(axes[np.arange(len(axes)), abs(axes).argmax(axis=1)])[:, None]
        total = per_scatter * float((variances_of(moments.pooled) / target).sum())
        return cls(scale, axes, variances, max(float(total - variances.sum()), 0) / max(d - len(axes), 1))

    def leading(self, count: int) -> PrincipalAxes:
        others = len(self.scale) - len(self.axes)
        rest = (self.rest * others + self.variances[count:].sum()) / max(len(self.scale) - count, 1)
        return PrincipalAxes(self.scale, self.axes[:count], self.variances[:count], float(rest))

    def covariance(self, shrinkage: float) -> Factored:
        lengths = np.sqrt((1 - shrinkage) * np.maximum(self.variances - self.rest, 0))
        diagonal = ((1 - shrinkage) * self.rest + shrinkage) * self.scale**2
        return Factored(diagonal, lengths[:, None] * self.axes * self.scale)


def _leading(matrix: Array, features: int) -> tuple[Array, Array]:
    """Return the greatest eigenvalues, and their vectors in columns."""
    values, vectors = np.linalg.eigh(matrix)
    most = max(tuning.LEAST_FACTORS, tuning.FACTOR_CELLS // features)
    count = min(np.count_nonzero(values > NEGLIGIBLE_VARIANCE * values[-1]), most)
    return values[::-1][:count], vectors[:, ::-1][:, :count]
