"""The report of `error-rate`, for people."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from bayescli.arrays import Array, off_diagonal
from bayescli.measure.observed import Observed
from bayescli.render.numbers import count, known_digits, number, percent, with_error
from bayescli.render.text.model import cost_lines
from bayescli.render.text.page import Grid, Page, heading, paragraph, remark
from bayescli.results import ErrorReport
from bayescli.theory.two_classes import Roc, Separation

MATRIX_CLASSES = 6  # more make a wall of numbers
MOST_CLASSES = 50
MOST_PAIRS = 15


def error_page(report: ErrorReport, cv_advice: str) -> Page:
    yield from _summary(report, cv_advice)
    yield from cost_lines(report.model)
    yield from _theory(report)
    if report.observed:
        yield from _observed(report, report.observed)
    yield from _pairs(report.pairs, len(report.model.classes))
    if report.roc:
        yield from _roc(report.roc)


def _summary(report: ErrorReport, cv_advice: str) -> Page:
    model, theory, observed = report.model, report.theoretical, report.observed
    stored, baseline = model.training and model.training.leave_one_out, model.rule.baseline()
    rows = []
    if observed:
        name = {"test": "Test rows", "resubstitution": "Resubstitution", "loo": "Cross-validated, loo"}
        basis = f"{count(observed.errors)} of {count(observed.rows)} rows"
        method = name.get(observed.method, f"Cross-validated, {observed.method}")
        rows.append([method, percent(observed.error_rate), number(observed.risk), basis])
    if stored:
        rows.append(
            ["Leave-one-out", percent(stored.error_rate), number(stored.risk), f"{stored.rows:,} rows, in training"]
        )
    error = with_error(100 * theory.error_rate, 100 * theory.standard_error, "%")
    rows.append(["Theoretical", error, with_error(theory.risk, theory.risk_standard_error), theory.method])
    rows.append(["Priors alone", percent(baseline.error_rate), number(baseline.risk), "no feature used"])
    columns = [0, 1, 3] if model.rule.costs is None else [0, 1, 2, 3]
    headers = ["Figure", "Error", "Risk", "Basis"]
    yield Grid([headers[j] for j in columns], [[row[j] for j in columns] for row in rows], words=[len(columns) - 1])
    yield paragraph("")
    caution = "The theoretical figure holds only if these Gaussians are the truth"
    trusted = ", and it flatters a fitted model: expect the measured one." if stored or observed else "."
    yield paragraph(caution + trusted, "yellow" if stored else "")
    if observed and observed.method == "resubstitution":
        yield paragraph(f"These are the training rows, so resubstitution flatters it too. {cv_advice}", "yellow")
    if observed and observed.method == "loo" and model.training and model.training.estimate.covariance == "auto":
        yield remark("Leaving out holds the estimate that training chose; K folds would tune it again in each.")
    if observed and report.groups:
        yield remark(f"Rows that share a value of '{report.groups}' were left out together.")
    if stored and report.preferences_replaced:
        yield remark("The leave-one-out row is under the priors and costs of training, not those given here.")


def _theory(report: ErrorReport) -> Page:
    model, theory = report.model, report.theoretical
    confusion, spread = theory.confusion, theory.confusion_standard_error
    yield heading("Theoretical confusion: P(decision | true class)")
    errors = confusion.sum(axis=1, where=off_diagonal(len(confusion)))
    before = [[name, number(prior)] for name, prior in zip(model.classes, model.rule.priors, strict=True)]
    error_spreads = np.where(spread.diagonal() > 0, spread.diagonal(), spread.max(axis=1))
    after = [f"{known_digits(100 * error, 100 * se)}%" for error, se in zip(errors, error_spreads, strict=True)]
    yield from _confusion(
        model.classes, confusion, lambda i, j: known_digits(confusion[i, j], spread[i, j]), "Prior", before, after
    )
    if theory.method == "sampled":
        yield remark("Sampled: only the last digit of a cell is uncertain. ~ is rough; < was never observed.")
    if theory.method == "closed-form":
        d, cut = report.pairs[0].mahalanobis, model.rule.likelihood_ratio_threshold(0, 1)
        yield paragraph(
            f"The covariances are equal, with Mahalanobis distance D = {number(d, 6)} and D² = {number(d * d, 6)}."
        )
        if abs(cut) < 1e-12 and d:
            yield paragraph(f"Both errors are Φ(−D/2) = Φ({number(-d / 2, 6)}) = {number(confusion[0, 1], 6)}.")
        elif math.isfinite(cut) and d:
            yield paragraph(
                f"The log likelihood ratio is cut at t = {number(cut, 6)}, so the errors are Φ((±t − D²/2)/D)."
            )


def _observed(report: ErrorReport, observed: Observed) -> Page:
    classes, counts = report.model.classes, observed.confusion
    yield heading(f"Observed confusion ({observed.method}): rows")
    totals = counts.sum(axis=1)
    before = [[name, count(total)] for name, total in zip(classes, totals, strict=True)]
    after = [percent(max(1 - counts[k, k] / total, 0) if total else None) for k, total in enumerate(totals)]
    yield from _confusion(classes, counts, lambda i, j: count(counts[i, j]), "Rows", before, after)
    low, high = map(percent, observed.interval)
    yield paragraph(
        f"The error is {percent(observed.error_rate)} (95% interval {low} to {high}), "
        f"the log loss {number(observed.log_loss)}."
    )


def _confusion(
    classes: tuple[str, ...],
    matrix: Array,
    cell: Callable[[int, int], str],
    size: str,
    before: list[list[str]],
    errors: list[str],
) -> Page:
    """The whole matrix or, for many classes, where most of each one's errors go."""
    if len(classes) <= MATRIX_CLASSES:
        rows = [[*before[i], errors[i], *(cell(i, j) for j in range(len(classes)))] for i in range(len(classes))]
        yield Grid(["True class", size, "Error", *(f"to {name}" for name in classes)], rows)
        return
    mistakes = matrix * off_diagonal(len(classes))
    rows = []
    for i in np.sort(np.argsort(-mistakes.sum(axis=1), kind="stable")[:MOST_CLASSES]):
        likeliest = [j for j in np.argsort(-mistakes[i], kind="stable")[:3] if mistakes[i, j]]
        taken_for = [f"{classes[j]} ({cell(i, j)})" for j in likeliest]
        rows.append([*before[i], errors[i], ", ".join(taken_for[: 3 if max(map(len, classes)) <= 4 else 2])])
    yield Grid(["True class", size, "Error", "Most often taken for"], rows, words=[3])
    worst = f"These are the {MOST_CLASSES} classes with most errors. " if len(classes) > MOST_CLASSES else ""
    yield remark(f"{worst}CSV and JSON output have every cell.")


def _pairs(pairs: list[Separation], classes: int) -> Page:
    yield heading("Pairs: two classes alone, under 0/1 loss")
    chosen = pairs if len(pairs) <= MOST_PAIRS else sorted(pairs, key=lambda pair: pair.mahalanobis)[:MOST_PAIRS]
    rows = [
        [
            *pair.classes,
            *map(number, (pair.mahalanobis, pair.error_rate, pair.chernoff_bound, pair.bhattacharyya_bound)),
        ]
        for pair in chosen
    ]
    yield Grid(["Class", "Class", "Distance", "Error", "Chernoff", "Bhattacharyya"], rows, keys=2)
    closest = (
        f" These are the {len(chosen)} closest of {classes * (classes - 1) // 2:,} pairs."
        if chosen is not pairs
        else ""
    )
    yield remark(f"Mahalanobis distance, the exact error, and two upper bounds on it.{closest}")


def _roc(roc: Roc) -> Page:
    a, b = roc.classes
    yield heading(f"ROC: '{a}' is decided when its log odds to '{b}' reach the threshold")
    rows = [
        [
            *map(number, (point.threshold, point.likelihood_ratio_threshold, *point.errors)),
            "in use" if point == roc.operating_point else "",
        ]
        for point in roc.points
    ]
    yield Grid(["Threshold", "On log ratio", f"P({b} | {a})", f"P({a} | {b})", ""], rows, keys=1, words=[4])
    yield paragraph(f"The area under the curve is {number(roc.auc, 6)}.")
