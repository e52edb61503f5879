"""Each row's class densities under the model fitted without it, in closed form.

Without a row x of weight w from class c, and with u = x − μ_c and ρ = n_c / (n_c − w), the row stands at ρu from
its class's mean, and the scatters W_c and W each lose wρ·uu′. D, v and the priors stay as they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayescli.core.arrays import Array, Indices, members, quotient, slices
from bayescli.core.estimate import Blend, mixed_scatter, shrinkage_target
from bayescli.core.gaussian import SINGULAR, Full
from bayescli.core.moments import Moments, Rows

FLOOR = 1e-14  # the least share of a variance that leaving a row out may leave, so that scores stay finite


@dataclass(frozen=True, eq=False)
class _Basis:
    """Axes on which a scatter is diag(spectrum) and, if there is shrinkage, D is the identity."""

    axes: Array  # (d, d), in columns
    spectrum: Array
    log_det: float  # of the scale that the axes take out


class LeaveOneOut:
    """Scores rows under one pooling and several shrinkages at once, which share their decompositions."""

    def __init__(self, moments: Moments, blend: Blend, shrinkages: Sequence[float] = (), exact: bool = True) -> None:
        """Unless `exact`, the divisors are those that a row of the mean weight would leave."""
        self.moments = moments.reduced("diagonal") if blend.diagonal else moments
        self.blend = blend
        self.shrinkages = np.array(shrinkages or [blend.shrinkage])
        self.exact = exact
        self.target = shrinkage_target(moments, blend.mle)
        self.mean_weight = moments.total / moments.total_rows
        self.least_remainder = 1.0  # the smallest ratio of a determinant without a row to that with it
        self._bases: dict[tuple[int, float], _Basis] = {}

    @property
    def stayed_regular(self) -> bool:
        return self.least_remainder > SINGULAR

    def log_likelihoods(self, rows: Rows) -> Iterator[tuple[slice, Array]]:
        """For each run of rows, log f as (shrinkages, rows, classes). A class's only row has none in its class."""
        classes, d = self.moments.mean.shape
        for part in slices(len(rows.x), max(classes * len(self.shrinkages) // 16, d), cells=1 << 19):
            yield part, self._of_part(rows.take(part))

    def _of_part(self, rows: Rows) -> Array:
        moments, weights = self.moments, rows.weights
        n_c = moments.weight[rows.label]
        alone = moments.rows[rows.label] == 1
        rho = np.where(alone, 0, quotient(n_c, n_c - weights))
        uneven = self.exact and (weights != self.mean_weight).any()
        left = weights if uneven else np.array([self.mean_weight])
        x, u = rows.x - moments.mean[0], rows.x - moments.mean[rows.label]
        means = moments.mean - moments.mean[0]
        score = self._diagonal if self.blend.diagonal else _Projections(self, x, u).full

        log_f = np.empty((len(self.shrinkages), len(means), len(x)))
        for k, own in enumerate(members(rows.label, len(means))):
            log_f[:, k] = score(_Case(k, slice(None), x, u, means[k], None, weights * rho, left))
            if len(own) and moments.rows[k] > 1:
                case = _Case(k, own, x, u, means[k], rho[own], (weights * rho)[own], left[own] if uneven else left)
                log_f[:, k, own] = score(case)
            else:
                log_f[:, k, own] = -np.inf
        return log_f.transpose(0, 2, 1)

    def _diagonal(self, case: _Case) -> Array:
        """Downdate each variance, in units of D."""
        a, b = self.blend.coefficients(self.moments, case.k, case.left[:, None], case.own)
        scatter, pooled = self.moments.scatter[case.k] / self.target, self.moments.pooled / self.target
        x, u = case.x[case.rows], case.u[case.rows]
        log_f = np.empty((len(self.shrinkages), len(x)))
        for part in slices(len(x), x.shape[1], cells=1 << 15):
            a_n, b_n = (a, b) if len(a) == 1 else (a[part], b[part])
            variances = a_n * scatter + b_n * pooled
            if case.own or b_n.any():
                lost = (case.own * a_n + b_n) * case.lost[part, None] * (u[part] ** 2 / self.target)
                variances = np.maximum(variances - lost, FLOOR * variances + 1e-300)
            squares = (x[part] - case.mean if case.rho is None else case.rho[part, None] * u[part]) ** 2 / self.target
            for g, shrinkage in enumerate(self.shrinkages):
                shrunk = (1 - shrinkage) * variances + shrinkage
                log_f[g, part] = -((squares / shrunk).sum(axis=1) + np.log(shrunk).sum(axis=1)) / 2
        return log_f

    def basis(self, k: int, pooled_share: float) -> _Basis:
        """The basis of (1 − share)·W_k + share·W."""
        key = (k if pooled_share < 1 else -1, round(pooled_share, 13))
        if key not in self._bases:
            scatter = mixed_scatter(self.moments, k, 1 - pooled_share, pooled_share)
            if self.shrinkages.any():
                scale = np.sqrt(self.target)
                spectrum, vectors = np.linalg.eigh(scatter / scale / scale[:, None])
                self._bases[key] = _Basis(vectors / scale[:, None], np.maximum(spectrum, 0), 0.0)
            else:
                factor = Full(scatter)
                self._bases[key] = _Basis(factor.whitener.T, np.ones(len(scatter)), factor.log_det)
        return self._bases[key]


@dataclass(frozen=True, eq=False)
class _Case:
    """Some rows, to be scored under class k: its own rows, which have a ρ, or any."""

    k: int
    rows: Indices | slice
    x: Array
    u: Array
    mean: Array
    rho: Array | None
    lost: Array  # wρ
    left: Array  # the weight that the divisors lose: one value, or one for each row

    @property
    def own(self) -> bool:
        return self.rho is not None


class _Projections:
    """Rows on the axes of one basis at a time, kept for as long as the classes share it."""

    def __init__(self, scorer: LeaveOneOut, x: Array, u: Array) -> None:
        self.scorer, self.x, self.u = scorer, x, u
        self._kept: dict[str, tuple[_Basis, Array]] = {}

    def _on(self, basis: _Basis, name: str, points: Array) -> Array:
        if name not in self._kept or self._kept[name][0] is not basis:
            self._kept[name] = basis, points @ basis.axes
        return self._kept[name][1]

    def full(self, case: _Case) -> Array:
        """Σ′ = A − β·uu′, so det Σ′ = det A · r and z′Σ′⁻¹z = z′A⁻¹z + β (z′A⁻¹u)²/r, with r = 1 − β·u′A⁻¹u."""
        scorer = self.scorer
        blend, moments, shrinkages = scorer.blend, scorer.moments, scorer.shrinkages
        a, b = blend.coefficients(moments, case.k, scorer.mean_weight, case.own)
        share = float(quotient(b, a + b, otherwise=1))
        basis = scorer.basis(case.k, share)
        scale = (1 - shrinkages) * np.add(*blend.coefficients(moments, case.k, case.left[:, None], case.own))
        variances = np.maximum(scale[:, None, :] * basis.spectrum[:, None] + shrinkages, 1e-200)  # (rows or 1, d, G)
        precisions = 1 / variances

        def form(products: Array) -> Array:
            one_for_all = len(precisions) == 1
            return np.asarray(
                products @ precisions[0] if one_for_all else np.einsum("nd,ndg->ng", products, precisions)
            )

        total = basis.log_det + np.log(variances).sum(axis=1)
        if case.rho is not None:
            uu = form((self.u[case.rows] @ basis.axes) ** 2)
            remainder = 1 - scale * case.lost[:, None] * uu
            scorer.least_remainder = min(scorer.least_remainder, float(remainder.min()))
            remainder = np.maximum(remainder, FLOOR)
            total = total + np.log(remainder) + case.rho[:, None] ** 2 * uu / remainder
        else:
            z = self._on(basis, "x", self.x) - case.mean @ basis.axes
            total = total + form(z * z)
            if share > 0:
                u, beta = self._on(basis, "u", self.u), share * scale * case.lost[:, None]
                remainder = np.maximum(1 - beta * form(u * u), FLOOR)
                total += np.log(remainder) + beta * form(z * u) ** 2 / remainder
        log_f: Array = -total.T / 2
        return log_f
