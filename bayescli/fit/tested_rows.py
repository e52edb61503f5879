"""The moments on which the classical tests are made."""

from dataclasses import replace

import numpy as np

from bayescli.arrays import Indices, any_in_row, distinct_rows, quotient, sums_by
from bayescli.fit import tuning
from bayescli.fit.moments import Moments
from bayescli.fit.settings import moments_form
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import Design
from bayescli.model.schema import Features
from bayescli.names import positions


def moments_of_rows(data: TrainingSet, features: Features) -> Moments:
    """Return the moments of the complete rows in those features."""
    if data.moments:
        return data.moments.aligned(data.moments.classes, features)
    design = data.design
    if not data.is_whole:  # at the file's class shares, but with no more rows than the sample has
        sampled = data.in_exact_moments(data.kept).weights.sum()
        design = replace(design, weight=design.weights * sampled / design.weights.sum())
    design = _keeping(design, features)
    return _moments(design.take(~any_in_row(np.isnan(design.x))) if data.rows.missing.any() else design, data)


def moments_of_units(data: TrainingSet, features: Features, units: Indices) -> Moments:
    """Return the moments of each unit's mean in each class. The means weigh as much as they are worth in rows."""
    design = _keeping(data.design, features)
    is_complete = ~any_in_row(np.isnan(design.x))
    design = design.take(is_complete)
    first, cell = distinct_rows(np.column_stack([units[is_complete], design.label]))
    totals = sums_by(cell, design.weights)
    means = design.x[first]
    offsets = design.weights[:, None] * (design.x - means[cell])  # so that a constant stays one exactly
    np.add.at(means, cell, offsets / totals[cell, None])
    label = design.label[first]
    weights = totals / np.bincount(cell)
    to_effective_size = quotient(sums_by(label, weights), sums_by(label, weights**2))  # Kish's, for each class
    return _moments(replace(design, x=means, label=label, weight=weights * to_effective_size[label]), data)


def _keeping(design: Design, features: Features) -> Design:
    return design if features == design.features else design.keeping(positions(features, design.features))


def _moments(design: Design, data: TrainingSet) -> Moments:
    if len(design.features) > max(len(design.x), tuning.WIDE_FEATURES):
        return Moments.of(design, "diagonal")
    return Moments.of(design, moments_form(data.options, len(design.classes), len(design.features)))
