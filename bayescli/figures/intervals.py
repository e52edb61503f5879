"""How far chance may have moved a figure."""

import math

Z_95 = 1.959963984540054  # the normal quantile of a two-sided 95% interval

Interval = tuple[float, float]


def wilson_interval(p: float, n: float) -> Interval:
    """Return Wilson's 95% interval for a share p of n rows."""
    z2 = Z_95**2
    centre = p + z2 / (2 * n)
    half_width = math.sqrt(z2 * (p * max(1 - p, 0) / n + z2 / (4 * n**2)))
    low = (centre - half_width) / (1 + z2 / n) if p > 0 else 0.0
    high = (centre + half_width) / (1 + z2 / n) if p < 1 else 1.0
    return low, high
