"""A normal distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.covariance import Covariance
from bayescli.model.holes import Holes

LOG_2PI = math.log(2 * math.pi)


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array
    covariance: Covariance

    def distance2_and_log_density(self, x: Array, holes: Holes | None = None) -> tuple[Array, Array]:
        """The squared Mahalanobis distance and log f of each row, with its holes integrated out."""
        if holes is None:
            distance2 = self.covariance.distance2(x - self.mean)
            return distance2, -(distance2 + self.covariance.log_det + x.shape[1] * LOG_2PI) / 2
        completion, known = self.covariance.complete(x - self.mean, holes), x.shape[1] - holes.counts
        distance2 = self.covariance.distance2(completion.offsets)
        return distance2, np.where(known > 0, -(distance2 + completion.log_det + known * LOG_2PI) / 2, 0)

    def log_density(self, x: Array) -> Array:
        """Of complete rows."""
        return self.distance2_and_log_density(x)[1]

    def log_densities_without(self, x: Array, groups: list[Indices]) -> Array:
        """(groups, rows): log f of complete rows, with each group B of features integrated out in turn.

        With P = Σ⁻¹ and g = P (x − μ), that is log f + ½ (g_B′ P_BB⁻¹ g_B − log det P_BB + |B| log 2π).
        """
        offsets, precisions = x - self.mean, self.covariance.precisions
        pull = self.covariance.solve(offsets)
        whole = np.einsum("nd,nd->n", pull, offsets) + self.covariance.log_det + x.shape[1] * LOG_2PI
        firsts = [group[0] for group in groups]
        saved = pull.T[firsts] ** 2 / precisions[firsts, None] + (LOG_2PI - np.log(precisions[firsts, None]))
        for i, group in enumerate(groups):
            if len(group) > 1:
                block = Covariance.of(self.covariance.precision_among(group))
                saved[i] = block.distance2(pull[:, group]) - block.log_det + len(group) * LOG_2PI
        return np.asarray((saved - whole) / 2)

    def draw(self, rows: int, random: np.random.Generator) -> Array:
        return self.mean + self.covariance.colour(random.standard_normal((rows, len(self.mean))))
