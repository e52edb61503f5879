"""Forward selection of features by Wilks' Λ."""

import numpy as np

from bayescli.arrays import Array, Mask, quotient
from bayescli.fit.moments import Moments
from bayescli.model.covariance import SINGULAR, variances_of


def forward_selection(moments: Moments, count: int) -> dict[int, float | None]:
    """Return the features in their order of entry, each with its F to enter, until the rest are collinear."""
    stepwise = Stepwise(moments)
    entered: dict[int, float | None] = {}
    while len(entered) < count and np.isfinite(ratios := stepwise.ratios()).any():
        j = int(ratios.argmax())
        entered[j] = float(stepwise.f_to_enter()[j])
        stepwise.enter(j)
    # If nothing varies within the classes, F is undefined, and any feature that varies between them will do.
    return entered or {int((moments.total_scatter > 0).argmax()): None}


class Stepwise:
    """Λ falls by the ratio of a feature's within-class and total scatters, each net of the features already in."""

    def __init__(self, moments: Moments) -> None:
        self.freedom = max(moments.total - len(moments.classes), 0)
        self._moments = moments
        self._between = np.sqrt(moments.weight)[:, None] * moments.offsets
        self._within = _Sweep(variances_of(moments.pooled))
        self._total = _Sweep(moments.total_scatter)
        # A feature with less scatter left than this would make the covariance singular, or is only rounding error.
        self._noise = np.maximum(100 * SINGULAR * variances_of(moments.pooled), 1e-20 * moments.total_scatter)

    def ratios(self) -> Array:
        """Return the factor by which each feature would divide Λ, or −∞ if it is collinear with those that are in."""
        return np.where(self._adds_something(), quotient(self._total.remaining, self._within.remaining), -np.inf)

    def f_to_enter(self) -> Array:
        return np.asarray(np.maximum(self.ratios() - 1, 0) * self.freedom / max(len(self._moments.classes) - 1, 1))

    def enter(self, j: int) -> None:
        if self._adds_something()[j]:
            row = self._moments.pooled_row(j)
            self._within.enter(j, row)
            self._total.enter(j, row + self._between[:, j] @ self._between)
            self.freedom = max(self.freedom - 1, 0)

    def _adds_something(self) -> Mask:
        return np.asarray(np.minimum(self._within.remaining, self._total.remaining) > self._noise)


class _Sweep:
    """A Cholesky factorisation that needs only the rows of the features that enter."""

    def __init__(self, diagonal: Array) -> None:
        self.remaining = diagonal.copy()
        self._factors = np.empty((0, len(diagonal)))

    def enter(self, j: int, row: Array) -> None:
        factor = (row - self._factors[:, j] @ self._factors) / np.sqrt(max(self.remaining[j], 1e-300))
        self.remaining -= factor**2
        self._factors = np.vstack([self._factors, factor])
