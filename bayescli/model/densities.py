"""The densities of all classes, each a weighted sum of one or more Gaussians."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from bayescli.arrays import LARGE_CELLS, Array, Indices, log_sum_exp, slices
from bayescli.limits import MAX_FULL_FEATURES
from bayescli.model.covariance import Covariance
from bayescli.model.gaussians import Gaussian, Gaussians


@dataclass(frozen=True, eq=False)
class Densities:
    """f_k(x) = Σ_j w_kj · N(x; μ_kj, Σ_kj), over the transformed features.

    Each method that scores rows returns (rows, classes), and integrates out the cells that are NaN.
    """

    components: Gaussians  # of all the classes
    owners: Indices  # each component's class, in rising order
    weights: Array  # each component's share of its class

    @classmethod
    def of(cls, gaussians: Gaussians) -> Densities:
        """Give each class one of the Gaussians."""
        return cls(gaussians, np.arange(len(gaussians)), np.ones(len(gaussians)))

    @property
    def dimension(self) -> int:
        return self.components.dimension

    @property
    def sizes(self) -> Indices:
        """The number of components of each class."""
        return np.bincount(self.owners)

    @property
    def is_mixture(self) -> bool:
        """Whether some class has several components."""
        return len(self.owners) > int(self.owners[-1]) + 1

    def as_gaussians(self) -> Gaussians | None:
        """Return each class's density if every class is one Gaussian, and otherwise None."""
        return None if self.is_mixture else self.components

    def moments(self) -> Gaussians:
        """Return each class's mean and covariance, whatever its shape."""
        return self.as_gaussians() or self._moments_of_mixtures

    def of_class(self, k: int) -> list[tuple[float, Gaussian]]:
        """Return the weight and the Gaussian of each component of class k."""
        return [(float(self.weights[j]), self.components[j]) for j in self._spans[k]]

    def log_densities(self, x: Array) -> Array:
        """Return log f_k(x)."""
        return self._by_class(x, self.components.log_densities, self._log_weighted_sum)

    def log_likelihoods(self, x: Array) -> Array:
        """Return log f_k(x) up to a term that all classes share, which is quicker and stays finite far out."""
        return self._by_class(x, self.components.log_likelihoods, self._log_weighted_sum)

    def distances2(self, x: Array) -> Array:
        """Return the squared Mahalanobis distance to each class's nearest component."""
        return self._by_class(x, self.components.distances2, lambda distances2, _: distances2.min(axis=0))

    def draw(self, k: int, rows: int, random: np.random.Generator) -> Array:
        """Draw rows from class k, in the order of its components."""
        weights, gaussians = zip(*self.of_class(k), strict=True)
        sizes = random.multinomial(rows, np.divide(weights, sum(weights))) if len(weights) > 1 else [rows]
        return np.concatenate([f.draw(size, random) for f, size in zip(gaussians, sizes, strict=True)])

    def among(self, classes: Iterable[int]) -> Densities:
        spans = [self._spans[k] for k in classes]
        kept = [j for span in spans for j in span]
        owners = np.repeat(np.arange(len(spans)), list(map(len, spans)))
        return Densities(self.components.among(kept), owners, self.weights[kept])

    def marginal(self, features: Indices) -> Densities:
        return replace(self, components=self.components.marginal(features))

    def image(self, axes: Array, origin: Array) -> Densities:
        """Return the densities of axes · (x − origin)."""
        return replace(self, components=self.components.image(axes, origin))

    @cached_property
    def _spans(self) -> list[range]:
        """The positions of each class's components."""
        return [range(start, end) for start, end in pairwise([0, *self.sizes.cumsum().tolist()])]

    def _by_class(self, x: Array, score: Callable[[Array], Array], combine: Callable[[Array, range], Array]) -> Array:
        """Score the rows under every component, and combine the scores of each class."""
        if not self.is_mixture:
            return score(x)
        result = np.empty((len(self._spans), len(x)))
        for part in slices(len(x), len(self.owners), LARGE_CELLS):
            scores = score(x[part]).T
            for k, span in enumerate(self._spans):
                result[k, part] = combine(scores[span.start : span.stop], span)
        return result.T

    def _log_weighted_sum(self, log_f: Array, span: range) -> Array:
        return log_sum_exp(log_f + np.log(self.weights[span])[:, None])

    @cached_property
    def _moments_of_mixtures(self) -> Gaussians:
        return Gaussians(_moments(self.components.among(span), self.weights[span]) for span in self._spans)


def _moments(components: Gaussians, weights: Array) -> Gaussian:
    """A mixture's covariance is the mean of the covariances, plus the covariance of the means."""
    mean = weights @ components.means
    within = components.pooled(weights)
    offsets = np.sqrt(weights)[:, None] * (components.means - mean)
    if components.dimension > MAX_FULL_FEATURES:
        return Gaussian(mean, Covariance.of(within.variances + (offsets**2).sum(axis=0)))
    return Gaussian(mean, Covariance.of(within.matrix + offsets.T @ offsets))
