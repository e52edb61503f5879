"""The reports as JSON documents."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic_core import to_json

from bayescli.limits import MAX_FULL_FEATURES
from bayescli.measure.observed import ClassFigures, Observed
from bayescli.model.model import Model
from bayescli.results import BoundaryReport, ErrorReport, Inspection
from bayescli.theory.boundary import Equation

Document = dict[str, Any]


def as_json(document: dict[str, Any]) -> bytes:
    return to_json(document, inf_nan_mode="null", fallback=lambda array: array.tolist()) + b"\n"


def rule_keys(model: Model) -> Document:
    return {"classes": model.classes, "priors": model.rule.priors, "costs": model.rule.costs}


def feature_keys(model: Model) -> Document:
    """A transformed feature goes by its formula, so that no script takes its numbers for raw ones."""
    return {"features": model.formulas} | ({"transforms": model.transforms} if model.transforms else {})


_KEYS = ("classes", "kind", "winner", "threshold", "likelihood_ratio_threshold")


def boundary_document(report: BoundaryReport) -> Document:
    model, functions = report.model, report.discriminants
    boundaries = [
        {key: getattr(found, key) for key in _KEYS}
        | (_coefficients(found.log_odds) if found.log_odds else {})
        | ({} if found.roots is None else {"roots": found.roots})
        for found in report.boundaries
    ]
    discriminants = [
        {"class": name} | _coefficients(f) for name, f in zip(model.classes, functions or (), strict=False)
    ]
    regions = [{"from": r.start, "to": r.end, "class": model.classes[r.winner]} for r in report.regions or ()]
    document = (
        feature_keys(model) | rule_keys(model) | {"boundaries": boundaries, "discriminants": discriminants or None}
    )
    return document | ({"regions": regions} if regions else {})


def _coefficients(equation: Equation) -> Document:
    quadratic = equation.quadratic
    if quadratic is not None and quadratic.ndim == 1 and len(quadratic) <= MAX_FULL_FEATURES:
        quadratic = np.diag(quadratic)
    return {"quadratic": quadratic, "linear": equation.linear, "constant": equation.constant}


_PLAIN_FIGURES = (
    *("method", "rows", "errors", "error_rate", "interval", "confusion", "log_loss", "risk"),
    *("weighted_error_rate", "mean_cost", "brier", "auc"),
)

_SHARES = ("sensitivity", "specificity", "precision")


def error_document(report: ErrorReport) -> Document:
    stored = report.model.training and report.model.training.leave_one_out
    return rule_keys(report.model) | {
        **({"observed": _observed(report, report.observed)} if report.observed else {}),
        "theoretical": vars(report.theoretical),
        "pairs": [vars(pair) for pair in report.pairs],
        "leave_one_out": stored and vars(stored),
        "baseline": vars(report.model.rule.baseline()),
        **({"roc": asdict(report.roc)} if report.roc else {}),
    }


def _observed(report: ErrorReport, observed: Observed) -> Document:
    classes = report.model.classes
    document = {key: getattr(observed, key) for key in _PLAIN_FIGURES} | {
        "positive": classes[observed.focus.positive],
        "baseline": vars(observed.baseline),
        "by_class": [_class_figures(name, figures) for name, figures in zip(classes, observed.by_class, strict=True)],
        "calibration": [
            {"from": b.start, "to": b.end, "rows": b.rows, "mean_posterior": b.mean_posterior, "share": b.share}
            for b in observed.calibration
        ],
    }
    if observed.auc is None:
        document["why_no_auc"] = "The rows do not have two classes to tell apart."
    if report.shows_roc:
        points = [vars(point) for point in observed.roc()]
        document["roc"] = {"positive": document["positive"], "points": points} if points else None
    return document


def _class_figures(name: str, figures: ClassFigures) -> Document:
    document: Document = {"class": name, "rows": figures.rows}
    for key in _SHARES:
        share = getattr(figures, key)
        document |= {key: share and share.value, f"{key}_interval": share and share.interval}
    return document


_ESTIMATE_KEYS = ("covariance", "pooling", "shrinkage", "diagonal", "mle")


def inspection_document(inspection: Inspection) -> Document:
    model, canonical, training = inspection.model, inspection.canonical, inspection.model.training
    gaussians, box, statistics = (
        model.densities.moments(),
        training and training.box_m,
        training and training.statistics,
    )
    return (rule_keys(model) | feature_keys(model)) | {
        "counts": model.counts,
        "means": gaussians.means,
        "standard_deviations": gaussians.deviations,
        "sample_standard_deviations": inspection.sample_deviations,
        "estimate": training and {key: getattr(training, key) for key in _ESTIMATE_KEYS},
        "distances": [vars(distance) for distance in inspection.distances],
        "canonical": {
            "proportion": canonical.proportion,
            "eigenvalues": canonical.eigenvalues,
            "correlations": canonical.correlations,
            "coefficients": canonical.coefficients,
            "standardised_coefficients": canonical.standardised,
            "constants": canonical.constants,
            "centroids": canonical.scores(gaussians.means),
            "structure": canonical.structure,
            "tests": [vars(test) for test in inspection.variate_tests or ()] or None,
        },
        "ranking": [
            {
                "feature": model.formulas[j],
                "partial_r2": added,
                "r2": canonical.r2[j],
                "f": inspection.f[j],
                "p_value": inspection.p_values[j],
                "f_to_remove": inspection.f_to_remove[j],
            }
            for j, added in sorted(enumerate(canonical.partial_r2), key=lambda item: -item[1])
        ],
        "wilks_lambda": training and training.wilks_lambda,
        "wilks_test": inspection.wilks_test and vars(inspection.wilks_test),
        "box_m": box and {**vars(box), "p_value": inspection.box_p_value},
        "why_no_wilks": statistics and statistics.why_no_wilks,
        "why_no_box": statistics and statistics.why_no_box,
        "selection": training and training.selection,
    }
