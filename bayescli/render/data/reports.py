"""Each report as a JSON document and as the rows of a long CSV table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from bayescli.arrays import Array
from bayescli.limits import MAX_FULL_FEATURES
from bayescli.model.model import Model
from bayescli.results import BoundaryReport, ErrorReport, Inspection

Document = dict[str, Any]
Rows = Iterator[tuple[Any, ...]]

_BOUNDARY_KEYS = ("classes", "kind", "winner", "linear", "constant", "threshold", "likelihood_ratio_threshold")


def _rule(model: Model) -> Document:
    return {"classes": model.classes, "priors": model.rule.priors, "costs": model.rule.costs}


def error_document(report: ErrorReport) -> Document:
    stored = report.model.training and report.model.training.leave_one_out
    return _rule(report.model) | {
        "theoretical": vars(report.theoretical),
        "pairs": [vars(pair) for pair in report.pairs],
        "leave_one_out": stored and vars(stored),
        "baseline": vars(report.model.rule.baseline()),
        **({"observed": vars(report.observed)} if report.observed else {}),
        **({"roc": asdict(report.roc)} if report.roc else {}),
    }


def error_rows(report: ErrorReport) -> Rows:
    classes, document = report.model.classes, error_document(report)
    yield "section", "measure", "class", "other_class", "threshold", "value"
    for name, prior in zip(classes, report.model.rule.priors, strict=True):
        yield "model", "prior", name, None, None, prior
    for section in ("theoretical", "leave_one_out", "baseline", "observed"):
        for measure, value in (document.get(section) or {}).items():
            if isinstance(value, np.ndarray):
                yield from ((section, measure, classes[i], classes[j], None, v) for (i, j), v in np.ndenumerate(value))
            elif measure == "by_class":
                yield from (
                    (section, "error_rate", name, None, None, v) for name, v in zip(classes, value, strict=True)
                )
            elif measure == "interval":
                yield section, "interval_low", None, None, None, value[0]
                yield section, "interval_high", None, None, None, value[1]
            else:
                yield section, measure, None, None, None, value
    for pair in document["pairs"]:
        yield from (("pairs", key, *pair["classes"], None, value) for key, value in pair.items() if key != "classes")
    if roc := report.roc:
        yield "roc", "auc", *roc.classes, None, roc.auc
        for point in roc.points:
            yield "roc", "error", *roc.classes, point.threshold, point.errors[0]
            yield "roc", "error", *roc.classes[::-1], point.threshold, point.errors[1]


def boundary_document(report: BoundaryReport) -> Document:
    def as_matrix(quadratic: Array | None) -> Array | None:
        small_diagonal = quadratic is not None and quadratic.ndim == 1 and len(quadratic) <= MAX_FULL_FEATURES
        return np.diag(quadratic) if quadratic is not None and small_diagonal else quadratic

    model = report.model
    boundaries = [
        {key: getattr(found, key) for key in _BOUNDARY_KEYS}
        | {"quadratic": as_matrix(found.quadratic)}
        | ({} if found.roots is None else {"roots": found.roots})
        for found in report.boundaries
    ]
    regions = [{"from": r.start, "to": r.end, "class": model.classes[r.winner]} for r in report.regions or ()]
    return {"features": model.features, **_rule(model), "boundaries": boundaries} | (
        {"regions": regions} if regions else {}
    )


def boundary_rows(report: BoundaryReport) -> Rows:
    features = report.model.features
    yield "class", "other_class", "kind", "term", "feature", "other_feature", "value"
    for found in report.boundaries:
        pair = (*found.classes, found.kind)
        for term in ("constant", "threshold", "likelihood_ratio_threshold"):
            yield *pair, term, None, None, getattr(found, term)
        yield from ((*pair, "linear", name, None, value) for name, value in zip(features, found.linear, strict=True))
        for place, value in np.ndenumerate(found.quadratic) if found.quadratic is not None else ():
            yield *pair, "quadratic", features[place[0]], features[place[-1]], value
        yield from ((*pair, "root", features[0], None, root) for root in found.roots or ())
    for region in report.regions or ():
        for term, limit in (("from", region.start), ("to", region.end)):
            yield report.model.classes[region.winner], None, "region", term, features[0], None, limit


def inspection_document(inspection: Inspection) -> Document:
    model, canonical, training = inspection.model, inspection.canonical, inspection.model.training
    box = training and training.box_m
    return _rule(model) | {
        "features": model.features,
        "counts": model.counts,
        "means": model.densities.means,
        "standard_deviations": np.array([f.covariance.deviations for f in model.densities]),
        "estimate": training and {"covariance": training.estimate.covariance, **vars(training.blend)},
        "distances": [{"classes": [a, b], "mahalanobis": distance} for a, b, distance in inspection.distances],
        "canonical": {
            "proportion": canonical.proportion,
            "eigenvalues": canonical.eigenvalues,
            "correlations": canonical.correlations,
            "coefficients": canonical.coefficients,
            "standardised_coefficients": canonical.standardised,
        },
        "ranking": [
            {"feature": model.features[j], "partial_r2": added, "r2": canonical.alone[j]}
            for j, added in sorted(enumerate(canonical.added), key=lambda item: -item[1])
        ],
        "wilks_lambda": training and training.wilks_lambda,
        "box_m": box and {**vars(box), "p_value": inspection.box_p_value},
    }


def inspection_rows(inspection: Inspection) -> Rows:
    model, document = inspection.model, inspection_document(inspection)
    yield "measure", "class", "other_class", "feature", "variate", "value"
    for measure, key in (("prior", "priors"), ("count", "counts")):
        for k, value in enumerate(document[key] if document[key] is not None else ()):
            yield measure, model.classes[k], None, None, None, value
    for measure in ("mean", "standard_deviation"):
        for (k, j), value in np.ndenumerate(document[f"{measure}s"]):
            yield measure, model.classes[k], None, model.features[j], None, value
    yield from (("mahalanobis", a, b, None, None, distance) for a, b, distance in inspection.distances)
    for key, values in document["canonical"].items():
        for place, value in np.ndenumerate(values):
            feature = model.features[place[0]] if len(place) == 2 else None
            yield f"canonical_{key.removesuffix('s')}", None, None, feature, place[-1] + 1, value
    for entry in document["ranking"]:
        yield from ((measure, None, None, entry["feature"], None, entry[measure]) for measure in ("partial_r2", "r2"))
    yield "wilks_lambda", None, None, None, None, document["wilks_lambda"]
    for section in ("box_m", "estimate"):
        yield from (
            (f"{section}_{key}", None, None, None, None, value) for key, value in (document[section] or {}).items()
        )
