"""Making the summaries of several inputs fit the options, and one another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from bayescli.errors import DataError
from bayescli.fit.settings import sample_size
from bayescli.fit.summary import Summary
from bayescli.model.roles import Reason, Roles
from bayescli.names import NameIndex, Names, as_truth_value, listed, union, without_point_zero
from bayescli.options import ColumnOptions, FitOptions, ReadOptions
from bayescli.options.fitting import NO_GROUPS
from bayescli.tables.spelling import Spelling
from bayescli.tables.table import MAX_LISTED_COLUMNS

ACCUMULATE_AGAIN = "Run accumulate again with the same options."
NAMED_DIFFERENCES = 6


def narrowed(summary: Summary, options: ColumnOptions, fit: FitOptions, source: str) -> Summary:
    """Apply the options to a moments file. They can leave features out of it, but add nothing."""
    _check_has_named_columns(summary, options, fit, source)
    roles = summary.roles
    named = _found(roles, (*options.features, *options.named_categorical))
    reasons: dict[str, str] = {}
    if options.features:
        reasons |= {name: Reason.NOT_NAMED for name in roles.columns if name not in named}
    if not options.uses_text(fit):
        reasons |= {name: Reason.TEXT for name in roles.text if name not in named}
    reasons |= dict.fromkeys(_found(roles, options.ignore), Reason.IGNORED)
    incomplete = [name for name in reasons if summary.census.missing[name] and name not in roles.text]
    if incomplete and len(summary.sample.rows) < summary.census.rows.total():
        fact = f"The moments in {source} lack the rows that had holes in {listed(incomplete)}."
        raise DataError(fact, ACCUMULATE_AGAIN)

    summary = summary.without(reasons)
    roles = summary.roles
    if roles.scored and not fit.is_auto:
        fact = f"{source} has no indicators for {listed(roles.scored)}, as they were too many for the default."
        raise DataError(fact, "Give accumulate the same `covariance` and `categorical`.")
    if fit.groups == NO_GROUPS:
        roles = replace(roles, groups=None)
        summary = replace(summary, sample=summary.sample.changed(lambda rows: replace(rows, group=None)))
    if options.label:
        roles = replace(roles, label_guessed=False)
    if options.features:
        roles = replace(roles, numeric=tuple(name for name in named if name in roles.numeric), features_named=True)
    named_text = tuple(name for name in roles.text if name in named)
    if summary.sample.is_whole or not any(summary.census.missing[name] for name in named_text):
        other_text = tuple(name for name in roles.text if name not in named)
        roles = replace(roles, categorical=roles.categorical + named_text, text=other_text)
    return replace(summary, roles=roles)


def resized(summary: Summary, fit: FitOptions) -> Summary:
    """Give a summary the sample size of the options. One that holds all its rows can serve a sample of any size."""
    sample = summary.sample
    size = sample_size(fit, len(summary.roles.columns))
    if not sample.is_whole:
        size = min(size, sample.size)
    if size == sample.size:
        return summary
    moments = summary.moments(fit) if sample.population.total() > size else summary.stored_moments
    return replace(summary, sample=replace(sample, size=size), stored_moments=moments)


def spelt_like(part: Summary, whole: Summary, meaning: Callable[[str], str]) -> Summary:
    """Spell classes and levels as the earlier rows spell those of the same meaning."""
    for column, levels in part.counted_levels.items():
        if spellings := _respellings(levels, whole.counted_levels.get(column, ()), meaning):
            part = part.with_level_names(column, spellings)
    spellings = _respellings(part.classes, whole.classes, meaning)
    return part.with_class_names(spellings) if spellings else part


def meaning_across_files(name: str) -> str:
    """One format writes 1.0 for 1, and another True for TRUE."""
    return as_truth_value(without_point_zero(name))


def with_missing_codes(summary: Summary, reading: ReadOptions, source: str) -> Summary:
    """Record the options' codes too, and refuse the summary if some shard took one of them for a value."""
    codes = union(summary.roles.missing_codes, reading.na_values)
    if not codes:
        return summary
    values = summary.rows.values
    is_code = np.isnan(Spelling(replace(reading, na_values=codes), ".").without_sentinels(values)) & ~np.isnan(values)
    if is_code.any():
        fact = (
            f"Some rows of {source} were accumulated with {values[is_code][0]:g} as a value, though it means missing."
        )
        raise DataError(fact, "Accumulate every shard with the same `na_values`.")
    return replace(summary, roles=replace(summary.roles, missing_codes=codes))


def check_agreement(first: Roles, other: Roles, first_name: str, other_name: str) -> None:
    first_uses = _uses(first)
    differences = sorted(first_uses ^ _uses(other))[:NAMED_DIFFERENCES]
    facts = [
        f"'{name}' is {use} only in {first_name if (name, use) in first_uses else other_name}"
        for name, use in differences
    ]
    if facts:
        raise DataError(
            f"{first_name} and {other_name} disagree on their columns: {'; '.join(facts)}.",
            "Accumulate every shard with the same options, and with `label` and `features`.",
        )


def _check_has_named_columns(summary: Summary, options: ColumnOptions, fit: FitOptions, source: str) -> None:
    roles = summary.roles
    uses = {
        "label": (options.label, roles.label),
        "weights": (options.weights, roles.weights),
        "groups": (fit.groups_column, roles.groups),
    }
    for use, (given, stored) in uses.items():
        if given and _absent([given], [stored or ""]):
            raise DataError(f"{source} was not accumulated with '{given}' as the {use}.", ACCUMULATE_AGAIN)
    absent = [
        *_absent((*options.features, *fit.log), roles.columns),
        *_absent(options.named_categorical, roles.coded),
        *_absent(options.ignore, (*roles.columns, *roles.left_out)),
    ]
    if absent:
        fact = f"{source} has no such feature as {listed(absent)}; it has {listed(roles.columns, MAX_LISTED_COLUMNS)}."
        raise DataError(fact, ACCUMULATE_AGAIN)
    if fit.log and set(_found(roles, fit.log)) != set(roles.logged):
        raise DataError(f"{source} was not accumulated with logarithms of {listed(fit.log)}.", ACCUMULATE_AGAIN)


def _absent(names: Iterable[str], among: Sequence[str]) -> list[str]:
    index = NameIndex(among)
    return [name for name in names if not index.matches(name)]


def _found(roles: Roles, names: Names) -> Names:
    """Return the feature columns that those names match, as the moments file spells them."""
    columns = roles.columns
    index = NameIndex(columns)
    return union(columns[j] for name in names for j in index.matches(name))


def _respellings(names: Names, known: Names, meaning: Callable[[str], str]) -> dict[str, str]:
    new = sorted(set(names) - set(known))
    free = {meaning(name): name for name in sorted(set(known) - set(names))}
    return {name: free.pop(meaning(name)) for name in new if meaning(name) in free}


def _uses(roles: Roles) -> set[tuple[str, str]]:
    by_use = {
        "a feature": roles.numeric,
        "categorical": roles.categorical,
        "logged": roles.logged,
        "the label": [roles.label],
        "the weights": [roles.weights],
        "the groups": [roles.groups],
    }
    return {(name, use) for use, names in by_use.items() for name in names if name}
