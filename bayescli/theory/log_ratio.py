"""The exact distribution of the log likelihood ratio of two Gaussians.

For x from the true class, Q = log f_other(x) − log f_true(x) is a sum of independent quadratics in standard normal
variables. Its cumulant function K is elementary, and a tail of Q is a contour integral of exp K through the
saddlepoint, which keeps its relative accuracy however small the tail is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescli.arrays import Array
from bayescli.model.covariance import Full
from bayescli.model.gaussians import Gaussian

STEP = 1 / 16
BEND = 0.4  # turns slow oscillating decay into fast decay; under 1, so that normal terms still decay


@dataclass(frozen=True, eq=False)
class LogRatio:
    """On axes where the other class is N(0, I), the true one is N(offset, diag(1 − g))."""

    g: Array
    offset: Array
    c: float  # ½ Σ log(1 − g), and any shift

    @classmethod
    def of(cls, true: Gaussian, other: Gaussian) -> LogRatio:
        own, theirs = true.covariance, other.covariance
        offset = theirs.whiten(true.mean - other.mean)
        if own.same_as(theirs):
            return cls(np.zeros(1), offset if len(offset) == 1 else np.array([math.hypot(*offset)]), 0.0)
        if not isinstance(theirs, Full):
            g = (theirs.variances - own.variances) / theirs.variances
            near = abs(g) < 0.5
            logs = np.where(near, np.log1p(-g * near), np.log(own.variances) - np.log(theirs.variances))
            return cls(g, offset, float(logs.sum() / 2))
        axes, spreads, _ = np.linalg.svd(theirs.whiten(own.colour(np.eye(len(offset)))).T)
        g = (1 - spreads) * (1 + spreads)
        if abs(g).max() >= 0.5:
            return cls(g, offset @ axes, float(np.log(spreads).sum()))
        # Nearly equal covariances: subtract first, or g is mostly rounding.
        g, axes = np.linalg.eigh(theirs.whiten(theirs.whiten(theirs.matrix - own.matrix).T))
        return cls(g, offset @ axes, float(np.log1p(-g).sum() / 2))

    def __add__(self, other: LogRatio) -> LogRatio:
        """The sum of two independent ratios."""
        return LogRatio(np.r_[self.g, other.g], np.r_[self.offset, other.offset], self.c + other.c)

    @property
    def normal(self) -> bool:
        return not self.g.any()

    def cumulant(self, s: NDArray[Any]) -> NDArray[Any]:
        """K(s) = c s + ½ Σ [q s (s − 1)/u − log u], with q = offset² and u = 1 − g s."""
        u = 1 - s[:, None] * self.g
        value: NDArray[Any] = self.c * s + (s * (s - 1) * (self.offset**2 / u).sum(axis=1) - np.log(u).sum(axis=1)) / 2
        return value

    def slope(self, s: Array) -> Array:
        """K′(s)"""
        u = 1 - s[:, None] * self.g
        value: Array = self.c + (self.g / u + self.offset**2 * (s[:, None] * (1 + u) - 1) / u**2).sum(axis=1) / 2
        return value

    def curvature(self, s: float) -> float:
        """K″(s)"""
        u = 1 - s * self.g
        return float((self.g**2 / (2 * u**2) + self.offset**2 * (1 - self.g) / u**3).sum())

    @property
    def mean(self) -> float:
        return float(self.slope(np.zeros(1))[0])

    @property
    def deviation(self) -> float:
        return math.sqrt(self.curvature(0))

    def split(self, cut: float) -> tuple[float, float]:
        """P(Q ≤ cut) and P(Q > cut). The one away from the mean is integrated, so a small one is never 1 − large."""
        if math.isinf(cut) or self.deviation == 0:
            return (1.0, 0.0) if self.mean <= cut else (0.0, 1.0)
        if self.normal:
            z = (cut - self.mean) / self.deviation
            return normal_cdf(z), normal_cdf(-z)
        side = 1 if self.mean <= cut else -1
        tail = replace(self, c=self.c - cut)._tail(side)
        return (1 - tail, tail) if side > 0 else (tail, 1 - tail)

    @np.errstate(all="ignore")
    def _tail(self, side: int) -> float:
        """P(side · Q > 0) = (1/2πi) ∫ exp K(side · s) ds/s"""
        r = self._saddlepoint(side)
        if r is None:
            return 0.0
        peak = float(self.cumulant(np.array([side * r]))[0])
        if peak < -760:  # exp K bounds the tail, and this is under the smallest double
            return 0.0
        width = (self.curvature(side * r) + r**-2) ** -0.5
        _, integral = min(self._along_hyperbola(side, r, width, peak, bend) for bend in (BEND, -BEND))
        return min(1.0, math.exp(peak + math.log(integral * width / (math.pi * r))))

    def _saddlepoint(self, side: int) -> float | None:
        """The r > 0 with side · K′(side · r) = 1/r; None if Q cannot get that far."""

        def beyond(r: Array) -> NDArray[np.bool_]:
            return side * self.slope(side * r) > 1 / r

        low, high = 0.1 / self.deviation, 1e14 / (abs(self.c) + min(self.deviation, 1))
        if (steepest := (side * self.g).max()) > 0:
            high = min(high, (1 - 1e-12) / steepest)
        if not beyond(np.array([high]))[0]:
            return None
        fractions = np.arange(17) / 16
        for _ in range(13):
            grid = low * (high / low) ** fractions
            below = np.count_nonzero(~beyond(grid[1:-1]))
            low, high = grid[below], grid[below + 1]
        return float(low)

    def _along_hyperbola(self, side: int, r: float, width: float, peak: float, bend: float) -> tuple[float, float]:
        """The trapezoid rule on s = r + width·(i sinh x + bend·(cosh x − 1)): a measure of its error, and its value."""
        terms = np.empty(0, complex)
        for x in np.arange(0, 96, STEP).reshape(-1, 64):
            s = r + width * (1j * np.sinh(x) + bend * (np.cosh(x) - 1))
            batch = np.exp(self.cumulant(side * s) - peak) * (np.cosh(x) - 1j * bend * np.sinh(x)) * r / s
            terms = np.r_[terms, batch]
            if not ((abs(batch) >= 1e-17) & (abs(batch) <= 1e3)).all():
                break
        sizes = abs(terms)
        usable = np.logical_and.accumulate(sizes <= 1e3)
        last = int(np.where(usable, sizes, np.inf).argmin())
        real = terms.real[: last + 1]
        fine, coarse = STEP * (real.sum() - real[0] / 2), 2 * STEP * (real[::2].sum() - real[0] / 2)
        return ((coarse / fine - 1) ** 2 + sizes[last] / fine if fine > 0 else math.inf), float(fine)


def normal_cdf(z: float) -> float:
    """Φ(z)"""
    return math.erfc(-z / math.sqrt(2)) / 2
