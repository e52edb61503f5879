"""The classical tests of discriminant analysis, from the moments."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.fit.moments import Moments
from bayescli.model.covariance import Full, is_singular


@dataclass(frozen=True)
class BoxM:
    """Box's test that the class covariances are equal, with its chi-square approximation."""

    m: float
    chi_square: float
    df: int


def wilks_lambda(moments: Moments) -> float | None:
    """det W / det(W + B)"""
    if moments.detail == "diagonal" or is_singular(moments.pooled):
        return None
    white = Full(moments.pooled).whiten(np.sqrt(moments.weight)[:, None] * moments.offsets)
    return math.exp(-np.log1p(np.linalg.svdvals(white) ** 2).sum())


def box_m(moments: Moments) -> BoxM | None:
    """M = (n−K) log det S − Σ (n_k−1) log det S_k"""
    freedom = moments.weight - 1
    if moments.detail != "full" or (freedom <= 0).any() or any(map(is_singular, moments.scatter)):
        return None
    (classes, d), total = moments.mean.shape, freedom.sum()
    pooled = Full(moments.pooled / total).log_det
    m = max(0.0, sum(f * (pooled - Full(w / f).log_det) for f, w in zip(freedom, moments.scatter, strict=True)))
    correction = ((1 / freedom).sum() - 1 / total) * (2 * d**2 + 3 * d - 1) / (6 * (d + 1) * (classes - 1))
    if correction >= 1:
        return None
    return BoxM(float(m), float((1 - correction) * m), d * (d + 1) * (classes - 1) // 2)


def chi_square_tail(statistic: Array | float, df: Indices | int) -> Array:
    from scipy.special import chdtrc

    return np.asarray(chdtrc(df, statistic))
