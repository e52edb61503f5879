"""Columns that only the whole input shows to be of no use, or to give the label away."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, Mask, members, quotient, sums_by
from bayescli.errors import DataError, Listener
from bayescli.fit.steps.screening import uninformative_columns
from bayescli.fit.summary import Summary
from bayescli.jobs.columns.identifiers import LEAST_ROWS, are_whole
from bayescli.model.dataset import Dataset
from bayescli.model.roles import Reason
from bayescli.names import listed
from bayescli.options import FitOptions

SUSPICIOUS_ACCURACY = 0.95


def uninformative(summary: Summary, options: FitOptions) -> dict[str, str]:
    reasons = uninformative_columns(summary, options)
    empty = [name for name in summary.roles.numeric if name in reasons]
    if empty and summary.roles.features_named:
        raise DataError(f"The feature {listed(empty)} has no numbers to learn from.", "Take it out of `features`.")
    return reasons


def warn_of_row_numbers(columns: list[str], listener: Listener) -> None:
    fact = f"Left out {listed(columns)}: the values seem to number the rows, which can give the label away."
    listener.warn(fact, "If they are measurements, name the columns to use with `features`.")


def shuffled_row_numbers(summary: Summary, listener: Listener) -> dict[str, str]:
    """The first rows of a long file show too little of the range to tell that it is filled."""
    values, total, reasons = summary.rows.values, summary.census.rows.total(), {}
    would_repeat = len(values) ** 2 > 40 * total  # if the numbers were drawn at random from such a range
    for j in np.flatnonzero(are_whole(values)) if total > 1000 else ():
        name = summary.roles.numeric[j]
        low, high = summary.ranges.get(name) or (values[:, j].min(), values[:, j].max())
        one_for_each_row = high - low + 1 == total + summary.census.unlabelled
        fills_its_range = one_for_each_row or (would_repeat and 0.9 * total <= high - low < 2 * total)
        if fills_its_range and np.diff(np.sort(values[:, j])).all():
            reasons[name] = Reason.ROW_NUMBERS
    if len(reasons) in (0, len(summary.roles.columns)) or summary.roles.features_named:
        return {}
    warn_of_row_numbers(list(reasons), listener)
    return reasons


def labels_in_disguise(summary: Summary, listener: Listener) -> dict[str, str]:
    roles, rows = summary.roles, summary.rows
    if len(rows) < LEAST_ROWS or roles.features_named:
        return {}
    found = [roles.numeric[j] for j in np.flatnonzero(_one_value_a_class(rows)) if roles.numeric[j] not in roles.logged]
    for (column, levels), codes in zip(rows.schema.categories.items(), rows.codes.T, strict=True):
        cells = (rows.label * len(levels) + codes)[codes >= 0]
        table = sums_by(cells, None, len(rows.classes) * len(levels)).reshape(-1, len(levels))
        if column in roles.text and table.any(axis=1).all() and np.count_nonzero(table, axis=0).max() == 1:
            found.append(column)
        elif column in roles.text and _sensitivities(table, rows).min() >= SUSPICIOUS_ACCURACY:
            fact = f"The column '{column}' alone gets nearly every row right. Is it known before the class is?"
            listener.warn(fact, "If it is not, leave it out with `ignore`.")
    if len(found) in (0, len(roles.columns)):
        return {}
    fact = f"Left out {listed(found)}, which gives the label away: each of its values belongs to one class."
    listener.warn(fact, "If it is known before the class is, name it in `features` or `categorical`.")
    return dict.fromkeys(found, Reason.LABEL_IN_DISGUISE)


def _one_value_a_class(rows: Dataset) -> Mask:
    by_class = [rows.values[own] for own in members(rows.label, len(rows.classes))]
    lowest, highest = (np.array([extreme.reduce(x) for x in by_class]) for extreme in (np.fmin, np.fmax))
    return np.asarray((lowest == highest).all(axis=0) & np.diff(np.sort(lowest, axis=0), axis=0).all(axis=0))


def _sensitivities(table: Array, rows: Dataset) -> Array:
    """Of deciding, for each level, the class that has the greatest share of its rows there."""
    shares = quotient(table, np.bincount(rows.label, minlength=len(table))[:, None] * 1.0)
    return sums_by(shares.argmax(axis=0), shares.max(axis=0), len(table))
