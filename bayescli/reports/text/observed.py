"""The measured part of the report of `error-rate`, and the confusion table that the theoretical part shares."""

from collections.abc import Callable

import numpy as np

from bayescli.arrays import Array, off_diagonal
from bayescli.figures.intervals import Share
from bayescli.measure.observed import Observed
from bayescli.names import Names
from bayescli.reports.numbers import ROUNDING, count, number, percent
from bayescli.reports.text.page import Grid, Page, advice, heading, paragraph, remark
from bayescli.results import ErrorReport

MATRIX_CLASSES = 6  # more make a wall of numbers
SHOWN_CLASSES = 50  # about a page
SHORT_NAME = 4  # letters; a line has room for three such classes, and otherwise for two
# The ROC is shown where it reaches these, which lie closer where people tend to work.
SENSITIVITIES = (0.1, 0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 1)


def observed_page(report: ErrorReport, observed: Observed) -> Page:
    classes = report.model.classes
    yield from _confusion(observed, classes)
    low, high = map(percent, observed.interval)
    yield paragraph(f"The error is {percent(observed.error_rate)} (95% interval {low} to {high}).")
    log_loss = f"{number(observed.log_loss, 3)}, where the priors alone have {number(observed.baseline.log_loss, 3)}"
    yield paragraph(f"The log loss is {log_loss}. The Brier score is {number(observed.brier, 3)}.")
    yield paragraph(_area_in_words(observed, classes))
    yield from _by_class(observed, classes)
    if report.shows_roc:
        yield from _roc(observed, classes)
    if report.shows_calibration:
        yield from _calibration(observed, classes)


def confusion_table(
    classes: Names,
    matrix: Array,
    cell: Callable[[int, int], str],
    size_header: str,
    sizes: list[str],
    errors: list[str],
) -> Page:
    """Show the whole matrix or, for many classes, where most of each one's errors go.

    `cell` words the entry of a true class and a decision. `sizes` and `errors` have a text for each class.
    """
    headers = ["True class", size_header, "Error"]
    margins = list(zip(classes, sizes, errors, strict=True))
    if len(classes) <= MATRIX_CLASSES:
        rows = [[*margins[i], *(cell(i, j) for j in range(len(classes)))] for i in range(len(classes))]
        yield Grid([*headers, *(f"to {name}" for name in classes)], rows)
        return
    mistakes = matrix * off_diagonal(len(classes))
    worst = np.argsort(-mistakes.sum(axis=1), kind="stable")[:SHOWN_CLASSES]
    room = 3 if max(map(len, classes)) <= SHORT_NAME else 2
    rows = []
    for i in np.sort(worst):
        commonest = np.argsort(-mistakes[i], kind="stable")[:room]
        taken_for = ", ".join(f"{classes[j]} ({cell(i, j)})" for j in commonest if mistakes[i, j])
        rows.append([*margins[i], taken_for])
    yield Grid([*headers, "Most often taken for"], rows, text_columns=[3])
    abridged = f"These are the {len(worst)} classes with most errors. " if len(worst) < len(classes) else ""
    yield remark(f"{abridged}CSV and JSON output have every cell.")


def _confusion(observed: Observed, classes: Names) -> Page:
    counts = observed.confusion
    totals = counts.sum(axis=1)
    sizes = [count(total) for total in totals]
    errors = [percent(max(1 - counts[k, k] / total, 0) if total else None) for k, total in enumerate(totals)]
    yield heading("Measured confusion, in rows")
    yield from confusion_table(classes, counts, lambda i, j: count(counts[i, j]), "Rows", sizes, errors)


def _area_in_words(observed: Observed, classes: Names) -> str:
    if observed.auc is None:
        return "There is no area under the ROC, as the rows do not have two classes to tell apart."
    area = f"The measured area under the ROC is {observed.auc:.3f}"
    focus = observed.focus
    if focus.negative is None:
        return f"{area}, on average over each class against the rest."
    if len(classes) > 2:
        return f"{area}, for '{classes[focus.positive]}' against '{classes[focus.negative]}'."
    return f"{area}."


def _by_class(observed: Observed, classes: Names) -> Page:
    rows = [
        [name, *map(_with_interval, (figures.sensitivity, figures.specificity, figures.precision))]
        for name, figures in zip(classes[:SHOWN_CLASSES], observed.by_class, strict=False)
    ]
    yield heading("Measured for each class, with 95% intervals")
    yield Grid(["Class", "Sensitivity", "Specificity", "Precision"], rows)


def _with_interval(share: Share | None) -> str:
    if share is None:
        return "-"
    low, high = share.interval
    return f"{share.value:.1%} ({100 * low:.1f}-{100 * high:.1f})"


def _roc(observed: Observed, classes: Names) -> Page:
    points = observed.roc()[::-1]  # by rising sensitivity
    if not points:
        return
    targets = np.array(SENSITIVITIES) - ROUNDING
    reached = np.searchsorted([point.sensitivity for point in points], targets)
    chosen = [points[i] for i in np.unique(reached)]
    rows = [
        [
            number(point.threshold),
            *(f"{share:.1%}" for share in (point.sensitivity, point.specificity, point.precision, point.flagged)),
            "-" if point.cost_ratio is None else number(point.cost_ratio, 5),
        ]
        for point in chosen
    ]
    grid = Grid(["Threshold", "Sensitivity", "Specificity", "Precision", "Flagged", "Cost ratio"], rows, keys=0)
    positive = classes[observed.focus.positive]
    yield heading(f"Measured ROC: a row is flagged as '{positive}' above the threshold")
    yield grid if len(classes) == 2 else grid.without("Cost ratio")
    yield remark("The threshold is on the log posterior odds. CSV and JSON output have more points.")
    if len(classes) == 2:
        negative = classes[1 - observed.focus.positive]
        how = advice("To work at a point, give classify its cost ratio R: `costs` ")
        yield how.append_text(remark(f"{positive}:{negative}=R"))


def _calibration(observed: Observed, classes: Names) -> Page:
    rows = []
    for entry in observed.calibration:
        figures = [f"{entry.mean_posterior:.4f}", f"{entry.share:.4f}"] if entry.rows else ["-", "-"]
        rows.append([f"{entry.start:g} to {entry.end:g}", count(entry.rows), *figures])
    subject = f"'{classes[observed.focus.positive]}'" if len(classes) == 2 else "the likeliest class"
    yield heading(f"Calibration: the posterior of {subject}, and how often it was true")
    yield Grid(["Posterior", "Rows", "Mean posterior", "Share true"], rows)
