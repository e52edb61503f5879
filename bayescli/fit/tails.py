"""Rough p-values, which are enough to choose columns by, and spare training the time that SciPy takes to load."""

import math

import numpy as np

from bayescli.arrays import Array, Indices


def chi_square_tail(statistic: Array, freedom: Indices | int) -> Array:
    """By Wilson and Hilferty, the cube root of χ²/freedom is nearly normal. With no freedom, the result is 1."""
    divisor = np.maximum(freedom, 1)
    variance = 2 / (9 * divisor)
    z = (np.cbrt(statistic / divisor) - (1 - variance)) / np.sqrt(variance)
    return np.where(np.greater(freedom, 0), _normal_tail(z), 1)


def f_tail(statistic: Array, between: float, within: float) -> Array:
    """By Paulson, who takes the ratio of two such cube roots."""
    a = 2 / (9 * max(between, 1))
    b = 2 / (9 * max(within, 1))
    root = np.cbrt(statistic)
    return _normal_tail(((1 - b) * root - (1 - a)) / np.sqrt(b * root**2 + a))


def _normal_tail(z: Array) -> Array:
    return np.array([math.erfc(value / math.sqrt(2)) / 2 for value in z.tolist()])
