"""Canonical variates: the axes along which the class means differ most, measured in within-class spreads."""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array
from bayescli.model.covariance import Covariance
from bayescli.model.model import Model

RANK_TOLERANCE = 1e-9  # a variate that is shorter than this, beside the first, is rounding
MIN_FIRST_LENGTH = 1e-3  # in standard deviations, so that equal means do not make a first variate of their rounding


@dataclass(frozen=True, eq=False)
class Canonical:
    within: Covariance  # W
    origin: Array
    eigenvalues: Array  # of W⁻¹B
    coefficients: Array  # (features, variates), each variate of within-class variance 1
    r2: Array  # the share of each feature's variance that lies between the classes

    @property
    def proportion(self) -> Array:
        """Each variate's share of the separation."""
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
        return np.asarray(-self.origin @ self.coefficients)

    @property
    def structure(self) -> Array:
        """The correlations of the features with the variates within the classes, as (features, variates)."""
        return self.within.times(self.coefficients.T).T / self.within.deviations[:, None]

    def scores(self, z: Array) -> Array:
        return np.asarray((z - self.origin) @ self.coefficients)

    @property
    def partial_r2(self) -> Array:
        """Each feature's partial R², 1 − Λ(all) / Λ(all but it): what it adds to the others."""
        shares: Array = self.coefficients**2 @ self.correlations**2 / self.within.precisions
        return shares


def canonical_variates(model: Model) -> Canonical:
    """Return the variates of the model's pooled covariance W, and of the covariance B of its means under the priors."""
    moments = model.densities.moments()
    means = moments.means
    priors = model.rule.priors
    weights = model.pooling_weights
    within = moments.pooled(weights)
    origin = means[0] + priors @ (means - means[0])
    # W has the divisor n − K and B the divisor n, but SAS and SPSS give the eigenvalues of the undivided scatters.
    ratio_of_divisors = 1.0 if model.counts is None or weights is priors else model.counts.sum() / weights.sum()
    offsets = np.sqrt(ratio_of_divisors * priors)[:, None] * (means - origin)  # B = offsets′ · offsets

    _, lengths, axes = np.linalg.svd(within.whiten(offsets), full_matrices=False)
    is_real = lengths > RANK_TOLERANCE * max(lengths[0], MIN_FIRST_LENGTH)
    rank = min(int(is_real.sum()), len(means) - 1)
    coefficients = within.solve(within.colour(axes[:rank])).T
    # A variate's sign is arbitrary, so make its greatest standardised coefficient positive.
    standardised = coefficients * within.deviations[:, None]
    signs = np.sign(standardised[abs(standardised).argmax(axis=0), np.arange(rank)])
    between = (offsets**2).sum(axis=0)
    return Canonical(within, origin, lengths[:rank] ** 2, coefficients * signs, between / (between + within.variances))
