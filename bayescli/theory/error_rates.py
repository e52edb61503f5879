"""How often the rule errs if the model's Gaussians are the truth."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bayescli.arrays import Array, Mapper
from bayescli.limits import MANY_CLASSES
from bayescli.model.covariance import Covariance
from bayescli.model.densities import Densities
from bayescli.model.gaussians import Gaussian, Gaussians
from bayescli.model.model import Model
from bayescli.model.rule import Rule
from bayescli.theory.regions import confusion_on_a_line
from bayescli.theory.simulation import sample_confusion
from bayescli.theory.two_classes import TwoClasses

Method = Literal["closed-form", "exact", "sampled"]

SPAN_TOLERANCE = 1e-12  # the means spread along a direction only by rounding, if so little beside the widest


@dataclass(frozen=True, eq=False)
class Theoretical:
    method: Method
    error_rate: float
    standard_error: float
    risk: float
    risk_standard_error: float
    confusion: Array  # P(decision | true class)
    confusion_standard_error: Array


def theoretical_error(model: Model, mapper: Mapper = map) -> Theoretical:
    """Return the error by the most exact method that the model allows."""
    gaussians = model.densities.as_gaussians()
    if gaussians is None:
        return _sampled(model, mapper)
    if len(gaussians) == 2:
        return _of_two_classes(model, gaussians)
    gaussians = _standardised(gaussians)
    model = replace(model, densities=Densities.of(gaussians))
    if gaussians.dimension == 1 and model.rule.error_costs is not None and len(gaussians) <= MANY_CLASSES:
        return _exact("exact", confusion_on_a_line(model, gaussians), model.rule)
    return _sampled(model, mapper)


def _of_two_classes(model: Model, gaussians: Gaussians) -> Theoretical:
    pair = TwoClasses(model, 0, 1)
    rule = model.rule
    cut = model.likelihood_ratio_threshold(0, 1)
    if not math.isnan(cut):
        confusion = pair.confusion(cut)
    elif pair.are_identical:
        confusion = np.zeros((2, 2))
        confusion[:, model.decide(gaussians.means[:1])] = 1
    else:
        # Both errors pay better than being right, so the rule is that of the negated costs, turned round.
        assert rule.costs is not None
        contrary = replace(model, rule=Rule(rule.priors, -rule.costs))
        confusion = pair.confusion(contrary.likelihood_ratio_threshold(0, 1))[:, ::-1]
    return _exact("closed-form" if pair.under_a.is_normal else "exact", confusion, rule)


def _sampled(model: Model, mapper: Mapper) -> Theoretical:
    sampled = sample_confusion(model, mapper)
    loss = model.rule.loss(sampled.confusion)
    return Theoretical(
        "sampled",
        loss.error_rate,
        sampled.standard_error,
        loss.risk,
        sampled.risk_standard_error,
        sampled.confusion,
        sampled.confusion_standard_error,
    )


def _exact(method: Method, confusion: Array, rule: Rule) -> Theoretical:
    loss = rule.loss(confusion)
    return Theoretical(method, loss.error_rate, 0.0, loss.risk, 0.0, confusion, np.zeros_like(confusion))


def _standardised(gaussians: Gaussians) -> Gaussians:
    """Return the same problem, centred and whitened. With a shared covariance, only the span of the means is kept."""
    pooled = gaussians.pooled(np.ones(len(gaussians)))
    means = pooled.whiten(gaussians.means - gaussians.centre)
    if gaussians.shared:
        left, lengths, _ = np.linalg.svd(means - means[0], full_matrices=False)
        rank = max(1, int((lengths > SPAN_TOLERANCE * lengths[0]).sum()))
        coordinates = (left * lengths)[:, :rank]
        # Equal means must stay equal to the last bit, or a tie between their classes would be broken.
        _, first, kind = np.unique(means, axis=0, return_index=True, return_inverse=True)
        identity = Covariance.of(np.ones(rank))
        return Gaussians(Gaussian(mean, identity) for mean in coordinates[first[kind]])
    if gaussians.diagonal:
        covariances = [Covariance.of(f.covariance.variances / pooled.variances) for f in gaussians]
        return Gaussians(map(Gaussian, means, covariances, strict=True))
    return gaussians.image(pooled.whiten(np.eye(gaussians.dimension)).T, gaussians.centre)
