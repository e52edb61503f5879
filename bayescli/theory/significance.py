"""The classical tests of discriminant analysis, from the sample's own unblended matrices and class sizes."""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import chdtrc, fdtrc

from bayescli.arrays import Array, Indices, quotient
from bayescli.fit.blend import why_singular
from bayescli.fit.moments import Moments
from bayescli.model.covariance import Full, is_singular, variances_of
from bayescli.model.training import BoxM, SampleStatistics, Training, Unit, Vector
from bayescli.names import counted

MAX_PARTIAL_R2 = 1 - 1e-16  # so that the F to remove stays finite


@dataclass(frozen=True)
class FTest:
    f: float
    df1: float
    df2: float
    p_value: float


@dataclass(frozen=True)
class VariateTest:
    """Bartlett's test of one canonical variate and those after it."""

    wilks_lambda: float
    chi_square: float
    df: int
    p_value: float


def with_statistics(
    training: Training, moments: Moments, tested: Indices, features: int, unit: Unit | None = None
) -> Training:
    """Add the tests to a record of training. `moments` are of complete rows or units, on the `tested` features."""
    classes, d = moments.mean.shape
    n = moments.total
    noun = unit or "complete row"

    def by_feature(values: Array) -> Vector:
        placed = np.full(features, np.nan)
        placed[tested] = values
        return [None if math.isnan(value) else value for value in placed.tolist()]

    def with_only(f: Array, why_no_more: str) -> Training:
        statistics = SampleStatistics(n, d, by_feature(f), None, None, None, why_no_more, why_no_more, unit)
        return replace(training, statistics=statistics)

    if why_not := _why_no_tests(moments, noun):
        return with_only(np.full(d, np.nan), why_not)
    offsets = np.sqrt(moments.weight)[:, None] * moments.offsets  # B = offsets′ · offsets
    between_over_within = quotient((offsets**2).sum(axis=0), variances_of(moments.pooled), otherwise=np.nan)
    f = between_over_within * (n - classes) / (classes - 1)
    if why_not := _why_no_wilks(moments, noun):
        return with_only(f, why_not)

    within = Full(moments.pooled)
    _, lengths, axes = np.linalg.svd(within.whiten(offsets), full_matrices=False)
    eigenvalues = lengths[: classes - 1] ** 2
    coefficients = axes[: classes - 1] @ within.whitener
    # The diagonal of (W + B)⁻¹ falls short of that of W⁻¹ by each feature's partial R².
    partial_r2 = np.minimum(eigenvalues / (1 + eigenvalues) @ coefficients**2 / within.precisions, MAX_PARTIAL_R2)
    f_to_remove = partial_r2 / (1 - partial_r2) * (n - classes - d + 1) / (classes - 1)
    centroids = math.sqrt(n - classes) * moments.offsets @ coefficients.T
    why_no_box = _why_no_box(moments, noun)
    return replace(
        training,
        wilks_lambda=math.exp(-np.log1p(eigenvalues).sum()),
        box_m=None if why_no_box else _box_m(moments, within.log_det),
        statistics=SampleStatistics(
            rows=n,
            features=d,
            f=by_feature(f),
            f_to_remove=by_feature(f_to_remove),
            eigenvalues=eigenvalues.tolist(),
            centroids=centroids.tolist(),
            why_no_wilks=None,
            why_no_box=why_no_box,
            unit=unit,
        ),
    )


def _why_no_tests(moments: Moments, noun: str) -> str | None:
    if not moments.rows.all():
        return f"the class '{moments.classes[moments.rows.argmin()]}' has no complete row"
    if not len(moments.features):
        return "no feature is a column of the data"
    return f"there are no more {noun}s than classes" if moments.total <= len(moments.classes) else None


def _why_no_wilks(moments: Moments, noun: str) -> str | None:
    classes, d = moments.mean.shape
    if min(moments.total_rows, moments.total) - classes < d:
        return f"{counted(moments.total_rows, noun)} are too few for {counted(d, 'feature')}"
    if not moments.serves("pooled"):
        return "this estimate keeps no correlations"
    return why_singular(moments, None, moments.pooled) if is_singular(moments.pooled) else None


def _why_no_box(moments: Moments, noun: str) -> str | None:
    if moments.form != "full":
        return "the classes' own covariance matrices were too large to keep"
    d = len(moments.features)
    for k, scatter in enumerate(moments.scatter):
        if moments.weight[k] - 1 < d or moments.rows[k] <= d:
            return f"the class '{moments.classes[k]}' has too few {noun}s for {counted(d, 'feature')}"
        if is_singular(scatter):
            return why_singular(moments, k, scatter)
    return "the classes are too small for its chi-square approximation" if _box_correction(moments) >= 1 else None


def _box_correction(moments: Moments) -> float:
    """Return the c for which (1 − c) M is nearly chi-square."""
    classes, d = moments.mean.shape
    freedom = moments.weight - 1
    return float(((1 / freedom).sum() - 1 / freedom.sum()) * (2 * d**2 + 3 * d - 1) / (6 * (d + 1) * (classes - 1)))


def _box_m(moments: Moments, log_det_pooled_scatter: float) -> BoxM:
    """Return M = (n − K) log det S − Σ (n_k − 1) log det S_k."""
    classes, d = moments.mean.shape
    freedom = moments.weight - 1
    log_det_pooled = log_det_pooled_scatter - d * math.log(freedom.sum())
    log_dets = np.linalg.slogdet(moments.scatter).logabsdet - d * np.log(freedom)
    m = max(0.0, float(freedom @ (log_det_pooled - log_dets)))
    return BoxM(m, chi_square=(1 - _box_correction(moments)) * m, df=d * (d + 1) * (classes - 1) // 2)


def rao_test(wilks_lambda: float, rows: float, features: int, classes: int) -> FTest | None:
    """Return Rao's F approximation for Wilks' Λ, or None if it is undefined."""
    p = features
    q = classes - 1
    s = math.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1.0
    df1 = p * q
    df2 = _bartlett_factor(rows, features, classes) * s - (df1 - 2) / 2
    if df2 <= 0 or wilks_lambda == 0:
        return None
    f = (wilks_lambda ** (-1 / s) - 1) * df2 / df1
    return FTest(f, df1, df2, float(f_tail(f, df1, df2)))


def bartlett_tests(statistics: SampleStatistics, classes: int) -> list[VariateTest] | None:
    """Return a test for each canonical variate, or None if the sample gave no eigenvalues."""
    if statistics.eigenvalues is None:
        return None
    factor = _bartlett_factor(statistics.rows, statistics.features, classes)
    tests = []
    for i in range(len(statistics.eigenvalues)):
        log_lambda = -float(np.log1p(statistics.eigenvalues[i:]).sum())
        chi_square = -factor * log_lambda
        df = (statistics.features - i) * (classes - 1 - i)
        tests.append(VariateTest(math.exp(log_lambda), chi_square, df, chi_square_tail(chi_square, df)))
    return tests


def _bartlett_factor(rows: float, features: int, classes: int) -> float:
    """Return the multiple of −log Λ that is nearly chi-square."""
    return rows - 1 - (features + classes) / 2


def r2_of(f: Array, df1: float, df2: float) -> Array:
    """Return the share of the variance that an F statistic tests."""
    return quotient(df1 * f, df1 * f + df2, otherwise=np.nan)


def chi_square_tail(statistic: float, df: int) -> float:
    return float(chdtrc(df, statistic))


def f_tail(statistic: Array | float, df1: float, df2: float) -> Array:
    return np.asarray(fdtrc(df1, df2, statistic))
