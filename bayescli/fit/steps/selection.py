"""Forward selection of features by Wilks' Λ."""

import numpy as np

from bayescli.arrays import Array, quotient
from bayescli.fit.moments import Moments
from bayescli.model.covariance import SINGULAR, variances_of


def forward_selection(moments: Moments, count: int) -> dict[int, float | None]:
    """Return the features in their order of entry, each with its F to enter. It stops early if the rest are collinear.

    Λ falls by the ratio of a feature's within-class and total scatters, each net of the features already in.
    """
    classes = len(moments.classes)
    between = np.sqrt(moments.weight)[:, None] * moments.offsets
    within = _Sweep(variances_of(moments.pooled))
    total = _Sweep(moments.total_scatter)
    # A feature with less scatter left than this would make the covariance singular, or is only rounding error.
    noise = np.maximum(100 * SINGULAR * variances_of(moments.pooled), 1e-20 * moments.total_scatter)
    entered: dict[int, float | None] = {}
    while len(entered) < count:
        adds_something = np.minimum(within.remaining, total.remaining) > noise
        ratios = np.where(adds_something, quotient(total.remaining, within.remaining), -np.inf)
        j = int(ratios.argmax())
        if not adds_something[j]:
            break
        freedom = max(moments.total - classes - len(entered), 0)
        entered[j] = float(max(ratios[j] - 1, 0) * freedom / max(classes - 1, 1))
        row = moments.pooled_row(j)
        within.enter(j, row)
        total.enter(j, row + between[:, j] @ between)
    # If nothing varies within the classes, F is undefined, and any feature that varies between them will do.
    return entered or {int((moments.total_scatter > 0).argmax()): None}


class _Sweep:
    """A Cholesky factorisation that needs only the rows of the features that enter."""

    def __init__(self, diagonal: Array) -> None:
        self.remaining = diagonal.copy()
        self._factors = np.empty((0, len(diagonal)))

    def enter(self, j: int, row: Array) -> None:
        factor = (row - self._factors[:, j] @ self._factors) / np.sqrt(max(self.remaining[j], 1e-300))
        self.remaining -= factor**2
        self._factors = np.vstack([self._factors, factor])
