"""What several reports say about a model: its shape and its costs, in words."""

import numpy as np

from bayescli.arrays import off_diagonal
from bayescli.model.model import Model
from bayescli.model.training import HeldOut, Training
from bayescli.names import counted, listed
from bayescli.reports.numbers import number, percent
from bayescli.reports.text.page import Page, heading, paragraph, remark

SHOWN_COSTS = 30  # about a screenful
NAMES_IN_A_SENTENCE = 6  # so that it fits a line or two


def shape_lines(model: Model) -> Page:
    """Say what kind of model it is, a step to a line."""
    yield paragraph(f"Covariance: {_covariance_in_words(model)}.")
    if model.transforms:
        yield paragraph(f"Transforms: {_transforms_in_words(model)}.")
    if model.densities.is_mixture:
        sizes = model.densities.sizes
        yield paragraph(f"Components: {sizes.sum()} Gaussians in all, and up to {sizes.max()} for a class.")
    if idle := [column for column, scores in model.schema.scores.items() if not len(scores)]:
        yield paragraph(f"The values in {listed(idle, NAMES_IN_A_SENTENCE)} tell nothing of the class, so all score 0.")
    if scored := [column for column in model.schema.scores if column not in idle]:
        columns = listed(scored, NAMES_IN_A_SENTENCE)
        values = counted(sum(map(len, model.schema.scores.values())), "value")
        yield paragraph(f"Level scores: the values in {columns} became numbers. The model file lists {values} by name.")
    if model.schema.flagged:
        columns = listed(model.schema.flagged, NAMES_IN_A_SENTENCE)
        yield paragraph(f"Being missing is evidence of the class in {columns}.")
    if model.calibration:
        temperature = number(model.temperature, 3)
        effect = "less" if model.temperature > 1 else "more"
        yield paragraph(f"Calibration: a temperature of {temperature} makes the posteriors {effect} extreme.")


def _transforms_in_words(model: Model) -> str:
    logged = model.logged
    others = [column for column in model.transforms if column not in logged]
    phrases = []
    if logged:
        phrases.append(f"the logarithm of {listed(logged, NAMES_IN_A_SENTENCE)}")
    if others:
        phrases.append(f"asinh, which tames skew and outliers, of {listed(others, NAMES_IN_A_SENTENCE)}")
    return "; ".join(phrases)


def _covariance_in_words(model: Model) -> str:
    training = model.training
    if training is None:
        return "as written by hand"
    owner = "component" if model.densities.is_mixture else "class"
    textbook = {
        "full": f"full (QDA), a matrix for each {owner}",
        "shared": "shared (LDA), one matrix for all classes",
        "diagonal": f"diagonal (naive Bayes), variances for each {owner} and no correlations",
    }
    words = textbook[training.textbook_name] if training.textbook_name else _blend_in_words(training, owner)
    if training.mle:
        words += ", by maximum likelihood"
    return words


def _blend_in_words(training: Training, owner: str) -> str:
    if training.shrinkage == 1:
        return "one set of variances for all classes, and no correlations (shrinkage 1)"
    noun = "set of variances" if training.diagonal else "matrix"
    words = f"one {noun} for all classes" if training.pooling == 1 else f"a {noun} for each {owner}"
    if 0 < training.pooling < 1:
        words += f", drawn towards their average (pooling {training.pooling:g})"
    if training.shrinkage:
        words += f", shrunk towards the pooled variances (shrinkage {training.shrinkage:g})"
    return words


def method_in_words(method: str) -> str:
    return "leave-one-out" if method == "loo" else method


def held_out_in_words(figures: HeldOut) -> str:
    """Give the figures of training beside its error, as far as the model has them."""
    phrases = []
    if figures.interval:
        low, high = map(percent, figures.interval)
        phrases.append(f"The 95% interval of the held-out error is {low} to {high}.")
    if figures.log_loss is not None:
        area = "" if figures.auc is None else f", and the area under the ROC (AUC) is {figures.auc:.3f}"
        phrases.append(f"The held-out log loss is {number(figures.log_loss, 3)}{area}.")
    return " ".join(phrases)


def cost_lines(model: Model) -> Page:
    """List the costs that differ from 0/1 loss."""
    costs = model.rule.costs
    if costs is None:
        return
    yield heading("Costs")
    is_error = off_diagonal(len(costs))
    special = np.argwhere(costs != is_error)
    for true, decided in special[:SHOWN_COSTS]:
        words = f"Deciding '{model.classes[decided]}' when the truth is '{model.classes[true]}'"
        yield paragraph(f"{words} costs {number(costs[true, decided], 6)}.")
    hidden = len(special) - SHOWN_COSTS
    if hidden > 0:
        yield remark(f"{hidden:,} more costs are neither 1 for an error nor 0 for a right decision.")
    elif (costs[is_error] == 1).any():
        yield paragraph("Any other error costs 1.")
