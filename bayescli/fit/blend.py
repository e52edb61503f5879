"""Covariance estimates: Σ_k = (1−G)·[(1−w_k)·S_k + w_k·S] + G·D, of which the textbook ones are corners."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from bayescli.arrays import Array, quotient
from bayescli.errors import DataError, OptionError, SingularError
from bayescli.fit.moments import Detail, Moments
from bayescli.limits import check_size
from bayescli.model.covariance import SINGULAR, Covariance, Gaussian, correlation_of, is_singular, variances_of
from bayescli.model.densities import Densities
from bayescli.names import counted, listed

Kind = Literal["auto", "full", "shared", "diagonal"]

AUTO_FULL_FEATURES = 500


@dataclass(frozen=True)
class Blend:
    pooling: float = 0.0  # L
    shrinkage: float = 0.0  # G
    diagonal: bool = False
    mle: bool = False

    @property
    def name(self) -> str:
        if self.shrinkage == 0 and self.pooling == 0:
            return "diagonal" if self.diagonal else "full"
        return "shared" if (self.pooling, self.shrinkage, self.diagonal) == (1, 0, False) else "blend"

    def row_unit(self, moments: Moments) -> float:
        """The weight that counts as one row: 1, unless the weights are too small to be frequencies."""
        return min(1.0, moments.total / moments.total_rows) if self.mle else 1.0

    def coefficients(
        self, moments: Moments, k: int, left: Array | float = 0.0, own: bool = False
    ) -> tuple[Array, Array]:
        """a and b in (1−w_k)·S_k + w_k·S = a·W_k + b·W, once a row of weight `left` is out (of class k, if `own`)."""
        classes, n_k = len(moments.classes), moments.weight[k] - own * left
        class_divisor = n_k - (0 if self.mle else 1)
        pooled_divisor = moments.total - left - (0 if self.mle else classes)
        unit = self.row_unit(moments)
        freedom = np.maximum(n_k / unit - 1, 0)
        pull = self.pooling * max(moments.total / unit - classes, 0) / classes
        w_k = quotient(pull, (1 - self.pooling) * freedom + pull, otherwise=self.pooling)
        lone = (class_divisor <= 0) | ((moments.rows[k] - own <= 1) & (freedom == 0))
        w_k = np.where(lone, 1, w_k)
        return quotient(1 - w_k, class_divisor), quotient(w_k, pooled_divisor)

    def densities(self, moments: Moments) -> Densities:
        check_divisors(moments, self)
        if self.diagonal or self.shrinkage == 1:
            moments = moments.reduced("diagonal")
        target = shrinkage_target(moments, self)
        common = self._covariance(moments, 0, target) if self.pooling == 1 or self.shrinkage == 1 else None
        return Densities(
            [Gaussian(mean, common or self._covariance(moments, k, target)) for k, mean in enumerate(moments.mean)]
        )

    def _covariance(self, moments: Moments, k: int, target: Array) -> Covariance:
        a, b = self.coefficients(moments, k)
        values = (1 - self.shrinkage) * mixed_scatter(moments, k, float(a), float(b))
        values += self.shrinkage * (target if values.ndim == 1 else np.diag(target))
        if self.shrinkage == 0 and self.pooling == 0 and moments.weight[k] <= 1 and moments.rows[k] == 1:
            raise SingularError(f"The class '{moments.classes[k]}' has one row, so it has no covariance.", _USE_AUTO)
        with suppress(np.linalg.LinAlgError):
            if self.shrinkage >= 1e-7 or not is_singular(values):
                return Covariance.of(values)
        raise _singular(moments, None if self.pooling == 1 else k, values)


@dataclass(frozen=True)
class Estimate:
    """What the user asked for."""

    covariance: Kind = "auto"
    pooling: float | None = None
    shrinkage: float | None = None
    mle: bool = False

    @classmethod
    def asked(cls, covariance: Kind | None, pooling: float | None, shrinkage: float | None, mle: bool) -> Estimate:
        blended = pooling is not None or shrinkage is not None
        covariance = covariance or ("full" if blended else "auto")
        if covariance not in get_args(Kind):
            raise OptionError(f"Unknown covariance '{covariance}'; choose from {listed(get_args(Kind))}.")
        if any(value is not None and not 0 <= value <= 1 for value in (pooling, shrinkage)):
            raise OptionError("A blend is out of range.", "Give `pooling` and `shrinkage` values from 0 to 1.")
        if covariance == "auto" and blended:
            raise OptionError("The default chooses its own blend.", "Drop `covariance`, or `pooling` and `shrinkage`.")
        if covariance == "shared" and pooling is not None:
            raise OptionError("A shared covariance is wholly pooled already.", "Drop `covariance` or `pooling`.")
        return cls(covariance, pooling, shrinkage, mle)

    @property
    def blend(self) -> Blend | None:
        """None if it is to be tuned."""
        if self.covariance == "auto":
            return None
        pooling = 1.0 if self.covariance == "shared" else self.pooling or 0.0
        return Blend(pooling, self.shrinkage or 0.0, self.covariance == "diagonal", self.mle)

    def detail(self, classes: int, features: int, varying: int = 0) -> Detail:
        """How much of the scatter this estimate needs, when at least so many features are `varying`.

        Refuses a size past the limits.
        """
        if self.covariance == "auto" and features > AUTO_FULL_FEATURES:
            check_size(classes, features)
            # Constant columns are dropped at the end, which may yet leave few enough for whole matrices.
            return "full" if varying <= AUTO_FULL_FEATURES and classes * features**2 <= 1 << 25 else "diagonal"
        if self.covariance == "diagonal":
            check_size(classes, features)
            return "diagonal"
        if self.covariance == "shared" or self.pooling == 1:
            check_size(classes, features, matrices=1)
            # Only Box's M needs each class's matrix, so keep them while they are small.
            return "full" if classes * features**2 <= 1 << 22 else "pooled"
        check_size(classes, features, matrices=max(classes, 1))
        return "full"


def mixed_scatter(moments: Moments, k: int, a: float, b: float) -> Array:
    """a·W_k + b·W"""
    return b * moments.pooled if a == 0 else a * moments.scatter[k] + b * moments.pooled


def shrinkage_target(moments: Moments, blend: Blend) -> Array:
    """D: the pooled variances; for a column that is constant within every class, its overall variance over n."""
    n, classes = moments.total, len(moments.classes)
    within = quotient(variances_of(moments.pooled), n if blend.mle else n - classes)
    overall = quotient(moments.total_scatter, n if blend.mle else n - 1) / (n / blend.row_unit(moments))
    # A column that never varies has one mean and one variance in all classes, so any variance serves.
    return np.where(within > 0, within, np.where(overall > 0, overall, 1.0))


def check_divisors(moments: Moments, blend: Blend) -> None:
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


_USE_AUTO = "Use `covariance=auto`, which learns such data."


def _singular(moments: Moments, k: int | None, values: Array) -> SingularError:
    """Say why the covariance of class k, or the shared one, has no inverse."""
    within = "every class" if k is None else f"the class '{moments.classes[k]}'"
    flat = variances_of(values) <= 0
    features = np.array(moments.features, object)
    if flat.any():
        cause = f"{listed(features[flat])} {'is' if flat.sum() == 1 else 'are'} constant within {within}"
    else:
        eigenvalues, vectors = np.linalg.eigh(correlation_of(values))
        involvement = (vectors[:, eigenvalues <= max(SINGULAR, eigenvalues[0])] ** 2).sum(axis=1)
        cause = f"{listed(features[involvement > 1e-4 * involvement.max()])} are collinear within {within}"
        rows = moments.total_rows if k is None else int(moments.rows[k])
        if rows - (len(moments.classes) if k is None else 1) < len(features):
            cause += f", as {counted(rows, 'row')} cannot span {counted(len(features), 'feature')}"
    return SingularError(f"The covariance is singular: {cause}.", _USE_AUTO)
