"""The reports as JSON documents."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_json

from bayescli.limits import MAX_FULL_FEATURES

if TYPE_CHECKING:
    from bayescli.measure.observed import Bin, ClassFigures, Observed
    from bayescli.model.model import Model
    from bayescli.results import BoundaryReport, ErrorReport, Inspection
    from bayescli.theory.boundary import Boundary, Equation

Document = dict[str, Any]


def as_json(document: Document) -> bytes:
    """Return strict JSON, with null for a number that is not finite."""
    return to_json(document, inf_nan_mode="null", fallback=lambda array: array.tolist()) + b"\n"


def _attributes(source: object, *names: str) -> Document:
    return {name: getattr(source, name) for name in names}


def _rule(model: Model) -> Document:
    return {"classes": model.classes, "priors": model.rule.priors, "costs": model.rule.costs}


def _features(model: Model) -> Document:
    """Name each transformed feature by its formula, so that no script takes its numbers for raw ones."""
    document: Document = {"features": model.formulas}
    if model.transforms:
        document["transforms"] = model.transforms
    return document


def boundary_document(report: BoundaryReport) -> Document:
    model = report.model
    document = _features(model) | _rule(model)
    document["boundaries"] = [_boundary(boundary) for boundary in report.boundaries]
    document["discriminants"] = None
    if report.discriminants:
        functions = zip(model.classes, report.discriminants, strict=True)
        document["discriminants"] = [{"class": name} | _coefficients(function) for name, function in functions]
    if report.regions:
        document["regions"] = [
            {"from": region.start, "to": region.end, "class": model.classes[region.winner]} for region in report.regions
        ]
    return document


def _boundary(boundary: Boundary) -> Document:
    document = _attributes(boundary, "classes", "kind", "winner", "threshold", "likelihood_ratio_threshold")
    if boundary.log_odds:
        document |= _coefficients(boundary.log_odds)
    if boundary.roots is not None:
        document["roots"] = boundary.roots
    return document


def _coefficients(equation: Equation) -> Document:
    quadratic = equation.quadratic
    if quadratic is not None and quadratic.ndim == 1 and len(quadratic) <= MAX_FULL_FEATURES:
        quadratic = np.diag(quadratic)
    return {"quadratic": quadratic, "linear": equation.linear, "constant": equation.constant}


def error_document(report: ErrorReport) -> Document:
    model = report.model
    held_out = model.training and model.training.leave_one_out
    document = _rule(model)
    if report.observed:
        document["observed"] = _observed(report, report.observed)
    document["theoretical"] = vars(report.theoretical)
    document["pairs"] = [vars(pair) for pair in report.pairs]
    document["leave_one_out"] = held_out and vars(held_out)
    document["baseline"] = vars(model.rule.baseline())
    if report.roc:
        document["roc"] = asdict(report.roc)
    return document


def _observed(report: ErrorReport, observed: Observed) -> Document:
    classes = report.model.classes
    positive = classes[observed.focus.positive]
    document = {
        **_attributes(observed, "method", "rows", "errors", "error_rate", "interval", "confusion"),
        **_attributes(observed, "log_loss", "risk", "weighted_error_rate", "mean_cost", "brier", "auc"),
        "positive": positive,
        "baseline": vars(observed.baseline),
        "by_class": [_class_figures(name, figures) for name, figures in zip(classes, observed.by_class, strict=True)],
        "calibration": [_calibration_bin(entry) for entry in observed.calibration],
    }
    if observed.auc is None:
        document["why_no_auc"] = "The rows do not have two classes to tell apart."
    if report.shows_roc:
        points = [vars(point) for point in observed.roc()]
        document["roc"] = {"positive": positive, "points": points} if points else None
    return document


def _class_figures(name: str, figures: ClassFigures) -> Document:
    document: Document = {"class": name, "rows": figures.rows}
    for key, share in _attributes(figures, "sensitivity", "specificity", "precision").items():
        document[key] = share and share.value
        document[f"{key}_interval"] = share and share.interval
    return document


def _calibration_bin(entry: Bin) -> Document:
    return {"from": entry.start, "to": entry.end} | _attributes(entry, "rows", "mean_posterior", "share")


def inspection_document(inspection: Inspection) -> Document:
    model = inspection.model
    moments = model.densities.moments()
    training = model.training
    box = training and training.box_m
    statistics = training and training.statistics
    return {
        **_rule(model),
        **_features(model),
        "counts": model.counts,
        "means": moments.means,
        "standard_deviations": moments.deviations,
        "sample_standard_deviations": inspection.sample_deviations,
        "estimate": training and _attributes(training, "covariance", "pooling", "shrinkage", "diagonal", "mle"),
        "distances": [vars(distance) for distance in inspection.distances],
        "canonical": _canonical(inspection),
        "ranking": _ranking(inspection),
        "wilks_lambda": training and training.wilks_lambda,
        "wilks_test": inspection.wilks_test and vars(inspection.wilks_test),
        "box_m": box and {**vars(box), "p_value": inspection.box_p_value},
        "tested": statistics and {"unit": statistics.unit or "row", "count": statistics.rows},
        "why_no_wilks": statistics and statistics.why_no_wilks,
        "why_no_box": statistics and statistics.why_no_box,
        "selection": training and training.selection,
    }


def _canonical(inspection: Inspection) -> Document:
    canonical = inspection.canonical
    tests = inspection.variate_tests
    return {
        "proportion": canonical.proportion,
        "eigenvalues": canonical.eigenvalues,
        "correlations": canonical.correlations,
        "coefficients": canonical.coefficients,
        "standardised_coefficients": canonical.standardised,
        "constants": canonical.constants,
        "centroids": canonical.scores(inspection.model.densities.moments().means),
        "structure": canonical.structure,
        "tests": [vars(test) for test in tests] if tests else None,
    }


def _ranking(inspection: Inspection) -> list[Document]:
    """Return the figures of each feature, starting with the one that adds most."""
    return [
        {
            "feature": inspection.model.formulas[j],
            "partial_r2": inspection.partial_r2[j],
            "r2": inspection.r2[j],
            "f": inspection.f[j],
            "p_value": inspection.p_values[j],
            "f_to_remove": inspection.f_to_remove[j],
        }
        for j in inspection.ranking
    ]
