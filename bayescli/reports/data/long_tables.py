"""The reports as long tables for CSV, with a header and then one figure a row."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescli.names import Names
from bayescli.reports.data.documents import Document, error_document, inspection_document
from bayescli.results import BoundaryReport, ErrorReport, Inspection

if TYPE_CHECKING:
    from bayescli.theory.boundary import Boundary, Equation

Rows = Iterator[tuple[Any, ...]]


def _without(document: Document, key: str) -> Document:
    return {other: value for other, value in document.items() if other != key}


def boundary_rows(report: BoundaryReport, functions: bool) -> Rows:
    """Yield the terms of each class's discriminant function, or else of each pair's boundary."""
    model = report.model
    yield "class", "other_class", "kind", "term", "feature", "other_feature", "value"
    if functions:
        for name, function in zip(model.classes, report.discriminants or (), strict=False):
            for term in _terms(function, model.formulas):
                yield name, None, "discriminant", *term
        return
    for boundary in report.boundaries:
        for term in _boundary_terms(boundary, report):
            yield *boundary.classes, boundary.kind, *term
    for region in report.regions or ():
        winner = model.classes[region.winner]
        yield winner, None, "region", "from", model.features[0], None, region.start
        yield winner, None, "region", "to", model.features[0], None, region.end


def _boundary_terms(boundary: Boundary, report: BoundaryReport) -> Rows:
    if boundary.log_odds:
        yield from _terms(boundary.log_odds, report.model.formulas)
    yield "threshold", None, None, boundary.threshold
    yield "likelihood_ratio_threshold", None, None, boundary.likelihood_ratio_threshold
    for root in boundary.roots or ():
        yield "root", report.model.features[0], None, root


def _terms(equation: Equation, features: Names) -> Rows:
    yield "constant", None, None, equation.constant
    for name, value in zip(features, equation.linear, strict=True):
        yield "linear", name, None, value
    if equation.quadratic is not None:
        # A place in a diagonal has one index, which is then both the first and the last.
        for place, value in np.ndenumerate(equation.quadratic):
            yield "quadratic", features[place[0]], features[place[-1]], value


def error_rows(report: ErrorReport) -> Rows:
    classes = report.model.classes
    document = error_document(report)
    yield "section", "measure", "class", "other_class", "threshold", "value"
    for name, prior in zip(classes, report.model.rule.priors, strict=True):
        yield "model", "prior", name, None, None, prior
    for section in ("theoretical", "leave_one_out", "baseline", "observed"):
        if figures := document.get(section):
            yield from _section_rows(section, figures, classes)
    if observed := document.get("observed"):
        yield from _observed_rows(observed)
    for pair in document["pairs"]:
        for measure, value in _without(pair, "classes").items():
            yield "pairs", measure, *pair["classes"], None, value
    if roc := report.roc:
        a, b = roc.classes
        yield "roc", "auc", a, b, None, roc.auc
        for point in roc.points:
            yield "roc", "error", a, b, point.threshold, point.errors[0]
            yield "roc", "error", b, a, point.threshold, point.errors[1]


def _section_rows(section: str, figures: Document, classes: Names) -> Rows:
    """Yield a section's own figures, and none of the parts that are nested in it."""
    for measure, value in figures.items():
        if isinstance(value, np.ndarray):
            for (true, decided), cell in np.ndenumerate(value):
                yield section, measure, classes[true], classes[decided], None, cell
        elif section == "leave_one_out" and measure == "by_class":
            for name, rate in zip(classes, value, strict=True):
                yield section, "error_rate", name, None, None, rate
        elif not isinstance(value, list | dict):
            yield from _measure_rows(section, {measure: value})


def _observed_rows(observed: Document) -> Rows:
    yield from _measure_rows("observed_baseline", observed["baseline"])
    for entry in observed["by_class"]:
        yield from _measure_rows("observed_by_class", _without(entry, "class"), name=entry["class"])
    for entry in observed["calibration"]:
        yield from _measure_rows("observed_calibration", _without(entry, "from"), threshold=entry["from"])
    if roc := observed.get("roc"):
        for point in roc["points"]:
            yield from _measure_rows("observed_roc", _without(point, "threshold"), roc["positive"], point["threshold"])


def _measure_rows(section: str, figures: Document, name: str | None = None, threshold: float | None = None) -> Rows:
    for measure, value in figures.items():
        if measure.endswith("interval"):
            low, high = value or (None, None)
            yield section, f"{measure}_low", name, None, threshold, low
            yield section, f"{measure}_high", name, None, threshold, high
        else:
            yield section, measure, name, None, threshold, value


def inspection_rows(inspection: Inspection) -> Rows:
    document = inspection_document(inspection)
    yield "measure", "class", "other_class", "feature", "variate", "value"
    yield from _class_rows(document)
    for entry in document["distances"]:
        for measure, value in _without(entry, "classes").items():
            yield measure, *entry["classes"], None, None, value
    yield from _canonical_rows(document["canonical"], document["classes"], document["features"])
    for entry in document["ranking"]:
        for measure, value in _without(entry, "feature").items():
            yield measure, None, None, entry["feature"], None, value
    yield "wilks_lambda", None, None, None, None, document["wilks_lambda"]
    for section in ("wilks_test", "box_m", "estimate"):
        for key, value in (document[section] or {}).items():
            yield f"{section}_{key}", None, None, None, None, value


def _class_rows(document: Document) -> Rows:
    classes = document["classes"]
    for measure in ("prior", "count"):
        values = document[f"{measure}s"]
        if values is not None:
            for name, value in zip(classes, values, strict=True):
                yield measure, name, None, None, None, value
    for measure in ("mean", "standard_deviation", "sample_standard_deviation"):
        table = document[f"{measure}s"]
        if table is not None:
            for (k, j), value in np.ndenumerate(table):
                yield measure, classes[k], None, document["features"][j], None, value


def _canonical_rows(canonical: Document, classes: Names, features: Names) -> Rows:
    for variate, test in enumerate(canonical["tests"] or (), start=1):
        for key, value in test.items():
            yield f"canonical_test_{key}", None, None, None, variate, value
    for key, values in _without(canonical, "tests").items():
        measure = f"canonical_{key.removesuffix('s')}"
        for place, value in np.ndenumerate(values):
            variate = place[-1] + 1
            if values.ndim == 1:
                yield measure, None, None, None, variate, value
            elif key == "centroids":
                yield measure, classes[place[0]], None, None, variate, value
            else:
                yield measure, None, None, features[place[0]], variate, value
