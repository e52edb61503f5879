"""The shares of the classes in a batch of unlabelled rows, by maximum likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array

MOST_STEPS = 2000
TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class ClassMix:
    shares: Array
    standard_errors: Array

    @classmethod
    def of(cls, log_likelihoods: Array) -> ClassMix:
        """By EM, from (rows, classes): the shares become the mean posteriors, until they settle."""
        likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
        rows, classes = likelihoods.shape
        shares = np.full(classes, 1 / classes)
        for _ in range(MOST_STEPS):
            before, shares = shares, shares * (1 / (likelihoods @ shares) @ likelihoods) / rows
            if abs(shares - before).max() < TOLERANCE:
                break
        # The observed information, on the directions along which the shares still add up to 1.
        slopes = (likelihoods - likelihoods.mean(axis=1, keepdims=True)) / (likelihoods @ shares)[:, None]
        covariance = np.linalg.inv(slopes.T @ slopes + np.eye(classes)) - 1 / classes
        return cls(shares / shares.sum(), np.sqrt(np.clip(covariance.diagonal(), 0, 0.25)))
