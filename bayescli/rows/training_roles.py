"""Choosing the label and the features, from the options and the first rows of the first table."""

from collections.abc import Iterable
from dataclasses import replace
from string import digits

import numpy as np

from bayescli.checks import identifiers
from bayescli.checks.columns import check_some_feature_is_left
from bayescli.checks.stray_rows import check_row_names
from bayescli.checks.subjects import SUBJECTS_IN_EACH_CLASS
from bayescli.errors import DataError, Listener, OptionError
from bayescli.limits import check_size
from bayescli.model.roles import Reason, Roles
from bayescli.names import Names, listed, union
from bayescli.options import ColumnOptions, FitOptions
from bayescli.rows.survey import EXAMINED_COLUMNS, SurveyedColumn, guess_label, survey
from bayescli.tables.spelling import are_booleans, are_mostly_amounts, is_number
from bayescli.tables.table import JUDGED_CELLS, Table

NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
ROWS_TO_SEE_LEVELS = 1000  # in fewer rows, as in a short first file, even shops or towns seldom repeat
ROWS_TO_SEE_SUBJECTS = 5000  # so many have some subject twice, even out of millions of shuffled rows
CHANCE_COUNTER_COLUMNS = 100  # among so many columns of a short table, one may count up by chance


def choose_roles(table: Table, options: ColumnOptions, fit: FitOptions, listener: Listener) -> Roles:
    def titles(names: Iterable[str]) -> Names:
        return union(table.titles[j] for j in table.find(list(names)))

    def title(name: str | None) -> str | None:
        return titles([name])[0] if name else None

    table.find(options.named_columns(fit))
    features = titles(options.features)
    roles = Roles(
        label=title(options.label) or "",
        numeric=(),
        categorical=titles(options.named_categorical),
        weights=title(options.weights),
        groups=title(fit.groups_column),
        logged=titles(fit.log),
        label_guessed=not options.label,
        features_named=bool(features),
        headerless_columns=len(table.columns) if table.headerless else None,
        missing_codes=table.options.na_values,
    )
    ignored = titles(options.ignore)
    claimed = {*features, *ignored, *roles.categorical, roles.label, roles.weights, roles.groups}
    free = [j for j, name in enumerate(table.titles) if name not in claimed]
    check_size(0, len(features) or len(free) - roles.label_guessed)

    candidates = survey(table, free if roles.label_guessed or not features else [])
    if roles.label_guessed:
        label = guess_label(table, [column for column in candidates if column.title not in roles.logged], listener)
        roles = replace(roles, label=table.titles[label])
        candidates = [column for column in candidates if column.position != label]
        free.remove(label)
    for column in candidates:
        if column.is_text:
            check_row_names(table, column.head, column.position)

    if features:
        unnamed = {table.titles[j]: Reason.NOT_NAMED for j in free}
        roles = _with_named_features(roles, table, features, options.uses_text(fit)).without(unnamed)
    else:
        roles = _with_usable_features(roles, candidates, options, fit, listener)
    if not_numeric := [name for name in titles(fit.log) if name not in roles.numeric]:
        raise OptionError(f"{listed(not_numeric)} is not a numeric feature, so it has no logarithm.", "Check `log`.")
    roles = roles.without(dict.fromkeys(ignored, Reason.IGNORED))
    check_some_feature_is_left(roles, table.name)
    if options.guesses and fit.groups is None:
        roles = replace(roles, identifiers=_identifiers(table, roles, candidates))
    return roles


def roles_in(table: Table, roles: Roles, listener: Listener) -> Roles:
    """Return the roles in any one input. It may lack a text column of the first, and have others."""
    roles = roles.without({name: Reason.NOT_EVERYWHERE for name in roles.text if not table.index.matches(name)})
    roles = replace(roles, identifiers=tuple(name for name in roles.identifiers if len(table.index.matches(name)) == 1))
    known = (roles.label, roles.weights, roles.groups, *roles.columns, *roles.left_out)
    found = {j for name in known if name for j in table.index.matches(name)}
    if extra := [name for j, name in enumerate(table.columns) if name and j not in found]:
        listener.warn(f"{table.name} has {listed(extra)}, which the first input lacks; left out.")
    if clash := [name for name in roles.numeric for column in roles.coded if _is_named_like_a_feature_of(column, name)]:
        raise DataError(
            f"{table.name}: the column {listed(clash)} is named like an indicator or a score.", "Rename it."
        )
    if table.is_file:
        _warn_of_numbers_in_text_columns(table, roles, listener)
    return roles


def _identifiers(table: Table, roles: Roles, surveyed: list[SurveyedColumn]) -> Names:
    """Return the columns that are left out, but may name subjects."""
    columns = [column for column in surveyed if column.title in roles.left_out]
    known = {column.position for column in surveyed}
    others = [j for j, name in enumerate(table.titles) if name in roles.left_out and j not in known]
    return tuple(
        column.title for column in columns + survey(table, others[:EXAMINED_COLUMNS]) if _may_repeat(column, roles)
    )


def _may_repeat(column: SurveyedColumn, roles: Roles) -> bool:
    """Whether a column is like a list of subjects, and is not plainly one with a row for each."""
    if not (identifiers.may_name_subjects(column.name) or roles.left_out[column.title] == Reason.ROW_NUMBERS):
        if not column.is_text or _objection_to_text(column) not in (None, Reason.MANY_LEVELS):
            return False
        if len(column.levels.names) < 2 * SUBJECTS_IN_EACH_CLASS:
            return False
    counts = column.head.cells(column.position).counts
    return bool(counts.sum() < ROWS_TO_SEE_SUBJECTS or counts.max() > 1)


def _is_named_like_a_feature_of(column: str, name: str) -> bool:
    return name.startswith(f"{column}=") or (name.startswith("score") and name[5:].lstrip(digits) == f"({column})")


def _with_named_features(roles: Roles, table: Table, features: Names, uses_text: bool) -> Roles:
    words = [column.title for column in survey(table, table.find(features)) if _is_words(column)] if uses_text else []
    categorical = union(roles.categorical, words)
    return replace(roles, numeric=tuple(name for name in features if name not in categorical), categorical=categorical)


def _is_words(column: SurveyedColumn) -> bool:
    """Among the named features, true and false count as 1 and 0, and a labelled scale as its numbers."""
    return column.is_text and column.position not in column.table.scales and not are_booleans(column.levels.names)


def _with_usable_features(
    roles: Roles, candidates: list[SurveyedColumn], options: ColumnOptions, fit: FitOptions, listener: Listener
) -> Roles:
    is_alone = len(candidates) == 1 and not roles.categorical
    reasons = {}
    usable = []
    for column in candidates:
        if column.title not in roles.logged and (reason := _objection(column, options, fit, is_alone)):
            reasons[column.title] = reason
        else:
            usable.append(column)
    if row_numbers := [name for name, reason in reasons.items() if reason == Reason.ROW_NUMBERS]:
        identifiers.warn_of_row_numbers(row_numbers, listener)
    for column in candidates:
        if (
            column.is_text
            and column.has_words
            and reasons.get(column.title, Reason.TEXT) in (Reason.TEXT, Reason.MANY_LEVELS)
        ):
            _warn_of_measurements(column, listener)
    if 1 < len(candidates) < CHANCE_COUNTER_COLUMNS:
        _warn_of_counters(usable, listener)
    numeric = tuple(column.title for column in usable if not column.is_text)
    text = tuple(column.title for column in usable if column.is_text)
    return replace(roles, numeric=numeric, text=text, left_out=reasons)


def _objection(column: SurveyedColumn, options: ColumnOptions, fit: FitOptions, is_alone: bool) -> str | None:
    """Return why a column should be no feature, as far as its first rows can tell."""
    is_measurement = not (column.is_whole or column.has_words)
    if options.guesses and not is_measurement and identifiers.is_named_like_an_identifier(column.name):
        return Reason.IDENTIFIER if column.name else Reason.UNNAMED
    if column.is_text:
        return _objection_to_text(column) if options.uses_text(fit) else Reason.TEXT
    if not len(column.values):  # a shard with no rows should agree with those that have some
        return None
    if column.is_empty:
        return Reason.EMPTY
    if options.guesses and not is_alone and identifiers.are_dates_as_numbers(column.name, column.numbers):
        return Reason.DATES
    # Other constants are judged at the end, but the missing cells of this one would cost rows for nothing.
    if fit.incomplete == "skip" and 0 < len(column.numbers) < len(column.values) and np.ptp(column.numbers) == 0:
        return Reason.CONSTANT
    if fit.is_auto and identifiers.is_named_like_a_subject(column.name):
        return None  # it is judged on all the input, so that shards agree
    if options.guesses and column.is_whole and not is_alone and identifiers.number_the_rows(column.values):
        return Reason.ROW_NUMBERS
    return None


def _objection_to_text(column: SurveyedColumn) -> str | None:
    if identifiers.words_of(column.name) in NOTES:
        return Reason.NOTES
    if identifiers.are_dates(column.levels.names):
        return Reason.DATES
    if len(column.table.index.matches(column.title)) > 1:
        return Reason.SAME_NAME
    counts = column.levels.counts
    are_mostly_lone = 2 * np.count_nonzero(counts == 1) > counts.sum()
    return Reason.MANY_LEVELS if counts.sum() >= ROWS_TO_SEE_LEVELS and are_mostly_lone else None


def _warn_of_measurements(column: SurveyedColumn, listener: Listener) -> None:
    cells = column.levels
    words = [cells.names[code] for code in np.argsort(-cells.counts, stable=True) if not is_number(cells.names[code])]
    if words and are_mostly_amounts(cells.names[:: len(cells.names) // JUDGED_CELLS + 1]):
        fact = f"The column '{column.title}' looks like measurements, but it has cells such as {listed(words[:2])}."
        remedy = "Write bare numbers, list the words in `na_values`, or leave the column out with `ignore`."
        listener.warn(f"{fact} So it is not used as numbers.", remedy)


def _warn_of_counters(columns: list[SurveyedColumn], listener: Listener) -> None:
    for column in columns:
        if identifiers.may_count_the_rows(column.values):
            fact = f"The feature '{column.title}' counts the rows. If it is an identifier, it gives the label away."
            listener.warn(fact, "Leave it out with `ignore`.")


def _warn_of_numbers_in_text_columns(table: Table, roles: Roles, listener: Listener) -> None:
    unused = [name for name, reason in roles.left_out.items() if reason in (Reason.TEXT, Reason.MANY_LEVELS)]
    surveyed = survey(table, [j for name in (*roles.text, *unused) for j in table.index.matches(name)[:1]])
    if numbers := [column.title for column in surveyed if not (column.is_text or column.is_empty)]:
        fact = f"{listed(numbers)} holds numbers in {table.name}, but text in the first input, so it is taken as text."
        listener.warn(fact, "If some word there means missing, list it in `na_values`.")
