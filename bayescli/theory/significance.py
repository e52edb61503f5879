"""The classical tests of discriminant analysis, from the sample's own unblended matrices and class sizes."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices, quotient
from bayescli.fit.blend import why_singular
from bayescli.fit.moments import Moments
from bayescli.model.covariance import Full, is_singular, variances_of
from bayescli.model.training import BoxM, SampleStatistics, Training, Vector
from bayescli.names import counted


@dataclass(frozen=True)
class FTest:
    f: float
    df1: float
    df2: float
    p_value: float


@dataclass(frozen=True)
class VariateTest:
    """Bartlett's, of one variate and those after it."""

    wilks_lambda: float
    chi_square: float
    df: int
    p_value: float


def with_statistics(training: Training, moments: Moments, tested: Indices, features: int) -> Training:
    """`moments` are of the complete rows, on the `tested` ones of the model's features."""

    def by_feature(values: Array) -> Vector:
        placed = np.full(features, np.nan)
        placed[tested] = values
        return [None if math.isnan(value) else value for value in placed.tolist()]

    (classes, d), n = moments.mean.shape, moments.total
    if why_not := _why_no_tests(moments):
        f = by_feature(np.full(d, np.nan))
        return replace(training, statistics=SampleStatistics(n, d, f, None, None, None, why_not, why_not))
    between = np.sqrt(moments.weight)[:, None] * moments.offsets
    ratios = quotient((between**2).sum(axis=0), variances_of(moments.pooled), otherwise=np.nan)
    f, why_not = by_feature(ratios * (n - classes) / (classes - 1)), _why_no_wilks(moments)
    if why_not:
        return replace(training, statistics=SampleStatistics(n, d, f, None, None, None, why_not, why_not))

    within = Full(moments.pooled)
    _, lengths, axes = np.linalg.svd(within.whiten(between), full_matrices=False)
    eigenvalues, coefficients = lengths[: classes - 1] ** 2, axes[: classes - 1] @ within.whitener
    # The diagonal of (W + B)⁻¹ falls short of that of W⁻¹ by each feature's partial R².
    partial_r2 = np.minimum(eigenvalues / (1 + eigenvalues) @ coefficients**2 / within.precisions, 1 - 1e-16)
    f_to_remove = by_feature(partial_r2 / (1 - partial_r2) * (n - classes - d + 1) / (classes - 1))
    centroids = math.sqrt(n - classes) * moments.offsets @ coefficients.T
    why_no_box, box = _box_m(moments, within.log_det)
    statistics = SampleStatistics(n, d, f, f_to_remove, eigenvalues.tolist(), centroids.tolist(), None, why_no_box)
    return replace(training, wilks_lambda=math.exp(-np.log1p(eigenvalues).sum()), box_m=box, statistics=statistics)


def _why_no_tests(moments: Moments) -> str | None:
    if not moments.rows.all():
        return f"the class '{moments.classes[moments.rows.argmin()]}' has no complete row"
    if not len(moments.features):
        return "no feature is a column of the data"
    return "there are no more rows than classes" if moments.total <= len(moments.classes) else None


def _why_no_wilks(moments: Moments) -> str | None:
    classes, d = moments.mean.shape
    if min(moments.total_rows, moments.total) - classes < d:
        return f"{counted(moments.total_rows, 'complete row')} are too few for {counted(d, 'feature')}"
    if not moments.serves("pooled"):
        return "this estimate keeps no correlations"
    return why_singular(moments, None, moments.pooled) if is_singular(moments.pooled) else None


def _box_m(moments: Moments, log_det_within: float) -> tuple[str | None, BoxM | None]:
    """M = (n−K) log det S − Σ (n_k−1) log det S_k, or else why it is undefined."""
    if moments.form != "full":
        return "the classes' own covariance matrices were too large to keep", None
    (classes, d), freedom = moments.mean.shape, moments.weight - 1
    for k, scatter in enumerate(moments.scatter):
        if freedom[k] < d or moments.rows[k] <= d:
            return f"the class '{moments.classes[k]}' has too few complete rows for {counted(d, 'feature')}", None
        if is_singular(scatter):
            return why_singular(moments, k, scatter), None
    log_dets = np.linalg.slogdet(moments.scatter)[1] - d * np.log(freedom)
    m = max(0.0, float(freedom @ (log_det_within - d * math.log(freedom.sum()) - log_dets)))
    correction = ((1 / freedom).sum() - 1 / freedom.sum()) * (2 * d**2 + 3 * d - 1) / (6 * (d + 1) * (classes - 1))
    if correction >= 1:
        return "the classes are too small for its chi-square approximation", None
    return None, BoxM(m, float((1 - correction) * m), d * (d + 1) * (classes - 1) // 2)


def rao_test(wilks_lambda: float, rows: float, features: int, classes: int) -> FTest | None:
    p, q = features, classes - 1
    s = math.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1.0
    df2 = (rows - 1 - (p + classes) / 2) * s - (p * q - 2) / 2
    if df2 <= 0 or wilks_lambda == 0:
        return None
    f = (wilks_lambda ** (-1 / s) - 1) * df2 / (p * q)
    return FTest(f, p * q, df2, float(f_tail(f, p * q, df2)))


def bartlett_tests(statistics: SampleStatistics, classes: int) -> list[VariateTest] | None:
    if statistics.eigenvalues is None:
        return None
    p, tests = statistics.features, []
    for i in range(len(statistics.eigenvalues)):
        log_lambda = -float(np.log1p(statistics.eigenvalues[i:]).sum())
        chi_square, df = -(statistics.rows - 1 - (p + classes) / 2) * log_lambda, (p - i) * (classes - 1 - i)
        tests.append(VariateTest(math.exp(log_lambda), chi_square, df, chi_square_tail(chi_square, df)))
    return tests


def chi_square_tail(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, statistic))


def f_tail(statistic: Array | float, df1: float, df2: float) -> Array:
    from scipy.special import fdtrc

    return np.asarray(fdtrc(df1, df2, statistic))
