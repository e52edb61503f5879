"""How often the rule errs if the model's Gaussians are the truth."""

from __future__ import annotations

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
    if gaussians := model.densities.as_gaussians():
        if len(model.classes) == 2:
            return two_class_error(TwoClasses(model, 0, 1))
        gaussians = _standardised(gaussians)
        model = replace(model, densities=Densities.of(gaussians))
        if model.densities.dimension == 1 and model.rule.stakes is not None and len(model.classes) <= MANY_CLASSES:
            return _exact("exact", confusion_on_a_line(model, gaussians), model.rule)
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


def two_class_error(pair: TwoClasses) -> Theoretical:
    model, rule = pair.model, pair.model.rule
    cut = model.likelihood_ratio_threshold(0, 1)
    if not math.isnan(cut):
        confusion = pair.confusion(cut)
    elif pair.under_a.deviation == 0:
        confusion = np.tile(np.eye(2)[model.decide(model.densities.moments().means[:1])], (2, 1))
    else:
        # Both errors pay better than being right: the rule of the negated costs, turned round.
        assert rule.costs is not None
        contrary = replace(model, rule=Rule(rule.priors, -rule.costs))
        confusion = pair.confusion(contrary.likelihood_ratio_threshold(0, 1))[:, ::-1]
    return _exact("closed-form" if pair.under_a.normal else "exact", confusion, rule)


def _exact(method: Method, confusion: Array, rule: Rule) -> Theoretical:
    loss = rule.loss(confusion)
    return Theoretical(method, loss.error_rate, 0.0, loss.risk, 0.0, confusion, np.zeros_like(confusion))


def _standardised(densities: Gaussians) -> Gaussians:
    """The same problem, centred and whitened; with a shared covariance, only the span of the means matters."""
    pooled = densities.pooled(np.ones(len(densities)))
    means = pooled.whiten(densities.means - densities.centre)
    if densities.shared:
        left, lengths, _ = np.linalg.svd(means - means[0], full_matrices=False)
        rank = max(1, int((lengths > 1e-12 * lengths[0]).sum()))
        # Equal means must stay equal to the last bit, or a tie between their classes would be broken.
        _, first, inverse = np.unique(means, axis=0, return_index=True, return_inverse=True)
        identity = Covariance.of(np.ones(rank))
        return Gaussians([Gaussian(mean, identity) for mean in (left * lengths)[first[inverse], :rank]])
    if densities.diagonal:
        covariances = [Covariance.of(f.covariance.variances / pooled.variances) for f in densities]
        return Gaussians([Gaussian(*parts) for parts in zip(means, covariances, strict=True)])
    return densities.image(pooled.whiten(np.eye(densities.dimension)).T, densities.centre)
