"""Which class wins where on a line."""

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

# The grid on which changes of decision are sought, where they have no closed form.
GRID_REACH = 7  # its sinh is 548 standard deviations
CUT_GRID_POINTS = 10_000  # shared among the Gaussians
GRID_SCORES = 40_000  # a few Gaussians get more points, as long as they take no more scores than this
MIN_GAUSSIAN_POINTS = 5
OUTER_POINTS = np.geomspace(1e-3, 1e6, 200)  # past each end of the grid, in lengths of the grid
BISECTIONS = 60  # more than a double has bits


@dataclass(frozen=True)
class Region:
    start: float
    end: float
    winner: int


def regions(model: Model) -> list[Region]:
    """Return the intervals of a one-feature model's rule, on the transformed feature."""
    cuts = _solved_cuts(model)
    if cuts is None:
        cuts = _searched_cuts(model)
    intervals = pairwise([-math.inf, *cuts.tolist(), math.inf])
    winners = _winners(model, _point_in_each_interval(cuts, model.densities.moments()))
    found: list[Region] = []
    for (start, end), winner in zip(intervals, winners, strict=True):
        if found and found[-1].winner == winner:
            start = found.pop().start
        found.append(Region(start, end, int(winner)))
    return found


def confusion_on_a_line(model: Model, gaussians: Gaussians) -> Array:
    """Return P(decision | true class) for a one-feature model whose classes are these Gaussians."""
    confusion = np.zeros((len(gaussians), len(gaussians)))
    for region in regions(model):
        for k, f in enumerate(gaussians):
            start, end = (np.array([region.start, region.end]) - f.mean) / f.covariance.deviations
            if start > 0:  # mirrored, so that a far interval is a difference of small numbers
                start, end = -end, -start
            confusion[k, region.winner] += normal_cdf(end) - normal_cdf(start)
    return confusion


def _winners(model: Model, points: Array) -> Indices:
    return model.decide(points[:, None])


def _point_in_each_interval(cuts: Array, moments: Gaussians) -> Array:
    deviation = float(moments.deviations.max())
    if not len(cuts):
        return moments.centre + deviation * math.pi  # off the mean, where two densities may touch
    before, after = deviation + abs(cuts[[0, -1]] - moments.centre[0])
    return np.asarray(np.r_[cuts[0] - before, (cuts[1:] + cuts[:-1]) / 2, cuts[-1] + after])


def _solved_cuts(model: Model) -> Array | None:
    """Return the roots of the boundary of every pair, or None if they have no closed form or are too many."""
    gaussians = model.densities.as_gaussians()
    if gaussians is None or not model.rule.pairwise or len(gaussians) > MANY_CLASSES:
        return None
    found = []
    for a, b in combinations(range(len(gaussians)), 2):
        cut = model.likelihood_ratio_threshold(a, b)
        if math.isnan(cut):
            return None
        found += roots(gaussians[a], gaussians[b], cut)
    return np.unique(found)


def _searched_cuts(model: Model) -> Array:
    """Bisect each change of decision along a grid."""
    grid = _grid(model.densities.components)
    winners = _winners(model, grid)
    changes = np.flatnonzero(winners[1:] != winners[:-1])
    low = grid[changes]
    high = grid[changes + 1]
    low_winner = winners[changes]
    high_winner = winners[changes + 1]
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        winner = _winners(model, middle)
        # A third class in the middle makes two changes of one, so keep each half whose ends differ.
        lower = winner != low_winner
        upper = winner != high_winner
        low = np.r_[low[lower], middle[upper]]
        high = np.r_[middle[lower], high[upper]]
        low_winner = np.r_[low_winner[lower], winner[upper]]
        high_winner = np.r_[winner[lower], high_winner[upper]]
    return np.unique(high)


def _grid(components: Gaussians) -> Array:
    """Return points that are close together near every Gaussian, and that reach far beyond them all."""
    points = max(MIN_GAUSSIAN_POINTS, GRID_SCORES // len(components) ** 2, CUT_GRID_POINTS // len(components))
    if points % 2 == 0:
        points += 1  # so that the mean is one of them
    steps = np.sinh(np.linspace(-GRID_REACH, GRID_REACH, points))
    grid = np.unique([f.mean + f.covariance.deviations * steps for f in components])
    beyond = np.ptp(grid) * OUTER_POINTS
    return np.asarray(np.r_[grid[0] - beyond[::-1], grid, grid[-1] + beyond])
