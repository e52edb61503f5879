"""Gaussians that sit where one class is mistaken for another, for importance sampling.

For weights a that sum to 1, Π f_k^a_k is Z times a Gaussian. For the cell (i, j), take a = e_i + Σ y_k (e_j − e_k)
with y ≥ 0, and minimise the convex J(y) = log Z + Σ y_k t_k, where j beats k when t_k + log f_j − log f_k > 0.
Under 0/1 loss, exp J bounds the cell.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Mask
from bayescli.model.gaussians import LOG_2PI, Gaussians
from bayescli.model.model import Model

MAX_NEWTON_STEPS = 30
MIN_NEWTON_GAIN = 0.02  # in J: a rough optimum adds no bias
MAX_HALVINGS = 80  # of a step that does not lower J
MULTIPLIER_ROUNDING = 1e-12  # a multiplier that a step shrinks so many times was meant to reach 0
MIN_MARGIN_DEVIATION = 1e-12  # a rival whose margin varies less is identical to the class, and no tilt can beat it
NEWTON_RIDGE = 1e-9  # relative: identical rivals make the Hessian singular
MIN_LOG_BOUND = -750.0  # a cell under this is beyond a double


@dataclass(frozen=True, eq=False)
class Tilt:
    """Π f_k^a_k = Z · N(mean, root · root′)"""

    a: Array
    mean: Array
    root: Array
    log_z: float
    log_f: Array  # of each class, at the mean


class Tilts:
    """Finds the tilts of a model whose classes are these Gaussians."""

    def __init__(self, model: Model, gaussians: Gaussians) -> None:
        self._model = model
        self._means = gaussians.means
        self._precisions = np.array([np.linalg.inv(f.covariance.matrix) for f in gaussians])
        self._natural_means = np.einsum("kde,ke->kd", self._precisions, self._means)  # Σ⁻¹ μ
        self._log_dets = np.array([f.covariance.log_det for f in gaussians]) + gaussians.dimension * LOG_2PI  # of 2πΣ
        self._e = np.eye(len(gaussians))

    def of_class(self, k: int) -> Tilt:
        """Return the class's own Gaussian."""
        tilt = self._product(self._e[k])
        assert tilt is not None
        return tilt

    def towards(self, i: int, j: int) -> tuple[Tilt, float] | None:
        """Return the tilt of class i into the region of class j, and its J, or None if the cell is beyond a double."""
        t = self._thresholds(j)
        if (t == -np.inf).any():
            return None
        is_rival = np.isfinite(t) & (np.arange(len(t)) != j)
        t = np.where(is_rival, t, 0)
        y: Array = np.zeros(len(t))
        tilt = self.of_class(i)
        bound = 0.0
        for _ in range(MAX_NEWTON_STEPS):
            gradient, hessian = self._derivatives(tilt, j, t)
            step = _newton_step(y, np.where(is_rival, gradient, 0), hessian)
            if -gradient @ step < MIN_NEWTON_GAIN:
                break
            for trial_y in _ever_shorter_steps(y, step):
                trial = self._product(self._e[i] + trial_y.sum() * self._e[j] - trial_y)
                if trial and trial.log_z + trial_y @ t < bound:
                    break
            else:
                break  # no step lowers J
            y = trial_y
            tilt = trial
            bound = float(tilt.log_z + y @ t)
            if bound < MIN_LOG_BOUND:
                return None
        return tilt, bound

    def _product(self, a: Array) -> Tilt | None:
        """Return Π f_k^a_k, or None if it cannot be normalised."""
        classes, d = self._means.shape
        precision = (a @ self._precisions.reshape(classes, -1)).reshape(d, d)
        try:
            factor = np.linalg.cholesky(precision)
        except np.linalg.LinAlgError:
            return None
        root = np.linalg.inv(factor).T
        mean = root @ (a @ self._natural_means @ root)
        gaps = self._means - mean
        distances2 = ((self._precisions @ gaps[..., None])[..., 0] * gaps).sum(axis=1)
        log_f = -(distances2 + self._log_dets) / 2
        log_z = a @ log_f - np.log(factor.diagonal()).sum() + d * LOG_2PI / 2
        return Tilt(a, mean, root, float(log_z), log_f)

    def _thresholds(self, j: int) -> Array:
        """Return t. It is +∞ for a class that is no rival to j, and −∞ for one that always beats it."""
        model = self._model
        t = np.zeros(len(self._means))
        for k in range(len(t)):
            if k != j:
                threshold = model.rule.threshold(j, k)
                lead = model.log_odds_constant(j, k) - (threshold if math.isfinite(threshold) else 0)
                t[k] = model.temperature * lead
        # With costs, a class can be the best decision though its prior is 0.
        return np.nan_to_num(t, nan=np.inf, posinf=np.inf, neginf=-np.inf if model.rule.costs is None else np.inf)

    def _derivatives(self, tilt: Tilt, j: int, t: Array) -> tuple[Array, Array]:
        """Return the gradient and Hessian of J: the mean and covariance of the margins t_k + log f_j − log f_k."""
        curvatures = tilt.root.T @ self._precisions @ tilt.root
        curvatures = curvatures[j] - curvatures
        slopes = (self._natural_means - self._precisions @ tilt.mean) @ tilt.root
        slopes = slopes[j] - slopes
        gradient = t + tilt.log_f[j] - tilt.log_f - np.trace(curvatures, axis1=1, axis2=2) / 2
        flat = curvatures.reshape(len(t), -1)
        return gradient, flat @ flat.T / 2 + slopes @ slopes.T


def _newton_step(y: Array, gradient: Array, hessian: Array) -> Array:
    """Return a step in the positive multipliers, and in the one other that promises most, if that one rises."""
    deviations = np.sqrt(hessian.diagonal())
    may_enter = (y == 0) & (deviations > MIN_MARGIN_DEVIATION)
    scaled_gradient = np.where(may_enter, gradient / np.maximum(deviations, MIN_MARGIN_DEVIATION), 0)

    def step_in(is_free: Mask) -> Array:
        block = hessian[np.ix_(is_free, is_free)]
        step = np.zeros(len(y))
        step[is_free] = -np.linalg.solve(block + NEWTON_RIDGE * np.diag(block.diagonal()), gradient[is_free])
        return step

    if scaled_gradient.min() < 0:
        entering = scaled_gradient.argmin()
        step = step_in((y > 0) | (np.arange(len(y)) == entering))
        if step[entering] >= 0:
            return step
    return step_in(y > 0)


def _ever_shorter_steps(y: Array, step: Array) -> Iterator[Array]:
    """Yield y after as much of the step as leaves it at 0 or more, then after half of that, and so on."""
    is_shrinking = step < 0
    length = (y[is_shrinking] / -step[is_shrinking]).min(initial=1.0)
    for _ in range(MAX_HALVINGS):
        moved = np.maximum(y + length * step, 0)
        moved[moved < MULTIPLIER_ROUNDING * y] = 0
        yield moved
        length /= 2
