"""Each row's class densities under the model fitted without it, in closed form.

Take a row x of weight w out of class c, and let u = x − μ_c and ρ = n_c / (n_c − w). The row then stands at ρu from
its class's mean, and the scatters W_c and W each lose wρ·uu′. D, R, v and the priors stay as they are.
"""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, members, quotient, slices
from bayescli.fit import tuning
from bayescli.fit.blend import Blend, shrinkage_target
from bayescli.fit.moments import Moments
from bayescli.model.covariance import SINGULAR
from bayescli.model.dataset import Design
from bayescli.model.rule import IMPOSSIBLE

FLOOR = 1e-14  # the least share of a variance that leaving a row out may leave, so that scores stay finite
TINY_VARIANCE = 1e-100  # stands in for 0


@dataclass(frozen=True, eq=False)
class LeftOut:
    log_f: Array  # (rows, classes)
    regular: bool  # whether no covariance turned singular without one of the rows


def can_spare(moments: Moments, blend: Blend, weight: float) -> bool:
    """Whether a covariance is left to estimate without a row of that weight."""
    spare_rows = moments.total / blend.row_unit(moments) - len(moments.classes)
    return blend.shrinkage == 1 or (spare_rows > 1 and (blend.mle or spare_rows > weight))


def leave_one_out(moments: Moments, blend: Blend, rows: Design, mapper: Mapper = map) -> LeftOut:
    """Score each row without itself. The rows must be among those of the moments."""
    log_f = np.empty((len(moments.classes), len(rows.x)))
    least_kept = 1.0
    for alike in _by_weight(rows, blend):
        scorer = _Scorer(moments, blend, float(rows.weights[alike].mean()))
        runs = [alike[run] for run in slices(len(alike), len(rows.features), least=1024)]
        for run, (scores, kept) in zip(runs, mapper(scorer.scores, [rows.take(run) for run in runs]), strict=True):
            log_f[:, run] = scores
            least_kept = min(least_kept, kept)
    return LeftOut(log_f.T, least_kept > SINGULAR)


def _by_weight(rows: Design, blend: Blend) -> list[Indices]:
    """A partial blend has other axes for each weight left out, so many different weights go in narrow bands."""
    if rows.weight is None or blend.form != "full" or blend.pooling == 0:
        return [np.arange(len(rows.x))]
    weights, bands = np.unique(rows.weight, return_inverse=True)
    if len(weights) > tuning.WEIGHT_BANDS:
        weights, bands = np.unique((rows.weight / weights[-1] * tuning.WEIGHT_BANDS).round(), return_inverse=True)
    return members(bands, len(weights))


class _Scorer:
    """Works on features divided by √(D + R/G), so that G·D + R adds G to the variance along any axis."""

    def __init__(self, moments: Moments, blend: Blend, usual_weight: float) -> None:
        self.moments = moments.reduced("diagonal") if blend.form == "diagonal" else moments
        self.blend = blend
        self.usual_weight = usual_weight
        unshrunk_rounding = quotient((1 - blend.shrinkage) * blend.rounding(moments), blend.shrinkage)
        self.scale = np.sqrt(shrinkage_target(moments, blend) + unshrunk_rounding)
        self._axes: dict[tuple[int, float], tuple[Array, Array]] = {}

    def scores(self, rows: Design) -> tuple[Array, float]:
        """Return log f as (classes, rows), and the least share of its determinant that a row's own class keeps."""
        moments = self.moments
        weights = rows.weights
        n_c = moments.weight[rows.label]
        rho = np.where(moments.rows[rows.label] == 1, 0, quotient(n_c, n_c - weights))
        u = (rows.x - moments.mean[rows.label]) / self.scale
        lost = weights * rho
        # With equal weights, all rows share their divisors.
        removed = weights[:1] if rows.weight is None else weights
        log_f = np.empty((len(moments.classes), len(u)))
        least_kept = 1.0
        for k, own in enumerate(members(rows.label, len(moments.classes))):
            log_f[k], _ = self._downdated(k, (rows.x - moments.mean[k]) / self.scale, u, lost, removed, False)
            if moments.rows[k] == 1:
                log_f[k, own] = IMPOSSIBLE
            elif len(own):
                own_removed = removed if len(removed) == 1 else removed[own]
                log_f[k, own], kept = self._downdated(k, rho[own, None] * u[own], u[own], lost[own], own_removed, True)
                least_kept = min(least_kept, kept)
        return log_f, least_kept

    def _downdated(self, k: int, z: Array, u: Array, lost: Array, removed: Array, own: bool) -> tuple[Array, float]:
        """Return log f_k at the offsets z under Σ = A − β·uu′, and the least share of A's determinant that Σ keeps.

        A has the new divisors, and β·uu′ is the row's part in it.
        """
        moments = self.moments
        shrinkage = self.blend.shrinkage
        a, b = ((1 - shrinkage) * c for c in self.blend.coefficients(moments, k, removed, own))
        beta = (a + b if own else b) * lost  # another class feels the loss only through W

        if moments.form == "diagonal":
            before = (a[:, None] * moments.scatter[k] + b[:, None] * moments.pooled) / self.scale**2 + shrinkage
            after = np.maximum(before - beta[:, None] * u**2, FLOOR * before + TINY_VARIANCE) if beta.any() else before
            return -((z**2 / after).sum(axis=1) + np.log(after).sum(axis=1)) / 2, float(quotient(after, before).min())

        spectrum, axes = self._principal_axes(k, own)
        variances = np.maximum((a + b)[:, None] * spectrum + shrinkage, TINY_VARIANCE)
        white_z = z @ axes / np.sqrt(variances)
        total = np.log(variances).sum(axis=1) + np.einsum("nd,nd->n", white_z, white_z)
        if not beta.any():
            return -total / 2, 1.0
        # det Σ = r · det A and z′Σ⁻¹z = z′A⁻¹z + β (z′A⁻¹u)²/r, with r = 1 − β·u′A⁻¹u.
        white_u = u @ axes / np.sqrt(variances)
        r = np.maximum(1 - beta * np.einsum("nd,nd->n", white_u, white_u), FLOOR)
        return -(total + np.log(r) + beta * np.einsum("nd,nd->n", white_z, white_u) ** 2 / r) / 2, float(r.min())

    def _principal_axes(self, k: int, own: bool) -> tuple[Array, Array]:
        """Return the spectrum and axes of W_k and W in their proportions. Wholly pooled classes share theirs."""
        a, b = self.blend.coefficients(self.moments, k, self.usual_weight, own)
        pooled_share = float(quotient(b, a + b, otherwise=1))
        key = (k if pooled_share < 1 else -1, round(pooled_share, 13))
        if key not in self._axes:
            scatter = pooled_share * self.moments.pooled
            if pooled_share < 1:
                scatter = scatter + (1 - pooled_share) * self.moments.scatter[k]
            spectrum, axes = np.linalg.eigh(scatter / self.scale / self.scale[:, None])
            self._axes[key] = np.maximum(spectrum, 0), axes
        return self._axes[key]
