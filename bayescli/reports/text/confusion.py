"""A confusion matrix, measured or theoretical."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bayescli.arrays import Array, off_diagonal
from bayescli.reports.text.page import Grid, Page, remark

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
