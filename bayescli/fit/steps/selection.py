"""Forward selection of features by Wilks' Λ."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, quotient
from bayescli.fit.moments import Moments
from bayescli.model.covariance import SINGULAR, variances_of


def forward_selection(moments: Moments, count: int) -> dict[int, float]:
    """The features in their order of entry, each with its F to enter. Fewer, if the rest are collinear with them.

    Λ falls by the ratio of a feature's within-class and total scatters, each net of the features already in.
    """
    between = np.sqrt(moments.weight)[:, None] * moments.offsets
    within, total = _Sweep(variances_of(moments.pooled)), _Sweep(moments.total_scatter)
    classes, entered = len(moments.classes), dict[int, float]()
    while len(entered) < count:
        adds_something = within.remaining > 100 * SINGULAR * variances_of(moments.pooled)
        ratios = np.where(adds_something, quotient(total.remaining, within.remaining), -np.inf)
        j = int(ratios.argmax())
        if not adds_something[j]:
            break
        entered[j] = float(max(ratios[j] - 1, 0) * max(moments.total - classes - len(entered), 0) / (classes - 1))
        row = moments.pooled_row(j)
        within.enter(j, row)
        total.enter(j, row + between[:, j] @ between)
    return entered


class _Sweep:
    """A Cholesky factorisation that needs only the rows of the features that enter."""

    def __init__(self, diagonal: Array) -> None:
        self.remaining, self._factors = diagonal.copy(), np.empty((0, len(diagonal)))

    def enter(self, j: int, row: Array) -> None:
        factor = (row - self._factors[:, j] @ self._factors) / np.sqrt(self.remaining[j])
        self.remaining -= factor**2
        self._factors = np.vstack([self._factors, factor])
