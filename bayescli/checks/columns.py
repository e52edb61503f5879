"""Columns that only the whole input shows to be of no use, to give the label away, or to be wrongly left out."""

import numpy as np

from bayescli.arrays import Array, Mask, members, quotient, sums_by
from bayescli.checks.identifiers import shuffled_row_numbers
from bayescli.checks.subjects import numbered_subjects
from bayescli.errors import DataError, Listener
from bayescli.fit.steps.unusable import unusable_columns
from bayescli.fit.summary import Summary
from bayescli.model.dataset import Dataset
from bayescli.model.roles import Reason, Roles
from bayescli.names import listed, shortened
from bayescli.options import ColumnOptions, FitOptions
from bayescli.tables.table import Block, Table

ROWS_TO_JUDGE = 20  # in fewer rows, a column can match the label by chance
SUSPICIOUS_SENSITIVITY = 0.95  # for every class, from one column alone
NAMED_REASONS = 8


def with_usable_columns(
    summary: Summary, columns: ColumnOptions, fit: FitOptions, source: str, listener: Listener
) -> Summary:
    """Return the summary without the columns that should be no features."""
    if columns.guesses:
        summary = summary.without(numbered_subjects(summary, fit))
    reasons = unusable_columns(summary, fit)
    empty = [name for name in summary.roles.numeric if name in reasons]
    if empty and summary.roles.features_named:
        raise DataError(f"The feature {listed(empty)} has no numbers to learn from.", "Take it out of `features`.")
    if thin := [name for name, reason in reasons.items() if reason == Reason.THIN_SAMPLE]:
        fact = f"Left out {listed(thin)}: the sample of {len(summary.rows):,} rows has too few for each of its values."
        listener.warn(fact, "To use it, give `sample` more rows.")
    summary = summary.without(reasons)
    check_some_feature_is_left(summary.roles, source)
    values = summary.rows.values
    if summary.sample.is_whole and not summary.schema.categories and (values == values[0]).all():
        names = listed(summary.roles.columns)
        raise DataError(f"Every feature in {source} is constant ({names}): there is nothing to learn.")
    if columns.guesses and not summary.roles.features_named:
        summary = summary.without(shuffled_row_numbers(summary, listener))
        if fit.is_auto:
            summary = summary.without(_labels_in_disguise(summary, listener))
    return summary


def check_some_feature_is_left(roles: Roles, source: str) -> None:
    if not roles.columns:
        reasons = "; ".join(f"'{name}': {reason}" for name, reason in list(roles.left_out.items())[:NAMED_REASONS])
        raise DataError(
            f"{source} has no column to learn from ({reasons or 'it has only the label'}).",
            "Check `delimiter` and `decimal`, or name columns with `features` or `categorical`.",
        )


def _by_level(rows: Dataset, column: str) -> Array:
    """Return the rows of each class and level."""
    codes = rows.codes_of(column)
    levels = len(rows.schema.categories[column])
    return sums_by((rows.label * levels + codes)[codes >= 0], None, len(rows.classes) * levels).reshape(-1, levels)


def _labels_in_disguise(summary: Summary, listener: Listener) -> dict[str, str]:
    roles = summary.roles
    rows = summary.rows
    if len(rows) < ROWS_TO_JUDGE:
        return {}
    numeric = [roles.numeric[j] for j in np.flatnonzero(_has_one_value_for_each_class(rows))]
    found = [name for name in numeric if name not in roles.logged]
    for column in roles.text:
        table = _by_level(rows, column)
        if table.any(axis=1).all() and np.count_nonzero(table, axis=0).max() == 1:
            found.append(column)
        elif _sensitivities(table, rows).min() >= SUSPICIOUS_SENSITIVITY:
            fact = f"The column '{column}' alone gets nearly every row right. Is it known before the class is?"
            listener.warn(fact, "If it is not, leave it out with `ignore`.")
    if len(found) in (0, len(roles.columns)):
        return {}
    fact = f"Left out {listed(found)}, which gives the label away: each of its values belongs to one class."
    listener.warn(fact, "If it is known before the class is, name it in `features` or `categorical`.")
    return dict.fromkeys(found, Reason.LABEL_IN_DISGUISE)


def _has_one_value_for_each_class(rows: Dataset) -> Mask:
    by_class = [rows.values[own] for own in members(rows.label, len(rows.classes))]
    lowest = np.array([np.fmin.reduce(x) for x in by_class])
    highest = np.array([np.fmax.reduce(x) for x in by_class])
    classes_differ = np.diff(np.sort(lowest, axis=0), axis=0).all(axis=0)
    return np.asarray((lowest == highest).all(axis=0) & classes_differ)


def _sensitivities(table: Array, rows: Dataset) -> Array:
    """Return each class's sensitivity, if each level decides for the class with most of its rows there."""
    shares = quotient(table, sums_by(rows.label, None, len(table))[:, None])
    return sums_by(shares.argmax(axis=0), shares.max(axis=0), len(table))


def unused_columns(table: Table, roles: Roles) -> dict[str, int]:
    """Return the position of each column that was left out because its first rows were empty or constant."""
    names = [name for name, reason in roles.left_out.items() if reason in (Reason.EMPTY, Reason.CONSTANT)]
    matches = {name: table.index.matches(name) for name in names}
    return {name: found[0] for name, found in matches.items() if len(found) == 1}


class UnusedColumnWatch:
    """Late numbers in an unused column stop the training, as they would have been a feature. Late text is a remark.

    Reading such columns as numbers instead would keep their empty rows out of the moments.
    """

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._constants: dict[str, str] = {}
        self._known_as_text: set[str] = set()

    def check(self, table: Table, roles: Roles, block: Block) -> None:
        for name, j in unused_columns(table, roles).items():
            cells = table.spelling.levels(block.texts[j])
            reason = roles.left_out[name]
            if cells.names and reason == Reason.CONSTANT:
                first_known = cells.first_row(range(len(cells.names)))
                self._constants.setdefault(name, cells.names[cells.codes[first_known]])
            new_codes = [code for code, value in enumerate(cells.names) if value != self._constants.get(name)]
            if not new_codes or name in self._known_as_text:
                continue
            row = cells.first_row(new_codes)
            value = shortened(cells.names[cells.codes[row]])
            place = table.place(block.locate, row, j)
            fact = f"The column was left out as its first rows are {reason}, but here it has '{value}'."
            if not table.spelling.is_text(cells.take(slice(row, row + 1))):
                raise DataError(fact, "To use it, name it in `features`. Otherwise name it in `ignore`.", place=place)
            self._known_as_text.add(name)
            self._listener.warn(f"{place}: {fact}", "To use it, name it in `categorical`.")
