"""The measured part of the report of `error-rate`, and the confusion table that the theoretical part shares."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bayescli.arrays import Array, off_diagonal
from bayescli.measure.observed import Observed, Share
from bayescli.names import Names
from bayescli.reports.numbers import count, number, percent
from bayescli.reports.text.page import Grid, Page, advice, heading, paragraph, remark
from bayescli.results import ErrorReport

SENSITIVITIES = (0.1, 0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 1)


def observed_page(report: ErrorReport, observed: Observed) -> Page:
    classes, counts = report.model.classes, observed.confusion
    yield heading("Measured confusion, in rows")
    totals = counts.sum(axis=1)
    before = [[name, count(total)] for name, total in zip(classes, totals, strict=True)]
    after = [percent(max(1 - counts[k, k] / total, 0) if total else None) for k, total in enumerate(totals)]
    yield from confusion_table(classes, counts, lambda i, j: count(counts[i, j]), "Rows", before, after)
    low, high = map(percent, observed.interval)
    yield paragraph(f"The error is {percent(observed.error_rate)} (95% interval {low} to {high}).")
    yield paragraph(f"The log loss is {number(observed.log_loss, 3)}, and the Brier score {number(observed.brier, 3)}.")
    yield paragraph(_area(observed, classes))

    yield heading("Measured for each class, with 95% intervals")
    rows = [
        [name, *map(_with_interval, (figures.sensitivity, figures.specificity, figures.precision))]
        for name, figures in zip(classes[:MOST_CLASSES], observed.by_class, strict=False)
    ]
    yield Grid(["Class", "Sensitivity", "Specificity", "Precision"], rows)
    if report.shows_roc:
        yield from _roc(observed, classes)
    if report.shows_calibration:
        yield from _calibration(observed, classes)


def _area(observed: Observed, classes: Names) -> str:
    positive, negative = observed.focus.positive, observed.focus.negative
    if observed.auc is None:
        return "There is no area under the ROC, as the rows do not have two classes to tell apart."
    area = f"The measured area under the ROC is {observed.auc:.3f}"
    if negative is None:
        return f"{area}, on average over each class against the rest."
    return f"{area}, for '{classes[positive]}' against '{classes[negative]}'." if len(classes) > 2 else f"{area}."


def _with_interval(share: Share | None) -> str:
    return "-" if share is None else f"{share.value:.1%} ({100 * share.interval[0]:.1f}-{100 * share.interval[1]:.1f})"


def _roc(observed: Observed, classes: Names) -> Page:
    points, positive = observed.roc()[::-1], classes[observed.focus.positive]
    if not points:
        return
    yield heading(f"Measured ROC: a row is flagged as '{positive}' above the threshold")
    reached = np.searchsorted([point.sensitivity for point in points], np.array(SENSITIVITIES) - 1e-12)
    rows = [
        [
            number(point.threshold),
            *(f"{share:.1%}" for share in (point.sensitivity, point.specificity, point.precision, point.flagged)),
            "-" if point.cost_ratio is None else number(point.cost_ratio, 5),
        ]
        for point in (points[i] for i in np.unique(reached))
    ]
    headers = ["Threshold", "Sensitivity", "Specificity", "Precision", "Flagged", "Cost ratio"]
    width = 6 if len(classes) == 2 else 5
    yield Grid(headers[:width], [row[:width] for row in rows], keys=0)
    yield remark("The threshold is on the log posterior odds. CSV and JSON output have more points.")
    if len(classes) == 2:
        other = classes[1 - observed.focus.positive]
        yield advice("To work at a point, give classify its cost ratio R: `costs` ").append_text(
            remark(f"{positive}:{other}=R")
        )


def _calibration(observed: Observed, classes: Names) -> Page:
    subject = f"'{classes[observed.focus.positive]}'" if len(classes) == 2 else "the likeliest class"
    yield heading(f"Calibration: the posterior of {subject}, and how often it was true")
    rows = [
        [
            f"{b.start:.1f} to {b.end:.1f}",
            count(b.rows),
            *(f"{v:.3f}" if b.rows else "-" for v in (b.mean_posterior, b.share)),
        ]
        for b in observed.calibration
    ]
    yield Grid(["Posterior", "Rows", "Mean posterior", "Share true"], rows)


MATRIX_CLASSES = 6  # more make a wall of numbers
MOST_CLASSES = 50


def confusion_table(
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
