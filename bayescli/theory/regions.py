"""Which class wins where on a line."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.limits import MANY_CLASSES
from bayescli.model.gaussians import Gaussians
from bayescli.model.model import Model
from bayescli.theory.boundary import roots
from bayescli.theory.log_ratio import normal_cdf


@dataclass(frozen=True)
class Region:
    start: float
    end: float
    winner: int


def regions(model: Model) -> list[Region]:
    """The intervals of a one-feature model's real rule, on the transformed feature."""
    gaussians = model.densities.as_gaussians()
    if gaussians and model.rule.pairwise and len(model.classes) <= MANY_CLASSES:
        cuts = _pairwise_roots(model, gaussians)
    else:
        cuts = _searched_cuts(model)
    gaussians = model.densities.moments()
    spread = float(gaussians.deviations.max())
    if len(cuts):
        margin = spread + abs(cuts[[0, -1]] - gaussians.centre[0])
        inside = np.r_[cuts[0] - margin[0], (cuts[1:] + cuts[:-1]) / 2, cuts[-1] + margin[1]]
    else:
        inside = gaussians.centre + spread * math.pi  # off the mean, where two densities may touch
    found: list[Region] = []
    for (start, end), winner in zip(
        pairwise([-math.inf, *cuts.tolist(), math.inf]), _winners(model, inside), strict=True
    ):
        if found and found[-1].winner == winner:
            start = found.pop().start
        found.append(Region(start, end, int(winner)))
    return found


def confusion_on_a_line(model: Model, gaussians: Gaussians) -> Array:
    confusion = np.zeros((len(model.classes), len(model.classes)))
    for region in regions(model):
        for k, f in enumerate(gaussians):
            start, end = (np.array([region.start, region.end]) - f.mean) / f.covariance.deviations
            if start > 0:  # mirrored, so that a far interval is a difference of small numbers
                start, end = -end, -start
            confusion[k, region.winner] += normal_cdf(end) - normal_cdf(start)
    return confusion


def _winners(model: Model, points: Array) -> Indices:
    return model.decide(points[:, None])


def _pairwise_roots(model: Model, gaussians: Gaussians) -> Array:
    found = []
    for a, b in combinations(range(len(model.classes)), 2):
        cut = model.likelihood_ratio_threshold(a, b)
        if math.isnan(cut):
            return _searched_cuts(model)
        found += roots(gaussians[a], gaussians[b], cut)
    return np.unique(found)


def _searched_cuts(model: Model) -> Array:
    """Bisect each change of decision on a grid that is fine near every class and reaches far beyond it."""
    gaussians = model.densities.components
    steps = np.sinh(np.linspace(-7, 7, max(5, 40_000 // len(gaussians) ** 2, 10_000 // len(gaussians)) | 1))
    grid = np.unique([f.mean + f.covariance.deviations * steps for f in gaussians])
    beyond = np.ptp(grid) * np.geomspace(1e-3, 1e6, 200)
    grid = np.r_[grid[0] - beyond[::-1], grid, grid[-1] + beyond]
    winners = _winners(model, grid)
    changes = np.flatnonzero(winners[1:] != winners[:-1])
    low, high, left, right = grid[changes], grid[changes + 1], winners[changes], winners[changes + 1]
    for _ in range(60):
        middle = (low + high) / 2
        winner = _winners(model, middle)
        # A third class in the middle makes two changes of one, so keep each half whose ends differ.
        lower, upper = winner != left, winner != right
        low, high = np.r_[low[lower], middle[upper]], np.r_[middle[lower], high[upper]]
        left, right = np.r_[left[lower], winner[upper]], np.r_[winner[lower], right[upper]]
    return np.unique(high)
