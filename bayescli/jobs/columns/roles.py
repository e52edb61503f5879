"""Choosing the label and the features, from the options and the first rows of the first table."""

from __future__ import annotations

from bayescli.errors import DataError, Listener, OptionError
from bayescli.fit.tuning import MOST_TEXT_LEVELS
from bayescli.jobs.columns import identifiers
from bayescli.jobs.columns.label_guess import guess_label
from bayescli.jobs.columns.screening import warn_of_row_numbers
from bayescli.jobs.columns.survey import Column, survey
from bayescli.jobs.data.stray_rows import check_row_names
from bayescli.limits import check_size
from bayescli.model.roles import Reason, Roles
from bayescli.names import Names, listed
from bayescli.options import ColumnOptions, FitOptions
from bayescli.tables.table import Table

NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")


def choose_roles(table: Table, options: ColumnOptions, fit: FitOptions, listener: Listener) -> Roles:
    table.find(options.named_columns(fit))
    features, ignored, categorical, logged = (
        list(dict.fromkeys(table.find(names)))
        for names in (options.features, options.ignore, options.named_categorical, fit.log)
    )
    label, weights, groups = (
        table.find([name])[0] if name else None for name in (options.label, options.weights, fit.groups)
    )
    claimed = {*features, *ignored, *categorical, label, weights, groups}
    free = [j for j in range(len(table.columns)) if j not in claimed]
    check_size(0, len(features) or len(free) - (label is None))

    surveyed = survey(table, free if label is None or not features else [])
    if label is None:
        label = guess_label(table, [column for column in surveyed if column.position not in logged], listener)
    candidates = [column for column in surveyed if column.position != label]
    for column in candidates:
        if column.is_text:
            check_row_names(table, column.head, column.position)

    reasons: dict[int, str] = {}
    if features:
        reasons = dict.fromkeys((j for j in free if j != label), Reason.NOT_NAMED)
        if options.uses_text(fit):
            categorical += [
                c.position for c in survey(table, features) if _is_words(c) and c.position not in categorical
            ]
        numeric, text = [j for j in features if j not in categorical], []
    else:
        alone = len(candidates) == 1 and not categorical
        judged = ((c.position, _objection(c, options, fit, alone)) for c in candidates if c.position not in logged)
        reasons = {j: reason for j, reason in judged if reason}
        numeric, text = (
            [c.position for c in candidates if c.is_text == t and c.position not in reasons] for t in (0, 1)
        )
        _warn_of_counters(candidates, reasons, listener)
    if not_numeric := [table.titles[j] for j in logged if j not in numeric]:
        raise OptionError(f"{listed(not_numeric)} is not a numeric feature, so it has no logarithm.", "Check `log`.")

    def titles(positions: list[int]) -> Names:
        return tuple(table.titles[j] for j in positions)

    roles = Roles(
        table.titles[label],
        titles(numeric),
        titles(categorical),
        titles(text),
        None if weights is None else table.titles[weights],
        None if groups is None else table.titles[groups],
        titles(logged),
        label_guessed=not options.label,
        features_named=bool(features),
        headerless_columns=len(table.columns) if table.headerless else None,
        left_out={table.titles[j]: reason for j, reason in (reasons | dict.fromkeys(ignored, Reason.IGNORED)).items()},
    )
    check_some_feature_is_left(roles, table.name)
    return roles


def check_some_feature_is_left(roles: Roles, source: str) -> None:
    if not roles.columns:
        facts = "; ".join(f"'{name}': {reason}" for name, reason in list(roles.left_out.items())[:8])
        raise DataError(
            f"{source} has no column to learn from ({facts or 'it has only the label'}).",
            "Check `delimiter` and `decimal`, or name columns with `features` or `categorical`.",
        )


def _is_words(column: Column) -> bool:
    """True and false among the named features count as 1 and 0."""
    return column.is_text and not {name.lower() for name in column.levels.names} <= {"true", "false"}


def _objection(column: Column, options: ColumnOptions, fit: FitOptions, alone: bool) -> str | None:
    if options.guesses and column.is_whole and identifiers.is_named_like_one(column.name):
        return Reason.IDENTIFIER if column.name else Reason.UNNAMED
    if column.is_text:
        return _objection_to_text(column) if options.uses_text(fit) else Reason.TEXT
    if not len(column.values):  # a shard with no rows should agree with those that have some
        return None
    if column.is_empty:
        return Reason.EMPTY
    # Other constants are judged at the end, but the holes of this one would cost rows for nothing.
    if fit.incomplete == "skip" and len(column.numbers) < len(column.values) and _is_constant(column):
        return Reason.CONSTANT
    if options.guesses and column.is_whole and not alone and identifiers.number_the_rows(column.values):
        return Reason.ROW_NUMBERS
    return None


def _is_constant(column: Column) -> bool:
    return len(column.numbers) > 0 and bool(column.numbers.min() == column.numbers.max())


def _objection_to_text(column: Column) -> str | None:
    if identifiers.words_of(column.name) in NOTES:
        return Reason.NOTES
    if identifiers.are_dates(column.levels.names):
        return Reason.DATES
    if len(column.table.index.matches(column.title)) > 1:
        return Reason.SAME_NAME
    return Reason.MANY_LEVELS if len(column.levels.names) > MOST_TEXT_LEVELS else None


def _warn_of_counters(columns: list[Column], reasons: dict[int, str], listener: Listener) -> None:
    if left_out := [c.title for c in columns if reasons.get(c.position) == Reason.ROW_NUMBERS]:
        warn_of_row_numbers(left_out, listener)
    for column in columns if 1 < len(columns) < 100 and 8 <= len(columns[0].values) < identifiers.LEAST_ROWS else ():
        if column.position not in reasons and (column.values == range(1, len(column.values) + 1)).all():
            fact = f"The feature '{column.title}' counts the rows. If it is an identifier, it gives the label away."
            listener.warn(fact, "Leave it out with `ignore`.")
