"""A pooled covariance of many features, as its leading principal axes and one variance for all other directions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array
from bayescli.fit import tuning
from bayescli.fit.moments import Moments
from bayescli.model.covariance import Factored, variances_of

NEGLIGIBLE_VARIANCE = 1e-9  # of the greatest, below which an axis is rounding error


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """The principal axes of the features divided by `scale`."""

    scale: Array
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
        return cls(scale, axes, variances, max(total - variances.sum(), 0) / max(d - len(axes), 1))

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
