"""Learning from rows with holes, by EM; and telling where being missing is itself evidence."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices, Mask, members, quotient
from bayescli.fit.blend import Blend
from bayescli.fit.moments import Form, Moments
from bayescli.model.covariance import Covariance
from bayescli.model.dataset import MISSING, Dataset, Design
from bayescli.model.holes import Holes
from bayescli.names import Names

WORKING_BLEND = Blend(pooling=1.0, shrinkage=0.01, mle=True)
MOST_WORK = 2e9  # multiplications in an E-step, beyond which a few factors stand in for the whole covariance
WORKING_FACTORS = 20
NORMAL_QUANTILE = 3.0902  # at 0.999


@dataclass(frozen=True, eq=False)
class Doubt:
    """The conditional covariances (or just the variances) of the holes of some rows."""

    rows: Indices
    features: Indices  # (rows, holes)
    spreads: Array  # by pattern
    pattern: Indices


@dataclass(frozen=True, eq=False)
class Completed:
    """Rows with each hole filled by its expectation, and the doubt that remains."""

    design: Design
    doubts: tuple[Doubt, ...] = ()

    def keeping(self, features: Indices) -> Completed:
        """Only the variances of the doubts are kept."""
        place, doubts = np.full(len(self.design.features), -1), []
        place[features] = np.arange(len(features))
        for doubt in self.doubts:
            variances = doubt.spreads if doubt.spreads.ndim == 2 else doubt.spreads.diagonal(axis1=1, axis2=2)
            row, hole = np.nonzero(place[doubt.features] >= 0)
            spreads = variances[doubt.pattern[row], hole, None]
            doubts.append(Doubt(doubt.rows[row], place[doubt.features[row, hole, None]], spreads, np.arange(len(row))))
        return Completed(self.design.keeping(features), tuple(doubts))

    def moments(self, form: Form, classes: Names | None = None, label: Indices | None = None) -> Moments:
        """The expected moments, of the rows' classes or of another division of them."""
        design = self.design if classes is None or label is None else replace(self.design, classes=classes, label=label)
        moments = Moments.of(design, form)
        if not self.doubts:
            return moments
        (count, d), weights = moments.mean.shape, design.weights
        variances, matrices = (
            np.zeros(count * d),
            np.zeros(moments.scatter.size if form == "full" else moments.pooled.size),
        )
        for doubt in self.doubts:
            owner, spreads = design.label[doubt.rows, None], (weights[doubt.rows] * doubt.spreads[doubt.pattern].T).T
            diagonal = spreads if spreads.ndim == 2 else spreads.diagonal(axis1=1, axis2=2)
            variances += np.bincount((owner * d + doubt.features).ravel(), diagonal.ravel(), variances.size)
            if moments.pooled.ndim == 2:
                starts = doubt.features * d + (owner * d * d if form == "full" else 0)
                cells = (
                    starts + doubt.features if spreads.ndim == 2 else starts[:, :, None] + doubt.features[:, None, :]
                )
                matrices += np.bincount(cells.ravel(), spreads.ravel(), matrices.size)
        scatter = moments.scatter + (matrices if form == "full" else variances).reshape(moments.scatter.shape)
        pooled = moments.pooled + matrices.reshape(d, d) if form == "pooled" else scatter.sum(axis=0)
        return replace(moments, scatter=scatter, pooled=pooled)


def complete(
    design: Design, blend: Blend | None, tolerance: float, steps: int, start: Array | None = None
) -> Completed:
    """EM under a blend or, by default, a shared covariance. Every class has rows.

    It stops when the filled cells and their spreads move less than `tolerance`, in standard deviations.
    """
    mask = np.isnan(design.x)
    if not mask.any():
        return Completed(design)
    shared = blend is None or blend.pooling == 1
    incomplete = np.flatnonzero(mask.any(axis=1))
    groups = (
        [incomplete] if shared else [incomplete[own] for own in members(design.label[incomplete], len(design.classes))]
    )
    holes = [Holes(mask[rows]) for rows in groups]
    is_dear = (
        mask.shape[1] > 500 or sum(len(b.patterns) * b.patterns.shape[1] ** 3 for b in holes[0].batches) > MOST_WORK
    )
    working = replace(blend, mle=True) if blend else replace(WORKING_BLEND, factored=is_dear)

    completed = _first_guess(design, mask, start)
    last_variances: Array = np.zeros(1)
    for _ in range(steps):
        moments = completed.moments(working.form)
        covariances = _covariances(moments, working)
        x, doubts = completed.design.x.copy(), []
        for rows, own_holes, covariance in zip(groups, holes, covariances, strict=False):
            means = moments.mean[design.label[rows]]
            completion = covariance.complete(design.x[rows] - means, own_holes)
            x[rows] = np.where(own_holes.mask, means + completion.offsets, design.x[rows])
            pairs = zip(own_holes.batches, completion.spreads, strict=True)
            doubts += [Doubt(rows[batch.rows], batch.cells[1], spreads, batch.pattern) for batch, spreads in pairs]
        variances = np.array([covariance.variances for covariance in covariances])
        moved = math.sqrt((((x - completed.design.x) ** 2).sum(axis=0) / variances.mean(axis=0)).sum() / mask.sum())
        completed = Completed(replace(design, x=x), tuple(doubts))
        if max(moved, float(abs(last_variances / variances - 1).mean())) < tolerance:
            break
        last_variances = variances
    return completed


def _covariances(moments: Moments, blend: Blend) -> list[Covariance]:
    if blend.factored:
        # With as many factors as rows, each row would explain its own filled cells, and they would never move.
        count = min(WORKING_FACTORS, moments.total_rows // 5)
        return [blend.principal_axes(moments).leading(count).covariance(blend.shrinkage)]
    return [gaussian.covariance for gaussian in blend.gaussians(moments)]


def _first_guess(design: Design, mask: Mask, start: Array | None) -> Completed:
    """The given values or else each class's means, with the variance of the known cells as the doubt."""
    if start is not None:
        return Completed(replace(design, x=np.where(mask, start, design.x)))
    means, variances, _ = known_moments(design)
    rows, features = np.nonzero(mask)
    doubt = Doubt(rows, features[:, None], variances.mean(axis=0)[:, None], features)
    return Completed(replace(design, x=np.where(mask, means[design.label], design.x)), (doubt,))


def known_moments(design: Design) -> tuple[Array, Array, Array]:
    """Each class's means, variances (over n) and weights, from the known cells alone. One with none gets all rows'."""
    known = ~np.isnan(design.x)
    origin = np.nan_to_num(design.x[known.argmax(axis=0), np.arange(known.shape[1])])
    shifted, groups = np.where(known, design.x - origin, 0), members(design.label, len(design.classes))
    weights = np.array([design.weights[own] @ known[own] for own in groups])
    sums = np.array([design.weights[own] @ shifted[own] for own in groups])
    means = np.where(weights > 0, quotient(sums, weights), quotient(sums.sum(axis=0), weights.sum(axis=0)))
    squares = np.where(known, shifted - means[design.label], 0) ** 2
    scatter = np.array([design.weights[own] @ squares[own] for own in groups])
    variances = np.where(weights > 0, quotient(scatter, weights), quotient(scatter.sum(axis=0), weights.sum(axis=0)))
    return origin + means, variances, weights


def telling_holes(rows: Dataset) -> Names:
    """The columns in which being missing is tied to the class, by a χ² test at 0.001."""
    missing = np.concatenate([np.isnan(rows.values), rows.codes == MISSING], axis=1)
    groups = [own for own in members(rows.label, len(rows.classes)) if len(own)]
    sizes = np.array([[len(own)] for own in groups])
    found, share = np.array([np.count_nonzero(missing[own], axis=0) for own in groups]), missing.mean(axis=0)
    # Yates' correction, or a single hole in a rare class would pass the test.
    excess = np.maximum(abs(found - sizes * share) - 0.5, 0)
    statistic = quotient(excess**2, sizes * share * (1 - share)).sum(axis=0)
    df = max(len(groups) - 1, 1)
    critical = df * (1 - 2 / (9 * df) + NORMAL_QUANTILE * math.sqrt(2 / (9 * df))) ** 3  # Wilson and Hilferty
    telling = (statistic > critical) & (found.sum(axis=0) >= 5)
    return tuple(name for name, tells in zip(rows.schema.columns, telling, strict=True) if tells)
