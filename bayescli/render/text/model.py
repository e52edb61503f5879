"""What several reports say about a model: its estimate and its costs, in words."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import off_diagonal
from bayescli.fit.blend import Blend
from bayescli.model.model import Model
from bayescli.render.numbers import number
from bayescli.render.text.page import Page, heading, paragraph, remark

MOST_COSTS = 30


def estimate_in_words(model: Model) -> str:
    if model.training is None:
        form = "diagonal covariance" if model.densities.diagonal else "covariance matrix"
        return f"typed in, with one {form} " + ("for all classes" if model.densities.shared else "for each class")
    blend = model.training.blend
    textbook = {
        "full": "full (QDA), a covariance matrix for each class",
        "shared": "shared (LDA), one covariance matrix for all classes",
        "diagonal": "diagonal (naive Bayes), variances for each class and no correlations",
    }
    return (textbook.get(blend.name) or _blend_in_words(blend)) + (", by maximum likelihood" if blend.mle else "")


def _blend_in_words(blend: Blend) -> str:
    noun = "variances" if blend.diagonal else "covariances"
    pooled = {0: f"each class's own {noun}", 1: f"the pooled {noun}"}.get(
        blend.pooling,  # type: ignore[call-overload]
        f"each class's {noun} drawn towards the pooled ones",
    )
    shrunk = f"{pooled}, shrunk towards the pooled variances" if blend.shrinkage else pooled
    words = "the pooled variances alone" if blend.shrinkage == 1 else shrunk
    return f"a blend (pooling {blend.pooling:g}, shrinkage {blend.shrinkage:g}) of {words}"


def cost_lines(model: Model) -> Page:
    costs = model.rule.costs
    if costs is None:
        return
    yield heading("Costs")
    special = np.argwhere(costs != off_diagonal(len(costs)))
    for true, decided in special[:MOST_COSTS]:
        words = f"Deciding '{model.classes[decided]}' when the truth is '{model.classes[true]}'"
        yield paragraph(f"{words} costs {number(costs[true, decided], 6)}.")
    if len(special) > MOST_COSTS:
        yield remark(f"{len(special) - MOST_COSTS:,} more costs are neither 1 for an error nor 0 for a right decision.")
    elif (costs[off_diagonal(len(costs))] == 1).any():
        yield paragraph("Any other error costs 1.")
