"""The reports as long tables for CSV, with a header and then one figure a row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from bayescli.names import Names
from bayescli.reports.data.documents import Document, error_document, inspection_document
from bayescli.results import BoundaryReport, ErrorReport, Inspection
from bayescli.theory.boundary import Equation

Rows = Iterator[tuple[Any, ...]]


def boundary_rows(report: BoundaryReport, functions: bool) -> Rows:
    model = report.model
    yield "class", "other_class", "kind", "term", "feature", "other_feature", "value"
    if functions:
        for name, function in zip(model.classes, report.discriminants or (), strict=False):
            yield from ((name, None, "discriminant", *term) for term in _terms(function, model.formulas))
        return
    for found in report.boundaries:
        pair = (*found.classes, found.kind)
        yield from ((*pair, *term) for term in (_terms(found.log_odds, model.formulas) if found.log_odds else ()))
        for term in ("threshold", "likelihood_ratio_threshold"):
            yield *pair, term, None, None, getattr(found, term)
        yield from ((*pair, "root", model.features[0], None, root) for root in found.roots or ())
    for region in report.regions or ():
        for term, limit in (("from", region.start), ("to", region.end)):
            yield model.classes[region.winner], None, "region", term, model.features[0], None, limit


def _terms(equation: Equation, features: Names) -> Rows:
    yield "constant", None, None, equation.constant
    yield from (("linear", name, None, value) for name, value in zip(features, equation.linear, strict=True))
    for place, value in np.ndenumerate(equation.quadratic) if equation.quadratic is not None else ():
        yield "quadratic", features[place[0]], features[place[-1]], value


def error_rows(report: ErrorReport) -> Rows:
    classes, document = report.model.classes, error_document(report)
    yield "section", "measure", "class", "other_class", "threshold", "value"
    for name, prior in zip(classes, report.model.rule.priors, strict=True):
        yield "model", "prior", name, None, None, prior
    for section in ("theoretical", "leave_one_out", "baseline", "observed"):
        for measure, value in (document.get(section) or {}).items():
            if isinstance(value, np.ndarray):
                yield from ((section, measure, classes[i], classes[j], None, v) for (i, j), v in np.ndenumerate(value))
            elif (section, measure) == ("leave_one_out", "by_class"):
                yield from (
                    (section, "error_rate", name, None, None, v) for name, v in zip(classes, value, strict=True)
                )
            elif not isinstance(value, list | dict):
                yield from _measures(section, {measure: value})
    if observed := document.get("observed"):
        yield from _observed_rows(observed)
    for pair in document["pairs"]:
        yield from (("pairs", key, *pair["classes"], None, value) for key, value in pair.items() if key != "classes")
    if roc := report.roc:
        yield "roc", "auc", *roc.classes, None, roc.auc
        for point in roc.points:
            yield "roc", "error", *roc.classes, point.threshold, point.errors[0]
            yield "roc", "error", *roc.classes[::-1], point.threshold, point.errors[1]


def _observed_rows(observed: Document) -> Rows:
    yield from _measures("observed_baseline", observed["baseline"])
    for entry in observed["by_class"]:
        yield from _measures("observed_by_class", entry, name=entry.pop("class"))
    for entry in observed["calibration"]:
        yield from _measures("observed_calibration", entry, threshold=entry.pop("from"))
    for point in observed["roc"]["points"] if observed.get("roc") else ():
        figures = {key: value for key, value in point.items() if key != "threshold"}
        yield from _measures("observed_roc", figures, observed["positive"], point["threshold"])


def _measures(section: str, figures: Document, name: str | None = None, threshold: float | None = None) -> Rows:
    for measure, value in figures.items():
        if measure.endswith("interval"):
            for end, limit in zip(("low", "high"), value or (None, None), strict=True):
                yield section, f"{measure}_{end}", name, None, threshold, limit
        else:
            yield section, measure, name, None, threshold, value


def inspection_rows(inspection: Inspection) -> Rows:
    document = inspection_document(inspection)
    classes, features = document["classes"], document["features"]
    yield "measure", "class", "other_class", "feature", "variate", "value"
    for measure, key in (("prior", "priors"), ("count", "counts")):
        for k, value in enumerate(document[key] if document[key] is not None else ()):
            yield measure, classes[k], None, None, None, value
    for measure in ("mean", "standard_deviation", "sample_standard_deviation"):
        for (k, j), value in np.ndenumerate(table) if (table := document[f"{measure}s"]) is not None else ():
            yield measure, classes[k], None, features[j], None, value
    for entry in document["distances"]:
        yield from ((key, *entry["classes"], None, None, entry[key]) for key in ("mahalanobis", "pooled_mahalanobis"))
    for variate, test in enumerate(document["canonical"].pop("tests") or (), start=1):
        yield from ((f"canonical_test_{key}", None, None, None, variate, value) for key, value in test.items())
    for key, values in document["canonical"].items():
        for (*row, variate), value in np.ndenumerate(values):
            name = classes[row[0]] if key == "centroids" else None
            feature = features[row[0]] if row and name is None else None
            yield f"canonical_{key.removesuffix('s')}", name, None, feature, variate + 1, value
    for entry in document["ranking"]:
        yield from (
            (key, None, None, entry["feature"], None, value) for key, value in entry.items() if key != "feature"
        )
    yield "wilks_lambda", None, None, None, None, document["wilks_lambda"]
    for section in ("wilks_test", "box_m", "estimate"):
        yield from ((f"{section}_{key}", None, None, None, None, v) for key, v in (document[section] or {}).items())
