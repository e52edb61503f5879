"""The confusion matrix of mixtures, or of three or more classes, by sampling with a fixed seed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, log_sum_exp, off_diagonal, slices
from bayescli.limits import MANY_CLASSES
from bayescli.model.densities import Densities
from bayescli.model.gaussians import Gaussians
from bayescli.model.model import Model
from bayescli.theory.tilts import Tilt, Tilts

POINTS = 1 << 20
REPLICATES = 16
WORK = 4e10  # multiplications: a large model gets fewer points, and says so through its standard errors
MOST_WEIGHINGS = 1 << 27
SEED = 1763


@dataclass(frozen=True, eq=False)
class Sampled:
    confusion: Array
    confusion_standard_error: Array
    standard_error: float
    risk_standard_error: float


def sample_confusion(model: Model, mapper: Mapper = map) -> Sampled:
    classes, d = len(model.classes), model.densities.dimension
    points = int(min(POINTS, max(WORK / cost_of_a_point(model.densities, classes), 20 * classes, 4096)))
    gaussians = model.densities.as_gaussians()
    if gaussians is None or classes > MANY_CLASSES or classes * d > 2000:
        return _plain(model, points, mapper)
    # Each point is weighed against a proposal for every cell.
    return _Importance(model, gaussians, min(points, MOST_WEIGHINGS // classes**2)).estimate(mapper)


def cost_of_a_point(densities: Densities, classes: int) -> int:
    """Roughly, in multiplications, to draw it and to score it."""
    gaussians, d = densities.components, densities.dimension
    return len(gaussians) * (d * (30 if gaussians.diagonal else 2 if gaussians.shared else d) + 150) + 300 * d


def _plain(model: Model, points: int, mapper: Mapper) -> Sampled:
    """Draw from each class, and count the decisions."""
    classes, d, rule = len(model.classes), model.densities.dimension, model.rule
    draws = math.ceil(points / classes)

    def row(k: int) -> Array:
        random, counts = np.random.default_rng([SEED, k]), np.zeros(classes)
        for part in slices(draws, d + classes, cells=1 << 18):
            x = model.densities.draw(k, part.stop - part.start, random)
            counts += np.bincount(model.decide(x), minlength=classes)
        return np.asarray(counts / draws)

    def standard_error(costs: Array) -> float:
        means = (confusion * costs).sum(axis=1, keepdims=True)
        variances = (confusion * (costs - means) ** 2).sum(axis=1)
        # A class with no error seen is as uncertain as one with a single error.
        return math.sqrt(rule.priors**2 @ np.maximum(variances, np.ptp(costs, axis=1) ** 2 / draws) / draws)

    confusion = np.array(list(mapper(row, range(classes))))
    cells = np.sqrt(np.maximum(confusion * (1 - confusion), 1 / draws) / draws)
    error = standard_error(1.0 * off_diagonal(classes))
    return Sampled(confusion, cells, error, error if rule.costs is None else standard_error(rule.costs))


class _Importance:
    """Draw from the classes and from one tilt for each cell. Every point serves every row, weighted by f_i over the
    mixture of all proposals, so a rare cell gets as many points as a common one."""

    def __init__(self, model: Model, gaussians: Gaussians, points: int) -> None:
        self.model = model
        self.gaussians = gaussians
        classes = len(model.classes)
        tilts = Tilts(model, gaussians)
        found = {cell: tilts.towards(*cell) for cell in permutations(range(classes), 2)}
        self.bounds = np.zeros((classes, classes))
        self.proposals: list[Tilt] = [tilt for unit in tilts.units if (tilt := tilts.product(unit))]
        shares, masses = [0.2 / classes] * classes, []
        for (i, j), result in found.items():
            if result:
                self.proposals.append(result[0])
                self.bounds[i, j] = math.exp(result[1])
                masses.append(model.rule.priors[i] * self.bounds[i, j] + 1e-300)
        shares += [0.4 / len(masses) + 0.4 * mass / sum(masses) for mass in masses]
        self.counts: Indices = np.ceil(np.array(shares) * points / REPLICATES).astype(int)
        # log of the mixture's terms = exponents · (log f, 1)
        constants = np.log(self.counts) - [tilt.log_z for tilt in self.proposals]
        self.exponents = np.column_stack([[tilt.a for tilt in self.proposals], constants])

    def estimate(self, mapper: Mapper) -> Sampled:
        tables = np.array(list(mapper(self._replicate, range(REPLICATES))))
        rows, largest = np.arange(tables.shape[1]), tables.mean(axis=0).argmax(axis=1)
        tables[:, rows, largest] = 0
        others = tables.sum(axis=2)
        cells = _standard_error(tables)
        unseen = ~tables.any(axis=0)
        cells[unseen] = np.minimum(self.bounds, 1 / (REPLICATES * self.counts[0]))[unseen]
        cells[rows, largest] = _standard_error(others)
        tables[:, rows, largest] = 1 - others
        losses = [self.model.rule.loss(table) for table in tables]
        error, risk = _standard_error(np.array([[loss.error_rate, loss.risk] for loss in losses]))
        return Sampled(tables.mean(axis=0), cells, float(error), float(risk))

    def _replicate(self, number: int) -> Array:
        densities, rule = self.gaussians, self.model.rule
        classes, d = densities.means.shape
        x = _lattice_normals(int(self.counts.sum()), d, np.random.default_rng([SEED, number]))
        for tilt, run in zip(self.proposals, np.split(x, np.cumsum(self.counts)[:-1]), strict=True):
            run[:] = tilt.mean + run @ tilt.root.T
        # The weights of a tilt sum to 1, so a term that all log f share cancels in f_i / mixture.
        log_f = densities.log_likelihoods(x)
        decisions = rule.decide(rule.posteriors(self.model.calibrated(log_f)))
        extended = np.vstack([log_f.T, np.ones(len(x))])
        log_mixture = np.empty(len(x))
        for part in slices(len(x), len(self.proposals), least=128):
            terms = self.exponents @ extended[:, part]
            top = terms.max(axis=0)
            # Once the greatest term is out, single precision is enough for a weight, and its exp is far quicker.
            log_mixture[part] = top + log_sum_exp(np.maximum(terms - top, -50).astype(np.float32))
        return np.array([np.bincount(decisions, np.exp(row - log_mixture), classes) for row in log_f.T])


def _standard_error(replicates: Array) -> Array:
    scale = np.maximum(abs(replicates).max(axis=0), 1e-300)  # or the squares of tiny cells underflow
    error: Array = scale * (replicates / scale).std(axis=0, ddof=1) / math.sqrt(len(replicates))
    return error


def _lattice_normals(points: int, d: int, random: np.random.Generator) -> Array:
    """Standard normal points that are spread more evenly than random ones: a shifted Richtmyer sequence, paired."""
    if d > 12:  # its advantage fades with the dimension
        return random.standard_normal((points, d))
    roots = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37])[: d + d % 2, None]
    u = roots * np.arange(points) + random.random(roots.shape)
    u -= np.floor(u)
    radius, angle = np.sqrt(-2 * np.log(np.maximum(abs(2 * u[::2] - 1), 1e-300))), 2 * np.pi * u[1::2]
    normals = np.empty_like(u)
    normals[::2], normals[1::2] = radius * np.cos(angle), radius * np.sin(angle)
    return normals[:d].T
