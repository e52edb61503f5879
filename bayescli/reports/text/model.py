"""What several reports say about a model: its shape and its costs, in words."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import off_diagonal
from bayescli.model.model import Model
from bayescli.model.training import Training
from bayescli.names import listed
from bayescli.reports.numbers import number
from bayescli.reports.text.page import Page, heading, paragraph, remark

MOST_COSTS = 30


def shape_lines(model: Model) -> Page:
    """What kind of model it is, a step to a line."""
    yield paragraph(f"Covariance: {_covariance_in_words(model)}.")
    if model.transforms:
        others = [column for column in model.transforms if column not in model.logged]
        kinds = {"the logarithm of": model.logged, "asinh, which tames skew and outliers, of": others}
        yield paragraph(
            f"Transforms: {'; '.join(f'{kind} {listed(names, 6)}' for kind, names in kinds.items() if names)}."
        )
    if model.densities.is_mixture:
        sizes = model.densities.sizes
        yield paragraph(f"Components: {sizes.sum()} Gaussians in all, and up to {sizes.max()} for a class.")
    if model.schema.flagged:
        yield paragraph(f"Being missing is evidence of the class in {listed(model.schema.flagged, 6)}.")
    if model.calibration:
        effect = "less" if model.temperature > 1 else "more"
        yield paragraph(
            f"Calibration: a temperature of {number(model.temperature, 3)} makes the posteriors {effect} extreme."
        )


def _covariance_in_words(model: Model) -> str:
    training, owner = model.training, "component" if model.densities.is_mixture else "class"
    if training is None:
        return "as written by hand"
    textbook = {
        "full": f"full (QDA), a matrix for each {owner}",
        "shared": "shared (LDA), one matrix for all classes",
        "diagonal": f"diagonal (naive Bayes), variances for each {owner} and no correlations",
    }
    words = textbook.get(training.textbook_name or "") or _blend_in_words(training, owner)
    return words + (", by maximum likelihood" if training.mle else "")


def _blend_in_words(training: Training, owner: str) -> str:
    noun = "set of variances" if training.diagonal else "matrix"
    if training.shrinkage == 1:
        return "one set of variances for all classes, and no correlations (shrinkage 1)"
    words = f"one {noun} for all classes" if training.pooling == 1 else f"a {noun} for each {owner}"
    if 0 < training.pooling < 1:
        words += f", drawn towards their average (pooling {training.pooling:g})"
    return words + (
        f", shrunk towards the pooled variances (shrinkage {training.shrinkage:g})" if training.shrinkage else ""
    )


def method_in_words(method: str) -> str:
    return "leave-one-out" if method == "loo" else method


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
