"""The report of `inspect`, for people."""

from collections.abc import Sequence

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.model import Model
from bayescli.model.training import Training
from bayescli.names import counted
from bayescli.reports.numbers import count, number, p_value, percent
from bayescli.reports.text.model import cost_lines, shape_lines
from bayescli.reports.text.page import SHOWN_ENTRIES, Grid, Page, heading, paragraph, part, remark
from bayescli.results import Inspection
from bayescli.theory.significance import VariateTest

CLOSEST_PAIRS = 15  # as many as six classes have
VARIATES_AS_ROWS = 10  # later ones seldom matter
VARIATES_AS_COLUMNS = 4  # more would not fit a line
BOX_LEVEL = 0.001  # the usual one, as Box's test is easily set off

_KEY_TO_R2 = "Adds is the partial R² with the classes, given the other features; Alone is the R² without them."
_UNKNOWN_CAUSE = "a covariance matrix of the sample is singular, or was not kept"


def inspection_page(inspection: Inspection) -> Page:
    model = inspection.model
    training = model.training
    ranked = inspection.ranking[:SHOWN_ENTRIES]
    shown = np.sort(ranked)
    has_own_means = bool(training and training.profile)
    has_own_distances = bool(training and training.statistics and training.statistics.centroids is not None)

    sizes = f"{counted(len(model.classes), 'class', 'classes')} on {counted(len(model.features), 'feature')}"
    yield from part(f"The model: {sizes}")
    yield from shape_lines(model)
    yield paragraph("")
    yield _classes(model)
    yield from cost_lines(model)
    if not has_own_means:
        yield from _means(inspection, shown)
    yield from _model_distances(inspection, with_pooled=not has_own_distances)
    if not inspection.ranks_by_rows:
        yield from _features_of_the_model(inspection, ranked)
    yield from _canonical(inspection, shown)

    yield from part("The training rows")
    if has_own_means:
        yield from _means(inspection, shown)
    if has_own_distances:
        yield from _distances(inspection, "Mahalanobis distances under the rows' pooled covariance", "D")
    if not np.isnan(inspection.f).all():
        yield from _features_of_the_rows(inspection, ranked)
    yield from _tests(inspection)


def _classes(model: Model) -> Grid:
    classes = model.classes[:SHOWN_ENTRIES]
    rows = [[name, number(model.rule.priors[k])] for k, name in enumerate(classes)]
    if model.counts is None:
        return Grid(["Class", "Prior"], rows)
    return Grid(["Class", "Prior", "Count"], [[*row, count(model.counts[k])] for k, row in enumerate(rows)])


def _means(inspection: Inspection, features: Indices) -> Page:
    model = inspection.model
    moments = model.densities.moments()
    profile = model.training and model.training.profile
    if profile and inspection.sample_deviations is not None:
        yield heading("Means, with each class's own standard deviations")
        means = np.array(profile.means, float)
        deviations = inspection.sample_deviations
    else:
        yield heading("Means, with the model's standard deviations")
        means = moments.means
        deviations = moments.deviations
    classes = model.classes[:SHOWN_ENTRIES]
    rows = []
    for j in features:
        cells = [_with_deviation(means[k, j], deviations[k, j], moments.deviations[k, j]) for k in range(len(classes))]
        rows.append([model.formulas[j], *cells])
    yield Grid(["Feature", *classes], rows)
    if len(features) < len(model.features) or len(classes) < len(model.classes):
        limits = f"At most {SHOWN_ENTRIES} classes and the {len(features)} leading features"
        yield remark(f"{limits}; CSV and JSON have all.")


def _with_deviation(mean: float, deviation: float, scale: float) -> str:
    """Write both to the decimals that show three digits of the scale, unless that takes too many digits."""
    decimals = 2 - int(np.floor(np.log10(scale)))
    if 0 <= decimals <= 6 and abs(mean) < 1e12 and not np.isnan(deviation):
        return f"{mean:.{decimals}f} ± {deviation:.{decimals}f}"
    return f"{number(mean)} ± {number(deviation, 3)}"


def _model_distances(inspection: Inspection, with_pooled: bool) -> Page:
    yield from _distances(inspection, "Mahalanobis distances", *(() if with_pooled else ("Pooled D", "Pooled D²")))
    pooled = ", and pooled D on the model's pooled covariance" if with_pooled else ""
    yield remark(f"D rests on the mean of the pair's covariances in the model{pooled}.")


def _distances(inspection: Inspection, title: str, *hidden_columns: str) -> Page:
    closest = sorted(inspection.distances, key=lambda pair: pair.mahalanobis)[:CLOSEST_PAIRS]
    rows = [
        [
            *pair.classes,
            number(pair.mahalanobis),
            number(pair.pooled_mahalanobis),
            number(pair.pooled_mahalanobis**2, 6),
        ]
        for pair in closest
    ]
    yield heading(f"{title}, for the closest pairs" if len(closest) < len(inspection.distances) else title)
    yield Grid(["Class", "Class", "D", "Pooled D", "Pooled D²"], rows, keys=2).without(*hidden_columns)


def _features_of_the_model(inspection: Inspection, ranked: Indices) -> Page:
    yield heading("Features, by how much each adds")
    yield _features(inspection, ranked).without("F", "p", "F to remove")
    yield remark(_KEY_TO_R2)


def _features_of_the_rows(inspection: Inspection, ranked: Indices) -> Page:
    grid = _features(inspection, ranked)
    if inspection.ranks_by_rows:
        yield heading("Features, by how much each adds")
        yield grid
        yield remark(f"{_KEY_TO_R2} F and p test the feature alone. All rest on {_tested_rows(inspection)}.")
    else:
        yield heading("F tests of each feature alone")
        yield grid.without("Adds", "Alone", "F to remove")
        yield remark(f"They rest on {_tested_rows(inspection)}.")


def _features(inspection: Inspection, ranked: Indices) -> Grid:
    rows = [
        [
            inspection.model.formulas[j],
            *("-" if np.isnan(r2) else f"{r2:.4f}" for r2 in (inspection.partial_r2[j], inspection.r2[j])),
            number(inspection.f[j], 6),
            p_value(inspection.p_values[j]),
            number(inspection.f_to_remove[j], 5),
        ]
        for j in ranked
    ]
    return Grid(["Feature", "Adds", "Alone", "F", "p", "F to remove"], rows)


def _canonical(inspection: Inspection, features: Indices) -> Page:
    model = inspection.model
    canonical = inspection.canonical
    yield heading("Canonical variates")
    if not len(canonical.eigenvalues):
        yield paragraph("There are none: the classes that have a prior above 0 have the same mean.")
        return
    cumulative = canonical.proportion.cumsum()
    rows = [
        [
            f"CV{i + 1}",
            number(eigenvalue, 5),
            percent(canonical.proportion[i]),
            percent(float(cumulative[i])),
            number(canonical.correlations[i]),
        ]
        for i, eigenvalue in enumerate(canonical.eigenvalues[:VARIATES_AS_ROWS])
    ]
    yield Grid(["Variate", "Eigenvalue", "Share", "Cumulative", "Correlation"], rows)
    weights = "the class sizes" if model.has_training_priors else "the priors"
    yield remark(f"They rest on the model's pooled covariance, with the class means weighted by {weights}.")

    names = [model.formulas[j] for j in features]
    coefficients = np.vstack([canonical.coefficients[features], canonical.constants])
    structure = canonical.structure[features]
    centroids = canonical.scores(model.densities.moments().means[:SHOWN_ENTRIES])
    yield from _by_variate("Coefficients", "Feature", [*names, "(constant)"], coefficients)
    yield from _by_variate("Standardised coefficients", "Feature", names, canonical.standardised[features])
    yield from _by_variate("Structure: correlations within the classes", "Feature", names, structure)
    yield from _by_variate("Centroids", "Class", model.classes[:SHOWN_ENTRIES], centroids)


def _by_variate(title: str, key_header: str, names: Sequence[str], table: Array) -> Page:
    table = table[:, :VARIATES_AS_COLUMNS]
    rows = [[name, *map(_coefficient, row)] for name, row in zip(names, table, strict=True)]
    yield heading(title)
    yield Grid([key_header, *(f"CV{i + 1}" for i in range(table.shape[1]))], rows)


def _coefficient(value: float) -> str:
    """Write four decimals, which line up, unless they would show too few digits or too many."""
    return f"{value:.4f}" if 0.01 <= abs(value) < 1e6 else number(value, 3)


def _tests(inspection: Inspection) -> Page:
    training = inspection.model.training
    yield heading("Tests")
    if training is None:
        yield paragraph("Wilks' lambda and Box's M need a sample, and this model was written by hand.")
        return
    if training.statistics:
        yield remark(f"They rest on {_tested_rows(inspection)}. The blend and the priors have no part in them.")
    else:
        yield remark("This model file holds only some of the tests. Train again for the others.")
    yield paragraph(_wilks_in_words(inspection, training))
    yield from _box_m(inspection, training)
    if inspection.variate_tests:
        yield from _bartlett(inspection.variate_tests)


def _wilks_in_words(inspection: Inspection, training: Training) -> str:
    if training.wilks_lambda is None:
        cause = training.statistics.why_no_wilks if training.statistics else _UNKNOWN_CAUSE
        return f"Wilks' lambda is undefined, as {cause}."
    words = f"Wilks' lambda is {number(training.wilks_lambda, 6)}"
    if rao := inspection.wilks_test:
        words += f": Rao's F({count(rao.df1)}, {count(rao.df2)}) = {number(rao.f, 6)}, {_p_in_words(rao.p_value)}"
    return f"{words}."


def _box_m(inspection: Inspection, training: Training) -> Page:
    box = training.box_m
    if box is None or inspection.box_p_value is None:
        cause = training.statistics.why_no_box if training.statistics else _UNKNOWN_CAUSE
        yield paragraph(f"Box's M is undefined, as {cause}.")
        return
    test = f"χ²({box.df:,}) = {number(box.chi_square, 6)}"
    yield paragraph(f"Box's M is {number(box.m, 6)}: {test}, {_p_in_words(inspection.box_p_value)}.")
    if inspection.box_p_value < BOX_LEVEL:
        yield remark(
            "That suggests that the class covariances differ, though heavy tails or many rows also set this test off."
        )
    else:
        yield remark(f"That is no strong sign that the class covariances differ (the usual level is {BOX_LEVEL}).")


def _bartlett(tests: list[VariateTest]) -> Page:
    rows = [
        [f"CV{i + 1}", number(test.wilks_lambda), number(test.chi_square, 6), f"{test.df:,}", p_value(test.p_value)]
        for i, test in enumerate(tests[:VARIATES_AS_ROWS])
    ]
    yield heading("Bartlett's tests of each variate and those after it")
    yield Grid(["From", "Wilks' lambda", "χ²", "df", "p"], rows)


def _tested_rows(inspection: Inspection) -> str:
    training = inspection.model.training
    assert training and training.statistics
    rows = count(round(training.statistics.rows, 2))
    words = {
        None: f"the {rows} complete rows",
        "group": f"the groups' means in each class, which count as {rows} rows",
        "weighted row": f"the complete rows, which with their weights count as {rows}",
    }[training.statistics.unit]
    return f"{words}, in the sample" if training.sample_rows else words


def _p_in_words(p: float) -> str:
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
