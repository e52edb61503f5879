"""The confusion matrix of mixtures, or of three or more classes, by sampling with a fixed seed."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from bayescli.arrays import NEGLIGIBLE_LOG, TINY, Array, Indices, Mapper, log_sum_exp, off_diagonal, slices
from bayescli.limits import MANY_CLASSES
from bayescli.model.densities import Densities
from bayescli.model.gaussians import Gaussians
from bayescli.model.model import Model
from bayescli.theory.tilts import Tilts

SIMULATION_SEED = 1763
SIMULATION_POINTS = 1 << 20  # which give about three digits
SIMULATION_WORK = 4e10  # multiplications: a large model gets fewer points, and says so through its standard errors
MIN_SIMULATION_POINTS = 4096
MIN_CLASS_POINTS = 20
DRAWN_BATCH_CELLS = 1 << 18  # 2 MB for each thread

# What a point costs, roughly, in the time of a multiplication within a matrix product.
DRAWING_COST = 300  # for each feature
POSTERIOR_COST = 150  # for each Gaussian
DIAGONAL_COST = 30  # for each Gaussian and feature: these are no matrix products
LINEAR_COST = 2  # likewise, under a shared covariance

# Importance sampling.
MAX_TILTED_SIZE = 2000  # classes times features, beyond which finding the tilts takes too long
MAX_WEIGHINGS = 1 << 27  # each point is weighed against a proposal for every cell
MIN_WEIGHED_POINTS = 128  # at once, to repay reading the proposals
REPLICATES = 16  # the spread among them gives the standard errors
CLASS_SHARE = 0.2  # of the points, drawn from the classes themselves so that no weight can be huge
EVEN_SHARE = 0.4  # shared evenly among the cells, so that each gets a useful estimate
ERROR_SHARE = 0.4  # shared by each cell's part in the error rate, so that that gets a precise one
LATTICE_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)  # one a dimension; in more, a lattice gains little


@dataclass(frozen=True, eq=False)
class Sampled:
    confusion: Array
    confusion_standard_error: Array
    standard_error: float  # of the error rate
    risk_standard_error: float


def sample_confusion(model: Model, mapper: Mapper = map) -> Sampled:
    """Estimate P(decision | true class), by importance sampling where that is possible and affordable."""
    classes = len(model.classes)
    affordable = SIMULATION_WORK / cost_of_a_point(model.densities)
    points = int(min(SIMULATION_POINTS, max(affordable, MIN_CLASS_POINTS * classes, MIN_SIMULATION_POINTS)))
    gaussians = model.densities.as_gaussians()
    if gaussians is None or classes > MANY_CLASSES or classes * gaussians.dimension > MAX_TILTED_SIZE:
        return _plain_sample(model, points, mapper)
    return _ImportanceSampler(model, gaussians, min(points, MAX_WEIGHINGS // classes**2)).estimate(mapper)


def cost_of_a_point(densities: Densities) -> int:
    """Return roughly how many multiplications it takes to draw a point and to score it."""
    components = densities.components
    d = components.dimension
    if components.diagonal:
        scoring = DIAGONAL_COST * d
    elif components.shared:
        scoring = LINEAR_COST * d
    else:
        scoring = d * d
    return len(components) * (scoring + POSTERIOR_COST) + DRAWING_COST * d


def _plain_sample(model: Model, points: int, mapper: Mapper) -> Sampled:
    """Draw from each class, and count the decisions."""
    classes = len(model.classes)
    draws = math.ceil(points / classes)

    def decision_shares(k: int) -> Array:
        random = np.random.default_rng([SIMULATION_SEED, k])
        counts = np.zeros(classes)
        for part in slices(draws, model.densities.dimension + classes, DRAWN_BATCH_CELLS):
            x = model.densities.draw(k, part.stop - part.start, random)
            counts += np.bincount(model.decide(x), minlength=classes)
        return np.asarray(counts / draws)

    confusion = np.array(list(mapper(decision_shares, range(classes))))

    def standard_error(costs: Array) -> float:
        means = (confusion * costs).sum(axis=1, keepdims=True)
        variances = (confusion * (costs - means) ** 2).sum(axis=1)
        # A class with no error seen is as uncertain as one with a single error.
        variances = np.maximum(variances, np.ptp(costs, axis=1) ** 2 / draws)
        return math.sqrt(model.rule.priors**2 @ variances / draws)

    of_cells = np.sqrt(np.maximum(confusion * (1 - confusion), 1 / draws) / draws)
    of_error_rate = standard_error(off_diagonal(classes).astype(float))
    of_risk = of_error_rate if model.rule.costs is None else standard_error(model.rule.costs)
    return Sampled(confusion, of_cells, of_error_rate, of_risk)


class _ImportanceSampler:
    """Draws from the classes and from one tilt for each cell, so that a rare cell gets its share of the points.

    Every point serves every true class i, with the weight of f_i over the mixture of all the proposals.
    """

    def __init__(self, model: Model, gaussians: Gaussians, points: int) -> None:
        self._model = model
        self._gaussians = gaussians
        classes = len(gaussians)
        tilts = Tilts(model, gaussians)
        self._proposals = [tilts.of_class(k) for k in range(classes)]
        self._bounds = np.zeros((classes, classes))
        masses = []
        for i, j in permutations(range(classes), 2):
            if found := tilts.towards(i, j):
                tilt, log_bound = found
                self._proposals.append(tilt)
                self._bounds[i, j] = math.exp(log_bound)
                masses.append(model.rule.priors[i] * self._bounds[i, j] + TINY)

        shares = [CLASS_SHARE / classes] * classes
        shares += [EVEN_SHARE / len(masses) + ERROR_SHARE * mass / sum(masses) for mass in masses]
        self._counts: Indices = np.ceil(np.array(shares) * points / REPLICATES).astype(int)
        # The logarithms of the mixture's terms are exponents · (log f, 1).
        constants = np.log(self._counts) - [tilt.log_z for tilt in self._proposals]
        self._exponents = np.column_stack([[tilt.a for tilt in self._proposals], constants])

    def estimate(self, mapper: Mapper) -> Sampled:
        tables = np.array(list(mapper(self._replicate, range(REPLICATES))))
        # The greatest cell of each true class is known best as what the others leave.
        true = np.arange(len(self._gaussians))
        likeliest = tables.mean(axis=0).argmax(axis=1)
        tables[:, true, likeliest] = 0
        others = tables.sum(axis=2)

        of_cells = _standard_error(tables)
        is_unseen = ~tables.any(axis=0)
        of_cells[is_unseen] = np.minimum(self._bounds[is_unseen], 1 / (REPLICATES * self._counts[0]))
        of_cells[true, likeliest] = _standard_error(others)

        tables[:, true, likeliest] = 1 - others
        losses = [self._model.rule.loss(table) for table in tables]
        of_error_rate, of_risk = _standard_error(np.array([[loss.error_rate, loss.risk] for loss in losses]))
        return Sampled(tables.mean(axis=0), of_cells, float(of_error_rate), float(of_risk))

    def _replicate(self, number: int) -> Array:
        """Return one estimate of the confusion matrix."""
        random = np.random.default_rng([SIMULATION_SEED, number])
        x = _lattice_normals(int(self._counts.sum()), self._gaussians.dimension, random)
        for tilt, points in zip(self._proposals, np.split(x, np.cumsum(self._counts)[:-1]), strict=True):
            points[:] = tilt.mean + points @ tilt.root.T
        # The exponents of a tilt sum to 1, so a term that all log f share cancels in f_i / mixture.
        log_f = self._gaussians.log_likelihoods(x)
        rule = self._model.rule
        decisions = rule.decide(rule.posteriors(self._model.calibrated(log_f)))
        log_mixture = self._log_mixture(log_f)
        classes = len(self._gaussians)
        return np.array([np.bincount(decisions, np.exp(log_f_i - log_mixture), classes) for log_f_i in log_f.T])

    def _log_mixture(self, log_f: Array) -> Array:
        points = len(log_f)
        extended = np.vstack([log_f.T, np.ones(points)])
        log_mixture = np.empty(points)
        for part in slices(points, len(self._proposals), least=MIN_WEIGHED_POINTS):
            terms = self._exponents @ extended[:, part]
            top = terms.max(axis=0)
            # Once the greatest term is out, single precision is enough for a weight, and its exp is far quicker.
            log_mixture[part] = top + log_sum_exp(np.maximum(terms - top, NEGLIGIBLE_LOG).astype(np.float32))
        return log_mixture


def _standard_error(replicates: Array) -> Array:
    scale = np.maximum(abs(replicates).max(axis=0), TINY)  # or the squares of tiny cells underflow
    error: Array = scale * (replicates / scale).std(axis=0, ddof=1) / math.sqrt(len(replicates))
    return error


def _lattice_normals(points: int, d: int, random: np.random.Generator) -> Array:
    """Return standard normal points that are spread more evenly than random ones.

    They are a randomly shifted Richtmyer sequence, whose coordinates go in pairs through Box and Muller's transform.
    """
    if d > len(LATTICE_PRIMES):
        return random.standard_normal((points, d))
    pairs = math.ceil(d / 2)
    steps = np.sqrt(LATTICE_PRIMES[: 2 * pairs])[:, None]
    uniform = steps * np.arange(points) + random.random(steps.shape)
    uniform -= np.floor(uniform)
    radius = np.sqrt(-2 * np.log(np.maximum(abs(2 * uniform[::2] - 1), TINY)))
    angle = 2 * np.pi * uniform[1::2]
    normals = np.empty_like(uniform)
    normals[::2] = radius * np.cos(angle)
    normals[1::2] = radius * np.sin(angle)
    return normals[:d].T
