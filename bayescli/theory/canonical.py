"""Canonical variates: the axes along which the class means differ most, measured in within-class spreads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array
from bayescli.model.covariance import Covariance
from bayescli.model.model import Model


@dataclass(frozen=True, eq=False)
class Canonical:
    within: Covariance
    origin: Array
    eigenvalues: Array  # of W⁻¹B
    coefficients: Array  # (features, variates), each variate of within-class variance 1
    alone: Array  # the share of each feature's variance that lies between the classes

    @property
    def proportion(self) -> Array:
        shares: Array = self.eigenvalues / self.eigenvalues.sum()
        return shares

    @property
    def correlations(self) -> Array:
        return np.sqrt(self.eigenvalues / (1 + self.eigenvalues))

    @property
    def standardised(self) -> Array:
        return self.coefficients * self.within.deviations[:, None]

    @property
    def constants(self) -> Array:
        return -self.origin @ self.coefficients

    @property
    def structure(self) -> Array:
        """(features, variates): their correlations within the classes."""
        return self.within.times(self.coefficients.T).T / self.within.deviations[:, None]

    def scores(self, z: Array) -> Array:
        return (z - self.origin) @ self.coefficients

    @property
    def added(self) -> Array:
        """Each feature's partial R², 1 − Λ(all) / Λ(all but it): what it adds to the others."""
        shares: Array = self.coefficients**2 @ self.correlations**2 / self.within.precisions
        return shares


def canonical_variates(model: Model) -> Canonical:
    gaussians, priors, weights = model.densities.moments(), model.rule.priors, model.pooling_weights
    means, within = gaussians.means, gaussians.pooled(weights)
    origin = means[0] + priors @ (means - means[0])
    # W has the divisor n − K and B the divisor n, but SAS and SPSS give the eigenvalues of the undivided scatters.
    ratio_of_divisors = 1.0 if model.counts is None or weights is priors else model.counts.sum() / weights.sum()
    offsets = np.sqrt(ratio_of_divisors * priors)[:, None] * (means - origin)
    _, lengths, axes = np.linalg.svd(within.whiten(offsets), full_matrices=False)
    rank = min(int((lengths > 1e-9 * max(lengths[0], 1e-3)).sum()), len(means) - 1)
    coefficients = within.solve(within.colour(axes[:rank])).T
    standardised = coefficients * within.deviations[:, None]
    signs = np.sign(standardised[abs(standardised).argmax(axis=0), np.arange(rank)])
    between = (offsets**2).sum(axis=0)
    return Canonical(within, origin, lengths[:rank] ** 2, coefficients * signs, between / (between + within.variances))
