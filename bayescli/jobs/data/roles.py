"""Choosing the label and the features, from the options and the first block of the first table."""

from __future__ import annotations

from enum import StrEnum

import numpy as np

from bayescli.errors import DataError, Notice
from bayescli.fit.summary import Roles
from bayescli.jobs.data import identifiers, stray_rows
from bayescli.jobs.data.column_options import ColumnOptions
from bayescli.jobs.data.label_guess import Surveyed, against_label, guess_label
from bayescli.jobs.run.workers import Workers
from bayescli.limits import check_size
from bayescli.tables.table import Table


class Reason(StrEnum):
    """Why a column is no feature."""

    IGNORED = "ignored"
    NOT_NAMED = "not among the features given"
    UNNAMED = "unnamed, like an index"
    IDENTIFIER = "named like an identifier"
    COUNTER = "a counter, like an identifier"
    TEXT = "text"
    EMPTY = "empty"
    CONSTANT = "constant"


def choose_roles(table: Table, options: ColumnOptions, workers: Workers) -> Roles:
    table.find(list(dict.fromkeys(options.names)))
    features, ignored, categorical = (
        list(dict.fromkeys(table.find(names))) for names in (options.features, options.ignore, options.categorical)
    )
    label, weights = (table.find([name])[0] if name else None for name in (options.label, options.weights))
    claimed = {*features, *ignored, *categorical, label, weights}
    free = [j for j in range(len(table.columns)) if j not in claimed]
    check_size(0, len(features) or len(free) - (label is None))

    surveyed = _survey(table, free, guessing=label is None, choosing=not features)
    label = guess_label(table, surveyed, workers) if label is None else label
    surveyed = [column for column in surveyed if column.position != label]
    reasons = {column.position: Reason.NOT_NAMED if features else _objection(column) for column in surveyed}
    numeric = [j for j in features if j not in categorical] + [j for j, reason in reasons.items() if reason is None]
    reasons |= dict.fromkeys(ignored, Reason.IGNORED)
    left_out = {table.columns[j] or f"column {j + 1}": reason for j, reason in reasons.items() if reason}
    if not numeric and not categorical:
        facts = "; ".join(f"'{name}' is {reason}" for name, reason in list(left_out.items())[:8])
        raise DataError(
            f"{table.name} has no numeric column to learn from ({facts or 'it has only the label'}).",
            "Check `delimiter` and `decimal`, or name columns with `features` or `categorical`.",
        )

    idle = {}
    for column in surveyed:
        reason = reasons[column.position]
        stray_rows.check_row_names(table, column.position, column.cells)
        if doubt := _doubt(column, reason, len(numeric)):
            workers.notify(doubt)
        if reason in (Reason.EMPTY, Reason.CONSTANT) and len(table.directory.matches(column.name)) == 1:
            idle[column.name] = float(column.known[0]) if column.known is not None and not column.empty else np.nan
    return Roles(
        table.columns[label],
        tuple(table.columns[j] for j in numeric),
        tuple(table.columns[j] for j in categorical),
        None if weights is None else table.columns[weights],
        label_guessed=not options.label,
        features_named=bool(features),
        left_out={name: str(reason) for name, reason in left_out.items()},
        idle=idle,
    )


def _survey(table: Table, free: list[int], guessing: bool, choosing: bool) -> list[Surveyed]:
    """The free columns of the first block. A glance at its head will do if more rows could change nothing."""

    def settled(column: Surveyed) -> bool:
        if guessing and column.position == free[-1]:
            return column.known is None and against_label(table, column)[0] is None
        if not choosing or identifiers.named_like_one(column.name):
            return True
        return column.known is not None and _objection(column) is None and not identifiers.creeps(column.known)

    for glance in (True, False):
        columns = table.preview(glance)
        surveyed = [Surveyed.of(table, j, columns[j]) for j in free]
        if len(columns[0]) and all(map(settled, surveyed)):
            break
    return surveyed


def _objection(column: Surveyed) -> Reason | None:
    known = column.known
    if identifiers.named_like_one(column.name, known):
        return Reason.IDENTIFIER if column.name else Reason.UNNAMED
    if known is None:
        return Reason.TEXT
    if not len(column.cells):  # a shard with no rows should agree with those that have some
        return None
    if column.empty:
        return Reason.EMPTY
    # Other constants are judged at the end, but the holes of this one would cost rows for nothing.
    if len(known) < len(column.cells) and known.min() == known.max():
        return Reason.CONSTANT
    return Reason.COUNTER if identifiers.is_counter(known) else None


def _doubt(column: Surveyed, reason: Reason | None, features: int) -> Notice | None:
    """A choice that follows the rules, and may yet be wrong."""
    known = column.known
    if known is None or column.empty:
        return None
    if reason is Reason.UNNAMED and (known % 1).any():
        fact = f"Column {column.position + 1} has no name and was left out, though it looks like a measurement."
        return Notice(fact, "Name it in the header.", warning=True)
    if reason is None and features > 1 and identifiers.is_counter(known, values=max(8, len(known))):
        fact = f"The feature '{column.name}' counts the rows. If it is an identifier, it leaks the label."
        return Notice(fact, "Leave it out with `ignore`.", warning=True)
    return None
