"""The shares of the classes in a batch of unlabelled rows."""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array

# The estimate of the class shares. EM is slow where classes overlap, and the shares are shown to four places.
MAX_SHARE_STEPS = 2000
SHARE_TOLERANCE = 1e-7
MAX_SHARE_VARIANCE = 0.25  # of anything between 0 and 1


@dataclass(frozen=True, eq=False)
class ClassMix:
    """The shares of the classes in a batch, by maximum likelihood."""

    shares: Array
    standard_errors: Array

    @classmethod
    def of(cls, log_likelihoods: Array) -> ClassMix:
        """Estimate them from (rows, classes) by EM: the shares become the mean posteriors, until they settle."""
        likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
        rows, classes = likelihoods.shape
        shares = np.full(classes, 1 / classes)
        for _ in range(MAX_SHARE_STEPS):
            before = shares
            shares = shares * (1 / (likelihoods @ shares) @ likelihoods) / rows
            if abs(shares - before).max() < SHARE_TOLERANCE:
                break
        # The observed information, on the directions along which the shares still add up to 1.
        slopes = (likelihoods - likelihoods.mean(axis=1, keepdims=True)) / (likelihoods @ shares)[:, None]
        covariance = np.linalg.inv(slopes.T @ slopes + np.eye(classes)) - 1 / classes
        return cls(shares / shares.sum(), np.sqrt(np.clip(covariance.diagonal(), 0, MAX_SHARE_VARIANCE)))
