"""The exact distribution of the log likelihood ratio of two Gaussians.

For x from the true class, Q = log f_other(x) − log f_true(x) is a sum of independent quadratics in standard normal
variables. Its cumulant function K is elementary, and a tail of Q is a contour integral of exp K through the
saddlepoint, which keeps its relative accuracy however small the tail is.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescli.arrays import Array, Mask
from bayescli.model.covariance import Full
from bayescli.model.gaussians import Gaussian

SMALL_G = 0.5  # under this, g is found from the difference of the covariances, or it would be mostly rounding
LOG_UNDERFLOW = -760  # the exp of anything less is under the smallest double

# The search for the saddlepoint r. Its 13 rounds of 16 parts narrow the range by all the 52 bits of a double.
SADDLE_ROUNDS = 13
SADDLE_PARTS = 16
MIN_SADDLE = 0.1  # over the standard deviation of Q; for a normal Q, r is at least 1 over it
MAX_SADDLE = 1e14  # over the scale of Q: beyond this, K′ is rounding
POLE_MARGIN = 1e-12  # r stays so far, relatively, from a pole of K

# The integral along a contour through the saddlepoint. Its terms are scaled to be 1 there.
CONTOUR_BEND = 0.4  # turns slow oscillating decay into fast decay; under 1, so that normal terms still decay
CONTOUR_STEP = 1 / 16  # the trapezoid rule's error falls exponentially with 1 over this
CONTOUR_LENGTH = 96  # where even the slowest decay, as exp(−x/2), has passed the negligible
CONTOUR_BATCH = 64  # terms that are worked out between checks for the end
MIN_CONTOUR_TERM = 1e-17  # a smaller one is lost in the sum
MAX_CONTOUR_TERM = 1e3  # a greater one shows that the contour is bent the wrong way


@dataclass(frozen=True, eq=False)
class LogRatio:
    """On axes where the other class is N(0, I), the true one is N(offset, diag(1 − g))."""

    g: Array
    offset: Array
    c: float  # ½ Σ log(1 − g), and any shift

    @classmethod
    def of(cls, true: Gaussian, other: Gaussian) -> LogRatio:
        own = true.covariance
        theirs = other.covariance
        offset = theirs.whiten(true.mean - other.mean)
        if own.same_as(theirs):
            if len(offset) > 1:  # only the axis through the means matters
                offset = np.array([math.hypot(*offset)])
            return cls(np.zeros(1), offset, 0.0)
        if not isinstance(theirs, Full):
            g = (theirs.variances - own.variances) / theirs.variances
            logs = np.log(own.variances) - np.log(theirs.variances)
            is_small = abs(g) < SMALL_G
            logs[is_small] = np.log1p(-g[is_small])
            return cls(g, offset, float(logs.sum() / 2))
        axes, deviations, _ = np.linalg.svd(theirs.whiten(own.colour(np.eye(len(offset)))).T)
        g = (1 - deviations) * (1 + deviations)
        if abs(g).max() >= SMALL_G:
            return cls(g, offset @ axes, float(np.log(deviations).sum()))
        g, axes = np.linalg.eigh(theirs.whiten(theirs.whiten(theirs.matrix - own.matrix).T))
        return cls(g, offset @ axes, float(np.log1p(-g).sum() / 2))

    def __add__(self, other: LogRatio) -> LogRatio:
        """Return the sum of two independent ratios."""
        return LogRatio(np.r_[self.g, other.g], np.r_[self.offset, other.offset], self.c + other.c)

    @property
    def is_normal(self) -> bool:
        return not self.g.any()

    def cumulant(self, s: NDArray[Any]) -> NDArray[Any]:
        """Return K(s) = c s + ½ Σ [q s (s − 1)/u − log u], with q = offset² and u = 1 − g s."""
        u = 1 - s[:, None] * self.g
        value: NDArray[Any] = self.c * s + (s * (s - 1) * (self.offset**2 / u).sum(axis=1) - np.log(u).sum(axis=1)) / 2
        return value

    def slope(self, s: Array) -> Array:
        """Return K′(s)."""
        u = 1 - s[:, None] * self.g
        value: Array = self.c + (self.g / u + self.offset**2 * (s[:, None] * (1 + u) - 1) / u**2).sum(axis=1) / 2
        return value

    def curvature(self, s: float) -> float:
        """Return K″(s)."""
        u = 1 - s * self.g
        return float((self.g**2 / (2 * u**2) + self.offset**2 * (1 - self.g) / u**3).sum())

    @property
    def mean(self) -> float:
        return float(self.slope(np.zeros(1))[0])

    @property
    def deviation(self) -> float:
        return math.sqrt(self.curvature(0))

    def split(self, cut: float) -> tuple[float, float]:
        """Return P(Q ≤ cut) and P(Q > cut). The one away from the mean is integrated, as it may be tiny."""
        if math.isinf(cut) or self.deviation == 0:
            return (1.0, 0.0) if self.mean <= cut else (0.0, 1.0)
        if self.is_normal:
            z = (cut - self.mean) / self.deviation
            return normal_cdf(z), normal_cdf(-z)
        side = 1 if self.mean <= cut else -1
        tail = replace(self, c=self.c - cut)._tail(side)
        return (1 - tail, tail) if side > 0 else (tail, 1 - tail)

    @np.errstate(all="ignore")
    def _tail(self, side: int) -> float:
        """Return P(side · Q > 0) = (1/2πi) ∫ exp K(side · s) ds/s."""
        r = self._saddlepoint(side)
        if r is None:
            return 0.0
        peak = float(self.cumulant(np.array([side * r]))[0])
        if peak < LOG_UNDERFLOW:  # exp K bounds the tail
            return 0.0
        width = (self.curvature(side * r) + r**-2) ** -0.5
        attempts = [self._along_hyperbola(side, r, width, peak, bend) for bend in (CONTOUR_BEND, -CONTOUR_BEND)]
        _, integral = min(attempts)  # the one of least error
        return min(1.0, math.exp(peak + math.log(integral * width / (math.pi * r))))

    def _saddlepoint(self, side: int) -> float | None:
        """Return the r > 0 with side · K′(side · r) = 1/r, or None if Q cannot get that far."""

        def is_beyond(r: Array) -> Mask:
            return side * self.slope(side * r) > 1 / r

        low = MIN_SADDLE / self.deviation
        high = MAX_SADDLE / (abs(self.c) + min(self.deviation, 1))
        steepest = (side * self.g).max()
        if steepest > 0:
            high = min(high, (1 - POLE_MARGIN) / float(steepest))
        if not is_beyond(np.array([high]))[0]:
            return None
        fractions = np.arange(SADDLE_PARTS + 1) / SADDLE_PARTS
        for _ in range(SADDLE_ROUNDS):
            grid = low * (high / low) ** fractions
            below = np.count_nonzero(~is_beyond(grid[1:-1]))
            low, high = grid[below : below + 2]
        return float(low)

    def _along_hyperbola(self, side: int, r: float, width: float, peak: float, bend: float) -> tuple[float, float]:
        """Return the error and the value of the trapezoid rule along s = r + width·(i sinh x + bend·(cosh x − 1))."""
        terms = np.empty(0, complex)
        for x in np.arange(0, CONTOUR_LENGTH, CONTOUR_STEP).reshape(-1, CONTOUR_BATCH):
            s = r + width * (1j * np.sinh(x) + bend * (np.cosh(x) - 1))
            batch = np.exp(self.cumulant(side * s) - peak) * (np.cosh(x) - 1j * bend * np.sinh(x)) * r / s
            terms = np.r_[terms, batch]
            if not ((abs(batch) >= MIN_CONTOUR_TERM) & (abs(batch) <= MAX_CONTOUR_TERM)).all():
                break
        # The sum ends at the smallest term that comes before any that is too great.
        sizes = abs(terms)
        is_usable = np.logical_and.accumulate(sizes <= MAX_CONTOUR_TERM)
        last = int(np.where(is_usable, sizes, np.inf).argmin())
        real = terms.real[: last + 1]
        fine = CONTOUR_STEP * (real.sum() - real[0] / 2)
        coarse = 2 * CONTOUR_STEP * (real[::2].sum() - real[0] / 2)
        error = (coarse / fine - 1) ** 2 + sizes[last] / fine if fine > 0 else math.inf
        return error, float(fine)


def normal_cdf(z: float) -> float:
    """Return Φ(z)."""
    return math.erfc(-z / math.sqrt(2)) / 2
