"""The report of `inspect`, for people."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Indices
from bayescli.names import counted
from bayescli.render.numbers import count, number, percent
from bayescli.render.text.model import cost_lines, estimate_in_words
from bayescli.render.text.page import Grid, Page, heading, paragraph, remark
from bayescli.results import Inspection

MOST_FEATURES = 30
MOST_CLASSES = 30
MOST_PAIRS = 15
MOST_VARIATES = 4


def inspection_page(inspection: Inspection) -> Page:
    model = inspection.model
    classes = model.classes[:MOST_CLASSES]
    yield heading(f"{counted(len(model.classes), 'class', 'classes')} on {counted(len(model.features), 'feature')}")
    yield paragraph(f"Estimate: {estimate_in_words(model)}.")
    yield paragraph("")
    rows = [[name, number(prior)] for name, prior in zip(classes, model.rule.priors, strict=False)]
    if model.counts is not None:
        rows = [[*row, count(n)] for row, n in zip(rows, model.counts, strict=False)]
    yield Grid(["Class", "Prior", "Count"][: len(rows[0])], rows)
    yield from cost_lines(model)

    ranked = np.argsort(-inspection.canonical.added, kind="stable")[:MOST_FEATURES]
    yield heading("Means, with the model's standard deviations")
    cells = [
        [
            model.features[j],
            *(_with_spread(f.mean[j], f.covariance.deviations[j]) for f in list(model.densities)[:MOST_CLASSES]),
        ]
        for j in np.sort(ranked)
    ]
    yield Grid(["Feature", *classes], cells)
    if len(ranked) < len(model.features) or len(classes) < len(model.classes):
        yield remark(f"At most {MOST_CLASSES} classes and the {len(ranked)} leading features; CSV and JSON have all.")

    closest = sorted(inspection.distances, key=lambda pair: pair[2])[:MOST_PAIRS]
    yield heading(
        "Mahalanobis distances" + (" of the closest pairs" if len(closest) < len(inspection.distances) else "")
    )
    yield Grid(["Class", "Class", "D", "D²"], [[a, b, number(d), number(d * d)] for a, b, d in closest], keys=2)
    yield from _canonical(inspection, ranked)
    yield from _tests(inspection)


def _with_spread(mean: float, deviation: float) -> str:
    decimals = 2 - int(np.floor(np.log10(deviation)))
    if 0 <= decimals <= 6 and abs(mean) < 1e12:
        return f"{mean:.{decimals}f} ± {deviation:.{decimals}f}"
    return f"{number(mean)} ± {number(deviation, 3)}"


def _canonical(inspection: Inspection, ranked: Indices) -> Page:
    canonical, features = inspection.canonical, inspection.model.features
    yield heading("Canonical variates")
    if not len(canonical.eigenvalues):
        yield paragraph("There are none: the classes that have a prior above 0 have the same mean.")
        return
    figures = zip(
        canonical.eigenvalues, canonical.proportion, canonical.proportion.cumsum(), canonical.correlations, strict=True
    )
    rows = [[f"CV{i + 1}", number(e), percent(p), percent(c), number(r)] for i, (e, p, c, r) in enumerate(figures)]
    yield Grid(["Variate", "Eigenvalue", "Share", "Cumulative", "Correlation"], rows[:10])

    yield heading("Features, by how much each adds")
    standardised, added = canonical.standardised[:, :MOST_VARIATES], canonical.added
    rows = [
        [features[j], f"{added[j]:.4f}", f"{canonical.alone[j]:.4f}", *(f"{value:.3f}" for value in standardised[j])]
        for j in ranked
    ]
    yield Grid(["Feature", "Adds", "Alone", *(f"CV{i + 1}" for i in range(standardised.shape[1]))], rows)
    yield remark(
        "Adds is the partial R² with the classes, given the other features; Alone is the R² without them. "
        "The CV columns are standardised coefficients."
    )


def _tests(inspection: Inspection) -> Page:
    training, p = inspection.model.training, inspection.box_p_value
    yield heading("Tests")
    if training is None:
        yield paragraph("Wilks' lambda and Box's M need a sample, and this model was typed in.")
        return
    undefined = "is undefined: a covariance matrix of the sample is singular, or was not kept."
    if training.wilks_lambda is None:
        yield paragraph(f"Wilks' lambda {undefined}")
    else:
        yield paragraph(
            f"Wilks' lambda is {number(training.wilks_lambda, 6)} (0: classes wholly apart; 1: equal means)."
        )
    if training.box_m is None or p is None:
        yield paragraph(f"Box's M {undefined}")
        return
    box = training.box_m
    tail = "p < 1e-300" if p < 1e-300 else f"p = {number(p, 3)}"
    yield paragraph(f"Box's M is {number(box.m, 6)}: χ² = {number(box.chi_square, 6)} on {box.df:,} df, {tail}.")
    yield paragraph(
        "That suggests that the class covariances differ, though heavy tails or many rows also set this test off."
        if p < 0.001
        else "That is no strong sign that the class covariances differ (the usual level is 0.001)."
    )
