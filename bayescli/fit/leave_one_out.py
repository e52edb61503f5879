"""Each row's class densities under the model fitted without it, in closed form.

Without a row x of weight w from class c, and with u = x − μ_c and ρ = n_c / (n_c − w), the row stands at ρu from
its class's mean, and the scatters W_c and W each lose wρ·uu′. D, v and the priors stay as they are.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, members, quotient, slices
from bayescli.fit.blend import Blend, mixed_scatter, shrinkage_target
from bayescli.fit.moments import Moments, Rows
from bayescli.model.covariance import SINGULAR, Full
from bayescli.model.rule import IMPOSSIBLE

FLOOR = 1e-14  # the least share of a variance that leaving a row out may leave, so that scores stay finite


@dataclass(frozen=True, eq=False)
class HeldOutRun:
    rows: slice
    log_f: Array  # (shrinkages, rows, classes)
    regular: bool  # if no covariance turned singular without one of the rows


@dataclass(frozen=True, eq=False)
class _Held:
    """Rows that are each left out in turn."""

    x: Array  # less the first class's mean
    u: Array
    rho: Array  # (rows, 1)
    lost: Array  # (rows, 1): wρ
    left: Array  # (rows, 1), or (1, 1) if the same for all: the weight that the divisors lose

    def take(self, rows: Indices | slice) -> _Held:
        left = self.left if len(self.left) == 1 else self.left[rows]
        return _Held(self.x[rows], self.u[rows], self.rho[rows], self.lost[rows], left)


class LeaveOneOut(ABC):
    """Scores rows under one pooling and several shrinkages at once, which share their decompositions."""

    @staticmethod
    def of(moments: Moments, blend: Blend, shrinkages: Sequence[float] = (), weight: float = 0) -> LeaveOneOut:
        """A partial blend mixes W_k and W as it would without a row of that `weight`; by default, the mean one."""
        kind = _Diagonal if blend.diagonal else _Full
        return kind(moments, blend, shrinkages or [blend.shrinkage], weight or moments.total / moments.total_rows)

    def __init__(self, moments: Moments, blend: Blend, shrinkages: Sequence[float], weight: float) -> None:
        self.moments = moments.reduced("diagonal") if blend.diagonal else moments
        self.blend, self.shrinkages, self.weight = blend, np.array(shrinkages), weight
        self.target = shrinkage_target(moments, blend)
        self.means = moments.mean - moments.mean[0]

    def runs(self, rows: Rows, hold_divisors: bool = False) -> Iterator[HeldOutRun]:
        """To `hold_divisors` at those of the typical weight is quicker."""
        classes, d = self.means.shape
        for part in slices(len(rows.x), max(classes * len(self.shrinkages) // 16, d), cells=1 << 19):
            run = rows.take(part)
            held, least_remainder = self._held(run, hold_divisors), 1.0
            log_f = np.stack(list(self._under_each_class(held)), axis=1)
            for k, own in enumerate(members(run.label, classes)):
                if self.moments.rows[k] == 1:
                    log_f[:, k, own] = IMPOSSIBLE
                elif len(own):
                    log_f[:, k, own], remainder = self._under_own_class(k, held.take(own))
                    least_remainder = min(least_remainder, remainder)
            yield HeldOutRun(part, log_f.transpose(0, 2, 1), least_remainder > SINGULAR)

    def _held(self, rows: Rows, hold_divisors: bool) -> _Held:
        moments, weights = self.moments, rows.weights[:, None]
        n_c = moments.weight[rows.label, None]
        rho = np.where(moments.rows[rows.label, None] == 1, 0, quotient(n_c, n_c - weights))
        left = np.array([[self.weight]]) if hold_divisors or (weights == self.weight).all() else weights
        return _Held(rows.x - moments.mean[0], rows.x - moments.mean[rows.label], rho, weights * rho, left)

    @abstractmethod
    def _under_each_class(self, held: _Held) -> Iterator[Array]:
        """log f as (shrinkages, rows), as if no row were of that class."""

    @abstractmethod
    def _under_own_class(self, k: int, held: _Held) -> tuple[Array, float]:
        """log f, and the least share of its determinant (or of a variance) that the class keeps."""


class _Diagonal(LeaveOneOut):
    """Each variance is downdated."""

    def _under_each_class(self, held: _Held) -> Iterator[Array]:
        return (self._scores(k, held, own=False)[0] for k in range(len(self.means)))

    def _under_own_class(self, k: int, held: _Held) -> tuple[Array, float]:
        return self._scores(k, held, own=True)

    def _scores(self, k: int, held: _Held, own: bool) -> tuple[Array, float]:
        log_f, least = np.empty((len(self.shrinkages), len(held.x))), 1.0
        for part in slices(len(held.x), len(self.target), cells=1 << 15):
            run = held.take(part)
            a, b = self.blend.coefficients(self.moments, k, run.left, own)
            variances = (a * self.moments.scatter[k] + b * self.moments.pooled) / self.target
            if own or b.any():
                remaining = variances - (a + b if own else b) * run.lost * (run.u**2 / self.target)
                least = least if self.shrinkages.all() else min(least, float(quotient(remaining, variances).min()))
                variances = np.maximum(remaining, FLOOR * variances + 1e-100)
            squares = (run.rho * run.u if own else run.x - self.means[k]) ** 2 / self.target
            for g, shrinkage in enumerate(self.shrinkages):
                shrunk = (1 - shrinkage) * variances + shrinkage
                log_f[g, part] = -((squares / shrunk).sum(axis=1) + np.log(shrunk).sum(axis=1)) / 2
        return log_f, least


@dataclass(frozen=True, eq=False)
class _Basis:
    """Axes on which a scatter is diag(spectrum) and, if there is shrinkage, D is the identity."""

    axes: Array  # (d, d), in columns
    spectrum: Array
    log_det: float  # of the scale that the axes take out


@dataclass(frozen=True, eq=False)
class _Intact:
    """A: a class's covariance with the new divisors, before the downdate, for each shrinkage."""

    basis: _Basis
    pooled_share: float
    scale: Array  # (rows or 1, shrinkages), of the scatter in A
    variances: Array  # (rows or 1, d, shrinkages), on the basis

    @property
    def log_det(self) -> Array:
        return np.asarray(self.basis.log_det + np.log(self.variances).sum(axis=1))

    def form(self, y: Array, z: Array) -> Array:
        """y′A⁻¹z as (rows, shrinkages), for rows on the basis."""
        if len(self.variances) == 1:
            return np.asarray((y * z) @ (1 / self.variances[0]))
        return np.asarray(np.einsum("nd,ndg->ng", y * z, 1 / self.variances))


class _Full(LeaveOneOut):
    """Σ = A − β·uu′, so det Σ = r · det A and z′Σ⁻¹z = z′A⁻¹z + β (z′A⁻¹u)²/r, with r = 1 − β·u′A⁻¹u."""

    def __init__(self, moments: Moments, blend: Blend, shrinkages: Sequence[float], weight: float) -> None:
        super().__init__(moments, blend, shrinkages, weight)
        self._bases: dict[tuple[int, float], _Basis] = {}

    def _under_each_class(self, held: _Held) -> Iterator[Array]:
        basis = None
        for k, mean in enumerate(self.means):
            intact = self._intact(k, held, own=False)
            if intact.basis is not basis:
                basis = intact.basis
                x, u = held.x @ basis.axes, held.u @ basis.axes if intact.pooled_share else held.u
            z = x - mean @ basis.axes
            total = intact.log_det + intact.form(z, z)
            if intact.pooled_share:  # only through W does another class feel the loss
                beta = intact.pooled_share * intact.scale * held.lost
                r = np.maximum(1 - beta * intact.form(u, u), FLOOR)
                total += np.log(r) + beta * intact.form(z, u) ** 2 / r
            yield -total.T / 2

    def _under_own_class(self, k: int, held: _Held) -> tuple[Array, float]:
        intact = self._intact(k, held, own=True)
        u = held.u @ intact.basis.axes
        distance2 = intact.form(u, u)
        r = np.maximum(1 - intact.scale * held.lost * distance2, FLOOR)
        return -(intact.log_det + np.log(r) + held.rho**2 * distance2 / r).T / 2, float(r.min())

    def _intact(self, k: int, held: _Held, own: bool) -> _Intact:
        a, b = self.blend.coefficients(self.moments, k, self.weight, own)
        pooled_share = float(quotient(b, a + b, otherwise=1))
        basis = self._basis(k, pooled_share)
        scale = (1 - self.shrinkages) * np.add(*self.blend.coefficients(self.moments, k, held.left, own))
        variances = scale[:, None, :] * basis.spectrum[:, None] + self.shrinkages
        return _Intact(basis, pooled_share, scale, np.maximum(variances, 1e-100))

    def _basis(self, k: int, pooled_share: float) -> _Basis:
        """Of (1 − share)·W_k + share·W. A class's own rows mostly get the same share as others, and so its basis."""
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


def can_spare(moments: Moments, blend: Blend, weight: float) -> bool:
    """Whether a covariance is left to estimate without a row of that weight."""
    spare_rows = moments.total / blend.row_unit(moments) - len(moments.classes)
    return blend.shrinkage == 1 or (spare_rows > 1 and (blend.mle or spare_rows > weight))
