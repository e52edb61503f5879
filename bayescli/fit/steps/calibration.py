"""The temperature and offsets under which held-out rows get the least log loss."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.model import Calibration

RIDGE = 8  # on the offsets
FINAL_STEPS = 40


@dataclass(frozen=True, eq=False)
class Truth:
    """The classes of held-out rows, with weights that average 1 and make each class's share its prior."""

    label: Indices
    weights: Array
    log_priors: Array

    @classmethod
    def of(cls, label: Indices, weights: Array, priors: Array) -> Truth:
        weights = weights * (priors / np.maximum(np.bincount(label, weights, len(priors)), 1e-300))[label]
        return cls(label, weights / max(weights.mean(), 1e-300), np.log(np.maximum(priors, 1e-30)))


class Calibrator:
    """For several candidates at once, with log f as (candidates, classes, rows), in its own precision.

    Each row's loss is capped at about 3 log n, so that a few wild rows do not flatten every posterior. One imaginary
    mistake, at the lower quartile of the margins, keeps a perfect record from being taken for certainty.
    """

    def __init__(self, log_f: Array, truth: Truth, known: Array | None = None) -> None:
        self.truth, dtype = truth, log_f.dtype
        self.known = None if known is None else known.astype(dtype)
        scores = log_f - log_f.max(axis=1, keepdims=True)
        margins = np.sort(-np.where(scores < 0, scores, -np.inf).max(axis=1), axis=1)
        quartile, median = np.nan_to_num(margins[:, [len(truth.label) // 4, len(truth.label) // 2]], posinf=1).T
        self.margin = np.minimum(quartile, 1e9)
        self.scores = np.maximum(scores, -1e4 * np.clip(median, 1, 1e9)[:, None, None])
        self.is_own = (np.arange(log_f.shape[1])[:, None] == truth.label).astype(dtype)
        self.own_scores = np.einsum("ckn,kn->cn", self.scores, self.is_own)
        self.weights, self.least_posterior = truth.weights.astype(dtype), dtype.type(len(truth.label) ** -3.0)
        self.sharpness = np.clip(3 / np.maximum(median, 1e-9), 1e-8, 1).astype(dtype)  # 1/T
        self.offsets = np.zeros(log_f.shape[:2], dtype)

    def posteriors(self) -> Array:
        sharpness, offsets = self.sharpness[:, None, None], self.offsets[:, :, None]
        if self.known is not None:
            sharpness, offsets = 1 / (1 + self.known * (1 / sharpness - 1)), self.known * offsets
        joint = self.scores * sharpness
        joint += offsets + self.truth.log_priors[:, None].astype(joint.dtype)
        np.maximum(joint, -80, out=joint)
        np.exp(joint, out=joint)
        joint /= joint.sum(axis=1, keepdims=True)
        return np.asarray(joint)

    def improve(self, steps: int, offsets: bool) -> None:
        """Damped Newton steps, on log T and on each offset."""
        for _ in range(steps):
            p, sharpness = self.posteriors(), self.sharpness
            own = np.einsum("ckn,kn->cn", p, self.is_own)
            pull = self.weights * own / (own + self.least_posterior)
            weighted = p * self.scores
            mean = weighted.sum(axis=1)
            variance = np.maximum(np.einsum("ckn,ckn->cn", weighted, self.scores) - mean**2, 0)
            belief = 1 / (1 + np.exp(-np.minimum(sharpness * self.margin, 30)))  # in the imaginary mistake
            slope = (pull * (mean - self.own_scores)).sum(axis=1) + self.margin * belief
            curvature = (pull * variance).sum(axis=1) + self.margin**2 * belief * (1 - belief)
            step = -slope / (sharpness * curvature + abs(slope) / 1.5 + 1e-30)
            self.sharpness = np.clip(sharpness * np.exp(step), 1e-8, 100)
            if offsets:
                pulled = p * pull[:, None]
                slopes = pulled.sum(axis=2) - pull @ self.is_own.T + RIDGE * self.offsets
                curvatures = 2 * (pulled.sum(axis=2) - np.einsum("ckn,ckn->ck", pulled, p)) + RIDGE
                self.offsets -= np.clip(slopes / curvatures, -1, 1)

    def loss(self, imagined: bool) -> Array:
        own = np.einsum("ckn,kn->cn", self.posteriors(), self.is_own)
        loss = -np.log(own + self.least_posterior) @ self.weights + RIDGE * (self.offsets**2).sum(axis=1) / 2
        return np.asarray(loss + imagined * np.logaddexp(0, self.sharpness * self.margin))


def calibrate(log_f: Array, truth: Truth, known: Array | None, imagined: bool) -> tuple[Calibration, bool]:
    """From (rows, classes) log likelihoods; and whether it clearly pays, with or without the imaginary mistake."""
    calibrator = Calibrator(np.ascontiguousarray(log_f.T)[None], truth, known)
    start, calibrator.sharpness = calibrator.sharpness, np.ones(1)
    loss_before, calibrator.sharpness = calibrator.loss(imagined)[0], start
    for _ in range(FINAL_STEPS):
        before = np.r_[np.log(calibrator.sharpness), calibrator.offsets[0]]
        calibrator.improve(1, offsets=True)
        if abs(np.r_[np.log(calibrator.sharpness), calibrator.offsets[0]] - before).max() < 3e-3:
            break
    pays = loss_before - calibrator.loss(imagined)[0] > 4 + (log_f.shape[1] - 1) / 2
    offsets = calibrator.offsets[0] - calibrator.offsets.mean()
    return Calibration(1 / float(calibrator.sharpness[0]), offsets), bool(pays)
