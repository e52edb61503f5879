"""Learning from rows with missing cells by EM, and telling where being missing is itself evidence."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices, Mask, MissingPatterns, members, quotient
from bayescli.fit import tuning
from bayescli.fit.blend import Blend
from bayescli.fit.moments import Form, Moments
from bayescli.fit.tails import chi_square_tail
from bayescli.model.covariance import Covariance
from bayescli.model.dataset import MISSING, Dataset, Design
from bayescli.names import Names


@dataclass(frozen=True, eq=False)
class ConditionalCovariance:
    """The covariance of the missing cells of some rows, given their known cells."""

    rows: Indices
    features: Indices  # (rows, missing cells)
    by_pattern: Array  # a matrix for each pattern of missing cells, or just its variances
    pattern: Indices  # of each row

    def keeping(self, place: Indices) -> ConditionalCovariance:
        """Keep the variances of the features that have a place, which is -1 for the others."""
        row, cell = np.nonzero(place[self.features] >= 0)
        variances = _diagonals(self.by_pattern)[self.pattern[row], cell, None]
        features = place[self.features[row, cell, None]]
        return ConditionalCovariance(self.rows[row], features, variances, np.arange(len(row)))


@dataclass(frozen=True, eq=False)
class Imputed:
    """Rows with each missing cell filled by its expectation, and the uncertainty that remains."""

    design: Design
    covariances: tuple[ConditionalCovariance, ...] = ()

    def keeping(self, features: Indices) -> Imputed:
        place = np.full(len(self.design.features), -1)
        place[features] = np.arange(len(features))
        return Imputed(self.design.keeping(features), tuple(part.keeping(place) for part in self.covariances))

    def divided(self, classes: Names, label: Indices) -> Imputed:
        """Return the same rows under another division into classes."""
        return replace(self, design=replace(self.design, classes=classes, label=label))

    def moments(self, form: Form) -> Moments:
        """Return the expected moments: those of the filled rows, plus the conditional covariances."""
        moments = Moments.of(self.design, form)
        if not self.covariances:
            return moments
        classes, d = moments.mean.shape
        weights = self.design.weights
        variances = np.zeros(classes * d)
        matrices = np.zeros(moments.scatter.size if form == "full" else moments.pooled.size)
        for part in self.covariances:
            label = self.design.label[part.rows, None]
            weighted = (weights[part.rows] * part.by_pattern[part.pattern].T).T
            variances += np.bincount((label * d + part.features).ravel(), _diagonals(weighted).ravel(), variances.size)
            if moments.pooled.ndim == 2:
                row_starts = part.features * d + (label * d * d if form == "full" else 0)
                if weighted.ndim == 2:
                    cells = row_starts + part.features
                else:
                    cells = row_starts[:, :, None] + part.features[:, None, :]
                matrices += np.bincount(cells.ravel(), weighted.ravel(), matrices.size)
        scatter = moments.scatter + (matrices if form == "full" else variances).reshape(moments.scatter.shape)
        pooled = moments.pooled + matrices.reshape(d, d) if form == "pooled" else scatter.sum(axis=0)
        return replace(moments, scatter=scatter, pooled=pooled)


def impute(design: Design, blend: Blend | None, tolerance: float, steps: int, start: Array | None = None) -> Imputed:
    """Run EM under a blend or, by default, under a shared covariance. Every class must have rows.

    It stops when the filled cells and the variances move less than `tolerance`, in standard deviations.
    """
    missing = np.isnan(design.x)
    if not missing.any():
        return Imputed(design)
    incomplete = np.flatnonzero(missing.any(axis=1))
    groups = [incomplete]  # of rows that share a covariance
    if blend and blend.pooling < 1:
        groups = [incomplete[own] for own in members(design.label[incomplete], len(design.classes))]
    patterns = [MissingPatterns(missing[rows]) for rows in groups]
    blend = blend or Blend(1.0, tuning.EM_SHRINKAGE, factored=_is_too_slow(patterns[0]))
    blend = replace(blend, mle=True)

    imputed = _first_guess(design, missing, start)
    last_variances: Array = np.zeros(1)
    for _ in range(steps):
        moments = imputed.moments(blend.form)
        covariances = _covariances(moments, blend)
        last_x = imputed.design.x
        imputed = _expectation(design, moments.mean, list(zip(groups, patterns, covariances, strict=False)))
        variances = np.array([covariance.variances for covariance in covariances])
        squared_moves = ((imputed.design.x - last_x) ** 2).sum(axis=0) / variances.mean(axis=0)
        cells_moved = math.sqrt(squared_moves.sum() / missing.sum())
        variances_moved = float(abs(last_variances / variances - 1).mean())
        if max(cells_moved, variances_moved) < tolerance:
            break
        last_variances = variances
    return imputed


def _expectation(
    design: Design, class_means: Array, groups: list[tuple[Indices, MissingPatterns, Covariance]]
) -> Imputed:
    x = design.x.copy()
    parts = []
    for rows, patterns, covariance in groups:
        means = class_means[design.label[rows]]
        completion = covariance.complete(design.x[rows] - means, patterns)
        x[rows] = np.where(patterns.mask, means + completion.offsets, design.x[rows])
        for batch, by_pattern in zip(patterns.batches, completion.covariances, strict=True):
            parts.append(ConditionalCovariance(rows[batch.rows], batch.cells[1], by_pattern, batch.pattern))
    return Imputed(replace(design, x=x), tuple(parts))


def _is_too_slow(patterns: MissingPatterns) -> bool:
    """Whether an E-step under a whole covariance matrix would take too long."""
    work = sum(len(batch.patterns) * batch.patterns.shape[1] ** 3 for batch in patterns.batches)
    return patterns.mask.shape[1] > tuning.WIDE_FEATURES or work > tuning.EM_WORK


def _covariances(moments: Moments, blend: Blend) -> list[Covariance]:
    if blend.factored:
        factors = min(tuning.EM_FACTORS, moments.total_rows // tuning.ROWS_PER_EM_FACTOR)
        return [blend.principal_axes(moments).leading(factors).covariance(blend.shrinkage)]
    return [gaussian.covariance for gaussian in blend.gaussians(moments)]


def _first_guess(design: Design, missing: Mask, start: Array | None) -> Imputed:
    """Fill in the given values, or else each class's means, with the variance of the known cells as uncertainty."""
    if start is not None:
        return Imputed(replace(design, x=np.where(missing, start, design.x)))
    means, variances, _ = known_moments(design)
    rows, features = np.nonzero(missing)
    uncertainty = ConditionalCovariance(rows, features[:, None], variances.mean(axis=0)[:, None], features)
    return Imputed(replace(design, x=np.where(missing, means[design.label], design.x)), (uncertainty,))


def _diagonals(covariances: Array) -> Array:
    return covariances if covariances.ndim == 2 else covariances.diagonal(axis1=1, axis2=2)


def known_moments(design: Design) -> tuple[Array, Array, Array]:
    """Return each class's means, variances (over n) and weights, from the known cells alone.

    A class with no known cell in a feature gets the figure of all rows.
    """
    known = ~np.isnan(design.x)
    by_class = members(design.label, len(design.classes))

    def class_sums(x: Array | Mask) -> Array:
        return np.array([design.weights[own] @ x[own] for own in by_class])

    weights = class_sums(known)

    def class_means(x: Array) -> Array:
        sums = class_sums(np.where(known, x, 0))
        return np.where(weights > 0, quotient(sums, weights), quotient(sums.sum(axis=0), weights.sum(axis=0)))

    origin = np.nan_to_num(design.x[known.argmax(axis=0), np.arange(known.shape[1])])  # a large one costs no digits
    shifted = design.x - origin
    means = class_means(shifted)
    return origin + means, class_means((shifted - means[design.label]) ** 2), weights


def informatively_missing(rows: Dataset) -> Names:
    """Return the columns in which being missing is tied to the class, by a χ² test at 0.001."""
    missing = np.concatenate([np.isnan(rows.values), rows.codes == MISSING], axis=1)
    by_class = [own for own in members(rows.label, len(rows.classes)) if len(own)]
    observed = np.array([np.count_nonzero(missing[own], axis=0) for own in by_class])
    share = missing.mean(axis=0)
    expected = np.array([[len(own)] for own in by_class]) * share
    # Yates' correction, or a single missing cell in a rare class would pass the test.
    excess = np.maximum(abs(observed - expected) - 0.5, 0)
    statistic = quotient(excess**2, expected * (1 - share)).sum(axis=0)
    is_tied = chi_square_tail(statistic, len(by_class) - 1) < tuning.FLAG_LEVEL
    is_informative = is_tied & (observed.sum(axis=0) >= tuning.LEAST_FLAGGED_CELLS)
    return tuple(rows.schema.columns[j] for j in np.flatnonzero(is_informative))
