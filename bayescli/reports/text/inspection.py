"""The report of `inspect`, for people."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.names import counted
from bayescli.reports.numbers import count, number, p_value, percent
from bayescli.reports.text.model import cost_lines, shape_lines
from bayescli.reports.text.page import Grid, Page, heading, paragraph, remark
from bayescli.results import Inspection

MOST_FEATURES = 30
MOST_CLASSES = 30
MOST_PAIRS = 15
MOST_VARIATES = 4


def inspection_page(inspection: Inspection) -> Page:
    model = inspection.model
    yield heading(f"{counted(len(model.classes), 'class', 'classes')} on {counted(len(model.features), 'feature')}")
    yield from shape_lines(model)
    yield paragraph("")
    rows = [[name, number(prior)] for name, prior in zip(model.classes[:MOST_CLASSES], model.rule.priors, strict=False)]
    if model.counts is not None:
        rows = [[*row, count(n)] for row, n in zip(rows, model.counts, strict=False)]
    yield Grid(["Class", "Prior", "Count"][: len(rows[0])], rows)
    yield from cost_lines(model)

    ranked = np.argsort(-inspection.canonical.partial_r2, kind="stable")[:MOST_FEATURES]
    yield from _descriptives(inspection, np.sort(ranked))
    yield from _distances(inspection)
    yield from _features(inspection, ranked)
    yield from _canonical(inspection, np.sort(ranked))
    yield from _tests(inspection)


def _descriptives(inspection: Inspection, features: Indices) -> Page:
    model, own = inspection.model, inspection.sample_deviations
    gaussians, classes = model.densities.moments(), model.classes[:MOST_CLASSES]
    profile = model.training and model.training.profile
    means, deviations = (
        (np.array(profile.means, float), own)
        if profile and own is not None
        else (gaussians.means, gaussians.deviations)
    )
    yield heading("Means, with " + ("each class's own" if profile else "the model's") + " standard deviations")
    rows = [
        [
            model.formulas[j],
            *(_with_spread(means[k, j], deviations[k, j], gaussians.deviations[k, j]) for k in range(len(classes))),
        ]
        for j in features
    ]
    yield Grid(["Feature", *classes], rows)
    if len(features) < len(model.features) or len(classes) < len(model.classes):
        yield remark(f"At most {MOST_CLASSES} classes and the {len(features)} leading features; CSV and JSON have all.")


def _with_spread(mean: float, deviation: float, scale: float) -> str:
    decimals = 2 - int(np.floor(np.log10(scale)))
    if 0 <= decimals <= 6 and abs(mean) < 1e12 and not np.isnan(deviation):
        return f"{mean:.{decimals}f} ± {deviation:.{decimals}f}"
    return f"{number(mean)} ± {number(deviation, 3)}"


def _distances(inspection: Inspection) -> Page:
    closest = sorted(inspection.distances, key=lambda distance: distance.mahalanobis)[:MOST_PAIRS]
    yield heading(
        "Mahalanobis distances" + (" of the closest pairs" if len(closest) < len(inspection.distances) else "")
    )
    rows = [
        [*d.classes, *map(number, (d.mahalanobis, d.pooled_mahalanobis)), number(d.pooled_mahalanobis**2, 6)]
        for d in closest
    ]
    yield Grid(["Class", "Class", "D", "Pooled D", "Pooled D²"], rows, keys=2)
    statistics = inspection.model.training and inspection.model.training.statistics
    whose = "sample's" if statistics and statistics.centroids is not None else "model's"
    yield remark(
        f"D rests on the mean of the pair's covariances in the model, and pooled D on the {whose} pooled covariance."
    )


def _features(inspection: Inspection, ranked: Indices) -> Page:
    canonical, added, names = inspection.canonical, inspection.canonical.partial_r2, inspection.model.formulas
    yield heading("Features, by how much each adds")
    rows = [
        [
            names[j],
            f"{added[j]:.4f}",
            f"{canonical.r2[j]:.4f}",
            number(inspection.f[j], 6),
            p_value(inspection.p_values[j]),
            number(inspection.f_to_remove[j], 5),
        ]
        for j in ranked
    ]
    width = 3 if np.isnan(inspection.f).all() else 6
    yield Grid(["Feature", "Adds", "Alone", "F", "p", "F to remove"][:width], [row[:width] for row in rows])
    words = "Adds is the model's partial R² with the classes, given the other features; Alone is the R² without them."
    yield remark(
        words
        + (f" F and p test the feature alone. Both F tests rest on {_tested_rows(inspection)}." if width > 3 else "")
    )


def _canonical(inspection: Inspection, features: Indices) -> Page:
    model, canonical = inspection.model, inspection.canonical
    yield heading("Canonical variates")
    if not len(canonical.eigenvalues):
        yield paragraph("There are none: the classes that have a prior above 0 have the same mean.")
        return
    figures = zip(
        canonical.eigenvalues, canonical.proportion, canonical.proportion.cumsum(), canonical.correlations, strict=True
    )
    rows = [[f"CV{i + 1}", number(e, 5), percent(p), percent(c), number(r)] for i, (e, p, c, r) in enumerate(figures)]
    yield Grid(["Variate", "Eigenvalue", "Share", "Cumulative", "Correlation"], rows[:10])
    weights = "the class sizes" if model.has_training_priors else "the priors"
    yield remark(f"They rest on the model's pooled covariance, with the class means weighted by {weights}.")

    names = [model.formulas[j] for j in features]
    raw = np.vstack([canonical.coefficients[features], canonical.constants])
    centroids = canonical.scores(model.densities.moments().means[:MOST_CLASSES])
    yield from _by_variate("Coefficients", "Feature", [*names, "(constant)"], raw)
    yield from _by_variate("Standardised coefficients", "Feature", names, canonical.standardised[features])
    yield from _by_variate(
        "Structure: correlations within the classes", "Feature", names, canonical.structure[features]
    )
    yield from _by_variate("Centroids", "Class", list(model.classes[:MOST_CLASSES]), centroids)


def _by_variate(title: str, key: str, names: list[str], table: Array) -> Page:
    table = table[:, :MOST_VARIATES]
    yield heading(title)
    rows = [
        [name, *(f"{value:.4f}" if 0.01 <= abs(value) < 1e6 else number(value, 3) for value in row)]
        for name, row in zip(names, table, strict=True)
    ]
    yield Grid([key, *(f"CV{i + 1}" for i in range(table.shape[1]))], rows)


def _tests(inspection: Inspection) -> Page:
    training = inspection.model.training
    yield heading("Tests")
    if training is None:
        yield paragraph("Wilks' lambda and Box's M need a sample, and this model was written by hand.")
        return
    statistics, rao, box = training.statistics, inspection.wilks_test, training.box_m
    unknown = "a covariance matrix of the sample is singular, or was not kept"
    if statistics:
        yield remark(f"They rest on the covariances and class sizes of {_tested_rows(inspection)}, not on the priors.")
    else:
        yield remark("This model file holds only some of the tests. Train again for the others.")
    if training.wilks_lambda is None:
        yield paragraph(f"Wilks' lambda is undefined, as {statistics.why_no_wilks if statistics else unknown}.")
    else:
        test = f": Rao's F({count(rao.df1)}, {count(rao.df2)}) = {number(rao.f, 6)}, {_p(rao.p_value)}" if rao else ""
        yield paragraph(f"Wilks' lambda is {number(training.wilks_lambda, 6)}{test}.")
    if box is None or inspection.box_p_value is None:
        yield paragraph(f"Box's M is undefined, as {statistics.why_no_box if statistics else unknown}.")
    else:
        test = f"χ²({box.df:,}) = {number(box.chi_square, 6)}"
        yield paragraph(f"Box's M is {number(box.m, 6)}: {test}, {_p(inspection.box_p_value)}.")
        yield remark(
            "That suggests that the class covariances differ, though heavy tails or many rows also set this test off."
            if inspection.box_p_value < 0.001
            else "That is no strong sign that the class covariances differ (the usual level is 0.001)."
        )
    if inspection.variate_tests:
        yield heading("Bartlett's tests of each variate and those after it")
        rows = [
            [f"CV{i + 1}", number(test.wilks_lambda), number(test.chi_square, 6), f"{test.df:,}", p_value(test.p_value)]
            for i, test in enumerate(inspection.variate_tests[:10])
        ]
        yield Grid(["From", "Wilks' lambda", "χ²", "df", "p"], rows)


def _tested_rows(inspection: Inspection) -> str:
    training = inspection.model.training
    assert training and training.statistics
    return f"the {count(training.statistics.rows)} complete rows" + (" of the sample" if training.sample_rows else "")


def _p(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "< ")
