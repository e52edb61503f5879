"""The report of `error-rate`, for programs."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from bayescli.measure.observed import ClassFigures, Observed
from bayescli.reports.data.document import Document, Rows, rule_keys
from bayescli.results import ErrorReport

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
