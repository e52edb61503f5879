"""How far chance may have moved a figure.

Chance draws units, which are independent of one another: subjects where they are known, and otherwise rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices

Z_95 = 1.959963984540054  # the normal quantile of a two-sided 95% interval

Interval = tuple[float, float]


@dataclass(frozen=True)
class Share:
    value: float
    interval: Interval  # Wilson's, at 95%


def effective_rows(part: Array, whole: Array) -> float:
    """Return how many independent rows would give the share Σ part / Σ whole as closely. Both are by unit.

    A few units tell little of how alike their rows are. So one more is imagined, whose rows all go the same way.
    """
    total = whole.sum()
    p = float(part.sum() / total)
    shares = whole / total
    if_rows_are_alike = 1 / (shares @ shares)  # Kish's effective size
    variance = ((part / total - p * shares) ** 2).sum()
    doubt = 0.25 / if_rows_are_alike
    return float((p * max(1 - p, 0) + doubt) / (variance + doubt / if_rows_are_alike))


class UnitTotals:
    """The weight of each kind of row in each unit. Units share buckets, which keeps memory flat."""

    def __init__(self, kinds: int, buckets: int) -> None:
        self.weights = np.zeros((kinds, buckets))

    def add(self, kind: Indices, unit: Indices, weights: Array) -> None:
        buckets = self.weights.shape[1]
        np.add.at(self.weights.reshape(-1), kind * buckets + unit % buckets, weights)


def wilson_interval(p: float, n: float) -> Interval:
    """Return Wilson's 95% interval for a share p of n rows."""
    z2 = Z_95**2
    centre = p + z2 / (2 * n)
    half_width = math.sqrt(z2 * (p * max(1 - p, 0) / n + z2 / (4 * n**2)))
    low = (centre - half_width) / (1 + z2 / n) if p > 0 else 0.0
    high = (centre + half_width) / (1 + z2 / n) if p < 1 else 1.0
    return low, high
