"""Gaussians that sit where one class is mistaken for another, for importance sampling.

For weights a that sum to 1, Π f_k^a_k is Z times a Gaussian. For the cell (i, j), take a = e_i + Σ y_k (e_j − e_k)
with y ≥ 0, and minimise the convex J(y) = log Z + Σ y_k t_k, where j beats k when t_k + log f_j − log f_k > 0.
Under 0/1 loss, exp J bounds the cell.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array
from bayescli.model.gaussians import LOG_2PI, Gaussians
from bayescli.model.model import Model

UNDERFLOW = -750.0


@dataclass(frozen=True, eq=False)
class Tilt:
    """Π f_k^a_k = Z · N(mean, root · root′)"""

    a: Array
    mean: Array
    root: Array
    log_z: float
    log_f: Array  # of each class, at the mean


class Tilts:
    def __init__(self, model: Model, densities: Gaussians) -> None:
        self.model, self.rule = model, model.rule
        self.means = densities.means
        self.precisions = np.array([np.linalg.inv(f.covariance.matrix) for f in densities])
        self.pulls = np.einsum("kde,ke->kd", self.precisions, self.means)
        self.log_dets = np.array([f.covariance.log_det for f in densities]) + densities.dimension * LOG_2PI
        self.units = np.eye(len(densities))

    def product(self, a: Array) -> Tilt | None:
        """None if the product cannot be normalised."""
        d = self.means.shape[1]
        try:
            factor = np.linalg.cholesky((a @ self.precisions.reshape(len(a), -1)).reshape(d, d))
        except np.linalg.LinAlgError:
            return None
        root = np.linalg.inv(factor).T
        mean = root @ (a @ self.pulls @ root)
        gaps = self.means - mean
        log_f = -(((self.precisions @ gaps[..., None])[..., 0] * gaps).sum(axis=1) + self.log_dets) / 2
        return Tilt(a, mean, root, float(a @ log_f - np.log(factor.diagonal()).sum() + d * LOG_2PI / 2), log_f)

    def towards(self, i: int, j: int) -> tuple[Tilt, float] | None:
        """The tilt of class i into the region of class j, and its J; None if the cell is beyond a double."""
        t = self._thresholds(j)
        if (t == -np.inf).any():
            return None
        rivals = np.isfinite(t) & (np.arange(len(t)) != j)
        t = np.where(rivals, t, 0)
        y, tilt, bound = np.zeros(len(t)), self.product(self.units[i]), 0.0
        assert tilt is not None
        for _ in range(30):
            gradient, hessian = self._derivatives(tilt, j, t)
            step = _newton_step(y, np.where(rivals, gradient, 0), hessian)
            if -gradient @ step < 0.02:  # a rough optimum adds no bias
                break
            shrinking = step < 0
            length = min(1.0, (y[shrinking] / -step[shrinking]).min(initial=1.0))
            for _ in range(80):
                trial_y = np.maximum(y + length * step, 0)
                trial_y[trial_y < 1e-12 * y] = 0
                trial = self.product(self.units[i] + trial_y.sum() * self.units[j] - trial_y)
                if trial and trial.log_z + trial_y @ t < bound:
                    y, tilt, bound = trial_y, trial, float(trial.log_z + trial_y @ t)
                    break
                length /= 2
            else:
                break
            if bound < UNDERFLOW:
                return None
        return tilt, bound

    def _thresholds(self, j: int) -> Array:
        t = np.zeros(len(self.means))
        for k in range(len(t)):
            if k != j:
                threshold = self.rule.threshold(j, k)
                lead = self.model.log_odds_constant(j, k) - (threshold if math.isfinite(threshold) else 0)
                t[k] = self.model.temperature * lead
        # With costs, a class can be the best decision though its prior is 0.
        return np.nan_to_num(t, nan=np.inf, posinf=np.inf, neginf=-np.inf if self.rule.costs is None else np.inf)

    def _derivatives(self, tilt: Tilt, j: int, t: Array) -> tuple[Array, Array]:
        """The mean and covariance, under the tilt, of t_k + log f_j − log f_k."""
        curvatures = tilt.root.T @ self.precisions @ tilt.root
        slopes = (self.pulls - self.precisions @ tilt.mean) @ tilt.root
        curvatures, slopes = curvatures[j] - curvatures, slopes[j] - slopes
        gradient = t + tilt.log_f[j] - tilt.log_f - np.trace(curvatures, axis1=1, axis2=2) / 2
        flat = curvatures.reshape(len(t), -1)
        return gradient, flat @ flat.T / 2 + slopes @ slopes.T


def _newton_step(y: Array, gradient: Array, hessian: Array) -> Array:
    """A step in the positive multipliers, and in the one other that promises most."""
    spread = np.sqrt(hessian.diagonal())
    promise = np.where((y == 0) & (spread > 1e-12), gradient / np.maximum(spread, 1e-12), 0)
    entering = np.arange(len(y)) == (promise.argmin() if promise.min() < 0 else -1)
    for free in ((y > 0) | entering, y > 0):
        step = np.zeros(len(y))
        block = hessian[np.ix_(free, free)]
        step[free] = -np.linalg.solve(block + 1e-9 * np.diag(block.diagonal()), gradient[free])
        if (step[entering] >= 0).all():
            break
    return step
