"""Several Gaussians for each class."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from bayescli.arrays import Array, Indices, log_sum_exp, slices
from bayescli.limits import MAX_FULL_FEATURES
from bayescli.model.covariance import Covariance
from bayescli.model.densities import ClassDensities
from bayescli.model.gaussian import Gaussian
from bayescli.model.gaussians import Gaussians


def mixture_of(gaussians: Gaussians, owners: Indices, weights: Array) -> ClassDensities:
    """`owners` gives each Gaussian's class, in rising order."""
    if len(owners) == owners[-1] + 1:
        return gaussians
    return Mixtures(gaussians, owners, weights)


class Mixtures(ClassDensities):
    def __init__(self, gaussians: Gaussians, owners: Indices, weights: Array) -> None:
        self.gaussians, self.owners, self.weights, self.dimension = gaussians, owners, weights, gaussians.dimension
        self._spans = [slice(*ends) for ends in pairwise(np.searchsorted(owners, np.arange(owners[-1] + 2)))]

    def log_densities(self, x: Array) -> Array:
        return self._by_class(x, self.gaussians.log_densities, self._mixed)

    def log_likelihoods(self, x: Array) -> Array:
        return self._by_class(x, self.gaussians.log_likelihoods, self._mixed)

    def distances2(self, x: Array) -> Array:
        return self._by_class(x, self.gaussians.distances2, lambda distances, _: distances.min(axis=0))

    def _mixed(self, log_f: Array, span: slice) -> Array:
        return log_sum_exp(log_f + np.log(self.weights[span, None]))

    def _by_class(self, x: Array, score: Callable[[Array], Array], join: Callable[[Array, slice], Array]) -> Array:
        result = np.empty((len(self._spans), len(x)))
        for part in slices(len(x), len(self.owners), cells=1 << 20):
            scores = score(x[part]).T
            for k, span in enumerate(self._spans):
                result[k, part] = join(scores[span], span)
        return result.T

    def components(self, k: int) -> list[tuple[float, Gaussian]]:
        return [(float(self.weights[j]), self.gaussians[j]) for j in range(len(self.owners))[self._spans[k]]]

    @cached_property
    def overall(self) -> Gaussians:
        """The mean of the covariances, plus the covariance of the means."""
        overall = []
        for span in self._spans:
            weights, parts = self.weights[span], self.gaussians.among(range(span.start, span.stop))
            mean, within = weights @ parts.means, parts.pooled(weights)
            offsets = np.sqrt(weights)[:, None] * (parts.means - mean)
            if self.dimension > MAX_FULL_FEATURES:
                overall.append(Gaussian(mean, Covariance.of(within.variances + (offsets**2).sum(axis=0))))
            else:
                overall.append(Gaussian(mean, Covariance.of(within.matrix + offsets.T @ offsets)))
        return Gaussians(overall)

    def among(self, classes: Iterable[int]) -> ClassDensities:
        groups = [np.flatnonzero(self.owners == k) for k in classes]
        kept, owners = np.concatenate(groups), np.repeat(np.arange(len(groups)), list(map(len, groups)))
        return mixture_of(self.gaussians.among(kept), owners, self.weights[kept])

    def marginal(self, features: Indices) -> ClassDensities:
        return Mixtures(self.gaussians.marginal(features), self.owners, self.weights)

    def image(self, axes: Array, origin: Array) -> ClassDensities:
        return Mixtures(self.gaussians.image(axes, origin), self.owners, self.weights)
