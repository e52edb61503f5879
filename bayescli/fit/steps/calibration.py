"""The temperature and offsets under which held-out rows get the least log loss."""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.fit import tuning
from bayescli.model.model import Calibration, faded

INVERSE_TEMPERATURES = (1e-8, 100)  # the range that is searched
LARGEST_MARGIN = 1e9  # in log odds; its square is still finite in single precision
FARTHEST_SCORE = 1e4  # median margins below the best class, where a posterior is 0 at any useful temperature
LEAST_EXPONENT = -80  # exp is slow where single precision underflows


@dataclass(frozen=True, eq=False)
class WeightedLabels:
    """The classes of held-out rows, with weights that average 1 and make each class's share its prior."""

    label: Indices
    weights: Array
    log_priors: Array

    @classmethod
    def of(cls, label: Indices, weights: Array, priors: Array) -> WeightedLabels:
        class_weights = np.maximum(np.bincount(label, weights, len(priors)), 1e-300)
        weights = weights * (priors / class_weights)[label]
        return cls(label, weights / max(float(weights.mean()), 1e-300), np.log(np.maximum(priors, 1e-30)))


class Calibrator:
    """Calibrates several candidates at once, from log f as (candidates, classes, rows), in its own precision.

    Each row's loss is capped at about 3 log n, so that a few wild rows do not flatten every posterior. One imaginary
    mistake, at the lower quartile of the margins, keeps a perfect record from being taken for certainty.
    """

    def __init__(self, log_f: Array, labels: WeightedLabels, known_shares: Array | None = None) -> None:
        candidates, classes, rows = log_f.shape
        dtype = log_f.dtype
        self.log_priors = labels.log_priors[:, None].astype(dtype)
        self.weights = labels.weights.astype(dtype)
        self.is_own = (np.arange(classes)[:, None] == labels.label).astype(dtype)
        self.known_shares = None if known_shares is None else known_shares.astype(dtype)
        self.least_posterior = dtype.type(rows**-3.0)

        scores = log_f - log_f.max(axis=1, keepdims=True)
        margins = np.sort(-np.where(scores < 0, scores, -np.inf).max(axis=1), axis=1)
        quartile, median = np.nan_to_num(margins[:, [rows // 4, rows // 2]], posinf=1).T
        self.imagined_margin = np.minimum(quartile, LARGEST_MARGIN)
        self.scores = np.maximum(scores, -FARTHEST_SCORE * np.clip(median, 1, LARGEST_MARGIN)[:, None, None])
        self.own_scores = np.einsum("ckn,kn->cn", self.scores, self.is_own)

        start = tuning.STARTING_MARGIN / np.maximum(median, 1 / LARGEST_MARGIN)
        self._start = np.clip(start, INVERSE_TEMPERATURES[0], 1).astype(dtype)
        self.inverse_temperature = np.ones(candidates, dtype)
        self.offsets = np.zeros((candidates, classes), dtype)

    def fit(self, most_steps: int, tolerance: float = 0.0) -> None:
        """Take damped Newton steps on log T and on each offset, until none moves by the tolerance."""
        self.inverse_temperature = self._start
        for _ in range(most_steps):
            p = self.posteriors()
            own = self._of_own_class(p)
            pull = self.weights * own / (own + self.least_posterior)  # the cap on the loss lets a wild row go
            log_step = self._temperature_step(p, pull)
            offset_steps = self._offset_steps(p, pull)
            before = self.inverse_temperature
            self.inverse_temperature = np.clip(before * np.exp(log_step), *INVERSE_TEMPERATURES)
            self.offsets += offset_steps
            if max(abs(np.log(self.inverse_temperature / before)).max(), abs(offset_steps).max()) < tolerance:
                break

    def log_likelihoods(self) -> Array:
        """Return b + (log f)/T."""
        inverse_temperature = self.inverse_temperature[:, None, None]
        offsets = self.offsets[:, :, None]
        if self.known_shares is not None:
            temperature, offsets = faded(1 / inverse_temperature, offsets, self.known_shares)
            inverse_temperature = 1 / temperature
        return np.asarray(self.scores * inverse_temperature + offsets)

    def posteriors(self) -> Array:
        joint = self.log_likelihoods()
        joint += self.log_priors
        np.maximum(joint, LEAST_EXPONENT, out=joint)
        np.exp(joint, out=joint)
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def brier_scores(self) -> Array:
        """Return each row's weighted part in the Brier score, as (candidates, rows)."""
        misses = self.posteriors() - self.is_own
        return np.asarray(np.einsum("ckn,ckn->cn", misses, misses) * self.weights)

    def loss(self, imagines_a_mistake: bool) -> Array:
        own = self._of_own_class(self.posteriors())
        penalty = tuning.OFFSET_RIDGE * (self.offsets**2).sum(axis=1) / 2
        loss: Array = -np.log(own + self.least_posterior) @ self.weights + penalty
        if imagines_a_mistake:
            loss += np.logaddexp(0, self.inverse_temperature * self.imagined_margin)
        return loss

    def _of_own_class(self, p: Array) -> Array:
        return np.asarray(np.einsum("ckn,kn->cn", p, self.is_own))

    def _temperature_step(self, p: Array, pull: Array) -> Array:
        weighted = p * self.scores
        mean = weighted.sum(axis=1)
        variance = np.maximum(np.einsum("ckn,ckn->cn", weighted, self.scores) - mean**2, 0)
        margin = self.imagined_margin
        belief = 1 / (1 + np.exp(np.maximum(-self.inverse_temperature * margin, LEAST_EXPONENT)))  # in that mistake
        slope = (pull * (mean - self.own_scores)).sum(axis=1) + margin * belief
        curvature = (pull * variance).sum(axis=1) + margin**2 * belief * (1 - belief)
        damping = abs(slope) / tuning.LARGEST_TEMPERATURE_STEP
        return np.asarray(-slope / (self.inverse_temperature * curvature + damping + 1e-30))

    def _offset_steps(self, p: Array, pull: Array) -> Array:
        pulled = p * pull[:, None]
        expected = pulled.sum(axis=2)
        slopes = expected - pull @ self.is_own.T + tuning.OFFSET_RIDGE * self.offsets
        # Twice the curvature, because all the offsets move at once.
        curvatures = 2 * (expected - np.einsum("ckn,ckn->ck", pulled, p)) + tuning.OFFSET_RIDGE
        return np.asarray(-np.clip(slopes / curvatures, -1, 1))


def calibrate(
    log_f: Array, labels: WeightedLabels, known_shares: Array | None, imagines_a_mistake: bool
) -> tuple[Calibration, bool]:
    """Return the calibration of (rows, classes) log likelihoods, and whether it clearly lowers the log loss."""
    calibrator = Calibrator(np.ascontiguousarray(log_f.T)[None], labels, known_shares)
    loss_before = calibrator.loss(imagines_a_mistake)[0]
    calibrator.fit(tuning.CALIBRATION_STEPS, tuning.CALIBRATION_TOLERANCE)
    gain = loss_before - calibrator.loss(imagines_a_mistake)[0]
    free_offsets = log_f.shape[1] - 1
    offsets = calibrator.offsets[0] - calibrator.offsets.mean()
    calibration = Calibration(1 / float(calibrator.inverse_temperature[0]), offsets)
    return calibration, bool(gain > tuning.CALIBRATION_GAIN + free_offsets / 2)
