"""The report of `boundary`, for programs."""

from __future__ import annotations

import numpy as np

from bayescli.limits import MAX_FULL_FEATURES
from bayescli.names import Names
from bayescli.reports.data.document import Document, Rows, feature_keys, rule_keys
from bayescli.results import BoundaryReport
from bayescli.theory.boundary import Equation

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
